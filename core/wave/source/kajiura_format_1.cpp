// The first release's solver, which undoes each factor by conjugate gradients. Its checkpoints hash the surface.

#include "core/wave/source/kajiura.h"

#include "core/wave/geo/cell_size.h"
#include "kernels/api/error.h"

#include <numeric>
#include <utility>

namespace lamina::wave {
namespace {

using Field = std::vector<double>;

constexpr double tolerance = 1e-5;

double dot(const Field& a, const Field& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Each equation is multiplied by its cell's area, which makes the system symmetric.
class WaterColumn {
public:
    WaterColumn(const Relief& relief, CellWindow window, bool joined)
        : m_nx(window.nx), m_ny(window.ny), m_joined(joined), m_area(window.size()), m_east(window.size()),
          m_north(window.size()) {
        const auto depth = [&](int x, int y) {
            return x < m_nx && y < m_ny ? -relief.elevation[relief.grid.index({window.i + x, window.j + y})] : 0.0;
        };
        const auto squared = [](double here, double there) { return here > 0 && there > 0 ? here * there : 0; };
        for (int y = 0, cell = 0; y < m_ny; ++y) {
            const Metres size = cellSize(relief.grid, window.j + y);
            for (int x = 0; x < m_nx; ++x, ++cell) {
                m_area[cell] = size.east * size.north;
                m_east[cell] = squared(depth(x, y), depth(joined ? (x + 1) % m_nx : x + 1, y)) * size.north / size.east;
                m_north[cell] = squared(depth(x, y), depth(x, y + 1)) * size.east / size.north;
            }
        }
    }

    /// By conjugate gradients, for the change. The slope is taken to go on beyond the window, as it does round a nest.
    /// Checkpoints hash the surface, so the order of these sums must stay, and a library's solver cannot take their
    /// place.
    void undo(double factor, Field& level) const {
        Field residual(level.size());
        exchange(level, residual, 0, factor, true);
        Field direction = residual;
        Field image(level.size());
        const double enough = tolerance * tolerance * dot(residual, residual);
        std::size_t iterations = 0;
        for (double error = dot(residual, residual); error > enough;) {
            if (++iterations > 10 * level.size()) // Without rounding, one for each cell would do.
                throw InputError("The Kajiura filter does not converge over these depths.");
            exchange(direction, image, 1, -factor, false);
            const double stride = error / dot(direction, image);
            for (std::size_t cell = 0; cell < level.size(); ++cell) {
                level[cell] += stride * direction[cell];
                residual[cell] -= stride * image[cell];
            }
            const double before = std::exchange(error, dot(residual, residual));
            for (std::size_t cell = 0; cell < level.size(); ++cell)
                direction[cell] = residual[cell] + error / before * direction[cell];
        }
    }

private:
    /// result = own * level + factor * div(h^2 grad level).
    void exchange(const Field& level, Field& result, double own, double factor, bool throughEdges) const {
        for (int y = 0, cell = 0; y < m_ny; ++y)
            for (int x = 0; x < m_nx; ++x, ++cell) {
                const auto along = [&](const Field& coupling, int step, bool first, bool last) {
                    if (throughEdges && (first || last))
                        return 0.0;
                    return (first ? 0 : coupling[cell - step] * (level[cell - step] - level[cell])) +
                           (last ? 0 : coupling[cell] * (level[cell + step] - level[cell]));
                };
                const auto acrossJoin = [&] {
                    const int west = x == 0 ? cell + m_nx - 1 : cell - 1;
                    const int east = x == m_nx - 1 ? cell - x : cell + 1;
                    return m_east[west] * (level[west] - level[cell]) + m_east[cell] * (level[east] - level[cell]);
                };
                const double eastward = m_joined ? acrossJoin() : along(m_east, 1, x == 0, x == m_nx - 1);
                result[cell] = own * m_area[cell] * level[cell] +
                               factor * (eastward + along(m_north, m_nx, y == 0, y == m_ny - 1));
            }
    }

    int m_nx;
    int m_ny;
    bool m_joined;
    Field m_area;
    Field m_east;
    Field m_north;
};

} // namespace

std::vector<float> kajiuraFilterOfFormat1(const Relief& relief, CellWindow window, std::span<const float> rise,
                                          bool joined) {
    const WaterColumn water(relief, window, joined);
    Field level(rise.begin(), rise.end());
    for (const double factor : kajiuraFactors)
        water.undo(factor, level);
    return {level.begin(), level.end()};
}

} // namespace lamina::wave
