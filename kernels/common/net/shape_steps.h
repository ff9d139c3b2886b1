#pragma once

#include "kernels/common/net/program_builder.h"

// Primitives that only move elements. Most give a view of their input's buffer, and so a chain of them is one copy at
// most.
namespace lamina::net {

View planStep(ProgramBuilder& builder, const Reshape& op);
View planStep(ProgramBuilder& builder, const Transpose& op);
View planStep(ProgramBuilder& builder, const Gather& op);
View planStep(ProgramBuilder& builder, const Concat& op);

/// A step that gathers from `x`, which has no runs.
View copyGathered(ProgramBuilder& builder, const View& x, const Gather& op, const View& output);

} // namespace lamina::net
