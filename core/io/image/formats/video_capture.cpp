// Live frames from a Video4Linux camera, through FFmpeg.

#include "core/io/image/formats/decoders.h"
#include "core/io/image/formats/frame_colours.h"

#include <fmt/core.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

namespace lamina::io {
namespace {

/// Takes every frame from the driver as it comes, and keeps only the newest, so that a slow reader never lags.
class Capture {
public:
    struct Shot {
        std::shared_ptr<const AVFrame> frame;
        std::size_t number = 0; ///< From 1.
    };

    explicit Capture(const std::filesystem::path& device) {
        const Ffmpeg& av = ffmpeg();
        const AVInputFormat* const driver = cameraFormat();
        const FfmpegLog quiet;
        AVFormatContext* format = av.avformat_alloc_context();
        if (!format)
            throw std::bad_alloc();
        format->flags |= AVFMT_FLAG_NONBLOCK; // A camera that hangs must not keep a run from stopping.
        if (const int status = av.avformat_open_input(&format, device.c_str(), driver, nullptr); status < 0)
            refuse(fmt::format("cannot be used as a camera: {}{}", ffmpegError(status),
                               status == AVERROR(EACCES)  ? ". Its users are usually those of the group video"
                               : status == AVERROR(EBUSY) ? ". Another program has it"
                                                          : ""));
        m_format.reset(format);
        const AVStream& stream = *format->streams[0];
        const AVCodec* const decoder = av.avcodec_find_decoder(stream.codecpar->codec_id);
        m_codec = quietCodec(decoder);
        av.avcodec_parameters_to_context(m_codec.get(), stream.codecpar);
        if (!decoder || av.avcodec_open2(m_codec.get(), decoder, nullptr) < 0)
            refuse("gives frames that FFmpeg cannot decode");
        if (stream.avg_frame_rate.num > 0 && stream.avg_frame_rate.den > 0)
            m_framesPerSecond = av_q2d(stream.avg_frame_rate);
        m_thread = std::jthread([this](const std::stop_token& stop) { capture(stop); });
    }

    [[nodiscard]] double framesPerSecond() const { return m_framesPerSecond; }

    /// Waits for a frame that is later than that one.
    Shot after(std::size_t number) {
        constexpr std::chrono::seconds patience(5);
        std::unique_lock lock(m_mutex);
        if (!m_changed.wait_for(lock, patience, [&] { return m_newest.number > number || m_failure < 0; }))
            refuse(fmt::format("has given no frame for {} seconds", patience.count()));
        if (m_newest.number <= number)
            refuse(fmt::format("has stopped: {}", ffmpegError(m_failure)));
        return m_newest;
    }

private:
    struct Close {
        void operator()(AVFormatContext* format) const {
            const FfmpegLog quiet;
            ffmpeg().avformat_close_input(&format);
        }
    };

    void capture(const std::stop_token& stop) {
        const Ffmpeg& av = ffmpeg();
        const FfmpegLog quiet;
        const FfmpegOwned<AVPacket> packet(av.av_packet_alloc());
        for (int status = 0; !stop.stop_requested() && (status >= 0 || status == AVERROR(EAGAIN));) {
            if (status = av.av_read_frame(m_format.get(), packet.get()); status == AVERROR(EAGAIN)) {
                std::this_thread::sleep_for(std::chrono::milliseconds(2));
                continue;
            }
            // A frame that the cable has damaged is one more that is dropped.
            FfmpegOwned<AVFrame> frame(av.av_frame_alloc());
            const bool whole = status >= 0 && packet->size > 0 &&
                               av.avcodec_send_packet(m_codec.get(), packet.get()) >= 0 &&
                               av.avcodec_receive_frame(m_codec.get(), frame.get()) >= 0;
            av.av_packet_unref(packet.get());
            const std::scoped_lock lock(m_mutex);
            if (whole)
                m_newest = {std::move(frame), m_newest.number + 1};
            m_failure = std::min(status, 0);
            m_changed.notify_all();
        }
    }

    std::unique_ptr<AVFormatContext, Close> m_format;
    FfmpegOwned<AVCodecContext> m_codec;
    double m_framesPerSecond = 30;
    std::mutex m_mutex;
    std::condition_variable m_changed;
    Shot m_newest;
    int m_failure = 0;
    std::jthread m_thread;
};

/// A driver streams to one reader, so those of this program share a capture: a run, its thumbnail, the next run.
class Camera final : public Decoder {
public:
    explicit Camera(const std::filesystem::path& device) {
        std::error_code ignored;
        const std::scoped_lock lock(openingMutex);
        std::weak_ptr<Capture>& shared = openCaptures[std::filesystem::canonical(device, ignored)];
        if (m_capture = shared.lock(); !m_capture)
            shared = m_capture = std::make_shared<Capture>(device);
    }
    ~Camera() override {
        m_shot = {};
        const std::scoped_lock lock(openingMutex);
        m_capture.reset();
    }

    [[nodiscard]] std::size_t statedFrames() const override { return SIZE_MAX; }
    [[nodiscard]] double framesPerSecond() const override { return m_capture->framesPerSecond(); }
    [[nodiscard]] std::size_t dropped() const override { return m_dropped; }

    bool advance() override {
        const std::size_t last = m_shot.number;
        m_shot = m_capture->after(last);
        m_dropped += last > 0 ? m_shot.number - last - 1 : 0;
        return true;
    }

    Image decode() override {
        const FfmpegLog quiet;
        return m_colours.toRgb(*m_shot.frame);
    }

private:
    static inline std::mutex openingMutex;
    static inline std::map<std::filesystem::path, std::weak_ptr<Capture>> openCaptures;

    std::shared_ptr<Capture> m_capture;
    Capture::Shot m_shot;
    std::size_t m_dropped = 0;
    FrameColours m_colours;
};

} // namespace

std::unique_ptr<Decoder> openCamera(const std::filesystem::path& device) {
    return std::make_unique<Camera>(device);
}

} // namespace lamina::io
