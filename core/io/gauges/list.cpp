#include "core/io/gauges/list.h"

#include "core/io/file/files.h"
#include "core/io/gauges/shifted.h"
#include "core/io/gauges/titles.h"
#include "core/io/table/embedded_table.h"
#include "core/io/table/position_columns.h"
#include "core/io/table/shifted_row.h"
#include "core/io/text/angle_text.h"
#include "core/io/text/foreign_format.h"
#include "core/run/limits.h"
#include "core/wave/scenario/words.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <cmath>
#include <set>

namespace lamina::io {

const Vocabulary gauges::vocabulary{
    {"name station stn gauge gage site buoy label location place port harbour harbor id code no number num nr",
     longitudeNames, latitudeNames, "x easting east xcoord", "y northing north ycoord",
     "position coordinates coords geometry wkt", "observed record", "column", "units", "timezone", "dateorder"},
    "station stn gauge gage site buoy point poi dart wmo tide full original decimal geo geographic utm the of"};

namespace {

using namespace wave;

/// GeoJSON's points, as a table.
std::vector<TextRow> rowsOfPoints(const std::filesystem::path& file) {
    std::vector<GeoFeature> features = readGeoJson(file);
    for (int number = 0; GeoFeature & feature : features) {
        if (++number; !feature.type.ends_with("Point") || feature.points.size() != 1)
            failAtLine(file, number, fmt::format("it is a {}, but a gauge is a Point", feature.type));
        std::erase_if(feature.properties, [](const auto& property) {
            const auto match = gauges::vocabulary.match(Title(property.first));
            return !match || (match->meaning >= gauges::Lon && match->meaning <= gauges::Position);
        });
        feature.properties["lon"] = fmt::format("{}", feature.points[0][0]);
        feature.properties["lat"] = fmt::format("{}", feature.points[0][1]);
    }
    return tableOf(features);
}

bool mayHavePosition(const TextRow& row) {
    return std::ranges::count_if(row.cells, isValue) > 1 ||
           std::ranges::any_of(row.cells, [](const std::string& cell) { return parsePosition(cell).has_value(); });
}

class GaugeListReader {
public:
    GaugeListReader(TitledTable table, Coordinates coordinates, std::size_t firstNumber)
        : m_table(std::move(table)), m_flat(coordinates == Coordinates::Cartesian), m_firstNumber(firstNumber) {
        // A note has a cell of words and nothing else, but so has a gauge that lacks its position.
        std::erase_if(m_table.rows(), [&](const TextRow& row) {
            const bool note = !row.hasValue() && (row.spaced() || row.cells.size() == 1);
            if (note && !row.spaced() && row.text.ends_with(row.separator) && m_unplaced.size() < 10)
                m_unplaced.push_back(row.line);
            return note;
        });
        joinWords();
        dropTotals();
        requireUnshifted();
        choosePosition();
        chooseName();
    }

    std::vector<Gauge> read() const {
        limits::gauges.require(m_table.rows().size(), m_table.file().native());
        std::vector<Gauge> all;
        std::set<std::string> names;
        for (const TextRow& row : m_table.rows()) {
            m_table.requireWithinTitles(row);
            Gauge gauge{m_name ? row.cell(*m_name) : "", m_position(row)};
            const auto [lon, lat] = gauge.position;
            if (!(std::abs(lon) <= (m_flat ? 1e8 : 360) && std::abs(lat) <= (m_flat ? 1e8 : 90)))
                m_table.fail(row.line,
                             fmt::format("longitude {:g} and latitude {:g} are nowhere on Earth. {}", lon, lat,
                                         m_table.titleLine() == m_table.rows()[0].line
                                             ? "Without titles, the longitude comes first"
                                             : "Their titles may be the wrong way round"));
            for (const Column other : m_name ? m_names : std::vector<Column>())
                gauge.name = gauge.name.empty() ? row.cell(other) : gauge.name;
            if (!isUtf8(gauge.name))
                m_table.fail(row.line, "the name is not UTF-8 text. Save the file as UTF-8");
            if (gauge.name.empty())
                gauge.name = std::to_string(m_firstNumber + all.size());
            if (!names.insert(gauge.name).second)
                m_table.fail(row.line,
                             fmt::format("each gauge needs a name of its own, and \"{}\" is taken", gauge.name));
            readRecord(row, gauge);
            all.push_back(std::move(gauge));
        }
        return all;
    }

    [[nodiscard]] std::string describe() const {
        return fmt::format("Name: {}. {}.", m_name ? m_table.label(*m_name) : "none, so they are numbered", m_reading);
    }

    [[nodiscard]] std::string describePassedOver() const {
        return m_table.describeTotals() + (m_unplaced.empty() ? ""
                                                              : fmt::format(" Passed over, with no position: line {}.",
                                                                            fmt::join(m_unplaced, ", ")));
    }

private:
    /// A first column of words is the name, whatever language its title is in.
    [[nodiscard]] std::vector<Column> nameColumns() const {
        const std::vector<Column> titled = m_table.columns(gauges::Name);
        const auto isWord = [](const TextRow& row) { return !isValue(row.cell(0)); };
        return titled.empty() && !m_table.meaningOf(0) && std::ranges::any_of(m_table.rows(), isWord)
                   ? std::vector<Column>{0}
                   : titled;
    }

    /// Between blanks, the words of a name and the parts of an angle look like cells of their own.
    void joinWords() {
        const std::vector<Column> names = nameColumns();
        for (TextRow& row : m_table.rows()) {
            if (row.isSum() && !mayHavePosition(row))
                continue;
            if (row.spaced() && row.cells.size() > m_table.width())
                joinAngles(row.cells);
            if (!row.spaced() || names.empty() || row.cells.size() <= m_table.width())
                continue;
            const auto first = row.cells.begin() + static_cast<std::ptrdiff_t>(names[0]);
            // Unless what is over lies after the position, as easyWave's flag does.
            const auto isPosition = [](const std::string& cell) {
                return isValue(cell) && cell.find_first_not_of("0123456789") != std::string::npos;
            };
            const auto last = std::find_if(
                first + 1, first + std::ssize(row.cells) - static_cast<std::ptrdiff_t>(m_table.width()) + 1,
                isPosition);
            *first = fmt::format("{}", fmt::join(first, last, " "));
            row.cells.erase(first + 1, last);
        }
    }

    /// East, then north. None if one cell holds both.
    [[nodiscard]] Columns positionColumns() const {
        for (const int east : {m_flat ? gauges::X : gauges::Lon, gauges::X}) {
            const Columns easts = AngleColumn::candidates(m_table, east);
            const Columns norths = AngleColumn::candidates(m_table, east + 1);
            if (!easts.empty() && !norths.empty())
                return {easts[0], norths[0]};
        }
        return {};
    }

    /// A gauge may be called "Total" or "Mean", but then it has a position of its own.
    void dropTotals() {
        const Columns columns = positionColumns();
        m_table.dropTotals(columns, [&](const TextRow& row) {
            const auto isWithin = [&](Column column, double most) {
                return isValue(row.cell(column)) ? m_flat || std::abs(parseCell(row.cell(column)).value_or(0)) <= most
                                                 : row.cell(column).find_first_of("0123456789") == 0;
            };
            return columns.empty() ? mayHavePosition(row) : isWithin(columns[0], 360) && isWithin(columns[1], 90);
        });
    }

    void requireUnshifted() const {
        const Columns names = nameColumns();
        const Columns columns = positionColumns();
        if (names.empty() || columns.empty() || names[0] > std::ranges::min(columns))
            return;
        std::vector<GaugeCells> all;
        for (const TextRow& row : m_table.rows()) {
            all.push_back({&row, {columns[0], columns[1]}});
            if (row.spaced() && !isNumber(row.cell(names[0])) && isBareNumber(row.cell(names[0] + 1)))
                all.back().doubtful = names[0] + 1;
        }
        requireUnshiftedGauges(m_table, all, m_flat);
    }

    void choosePosition() {
        const std::vector<Column> lons = AngleColumn::candidates(m_table, gauges::Lon);
        const std::optional<Column> x = m_table.column(gauges::X);
        const std::optional<Column> y = m_table.column(gauges::Y);
        if (m_flat && !(x && y))
            m_table.fail(m_table.titleLine(),
                         "the scenario is Cartesian, so its gauges need columns of x and y, in metres");
        if (m_flat) {
            const auto unitOf = [&](Column column, int meaning) {
                return m_table.unit(column, Dimension::Length, {meaning, TableHeading::anyMeaning})
                    .value_or(*unitSpelt("m"));
            };
            m_position = [=, this, east = unitOf(*x, gauges::X), north = unitOf(*y, gauges::Y)](const TextRow& row) {
                return LonLat{m_table.requireNumber(row, *x, east), m_table.requireNumber(row, *y, north)};
            };
            m_reading =
                fmt::format("x: {}, in {}. y: {}", m_table.label(*x), unitOf(*x, gauges::X).name, m_table.label(*y));
            return;
        }
        if (lons.empty() && x && y && measures(m_table.title(*x).unit, Dimension::Length))
            m_table.fail(m_table.titleLine(), "its x and y are lengths, which only a Cartesian scenario can use");
        if (lons.empty() && !(x && y) && choosePair())
            return;
        const auto angle = [&](int meaning, std::optional<Column> otherwise) {
            const std::optional<Column> found = m_table.only(AngleColumn::candidates(m_table, meaning));
            return AngleColumn(m_table,
                               found                       ? *found
                               : lons.empty() && otherwise ? *otherwise
                                                           : m_table.require(meaning),
                               meaning == gauges::Lat);
        };
        const AngleColumn lon = angle(gauges::Lon, x);
        const AngleColumn lat = angle(gauges::Lat, y);
        m_position = [=](const TextRow& row) { return LonLat{lon.at(row), lat.at(row)}; };
        m_reading = fmt::format("Longitude: {}. Latitude: {}", lon.describe(), lat.describe());
    }

    /// Both in one column, as NDBC's table of stations has them.
    bool choosePair() {
        for (Column column = 0; column < m_table.width() && !m_table.rows().empty(); ++column)
            if (parsePosition(m_table.rows()[0].cell(column))) {
                m_position = [=, this](const TextRow& row) {
                    const std::optional<LonLat> position = parsePosition(row.cell(column));
                    if (!position)
                        m_table.fail(row.line, fmt::format("\"{}\" is no position", row.cell(column)));
                    return *position;
                };
                m_reading = "Position: " + m_table.label(column);
                m_pair = column;
                return true;
            }
        return false;
    }

    /// Agencies' lists repeat names, or leave them out, but have a code for each.
    void chooseName() {
        std::vector<Column>& names = m_names = nameColumns();
        std::erase(names, m_pair);
        const auto rankOf = [&](Column column) {
            const Title& title = m_table.title(column);
            return title.has("name") ? 0 : title.has("id code no number num nr") ? 2 : 1;
        };
        std::ranges::stable_sort(names, {}, rankOf);
        const auto namesEach = [&](Column column) {
            std::set<std::string> seen;
            return std::ranges::all_of(m_table.rows(),
                                       [&](const TextRow& row) {
                                           return row.cell(column).empty() || seen.insert(row.cell(column)).second;
                                       }) &&
                   2 * seen.size() > m_table.rows().size();
        };
        if (const auto found = std::ranges::find_if(names, namesEach); found != names.end())
            m_name = *found;
        else if (!names.empty() && m_table.meaningOf(names[0]))
            m_name = names[0];
    }

    void readRecord(const TextRow& row, Gauge& gauge) const {
        const auto cell = [&](int meaning) {
            const std::vector<Column> columns = m_table.columns(meaning);
            return columns.empty() || isGap(row.cell(columns[0])) ? "" : row.cell(columns[0]);
        };
        if (cell(gauges::Record).empty())
            return;
        gauge.observed = std::filesystem::absolute(m_table.file()).parent_path() / cell(gauges::Record);
        gauge.observedKeys = {.column = cell(gauges::RecordColumn),
                              .units = cell(gauges::RecordUnits),
                              .timeZone = cell(gauges::TimeZone)};
        if (const std::string order = lowerCase(cell(gauges::DateOrder)); !order.empty()) {
            const auto found = std::ranges::find(wave::words::dateOrders, order);
            if (found == wave::words::dateOrders.end())
                m_table.fail(row.line,
                             fmt::format("the date_order must be {}", fmt::join(wave::words::dateOrders, " or ")));
            gauge.observedKeys.dateOrder = static_cast<wave::DateOrder>(found - wave::words::dateOrders.begin());
        }
    }

    TitledTable m_table;
    bool m_flat;
    std::size_t m_firstNumber;
    std::optional<Column> m_name;
    std::vector<Column> m_names; ///< The others serve where that one is empty.
    std::optional<Column> m_pair;
    std::vector<int> m_unplaced; ///< Lines.
    std::function<LonLat(const TextRow&)> m_position;
    std::string m_reading;
};

} // namespace

std::vector<Gauge> readGaugeList(const std::filesystem::path& file, Coordinates coordinates, std::size_t firstNumber,
                                 std::string* reading, std::string* passedOver) {
    refuseForeignFormat(file, "a list of gauges");
    const bool flat = coordinates == Coordinates::Cartesian;
    const bool json = isJson(readFileStart(file));
    if (json && flat)
        throw InputError(fmt::format("{} is in longitude and latitude, but the scenario is Cartesian.", file.string()));
    std::vector<TextRow> rows = json ? rowsOfPoints(file) : readTextTable(file);
    keepGeoClawGauges(rows);
    TitledTable table(file, rows, gauges::vocabulary, TitledTable::Totals::Keep);
    std::string layout;
    std::string unread;
    if (!table.titled() && !table.rows().empty()) {
        table.dropTotals({}, mayHavePosition);
        unread = table.describeTotals();
        table = {file, titleGauges(table, rows, flat, layout), gauges::vocabulary, TitledTable::Totals::Keep};
    }
    if (std::ranges::none_of(table.rows(), [](const TextRow& row) {
            return row.isSum() ? mayHavePosition(row) : row.hasValue() || (!row.spaced() && row.cells.size() > 1);
        }))
        throw InputError(fmt::format("{} lists no gauges. It needs a row of titles (name, {}), then a row for each.",
                                     file.string(), flat ? "x, y" : "lon, lat"));
    const GaugeListReader reader(std::move(table), coordinates, firstNumber);
    unread += reader.describePassedOver();
    if (reading)
        *reading = (layout.empty() ? reader.describe() : layout) + unread;
    if (passedOver && !unread.empty())
        *passedOver = fmt::format("{} has rows that are no gauges.{}", file.filename().string(), unread);
    return reader.read();
}

} // namespace lamina::io
