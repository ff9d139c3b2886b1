#pragma once

#include "kernels/api/wave/earth.h"
#include "kernels/api/wave/loads.h"

namespace lamina::wave {

/// Writes a MapFilter, step by step.
class FilterBuilder {
public:
    using Map = MapFilter::Map;
    struct Term {
        int place;
        double weight;
    };
    /// The terms of each row, or of each column.
    using Sums = std::vector<std::vector<Term>>;

    /// All come before the first step.
    Map addInput(const Grid& grid);
    /// The places are where rows start, as rowOf gives them.
    Map mixRows(int columns, const Sums& rows);
    Map mixColumns(const Map& source, const Sums& columns);
    [[nodiscard]] MapFilter finish() && { return std::move(m_filter); }

    static int rowOf(const Map& map, int row) { return map.place + row * map.pitch; }

    /// Catmull and Rom's cubics, which give each of a grid's columns from those of a coarser one that covers it.
    static Sums columnCubics(const Grid& fine, const Grid& coarse);
    static Sums rowCubics(const Grid& fine, const Grid& coarse);
    /// Shares out amounts, such as volumes, the other way. A load that goes both ways then pulls two places alike.
    static Sums transposed(const Sums& sums, int count);

private:
    Map add(int columns, int rows, const Map& source, const Sums& sums);

    MapFilter m_filter;
};

} // namespace lamina::wave
