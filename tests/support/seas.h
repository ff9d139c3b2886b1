#pragma once

#include "core/wave/setup/time_step.h"
#include "core/wave/solver/simulation.h"
#include "tests/support/support.h"

namespace lamina::test {

/// How far a device may be from `ref`, over a field's peak. Every operation is rounded as IEEE 754 says and in one
/// order, so nothing is allowed, except that an OpenCL driver may keep denormal numbers, which can tip a last bit.
inline double waveTolerance(const QString& id) {
    return id.startsWith("opencl") ? 1e-6 : 0;
}

/// A function of position, in the grid's coordinates.
using Terrain = std::function<double(double x, double y)>;

inline Terrain level(double value) {
    return [=](double, double) { return value; };
}

/// Square cells that cover 0 to nx × cell metres, and 0 to ny × cell.
Grid tank(int nx, int ny, double cell);

std::vector<float> sampled(const Grid& grid, const Terrain& terrain);

/// Layers cut from one depth and one first surface.
struct World {
    Terrain depth;
    Terrain surface = level(0);
    Terrain velocityEast;
    Terrain velocityNorth;

    [[nodiscard]] wave::Setup setup(const Grid& grid, Equations equations, Boundary boundary = Boundary::Wall) const;
    void addNest(wave::Setup& setup, wave::Nest nest, Equations equations) const;
};

/// The devices are given to the layers in turn. Steps are planned if they are not yet.
wave::Simulation start(wave::Setup setup, const QStringList& ids = {"cpu"}, Timeline* timeline = nullptr);

/// Returns the gauges' rows.
std::vector<float> advance(wave::Simulation& simulation, int steps);

/// Plans the steps so that a whole number of them takes `seconds`, and returns that number.
int planFor(wave::Setup& setup, double seconds);

/// The largest magnitude that is a number.
float largest(const std::vector<float>& values);

/// Where the values change their sign, counted in their places.
std::vector<double> zeroCrossings(const std::vector<float>& values);

double bell(double offset, double width);

} // namespace lamina::test

/// Fails with the value.
#define VERIFY_BELOW(value, limit)                                                                                     \
    do {                                                                                                               \
        const double measured = (value);                                                                               \
        if (qEnvironmentVariableIsSet("LAMINA_TEST_FIGURES"))                                                          \
            qInfo("%s = %.4g", #value, measured);                                                                      \
        QVERIFY2(measured < (limit), qPrintable(QString(#value " is %1").arg(measured)));                              \
    } while (false)
