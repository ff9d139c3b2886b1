#pragma once

#include "kernels/api/net/graph.h"

namespace lamina::net {

/// Makes one Normalise of each layer normalisation that is spelt out in means and roots, and gives each its scale and
/// shift. Spelt out, its squares overflow in fp16.
Graph findLayerNorms(Graph graph);

} // namespace lamina::net
