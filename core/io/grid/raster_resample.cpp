#include "core/io/grid/raster.h"
#include "core/wave/scenario/relief.h"
#include "kernels/host/free_memory.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace lamina::io {
namespace {

constexpr double slack = 0.01; // Of a cell: coordinates are often stored with few digits.

/// A cell of the file's row or column, and its share in a cell of the target.
struct Tap {
    int index = 0;
    float weight = 0;
};

/// Those of each column, or row, of the target, one after another.
struct Taps {
    std::vector<Tap> all;
    std::vector<std::size_t> ends{0};

    [[nodiscard]] std::span<const Tap> of(int index) const {
        return std::span(all).subspan(ends[index], ends[index + 1] - ends[index]);
    }

    /// For a cell of a `width` at a `place`. Indices wrap at `period` unless that is zero.
    void add(const Axis& axis, double place, double width, int period) {
        double centre = axis.indexOf(place);
        if (std::abs(centre - std::round(centre)) < 1e-6)
            centre = std::round(centre);
        const double cells = axis.indexOf(place + width / 2) - axis.indexOf(place - width / 2);
        const double half = cells < 1 + 1e-6 ? 0.5 : cells / 2;
        // A cell may be countless times as wide as the file's.
        const double first =
            std::fmin(std::fmax(std::floor(centre - half), period > 0 ? -2.0 * axis.count : 0), 3.0 * axis.count);
        const double last = std::fmin(centre + half + 1, period > 0 ? 3.0 * axis.count : axis.count);
        if (period > 0 || (centre >= -0.5 - slack && centre <= axis.count - 0.5 + slack))
            for (auto index = static_cast<int>(first); index <= last; ++index) {
                const double overlap = std::min(centre + half, index + 0.5) - std::max(centre - half, index - 0.5);
                const int wrapped = period > 0 ? (index % period + period) % period : index;
                if (overlap > 1e-9 && wrapped >= 0 && wrapped < axis.count)
                    all.push_back({wrapped, static_cast<float>(overlap)});
            }
        ends.push_back(all.size());
    }

    /// Keeps those of the last cell's whose centres it holds: at least one.
    void keepCentres() {
        constexpr float half = 0.5F;
        constexpr float tie = 1e-3F;
        const auto first = static_cast<std::ptrdiff_t>(ends.end()[-2]);
        if (std::ssize(all) - first > 1 && all[first].weight < half - tie)
            all.erase(all.begin() + first);
        if (std::ssize(all) - first > 1 && all.back().weight <= half + tie)
            all.pop_back();
        ends.back() = all.size();
    }

    /// Keeps at most `most` of the last cell's, evenly spread.
    void thin(int most) {
        const std::size_t first = ends.end()[-2];
        const std::size_t count = all.size() - first;
        if (std::cmp_less_equal(count, most))
            return;
        for (int kept = 0; kept < most; ++kept)
            all[first + kept] = {all[first + (2 * kept + 1) * count / (2 * static_cast<std::size_t>(most))].index, 1};
        all.resize(ends.back() = first + most);
    }
};

/// Columns, or rows, of the file that lie side by side. Across its seam, a target needs two runs of columns.
struct Run {
    int first = 0;
    int count = 0;
    int place = 0; ///< Of its first among all that are read.
};

/// Renumbers the taps to count along the runs. Gaps up to `shortGap` are read rather than skipped.
std::vector<Run> gatherRuns(Taps& taps, int count, int shortGap) {
    std::vector<int> places(count, -1);
    for (const Tap& tap : taps.all)
        places[tap.index] = 0;
    std::vector<Run> runs;
    for (int index = 0; index < count; ++index) {
        if (places[index] < 0)
            continue;
        if (runs.empty() || index > runs.back().first + runs.back().count + shortGap)
            runs.push_back({index, 0, runs.empty() ? 0 : runs.back().place + runs.back().count});
        runs.back().count = index - runs.back().first + 1;
        places[index] = runs.back().place + runs.back().count - 1;
    }
    for (Tap& tap : taps.all)
        tap.index = places[tap.index];
    return runs;
}

class Resampler {
public:
    Resampler(const Raster& raster, Taps columns, Taps rows)
        : m_raster(raster), m_columns(std::move(columns)), m_rows(std::move(rows)),
          m_columnRuns(gatherRuns(m_columns, raster.x.count, 256)),
          m_rowRuns(gatherRuns(m_rows, raster.y.count, raster.blockRows - 1)),
          m_width(m_columnRuns.back().place + m_columnRuns.back().count), m_bands(m_columnRuns.size()) {}

    void fill(const Grid& target, bool highest, std::vector<float>& values) {
        for (int first = 0, end = 1; first < target.ny; first = end++) {
            if (m_rows.of(first).empty())
                continue;
            const int from = m_rows.of(first).front().index;
            while (end < target.ny && !m_rows.of(end).empty() &&
                   m_rows.of(end).back().index - from < m_raster.bandRows(m_width))
                ++end;
            load(from, m_rows.of(end - 1).back().index + 1);
#pragma omp parallel if (static_cast<double>(end - first) * target.nx > 1e5)
            {
                std::vector<float> sums(m_width);
                std::vector<float> known(m_width);
#pragma omp for schedule(static)
                for (int j = first; j < end; ++j) {
                    const std::span row = std::span(values).subspan(target.index({0, j}), target.nx);
                    if (highest)
                        takeHighest(m_rows.of(j), sums, row);
                    else
                        sumColumns(sums, known, sumRows(m_rows.of(j), sums, known), row);
                }
            }
        }
    }

private:
    void load(int from, int to) {
        m_firstRow = from;
        for (std::size_t band = 0; const Run& columns : m_columnRuns) {
            std::vector<float>& values = m_bands[band++];
            if (const double cells = static_cast<double>(columns.count) * (to - from);
                cells > static_cast<double>(values.capacity()))
                requireMemory(cells * sizeof(float), "Averaging so many rows of a file into each cell");
            values.resize(static_cast<std::size_t>(columns.count) * (to - from));
            for (const Run& rows : m_rowRuns)
                if (const int start = std::max(from, rows.place), end = std::min(to, rows.place + rows.count);
                    start < end)
                    m_raster.read({columns.first, rows.first + start - rows.place, columns.count, end - start},
                                  &values[static_cast<std::size_t>(start - from) * columns.count]);
        }
    }

    /// Rows go first, since their loops are long and plain. `known` gets the weight of the cells that have a value.
    float sumRows(std::span<const Tap> rows, std::vector<float>& sums, std::vector<float>& known) const {
        std::ranges::fill(sums, 0.0F);
        std::ranges::fill(known, 0.0F);
        float height = 0;
        for (const Tap& tap : rows) {
            const float weight = tap.weight;
            height += weight;
            for (std::size_t band = 0; const Run& run : m_columnRuns) {
                const float* row = &m_bands[band++][static_cast<std::size_t>(tap.index - m_firstRow) * run.count];
                float* const sum = &sums[run.place];
                float* const share = &known[run.place];
#pragma omp simd
                for (int i = 0; i < run.count; ++i) {
                    // By a mask, since the compiler keeps a choice between floats as a branch.
                    const std::uint32_t present = std::isnan(row[i]) ? 0 : ~0U;
                    sum[i] += std::bit_cast<float>(std::bit_cast<std::uint32_t>(weight * row[i]) & present);
                    share[i] += std::bit_cast<float>(std::bit_cast<std::uint32_t>(weight) & present);
                }
            }
        }
        return height;
    }

    void takeHighest(std::span<const Tap> rows, std::vector<float>& tops, std::span<float> row) const {
        std::ranges::fill(tops, -HUGE_VALF);
        for (const Tap& tap : rows)
            for (std::size_t band = 0; const Run& run : m_columnRuns) {
                const float* heights = &m_bands[band++][static_cast<std::size_t>(tap.index - m_firstRow) * run.count];
                float* const top = &tops[run.place];
#pragma omp simd
                for (int i = 0; i < run.count; ++i)
                    top[i] = heights[i] > top[i] ? heights[i] : top[i];
            }
        for (int i = 0; i < std::ssize(row); ++i) {
            float top = -HUGE_VALF;
            for (const Tap& tap : m_columns.of(i))
                top = std::max(top, tops[tap.index]);
            row[i] = top > -HUGE_VALF ? top : row[i];
        }
    }

    void sumColumns(const std::vector<float>& sums, const std::vector<float>& known, float height,
                    std::span<float> row) const {
        for (int i = 0; i < std::ssize(row); ++i) {
            double sum = 0;
            double share = 0;
            double width = 0;
            for (const Tap& tap : m_columns.of(i)) {
                sum += static_cast<double>(tap.weight) * sums[tap.index];
                share += static_cast<double>(tap.weight) * known[tap.index];
                width += tap.weight;
            }
            if (2 * share > width * height)
                row[i] = static_cast<float>(sum / share);
        }
    }

    const Raster& m_raster;
    Taps m_columns;
    Taps m_rows;
    std::vector<Run> m_columnRuns;
    std::vector<Run> m_rowRuns;
    int m_width;
    std::vector<std::vector<float>> m_bands; ///< By run of columns.
    int m_firstRow = 0;
};

} // namespace

std::vector<float> resample(const Raster& raster, const Grid& target, Resampling how) {
    return resampleRows(raster, target, {0, target.ny}, how);
}

std::vector<float> resampleRows(const Raster& raster, const Grid& target, RowRange wanted, Resampling how) {
    const Grid source = raster.grid(target.coordinates);
    const int period = wave::wrapsAround(source) ? static_cast<int>(std::lround(360 / source.cellLon)) : 0;
    Taps columns;
    for (int i = 0; i < target.nx; ++i) {
        columns.add(raster.x, wave::longitudeOn(source, target.lon(i)), how.atCentres ? 0 : target.cellLon, period);
        if (how.highest)
            columns.keepCentres();
    }
    Taps rows;
    for (int j = wanted.first; j < wanted.end; ++j) {
        rows.add(raster.y, target.lat(j), how.atCentres ? 0 : target.cellLat, 0);
        if (how.highest)
            rows.keepCentres();
        rows.thin(how.mostRows);
    }
    const Grid part{target.nx, wanted.size()};
    std::vector<float> values(part.size(), std::nanf(""));
    if (!columns.all.empty() && !rows.all.empty())
        Resampler(raster, std::move(columns), std::move(rows)).fill(part, how.highest, values);
    return values;
}

} // namespace lamina::io
