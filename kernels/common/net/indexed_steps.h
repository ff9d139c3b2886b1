#pragma once

#include "kernels/common/net/program_builder.h"

// Each plans the builder's node, and gives its output.
namespace lamina::net {

View planStep(ProgramBuilder& builder, const Take& op);
View planStep(ProgramBuilder& builder, const Scatter& op);
View planStep(ProgramBuilder& builder, const Rank& op);
View planStep(ProgramBuilder& builder, const Scan& op);
View planStep(ProgramBuilder& builder, const Sample& op);

View reduceIntegers(ProgramBuilder& builder, const Reduce& op);
/// Its fill is zero.
View gatherIntegers(ProgramBuilder& builder, const Gather& op);

} // namespace lamina::net
