#pragma once

#include "core/io/image/picture.h"
#include "kernels/api/net/image.h"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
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

/// At its own size.
Picture wholePicture(Image image);

/// In lower case, with the dot.
std::span<const std::string_view> imageExtensions();
std::span<const std::string_view> videoExtensions();

class Decoder;

/// The frames of a video, a camera or an animation, the pages of a TIFF, or the one frame of any other image. It
/// follows the file's rotation, converts CMYK and drops alpha.
class FrameReader {
public:
    /// Throws InputError, naming the file and the cause.
    explicit FrameReader(const std::filesystem::path& file);
    ~FrameReader();

    /// As the file states it, which may be wrong for a video; at least 1.
    [[nodiscard]] std::size_t statedFrames() const;
    /// False for an image with one frame.
    [[nodiscard]] bool isSequence() const { return m_sequence; }
    /// Of a video or a camera; zero for pages and still images.
    [[nodiscard]] double framesPerSecond() const;
    /// Goes to the next frame, damaged or not, or to a camera's newest. False after the last.
    [[nodiscard]] bool advance();
    /// Of the frame that `advance` has reached, from 0. A camera's dropped frames count too.
    [[nodiscard]] std::size_t index() const;
    /// Its pixels, once. Throws InputError if it is damaged, which leaves later frames to be read.
    [[nodiscard]] Image decode();
    /// Before that: its bits for a device to decode, if it is a JPEG of the usual kind and of at most `mostBytes`.
    /// Nothing is wrong with it that shows without decoding them.
    [[nodiscard]] std::optional<JpegScan> scan(std::size_t mostBytes) const;

private:
    std::filesystem::path m_file;
    std::unique_ptr<Decoder> m_decoder;
    bool m_sequence = false;
    bool m_namedVideo = false;
    std::size_t m_reached = 0;
};

} // namespace lamina::io
