#include "core/io/gauges/titles.h"

#include "core/io/gauges/shifted.h"
#include "core/io/table/position_columns.h"
#include "core/io/table/shifted_row.h"
#include "core/io/text/angle_text.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace lamina::io {
namespace {

using Rows = std::vector<TextRow>;

bool isAngle(const std::string& cell) {
    return isValue(cell) && parseAngle(cell);
}

bool isLatitude(const std::string& cell) {
    const char side = parseAngle(cell).value_or(AngleText{}).side;
    return side == 'n' || side == 's';
}

/// Where the first two angles in a row lie; or those that name their sides, or have fractions, if there are any.
std::size_t firstPair(const TextRow& row) {
    const auto sided = [](const std::string& cell) { return isAngle(cell) && parseAngle(cell)->side != 0; };
    const auto pairAt = [&](auto test) {
        return static_cast<std::size_t>(
            std::ranges::adjacent_find(row.cells, [&](auto& a, auto& b) { return test(a) && test(b); }) -
            row.cells.begin());
    };
    return pairAt(sided) < row.cells.size() ? pairAt(sided) : pairAt(isAngle);
}

/// A row, and where its numbers start.
struct Line {
    TextRow row;
    std::size_t first = 0;
};
using Lines = std::vector<Line>;

/// Where some rows have names, one with more numbers than the others has a whole number in its name.
void keepNumbersInNames(Lines& lines) {
    if (std::ranges::none_of(lines, [](const Line& line) { return line.first > 0; }))
        return;
    std::size_t least = SIZE_MAX;
    for (const auto& [row, first] : lines)
        least = std::min(least, row.cells.size() - first);
    for (auto& [row, first] : lines)
        if (row.cells.size() - first == least + 1 &&
            row.cells[first].find_first_not_of("0123456789") == std::string::npos && isAngle(row.cells[first + 2]))
            ++first;
}

/// What one of the columns of numbers is like.
struct Numbers {
    bool everywhere = true;
    bool whole = true;
    bool distinct = true;
    bool counts = true; ///< 1, 2, 3 and so on.
    double largest = 0;

    Numbers(const Lines& lines, std::size_t offset) {
        std::set<double> seen;
        for (const auto& [row, first] : lines) {
            const std::optional<double> value = parseCell(row.cell(first + offset));
            everywhere = everywhere && value;
            whole = whole && value && *value == std::floor(*value);
            distinct = seen.insert(value.value_or(0)).second && distinct;
            counts = counts && value == seen.size();
            largest = std::max(largest, std::abs(value.value_or(0)));
        }
        counts = counts && lines.size() > 1;
    }
};

/// With three numbers to a row, the first may be the gauge's or the last may. One choice holds for all the rows.
bool startsWithNumber(const TitledTable& table, const Lines& lines, bool flat) {
    const Numbers first(lines, 0);
    const Numbers second(lines, 1);
    const Numbers third(lines, 2);
    if (!third.everywhere || !first.whole)
        return false;
    if (first.counts != third.counts)
        return first.counts;
    if (!flat && (first.largest > 360 || second.largest > 90))
        return true;
    if (!second.whole && !third.whole)
        return true;
    if ((!flat && third.largest > 90) || !first.distinct || (flat && third.whole && !third.distinct))
        return false;
    table.fail(lines[0].row.line,
               "it is not plain which two of the numbers are the position. Add a row of titles, such as "
               "name, lon, lat");
}

/// A remark such as "stations (lat, lon)" may give the order of the columns, or be a mere phrase.
void requireLongitudeFirst(const TitledTable& table, const Lines& lines, std::size_t shift) {
    Words words;
    for (const TableHeading::Phrase& phrase : table.heading().phrases)
        words.insert(words.end(), phrase.words.begin(), phrase.words.end());
    std::erase_if(words, [](const std::string& word) { return isNumber(word) || isAmong(word, "column col and"); });
    const auto turned = [](auto& a, auto& b) { return isAmong(a, latitudeNames) && isAmong(b, longitudeNames); };
    if (std::ranges::adjacent_find(words, turned) != words.end() && Numbers(lines, shift).everywhere &&
        Numbers(lines, shift).largest <= 90)
        table.fail(lines[0].row.line,
                   "a remark has the latitude first, but no titles say so. Add a row of titles, such "
                   "as name, lat, lon");
}

void requireUnshiftedLines(const TitledTable& table, const Lines& lines, bool flat) {
    std::vector<GaugeCells> all;
    for (const auto& [row, first] : lines) {
        const bool inName = first > firstPair(row);
        all.push_back({&row, {first, first + 1}, {}, inName});
        if (const Column cell = first - (inName ? 1 : 0); row.spaced() && cell > 0 && isBareNumber(row.cell(cell)))
            all.back().doubtful = cell;
    }
    requireUnshiftedGauges(table, all, flat);
}

} // namespace

void joinAngles(Words& cells) {
    for (const bool prefixed : {false, true}) {
        std::vector<std::ptrdiff_t> sides;
        for (std::ptrdiff_t index = 0; const std::string& cell : cells) {
            const std::string letter = cell.empty() ? "" : cell.substr(prefixed ? 0 : cell.size() - 1, 1);
            if (isAmong(letter, "N S E W") && (cell.size() == 1 || parseAngle(cell)))
                sides.push_back(index);
            ++index;
        }
        if (sides.size() < 2)
            continue;
        // The two have as many parts, and one of them lies between the two letters.
        const std::ptrdiff_t parts = sides.back() - sides.end()[-2];
        const std::ptrdiff_t start = sides.end()[-2] - (prefixed ? 0 : parts - 1);
        if (start < 0 || start + 2 * parts > std::ssize(cells))
            continue;
        const auto first = cells.begin() + start;
        const std::string one = fmt::format("{}", fmt::join(first, first + parts, " "));
        const std::string other = fmt::format("{}", fmt::join(first + parts, first + 2 * parts, " "));
        if (parseAngle(one) && parseAngle(other)) {
            first[0] = one;
            first[1] = other;
            cells.erase(first + 2, first + 2 * parts);
            return;
        }
    }
}

void keepGeoClawGauges(Rows& rows) {
    const auto count = std::ranges::find_if(rows, [](const TextRow& row) { return row.cell(2) == "ngauges"; });
    if (count == rows.end())
        return;
    const double gauges =
        std::min<double>(parseCell(count->cell(0)).value_or(0), static_cast<double>(rows.end() - count - 1));
    rows = Rows(count + 1, count + 1 + (gauges > 0 ? std::lround(gauges) : 0));
    for (TextRow& row : rows)
        row.cells.resize(3);
    rows.insert(rows.begin(), {.line = 1, .cells = {"number", "x", "y"}});
}

Rows titleGauges(const TitledTable& table, std::span<const TextRow> all, bool flat, std::string& reading) {
    Rows rows = table.rows();
    std::erase_if(rows, [](const TextRow& row) { return !row.hasValue(); });
    const auto head = std::ranges::find_if(all, &TextRow::hasValue);
    const bool counted = head != all.end() && head->cells.size() == 1 && isNumber(head->cells[0]);
    if (counted && !rows.empty() && rows[0].line == head->line)
        rows.erase(rows.begin());
    Lines lines;
    for (TextRow& row : rows) {
        joinAngles(row.cells);
        if (lines.emplace_back(Line{row, firstPair(row)}).first >= row.cells.size())
            table.fail(row.line, "there is no longitude and latitude");
    }
    if (rows.empty())
        return rows;
    keepNumbersInNames(lines);
    const Numbers third(lines, 2);
    const bool jagurs = counted && !flat && third.whole && third.distinct && !Numbers(lines, 0).whole;
    const bool psmsl = rows[0].cells.size() == 7 && isAmong(rows[0].cells[6], "Y N") && !isNumber(rows[0].cells[3]);
    const std::size_t shift = !jagurs && startsWithNumber(table, lines, flat) ? 1 : 0;
    if (!jagurs && !psmsl && !flat)
        requireLongitudeFirst(table, lines, shift);
    if (!jagurs && !psmsl && shift == 0)
        requireUnshiftedLines(table, lines, flat);
    Rows titled{{.line = rows[0].line, .cells = {"name", flat ? "x" : "lon", flat ? "y" : "lat"}, .separator = '\t'}};
    for (const auto& [row, first] : lines) {
        const auto pair = row.cells.begin() + static_cast<std::ptrdiff_t>(first + shift);
        Words name(row.cells.begin(), pair);
        std::erase(name, "");
        // A whole number after the position is PCOMCOT's name, unless it repeats, as a depth or a flag would.
        if (name.empty() && third.everywhere && third.whole && third.distinct &&
            (jagurs || pair + 3 == row.cells.end()))
            name = {pair[2]};
        else if (name.empty() && pair + 2 != row.cells.end() && (!isNumber(pair[2]) || !third.everywhere))
            name.assign(pair + 2, row.cells.end());
        const bool turned = jagurs || psmsl || isLatitude(pair[0]);
        const std::size_t at = pair - row.cells.begin();
        titled.push_back(
            {.line = row.line,
             .cells = {fmt::format("{}", fmt::join(name, " ")), pair[turned ? 1 : 0], pair[turned ? 0 : 1]},
             .separator = '\t',
             .doubtful = at < 62 && (row.doubtful >> at & 3) != 0 ? 6U : 0U});
    }
    reading = jagurs || psmsl
                  ? fmt::format("No titles, but {}'s layout: the latitude comes first.", jagurs ? "JAGURS" : "PSMSL")
              : isLatitude(rows[0].cell(firstPair(rows[0])))
                  ? "No titles: the sides say that the latitude comes first."
                  : fmt::format("No titles: {} comes first.", flat ? "x" : "the longitude");
    return titled;
}

} // namespace lamina::io
