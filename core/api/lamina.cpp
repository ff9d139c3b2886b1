// The public interface, over core/session. Inside `api`, its own types hide the engine's types of the same names.

#include "core/api/lamina.h"

#include "core/device/devices.h"
#include "core/device/remote_devices.h"
#include "core/io/net/preprocessing_text.h"
#include "core/net/lowering/builder.h"
#include "core/net/runtime/engine.h"
#include "core/remote/hosts.h"
#include "core/run/run.h"
#include "core/session/net/blocks.h"
#include "core/session/net/boards.h"
#include "core/session/net/interpreter.h"
#include "core/session/net/plan.h"
#include "core/session/net/ports.h"
#include "core/session/net/presets.h"
#include "core/session/net/sample.h"
#include "core/session/scenario/files.h"
#include "core/session/wave/run.h"
#include "kernels/api/error.h"
#include "kernels/host/threads.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::api {
namespace {

namespace fs = std::filesystem;

/// Carries a watcher's exception past `guarded`, unchanged.
struct WatcherFailure {
    std::exception_ptr cause;
};

/// Lets none of the engine's exception types out.
template <class Action> auto guarded(Action action) try { return action(); } catch (const WatcherFailure& failure) {
    std::rethrow_exception(failure.cause);
} catch (const lamina::InputError& error) {
    throw InputError(error.what());
} catch (const std::bad_alloc&) {
    throw RunError("The computer ran out of memory.");
} catch (const std::exception& error) {
    throw RunError(error.what());
}

bool wantsMore(const Watcher& watcher, const lamina::Progress& progress) try {
    return watcher({progress.text, progress.fraction});
} catch (...) {
    throw WatcherFailure{std::current_exception()};
}

/// Returns the job's warnings.
std::vector<std::string> runWatched(std::shared_ptr<Job> job, const Watcher& watcher) {
    Run run(std::move(job));
    for (bool ended = !watcher; !ended;) {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        ended = run.ended();
        if (!wantsMore(watcher, run.context().progress.get())) {
            run.context().control.stop();
            break;
        }
    }
    run.wait();
    return run.context().warnings.drain();
}

lamina::Tensor checked(const Tensor& tensor) {
    if (std::ranges::any_of(tensor.shape, [](std::int64_t extent) { return extent < 0; }))
        throw lamina::InputError(fmt::format("A tensor of {} has a negative extent.", toString(tensor.shape)));
    net::checkShape(tensor.shape);
    if (const std::int64_t count = elementCount(tensor.shape); count != std::ssize(tensor.values))
        throw lamina::InputError(fmt::format("A tensor of {} needs {} values, but has {}.", toString(tensor.shape),
                                             count, tensor.values.size()));
    return {tensor.shape, tensor.values};
}

Item itemOf(const NetResult& result, const std::vector<std::string>& labels) {
    Item item{result.file, result.name, {}, result.error};
    for (const lamina::ClassScore& score : result.top)
        item.top.push_back({score.index, labelOf(labels, score.index), score.probability});
    return item;
}

Box boxOf(const vision::Box& found) {
    const auto& [x, y, width, height] = found.rect;
    Box box{found.index, found.label, found.score, x, y, width, height, {}, {}, found.mask.counts};
    for (const vision::Keypoint& corner : found.corners)
        box.corners.insert(box.corners.end(), {corner.x, corner.y});
    for (const vision::Keypoint& point : found.keypoints)
        box.keypoints.insert(box.keypoints.end(), {point.x, point.y, point.score});
    return box;
}

Findings findingsOf(const NetResult& result, const std::vector<std::string>& labels) {
    const vision::Findings& found = result.findings;
    Findings findings{itemOf(result, labels), result.framing.imageWidth, result.framing.imageHeight};
    std::ranges::transform(found.boxes, std::back_inserter(findings.boxes), boxOf);
    for (const vision::ClassShare& share : found.shares)
        findings.shares.push_back({share.index, share.label, share.fraction});
    if (found.task == Task::Depth)
        findings.depth = {found.depth.low, found.depth.high, found.depth.scale == vision::DepthScale::Metres};
    findings.embedding = found.embedding;
    return findings;
}

Analysis analyse(const NetPlan& plan, const std::vector<fs::path>& inputs, const fs::path& folder, bool outlines,
                 const Watcher& watcher) {
    NetSettings settings = plan.settings;
    settings.inputs = inputs;
    settings.outputFolder = folder;
    settings.outlines = outlines;
    const auto job = std::make_shared<NetJob>(plan.model, std::move(settings));
    Analysis analysis{.warnings = runWatched(job, watcher)};
    analysis.warnings.insert(analysis.warnings.begin(), plan.warnings.begin(), plan.warnings.end());
    analysis.finished = !job->summary.get().byRank.empty(); // Counted only at the end, after the files are written.
    for (const NetResult& result : job->results.drain()) {
        analysis.items.push_back(findingsOf(result, plan.settings.labels));
        if (analysis.task.empty() && result.error.empty())
            analysis.task = nameOf(result.findings.task);
    }
    return analysis;
}

/// From the report, since a run that finished earlier has left nothing else.
ScenarioResult resultOf(const std::string& report, std::vector<std::string> warnings) {
    const nlohmann::json json = nlohmann::json::parse(report);
    ScenarioResult result{json.at("status") == "finished", {}, std::move(warnings), report};
    for (const nlohmann::json& gauge : json.at("gauges")) {
        const auto number = [&](const char* key) {
            return gauge.contains(key) && gauge[key].is_number() ? std::optional(gauge[key].get<double>())
                                                                 : std::nullopt;
        };
        result.gauges.push_back({gauge.at("name").get<std::string>(), number("arrival_s"), number("max_m")});
    }
    return result;
}

ScenarioResult runScenario(const wave::Scenario& scenario, const WaveRequest& request, const Watcher& watcher) {
    const auto model = prepareWave(scenario, nullptr, request.placement);
    const auto job = std::make_shared<WaveRunJob>(model, request);
    std::vector<std::string> warnings = runWatched(job, watcher);
    warnings.insert(warnings.begin(), model->warnings.begin(), model->warnings.end());
    return resultOf(job->report(), std::move(warnings));
}

std::vector<Device> devicesOf(const std::vector<DeviceInfo>& infos) {
    std::vector<Device> found;
    found.reserve(infos.size());
    for (const DeviceInfo& info : infos)
        found.push_back({info.id, info.name, info.usable, info.reason});
    return found;
}

} // namespace

std::string version() {
    return LAMINA_VERSION;
}

void setThreads(int count) {
    guarded([&] { limitThreads(count); });
}

int threads() {
    return static_cast<int>(hostThreads());
}

std::vector<Device> devices() {
    return guarded([] { return devicesOf(listDevices()); });
}

std::vector<Device> connect(const std::string& host, const std::string& program) {
    return guarded([&] {
        if (!program.empty() || !remote::isAllowed(host))
            remote::allowHost({host, program.empty() ? remote::usualProgram : program});
        return devicesOf(devicesOn(host));
    });
}

struct [[gnu::visibility("hidden")]] Network::State {
    NetPlan plan;
    std::optional<net::Engine> engine; ///< For the tensors last given to `run`.
};

Network::Network(const fs::path& modelOrPlan) : m_state(std::make_unique<State>()) {
    m_state->plan = guarded([&] { return openPlan(modelOrPlan); });
}

Network::Network(Network&&) noexcept = default;
Network& Network::operator=(Network&&) noexcept = default;
Network::~Network() = default;

void Network::place(const std::vector<std::string>& rules) {
    NetPlan& plan = m_state->plan;
    plan.settings.placement = guarded([&] {
        remote::allowHostsIn(rules);
        return parsePlacement(rules, *plan.model);
    });
    m_state->engine.reset();
}

void Network::setBatch(int batch) {
    if (batch < 1)
        throw InputError("The batch must be at least 1.");
    m_state->plan.settings.batch = batch;
    m_state->plan.settings.autoBatch = false;
}

void Network::setPreset(const std::string& name) {
    guarded([&] { applyPreset(m_state->plan.settings.preprocessing, presetNamed(name)); });
}

void Network::setSize(int width, int height) {
    guarded([&] { io::setField(m_state->plan.settings.preprocessing, "size", io::sizeText({width, height})); });
}

void Network::setInput(const std::string& name, const fs::path& tensor) {
    NetPlan& plan = m_state->plan;
    guarded([&] { return readNamedInputs(*plan.model, {.namedInputs = {{name, tensor}}}); });
    plan.settings.namedInputs[name] = tensor;
}

void Network::setTask(const std::string& name) {
    m_state->plan.settings.results.task =
        guarded([&] { return name.empty() ? std::nullopt : std::optional(parseTask(name)); });
}

void Network::setThresholds(std::optional<double> minScore, std::optional<double> maxOverlap) {
    guarded([&] { checkResultSettings({.minScore = minScore, .maxOverlap = maxOverlap}); });
    m_state->plan.settings.results.minScore = minScore;
    m_state->plan.settings.results.maxOverlap = maxOverlap;
}

std::vector<std::vector<std::int64_t>> Network::inputShapes() const {
    std::vector<Shape> shapes;
    for (const PortInfo& input : m_state->plan.model->inputs)
        shapes.push_back(input.shape);
    return shapes;
}

std::vector<Tensor> Network::run(const std::vector<Tensor>& inputs) try {
    return guarded([&] {
        const NetModel& model = *m_state->plan.model;
        const NetSettings& settings = m_state->plan.settings;
        std::optional<net::Engine>& engine = m_state->engine;
        std::vector<lamina::Tensor> tensors;
        std::ranges::transform(inputs, std::back_inserter(tensors), checked);
        for (std::size_t input = 0; input < std::min(tensors.size(), model.inputs.size()); ++input)
            requireValuesFit(model, input, tensors[input], "A tensor");
        if (!engine || !engine->accepts(tensors)) {
            checkRunnable(model, settings);
            requireRealPlacement(settings);
            engine.emplace(model.source, tensors,
                           net::EngineOptions{.placement = settings.placement,
                                              .precision = settings.precision,
                                              .overlap = false,
                                              .kernels = settings.kernels});
        }
        std::vector<Tensor> outputs;
        for (lamina::Tensor& output : engine->run(tensors))
            outputs.push_back({std::move(output.shape), std::move(output.values)});
        return outputs;
    });
} catch (const RunError&) {
    m_state->engine.reset(); // Its device may be in any state.
    throw;
}

NetworkResult Network::runFiles(const std::vector<fs::path>& inputs, const fs::path& folder, const Watcher& watcher) {
    return guarded([&] {
        Analysis analysis = analyse(m_state->plan, inputs, folder, false, watcher);
        NetworkResult result{analysis.finished, {}, std::move(analysis.warnings)};
        for (Findings& findings : analysis.items)
            result.items.push_back(std::move(findings.item));
        return result;
    });
}

Analysis Network::analyseFiles(const std::vector<fs::path>& inputs, const fs::path& folder, const Watcher& watcher) {
    return guarded([&] { return analyse(m_state->plan, inputs, folder, true, watcher); });
}

struct [[gnu::visibility("hidden")]] Scenario::State {
    wave::Scenario scenario;
    Placement placement;
};

Scenario::Scenario(const fs::path& file) : m_state(std::make_unique<State>()) {
    m_state->scenario = guarded([&] { return openAsScenario(file); });
    place({});
}

Scenario::Scenario(Scenario&&) noexcept = default;
Scenario& Scenario::operator=(Scenario&&) noexcept = default;
Scenario::~Scenario() = default;

void Scenario::place(const std::vector<std::string>& rules) {
    m_state->placement = guarded([&] {
        remote::allowHostsIn(rules);
        return parsePlacement(rules, m_state->scenario.layers.size());
    });
}

ScenarioResult Scenario::run(const fs::path& folder, const Watcher& watcher) {
    return guarded([&] { return runScenario(m_state->scenario, {m_state->placement, folder}, watcher); });
}

ScenarioResult Scenario::resume(const fs::path& folder, const Watcher& watcher) {
    if (folder.empty())
        throw InputError("Name the folder of the run to resume.");
    return guarded([&] {
        return runScenario(m_state->scenario, {m_state->placement, folder, WaveRequest::Earlier::Resume}, watcher);
    });
}

ScenarioResult Scenario::overwrite(const fs::path& folder, const Watcher& watcher) {
    if (folder.empty())
        throw InputError("Name the folder whose results are to be replaced.");
    return guarded([&] {
        return runScenario(m_state->scenario, {m_state->placement, folder, WaveRequest::Earlier::Overwrite}, watcher);
    });
}

} // namespace lamina::api
