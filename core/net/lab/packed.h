#pragma once

#include "core/cluster/packing.h"
#include "kernels/api/net/math.h"

namespace lamina::net {

/// Its plain arrays hide how many fields it has.
template <class Archive> void serialize(Archive& archive, Window& window) {
    archive(window.size, window.stride, window.dilation, window.padBefore, window.padAfter);
}

} // namespace lamina::net
