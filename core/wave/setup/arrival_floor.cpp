// Where the source moves the sea by a good share of its peak, the wave is there at once, and the floor is zero.
// Elsewhere the floor is a little over the cell's own shift, and over the sag: the slight waves that the shift round
// the source sends ahead of the front. The constants were chosen on thrusts of Mw 8 to 9 off Japan and Chile.

#include "core/wave/setup/arrival_floor.h"

#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/source_filter.h"

#include <algorithm>
#include <cmath>

namespace lamina::wave {
namespace {

constexpr float ownAreaShare = 0.03F;
/// A shelf that sinks with its coast stays calm until the wave comes, unless it sinks by this share of the peak.
constexpr float sunkenShelfShare = 0.35F;
constexpr float overShift = 1.2F;
/// A sunken coast drains slowly towards the deeper subsidence offshore, by up to so many times its own, and this share.
constexpr float mostDraining = 3;
constexpr float drainedShare = 0.2F;
constexpr float highestSagShare = 0.015F;
/// The source's size is that of the area which moves by this share of the peak.
constexpr float coreShare = 0.1F;
/// The sag falls by a factor of e over so many times that size.
constexpr double sagSizes = 2.5;
constexpr float mostShoaling = 2;
constexpr std::size_t floorCellsWorthThreads = 1 << 16;

/// A layer's shift, and the peak of each of its rows.
struct LayerShift {
    std::span<const float> metres;
    std::vector<float> rowPeaks;
};

struct SourceScale {
    float peak = 0;
    float depth = 0; ///< m, of the water that it lifts.
    double sagMetres = 0;
    float realised = 1; ///< The share of the shift that the sea follows. It flows off a slow floor.

    [[nodiscard]] float sagOf(float shift) const {
        return realised * std::min(overShift * shift, highestSagShare * peak);
    }
    [[nodiscard]] bool isOwnArea(float shift, float depthHere) const {
        if (!(std::abs(shift) >= ownAreaShare * peak))
            return false;
        // A sunken slope fills at once, as the deep sea does.
        const float deeper = deeperBy(depthHere);
        const float calmer = std::clamp(std::pow(deeper / 8, 2.6F), 1.0F, std::max(std::pow(deeper, 0.65F), 1.0F));
        return shift > 0 || -shift >= peak * std::min(ownAreaShare * calmer, sunkenShelfShare);
    }
    /// What the cell's own shift may come to before the wave.
    [[nodiscard]] float ownFloor(float shift, float depthHere) const {
        const float own = overShift * std::abs(shift);
        if (shift >= 0 || 16 * depthHere >= depth)
            return realised * own;
        const float draining = std::min(std::sqrt(deeperBy(depthHere) / 16), mostDraining);
        return realised * std::max(own, std::min(draining * own, drainedShare * peak));
    }
    [[nodiscard]] float deeperBy(float depthHere) const { return depthHere > 0 ? depth / depthHere : INFINITY; }
};

SourceScale scaleOf(const Setup& setup, std::span<const LayerShift> shifts, double movingSeconds) {
    SourceScale scale;
    for (const LayerShift& shift : shifts)
        scale.peak = std::max(scale.peak, peakOf(shift.rowPeaks));
    double area = 0;
    double energy = 0;
    double depth = 0;
    for (std::size_t layer = 0; layer < shifts.size() && scale.peak > 0; ++layer) {
        const InitialState& initial = *setup.layers[layer].initial;
        const std::vector<CellWindow> nests = setup.nestsIn(layer);
        for (int j = 0; j < initial.grid.ny; ++j) {
            if (shifts[layer].rowPeaks[j] < coreShare * scale.peak)
                continue;
            const Metres size = cellSize(initial.grid, j);
            for (int i = 0; i < initial.grid.nx; ++i) {
                const std::size_t cell = initial.grid.index({i, j});
                const double shift = std::abs(shifts[layer].metres[cell]);
                if (!(shift >= coreShare * scale.peak) ||
                    std::ranges::any_of(nests, [&](CellWindow nest) { return nest.contains({i, j}); }))
                    continue;
                area += size.east * size.north;
                energy += size.east * size.north * shift * shift;
                depth += size.east * size.north * shift * shift * std::max(initial.depth[cell], 0.0F);
            }
        }
    }
    if (depth == 0)
        return {};
    scale.depth = static_cast<float>(depth / energy);
    scale.sagMetres = sagSizes * std::sqrt(area);
    const double crossingSeconds = std::sqrt(area / (gravity * scale.depth));
    scale.realised = static_cast<float>(2 * crossingSeconds / std::max(movingSeconds, 2 * crossingSeconds));
    return scale;
}

/// The cells whose floor may be over `least`.
CellWindow floorWindow(const Grid& grid, bool periodic, const LayerShift& shift, const SourceScale& scale,
                       float least) {
    const auto matters = [&](float peak) {
        return std::max(mostShoaling * scale.sagOf(peak), overShift * scale.realised * peak) > least;
    };
    const auto reach = [&](std::span<const float> peaks, double cellMetres) {
        double first = HUGE_VAL;
        double last = -HUGE_VAL;
        for (int index = 0; index < std::ssize(peaks); ++index)
            if (matters(peaks[index])) {
                const double cells = scale.sagMetres / cellMetres *
                                     std::log(std::max(mostShoaling * scale.sagOf(peaks[index]) / least, 1.0F));
                first = std::min(first, index - cells);
                last = std::max(last, index + cells);
            }
        const auto count = static_cast<double>(peaks.size());
        return std::pair(static_cast<int>(std::clamp(std::floor(first), 0.0, count)),
                         static_cast<int>(std::clamp(last + 1, 0.0, count)));
    };
    const auto [south, north] = reach(shift.rowPeaks, cellSize(grid, 0).north);
    if (south >= north)
        return {};
    std::vector<float> columnPeaks(grid.nx);
    for (int j = south; j < north; ++j) {
        const float* row = &shift.metres[grid.index({0, j})];
        float* peaks = columnPeaks.data();
        const int count = matters(shift.rowPeaks[j]) ? grid.nx : 0;
#pragma omp simd
        for (int i = 0; i < count; ++i)
            peaks[i] = std::abs(row[i]) > peaks[i] ? std::abs(row[i]) : peaks[i];
    }
    const auto [west, east] = reach(columnPeaks, std::min(cellSize(grid, south).east, cellSize(grid, north - 1).east));
    if (periodic && (west == 0 || east == grid.nx))
        return {0, south, grid.nx, north - south};
    return {west, south, east - west, north - south};
}

/// Raises each value to the others, less their fall with distance along rows, columns and diagonals.
void spreadSag(const Grid& grid, bool round, double sagMetres, ArrivalFloor& sag) {
    const CellWindow window = sag.window;
    const int last = window.nx - 1;
    const auto row = [&](int y) { return &sag.metres[static_cast<std::size_t>(y) * window.nx]; };
    const auto fall = [&](double metres) { return static_cast<float>(std::exp(-metres / sagMetres)); };
    const auto raise = [](float* to, const float* from, int count, float factor) {
#pragma omp simd
        for (int x = 0; x < count; ++x)
            to[x] = factor * from[x] > to[x] ? factor * from[x] : to[x];
    };
    const auto passOn = [&](int from, int to) {
        const Metres size = cellSize(grid, window.j + (from + to) / 2.0);
        const float aslant = fall(std::hypot(size.east, size.north));
        raise(row(to), row(from), window.nx, fall(size.north));
        raise(row(to) + 1, row(from), last, aslant);
        raise(row(to), row(from) + 1, last, aslant);
        raise(row(to), row(from) + last, round ? 1 : 0, aslant);
        raise(row(to) + last, row(from), round ? 1 : 0, aslant);
    };
    for (int y = 1; y < window.ny; ++y)
        passOn(y - 1, y);
    for (int y = window.ny - 1; y > 0; --y)
        passOn(y, y - 1);
    std::vector<float> falls(window.ny);
    for (int y = 0; y < window.ny; ++y)
        falls[y] = fall(cellSize(grid, window.j + y).east);
#pragma omp parallel for if (window.size() > floorCellsWorthThreads)
    for (int y = 0; y < window.ny; ++y) {
        float* values = row(y);
        float eastward = 0;
        float westward = 0;
        for (int lap = 0; lap < (round ? 2 : 1); ++lap)
            for (int x = 0; x <= last; ++x) {
                values[x] = eastward = std::max(values[x], falls[y] * eastward);
                values[last - x] = westward = std::max(values[last - x], falls[y] * westward);
            }
    }
}

float valueAt(const ArrivalFloor& field, Cell cell) {
    const CellWindow& window = field.window;
    return window.contains(cell)
               ? field.metres[static_cast<std::size_t>(cell.j - window.j) * window.nx + cell.i - window.i]
               : 0;
}

/// Starts the outer cells of a nest's sag, which covers all of it, from the cells of its parent's round them.
void takeSagFromParent(const Nest& nest, const ArrivalFloor& parent, ArrivalFloor& sag) {
    const CellWindow& covered = nest.window;
    const int nx = sag.window.nx;
    const int ny = sag.window.ny;
    const auto take = [&](int x, int y, Cell outside) {
        float& own = sag.metres[static_cast<std::size_t>(y) * nx + x];
        own = std::max(own, valueAt(parent, outside));
    };
    for (int x = 0; x < nx; ++x) {
        take(x, 0, {covered.i + x / nest.ratio, covered.j - 1});
        take(x, ny - 1, {covered.i + x / nest.ratio, covered.j + covered.ny});
    }
    for (int y = 0; y < ny; ++y) {
        take(0, y, {covered.i - 1, covered.j + y / nest.ratio});
        take(nx - 1, y, {covered.i + covered.nx, covered.j + y / nest.ratio});
    }
}

/// Calls `visit` with each wet cell's value, shift and depth. It sets the values on land to zero.
template <class Visit>
void updateSea(const InitialState& initial, const LayerShift& shift, ArrivalFloor& field, Visit visit) {
    const CellWindow window = field.window;
#pragma omp parallel for if (window.size() > floorCellsWorthThreads)
    for (int y = 0; y < window.ny; ++y) {
        const std::size_t first = initial.grid.index({window.i, window.j + y});
        float* values = &field.metres[static_cast<std::size_t>(y) * window.nx];
        for (int x = 0; x < window.nx; ++x) {
            const float here = shift.metres[first + x];
            values[x] = std::isnan(here) ? 0 : visit(values[x], here, initial.depth[first + x]);
        }
    }
}

} // namespace

void setArrivalFloors(Setup& setup, std::span<const std::span<const float>> shifts, double movingSeconds) {
    std::vector<LayerShift> layers;
    for (const std::span<const float> metres : shifts) {
        const Grid& grid = setup.grid(layers.size());
        layers.push_back({metres, rowPeaksOf(metres, grid.nx)});
    }
    const SourceScale scale = scaleOf(setup, layers, movingSeconds);
    if (scale.peak == 0 || setup.tracking.arrivalThresholds.empty())
        return;
    const float least = std::ranges::min(setup.tracking.arrivalThresholds);
    std::vector<ArrivalFloor> sags(layers.size());
    for (std::size_t index = 0; index < layers.size(); ++index) {
        const InitialState& initial = *setup.layers[index].initial;
        const std::optional<Nest>& nest = setup.layers[index].nest;
        const bool reached = nest && overlap(sags[nest->parent].window, grown(nest->window, 1)).size() > 0;
        ArrivalFloor& sag = sags[index];
        sag.window = reached ? initial.grid.whole()
                             : floorWindow(initial.grid, setup.isPeriodic(index), layers[index], scale, least);
        if (sag.window.size() == 0)
            continue;
        sag.metres.resize(sag.window.size());
        updateSea(initial, layers[index], sag, [&](float, float shift, float depth) {
            return scale.isOwnArea(shift, depth) ? 0 : scale.sagOf(std::abs(shift));
        });
        if (reached)
            takeSagFromParent(*nest, sags[nest->parent], sag);
        spreadSag(initial.grid, setup.isPeriodic(index) && sag.window.nx == initial.grid.nx, scale.sagMetres, sag);
    }
    for (std::size_t index = 0; index < layers.size(); ++index) {
        updateSea(*setup.layers[index].initial, layers[index], sags[index], [&](float sag, float shift, float depth) {
            if (scale.isOwnArea(shift, depth))
                return 0.0F;
            // By Green's law.
            if (depth < scale.depth && mostShoaling * sag > least)
                sag *= std::min(std::sqrt(std::sqrt(scale.deeperBy(depth))), mostShoaling);
            return std::max(sag, scale.ownFloor(shift, depth));
        });
        if (sags[index].window.size() > 0)
            setup.layers[index].arrivalFloor = std::make_shared<ArrivalFloor>(std::move(sags[index]));
    }
}

float arrivalFloorAt(const Setup& setup, const GaugeSite& site) {
    const std::shared_ptr<const ArrivalFloor>& floor = setup.layers[site.layer].arrivalFloor;
    if (!floor || !site.records())
        return 0;
    return valueAt(*floor, std::ranges::max(site.shares, {}, &GaugeSite::Share::weight).cell);
}

} // namespace lamina::wave
