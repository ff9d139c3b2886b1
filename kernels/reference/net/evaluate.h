#pragma once

#include "kernels/api/net/graph.h"

#include <span>

namespace lamina::reference {

/// One primitive on constants, with sums in double. Gives the node's output, as a constant.
net::Value evaluate(const net::Node& node, std::span<const net::Value> values);

} // namespace lamina::reference
