#pragma once

#include "core/wave/source/air_pressure.h"

#include <cmath>
#include <functional>
#include <list>
#include <memory>
#include <mutex>

namespace lamina::wave {

/// Frames of pressure, of which only a few are in memory. It changes linearly between them, and holds beyond them.
class GriddedPressure final : public AirPressure {
public:
    /// Gives a frame in pascals on the map, with no holes. It may throw.
    using Reader = std::function<std::vector<float>(std::size_t frame)>;

    /// For a file whose cells have that shorter side.
    static Grid mapFor(const Grid& layer, double cellMetres);

    /// `seconds` ascend. It reads each frame once, and shows `seen` the change by then.
    GriddedPressure(const Grid& map, double cellMetres, std::vector<double> seconds, Reader read,
                    const std::function<void(const std::vector<float>&)>& seen);

    [[nodiscard]] double longestPause(double waveSpeed) const override;
    [[nodiscard]] double at(LonLat place, double seconds) const override;
    [[nodiscard]] std::vector<float> onMap(double seconds) const override;
    [[nodiscard]] ForcedWaves forcedWaves(std::vector<EdgePoint> points) const override;
    [[nodiscard]] double peakMetres() const override { return m_peakMetres; }
    /// Whether the pressure swings so much from frame to frame that what lies between them is lost.
    [[nodiscard]] bool isTooSparse() const { return m_tooSparse; }

    // What it was made from.
    [[nodiscard]] double cellMetres() const { return m_cellMetres; }
    [[nodiscard]] const std::vector<double>& seconds() const { return m_seconds; }
    [[nodiscard]] std::vector<float> pascals(std::size_t frame) const { return m_read(frame); }

private:
    using Frame = std::shared_ptr<const std::vector<float>>;

    /// The two frames round a time.
    struct Blend {
        Frame before;
        Frame after;
        double share;

        double operator[](std::size_t cell) const {
            return std::lerp(double{(*before)[cell]}, double{(*after)[cell]}, share);
        }
    };

    [[nodiscard]] Frame frame(std::size_t index) const;
    [[nodiscard]] Blend blendAt(double seconds) const;
    [[nodiscard]] double changeIn(const Blend& blend, std::size_t cell) const;

    double m_cellMetres;
    std::vector<double> m_seconds;
    Reader m_read;
    mutable std::mutex m_mutex;
    mutable std::list<std::pair<std::size_t, Frame>> m_kept; ///< The latest first.
    Blend m_start;
    double m_peakMetres = 0;
    bool m_tooSparse = false;
};

} // namespace lamina::wave
