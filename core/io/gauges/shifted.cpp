#include "core/io/gauges/shifted.h"

#include "core/io/table/shifted_row.h"

#include <cmath>

namespace lamina::io {
namespace {

using PlainPosition = std::array<double, 2>;

constexpr double muchNearer = 3;
constexpr std::size_t gaugesCompared = 200;

std::optional<PlainPosition> positionIn(const GaugeCells& gauge, int shift, bool flat) {
    const std::optional<double> east = parseCell(gauge.row->cell(gauge.position[0] + shift));
    const std::optional<double> north = parseCell(gauge.row->cell(gauge.position[1] + shift));
    if (!east || !north || (!flat && (std::abs(*east) > 360 || std::abs(*north) > 90)))
        return std::nullopt;
    return PlainPosition{*east, *north};
}

} // namespace

void requireUnshiftedGauges(const TitledTable& table, std::span<const GaugeCells> gauges, bool flat) {
    const auto otherOf = [&](const GaugeCells& gauge) {
        return gauge.doubtful ? positionIn(gauge, gauge.inName ? -1 : 1, flat) : std::nullopt;
    };
    std::vector<PlainPosition> sure;
    for (const GaugeCells& gauge : gauges)
        if (const auto position = positionIn(gauge, 0, flat);
            position && !otherOf(gauge) && sure.size() < gaugesCompared)
            sure.push_back(*position);
    const auto distance = [&](const PlainPosition& from) {
        double least = HUGE_VAL;
        for (const auto& [east, north] : sure)
            least = std::min(least,
                             std::hypot(flat ? east - from[0] : std::remainder(east - from[0], 360), north - from[1]));
        return least;
    };
    for (const GaugeCells& gauge : gauges) {
        const std::optional<PlainPosition> other = otherOf(gauge);
        if (!other)
            continue;
        const std::optional<PlainPosition> read = positionIn(gauge, 0, flat);
        const auto fractions = [](const PlainPosition& position) {
            return std::ranges::count_if(position, [](double value) { return value != std::floor(value); });
        };
        // Two fractions look more like a position than a whole number and a fraction do.
        if (!read || (fractions(*other) == 2 && fractions(*read) < 2 ? muchNearer * distance(*read) >= distance(*other)
                                                                     : muchNearer * distance(*other) < distance(*read)))
            failShifted(table, *gauge.row, *gauge.doubtful);
    }
}

} // namespace lamina::io
