// Text formats that have a header, or none, and then all their values in rows.

#include "core/io/matrix_grid.h"

#include "core/io/stored_grid.h"
#include "core/io/text_table.h"
#include "kernels/api/free_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<double>;

/// A larger ESRI grid is left to GDAL, which is slower but keeps only the part that is wanted.
constexpr double mostWholeCells = 1e8;

bool isCount(double value) {
    return value >= 1 && value < 1e9 && value == std::floor(value);
}

/// The numbers of a file, whichever lines they are on.
class NumberReader {
public:
    explicit NumberReader(const fs::path& file) : m_file(file), m_lines(file) {}

    /// The next that is not empty.
    std::string line() {
        while (const std::optional<std::string_view> text = m_lines.next())
            if (!trimmed(*text).empty())
                return std::string(*text);
        return {};
    }

    void putBack(Numbers numbers) { m_numbers = std::move(numbers); }

    /// Fewer if the file ends.
    template <class Value> std::vector<Value> take(double count) {
        std::vector<Value> values;
        while (static_cast<double>(values.size()) < count && (m_at < m_numbers.size() || refill())) {
            if (values.size() == values.capacity()) { // In stages, since the count may be a lie.
                const double more = std::min(4 * static_cast<double>(values.size() + 1024), std::ceil(count));
                requireMemory(more * sizeof(Value), "Reading " + m_file.string());
                values.reserve(static_cast<std::size_t>(more));
            }
            values.push_back(static_cast<Value>(m_numbers[m_at++]));
        }
        return values;
    }

    std::vector<float> values(const Axis& x, const Axis& y, bool last = true) {
        const double count = static_cast<double>(x.count) * y.count;
        std::vector<float> values = take<float>(count);
        if (const std::size_t all = values.size() + (last ? take<float>(1e18).size() : 0);
            static_cast<double>(all) != count)
            failGrid(m_file, fmt::format("has {} values where it should have {} by {}", all, x.count, y.count));
        return values;
    }

    Axis axis(double count) {
        const std::optional<Axis> axis = Axis::of(take<double>(count));
        if (!axis || axis->count != count)
            failGrid(m_file,
                     fmt::format("should list {:g} coordinates in order, up to line {}", count, m_lines.number()));
        return *axis;
    }

private:
    bool refill() {
        m_numbers.clear();
        m_at = 0;
        while (m_numbers.empty()) {
            const std::optional<std::string_view> text = m_lines.next();
            if (!text)
                return false;
            if (!appendNumbers(*text, m_numbers))
                failGrid(m_file, fmt::format("has something that is no number on line {}", m_lines.number()));
        }
        return true;
    }

    fs::path m_file;
    TextLines m_lines;
    Numbers m_numbers;
    std::size_t m_at = 0;
};

/// A line of GeoClaw's or ESRI's header, with its name before or after its values.
struct Entry {
    Numbers values;
    std::string name;

    explicit Entry(std::string_view line) {
        std::vector<std::string_view> cells;
        splitCells(line, ' ', cells);
        for (const std::string_view cell : cells) {
            if (const std::optional<double> value = parseCell(cell))
                values.push_back(*value);
            else
                for (const std::string& word : titleWords(cell))
                    name += word;
        }
    }

    [[nodiscard]] bool startsGrid() const {
        return values.size() == 1 && (name == "ncols" || name == "mx" || name == "nx");
    }
};

/// GeoClaw's and ESRI's. Rows go from north to south. Only "xllcorner" is the corner of a cell; other names mean its
/// centre.
std::optional<StoredGrid> readTopotype(const fs::path& file, NumberReader& reader, const std::string& first) {
    std::vector<Entry> header{Entry(first)};
    for (Numbers numbers; header.size() < 8;) {
        const std::string line = reader.line();
        if (appendNumbers(line, numbers = {})) {
            reader.putBack(std::move(numbers));
            break;
        }
        header.emplace_back(line);
    }
    if (header.size() > 5 && header[5].name == "dy") {
        header[4].values.insert(header[4].values.end(), header[5].values.begin(), header[5].values.end());
        header.erase(header.begin() + 5);
    }
    if (header.size() < 5 || header.size() > 6 || header[2].name.starts_with('y') || header[2].name == "cellsize" ||
        std::ranges::any_of(header, [](const Entry& entry) { return entry.values.empty(); }) ||
        !isCount(header[0].values[0]) || !isCount(header[1].values[0]) || !(std::ranges::min(header[4].values) > 0) ||
        (header.size() == 6 && header[5].values.size() > 1))
        failGrid(file, "should start with a line each for columns, rows, x, y, cell size and perhaps the no-data "
                       "value, and then hold only numbers");
    const bool esri = !isNumber(trimmed(first).substr(0, 1)) && header[2].name.starts_with("xllc");
    if (esri && header[0].values[0] * header[1].values[0] > mostWholeCells)
        return std::nullopt;
    const double inset = header[2].name == "xllcorner" ? 0.5 : 0;
    const double stepX = header[4].values.front();
    const double stepY = header[4].values.back();
    const auto rows = static_cast<int>(header[1].values[0]);
    const Axis x{static_cast<int>(header[0].values[0]), header[2].values[0] + inset * stepX, stepX};
    const Axis y{rows, header[3].values[0] + (inset + rows - 1) * stepY, -stepY};
    std::vector<float> values = reader.values(x, y);
    Packing{header.size() == 6 ? std::optional(header[5].values[0]) : std::nullopt}.unpack(values.data(),
                                                                                           values.size());
    return StoredGrid{.raster = Raster::fromValues(x, y, std::move(values)), .format = esri ? "ESRI ASCII" : "GeoClaw"};
}

/// The counts and the ranges of x, y and z, then rows from the south.
StoredGrid readSurfer(const fs::path& file, NumberReader& reader) {
    const Numbers header = reader.take<double>(8);
    if (header.size() < 8 || !isCount(header[0] - 1) || !isCount(header[1] - 1) || !(header[2] < header[3]) ||
        !(header[4] < header[5]))
        failGrid(file, "should start with the numbers of columns and rows, and the ranges of x, y and z");
    const Axis x{static_cast<int>(header[0]), header[2], (header[3] - header[2]) / (header[0] - 1)};
    const Axis y{static_cast<int>(header[1]), header[4], (header[5] - header[4]) / (header[1] - 1)};
    std::vector<float> values = reader.values(x, y);
    Packing{}.unpack(values.data(), values.size());
    return {.raster = Raster::fromValues(x, y, std::move(values)), .format = "Surfer ASCII"};
}

StoredGrid readMost(NumberReader& reader, const Numbers& size) {
    const Axis x = reader.axis(size[0]);
    const Axis y = reader.axis(size[1]);
    return {
        .raster = Raster::fromValues(x, y, reader.values(x, y)), .format = "MOST", .positive = wave::Positive::Down};
}

/// Its size, its middle, and two indices of no use here; then rows from the north, a layer's cells apart.
StoredGrid readMostDeformation(NumberReader& reader, const Numbers& header, const Grid& layer) {
    const Axis x{static_cast<int>(header[0]), header[2] - header[0] / 2 * layer.cellLon, layer.cellLon};
    const Axis y{static_cast<int>(header[1]), header[3] + (header[1] / 2 - 1) * layer.cellLat, -layer.cellLat};
    return {.raster = Raster::fromValues(x, y, reader.values(x, y)), .format = "MOST deformation"};
}

StoredGrid readBare(NumberReader& reader, const Grid& layer) {
    const Axis x{layer.nx, layer.west, layer.cellLon};
    const Axis y{layer.ny, layer.south, layer.cellLat};
    return {.raster = Raster::fromValues(x, y, reader.values(x, y)), .format = "COMCOT"};
}

bool isMostHeader(const Numbers& numbers, std::string_view line) {
    return numbers.size() == 2 && std::ranges::all_of(numbers, isCount) && numbers[0] > 1 && numbers[1] > 1 &&
           line.find_first_of(".,") == std::string_view::npos;
}

/// Nine lines: the counts of x, y and t, their first values, and their steps. Then each time's rows, from the north.
std::vector<FloorRaster> readDtopo(const fs::path& file, NumberReader& reader, double columns) {
    Numbers header{columns};
    while (header.size() < 9) {
        const Entry entry(reader.line());
        header.push_back(entry.values.size() == 1 ? entry.values[0] : std::nan(""));
    }
    if (!std::all_of(header.begin(), header.begin() + 3, isCount) || !(header[6] > 0 && header[7] > 0) ||
        !std::isfinite(header[3] + header[4] + header[5] + header[8]))
        failGrid(file, "does not have the nine lines of a dtopo header: mx, my, mt, xlower, ylower, t0, dx, dy and dt");
    const Axis x{static_cast<int>(header[0]), header[3], header[6]};
    const Axis y{static_cast<int>(header[1]), header[4] + (header[1] - 1) * header[7], -header[7]};
    std::vector<FloorRaster> frames;
    for (int frame = 0; frame < header[2]; ++frame) {
        std::vector<float> values = reader.values(x, y, frame + 1 == header[2]);
        frames.push_back({header[5] + frame * header[8], Raster::fromValues(x, y, std::move(values))});
    }
    return frames;
}

/// The counts of x, y and t, then all of each, then each time's rows.
std::vector<FloorRaster> readXyt(NumberReader& reader, const Numbers& counts) {
    const Axis x = reader.axis(counts[0]);
    const Axis y = reader.axis(counts[1]);
    std::vector<FloorRaster> frames;
    for (const double seconds : reader.take<double>(counts[2])) {
        std::vector<float> values = reader.values(x, y, static_cast<double>(frames.size() + 1) == counts[2]);
        frames.push_back({seconds, Raster::fromValues(x, y, std::move(values))});
    }
    return frames;
}

} // namespace

bool hasMatrixHeader(std::string_view start) {
    const std::size_t end = std::min(start.find_first_of("\r\n"), start.size());
    const std::string_view rest = start.substr(std::min(start.find_first_not_of("\r\n", end), start.size()));
    Numbers first;
    Numbers second;
    return start.starts_with("DSAA") || Entry(start.substr(0, end)).startsGrid() ||
           (appendNumbers(start.substr(0, end), first) && isMostHeader(first, start.substr(0, end)) &&
            appendNumbers(rest.substr(0, rest.find_first_of("\r\n")), second) && second.size() != 2);
}

std::optional<StoredGrid> readMatrixGrid(const fs::path& file, const std::optional<Grid>& layer) {
    NumberReader reader(file);
    const std::string first = reader.line();
    if (Entry(first).startsGrid())
        return readTopotype(file, reader, first);
    if (trimmed(first) == "DSAA")
        return readSurfer(file, reader);
    Numbers numbers;
    if (!appendNumbers(first, numbers) || numbers.empty())
        return std::nullopt;
    if (isMostHeader(numbers, first))
        return readMost(reader, numbers);
    if (layer && numbers.size() == 6 && isCount(numbers[0]) && isCount(numbers[1]) && numbers[0] > 6)
        return readMostDeformation(reader, numbers, *layer);
    // COMCOT writes one value on a line, or 10 or 15; a list of points has three or a few more.
    if (!layer || (numbers.size() != 1 && numbers.size() < 7) || first.find_first_of(",;") != std::string::npos)
        return std::nullopt;
    reader.putBack(std::move(numbers));
    return readBare(reader, *layer);
}

std::vector<FloorRaster> readMovingFloor(const fs::path& file) {
    NumberReader reader(file);
    const Entry first(reader.line());
    std::vector<FloorRaster> frames;
    if (first.values.size() == 1)
        frames = readDtopo(file, reader, first.values[0]);
    else if (first.values.size() == 3 && std::ranges::all_of(first.values, isCount))
        frames = readXyt(reader, first.values);
    if (frames.empty())
        failGrid(file, "is neither COMCOT's XYT landslide nor GeoClaw's dtopo of type 3");
    if (!(frames.front().seconds >= 0) ||
        std::ranges::adjacent_find(frames, std::greater_equal(), &FloorRaster::seconds) != frames.end())
        failGrid(file, "must have times from zero on, each later than the one before");
    return frames;
}

} // namespace lamina::io
