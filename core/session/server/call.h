#pragma once

#include "core/remote/message.h"
#include "core/run/job.h"
#include "kernels/api/device.h"

namespace lamina::server {

using remote::Message;
using remote::requireSound;

/// A request that is being served.
struct Call {
    Message message;
    /// Its progress and warnings go to the client, who may stop it.
    std::shared_ptr<RunContext> context = std::make_shared<RunContext>();
};

/// What a client has had made, until it closes that.
class Held {
public:
    virtual ~Held() = default;
    /// Asks the work on it to end. It is destroyed when that has.
    virtual void close() {}
};

/// As requireDevice, but a client cannot have this machine connect to a third.
const Device& ownDevice(const std::string& id);

/// With its parents. Nobody but this user may enter it. Throws RunError.
void makePrivateFolder(const std::filesystem::path& folder);

} // namespace lamina::server
