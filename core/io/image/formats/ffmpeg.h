#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

#include <functional>
#include <memory>
#include <string>

namespace lamina::io {

// clang-format off
#define LAMINA_FFMPEG_FUNCTIONS(F) \
    F(av_dict_free) F(av_dict_set) F(av_frame_alloc) F(av_frame_free) F(av_frame_get_buffer) \
    F(av_frame_make_writable) F(av_interleaved_write_frame) F(av_log_default_callback) F(av_log_set_callback) \
    F(av_new_packet) F(av_packet_alloc) F(av_packet_free) F(av_packet_rescale_ts) F(av_packet_unref) \
    F(av_pix_fmt_desc_get) F(av_read_frame) F(av_stream_get_side_data) F(av_strerror) F(av_write_trailer) \
    F(avcodec_alloc_context3) F(avcodec_find_decoder) F(avcodec_find_encoder) F(avcodec_free_context) \
    F(avcodec_get_name) F(avcodec_open2) F(avcodec_parameters_from_context) F(avcodec_parameters_to_context) \
    F(avcodec_receive_frame) F(avcodec_receive_packet) F(avcodec_send_frame) F(avcodec_send_packet) \
    F(avformat_alloc_output_context2) F(avformat_close_input) F(avformat_find_stream_info) \
    F(avformat_free_context) F(avformat_index_get_entries_count) F(avformat_index_get_entry) \
    F(avformat_new_stream) F(avformat_open_input) F(avformat_write_header) F(avio_closep) F(avio_open) \
    F(avio_seek) F(avio_size) F(sws_freeContext) F(sws_getCoefficients) F(sws_getContext) F(sws_scale) \
    F(sws_setColorspaceDetails) F(av_find_input_format) F(avformat_alloc_context)
// clang-format on

struct Ffmpeg {
#define LAMINA_MEMBER(name) decltype(&::name) name = nullptr;
    LAMINA_FFMPEG_FUNCTIONS(LAMINA_MEMBER)
#undef LAMINA_MEMBER
};

/// FFmpeg brings a hundred other libraries, so it is loaded only when it is first needed. Throws RunError.
const Ffmpeg& ffmpeg();

/// FFmpeg's reader for Video4Linux, which is in a library of its own. Throws RunError.
const AVInputFormat* cameraFormat();

struct FfmpegRelease {
    void operator()(AVCodecContext* codec) const { ffmpeg().avcodec_free_context(&codec); }
    void operator()(AVFrame* frame) const { ffmpeg().av_frame_free(&frame); }
    void operator()(AVPacket* packet) const { ffmpeg().av_packet_free(&packet); }
    void operator()(SwsContext* scaler) const { ffmpeg().sws_freeContext(scaler); }
};
template <class Object> using FfmpegOwned = std::unique_ptr<Object, FfmpegRelease>;

/// Not yet opened. It prints nothing, from any of its threads.
FfmpegOwned<AVCodecContext> quietCodec(const AVCodec* codec);

/// With room for its pixels.
FfmpegOwned<AVFrame> makeFrame(int width, int height, AVPixelFormat format);

std::string ffmpegError(int status);

/// While it lasts, FFmpeg prints nothing from this thread, and `onError` is told who had an error to report.
/// A program that had loaded FFmpeg before Lamina did keeps its log to itself.
class FfmpegLog {
public:
    explicit FfmpegLog(std::function<void(const void*)> onError = {});
    FfmpegLog(const FfmpegLog&) = delete;
    ~FfmpegLog();

    static void route(void* speaker, int level, const char* format, va_list arguments);

private:
    std::function<void(const void*)> m_onError;
    FfmpegLog* m_outer;
};

} // namespace lamina::io
