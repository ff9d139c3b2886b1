#include "core/session/scenario/edits/faults.h"
#include "core/session/scenario/problems/finders.h"
#include "core/wave/geo/bearing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;
using Level = WaveProblem::Level;
using Kind = ScenarioPart::Kind;

constexpr float leastWaveMetres = 1e-4F;

/// The part of a plane, seen from above, that is nearest to the first layer's middle.
LonLat nearestPart(const WaveModel& model, const Fault& fault) {
    const Grid& grid = model.grid();
    const LonLat centre = faultCentre(fault, grid.coordinates);
    const Bearing to = bearingOf(grid.coordinates, centre, {grid.lon(grid.nx / 2.0), grid.lat(grid.ny / 2.0)});
    const double angle = (to.azimuth - fault.strike) * radiansPerDegree;
    const double halfLength = 500 * fault.lengthKm;
    const double halfWidth = 500 * fault.widthKm * std::abs(std::cos(fault.dip * radiansPerDegree));
    const double along = std::clamp(to.metres * std::cos(angle), -halfLength, halfLength);
    const double across = std::clamp(to.metres * std::sin(angle), -halfWidth, halfWidth);
    return travelOn(grid.coordinates, centre,
                    {fault.strike + std::atan2(across, along) / radiansPerDegree, std::hypot(along, across)});
}

/// Whether its position or a corner passes, or that part: a plane may be larger than the layer.
template <class Test> bool touches(const WaveModel& model, const Fault& fault, Test test) {
    return test(fault.position) || test(nearestPart(model, fault)) ||
           std::ranges::any_of(faultOutline(fault, model.scenario.coordinates), test);
}

bool isOutside(const WaveModel& model, const Fault& fault) {
    return !touches(model, fault, [&](LonLat point) { return contains(model.grid(), point); });
}

bool isUnderLand(const WaveModel& model, const Fault& fault) {
    return !isOutside(model, fault) && !touches(model, fault, [&](LonLat point) {
        const std::size_t layer = model.finestLayerAt(point);
        return !model.isLand(layer, model.grid(layer).index(nearestCell(model.grid(layer), point)));
    });
}

/// The nearest water that is a good part of the greatest depth.
std::optional<LonLat> openSeaNear(const WaveModel& model, LonLat point) {
    return nearestWater(model, point, std::ranges::max(model.setup.layers.front().initial->depth, [](float a, float b) {
                                          return std::isnan(a) || a < b;
                                      }) / 3);
}

WaveFix replaceFault(std::string text, std::size_t index, Fault fault) {
    return {std::move(text), [=](Scenario& scenario) { scenario.source.faults.at(index) = fault; }};
}

/// For one of the scenario's own planes.
std::vector<WaveFix> fixesOfFault(const WaveModel& model, std::size_t index) {
    std::vector<WaveFix> fixes;
    Fault fault = model.faults[index];
    const LonLat position = fault.position;
    if (const auto meant = isOutside(model, fault) ? meantPosition(model, position) : std::nullopt) {
        fault.position = meant->position;
        fixes.push_back(replaceFault(meant->correction, index, fault));
    }
    if (fault.slipMetres == 0) {
        fault.slipMetres = 1;
        fixes.push_back(replaceFault("Give it 1 m of slip", index, fault));
    } else if (const std::optional<LonLat> sea = openSeaNear(model, position)) {
        poseFault(model, fault, *sea, fault.strike);
        fixes.push_back(replaceFault("Move it to the nearest open sea", index, fault));
    }
    return fixes;
}

WaveProblem aboutFault(const WaveModel& model, std::size_t index, Level level, const char* code, std::string text) {
    WaveProblem problem{level, code, {Kind::Source}, std::move(text)};
    if (index < model.faults.size())
        problem.place = pointExtent(model.faults[index].position);
    if (index < model.scenario.source.faults.size()) {
        problem.part = {Kind::Fault, index};
        problem.fixes = fixesOfFault(model, index);
    } else if (index < model.faults.size()) {
        problem.fixes.push_back({.text = "Choose another fault model", .asks = "faults"});
    }
    return problem;
}

WaveProblem noSource(const WaveModel& model) {
    const Grid& grid = model.grid();
    WaveProblem problem{
        Level::Error, "no_source", {Kind::Source}, "The scenario has no source. Add a fault, or a table of subfaults."};
    if (const std::optional<LonLat> sea = openSeaNear(model, {grid.lon(grid.nx / 2.0), grid.lat(grid.ny / 2.0)})) {
        const Fault fault = suggestedFault(model, *sea);
        problem.fixes.push_back({fmt::format("Add a thrust of Mw {:.1f}", momentMagnitude({&fault, 1})),
                                 [fault](Scenario& scenario) { scenario.source.faults.push_back(fault); }});
    }
    return problem;
}

void findMisplacedFaults(const WaveModel& model, std::vector<WaveProblem>& problems) {
    const Grid& grid = model.grid();
    const auto outside = [&](const Fault& fault) { return isOutside(model, fault); };
    const std::size_t count = std::ranges::count_if(model.faults, outside);
    const std::size_t first = std::ranges::find_if(model.faults, outside) - model.faults.begin();
    if (count > 0 && count == model.faults.size() && model.scenario.source.onlyFaults())
        return problems.push_back(
            aboutFault(model, first, Level::Error, "source_outside",
                       fmt::format("The source moves no water: it lies at {}, outside the layer (from {} to {}).",
                                   formatPosition(grid, model.faults.front().position),
                                   formatPosition(grid, {grid.west, grid.south}),
                                   formatPosition(grid, {grid.east(), grid.north()}))));
    if (count > 0)
        problems.push_back(
            aboutFault(model, first, Level::Warning, "source_outside",
                       fmt::format("{} of the {} fault planes lie outside the layer.", count, model.faults.size())));
    if (std::max(model.highestSource, -model.lowestSource) < leastWaveMetres)
        return problems.push_back(
            aboutFault(model, 0, Level::Error, "source_still",
                       "The source moves no water. Check that it lies under the sea, and that it slips."));
    if (!model.faults.empty() && model.scenario.source.onlyFaults() &&
        std::ranges::all_of(model.faults, [&](const Fault& fault) { return isUnderLand(model, fault); }))
        problems.push_back(aboutFault(model, 0, Level::Warning, "source_on_land",
                                      fmt::format("The source lies under land, and moves the sea by only {:.2g} m.",
                                                  std::max(model.highestSource, -model.lowestSource))));
}

/// The slide's law knows only the slope that it is given, so it goes wherever it is sent.
void findUphillSlide(const WaveModel& model, const Landslide& slide, std::vector<WaveProblem>& problems) {
    constexpr int parts = 100;
    std::size_t layer = model.finestLayerAt(slide.from);
    while (layer > 0 && !contains(model.grid(layer), slide.to))
        layer = model.setup.layers[layer].nest->parent;
    const Relief& relief = *model.layers[layer].relief;
    const bool flat = relief.grid.coordinates == Coordinates::Cartesian;
    const auto pointAt = [&](int part) {
        const double east = flat ? slide.to.lon : longitudeNear(slide.to.lon, slide.from.lon);
        return LonLat{std::lerp(slide.from.lon, east, 1.0 * part / parts),
                      std::lerp(slide.from.lat, slide.to.lat, 1.0 * part / parts)};
    };
    const auto heightAt = [&](int part) {
        const GaugeSite site = locateGauge(relief.grid, relief.elevation, pointAt(part), Equations::Nonlinear);
        return site.records() ? site.depthMetres : std::nanf("");
    };
    const float start = heightAt(0);
    const auto warn = [&](std::string text, WaveFix fix) {
        problems.push_back({Level::Warning,
                            "slide_uphill",
                            {Kind::Source},
                            std::move(text),
                            pointExtent(slide.from),
                            {std::move(fix)}});
    };
    if (const float rise = heightAt(parts) - start; rise > 0.05 * slide.thicknessMetres)
        return warn(fmt::format("The landslide runs uphill: it ends {:.4g} m higher than it starts.", rise),
                    {"Swap its start and its end", [](Scenario& scenario) {
                         std::swap(scenario.source.landslide.value().from, scenario.source.landslide.value().to);
                     }});
    int top = 0;
    for (int part = 1; part < parts; ++part)
        top = heightAt(part) > heightAt(top) ? part : top;
    if (heightAt(top) - start > slide.thicknessMetres)
        warn(fmt::format("The landslide runs uphill: at {} its path is {:.4g} m higher than its start.",
                         formatPosition(relief.grid, pointAt(top)), heightAt(top) - start),
             {"Start it there", [from = writtenPosition(model, pointAt(top), relief.grid.cellLat / 100)](
                                    Scenario& scenario) { scenario.source.landslide.value().from = from; }});
}

} // namespace

void findSourceProblems(const WaveModel& model, std::vector<WaveProblem>& problems) {
    if (model.scenario.source.empty())
        return problems.push_back(noSource(model));
    findMisplacedFaults(model, problems);
    if (const std::optional<Landslide>& slide = model.scenario.source.landslide)
        findUphillSlide(model, *slide, problems);
    double end = 0;
    for (const FloorMotion& motion : model.setup.layers.front().motions)
        end = std::max(end, motion.startSeconds + motion.riseSeconds);
    if (end > model.scenario.durationSeconds)
        problems.push_back({Level::Warning,
                            "short_run",
                            {},
                            fmt::format("The source goes on for {}, but the run ends after {}.", formatDuration(end),
                                        formatDuration(model.scenario.durationSeconds)),
                            {},
                            {lengthenRun(2 * end)}});
}

} // namespace lamina
