#include "core/io/toml_file.h"

#include "core/io/files.h"
#include "core/io/text_lines.h"

#include <numeric>
#include <sstream>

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

/// TOML forbids no-break spaces and lone returns, but one cannot see them to mend them. Text in quotes may hold them by
/// right, so they go only if the file does not parse.
toml::table parseAsTyped(const std::filesystem::path& file) try {
    return toml::parse(readFile(file));
} catch (const toml::parse_error&) {
    std::string text;
    for (TextLines lines(file); const std::optional<std::string_view> line = lines.next();)
        text.append(*line) += '\n';
    if (text.empty())
        throw;
    return toml::parse(text);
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
    if (table["format"].value_or(format) > format)
        throw InputError(fmt::format("{} has format {}, which needs a newer version of Lamina.", file.string(),
                                     table["format"].value_or(0)));
    return table;
}

// A key that only lacks its unit is nearer than any misspelling.
std::string_view nearestKey(const std::string& key, const Names& known) {
    return std::ranges::min(
        known, {}, [&](std::string_view name) { return name.starts_with(key + "_") ? 0 : editDistance(key, name); });
}

std::string quoted(const std::string& text) {
    std::ostringstream stream;
    stream << toml::toml_formatter(toml::value<std::string>(text), toml::format_flags::allow_unicode_strings);
    return stream.str();
}

} // namespace lamina::io
