#include "core/io/image/camera.h"

#include <fcntl.h>
#include <linux/videodev2.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

namespace lamina::io {

bool isCamera(const std::filesystem::path& file) {
    constexpr unsigned video4Linux = 81;
    struct stat status{};
    return stat(file.c_str(), &status) == 0 && S_ISCHR(status.st_mode) && major(status.st_rdev) == video4Linux;
}

std::vector<CameraInfo> listCameras(const std::filesystem::path& folder) {
    std::vector<CameraInfo> cameras;
    std::error_code ignored;
    for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder, ignored)) {
        const bool likely = file.filename().native().starts_with("video") && isCamera(file);
        const int device = likely ? open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
        if (device < 0)
            continue;
        // Most cameras have a second device, which gives only metadata.
        v4l2_capability can{};
        if (ioctl(device, VIDIOC_QUERYCAP, &can) == 0 && (can.device_caps & V4L2_CAP_VIDEO_CAPTURE) != 0) {
            const auto* name = reinterpret_cast<const char*>(can.card);
            cameras.push_back({file, {name, strnlen(name, sizeof can.card)}});
        }
        close(device);
    }
    std::ranges::sort(cameras, {}, [](const CameraInfo& one) { return std::pair(one.file.native().size(), one.file); });
    return cameras;
}

} // namespace lamina::io
