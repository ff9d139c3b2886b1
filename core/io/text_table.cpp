#include "core/io/text_table.h"

#include "core/io/files.h"
#include "core/run/limits.h"
#include "kernels/api/error.h"
#include "kernels/api/free_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace lamina::io {
namespace {

constexpr std::size_t bytesPerLetter = 8;
constexpr int mostLinesInCell = 1000;

std::ptrdiff_t countNumbers(const std::vector<std::string>& cells) {
    return std::ranges::count_if(cells, isNumber);
}

/// Whether a line ends inside a quoted cell, as where a spreadsheet's cell holds a line break.
bool endsInQuotes(std::string_view line) {
    const std::size_t last = line.rfind('"');
    return std::ranges::count(line, '"') % 2 == 1 && (last == 0 || line.find_first_of(",;\t", last - 1) == last - 1);
}

/// The one that leaves most of the text as numbers; the comma comes last, since it may be a decimal mark.
char chooseSeparator(const std::vector<TextRow>& rows) {
    constexpr std::size_t rowsTried = 200;
    char best = ',';
    double bestScore = 0;
    for (const char separator : {'\t', ';', '|', ' ', ','}) {
        double score = 0;
        for (std::size_t row = 0; row < std::min(rows.size(), rowsTried); ++row) {
            const std::vector<std::string> cells = splitRow(rows[row].text, separator);
            const auto filled = std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
            if (const auto numbers = countNumbers(cells); !rows[row].comment && numbers > 1)
                score += static_cast<double>(numbers) / static_cast<double>(filled);
        }
        if (score > bestScore) {
            best = separator;
            bestScore = score;
        }
    }
    return best;
}

} // namespace

bool TextRow::hasNumber() const {
    return !comment && countNumbers(cells) > 0;
}

bool TextRow::isSum() const {
    constexpr std::array sums{"total", "totals", "sum", "mean", "average"};
    const std::vector<std::string> words = titleWords(cells.front());
    return words.size() == 1 && std::ranges::count(sums, words[0]) > 0;
}

bool TextRow::isData() const {
    const auto filled = std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
    return !comment && 2 * countNumbers(cells) >= filled;
}

std::vector<TextRow> readTextTable(const std::filesystem::path& file, int mostLines) {
    TextLines lines(file);
    if (lines.isBinary())
        throw InputError(fmt::format("{} is not UTF-8 text.", file.string()));
    std::vector<TextRow> rows;
    double bytes = 0; // What the rows will take, once they are cells.
    double checkedBytes = 0;
    bool open = false;
    while (const std::optional<std::string_view> line = lines.number() < mostLines ? lines.next() : std::nullopt) {
        limits::tableLines.require(lines.number(), file.native());
        if (bytes += static_cast<double>(2 * sizeof(TextRow) + bytesPerLetter * line->size());
            bytes > 1.25 * checkedBytes)
            requireMemory(checkedBytes = bytes, "Reading " + file.string());
        if (open && lines.number() > rows.back().line + mostLinesInCell)
            break;
        if (open) {
            rows.back().text.append(" ").append(*line);
        } else {
            TextRow& row = rows.emplace_back(
                TextRow{.line = lines.number(), .comment = isComment(trimmed(*line)), .text = std::string(*line)});
            if (row.comment)
                row.text.erase(0, row.text.find_first_not_of("#%! \t"));
        }
        open = !rows.back().comment && endsInQuotes(rows.back().text);
    }
    if (open && lines.number() < mostLines)
        throw InputError(fmt::format("{}, line {}: a quote is never closed.", file.string(), rows.back().line));
    const char separator = chooseSeparator(rows);
    for (TextRow& row : rows) {
        row.cells = splitRow(row.text, separator);
        row.spaced = separator == ' ';
    }
    std::erase_if(rows, [](const TextRow& row) { return row.cells.empty(); });
    DecimalMark mark;
    for (const TextRow& row : rows)
        for (const std::string& cell : row.cells)
            mark.observe(row.comment ? "" : cell);
    for (TextRow& row : rows)
        for (std::string& cell : row.cells)
            cell = mark.ungrouped(cell);
    return rows;
}

std::vector<std::string> splitRow(std::string_view line, char separator) {
    std::vector<std::string_view> parts;
    splitCells(line, separator, parts);
    std::vector<std::string> cells;
    for (const std::string_view part : parts) {
        if (separator != ' ' || cells.empty() || part.find_first_of("([") != 0)
            cells.emplace_back();
        for (std::size_t at = 0; at < part.size(); at += part.substr(at).starts_with("\"\"") ? 2 : 1)
            cells.back() += part[at];
    }
    while (!cells.empty() && cells.back().empty())
        cells.pop_back();
    return cells;
}

bool isComment(std::string_view line) {
    constexpr std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
    return !line.empty() && (line[0] == '#' || line[0] == '%' || line[0] == '!') &&
           std::ranges::none_of(errors, [&](const char* error) { return line.starts_with(error); });
}

bool isGap(std::string_view cell) {
    constexpr std::array marks{"", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "null", "none", "nan", "mm"};
    return std::ranges::count(marks, lowerCase(cell)) > 0;
}

std::vector<std::string> titleWords(std::string_view title) {
    std::vector<std::string> words(1);
    for (const unsigned char letter : title) {
        if (std::isalnum(letter))
            words.back() += static_cast<char>(std::tolower(letter));
        else if (!words.back().empty())
            words.emplace_back();
    }
    if (words.back().empty())
        words.pop_back();
    return words;
}

} // namespace lamina::io
