#include "core/io/image/formats/ffmpeg.h"

#include "kernels/api/error.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <libavdevice/version.h>

#include <utility>

namespace lamina::io {
namespace {

thread_local FfmpegLog* currentLog = nullptr;

void* found(void* result) {
    if (!result)
        throw RunError(fmt::format("Video needs FFmpeg's libraries. {}", dlerror()));
    return result;
}

Ffmpeg load() {
    const bool loadedByHost = dlopen("libavutil.so." AV_STRINGIFY(LIBAVUTIL_VERSION_MAJOR), RTLD_LAZY | RTLD_NOLOAD);
    void* const formats = found(dlopen("libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR), RTLD_LAZY));
    void* const scaler = found(dlopen("libswscale.so." AV_STRINGIFY(LIBSWSCALE_VERSION_MAJOR), RTLD_LAZY));
    const auto symbol = [&](std::string_view name) {
        return found(dlsym(name.starts_with("sws") ? scaler : formats, name.data()));
    };
    Ffmpeg functions;
#define LAMINA_LOAD(name) functions.name = reinterpret_cast<decltype(functions.name)>(symbol(#name));
    LAMINA_FFMPEG_FUNCTIONS(LAMINA_LOAD)
#undef LAMINA_LOAD
    if (!loadedByHost)
        functions.av_log_set_callback(FfmpegLog::route);
    return functions;
}

} // namespace

const Ffmpeg& ffmpeg() {
    static const Ffmpeg functions = load();
    return functions;
}

const AVInputFormat* cameraFormat() {
    static const AVInputFormat* const format = [] {
        void* const devices = found(dlopen("libavdevice.so." AV_STRINGIFY(LIBAVDEVICE_VERSION_MAJOR), RTLD_LAZY));
        reinterpret_cast<void (*)()>(found(dlsym(devices, "avdevice_register_all")))();
        return ffmpeg().av_find_input_format("v4l2");
    }();
    if (!format)
        throw RunError("This computer's FFmpeg was built without cameras.");
    return format;
}

FfmpegOwned<AVCodecContext> quietCodec(const AVCodec* codec) {
    FfmpegOwned<AVCodecContext> context(ffmpeg().avcodec_alloc_context3(codec));
    if (!context)
        throw std::bad_alloc();
    context->log_level_offset = AV_LOG_TRACE;
    return context;
}

FfmpegOwned<AVFrame> makeFrame(int width, int height, AVPixelFormat format) {
    FfmpegOwned<AVFrame> frame(ffmpeg().av_frame_alloc());
    frame->width = width;
    frame->height = height;
    frame->format = format;
    if (ffmpeg().av_frame_get_buffer(frame.get(), 0) < 0)
        throw std::bad_alloc();
    return frame;
}

std::string ffmpegError(int status) {
    char text[AV_ERROR_MAX_STRING_SIZE]{};
    ffmpeg().av_strerror(status, text, sizeof text);
    return text;
}

FfmpegLog::FfmpegLog(std::function<void(const void*)> onError)
    : m_onError(std::move(onError)), m_outer(std::exchange(currentLog, this)) {}

FfmpegLog::~FfmpegLog() {
    currentLog = m_outer;
}

void FfmpegLog::route(void* speaker, int level, const char* format, va_list arguments) {
    if (!currentLog)
        ffmpeg().av_log_default_callback(speaker, level, format, arguments);
    else if (level <= AV_LOG_ERROR && currentLog->m_onError)
        currentLog->m_onError(speaker);
}

} // namespace lamina::io
