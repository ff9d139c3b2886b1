// Linear dispersion and air pressure, against their exact solutions.

#include "core/session/validation/case_run.h"
#include "core/wave/setup/physics.h"
#include "core/wave/source/pulse_pressure.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::validation {
namespace {

using namespace wave;

constexpr double oceanDepth = 4000;

double oceanFloor(double /*x*/, double /*y*/) {
    return -oceanDepth;
}

/// The level that a hump exp(-r²/radius²) gives, by its Hankel transform and ω² = g k tanh(k h).
Curve airyRecord(const Curve& at, double radius, double distance) {
    constexpr int waves = 3000;
    const double step = 8 / radius / waves;
    Curve record = scaled(at, 1, 0);
    for (int index = 0; index < waves; ++index) {
        const double k = (index + 0.5) * step;
        const double share = radius * radius / 2 * std::exp(-k * k * radius * radius / 4) *
                             std::cyl_bessel_j(0, k * distance) * k * step;
        const double frequency = std::sqrt(gravity * k * std::tanh(k * oceanDepth));
        for (io::PlotPoint& point : record)
            point.y += share * std::cos(frequency * point.x);
    }
    return record;
}

} // namespace

Result airyHumps(const Conditions& conditions) {
    struct Hump {
        double radius, distance, cell;
    };
    Result result;
    for (const Hump hump : {Hump{15e3, 400e3, 1850}, {10e3, 300e3, 1000}, {6e3, 150e3, 600}}) {
        // A quarter of the sea, with walls for mirrors.
        const double side = 1.1 * hump.distance;
        const Water water{oceanFloor,
                          [&](double x, double y) { return std::exp(-(x * x + y * y) / (hump.radius * hump.radius)); }};
        Setup setup = basinOf(gridOver({0, side, 0, side}, hump.cell), water, Equations::Linear);
        setup.boundaries = {Boundary::Wall, Boundary::Open, Boundary::Wall, Boundary::Open};
        std::vector<LonLat> gauges;
        for (const double degrees : {2.0, 45.0})
            gauges.push_back({hump.distance * std::cos(degrees * radiansPerDegree),
                              hump.distance * std::sin(degrees * radiansPerDegree)});
        const double arrival = hump.distance / std::sqrt(gravity * oceanDepth);
        choosePhysics({.coordinates = Coordinates::Cartesian, .durationSeconds = 1.25 * arrival, .layers = {{}}}, false,
                      setup);
        CaseRun caseRun(std::move(setup), conditions, 60, gauges);
        caseRun.runTo(1.25 * arrival);
        const auto shown = [&](std::size_t gauge) { return between(caseRun.gauge(gauge), 0.85 * arrival, HUGE_VAL); };
        const Curve exact = airyRecord(shown(0), hump.radius, hump.distance);
        const std::string name = fmt::format("{:g} km hump at {:g} km", hump.radius / 1000, hump.distance / 1000);
        for (std::size_t gauge = 0; const char* way : {"along the rows", "diagonally"})
            result.checks.push_back(within(fmt::format("Error in the crest of a {}, {}", name, way),
                                           percentError(crestOf(shown(gauge++)).y, crestOf(exact).y), "%", 10));
        result.plots.push_back({"A " + name,
                                "Time (s)",
                                "Level over the hump's",
                                {{"Lamina", Style::Line, shown(0)}, {"Exact", Style::Dashes, exact}}});
    }
    return result;
}

Result dispersiveSeams(const Conditions& conditions) {
    // Dispersion takes about a tenth from its crest on the way to the gauge.
    constexpr double width = 4 * oceanDepth;
    const Shape pulse = [](double x, double) { return std::exp(-std::pow((x - 60e3) / width, 2)); };
    const Water water{oceanFloor, pulse,
                      [&](double x, double y) { return std::sqrt(gravity / oceanDepth) * pulse(x, y); }};
    const auto record = [&](const Setup& setup) {
        CaseRun caseRun(setup, conditions, 10, {{120e3, 15e3}});
        caseRun.runTo(1300);
        return caseRun.gauge(0);
    };
    Result result;
    for (const Equations equations : {Equations::Linear, Equations::Nonlinear})
        for (const auto& [outside, inside] : {std::pair(true, false), {false, true}, {true, true}}) {
            Setup setup = basinOf(gridOver({0, 300e3, 0, 30e3}, 1000), water, Equations::Linear);
            setup.layers[0].terms.dispersion = outside;
            const Curve plain = record(setup);
            addNest(setup, {0, {170, 3, 40, 24}, 3}, water, equations);
            setup.layers[1].terms.dispersion = inside;
            const Curve nested = record(setup);
            const Curve echo = sampled(plain, [&](double seconds) {
                return 100 * (valueAt(nested, seconds) - valueAt(plain, seconds)) / crestOf(plain).y;
            });
            const std::string name =
                fmt::format("{} nest, with dispersion {}", equations == Equations::Linear ? "linear" : "nonlinear",
                            outside && inside ? "on both sides"
                            : inside          ? "inside"
                                              : "outside");
            result.checks.push_back(
                atMost("Reflected by a " + name, std::fmax(crestOf(echo).y, crestOf(scaled(echo, 1, -1)).y), "%", 3));
            result.plots.push_back(
                {"Echo of a " + name, "Time (s)", "Level (% of the wave)", {{"Lamina", Style::Line, echo}}});
        }
    return result;
}

Result proudman(const Conditions& conditions) {
    constexpr double width = 50e3;
    const double waveSpeed = std::sqrt(gravity * oceanDepth);
    Result result;
    for (const double speed : {100.0, 315.0}) {
        const PressurePulse pulse{
            .from = {1500e3, 0}, .pascals = 200, .speed = speed, .widthMetres = width, .heading = 90};
        Setup setup = basinOf(gridOver({0, 4000e3, 0, 40e3}, 4000), {oceanFloor}, Equations::Linear);
        addNest(setup, {0, {450, 2, 60, 6}, 2}, {oceanFloor}, Equations::Nonlinear);
        const auto air = std::make_shared<PulsePressure>(pulse, setup.grid(0));
        setup.air = air;
        // By then, the free waves that the start has made are far from the pulse.
        constexpr double seconds = 6000;
        CaseRun caseRun(std::move(setup), conditions, seconds);
        caseRun.runTo(seconds);
        const double centre = pulse.from.lon + speed * seconds;
        const Curve model = between(caseRun.profile(5), centre - 4 * width, centre + 4 * width);
        const double gain = -1 / (1 - speed * speed / (waveSpeed * waveSpeed));
        const Curve exact = sampled(model, [&](double x) { return gain * air->at({x, 22e3}, seconds); });
        const std::string name = fmt::format("{:g} m/s, over waves of {:.0f}", speed, waveSpeed);
        result.checks.push_back(atMost("RMS error at " + name, 100 * misfit(caseRun.profile(5), exact), "%", 3));
        result.plots.push_back(
            {"2 hPa at " + name,
             "x (km)",
             "Level (cm)",
             {{"Lamina", Style::Line, scaled(model, 1e-3, 100)}, {"Exact", Style::Dashes, scaled(exact, 1e-3, 100)}}});
    }
    return result;
}

} // namespace lamina::validation
