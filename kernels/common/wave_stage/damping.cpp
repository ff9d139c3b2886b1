#include "kernels/common/wave_stage/damping.h"

#include <algorithm>

namespace lamina::scheme {
namespace {

/// Damping starts where a wave of this period has fewer than so many cells, and takes as long as the period to act.
constexpr double dampedSeconds = 1000;
constexpr double resolvingCells = 18;
constexpr double leastDampedDepth = 1;
/// Cells beside a seam or an open edge lack a flux, and so their level in mid-step. Nothing is found from them.
constexpr int undampedCells = 2;

float dampedDepth(double cellMetres) {
    const double speed = resolvingCells * cellMetres / dampedSeconds;
    return static_cast<float>(speed * speed / gravity);
}

bool anyShallower(std::span<const float> depths, float limit) {
    int count = 0;
    for (const float depth : depths)
        count += (depth > 0 ? 1 : 0) & (depth < limit ? 1 : 0);
    return count > 0;
}

} // namespace

bool Damping::applies(const WaveStageSpec& spec) {
    const double widest = std::max(cellHeight(spec.grid), spec.grid.cellLon * metresPerUnit(spec.grid));
    return spec.numerics == Numerics::Usual && dampedDepth(widest) > leastDampedDepth;
}

Damping::Damping(const WaveMemory& memory) : m_memory(memory), m_pieces(memory.arguments, memory.dampedPieces) {}

void Damping::startField(const WaveStageSpec& spec, WaveExecutor& executor) const {
    const WaveArguments& a = m_memory.arguments;
    executor.launch(WaveKernel::startDamping, a, a.window.nx, a.window.ny);
    if (a.crestCount > 0)
        executor.launch(WaveKernel::undampCrests, a, static_cast<int>(a.crestCount), 1);
    const auto clear = [&](CellWindow window) { m_memory.fill(executor, a.damping, withinRegion(spec, window), 0); };
    for (const Side side : {Side::West, Side::East, Side::South, Side::North})
        if (spec.seam || absorbingCells(spec, side) > 0 || edgeKind(spec, side) != EdgeClosed)
            clear(bandOf(m_memory.whole, side, undampedCells));
    for (const CellWindow& nest : spec.nests)
        clear(
            {nest.i - undampedCells, nest.j - undampedCells, nest.nx + 2 * undampedCells, nest.ny + 2 * undampedCells});
}

void Damping::load(const WaveStageSpec& spec, WaveExecutor& executor, WaveArguments& now) {
    if (now.damping == 0)
        return;
    startField(spec, executor);
    now.dampingRate = static_cast<float>(period * spec.stepSeconds / dampedSeconds);
    now.dampedDepth = dampedDepth(cellHeight(spec.grid));
    const CellWindow& whole = m_memory.whole;
    std::vector<float> alongRows(whole.ny);
    for (int j = 0; j < whole.ny; ++j) {
        alongRows[j] = dampedDepth(cellWidth(spec.grid, spec.region.j + j));
        // A device may round its depths otherwise, and compressibility makes them less.
        const float deepest = std::max(alongRows[j], now.dampedDepth);
        const float limit = deepest * (1.001F + now.compression * deepest);
        const std::span row = spec.depth.subspan(static_cast<std::size_t>(j) * whole.nx, whole.nx);
        // Stretches end with the pieces' columns. Their neighbours count too, since damping moves water to those.
        for (int first = 0, end = 0; first < whole.nx; first = end) {
            end = std::min(first + WAVE_BLOCK - (first + now.window.i) % WAVE_BLOCK, whole.nx);
            const int from = std::max(first - 1, 0);
            const bool joined = now.wrap > 0 && ((first == 0 && anyShallower(row.last(1), limit)) ||
                                                 (end == whole.nx && anyShallower(row.first(1), limit)));
            if (joined || anyShallower(row.subspan(from, std::min(end + 1, whole.nx) - from), limit))
                m_pieces.mark(m_memory.placed({first, j - 1, end - first, 3}));
        }
    }
    executor.upload({now.dampedDepths + now.window.j, alongRows.size()}, alongRows.data());
    m_pieces.upload(executor);
}

std::int64_t Damping::stepsLeft(std::int64_t step) const {
    return m_pieces.empty() ? std::numeric_limits<std::int64_t>::max() : period - step % period;
}

void Damping::run(WaveExecutor& executor, const WaveArguments& now) const {
    m_pieces.launch(executor, WaveKernel::dampAlongRows, now);
    m_pieces.launch(executor, WaveKernel::dampAlongColumns, now);
}

} // namespace lamina::scheme
