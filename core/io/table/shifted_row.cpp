#include "core/io/table/shifted_row.h"

#include <fmt/core.h>

#include <cmath>

namespace lamina::io {
namespace {

constexpr std::size_t rowsCompared = 50;

/// How many more of a row's numbers are nearer to those of the column before them than to those of their own.
int leaning(const TextRow& row, Column first, std::span<const TextRow* const> others) {
    const auto distance = [&](double value, Column column) {
        double least = HUGE_VAL;
        for (const TextRow* other : others)
            if (const std::optional<double> theirs = parseCell(other->cell(column)); theirs && other != &row)
                least = std::min(least, std::abs(*theirs - value));
        return least;
    };
    int votes = 0;
    for (Column column = first + 1; column < row.cells.size(); ++column)
        if (const std::optional<double> value = parseCell(row.cells[column])) {
            const double own = distance(*value, column);
            const double before = distance(*value, column - 1);
            votes += before < own ? 1 : own < before ? -1 : 0;
        }
    return votes;
}

} // namespace

bool isBareNumber(std::string_view cell) {
    return !cell.empty() && cell.find_first_not_of("0123456789") == std::string_view::npos;
}

void failShifted(const TitledTable& table, const TextRow& row, Column cell) {
    table.fail(row.line,
               fmt::format("\"{0}\" may be a value or a part of the name, since a last cell may be missing. "
                           "Write \"-\" for a missing cell, or {0}.0 for a value, or part the cells by commas",
                           row.cell(cell)));
}

void requireUnshiftedRows(const TitledTable& table) {
    for (const TextRow& row : table.rows()) {
        const auto isNamed = [](const std::string& word, const std::string& next) {
            return !isValue(word) && !isGap(word) && isBareNumber(next);
        };
        const auto name = row.spaced() ? std::ranges::adjacent_find(row.cells, isNamed) : row.cells.end();
        if (name == row.cells.end())
            continue;
        const Column first = name - row.cells.begin() + 1;
        // Rows that have a fraction there are in their columns for sure.
        std::vector<const TextRow*> others;
        for (const TextRow& other : std::span(table.rows()).first(std::min(table.rows().size(), rowsCompared)))
            others.push_back(&other);
        const auto isDoubtful = [&](const TextRow* other) { return isBareNumber(other->cell(first)); };
        if (!std::ranges::all_of(others, isDoubtful))
            std::erase_if(others, isDoubtful);
        if (leaning(row, first, others) >= 2)
            failShifted(table, row, first);
    }
}

} // namespace lamina::io
