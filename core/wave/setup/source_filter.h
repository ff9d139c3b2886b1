#pragma once

#include "core/wave/setup/model.h"

namespace lamina::wave {

/// Takes out of a lift of the sea's surface the waves that a layer's cells cannot carry. It leaves 18% of those 4
/// cells long, 88% at 8 cells and 99% at 16. It keeps the volume, and leaves a plane as it is, up to any coast or edge.
class SourceFilter {
public:
    /// A nest is filtered on its own cells, so this fades out towards `nests`, and both sides of a seam start alike.
    /// Water that can dry is left alone where a source `heightMetres` high could bare its floor.
    SourceFilter(const InitialState& water, std::vector<CellWindow> nests, bool periodic, float heightMetres);

    struct Change {
        CellWindow window; ///< Empty if the lift is smooth.
        std::vector<float> metres;

        /// To values over a window that holds this one.
        void addTo(CellWindow outer, std::span<float> values) const;
    };
    /// What it adds to a lift over `window`, which may be NaN on land.
    [[nodiscard]] Change changeOf(CellWindow window, std::span<const float> lift) const;

    /// Filters a motion's surface, for which its window may grow. Returns what that has gained.
    Change apply(FloorMotion& motion) const;

private:
    [[nodiscard]] CellWindow widened(CellWindow window, CellWindow bounds) const;
    [[nodiscard]] bool goesRound(CellWindow window) const { return m_periodic && window.nx == m_water.grid.nx; }
    [[nodiscard]] CellWindow sharpPart(CellWindow window, std::span<const float> lift) const;
    [[nodiscard]] float strengthAt(Cell cell) const;

    const InitialState& m_water;
    std::vector<CellWindow> m_nests;
    bool m_periodic;
    float m_leastDepth;
};

/// The greatest magnitude. It skips NaN.
float peakOf(std::span<const float> values);
std::vector<float> rowPeaksOf(std::span<const float> values, int columns);

/// Of a lift over `window`, before it is filtered. It may be NaN on land.
SourceResolution resolutionOf(const InitialState& water, std::span<const CellWindow> nests, bool periodic,
                              CellWindow window, std::span<const float> lift);

} // namespace lamina::wave
