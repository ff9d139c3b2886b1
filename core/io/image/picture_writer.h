#pragma once

// Pixels are 0xAARRGGBB, top row first. All throw RunError.

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

namespace lamina::io {

/// The bytes of a JPEG of high quality.
std::string pictureAsJpeg(std::span<const std::uint32_t> pixels, int width, int height);

/// A `data:` address of the picture, as such a JPEG.
std::string pictureAsDataUrl(std::span<const std::uint32_t> pixels, int width, int height);

/// H.264 in an MP4 file, which takes its name only when it is finished. One thread at a time.
class VideoWriter {
public:
    /// `Live` takes less time, and more bytes.
    enum class Pace { Thorough, Live };

    /// Width and height must be even.
    VideoWriter(const std::filesystem::path& file, int width, int height, double framesPerSecond,
                Pace pace = Pace::Thorough);
    /// Removes a video that was not finished.
    ~VideoWriter();

    /// A frame whose `number` is later than the next leaves the one before it on show for longer.
    void add(std::span<const std::uint32_t> pixels, std::size_t number = 0);
    /// Ends the writing, and frees the encoder.
    void close();
    /// That, and the file gets its name.
    void finish();

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace lamina::io
