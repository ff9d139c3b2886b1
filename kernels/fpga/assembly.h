#pragma once

#include "kernels/fpga/design.h"
#include "kernels/fpga/schedule.h"

namespace lamina::fpga {

/// A pass's row for one design, without its addresses.
Row rowFor(const Pass& pass, const Schedule& schedule, const Design& design);

std::vector<Block> blocksOf(const Row& row, const Design& design);

/// The elements from one pixel of a map to the next.
int pitchOf(const Map& map, const Design& design);
/// In whole words of a link.
std::size_t bytesOf(const Map& map, const Design& design);

/// What a board's memory holds for one stage.
struct Assembly {
    std::vector<Row> table;
    std::vector<std::int8_t> filters;
    std::vector<int> constants;
    /// In bytes, by map. A map's place is reused once it has been read, so a chain of layers goes to and fro between
    /// two.
    std::vector<std::size_t> offsets;
    std::size_t mapBytes = 0;
};

/// Throws InputError if the maps are more than the kernels can address.
Assembly assemble(const Schedule& schedule, const Design& design);

} // namespace lamina::fpga
