#pragma once

// What the usual numerics make of a source's lift of the sea.

#include "core/wave/setup/model.h"
#include "core/wave/source/ground_motion.h"

namespace lamina {

/// Finds how well a layer's cells resolve the source. With the usual numerics, it then leaves in the first surface, and
/// in what the floor later adds to it, only what they can carry. The parts' total must be NaN on land.
void fitSourceToCells(WaveModel& model, std::size_t layer, wave::InitialState& initial,
                      wave::GroundMotion::Parts& parts);

/// For a model whose layers have their water.
void findArrivalFloors(WaveModel& model, const WaveModel* earlier);

} // namespace lamina
