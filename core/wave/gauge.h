#pragma once

#include "core/wave/geography.h"

#include <span>
#include <vector>

namespace lamina::wave {

enum class GaugeState {
    InWater,
    Moved,   ///< Its own cell is dry, so it reads the wet cells next to that.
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
    std::vector<Share> shares;
    float depthMetres = 0;

    [[nodiscard]] bool records() const { return !shares.empty(); }
};

/// Bilinear among the cells round the point that are wet and joined by water.
GaugeSite locateGauge(const Grid& grid, std::span<const float> depth, LonLat position);

struct Sample {
    double seconds = 0;
    double metres = 0;

    bool operator==(const Sample&) const = default;
};

/// What to say of a gauge's record.
struct GaugeSummary {
    double firstMetres = 0;
    Sample highest;
    Sample lowest;
    std::optional<double> arrivalSeconds;
};

} // namespace lamina::wave
