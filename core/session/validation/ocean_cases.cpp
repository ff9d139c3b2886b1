// Two tsunamis across the Pacific, on ETOPO5, with default settings.

#include "core/session/validation/case_run.h"

#include <fmt/core.h>

namespace lamina::validation {
namespace {

using namespace wave;

struct Buoy {
    std::string name;
    LonLat position;
    double crestMinutes; ///< Of the record's first.
};

/// In minutes: the model's levels, and the record's from 20 minutes before its crest to 40 after.
struct Traces {
    Curve model;
    Curve record;
};

std::vector<Traces> crossPacific(const Conditions& conditions, const char* faults, Extent extent,
                                 const std::vector<Buoy>& buoys) {
    Scenario scenario{.durationSeconds = 60 * (buoys.back().crestMinutes + 70),
                      .source = {.faultTable = conditions.data / faults},
                      .layers = {{.bathymetry = {{conditions.data / "../bathymetry/etopo5_pacific.nc"}, extent}}}};
    for (const Buoy& buoy : buoys)
        scenario.gauges.push_back({buoy.name, buoy.position});
    const auto model = runnableModel(scenario);
    CaseRun caseRun(model->setup, conditions);
    caseRun.runTo(scenario.durationSeconds);
    std::vector<Traces> traces;
    for (const Buoy& buoy : buoys) {
        const Curve record =
            curveOf(readNumbers(conditions.data / fmt::format("dart{}_detided.csv", buoy.name), 2), 0, 1);
        traces.push_back({between(scaled(caseRun.gauge(traces.size()), 1 / 60.0, 1), buoy.crestMinutes - 50, HUGE_VAL),
                          between(scaled(record, 1 / 60.0, 1), buoy.crestMinutes - 20, buoy.crestMinutes + 40)});
    }
    return traces;
}

io::Plot plotOf(const Buoy& buoy, const Traces& traces) {
    return {"DART " + buoy.name,
            "Time (min)",
            "Level (m)",
            {{"Measured", Style::Dots, traces.record}, {"Lamina", Style::Line, traces.model}}};
}

} // namespace

Result tohoku(const Conditions& conditions) {
    const std::vector<Buoy> buoys{{"46408", {190.147, 49.624}, 283.6}, {"46411", {233.004, 39.329}, 560.6}};
    const std::vector<Traces> traces = crossPacific(conditions, "ucsb_subfaults.txt", {125, 245, 5, 62}, buoys);
    Result result;
    for (std::size_t index = 0; const double limit : {5.5, 7.0}) {
        const Buoy& buoy = buoys[index];
        const io::PlotPoint crest = crestOf(between(traces[index].model, 0, buoy.crestMinutes + 10));
        result.checks.push_back(
            within("Error in the crest's time at " + buoy.name, crest.x - buoy.crestMinutes, "min", limit));
        result.checks.push_back(
            {"Error in its height", percentError(crest.y, valueAt(traces[index].record, buoy.crestMinutes)), "%"});
        result.plots.push_back(plotOf(buoy, traces[index++]));
    }
    return result;
}

Result chile(const Conditions& conditions) {
    // Its crest is flat for ten minutes, so whole traces are compared.
    const Buoy buoy{"21413", {152.114, 30.546}, 1300.8};
    const Traces traces =
        crossPacific(conditions, "fujii_satake2013_subfaults.csv", {135, 295, -60, 60}, {buoy}).front();
    return {{within("Shift that fits best at 21413", bestShift(traces.model, traces.record, -25, 25), "min", 4),
             atMost("Misfit without it", misfit(traces.model, traces.record), "", 0.6)},
            {plotOf(buoy, traces)}};
}

} // namespace lamina::validation
