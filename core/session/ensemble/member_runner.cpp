#include "core/session/ensemble/member_runner.h"

#include "core/device/auto_device.h"
#include "core/map/products.h"
#include "core/wave/ensemble/rupture.h"
#include "core/wave/solver/predictor.h"
#include "kernels/host/host.h"
#include "kernels/host/threads.h"

#include <utility>

namespace lamina {
namespace {

using namespace wave;
using Permit = RunControl::Permit;

/// What a member takes of the host's memory for each cell while its source is made.
constexpr std::size_t hostBytesPerCell = 40;
/// How long a member may take to notice a request to stop.
constexpr double blockSeconds = 0.25;

StillLayer stillLayer(const WaveModel& model, std::size_t index) {
    const Layer& layer = model.scenario.layers[index];
    const double shallowest =
        model.wetsAndDries(index) ? layer.wallDepthMetres.value_or(-HUGE_VAL) : layer.minDepthMetres;
    StillLayer still{model.grid(index), model.layers[index].relief->elevation, static_cast<float>(shallowest)};
    // Initial states compare with the double, so the float must not lie above it.
    if (still.shallowest > shallowest)
        still.shallowest = std::nextafter(still.shallowest, -INFINITY);
    for (float& depth : still.depth)
        depth = static_cast<float>(model.scenario.tideMetres) - depth;
    return still;
}

double highestOf(const std::vector<float>& heights, double highest) {
    float most = std::isnan(highest) ? -INFINITY : static_cast<float>(highest);
    for (const float height : heights)
        most = height > most ? height : most;
    return std::isinf(most) ? MemberRecord::none : most;
}

} // namespace

std::vector<StillLayer> stillLayers(const WaveModel& baseModel) {
    std::vector<StillLayer> layers;
    while (layers.size() < baseModel.layers.size())
        layers.push_back(stillLayer(baseModel, layers.size()));
    return layers;
}

std::size_t usualWorkers(const WaveModel& baseModel, const Device& device, std::size_t devices) {
    const std::size_t most = device.info().capabilities.concurrentMembers;
    if (most == 1)
        return 1;
    std::uint64_t cells = 0;
    for (std::size_t layer = 0; layer < baseModel.layers.size(); ++layer)
        cells += baseModel.grid(layer).size();
    return std::max<std::size_t>(
        std::min({most, hostThreads() / devices, roomOn(device) / 2 / deviceBytes(baseModel.setup),
                  hostMemoryBytes() / 4 / (devices * cells * hostBytesPerCell)}),
        1);
}

void blame(MemberOutcome& outcome, const char* why) {
    outcome.record.figures.failed = 1;
    outcome.record.message = why;
    outcome.maps.clear();
}

MemberRunner::MemberRunner(const WaveModel& baseModel, std::span<const StillLayer> layers, const Device& device,
                           FirstLoad& firstLoad)
    : m_baseModel(baseModel), m_reusingDevice(device, layers), m_devices(baseModel.layers.size(), &m_reusingDevice),
      m_firstLoad(firstLoad) {}

std::optional<MemberOutcome> MemberRunner::run(int member, const Prepare& prepare, RunContext& context, Permit permit) {
    m_permit = permit;
    MemberOutcome outcome{{.figures = {.member = member}, .device = m_reusingDevice.info().id}};
    try {
        if (!compute(outcome, prepare, context))
            return std::nullopt;
    } catch (const InputError& error) {
        blame(outcome, error.what());
    } catch (const RunError& error) {
        requireSoundDevice();
        blame(outcome, error.what());
    }
    return outcome;
}

/// A device that cannot step a calm sea would fail every member that is left.
void MemberRunner::requireSoundDevice() {
    m_reusingDevice.releaseMemory();
    Simulation(m_baseModel.setup, m_devices).advance(1);
}

void MemberRunner::describe(const WaveModel& model, MemberRecord& record) const {
    if (!model.faults.empty()) {
        const LonLat centre = ruptureCentre(model.faults, model.scenario.coordinates);
        record.figures.magnitude = momentMagnitude(model.faults);
        record.figures.east = centre.lon;
        record.figures.north = centre.lat;
    }
    if (!model.whyNotRunnable.empty())
        throw InputError(model.whyNotRunnable);
    for (const std::string& warning : model.warnings)
        if (record.message.empty() && std::ranges::count(m_baseModel.warnings, warning) == 0)
            record.message = warning;
}

/// False if the run is to stop. A single step of the run is a whole member.
bool MemberRunner::advanceToEnd(Simulation& simulation, const WaveModel& model, WaveSummary& summary,
                                RunControl& control) {
    summary.include(model, simulation.firstRow());
    while (simulation.step() < model.steps) {
        if (m_permit == Permit::Run)
            m_permit = control.await();
        if (control.stopRequested())
            return false;
        const Stopwatch watch;
        summary.include(model,
                        simulation.advance(simulation.nextBlock(std::min(m_block, model.steps - simulation.step()))));
        if (2 * watch.seconds() < blockSeconds)
            m_block = std::min(2 * m_block, Simulation::longestBlock);
    }
    return true;
}

bool MemberRunner::compute(MemberOutcome& outcome, const Prepare& prepare, RunContext& context) {
    MemberRecord& record = outcome.record;
    Stopwatch watch;
    const std::shared_ptr<const WaveModel> model = [&] {
        const ScopedSpan span(context.timeline, record.device, "Source", Activity::Prepare);
        return prepare(Placement(m_devices.size(), {{record.device}}));
    }();
    describe(*model, record);
    record.figures.sourceSeconds = watch.seconds();
    watch.restart();

    const ScopedSpan span(context.timeline, record.device, model->title(), Activity::Compute);
    const int loads = m_reusingDevice.loads();
    std::optional<Simulation> simulation;
    if (const std::scoped_lock lock(m_firstLoad.mutex); !std::exchange(m_firstLoad.done, true))
        simulation.emplace(model->setup, m_devices);
    if (!simulation)
        simulation.emplace(model->setup, m_devices);
    record.figures.loads = m_reusingDevice.loads() - loads;
    WaveSummary summary;
    if (!advanceToEnd(*simulation, *model, summary, context.control))
        return false;
    for (const GaugeSummary& gauge : summary.gauges) {
        record.gaugeHeights.push_back(static_cast<float>(gauge.highest.metres));
        record.gaugeArrivals.push_back(static_cast<float>(gauge.arrivalSeconds.value_or(MemberRecord::none)));
    }
    for (std::size_t layer = 0; layer < model->layers.size(); ++layer) {
        std::vector<std::vector<float>>& maps = outcome.maps.emplace_back();
        for (const WaveMap& map : mapsOf(*model, layer))
            maps.push_back(readMap(*simulation, *model, layer, map));
        record.figures.highestMetres = highestOf(maps.front(), record.figures.highestMetres);
        if (record.message.empty() && model->wetsAndDries(layer))
            record.message =
                describeFloodAtEdge(*model, layer, {maps.front(), model->setup.layers[layer].initial->depth});
    }
    record.figures.waveSeconds = watch.seconds();
    return true;
}

} // namespace lamina
