#pragma once

#include "kernels/api/net/image.h"

namespace lamina::io {

/// Through the recipe's filters, with every pixel rounded as in Pillow or OpenCV. It has `channels` of 1 or 3.
BytePixels resized(const std::vector<std::uint8_t>& pixels, int width, int channels, const ImageRecipe& recipe);

} // namespace lamina::io
