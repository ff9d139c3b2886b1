#pragma once

#include "core/io/image/image.h"
#include "core/net/model/preprocessing.h"

namespace lamina::io {

/// Along one axis: scale the image to `scaled` pixels, and keep `count` of them from `first` on.
struct Cut {
    int scaled = 0;
    int first = 0;
    int count = 0;
};

/// Scales as Pillow does, since that is what most networks were trained on: the filter widens as the image shrinks.
/// OpenCV's filter does not widen, and so aliases. The weights are in those libraries' fixed point, for bytes.
AxisFilter filterFor(int extent, Cut cut, Interpolation interpolation);

/// The same, without rounding, for an image of floats.
std::vector<float> resample(const Image& image, Cut across, Cut down, Interpolation interpolation);

} // namespace lamina::io
