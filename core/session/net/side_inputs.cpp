#include "core/session/net/side_inputs.h"

#include <algorithm>
#include <span>

namespace lamina {
namespace {

struct SideNumbers {
    std::string_view name;
    std::int64_t count;
    std::array<double, 4> (*values)(const Framing&);
};

constexpr auto imageHeightAndWidth = [](const Framing& at) {
    return std::array<double, 4>{1.0 * at.imageHeight, 1.0 * at.imageWidth};
};

/// Each in the order of those who gave it its name.
constexpr auto sideNumbers = std::to_array<SideNumbers>(
    {// RT-DETR and D-FINE.
     {"orig_target_sizes", 2,
      [](const Framing& at) { return std::array<double, 4>{1.0 * at.imageWidth, 1.0 * at.imageHeight}; }},
     // transformers, Segment Anything, and the YOLOv3 of ONNX's zoo.
     {"original_sizes", 2, imageHeightAndWidth},
     {"orig_im_size", 2, imageHeightAndWidth},
     {"image_shape", 2, imageHeightAndWidth},
     // PaddleDetection.
     {"im_shape", 2,
      [](const Framing& at) { return std::array{at.imageHeight * at.scaleY, at.imageWidth * at.scaleX, 0.0, 0.0}; }},
     {"scale_factor", 2, [](const Framing& at) { return std::array{at.scaleY, at.scaleX, 0.0, 0.0}; }},
     // MMDetection, and Detectron.
     {"scale_factor", 4, [](const Framing& at) { return std::array{at.scaleX, at.scaleY, at.scaleX, at.scaleY}; }},
     {"im_info", 3,
      [](const Framing& at) { return std::array{1.0 * at.inputHeight, 1.0 * at.inputWidth, at.scaleY, 0.0}; }}});

bool isPixelMask(const PortInfo& input) {
    return input.name == "pixel_mask" && (input.shape.size() == 3 || (input.shape.size() == 4 && input.shape[1] <= 1));
}

const SideNumbers* numbersOf(const PortInfo& input) {
    const auto* found = std::ranges::find_if(sideNumbers, [&](const SideNumbers& entry) {
        return entry.name == input.name && !input.shape.empty() && input.shape.size() <= 2 &&
               (input.shape.back() < 0 || input.shape.back() == entry.count);
    });
    return found == sideNumbers.end() ? nullptr : found;
}

/// 1 on the image and 0 on the padding, at whatever size the model has the mask.
void fillPixelMask(Tensor& mask, const Framing& at) {
    const std::int64_t width = mask.shape.back();
    const std::int64_t height = mask.shape[mask.shape.size() - 2];
    const auto inside = [](double place, double offset, double extent) {
        return place > offset && place < offset + extent;
    };
    for (std::int64_t y = 0; y < height; ++y) {
        const bool row =
            inside((double(y) + 0.5) * at.inputHeight / double(height), at.offsetY, at.imageHeight * at.scaleY);
        for (std::int64_t x = 0; x < width; ++x)
            mask.values.push_back(
                row && inside((double(x) + 0.5) * at.inputWidth / double(width), at.offsetX, at.imageWidth * at.scaleX)
                    ? 1.0f
                    : 0.0f);
    }
}

} // namespace

bool isSideInput(const PortInfo& input) {
    return isPixelMask(input) || numbersOf(input);
}

Shape sideInputShape(const PortInfo& input, ImageSize size) {
    Shape shape(input.shape.size(), 1);
    if (const SideNumbers* numbers = numbersOf(input)) {
        shape.back() = numbers->count;
        return shape;
    }
    const std::size_t rows = shape.size() - 2;
    shape[rows] = input.shape[rows] > 0 ? input.shape[rows] : size.height;
    shape.back() = input.shape.back() > 0 ? input.shape.back() : size.width;
    return shape;
}

Tensor sideInput(const PortInfo& input, const Framing& framing) {
    Tensor tensor{sideInputShape(input, {framing.inputWidth, framing.inputHeight})};
    if (const SideNumbers* numbers = numbersOf(input)) {
        const std::array<double, 4> values = numbers->values(framing);
        for (const double value : std::span(values).first(numbers->count))
            tensor.values.push_back(static_cast<float>(value));
    } else {
        fillPixelMask(tensor, framing);
    }
    return tensor;
}

} // namespace lamina
