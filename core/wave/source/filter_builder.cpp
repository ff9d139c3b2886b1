#include "core/wave/source/filter_builder.h"

#include <algorithm>

namespace lamina::wave {
namespace {

int aligned(std::size_t floats) {
    return static_cast<int>((floats + MapFilter::alignment - 1) / MapFilter::alignment * MapFilter::alignment);
}

FilterBuilder::Sums cubics(int count, double first, double step, int coarseCount, bool repeats) {
    FilterBuilder::Sums sums(count);
    for (int index = 0; auto& terms : sums) {
        const double place = first + step * index++;
        const double t = place - std::floor(place);
        const double s = 1 - t;
        int at = static_cast<int>(std::floor(place)) - 1;
        for (const double weight :
             {-t * s * s / 2, s * (1 + t * (1 - 1.5 * t)), t * (1 + s * (1 - 1.5 * s)), -s * t * t / 2}) {
            if (std::abs(weight) > 1e-9)
                terms.push_back(
                    {repeats ? (at + coarseCount) % coarseCount : std::clamp(at, 0, coarseCount - 1), weight});
            ++at;
        }
    }
    return sums;
}

} // namespace

FilterBuilder::Map FilterBuilder::addInput(const Grid& grid) {
    const Map map{static_cast<int>(m_filter.inputs), grid.nx, grid.ny, grid.nx};
    m_filter.inputs += grid.size();
    m_filter.floats = aligned(m_filter.inputs);
    return map;
}

FilterBuilder::Map FilterBuilder::add(int columns, int rows, const Map& source, const Sums& sums) {
    const Map target{static_cast<int>(m_filter.floats), columns, rows, aligned(columns)};
    m_filter.floats += static_cast<std::size_t>(target.pitch) * rows + MapFilter::alignment; // Vectors read on.
    m_filter.steps.push_back({target, source, static_cast<int>(m_filter.sums.size()) - 1});
    for (const std::vector<Term>& terms : sums) {
        for (std::size_t index = 0; const Term& term : terms) {
            if (index % 4 == 0)
                m_filter.terms.push_back({{term.place, term.place, term.place, term.place}, {}});
            m_filter.terms.back().places[index % 4] = term.place;
            m_filter.terms.back().weights[index % 4] = static_cast<float>(term.weight);
            ++index;
        }
        m_filter.sums.push_back(static_cast<int>(m_filter.terms.size()));
    }
    return target;
}

FilterBuilder::Map FilterBuilder::mixRows(int columns, const Sums& rows) {
    return add(columns, static_cast<int>(rows.size()), {}, rows);
}

FilterBuilder::Map FilterBuilder::mixColumns(const Map& source, const Sums& columns) {
    return add(static_cast<int>(columns.size()), source.rows, source, columns);
}

FilterBuilder::Sums FilterBuilder::columnCubics(const Grid& fine, const Grid& coarse) {
    return cubics(fine.nx, (fine.west - coarse.west) / coarse.cellLon, fine.cellLon / coarse.cellLon, coarse.nx,
                  goesRound(coarse));
}

FilterBuilder::Sums FilterBuilder::rowCubics(const Grid& fine, const Grid& coarse) {
    return cubics(fine.ny, (fine.south - coarse.south) / coarse.cellLat, fine.cellLat / coarse.cellLat, coarse.ny,
                  false);
}

FilterBuilder::Sums FilterBuilder::transposed(const Sums& sums, int count) {
    Sums other(count);
    for (int index = 0; index < std::ssize(sums); ++index)
        for (const Term& term : sums[index])
            other[term.place].push_back({index, term.weight});
    return other;
}

} // namespace lamina::wave
