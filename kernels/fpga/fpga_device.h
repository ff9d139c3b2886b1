#pragma once

#include "kernels/api/device.h"

namespace lamina::fpga {

/// `fpga:N`, as the environment variable LAMINA_FPGA lists them.
void discover(Discovery& found);

} // namespace lamina::fpga
