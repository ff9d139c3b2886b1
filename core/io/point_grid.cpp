#include "core/io/stored_grid.h"
#include "core/io/text_table.h"
#include "kernels/api/free_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>
#include <set>
#include <unordered_map>

namespace lamina::io {
namespace {

constexpr int mostTitleLines = 60;
constexpr std::size_t mostPlaces = 500'000; // Along an axis. GEBCO has 86 400.
constexpr const char* scattered = "has scattered points, not a regular grid. Grid them first, as with gdal_grid";

using Cells = std::vector<std::string_view>;

/// The first that makes a row of numbers of the line. The comma comes last, since it may be a decimal mark.
std::optional<char> separatorOf(std::string_view line) {
    Cells cells;
    const DecimalMark mark;
    for (const char separator : {';', '\t', '|', ' ', ','}) {
        splitCells(line, separator, cells);
        const auto numbers = std::ranges::count_if(
            cells, [&](std::string_view cell) { return !cell.ends_with(',') && mark.parse(cell); });
        // A row with a spoilt number is a row still, and must not pass for a title.
        if (numbers >= 3 || (numbers == 2 && std::ssize(cells) - std::ranges::count(cells, "") <= 3 &&
                             (separator != ' ' || isNumber(cells[0]))))
            return separator;
    }
    return std::nullopt;
}

/// The distinct values of a coordinate, numbered as they are met.
class Places {
public:
    int numberOf(double place) {
        // Most files repeat the last value, or go on as they did in the row before.
        for (const int guess : {m_last, m_last + 1})
            if (guess < std::ssize(m_values) && m_values[guess] == place)
                return m_last = guess;
        const auto [entry, added] = m_numbers.try_emplace(place, m_values.size());
        if (added)
            m_values.push_back(place);
        return m_last = entry->second;
    }

    [[nodiscard]] std::size_t size() const { return m_values.size(); }

    /// Longitudes with a gap of over half a turn lie on both sides of the seam of their frame.
    void joinAtSeam() {
        std::vector<double> sorted = m_values;
        std::ranges::sort(sorted);
        const auto gap = std::ranges::adjacent_find(sorted, [](double a, double b) { return b - a > 180; });
        if (gap != sorted.end() && sorted.front() >= -180 && sorted.back() - sorted.front() <= 360)
            for (double& value : m_values)
                value += value <= *gap ? 360 : 0;
    }

    /// Also gives each number its index along the axis. Coordinates are often rounded, and whole rows may be absent.
    [[nodiscard]] std::optional<Axis> axis(std::vector<int>& indices) const {
        std::vector<double> lines = m_values;
        std::ranges::sort(lines);
        const double jitter = 0.01 * (lines.back() - lines.front()) / static_cast<double>(lines.size());
        lines.erase(std::ranges::unique(lines, [&](double a, double b) { return b - a <= jitter; }).begin(),
                    lines.end());
        std::optional<Axis> axis = Axis::of(lines);
        if (axis && !axis->places.empty())
            axis = evenAxis(lines).value_or(*axis);
        for (std::size_t number = 0; axis && number < m_values.size(); ++number)
            indices.push_back(static_cast<int>(std::lround(axis->indexOf(m_values[number]))));
        return axis;
    }

private:
    static std::optional<Axis> evenAxis(const std::vector<double>& lines) {
        std::vector<double> gaps(lines.size());
        std::adjacent_difference(lines.begin(), lines.end(), gaps.begin());
        gaps.erase(gaps.begin());
        std::ranges::sort(gaps);
        double count = 1;
        for (const double gap : gaps)
            count += std::round(gap / gaps[(gaps.size() - 1) / 2]);
        if (count > mostPlaces || count < static_cast<double>(lines.size()))
            return std::nullopt;
        const Axis axis{static_cast<int>(count), lines.front(), (lines.back() - lines.front()) / (count - 1)};
        const auto fits = [&](double line) { return std::abs(std::remainder(axis.indexOf(line), 1)) <= 0.25; };
        return std::ranges::all_of(lines, fits) ? std::optional(axis) : std::nullopt;
    }

    std::vector<double> m_values;
    std::unordered_map<double, int> m_numbers;
    int m_last = 0;
};

class PointReader {
public:
    explicit PointReader(const std::filesystem::path& file) : m_file(file), m_lines(file) {}

    std::optional<StoredGrid> read(Coordinates coordinates) {
        std::string titles;
        std::optional<char> separator;
        while (const std::optional<std::string_view> line = m_lines.next()) {
            const std::size_t first = line->find_first_not_of(" \t,;|\"");
            if (first == std::string_view::npos)
                continue;
            const bool comment = isComment(line->substr(first));
            if (!separator && !comment && (separator = separatorOf(*line)))
                chooseColumns(titles, *line, *separator);
            if (separator && !comment)
                addPoint(*line, *separator);
            else if (!separator && m_lines.number() > mostTitleLines)
                break;
            else if (!separator && (!comment || titles.empty() || namesColumns(*line)))
                titles = line->substr(comment ? first + 1 : 0);
        }
        if (m_points.empty())
            return std::nullopt;
        if (coordinates == Coordinates::Spherical)
            m_places[0].joinAtSeam();
        return assemble();
    }

private:
    struct Point {
        int x = 0; ///< Numbers of Places.
        int y = 0;
        float z = 0;
    };

    static int axisTitled(std::string_view title) {
        static const std::array<std::set<std::string>, 3> names{
            {{"x", "lon", "long", "lng", "longitude", "easting", "east"},
             {"y", "lat", "latitude", "northing", "north"},
             {"z", "elevation", "elev", "height", "depth", "alt", "altitude", "bathymetry", "topo"}}};
        for (const std::string& word : titleWords(title))
            for (int axis = 0; axis < 3; ++axis)
                if (names[axis].contains(word))
                    return axis;
        return -1;
    }

    static bool namesColumns(std::string_view line) {
        return std::ranges::count_if(titleWords(line), [](auto& word) { return axisTitled(word) >= 0; }) >= 2;
    }

    /// By their titles, or else the first three that are not empty.
    void chooseColumns(const std::string& titleLine, std::string_view line, char separator) {
        splitCells(line, separator, m_cells);
        const auto first = std::ranges::find_if(m_cells, isNumber) - m_cells.begin();
        const auto start = static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(std::ssize(m_cells) - 3, 0, first));
        m_columns = {start, start + 1, start + 2};
        std::vector<std::string> titles;
        for (const char mark : {separator, ' ', ',', '\t', ';'})
            if (titles.size() < 3)
                titles = splitRow(titleLine, mark);
        std::array<std::optional<std::size_t>, 3> titled;
        for (std::size_t index = titles.size(); titles.size() <= m_cells.size() + 1 && index-- > 0;)
            if (const int axis = axisTitled(titles[index]); axis >= 0)
                titled[axis] = index;
        if (!titled[0] || !titled[1])
            return;
        std::size_t other =
            std::min(*titled[0], *titled[1]) > 0 && titles.size() == 3 ? 0 : std::min(*titled[0], *titled[1]);
        while (other == titled[0] || other == titled[1])
            ++other;
        m_columns = {*titled[0], *titled[1], titled[2].value_or(other)};
        m_inMetres = std::ranges::count(titleWords(titles[m_columns[0]]), "m") > 0;
        if (m_columns[2] < titles.size())
            m_heightTitle = titleWords(titles[m_columns[2]]);
    }

    /// A note, a sum, or the titles again where two files were joined.
    [[nodiscard]] bool isNoPoint() const {
        return std::ranges::none_of(m_cells, isNumber) || TextRow{.cells = {std::string(m_cells[0])}}.isSum();
    }

    void addPoint(std::string_view line, char separator) {
        splitCells(line, separator, m_cells);
        for (std::size_t cell = 0; m_points.size() < 100 && cell < m_cells.size(); ++cell)
            m_mark.observe(m_cells[cell]);
        std::array<double, 3> point{};
        for (std::size_t axis = 0; axis < point.size(); ++axis) {
            const bool present = m_columns[axis] < m_cells.size();
            const std::optional<double> value = present ? m_mark.parse(m_cells[m_columns[axis]]) : std::nullopt;
            if (!value && axis == 0 && isNoPoint())
                return;
            if (!value && axis == 2 && present && isGap(m_cells[m_columns[axis]]))
                point[axis] = std::nan("");
            else if (!value || (axis < 2 && !std::isfinite(*value)))
                failGrid(m_file, fmt::format("has no number for {} on line {}, as a list of x, y and z needs",
                                             "xyz"[axis], m_lines.number()));
            else
                point[axis] = *value;
        }
        m_points.push_back(
            {m_places[0].numberOf(point[0]), m_places[1].numberOf(point[1]), static_cast<float>(point[2])});
        if (constexpr std::size_t stretch = 1 << 22; m_points.size() % stretch == 0)
            requireMemory(stretch * sizeof(Point), "Reading on in " + m_file.string());
        if (m_places[0].size() > mostPlaces || m_places[1].size() > mostPlaces)
            failGrid(m_file, scattered);
    }

    StoredGrid assemble() {
        std::vector<int> columns;
        std::vector<int> rows;
        const std::optional<Axis> x = m_places[0].axis(columns);
        const std::optional<Axis> y = m_places[1].axis(rows);
        if (!x || !y)
            failGrid(m_file, "has only one row or column of points");
        const std::size_t cells = static_cast<std::size_t>(x->count) * y->count;
        const bool even = x->places.empty() && y->places.empty();
        if (cells > (even ? 100 : 2) * m_points.size())
            failGrid(m_file, scattered);

        requireMemory(static_cast<double>(cells * sizeof(float)), "Reading " + m_file.string());
        std::vector<float> values(cells, std::nanf(""));
        std::size_t above = 0;
        for (const Point& point : m_points) {
            float& value = values[static_cast<std::size_t>(rows[point.y]) * x->count + columns[point.x]];
            // The two sides of a seam may differ a little.
            if (std::abs(value - point.z) > 0.05 * std::abs(point.z) + 0.01)
                failGrid(m_file, fmt::format("gives one place two values, {:g} and {:g}. Its first three columns "
                                             "must be x, y and z, or have those titles",
                                             value, point.z));
            value = std::isnan(point.z) ? value : point.z;
            above += point.z > 0 ? 1 : 0;
        }
        StoredGrid grid{.raster = Raster::fromValues(*x, *y, std::move(values)),
                        .format = "XYZ",
                        .axisUnit = m_inMetres ? "m" : ""};
        // Many a column of heights is titled "depth", so the values must agree.
        if (std::ranges::count(m_heightTitle, "depth") > 0 && 2 * above > m_points.size())
            grid.positive = wave::Positive::Down;
        for (const char* unit : {"km", "ft", "feet", "cm", "fathoms"})
            if (std::ranges::count(m_heightTitle, unit) > 0)
                grid.unitName = unit;
        return grid;
    }

    std::filesystem::path m_file;
    TextLines m_lines;
    Cells m_cells;
    DecimalMark m_mark;
    std::array<std::size_t, 3> m_columns{};
    std::vector<std::string> m_heightTitle;
    bool m_inMetres = false;
    std::array<Places, 2> m_places;
    std::deque<Point> m_points;
};

} // namespace

std::optional<StoredGrid> readPointGrid(const std::filesystem::path& file, Coordinates coordinates) {
    return PointReader(file).read(coordinates);
}

} // namespace lamina::io
