#include "core/io/faults/catalogue.h"

#include "core/io/faults/reader.h"
#include "core/io/faults/titles.h"
#include "core/io/file/files.h"
#include "core/io/table/shifted_row.h"
#include "core/io/text/foreign_format.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <map>

namespace lamina::io {
namespace {

using namespace faults;
using wave::Parameter;
using wave::SourceFamily;

constexpr std::pair<Meaning, Parameter> parameters[]{{Magnitude, Parameter::Magnitude},
                                                     {Lon, Parameter::Lon},
                                                     {Lat, Parameter::Lat},
                                                     {X, Parameter::X},
                                                     {Y, Parameter::Y},
                                                     {Depth, Parameter::DepthKm},
                                                     {Length, Parameter::LengthKm},
                                                     {Width, Parameter::WidthKm},
                                                     {Strike, Parameter::Strike},
                                                     {Dip, Parameter::Dip},
                                                     {Rake, Parameter::Rake},
                                                     {Slip, Parameter::SlipMetres},
                                                     {SlipVariation, Parameter::SlipVariation}};

void takeFile(SourceFamily& family, const std::filesystem::path& file) {
    const std::string extension = extensionOf(file);
    std::error_code unreachable; // The member reports it, when its turn comes.
    const bool missing = !std::filesystem::exists(file, unreachable);
    (extension == ".toml"                   ? family.scenario
     : missing || looksLikeFaultTable(file) ? family.faultTable
                                            : family.surface) = file;
    if (family.name.empty())
        family.name = file.stem();
}

class CatalogueReader {
public:
    explicit CatalogueReader(const TitledTable& table) : m_table(table) {
        for (const auto& [meaning, parameter] : parameters)
            add(meaning);
        for (const Meaning meaning : {Rate, Period, File, Name})
            add(meaning);
        // ISC-GEM's "strike" follows the axes of the error ellipse, and is theirs.
        if (has(Strike) && m_table.title(m_columns[Strike].first - 1).has("sminax semiminor90"))
            m_columns.erase(Strike);
        if (has(Rate))
            m_columns.erase(Period);
        for (const Meaning meaning : {Lon, Lat})
            if (has(meaning))
                m_angles.try_emplace(meaning, table, m_columns[meaning].first, meaning == Lat);
        const auto pointIn = [&](Meaning meaning) {
            return has(meaning) ? pointOf(table, m_columns[meaning].first) : std::nullopt;
        };
        const double point = pointIn(Lon).value_or(pointIn(X).value_or(pointIn(Depth).value_or(0.5)));
        if (point == 1 || pointIn(Depth).value_or(point) != point)
            table.fail(table.titleLine(), "positions and depths must both be of the centroid, or both of the top edge");
        m_top = point == 0;
    }

    [[nodiscard]] bool has(Meaning meaning) const { return m_columns.contains(meaning); }
    [[nodiscard]] bool isCatalogue() const { return has(File) || m_columns.size() > 1; }

    [[nodiscard]] Words unused() const {
        Words titles;
        for (Column column = 0; column < m_table.width(); ++column)
            if (std::ranges::none_of(m_columns, [&](auto& entry) { return entry.second.first == column; }) &&
                std::ranges::none_of(
                    m_angles, [&](auto& entry) { return std::ranges::count(entry.second.columns(), column) > 0; }))
                titles.push_back(m_table.title(column).text);
        std::erase(titles, "");
        return titles;
    }

    [[nodiscard]] SourceFamily read(const TextRow& row, std::size_t number) const {
        if (row.cells.size() > m_table.width())
            m_table.fail(row.line, fmt::format("it has {} cells under {} titles", row.cells.size(), m_table.width()));
        SourceFamily family;
        family.name = cell(row, Name);
        if (!isGap(cell(row, File)))
            takeFile(family, std::filesystem::absolute(m_table.file()).parent_path() / cell(row, File));
        if (family.name.empty())
            family.name = fmt::format("Event {}", number);
        // In a list of planes and files, each leaves the other's cells empty.
        for (const auto& [meaning, parameter] : parameters)
            if (has(meaning) && !(has(File) && isGap(cell(row, meaning))))
                family.parameters[parameter] = {.numbers = {value(row, meaning)}};
        if (has(Rate) || has(Period))
            family.annualRate = has(Rate)                ? value(row, Rate)
                                : value(row, Period) > 0 ? 1 / value(row, Period)
                                                         : value(row, Period);
        if (!family.namesFile() && family.parameters.empty())
            m_table.fail(row.line, "it gives neither a plane nor a file");
        // Tables often give both, and then the slip is the exact one.
        if (family.has(Parameter::SlipMetres) && family.has(Parameter::LengthKm) && family.has(Parameter::WidthKm))
            family.parameters.erase(Parameter::Magnitude);
        if (family.isPlane() && m_top)
            family.reference = wave::FaultReference::TopCentre;
        if (const std::string problem = family.problem(); !problem.empty())
            m_table.fail(row.line, problem);
        return family;
    }

private:
    void add(Meaning meaning) {
        if (const std::optional<Column> column = columnOf(m_table, meaning))
            m_columns[meaning] = {*column, unitOf(m_table, *column, meaning)};
    }

    [[nodiscard]] std::string cell(const TextRow& row, Meaning meaning) const {
        return has(meaning) ? row.cell(m_columns.at(meaning).first) : "";
    }

    /// In the unit of its parameter.
    [[nodiscard]] double value(const TextRow& row, Meaning meaning) const {
        if (meaning <= Lat)
            return m_angles.at(meaning).at(row);
        const auto& [column, unit] = m_columns.at(meaning);
        const double scale = meaning <= Width ? 1000 : meaning == Period ? unitSpelt("years")->scale : 1;
        const double number = numberIn(m_table, row, column, unit, scale);
        return meaning == Strike || meaning == Rake ? wave::withinATurn(number) : number;
    }

    const TitledTable& m_table;
    std::map<Meaning, std::pair<Column, Unit>> m_columns;
    std::map<Meaning, AngleColumn> m_angles;
    bool m_top = false;
};

/// "Mean" is a likely name for a source, so such a row is one if it has all that the others have.
void dropTotalsOfCatalogue(TitledTable& table) {
    Columns filled;
    for (Column column = 1; column < table.width(); ++column)
        if (table.meaningOf(column) && std::ranges::all_of(table.rows(), [&](const TextRow& row) {
                return row.isSum() || !row.hasValue() || !isGap(row.cell(column));
            }))
            filled.push_back(column);
    const bool named = table.meaningOf(0).value_or(Name) == Name;
    const bool hasValues = std::ranges::any_of(table.rows(), &TextRow::hasValue);
    table.dropTotals(filled, [&](const TextRow& row) {
        return named && (row.hasValue() || !hasValues) &&
               std::ranges::none_of(filled, [&](Column column) { return isGap(row.cell(column)); });
    });
}

} // namespace

std::vector<SourceFamily> readSourceCatalogue(const std::filesystem::path& file, std::vector<std::string>& notes) {
    refuseForeignFormat(file, "a catalogue");
    TitledTable table(file, readTextTable(file), vocabulary, TitledTable::Totals::Keep);
    dropTotalsOfCatalogue(table);
    if (const std::string totals = table.describeTotals(); !totals.empty())
        notes.push_back(fmt::format("{} has rows that are no sources.{}", file.filename().string(), totals));
    requireUnshiftedRows(table);
    const CatalogueReader reader(table);
    if (!reader.isCatalogue())
        throw InputError(fmt::format("{} has no row of titles. A catalogue needs a column titled \"file\", or columns "
                                     "such as magnitude, lon, lat and strike.",
                                     file.string()));
    if (const Words unused = reader.unused(); !unused.empty())
        notes.push_back(
            fmt::format("These columns of {} are not used: {}.", file.filename().string(), fmt::join(unused, ", ")));
    std::vector<SourceFamily> families;
    for (const TextRow& row : table.rows())
        if (row.hasValue() || (reader.has(File) && !row.text.starts_with("```")))
            families.push_back(reader.read(row, families.size() + 1));
    if (families.empty())
        throw InputError(fmt::format("{} lists no sources under its titles.", file.string()));
    return families;
}

} // namespace lamina::io
