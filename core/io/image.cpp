#include "core/io/image.h"

#include "core/io/files.h"
#include "core/run/limits.h"
#include "kernels/api/error.h"
#include "kernels/api/free_memory.h"

#include <fmt/core.h>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <opencv2/videoio.hpp>

#include <cstdlib>
#include <mutex>
#include <utility>

namespace lamina::io {
namespace {

/// OpenCV takes FFmpeg's options only from the environment. A variable can be changed while other threads run, but not
/// added, so it starts as OpenCV's default.
constexpr const char* optionsVariable = "OPENCV_FFMPEG_CAPTURE_OPTIONS";
[[maybe_unused]] const int optionsAdded = setenv(optionsVariable, "rtsp_transport;tcp", 0);

/// FFmpeg goes by content, and its playlists name other files.
bool openPlainVideo(cv::VideoCapture& capture, const std::filesystem::path& file) {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    const char* const value = std::getenv(optionsVariable);
    const std::string usual = value ? value : "";
    setenv(optionsVariable,
           "protocol_whitelist;file|format_whitelist;mov,avi,matroska,mpeg,mpegts,mpegvideo,asf,ogg,gif,flv,mxf,dv,nut,"
           "ivf,m4v,mjpeg,h264,hevc,yuv4mpegpipe",
           1);
    // FFmpeg would take a relative name with a colon in it for an address.
    const bool opened = capture.open(std::filesystem::absolute(file), cv::CAP_FFMPEG);
    setenv(optionsVariable, usual.c_str(), 1);
    return opened;
}

/// The name of the image that this thread is decoding, until its size is known.
thread_local const std::filesystem::path* unsizedImage = nullptr;

/// OpenCV tells an image's size, in any format, only by asking for its memory.
class SizeCheckingAllocator final : public cv::MatAllocator {
public:
    SizeCheckingAllocator() { cv::Mat::setDefaultAllocator(this); }
    ~SizeCheckingAllocator() override { cv::Mat::setDefaultAllocator(m_usual); }

    cv::UMatData* allocate(int axes, const int* sizes, int type, void* data, std::size_t* step, cv::AccessFlag access,
                           cv::UMatUsageFlags usage) const override {
        if (const std::filesystem::path* file = std::exchange(unsizedImage, nullptr); file && axes == 2) {
            const std::string subject = fmt::format("{}, of {} × {} pixels,", file->string(), sizes[1], sizes[0]);
            const double pixels = static_cast<double>(sizes[0]) * sizes[1];
            limits::imagePixels.require(pixels, subject);
            // OpenCV's copy and ours. Deep images become floats.
            requireMemory(2 * pixels * CV_MAT_CN(type) * (CV_MAT_DEPTH(type) == CV_8U ? 1 : sizeof(float)), subject);
        }
        return m_usual->allocate(axes, sizes, type, data, step, access, usage);
    }
    bool allocate(cv::UMatData* data, cv::AccessFlag access, cv::UMatUsageFlags usage) const override {
        return m_usual->allocate(data, access, usage);
    }
    void deallocate(cv::UMatData* data) const override { m_usual->deallocate(data); }

private:
    cv::MatAllocator* m_usual = cv::Mat::getDefaultAllocator();
};

SizeCheckingAllocator sizeChecker;

/// OpenCV hands files with these marks to all of GDAL's drivers, some of which follow links to files and servers.
bool wouldGoToGdal(std::string_view content) {
    return content.starts_with("NITF") ||
           content.substr(std::min<std::size_t>(140, content.size())).starts_with("DTED");
}

/// Empty if it cannot be decoded.
cv::Mat decode(std::string& content, const std::filesystem::path& file) {
    if (wouldGoToGdal(content) || content.size() > INT32_MAX)
        return {};
    const cv::Mat bytes(1, static_cast<int>(content.size()), CV_8U, content.data());
    unsizedImage = &file;
    const std::unique_ptr<const std::filesystem::path, void (*)(const std::filesystem::path*)> forget(
        &file, [](const std::filesystem::path*) { unsizedImage = nullptr; });
    return cv::imdecode(bytes, cv::IMREAD_ANYDEPTH | cv::IMREAD_ANYCOLOR);
}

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
    cv::Mat decoded = decode(content, file);
    if (decoded.empty())
        throw InputError(fmt::format("{} is damaged, or is not an image of a kind that Lamina reads.", file.string()));
    if (decoded.depth() == CV_8U)
        return toImage<std::uint8_t>(decoded);
    decoded.convertTo(decoded, CV_32F, 255 / fullScale(decoded.depth()));
    return toImage<float>(decoded);
} catch (const cv::Exception& error) {
    if (error.func == "validateInputImageSize") // OpenCV's own limit, which is higher, is met first.
        throw InputError(
            fmt::format("{} has no pixels, or is past the limit of {}.", file.string(), limits::imagePixels.most));
    throw InputError(fmt::format("{} cannot be decoded: {}.", file.string(), error.err));
}

/// The capture stays one frame ahead.
struct VideoReader::State {
    cv::VideoCapture capture;
    bool grabbed = false;
};

VideoReader::VideoReader(const std::filesystem::path& file) : m_state(std::make_unique<State>()) {
    m_state->grabbed = openPlainVideo(m_state->capture, file) && m_state->capture.grab();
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
