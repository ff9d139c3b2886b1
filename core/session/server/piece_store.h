#pragma once

// The pieces of models and layers that clients have sent, kept in the cache under their digests. Any thread, and any
// process. All throw RunError.

#include "core/session/server/call.h"

namespace lamina::server {

/// The indices of those that are absent or damaged. It also drops the pieces that have lain longest, beyond 20 GB.
Message findMissing(const wire::Parcel& parcel);

void storePiece(const std::string& digest, const Bytes& compressed);

Unpacker openParcel(const wire::Parcel& parcel);

} // namespace lamina::server
