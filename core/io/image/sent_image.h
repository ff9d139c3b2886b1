#pragma once

#include "core/io/image/tensor.h"
#include "core/net/runtime/pending_image.h"

#include <map>

namespace lamina::io {

/// An image on its way to another machine, which makes the same input of it as this one would.
struct SentImage {
    Preprocessing preprocessing;
    ImageLayout layout;
    ImageSize size;       ///< Of the original, upright.
    std::string jpeg;     ///< Its file;
    BytePixels pixels;    ///< or else these.
    bool resized = false; ///< They need only their place in the input.
};

/// Makes pending rows of sent images. Any thread.
class ImageReceiver {
public:
    /// A JPEG is left undecoded only `forDevice`. Throws RunError unless it is for a row of that many values.
    std::shared_ptr<net::PendingImage> receive(Bytes sent, std::size_t rowSize, bool forDevice);

private:
    std::shared_ptr<const ImageRecipe> recipeOf(const SentImage& image);

    std::mutex m_mutex;
    std::map<Bytes, std::shared_ptr<const ImageRecipe>> m_recipes;
};

} // namespace lamina::io
