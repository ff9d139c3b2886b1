#pragma once

#include "core/session/net/items.h"

namespace lamina {

/// A run of fewer batches is over long before timing its kernels would be.
inline constexpr std::size_t fewestTunedBatches = 128;

/// How a run feeds its devices.
struct BatchChoice {
    int size = 1;
    bool tunes = true;   ///< Whether kernels are timed from the start. Earlier timings are used either way.
    bool images = false; ///< Whether the first device is to prepare the images.
};

/// For a run whose first readable item is this, and which `ranks` share. It keeps a batch that the settings state.
BatchChoice chooseBatch(const NetModel& model, const NetSettings& settings, const NetItem& first, int ranks);

} // namespace lamina
