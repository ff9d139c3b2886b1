// Dispersive waves of finite height, as measured in two flumes.

#include "core/session/validation/case_run.h"

#include <fmt/core.h>

#include <cmath>

namespace lamina::validation {
namespace {

using namespace wave;

/// Into which sines come from the west, and from which they leave in the east.
Setup flumeOf(const Curve& floor, double manning, double metres, double period, double seconds) {
    constexpr double cell = 0.04;
    Setup setup = basinOf(gridOver({floor.front().x, floor.back().x, 0, 3 * cell}, cell),
                          {[&](double x, double) { return valueAt(floor, x); }});
    setup.boundaries[static_cast<std::size_t>(Side::East)] = Boundary::Open;
    setup.layers[0].terms = nonHydrostatic;
    setup.layers[0].manning = {static_cast<float>(manning)};
    WaveMaker& maker = setup.maker.emplace();
    constexpr int levelsInPeriod = 100;
    for (int index = 0; index * period <= seconds * levelsInPeriod; ++index) {
        maker.seconds.push_back(index * period / levelsInPeriod);
        maker.metres.push_back(static_cast<float>(metres * std::sin(2 * std::numbers::pi * index / levelsInPeriod)));
    }
    return setup;
}

Curve lessMean(Curve curve, double from, double to) {
    const Curve part = between(curve, from, to);
    double sum = 0;
    for (const io::PlotPoint& point : part)
        sum += point.y;
    for (io::PlotPoint& point : curve)
        point.y -= sum / static_cast<double>(part.size());
    return curve;
}

} // namespace

Result submergedBar(const Conditions& conditions) {
    constexpr double period = 2.857;
    constexpr double from = 55;
    constexpr double to = from + 4 * period;
    const auto records = readNumbers(conditions.data / "gauges.csv", 7);
    const Curve floor{{-6, -0.8}, {11.01, -0.8}, {23.04, -0.2}, {27.04, -0.2}, {33.07, -0.8}, {90, -0.8}};
    std::vector<LonLat> gauges;
    for (const double x : {3.04, 9.44, 20.04, 26.04, 30.44, 37.04})
        gauges.push_back({x, 0.06});
    CaseRun caseRun(flumeOf(floor, 0, 0.02, period, to + 2 * period), conditions, 1, gauges);
    caseRun.runTo(to + period);
    Result result;
    double shift = 0;
    for (std::size_t index = 0; index < gauges.size(); ++index) {
        const Curve measured = between(lessMean(curveOf(records, 0, index + 1), from, to), from, to);
        const Curve levels = lessMean(caseRun.gauge(index), from, to);
        shift = index == 0 ? bestShift(levels, measured, -period / 2, period / 2) : shift;
        const Curve model = scaled(levels, 1, 1, shift);
        // Behind the bar, the freed harmonics are too short for one layer.
        result.checks.push_back({fmt::format("Misfit at gauge {}", index + 1), misfit(model, measured), "",
                                 std::nullopt, index < 4 ? std::optional(0.25) : std::nullopt});
        result.plots.push_back({fmt::format("Gauge {}, at {:g} m", index + 1, gauges[index].lon),
                                "Time (s)",
                                "Level (cm)",
                                {{"Measured", Style::Dots, scaled(measured, 1, 100)},
                                 {"Lamina", Style::Line, scaled(between(model, from, to), 1, 100)}}});
    }
    return result;
}

Result solitonFission(const Conditions& conditions) {
    constexpr double seconds = 60;
    const auto records = readNumbers(conditions.data / "gauges.csv", 7);
    const Curve floor{{-160.8, -4}, {-125.5, -4}, {-90, -0.45}, {0, 0}, {10, 0.5}};
    const std::vector<LonLat> gauges{{-80, 0.06}, {-50, 0.06}, {-40, 0.06}, {-30.8, 0.06}};
    CaseRun caseRun(flumeOf(floor, laboratoryManning, 0.03, 20, 20), conditions, 1, gauges);
    caseRun.runTo(seconds);
    Result result;
    for (std::size_t index = 0; index < gauges.size(); ++index) {
        const Curve measured = between(curveOf(records, 0, index + 1), 10, seconds);
        const Curve model = scaled(between(caseRun.gauge(index), 10, seconds), 1, 100);
        const std::string place = fmt::format("{:g} m from the shore", -gauges[index].lon);
        result.checks.push_back(
            within("Error in the crest " + place, percentError(crestOf(model).y, crestOf(measured).y), "%", 20));
        result.plots.push_back(
            {place, "Time (s)", "Level (cm)", {{"Measured", Style::Dashes, measured}, {"Lamina", Style::Line, model}}});
    }
    return result;
}

} // namespace lamina::validation
