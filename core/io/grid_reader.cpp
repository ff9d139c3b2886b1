#include "core/io/grid_reader.h"

#include "core/io/grid_source.h"
#include "core/io/text_table.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

using namespace wave;
using Taps = std::vector<std::vector<Tap>>;

constexpr int bandCells = 8 << 20;

std::optional<HeightUnit> parseUnit(const std::string& name) {
    const std::vector<std::string> words = titleWords(name);
    if (words.empty())
        return HeightUnit::Metres;
    const std::string& word = words.front();
    if (word == "m" || word.starts_with("met"))
        return HeightUnit::Metres;
    if (word == "km" || word.starts_with("kilomet"))
        return HeightUnit::Kilometres;
    if (word == "ft" || words.back() == "feet" || words.back() == "foot")
        return HeightUnit::Feet;
    return std::nullopt;
}

/// What turns the file's values into metres upward.
float elevationScale(const GridSource& source, const ReliefRequest& request) {
    const std::optional<HeightUnit> unit = request.unit ? request.unit : parseUnit(source.unitName());
    if (!unit)
        throw InputError(fmt::format("The values in {} are in \"{}\", which Lamina does not know as a unit of height. "
                                     "If they are heights, give the layer units = \"m\", \"km\" or \"ft\".",
                                     request.file.string(), source.unitName()));
    constexpr std::array metres{1.0F, 1000.0F, 0.3048F};
    const Positive positive = request.positive.value_or(source.positive().value_or(Positive::Up));
    return (positive == Positive::Up ? 1.0F : -1.0F) * metres[static_cast<std::size_t>(*unit)];
}

/// The columns that a layer needs, a band of rows at a time. Across the file's seam they are two runs.
class BandReader {
public:
    /// Renumbers the taps to count along the rows that this reader returns.
    BandReader(const GridSource& source, Taps& columns, int endRow) : m_source(source), m_endRow(endRow) {
        std::vector<int> places(source.grid().nx, -1);
        for (const std::vector<Tap>& taps : columns)
            for (const Tap& tap : taps)
                places[tap.index] = 0;
        for (int i = 0; i < source.grid().nx; ++i) {
            if (places[i] < 0)
                continue;
            if (m_runs.empty() || m_runs.back().i + m_runs.back().nx != i)
                m_runs.push_back({.i = i});
            ++m_runs.back().nx;
            places[i] = m_width++;
        }
        for (std::vector<Tap>& taps : columns)
            for (Tap& tap : taps)
                tap.index = places[tap.index];
    }

    const float* row(int j) {
        if (j < m_firstRow || j >= m_firstRow + m_rows) {
            m_firstRow = std::max(j - 1, 0); // The next row of the layer may step back by one.
            m_rows = std::min(std::max(bandCells / std::max(m_width, 1), 4), m_endRow - m_firstRow);
            m_values.resize(static_cast<std::size_t>(m_width) * m_rows);
            for (int place = 0; const CellWindow& run : m_runs) {
                m_source.read({run.i, m_firstRow, run.nx, m_rows}, &m_values[place], m_width);
                place += run.nx;
            }
        }
        return m_values.data() + static_cast<std::size_t>(j - m_firstRow) * m_width;
    }

private:
    const GridSource& m_source;
    int m_endRow;
    std::vector<CellWindow> m_runs;
    int m_width = 0;
    int m_firstRow = 0;
    int m_rows = 0;
    std::vector<float> m_values;
};

/// A cell is missing if most of what it overlaps is.
std::vector<float> resample(const GridSource& source, const Grid& target, float scale) {
    Taps columns = columnTaps(source.grid(), target);
    const Taps rows = rowTaps(source.grid(), target);
    int endRow = 0;
    for (const std::vector<Tap>& taps : rows)
        endRow = taps.empty() ? endRow : taps.back().index + 1;
    BandReader reader(source, columns, endRow);

    struct Sum {
        double value = 0, known = 0, missing = 0;
    };
    std::vector<Sum> sums;
    std::vector<float> values(target.size());
    for (int j = 0; j < target.ny; ++j) {
        sums.assign(target.nx, {});
        for (const Tap& rowTap : rows[j]) {
            const float* row = reader.row(rowTap.index);
            for (int i = 0; i < target.nx; ++i)
                for (const Tap& tap : columns[i]) {
                    const double weight = tap.weight * rowTap.weight;
                    const bool known = !std::isnan(row[tap.index]);
                    (known ? sums[i].known : sums[i].missing) += weight;
                    sums[i].value += known ? weight * row[tap.index] : 0;
                }
        }
        std::ranges::transform(sums, &values[target.index({0, j})], [&](const Sum& sum) {
            return sum.known > sum.missing ? scale * static_cast<float>(sum.value / sum.known) : std::nanf("");
        });
    }
    return values;
}

void include(GridSummary& summary, std::span<const float> values, float scale) {
    for (const float value : values) {
        summary.missing += std::isnan(value) ? 1 : 0;
        summary.minMetres = std::fmin(summary.minMetres, value * scale);
        summary.maxMetres = std::fmax(summary.maxMetres, value * scale);
    }
}

GridSummary emptySummary(const Grid& grid) {
    return {grid, std::nan(""), std::nan("")};
}

void checkValues(Relief& relief, const ReliefRequest& request) {
    GridSummary summary = emptySummary(relief.grid);
    include(summary, relief.elevation, 1);
    const std::string name = request.file.filename();
    if (summary.minMetres < -12'000)
        throw InputError(
            fmt::format("{} reaches {:g} m, deeper than any sea. If that marks missing cells, declare it "
                        "as the file's no-data value; if the unit is not metres, give the layer \"units\".",
                        name, summary.minMetres));
    if (summary.missing > 0)
        relief.warnings.push_back(fmt::format("{} has no value for {} of the layer's cells. They are treated as land.",
                                              name, summary.missing));
}

void warnOfSign(Relief& relief, const GridSource& source, const ReliefRequest& request) {
    GridSummary summary = emptySummary(relief.grid);
    include(summary, relief.elevation, 1);
    // Land that is far higher than the sea is deep is more often a grid of depths than a mountain coast.
    const auto above = std::ranges::count_if(relief.elevation, [](float value) { return value > 0; });
    if (!request.positive && !source.positive() && summary.minMetres < 0 &&
        2 * static_cast<std::size_t>(above) > relief.elevation.size() && summary.maxMetres > -2 * summary.minMetres)
        relief.warnings.push_back(
            fmt::format("{} was read as heights, positive up, which makes most of the layer land. "
                        "If it holds depths, give the layer positive = \"down\".",
                        request.file.filename().string()));
}

void warnOfPoles(Relief& relief, const GridSource& source, const ReliefRequest& request) {
    if (!request.extent && relief.grid.coordinates == Coordinates::Spherical &&
        relief.grid.north() - relief.grid.south + 2 * relief.grid.cellLat < source.grid().north() - source.grid().south)
        relief.warnings.push_back(fmt::format("The layer stops short of the poles, at {} and {}. Give it an extent to "
                                              "choose otherwise.",
                                              formatLatitude(relief.grid.south), formatLatitude(relief.grid.north())));
}

} // namespace

Grid readGridShape(const std::filesystem::path& file, Coordinates coordinates) {
    return GridSource(file, coordinates).grid();
}

GridSummary summariseGrid(const std::filesystem::path& file) {
    const GridSource source(file, Coordinates::Spherical);
    const Grid& grid = source.grid();
    const float scale = elevationScale(source, {file});
    GridSummary summary = emptySummary(grid);
    const int rows = std::max(bandCells / grid.nx, 1);
    std::vector<float> values;
    for (int j = 0; j < grid.ny; j += rows) {
        const CellWindow band{0, j, grid.nx, std::min(rows, grid.ny - j)};
        values.resize(band.size());
        source.read(band, values.data(), grid.nx);
        include(summary, values, scale);
    }
    return summary;
}

Relief readRelief(const ReliefRequest& request, Coordinates coordinates) {
    const GridSource source(request.file, coordinates);
    Relief relief{.grid = chooseGrid(source.grid(), request), .crs = source.crs()};
    relief.elevation = resample(source, relief.grid, elevationScale(source, request));
    checkValues(relief, request);
    warnOfSign(relief, source, request);
    warnOfPoles(relief, source, request);
    return relief;
}

Relief readNestRelief(const ReliefRequest& request, const Grid& grid, const std::string& crs) {
    const GridSource source(request.file, grid.coordinates);
    source.requireCrs(crs);
    Relief relief{.grid = grid, .elevation = resample(source, grid, elevationScale(source, request)), .crs = crs};
    checkValues(relief, request);
    return relief;
}

std::vector<float> readUplift(const std::filesystem::path& file, const Relief& layer) {
    const GridSource source(file, layer.grid.coordinates);
    source.requireCrs(layer.crs);
    std::vector<float> uplift = resample(source, layer.grid, elevationScale(source, {file}));
    std::ranges::replace_if(uplift, [](float value) { return std::isnan(value); }, 0.0F);
    if (std::ranges::any_of(uplift, [](float metres) { return std::abs(metres) > 1000; }))
        throw InputError(fmt::format("{} moves the sea by over 1000 m. Is it a grid of uplift, and is its no-data "
                                     "value declared?",
                                     file.string()));
    return uplift;
}

std::vector<float> readValues(const std::filesystem::path& file, const Relief& layer) {
    const GridSource source(file, layer.grid.coordinates);
    source.requireCrs(layer.crs);
    return resample(source, layer.grid, 1);
}

} // namespace lamina::io
