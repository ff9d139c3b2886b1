#include "core/session/server/call.h"

#include "core/device/devices.h"
#include "core/io/file/write_error.h"
#include "core/plan/host_link.h"

namespace lamina::server {

const Device& ownDevice(const std::string& id) {
    requireSound(hostOf(id).empty(), "a device");
    return requireDevice(id);
}

void makePrivateFolder(const std::filesystem::path& folder) {
    std::error_code error;
    create_directories(folder, error);
    if (!error)
        permissions(folder, std::filesystem::perms::owner_all, error);
    if (error)
        throw io::cannotWrite(folder, error.value());
}

} // namespace lamina::server
