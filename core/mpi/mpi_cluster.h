#pragma once

#include "core/cluster/cluster.h"

#include <memory>

namespace lamina {

/// Starts MPI, once, before any device is looked for: ranks that were given the same cores divide them. All ranks must
/// destroy the result together. Throws InputError in a build without MPI.
std::unique_ptr<Cluster> joinMpi();

} // namespace lamina
