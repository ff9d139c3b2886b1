#include "tests/support/seas.h"

#include <cmath>

namespace lamina::test {
namespace {

std::shared_ptr<wave::InitialState> basinOf(const World& world, const Grid& grid, Equations equations) {
    wave::InitialState initial{grid, equations, sampled(grid, world.depth), sampled(grid, world.surface)};
    if (equations == Equations::Linear)
        std::ranges::replace_if(initial.depth, [](float depth) { return !(depth > 0); }, 0);
    if (world.velocityEast)
        initial.velocityEast =
            sampled(grid, [&](double x, double y) { return world.velocityEast(x + grid.cellLon / 2, y); });
    if (world.velocityNorth)
        initial.velocityNorth =
            sampled(grid, [&](double x, double y) { return world.velocityNorth(x, y + grid.cellLat / 2); });
    initial.survey();
    return std::make_shared<wave::InitialState>(std::move(initial));
}

} // namespace

Grid tank(int nx, int ny, double cell) {
    return {nx, ny, cell / 2, cell / 2, cell, cell, Coordinates::Cartesian};
}

std::vector<float> sampled(const Grid& grid, const Terrain& terrain) {
    std::vector<float> values;
    for (int j = 0; j < grid.ny; ++j)
        for (int i = 0; i < grid.nx; ++i)
            values.push_back(static_cast<float>(terrain(grid.lon(i), grid.lat(j))));
    return values;
}

wave::Setup World::setup(const Grid& grid, Equations equations, Boundary boundary) const {
    return {.layers = {{"sea", basinOf(*this, grid, equations)}}, .boundaries = allSides(boundary)};
}

void World::addNest(wave::Setup& setup, wave::Nest nest, Equations equations) const {
    const Grid grid = wave::nestGrid(setup.grid(nest.parent), nest.window, nest.ratio);
    setup.layers.push_back({"nest " + std::to_string(setup.layers.size()), basinOf(*this, grid, equations), nest});
}

wave::Simulation start(wave::Setup setup, const QStringList& ids, Timeline* timeline) {
    if (setup.stepSeconds == 0)
        wave::planSteps(setup);
    std::vector<const Device*> devices;
    for (int layer = 0; layer < std::ssize(setup.layers); ++layer)
        devices.push_back(&requireDevice(ids[layer % ids.size()].toStdString()));
    return {setup, devices, timeline};
}

std::vector<float> advance(wave::Simulation& simulation, int steps) {
    std::vector<float> metres;
    for (; steps > 0; steps -= wave::Simulation::longestBlock)
        std::ranges::copy(simulation.advance(std::min(steps, wave::Simulation::longestBlock)).metres,
                          std::back_inserter(metres));
    return metres;
}

int planFor(wave::Setup& setup, double seconds) {
    wave::planSteps(setup);
    const double steps = std::ceil(seconds / setup.stepSeconds);
    wave::planSteps(setup, seconds / steps);
    return static_cast<int>(steps);
}

float largest(const std::vector<float>& values) {
    float most = 0;
    for (const float value : values)
        most = std::fmax(most, std::abs(value));
    return most;
}

std::vector<double> zeroCrossings(const std::vector<float>& values) {
    std::vector<double> places;
    for (std::size_t index = 1; index < values.size(); ++index)
        if (double{values[index - 1]} * values[index] < 0)
            places.push_back(static_cast<double>(index) - values[index] / (values[index] - values[index - 1]));
    return places;
}

double bell(double offset, double width) {
    return std::exp(-offset * offset / (width * width));
}

} // namespace lamina::test
