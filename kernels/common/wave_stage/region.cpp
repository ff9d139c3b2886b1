#include "kernels/common/wave_stage/region.h"

#include "kernels/common/wave_scheme/kernels.h"

#include <algorithm>

namespace lamina::scheme {
namespace {

bool isOpen(const WaveStageSpec& spec, Side side) {
    const Boundary boundary = spec.boundaries[static_cast<int>(side)];
    return meetsBoundary(spec, side) && (boundary == Boundary::Open || boundary == Boundary::Sponge);
}

/// Absorbing rows are all as wide as the last of the grid, so that none limits the step.
double widthAt(const Grid& grid, double row) {
    return cellWidth(grid, row < -0.5 ? 0 : row > grid.ny - 0.5 ? grid.ny - 1 : row);
}

} // namespace

bool endsGrid(const WaveStageSpec& spec, Side side) {
    const CellWindow& region = spec.region;
    const std::array meets{region.i == 0, region.i + region.nx == spec.grid.nx, region.j == 0,
                           region.j + region.ny == spec.grid.ny};
    return meets[static_cast<int>(side)];
}

bool meetsBoundary(const WaveStageSpec& spec, Side side) {
    return !spec.seam && endsGrid(spec, side);
}

CellWindow ownedCells(const WaveStageSpec& spec) {
    const int south = endsGrid(spec, Side::South) ? 0 : spec.halo.rows;
    const int north = endsGrid(spec, Side::North) ? 0 : spec.halo.rows;
    return {0, south, spec.region.nx, spec.region.ny - south - north};
}

CellWindow withinRegion(const WaveStageSpec& spec, CellWindow window) {
    const Cell first{std::max(window.i, 0), std::max(window.j, 0)};
    return {first.i, first.j, std::max(std::min(window.i + window.nx, spec.region.nx) - first.i, 0),
            std::max(std::min(window.j + window.ny, spec.region.ny) - first.j, 0)};
}

EdgeKind edgeKind(const WaveStageSpec& spec, Side side) {
    if (spec.maker && spec.maker->side == side && meetsBoundary(spec, side))
        return spec.maker->imposed ? EdgeImposed : EdgeIncoming;
    const bool driven = spec.equations == Equations::Nonlinear && spec.numerics == Numerics::Comcot;
    return driven && isOpen(spec, side) ? EdgeOpen : EdgeClosed;
}

int absorbingCells(const WaveStageSpec& spec, Side side) {
    constexpr int cells = 16;
    return spec.numerics == Numerics::Usual && isOpen(spec, side) && edgeKind(spec, side) == EdgeClosed ? cells : 0;
}

CellWindow withAbsorbingCells(const WaveStageSpec& spec, CellWindow window) {
    const int west = window.i == 0 ? absorbingCells(spec, Side::West) : 0;
    const int south = window.j == 0 ? absorbingCells(spec, Side::South) : 0;
    const int east = window.i + window.nx == spec.region.nx ? absorbingCells(spec, Side::East) : 0;
    const int north = window.j + window.ny == spec.region.ny ? absorbingCells(spec, Side::North) : 0;
    return {window.i - west, window.j - south, west + window.nx + east, south + window.ny + north};
}

bool radiates(const WaveStageSpec& spec, Side side) {
    return spec.numerics == Numerics::Comcot && isOpen(spec, side) && edgeKind(spec, side) == EdgeClosed;
}

CellWindow bandOf(CellWindow window, Side side, int cells) {
    const int nx = std::min(cells, window.nx);
    const int ny = std::min(cells, window.ny);
    const std::array<CellWindow, 4> bands{{{window.i, window.j, nx, window.ny},
                                           {window.i + window.nx - nx, window.j, nx, window.ny},
                                           {window.i, window.j, window.nx, ny},
                                           {window.i, window.j + window.ny - ny, window.nx, ny}}};
    return bands[static_cast<int>(side)];
}

SpongeBand spongeBand(const WaveStageSpec& spec, Side side) {
    if (spec.boundaries[static_cast<int>(side)] != Boundary::Sponge || spec.seam ||
        (spec.maker && spec.maker->side == side))
        return {};
    const CellWindow& region = spec.region;
    const std::array beyond{region.i, spec.grid.nx - region.i - region.nx, region.j,
                            spec.grid.ny - region.j - region.ny};
    return {withinRegion(spec, bandOf({-region.i, -region.j, spec.grid.nx, spec.grid.ny}, side, spec.spongeCells)),
            beyond[static_cast<int>(side)]};
}

MassRow massRow(const WaveStageSpec& spec, int j) {
    const bool open =
        (j == 0 && radiates(spec, Side::South)) || (j == spec.region.ny - 1 && radiates(spec, Side::North));
    const int row = spec.region.j + j;
    const double stepOverDy = spec.stepSeconds / cellHeight(spec.grid);
    const double weight = (open ? 2 : 1) * stepOverDy / widthAt(spec.grid, row);
    return {.east = static_cast<float>(spec.stepSeconds / widthAt(spec.grid, row)),
            .north = static_cast<float>(weight * widthAt(spec.grid, row + 0.5)),
            .south = static_cast<float>(weight * widthAt(spec.grid, row - 0.5)),
            .open = open ? static_cast<float>(stepOverDy) : 0};
}

MomentumRow momentumRow(const WaveStageSpec& spec, int j) {
    const int row = spec.region.j + j;
    // f dt / 4, with f = 2 omega sin(latitude).
    const double turn = spec.numerics == Numerics::Comcot ? spec.stepSeconds * earthRotation / 2 : 0;
    return {.slopeEast = static_cast<float>(gravity * spec.stepSeconds / widthAt(spec.grid, row) / 2),
            .slopeNorth = static_cast<float>(gravity * spec.stepSeconds / cellHeight(spec.grid) / 2),
            .coriolisEast = static_cast<float>(turn * std::sin(latitudeRadians(spec.grid, row))),
            .coriolisNorth = static_cast<float>(-turn * std::sin(latitudeRadians(spec.grid, row + 0.5)))};
}

CoriolisRow coriolisRow(const WaveStageSpec& spec, int j) {
    const Grid& grid = spec.grid;
    const int row = spec.region.j + j;
    const auto quarterF = [&](double at) {
        return at < 0 || at > grid.ny - 1 ? 0 : earthRotation / 2 * std::sin(latitudeRadians(grid, at));
    };
    return {.corner = static_cast<float>(quarterF(row + 0.5) * widthAt(grid, row + 0.5) / gravity),
            .aspect = static_cast<float>(cellHeight(grid) / widthAt(grid, row + 0.5)),
            .centre = static_cast<float>(quarterF(row) * spec.stepSeconds)};
}

NonlinearRow nonlinearRow(const WaveStageSpec& spec, int j) {
    const int row = spec.region.j + j;
    const double turn = row < 0 || row >= spec.grid.ny ? 0 : spec.stepSeconds / earthRadius;
    const double crossing = spec.stepSeconds * std::hypot(1 / widthAt(spec.grid, row), 1 / cellHeight(spec.grid));
    return {.stepOverDxAbove = static_cast<float>(spec.stepSeconds / widthAt(spec.grid, row + 0.5)),
            .curvatureEast = static_cast<float>(turn * std::tan(latitudeRadians(spec.grid, row))),
            .curvatureNorth = static_cast<float>(-turn * std::tan(latitudeRadians(spec.grid, row + 0.5))),
            .deepest = static_cast<float>(1 / (gravity * crossing * crossing))};
}

} // namespace lamina::scheme
