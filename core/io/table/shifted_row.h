#pragma once

// Between blanks, a row with a number in its name and no last cell has as many cells as a whole one.

#include "core/io/table/titled_table.h"

namespace lamina::io {

/// Whether a cell could be part of a name, as "39" is of "Pier 39".
bool isBareNumber(std::string_view cell);

/// Throws InputError, which says that a cell may be part of the row's name, and how to settle that.
[[noreturn]] void failShifted(const TitledTable& table, const TextRow& row, Column cell);

/// Fails if the numbers after a row's name are more like those of the other rows once the first of them is taken for a
/// part of that name. It needs several columns of numbers to tell.
void requireUnshiftedRows(const TitledTable& table);

} // namespace lamina::io
