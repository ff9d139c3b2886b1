#pragma once

#include "core/io/image/svg_plot.h"

#include <filesystem>
#include <functional>
#include <optional>

namespace lamina::validation {

/// A figure, and the range in which it must lie. With no limits it is only reported.
struct Check {
    std::string name;
    double value = 0;
    std::string unit;
    std::optional<double> least;
    std::optional<double> most;

    [[nodiscard]] bool judged() const { return least || most; }
    [[nodiscard]] bool passed() const { return (!least || value >= *least) && (!most || value <= *most); }
};

struct Result {
    std::vector<Check> checks;
    std::vector<io::Plot> plots;
};

struct Conditions {
    std::filesystem::path data;     ///< The folder of the case's measurements.
    std::vector<std::string> rules; ///< As `--place` takes them.
};

struct Case {
    std::string name;
    std::string title;
    std::string folder; ///< Of its measurements; empty if it needs none.
    bool quick = true;
    std::function<Result(const Conditions&)> run;
};

const std::vector<Case>& cases();

Result lakeAtRest(const Conditions& conditions);
Result closedBasin(const Conditions& conditions);
Result seamReflection(const Conditions& conditions);
Result damBreak(bool dryBed, const Conditions& conditions);
Result bowl(const Conditions& conditions);
Result analyticBeach(const Conditions& conditions);
Result laboratoryBeach(const Conditions& conditions);
Result conicalIsland(char wave, const Conditions& conditions);
Result monaiValley(const Conditions& conditions);
Result okushiri(const Conditions& conditions);
Result airyHumps(const Conditions& conditions);
Result dispersiveSeams(const Conditions& conditions);
Result proudman(const Conditions& conditions);
Result submergedBar(const Conditions& conditions);
Result solitonFission(const Conditions& conditions);
Result tohoku(const Conditions& conditions);
Result chile(const Conditions& conditions);

} // namespace lamina::validation
