#include "core/io/table/titled_table.h"

#include "core/io/file/files.h"
#include "core/io/table/title_row.h"
#include "core/io/table/totals.h"
#include "core/io/text/ambiguous_input.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

namespace lamina::io {
namespace {

bool startsWithDigit(const std::string& cell) {
    return cell.find_first_of("0123456789") == 0;
}

/// Of the rows that have values: the most usual count of cells, by weight.
std::size_t usualWidth(std::span<const TextRow> rows) {
    std::map<std::size_t, std::size_t> values;
    for (const TextRow& row : rows.first(std::min<std::size_t>(rows.size(), 400)))
        values[row.cells.size()] += row.comment ? 0 : std::ranges::count_if(row.cells, isValue);
    return values.empty() ? 0 : std::ranges::max_element(values, {}, &decltype(values)::value_type::second)->first;
}

} // namespace

TitledTable::TitledTable(std::filesystem::path file, std::vector<TextRow> rows, const Vocabulary& vocabulary,
                         Totals totals)
    : m_file(std::move(file)), m_vocabulary(&vocabulary) {
    std::optional<TitleRow> found = findTitleRow(rows, vocabulary);
    std::size_t first = 0;
    Words titleCells;
    if (found) {
        first = found->index + 1;
        titleCells = rows[found->index].cells;
        m_titleLine = rows[found->index].line;
        m_titles = std::move(found->titles);
        m_width = m_titles.size();
        if (!found->fits)
            fail(m_titleLine, fmt::format("there are {} titles, but fewer columns under them. Part the titles and the "
                                          "values by commas or tabs",
                                          m_titles.size()));
        for (const Title& title : m_titles)
            m_matches.push_back(vocabulary.match(title));
        while (first < rows.size() && wordsOf(rows[first].text).empty() && !rows[first].hasValue())
            ++first; // A rule.
        // A row of names may come before the units.
        for (std::size_t index = first; index < std::min(rows.size(), first + 3) && !rows[index].isData(); ++index)
            if (takeUnits(rows[index])) {
                rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(index));
                break;
            } else if (rows[index].hasValue()) {
                break;
            }
    } else {
        m_width = usualWidth(rows);
        const auto isValues = [&](const TextRow& row) {
            const auto arePair = [](const std::string& one, const std::string& other) {
                return isValue(one) && isValue(other) &&
                       (one + other).find_first_not_of("0123456789") != std::string::npos;
            };
            return row.hasValue() && (row.isData() || row.cells.size() == m_width ||
                                      std::ranges::adjacent_find(row.cells, arePair) != row.cells.end());
        };
        first = std::ranges::find_if(rows, isValues) - rows.begin();
        m_titleLine = first < rows.size() ? rows[first].line : 1;
    }
    bool begun = false;
    for (std::size_t index = 0; const TextRow& row : rows) {
        begun = begun || (index >= first && row.hasValue());
        // Among the values, only comments and lone lines of words declare anything.
        if ((!found || index != found->index) && row.cells != titleCells &&
            (!begun ||
             (row.comment ? !isValue(row.cells[0]) : (row.spaced() || row.cells.size() == 1) && !row.hasValue())))
            m_heading.read(row, vocabulary);
        ++index;
    }
    takeRows(std::move(rows), first, titleCells, totals);
}

bool TitledTable::takeUnits(const TextRow& row) {
    const auto isUnit = [](const std::string& cell) {
        Title title;
        title.addUnit(cell);
        return title.remarks.empty() ? !wordsOf(cell).empty()
                                     : title.unit && !isValue(cell) && cell.size() < 40 &&
                                           (isPreposition(title.remarks[0]) || namesDatum(title.remarks[0]));
    };
    const auto units = std::ranges::count_if(row.cells, isUnit);
    const auto values = std::ranges::count_if(row.cells, [](auto& cell) { return cell != "1" && isValue(cell); });
    if (values > 0 || (units == 0 && !std::ranges::all_of(row.cells, isGap)) ||
        (row.comment && 2 * units < std::ssize(row.cells) - std::ranges::count_if(row.cells, isGap)))
        return false;
    if (row.spaced() && row.cells.size() != m_titles.size()) {
        if (units == std::ssize(row.cells))
            fail(row.line, fmt::format("there are {} units under {} titles. Write \"-\" for a column that has none",
                                       row.cells.size(), m_titles.size()));
        return false;
    }
    // A title over several columns leaves its other cells empty.
    m_width = std::max(m_width, row.cells.size());
    m_titles.resize(m_width);
    for (Column column = 0; column < m_titles.size(); ++column)
        if (row.cell(column) == "mm" || !isGap(row.cell(column)))
            m_titles[column].addUnit(row.cell(column));
    return true;
}

void TitledTable::takeRows(std::vector<TextRow> rows, std::size_t first, const Words& titleCells, Totals totals) {
    rows.erase(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(first));
    // "#1" is a name, unless it may be a row like the others that was put out of use.
    const auto isPlain = [](const TextRow& row) {
        return !row.comment && (startsWithDigit(row.cells[0]) || row.cells[0].starts_with('-'));
    };
    if (const bool all = std::ranges::none_of(rows, &TextRow::hasValue);
        titled() && std::ranges::none_of(rows, isPlain))
        for (TextRow& row : rows)
            if (row.numbered && row.cells.size() > 2 && row.cells[0].find_first_of(".:-") == std::string::npos &&
                (all || parseCell(row.cells[0]).value_or(0) < 1000)) {
                row.comment = false;
                row.cells[0].insert(row.cells[0].begin(), '#');
            }
    const std::size_t known = countMeanings(titleCells, *m_vocabulary);
    std::erase_if(rows, [&](const TextRow& row) { return row.comment || row.cells == titleCells; });
    for (const TextRow& row : rows)
        if (known > 1 && &row != &rows[0] && !row.hasValue() && countMeanings(row.cells, *m_vocabulary) >= known &&
            wordsOf(row.text) != wordsOf(fmt::format("{}", fmt::join(titleCells, " "))))
            fail(row.line, fmt::format("these titles are not those of line {}. Put each table in a file of its own",
                                       m_titleLine));
    m_rows = std::move(rows);
    if (totals == Totals::Drop)
        dropTotals({}, [](const TextRow&) { return false; });
}

void TitledTable::dropTotals(const Columns& columns, const std::function<bool(const TextRow&)>& isWhole) {
    for (std::size_t index = 0; const TextRow& row : m_rows)
        if (const auto above = std::span(m_rows).first(index++);
            row.isSum() && (!isWhole(row) || sumsUp(row, above, columns)))
            m_totalLines.push_back(row.line);
    std::ranges::sort(m_totalLines);
    std::erase_if(m_rows, [&](const TextRow& row) { return std::ranges::binary_search(m_totalLines, row.line); });
}

std::string TitledTable::describeTotals() const {
    constexpr std::size_t mostListed = 10;
    if (m_totalLines.empty())
        return {};
    return fmt::format(" Passed over, as totals: line {}{}.",
                       fmt::join(std::span(m_totalLines).first(std::min(m_totalLines.size(), mostListed)), ", "),
                       m_totalLines.size() > mostListed ? " and more" : "");
}

const Title& TitledTable::title(Column column) const {
    static const Title none;
    return column < m_titles.size() ? m_titles[column] : none;
}

std::optional<int> TitledTable::meaningOf(Column column) const {
    return column < m_matches.size() && m_matches[column] ? std::optional(m_matches[column]->meaning) : std::nullopt;
}

Columns TitledTable::columns(int meaning) const {
    Columns found;
    for (Column column = 0; column < m_matches.size(); ++column)
        if (meaningOf(column) == meaning)
            found.push_back(column);
    std::ranges::stable_sort(found, {},
                             [&](Column at) { return std::pair(!m_matches[at]->plain, m_matches[at]->rank); });
    return found;
}

std::optional<Column> TitledTable::only(const Columns& columns) const {
    if (columns.empty())
        return std::nullopt;
    const Column first = columns[0];
    for (const Column other : std::span(columns).subspan(1)) {
        const Unit one = title(first).unit.value_or(Unit{});
        const Unit two = title(other).unit.value_or(Unit{});
        const auto differs = [&](const TextRow& row) {
            const std::optional<double> a = number(row, first, one);
            const std::optional<double> b = number(row, other, two);
            // In two units, one of them is rounded.
            return a && b ? std::abs(*a - *b) > (one == two ? 1e-5 : 0.02) * std::abs(*a)
                          : row.cell(first) != row.cell(other);
        };
        if (m_matches[other]->plain == m_matches[first]->plain && std::ranges::any_of(m_rows, differs))
            fail(m_titleLine, fmt::format("both {} and {} may be the {}. Give one of them another title", label(first),
                                          label(other), m_vocabulary->nameOf(m_matches[first]->meaning)));
    }
    return first;
}

Column TitledTable::require(int meaning) const {
    const std::optional<Column> found = column(meaning);
    if (!found)
        fail(m_titleLine, fmt::format("no column is titled \"{}\". {}", m_vocabulary->nameOf(meaning), listColumns()));
    return *found;
}

Column TitledTable::named(const std::string& name, std::string_view key) const {
    const Title wanted(name);
    Columns found;
    for (Column column = 0; column < m_titles.size(); ++column) {
        const Title& own = m_titles[column];
        if (lowerCase(own.text) == lowerCase(name))
            return column;
        if (!wanted.words.empty() && own.words == wanted.words &&
            (!wanted.unit || wanted.namedByUnit || wanted.unit == own.unit))
            found.push_back(column);
    }
    if (const std::optional<double> place = parseCell(name);
        place >= 1 && place <= m_width && *place == std::floor(*place))
        return static_cast<Column>(*place) - 1;
    if (found.size() != 1)
        ask(m_titleLine,
            fmt::format("{} = \"{}\" names {}. {}", key, name, found.empty() ? "no column" : "several columns",
                        listColumns()),
            std::string(key));
    return found[0];
}

std::optional<Unit> TitledTable::unit(Column column, Dimension dimension, std::initializer_list<int> meanings,
                                      const std::string& key) const {
    const auto refuse = [&](int line, const std::string& problem) {
        if (key.empty())
            fail(line, problem + ". Write its unit in the title");
        ask(line, fmt::format("{}. If it is the right column, give \"{}\"", problem, key), key);
    };
    const Title& own = title(column);
    if (measures(own.unit, dimension))
        return own.unit;
    if (const bool foreign = own.unit && !own.namedByUnit;
        foreign || (!own.strangeUnit.empty() && dimension != Dimension::Angle))
        refuse(m_titleLine, fmt::format("{} is in \"{}\", which Lamina does not know as a unit for it", label(column),
                                        foreign ? own.unit->name : own.strangeUnit));
    for (const bool general : {false, true}) {
        const TableHeading::Declaration* found = nullptr;
        for (const TableHeading::Declaration& declared : m_heading.declarations) {
            const std::optional<Unit>& unit = declared.says.unit;
            if (!unit || general != (declared.meaning == TableHeading::anyMeaning) ||
                std::ranges::count(meanings, declared.meaning) == 0 || (general && unit->dimension != dimension))
                continue;
            if (unit->dimension != dimension || (found && found->says.unit != unit))
                refuse(declared.line,
                       fmt::format("this says that {} is in {}, {}", label(column), unit->name,
                                   !found ? "which is no unit for it"
                                   : found->line == declared.line
                                       ? "and also in " + found->says.unit->name
                                       : fmt::format("but line {} says {}", found->line, found->says.unit->name)));
            found = &declared;
        }
        if (found)
            return found->says.unit;
    }
    return std::nullopt;
}

std::optional<double> TitledTable::number(const TextRow& row, Column column, const Unit& unit) const {
    const std::string& cell = row.cell(column);
    if (column < 64 && (row.doubtful >> column & 1) != 0)
        fail(row.line, fmt::format("\"{}\" may be thousands or have decimals, and no other number says which. Save the "
                                   "file with decimal points, and nothing between the thousands",
                                   cell));
    if (const std::optional<double> plain = parseCell(cell))
        return *plain * unit.scale;
    const std::size_t end = cell.find_last_of("0123456789") + 1;
    const std::optional<double> value = parseCell(std::string_view(cell).substr(0, end));
    const std::string_view rest = trimmed(std::string_view(cell).substr(end));
    const std::optional<Unit> own = unitSpelt(rest == "°" ? "deg" : lowerCase(rest));
    return value && measures(own, unit.dimension) ? std::optional(*value * own->scale) : std::nullopt;
}

double TitledTable::requireNumber(const TextRow& row, Column column, const Unit& unit) const {
    const std::optional<double> value = number(row, column, unit);
    if (!value || !std::isfinite(*value))
        failNumber(row, column,
                   meaningOf(column) ? std::string(m_vocabulary->nameOf(*meaningOf(column))) : label(column));
    return *value;
}

void TitledTable::failNumber(const TextRow& row, Column column, const std::string& quantity) const {
    const std::string& cell = row.cell(column);
    if (cell.starts_with('(') && cell.ends_with(')') && isNumber(cell.substr(1, cell.size() - 2)))
        fail(row.line,
             fmt::format("the brackets of \"{}\" may mark a negative number, or an estimate. Write a minus sign, "
                         "or leave them out",
                         cell));
    fail(row.line, fmt::format("the {} is \"{}\", which is not a number", quantity, cell));
}

void TitledTable::requireWithinTitles(const TextRow& row) const {
    if (titled() && row.separator == ',' && row.cells.size() > m_titles.size() && isNumber(row.cells.back()))
        fail(row.line, fmt::format("it has {} cells under {} titles", row.cells.size(), m_titles.size()));
}

void TitledTable::ask(int line, const std::string& problem, const std::string& key, Words choices) const {
    throw AmbiguousInput(fmt::format("{}, line {}: {}.", m_file.string(), line, problem), m_file, key,
                         std::move(choices));
}

Words TitledTable::namesOf(const Columns& columns) const {
    Words names;
    for (const Column column : columns)
        names.push_back(!title(column).text.empty() &&
                                std::ranges::count(m_titles, title(column).text, &Title::text) == 1
                            ? title(column).text
                            : std::to_string(column + 1));
    return names;
}

std::string TitledTable::label(Column column) const {
    return title(column).text.empty() ? fmt::format("column {}", column + 1)
                                      : fmt::format("\"{}\"", title(column).text);
}

std::string TitledTable::listColumns() const {
    constexpr std::size_t mostListed = 30;
    if (!titled())
        return fmt::format("There are {} columns, with no titles", m_width);
    Words labels;
    for (Column column = 0; column < m_titles.size() && labels.size() <= mostListed; ++column)
        if (!m_titles[column].text.empty())
            labels.push_back(labels.size() == mostListed ? "and more" : label(column));
    return fmt::format("The columns are {}", fmt::join(labels, ", "));
}

} // namespace lamina::io
