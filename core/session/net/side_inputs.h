#pragma once

// Inputs that a model takes beside an image, and whose names say what they hold.

#include "core/io/image/framing.h"
#include "core/net/model/layer_info.h"
#include "core/net/model/preprocessing.h"

namespace lamina {

/// Whether Lamina knows what it holds, by its name and shape.
bool isSideInput(const PortInfo& input);

/// For one image of that size in the model's input. It must be a side input.
Shape sideInputShape(const PortInfo& input, ImageSize size);
Tensor sideInput(const PortInfo& input, const Framing& framing);

} // namespace lamina
