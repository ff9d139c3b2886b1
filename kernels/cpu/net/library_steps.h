#pragma once

#include "kernels/cpu/net/sequence.h"

namespace lamina::cpu {

/// Adds a step of a channels-last program as oneDNN primitives. False, with nothing added, where oneDNN has no fast
/// kernel for it.
bool addLibraryStep(Sequence& sequence, const net::Step& step, bool inBf16);

} // namespace lamina::cpu
