#include "core/wave/setup/ground_rise.h"

#include <cmath>
#include <map>

namespace lamina::wave {
namespace {

/// Rounded as the gauge's level is, so that the two cancel.
double firstRiseAt(const WaveModel& model, const GaugeSite& site) {
    const InitialState& initial = *model.setup.layers[site.layer].initial;
    const Source& source = model.scenario.source;
    const bool liftsSeaAlone = !source.surface.empty() && !source.surfaceMovesGround;
    std::vector<float> rises;
    for (const GaugeSite::Share& share : site.shares) {
        const std::size_t cell = initial.grid.index(share.cell);
        const float before =
            static_cast<float>(model.scenario.tideMetres) - model.layers[site.layer].relief->elevation[cell];
        rises.push_back(initial.isWet(cell) && !liftsSeaAlone ? initial.surface[cell] : before - initial.depth[cell]);
    }
    return gaugeLevel(site, rises);
}

} // namespace

double liftAt(const FloorMotion& motion, const GaugeSite& site) {
    const std::vector<float>& rise = motion.surface.empty() ? motion.ground : motion.surface;
    double metres = 0;
    for (const auto& [cell, weight] : site.shares)
        if (const CellWindow& window = motion.window; window.contains(cell))
            metres += weight * rise[static_cast<std::size_t>(cell.j - window.j) * window.nx + cell.i - window.i];
    return metres;
}

std::vector<Sample> groundRiseAt(const WaveModel& model, const GaugeSite& site) {
    const double step = model.setup.stepSeconds;
    if (!site.records() || step == 0)
        return {};
    const std::vector<FloorMotion>& motions = model.setup.layers[site.layer].motions;
    std::map<double, double> changesOfRate;
    for (std::size_t index = 0; index < motions.size(); ++index) {
        const FloorMotion& motion = motions[index];
        const double lift = model.layers[site.layer].isSlide(index) ? 0 : liftAt(motion, site);
        if (lift == 0)
            continue;
        const bool jumps = motion.riseSeconds <= 0;
        const double start =
            std::max(jumps ? step * std::ceil(motion.startSeconds / step - 1e-6) : motion.startSeconds, 0.0);
        const double end = jumps || motion.startSeconds + motion.riseSeconds <= start
                               ? start + step
                               : motion.startSeconds + motion.riseSeconds;
        changesOfRate[start] += lift / (end - start);
        changesOfRate[end] -= lift / (end - start);
    }
    std::vector<Sample> corners{{0, firstRiseAt(model, site)}};
    double rate = 0;
    for (const auto& [seconds, change] : changesOfRate) {
        if (const Sample last = corners.back(); seconds > last.seconds)
            corners.push_back({seconds, last.metres + rate * (seconds - last.seconds)});
        rate += change;
    }
    return corners;
}

} // namespace lamina::wave
