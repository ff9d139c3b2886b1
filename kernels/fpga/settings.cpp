#include "kernels/fpga/settings.h"

#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>

namespace lamina::fpga {
namespace {

std::string trimmed(const std::string& text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

} // namespace

std::string lowerCased(std::string text) {
    std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
    return text;
}

Settings::Settings(const std::string& text) : m_text(trimmed(text)) {
    std::istringstream parts(m_text);
    bool first = true;
    for (std::string part; std::getline(parts, part, ','); first = false) {
        const std::size_t equals = part.find('=');
        const std::string key = trimmed(part.substr(0, equals));
        const std::string value = equals == std::string::npos ? "" : trimmed(part.substr(equals + 1));
        if (first && equals == std::string::npos)
            m_name = key;
        else if (!key.empty() && std::isdigit(static_cast<unsigned char>(key[0])))
            fail(fmt::format("\"{}\" is not a setting. Write decimals with a point.", key));
        else if (!key.empty() && !m_values.emplace(lowerCased(key), value).second)
            fail(fmt::format("{} is given twice.", key));
    }
}

std::optional<std::string> Settings::text(const std::string& key) {
    m_known.push_back(key);
    const auto entry = m_values.extract(key);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
}

std::optional<double> Settings::number(const std::string& key, double least, double most) {
    const std::optional<std::string> typed = text(key);
    if (!typed)
        return {};
    double value = 0;
    const auto [end, error] = std::from_chars(typed->data(), typed->data() + typed->size(), value);
    if (error != std::errc() || end != typed->data() + typed->size() || !(value >= least && value <= most))
        fail(fmt::format("{} is \"{}\", but must be a number from {:g} to {:g}, with no unit.", key, *typed, least,
                         most));
    return value;
}

std::optional<int> Settings::whole(const std::string& key, int least, int most) {
    const std::optional<double> value = number(key, least, most);
    if (value && *value != std::floor(*value))
        fail(fmt::format("{} is {}, but must be a whole number.", key, *value));
    return value ? std::optional(int(*value)) : std::nullopt;
}

std::optional<bool> Settings::flag(const std::string& key) {
    const std::optional<std::string> typed = text(key);
    if (!typed)
        return {};
    const std::string word = lowerCased(*typed);
    const bool on = word.empty() || word == "1" || word == "on" || word == "true" || word == "yes";
    if (!on && word != "0" && word != "off" && word != "false" && word != "no")
        fail(fmt::format("{} is \"{}\", but must be on or off.", key, *typed));
    return on;
}

void Settings::finish() const {
    if (!m_values.empty())
        fail(fmt::format("\"{}\" is not one of its settings, which are {}.", m_values.begin()->first,
                         fmt::join(m_known, ", ")));
}

void Settings::fail(const std::string& problem) const {
    throw InputError(fmt::format("Board \"{}\": {}", m_text, problem));
}

} // namespace lamina::fpga
