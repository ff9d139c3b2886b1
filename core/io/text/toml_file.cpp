#include "core/io/text/toml_file.h"

#include "core/io/text/text_lines.h"
#include "core/run/limits.h"
#include "kernels/host/free_memory.h"

#include <numeric>
#include <sstream>
#include <utility>

namespace lamina::io {
namespace {

std::size_t editDistance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> costs(to.size() + 1);
    std::iota(costs.begin(), costs.end(), 0);
    for (const char letter : from) {
        std::size_t diagonal = costs[0]++;
        for (std::size_t at = 1; at <= to.size(); ++at)
            diagonal = std::exchange(
                costs[at], std::min({costs[at] + 1, costs[at - 1] + 1, diagonal + (letter == to[at - 1] ? 0 : 1)}));
    }
    return costs.back();
}

/// The library makes a table for each part of a dotted key, and walks them by recursion.
toml::table parseChecked(std::string_view text, const std::filesystem::path& file) {
    constexpr double bytesPerLetter = 30;
    requireMemory(bytesPerLetter * static_cast<double>(text.size()), "Reading " + file.string());
    int dots = 0;
    char opener = 0; // Of the text or the comment that this is in.
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '\n' || (opener == 0 && (letter == ',' || letter == '=')))
            dots = opener = 0;
        else if (opener == '"' && letter == '\\')
            ++at;
        else if (opener != 0)
            opener = letter == opener && opener != '#' ? '\0' : opener;
        else if (letter == '"' || letter == '\'' || letter == '#')
            opener = letter;
        else if (letter == '.')
            limits::nesting.require(++dots, file.native());
    }
    return toml::parse(text);
}

/// TOML forbids no-break spaces and lone returns, but one cannot see them to mend them. Text in quotes may hold them by
/// right, so they go only if the file does not parse.
toml::table parseAsTyped(const std::filesystem::path& file) try {
    return parseChecked(readFile(file), file);
} catch (const toml::parse_error&) {
    std::string text;
    for (TextLines lines(file); const std::optional<std::string_view> line = lines.next();)
        text.append(*line) += '\n';
    if (text.empty())
        throw;
    return parseChecked(text, file);
}

} // namespace

toml::table readToml(const std::filesystem::path& file, std::string_view kind, int format) {
    toml::table table;
    try {
        table = parseAsTyped(file);
    } catch (const toml::parse_error& error) {
        throw InputError(fmt::format("{}, line {}: this is not a {} in TOML. {}.", file.string(),
                                     error.source().begin.line, kind, error.description()));
    }
    if (const std::int64_t stated = table["format"].value_exact<std::int64_t>().value_or(format); stated > format)
        throw InputError(
            fmt::format("{} has format {}, which needs a newer version of Lamina.", file.string(), stated));
    return table;
}

// A key that only lacks its unit is nearer than any misspelling.
std::string_view nearestKey(const std::string& key, const Names& known) {
    return std::ranges::min(
        known, {}, [&](std::string_view name) { return name.starts_with(key + "_") ? 0 : editDistance(key, name); });
}

std::vector<double> numbersOf(const toml::node& node) {
    const auto number = [](const toml::node& each) { return each.is_number() ? each.value_or(HUGE_VAL) : HUGE_VAL; };
    if (!node.is_array())
        return {number(node)};
    std::vector<double> numbers;
    for (const toml::node& each : *node.as_array())
        numbers.push_back(number(each));
    return numbers;
}

std::string quoted(const std::string& text) {
    std::ostringstream stream;
    stream << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
    return stream.str();
}

} // namespace lamina::io
