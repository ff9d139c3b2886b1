#include "core/io/faults/formats.h"
#include "core/io/faults/titles.h"
#include "core/io/table/shifted_row.h"

#include <fmt/core.h>

#include <cmath>

namespace lamina::io {
namespace {

using namespace faults;
using wave::Fault;
using wave::FaultReference;

/// As "acsza31": a zone, "sz", a row and a number.
bool namesUnitSource(std::string_view cell) {
    return cell.size() >= 6 && cell.size() <= 8 && cell.substr(2, 2) == "sz" &&
           cell.find_first_not_of("0123456789", 5) == std::string_view::npos;
}

/// Its titles are a comment, and nothing but that and their order says that positions are of a corner.
bool isJagurs(const TitledTable& table) {
    constexpr std::array order{Lat, Lon, Depth, Length, Width, Dip, Strike, Rake, Slip};
    bool same = table.width() == order.size() && readFileStart(table.file()).starts_with('!');
    for (Column column = 0; same && column < order.size(); ++column)
        same = table.meaningOf(column) == order[column] && !pointOf(table.title(column));
    return same;
}

class ColumnReader {
public:
    ColumnReader(const TitledTable& table, const std::optional<Fault>& usual) : m_table(table), m_usual(usual) {
        for (int meaning = Lon; meaning <= Moment; ++meaning)
            m_columns[meaning] = columnOf(table, static_cast<Meaning>(meaning));
        m_components = m_columns[StrikeSlip] && m_columns[DipSlip] && !(m_columns[Slip] && m_columns[Rake]);
        for (int meaning = Lon; meaning <= Moment; ++meaning) {
            const bool given = (usual && (meaning == Length || meaning == Width)) || (m_components && meaning >= Rake);
            if (!m_columns[meaning] && meaning <= Slip && !given)
                m_columns[meaning] = table.require(meaning);
            if ((meaning == StrikeSlip || meaning == DipSlip) && !m_components)
                m_columns[meaning].reset();
            if (m_columns[meaning] && meaning > Lat)
                m_units[meaning] = unitOf(table, *m_columns[meaning], static_cast<Meaning>(meaning));
        }
        m_lon.emplace(table, *m_columns[Lon], false);
        m_lat.emplace(table, *m_columns[Lat], true);
        // A point that only one of the titles names holds for both. NOAA gives the lower edge, and the upper's depth.
        const std::optional<double> ofPosition = pointOf(table, *m_columns[Lon]);
        const std::optional<double> ofDepth = pointOf(table, *m_columns[Depth]);
        const bool noaa = !table.columns(UnitSource).empty() ||
                          (!table.rows().empty() && std::ranges::any_of(table.rows()[0].cells, namesUnitSource));
        m_positionShare = ofPosition.value_or(noaa ? 1 : ofDepth.value_or(0.5));
        m_depthShare = ofDepth.value_or(noaa ? 0 : ofPosition.value_or(0.5));
        m_pointAssumed = !ofPosition && !noaa;
    }

    [[nodiscard]] Fault read(const TextRow& row) const {
        m_table.requireWithinTitles(row);
        if (row.spaced() && row.cells.size() < m_table.width())
            m_table.fail(row.line, fmt::format("it has {} cells under {} titles", row.cells.size(), m_table.width()));
        const double along = value(row, StrikeSlip);
        const double up = value(row, DipSlip);
        Fault fault{.position = {m_lon->at(row), m_lat->at(row)},
                    .depthKm = kilometres(row, Depth, 0),
                    .lengthKm = kilometres(row, Length, m_usual ? m_usual->lengthKm : 0),
                    .widthKm = kilometres(row, Width, m_usual ? m_usual->widthKm : 0),
                    .strike = value(row, Strike),
                    .dip = value(row, Dip),
                    .rake = m_components ? std::atan2(up, along) / radiansPerDegree : value(row, Rake),
                    .slipMetres = m_components ? std::hypot(along, up) : value(row, Slip),
                    .ruptureSeconds = value(row, Rupture),
                    .riseSeconds = value(row, Rise) + value(row, Fall)};
        if (const double rigidity = value(row, Rigidity); rigidity != 0)
            fault.rigidityPascals = rigidity;
        else
            takeMoment(fault, value(row, Moment));

        const double wanted = m_positionShare == 0.5 ? 0.5 : 0;
        fault.reference = wanted == 0 ? FaultReference::TopCentre : FaultReference::Centroid;
        fault.depthKm += (wanted - m_depthShare) * fault.widthKm * std::sin(fault.dip * radiansPerDegree);
        if (m_positionShare != wanted)
            movePosition(fault, 0, (wanted - m_positionShare) * fault.widthKm);
        return fault;
    }

    [[nodiscard]] std::string describe() const {
        const auto point = [](double share) {
            return share == 0.5 ? "centroid" : share == 0 ? "top edge" : "lower edge";
        };
        std::string text = fmt::format("Position: {} and {}, of the {}{}.", m_lon->describe(), m_lat->describe(),
                                       point(m_positionShare), m_pointAssumed ? " (assumed)" : "");
        for (const auto& [meaning, name] :
             {std::pair(Depth, "Depth"), {Length, "Length"}, {Width, "Width"}, {m_components ? DipSlip : Slip, "Slip"}})
            if (const std::optional<Column> column = m_columns[meaning]) {
                const auto declared = m_table.unit(*column, Dimension::Length, {meaning, TableHeading::anyMeaning});
                const bool apart = meaning == Depth && m_depthShare != m_positionShare;
                text += fmt::format(" {}: {}{}, in {}{}{}.", name,
                                    meaning == DipSlip ? m_table.label(*m_columns[StrikeSlip]) + " and " : "",
                                    m_table.label(*column), m_units[meaning].name, declared ? "" : " (assumed)",
                                    apart ? fmt::format(", of the {}", point(m_depthShare)) : "");
            }
        return text;
    }

private:
    [[nodiscard]] double value(const TextRow& row, Meaning meaning) const {
        const std::optional<Column>& column = m_columns[meaning];
        return !column || (meaning >= Rigidity && isGap(row.cell(*column)))
                   ? 0
                   : m_table.requireNumber(row, *column, m_units[meaning]);
    }

    [[nodiscard]] double kilometres(const TextRow& row, Meaning meaning, double otherwise) const {
        return m_columns[meaning] ? numberIn(m_table, row, *m_columns[meaning], m_units[meaning], 1000) : otherwise;
    }

    const TitledTable& m_table;
    std::optional<Fault> m_usual;
    std::array<std::optional<Column>, Moment + 1> m_columns;
    std::array<Unit, Moment + 1> m_units;
    std::optional<AngleColumn> m_lon, m_lat;
    bool m_components = false; ///< Slip is given along strike and up dip.
    double m_positionShare = 0;
    double m_depthShare = 0;
    bool m_pointAssumed = false;
};

} // namespace

FaultModel readFaultColumns(TitledTable& table, const std::optional<Fault>& usual) {
    // A note under the table is no subfault, but a row with some of its numbers spoilt is one.
    std::erase_if(table.rows(),
                  [](const TextRow& row) { return std::ranges::count_if(row.cells, isValue) <= 2 && !row.isData(); });
    requireUnshiftedRows(table);
    const ColumnReader reader(table, usual);
    FaultModel model{.reading = reader.describe() + table.describeTotals()};
    for (const TextRow& row : table.rows())
        model.faults.push_back(reader.read(row));
    return model;
}

FaultModel readTitledFaults(const std::filesystem::path& file, std::vector<TextRow> rows) {
    TitledTable table(file, std::move(rows), vocabulary);
    if (!table.titled() && table.width() >= 7)
        table.fail(table.titleLine(),
                   fmt::format("its {} columns have no titles, and programs such as JAGURS and MudPy "
                               "order them differently. Add a row of titles: lon, lat, depth, length, "
                               "width, strike, dip, rake and slip, in the file's order",
                               table.width()));
    if (!table.titled())
        return {};
    FaultModel model = readFaultColumns(table);
    if (isJagurs(table)) {
        for (Fault& fault : model.faults) {
            fault.reference = FaultReference::TopCentre;
            movePosition(fault, fault.lengthKm / 2, 0);
        }
        model.reading = "JAGURS's layout: positions are of the top corner where the strike starts." +
                        model.reading.substr(model.reading.find(" Depth:"));
    }
    const std::string advice =
        fmt::format(". Titles on line {} can name other units or the top edge, as in depth_top_m "
                    "or slip_cm",
                    table.titleLine());
    for (std::size_t index = 0; Fault & fault : model.faults)
        fault = requireSound(fault, file, table.rows()[index++].line, advice);
    return model;
}

} // namespace lamina::io
