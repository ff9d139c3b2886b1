#pragma once

#include "core/wave/geo/geography.h"
#include "kernels/api/wave/equations.h"

#include <optional>
#include <span>
#include <vector>

namespace lamina::wave {

enum class GaugeState {
    InWater,
    Moved,   ///< Its own cell is dry, so it reads the wet cells next to that.
    Ashore,  ///< On the land of a nonlinear layer: it records while that is flooded.
    OnLand,  ///< It records nothing.
    Outside, ///< Likewise.
};

/// The wet cells that a gauge reads, with weights that add up to one.
struct GaugeSite {
    struct Share {
        Cell cell;
        float weight = 0;
    };
    GaugeState state = GaugeState::Outside;
    std::size_t layer = 0;
    std::vector<Share> shares;
    float depthMetres = 0;
    bool landIsZero = false; ///< As COMCOT samples: dry cells count as level zero, so the weights may add up to less.
    std::optional<LonLat> feelsAirAt; ///< For a bottom sensor, whose level includes the air's pressure.

    [[nodiscard]] bool records() const { return !shares.empty(); }
};

/// Bilinear among the cells round the point that are wet and joined by water. On a nonlinear layer, any cell with
/// ground may become wet. If `periodic`, the last column is next to the first.
GaugeSite locateGauge(const Grid& grid, std::span<const float> depth, LonLat position,
                      Equations equations = Equations::Linear, bool periodic = false);

/// The same gauge, sampled as COMCOT does: bilinear among all four cells round it, wet or dry.
GaugeSite countLandAsZero(GaugeSite site, const Grid& grid, LonLat position, bool periodic = false);

/// From a sample for each share, NaN where it is dry. NaN if the nearest is.
float gaugeLevel(const GaugeSite& site, std::span<const float> samples);

struct Sample {
    double seconds = 0;
    double metres = 0;

    bool operator==(const Sample&) const = default;
};

/// What to say of a gauge's levels, which are above still water.
struct GaugeSummary {
    double firstMetres = 0;
    Sample highest;
    Sample lowest;
    std::optional<double> arrivalSeconds;
};

} // namespace lamina::wave
