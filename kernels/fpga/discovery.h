#pragma once

#include "kernels/api/device.h"
#include "kernels/fpga/board.h"

namespace lamina::fpga {

struct FoundBoard {
    DeviceInfo info; ///< Unusable, with the reason, if what it asks for is absent.
    BoardSetup setup;
};

/// The boards that `text` lists, as LAMINA_FPGA does; if it is empty, those of this machine or else two emulated ones.
/// Throws InputError if it cannot be understood.
std::vector<FoundBoard> findBoards(const std::string& text);

} // namespace lamina::fpga
