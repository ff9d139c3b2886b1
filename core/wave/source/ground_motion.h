#pragma once

#include "core/wave/source/kajiura.h"
#include "kernels/api/device.h"

namespace lamina::wave {

/// Faults that slip together.
struct SlipGroup {
    double startSeconds = 0;
    double riseSeconds = 0;
    std::vector<Fault> faults;
};

/// Faults with the same times share a group. If that makes more than `most`, those with similar times do, at their
/// mean.
std::vector<SlipGroup> groupByTime(std::span<const Fault> faults, std::size_t most);

/// What faults add to the elevation of each cell. With `horizontalMotion`, that includes the sideways shift of a
/// sloping sea floor (Tanioka and Satake 1996).
std::vector<float> floorRise(const Device& device, const Relief& relief, std::span<const Fault> faults,
                             bool horizontalMotion, bool periodic = false);

/// All that moves a layer's ground and the water on it.
class GroundMotion {
public:
    /// The filter may be null.
    GroundMotion(const Relief& relief, KajiuraFilter kajiura, bool periodic = false);

    /// Lifts the surface at time zero by exactly this, and the ground with it.
    void addSurface(std::span<const float> rise);
    /// A rise of the floor over the whole layer. Where it is under a thousandth of its peak, it is kept with the other
    /// such remainders, as one motion that spans them all.
    void addFloor(std::vector<float> rise, double startSeconds, double riseSeconds);
    void addSlide(std::vector<FloorMotion> motions);

    struct Parts {
        std::vector<float> ground; ///< At time zero.
        std::vector<float> surface;
        std::vector<FloorMotion> later;
        std::pair<std::size_t, std::size_t> slide; ///< Where its motions begin and end among those.
        std::vector<float> total;                  ///< Of the surface, once all has moved.
    };
    [[nodiscard]] Parts finish() &&;

private:
    [[nodiscard]] CellWindow reachOf(std::span<const float> rise) const;
    [[nodiscard]] CellWindow widened(CellWindow window) const;
    /// With zeros, as far as the filter spreads it.
    [[nodiscard]] FloorMotion padded(FloorMotion motion) const;
    void addFloor(FloorMotion motion);

    const Relief& m_relief;
    KajiuraFilter m_kajiura;
    bool m_periodic;
    Parts m_parts;
    FloorMotion m_remainder;
};

/// A solitary wave in water of the given depth, from when it is a thousandth of its height until it is so again.
WaveMaker solitaryWave(double heightMetres, double depthMetres);

} // namespace lamina::wave
