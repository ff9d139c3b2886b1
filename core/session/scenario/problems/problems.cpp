#include "core/session/scenario/problems/finders.h"

#include "core/run/round_numbers.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;

template <class Visit> void forEachLongitude(Scenario& scenario, Visit visit) {
    for (Fault& fault : scenario.source.faults)
        visit(fault.position.lon);
    for (Gauge& gauge : scenario.gauges)
        visit(gauge.position.lon);
}

void findMixedFrames(const WaveModel& model, std::vector<WaveProblem>& problems) {
    if (model.scenario.coordinates == Coordinates::Cartesian)
        return;
    const double middle = countsTo360(model) ? 180 : 0;
    Scenario scenario = model.scenario;
    int others = 0;
    forEachLongitude(scenario, [&](double lon) { others += std::abs(lon - middle) > 180 ? 1 : 0; });
    if (others == 0)
        return;
    const auto name = [](bool to360) { return to360 ? "0 to 360" : "−180 to 180"; };
    const auto rewrite = [middle](Scenario& edited) {
        forEachLongitude(edited, [&](double& lon) { lon = rounded(longitudeNear(lon, middle), 1e-9); });
    };
    problems.push_back({WaveProblem::Level::Note,
                        "longitude_frames",
                        {},
                        fmt::format("The first layer counts longitude from {}, and {} of the faults and gauges from "
                                    "{}. Both are understood.",
                                    name(middle > 0), others, name(middle == 0)),
                        {},
                        {{fmt::format("Write them all from {}", name(middle > 0)), rewrite}}});
}

void findForgoneTerms(const WaveModel& model, std::vector<WaveProblem>& problems) {
    for (const wave::TermChoice& choice : model.physics)
        if (choice.forgone)
            problems.push_back(
                {WaveProblem::Level::Warning,
                 "step_too_long_for_dispersion",
                 {},
                 choice.text(),
                 {},
                 {{"Let Lamina choose the step", [](wave::Scenario& s) { s.stepSeconds.reset(); }},
                  {"Do without dispersion", [](wave::Scenario& s) { s.layers.front().dispersion = false; }}}});
}

} // namespace

WaveFix lengthenRun(double seconds) {
    const double unit = seconds > 3600 ? 1800 : seconds > 120 ? 300 : 10;
    const double duration = unit * std::ceil(seconds / unit);
    return {"Run for " + formatDuration(duration), [duration](Scenario& scenario) {
                scenario.durationSeconds = std::max(scenario.durationSeconds, duration);
            }};
}

std::vector<WaveProblem> findProblems(const WaveModel& model) {
    std::vector<WaveProblem> problems;
    findReliefProblems(model, problems);
    // Without water, all else is wrong too.
    if (std::ranges::count(problems, WaveProblem::Level::Error, &WaveProblem::level) > 0)
        return problems;
    findStepProblems(model, problems);
    findForgoneTerms(model, problems);
    findSourceProblems(model, problems);
    findGaugeProblems(model, problems);
    findLandProblems(model, problems);
    if (std::ranges::count(problems, WaveProblem::Level::Error, &WaveProblem::level) == 0)
        findCoarseCells(model, problems);
    findMixedFrames(model, problems);
    return problems;
}

void recordProblems(WaveModel& model) {
    const std::vector<WaveProblem> problems = findProblems(model);
    for (const WaveProblem& problem : problems)
        if (problem.level == WaveProblem::Level::Warning)
            model.warnings.push_back(problem.text);
        else if (problem.code == "dry_lowland") // Of the notes, only this tells of the result.
            model.notes.push_back(problem.text);
    if (const auto error = std::ranges::find(problems, WaveProblem::Level::Error, &WaveProblem::level);
        error != problems.end())
        model.whyNotRunnable = error->text;
}

} // namespace lamina
