// The text of the kernels, which the build embeds.
#pragma once

namespace lamina::opencl::sources {

// Order matters: a device compiler sees each list as one file.
// clang-format off
inline constexpr const char* items =
#include "embedded/api/net/math.h.inc"
#include "embedded/api/net/sampling.h.inc"
#include "embedded/common/net/steps.h.inc"
#include "embedded/opencl/net/operands.cl.inc"
#include "embedded/opencl/net/team.cl.inc"
#include "embedded/api/net/integer_math.h.inc"
#include "embedded/common/net/items.h.inc"
#include "embedded/common/net/indexed_items.h.inc"
#include "embedded/opencl/net/items.cl.inc"
    ;

/// Goes before each of those below.
inline constexpr const char* vectorPrelude =
#include "embedded/api/net/math.h.inc"
#include "embedded/api/net/sampling.h.inc"
#include "embedded/common/net/steps.h.inc"
#include "embedded/opencl/net/steps.h.inc"
#include "embedded/opencl/net/operands.cl.inc"
#include "embedded/opencl/net/vectors.cl.inc"
    ;

inline constexpr const char* streams =
#include "embedded/opencl/net/streams.cl.inc"
    ;

inline constexpr const char* attentionLocal =
#include "embedded/opencl/net/attention_local.cl.inc"
    ;

inline constexpr const char* attentionRegisters =
#include "embedded/opencl/net/attention_registers.cl.inc"
    ;

inline constexpr const char* productLocal =
#include "embedded/opencl/net/product_local.cl.inc"
    ;

inline constexpr const char* productRegisters =
#include "embedded/opencl/net/product_registers.cl.inc"
    ;
// clang-format on

} // namespace lamina::opencl::sources
