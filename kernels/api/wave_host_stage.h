#pragma once

#include "kernels/api/owned.h"
#include "kernels/api/wave_scheme.h"

#include <array>
#include <cstdlib>

namespace lamina::scheme {

using HostArray = Owned<float*, std::free>;

/// Zeroed, and aligned to 64 bytes.
HostArray allocateHostArray(std::size_t count);

/// The part of a stage in host memory that does not depend on how it steps.
class HostStage : public WaveStage {
public:
    explicit HostStage(const WaveStageSpec& spec);

    void read(const WaveView& view, std::span<float> values) override;
    void write(WaveField field, CellWindow window, std::span<const float> values) override;
    std::optional<Cell> findRunaway(float limit) override;

protected:
    HostArray& array(WaveField field) { return m_fields[static_cast<int>(field)]; }

    /// Fills row `y` of a view.
    void readRow(const WaveView& view, int y, std::span<float> values);

    Layout m_layout;
    HostArray m_depth;
    HostArray m_firstSurface;
    std::vector<MassRow> m_massRows;
    std::vector<MomentumRow> m_momentumRows;
    float m_arrivalThreshold;
    int m_step = 0;

private:
    std::array<HostArray, waveFieldCount> m_fields;
};

} // namespace lamina::scheme
