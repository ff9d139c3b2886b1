#include "kernels/api/wave_kernels.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/wave/team_choice.h"
#include "kernels/cpu/wave/wave_rows.h"

#include <omp.h>

#include <algorithm>

namespace lamina::cpu {
namespace {

using namespace scheme;

constexpr int ringRows = 3; // A row's step needs its neighbours to the south and north.
constexpr int stateFields = 3;
constexpr int leastBandRows = 4 * deepestPass;
constexpr long leastSharedCells = 1 << 16; // Fewer are done sooner than other threads wake.

/// One thread's share of one linear pass. It marches north through a band of rows with several steps in flight, each a
/// row behind the one before. The steps between pass through a few rows that stay in cache, so a pass moves a cell
/// through memory once: 40 B. Bands recompute a halo of their neighbours' rows, so threads meet only between passes.
struct Band {
    const RowKernels& kernels;
    float* m;
    const WaveArguments& a;
    int first;
    int end;
    int steps;
    float* rings;

    void march() const {
        const FlushDenormals flush;
        for (int lead = first - steps + 1; lead < end + steps; ++lead)
            for (int step = 1; step <= steps; ++step) {
                const int j = lead - (step - 1);
                const int lowest = std::max(first - (steps - step), 0);
                if (j >= lowest && j < a.ny)
                    stepMass(step, j);
                if (j > lowest && j <= a.ny)
                    stepMomentum(step, j - 1);
            }
    }

    [[nodiscard]] bool owns(int j) const { return j >= first && j < end; }

    /// Where row `j` lies after `step` steps of the pass.
    [[nodiscard]] StateRow stateRow(int step, int j) const {
        float* const start = m + cellAt(&a, 0, j);
        if (step == 0 || j < 0 || j >= a.ny)
            return {start + a.surface, start + a.east, start + a.north};
        if (step == steps && owns(j))
            return {start + a.nextSurface, start + a.nextEast, start + a.nextNorth};
        float* const slot = rings + cellAt(&a, marginColumns, ((step - 1) * ringRows + j % ringRows) * stateFields);
        return {slot, slot + a.pitch, slot + 2L * a.pitch};
    }

    void stepMass(int step, int j) const {
        const MassRow weights = massRowOf(m, &a, j);
        float* const start = m + cellAt(&a, 0, j);
        const StateRow row = stateRow(step - 1, j);
        const float* south = stateRow(step - 1, j - 1).north;
        float* surface = stateRow(step, j).surface;
        kernels.mass(a.nx, weights, row, south, surface);

        const auto radiate = [&](int i) {
            surface[i] = openSurfaceAfter(row.surface[i], row.east[i], row.east[i - 1], row.north[i], south[i],
                                          start[a.depth + i], weights, i == a.openWest || i == a.openEast);
            if (owns(j))
                m[a.drained + drainOf(a.nx, a.ny, i, j)] +=
                    closedSurfaceAfter(row.surface[i], row.east[i], row.east[i - 1], row.north[i], south[i], weights) -
                    surface[i];
        };
        for (int i = 0; weights.open > 0 && i < a.nx; ++i)
            radiate(i);
        for (const int i : {a.openWest, a.openEast})
            if (i >= 0 && weights.open == 0)
                radiate(i);

        if (!owns(j))
            return;
        kernels.record(a.nx, surface, start + a.rest, a.firstThreshold, a.step + static_cast<float>(step - 1),
                       start + a.maxHeight, start + a.arrival);
        float* samples = m + a.samples + static_cast<long>(step - 1) * a.probeCount;
        const auto* rowStart = reinterpret_cast<const int*>(m + a.probeRowStart);
        const auto* probes = reinterpret_cast<const Probe*>(m + a.probes);
        for (int probe = rowStart[j]; probe < rowStart[j + 1]; ++probe)
            samples[probes[probe].slot] = surface[probes[probe].i];
    }

    void stepMomentum(int step, int j) const {
        const float* depth = m + a.depth + cellAt(&a, 0, j);
        kernels.momentum(a.nx, momentumRowOf(m, &a, j), stateRow(step - 1, j), stateRow(step - 1, j - 1).north,
                         stateRow(step - 1, j + 1).east, depth, depth + a.pitch, stateRow(step, j + 1).surface,
                         stateRow(step, j));
    }
};

/// One thread's share of a nonlinear step. The kernels follow each other north a row apart, while their rows are in
/// cache. They work in place, so rows at the ends of a band, which neighbours read, wait at barriers.
void floodBand(const RowKernels& kernels, float* m, const WaveArguments& a, bool tracks) {
    const FlushDenormals flush;
    const auto rowOf = [&](long thread) { return static_cast<int>(a.ny * thread / omp_get_num_threads()); };
    const int first = rowOf(omp_get_thread_num());
    const int end = rowOf(omp_get_thread_num() + 1);
    const auto run = [&](WaveKernel kernel, int j, int lowest, int beyond) {
        if (j >= lowest && j < beyond && (tracks || kernel != WaveKernel::trackProducts))
            kernels.cellKernels[static_cast<int>(kernel)](m, a, a.nx, j);
    };
    run(WaveKernel::floodMass, first, first, end);
#pragma omp barrier
    for (int j = first; j < end; ++j) {
        run(WaveKernel::floodMass, j + 1, first, end);
        run(WaveKernel::floodMomentum, j, first, end);
        run(WaveKernel::floodLimit, j - 1, first + 1, end);
        run(WaveKernel::trackProducts, j - 1, first + 2, end);
    }
#pragma omp barrier
    run(WaveKernel::floodLimit, first, first, end);
    run(WaveKernel::floodLimit, end - 1, first + 1, end);
    if (!tracks)
        return;
#pragma omp barrier
    run(WaveKernel::trackProducts, first, first, end);
    run(WaveKernel::trackProducts, first + 1, first, end);
    run(WaveKernel::trackProducts, end - 1, first + 2, end);
}

class CpuProcessor final : public HostProcessor {
public:
    void launch(WaveKernel kernel, const WaveArguments& arguments, int width, int height) override {
        const auto index = static_cast<std::size_t>(kernel);
        const RowKernel row = index < m_kernels.cellKernels.size() ? m_kernels.cellKernels[index] : plainRow(kernel);
#pragma omp parallel if (height > 1 && static_cast<long>(width) * height >= leastSharedCells)
        {
            const FlushDenormals flush;
#pragma omp for schedule(static) nowait
            for (int y = 0; y < height; ++y)
                row(memory(), arguments, width, y);
        }
    }

    int linearPass(const WaveArguments& a, int steps) override {
        m_team.run(static_cast<long>(a.nx) * a.ny, [&](bool shared) {
            const int bands = shared ? std::clamp(a.ny / leastBandRows, 1, omp_get_max_threads()) : 1;
            while (std::ssize(m_rings) < bands)
                m_rings.push_back(allocateHostArray(cellAt(&a, marginColumns, deepestPass * ringRows * stateFields)));
#pragma omp parallel for schedule(static) if (bands > 1)
            for (int band = 0; band < bands; ++band)
                Band{m_kernels, memory(), a, a.ny * band / bands, a.ny * (band + 1) / bands, steps, m_rings[band].get()}
                    .march();
        });
        return steps;
    }

    void floodStep(const WaveArguments& a, bool tracks) override {
        m_team.run(static_cast<long>(a.nx) * a.ny, [&](bool shared) {
#pragma omp parallel if (shared)
            floodBand(m_kernels, memory(), a, tracks);
        });
    }

private:
    TeamChoice m_team;
    RowKernels m_kernels = rowKernels();
    std::vector<HostArray> m_rings; ///< By band.
};

} // namespace

std::unique_ptr<WaveStage> compileWave(const WaveStageSpec& spec) {
    return makeWaveStage(spec, std::make_unique<CpuProcessor>());
}

} // namespace lamina::cpu
