#include "core/io/text_grid.h"

#include "core/io/text_table.h"
#include "kernels/api/error.h"

#include <cpl_conv.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace lamina::io {
namespace {

using File = std::unique_ptr<VSILFILE, int (*)(VSILFILE*)>;
using Point = std::array<double, 3>;

constexpr int mostTitleLines = 30;
constexpr int longestLine = 4096;

using Cells = std::vector<std::string_view>;

/// A space stands for any run of blanks.
Cells split(std::string_view line, char separator) {
    Cells cells;
    for (std::size_t at = 0; at <= line.size();) {
        const std::size_t end =
            std::min(separator == ' ' ? line.find_first_of(" \t", at) : line.find(separator, at), line.size());
        std::string_view cell = line.substr(at, end - at);
        cell.remove_prefix(std::min(cell.find_first_not_of(" \t\""), cell.size()));
        cell.remove_suffix(cell.size() - (cell.find_last_not_of(" \t\"") + 1));
        if (separator != ' ' || !cell.empty())
            cells.push_back(cell);
        at = end + 1;
    }
    return cells;
}

/// The first that makes a row of numbers of the line. The comma comes last, since it may be a decimal mark.
std::optional<char> separatorOf(std::string_view line) {
    for (const char separator : {';', '\t', ' ', ','}) {
        const Cells cells = split(line, separator);
        const auto numbers =
            std::ranges::count_if(cells, [](std::string_view cell) { return !cell.ends_with(',') && parseCell(cell); });
        if (numbers >= 2 && 2 * numbers >= std::ssize(cells) - std::ranges::count(cells, ""))
            return separator;
    }
    return std::nullopt;
}

using Columns = std::array<std::size_t, 3>;

/// By their titles, or else the first three that are not empty.
Columns columnsOf(const Cells& titles, const Cells& first) {
    const std::array<std::set<std::string>, 3> names{
        {{"x", "lon", "long", "longitude", "easting"},
         {"y", "lat", "latitude", "northing"},
         {"z", "elevation", "elev", "height", "depth", "alt", "altitude"}}};
    const auto start = static_cast<std::size_t>(
        std::ranges::find_if(first, [](std::string_view cell) { return !cell.empty(); }) - first.begin());
    Columns columns{start, start + 1, start + 2};
    for (std::size_t index = std::min(titles.size(), first.size()); index-- > 0;)
        for (std::size_t axis = 0; axis < names.size(); ++axis)
            if (const std::vector<std::string> words = titleWords(titles[index]);
                !words.empty() && names[axis].contains(words[0]))
                columns[axis] = index;
    return std::set(columns.begin(), columns.end()).size() == 3 ? columns : Columns{start, start + 1, start + 2};
}

std::vector<Point> readPoints(const std::string& name) {
    const File file(VSIFOpenL(name.c_str(), "rb"), VSIFCloseL);
    std::vector<Point> points;
    std::string titles;
    std::optional<char> separator;
    Columns columns{};
    for (int number = 1; file && (number <= mostTitleLines || separator); ++number) {
        const char* text = CPLReadLine2L(file.get(), longestLine, nullptr);
        if (!text)
            break;
        std::string_view line = text;
        line.remove_prefix(line.starts_with("\uFEFF") ? 3 : 0);
        const std::size_t first = line.find_first_not_of(" \t,;");
        if (first == std::string_view::npos || (separator && line.substr(first).starts_with("# ")))
            continue;
        if (!separator) {
            separator = line.substr(first).starts_with("# ") ? std::nullopt : separatorOf(line);
            if (!separator) {
                titles = line.substr(line.starts_with('#') ? 1 : 0);
                continue;
            }
            const Cells cells = split(line, *separator);
            const Cells named = split(titles, *separator);
            columns = columnsOf(named.size() == cells.size() ? named : Cells(), cells);
        }
        const Cells cells = split(line, *separator);
        Point& point = points.emplace_back();
        for (std::size_t axis = 0; axis < point.size(); ++axis) {
            const std::optional<double> value =
                columns[axis] < cells.size() ? parseCell(cells[columns[axis]]) : std::nullopt;
            if (!value || (axis < 2 && !std::isfinite(*value)))
                throw InputError(
                    fmt::format("has no number for {} on line {}, as a list of x, y and z needs", "xyz"[axis], number));
            point[axis] = *value;
        }
    }
    return points;
}

/// Coordinates are often rounded, and a whole row or column may be absent.
struct Axis {
    double first = 0;
    double step = 0;
    double count = 0;

    Axis(const std::vector<Point>& points, std::size_t column) {
        std::set<double> places;
        for (const Point& point : points)
            places.insert(point[column]);
        std::vector<double> gaps;
        for (auto place = std::next(places.begin()); place != places.end(); ++place)
            gaps.push_back(*place - *std::prev(place));
        if (gaps.empty())
            throw InputError("has only one row or column of points");
        std::vector<double> sorted = gaps;
        std::ranges::sort(sorted);
        count = 1;
        for (const double gap : gaps)
            count += std::round(gap / sorted[sorted.size() / 2]);
        first = *places.begin();
        step = (*places.rbegin() - first) / (count - 1);
    }

    [[nodiscard]] int indexOf(double place) const {
        const double index = (place - first) / step;
        if (std::abs(index - std::round(index)) > 0.25)
            throw InputError("has points that do not lie on a regular grid. Grid them first, as with gdal_grid");
        return static_cast<int>(std::lround(index));
    }
};

/// NaN for a word that is no number.
std::vector<double> numbersOn(std::string_view line) {
    std::vector<double> numbers;
    for (const std::string_view cell : split(line, ' '))
        numbers.push_back(parseCell(cell).value_or(std::nan("")));
    return numbers;
}

/// Six lines of a value and then its name, and rows from north to south.
std::optional<TextGrid> readTopotype(const std::string& name) {
    const File file(VSIFOpenL(name.c_str(), "rb"), VSIFCloseL);
    std::array<double, 6> header{};
    double northStep = 0;
    bool corner = false;
    for (std::size_t index = 0; index < header.size(); ++index) {
        const char* line = file ? CPLReadLine2L(file.get(), longestLine, nullptr) : nullptr;
        const std::vector<double> numbers = numbersOn(line ? line : "");
        if (numbers.size() < 2 || !std::isfinite(numbers[0]) || !std::isnan(numbers.back()))
            return std::nullopt;
        header[index] = numbers[0];
        corner = corner || titleWords(line).back() == "xllcorner";
        if (index == 4)
            northStep = std::isnan(numbers[1]) ? numbers[0] : numbers[1];
    }
    const auto [columns, rows, west, south, step, noData] = header;
    std::vector<float> values;
    while (const char* line = CPLReadLineL(file.get()))
        for (const double number : numbersOn(line))
            values.push_back(number == noData ? std::nanf("") : static_cast<float>(number));
    if (columns < 1 || rows < 1 || !(step > 0 && northStep > 0) ||
        std::floor(columns) * std::floor(rows) != static_cast<double>(values.size()))
        throw InputError(fmt::format("has {} values, but its header says {:g} by {:g}, {:g} apart", values.size(),
                                     columns, rows, step));
    const double inset = corner ? 0.5 : 0;
    TextGrid text{{static_cast<int>(columns), static_cast<int>(rows), west + inset * step, south + inset * northStep,
                   step, northStep}};
    for (auto row = values.end(); row != values.begin(); row -= text.grid.nx)
        text.values.insert(text.values.end(), row - text.grid.nx, row);
    return text;
}

} // namespace

std::optional<TextGrid> readTextGrid(const std::string& name) {
    if (std::optional<TextGrid> topotype = readTopotype(name))
        return topotype;
    const std::vector<Point> points = readPoints(name);
    if (points.empty())
        return std::nullopt;
    const Axis x(points, 0);
    const Axis y(points, 1);
    if (x.count * y.count > 100.0 * static_cast<double>(points.size()))
        throw InputError("has scattered points, not a regular grid. Grid them first, as with gdal_grid");
    TextGrid xyz{{static_cast<int>(x.count), static_cast<int>(y.count), x.first, y.first, x.step, y.step}};
    xyz.values.assign(xyz.grid.size(), std::nanf(""));
    for (const Point& point : points)
        xyz.values[xyz.grid.index({x.indexOf(point[0]), y.indexOf(point[1])})] = static_cast<float>(point[2]);
    return xyz;
}

} // namespace lamina::io
