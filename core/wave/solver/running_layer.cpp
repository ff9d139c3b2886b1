#include "core/wave/solver/running_layer.h"

#include "core/wave/solver/strips/split_stage.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace lamina::wave {
namespace {

constexpr float nothing = std::numeric_limits<float>::quiet_NaN();
/// Advances between those in which joined layers are timed apart.
constexpr std::uint64_t apartPeriod = 128;

/// Adds its lifetime to a total.
class Timed {
public:
    explicit Timed(double& total) : m_total(total) {}
    Timed(const Timed&) = delete;
    Timed& operator=(const Timed&) = delete;
    ~Timed() { m_total += m_watch.seconds(); }

private:
    double& m_total;
    Stopwatch m_watch;
};

/// Work on other threads, which must end before an error leaves.
struct PendingWork {
    std::vector<std::future<void>> futures;

    ~PendingWork() {
        for (const std::future<void>& future : futures)
            if (future.valid())
                future.wait();
    }
};

} // namespace

RunningLayer::RunningLayer(const Setup& setup, std::size_t index, Site given, RunningLayer* parent,
                           const MapFilter* loading)
    : name(setup.layers[index].name), grid(setup.grid(index)), site(std::move(given)),
      stepsPerTopStep(setup.stepsPerTopStep(index)), m_nest(setup.layers[index].nest),
      m_substeps(setup.layers[index].substeps) {
    const Device* device = site.device;
    if (parent) {
        std::vector<RunningLayer*> kin = parent->m_nests;
        kin.push_back(parent);
        const auto same = std::ranges::find(kin, device, [](const RunningLayer* layer) { return layer->site.device; });
        m_thread = !device             ? parent->m_thread
                   : same != kin.end() ? (*same)->m_thread
                                       : std::make_shared<DeviceThread>(*device);
        parent->m_nests.push_back(this);
    } else if (device) {
        device->adoptThread();
    }
    WaveStageSpec spec = setup.stageSpec(index);
    spec.loading = loading;
    const InitialState& initial = *setup.layers[index].initial;
    probeCount = spec.probes.size();
    for (const Cell probe : spec.probes) {
        const std::size_t cell = grid.index(probe);
        const bool wet = initial.equations == Equations::Linear ||
                         initial.depth[cell] + initial.surface[cell] > spec.tracking.wetDepth;
        samples.push_back(wet ? initial.surface[cell] : nothing);
    }
    if (!device) {
        auto split = std::make_unique<SplitStage>(spec, name, static_cast<int>(index), site.layout, *site.workers);
        m_split = split.get();
        m_stage = std::move(split);
        stripCosts = m_split->costs();
        for (const StripCost& cost : stripCosts)
            bytes += cost.memoryBytes;
        return;
    }
    bytes = footprintOf(spec).bytes;
    onThread([&] {
        m_stage = device->compile(spec);
        m_joined = parent && parent->site.device == device && parent->m_stage->join(*m_stage);
    });
}

RunningLayer::~RunningLayer() {
    onThread([this] { m_stage.reset(); });
}

void RunningLayer::advance(int steps) {
    ++m_advances;
    expect(steps, m_advances % apartPeriod == 0 || (m_advances < apartPeriod && std::has_single_bit(m_advances)));
    step(steps);
}

void RunningLayer::expect(int topSteps, bool apart) {
    m_apart = apart;
    if (apart) {
        m_computeSeconds += m_apartSeconds - m_apartCounted;
        m_apartSeconds = m_apartCounted = 0;
    }
    {
        const Timed timed(m_computeSeconds);
        with([&](WaveStage& stage) { stage.expect(topSteps * stepsPerTopStep); });
    }
    for (RunningLayer* nest : m_nests)
        nest->expect(topSteps, apart);
}

void RunningLayer::step(int steps) {
    if (m_nests.empty()) {
        const Timed timed(computeTime());
        m_stage->advance(steps);
    } else {
        for (int step = 0; step < steps; ++step)
            stepWithNests();
    }
}

void RunningLayer::stepJoinedNests() {
    for (int index = 0; index < std::ssize(m_nests); ++index)
        if (m_nests[index]->staysOnDevice())
            m_stage->passSeam(index, *m_nests[index]->m_stage);
    for (RunningLayer* nest : m_nests)
        if (nest->staysOnDevice())
            nest->step(nest->m_substeps);
    for (int index = 0; index < std::ssize(m_nests); ++index)
        if (m_nests[index]->staysOnDevice())
            m_stage->takeSeam(index, *m_nests[index]->m_stage);
}

void RunningLayer::stepWithNests() {
    for (int index = 0; index < std::ssize(m_nests); ++index)
        if (!m_nests[index]->staysOnDevice()) {
            const Timed timed(computeTime()); // A GPU's last step is waited for here.
            m_stage->offerSeam(index, m_nests[index]->m_seam);
        }
    PendingWork pendingWork;
    // All are queued before any is waited for, so that a GPU runs them together.
    for (const auto part : {&RunningLayer::startSubsteps, &RunningLayer::finishSubsteps})
        for (RunningLayer* nest : m_nests)
            if (nest->m_thread != m_thread)
                pendingWork.futures.push_back(nest->m_thread->post([=] { (nest->*part)(); }));
    for (RunningLayer* nest : m_nests)
        if (nest->m_split)
            nest->startSubsteps();
    stepJoinedNests();
    for (RunningLayer* nest : m_nests)
        if (nest->m_thread == m_thread && !nest->staysOnDevice() && !nest->m_split) {
            nest->startSubsteps();
            nest->finishSubsteps();
        }
    if (!pendingWork.futures.empty() || std::ranges::any_of(m_nests, &RunningLayer::m_split))
        m_stage->submit();
    for (RunningLayer* nest : m_nests)
        if (nest->m_split)
            nest->finishSubsteps();
    for (std::future<void>& future : pendingWork.futures)
        future.get();
    for (int index = 0; index < std::ssize(m_nests); ++index)
        if (!m_nests[index]->staysOnDevice()) {
            const Timed timed(m_copySeconds);
            m_stage->closeSeam(index, m_nests[index]->m_seam);
        }
    const Timed timed(computeTime());
    m_stage->advance(1);
}

void RunningLayer::startSubsteps() {
    {
        const Timed timed(m_copySeconds);
        m_stage->acceptSeam(m_seam);
    }
    step(m_substeps);
}

void RunningLayer::finishSubsteps() {
    const Timed timed(computeTime());
    m_stage->answerSeam(m_seam);
}

void RunningLayer::takeSamples(int steps) {
    samples.resize(steps * probeCount);
    const Timed timed(m_computeSeconds);
    with([&](WaveStage& stage) { stage.takeSamples(samples); });
}

void RunningLayer::checkDivergence(float metres) {
    const Timed timed(computeTime());
    with([&](WaveStage& stage) { stage.checkDivergence(metres); });
}

std::optional<Divergence> RunningLayer::findDivergence() {
    const Timed timed(computeTime());
    return with([](WaveStage& stage) { return stage.findDivergence(); });
}

void RunningLayer::gatherJoined(std::vector<RunningLayer*>& group) {
    group.push_back(this);
    for (RunningLayer* nest : m_nests)
        if (nest->m_joined)
            nest->gatherJoined(group);
}

void RunningLayer::shareJoinedTime() {
    std::vector<RunningLayer*> group;
    gatherJoined(group);
    double total = 0;
    double apart = 0;
    for (RunningLayer* layer : group) {
        const double fresh = layer->m_apartSeconds - std::exchange(layer->m_apartCounted, layer->m_apartSeconds);
        total += layer->m_computeSeconds + fresh;
        apart += layer->m_apartSeconds;
    }
    for (RunningLayer* layer : group)
        layer->m_computeSeconds = total * layer->m_apartSeconds / apart;
}

/// Calls to a split layer return before its work is done, so its strips time themselves.
double RunningLayer::accountStrips(Timeline* timeline, double start) {
    const std::vector<StripCost> before = std::exchange(stripCosts, m_split->costs());
    double longest = 0;
    for (std::size_t strip = 0; strip < before.size(); ++strip) {
        const double computed = stripCosts[strip].computeSeconds - before[strip].computeSeconds;
        const double waited = stripCosts[strip].waitSeconds - before[strip].waitSeconds;
        longest = std::max(longest, computed);
        if (!timeline)
            continue;
        const std::string device = site.layout.strips[strip].label();
        timeline->record({device, name, Activity::Compute, start, start + computed});
        timeline->record({device, "Halos of " + name, Activity::Wait, start + computed, start + computed + waited});
    }
    totalSeconds += longest;
    return start + longest;
}

double RunningLayer::account(Timeline* timeline, double start) {
    if (!m_joined)
        shareJoinedTime();
    std::map<const DeviceThread*, double> reached{{m_thread.get(), start}};
    double nestsEnd = start;
    for (RunningLayer* nest : m_nests) {
        double& time = reached.try_emplace(nest->m_thread.get(), start).first->second;
        time = nest->account(timeline, time);
        nestsEnd = std::max(nestsEnd, time);
    }
    if (m_split)
        return accountStrips(timeline, nestsEnd);
    double time = reached[m_thread.get()];
    const auto record = [&](const std::string& label, Activity activity, double seconds) {
        if (timeline && seconds > 0)
            timeline->record({site.device->info().id, label, activity, time, time + seconds});
        time += seconds;
    };
    totalSeconds += m_copySeconds + m_computeSeconds;
    record("Nests of " + name, Activity::Wait, nestsEnd - time);
    record("Seams of " + name, Activity::Copy, std::exchange(m_copySeconds, 0));
    record(name, Activity::Compute, std::exchange(m_computeSeconds, 0));
    return time;
}

void RunningLayer::read(const WaveView& view, std::vector<float>& values) {
    values.resize(view.size());
    WaveView own = view;
    if (!m_nests.empty())
        own.blank = nothing;
    with([&](WaveStage& stage) { stage.read(own, values); });
    for (RunningLayer* nest : m_nests)
        nest->paintOnto(own, values);
    if (!m_nests.empty() && !std::isnan(view.blank))
        std::ranges::replace_if(values, [](float value) { return std::isnan(value); }, view.blank);
}

void RunningLayer::paintOnto(const WaveView& parentView, std::vector<float>& values) {
    const CellWindow shown = overlap(parentView.window, m_nest->window);
    if (shown.size() == 0)
        return;
    WaveView view = parentView;
    view.stride = m_nest->ratio;
    view.window = {(shown.i - m_nest->window.i) * view.stride, (shown.j - m_nest->window.j) * view.stride,
                   shown.nx * view.stride, shown.ny * view.stride};
    std::vector<float> reduced;
    read(view, reduced);
    auto next = reduced.begin();
    for (int j = shown.j - parentView.window.j; next != reduced.end(); ++j)
        for (int i = shown.i - parentView.window.i; i < shown.i - parentView.window.i + shown.nx; ++i)
            view.reduce(
                *next++,
                values[static_cast<std::size_t>(j / parentView.stride) * parentView.width() + i / parentView.stride]);
}

} // namespace lamina::wave
