// The text of the kernels, which the build embeds.
#pragma once

namespace lamina::opencl::sources {

// Order matters: a device compiler sees each list as one file.
// clang-format off
inline constexpr const char* items =
#include "embedded/net_math.h.inc"
#include "embedded/net_steps.h.inc"
#include "embedded/operands.cl.inc"
#include "embedded/team.cl.inc"
#include "embedded/net_items.h.inc"
#include "embedded/items.cl.inc"
    ;

/// Goes before each of those below.
inline constexpr const char* vectorPrelude =
#include "embedded/net_math.h.inc"
#include "embedded/net_steps.h.inc"
#include "embedded/steps.h.inc"
#include "embedded/operands.cl.inc"
#include "embedded/vectors.cl.inc"
    ;

inline constexpr const char* streams =
#include "embedded/streams.cl.inc"
    ;

inline constexpr const char* productLocal =
#include "embedded/product_local.cl.inc"
    ;

inline constexpr const char* productRegisters =
#include "embedded/product_registers.cl.inc"
    ;
// clang-format on

} // namespace lamina::opencl::sources
