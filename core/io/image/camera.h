#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace lamina::io {

/// Whether it is a Video4Linux device, such as /dev/video0, or a link to one. FrameReader reads those.
bool isCamera(const std::filesystem::path& file);

struct CameraInfo {
    std::filesystem::path file;
    std::string name;
};

/// Those that capture video, and that this user may open. It switches none of them on.
std::vector<CameraInfo> listCameras(const std::filesystem::path& folder = "/dev");

} // namespace lamina::io
