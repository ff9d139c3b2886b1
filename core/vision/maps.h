#pragma once

// Results with a value for each pixel. They come at the size of the framing's image, so a smaller one costs less.

#include "core/vision/format.h"

#include <cstdint>

namespace lamina::vision {

/// For the same image at another size.
Framing resized(Framing framing, int width, int height);

/// The class of a pixel that the network did not see, as beyond a crop.
inline constexpr std::int32_t unseen = -1;

/// Of the output's cells that lie on the image.
std::vector<ClassShare> classShares(const MapFormat& format, const Tensor& output, const Framing& framing,
                                    const ResultSettings& settings, std::span<const std::string> labels);

/// Row by row. Scores are interpolated before the best is chosen, as `transformers` does it.
std::vector<std::int32_t> classMap(const MapFormat& format, const Tensor& output, const Framing& framing,
                                   const ResultSettings& settings);

/// A box with its mask for each class of such a map.
std::vector<Box> regionsOf(std::span<const std::int32_t> classes, const Framing& framing,
                           std::span<const ClassShare> named);

DepthRange depthRange(const MapFormat& format, const Tensor& output, const Framing& framing);

/// Row by row, and NaN where the network saw nothing.
std::vector<float> depthMap(const MapFormat& format, const Tensor& output, const Framing& framing);

/// An object's mask, within the pixels that it may cover.
struct MaskPatch {
    int left = 0;
    int top = 0;
    int width = 0;
    int height = 0;
    std::vector<std::uint8_t> inside;
};

/// The mask of the box in that `row` of the outputs, which lies at `rect` in the framing's image.
MaskPatch instanceMask(const OutputFormat& format, Outputs outputs, const Framing& framing, std::size_t row, Rect rect);

RunLengths runLengthsOf(const MaskPatch& mask, const Framing& framing);

} // namespace lamina::vision
