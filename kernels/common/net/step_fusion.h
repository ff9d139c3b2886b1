#pragma once

#include "kernels/common/net/program.h"

namespace lamina::net {

/// Joins each map to the step that alone feeds it: to a product as its scale, residual or activation, and to another
/// map as a chain. It sees through the reshapes and transposes that hide such pairs in the graph.
Program fuseSteps(Program program);

} // namespace lamina::net
