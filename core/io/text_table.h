#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace lamina::io {

struct TextRow {
    int line = 0; ///< From 1.
    bool comment = false;
    std::string text;               ///< Without a comment's mark.
    std::vector<std::string> cells; ///< Trimmed and unquoted, without the empty ones at the end.
    bool spaced = false;            ///< Blanks part its cells.

    [[nodiscard]] bool hasNumber() const;
    /// True if it is no comment, and at least half of its cells that are not empty are numbers.
    [[nodiscard]] bool isData() const;
};

/// The rows that are not empty of a table whose cells are parted by commas, semicolons, tabs, bars or spaces.
/// Lines that start with `#` or `%` are comments. Throws InputError.
std::vector<TextRow> readTextTable(const std::filesystem::path& file);

/// The first few kilobytes, to tell a file's kind by; none if it cannot be read.
std::string readFileStart(const std::filesystem::path& file);

/// A cell as a number, with a decimal point or comma. NaN is a number here.
std::optional<double> parseCell(std::string_view cell);

/// The runs of letters and digits in a column's title, in lower case: "Depth (km)" gives `depth`, `km`.
std::vector<std::string> titleWords(std::string_view title);

} // namespace lamina::io
