#pragma once

#include "core/wave/source/load_map.h"

namespace lamina::wave {

/// m: how far a kilogram of water sinks the floor, and raises the level of equal potential, so many radians away.
double loadingResponse(double radians);

/// That response to all the water on a map. It is summed in levels: on each, over a few cells round every cell, with
/// what lies farther left to the next and coarser one. The order of the sums is fixed.
class ElasticLoading {
public:
    explicit ElasticLoading(const Grid& map);

    /// m, from the m³ of each cell.
    [[nodiscard]] std::vector<float> responseTo(std::vector<float> volumes) const { return sum(0, std::move(volumes)); }

private:
    /// What one row gives to another, by the columns between their cells.
    struct Reach {
        int row;
        std::vector<float> weights;
    };
    struct Level {
        Grid grid;
        std::vector<std::vector<Reach>> reaches; ///< By the row that receives.
        std::size_t margin = 0;                  ///< The most columns that any reaches.
    };

    /// Of the response, smoothed within `inner` radians, less that smoothed within `outer` unless that is zero.
    static Level levelOf(const Grid& grid, double inner, double outer);
    [[nodiscard]] std::vector<float> sum(std::size_t level, std::vector<float> volumes) const;

    std::vector<Level> m_levels;
    std::vector<MapTransfer> m_transfers; ///< From each level to the next.
};

} // namespace lamina::wave
