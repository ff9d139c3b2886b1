#pragma once

// What stands behind FrameReader: a decoder for each format, and what they share.

#include "core/io/image/image.h"

#include <csetjmp>
#include <stdexcept>
#include <string>
#include <utility>

namespace lamina::io {

/// Why a file or a frame cannot be read, in words that follow its name.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// `predicate` is such as "is cut short".
[[noreturn]] void refuse(std::string_view predicate);

/// Refuses a size that is empty, past the limit, or too large for the free memory.
void requireRoom(std::int64_t width, std::int64_t height, double bytesPerPixel);

/// False if a C library has jumped out of `calls`, which therefore may hold nothing that has a destructor.
template <class Calls> bool completes(std::jmp_buf& exit, Calls calls) {
    if (setjmp(exit) != 0)
        return false;
    calls();
    return true;
}

/// As FrameReader, but it throws Refusal.
class Decoder {
public:
    Decoder() = default;
    Decoder(const Decoder&) = delete;
    Decoder& operator=(const Decoder&) = delete;
    virtual ~Decoder() = default;

    [[nodiscard]] virtual std::size_t statedFrames() const = 0;
    [[nodiscard]] virtual double framesPerSecond() const { return 0; }
    /// How many frames `advance` has passed over, to keep up with a camera.
    [[nodiscard]] virtual std::size_t dropped() const { return 0; }
    virtual bool advance() { return m_reached++ < statedFrames(); }
    virtual Image decode() = 0;
    [[nodiscard]] virtual std::optional<JpegScan> scan(std::size_t /*mostBytes*/) const { return {}; }

protected:
    std::size_t m_reached = 0; ///< How many frames `advance` has come to.
};

Image decodeJpeg(std::string_view content);
/// As FrameReader::scan.
std::optional<JpegScan> scanJpeg(std::string_view content);
Image decodePng(std::string_view content);
Image decodeJpeg2000(std::string_view content);
Image decodeBmp(std::string_view content);
/// Radiance, OpenEXR, Sun raster and DICOM.
Image decodeWithOpenCv(std::string_view content);

/// Zero if it is not animated.
std::size_t animatedPngFrames(std::string_view content);
bool isNetpbm(std::string_view start);

std::unique_ptr<Decoder> openTiff(const std::filesystem::path& file);
std::unique_ptr<Decoder> openWebp(std::string content);
std::unique_ptr<Decoder> openGif(std::string content);
std::unique_ptr<Decoder> openNetpbm(std::string content);
/// `frames` is how many it should have, where the caller knows.
std::unique_ptr<Decoder> openVideo(const std::filesystem::path& file, std::size_t frames = 0);
std::unique_ptr<Decoder> openCamera(const std::filesystem::path& device);

} // namespace lamina::io
