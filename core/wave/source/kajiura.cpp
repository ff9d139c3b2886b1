// With (k h)² as -div(h² grad), each factor of cosh(k h) is undone by solving a Helmholtz equation, which follows a
// varying depth and keeps the volume. Douglas and Rachford's sweeps do that along rows and columns in turn. What they
// are slow to settle is too short to reach the surface, so a few serve for cells of any size.

#include "core/wave/source/kajiura.h"

#include "core/wave/geo/cell_size.h"

#include <algorithm>

namespace lamina::wave {
namespace {

/// Lines are solved side by side, so that none waits for its divisions.
constexpr int together = 16;
using Bundle = std::array<double, together>;

class LineSolver {
public:
    LineSolver(const Relief& relief, CellWindow window, bool joined) : m_window(window), m_joined(joined) {
        m_depth.reserve(window.size());
        for (int y = 0; y < window.ny; ++y) {
            m_cells.push_back(cellSize(relief.grid, window.j + y));
            for (const float elevation :
                 std::span(relief.elevation).subspan(relief.grid.index({window.i, window.j + y}), window.nx))
                m_depth.push_back(elevation < 0 ? -elevation : 0);
        }
    }

    void undo(double factor, int sweeps, std::vector<float>& level) const {
        const std::vector<float> given = level;
        std::vector<float> taken(level.size()); // By the columns, in the sweep before.
        for (int sweep = 0; sweep < sweeps; ++sweep) {
            smooth<true>(
                factor, [&](std::size_t cell) { return given[cell] - taken[cell]; },
                [&](std::size_t cell, float change) { level[cell] = given[cell] + change; });
            smooth<false>(
                factor, [&](std::size_t cell) { return level[cell]; },
                [&](std::size_t cell, float change) {
                    level[cell] += change;
                    taken[cell] = -change;
                });
        }
    }

private:
    /// Solves for the change along each line. The slope is taken to go on beyond the window, as it does round a nest. A
    /// row that goes round the Earth is solved with some of itself again at each end.
    template <bool Rows, class Read, class Write> void smooth(double factor, Read read, Write write) const {
        const int lines = Rows ? m_window.ny : m_window.nx;
        const int own = Rows ? m_window.nx : m_window.ny;
        const int margin = Rows && m_joined ? own / 2 : 0;
        const int length = own + 2 * margin;
#pragma omp parallel if (m_window.size() > 20'000)
        {
            std::vector<Bundle> values(length + 1);
            std::vector<Bundle> couplings(length); // To the next cell.
            std::vector<Bundle> areas(length);
#pragma omp for schedule(static)
            for (int first = 0; first < lines; first += together) {
                const auto cellAt = [&](int place, int lane) {
                    const std::size_t along = margin > 0 ? (place + own - margin) % own : place;
                    const std::size_t line = std::min(first + lane, lines - 1);
                    return Rows ? line * own + along : along * lines + line;
                };
                for (int place = 0; place < length; ++place)
                    for (int lane = 0; lane < together; ++lane) {
                        const std::size_t cell = cellAt(place, lane);
                        const Metres size = m_cells[Rows ? std::min(first + lane, lines - 1) : place];
                        const double next = place + 1 < length ? m_depth[cellAt(place + 1, lane)] : 0;
                        values[place][lane] = read(cell);
                        couplings[place][lane] = factor * m_depth[cell] * next * (Rows ? 1 : size.east);
                        areas[place][lane] = Rows ? size.east * size.east : size.east * size.north * size.north;
                    }
                solve(values, couplings, areas);
                for (int place = margin; place < margin + own; ++place)
                    for (int lane = 0; lane < std::min(together, lines - first); ++lane)
                        write(cellAt(place, lane), static_cast<float>(values[place][lane]));
            }
        }
    }

    /// By Thomas's elimination. The values become their changes.
    static void solve(std::vector<Bundle>& values, std::vector<Bundle>& couplings, const std::vector<Bundle>& areas) {
        Bundle coupling{};
        Bundle flow{};
        Bundle ratio{};
        Bundle change{};
        for (std::size_t place = 0; place < areas.size(); ++place) {
            const double inside = place > 0 && place + 1 < areas.size() ? 1 : 0;
#pragma omp simd
            for (int lane = 0; lane < together; ++lane) {
                const double next = couplings[place][lane];
                const double nextFlow = next * (values[place + 1][lane] - values[place][lane]);
                const double pivot = 1 / (areas[place][lane] + next + coupling[lane] * (1 - ratio[lane]));
                values[place][lane] = change[lane] =
                    (inside * (nextFlow - flow[lane]) + coupling[lane] * change[lane]) * pivot;
                couplings[place][lane] = ratio[lane] = next * pivot;
                coupling[lane] = next;
                flow[lane] = nextFlow;
            }
        }
        for (std::size_t place = areas.size() - 1; place-- > 0;)
#pragma omp simd
            for (int lane = 0; lane < together; ++lane)
                values[place][lane] += couplings[place][lane] * values[place + 1][lane];
    }

    CellWindow m_window;
    bool m_joined;
    std::vector<float> m_depth;
    std::vector<Metres> m_cells; ///< By row.
};

} // namespace

std::vector<float> kajiuraFilter(const Relief& relief, CellWindow window, std::span<const float> rise, bool joined) {
    const LineSolver water(relief, window, joined);
    std::vector<float> level(rise.begin(), rise.end());
    for (const double factor : kajiuraFactors)
        water.undo(factor, factor == kajiuraFactors[0] ? 5 : 1, level);
    return level;
}

} // namespace lamina::wave
