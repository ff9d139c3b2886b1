#include "core/wave/setup/source_signal.h"

#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/source_filter.h"
#include "core/wave/source/air_pressure.h"

#include <algorithm>
#include <numeric>

namespace lamina::wave {
namespace {

constexpr int signalLength = 256;
constexpr double mostSamples = 40'000;
/// Of the highest lift. What is fainter is left out.
constexpr float faintShare = 0.02F;

/// A part of the lift of one layer.
struct Lift {
    CellWindow window;
    std::span<const float> metres;
    double startSeconds = 0;
    double riseSeconds = 0;
    float peak = 0;
    CellWindow strong; ///< In the layer: where it is not faint.

    /// Less what is faint, so that it ends without a step.
    [[nodiscard]] double at(Cell cell) const {
        if (!strong.contains(cell))
            return 0;
        const float lift = metres[static_cast<std::size_t>(cell.j - window.j) * window.nx + cell.i - window.i];
        return std::copysign(std::fmax(std::abs(lift) - faintShare * peak, 0), lift);
    }

    void survey(const InitialState& water) {
        const std::vector<float> rows = rowPeaksOf(metres, window.nx);
        peak = water.equations == Equations::Linear || metres.data() != water.surface.data()
                   ? peakOf(rows)
                   : std::max(water.highestSurface, -water.lowestSurface);
        Cell first{window.nx, window.ny};
        Cell last{-1, -1};
        for (int j = 0; j < window.ny; ++j)
            for (int i = 0; i < window.nx && rows[j] > faintShare * peak; ++i)
                if (std::abs(metres[static_cast<std::size_t>(j) * window.nx + i]) > faintShare * peak) {
                    first = {std::min(first.i, i), std::min(first.j, j)};
                    last = {std::max(last.i, i), j};
                }
        if (last.i >= 0)
            strong = {window.i + first.i, window.j + first.j, last.i - first.i + 1, last.j - first.j + 1};
    }
};

/// The lifts of one layer, at every few cells.
class LiftSamples {
public:
    explicit LiftSamples(const LayerSetup& layer) : m_water(*layer.initial) {
        m_lifts.push_back({m_water.grid.whole(), m_water.surface});
        for (const FloorMotion& motion : layer.motions)
            m_lifts.push_back({motion.window, motion.surface.empty() ? motion.ground : motion.surface,
                               motion.startSeconds, motion.riseSeconds});
        for (Lift& lift : m_lifts)
            lift.survey(m_water);
        const float highest = std::ranges::max(m_lifts, {}, &Lift::peak).peak;
        std::erase_if(m_lifts, [&](const Lift& lift) { return !(lift.peak > faintShare * highest); });
        double cells = 0;
        for (const Lift& lift : m_lifts)
            cells += static_cast<double>(lift.strong.size());
        m_stride = 1 + static_cast<int>(std::sqrt(cells / mostSamples));
        forEach([&](const Lift& lift, Cell cell, double metres) {
            const double weight = metres * metres;
            m_weight += weight;
            m_depth += weight * std::max(m_water.depth[m_water.grid.index(cell)], 0.0F);
            m_column += weight * cell.i;
            m_row += weight * cell.j;
            m_plane |= lift.strong.nx >= m_water.grid.nx - 1 || lift.strong.ny >= m_water.grid.ny - 1;
        });
        for (double* sum : {&m_depth, &m_column, &m_row})
            *sum = m_weight > 0 ? *sum / m_weight : 0;
        m_cell = cellSize(m_water.grid, m_row);
    }

    /// m⁴.
    [[nodiscard]] double energy() const { return m_depth > 0 ? m_weight * sampleArea() : 0; }

    /// Radians from the east, across the steepest slopes.
    [[nodiscard]] double beam() const {
        double difference = 0;
        double product = 0;
        forEachSlope([&](const Lift&, Cell, Metres slope) {
            difference += slope.east * slope.east - slope.north * slope.north;
            product += 2 * slope.east * slope.north;
        });
        return std::atan2(product, difference) / 2;
    }

    /// It is summed from slopes, so that a coast or an edge that cuts the lift makes no front.
    [[nodiscard]] SourceSignal signal(double radians) const {
        const double speed = std::sqrt(gravity * m_depth);
        const double east = std::cos(radians);
        const double north = std::sin(radians);
        const auto secondsOf = [&](const Lift& lift, Cell cell) {
            return lift.startSeconds - (cell.i * m_cell.east * east + cell.j * m_cell.north * north) / speed;
        };
        double first = HUGE_VAL;
        double last = -HUGE_VAL;
        forEachSlope([&](const Lift& lift, Cell cell, Metres) {
            first = std::min(first, secondsOf(lift, cell));
            last = std::max(last, secondsOf(lift, cell) + lift.riseSeconds);
        });
        if (first > last)
            return {};
        // No finer than the samples, or their rows would show as short waves.
        const double interval =
            std::max((last - first) / signalLength, m_stride * std::max(m_cell.east, m_cell.north) / speed);
        const auto size = static_cast<std::size_t>((last - first) / interval) + 4;
        std::vector<double> levels(size);
        const auto add = [&](double place, double value) {
            const auto whole = static_cast<std::size_t>(place);
            levels[whole] += value * (1 - (place - std::floor(place)));
            levels[whole + 1] += value * (place - std::floor(place));
        };
        forEachSlope([&](const Lift& lift, Cell cell, Metres slope) {
            const double place = (secondsOf(lift, cell) - first) / interval;
            const double length = std::max(lift.riseSeconds / interval, 1.0);
            const double fall = -(slope.east * east + slope.north * north) * sampleArea();
            add(place, fall / length);
            add(place + length, -fall / length);
        });
        for (int times = 0; times < 2; ++times)
            std::partial_sum(levels.begin(), levels.end(), levels.begin());
        for (std::size_t index = 1; index <= size / 2; ++index)
            levels.push_back(
                levels[size - 1] *
                (1 + std::cos(2 * std::numbers::pi * static_cast<double>(index) / static_cast<double>(size))) / 2);

        double across = 0;
        forEach([&](const Lift&, Cell cell, double metres) {
            across += std::pow(
                metres * ((cell.j - m_row) * m_cell.north * east - (cell.i - m_column) * m_cell.east * north), 2);
        });
        const double breadth = 3.5 * std::sqrt(across / m_weight) + m_cell.north;
        const double highest = std::abs(std::ranges::max(levels, {}, [](double level) { return std::abs(level); }));
        return {interval,
                std::move(levels),
                {m_water.grid.lon(m_column), m_water.grid.lat(m_row)},
                highest / breadth / 2,
                m_depth,
                m_plane ? HUGE_VAL : breadth};
    }

private:
    [[nodiscard]] double sampleArea() const { return m_stride * m_stride * m_cell.east * m_cell.north; }

    [[nodiscard]] bool isWet(Cell cell) const {
        return m_water.grid.whole().contains(cell) && m_water.isWet(m_water.grid.index(cell));
    }

    template <class Visit> void forEach(Visit visit) const {
        for (const Lift& lift : m_lifts)
            for (int j = lift.strong.j - m_stride; j < lift.strong.j + lift.strong.ny; j += m_stride)
                for (int i = lift.strong.i - m_stride; i < lift.strong.i + lift.strong.nx; i += m_stride)
                    if (isWet({i, j}))
                        visit(lift, Cell{i, j}, lift.at({i, j}));
    }

    template <class Visit> void forEachSlope(Visit visit) const {
        forEach([&](const Lift& lift, Cell cell, double metres) {
            const auto rise = [&](Cell next) { return isWet(next) ? (lift.at(next) - metres) / m_stride : 0; };
            const Metres slope{rise({cell.i + m_stride, cell.j}) / m_cell.east,
                               rise({cell.i, cell.j + m_stride}) / m_cell.north};
            if (slope.east != 0 || slope.north != 0)
                visit(lift, cell, slope);
        });
    }

    const InitialState& m_water;
    std::vector<Lift> m_lifts;
    int m_stride = 1;
    double m_weight = 0;
    double m_depth = 0; ///< This and the next two are means, by the square of the lift.
    double m_column = 0;
    double m_row = 0;
    bool m_plane = false;
    Metres m_cell;
};

/// The part of its series round the highest level.
SourceSignal signalOf(const WaveMaker& maker, const Grid& grid) {
    const auto highest = std::ranges::max_element(maker.metres, {}, [](float level) { return std::abs(level); });
    const long middle = highest - maker.metres.begin();
    const double first = maker.seconds[std::max(middle - signalLength / 2, 0L)];
    const double last = maker.seconds[std::min(middle + signalLength / 2, std::ssize(maker.seconds) - 1)];
    SourceSignal signal{
        (last - first) / signalLength,
        {},
        {maker.side == Side::East ? grid.east() : grid.west, maker.side == Side::North ? grid.north() : grid.south},
        std::abs(*highest)};
    for (int index = 0; index < signalLength && last > first; ++index) {
        const double seconds = first + index * signal.intervalSeconds;
        const long next = std::ranges::upper_bound(maker.seconds, seconds) - maker.seconds.begin();
        const double share = (seconds - maker.seconds[next - 1]) / (maker.seconds[next] - maker.seconds[next - 1]);
        const double taper = std::min(std::min(index, signalLength - index) / (0.1 * signalLength), 1.0);
        signal.levels.push_back(taper * std::lerp(1.0 * maker.metres[next - 1], 1.0 * maker.metres[next], share));
    }
    return signal;
}

SourceSignal signalOf(const AirPressure& air, const Grid& grid) {
    constexpr int half = 32; // A pulse passes its width in eight pauses.
    SourceSignal signal{air.longestPause(1e-9), {}, {grid.west, grid.south}, std::abs(air.peakMetres())};
    for (int index = -half; index <= half; ++index)
        signal.levels.push_back(std::exp(-index * index / 64.0));
    return signal;
}

} // namespace

std::vector<SourceSignal> sourceSignals(const Setup& setup) {
    std::vector<LiftSamples> layers(setup.layers.begin(), setup.layers.end());
    const double most = std::ranges::max_element(layers, {}, &LiftSamples::energy)->energy();
    std::vector<SourceSignal> signals;
    // The finest layer that holds much of the source.
    std::size_t finest = layers.size();
    for (std::size_t index = 0; index < layers.size(); ++index)
        if (layers[index].energy() > most / 2 &&
            (finest == layers.size() || setup.grid(index).cellLat < setup.grid(finest).cellLat))
            finest = index;
    if (finest < layers.size())
        for (const double beam = layers[finest].beam(); const double way : {0.0, std::numbers::pi})
            signals.push_back(layers[finest].signal(beam + way));
    if (setup.maker && setup.maker->seconds.size() > 1)
        signals.push_back(signalOf(*setup.maker, setup.grid(0)));
    if (setup.air)
        signals.push_back(signalOf(*setup.air, setup.grid(0)));
    std::erase_if(signals,
                  [](const SourceSignal& signal) { return !(signal.heightMetres > 0) || signal.levels.empty(); });
    return signals;
}

} // namespace lamina::wave
