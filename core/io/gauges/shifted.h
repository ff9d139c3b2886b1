#pragma once

#include "core/io/table/titled_table.h"

namespace lamina::io {

/// How a row of a list of gauges was read.
struct GaugeCells {
    const TextRow* row = nullptr;
    std::array<Column, 2> position{}; ///< East, then north.
    /// The cell of a number that may be a value or a part of the name, if blanks part the cells.
    std::optional<Column> doubtful;
    bool inName = false; ///< As which it was taken.
};

/// Fails if taking such a number the other way gives a likelier position, judged by those of the other gauges.
void requireUnshiftedGauges(const TitledTable& table, std::span<const GaugeCells> gauges, bool flat);

} // namespace lamina::io
