#include "core/io/image.h"

#include "core/io/files.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

namespace lamina::io {
namespace {

template <class Pixel> Image toImage(const cv::Mat& decoded) {
    const int channels = decoded.channels() == 1 ? 1 : 3;
    std::vector<Pixel> pixels(decoded.total() * channels);
    cv::Mat view(decoded.size(), CV_MAKETYPE(decoded.depth(), channels), pixels.data());
    if (channels == 1)
        decoded.copyTo(view);
    else
        cv::cvtColor(decoded, view, cv::COLOR_BGR2RGB);
    return {decoded.cols, decoded.rows, channels, std::move(pixels)};
}

/// The value of white at a bit depth.
double fullScale(int depth) {
    switch (depth) {
    case CV_8S: return INT8_MAX;
    case CV_16U: return UINT16_MAX;
    case CV_16S: return INT16_MAX;
    case CV_32S: return INT32_MAX;
    default: return 1;
    }
}

/// The decoder fills in the missing part of a JPEG without a word, so look for the marker that ends the picture.
bool isTruncatedJpeg(std::string_view content) {
    if (!content.starts_with("\xFF\xD8\xFF"))
        return false;
    const auto byte = [&](std::size_t at) { return static_cast<std::size_t>(static_cast<unsigned char>(content[at])); };
    constexpr std::size_t startOfScan = 0xDA;
    std::size_t at = 2;
    // Past the headers, whose thumbnail has an end marker of its own.
    while (at + 4 <= content.size() && byte(at) == 0xFF && byte(at + 1) != startOfScan)
        at += byte(at + 1) == 0xFF ? 1 : 2 + 256 * byte(at + 2) + byte(at + 3);
    return content.find("\xFF\xD9", at) == std::string_view::npos;
}

} // namespace

Image readImage(const std::filesystem::path& file) try {
    std::string content = readFile(file);
    if (content.empty() || isTruncatedJpeg(content))
        throw InputError(fmt::format("{} is {}.", file.string(), content.empty() ? "empty" : "cut short"));
    const cv::Mat bytes(1, static_cast<int>(content.size()), CV_8U, content.data());
    cv::Mat decoded = cv::imdecode(bytes, cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR);
    if (decoded.empty())
        throw InputError(fmt::format("{} is damaged, or is not an image of a kind that Lamina reads.", file.string()));
    if (decoded.depth() == CV_8U)
        return toImage<std::uint8_t>(decoded);
    decoded.convertTo(decoded, CV_32F, 255 / fullScale(decoded.depth()));
    return toImage<float>(decoded);
} catch (const cv::Exception& error) {
    throw InputError(fmt::format("{} cannot be decoded: {}.", file.string(), error.err));
}

/// The capture stays one frame ahead.
struct VideoReader::State {
    cv::VideoCapture capture;
    bool grabbed = false;
};

VideoReader::VideoReader(const std::filesystem::path& file) : m_state(std::make_unique<State>()) {
    // FFmpeg would take a relative name with a colon in it for an address.
    m_state->grabbed =
        m_state->capture.open(std::filesystem::absolute(file), cv::CAP_FFMPEG) && m_state->capture.grab();
    if (!m_state->grabbed)
        throw InputError(fmt::format("{} is damaged, or is not a video of a kind that Lamina reads.", file.string()));
}

VideoReader::~VideoReader() = default;

std::size_t VideoReader::statedFrames() const {
    return static_cast<std::size_t>(std::clamp(m_state->capture.get(cv::CAP_PROP_FRAME_COUNT), 1.0, 1e12));
}

// Seeking lands on the wrong frame in many containers.
void VideoReader::skip(std::size_t frames) {
    for (; frames > 0 && m_state->grabbed; --frames)
        m_state->grabbed = m_state->capture.grab();
}

std::optional<Image> VideoReader::next() {
    cv::Mat frame;
    if (!m_state->grabbed || !m_state->capture.retrieve(frame))
        return std::nullopt;
    Image image = toImage<std::uint8_t>(frame);
    skip(1);
    return image;
}

} // namespace lamina::io
