#include "core/io/source_catalogue.h"

#include "core/io/fault_formats.h"
#include "core/io/fault_table.h"
#include "core/io/files.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

using namespace wave;
using Words = std::vector<std::string>;

enum class Role { Unknown, Name, File, Rate, Period, Parameter };

struct Column {
    Role role = Role::Unknown;
    Parameter parameter{};
    double scale = 1;
    bool top = false; ///< Of the plane's top edge.
    std::string title;
};

Column columnTitled(const std::string& title) {
    const Words words = titleWords(title);
    const auto has = [&](std::initializer_list<std::string_view> names) {
        return std::ranges::find_first_of(words, names) != words.end();
    };
    const auto number = [&](Parameter parameter, double scale = 1) {
        return Column{Role::Parameter, parameter, scale, has({"top"}), title};
    };
    const auto text = [&](Role role) { return Column{.role = role, .title = title}; };
    const double toKm = has({"m", "metres", "meters"}) ? 1e-3 : 1;
    using enum Parameter;
    const std::pair<bool, Column> meanings[]{
        {words.size() > 4 || has({"error", "uncertainty", "sd", "std", "type"}), text(Role::Unknown)},
        {has({"slip"}) && has({"rate"}), text(Role::Unknown)},
        {has({"slip"}) && has({"variation"}), number(SlipVariation)},
        {has({"slip"}) && has({"angle"}), number(Rake)},
        {has({"return", "recurrence"}), text(Role::Period)},
        {has({"rate", "frequency"}), text(Role::Rate)},
        {has({"file", "filename", "path", "faults", "surface"}), text(Role::File)},
        {has({"magnitude", "mag", "mw"}) || words == Words{"m"}, number(Magnitude)},
        {has({"lon", "long", "longitude", "lng"}), number(Lon)},
        {has({"lat", "latitude"}), number(Lat)},
        {has({"x", "easting"}), number(X, has({"km"}) ? 1000 : 1)},
        {has({"y", "northing"}), number(Y, has({"km"}) ? 1000 : 1)},
        {has({"depth", "dep"}), number(DepthKm, toKm)},
        {has({"length", "len"}), number(LengthKm, toKm)},
        {has({"width", "wid"}), number(WidthKm, toKm)},
        {has({"strike", "strk"}), number(Strike)},
        {has({"dip"}), number(Dip)},
        {has({"rake"}), number(Rake)},
        {has({"slip"}), number(SlipMetres, has({"cm"}) ? 1e-2 : 1)},
        {has({"name", "id", "event", "source", "scenario"}), text(Role::Name)}};
    const auto* found = std::ranges::find_if(meanings, [](const auto& meaning) { return meaning.first; });
    return found == std::end(meanings) ? text(Role::Unknown) : found->second;
}

struct Header {
    char separator = ',';
    std::vector<Column> columns;

    [[nodiscard]] std::ptrdiff_t count(Role role) const { return std::ranges::count(columns, role, &Column::role); }
    [[nodiscard]] std::ptrdiff_t known() const { return std::ssize(columns) - count(Role::Unknown); }
};

/// With few numbers in the table, only its titles tell how its cells are parted.
std::optional<Header> headerOf(const TextRow& row) {
    Header best;
    for (const char separator : {'\t', ';', '|', ',', ' '}) {
        if (separator == ' ' && best.known() > 1)
            break;
        Header header{separator};
        for (const std::string& title : splitRow(row.text, separator))
            header.columns.push_back(columnTitled(title));
        if (header.known() > best.known() && (separator != ' ' || 2 * header.known() > std::ssize(header.columns)))
            best = std::move(header);
    }
    const bool alone = best.columns.size() == 1;
    const bool titled = (best.count(Role::File) > 0 && (!alone || titleWords(row.text).size() <= 2)) ||
                        best.count(Role::Parameter) > 1 || (best.count(Role::Parameter) > 0 && best.known() > 1);
    return titled && !row.hasNumber() ? std::optional(best) : std::nullopt;
}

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

class RowReader {
public:
    RowReader(const std::filesystem::path& file, Header header, std::span<const TextRow> rows)
        : m_file(file), m_header(std::move(header)) {
        for (const TextRow& row : rows)
            for (const std::string& cell : splitRow(row.comment ? "" : row.text, m_header.separator))
                m_mark.observe(cell);
    }

    /// Nothing for a row that is empty, or repeats the titles, or is a note under the table.
    [[nodiscard]] std::optional<SourceFamily> read(const TextRow& row, std::size_t number) const {
        const std::vector<std::string> cells = splitRow(row.text, m_header.separator);
        const auto isNumeric = [&](const std::string& cell) { return m_mark.parse(cell).has_value(); };
        if (row.comment || cells.empty() || row.isSum() ||
            std::ranges::equal(cells, m_header.columns, {}, {}, &Column::title) ||
            (m_header.count(Role::File) == 0 && std::ranges::none_of(cells, isNumeric)))
            return std::nullopt;
        if (cells.size() > m_header.columns.size())
            failAtLine(m_file, row.line,
                       fmt::format("it has {} cells under {} titles", cells.size(), m_header.columns.size()));
        SourceFamily family;
        for (std::size_t index = 0; index < m_header.columns.size(); ++index)
            take(family, m_header.columns[index], index < cells.size() ? cells[index] : "", row.line);
        if (family.name.empty())
            family.name = fmt::format("Event {}", number);
        if (!family.namesFile() && family.parameters.empty())
            failAtLine(m_file, row.line, "it gives neither a plane nor a file");
        // Tables often give both, and then the slip is the exact one.
        if (family.has(Parameter::SlipMetres) && family.has(Parameter::LengthKm) && family.has(Parameter::WidthKm))
            family.parameters.erase(Parameter::Magnitude);
        if (family.isPlane() && std::ranges::any_of(m_header.columns, &Column::top))
            family.reference = FaultReference::TopCentre;
        if (const std::string problem = family.problem(); !problem.empty())
            failAtLine(m_file, row.line, problem);
        return family;
    }

private:
    void take(SourceFamily& family, const Column& column, const std::string& cell, int line) const {
        if (column.role == Role::Name && !cell.empty())
            family.name = cell;
        if (column.role == Role::File && !isGap(cell))
            takeFile(family, std::filesystem::absolute(m_file).parent_path() / cell);
        if (column.role < Role::Rate)
            return;
        // In a list of planes and files, each leaves the other's cells empty.
        if (isGap(cell) && column.role == Role::Parameter && m_header.count(Role::File) > 0)
            return;
        const std::optional<double> number = m_mark.parse(cell);
        if (!number || !std::isfinite(*number))
            failAtLine(m_file, line, fmt::format("its \"{}\" is \"{}\", which is not a number", column.title, cell));
        if (column.role == Role::Parameter)
            family.parameters[column.parameter] = {.numbers = {*number * column.scale}};
        else
            family.annualRate = column.role == Role::Period && *number > 0 ? 1 / *number : *number;
    }

    const std::filesystem::path& m_file;
    Header m_header;
    DecimalMark m_mark;
};

} // namespace

std::vector<SourceFamily> readSourceCatalogue(const std::filesystem::path& file, std::vector<std::string>& notes) {
    const std::vector<TextRow> rows = readTextTable(file);
    // A line of prose may hold some of the words too, but the titles hold more of them.
    std::optional<Header> header;
    std::size_t first = 0;
    for (std::size_t index = 0; index < rows.size() && index < 50; ++index)
        if (std::optional<Header> found = headerOf(rows[index]);
            found && (!header || found->known() > header->known())) {
            header = std::move(found);
            first = index + 1;
        }
    if (!header)
        throw InputError(fmt::format("{} has no row of titles. A catalogue needs a column titled \"file\", or columns "
                                     "such as magnitude, lon, lat and strike.",
                                     file.string()));
    std::vector<std::string> unused;
    for (auto column = header->columns.begin(); column != header->columns.end(); ++column) {
        const auto isSame = [&](const Column& other) {
            return other.role == column->role && other.parameter == column->parameter;
        };
        if (std::any_of(header->columns.begin(), column, isSame))
            column->role = Role::Unknown;
        if (column->role == Role::Unknown && !column->title.empty())
            unused.push_back(column->title);
    }
    if (!unused.empty())
        notes.push_back(
            fmt::format("These columns of {} are not used: {}.", file.filename().string(), fmt::join(unused, ", ")));
    const std::span<const TextRow> body = std::span(rows).subspan(first);
    const RowReader reader(file, std::move(*header), body);
    std::vector<SourceFamily> families;
    for (const TextRow& row : body)
        if (std::optional<SourceFamily> family = reader.read(row, families.size() + 1))
            families.push_back(std::move(*family));
    if (families.empty())
        throw InputError(fmt::format("{} lists no sources under its titles.", file.string()));
    return families;
}

} // namespace lamina::io
