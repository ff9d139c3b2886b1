#pragma once

#include "core/cluster/packing.h"
#include "core/wave/solver/strips/layout.h"

namespace lamina::wave {

/// Whether a strip must take part in the seam of a nest over that window.
bool touches(RowRange region, CellWindow nest);

/// Writes all that a strip's device needs of its layer, and no more.
void packStrip(Packer& message, const WaveStageSpec& layer, const LayerLayout& layout, std::size_t strip);

/// What packStrip wrote.
class StripSpec {
public:
    explicit StripSpec(Unpacker& message);
    StripSpec(const StripSpec&) = delete;
    StripSpec& operator=(const StripSpec&) = delete;

    WaveStageSpec spec; ///< It points into this, and lacks the exchange.

private:
    std::array<std::vector<float>, 5> m_fields;
    std::vector<FloorMotion> m_motions;
    ArrivalFloor m_arrivalFloor;
};

} // namespace lamina::wave
