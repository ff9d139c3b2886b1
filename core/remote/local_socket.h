#pragma once

#include "core/remote/message.h"

namespace lamina::remote {

// Sockets between this user's processes on one machine. Each is a file in a folder that nobody else may enter.

/// The descriptor. Throws RunError.
int listenAt(const std::filesystem::path& file);
/// Null if nobody has come within that time.
std::unique_ptr<Stream> acceptFrom(int listener, int milliseconds);
/// Null if nobody listens.
std::unique_ptr<Stream> connectTo(const std::filesystem::path& file);

} // namespace lamina::remote
