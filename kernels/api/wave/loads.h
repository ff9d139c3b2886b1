#pragma once

// What bears on the sea as a whole. A load is given on a coarse map, in metres of water.

#include <array>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace lamina {

enum class Load { Air, Loading };

/// A load drives the flows down its slope, for some time at once.
struct Push {
    Load load = Load::Air;
    std::vector<float> values; ///< On its map.
    float scale = 0;           ///< Turns those into metres, times the seconds for which they act.
    /// Of the air: the wave that it forces just beyond the open sides, in three parts. They are its level and its
    /// outward velocity until the next push, and its level with the pressure now. Each has a value for each of the
    /// map's rows in the west, and in the east, and then for each of its columns in the south, and in the north.
    std::vector<float> beyond;
};

/// A linear function from some maps to another, as a series of weighted sums. Their order is fixed, so every device
/// gives the same bits. Places are counted in one array, which starts with the inputs.
struct MapFilter {
    /// Each map that a step writes starts on a multiple of this, and so do its rows.
    static constexpr int alignment = 16;

    struct Map {
        int place = 0;
        int columns = 0;
        int rows = 0;
        int pitch = 0;
    };
    /// Four terms of a sum. Those that are not needed have no weight.
    struct Terms {
        std::array<int, 4> places;
        std::array<float, 4> weights;
    };
    /// Each row of the target is a sum of rows, which start at its terms' places. Or else, with a source, each column
    /// is a sum of the source's, and the places are their numbers.
    struct Step {
        Map target;
        Map source;
        int firstSum = 0;
    };

    std::size_t inputs = 0;
    std::size_t floats = 0;
    std::vector<Step> steps;  ///< The last gives the result.
    std::vector<int> sums{0}; ///< Where the terms of each begin, and the last end.
    std::vector<Terms> terms;
};

/// Takes a filter's inputs, and gives its result, row after row.
using RunFilter = std::function<void(std::span<const float> inputs, std::span<float> result)>;

/// The Earth's response to the water of the first layer and of others.
struct Weighing {
    int stride = 1;    ///< Of the first layer's squares, whose sums are the filter's first inputs.
    float quantum = 0; ///< As WaveView's.
    float scale = 0;   ///< As Push's.
    std::vector<float> otherSums;
};

} // namespace lamina
