#include "kernels/common/wave_stage/readout.h"

#include "kernels/api/error.h"
#include "kernels/common/wave_scheme/kernels.h"

#include <algorithm>

namespace lamina::scheme {

Readout::Readout(const WaveStageSpec& spec, const WaveMemory& memory, WaveExecutor& executor, const WaveArguments& now)
    : m_memory(memory), m_executor(executor), m_now(now), m_stepSeconds(spec.stepSeconds) {
    for (int j = 0; j < spec.region.ny; ++j)
        m_rows.push_back(
            {cellWidth(spec.grid, spec.region.j + j) * cellHeight(spec.grid), nonlinearRow(spec, j).deepest});
}

std::vector<float> Readout::fetch(const Block& block) const {
    std::vector<float> values(block.size());
    m_executor.download(block, values.data());
    return values;
}

ViewTask Readout::taskFor(const WaveView& view) const {
    const WaveArguments& a = m_now;
    const FieldInfo& field = infoOf(view.field);
    ViewTask task{a.*field.place,
                  m_memory.scratch.start,
                  view.stride,
                  field.shown,
                  0,
                  field.countsSteps ? static_cast<float>(m_stepSeconds) : 1,
                  view.blank};
    if (view.quantum != 0) {
        task.scale = 1 / view.quantum;
    } else if (view.field == WaveField::Arrival) {
        const bool kept = view.threshold >= 0 && view.threshold < a.thresholdCount;
        task.field = kept ? task.field + view.threshold * a.fieldSize : 0;
    } else if (!a.nonlinear && view.field == WaveField::MaxDepth) {
        task.field = a.maxHeight;
        task.depthShare = 1;
    } else if (!a.nonlinear && field.shown == ShownFlooded) {
        task.field = a.depth;
        task.shown = ShownNone;
    }
    return task;
}

void Readout::read(const WaveView& view, std::span<float> values) const {
    WaveArguments a = m_now;
    a.view = taskFor(view);
    if (a.view.field == 0)
        throw InputError("The run was not asked to keep that product.");
    if (values.empty())
        return;
    const std::size_t width = view.width();
    const int most = static_cast<int>(m_memory.scratch.size() / width);
    for (int y = 0; y < view.height(); y += most) {
        const int rows = std::min(most, view.height() - y);
        a.window = m_memory.placed(
            {view.window.i, view.window.j + y * view.stride, view.window.nx, view.window.ny - y * view.stride});
        m_executor.launch(view.quantum != 0 ? WaveKernel::sumSquares : WaveKernel::reduceView, a, view.width(), rows);
        m_executor.download({a.view.target, width * rows}, &values[y * width]);
    }
}

void Readout::readSamples(std::int64_t first, std::span<float> samples) const {
    if (samples.empty())
        return wait();
    const long start = first % WAVE_SAMPLE_ROWS * m_now.probeCount;
    const std::size_t toEnd = std::min<std::size_t>(samples.size(), long{WAVE_SAMPLE_ROWS} * m_now.probeCount - start);
    m_executor.download({m_now.samples + start, toEnd}, samples.data());
    if (toEnd < samples.size())
        m_executor.download({m_now.samples, samples.size() - toEnd}, &samples[toEnd]);
}

std::optional<Divergence> Readout::findDivergence() const {
    if (fetch({m_now.alarm, 1}).front() == 0)
        return std::nullopt;
    const float none = 0;
    m_executor.upload({m_now.alarm, 1}, &none);
    std::optional<Divergence> worst;
    const int nx = m_memory.whole.nx;
    const int bandRows = std::max((1 << 18) / nx, 1);
    const int end = m_memory.owned.j + m_memory.owned.ny;
    for (int first = m_memory.owned.j; first < end; first += bandRows) {
        const CellWindow band{0, first, nx, std::min(bandRows, end - first)};
        const std::vector<float> surface = fetch(m_memory.cells(m_now.surface, band));
        const std::vector<float> depth = fetch(m_memory.cells(m_now.depth, band));
        const std::vector<float> rest = fetch(m_memory.cells(m_now.rest, band));
        for (int index = 0; index < std::ssize(surface); ++index) {
            const Cell cell{index % nx, first + index / nx};
            const float score = m_now.nonlinear ? divergenceScore(surface[index], depth[index], rest[index],
                                                                  m_now.divergenceLimit, m_rows[cell.j].deepest)
                                                : std::abs(surface[index]) / m_now.divergenceLimit;
            const float excess = std::isnan(score) ? INFINITY : score;
            if (depth[index] > wallDepth(&m_now) && excess > (worst ? worst->excess : 1))
                worst = {cell, excess};
        }
    }
    return worst;
}

double Readout::drained() const {
    std::vector<float> edges = fetch(m_memory.drained);
    const std::size_t edgeCells = edges.size() / 2;
    for (std::size_t cell = 0; cell < edgeCells; ++cell)
        edges[cell] += edges[edgeCells + cell];
    const CellWindow& owned = m_memory.owned;
    const double southArea = owned.j == 0 ? m_rows.front().area : 0;
    const double northArea = owned.j + owned.ny == m_memory.whole.ny ? m_rows.back().area : 0;
    const Window placed = m_memory.placed(owned);
    double total = 0;
    for (int i = placed.i; i < placed.i + placed.nx; ++i)
        total += edges[i] * southArea + edges[m_now.nx + i] * northArea;
    for (int row = owned.j, j = placed.j; j < placed.j + placed.ny; ++j)
        total += (double{edges[2 * m_now.nx + j]} + edges[2 * m_now.nx + m_now.ny + j]) * m_rows[row++].area;
    if (m_now.absorbed != 0)
        for (std::size_t cell = 0; const float metres : fetch(m_memory.cells(m_now.absorbed, owned)))
            total += metres * m_rows[owned.j + cell++ / owned.nx].area;
    return total;
}

VolumeBudget Readout::volume() const {
    constexpr std::size_t sumFloats = sizeof(WaterSum) / sizeof(float);
    const int across = (m_memory.whole.nx - 1) / WAVE_SUMMED_COLUMNS + 1;
    const int most = static_cast<int>(m_memory.scratch.size() / sumFloats / across);
    VolumeBudget budget{.drained = drained()};
    WaveArguments a = m_now;
    a.view.target = m_memory.scratch.start;
    const int end = m_memory.owned.j + m_memory.owned.ny;
    for (int first = m_memory.owned.j; first < end; first += most) {
        a.window = m_memory.placed({0, first, m_memory.whole.nx, std::min(most, end - first)});
        m_executor.launch(WaveKernel::sumWater, a, across, a.window.ny);
        std::vector<WaterSum> sums(static_cast<std::size_t>(across) * a.window.ny);
        m_executor.download({a.view.target, sums.size() * sumFloats}, sums.data());
        for (int index = 0; const WaterSum& sum : sums) {
            const double area = m_rows[first + index++ / across].area;
            budget.gained += ((double{sum.surface} + sum.surfaceLost) - (double{sum.rest} + sum.restLost)) * area;
            budget.byWave += sum.surfaceSize * area;
            budget.bySources += sum.restSize * area;
        }
    }
    budget.displaced = std::max(budget.byWave, budget.bySources);
    return budget;
}

} // namespace lamina::scheme
