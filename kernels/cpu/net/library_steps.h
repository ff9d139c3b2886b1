#pragma once

#include "kernels/cpu/net/sequence.h"

namespace lamina::cpu {

/// Adds a step of a channels-last program as oneDNN primitives. False, with nothing added, where oneDNN has no fast
/// kernel for it.
bool addLibraryStep(Sequence& sequence, const net::Step& step);

/// Applies an activation to a step's output, where it lies.
void addActivation(Sequence& sequence, const net::Step& step, const net::Activation& activation);

} // namespace lamina::cpu
