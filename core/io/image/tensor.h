#pragma once

#include "core/io/image/framing.h"
#include "core/io/image/image.h"
#include "core/io/image/picture.h"
#include "core/net/model/preprocessing.h"
#include "kernels/api/tensor.h"

#include <algorithm>

namespace lamina::io {

/// How a model's input holds an image. Negative extents are open.
struct ImageLayout {
    enum class Order { ChannelsFirst, ChannelsLast, NoChannels };

    Order order = Order::ChannelsFirst;
    int channels = 3;
    int height = -1;
    int width = -1;

    [[nodiscard]] ImageSize size() const { return {std::max(width, 0), std::max(height, 0)}; }
    [[nodiscard]] ImageLayout sized(ImageSize size) const { return {order, channels, size.height, size.width}; }
    [[nodiscard]] Shape shape(std::int64_t batch) const;
};

/// Nothing if an input of this shape is not a batch of grey or colour images.
std::optional<ImageLayout> imageLayout(const Shape& shape, ChannelAxis channelAxis);

struct FramedTensor {
    Tensor tensor;
    Framing framing;
};

/// A batch of one. The layout must have no open extent.
FramedTensor toTensor(const Image& image, const ImageLayout& layout, const Preprocessing& preprocessing);

struct FramedRecipe {
    ImageRecipe recipe;
    Framing framing;
};

/// What `toTensor` does to an image of bytes of this size, for a device to do.
FramedRecipe recipeFor(ImageSize image, const ImageLayout& layout, const Preprocessing& preprocessing);

/// Of an image of bytes. One of more than `mostBytes` is resized here.
RawImage toRawImage(Image image, std::shared_ptr<const ImageRecipe> recipe, std::size_t mostBytes);

/// Of pixels that need only their place in the input.
RawImage alreadyResized(BytePixels pixels, const InputLayout& layout);
/// Whether the filters would leave an image of that size as it is.
bool keepsPixels(const ImageRecipe& recipe, ImageSize size);

ImageSize uprightSize(const JpegHeader& header);

/// The row that a device makes of them.
std::vector<float> valuesOf(const BytePixels& pixels, const ImageRecipe& recipe);

/// The first image of a batch with the normalisation undone. Empty if the tensor is not an image.
Picture toPicture(const Tensor& tensor, const Preprocessing& preprocessing);

/// Shrunk, if need be, to fit a square of `side` pixels.
Picture toPicture(const Image& image, int side);

} // namespace lamina::io
