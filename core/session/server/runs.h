#pragma once

// A server's part in the tsunami runs of this user on this machine. Any thread.

#include "core/session/server/call.h"

namespace lamina::server {

Message startRun(const wire::StartRun& asked);
Message watchRun(Message request);
Message listRuns();
Message readRunFile(const wire::ReadFile& asked);
void forgetRun(const std::string& run);

Message timeWaves();

} // namespace lamina::server
