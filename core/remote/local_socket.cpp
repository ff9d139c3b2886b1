#include "core/remote/local_socket.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

namespace lamina::remote {
namespace {

/// Gives a socket on which `attach` has succeeded, or -1. An address holds only a short path, so it goes by way of the
/// open folder.
int socketAt(const std::filesystem::path& file, int (*attach)(int, const sockaddr*, socklen_t)) {
    const int folder = open(file.parent_path().c_str(), O_PATH | O_CLOEXEC);
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format_to_n(address.sun_path, sizeof(address.sun_path) - 1, "/proc/self/fd/{}/{}", folder,
                     file.filename().string());
    const int made = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool attached = attach(made, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
    const int cause = errno;
    close(folder);
    if (!attached)
        close(made);
    errno = cause;
    return attached ? made : -1;
}

std::unique_ptr<Stream> streamOn(int descriptor) {
    return descriptor < 0 ? nullptr : std::make_unique<Stream>(descriptor, descriptor);
}

} // namespace

int listenAt(const std::filesystem::path& file) {
    unlink(file.c_str());
    const int listener = socketAt(file, bind);
    if (listener < 0 || listen(listener, SOMAXCONN) != 0)
        throw RunError(fmt::format("Cannot write {}: {}.", file.string(), std::strerror(errno)));
    return listener;
}

std::unique_ptr<Stream> acceptFrom(int listener, int milliseconds) {
    pollfd waiting{listener, POLLIN, 0};
    return poll(&waiting, 1, milliseconds) > 0 ? streamOn(accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)) : nullptr;
}

std::unique_ptr<Stream> connectTo(const std::filesystem::path& file) {
    return streamOn(socketAt(file, connect));
}

} // namespace lamina::remote
