#pragma once

// A layer's relief at the resolution of its files, and the ways that water finds through it.

#include "core/wave/scenario/relief.h"

#include <functional>

namespace lamina::wave {

/// Heights over some cells of a layer, with several samples to a cell. Samples count from the layer's south-west.
struct FinePatch {
    int across = 1; ///< Samples along a cell.
    int down = 1;
    CellWindow samples;
    std::vector<float> heights; ///< m. Infinite outside the layer, and in its holes.

    [[nodiscard]] CellWindow samplesOf(CellWindow cells) const {
        return {cells.i * across, cells.j * down, cells.nx * across, cells.ny * down};
    }
    /// With half a cell more on each side.
    [[nodiscard]] CellWindow samplesRound(CellWindow cells) const {
        const CellWindow own = samplesOf(cells);
        return {own.i - across / 2, own.j - down / 2, own.nx + across / 2 * 2, own.ny + down / 2 * 2};
    }
    [[nodiscard]] const float& at(Cell sample) const {
        return heights[static_cast<std::size_t>(sample.j - samples.j) * samples.nx + (sample.i - samples.i)];
    }

    /// m: how far a sample typically stands from the line between its neighbours. Slopes and walls add nothing.
    [[nodiscard]] float roughness(CellWindow window) const;
};

class FineRelief {
public:
    /// As io::readFineRelief.
    using Reader = std::function<std::vector<float>(const Grid& samples)>;

    FineRelief(const Relief& relief, Reader read);

    [[nodiscard]] const Relief& layer() const { return m_relief; }
    /// The cells under the files that are finer than the layer. It may be empty.
    [[nodiscard]] CellWindow cells() const { return m_cells; }
    [[nodiscard]] int samplesInCell() const { return m_across * m_down; }
    /// The window may reach outside the layer.
    [[nodiscard]] FinePatch read(CellWindow cells) const;

private:
    const Relief& m_relief;
    Reader m_read;
    CellWindow m_cells;
    int m_across = 1;
    int m_down = 1;
};

/// Raises water from some samples until it gets somewhere. It flows between samples that share a side.
class FloodSearch {
public:
    explicit FloodSearch(const FinePatch& patch) : m_patch(patch) {}

    /// The sample that stands for a cell: where its lowest water leaves it. That is never in a pit or a courtyard, and
    /// in a cell that a wall divides it is on the lower side.
    Cell outlet(Cell cell, float slack);

    /// The lowest level, from `least` up, at which water gets from one sample to another within the window. Infinite if
    /// that is over `most`.
    float sill(CellWindow window, Cell from, Cell to, float least, float most = HUGE_VALF);

private:
    struct Front {
        float height;
        Cell sample;
        Cell origin;
    };

    void start(CellWindow window);
    void addOrigin(Cell sample);
    [[nodiscard]] std::size_t indexOf(Cell sample) const {
        return static_cast<std::size_t>(sample.j - m_window.j) * m_window.nx + (sample.i - m_window.i);
    }
    /// Samples up to `slack` above the level count as flooded, which spares sorting them.
    /// Among those, it heads for `aim` first.
    template <class Done> std::optional<Front> flood(float& level, float slack, float most, Cell aim, Done done);

    const FinePatch& m_patch;
    CellWindow m_window;
    std::vector<char> m_seen;
    std::vector<Front> m_flooded;
    std::vector<Front> m_shore; ///< A heap, with the lowest on top.
};

} // namespace lamina::wave
