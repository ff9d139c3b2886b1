#include "core/io/image/sent_image.h"

#include "core/remote/message.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

namespace lamina::io {
namespace {

/// Gives `read` the first frame of a file that lies in memory.
auto withFrameOf(const std::string& content, const auto& read) {
    const int descriptor = memfd_create("image", MFD_CLOEXEC);
    const std::shared_ptr<void> closing(nullptr, [descriptor](void*) { close(descriptor); });
    if (write(descriptor, content.data(), content.size()) != std::ssize(content))
        throw std::bad_alloc();
    FrameReader frames(fmt::format("/proc/self/fd/{}", descriptor));
    if (!frames.advance())
        throw InputError("The image is empty.");
    return read(frames);
}

void requirePossible(const SentImage& image, std::size_t rowSize) {
    const ImageLayout& layout = image.layout;
    const Preprocessing& steps = image.preprocessing;
    const auto isGreyOrColour = [](int channels) { return channels == 1 || channels == 3; };
    remote::requireSound(layout.size().complete() && isGreyOrColour(layout.channels) && image.size.complete() &&
                             1.0 * layout.width * layout.height * layout.channels == static_cast<double>(rowSize) &&
                             1.0 * image.size.width * image.size.height < 1e10 && steps.cropFraction > 0 &&
                             steps.resize.multiple > 0,
                         "an image");
    const BytePixels& pixels = image.pixels;
    remote::requireSound(image.jpeg.starts_with("\xff\xd8") ||
                             (image.jpeg.empty() && isGreyOrColour(pixels.channels) && pixels.width > 0 &&
                              pixels.channels <= layout.channels &&
                              1.0 * pixels.width * pixels.height * pixels.channels == double(pixels.bytes.size())),
                         "an image");
}

} // namespace

std::shared_ptr<const ImageRecipe> ImageReceiver::recipeOf(const SentImage& image) {
    constexpr std::size_t mostRecipes = 256;
    const Bytes key = pack(image.preprocessing, image.layout, image.size);
    std::unique_lock lock(m_mutex);
    if (const auto known = m_recipes.find(key); known != m_recipes.end())
        return known->second;
    lock.unlock();
    const auto made = std::make_shared<ImageRecipe>(recipeFor(image.size, image.layout, image.preprocessing).recipe);
    lock.lock();
    if (m_recipes.size() == mostRecipes)
        m_recipes.clear();
    return m_recipes[key] = made;
}

std::shared_ptr<net::PendingImage> ImageReceiver::receive(Bytes sent, std::size_t rowSize, bool forDevice) {
    auto image = Unpacker(std::move(sent)).next<SentImage>();
    requirePossible(image, rowSize);
    RawImage raw{.recipe = recipeOf(image)};
    const Shape shape = image.layout.shape(1);
    if (image.jpeg.empty()) {
        const ImageSize cut{int(raw.recipe->across.first.size()), int(raw.recipe->down.first.size())};
        remote::requireSound(ImageSize{image.pixels.width, image.pixels.height} == (image.resized ? cut : image.size),
                             "an image");
        raw = image.resized ? alreadyResized(std::move(image.pixels), raw.recipe->layout)
                            : RawImage{std::move(image.pixels), raw.recipe};
        return std::make_shared<net::PendingImage>(std::move(raw), [shape](const RawImage& own) {
            return Tensor{shape, valuesOf(std::get<BytePixels>(own.source), *own.recipe)};
        });
    }
    if (forDevice) {
        std::optional<JpegScan> scan =
            withFrameOf(image.jpeg, [](FrameReader& frames) { return frames.scan(SIZE_MAX); });
        remote::requireSound(scan && uprightSize(scan->header) == image.size, "an image");
        raw.source = std::move(*scan);
    }
    return std::make_shared<net::PendingImage>(std::move(raw), [image = std::move(image)](const RawImage&) {
        const Image decoded = withFrameOf(image.jpeg, [](FrameReader& frames) { return frames.decode(); });
        return toTensor(decoded, image.layout, image.preprocessing).tensor;
    });
}

} // namespace lamina::io
