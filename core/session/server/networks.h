#pragma once

#include "core/net/lowering/lowering.h"
#include "core/net/runtime/hardware_scheduler.h"
#include "core/session/server/call.h"

namespace lamina::server {

/// A client's model, lowered for some inputs.
struct ServedNetwork {
    std::shared_ptr<const net::Model> model;
    net::Lowered lowered;
    net::HardwareScheduler floor{nullptr}; ///< So that its stages on one device take turns.
};

/// Keeps the networks that stages use, and the latest. Any thread.
class Networks {
public:
    /// `inputs` are packed tensors. Throws InputError or RunError.
    std::shared_ptr<ServedNetwork> open(const wire::Parcel& model, const Bytes& inputs);

    Message profile(Call& call);

private:
    std::shared_ptr<const net::Model> modelOf(const wire::Parcel& parcel);

    std::mutex m_mutex;
    std::map<std::string, std::weak_ptr<ServedNetwork>> m_networks;
    std::string m_latestParcel;
    std::shared_ptr<const net::Model> m_latestModel;
    std::shared_ptr<ServedNetwork> m_latest;
};

Message runLab(Call& call);

} // namespace lamina::server
