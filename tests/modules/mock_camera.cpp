// Stands in for a Video4Linux driver when it is preloaded, so that FFmpeg's own reader is what the tests run.
// The plain file that LAMINA_MOCK_CAMERA names becomes a camera, and holds its buffers. Removing it unplugs it.
// Frame N is of one grey, 16 + N % 200. None is ever dropped here, so a reader that is slow would lag without end.

#include <dlfcn.h>
#include <linux/videodev2.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdarg>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <vector>

namespace {

constexpr unsigned width = 64;
constexpr unsigned height = 48;
constexpr unsigned frameBytes = 2 * width * height;
constexpr unsigned bufferStep = 1 << 16;
constexpr unsigned buffers = 8;
constexpr unsigned framesPerSecond = 50;

int realStat(const char* file, struct stat* status) {
    static const auto next = reinterpret_cast<int (*)(const char*, struct stat*)>(dlsym(RTLD_NEXT, "stat"));
    return next(file, status);
}

bool isMock(const struct stat& status) {
    const char* const file = std::getenv("LAMINA_MOCK_CAMERA");
    struct stat mock{};
    const int before = errno;
    const bool same =
        file && realStat(file, &mock) == 0 && mock.st_ino == status.st_ino && mock.st_dev == status.st_dev;
    errno = before;
    return same;
}

class Driver {
public:
    /// An error's number, or 0; negative if the request is not for a camera.
    int answer(int device, unsigned request, void* argument) {
        const std::scoped_lock lock(m_mutex);
        struct stat status{};
        if (fstat(device, &status) != 0 || !isMock(status))
            return device == m_streaming ? ENODEV : -1;
        auto& buffer = *static_cast<v4l2_buffer*>(argument);
        switch (request) {
        case VIDIOC_QUERYCAP: {
            constexpr unsigned can = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
            *static_cast<v4l2_capability*>(argument) = {.card = "Mock & Co", .capabilities = can, .device_caps = can};
            return 0;
        }
        case VIDIOC_S_FMT:
        case VIDIOC_G_FMT:
            static_cast<v4l2_format*>(argument)->fmt.pix = {width, height, V4L2_PIX_FMT_YUYV, V4L2_FIELD_NONE};
            return m_streaming >= 0 ? EBUSY : 0;
        case VIDIOC_G_PARM:
            static_cast<v4l2_streamparm*>(argument)->parm.capture.timeperframe = {1, framesPerSecond};
            return 0;
        case VIDIOC_REQBUFS:
            static_cast<v4l2_requestbuffers*>(argument)->count = buffers;
            m_queued.clear();
            return ftruncate(device, off_t{buffers} * bufferStep) == 0 ? 0 : errno;
        case VIDIOC_QUERYBUF:
            buffer.length = frameBytes;
            buffer.m.offset = buffer.index * bufferStep;
            return 0;
        case VIDIOC_QBUF: m_queued.push_back(buffer.index); return 0;
        case VIDIOC_DQBUF: return fill(device, buffer);
        case VIDIOC_STREAMON:
            m_streaming = device;
            m_start = std::chrono::steady_clock::now();
            m_frames = 0;
            return 0;
        case VIDIOC_STREAMOFF: m_streaming = -1; return 0;
        case VIDIOC_G_INPUT:
        case VIDIOC_ENUMINPUT: return 0;
        default: return ENOTTY;
        }
    }

private:
    int fill(int device, v4l2_buffer& buffer) {
        const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - m_start;
        if (m_queued.empty() || elapsed.count() * framesPerSecond < m_frames)
            return EAGAIN;
        std::vector<unsigned char> pixels(frameBytes, 128);
        for (unsigned at = 0; at < frameBytes; at += 2)
            pixels[at] = 16 + m_frames % 200;
        buffer.index = m_queued.front();
        buffer.bytesused = frameBytes;
        buffer.sequence = m_frames++;
        m_queued.pop_front();
        return pwrite(device, pixels.data(), frameBytes, off_t{buffer.index} * bufferStep) < 0 ? errno : 0;
    }

    std::mutex m_mutex;
    std::deque<unsigned> m_queued;
    int m_streaming = -1;
    unsigned m_frames = 0;
    std::chrono::steady_clock::time_point m_start;
};

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's are reserved.
extern "C" [[gnu::visibility("default")]] int stat(const char* file, struct stat* status) noexcept {
    const int result = realStat(file, status);
    if (result == 0 && isMock(*status)) {
        status->st_mode = (status->st_mode & ~S_IFMT) | S_IFCHR;
        status->st_rdev = makedev(81, 0);
    }
    return result;
}

extern "C" [[gnu::visibility("default")]] int ioctl(int device, unsigned long request, ...) noexcept {
    static const auto next = reinterpret_cast<int (*)(int, unsigned long, ...)>(dlsym(RTLD_NEXT, "ioctl"));
    static Driver driver;
    va_list arguments;
    va_start(arguments, request);
    void* const argument = va_arg(arguments, void*);
    va_end(arguments);
    const int error = _IOC_TYPE(request) == 'V' ? driver.answer(device, static_cast<unsigned>(request), argument) : -1;
    if (error < 0)
        return next(device, request, argument);
    errno = error;
    return error == 0 ? 0 : -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
