#include "core/session/wave/summary.h"

#include "core/wave/setup/arrival_floor.h"
#include "core/wave/setup/ground_rise.h"

#include <algorithm>
#include <cmath>

namespace lamina {

namespace {

using namespace wave;

/// How far the moving floor alone has lifted the water at a gauge.
double liftedBy(const Setup& setup, const GaugeSite& site, double seconds) {
    double metres = 0;
    for (const FloorMotion& motion : setup.layers[site.layer].motions)
        if (seconds > motion.startSeconds)
            metres += std::min((seconds - motion.startSeconds) / motion.riseSeconds, 1.0) * liftAt(motion, site);
    return metres;
}

/// As the kernels decide it for a cell. A gauge that starts dry has the wave when it is wet.
bool hasArrived(const WaveModel& model, const GaugeSite& site, double firstMetres, Sample sample) {
    const double threshold = model.scenario.arrivalThresholdsMetres.front();
    if (std::isnan(firstMetres))
        return true;
    if (std::abs(sample.metres) < threshold)
        return false;
    if (model.setup.numerics == Numerics::Usual)
        return std::abs(sample.metres) >= arrivalFloorAt(model.setup, site);
    return std::abs(sample.metres - (firstMetres + liftedBy(model.setup, site, sample.seconds))) >= threshold;
}

} // namespace

void WaveSummary::include(const WaveModel& model, const GaugeRows& rows) {
    gauges.resize(model.setup.gauges.size());
    crests.resize(gauges.size());
    asRecorded.resize(gauges.size());
    auto metres = rows.metres.begin();
    for (int step = rows.firstStep; step < rows.firstStep + rows.steps; ++step)
        for (std::size_t index = 0; index < gauges.size(); ++index) {
            GaugeSummary& gauge = gauges[index];
            const Sample sample{step * model.setup.stepSeconds, *metres++};
            crests[index].add(sample);
            if (index < model.observed.size() && !model.observed[index].empty()) {
                const Sample recorded{sample.seconds, sample.metres - model.recordZero(index, sample.seconds)};
                asRecorded[index].crest.add(recorded);
                if (recorded.metres > asRecorded[index].highest.metres)
                    asRecorded[index].highest = recorded;
            }
            if (step == 0)
                gauge = {sample.metres, sample, sample};
            if (std::isnan(sample.metres))
                continue;
            if (!(sample.metres <= gauge.highest.metres))
                gauge.highest = sample;
            if (!(sample.metres >= gauge.lowest.metres))
                gauge.lowest = sample;
            if (!gauge.arrivalSeconds && hasArrived(model, model.setup.gauges[index], gauge.firstMetres, sample))
                gauge.arrivalSeconds = sample.seconds;
        }
    steps = rows.firstStep + rows.steps - 1;
}

double WaveSummary::floodedSquareMetres() const {
    double area = 0;
    for (const WaveLayerSummary& layer : layers)
        area += layer.floodedSquareMetres;
    return area;
}

std::optional<RunUp> WaveSummary::highestRunUp() const {
    Inundation all;
    for (const WaveLayerSummary& layer : layers)
        if (layer.highestRunUp)
            all.runUps.push_back(*layer.highestRunUp);
    return all.highest();
}

std::vector<std::string> WaveSummary::devices() const {
    std::vector<std::string> ids;
    for (const WaveLayerSummary& layer : layers)
        for (const Strip& strip : layer.layout.strips)
            if (std::ranges::count(ids, strip.device) == 0)
                ids.push_back(strip.device);
    return ids;
}

double WaveSummary::gigacellsPerSecond(const WaveModel& model) const {
    double cells = 0;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        cells += static_cast<double>(model.grid(layer).size()) * model.setup.stepsPerTopStep(layer);
    return steps > resumedAtStep ? cells * (steps - resumedAtStep) / computeSeconds / 1e9 : 0;
}

Performance WaveSummary::performance(const WaveModel& model) const {
    const int timed = std::max(steps - resumedAtStep, 1);
    Performance measured{.latencySeconds = computeSeconds / timed, .periodSeconds = computeSeconds / timed};
    const auto charge = [&](const std::string& id, double seconds, std::uint64_t bytes) {
        auto device = std::ranges::find(measured.devices, id, &DevicePerformance::id);
        if (device == measured.devices.end())
            device = measured.devices.insert(device, {id});
        device->busySeconds += seconds;
        device->memoryBytes += bytes;
    };
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
        const std::vector<Strip>& strips = layers[layer].layout.strips;
        if (layers[layer].strips.empty())
            charge(strips.front().device, layers[layer].stepSeconds, deviceBytes(model.setup, layer));
        for (std::size_t index = 0; const StripCost& cost : layers[layer].strips) {
            const Strip& strip = strips[index++];
            const double seconds = cost.computeSeconds / timed;
            charge(strip.label(), seconds, cost.memoryBytes);
            measured.strips.push_back(
                {layer, strip.label(), strip.rows.first, strip.rows.end, seconds, cost.memoryBytes});
        }
    }
    return measured;
}

} // namespace lamina
