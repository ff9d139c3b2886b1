#include "core/io/image/picture_writer.h"

#include "core/io/file/pending_file.h"
#include "core/io/file/write_error.h"
#include "core/io/image/formats/ffmpeg.h"
#include "core/io/image/formats/jpeg.h"

#include <cpl_conv.h>
#include <cpl_string.h>

#include <cassert>

namespace lamina::io {

std::string pictureAsJpeg(std::span<const std::uint32_t> pixels, int width, int height) {
    assert(std::ssize(pixels) == 1L * width * height);
    const std::vector<std::uint8_t> bytes = encodeJpeg(pixels, width, height, 90);
    return {bytes.begin(), bytes.end()};
}

std::string pictureAsDataUrl(std::span<const std::uint32_t> pixels, int width, int height) {
    const std::string bytes = pictureAsJpeg(pixels, width, height);
    const std::unique_ptr<char, decltype(&VSIFree)> text(
        CPLBase64Encode(static_cast<int>(bytes.size()), reinterpret_cast<const GByte*>(bytes.data())), VSIFree);
    return std::string("data:image/jpeg;base64,") + text.get();
}

struct VideoWriter::State {
    explicit State(const std::filesystem::path& name) : file(name) {}

    const Ffmpeg& av = ffmpeg();
    PartialFile file;
    AVFormatContext* format = nullptr;
    FfmpegOwned<AVCodecContext> codec;
    FfmpegOwned<SwsContext> scaler;
    FfmpegOwned<AVFrame> frame;

    ~State() {
        if (format)
            av.avio_closep(&format->pb);
        av.avformat_free_context(format);
    }
    void check(int status) const {
        if (status >= 0)
            return;
        errno = -status; // FFmpeg passes on the system's codes, such as that of a full disk.
        throw cannotWrite(file.whole, ffmpegError(status));
    }
    /// With no frame, what the encoder still holds.
    void encode(const AVFrame* next) const {
        check(av.avcodec_send_frame(codec.get(), next));
        const FfmpegOwned<AVPacket> packet(av.av_packet_alloc());
        int status = 0;
        while ((status = av.avcodec_receive_packet(codec.get(), packet.get())) >= 0) {
            packet->duration = 1;
            av.av_packet_rescale_ts(packet.get(), codec->time_base, format->streams[0]->time_base);
            check(av.av_interleaved_write_frame(format, packet.get()));
        }
        if (status != AVERROR(EAGAIN) && status != AVERROR_EOF)
            check(status);
    }
};

VideoWriter::VideoWriter(const std::filesystem::path& file, int width, int height, double framesPerSecond, Pace pace)
    : m_state(std::make_unique<State>(file)) {
    State& state = *m_state;
    const Ffmpeg& av = state.av;
    const FfmpegLog quiet;
    const AVCodec* const encoder = av.avcodec_find_encoder(AV_CODEC_ID_H264);
    if (!encoder)
        throw cannotWrite(file, "this computer's FFmpeg has no H.264 encoder");
    state.codec = quietCodec(encoder);
    AVCodecContext& codec = *state.codec;
    codec.width = width;
    codec.height = height;
    codec.pix_fmt = AV_PIX_FMT_YUV420P;
    codec.colorspace = AVCOL_SPC_SMPTE170M; // The scaler's.
    codec.time_base = {1000, static_cast<int>(std::lround(1000 * framesPerSecond))};
    codec.flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    codec.thread_count = 0;
    AVDictionary* options = nullptr;
    if (pace == Pace::Live)
        av.av_dict_set(&options, "preset", "veryfast", 0);
    const int opened = av.avcodec_open2(&codec, encoder, &options);
    av.av_dict_free(&options);
    state.check(opened);
    state.frame = makeFrame(width, height, codec.pix_fmt);
    state.frame->pts = 0;
    state.scaler.reset(av.sws_getContext(width, height, AV_PIX_FMT_RGB32, width, height, codec.pix_fmt, SWS_BICUBIC,
                                         nullptr, nullptr, nullptr));
    state.check(av.avformat_alloc_output_context2(&state.format, nullptr, "mp4", nullptr));
    AVStream* const stream = av.avformat_new_stream(state.format, nullptr);
    state.check(stream && state.scaler ? av.avcodec_parameters_from_context(stream->codecpar, &codec)
                                       : AVERROR(ENOMEM));
    stream->time_base = codec.time_base;
    state.check(av.avio_open(&state.format->pb, ("file:" + state.file.path.string()).c_str(), AVIO_FLAG_WRITE));
    state.check(av.avformat_write_header(state.format, nullptr));
}

VideoWriter::~VideoWriter() = default;

void VideoWriter::add(std::span<const std::uint32_t> pixels, std::size_t number) {
    const State& state = *m_state;
    const FfmpegLog quiet;
    AVFrame& frame = *state.frame;
    assert(std::ssize(pixels) == 1L * frame.width * frame.height);
    state.check(state.av.av_frame_make_writable(&frame));
    const std::uint8_t* const planes[4]{reinterpret_cast<const std::uint8_t*>(pixels.data())};
    const int strides[4]{4 * frame.width};
    state.av.sws_scale(state.scaler.get(), planes, strides, 0, frame.height, frame.data, frame.linesize);
    frame.pts = std::max(frame.pts, static_cast<std::int64_t>(number));
    state.encode(&frame);
    ++frame.pts;
}

void VideoWriter::close() {
    State& state = *m_state;
    if (!state.codec)
        return;
    const FfmpegLog quiet;
    state.encode(nullptr);
    state.check(state.av.av_write_trailer(state.format));
    state.check(state.av.avio_closep(&state.format->pb));
    state.codec.reset();
    state.frame.reset();
    state.scaler.reset();
}

void VideoWriter::finish() {
    close();
    m_state->file.commit();
}

} // namespace lamina::io
