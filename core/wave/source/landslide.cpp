#include "core/wave/source/landslide.h"

#include "core/wave/geo/cell_size.h"

#include <algorithm>

namespace lamina::wave {
namespace {

constexpr int mostMotions = 400;

struct Law {
    double acceleration;
    double speed; ///< The terminal one.

    explicit Law(const Landslide& slide) {
        const double downhill = gravity * std::sin(slide.slopeDegrees * radiansPerDegree);
        acceleration = 0.3 * downhill;
        speed = 1.16 * std::sqrt(slide.halfLengthMetres * downhill);
    }
};

/// The slide on its path, in metres east and north of where it starts.
class Mound {
public:
    /// On a `periodic` grid it takes the shorter way round the Earth, and is seen so many `turns` farther east.
    Mound(const Grid& grid, const Landslide& slide, bool periodic, int turns) : m_slide(slide) {
        const Metres unit = unitSize(grid, slide.from.lat);
        const double west = longitudeOn(grid, slide.from.lon);
        const bool round = periodic && grid.coordinates == Coordinates::Spherical;
        const Metres path{((round ? longitudeNear(slide.to.lon, west) : longitudeOn(grid, slide.to.lon)) - west) *
                              unit.east,
                          (slide.to.lat - slide.from.lat) * unit.north};
        m_pathMetres = std::hypot(path.east, path.north);
        m_heading = {path.east / m_pathMetres, path.north / m_pathMetres};
        m_cells = {grid.nx,
                   grid.ny,
                   (grid.lon(-turns * grid.nx) - west) * unit.east,
                   (grid.south - slide.from.lat) * unit.north,
                   grid.cellLon * unit.east,
                   grid.cellLat * unit.north};
    }

    [[nodiscard]] double pathMetres() const { return m_pathMetres; }

    /// The cells that it touches between two distances along the path.
    [[nodiscard]] CellWindow window(double from, double to) const {
        const double reach = std::max(m_slide.halfLengthMetres, m_slide.halfWidthMetres) + (to - from) / 2;
        const auto span = [&](double heading, double first, double step, int count) {
            const double centre = (heading * (from + to) / 2 - first) / step;
            const auto begin = static_cast<int>(std::clamp<double>(centre - reach / step, 0, count));
            return std::pair(begin, static_cast<int>(std::clamp<double>(centre + reach / step + 2, 0, count)) - begin);
        };
        const auto [i, nx] = span(m_heading.east, m_cells.west, m_cells.cellLon, m_cells.nx);
        const auto [j, ny] = span(m_heading.north, m_cells.south, m_cells.cellLat, m_cells.ny);
        return {i, j, nx, ny};
    }

    /// The mean over a cell, so that a coarse grid still holds the slide's volume.
    [[nodiscard]] double thickness(Cell cell, double distance) const {
        const double detail = std::min(m_slide.halfLengthMetres, m_slide.halfWidthMetres) / 20;
        const auto parts = static_cast<int>(std::clamp(std::ceil(m_cells.cellLat / detail), 1.0, 64.0));
        double sum = 0;
        for (int y = 0; y < parts; ++y)
            for (int x = 0; x < parts; ++x) {
                const double east = m_cells.lon(cell.i - 0.5 + (x + 0.5) / parts);
                const double north = m_cells.lat(cell.j - 0.5 + (y + 0.5) / parts);
                const double along =
                    (east * m_heading.east + north * m_heading.north - distance) / m_slide.halfLengthMetres;
                const double across = (north * m_heading.east - east * m_heading.north) / m_slide.halfWidthMetres;
                sum += std::sqrt(std::max(1 - along * along - across * across, 0.0));
            }
        return m_slide.thicknessMetres * sum / (parts * parts);
    }

private:
    const Landslide& m_slide;
    Grid m_cells;
    Metres m_heading;
    double m_pathMetres = 0;
};

std::vector<FloorMotion> motionsOf(const Mound& mound, const Landslide& slide) {
    const Law law(slide);
    const double level = std::cos(slide.slopeDegrees * radiansPerDegree);
    const double logCosh = mound.pathMetres() / level * law.acceleration / (law.speed * law.speed);
    const double arrival = law.speed / law.acceleration * (logCosh + std::log1p(std::sqrt(-std::expm1(-2 * logCosh))));
    const double duration = slide.endSeconds ? std::min(arrival, *slide.endSeconds - slide.startSeconds) : arrival;
    const auto count =
        static_cast<int>(std::clamp<double>(16 * law.speed * duration / slide.halfLengthMetres, 16, mostMotions));

    std::vector<FloorMotion> motions(count);
#pragma omp parallel for schedule(dynamic)
    for (int index = 0; index < count; ++index) {
        const double rise = duration / count;
        const double from = level * slideDistance(slide, index * rise);
        const double to = level * slideDistance(slide, (index + 1) * rise);
        const CellWindow window = mound.window(from, to);
        motions[index] = {window, slide.startSeconds + index * rise, rise};
        for (int j = window.j; j < window.j + window.ny; ++j)
            for (int i = window.i; i < window.i + window.nx; ++i)
                motions[index].ground.push_back(
                    static_cast<float>(mound.thickness({i, j}, to) - mound.thickness({i, j}, from)));
    }
    std::erase_if(motions, [](const FloorMotion& motion) { return motion.ground.empty(); });
    return motions;
}

} // namespace

double slideDistance(const Landslide& slide, double seconds) {
    const Law law(slide);
    const double phase = law.acceleration * seconds / law.speed;
    const double logCosh = phase + std::log1p(std::exp(-2 * phase)) - std::numbers::ln2;
    return law.speed * law.speed / law.acceleration * logCosh;
}

std::vector<FloorMotion> slideMotions(const Grid& grid, const Landslide& slide, bool periodic) {
    std::vector<FloorMotion> motions = motionsOf(Mound(grid, slide, periodic, 0), slide);
    if (periodic)
        for (const int turns : {-1, 1})
            std::ranges::move(motionsOf(Mound(grid, slide, periodic, turns), slide), std::back_inserter(motions));
    return motions;
}

} // namespace lamina::wave
