#include "core/io/text_table.h"

#include "core/io/files.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>

namespace lamina::io {
namespace {

std::string_view trimmed(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t");
    return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(" \t") - first + 1);
}

void replaceAll(std::string& text, std::string_view from, char to) {
    for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1))
        text.erase(at + 1, from.size() - 1)[at] = to;
}

/// A space stands for any run of blanks; a unit in brackets then stays with the title before it.
std::vector<std::string> split(std::string_view line, char separator) {
    std::vector<std::string> cells(1);
    bool quoted = false;
    for (const char letter : separator == ' ' ? trimmed(line) : line) {
        const bool parts = !quoted && (letter == separator || (separator == ' ' && letter == '\t'));
        if (letter == '"')
            quoted = !quoted;
        else if (parts && (separator != ' ' || !cells.back().empty()))
            cells.emplace_back();
        else if (!parts) {
            if (separator == ' ' && (letter == '(' || letter == '[') && cells.size() > 1 && cells.back().empty())
                cells.pop_back();
            cells.back() += letter;
        }
    }
    for (std::string& cell : cells)
        cell = std::string(trimmed(cell));
    while (!cells.empty() && cells.back().empty())
        cells.pop_back();
    return cells;
}

/// A spreadsheet's error in the first cell must not hide its row.
bool isComment(std::string_view line) {
    constexpr std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
    return line.find_first_of("#%") == 0 &&
           std::ranges::none_of(errors, [&](const char* error) { return line.starts_with(error); });
}

std::ptrdiff_t countNumbers(const std::vector<std::string>& cells) {
    return std::ranges::count_if(cells, [](const std::string& cell) { return parseCell(cell).has_value(); });
}

/// The one that leaves most of the text as numbers; the comma comes last, since it may be a decimal mark.
char chooseSeparator(const std::vector<TextRow>& rows) {
    constexpr std::size_t rowsTried = 200;
    char best = ',';
    double bestScore = 0;
    for (const char separator : {'\t', ';', '|', ' ', ','}) {
        double score = 0;
        for (std::size_t row = 0; row < std::min(rows.size(), rowsTried); ++row) {
            const std::vector<std::string> cells = split(rows[row].text, separator);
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

bool TextRow::isData() const {
    const auto filled = std::ranges::count_if(cells, [](const std::string& cell) { return !cell.empty(); });
    return !comment && 2 * countNumbers(cells) >= filled;
}

std::vector<TextRow> readTextTable(const std::filesystem::path& file) {
    std::string content = readFile(file);
    if (content.find('\0') != std::string::npos)
        throw InputError(fmt::format("{} is not UTF-8 text.", file.string()));
    if (content.starts_with("\uFEFF"))
        content.erase(0, 3);

    std::vector<TextRow> rows;
    int line = 0;
    for (std::size_t start = 0; start < content.size();) {
        const std::size_t end = std::min(content.find_first_of("\r\n", start), content.size());
        TextRow row{.line = ++line, .text = content.substr(start, end - start)};
        start = end + (content.compare(end, 2, "\r\n") == 0 ? 2 : 1);
        replaceAll(row.text, "\u00A0", ' ');
        replaceAll(row.text, "\u2212", '-');
        row.comment = isComment(trimmed(row.text));
        if (row.comment)
            row.text.erase(0, row.text.find_first_not_of("#% \t"));
        rows.push_back(std::move(row));
    }
    const char separator = chooseSeparator(rows);
    for (TextRow& row : rows) {
        row.cells = split(row.text, separator);
        row.spaced = separator == ' ';
    }
    std::erase_if(rows, [](const TextRow& row) { return row.cells.empty(); });
    return rows;
}

std::string readFileStart(const std::filesystem::path& file) {
    std::error_code ignored;
    std::string start(std::filesystem::is_regular_file(file, ignored) ? 16'384 : 0, '\0');
    if (!start.empty())
        start.resize(std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
    return start;
}

std::optional<double> parseCell(std::string_view cell) {
    std::string text(cell.substr(cell.starts_with('+') ? 1 : 0));
    std::ranges::replace(text, ',', '.');
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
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
