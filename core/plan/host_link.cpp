#include "core/plan/host_link.h"

#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <regex>

namespace lamina {
namespace {

constexpr std::array<std::string_view, linkFormatCount> linkFormatNames{"exact", "fp16", "int8"};
constexpr std::size_t longestLinkText = 255;

double decimalIn(std::string text) {
    std::ranges::replace(text, ',', '.');
    double value = 0;
    std::from_chars(text.data(), text.data() + text.size(), value);
    return value;
}

std::string withThreeDigits(double value) {
    return value < 100 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

} // namespace

std::string hostOf(std::string_view device) {
    const std::size_t at = device.find('@');
    return at == std::string_view::npos ? "" : std::string(device.substr(at + 1));
}

std::string nameOnHost(std::string_view device) {
    return std::string(device.substr(0, device.find('@')));
}

std::string deviceAt(std::string_view device, std::string_view host) {
    return fmt::format("{}@{}", device, host);
}

void requireHostName(std::string_view host) {
    static const std::regex plain(R"((\w[\w.-]*@)?\w[\w.-]*)");
    if (host.size() > longestLinkText || !std::regex_match(host.begin(), host.end(), plain))
        throw InputError(fmt::format("\"{}\" is not a host's name. Write one like gpubox or me@gpubox.example.org. For "
                                     "a port or other settings, give the host a name in ~/.ssh/config.",
                                     host));
}

std::string_view toString(LinkFormat format) {
    return linkFormatNames.at(static_cast<std::size_t>(format));
}

LinkFormat parseLinkFormat(std::string_view name) {
    const auto* known = std::ranges::find(linkFormatNames, name == "fp32" ? linkFormatNames[0] : name);
    if (known == linkFormatNames.end())
        throw InputError(fmt::format("A link sends {}, not \"{}\".", fmt::join(linkFormatNames, ", "), name));
    return static_cast<LinkFormat>(known - linkFormatNames.begin());
}

std::uint64_t linkBytes(std::uint64_t elements, LinkFormat format) {
    const std::uint64_t blocks = (elements + linkBlockElements - 1) / linkBlockElements;
    return format == LinkFormat::Int8 ? elements + 2 * sizeof(float) * blocks
                                      : elements * (format == LinkFormat::Fp16 ? 2 : 4);
}

std::string HostLink::text() const {
    const std::string up = withThreeDigits(8e-6 * upBytesPerSecond);
    const std::string down = withThreeDigits(8e-6 * downBytesPerSecond);
    return fmt::format("{} Mbit/s, {} ms", up == down ? up : up + '/' + down, withThreeDigits(1e3 * roundTripSeconds));
}

std::size_t HostLink::batchesUnderWay(std::uint64_t upBytes, std::uint64_t downBytes) const {
    constexpr double busyBatches = 3; // One going up, one being computed and one coming down.
    constexpr double most = 16;
    const double seconds = std::max({double(upBytes) / upBytesPerSecond, double(downBytes) / downBytesPerSecond, 1e-9});
    return static_cast<std::size_t>(std::min(busyBatches + std::ceil(roundTripSeconds / seconds), most));
}

HostLink parseHostLink(std::string_view text) {
    const std::string number = R"((\d+(?:[.,]\d+)?|\.\d+))";
    static const std::regex form(R"(\s*)" + number + R"((?:\s*/\s*)" + number +
                                     R"()?\s*([kmg])(bits?|bytes?|b)(?:/s|ps)?[\s,;]+)" + number + R"(\s*(m?)s\s*)",
                                 std::regex::icase);
    std::match_results<std::string_view::const_iterator> parts;
    if (text.size() > longestLinkText || !std::regex_match(text.begin(), text.end(), parts, form))
        throw InputError(fmt::format("\"{}\" is not a link. Give its rate and its round trip, like \"20 Mbit/s, 30 "
                                     "ms\"; or with a rate up and a rate down, \"10/50 Mbit/s, 30 ms\".",
                                     text));
    const bool inBytes = parts[4] == "B" || (parts[4].length() > 1 && std::tolower(parts[4].first[1]) == 'y');
    const auto power = static_cast<double>(std::string_view("kmg").find(char(std::tolower(*parts[3].first))) + 1);
    const double scale = std::pow(1000, power) / (inBytes ? 1 : 8);
    const HostLink link{scale * decimalIn(parts[1]), scale * decimalIn(parts[parts[2].matched ? 2 : 1]),
                        decimalIn(parts[5]) * (parts[6].length() > 0 ? 1e-3 : 1)};
    if (std::min(link.upBytesPerSecond, link.downBytesPerSecond) < 125)
        throw InputError(fmt::format("The link \"{}\" is too slow to plan for: the least is 1 kbit/s.", text));
    if (std::regex_search(text.begin(), text.end(), std::regex(R"(\d,\d{3}(?!\d))")))
        throw InputError(fmt::format("The comma in \"{}\" may mark thousands or decimals. Write 1000 or 1.5.", text));
    return link;
}

HostLinks parseHostLinks(std::span<const std::string> rules) {
    HostLinks links;
    for (const std::string& rule : rules) {
        const std::size_t equals = rule.find('=');
        std::string host = equals == std::string::npos ? "" : rule.substr(0, equals);
        std::erase(host, ' ');
        if (equals != std::string::npos)
            requireHostName(host);
        links[host] = parseHostLink(std::string_view(rule).substr(equals == std::string::npos ? 0 : equals + 1));
    }
    return links;
}

std::vector<std::string> formatHostLinks(const HostLinks& links) {
    std::vector<std::string> rules;
    for (const auto& [host, link] : links)
        rules.push_back((host.empty() ? "" : host + '=') + link.text());
    return rules;
}

std::string uplinkName(std::string_view host) {
    return fmt::format("to {}", host);
}

std::string downlinkName(std::string_view host) {
    return fmt::format("from {}", host);
}

} // namespace lamina
