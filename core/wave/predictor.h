#pragma once

#include "core/plan/prediction.h"
#include "core/wave/setup.h"

namespace lamina::wave {

/// Predicts a top-layer step of `setup` on any usable device. It first times each device on small seas, which takes
/// about a second for each that is new to this machine's cache (more if OpenCL must compile), so call it off the GUI
/// thread. It keeps nothing of `setup`.
std::shared_ptr<const Predictor> makePredictor(const Setup& setup);

/// A device for each layer. `auto` layers (all, if the placement is empty) go to the processor or a CUDA device,
/// wherever the predicted step is shortest. Throws InputError for a device that is missing or cannot run a layer.
std::vector<const Device*> chooseDevices(const Setup& setup, Placement placement);

} // namespace lamina::wave
