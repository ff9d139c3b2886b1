#include "core/io/image/tensor.h"

#include "core/io/image/fitting.h"
#include "kernels/host/free_memory.h"

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

using Order = ImageLayout::Order;

/// Where the values of a pixel lie in a tensor, and which of red, green and blue each is.
struct Channels {
    Channels(const ImageLayout& layout, bool bgr)
        : pixelStride(layout.order == Order::ChannelsLast ? layout.channels : 1),
          channelStride(layout.order == Order::ChannelsLast ? 1 : std::size_t{1} * layout.width * layout.height),
          last(layout.channels - 1), reversed(bgr) {}

    [[nodiscard]] std::size_t offsetOf(int colour) const {
        const int channel = std::min(colour, last);
        return channelStride * (reversed ? last - channel : channel);
    }

    std::size_t pixelStride;
    std::size_t channelStride;
    int last;
    bool reversed;
};

/// With the weights of ITU-R 601, in Pillow's 65,536ths.
Image toGrey(const Image& image) {
    Image grey{image.width, image.height, 1};
    std::visit(
        [&]<class Pixel>(const std::vector<Pixel>& rgb) {
            constexpr float rounding = std::is_integral_v<Pixel> ? 0.5f : 0.0f;
            std::vector<Pixel> lumas(rgb.size() / 3);
            for (std::size_t i = 0; i < lumas.size(); ++i)
                lumas[i] = static_cast<Pixel>(
                    (19595 * rgb[3 * i] + 38470 * rgb[3 * i + 1] + 7471 * rgb[3 * i + 2]) / 65536.0f + rounding);
            grey.pixels = std::move(lumas);
        },
        image.pixels);
    return grey;
}

/// Puts the image at `left` and `top` of the tensor, and pads the rest.
template <class Pixel>
Tensor normalise(const Image& image, const std::vector<Pixel>& pixels, const ImageLayout& layout, int left, int top,
                 const Preprocessing& preprocessing) {
    Tensor tensor{layout.shape(1)};
    tensor.values.resize(elementCount(tensor.shape));
    const Channels channels(layout, preprocessing.bgr);
    for (int colour = 0; colour < layout.channels; ++colour) {
        const float gain = preprocessing.scale / preprocessing.std[colour];
        const float black = -preprocessing.mean[colour] / preprocessing.std[colour];
        const float padding = preprocessing.padValue ? *preprocessing.padValue * gain + black : 0;
        const Pixel* source = pixels.data() + std::min(colour, image.channels - 1);
        float* target = tensor.values.data() + channels.offsetOf(colour);
        for (int y = -top; y < layout.height - top; ++y) {
            for (int x = -left; x < layout.width - left; ++x, target += channels.pixelStride) {
                const bool inside = y >= 0 && y < image.height && x >= 0 && x < image.width;
                *target =
                    inside ? source[(std::size_t{1} * y * image.width + x) * image.channels] * gain + black : padding;
            }
        }
    }
    return tensor;
}

std::uint8_t toByte(float value) {
    return value > 0 ? static_cast<std::uint8_t>(std::min(value + 0.5f, 255.0f)) : 0;
}

} // namespace

Shape ImageLayout::shape(std::int64_t batch) const {
    if (order == Order::NoChannels)
        return {batch, height, width};
    return order == Order::ChannelsLast ? Shape{batch, height, width, channels} : Shape{batch, channels, height, width};
}

std::optional<ImageLayout> imageLayout(const Shape& shape, ChannelAxis channelAxis) {
    const auto extent = [&](std::size_t axis) { return static_cast<int>(shape[axis]); };
    const auto isChannels = [&](std::size_t axis) { return shape[axis] == 1 || shape[axis] == 3; };
    if (std::ranges::count(shape, 0) > 0)
        return std::nullopt;
    if (shape.size() == 3 && shape[0] <= 1 && shape[1] > 4 && shape[2] > 4)
        return ImageLayout{Order::NoChannels, 1, extent(1), extent(2)};
    if (shape.size() != 4)
        return std::nullopt;
    const bool last =
        channelAxis == ChannelAxis::Detect ? isChannels(3) && !isChannels(1) : channelAxis == ChannelAxis::Last;
    const std::size_t axis = last ? 3 : 1;
    if (shape[axis] >= 0 && !isChannels(axis))
        return std::nullopt;
    return ImageLayout{last ? Order::ChannelsLast : Order::ChannelsFirst, shape[axis] == 1 ? 1 : 3,
                       extent(last ? 1 : 2), extent(last ? 2 : 3)};
}

FramedTensor toTensor(const Image& image, const ImageLayout& layout, const Preprocessing& preprocessing) {
    if (layout.channels < image.channels)
        return toTensor(toGrey(image), layout, preprocessing);
    // The tensor, and the image at its size.
    requireMemory(2.0 * layout.width * layout.height * layout.channels * sizeof(float),
                  "An input of " + toString(layout.shape(1)));
    const Fitting fitted = fitting({image.width, image.height}, layout.size(), preprocessing);
    const auto convert = [&](const Image& sized) {
        return std::visit(
            [&](const auto& pixels) {
                return normalise(sized, pixels, layout, fitted.left, fitted.top, preprocessing);
            },
            sized.pixels);
    };
    const auto keeps = [](Cut cut, int extent) { return cut.scaled == extent && cut.count == extent; };
    if (keeps(fitted.across, image.width) && keeps(fitted.down, image.height))
        return {convert(image), fitted.framing};
    return {convert(resample(image, fitted.across, fitted.down, preprocessing.interpolation)), fitted.framing};
}

Picture toPicture(const Tensor& tensor, const Preprocessing& preprocessing) {
    const std::optional<ImageLayout> layout = imageLayout(tensor.shape, preprocessing.channelAxis);
    if (!layout)
        return {};
    const Channels channels(*layout, preprocessing.bgr);
    const std::size_t count = std::size_t{1} * layout->width * layout->height;
    Picture picture{layout->width, layout->height, std::vector<std::uint8_t>(3 * count)};
    for (int colour = 0; colour < 3; ++colour) {
        const int own = std::min(colour, channels.last);
        const float* source = tensor.values.data() + channels.offsetOf(colour);
        for (std::size_t i = 0; i < count; ++i)
            picture.rgb[3 * i + colour] =
                toByte((source[i * channels.pixelStride] * preprocessing.std[own] + preprocessing.mean[own]) /
                       preprocessing.scale);
    }
    return picture;
}

Picture toPicture(const Image& image, int side) {
    const double zoom = std::min(1.0, static_cast<double>(side) / std::max(image.width, image.height));
    const auto shrunk = [&](int extent) { return std::max(static_cast<int>(std::lround(extent * zoom)), 1); };
    const ImageLayout layout{Order::ChannelsLast, 3, shrunk(image.height), shrunk(image.width)};
    const Preprocessing plain{.fit = Fit::Stretch, .channelAxis = ChannelAxis::Last};
    return toPicture(toTensor(image, layout, plain).tensor, plain);
}

} // namespace lamina::io
