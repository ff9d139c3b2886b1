#include "core/net/lab/results.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::lab {

std::string withPrefix(double value, std::string_view unit) {
    std::size_t prefix = 0;
    constexpr std::array prefixes{"", "k", "M", "G", "T", "P"};
    for (; value >= 999.5 && prefix + 1 < prefixes.size(); ++prefix)
        value /= 1000;
    return fmt::format("{:.3g} {}{}", value, prefixes[prefix], unit);
}

std::string_view toString(Launching launching) {
    constexpr std::array names{"", "one after another", "concurrent streams", "one launch"};
    return names[static_cast<std::size_t>(launching)];
}

double Ceilings::roofAt(double intensity) const {
    return std::min(operationsPerSecond, intensity * bytesPerSecond);
}

double Results::operationsPerSecond(const Row& row) const {
    return row.good() ? problem.operations() / row.seconds : 0;
}

double Results::bytesPerSecond(const Row& row) const {
    return row.good() ? problem.bytes() / row.seconds : 0;
}

double Results::speedUp(const Row& row) const {
    const auto plain = std::ranges::find_if(rows, [&](const Row& other) {
        return other.device == row.device && other.kernel == "plain" && other.launching <= Launching::Serial;
    });
    return row.good() && plain != rows.end() && plain->good() ? plain->seconds / row.seconds : 0;
}

double Results::shareOfRoof(const Row& row) const {
    const auto found = ceilings.find(row.device);
    return found == ceilings.end() ? 0 : operationsPerSecond(row) / found->second.roofAt(problem.intensity());
}

std::string formatRate(double operationsPerSecond, Precision precision) {
    return withPrefix(operationsPerSecond, precision == Precision::Int8 ? "OP/s" : "FLOP/s");
}

std::string formatBandwidth(double bytesPerSecond) {
    return withPrefix(bytesPerSecond, "B/s");
}

} // namespace lamina::lab
