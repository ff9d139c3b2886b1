#include "kernels/api/wave_host_stage.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/wave/wave_rows.h"

#include <omp.h>

#include <algorithm>

namespace lamina::cpu {
namespace {

using namespace scheme;

constexpr int stepsPerPass = 4;
constexpr int ringRows = 3; // A row's step needs its neighbours to the south and north.
constexpr int stateFields = 3;
constexpr int leastBandRows = 4 * stepsPerPass;

/// One thread's share of one pass.
struct Band {
    int first = 0;
    int end = 0;
    int steps = 0;
    float* rings = nullptr;
    float* samples = nullptr;

    [[nodiscard]] bool owns(int j) const { return j >= first && j < end; }
};

/// Each thread marches north through a band of rows with several steps in flight, each a row behind the one before.
/// The steps between pass through a few rows that stay in cache, so a pass moves a cell through memory once: 40 B.
/// Bands recompute a halo of their neighbours' rows, so threads meet only between passes.
class CpuWaveStage final : public HostStage {
public:
    explicit CpuWaveStage(const WaveStageSpec& spec) : HostStage(spec), m_probes(spec) {
        for (HostArray& next : m_next)
            next = allocateHostArray(m_layout.size());
        const int bands = std::clamp(m_layout.ny / leastBandRows, 1, omp_get_max_threads());
        for (int band = 0; band < bands; ++band)
            m_rings.push_back(allocateHostArray(m_layout.at(0, stepsPerPass * ringRows * stateFields)));
    }

    void advance(int steps, std::span<float> samples) override {
        const int bands = static_cast<int>(m_rings.size());
        for (int done = 0; done < steps; done += stepsPerPass) {
            const int passSteps = std::min(stepsPerPass, steps - done);
#pragma omp parallel for schedule(static) if (bands > 1)
            for (int band = 0; band < bands; ++band)
                march({m_layout.ny * band / bands, m_layout.ny * (band + 1) / bands, passSteps, m_rings[band].get(),
                       samples.data() + done * m_probes.entries.size()});
            for (int field = 0; field < stateFields; ++field)
                std::swap(array(static_cast<WaveField>(field)), m_next[field]);
            m_step += passSteps;
        }
    }

    void read(const WaveView& view, std::span<float> values) override {
#pragma omp parallel for schedule(static)
        for (int y = 0; y < view.height(); ++y)
            readRow(view, y, values);
    }

    std::optional<Cell> findRunaway(float limit) override {
        const float* surface = array(WaveField::Surface).get();
        bool calm = true;
#pragma omp parallel for schedule(static) reduction(&& : calm)
        for (int j = 0; j < m_layout.ny; ++j)
            calm = calm && m_kernels.allWithin(m_layout.nx, surface + m_layout.at(0, j), limit);
        return calm ? std::nullopt : HostStage::findRunaway(limit);
    }

private:
    void march(const Band& band) {
        const FlushDenormals flush;
        for (int lead = band.first - band.steps + 1; lead < band.end + band.steps; ++lead)
            for (int step = 1; step <= band.steps; ++step) {
                const int j = lead - (step - 1);
                const int first = std::max(band.first - (band.steps - step), 0);
                if (j >= first && j < m_layout.ny)
                    stepMass(band, step, j);
                if (j > first && j <= m_layout.ny)
                    stepMomentum(band, step, j - 1);
            }
    }

    /// Where row `j` lies after `step` steps of the pass.
    StateRow stateRow(const Band& band, int step, int j) {
        const std::size_t start = m_layout.at(0, j);
        if (step == 0 || j < 0 || j >= m_layout.ny)
            return {array(WaveField::Surface).get() + start, array(WaveField::FluxEast).get() + start,
                    array(WaveField::FluxNorth).get() + start};
        if (step == band.steps && band.owns(j))
            return {m_next[0].get() + start, m_next[1].get() + start, m_next[2].get() + start};
        const int slot = ((step - 1) * ringRows + j % ringRows) * stateFields;
        return {band.rings + m_layout.at(0, slot), band.rings + m_layout.at(0, slot + 1),
                band.rings + m_layout.at(0, slot + 2)};
    }

    void stepMass(const Band& band, int step, int j) {
        const MassRow weights = m_massRows[j];
        const std::size_t start = m_layout.at(0, j);
        const StateRow row = stateRow(band, step - 1, j);
        const float* southFlux = stateRow(band, step - 1, j - 1).north;
        float* surface = stateRow(band, step, j).surface;
        m_kernels.mass(m_layout.nx, weights, row, southFlux, surface);

        const auto radiate = [&](int i) {
            surface[i] = openSurfaceAfter(row.surface[i], row.east[i], row.east[i - 1], row.north[i], southFlux[i],
                                          m_depth.get()[start + i], weights, m_layout.isOpenColumn(i));
        };
        for (int i = 0; weights.open > 0 && i < m_layout.nx; ++i)
            radiate(i);
        for (const int i : {m_layout.openWest, m_layout.openEast})
            if (i >= 0)
                radiate(i);

        if (!band.owns(j))
            return;
        m_kernels.record(m_layout.nx, surface, m_firstSurface.get() + start, m_arrivalThreshold,
                         static_cast<float>(m_step + step), array(WaveField::MaxHeight).get() + start,
                         array(WaveField::Arrival).get() + start);
        float* samples = band.samples + (step - 1) * m_probes.entries.size();
        for (int probe = m_probes.rowStart[j]; probe < m_probes.rowStart[j + 1]; ++probe)
            samples[m_probes.entries[probe].slot] = surface[m_probes.entries[probe].i];
    }

    void stepMomentum(const Band& band, int step, int j) {
        const float* depth = m_depth.get() + m_layout.at(0, j);
        m_kernels.momentum(m_layout.nx, m_momentumRows[j], stateRow(band, step - 1, j),
                           stateRow(band, step - 1, j - 1).north, stateRow(band, step - 1, j + 1).east, depth,
                           depth + m_layout.pitch, stateRow(band, step, j + 1).surface, stateRow(band, step, j));
    }

    RowKernels m_kernels = rowKernels();
    ProbeTable m_probes;
    std::array<HostArray, stateFields> m_next;
    std::vector<HostArray> m_rings; ///< By band.
};

} // namespace

std::unique_ptr<WaveStage> compileWave(const WaveStageSpec& spec) {
    return std::make_unique<CpuWaveStage>(spec);
}

} // namespace lamina::cpu
