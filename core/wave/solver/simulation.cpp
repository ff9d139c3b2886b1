#include "core/wave/solver/simulation.h"

#include "core/device/devices.h"
#include "core/wave/solver/running_layer.h"
#include "core/wave/solver/strips/workers.h"
#include "core/wave/solver/surface_loads.h"
#include "core/wave/source/air_pressure.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

namespace lamina::wave {
namespace {

/// Few, so that a divergence is seen in its own layer before it has swamped the others.
constexpr int nestedWatchSteps = 16;

void checkMemory(const Setup& setup, const std::vector<const Device*>& devices) {
    std::map<const Device*, std::uint64_t> taken;
    for (std::size_t layer = 0; layer < devices.size(); ++layer) {
        if (!devices[layer])
            continue;
        const std::uint64_t bytes = deviceBytes(setup, layer);
        std::uint64_t& before = taken[devices[layer]];
        requireRoom(devices[layer]->info(), before, bytes, fmt::format("Layer \"{}\"", setup.layers[layer].name),
                    "layers");
        before += bytes;
    }
}

Layout wholeLayers(const Setup& setup, const std::vector<const Device*>& devices) {
    Layout layout;
    for (const Device* device : devices)
        layout.push_back({{{0, device->info().id, device->info().name, {0, setup.grid(layout.size()).ny}}}});
    return layout;
}

std::vector<const Device*> devicesOfWholeLayers(const Layout& layout) {
    std::vector<const Device*> devices;
    for (const LayerLayout& layer : layout)
        devices.push_back(layer.isWhole() ? &requireDevice(layer.strips.front().device) : nullptr);
    return devices;
}

} // namespace

Simulation::Simulation(const Setup& setup, const std::vector<const Device*>& devices, Timeline* timeline)
    : Simulation(setup, devices, wholeLayers(setup, devices), timeline, soleProcess()) {}

Simulation::Simulation(const Setup& setup, const Layout& layout, Timeline* timeline, Cluster& cluster)
    : Simulation(setup, devicesOfWholeLayers(layout), layout, timeline, cluster) {}

Simulation::Simulation(const Setup& setup, const std::vector<const Device*>& devices, const Layout& layout,
                       Timeline* timeline, Cluster& cluster)
    : m_air(setup.air), m_gauges(setup.gauges), m_stepSeconds(setup.stepSeconds), m_timeline(timeline) {
    assert(devices.size() == setup.layers.size() && setup.stepSeconds > 0);
    checkSetup(setup);
    checkMemory(setup, devices);
    if (cluster.size() > 1 || !std::ranges::all_of(layout, &LayerLayout::isWhole))
        m_workers = std::make_unique<StripWorkers>(cluster, layout);
    // Shoaling and focusing multiply a wave by tens; an instability multiplies it without end.
    m_divergenceMetres = 1000 * std::max(setup.amplitude(), 0.1F);
    m_loads = std::make_unique<SurfaceLoads>(setup);
    for (std::size_t index = 0; const LayerSetup& layer : setup.layers) {
        RunningLayer* parent = layer.nest ? m_layers[layer.nest->parent].get() : nullptr;
        m_layers.push_back(std::make_unique<RunningLayer>(
            setup, index, RunningLayer::Site{layout[index], devices[index], m_workers.get()}, parent,
            parent ? nullptr : m_loads->loadingFilter()));
        ++index;
    }
    m_firstRow = readGauges(0, 1);
}

Simulation::~Simulation() = default;

GaugeRows Simulation::advance(int steps) {
    assert(steps > 0 && steps <= longestBlock);
    const double start = m_timeline ? m_timeline->now() : 0;
    const int between = m_layers.size() > 1 ? nestedWatchSteps : steps;
    for (int left = steps; left > 0; left -= between)
        advanceAndWatch(std::min(left, between));
    for (const auto& layer : m_layers)
        layer->takeSamples(steps);
    m_layers.front()->account(m_timeline, start);
    m_timedSteps += steps;
    return readGauges(m_step - steps + 1, steps);
}

void Simulation::advanceAndWatch(int steps) {
    const double goodSeconds = seconds();
    for (const int end = m_step + steps; m_step < end;) {
        const int taken = std::min(end - m_step, m_loads->push(m_step, m_layers));
        m_layers.front()->advance(taken);
        m_step += taken;
    }
    for (const auto& layer : m_layers)
        layer->checkDivergence(m_divergenceMetres);
    const RunningLayer* culprit = nullptr;
    Divergence worst;
    for (const auto& layer : m_layers)
        if (const auto divergence = layer->findDivergence(); divergence && divergence->excess >= worst.excess) {
            culprit = layer.get();
            worst = *divergence;
        }
    if (!culprit)
        return;
    const Grid& grid = culprit->grid;
    throw RunError(fmt::format("The wave diverged in layer \"{}\" at column {}, row {} ({}), between {:g} and {:g} s. "
                               "Give a shorter time_step_s.",
                               culprit->name, worst.cell.i + 1, worst.cell.j + 1,
                               formatPosition(grid, {grid.lon(worst.cell.i), grid.lat(worst.cell.j)}), goodSeconds,
                               seconds()));
}

GaugeRows Simulation::readGauges(int firstStep, int steps) const {
    GaugeRows rows{firstStep, steps, {}};
    rows.metres.reserve(steps * m_gauges.size());
    std::vector<std::span<const float>> unread;
    for (const auto& layer : m_layers)
        unread.emplace_back(layer->samples);
    for (int step = 0; step < steps; ++step)
        for (const GaugeSite& gauge : m_gauges) {
            std::span<const float>& samples = unread[gauge.layer];
            rows.metres.push_back(gaugeLevel(gauge, samples));
            if (m_air && gauge.feelsAirAt)
                rows.metres.back() +=
                    static_cast<float>(m_air->at(*gauge.feelsAirAt, (firstStep + step) * m_stepSeconds));
            samples = samples.subspan(gauge.shares.size());
        }
    return rows;
}

void Simulation::read(std::size_t layer, const WaveView& view, std::vector<float>& values) {
    m_layers[layer]->read(view, values);
}

std::vector<float> Simulation::read(std::size_t layer, WaveField field, int threshold) {
    std::vector<float> values;
    read(layer, {.field = field, .window = m_layers[layer]->grid.whole(), .threshold = threshold}, values);
    return values;
}

VolumeBudget Simulation::volume() {
    VolumeBudget total;
    for (const auto& layer : m_layers)
        total.add(layer->with([](WaveStage& stage) { return stage.volume(); }));
    return total;
}

SimulationState Simulation::save() {
    SimulationState state{m_step};
    for (const auto& layer : m_layers)
        state.layers.push_back(layer->with([](WaveStage& stage) { return stage.save(); }));
    return state;
}

void Simulation::restore(const SimulationState& state) {
    if (state.layers.size() != m_layers.size() || state.step < 0)
        throw InputError("The saved state is of a run with other layers.");
    for (std::size_t index = 0; const auto& layer : m_layers)
        layer->with([&](WaveStage& stage) {
            stage.restore(std::int64_t{state.step} * layer->stepsPerTopStep, state.layers[index++]);
        });
    m_step = state.step;
}

std::vector<LayerCost> Simulation::costs() const {
    std::vector<LayerCost> costs;
    for (const auto& layer : m_layers)
        costs.push_back(
            {layer->site.layout.strips.front().device, layer->totalSeconds / std::max(m_timedSteps, 1), layer->bytes});
    return costs;
}

const std::vector<StripCost>& Simulation::stripCosts(std::size_t layer) const {
    return m_layers[layer]->stripCosts;
}

} // namespace lamina::wave
