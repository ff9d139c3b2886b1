#pragma once

#include "kernels/api/net/graph.h"

namespace lamina::net {

/// Finds GELU, SiLU and their kin where they are written out in arithmetic, in any order of terms.
Graph findActivations(Graph graph);

} // namespace lamina::net
