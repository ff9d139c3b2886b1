#pragma once

#include "core/wave/setup/setup.h"

namespace lamina::wave {

/// Gives each layer the floor under which the sag of a source's far-reaching shift stays, and which its wave passes.
/// `shifts` is how far the source lifts the sea of each layer in all, with NaN on land. It takes `movingSeconds` to.
void setArrivalFloors(Setup& setup, std::span<const std::span<const float>> shifts, double movingSeconds);

/// m: that of the gauge's nearest cell.
float arrivalFloorAt(const Setup& setup, const GaugeSite& site);

} // namespace lamina::wave
