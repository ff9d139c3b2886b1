#include "core/wave/analysis/detide.h"

#include <algorithm>
#include <cmath>

namespace lamina::wave {
namespace {

constexpr double hour = 3600;
constexpr double pieceSeconds = 96 * hour;
constexpr int refits = 6;
constexpr double leastStepMetres = 0.1;
constexpr double leastPull = 1e-5;

using Vector = std::vector<double>;

/// A level and a drift, then a pair for each of M2, K1, S2, O1 and N2, and for those of MK3, M4 and M6 that the
/// record holds three times over: in a shorter one, they would follow the tsunami.
Vector basisAt(double seconds, double span) {
    Vector terms{1, seconds / std::max(span, 24 * hour)};
    for (const double hours : {12.4206, 23.9345, 12.0, 25.8193, 12.6583, 8.1771, 6.2103, 4.1402})
        if (hours >= 12 || 3 * hours * hour < span) {
            const double phase = 2 * std::numbers::pi * seconds / (hours * hour);
            terms.insert(terms.end(), {std::cos(phase), std::sin(phase)});
        }
    return terms;
}

/// Weighted least squares. A `pull` towards zero settles what a short record cannot tell apart.
Vector fit(const std::vector<Vector>& basis, std::span<const Sample> record, const Vector& weights, double pull) {
    const std::size_t size = basis[0].size();
    std::vector<Vector> rows(size, Vector(size + 1));
    for (std::size_t sample = 0; sample < record.size(); ++sample)
        for (std::size_t row = 0; row < size; ++row) {
            const double term = weights[sample] * basis[sample][row];
            for (std::size_t column = 0; column < size; ++column)
                rows[row][column] += term * basis[sample][column];
            rows[row][size] += term * record[sample].metres;
        }
    for (std::size_t row = 1; row < size; ++row)
        rows[row][row] += pull * rows[0][0];
    // Positive definite, so no pivoting. run.json hashes the result, which another order of rounding would change.
    for (std::size_t pivot = 0; pivot < size; ++pivot)
        for (std::size_t row = 0; row < size; ++row) {
            const double factor = row == pivot ? 0 : rows[row][pivot] / rows[pivot][pivot];
            for (std::size_t column = pivot; column <= size; ++column)
                rows[row][column] -= factor * rows[pivot][column];
        }
    Vector solution(size);
    for (std::size_t row = 0; row < size; ++row)
        solution[row] = rows[row][size] / rows[row][row];
    return solution;
}

void removeFrom(std::span<Sample> record, double groundRise) {
    const bool fitsStep = groundRise != 0 && record.front().seconds <= -hour && record.back().seconds >= hour;
    const auto stepAt = [](const Sample& sample) { return sample.seconds > 0 ? 1.0 : 0.0; };
    // Only the difference from the expected step is fitted.
    double step = -groundRise;
    for (Sample& sample : record)
        sample.metres -= step * stepAt(sample);
    const double span = record.back().seconds - record.front().seconds;
    std::vector<Vector> basis;
    Vector intervals; // A buoy samples the tsunami sixty times as often, which must not make that count for more.
    for (std::size_t index = 0; index < record.size(); ++index) {
        basis.push_back(basisAt(record[index].seconds - record.front().seconds - span / 2, span));
        if (fitsStep)
            basis.back().push_back(stepAt(record[index]));
        const double around = record[std::min(index + 1, record.size() - 1)].seconds -
                              record[std::max<std::size_t>(index, 1) - 1].seconds;
        intervals.push_back(std::clamp(around, 1e-3, hour));
    }
    Vector weights = intervals;
    Vector rest(record.size());
    double pull = leastPull;
    for (int refit = 0; refit < refits; ++refit) {
        const Vector amplitudes = fit(basis, record, weights, pull);
        if (fitsStep)
            step = amplitudes.back() - groundRise;
        double spread = 0;
        double total = 0;
        for (std::size_t index = 0; index < record.size(); ++index) {
            rest[index] = record[index].metres;
            for (std::size_t term = 0; term < amplitudes.size(); ++term)
                rest[index] -= amplitudes[term] * basis[index][term];
            spread += weights[index] * std::abs(rest[index]);
            total += weights[index];
        }
        // The larger the waves and the fewer of them, the more a fit would take from them. This is their variance over
        // that of a tide of about a metre, for waves that are unrelated after half an hour.
        pull = std::max(leastPull, std::pow(spread / total, 2) * 0.5 * hour / std::max(span, hour));
        // Huber's weights: beyond this, a sample pulls no harder for being farther off.
        const double usual = std::max(2 * spread / total, 1e-3);
        for (std::size_t index = 0; index < record.size(); ++index)
            weights[index] = intervals[index] * usual / std::max(std::abs(rest[index]), usual);
    }
    for (std::size_t index = 0; index < record.size(); ++index)
        record[index].metres = rest[index] + step * stepAt(record[index]);
}

} // namespace

void removeTide(std::span<Sample> record, double groundRiseMetres) {
    while (!record.empty()) {
        const bool last = record.back().seconds - record.front().seconds < 1.5 * pieceSeconds;
        const auto end =
            last ? record.end()
                 : std::ranges::lower_bound(record, record.front().seconds + pieceSeconds, {}, &Sample::seconds);
        removeFrom({record.begin(), end}, std::abs(groundRiseMetres) < leastStepMetres ? 0 : groundRiseMetres);
        record = {end, record.end()};
    }
}

} // namespace lamina::wave
