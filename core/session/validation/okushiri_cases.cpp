// NTHMP problems 7 and 9: the tsunami of 1993 at Okushiri, in a tank and in the field. Both are ordinary scenarios.

#include "core/io/table/text_table.h"
#include "core/session/validation/case_run.h"
#include "core/wave/analysis/inundation.h"
#include "core/wave/geo/cell_size.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::validation {
namespace {

using namespace wave;

class ScenarioCaseRun {
public:
    ScenarioCaseRun(Scenario scenario, const Conditions& conditions)
        : m_model(runnableModel(std::move(scenario))), m_caseRun(m_model->setup, conditions) {
        m_caseRun.runTo(m_model->scenario.durationSeconds);
        for (std::size_t layer = 0; layer < m_model->layers.size(); ++layer)
            if (m_model->wetsAndDries(layer))
                addRunUps(layer);
    }

    [[nodiscard]] const Curve& gauge(std::size_t index) const { return m_caseRun.gauge(index); }

    /// The highest within a distance, each from the finest layer that holds it; NaN if there is none.
    [[nodiscard]] double runUpNear(LonLat place, double metres) const {
        const Metres unit = unitSize(m_model->grid(), place.lat);
        double highest = std::nan("");
        for (const RunUp& runUp : m_runUps)
            if (std::hypot((runUp.position.lon - place.lon) * unit.east,
                           (runUp.position.lat - place.lat) * unit.north) <= metres)
                highest = std::fmax(highest, runUp.heightMetres);
        return highest;
    }

private:
    void addRunUps(std::size_t layer) {
        const std::vector<float> maxHeight = m_caseRun.simulation().read(layer, WaveField::MaxHeight);
        std::ranges::copy(
            traceInundation(*m_model, layer, {maxHeight, m_model->setup.layers[layer].initial->depth}).runUps,
            std::back_inserter(m_runUps));
    }

    std::shared_ptr<const WaveModel> m_model;
    CaseRun m_caseRun;
    std::vector<RunUp> m_runUps;
};

Scenario okushiriScenario(const std::filesystem::path& data) {
    const auto nest = [&](const char* name, const char* file, const char* parent, int ratio,
                          std::optional<Extent> extent = {}) {
        return Layer{.name = name,
                     .bathymetry = {{data / file}, extent},
                     .equations = Equations::Nonlinear,
                     .parent = parent,
                     .ratio = ratio};
    };
    return {.durationSeconds = 1500,
            .source = {.surface = data / "HNO1993.tif"},
            .layers = {{.name = "sea", .bathymetry = {{data / "OK24.tif"}, Extent{138, 140.7, 40.4, 43.7}}},
                       nest("approach", "OK24.tif", "sea", 3, Extent{138.9, 139.9, 41.7, 42.7}),
                       nest("island", "OK03.tif", "approach", 3),
                       nest("aonae", "AO15.tif", "island", 3),
                       nest("monai", "MO01.tif", "island", 3),
                       nest("valley", "MB05.tif", "monai", 5),
                       nest("gully", "MB05.tif", "valley", 4, Extent{139.4225, 139.4256, 42.0985, 42.1002})},
            .gauges = {{"west of Aonae", {139.446, 42.047}}, {"east of Aonae", {139.463, 42.051}}}};
}

/// Against Tohoku University's survey, round the island from the north.
void compareSurvey(const ScenarioCaseRun& caseRun, const std::filesystem::path& data, Result& result) {
    constexpr LonLat middle{139.48, 42.15};
    constexpr double reachMetres = 300; // Some surveyed positions are this far off the grids' coast.
    Curve surveyed;
    Curve model;
    double sum = 0;
    double squares = 0;
    for (const io::TextRow& row : io::readTextTable(data / "runup_tohoku_univ.csv")) {
        const auto number = [&](std::size_t cell) { return io::parseCell(row.cells[cell]).value_or(std::nan("")); };
        if (row.cells.size() < 10)
            continue;
        const LonLat place{number(7) + number(8) / 60 + number(9) / 3600,
                           number(4) + number(5) / 60 + number(6) / 3600};
        const double metres = number(3) / 100;
        const double made = caseRun.runUpNear(place, reachMetres);
        if (!(metres > 0 && metres < 100 && made > 0))
            continue;
        const double bearing =
            180 + std::atan2(0.74 * (middle.lon - place.lon), middle.lat - place.lat) / radiansPerDegree;
        surveyed.push_back({bearing, metres});
        model.push_back({bearing, made});
        sum += std::log(metres / made);
        squares += std::pow(std::log(metres / made), 2);
    }
    const auto count = static_cast<double>(surveyed.size());
    result.checks.push_back(
        {fmt::format("Surveyed over modelled run-up at {} places (Aida's K)", count), std::exp(sum / count)});
    result.checks.push_back(
        {"Its spread (Aida's kappa)", std::exp(std::sqrt(squares / count - sum * sum / count / count))});
    result.plots.push_back({"Run-up round the island",
                            "Bearing from its middle (°)",
                            "Run-up (m)",
                            {{"Lamina's run-up", Style::Rings, model}, {"Surveyed", Style::Dots, surveyed}}});
}

} // namespace

Result monaiValley(const Conditions& conditions) {
    constexpr double seconds = 25;
    const auto records = readNumbers(conditions.data / "gauges_5_7_9.csv", 4);
    const ScenarioCaseRun caseRun(
        {.coordinates = Coordinates::Cartesian,
         .durationSeconds = seconds,
         .boundaries = {Boundary::Open, Boundary::Wall, Boundary::Wall, Boundary::Wall},
         .source = {.waveMaker = IncomingWave{.series = conditions.data / "input_wave.txt", .imposed = true}},
         .layers = {{.name = "tank",
                     .bathymetry = {{.file = conditions.data / "bathymetry.xyz.gz", .positive = Positive::Down}},
                     .equations = Equations::Nonlinear,
                     .manning = laboratoryManning}},
         .gauges = {{"5", {4.521, 1.196}}, {"7", {4.521, 1.696}}, {"9", {4.521, 2.196}}}},
        conditions);
    Result result;
    for (std::size_t index = 0; const int number : {5, 7, 9}) {
        const Curve measured = between(curveOf(records, 0, index + 1), 0, seconds);
        const Curve model = scaled(caseRun.gauge(index++), 1, 100);
        result.checks.push_back(within(fmt::format("Error in the crest at gauge {}", number),
                                       percentError(crestOf(model).y, crestOf(measured).y), "%", 10));
        result.plots.push_back({fmt::format("Gauge {}", number),
                                "Time (s)",
                                "Level (cm)",
                                {{"Measured", Style::Dots, measured}, {"Lamina", Style::Line, model}}});
    }
    result.checks.push_back(
        {"Run-up in the gully, measured as 0.08 to 0.10 m", caseRun.runUpNear({5.1575, 1.88}, 0.1), "m", 0.07, 0.11});
    return result;
}

Result okushiri(const Conditions& conditions) {
    constexpr double surveyedMetres = 30;
    constexpr double leastWaveMetres = 2;
    const ScenarioCaseRun caseRun(okushiriScenario(conditions.data), conditions);
    const auto minutes = [&](std::size_t gauge) { return scaled(caseRun.gauge(gauge), 1.0 / 60, 1); };
    const Curve west = minutes(0);
    const Curve east = minutes(1);
    // When the level next stands this high. The second wave is the one after the sea has drawn back farthest.
    const auto arrival = [&](const Curve& gauge, double after) {
        const auto found = std::ranges::find_if(
            gauge, [&](const io::PlotPoint& point) { return point.x > after && point.y > leastWaveMetres; });
        return found == gauge.end() ? std::nan("") : found->x;
    };
    const double ebb = crestOf(scaled(east, 1, -1)).x;
    const double valley = caseRun.runUpNear({139.4246, 42.0994}, 100);
    Result result{
        {{"First wave: 2 m high on Aonae's west shore at", arrival(west, 0), "min", 4, 6},
         {"First wave: on the east shore later by", arrival(east, 0) - arrival(west, 0), "min", 0},
         {"Second wave: 2 m high on the east shore at", arrival(east, ebb), "min"},
         {"Second wave: on the west shore later by", arrival(west, ebb) - arrival(east, ebb), "min", 0},
         {"Run-up in the Monai valley, surveyed as 30 m", valley, "m", 0.75 * surveyedMetres, 1.25 * surveyedMetres}}};
    for (const auto& [title, gauge] : {std::pair("Off Aonae's west shore", west), {"Off Aonae's east shore", east}})
        result.plots.push_back({title, "Time (min)", "Level (m)", {{"Lamina", Style::Line, gauge}}});
    compareSurvey(caseRun, conditions.data, result);
    return result;
}

} // namespace lamina::validation
