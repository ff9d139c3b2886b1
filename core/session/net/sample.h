#pragma once

#include "core/net/runtime/pipeline.h"
#include "core/session/net/job.h"

namespace lamina {

/// Throws InputError if the model cannot run whatever its inputs.
void checkRunnable(const NetModel& model, const NetSettings& settings);

/// The shapes of the settings' first input that the model can take, or usual ones if they have none. They are of one
/// item. Throws InputError for a size or a named input that does not suit the model.
std::vector<Shape> itemShapes(const NetModel& model, const NetSettings& settings);

/// One batch as a run would have it: copies of the settings' first readable input, or seeded random values if they name
/// no inputs. Throws InputError.
std::vector<Tensor> sampleInputs(const NetModel& model, const NetSettings& settings);

/// Writes those for a pipeline that is timed: as images, if a run would send its first stage those. They must outlive
/// it.
net::Pipeline::Fill sampleFill(const NetModel& model, const NetSettings& settings, std::span<const Tensor> inputs);

std::vector<Shape> shapesOf(const std::vector<Tensor>& tensors);

} // namespace lamina
