#include "core/session/ensemble/member_workers.h"

#include "core/device/auto_device.h"
#include "core/device/devices.h"
#include "core/map/products.h"
#include "core/session/wave/summary.h"
#include "core/wave/ensemble/rupture.h"
#include "core/wave/solver/predictor.h"
#include "kernels/host/host.h"
#include "kernels/host/threads.h"

#include <fmt/core.h>

#include <utility>

namespace lamina {
namespace {

using namespace wave;
using Permit = RunControl::Permit;

/// What a member takes of the host's memory for each cell while its source is made.
constexpr std::size_t hostBytesPerCell = 40;
/// How long a member may take to notice a request to stop.
constexpr double blockSeconds = 0.25;

std::size_t usualWorkers(const WaveModel& model, const Device& device, std::size_t devices) {
    const std::size_t most = device.info().capabilities.concurrentMembers;
    if (most == 1)
        return 1;
    std::uint64_t cells = 0;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        cells += model.grid(layer).size();
    return std::max<std::size_t>(std::min({most, hostThreads() / devices, roomOn(device) / 2 / deviceBytes(model.setup),
                                           hostMemoryBytes() / 4 / (devices * cells * hostBytesPerCell)}),
                                 1);
}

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

class MemberWorkers::Worker {
public:
    Worker(MemberWorkers& workers, const Device& device, FirstLoad& firstLoad)
        : m_workers(workers), m_baseModel(*workers.m_model.baseModel), m_control(workers.m_context.control),
          m_reusingDevice(device, workers.m_layers), m_devices(m_baseModel.layers.size(), &m_reusingDevice),
          m_firstLoad(firstLoad) {}

    void run() {
        while ((m_permit = m_control.await()) != Permit::Stop) {
            const std::optional<int> member = m_workers.m_queue.take();
            if (!member)
                return;
            MemberOutcome outcome{{.figures = {.member = *member}, .device = m_reusingDevice.info().id}};
            try {
                if (!compute(outcome))
                    return;
            } catch (const InputError& error) {
                blame(outcome, error.what());
            } catch (const RunError& error) {
                requireSoundDevice();
                blame(outcome, error.what());
            }
            m_workers.m_queue.deliver(outcome);
        }
    }

private:
    static void blame(MemberOutcome& outcome, const char* why) {
        outcome.record.figures.failed = 1;
        outcome.record.message = why;
        outcome.maps.clear();
    }

    /// A device that cannot step a calm sea would fail every member that is left.
    void requireSoundDevice() {
        m_reusingDevice.releaseMemory();
        Simulation(m_baseModel.setup, m_devices).advance(1);
    }

    [[nodiscard]] std::shared_ptr<const WaveModel> prepare(MemberRecord& record) const {
        const ScopedSpan span(m_workers.m_context.timeline, record.device, "Source", Activity::Prepare);
        const std::shared_ptr<const WaveModel> model =
            prepareWave(m_workers.m_model.scenarioOf(record.figures.member), &m_baseModel,
                        Placement(m_devices.size(), {{record.device}}));
        if (!model->faults.empty()) {
            const LonLat centre = ruptureCentre(model->faults, model->scenario.coordinates);
            record.figures.magnitude = momentMagnitude(model->faults);
            record.figures.east = centre.lon;
            record.figures.north = centre.lat;
        }
        if (!model->whyNotRunnable.empty())
            throw InputError(model->whyNotRunnable);
        for (const std::string& warning : model->warnings)
            if (record.message.empty() && std::ranges::count(m_baseModel.warnings, warning) == 0)
                record.message = warning;
        return model;
    }

    /// False if the run is to stop. A single step of the run is a whole member.
    bool advanceToEnd(Simulation& simulation, const WaveModel& model, WaveSummary& summary) {
        summary.include(model, simulation.firstRow());
        while (simulation.step() < model.steps) {
            if (m_permit == Permit::Run)
                m_permit = m_control.await();
            if (m_control.stopRequested())
                return false;
            const Stopwatch watch;
            summary.include(
                model, simulation.advance(simulation.nextBlock(std::min(m_block, model.steps - simulation.step()))));
            if (2 * watch.seconds() < blockSeconds)
                m_block = std::min(2 * m_block, Simulation::longestBlock);
        }
        return true;
    }

    bool compute(MemberOutcome& outcome) {
        MemberRecord& record = outcome.record;
        Stopwatch watch;
        const std::shared_ptr<const WaveModel> model = prepare(record);
        record.figures.sourceSeconds = watch.seconds();
        watch.restart();

        const ScopedSpan span(m_workers.m_context.timeline, record.device, model->title(), Activity::Compute);
        const int loads = m_reusingDevice.loads();
        std::optional<Simulation> simulation;
        // The first on a device may time its kernels, which others would disturb.
        if (const std::scoped_lock lock(m_firstLoad.mutex); !std::exchange(m_firstLoad.done, true))
            simulation.emplace(model->setup, m_devices);
        if (!simulation)
            simulation.emplace(model->setup, m_devices);
        record.figures.loads = m_reusingDevice.loads() - loads;
        WaveSummary summary;
        if (!advanceToEnd(*simulation, *model, summary))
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

    MemberWorkers& m_workers;
    const WaveModel& m_baseModel;
    RunControl& m_control;
    ReusingDevice m_reusingDevice;
    std::vector<const Device*> m_devices;
    FirstLoad& m_firstLoad;
    Permit m_permit = Permit::Run;
    int m_block = 1;
};

std::vector<const Device*> ensembleDevices(const std::vector<std::string>& names, bool oneOfSeveralRanks,
                                           const WaveModel& layers, Feed<std::string>& warnings) {
    std::vector<const Device*> devices;
    for (const std::string& name : names) {
        if (name == "auto")
            continue;
        if (name.find_first_of("=/") != std::string::npos)
            throw InputError(fmt::format("Each member of an ensemble runs whole on one device, so \"{}\" must be just "
                                         "a device. Give --place once for each.",
                                         name));
        for (const std::string& id : parseDevice(name).devices) {
            const Device& device = requireDevice(id);
            if (!device.info().capabilities.runsWaves)
                throw InputError(fmt::format("{} cannot run waves.", id));
            if (std::ranges::count(devices, &device) == 0)
                devices.push_back(&device);
        }
    }
    if (!devices.empty())
        return devices;
    for (const Device* gpu : autoGpus()) {
        if (oneOfSeveralRanks && !devices.empty())
            break;
        if (roomOn(*gpu) > deviceBytes(layers.setup) * (layers.scenario.physics() == Physics::Auto ? 3 : 2) /
                               2) // A member may disperse.
            devices.push_back(gpu);
        else
            warnings.push(describeLackOfRoom(*gpu));
    }
    return devices.empty() ? std::vector{&requireDevice("cpu")} : devices;
}

MemberWorkers::MemberWorkers(const EnsembleModel& model, const std::vector<const Device*>& devices, int perDevice,
                             MemberQueue& queue, RunContext& context)
    : m_model(model), m_queue(queue), m_context(context) {
    for (std::size_t layer = 0; layer < model.baseModel->layers.size(); ++layer)
        m_layers.push_back(stillLayer(*model.baseModel, layer));
    for (const Device* device : devices) {
        const std::size_t workers = perDevice > 0 ? perDevice : usualWorkers(*model.baseModel, *device, devices.size());
        const auto work = [this, device, threads = hostThreads() / (workers * devices.size()),
                           &firstLoad = m_firstLoads.emplace_back()] {
            try {
                useHostThreads(threads);
                device->adoptThread();
                Worker(*this, *device, firstLoad).run();
            } catch (const std::exception& error) {
                const bool memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
                m_failure.set(memory ? "There is not enough memory for the ensemble." : error.what());
                m_context.control.stop();
            }
            --m_working;
        };
        for (std::size_t worker = 0; worker < workers; ++worker) {
            ++m_working;
            try {
                m_threads.emplace_back(work);
            } catch (const std::exception&) {
                m_context.control.stop(); // The destructor, which would end the others, is not called.
                throw;
            }
        }
    }
}

MemberWorkers::~MemberWorkers() {
    if (working())
        m_context.control.stop();
}

} // namespace lamina
