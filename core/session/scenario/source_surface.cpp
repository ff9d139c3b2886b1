#include "core/session/scenario/source_surface.h"

#include "core/wave/setup/arrival_floor.h"
#include "core/wave/setup/source_filter.h"

#include <algorithm>

namespace lamina {
namespace {

using namespace wave;

/// Of the highest motion. What is fainter is not filtered: the remainder of all motions covers the whole layer.
constexpr float faintMotion = 0.01F;

const std::vector<float>& liftOf(const FloorMotion& motion) {
    return motion.surface.empty() ? motion.ground : motion.surface;
}

/// For how long some part of the floor moves, other than a landslide.
double movingSeconds(const WaveModel& model) {
    std::vector<std::pair<double, double>> spans;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        for (std::size_t index = 0; const FloorMotion& motion : model.setup.layers[layer].motions)
            // The faint remainder of the others spans the pauses between them.
            if (const std::size_t count = model.setup.layers[layer].motions.size();
                !model.layers[layer].isSlide(index++) &&
                (index < count || count == 1 || motion.window != model.grid(layer).whole()))
                spans.emplace_back(motion.startSeconds, motion.startSeconds + motion.riseSeconds);
    std::ranges::sort(spans);
    double seconds = 0;
    double reached = 0;
    for (const auto& [start, end] : spans) {
        seconds += std::max(end - std::max(start, reached), 0.0);
        reached = std::max(reached, end);
    }
    return seconds;
}

} // namespace

void fitSourceToCells(WaveModel& model, std::size_t layer, InitialState& initial, GroundMotion::Parts& parts) {
    const CellWindow whole = initial.grid.whole();
    const std::vector<CellWindow> nests = model.setup.nestsIn(layer);
    const bool periodic = model.setup.isPeriodic(layer);
    std::vector<float> peaks(parts.later.size());
    std::ranges::transform(parts.later, peaks.begin(),
                           [](const FloorMotion& motion) { return peakOf(liftOf(motion)); });
    const float highestMotion = peakOf(peaks);
    const float highestTotal = peaks.empty() && !model.wetsAndDries(layer) ? 0 : peakOf(parts.total);

    // A floor that goes back to where it was is judged by its highest motion.
    if (10 * highestTotal < highestMotion) {
        const FloorMotion& motion = parts.later[std::ranges::max_element(peaks) - peaks.begin()];
        model.layers[layer].resolution = resolutionOf(initial, nests, periodic, motion.window, liftOf(motion));
    } else {
        model.layers[layer].resolution = resolutionOf(initial, nests, periodic, whole, parts.total);
    }
    if (model.setup.numerics != Numerics::Usual)
        return;

    const SourceFilter filter(initial, nests, periodic, std::max(highestMotion, highestTotal));
    for (std::size_t index = 0; index < peaks.size(); ++index)
        if (peaks[index] > faintMotion * highestMotion)
            filter.apply(parts.later[index]).addTo(whole, parts.total);
    const SourceFilter::Change change = filter.changeOf(whole, parts.surface);
    change.addTo(whole, initial.surface);
    change.addTo(whole, parts.total);
}

void findArrivalFloors(WaveModel& model, const WaveModel* earlier) {
    Source withoutSlide = model.scenario.source;
    withoutSlide.landslide.reset();
    withoutSlide.pressure.reset();
    withoutSlide.pressureFrames.clear();
    if (model.setup.numerics != Numerics::Usual || withoutSlide.empty())
        return;
    if (earlier && earlier->setup.tracking.arrivalThresholds == model.setup.tracking.arrivalThresholds &&
        std::ranges::equal(model.layers, earlier->layers, {}, &WaveLayer::displacement, &WaveLayer::displacement)) {
        for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
            model.setup.layers[layer].arrivalFloor = earlier->setup.layers[layer].arrivalFloor;
        return;
    }
    // A landslide shifts nothing beyond itself, and its wave is far lower than it is thick.
    std::vector<std::vector<float>> lessSlide(model.layers.size());
    std::vector<std::span<const float>> shifts;
    for (std::size_t index = 0; const WaveLayer& layer : model.layers) {
        std::vector<float>& shift = lessSlide[index];
        if (model.scenario.source.landslide)
            shift = *layer.displacement;
        for (std::size_t step = layer.slideMotions.first; step < layer.slideMotions.second; ++step) {
            const FloorMotion& motion = model.setup.layers[index].motions[step];
            SourceFilter::Change undone{motion.window, liftOf(motion)};
            std::ranges::transform(undone.metres, undone.metres.begin(), std::negate());
            undone.addTo(model.grid(index).whole(), shift);
        }
        shifts.emplace_back(shift.empty() ? *layer.displacement : shift);
        ++index;
    }
    setArrivalFloors(model.setup, shifts, movingSeconds(model));
}

} // namespace lamina
