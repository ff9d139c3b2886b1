#include "core/io/image/image.h"

#include "core/io/file/files.h"
#include "core/io/image/camera.h"
#include "core/io/image/formats/decoders.h"
#include "kernels/api/error.h"
#include "kernels/host/owned.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <utility>

namespace lamina::io {
namespace {

namespace fs = std::filesystem;
using namespace std::string_view_literals;

constexpr std::size_t startBytes = 16 << 10;
constexpr std::size_t mostWholeBytes = 1 << 20;

/// A file that is one picture, which is decoded only when it is asked for.
class Still final : public Decoder {
public:
    Still(std::string content, Image (*decode)(std::string_view)) : m_content(std::move(content)), m_decode(decode) {}

    [[nodiscard]] std::size_t statedFrames() const override { return 1; }
    Image decode() override { return m_decode(std::exchange(m_content, {})); }
    [[nodiscard]] std::optional<JpegScan> scan(std::size_t mostBytes) const override {
        return m_decode == decodeJpeg && m_content.size() <= mostBytes ? scanJpeg(m_content) : std::nullopt;
    }

private:
    std::string m_content;
    Image (*m_decode)(std::string_view);
};

struct Start {
    std::string bytes;
    bool isWhole = false;
};

/// Most photos are read whole, with as few calls as can be: a run may open tens of thousands a second.
Start readStart(const fs::path& file, std::size_t size) {
    const Owned<std::FILE*, std::fclose> stream(std::fopen(file.c_str(), "rbe"));
    if (!stream)
        throw InputError(fmt::format("Cannot read {}: {}.", file.string(), std::strerror(errno)));
    std::setvbuf(stream.get(), nullptr, _IONBF, 0);
    std::string bytes(size <= mostWholeBytes ? size : startBytes, '\0');
    bytes.resize(std::fread(bytes.data(), 1, bytes.size(), stream.get()));
    const bool isWhole = bytes.size() == size;
    return {std::move(bytes), isWhole};
}

/// By content, since files from the web often have the wrong extension.
std::unique_ptr<Decoder> openDecoder(const fs::path& file, Start read, bool namedVideo) {
    const std::string_view start = read.bytes;
    const auto has = [&](std::string_view mark, std::size_t at = 0) {
        return start.substr(std::min(at, start.size())).starts_with(mark);
    };
    const auto whole = [&] { return read.isWhole ? std::move(read.bytes) : readFile(file); };
    const auto still = [&](Image (*decode)(std::string_view)) { return std::make_unique<Still>(whole(), decode); };
    if (start.empty())
        refuse("is empty");
    // Motion JPEG may be no more than one JPEG after another.
    if (has("\xFF\xD8\xFF") && (!namedVideo || extensionOf(file) == ".gif"))
        return still(decodeJpeg);
    if (has("\x89PNG\r\n\x1A\n")) {
        std::string content = whole();
        if (const std::size_t frames = animatedPngFrames(content); frames > 1)
            return openVideo(file, frames);
        return std::make_unique<Still>(std::move(content), decodePng);
    }
    if (has("DICM", 128) || has("#?RADIANCE") || has("#?RGBE") || has("v/1\x01") || has("\x59\xA6\x6A\x95"))
        return still(decodeWithOpenCv);
    if (has("II*\0"sv) || has("MM\0*"sv) || has("II+\0"sv) || has("MM\0+"sv))
        return openTiff(file);
    if (has("RIFF") && has("WEBP", 8))
        return openWebp(whole());
    if (has("GIF87a") || has("GIF89a"))
        return openGif(whole());
    if (has("BM"))
        return still(decodeBmp);
    if (has("jP  \r\n", 4) || has("\xFF\x4F\xFF\x51"))
        return still(decodeJpeg2000);
    if (isNetpbm(start))
        return openNetpbm(whole());
    if (has("ftypavi", 4) || has("ftyphei", 4) || has("ftypmif1", 4))
        refuse("is a HEIC or AVIF image, which Lamina does not read. Convert it to JPEG or PNG");
    if (!namedVideo)
        refuse("is damaged, or is not an image of a kind that Lamina reads");
    return openVideo(file);
}

std::unique_ptr<Decoder> openDecoder(const fs::path& file, bool namedVideo) {
    std::error_code error;
    if (const std::uintmax_t size = fs::file_size(file, error);
        !error) // Only a plain file: a pipe would be waited for.
        return openDecoder(file, readStart(file, size), namedVideo);
    if (isCamera(file))
        return openCamera(file);
    if (fs::is_directory(file, error))
        static_cast<void>(fs::directory_iterator(file, error));
    throw InputError(
        fmt::format("Cannot read {}: {}.", file.string(), error ? error.message() : "it is not a plain file"));
}

} // namespace

std::span<const std::string_view> imageExtensions() {
    // HEIC and AVIF are listed so that they are reported and not passed over.
    static constexpr auto extensions = std::to_array<std::string_view>(
        {".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".tif",  ".tiff", ".webp", ".jp2",
         ".j2k", ".pbm",  ".pgm", ".ppm",  ".pnm", ".pam",  ".hdr", ".heic", ".heif", ".avif"});
    return extensions;
}

std::span<const std::string_view> videoExtensions() {
    static constexpr auto extensions = std::to_array<std::string_view>(
        {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".mpg",  ".mpeg", ".ts",    ".mts",  ".m2ts",
         ".wmv", ".asf", ".flv", ".ogv", ".mxf", ".y4m", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg", ".gif"});
    return extensions;
}

Picture wholePicture(Image image) {
    Picture picture{image.width, image.height};
    if (auto* bytes = std::get_if<std::vector<std::uint8_t>>(&image.pixels); bytes && image.channels == 3) {
        picture.rgb = std::move(*bytes);
        return picture;
    }
    picture.rgb.resize(std::size_t{3} * image.width * image.height);
    std::visit(
        [&](const auto& pixels) {
            for (std::size_t at = 0; at < picture.rgb.size(); ++at) {
                const float value = pixels[image.channels == 3 ? at : at / 3];
                picture.rgb[at] = value > 0 ? static_cast<std::uint8_t>(std::min(value + 0.5f, 255.0f)) : 0;
            }
        },
        image.pixels);
    return picture;
}

FrameReader::FrameReader(const fs::path& file)
    : m_file(file), m_namedVideo(std::ranges::count(videoExtensions(), extensionOf(file)) > 0) {
    try {
        m_decoder = openDecoder(file, m_namedVideo);
    } catch (const Refusal& refusal) {
        throw InputError(file.string() + refusal.what());
    }
    m_sequence = m_namedVideo || statedFrames() > 1;
}

FrameReader::~FrameReader() = default;

std::size_t FrameReader::statedFrames() const {
    return std::max<std::size_t>(m_decoder->statedFrames(), 1);
}

double FrameReader::framesPerSecond() const {
    constexpr double usualForGif = 10;
    const double stated = m_decoder->framesPerSecond();
    return stated > 0 ? std::clamp(stated, 0.01, 1000.0) : m_namedVideo ? usualForGif : 0;
}

std::size_t FrameReader::index() const {
    return m_reached - 1 + m_decoder->dropped();
}

bool FrameReader::advance() try {
    const bool more = m_decoder->advance();
    if (!more && m_reached == 0)
        refuse("has no frame that can be decoded");
    m_reached += more ? 1 : 0;
    return more;
} catch (const Refusal& refusal) {
    throw InputError(m_file.string() + refusal.what());
}

std::optional<JpegScan> FrameReader::scan(std::size_t mostBytes) const {
    return m_decoder->scan(mostBytes);
}

Image FrameReader::decode() try { return m_decoder->decode(); } catch (const Refusal& refusal) {
    throw InputError(m_file.string() + (m_sequence ? fmt::format(" [{}]", index()) : "") + refusal.what());
}

} // namespace lamina::io
