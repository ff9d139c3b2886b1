#pragma once

#include "core/io/text_lines.h"

#include <climits>

namespace lamina::io {

struct TextRow {
    int line = 0; ///< From 1.
    bool comment = false;
    std::string text;               ///< Without a comment's mark.
    std::vector<std::string> cells; ///< Trimmed and unquoted, without the empty ones at the end.
    bool spaced = false;            ///< Blanks part its cells.

    [[nodiscard]] bool hasNumber() const;
    /// Whether it starts with "Total" or the like.
    [[nodiscard]] bool isSum() const;
    /// True if it is no comment, and at least half of its cells that are not empty are numbers.
    [[nodiscard]] bool isData() const;
};

/// The rows that are not empty of a table whose cells are parted by commas, semicolons, tabs, bars or spaces.
/// Lines that start with `#`, `%` or `!` are comments. Numbers lose what groups their thousands. Throws InputError.
std::vector<TextRow> readTextTable(const std::filesystem::path& file, int mostLines = INT_MAX);

/// The cells of a line, as a row has them. Between blanks, a unit in brackets stays with the title before it.
std::vector<std::string> splitRow(std::string_view line, char separator);

/// Whether a line that starts so is a comment. A spreadsheet's error in the first cell does not make it one.
bool isComment(std::string_view line);

/// Whether a cell says that there is no value: empty, "NA", "null", a dash and the like.
bool isGap(std::string_view cell);

/// The runs of letters and digits in a column's title, in lower case: "Depth (km)" gives `depth`, `km`.
std::vector<std::string> titleWords(std::string_view title);

} // namespace lamina::io
