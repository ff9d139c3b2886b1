#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

namespace lamina::io {

/// Upright, top row first, grey or interleaved RGB. Values run from 0 to 255; deeper images keep their fractions.
struct Image {
    int width = 0;
    int height = 0;
    int channels = 0;
    std::variant<std::vector<std::uint8_t>, std::vector<float>> pixels;
};

/// Follows EXIF rotation, converts CMYK and drops alpha. Throws InputError, naming the file and the cause.
Image readImage(const std::filesystem::path& file);

class VideoReader {
public:
    /// Throws InputError if the file has no frame that can be decoded.
    explicit VideoReader(const std::filesystem::path& file);
    ~VideoReader();

    /// As the container states it, which may be wrong; at least 1.
    [[nodiscard]] std::size_t statedFrames() const;
    void skip(std::size_t frames);
    /// Nothing after the last frame.
    [[nodiscard]] std::optional<Image> next();

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace lamina::io
