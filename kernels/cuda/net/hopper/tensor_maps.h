// Describes tensors to the bulk copy engine. A box arrives in shared memory as swizzled lines of 32, 64 or 128 bytes.
#pragma once

#include "kernels/cuda/net/kernel.h"

#include <cuda.h>

namespace lamina::cuda::hopper {

struct Axis {
    int extent;
    int stride; ///< In elements.
    int box;
};

/// Boxes of `lineBytes` along a contiguous axis of `length` elements, and of some size along each outer one.
CUtensorMap boxMap(const DeviceBuffer& buffer, int length, int lineBytes, const std::vector<Axis>& outer);

/// Boxes that hold one tap of each of `rows` windows.
CUtensorMap windowMap(const Layer& layer, int lineBytes, int rows);

/// How far past the input's last cell the last window's corner lies.
int lastCorner(const net::Geometry& g, int axis);

} // namespace lamina::cuda::hopper
