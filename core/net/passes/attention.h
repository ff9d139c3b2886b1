#pragma once

#include "kernels/api/net/graph.h"

namespace lamina::net {

/// Makes one Attention of two products with a softmax between them, wherever an exporter has put the scale, the biases
/// and the reshapes.
Graph findAttention(Graph graph);

} // namespace lamina::net
