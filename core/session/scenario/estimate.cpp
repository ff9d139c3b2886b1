#include "core/session/scenario/estimate.h"

#include "core/device/devices.h"
#include "core/map/products.h"
#include "core/session/scenario/machines.h"
#include "core/wave/solver/predictor.h"
#include "core/wave/solver/step_model.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {

WaveEstimate estimateWave(const WaveModel& model, int replayFrames) {
    constexpr std::uint64_t hostFields = 6; // Relief, depth, uplift, displacement, and two on their way to the disk.
    constexpr std::uint64_t fileBytes = 16 << 10;       // Of headers and indices.
    constexpr std::uint64_t readingBytes = 12;          // As text.
    constexpr std::uint64_t programBytes = 200'000'000; // With its libraries, and the buffers of its writers.
    const std::uint64_t snapshots = model.snapshotSteps > 0 ? model.steps / model.snapshotSteps + 2 : 0;
    WaveEstimate estimate{.hostBytes = programBytes,
                          .diskBytes =
                              fileBytes + readingBytes * (model.steps + 1) * (model.scenario.gauges.size() + 1)};
    std::uint64_t cells = 0;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
        const Grid& grid = model.grid(layer);
        const std::uint64_t field = grid.size() * sizeof(float);
        const std::uint64_t maps = mapsOf(model, layer).size();
        cells += grid.size();
        estimate.deviceBytes += wave::deviceBytes(model.setup, layer);
        estimate.hostBytes += hostFields * field;
        for (const FloorMotion& motion : model.setup.layers[layer].motions)
            estimate.hostBytes += (motion.ground.size() + motion.surface.size()) * sizeof(float);
        // netCDF stores whole squares of cells. Each map is there, and in a GeoTIFF; the depth is with the snapshots.
        const auto padded = [](std::uint64_t cells) { return cells <= 256 ? cells : (cells + 255) / 256 * 256; };
        const std::uint64_t stored = padded(grid.nx) * padded(grid.ny) * sizeof(float);
        estimate.snapshotBytes += snapshots * stored;
        estimate.diskBytes += (snapshots + maps + 1) * stored + maps * field + (maps + 4) * fileBytes;
    }
    // The replay has the relief, and about a byte for each value of a rough sea.
    estimate.diskBytes +=
        2 * cells + std::min<std::uint64_t>(cells, io::mostReplayValues) * std::min(replayFrames, model.steps);
    return estimate;
}

WaveTimeEstimate estimateWaveTime(const WaveModel& model, const Placement& placement) {
    WaveTimeEstimate estimate;
    if (const std::string host = hostOfRun(placement); !host.empty()) {
        const Performance step = wave::StepModel(model.setup, waveSpeedsOn(host)).predict(placement);
        if (!step.problem.empty())
            throw InputError(step.problem);
        for (const DevicePerformance& device : step.devices)
            estimate.devices.push_back(device.id);
        estimate.seconds = step.periodSeconds * model.steps;
        return estimate;
    }
    std::vector speeds{wave::measureSpeed(requireDevice("cpu"))}; // The model of a step always asks for it.
    Placement resolved;
    for (const wave::LayerLayout& layer : wave::planLayout(model.setup, placement)) {
        resolved.emplace_back();
        for (const wave::Strip& strip : layer.strips) {
            resolved.back().devices.push_back(strip.device);
            if (std::ranges::count(estimate.devices, strip.device) > 0)
                continue;
            estimate.devices.push_back(strip.device);
            if (strip.device != speeds.front().device.id)
                speeds.push_back(wave::measureSpeed(requireDevice(strip.device)));
        }
    }
    estimate.timedWhileBusy = std::ranges::any_of(speeds, [&](const wave::DeviceSpeed& speed) {
        return speed.timedWhileBusy && std::ranges::count(estimate.devices, speed.device.id) > 0;
    });
    const Performance step = wave::StepModel(model.setup, std::move(speeds)).predict(resolved);
    if (!step.problem.empty())
        throw InputError(step.problem);
    estimate.seconds = step.periodSeconds * model.steps;
    return estimate;
}

WaveModel withLongWaves(WaveModel model) {
    model.setup.loading = false;
    for (wave::LayerSetup& layer : model.setup.layers)
        layer.terms.dispersion = layer.terms.secondOrder = false;
    planSteps(model.setup, model.scenario.stepSeconds);
    model.steps = static_cast<int>(std::ceil(model.scenario.durationSeconds / model.setup.stepSeconds));
    return model;
}

std::string roughBytes(std::uint64_t bytes) {
    auto size = static_cast<double>(bytes) / 1000;
    const char* unit = "kMGTP";
    for (; size >= 995 && unit[1] != 0; ++unit)
        size /= 1000;
    return fmt::format("{:.{}f} {}B", size, size < 9.95 ? 1 : 0, *unit);
}

std::string roughDuration(double seconds) {
    return seconds < 1 ? "under a second" : "about " + wave::formatDuration(std::round(seconds));
}

} // namespace lamina
