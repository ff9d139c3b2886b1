#pragma once

#include "core/net/lab/results.h"
#include "core/run/run_control.h"
#include "kernels/api/device.h"

namespace lamina::lab {

/// The best pass of ordinary stages that suit the device best: for the bandwidth, a ReLU and a fully connected layer
/// over far more than a cache holds; for the arithmetic, square 1×1 convolutions. On the device's thread.
Ceilings measureCeilings(const Device& device, Precision precision, const RunControl& control);

} // namespace lamina::lab
