#include "kernels/api/error.h"
#include "kernels/api/wave_forcing.h"
#include "kernels/api/wave_kernels.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace lamina::scheme {
namespace {

struct Source {
    long field = 0;
    ShownCells shown = ShownOnceWet;
    float depthShare = 0;
};

class Stage final : public WaveStage {
public:
    Stage(const WaveStageSpec& spec, std::unique_ptr<WaveProcessor> processor)
        : m_processor(std::move(processor)), m_memory(spec), m_forcing(spec, m_memory), m_now(m_memory.arguments),
          m_stepSeconds(spec.stepSeconds), m_stepsPerTopStep(spec.stepsPerTopStep),
          m_dispersion(spec.dispersion && !m_now.nonlinear), m_tracksMore(tracksMore(spec)) {
        for (int j = 0; j < m_now.ny; ++j)
            m_rows.push_back(
                {cellWidth(spec.grid, spec.region.j + j) * cellHeight(spec.grid), floodRow(spec, j).deepest});
        m_processor->allocate(m_memory.floats);
        m_memory.load(spec, *m_processor);
        wait();
    }

    void advance(int steps) override {
        assert(m_now.probeCount == 0 || m_sampleRows + steps / m_stepsPerTopStep <= mostSamples);
        assert(m_memory.nests.empty() || steps == 1);
        for (const std::int64_t end = m_step + steps; m_step < end;) {
            m_now.samples = m_memory.arguments.samples + static_cast<long>(m_sampleRows) * m_now.probeCount;
            if (!m_offered)
                beginStep();
            m_forcing.driveEdges(*m_processor, m_now, m_step);
            wrap();
            const int taken = m_now.nonlinear ? stepNonlinear() : stepLinear(end - m_step);
            m_sampleRows += static_cast<int>((m_step + taken) / m_stepsPerTopStep - m_step / m_stepsPerTopStep);
            m_step += taken;
            m_offered = false;
        }
    }

    void takeSamples(std::span<float> samples) override {
        assert(samples.size() == static_cast<std::size_t>(m_sampleRows) * m_now.probeCount);
        m_sampleRows = 0;
        if (samples.empty())
            wait();
        else
            m_processor->download({m_memory.arguments.samples, samples.size()}, samples.data());
    }

    void read(const WaveView& view, std::span<float> values) override {
        const Source source = sourceOf(view);
        if (source.field == 0)
            throw InputError("The run was not asked to keep that product.");
        if (values.empty())
            return;
        const bool steps = view.field == WaveField::Arrival || view.field == WaveField::FloodDuration;
        WaveArguments a = m_now;
        a.view = {source.field, m_memory.scratch.start, view.stride,
                  source.shown, source.depthShare,      steps ? static_cast<float>(m_stepSeconds) : 1,
                  view.blank};
        const std::size_t width = view.width();
        const int most = static_cast<int>(m_memory.scratch.size() / width);
        for (int y = 0; y < view.height(); y += most) {
            const int rows = std::min(most, view.height() - y);
            a.window = m_memory.placed(
                {view.window.i, view.window.j + y * view.stride, view.window.nx, view.window.ny - y * view.stride});
            m_processor->launch(WaveKernel::reduceView, a, view.width(), rows);
            m_processor->download({a.view.target, width * rows}, &values[y * width]);
        }
    }

    void write(WaveField field, CellWindow window, std::span<const float> values) override {
        m_processor->upload(m_memory.cells(sourceOf({field}).field, window), values.data());
    }

    void offerSeam(int nest, std::vector<float>& message) override {
        if (!std::exchange(m_offered, true)) {
            beginStep();
            m_offers = fetch(m_memory.rings);
        }
        const Block& ring = m_memory.nests[nest].ring;
        const auto first = m_offers.begin() + (ring.start - m_memory.rings.start);
        message.assign(first, first + static_cast<long>(ring.size()));
    }

    void acceptSeam(std::span<const float> message) override {
        assert(message.size() == ringLength() * ringCellFloats);
        m_processor->upload({m_now.seam.ring, message.size()}, message.data());
    }

    void answerSeam(std::vector<float>& message) override {
        message.resize(ringLength() * replyFloats);
        m_processor->download({m_now.seam.reply, message.size()}, message.data());
    }

    void closeSeam(int nest, std::span<const float> message) override {
        assert(m_offered && message.size() == m_memory.nests[nest].reply.size());
        m_processor->upload(m_memory.nests[nest].reply, message.data());
        launchOnRing(WaveKernel::closeRing, m_memory.nests[nest], false);
    }

    std::optional<Runaway> findRunaway(float limit) override {
        m_now.runawayLimit = limit;
        m_processor->launch(WaveKernel::watchCells, m_now, m_now.nx, (m_now.ny - 1) / WAVE_WATCHED_ROWS + 1);
        if (fetch({m_now.alarm, 1}).front() == 0)
            return std::nullopt;
        const float calm = 0;
        m_processor->upload({m_now.alarm, 1}, &calm);
        std::optional<Runaway> worst;
        forEachCell([&](Cell cell, float surface, float depth, float rest) {
            const float score = m_now.nonlinear ? runawayScore(surface, depth, rest, limit, m_rows[cell.j].deepest)
                                                : std::abs(surface) / limit;
            const float excess = std::isnan(score) ? INFINITY : score;
            if (excess > (worst ? worst->excess : 1))
                worst = {cell, excess};
        });
        return worst;
    }

    VolumeBudget volume() override {
        VolumeBudget budget;
        double bySources = 0;
        forEachCell([&](Cell cell, float surface, float, float rest) {
            const double area = m_rows[cell.j].area;
            budget.gained += (double{surface} - rest) * area;
            budget.displaced += std::abs(surface) * area;
            bySources += std::abs(rest) * area;
        });
        budget.displaced = std::max(budget.displaced, bySources);
        std::vector<float> edges = fetch(m_memory.drained);
        const std::size_t rim = edges.size() / 2;
        for (std::size_t cell = 0; cell < rim; ++cell)
            edges[cell] += edges[rim + cell];
        for (int i = m_now.wrap; i < m_now.nx - m_now.wrap; ++i)
            budget.drained += edges[i] * m_rows.front().area + edges[m_now.nx + i] * m_rows.back().area;
        for (int j = 0; j < m_now.ny; ++j)
            budget.drained += (double{edges[2 * m_now.nx + j]} + edges[2 * m_now.nx + m_now.ny + j]) * m_rows[j].area;
        if (m_now.absorbed != 0)
            for (std::size_t cell = 0; const float metres : fetch(m_memory.cells(m_now.absorbed, m_memory.whole)))
                budget.drained += metres * m_rows[cell++ / m_memory.whole.nx].area;
        return budget;
    }

    std::vector<float> save() override {
        std::vector<float> state(stateSize());
        for (float* next = state.data(); const Block& block : stateBlocks()) {
            m_processor->download(block, next);
            next += block.size();
        }
        return state;
    }

    void restore(std::int64_t step, std::span<const float> state) override {
        if (state.size() != stateSize())
            throw InputError("The saved state is of a layer with other cells, equations or products.");
        for (const float* next = state.data(); const Block& block : stateBlocks()) {
            m_processor->upload(block, next);
            next += block.size();
        }
        wrap();
        m_step = step;
        m_sampleRows = 0;
        m_offered = false;
    }

private:
    struct Row {
        double area = 0;
        float deepest = 0;
    };

    void launchOnCells(WaveKernel kernel) { m_processor->launch(kernel, m_now, m_now.nx, m_now.ny); }

    void launchOnRing(WaveKernel kernel, const WaveMemory::Nest& nest, bool keepLevels) {
        WaveArguments a = m_now;
        a.window = m_memory.placed(nest.window);
        a.seam = {.ring = nest.ring.start, .reply = nest.reply.start, .keepLevels = keepLevels};
        m_processor->launch(kernel, a, rimLength(nest.window), 1);
    }

    void offerRings(bool keepLevels) {
        for (const WaveMemory::Nest& nest : m_memory.nests)
            launchOnRing(WaveKernel::offerRing, nest, keepLevels);
    }

    [[nodiscard]] std::size_t ringLength() const { return rimLength(m_memory.whole) / m_now.seam.ratio; }

    void wrap() {
        if (m_now.wrap > 0)
            m_processor->launch(WaveKernel::wrapColumns, m_now, 2 * m_now.wrap, m_now.ny + 1);
    }

    /// Seams see the surface as the last momentum step saw it, before floors have moved on.
    void beginStep() {
        m_now.step = static_cast<float>(m_step + 1);
        m_forcing.jump(*m_processor, m_now, m_step);
        if (m_now.seam.ratio > 0) {
            m_now.seam.substep = static_cast<int>(m_step % m_now.seam.substeps);
            m_processor->launch(WaveKernel::driveSeam, m_now, static_cast<int>(ringLength()), 1);
        }
        offerRings(false);
        if (m_forcing.disturb(*m_processor, m_now, m_step)) {
            wrap();
            offerRings(true);
        }
    }

    int stepLinear(std::int64_t due) {
        const bool singly = m_now.seam.ratio > 0 || m_dispersion || m_tracksMore;
        const auto most = std::clamp<std::int64_t>(std::min(due, m_forcing.quietSteps(m_step)), 1, deepestPass);
        const int taken = m_processor->linearPass(m_now, singly ? 1 : static_cast<int>(most));
        std::swap(m_now.surface, m_now.nextSurface);
        std::swap(m_now.east, m_now.nextEast);
        std::swap(m_now.north, m_now.nextNorth);
        if (m_dispersion)
            launchOnCells(WaveKernel::correctDispersion);
        if (m_tracksMore)
            launchOnCells(WaveKernel::trackProducts);
        return taken;
    }

    int stepNonlinear() {
        m_processor->floodStep(m_now, m_tracksMore);
        if (m_now.probeCount > 0 && (m_step + 1) % m_stepsPerTopStep == 0)
            m_processor->launch(WaveKernel::sampleProbes, m_now, m_now.probeCount, 1);
        return 1;
    }

    [[nodiscard]] Source sourceOf(const WaveView& view) const {
        const WaveArguments& a = m_now;
        const bool kept = view.threshold >= 0 && view.threshold < a.thresholdCount;
        const Source sources[]{{a.surface, ShownWet},
                               {a.east, ShownGround},
                               {a.north, ShownGround},
                               {a.maxHeight},
                               {kept ? a.arrival + view.threshold * a.fieldSize : 0, ShownArrived},
                               {a.depth, ShownGround},
                               {a.minHeight, ShownSea},
                               a.nonlinear ? Source{a.maxDepth} : Source{a.maxHeight, ShownOnceWet, 1},
                               {a.maxSpeed},
                               {a.maxMomentumFlux},
                               a.nonlinear ? Source{a.floodSteps, ShownFlooded} : Source{a.depth, ShownNone}};
        return sources[static_cast<int>(view.field)];
    }

    std::vector<float> fetch(const Block& block) {
        std::vector<float> values(block.size());
        m_processor->download(block, values.data());
        return values;
    }

    void wait() { fetch({m_now.alarm, 1}); }

    /// Each that can hold water, a band of rows at a time.
    template <class Visit> void forEachCell(Visit visit) {
        const int nx = m_memory.whole.nx;
        const int bandRows = std::max((1 << 18) / nx, 1);
        for (int first = 0; first < m_now.ny; first += bandRows) {
            const CellWindow band{0, first, nx, std::min(bandRows, m_now.ny - first)};
            const std::vector<float> surface = fetch(m_memory.cells(m_now.surface, band));
            const std::vector<float> depth = fetch(m_memory.cells(m_now.depth, band));
            const std::vector<float> rest = fetch(m_memory.cells(m_now.rest, band));
            std::size_t cell = 0;
            for (int j = first; j < first + band.ny; ++j)
                for (int i = 0; i < nx; ++i, ++cell)
                    if (depth[cell] > wallDepth(&m_now))
                        visit(Cell{i, j}, surface[cell], depth[cell], rest[cell]);
        }
    }

    [[nodiscard]] std::vector<Block> stateBlocks() const {
        const WaveArguments& a = m_now;
        std::vector<Block> blocks{m_memory.drained};
        if (a.seam.ratio > 0)
            blocks.push_back(m_memory.seamVelocity);
        for (const long field :
             {a.surface, a.east, a.north, a.velocityEast, a.velocityNorth, a.nonlinear ? a.depth : 0, a.rest,
              a.absorbed, a.maxHeight, a.minHeight, a.maxDepth, a.maxSpeed, a.maxMomentumFlux, a.floodSteps})
            if (field != 0)
                blocks.push_back(m_memory.cells(field, m_memory.whole));
        for (int index = 0; index < a.thresholdCount; ++index)
            blocks.push_back(m_memory.cells(a.arrival + index * a.fieldSize, m_memory.whole));
        return blocks;
    }

    [[nodiscard]] std::size_t stateSize() const {
        std::size_t size = 0;
        for (const Block& block : stateBlocks())
            size += block.size();
        return size;
    }

    std::unique_ptr<WaveProcessor> m_processor;
    WaveMemory m_memory;
    Forcing m_forcing;
    WaveArguments m_now; ///< With the time levels where they are now.
    std::vector<Row> m_rows;
    double m_stepSeconds;
    int m_stepsPerTopStep;
    bool m_dispersion;
    bool m_tracksMore;
    std::int64_t m_step = 0;
    int m_sampleRows = 0;
    bool m_offered = false; ///< For this step, which has then begun.
    std::vector<float> m_offers;
};

} // namespace

int WaveProcessor::linearPass(const WaveArguments& arguments, int) {
    launch(WaveKernel::linearMass, arguments, arguments.nx, arguments.ny);
    launch(WaveKernel::linearMomentum, arguments, arguments.nx, arguments.ny);
    WaveArguments after = arguments;
    after.surface = after.nextSurface;
    if (after.probeCount > 0)
        launch(WaveKernel::sampleProbes, after, after.probeCount, 1);
    return 1;
}

void WaveProcessor::floodStep(const WaveArguments& arguments, bool tracks) {
    for (const WaveKernel kernel : {WaveKernel::floodMass, WaveKernel::floodMomentum, WaveKernel::floodLimit})
        launch(kernel, arguments, arguments.nx, arguments.ny);
    if (tracks)
        launch(WaveKernel::trackProducts, arguments, arguments.nx, arguments.ny);
}

std::unique_ptr<WaveStage> makeWaveStage(const WaveStageSpec& spec, std::unique_ptr<WaveProcessor> processor) {
    return std::make_unique<Stage>(spec, std::move(processor));
}

} // namespace lamina::scheme
