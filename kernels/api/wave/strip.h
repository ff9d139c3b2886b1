#pragma once

// What the host must know to cut a layer into strips, and to put them together again.

#include "kernels/api/wave/stage.h"

namespace lamina {

/// The side of the squares of cells by which land and still water are skipped.
inline constexpr int blockSide = 32;
/// The most steps in a pass through memory.
inline constexpr int deepestPass = 8;

/// A seam's messages have so many floats for each cell of the ring round the nest: from the parent, and back.
inline constexpr std::size_t ringCellFloats = 9;
inline constexpr std::size_t replyFloats = 3;

/// The cells round a window, without the corners.
constexpr int edgeLength(CellWindow window) {
    return 2 * (window.nx + window.ny);
}

/// What a parent tells of a ring cell that no water crosses.
std::array<float, ringCellFloats> coastRingCell();

struct RowRange {
    int first = 0;
    int end = 0;

    [[nodiscard]] constexpr int size() const { return end - first; }
    [[nodiscard]] constexpr bool contains(int row) const { return row >= first && row < end; }
    bool operator==(const RowRange&) const = default;
};

/// Cuts and halos are multiples of this: a nest is cut between its parent's rows.
int rowGrain(const WaveStageSpec& layer);

/// How deep a halo must be to last so many steps.
int haloRows(const WaveStageSpec& layer, int steps);

/// How the parts of WaveStage::save lie, for a layer and for any strip of it.
class StateLayout {
public:
    explicit StateLayout(const WaveStageSpec& layer);

    [[nodiscard]] std::size_t size(RowRange region) const;

    /// Copies `rows` from the state of one region to that of another. All count from the layer's south.
    void copy(RowRange rows, RowRange from, std::span<const float> source, RowRange to, std::span<float> target) const;

private:
    enum class Kind { Rows, SouthEdge, NorthEdge };
    struct Section {
        Kind kind;
        std::size_t width;
    };

    /// With the absorbing rows beyond it, counted from the first of those in the south.
    [[nodiscard]] RowRange stored(RowRange rows) const;

    std::vector<Section> m_sections;
    int m_rows;
    int m_southRows; ///< Absorbing ones.
    int m_northRows;
};

} // namespace lamina
