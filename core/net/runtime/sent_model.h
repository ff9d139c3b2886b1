#pragma once

#include "core/net/runtime/crossing.h"
#include "core/remote/parcel.h"

namespace lamina::net {

inline wire::Parcel sendModel(remote::Connection& connection, const Model& model, RunContext* context) {
    return remote::sendParcel(connection, [&](auto& archive) { archive(model); }, "the model", context);
}

} // namespace lamina::net
