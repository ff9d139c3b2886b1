#include "core/io/table/totals.h"

#include <cmath>

namespace lamina::io {
namespace {

/// What the last digit of a number is worth.
double lastDigitOf(const std::string& cell) {
    const std::size_t end = std::min(cell.find_first_of("eE"), cell.size());
    const std::size_t mark = std::min(cell.find_first_of(".,"), end - 1);
    return std::pow(10, parseCell(cell.substr(std::min(end + 1, cell.size()))).value_or(0) -
                            static_cast<double>(end - 1 - mark));
}

} // namespace

bool sumsUp(const TextRow& row, std::span<const TextRow> above, std::span<const std::size_t> columns) {
    bool any = false;
    for (const std::size_t column : columns) {
        const std::optional<double> own = parseCell(row.cell(column));
        if (!own)
            continue;
        double sum = 0;
        int count = 0;
        for (const TextRow& other : above)
            if (const std::optional<double> value = parseCell(other.cell(column)); value && !other.isSum()) {
                sum += *value;
                ++count;
            }
        const double slack = lastDigitOf(row.cell(column)) + 1e-9 * std::abs(*own);
        if (count == 0 || !(std::abs(*own - sum) <= slack || std::abs(*own - sum / count) <= slack))
            return false;
        any = true;
    }
    return any;
}

} // namespace lamina::io
