#include "core/io/image/map_writer.h"

#include "kernels/api/error.h"

#include <fmt/core.h>
#include <opencv2/imgcodecs.hpp>
#include <png.h>

#include <algorithm>

namespace lamina::io {
namespace {

template <class Stored> std::string pngOf(png_image image, std::span<const std::int32_t> numbers, const void* palette) {
    std::vector<Stored> pixels(numbers.size());
    std::ranges::transform(numbers, pixels.begin(), [](std::int32_t number) { return static_cast<Stored>(number); });
    std::string bytes(PNG_IMAGE_PNG_SIZE_MAX(image), '\0');
    png_alloc_size_t size = bytes.size();
    if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, palette) == 0)
        throw RunError(fmt::format("Cannot make a PNG: {}.", image.message));
    bytes.resize(size);
    return bytes;
}

} // namespace

std::string encodeIndexMap(std::span<const std::int32_t> numbers, int width, int height,
                           const std::function<std::uint32_t(std::size_t)>& colorOf) {
    png_image image{.version = PNG_IMAGE_VERSION,
                    .width = static_cast<png_uint_32>(width),
                    .height = static_cast<png_uint_32>(height),
                    .format = PNG_FORMAT_LINEAR_Y,
                    .flags = PNG_IMAGE_FLAG_FAST};
    if (std::ranges::max(numbers) >= UINT8_MAX)
        return pngOf<std::uint16_t>(image, numbers, nullptr);
    std::vector<std::uint8_t> palette;
    for (std::size_t index = 0; index <= UINT8_MAX; ++index)
        for (const int shift : {16, 8, 0})
            palette.push_back(index < UINT8_MAX ? colorOf(index) >> shift : UINT8_MAX);
    image.format = PNG_FORMAT_RGB_COLORMAP;
    image.colormap_entries = UINT8_MAX + 1;
    return pngOf<std::uint8_t>(image, numbers, palette.data());
}

std::string encodeFloatMap(std::span<const float> values, int width, int height) {
    std::vector<std::uint8_t> bytes;
    if (!cv::imencode(".tif", cv::Mat(height, width, CV_32F, const_cast<float*>(values.data())), bytes))
        throw RunError("Cannot make a TIFF.");
    return {bytes.begin(), bytes.end()};
}

} // namespace lamina::io
