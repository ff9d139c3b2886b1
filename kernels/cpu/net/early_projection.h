#pragma once

#include "kernels/api/net/graph.h"

#include <functional>

namespace lamina::cpu {

struct RewrittenGraph {
    net::Graph graph;
    std::vector<std::size_t> origins; ///< For each node, the one of the given graph whose work it does.
};

/// Decoders and feature pyramids enlarge maps, perhaps join them to others, and then mix their channels by a 1 × 1
/// convolution. Both steps are linear, so this mixes each map while it is small, and adds up the enlarged results. It
/// leaves alone a convolution that `isFixed`.
RewrittenGraph projectBeforeEnlarging(net::Graph graph, const std::function<bool(const net::Node&)>& isFixed);

} // namespace lamina::cpu
