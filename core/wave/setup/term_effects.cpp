// Each signal is taken apart into frequencies, carried along a path that has the layer's depths in their proportions,
// and put together again, with the term and without it.

#include "core/wave/setup/term_effects.h"

#include "core/wave/geo/bearing.h"
#include "core/wave/geo/cell_size.h"
#include "core/wave/source/elastic_loading.h"

#include <algorithm>
#include <complex>
#include <ranges>
#include <utility>

namespace lamina::wave {
namespace {

using Complex = std::complex<double>;
/// Radians, by the frequency in radians a second.
using PhaseLag = std::function<double(double)>;

/// Equal shares of a layer's water, from the shallowest.
struct Depths {
    std::vector<double> metres;
    double deepest = 0;
    double wetShare = 0;
};

Depths depthsOf(const InitialState& water) {
    constexpr int parts = 16;
    std::vector<float> wet;
    double cells = 0;
    for (int j = 0; j < water.grid.ny; j += 1 + water.grid.ny / 100)
        for (int i = 0; i < water.grid.nx; i += 1 + water.grid.nx / 100, ++cells)
            if (const float depth = water.depth[water.grid.index({i, j})];
                depth > 0 && water.isWet(water.grid.index({i, j})))
                wet.push_back(depth);
    if (wet.empty())
        return {};
    std::ranges::sort(wet);
    Depths depths{{}, wet.back(), static_cast<double>(wet.size()) / cells};
    for (std::size_t part = 0; part < parts; ++part)
        depths.metres.push_back(wet[(2 * part + 1) * wet.size() / parts / 2]);
    return depths;
}

/// The way from a source to the farthest corner of a layer, as far as the run lasts.
struct Path {
    double partMetres = 0; ///< Over each of the depths.
    double seconds = 0;
    double approachMetres = 0; ///< From the source to the layer.

    Path(const Setup& setup, std::size_t layer, const Depths& depths, LonLat source, double durationSeconds) {
        const Grid& grid = setup.grid(layer);
        const LonLat start{std::clamp(longitudeOn(grid, source.lon), grid.west, grid.east()),
                           std::clamp(source.lat, grid.south, grid.north())};
        const Metres unit = unitSize(grid, (grid.south + grid.north()) / 2);
        const double metres = std::hypot(unit.east * std::max(start.lon - grid.west, grid.east() - start.lon),
                                         unit.north * std::max(start.lat - grid.south, grid.north() - start.lat));
        const auto parts = static_cast<double>(depths.metres.size());
        double slowness = 0;
        for (const double depth : depths.metres)
            slowness += 1 / std::sqrt(gravity * depth) / parts;
        // The first crest keeps to the deeper water.
        slowness = std::min(slowness, 1 / std::sqrt(gravity * depths.metres[depths.metres.size() / 2]));
        const bool closed = layer == 0 && !setup.maker && std::ranges::all_of(setup.boundaries, [](Boundary side) {
                                return side == Boundary::Wall || side == Boundary::Periodic;
                            });
        seconds = closed ? durationSeconds : std::min(metres * std::sqrt(depths.wetShare) * slowness, durationSeconds);
        partMetres = seconds / slowness / parts;
        approachMetres = bearingOf(grid.coordinates, source, start).metres;
    }
};

class Spectrum {
public:
    explicit Spectrum(const SourceSignal& signal)
        : m_period(4 * signal.intervalSeconds * static_cast<double>(signal.levels.size())) {
        // Down to waves of four samples.
        for (std::size_t index = 1; index <= signal.levels.size(); ++index) {
            const Complex turn = std::polar(1.0, frequency(index) * signal.intervalSeconds);
            Complex sum;
            for (const double level : signal.levels | std::views::reverse)
                sum = sum * turn + level;
            // A wave that spreads in two dimensions becomes half a derivative of itself.
            m_parts.push_back(std::isfinite(signal.breadthMetres) ? sum * std::sqrt(Complex(0, -frequency(index)))
                                                                  : sum);
        }
        for (const double level : signal.levels)
            m_mean += std::isfinite(signal.breadthMetres) ? 0 : level / 2;
    }

    /// Of the change from one lag to the other.
    [[nodiscard]] TermEffect effect(const PhaseLag& without, const PhaseLag& with) const {
        const std::vector<double> before = record(without);
        const std::vector<double> after = record(with);
        const long size = std::ssize(before);
        const long crest =
            std::ranges::max_element(before, {}, [](double level) { return std::abs(level); }) - before.begin();
        const auto height = [&](long place) { return after[(place % size + size) % size] / before[crest]; };
        long moved = crest;
        for (const int way : {1, -1})
            while (height(moved + way) > height(moved))
                moved += way;
        const auto placeOf = [&](const std::vector<double>& levels, long place) { // By a parabola.
            const auto at = [&](long near) { return levels[((place + near) % size + size) % size]; };
            const double bend = at(-1) - 2 * at(0) + at(1);
            return static_cast<double>(place) + (bend != 0 ? (at(-1) - at(1)) / bend / 2 : 0);
        };
        const double seconds =
            std::abs(placeOf(after, moved) - placeOf(before, crest)) * m_period / static_cast<double>(size);
        return {std::abs(height(moved) - 1), seconds, seconds * meanFrequency() / (2 * std::numbers::pi)};
    }

    [[nodiscard]] double meanFrequency() const {
        double moment = 0;
        double power = 0;
        for (std::size_t index = 1; const Complex part : m_parts) {
            moment += std::norm(part) * std::pow(frequency(index++), 2);
            power += std::norm(part);
        }
        return std::sqrt(moment / power);
    }

private:
    [[nodiscard]] double frequency(std::size_t index) const {
        return 2 * std::numbers::pi * static_cast<double>(index) / m_period;
    }

    [[nodiscard]] std::vector<double> record(const PhaseLag& lag) const {
        std::vector<double> levels(std::max<std::size_t>(4 * m_parts.size(), 512), m_mean);
        double before = 0;
        for (std::size_t index = 1; index <= m_parts.size(); ++index) {
            const double phase = lag(frequency(index));
            // What falls half the record behind would come round to its start.
            const double kept = std::clamp(2 - 2 * std::abs(phase - std::exchange(before, phase)) / std::numbers::pi *
                                                   (index > 1 ? 1 : 0),
                                           0.0, 1.0);
            const Complex turn = std::polar(1.0, -frequency(index) * m_period / static_cast<double>(levels.size()));
            Complex wave = m_parts[index - 1] * std::polar(kept, phase);
            for (double& level : levels) {
                level += wave.real();
                wave *= turn;
            }
        }
        return levels;
    }

    double m_period;
    double m_mean = 0;
    std::vector<Complex> m_parts;
};

/// By how much of itself a wave of that degree moves the floor and the geoid: the Hankel transform of the response.
double loadingShare(double degree) {
    constexpr double step = 0.1;
    static const std::vector<double> weights = [] {
        std::vector<double> all;
        for (int index = 0; index < 200; ++index) {
            const double x = (index + 0.5) * step;
            all.push_back(std::cyl_bessel_j(0, x) * x * step * std::exp(-x * x / 64));
        }
        return all;
    }();
    double sum = 0;
    for (double index = 0.5; const double weight : weights)
        sum += weight * loadingResponse(step * index++ / degree);
    return 2 * std::numbers::pi * waterDensity * std::pow(earthRadius / degree, 2) * sum;
}

TermEffect weightier(const TermEffect& a, const TermEffect& b) {
    return b.weight() > a.weight() ? b : a;
}

} // namespace

TermEffect dispersionEffect(const Setup& setup, std::size_t layer, std::span<const SourceSignal> signals,
                            double durationSeconds) {
    const InitialState& water = *setup.layers[layer].initial;
    const Depths depths = depthsOf(water);
    const Metres cell = cellSize(water.grid, water.grid.ny / 2.0);
    // In m², as for h²/3: what the cells disperse by themselves, less what the step gives back.
    const auto ofCells = [&](double depth) {
        const double crossed = 0.8 * depth / depths.deepest / (std::pow(cell.east, -2) + std::pow(cell.north, -2));
        return (cell.east * cell.east + cell.north * cell.north) / 32 - crossed / 12;
    };
    std::vector<double> resolved = depths.metres;
    std::erase_if(resolved, [&](double depth) { return depth * depth / 3 <= ofCells(depth); });
    if (resolved.empty())
        return {.resolved = false};

    TermEffect most;
    for (const SourceSignal& signal : signals) {
        const Path path(setup, layer, depths, signal.from, durationSeconds);
        const Spectrum spectrum(signal);
        const double spread = 1 / std::sqrt(1 + path.approachMetres / signal.breadthMetres);
        double without = 0;
        double with = 0;
        double steepening = 0; // At one, the front would stand upright.
        for (const double depth : resolved) {
            const double speed = std::sqrt(gravity * depth);
            without += path.partMetres * ofCells(depth) / (2 * std::pow(speed, 3));
            with += path.partMetres * depth * depth / 3 / (2 * std::pow(speed, 3));
            const double height =
                signal.heightMetres * spread *
                std::pow((signal.depthMetres > 0 ? signal.depthMetres : depths.deepest) / depth, 0.25);
            // A higher wave is hydrostatic in any case, and wider cells hold no soliton.
            if (height < 0.8 * depth && cell.north < depth)
                steepening += 1.5 * height / depth * spectrum.meanFrequency() * path.partMetres / speed;
        }
        TermEffect effect = spectrum.effect([=](double frequency) { return without * std::pow(frequency, 3); },
                                            [=](double frequency) { return with * std::pow(frequency, 3); });
        effect.steepens = water.equations == Equations::Nonlinear && steepening > 1;
        most = weightier(most, effect);
    }
    return most;
}

TermEffect loadingEffect(const Setup& setup, std::span<const SourceSignal> signals, double durationSeconds) {
    const Depths depths = depthsOf(*setup.layers[0].initial);
    TermEffect most;
    for (const SourceSignal& signal : depths.metres.empty() ? signals.first(0) : signals) {
        const double seconds = Path(setup, 0, depths, signal.from, durationSeconds).seconds;
        const double speed = std::sqrt(gravity * depths.metres[depths.metres.size() / 2]);
        const auto lag = [&](double frequency) {
            return frequency * seconds * loadingShare(std::max(frequency / speed * earthRadius, 8.0)) / 2;
        };
        most = weightier(most, Spectrum(signal).effect([](double) { return 0.0; }, lag));
    }
    return most;
}

} // namespace lamina::wave
