#include "kernels/common/wave_stage/map_filter.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/wave/nonlinear_bands.h"
#include "kernels/cpu/wave/team_choice.h"
#include "kernels/host/threads.h"

#include <omp.h>

namespace lamina::cpu {
namespace {

using namespace scheme;

constexpr long leastSharedCells = 1 << 16; // Fewer are done sooner than other threads wake.
constexpr int widestTile = 2048;

class CpuExecutor final : public HostExecutor {
public:
    explicit CpuExecutor(const DeviceInfo& info) : m_name(info.name) {}

    void launch(WaveKernel kernel, const WaveArguments& arguments, int width, int height) override {
        const auto index = static_cast<std::size_t>(kernel);
        const RowKernel row = index < m_kernels.cellKernels.size() ? m_kernels.cellKernels[index] : plainRow(kernel);
        const long cells = kernel == WaveKernel::sumWater || kernel == WaveKernel::sumSquares
                               ? arguments.fieldSize
                               : static_cast<long>(width) * height;
#pragma omp parallel if (height > 1 && cells >= leastSharedCells)
        {
            const FlushDenormals flush;
#pragma omp for schedule(static) nowait
            for (int y = 0; y < height; ++y)
                row(memory(), arguments, 0, width, y);
        }
    }

    [[nodiscard]] std::string name() const override { return m_name + threadLimitText(); }

    std::vector<PassShape> passShapes(const WaveStageSpec& spec, const WaveArguments& /*arguments*/) override {
        if (spec.equations == Equations::Nonlinear)
            return {{.columns = 8 * WAVE_BLOCK, .rows = spec.region.ny, .leastRows = spec.region.ny}};
        const auto shape = [](int steps, int columns) {
            return PassShape{steps, columns, 256, 2 * steps + 8, omp_get_max_threads()};
        };
        return {shape(1, widestTile), shape(4, 1024), shape(8, 512),
                shape(8, 256),        shape(8, 1024), shape(8, widestTile)};
    }

    bool pass(const WaveArguments& a, int steps, std::span<const Tile> tiles, bool tracks) override {
        if (a.nonlinear) {
            stepNonlinear(a, tiles, tracks, {{0, 0, a.nx, a.ny}});
            return false;
        }
        while (std::ssize(m_scratch) < omp_get_max_threads())
            m_scratch.push_back(allocateHostArray(scratchFloats(widestTile)));
        long cells = 0;
        for (const Tile& tile : tiles)
            cells += static_cast<long>(tile.nx) * tile.ny;
        m_teams[steps - 1].run(cells, [&](bool shared) {
#pragma omp parallel if (shared)
            {
                const FlushDenormals flush;
#pragma omp for schedule(dynamic) nowait
                for (const Tile& tile : tiles)
                    m_kernels.linearTile(memory(), a, tile, steps, m_scratch[omp_get_thread_num()].get());
            }
        });
        return true;
    }

    bool passEdgesFirst(const WaveArguments& a, std::span<const Tile> tiles, bool tracks, CellWindow interior,
                        const std::function<void()>& between) override {
        if (!a.nonlinear)
            return false;
        stepNonlinear(a, tiles, false, {interior, true});
        between();
        stepNonlinear(a, tiles, tracks, {interior, false});
        return true;
    }

private:
    void stepNonlinear(const WaveArguments& a, std::span<const Tile> tiles, bool tracks, NonlinearBands::Part part) {
        m_teams[part.outside ? 1 : 0].run(m_bands.cover(a, tiles, part), [&](bool shared) {
#pragma omp parallel if (shared)
            m_bands.step(m_kernels, memory(), a, tracks);
        });
    }

    std::string m_name;
    std::array<TeamChoice, deepestPass> m_teams; ///< By the steps in a pass, or the part of a nonlinear step.
    RowKernels m_kernels = rowKernels();
    NonlinearBands m_bands;
    std::vector<HostArray> m_scratch; ///< By thread.
};

} // namespace

std::unique_ptr<WaveStage> compileWave(const DeviceInfo& info, const WaveStageSpec& spec) {
    return makeWaveStage(spec, std::make_unique<CpuExecutor>(info));
}

RunFilter compileFilter(const DeviceInfo& info, const MapFilter& filter) {
    return runAlone(filter, std::make_shared<CpuExecutor>(info));
}

} // namespace lamina::cpu
