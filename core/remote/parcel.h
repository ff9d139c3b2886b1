#pragma once

#include "core/remote/connection.h"

namespace lamina::remote {

inline constexpr std::size_t mostPieceBytes = 2 << 20;

using ParcelWriter = std::function<void(cereal::BinaryOutputArchive&)>;

/// Gives a host what `write` packs, in pieces, of which it is sent only those that it lacks. Each large array starts a
/// piece, so that a change elsewhere does not make it travel again. `write` may be called twice. `what` is for the
/// progress. Throws as Connection::call.
wire::Parcel sendParcel(Connection& connection, const ParcelWriter& write, const std::string& what,
                        RunContext* context);

} // namespace lamina::remote
