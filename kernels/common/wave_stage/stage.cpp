#include "kernels/api/error.h"
#include "kernels/api/wave/reused_memory.h"
#include "kernels/common/wave_stage/absorbing.h"
#include "kernels/common/wave_stage/damping.h"
#include "kernels/common/wave_stage/dispersion.h"
#include "kernels/common/wave_stage/forcing.h"
#include "kernels/common/wave_stage/halos.h"
#include "kernels/common/wave_stage/passes.h"
#include "kernels/common/wave_stage/readout.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace lamina::scheme {
namespace {

class Stage final : public WaveStage {
public:
    Stage(const WaveStageSpec& spec, std::shared_ptr<WaveExecutor> executor)
        : m_executor(std::move(executor)), m_memory(spec), m_forcing(spec, m_memory), m_damping(m_memory),
          m_now(m_memory.arguments), m_readout(spec, m_memory, *m_executor, m_now), m_passes(m_memory, *m_executor),
          m_halos(spec, m_memory, *m_executor), m_tracksMore(tracksMore(spec)) {
        m_memory.load(spec, *m_executor);
        m_now.absorbingLead = AbsorbingProfile(spec).lead();
        m_forcing.load(*m_executor);
        m_damping.load(spec, *m_executor, m_now);
        startDispersion(spec, m_memory, *m_executor);
        wrap();
        m_passes.start(spec);
        m_readout.wait();
    }

    void expect(int steps) override {
        assert(m_expected == 0);
        m_expected = steps;
        m_halos.expect(m_now, steps);
        m_passes.prepare(m_now, steps);
        m_now.step = static_cast<int>(m_step - std::exchange(m_clock, m_step));
        m_executor->launch(WaveKernel::advanceClock, m_now, 1, 1);
    }

    void advance(int steps) override {
        assert(m_memory.nests.empty() || steps == 1);
        if (m_expected == 0)
            expect(steps);
        m_owed += steps;
        assert(m_owed <= m_expected);
        while (m_owed > 0 && !savesUp(m_owed)) {
            if (!m_offered)
                beginStep();
            m_forcing.driveEdges(*m_executor, m_now, m_step);
            wrap();
            const int taken = m_now.nonlinear ? stepNonlinear() : stepLinear(m_owed);
            m_step += taken;
            m_expected -= taken;
            m_owed -= taken;
            m_offered = false;
            m_halos.follow(m_now, taken, m_expected);
        }
        if (!m_joined)
            m_executor->submit();
    }

    void push(const Push& push) override {
        assert(m_expected == 0 && !m_offered);
        wrap();
        m_memory.loads.at(push.load).push(*m_executor, m_now, push);
    }

    void pushLoading(const Weighing& weighing, std::span<float> values) override {
        assert(m_expected == 0 && !m_offered);
        const PlacedFilter& filter = m_memory.loading.value();
        const WaveView squares{.window = m_memory.whole, .stride = weighing.stride};
        if (!weighing.otherSums.empty())
            m_executor->upload({filter.start() + static_cast<long>(squares.size()), weighing.otherSums.size()},
                               weighing.otherSums.data());
        WaveArguments a = m_now;
        a.view = {.target = filter.start(), .stride = squares.stride, .scale = 1 / weighing.quantum};
        m_executor->launch(WaveKernel::sumSquares, a, squares.width(), squares.height());
        filter.run(*m_executor);
        if (!values.empty())
            m_executor->download(filter.result(), values.data());
        wrap();
        m_memory.loads.at(Load::Loading).push(*m_executor, m_now, filter.result(), weighing.scale);
    }

    void takeSamples(std::span<float> samples) override {
        const std::int64_t end = m_step / m_now.stepsPerSample;
        const std::int64_t first = std::exchange(m_sampled, end);
        assert(samples.size() == static_cast<std::size_t>(end - first) * m_now.probeCount);
        m_readout.readSamples(first, samples);
    }

    void read(const WaveView& view, std::span<float> values) override { m_readout.read(view, values); }

    void offerSeam(int nest, std::vector<float>& message) override {
        if (offer())
            m_offers = m_readout.fetch(m_memory.rings);
        const Block& ring = m_memory.nests[nest].ring;
        const auto first = m_offers.begin() + (ring.start - m_memory.rings.start);
        message.assign(first, first + static_cast<long>(ring.size()));
    }

    void acceptSeam(std::span<const float> message) override {
        assert(message.size() == ringLength() * ringCellFloats);
        m_executor->upload({m_now.seam.ring, message.size()}, message.data());
    }

    void answerSeam(std::vector<float>& message) override {
        message.resize(ringLength() * replyFloats);
        m_executor->download({m_now.seam.reply, message.size()}, message.data());
    }

    void closeSeam(int nest, std::span<const float> message) override {
        assert(m_offered && message.size() == m_memory.nests[nest].reply.size());
        m_executor->upload(m_memory.nests[nest].reply, message.data());
        launchOnRing(WaveKernel::closeRing, m_memory.nests[nest], false);
    }

    bool join(WaveStage& nest) override {
        auto& other = static_cast<Stage&>(nest);
        other.m_joined = m_executor->join(*other.m_executor);
        m_joined |= other.m_joined;
        return other.m_joined;
    }

    void passSeam(int index, WaveStage& nest) override {
        offer();
        auto& other = static_cast<Stage&>(nest);
        other.m_executor->copyFrom(*m_executor, m_memory.nests[index].ring, other.m_now.seam.ring);
    }

    void takeSeam(int index, WaveStage& nest) override {
        auto& other = static_cast<Stage&>(nest);
        const Block& reply = m_memory.nests[index].reply;
        m_executor->copyFrom(*other.m_executor, {other.m_now.seam.reply, reply.size()}, reply.start);
        launchOnRing(WaveKernel::closeRing, m_memory.nests[index], false);
    }

    void submit() override { m_executor->submit(); }

    void checkDivergence(float limit) override {
        m_now.divergenceLimit = limit;
        m_executor->launch(WaveKernel::scoreDivergence, m_now, m_now.nx, (m_now.ny - 1) / WAVE_WATCHED_ROWS + 1);
    }

    std::optional<Divergence> findDivergence() override { return m_readout.findDivergence(); }

    VolumeBudget volume() override { return m_readout.volume(); }

    std::vector<float> save() override {
        std::vector<float> state(stateSize());
        for (float* next = state.data(); const Block& block : stateBlocks()) {
            m_executor->download(block, next);
            next += block.size();
        }
        // What the repeated columns of a periodic layer drain is never counted, and depends on the depth of the passes.
        for (const int sums : {0, edgeLength({0, 0, m_now.nx, m_now.ny})})
            for (const int column : {0, m_now.nx - m_now.wrap, m_now.nx, 2 * m_now.nx - m_now.wrap})
                std::fill_n(state.begin() + sums + column, m_now.wrap, 0.0F);
        return state;
    }

    void restore(std::int64_t step, std::span<const float> state) override {
        if (state.size() != stateSize())
            throw InputError("The saved state is of a layer with other cells, equations or products.");
        for (const float* next = state.data(); const Block& block : stateBlocks()) {
            m_executor->upload(block, next);
            next += block.size();
        }
        wrap();
        m_passes.reconsider();
        m_step = step;
        m_sampled = step / m_now.stepsPerSample;
        m_expected = m_owed = m_singleStepsLeft = 0;
        m_offered = false;
    }

private:
    void launchOnCells(WaveKernel kernel) { m_executor->launch(kernel, m_now, m_now.nx, m_now.ny); }
    void launchOnCells(const std::vector<WaveKernel>& kernels) {
        for (const WaveKernel kernel : kernels)
            launchOnCells(kernel);
    }

    void launchOnRing(WaveKernel kernel, const WaveMemory::Nest& nest, bool keepLevels) {
        WaveArguments a = m_now;
        a.window = m_memory.placed(nest.window);
        a.seam = {.ring = nest.ring.start, .reply = nest.reply.start, .keepLevels = keepLevels};
        m_executor->launch(kernel, a, edgeLength(nest.window), 1);
    }

    void offerRings(bool keepLevels) {
        for (const WaveMemory::Nest& nest : m_memory.nests)
            launchOnRing(WaveKernel::offerRing, nest, keepLevels);
    }

    [[nodiscard]] std::size_t ringLength() const { return edgeLength(m_memory.whole) / m_now.seam.ratio; }

    void wrap() {
        if (m_now.wrap > 0)
            wrapFields(*m_executor, m_now);
    }

    /// Begins the step, unless an earlier offer has.
    bool offer() {
        if (std::exchange(m_offered, true))
            return false;
        if (m_expected == 0)
            expect(1);
        beginStep();
        return true;
    }

    [[nodiscard]] int deepSteps(std::int64_t due) const {
        return m_passes.depthFor(std::min({due, m_forcing.stepsWithoutMotion(m_step), m_damping.stepsLeft(m_step),
                                           std::int64_t{m_halos.stepsLeft()}}));
    }

    /// Seams see the surface as the last momentum step saw it, before floors have moved on.
    void beginStep() {
        m_now.step = static_cast<int>(m_step - m_clock + 1);
        if (m_damping.isDue(m_step)) {
            wrap();
            m_damping.run(*m_executor, m_now);
            wrap();
        }
        if (const int steps = deepSteps(m_expected);
            m_passes.hasSingleStepZone() && m_singleStepsLeft == 0 && steps > 1) {
            m_singleStepsLeft = m_singleSteps = steps;
            m_passes.launchOnSingleStepZone(WaveKernel::stashSingleStepZone, m_now);
        }
        m_forcing.jump(*m_executor, m_now, m_step);
        if (m_now.seam.ratio > 0) {
            m_now.seam.substep = static_cast<int>(m_step % m_now.seam.substeps);
            m_executor->launch(WaveKernel::driveSeam, m_now, static_cast<int>(ringLength()), 1);
        }
        offerRings(false);
        if (m_forcing.disturb(*m_executor, m_now, m_step)) {
            wrap();
            offerRings(true);
        }
    }

    void swapLevels() { m_now = inNextLevel(m_now); }

    [[nodiscard]] bool changesAfterPass() const { return !m_memory.scheme.terms.empty() || m_now.crestCount > 0; }

    /// As Passes::run. If a strip is to trade rows once it has `taken` more steps, they travel while it computes the
    /// rest.
    bool runPass(int steps, Passes::Zone zone, bool tracks, int taken) {
        if (m_halos.stepsLeft() > taken || changesAfterPass())
            return m_passes.run(m_now, steps, zone, tracks);
        return m_passes.runEdgesFirst(m_now, steps, zone, tracks,
                                      [&](bool moved) { m_halos.send(moved ? inNextLevel(m_now) : m_now); });
    }

    /// A strip clear of its layer's nests is asked for single steps as the others are, but need not take them so.
    [[nodiscard]] bool savesUp(int owed) const {
        return m_halos.exist() && !m_offered && !m_passes.hasSingleStepZone() && owed < deepSteps(m_expected);
    }

    /// The single-step zone steps singly, an even number of times. Then the other cells catch up in one pass.
    void stepSingleStepZone() {
        m_passes.run(m_now, 1, Passes::Zone::SingleStep, false);
        swapLevels();
        if (--m_singleStepsLeft > 0)
            return;
        m_passes.launchOnSingleStepZone(WaveKernel::returnSingleStepZone, m_now);
        m_now.step -= m_singleSteps - 1;
        runPass(m_singleSteps, Passes::Zone::Free, false, 1);
        swapLevels();
    }

    int stepLinear(std::int64_t due) {
        if (m_singleStepsLeft > 0) {
            stepSingleStepZone();
            return 1;
        }
        const int steps = m_passes.hasSingleStepZone() ? 1 : deepSteps(due);
        if (m_passes.fused())
            runPass(steps, Passes::Zone::Whole, false, steps);
        else
            launchOnCells(m_memory.scheme.plainStep);
        swapLevels();
        if (!m_passes.fused())
            sampleProbes();
        launchOnCells(m_memory.scheme.terms);
        if (m_tracksMore)
            launchOnCells(WaveKernel::trackProducts);
        return steps;
    }

    int stepNonlinear() {
        // Records must see what terms and crests do, so only without any can a pass keep them.
        bool passTracks = m_tracksMore && m_passes.fused() && !changesAfterPass();
        if (!m_passes.fused()) {
            launchOnCells(m_memory.scheme.plainStep);
        } else if (runPass(1, Passes::Zone::Whole, passTracks, 1)) {
            swapLevels();
            passTracks = false;
        }
        launchOnCells(m_memory.scheme.terms);
        if (m_now.crestCount > 0)
            m_executor->launch(WaveKernel::limitCrests, m_now, static_cast<int>(m_now.crestCount), 1);
        if (m_tracksMore && !passTracks)
            launchOnCells(WaveKernel::trackProducts);
        sampleProbes();
        return 1;
    }

    void sampleProbes() {
        if (m_now.probeCount > 0 && (m_step + 1) % m_now.stepsPerSample == 0)
            m_executor->launch(WaveKernel::sampleProbes, m_now, m_now.probeCount, 1);
    }

    /// StateLayout follows this.
    [[nodiscard]] std::vector<Block> stateBlocks() const {
        const WaveArguments& a = m_now;
        std::vector<Block> blocks{m_memory.drained};
        if (a.seam.ratio > 0)
            blocks.push_back(m_memory.seamVelocity);
        for (const long field : savedFields(a))
            blocks.push_back(m_memory.cells(field, m_memory.stored));
        return blocks;
    }

    [[nodiscard]] std::size_t stateSize() const {
        std::size_t size = 0;
        for (const Block& block : stateBlocks())
            size += block.size();
        return size;
    }

    std::shared_ptr<WaveExecutor> m_executor;
    WaveMemory m_memory;
    Forcing m_forcing;
    Damping m_damping;
    WaveArguments m_now; ///< With the time levels where they are now.
    Readout m_readout;
    Passes m_passes;
    Halos m_halos;
    bool m_tracksMore;
    bool m_joined = false;
    std::int64_t m_step = 0;
    std::int64_t m_clock = 0;   ///< As the device has it.
    std::int64_t m_sampled = 0; ///< The top-layer steps whose samples have been taken.
    int m_expected = 0;
    int m_owed = 0; ///< Of those, asked for and not yet taken.
    int m_singleSteps = 0;
    int m_singleStepsLeft = 0;
    bool m_offered = false; ///< For this step, which has then begun.
    std::vector<float> m_offers;
};

} // namespace

std::unique_ptr<WaveStage> makeWaveStage(const WaveStageSpec& spec, std::unique_ptr<WaveExecutor> executor) {
    return std::make_unique<Stage>(spec, provideMemory(spec, std::move(executor)));
}

} // namespace lamina::scheme
