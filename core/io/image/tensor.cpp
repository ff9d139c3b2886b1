#include "core/io/image/tensor.h"

#include "core/io/image/resample.h"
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

Cut whole(double extent) {
    const int pixels = std::max(static_cast<int>(std::lround(extent)), 1);
    return {pixels, 0, pixels};
}

/// Sizes are rounded as torchvision and timm round them: down, and the margin half to even.
Cut centred(double scaled, int count) {
    const int pixels = std::max(static_cast<int>(std::min(scaled + 1e-6, 1e9)), count);
    return {pixels, static_cast<int>(std::nearbyint((pixels - count) / 2.0)), count};
}

std::pair<Cut, Cut> cutsFor(const Image& image, int width, int height, const Preprocessing& preprocessing) {
    const auto zoom = [&](double across, double down) {
        return std::minmax({across / image.width, down / image.height});
    };
    if (preprocessing.fit == Fit::Stretch)
        return {whole(width), whole(height)};
    if (preprocessing.fit == Fit::Pad) {
        const double inside = zoom(width, height).first;
        return {whole(image.width * inside), whole(image.height * inside)};
    }
    const auto uncropped = [&](int extent) { return std::floor(extent / double{preprocessing.cropFraction} + 1e-3); };
    const double covering = zoom(uncropped(width), uncropped(height)).second;
    return {centred(image.width * covering, width), centred(image.height * covering, height)};
}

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

/// Puts the image at `left` and `top` of the tensor, on black.
template <class Pixel>
Tensor normalise(const Image& image, const std::vector<Pixel>& pixels, const ImageLayout& layout, int left, int top,
                 const Preprocessing& preprocessing) {
    Tensor tensor{layout.shape(1)};
    tensor.values.resize(elementCount(tensor.shape));
    const Channels channels(layout, preprocessing.bgr);
    for (int colour = 0; colour < layout.channels; ++colour) {
        const float gain = preprocessing.scale / preprocessing.std[colour];
        const float black = -preprocessing.mean[colour] / preprocessing.std[colour];
        const Pixel* source = pixels.data() + std::min(colour, image.channels - 1);
        float* target = tensor.values.data() + channels.offsetOf(colour);
        for (int y = -top; y < layout.height - top; ++y) {
            for (int x = -left; x < layout.width - left; ++x, target += channels.pixelStride) {
                const bool inside = y >= 0 && y < image.height && x >= 0 && x < image.width;
                *target =
                    inside ? source[(std::size_t{1} * y * image.width + x) * image.channels] * gain + black : black;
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

FramedTensor toTensor(const Image& image, ImageLayout layout, const Preprocessing& preprocessing) {
    if (layout.channels < image.channels)
        return toTensor(toGrey(image), layout, preprocessing);
    // A recipe such as torchvision's takes its crop of every image, also of one that has the model's size.
    const bool cropped =
        layout.width > 0 && layout.height > 0 && preprocessing.fit == Fit::Crop && preprocessing.cropFraction < 1;
    layout.width = layout.width < 0 ? image.width : layout.width;
    layout.height = layout.height < 0 ? image.height : layout.height;
    // The tensor, and the image at its size.
    requireMemory(2.0 * layout.width * layout.height * layout.channels * sizeof(float),
                  "An input of " + toString(layout.shape(1)));
    const bool asItIs = image.width == layout.width && image.height == layout.height && !cropped;
    const auto [across, down] = asItIs ? std::pair(whole(image.width), whole(image.height))
                                       : cutsFor(image, layout.width, layout.height, preprocessing);
    const int left = (layout.width - across.count) / 2;
    const int top = (layout.height - down.count) / 2;
    const Framing framing{image.width,
                          image.height,
                          layout.width,
                          layout.height,
                          static_cast<double>(across.scaled) / image.width,
                          static_cast<double>(down.scaled) / image.height,
                          static_cast<double>(left - across.first),
                          static_cast<double>(top - down.first)};
    const auto convert = [&](const Image& sized) {
        return std::visit(
            [&](const auto& pixels) { return normalise(sized, pixels, layout, left, top, preprocessing); },
            sized.pixels);
    };
    return {asItIs ? convert(image) : convert(resample(image, across, down, preprocessing.interpolation)), framing};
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
    const ImageLayout layout{Order::ChannelsLast, 3, whole(image.height * zoom).count, whole(image.width * zoom).count};
    const Preprocessing plain{.fit = Fit::Stretch, .channelAxis = ChannelAxis::Last};
    return toPicture(toTensor(image, layout, plain).tensor, plain);
}

} // namespace lamina::io
