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

/// Commas part the numbers only if nothing else does, since they may be decimal marks.
std::optional<Point> parsePoint(std::string_view line) {
    for (const char* separators : {" \t;\"", " \t;\","}) {
        Point point{};
        std::size_t count = 0;
        for (std::size_t at = line.find_first_not_of(separators);
             at != std::string_view::npos && count <= point.size();) {
            const std::size_t end = line.find_first_of(separators, at);
            const std::string_view cell = line.substr(at, end - at);
            const std::optional<double> number = cell.ends_with(',') ? std::nullopt : parseCell(cell);
            if (number && count < point.size())
                point[count] = *number;
            count += number ? 1 : point.size() + 1;
            at = line.find_first_not_of(separators, end);
        }
        if (count == point.size() && std::isfinite(point[0] + point[1]))
            return point;
    }
    return std::nullopt;
}

/// Whether the first title is that of the northward coordinate.
bool startsWithNorth(std::string_view titles) {
    const std::vector<std::string> words = titleWords(titles);
    return !words.empty() && (words[0] == "y" || words[0].starts_with("lat") || words[0] == "northing");
}

std::vector<Point> readPoints(const std::string& name) {
    const File file(VSIFOpenL(name.c_str(), "rb"), VSIFCloseL);
    std::vector<Point> points;
    bool swapped = false;
    for (int number = 1; file && (number <= mostTitleLines || !points.empty()); ++number) {
        const char* text = CPLReadLine2L(file.get(), longestLine, nullptr);
        if (!text)
            break;
        std::string_view line = text;
        line.remove_prefix(line.starts_with("\uFEFF") ? 3 : 0);
        const std::size_t first = line.find_first_not_of(" \t,;");
        if (const std::optional<Point> point = parsePoint(line))
            points.push_back({(*point)[swapped ? 1 : 0], (*point)[swapped ? 0 : 1], (*point)[2]});
        else if (first != std::string_view::npos && points.empty())
            swapped = startsWithNorth(line);
        else if (first != std::string_view::npos && line[first] != '#')
            throw InputError(fmt::format("has something other than x, y and z on line {}", number));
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
    for (std::size_t at = line.find_first_not_of(" \t"); at != std::string_view::npos;) {
        const std::size_t end = line.find_first_of(" \t", at);
        numbers.push_back(parseCell(line.substr(at, end - at)).value_or(std::nan("")));
        at = line.find_first_not_of(" \t", end);
    }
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
