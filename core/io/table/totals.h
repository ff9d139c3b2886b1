#pragma once

#include "core/io/table/text_table.h"

#include <span>

namespace lamina::io {

/// Whether each number that a row has in those columns is the sum or the mean of the rows above it, as far as its
/// digits go. Rows that start with "Total" or the like do not count. False if it has no such number.
bool sumsUp(const TextRow& row, std::span<const TextRow> above, std::span<const std::size_t> columns);

} // namespace lamina::io
