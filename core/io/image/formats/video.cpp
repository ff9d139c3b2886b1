#include "core/io/image/formats/decoders.h"
#include "core/io/image/formats/frame_colours.h"
#include "core/io/image/formats/orientation.h"
#include "core/io/image/formats/video_packets.h"
#include "core/run/limits.h"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <set>
#include <utility>

namespace lamina::io {
namespace {

/// Frames are shown at most this far from their place in the file.
constexpr std::int64_t reorderReach = 20;

/// Cameras write packets of H.264 that hold only parameters or remarks, and FFmpeg takes those for errors.
bool holdsNoPicture(const AVCodecParameters& codec, const AVPacket& packet) {
    if (codec.codec_id != AV_CODEC_ID_H264)
        return false;
    const std::string_view bytes(reinterpret_cast<const char*>(packet.data), packet.size);
    const auto isRemark = [&](std::size_t at) {
        return at < bytes.size() && (bytes[at] & 31) >= 6 && (bytes[at] & 31) <= 12;
    };
    std::size_t at = 0;
    if (codec.extradata_size > 0 && codec.extradata[0] == 1) { // Lengths, and not start codes, part its units.
        while (isRemark(at + 4))
            at += 4 + (std::size_t{packet.data[at]} << 24 | packet.data[at + 1] << 16 | packet.data[at + 2] << 8 |
                       packet.data[at + 3]);
        return at == bytes.size();
    }
    const std::string_view startCode("\0\0\1", 3);
    for (at = bytes.find(startCode); at != std::string_view::npos && isRemark(at + 3);)
        if (at = bytes.find(startCode, at + 3); at == std::string_view::npos)
            return true;
    return false;
}

/// Counts the frames in a stretch of time, for as long as the rate has been steady.
class FrameClock {
public:
    /// How many should have come between the last frame and one at this time; 0 if there is no telling.
    [[nodiscard]] std::size_t framesBefore(std::int64_t time) const {
        const double frames = m_steady && m_steps > 0 && time != AV_NOPTS_VALUE ? (time - m_last) / step() - 0.5 : 0;
        return frames > 0 && frames < 100'000 ? static_cast<std::size_t>(frames) : 0;
    }

    void observe(std::int64_t time, bool afterDamage) {
        const double taken = static_cast<double>(time) - m_last;
        m_steady = m_steady && time != AV_NOPTS_VALUE;
        if (std::isfinite(taken) && !afterDamage) {
            m_steady = m_steady && taken > 0 && (m_steps == 0 || std::abs(taken - step()) < 0.2 * step());
            m_total += taken;
            ++m_steps;
        }
        m_last = static_cast<double>(time);
    }

    /// True if there is no telling.
    [[nodiscard]] bool isYetToCome(std::int64_t time) const {
        return time == AV_NOPTS_VALUE || static_cast<double>(time) > m_last;
    }

private:
    [[nodiscard]] double step() const { return m_total / m_steps; }

    double m_last = -INFINITY;
    double m_total = 0;
    double m_steps = 0;
    bool m_steady = true;
};

/// Gives every frame its place, also those that are lost. A frame is sound if all packets were, from its key frame on.
///
/// Packets are numbered as they come, and the decoder carries that number to the frame in place of its time. On several
/// threads it is quick, but tells only that something is damaged. So at the first sign of that, decoding starts again
/// from the last key frame, on one thread.
class Video final : public Decoder {
public:
    Video(const std::filesystem::path& file, std::size_t frames)
        : m_file(file), m_knownFrames(frames), m_packets(std::make_unique<VideoPackets>(file)),
          m_packet(ffmpeg().av_packet_alloc()) {
        openCodec();
    }

    [[nodiscard]] std::size_t statedFrames() const override {
        return m_knownFrames > 0 ? m_knownFrames : m_packets->statedFrames();
    }

    [[nodiscard]] double framesPerSecond() const override {
        const AVStream& stream = m_packets->stream();
        const AVRational rate = stream.avg_frame_rate.num > 0 ? stream.avg_frame_rate : stream.r_frame_rate;
        return rate.num > 0 && rate.den > 0 ? av_q2d(rate) : 0;
    }

    bool advance() override {
        const FfmpegLog quiet;
        if (!m_ready.empty())
            m_ready.pop_front();
        while (m_ready.empty() && !m_finished) {
            if (!m_held.empty() && (m_drained || !mayFollowDamage(*m_held.front().frame)))
                release();
            else if (m_drained)
                finish();
            else
                feed();
            if (!m_damaged.empty() && !m_careful)
                startAgain();
        }
        m_reached += m_ready.empty() ? 0 : 1;
        return !m_ready.empty();
    }

    Image decode() override {
        const FfmpegLog quiet;
        if (!m_ready.front().frame)
            refuse(m_ready.front().fault);
        return upright(m_colours.toRgb(*m_ready.front().frame), m_packets->orientation());
    }

private:
    /// A packet whose frame has not been given its place.
    struct Pending {
        std::int64_t time = AV_NOPTS_VALUE;
        bool hidden = false; ///< An edit list cuts it out.
        bool key = false;
        bool decoded = false;
    };
    struct Held {
        FfmpegOwned<AVFrame> frame;
        std::int64_t sent = 0; ///< How many packets had gone in when it came out.
    };
    struct Ready {
        FfmpegOwned<AVFrame> frame;
        const char* fault = nullptr;
    };

    void openCodec() {
        const Ffmpeg& av = ffmpeg();
        const FfmpegLog quiet;
        const AVCodecParameters& parameters = *m_packets->stream().codecpar;
        const AVCodec* const decoder = av.avcodec_find_decoder(parameters.codec_id);
        if (parameters.width > 0)
            requireRoom(parameters.width, parameters.height, 6);
        m_codec = quietCodec(decoder);
        av.avcodec_parameters_to_context(m_codec.get(), &parameters);
        m_codec->max_pixels = limits::imagePixels.most;
        const AVCodecID id = parameters.codec_id;
        // MPEG-4 marks the frames that it has patched only on one thread, and FFmpeg aborts if it is told to fail.
        m_codec->thread_count = m_careful || id == AV_CODEC_ID_MPEG4 ? 1 : 0;
        // These mark nothing, so they must fail. H.264 fails for harmless flaws too, but marks frames on one thread.
        if (id == AV_CODEC_ID_MJPEG || id == AV_CODEC_ID_HEVC || (id == AV_CODEC_ID_H264 && !m_careful))
            m_codec->err_recognition |= AV_EF_EXPLODE;
        if (!decoder || av.avcodec_open2(m_codec.get(), decoder, nullptr) < 0)
            refuse(fmt::format("is damaged, or FFmpeg cannot decode its codec, {}",
                               av.avcodec_get_name(parameters.codec_id)));
    }

    void startAgain() {
        m_careful = true;
        m_packets = std::make_unique<VideoPackets>(m_file);
        openCodec();
        m_held.clear();
        m_damaged.clear();
        m_drained = false;
        m_repeated = m_sent;
        for (auto& [number, pending] : m_pending)
            pending.decoded = false;
        for (m_sent = 0; m_sent < m_key && m_packets->read(*m_packet);)
            ++m_sent;
    }

    [[nodiscard]] bool wasGiven(std::int64_t number) const {
        return number < m_repeated && !m_pending.contains(number);
    }

    void noteDamage(std::int64_t number) {
        if (!wasGiven(number))
            m_damaged.insert(number);
    }

    /// Decodes one more packet.
    void feed() {
        const Ffmpeg& av = ffmpeg();
        m_drained = !m_packets->read(*m_packet);
        for (std::size_t count = m_drained ? m_packets->cutShort() : m_packets->missing(); count > 0; --count) {
            m_pending[m_sent] = {.hidden = m_drained};
            m_damaged.insert(m_sent++);
        }
        if (!m_damaged.empty() && !m_careful)
            return;
        const bool picture = m_drained || !holdsNoPicture(*m_packets->stream().codecpar, *m_packet);
        const std::int64_t number = m_drained ? m_sent - 1 : m_sent++;
        if (!m_drained && picture && !wasGiven(number))
            m_pending[number] = {m_packet->pts, (m_packet->flags & AV_PKT_FLAG_DISCARD) != 0,
                                 (m_packet->flags & AV_PKT_FLAG_KEY) != 0};
        m_packet->pts = m_packet->dts = number;
        m_packet->flags &= ~AV_PKT_FLAG_DISCARD;
        int status = av.avcodec_send_packet(m_codec.get(), m_drained ? nullptr : m_packet.get());
        for (int errors = 0; status != AVERROR(EAGAIN) && status != AVERROR_EOF && errors < reorderReach;) {
            if (status < 0 && (picture || !m_careful)) {
                noteDamage(number);
                ++errors;
            }
            FfmpegOwned<AVFrame> frame(av.av_frame_alloc());
            if (status = av.avcodec_receive_frame(m_codec.get(), frame.get()); status >= 0)
                hold(std::move(frame));
        }
    }

    void hold(FfmpegOwned<AVFrame> frame) {
        if (frame->pts == AV_NOPTS_VALUE)
            frame->pts = m_sent - 1;
        if (wasGiven(frame->pts))
            return;
        if (frame->decode_error_flags != 0 || frame->flags & AV_FRAME_FLAG_CORRUPT)
            noteDamage(frame->pts);
        if (const auto pending = m_pending.find(frame->pts); pending != m_pending.end())
            pending->second.decoded = true;
        m_held.push_back({std::move(frame), m_sent});
    }

    /// A frame may be predicted from one that is shown later, and whose damage is known only then.
    [[nodiscard]] bool mayFollowDamage(const AVFrame& frame) const {
        return m_codec->has_b_frames > 0 && std::ssize(m_held) <= reorderReach &&
               std::any_of(m_pending.lower_bound(frame.pts - reorderReach), m_pending.lower_bound(frame.pts),
                           [](const auto& entry) { return !entry.second.decoded; });
    }

    [[nodiscard]] bool damagedWithin(std::int64_t first, std::int64_t end) const {
        return first < end && m_damaged.lower_bound(first) != m_damaged.lower_bound(end);
    }

    /// Gives the first held frame its place.
    void release() {
        auto [frame, sent] = std::move(m_held.front());
        m_held.pop_front();
        const std::int64_t number = frame->pts;
        const auto entry = m_pending.extract(number); // Empty for a packet's second frame.
        const Pending own = entry ? entry.mapped() : Pending();
        const bool marked = own.key || frame->key_frame;
        const bool whole = marked && (frame->pict_type == AV_PICTURE_TYPE_I || m_codec->codec_id != AV_CODEC_ID_H264);
        const bool afterDamage = damagedWithin(m_key, sent);
        // H.264 may refresh its picture bit by bit, from one such mark to the next.
        const std::int64_t key = whole ? number : marked ? std::max(m_key, std::exchange(m_lastMark, number)) : m_key;
        // Without its time, there is no telling whether a frame that was lost meanwhile belongs before it.
        if (damagedWithin(key, whole && own.time != AV_NOPTS_VALUE ? number + 1 : sent)) {
            if (entry && !own.hidden)
                addFault(m_damaged.contains(number) ? "is damaged" : "depends on a frame that is damaged or missing");
            return;
        }
        if (afterDamage)
            addLost(number, own.time);
        if (whole) // No later frame depends on one that is shown before it.
            std::erase_if(m_damaged, [&](std::int64_t other) { return !m_pending.contains(other); });
        m_key = key;
        m_pending.erase(m_pending.begin(), m_pending.lower_bound(whole ? number : number - 2 * reorderReach));
        m_faults = 0;
        if (own.hidden)
            return;
        m_clock.observe(own.time, afterDamage);
        m_ready.push_back({std::move(frame)});
    }

    void addFault(const char* fault) {
        m_ready.push_back({nullptr, fault});
        ++m_faults;
    }

    /// The frames that never came, and that belong before this one.
    void addLost(std::int64_t number, std::int64_t time) {
        std::erase_if(m_pending, [&](const auto& entry) {
            const Pending& pending = entry.second;
            const bool timed = pending.time != AV_NOPTS_VALUE && time != AV_NOPTS_VALUE;
            const bool lost = !pending.decoded && (entry.first < number || (timed && pending.time < time));
            if (lost && !pending.hidden && m_clock.isYetToCome(pending.time))
                addFault("is damaged or missing");
            return lost;
        });
        while (m_faults < m_clock.framesBefore(time))
            addFault("is damaged or missing");
    }

    void finish() {
        if (damagedWithin(m_key, m_sent))
            addLost(m_sent, AV_NOPTS_VALUE);
        if (m_packets->cutShort() || m_reached + m_ready.size() < m_knownFrames)
            addFault("is missing, with all after it: the file is cut short");
        m_finished = true;
    }

    std::filesystem::path m_file;
    std::size_t m_knownFrames;
    std::unique_ptr<VideoPackets> m_packets;
    FfmpegOwned<AVPacket> m_packet;
    FfmpegOwned<AVCodecContext> m_codec;
    FrameColours m_colours;
    FrameClock m_clock;

    bool m_careful = false; ///< On one thread.
    bool m_drained = false;
    bool m_finished = false;
    std::int64_t m_sent = 0;
    std::int64_t m_repeated = 0; ///< The packets that had gone in before it started again.
    std::int64_t m_key = 0;      ///< The last packet from which decoding can start.
    std::int64_t m_lastMark = 0;
    std::map<std::int64_t, Pending> m_pending;
    std::set<std::int64_t> m_damaged;
    std::deque<Held> m_held;
    std::deque<Ready> m_ready; ///< The first is the current frame.
    std::size_t m_faults = 0;  ///< Since the last sound frame.
};

} // namespace

std::unique_ptr<Decoder> openVideo(const std::filesystem::path& file, std::size_t frames) {
    return std::make_unique<Video>(file, frames);
}

} // namespace lamina::io
