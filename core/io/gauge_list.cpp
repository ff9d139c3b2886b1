#include "core/io/gauge_list.h"

#include "core/io/files.h"
#include "core/io/geojson.h"
#include "core/io/text_table.h"
#include "core/run/limits.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace lamina::io {
namespace {

using namespace wave;
using Words = std::vector<std::string>;

/// Each list starts with the title that is preferred, if a table has several.
const Words nameTitles{"name", "station", "gauge", "gage", "site", "buoy", "label", "location", "id", "code", "no"};
const Words eastTitles{"lon", "long", "longitude", "lng", "x", "easting"};
const Words northTitles{"lat", "latitude", "y", "northing"};
const Words recordTitles{"observed", "record"};

std::optional<std::size_t> columnTitled(const TextRow& row, const Words& titles) {
    for (const std::string& title : titles)
        for (std::size_t index = 0; index < row.cells.size(); ++index) {
            const Words words = titleWords(row.cells[index]);
            const auto isPosition = [](const std::string& word) {
                return std::ranges::count(eastTitles, word) + std::ranges::count(northTitles, word) > 0;
            };
            if (words.size() <= 4 && std::ranges::count(words, title) > 0 &&
                (isPosition(title) || std::ranges::none_of(words, isPosition)))
                return index;
        }
    return std::nullopt;
}

/// "-86.392", "86.392 W", "38°42'40\"N", "38 42.7 N". `ends` are the letters of the positive and negative side.
std::optional<double> parseAngle(std::string_view cell, std::string_view ends) {
    if (const std::optional<double> plain = parseCell(cell))
        return plain;
    double sign = cell.starts_with('-') ? -1 : 1;
    const std::string marks = std::string(ends) + " :'\"°º′″’”";
    Words parts(1);
    for (const char letter : lowerCase(cell.substr(sign < 0 ? 1 : 0))) {
        if ((letter >= '0' && letter <= '9') || letter == '.' || letter == ',')
            parts.back() += letter;
        else if (marks.find(letter) == std::string::npos)
            return std::nullopt;
        else if (!parts.back().empty())
            parts.emplace_back();
        sign = letter == ends[1] ? -1 : sign;
    }
    std::erase(parts, "");
    double degrees = 0;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        const std::optional<double> part = parseCell(parts[index]);
        if (!part || index > 2 || (index > 0 && *part > 60))
            return std::nullopt;
        degrees += *part / std::pow(60, index);
    }
    return parts.empty() ? std::nullopt : std::optional(sign * degrees);
}

bool isWhole(const std::string& cell) {
    return cell.find_first_not_of("0123456789") == std::string::npos;
}

class GaugeListReader {
public:
    GaugeListReader(const std::filesystem::path& file, Coordinates coordinates, std::size_t firstNumber)
        : m_file(file), m_flat(coordinates == Coordinates::Cartesian), m_firstNumber(firstNumber) {}

    std::vector<Gauge> read() && {
        if (isJson(readFileStart(m_file)))
            readPoints();
        else
            readTable(readTextTable(m_file));
        if (m_gauges.empty())
            throw InputError(
                fmt::format("{} lists no gauges. It needs a row of titles (name, {}), then a row for each.",
                            m_file.string(), m_flat ? "x, y" : "lon, lat"));
        return std::move(m_gauges);
    }

private:
    [[noreturn]] void fail(const std::string& place, const std::string& problem) const {
        throw InputError(fmt::format("{}, {}: {}.", m_file.string(), place, problem));
    }

    static std::string lineOf(const TextRow& row) { return fmt::format("line {}", row.line); }

    void add(const std::string& place, const std::string& name, LonLat position, const std::string& record = {}) {
        if (!(std::abs(position.lon) <= (m_flat ? 1e8 : 360) && std::abs(position.lat) <= (m_flat ? 1e8 : 90)))
            fail(place, fmt::format("longitude {:g} and latitude {:g} are nowhere on Earth. Without titles, the "
                                    "longitude comes first",
                                    position.lon, position.lat));
        if (!isUtf8(name))
            fail(place, "the name is not UTF-8 text. Save the file as UTF-8");
        Gauge gauge{name.empty() ? std::to_string(m_firstNumber + m_gauges.size()) : name, position};
        if (!record.empty())
            gauge.observed = std::filesystem::absolute(m_file).parent_path() / record;
        limits::gauges.require(m_gauges.size() + 1, m_file.native());
        if (!m_names.insert(gauge.name).second)
            fail(place, fmt::format("each gauge needs a name of its own, and \"{}\" is taken", gauge.name));
        m_gauges.push_back(std::move(gauge));
    }

    void readPoints() {
        for (const GeoFeature& feature : readGeoJson(m_file)) {
            const std::string place = fmt::format("feature {}", m_gauges.size() + 1);
            if (!feature.type.ends_with("Point") || feature.points.size() != 1)
                fail(place, fmt::format("it is a {}, but a gauge is a Point", feature.type));
            if (m_flat)
                fail(place, "it is in longitude and latitude, but the scenario is Cartesian");
            const auto property = [&](const Words& names) {
                const auto name = std::ranges::find_if(names, [&](auto& n) { return feature.properties.contains(n); });
                return name == names.end() ? "" : feature.properties.at(*name);
            };
            add(place, property(nameTitles), {feature.points[0][0], feature.points[0][1]}, property(recordTitles));
        }
    }

    void readTable(const std::vector<TextRow>& rows) {
        // The last row of titles above the data: a heading may mention the same words.
        auto titles = rows.end();
        for (auto row = rows.begin(); row != rows.end() && (titles == rows.end() || !row->hasNumber()); ++row)
            if (const auto east = columnTitled(*row, eastTitles), north = columnTitled(*row, northTitles);
                east && north && east != north && (!row->comment || row->cells.size() <= 6))
                titles = row;
        if (titles == rows.end())
            return readUntitled(rows);
        if (m_flat && !(columnTitled(*titles, {"x", "easting"}) && columnTitled(*titles, {"y", "northing"})))
            fail(lineOf(*titles), "the scenario is Cartesian, so its gauges need columns of x and y, in metres");
        for (auto row = titles + 1; row != rows.end(); ++row)
            if (const bool units = row == titles + 1 && row->text.find_first_of("0123456789") == std::string::npos;
                !row->comment && !row->isSum() && !units && row->cells != titles->cells)
                readTitled(*titles, *row);
    }

    void readTitled(const TextRow& titles, TextRow row) {
        const std::optional<std::size_t> name = columnTitled(titles, nameTitles);
        // Between blanks, the words of a name look like cells of their own.
        while (name && row.spaced && row.cells.size() > titles.cells.size() && !parseCell(row.cells[*name + 1])) {
            row.cells[*name] += " " + row.cells[*name + 1];
            row.cells.erase(row.cells.begin() + static_cast<std::ptrdiff_t>(*name) + 1);
        }
        const auto cell = [&](std::optional<std::size_t> index) {
            return index && *index < row.cells.size() ? row.cells[*index] : "";
        };
        const std::size_t eastColumn = *columnTitled(titles, m_flat ? Words{"x", "easting"} : eastTitles);
        const std::size_t northColumn = *columnTitled(titles, m_flat ? Words{"y", "northing"} : northTitles);
        if (cell(eastColumn).empty() && cell(northColumn).empty() && row.cells.size() == 1)
            return; // A note under the table.
        const auto angle = [&](std::size_t column, std::string_view ends, const char* opposite) {
            const std::optional<double> value = parseAngle(cell(column), ends);
            if (!value)
                fail(lineOf(row),
                     fmt::format("the {} is \"{}\", which is not a number", titles.cells[column], cell(column)));
            const std::string unit = titleWords(titles.cells[column]).back();
            return parseCell(cell(column)) && (unit == opposite || unit == ends.substr(1)) ? -*value : *value;
        };
        const LonLat position{angle(eastColumn, "ew", "west"), angle(northColumn, "ns", "south")};
        add(lineOf(row), cell(name), position, cell(columnTitled(titles, recordTitles)));
    }

    /// The position is the first two numbers, unless every row has more and starts with a whole one: its name.
    void readUntitled(std::vector<TextRow> rows) {
        std::erase_if(rows, [](const TextRow& row) {
            return row.comment || row.isSum() || (row.spaced && row.text.starts_with(';'));
        });
        const auto pairAt = [](const TextRow& row, std::size_t at) {
            return at + 1 < row.cells.size() && parseCell(row.cells[at]) && parseCell(row.cells[at + 1]);
        };
        const auto firstPair = [&](const TextRow& row) {
            std::size_t at = 0;
            while (at < row.cells.size() && !pairAt(row, at))
                ++at;
            return at;
        };
        const auto hasPair = [&](const TextRow& row) { return firstPair(row) < row.cells.size(); };
        // Above the first position are headings, unless one is shaped as it is, and so is a spoilt position.
        auto first = std::ranges::find_if(rows, hasPair);
        if (first != rows.begin() && first != rows.end() && first[-1].cells.size() == first->cells.size())
            --first;
        rows.erase(rows.begin(), first);
        std::map<std::string, int> endings;
        for (const TextRow& row : rows)
            ++endings[row.cells.back()];
        for (const TextRow& row : rows) {
            if (!hasPair(row) && row.hasNumber())
                fail(lineOf(row), "there is no longitude and latitude");
            if (!hasPair(row))
                continue;
            std::size_t at = firstPair(row);
            if (!m_flat && pairAt(row, at + 1) && isWhole(row.cells[at]) &&
                (row.cells[at + 1] + row.cells[at + 2]).find_first_of(".,") != std::string::npos &&
                std::abs(*parseCell(row.cells[at + 2])) <= 90)
                ++at;
            Words name(row.cells.begin(), row.cells.begin() + static_cast<std::ptrdiff_t>(at));
            std::erase(name, "");
            // A whole number after the position is PCOMCOT's name, unless it repeats, as a depth or a flag would.
            const bool numbered =
                row.cells.size() == at + 3 && isWhole(row.cells.back()) && endings[row.cells.back()] == 1;
            if (name.empty() && (numbered || !pairAt(row, at + 1)))
                name.assign(row.cells.begin() + static_cast<std::ptrdiff_t>(at) + 2, row.cells.end());
            add(lineOf(row), fmt::format("{}", fmt::join(name, " ")),
                {*parseCell(row.cells[at]), *parseCell(row.cells[at + 1])});
        }
    }

    std::filesystem::path m_file;
    bool m_flat;
    std::size_t m_firstNumber;
    std::vector<Gauge> m_gauges;
    std::set<std::string> m_names;
};

} // namespace

std::vector<Gauge> readGaugeList(const std::filesystem::path& file, Coordinates coordinates, std::size_t firstNumber) {
    return GaugeListReader(file, coordinates, firstNumber).read();
}

} // namespace lamina::io
