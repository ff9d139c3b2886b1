#include "core/io/utc_time.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <vector>

namespace lamina::io {
namespace {

using namespace std::chrono;

constexpr double secondsPerDay = 86'400;

/// Takes a number, and then any of the marks, off the front.
std::optional<double> takeNumber(std::string_view& text, std::string_view marks, bool fraction = false) {
    const std::size_t length = std::min(text.find_first_not_of(fraction ? "0123456789." : "0123456789"), text.size());
    double value = 0;
    if (std::from_chars(text.data(), text.data() + length, value).ec != std::errc())
        return std::nullopt;
    text.remove_prefix(std::min(text.find_first_not_of(marks, length), text.size()));
    return value;
}

/// Seconds ahead of UTC.
std::optional<double> parseZone(std::string_view text) {
    if (text.empty() || text == "Z" || text == "z" || text == "UTC" || text == "GMT")
        return 0;
    const double sign = text.front() == '+' ? 1 : text.front() == '-' ? -1 : 0;
    text.remove_prefix(1);
    const std::optional<double> first = takeNumber(text, ":");
    const double second = takeNumber(text, "").value_or(0);
    if (sign == 0 || !first || !text.empty())
        return std::nullopt;
    return sign * 60 * (*first >= 100 ? std::floor(*first / 100) * 60 + std::fmod(*first, 100) : *first * 60 + second);
}

} // namespace

std::optional<double> utcSeconds(std::span<const double> parts) {
    constexpr std::array least{1700.0, 1.0, 1.0, 0.0, 0.0, 0.0};
    constexpr std::array most{2500.0, 12.0, 31.0, 24.0, 59.0, 61.0};
    std::array<double, 6> all{};
    if (parts.size() < 3 || parts.size() > all.size())
        return std::nullopt;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        all[index] = parts[index];
        if (!(all[index] >= least[index] && all[index] <= most[index]))
            return std::nullopt;
    }
    const year_month_day date{year(static_cast<int>(all[0])), month(static_cast<unsigned>(all[1])),
                              day(static_cast<unsigned>(all[2]))};
    if (!date.ok())
        return std::nullopt;
    return secondsPerDay * static_cast<double>(sys_days(date).time_since_epoch().count()) + 3600 * all[3] +
           60 * all[4] + all[5];
}

std::optional<double> parseUtc(std::string_view text) {
    constexpr std::array marks{"-/.", "-/.", "Tt ", ": ", ": ", " "};
    std::vector<double> parts;
    while (parts.size() < marks.size()) {
        const std::optional<double> part = takeNumber(text, marks[parts.size()], parts.size() == 5);
        if (!part)
            break;
        parts.push_back(*part);
    }
    const std::optional<double> time = utcSeconds(parts);
    const std::optional<double> zone = parseZone(text);
    return time && zone ? std::optional(*time - *zone) : std::nullopt;
}

std::string formatUtc(double seconds) {
    const sys_time<milliseconds> time{milliseconds(std::llround(1000 * seconds))};
    const year_month_day date{floor<days>(time)};
    const hh_mm_ss clock{time - floor<days>(time)};
    const auto fraction = clock.subseconds().count();
    return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}{}Z", static_cast<int>(date.year()),
                       static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), clock.hours().count(),
                       clock.minutes().count(), clock.seconds().count(),
                       fraction == 0 ? "" : fmt::format(".{:03}", fraction));
}

} // namespace lamina::io
