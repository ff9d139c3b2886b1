#pragma once

#include "core/io/table/table_heading.h"

#include <functional>

namespace lamina::io {

using Column = std::size_t;
using Columns = std::vector<Column>;

/// Keeps only those that pass a test, unless none does.
template <class Test> void prefer(Columns& columns, Test test) {
    if (std::ranges::any_of(columns, test))
        std::erase_if(columns, std::not_fn(test));
}

/// A table whose columns are found by their titles. Records, gauge lists, faults, catalogues and lists of points all
/// read theirs through it. Everything throws InputError, naming the line.
class TitledTable {
public:
    /// What becomes of rows that start with "Total", "Mean" or the like. Where that may be a name, the reader keeps
    /// them, and calls dropTotals.
    enum class Totals { Drop, Keep };

    /// The vocabulary must outlive it.
    TitledTable(std::filesystem::path file, std::vector<TextRow> rows, const Vocabulary& vocabulary,
                Totals totals = Totals::Drop);

    [[nodiscard]] const std::filesystem::path& file() const { return m_file; }
    [[nodiscard]] bool titled() const { return !m_titles.empty(); }
    [[nodiscard]] int titleLine() const { return m_titleLine; }
    /// How many columns it has, with titles or without.
    [[nodiscard]] std::size_t width() const { return m_width; }
    /// An empty one for a column that has none.
    [[nodiscard]] const Title& title(Column column) const;
    [[nodiscard]] const TableHeading& heading() const { return m_heading; }
    /// Those under the titles, but for comments, totals, a row of units and the titles again.
    [[nodiscard]] const std::vector<TextRow>& rows() const { return m_rows; }
    [[nodiscard]] std::vector<TextRow>& rows() { return m_rows; }
    /// Of the rows that start like totals, drops those that are not whole, or that hold the sums or means of `columns`.
    void dropTotals(const Columns& columns, const std::function<bool(const TextRow&)>& isWhole);
    /// A sentence on the rows that were dropped as totals, after a blank; empty if none was.
    [[nodiscard]] std::string describeTotals() const;

    [[nodiscard]] std::optional<int> meaningOf(Column column) const;
    /// Those with plain titles first, and then in the order of the vocabulary's names.
    [[nodiscard]] Columns columns(int meaning) const;
    /// The first of some that are in that order. Fails if the next is as plain, but holds other values.
    [[nodiscard]] std::optional<Column> only(const Columns& columns) const;
    [[nodiscard]] std::optional<Column> column(int meaning) const { return only(columns(meaning)); }
    [[nodiscard]] Column require(int meaning) const;
    /// The one that a scenario's `key` names: by its title, with or without the unit, or by its number from 1.
    [[nodiscard]] Column named(const std::string& name, std::string_view key) const;

    /// That of the title, or else the one that the heading declares for any of the meanings. Fails if the title has one
    /// of another dimension, or one that is not known; the scenario's `key`, if it has one, can then settle it.
    [[nodiscard]] std::optional<Unit> unit(Column column, Dimension dimension, std::initializer_list<int> meanings,
                                           const std::string& key = {}) const;
    /// In the unit's metres or seconds, unless the cell has a unit of its own. Empty if it is no number.
    [[nodiscard]] std::optional<double> number(const TextRow& row, Column column, const Unit& unit) const;
    [[nodiscard]] double requireNumber(const TextRow& row, Column column, const Unit& unit) const;
    /// Fails if a row has numbers beyond the last title, as when its decimal commas part it too.
    void requireWithinTitles(const TextRow& row) const;

    /// Its title in quotes, or "column 2".
    [[nodiscard]] std::string label(Column column) const;
    /// A sentence on the columns that it has.
    [[nodiscard]] std::string listColumns() const;
    [[noreturn]] void fail(int line, const std::string& problem) const { failAtLine(m_file, line, problem); }
    [[noreturn]] void failNumber(const TextRow& row, Column column, const std::string& quantity) const;
    /// Throws AmbiguousInput.
    [[noreturn]] void ask(int line, const std::string& problem, const std::string& key, Words choices = {}) const;
    /// As `named` takes them.
    [[nodiscard]] Words namesOf(const Columns& columns) const;

private:
    void takeRows(std::vector<TextRow> rows, std::size_t first, const Words& titleCells, Totals totals);
    bool takeUnits(const TextRow& row);

    std::filesystem::path m_file;
    const Vocabulary* m_vocabulary;
    TableHeading m_heading;
    std::vector<Title> m_titles;
    std::vector<std::optional<Vocabulary::Match>> m_matches; ///< By column.
    std::vector<TextRow> m_rows;
    std::vector<int> m_totalLines;
    std::size_t m_width = 0;
    int m_titleLine = 1;
};

} // namespace lamina::io
