#pragma once

#include "kernels/api/net/graph.h"

namespace lamina::net {

/// Kernels cannot stop a run. So this gives the graph one more output for each use of indices that may lie outside
/// their axis: a single number, which is not zero if one did. Returns the layers of those outputs, in their order.
std::vector<std::size_t> addIndexChecks(Graph& graph);

} // namespace lamina::net
