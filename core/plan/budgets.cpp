#include "core/plan/budgets.h"

#include "core/plan/placement.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <regex>

namespace lamina {

std::uint64_t parseBytes(std::string_view text) {
    static const std::regex form(R"(\s*(\d{1,15}(?:\.\d+)?)\s*(?:([kmgt])(i?)(b?)|b|bytes)?\s*)", std::regex::icase);
    std::match_results<std::string_view::const_iterator> parts;
    if (!std::regex_match(text.begin(), text.end(), parts, form))
        throw InputError(fmt::format("\"{}\" is not an amount of memory. Write one like 512M or 1.5 GiB.", text));
    const double base = parts.length(3) == 0 && parts.length(4) > 0 ? 1000 : 1024;
    const std::size_t power =
        parts.length(2) ? std::string_view("kmgt").find(char(std::tolower(*parts[2].first))) + 1 : 0;
    double number = 0;
    std::from_chars(&*parts[1].first, &*parts[1].first + parts.length(1), number);
    return static_cast<std::uint64_t>(std::min(number * std::pow(base, power), 1e18));
}

MemoryBudgets parseBudgets(std::span<const std::string> rules) {
    MemoryBudgets budgets;
    for (const std::string& rule : rules) {
        const std::size_t equals = rule.find('=');
        if (equals == std::string::npos)
            throw InputError(fmt::format("The memory budget \"{}\" needs a device. Write one like cuda:0=512M.", rule));
        budgets[parseDevice(rule.substr(0, equals)).devices[0]] = parseBytes(rule.substr(equals + 1));
    }
    return budgets;
}

std::vector<std::string> formatBudgets(const MemoryBudgets& budgets) {
    std::vector<std::string> rules;
    for (auto [device, amount] : budgets) {
        std::size_t power = 0;
        for (; power < 4 && amount > 0 && amount % 1024 == 0; ++power)
            amount /= 1024;
        rules.push_back(fmt::format("{}={} {}", device, amount, std::array{"B", "KiB", "MiB", "GiB", "TiB"}[power]));
    }
    return rules;
}

std::uint64_t memoryLimit(const DeviceInfo& device, const MemoryBudgets& budgets) {
    const auto budget = budgets.find(device.id);
    return std::min(device.memoryBytes > 0 ? device.memoryBytes : UINT64_MAX,
                    budget == budgets.end() ? UINT64_MAX : budget->second);
}

} // namespace lamina
