// NTHMP problems 1 and 4: a solitary wave climbs a beach of 1 in 19.85 (Synolakis 1987).

#include "core/session/validation/case_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::validation {
namespace {

constexpr double beachRun = 19.85;

/// Results are in units of the depth d, and of sqrt(d / g).
class Beach {
public:
    Beach(const Conditions& conditions, double depth, double heightOverDepth, double manning, Terms terms)
        : m_depth(depth), m_timeUnit(std::sqrt(depth / gravity)),
          m_caseRun(setupOf(depth, heightOverDepth, manning, terms), conditions, 5 * m_timeUnit,
                    {{9.95 * depth, 0.03 * depth}}) {}

    [[nodiscard]] Curve profileAt(double time) {
        m_caseRun.runTo(time * m_timeUnit);
        return scaled(m_caseRun.profile(1), 1 / m_depth, 1 / m_depth);
    }

    [[nodiscard]] Curve gauge() const { return scaled(m_caseRun.gauge(0), 1 / m_timeUnit, 1 / m_depth); }

    /// The highest level of the last cell that the water reached.
    [[nodiscard]] double runUp() {
        m_caseRun.runTo(80 * m_timeUnit);
        const Curve highest = m_caseRun.profile(1, WaveField::MaxHeight);
        return std::ranges::find_if(highest, [](const io::PlotPoint& point) { return !std::isnan(point.y); })->y /
               m_depth;
    }

private:
    static wave::Setup setupOf(double depth, double heightOverDepth, double manning, Terms terms) {
        const double steepness = std::sqrt(0.75 * heightOverDepth);
        const double crest = beachRun + std::acosh(std::sqrt(20.0)) / steepness;
        const Shape surface = [&](double x, double) {
            return depth * heightOverDepth / std::pow(std::cosh(steepness * (x / depth - crest)), 2);
        };
        const Water water{[&](double x, double) { return std::max(-x / beachRun, -depth); }, surface,
                          [&](double x, double y) { return -std::sqrt(gravity / depth) * surface(x, y); }};
        wave::Setup setup = basinOf(gridOver({-20 * depth, 80 * depth, 0, 0.06 * depth}, 0.02 * depth), water);
        setup.boundaries[static_cast<std::size_t>(Side::East)] = Boundary::Open;
        setup.layers.front().terms = terms;
        if (manning > 0)
            setup.layers.front().manning = {static_cast<float>(manning)};
        return setup;
    }

    double m_depth;
    double m_timeUnit;
    CaseRun m_caseRun;
};

io::Plot profilePlot(const std::string& title, const Curve& whole, io::PlotSeries truth) {
    const double end = std::ranges::max(truth.points, {}, &io::PlotPoint::x).x;
    const Curve model = between(whole, -20, end);
    return {title,
            "x / d",
            "Level / d",
            {{"Ground", Style::Ground, {{-20, 20 / beachRun}, {beachRun, -1}}},
             {"Lamina", Style::Line, model},
             std::move(truth)}};
}

} // namespace

Result analyticBeach(const Conditions& conditions) {
    const auto profiles = readNumbers(conditions.data / "canonical_profiles.txt", 9);
    Beach beach(conditions, 1, 0.019, 0, {});
    Result result;
    double exactRunUp = 0;
    for (int column = 1; column <= 8; ++column) {
        const int time = 30 + 5 * column;
        const Curve exact = curveOf(profiles, 0, column);
        const Curve model = beach.profileAt(time);
        exactRunUp = std::max(exactRunUp, crestOf(exact).y);
        result.checks.push_back(
            atMost(fmt::format("RMS error over range, profile at t = {}", time), profileError(model, exact), "%", 5));
        result.plots.push_back(profilePlot(fmt::format("t = {}", time), model, {"Exact", Style::Dashes, exact}));
    }
    result.checks.push_back(within(fmt::format("Error in run-up, against {:g} d", exactRunUp),
                                   percentError(beach.runUp(), exactRunUp), "%", 5));
    const Curve series = between(curveOf(readNumbers(conditions.data / "canonical_ts.txt", 4), 2, 3), 0, 80);
    result.plots.push_back(
        {"x / d = 9.95", "t", "Level / d", {{"Lamina", Style::Line, beach.gauge()}, {"Exact", Style::Dashes, series}}});
    return result;
}

Result laboratoryBeach(const Conditions& conditions) {
    constexpr double measuredRunUp = 0.076;
    Result result;
    const auto compare = [&](Beach& beach, const char* name, const char* files, std::initializer_list<int> times) {
        double worst = 0;
        for (const int time : times) {
            const Curve measured =
                curveOf(readNumbers(conditions.data / fmt::format("{}_t{}.txt", files, time), 2), 0, 1);
            const Curve model = beach.profileAt(time);
            worst = std::max(worst, profileError(model, measured));
            result.plots.push_back(
                profilePlot(fmt::format("{}, t = {}", name, time), model, {"Measured", Style::Dots, measured}));
        }
        result.checks.push_back(atMost(fmt::format("{}: worst RMS error over range", name), worst, "%", 15));
    };
    Beach gentle(conditions, 0.30, 0.0185, laboratoryManning, nonHydrostatic);
    compare(gentle, "Not breaking", "Case0_0185", {30, 40, 50, 60, 70});
    result.checks.push_back(
        within("Not breaking: error in run-up, against 0.076 d", percentError(gentle.runUp(), measuredRunUp), "%", 10));
    Beach breaking(conditions, 0.15, 0.3, laboratoryManning, nonHydrostatic);
    compare(breaking, "Breaking", "Case0_3", {15, 20, 25, 30});
    return result;
}

} // namespace lamina::validation
