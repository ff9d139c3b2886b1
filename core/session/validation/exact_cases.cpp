// Exact solutions of the nonlinear equations, each on three grids.

#include "core/session/validation/case_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::validation {
namespace {

using namespace wave;

/// Water 10 m deep for x < 0 is let go over a level bed, dry or with `downstream` metres on it.
class DamBreak {
public:
    static constexpr double upstream = 10;

    explicit DamBreak(double downstream) : m_downstream(downstream) {
        // The depth at which the rarefaction and the bore give the same current.
        double low = downstream;
        double high = upstream;
        for (int halving = 0; halving < 60 && downstream > 0; ++halving) {
            m_middle = (low + high) / 2;
            const double behindBore =
                (m_middle - downstream) * std::sqrt(gravity / 2 * (1 / m_middle + 1 / downstream));
            (current() > behindBore ? low : high) = m_middle;
        }
    }

    [[nodiscard]] double middleDepth() const { return m_middle; }
    [[nodiscard]] double frontSpeed() const {
        return m_middle > 0 ? current() * m_middle / (m_middle - m_downstream) : current();
    }

    /// At x / t.
    [[nodiscard]] double depth(double speed) const {
        const double celerity = std::max(2 * std::sqrt(gravity * upstream) - speed, 0.0) / 3;
        return speed > frontSpeed() ? m_downstream : std::clamp(celerity * celerity / gravity, m_middle, upstream);
    }

private:
    [[nodiscard]] double current() const { return 2 * (std::sqrt(gravity * upstream) - std::sqrt(gravity * m_middle)); }

    double m_downstream;
    double m_middle = 0;
};

/// The summed error in depth, as a percentage of the water.
double depthError(CaseRun& caseRun, const Shape& exactDepth) {
    const InitialState& initial = *caseRun.setup().layers.front().initial;
    const std::vector<float> surface = caseRun.simulation().read(0, WaveField::Surface);
    double error = 0;
    double water = 0;
    for (int j = 0; j < initial.grid.ny; ++j)
        for (int i = 0; i < initial.grid.nx; ++i) {
            const std::size_t cell = initial.grid.index({i, j});
            const double exact = exactDepth(initial.grid.lon(i), initial.grid.lat(j));
            error += std::abs(std::fmax(surface[cell] + initial.depth[cell], 0.0F) - exact);
            water += exact;
        }
    return 100 * error / water;
}

/// Each halving of the cells must remove at least a quarter of the error.
void addError(Result& result, double cellMetres, double error) {
    result.checks.push_back({fmt::format("Error in depth, cells of {:g} m", cellMetres), error, "%"});
    if (const std::size_t count = result.checks.size(); count > 1)
        result.checks.back().most = 0.75 * result.checks[count - 2].value;
}

} // namespace

Result damBreak(bool dryBed, const Conditions& conditions) {
    constexpr double seconds = 20;
    const double downstream = dryBed ? 0 : 1;
    const DamBreak exact(downstream);
    const Water water{[&](double, double) { return -downstream; },
                      [&](double x, double) { return x < 0 ? DamBreak::upstream - downstream : 0; }};
    Result result;
    Curve depths;
    for (const double cell : {4.0, 2.0, 1.0}) {
        CaseRun caseRun(basinOf(gridOver({-300, 500, 0, 3 * cell}, cell), water), conditions, seconds);
        caseRun.runTo(seconds);
        addError(result, cell, depthError(caseRun, [&](double x, double) { return exact.depth(x / seconds); }));
        depths = caseRun.profile(1);
        for (io::PlotPoint& point : depths)
            point.y = std::fmax(point.y + downstream, 0.0);
        result.plots.push_back(
            {fmt::format("Cells of {:g} m, after 20 s", cell),
             "x (m)",
             "Depth (m)",
             {{"Lamina", Style::Line, depths},
              {"Exact", Style::Dashes, sampled(depths, [&](double x) { return exact.depth(x / seconds); })}}});
    }
    if (!dryBed) {
        const auto ahead = std::ranges::find_if(
            depths, [&](const io::PlotPoint& point) { return point.y < (exact.middleDepth() + downstream) / 2; });
        const double front = ahead == depths.end() ? 0 : ahead->x - 0.5;
        result.checks.push_back(
            within("Error in the bore's speed", percentError(front / seconds, exact.frontSpeed()), "%", 2));
    }
    return result;
}

Result bowl(const Conditions& conditions) {
    // Thacker (1981): a tilted plane of water circles a paraboloid, half a radius off its axis.
    constexpr double depth = 10;
    constexpr double radius = 1000;
    constexpr double offset = radius / 2;
    const double frequency = std::sqrt(2 * gravity * depth) / radius;
    const double period = 2 * std::numbers::pi / frequency;
    const Shape ground = [](double x, double y) { return depth * ((x * x + y * y) / (radius * radius) - 1); };
    const Shape surface = [](double x, double) { return depth * offset * (2 * x - offset) / (radius * radius); };
    const Shape exactDepth = [&](double x, double y) { return std::max(surface(x, y) - ground(x, y), 0.0); };
    const Water water{
        ground, surface, {}, [&](double x, double y) { return exactDepth(x, y) > 0 ? offset * frequency : 0; }};
    Result result;
    // Half of the errors of first-order advection.
    for (const auto& [cell, most] : {std::pair(40.0, 3.7), {20.0, 1.95}, {10.0, 1.0}}) {
        const double half = 1800 + cell / 2;
        Setup setup = basinOf(gridOver({-half, half, -half, half}, cell), water);
        setup.layers[0].terms.secondOrder = true;
        CaseRun caseRun(std::move(setup), conditions, period);
        caseRun.runTo(period);
        addError(result, cell, depthError(caseRun, exactDepth));
        result.checks.back().most = std::min(result.checks.back().most.value_or(HUGE_VAL), most);
        const Curve levels = caseRun.profile(caseRun.setup().grid(0).ny / 2);
        result.plots.push_back(
            {fmt::format("Cells of {:g} m, after one circuit", cell),
             "x (m)",
             "Level (m)",
             {{"Ground", Style::Ground, sampled(levels, [&](double x) { return ground(x, 0); })},
              {"Lamina", Style::Line, levels},
              {"Exact", Style::Dashes,
               sampled(between(levels, offset - radius, offset + radius), [&](double x) { return surface(x, 0); })}}});
    }
    return result;
}

} // namespace lamina::validation
