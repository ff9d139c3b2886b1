#pragma once

#include "kernels/common/net/program_builder.h"

namespace lamina::net {

/// Reads queries, keys and values where they lie, and lays its output out as the queries are.
View planStep(ProgramBuilder& builder, const Attention& op);

/// Whether only primitives that move elements stand between a value and an attention that reads it.
bool leadsToAttention(const ProgramBuilder& builder, ValueId value);

} // namespace lamina::net
