#pragma once

// What the validation cases share.

#include "core/session/validation/validation.h"
#include "core/wave/setup/model.h"
#include "core/wave/solver/simulation.h"

namespace lamina::validation {

inline constexpr double laboratoryManning = 0.01;
inline constexpr Terms nonHydrostatic{.dispersion = true, .secondOrder = true};

using Curve = std::vector<io::PlotPoint>;
using Style = io::PlotSeries::Style;
using Shape = std::function<double(double x, double y)>;

/// Water as formulae give it. What is left out is zero.
struct Water {
    Shape ground;
    Shape surface;
    Shape velocityEast;
    Shape velocityNorth;
};

/// Square cells that fill a rectangle.
Grid gridOver(const wave::Extent& extent, double cellMetres);

/// One frictionless layer between walls.
wave::Setup basinOf(const Grid& grid, const Water& water, Equations equations = Equations::Nonlinear);

void addNest(wave::Setup& setup, const wave::Nest& nest, const Water& water, Equations equations);

/// A simulation with its gauges' records.
class CaseRun {
public:
    /// Takes the longest usual step that divides `intervalSeconds`.
    CaseRun(wave::Setup setup, const Conditions& conditions, double intervalSeconds,
            const std::vector<wave::LonLat>& gauges = {});
    /// For a set-up that has its steps and gauges.
    CaseRun(wave::Setup setup, const Conditions& conditions);

    void runTo(double seconds);

    [[nodiscard]] const wave::Setup& setup() const { return m_setup; }
    [[nodiscard]] wave::Simulation& simulation() { return m_simulation; }
    [[nodiscard]] const Curve& gauge(std::size_t index) const { return m_gauges[index]; }
    /// Along a row of the first layer.
    [[nodiscard]] Curve profile(int row, WaveField field = WaveField::Surface);

private:
    void keep(const wave::GaugeRows& rows);

    wave::Setup m_setup;
    wave::Simulation m_simulation;
    std::vector<Curve> m_gauges;
};

/// Throws InputError if it cannot run. It makes no products.
std::shared_ptr<const WaveModel> runnableModel(wave::Scenario scenario);

/// The rows of a table that hold at least `columns` numbers, without their other cells. Throws InputError if there are
/// none.
std::vector<std::vector<double>> readNumbers(const std::filesystem::path& file, std::size_t columns);

Curve curveOf(const std::vector<std::vector<double>>& rows, std::size_t x, std::size_t y);
Curve sampled(const Curve& at, const std::function<double(double)>& formula);
Curve scaled(Curve curve, double xScale, double yScale, double xShift = 0);
Curve between(Curve curve, double from, double to);
/// Linear; NaN outside the curve, and next to a gap.
double valueAt(const Curve& curve, double x);
/// Its y is NaN if the curve has no number.
io::PlotPoint crestOf(const Curve& curve);

double percentError(double model, double truth);
/// The root mean square of the model's error where both have water, as a percentage of the truth's range.
double profileError(const Curve& model, const Curve& truth);

/// The root mean square of the model's error, over that of the truth.
double misfit(const Curve& model, const Curve& truth);
/// What is to be added to the model's x, from `least` to `most`, for the least misfit.
double bestShift(const Curve& model, const Curve& truth, double least, double most);

/// A check that passes within `limit` of zero.
inline Check within(std::string name, double value, std::string unit, double limit) {
    return {std::move(name), value, std::move(unit), -limit, limit};
}

inline Check atMost(std::string name, double value, std::string unit, double limit) {
    return {std::move(name), value, std::move(unit), std::nullopt, limit};
}

} // namespace lamina::validation
