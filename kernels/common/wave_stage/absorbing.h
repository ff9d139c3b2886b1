#pragma once

// How strongly the cells beyond a layer's open edges absorb.

#include "kernels/common/wave_stage/region.h"

namespace lamina::scheme {

class AbsorbingProfile {
public:
    explicit AbsorbingProfile(const WaveStageSpec& spec);

    /// As WaveArguments::absorbingLead.
    [[nodiscard]] float lead() const;
    /// Rows and columns are the region's, so absorbing ones lie outside it.
    [[nodiscard]] AbsorbingRow row(int j) const;
    [[nodiscard]] float columnLoss(int i) const { return 1 - keep(Side::West, Side::East, i, m_spec.region.nx); }
    [[nodiscard]] float faceKeep(int i) const { return keep(Side::West, Side::East, i + 0.5, m_spec.region.nx); }

private:
    [[nodiscard]] float keep(Side low, Side high, double place, int cells) const;

    const WaveStageSpec& m_spec;
    EdgeCourants m_courants;
};

} // namespace lamina::scheme
