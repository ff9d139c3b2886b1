#include "kernels/api/wave_host_stage.h"
#include "kernels/reference/reference_device.h"

#include <algorithm>

namespace lamina::reference {
namespace {

using namespace scheme;

/// One step at a time, one cell at a time: mass, then momentum, then the records.
class ReferenceWaveStage final : public HostStage {
public:
    explicit ReferenceWaveStage(const WaveStageSpec& spec)
        : HostStage(spec), m_probes(spec.probes), m_nextEast(allocateHostArray(m_layout.size())),
          m_nextNorth(allocateHostArray(m_layout.size())) {}

    void advance(int steps, std::span<float> samples) override {
        const FlushDenormals flush;
        auto sample = samples.begin();
        for (int step = 0; step < steps; ++step) {
            ++m_step;
            stepMass();
            stepMomentum();
            keepRecords();
            for (const Cell probe : m_probes)
                *sample++ = array(WaveField::Surface).get()[m_layout.at(probe.i, probe.j)];
        }
    }

private:
    void stepMass() {
        float* surface = array(WaveField::Surface).get();
        const float* east = array(WaveField::FluxEast).get();
        const float* north = array(WaveField::FluxNorth).get();
        for (int j = 0; j < m_layout.ny; ++j)
            for (int i = 0; i < m_layout.nx; ++i) {
                const MassRow row = m_massRows[j];
                const std::size_t cell = m_layout.at(i, j);
                const std::size_t south = m_layout.at(i, j - 1);
                if (row.open > 0 || m_layout.isOpenColumn(i))
                    surface[cell] = openSurfaceAfter(surface[cell], east[cell], east[cell - 1], north[cell],
                                                     north[south], m_depth.get()[cell], row, m_layout.isOpenColumn(i));
                else
                    surface[cell] = surfaceAfter(surface[cell], east[cell], east[cell - 1], north[cell], north[south],
                                                 row.east, row.north, row.south);
            }
    }

    void stepMomentum() {
        const float* depth = m_depth.get();
        const float* surface = array(WaveField::Surface).get();
        const float* east = array(WaveField::FluxEast).get();
        const float* north = array(WaveField::FluxNorth).get();
        for (int j = 0; j < m_layout.ny; ++j)
            for (int i = 0; i < m_layout.nx; ++i) {
                const MomentumRow row = m_momentumRows[j];
                const std::size_t cell = m_layout.at(i, j);
                const std::size_t below = m_layout.at(i, j - 1);
                const std::size_t above = m_layout.at(i, j + 1);
                const float northAround = (north[cell] + north[below]) + (north[cell + 1] + north[below + 1]);
                const float eastAround = (east[cell] + east[above]) + (east[cell - 1] + east[above - 1]);
                m_nextEast.get()[cell] = fluxAfter(east[cell], depth[cell], depth[cell + 1], surface[cell],
                                                   surface[cell + 1], northAround, row.slopeEast, row.coriolisEast);
                m_nextNorth.get()[cell] = fluxAfter(north[cell], depth[cell], depth[above], surface[cell],
                                                    surface[above], eastAround, row.slopeNorth, row.coriolisNorth);
            }
        std::swap(array(WaveField::FluxEast), m_nextEast);
        std::swap(array(WaveField::FluxNorth), m_nextNorth);
    }

    void keepRecords() {
        const float* surface = array(WaveField::Surface).get();
        float* maxHeight = array(WaveField::MaxHeight).get();
        float* arrival = array(WaveField::Arrival).get();
        for (std::size_t cell = 0; cell < m_layout.size(); ++cell) {
            maxHeight[cell] = std::max(maxHeight[cell], surface[cell]);
            if (arrival[cell] == notArrived &&
                hasArrived(surface[cell], m_firstSurface.get()[cell], m_arrivalThreshold))
                arrival[cell] = static_cast<float>(m_step);
        }
    }

    std::vector<Cell> m_probes;
    HostArray m_nextEast;
    HostArray m_nextNorth;
};

} // namespace

std::unique_ptr<WaveStage> compileWave(const WaveStageSpec& spec) {
    return std::make_unique<ReferenceWaveStage>(spec);
}

} // namespace lamina::reference
