#include "core/io/image/tensor.h"

#include "core/io/image/byte_filters.h"
#include "core/io/image/fitting.h"
#include "kernels/host/free_memory.h"

#include <algorithm>
#include <cmath>
#include <ranges>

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

/// What one colour's pixels become.
struct Level {
    Level(const Preprocessing& preprocessing, int colour)
        : gain(preprocessing.scale / preprocessing.std[colour]),
          black(-preprocessing.mean[colour] / preprocessing.std[colour]) {}

    float operator()(float pixel) const { return pixel * gain + black; }

    float gain;
    float black;
};

InputLayout placeIn(const ImageLayout& layout, const Fitting& fitted, const Preprocessing& preprocessing) {
    const Channels channels(layout, preprocessing.bgr);
    InputLayout placed{layout.width, layout.height, layout.channels, fitted.left, fitted.top, channels.pixelStride};
    for (int colour = 0; colour < layout.channels; ++colour) {
        const Level level(preprocessing, colour);
        placed.colourOffsets[colour] = channels.offsetOf(colour);
        for (int byte = 0; byte < 256; ++byte)
            placed.levels[colour][byte] = level(static_cast<float>(byte));
        placed.padding[colour] = preprocessing.padValue ? level(*preprocessing.padValue) : 0;
    }
    return placed;
}

/// Puts an image of that size in its place, and pads the rest. `levelOf` gives the function for a colour's pixels.
template <class Pixel>
std::vector<float> normalise(const std::vector<Pixel>& pixels, ImageSize size, int channels, const InputLayout& layout,
                             const auto& levelOf) {
    const std::size_t stride = layout.pixelStride;
    std::vector<float> values(std::size_t{1} * layout.width * layout.height * layout.channels);
    for (int colour = 0; colour < layout.channels; ++colour) {
        const auto level = levelOf(colour);
        const Pixel* source = pixels.data() + std::min(colour, channels - 1);
        float* plane = values.data() + layout.colourOffsets[colour];
        if (size != ImageSize{layout.width, layout.height})
            for (std::size_t pixel = 0; pixel < std::size_t{1} * layout.width * layout.height; ++pixel)
                plane[pixel * stride] = layout.padding[colour];
        for (std::size_t y = layout.top; y < std::size_t{1} * layout.top + size.height; ++y) {
            float* target = plane + (y * layout.width + layout.left) * stride;
#pragma GCC unroll 4
            for (int x = 0; x < size.width; ++x, source += channels, target += stride)
                *target = level(*source);
        }
    }
    return values;
}

std::vector<float> normalise(const std::vector<std::uint8_t>& pixels, ImageSize size, int channels,
                             const InputLayout& layout) {
    return normalise(pixels, size, channels, layout, [&](int colour) {
        return [levels = layout.levels[colour]](std::uint8_t byte) { return levels[byte]; };
    });
}

std::vector<float> valuesOf(const std::vector<std::uint8_t>& pixels, ImageSize size, int channels,
                            const ImageRecipe& recipe) {
    if (keepsPixels(recipe, size))
        return normalise(pixels, size, channels, recipe.layout);
    const BytePixels sized = resized(pixels, size.width, channels, recipe);
    return normalise(sized.bytes, {sized.width, sized.height}, channels, recipe.layout);
}

void requireRoomFor(const ImageLayout& layout) {
    // The tensor, and the image at its size.
    requireMemory(2.0 * layout.width * layout.height * layout.channels * sizeof(float),
                  "An input of " + toString(layout.shape(1)));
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

FramedRecipe recipeFor(ImageSize image, const ImageLayout& layout, const Preprocessing& preprocessing) {
    requireRoomFor(layout);
    const Fitting fitted = fitting(image, layout.size(), preprocessing);
    const Interpolation interpolation = preprocessing.interpolation;
    return {{filterFor(image.width, fitted.across, interpolation), filterFor(image.height, fitted.down, interpolation),
             interpolation == Interpolation::OpenCv, placeIn(layout, fitted, preprocessing)},
            fitted.framing};
}

FramedTensor toTensor(const Image& image, const ImageLayout& layout, const Preprocessing& preprocessing) {
    if (layout.channels < image.channels)
        return toTensor(toGrey(image), layout, preprocessing);
    const ImageSize size{image.width, image.height};
    if (const auto* bytes = std::get_if<std::vector<std::uint8_t>>(&image.pixels)) {
        const FramedRecipe made = recipeFor(size, layout, preprocessing);
        return {{layout.shape(1), valuesOf(*bytes, size, image.channels, made.recipe)}, made.framing};
    }
    requireRoomFor(layout);
    const Fitting fitted = fitting(size, layout.size(), preprocessing);
    const auto convert = [&](const std::vector<float>& pixels) {
        return FramedTensor{{layout.shape(1), normalise(pixels, {fitted.across.count, fitted.down.count},
                                                        image.channels, placeIn(layout, fitted, preprocessing),
                                                        [&](int colour) { return Level(preprocessing, colour); })},
                            fitted.framing};
    };
    const auto keeps = [](Cut cut, int extent) { return cut.scaled == extent && cut.count == extent; };
    if (keeps(fitted.across, image.width) && keeps(fitted.down, image.height))
        return convert(std::get<std::vector<float>>(image.pixels));
    return convert(resample(image, fitted.across, fitted.down, preprocessing.interpolation));
}

RawImage toRawImage(Image image, std::shared_ptr<const ImageRecipe> recipe, std::size_t mostBytes) {
    if (recipe->layout.channels < image.channels)
        image = toGrey(image);
    auto& bytes = std::get<std::vector<std::uint8_t>>(image.pixels);
    if (bytes.size() <= mostBytes || keepsPixels(*recipe, {image.width, image.height}))
        return {BytePixels{image.width, image.height, image.channels, std::move(bytes)}, std::move(recipe)};
    return alreadyResized(resized(bytes, image.width, image.channels, *recipe), recipe->layout);
}

RawImage alreadyResized(BytePixels pixels, const InputLayout& layout) {
    const auto same = [](int extent) { return filterFor(extent, {extent, 0, extent}, Interpolation::Nearest); };
    auto recipe = std::make_shared<ImageRecipe>(ImageRecipe{same(pixels.width), same(pixels.height), false, layout});
    return {std::move(pixels), std::move(recipe)};
}

bool keepsPixels(const ImageRecipe& recipe, ImageSize size) {
    const auto keeps = [](const AxisFilter& filter, int extent) {
        return filter.taps == 1 && std::ranges::equal(filter.first, std::views::iota(0, extent));
    };
    return keeps(recipe.across, size.width) && keeps(recipe.down, size.height);
}

ImageSize uprightSize(const JpegHeader& header) {
    return header.orientation >= 5 ? ImageSize{header.height, header.width} : ImageSize{header.width, header.height};
}

std::vector<float> valuesOf(const BytePixels& pixels, const ImageRecipe& recipe) {
    return valuesOf(pixels.bytes, {pixels.width, pixels.height}, pixels.channels, recipe);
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
