#include "core/session/validation/case_run.h"

#include "core/io/table/text_table.h"
#include "core/session/scenario/prepare.h"
#include "core/wave/setup/time_step.h"
#include "core/wave/solver/predictor.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::validation {
namespace {

using namespace wave;

std::vector<float> valuesOf(const Shape& shape, const Grid& grid, double shiftEast = 0, double shiftNorth = 0) {
    std::vector<float> values;
    for (int j = 0; j < grid.ny; ++j)
        for (int i = 0; i < grid.nx; ++i)
            values.push_back(shape ? static_cast<float>(shape(grid.lon(i + shiftEast), grid.lat(j + shiftNorth))) : 0);
    return values;
}

std::shared_ptr<const InitialState> fill(const Grid& grid, const Water& water, Equations equations) {
    InitialState initial =
        fillInitialState({grid, valuesOf(water.ground, grid)}, std::vector<float>(grid.size()), 0, equations);
    initial.surface = valuesOf(water.surface, grid);
    if (water.velocityEast || water.velocityNorth) {
        initial.velocityEast = valuesOf(water.velocityEast, grid, 0.5, 0);
        initial.velocityNorth = valuesOf(water.velocityNorth, grid, 0, 0.5);
    }
    initial.survey();
    return std::make_shared<InitialState>(std::move(initial));
}

Setup completed(Setup setup, double intervalSeconds, const std::vector<LonLat>& gauges) {
    planSteps(setup);
    planSteps(setup, intervalSeconds / std::ceil(intervalSeconds / setup.stepSeconds));
    for (const LonLat position : gauges)
        setup.gauges.push_back(locateGauge(setup, position));
    return setup;
}

} // namespace

Grid gridOver(const Extent& extent, double cellMetres) {
    const auto count = [&](double span) { return static_cast<int>(std::lround(span / cellMetres)); };
    return {count(extent.east - extent.west),
            count(extent.north - extent.south),
            extent.west + cellMetres / 2,
            extent.south + cellMetres / 2,
            cellMetres,
            cellMetres,
            Coordinates::Cartesian};
}

Setup basinOf(const Grid& grid, const Water& water, Equations equations) {
    return {.layers = {{"basin", fill(grid, water, equations)}}, .boundaries = allSides(Boundary::Wall)};
}

void addNest(Setup& setup, const Nest& nest, const Water& water, Equations equations) {
    setup.layers.push_back({fmt::format("nest {}", setup.layers.size()),
                            fill(nestGrid(setup.grid(nest.parent), nest.window, nest.ratio), water, equations), nest});
}

CaseRun::CaseRun(Setup setup, const Conditions& conditions, double intervalSeconds, const std::vector<LonLat>& gauges)
    : CaseRun(completed(std::move(setup), intervalSeconds, gauges), conditions) {}

CaseRun::CaseRun(Setup setup, const Conditions& conditions)
    : m_setup(std::move(setup)),
      m_simulation(m_setup, chooseDevices(m_setup, parsePlacement(conditions.rules, m_setup.layers.size()))),
      m_gauges(m_setup.gauges.size()) {
    keep(m_simulation.firstRow());
}

void CaseRun::runTo(double seconds) {
    const auto end = static_cast<int>(std::lround(seconds / m_setup.stepSeconds));
    while (m_simulation.step() < end)
        keep(m_simulation.advance(std::min(end - m_simulation.step(), Simulation::longestBlock)));
}

void CaseRun::keep(const GaugeRows& rows) {
    auto metres = rows.metres.begin();
    for (int step = rows.firstStep; step < rows.firstStep + rows.steps; ++step)
        for (Curve& gauge : m_gauges)
            gauge.push_back({step * m_setup.stepSeconds, *metres++});
}

Curve CaseRun::profile(int row, WaveField field) {
    const Grid& grid = m_setup.grid(0);
    std::vector<float> values;
    m_simulation.read(0, {field, {0, row, grid.nx, 1}}, values);
    Curve curve;
    for (int i = 0; i < grid.nx; ++i)
        curve.push_back({grid.lon(i), values[i]});
    return curve;
}

std::shared_ptr<const WaveModel> runnableModel(Scenario scenario) {
    scenario.products.clear();
    auto model = prepareWave(std::move(scenario));
    if (!model->whyNotRunnable.empty())
        throw InputError(model->whyNotRunnable);
    return model;
}

std::vector<std::vector<double>> readNumbers(const std::filesystem::path& file, std::size_t columns) {
    std::vector<std::vector<double>> rows;
    for (const io::TextRow& row : io::readTextTable(file)) {
        std::vector<double> numbers;
        for (const std::string& cell : row.cells)
            if (const std::optional<double> number = io::parseCell(cell))
                numbers.push_back(*number);
        if (row.isData() && numbers.size() >= columns)
            rows.push_back(std::move(numbers));
    }
    if (rows.empty())
        throw InputError(fmt::format("{} has no rows of {} numbers.", file.string(), columns));
    return rows;
}

Curve curveOf(const std::vector<std::vector<double>>& rows, std::size_t x, std::size_t y) {
    Curve curve;
    for (const std::vector<double>& row : rows)
        curve.push_back({row[x], row[y]});
    return curve;
}

Curve sampled(const Curve& at, const std::function<double(double)>& formula) {
    Curve curve;
    for (const io::PlotPoint& point : at)
        curve.push_back({point.x, formula(point.x)});
    return curve;
}

Curve scaled(Curve curve, double xScale, double yScale, double xShift) {
    for (io::PlotPoint& point : curve)
        point = {point.x * xScale + xShift, point.y * yScale};
    return curve;
}

Curve between(Curve curve, double from, double to) {
    std::erase_if(curve, [&](const io::PlotPoint& point) { return point.x < from || point.x > to; });
    return curve;
}

double valueAt(const Curve& curve, double x) {
    const auto after = std::ranges::lower_bound(curve, x, {}, &io::PlotPoint::x);
    if (after == curve.begin() || after == curve.end())
        return std::nan("");
    const auto before = std::prev(after);
    return std::lerp(before->y, after->y, (x - before->x) / (after->x - before->x));
}

io::PlotPoint crestOf(const Curve& curve) {
    io::PlotPoint crest{std::nan(""), std::nan("")};
    for (const io::PlotPoint& point : curve)
        if (!std::isnan(point.y) && !(point.y <= crest.y))
            crest = point;
    return crest;
}

double percentError(double model, double truth) {
    return 100 * (model / truth - 1);
}

double profileError(const Curve& model, const Curve& truth) {
    double squares = 0;
    int count = 0;
    for (const io::PlotPoint& point : truth)
        if (const double error = valueAt(model, point.x) - point.y; !std::isnan(error)) {
            squares += error * error;
            ++count;
        }
    return 100 * std::sqrt(squares / count) / (crestOf(truth).y + crestOf(scaled(truth, 1, -1)).y);
}

double misfit(const Curve& model, const Curve& truth) {
    double errors = 0;
    double squares = 0;
    for (const io::PlotPoint& point : truth) {
        errors += std::pow(valueAt(model, point.x) - point.y, 2);
        squares += point.y * point.y;
    }
    return std::sqrt(errors / squares);
}

double bestShift(const Curve& model, const Curve& truth, double least, double most) {
    constexpr int tries = 400;
    double best = std::nan("");
    double leastMisfit = HUGE_VAL;
    for (int index = 0; index <= tries; ++index) {
        const double shift = std::lerp(least, most, 1.0 * index / tries);
        if (const double found = misfit(model, scaled(truth, 1, 1, -shift)); found < leastMisfit) {
            leastMisfit = found;
            best = shift;
        }
    }
    return best;
}

} // namespace lamina::validation
