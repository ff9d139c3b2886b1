#include "core/plan/placement.h"

#include "core/plan/blocks.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <utility>

namespace lamina {
namespace {

struct Rule {
    std::string device;
    std::optional<Precision> precision;
    LinkFormat linkFormat = LinkFormat::Exact;
    std::optional<std::vector<std::size_t>> layers;
};

std::size_t parseLayerNumber(std::string_view text, std::size_t layerCount) {
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size())
        throw InputError(fmt::format("\"{}\" is not a layer number. Write layers like 1-4,6,9-.", text));
    if (number < 1 || number > layerCount)
        throw InputError(fmt::format("There is no layer {}: they are numbered 1 to {}.", number, layerCount));
    return number - 1;
}

std::vector<std::size_t> parseLayers(const std::string& text, std::size_t layerCount, const LayerNames& names = {}) {
    std::vector<std::size_t> layers;
    std::istringstream list(text);
    for (std::string range; std::getline(list, range, ',');) {
        if (names && range.find_first_of("-0123456789") > 0 && !range.empty()) {
            std::ranges::copy(names(range), std::back_inserter(layers));
            continue;
        }
        const std::size_t dash = range.find('-');
        const std::size_t first = parseLayerNumber(range.substr(0, dash), layerCount);
        std::size_t last = first;
        if (dash != std::string::npos)
            last = dash + 1 == range.size() ? layerCount - 1 : parseLayerNumber(range.substr(dash + 1), layerCount);
        if (last < first)
            throw InputError(fmt::format("The range {} runs backwards.", range));
        for (std::size_t layer = first; layer <= last; ++layer)
            layers.push_back(layer);
    }
    if (layers.empty())
        throw InputError("No layers follow the \"=\".");
    return layers;
}

Rule parseRule(const std::string& typed, std::size_t layerCount, const LayerNames& names) try {
    std::string text = typed;
    std::erase_if(text, [](unsigned char letter) { return std::isspace(letter); });
    Rule rule;
    if (const std::size_t equals = text.find('='); equals != std::string::npos) {
        rule.layers = parseLayers(text.substr(equals + 1), layerCount, names);
        text.resize(equals);
    }
    const auto lowered = [](std::string word) {
        std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
        return word;
    };
    constexpr std::string_view linkPrefix = "link:";
    for (std::size_t slash = 0; (slash = text.rfind('/')) != std::string::npos; text.resize(slash)) {
        if (const std::string word = lowered(text.substr(slash + 1)); word.starts_with(linkPrefix))
            rule.linkFormat = parseLinkFormat(word.substr(linkPrefix.size()));
        else if (std::exchange(rule.precision, parsePrecision(word)))
            throw InputError("It names two precisions.");
    }
    rule.device = lowered(nameOnHost(text));
    if (rule.device.empty())
        throw InputError("It names no device.");
    if (text.find('@') != std::string::npos) {
        requireHostName(hostOf(text)); // In its own case, which ssh's settings tell apart.
        if (rule.device == "auto")
            throw InputError("Name one of the host's devices, such as cpu or cuda:0.");
        rule.device = deviceAt(rule.device, hostOf(text));
    } else if (rule.linkFormat != LinkFormat::Exact) {
        throw InputError("Only a device on another machine has a link, as in cuda:0@gpubox/link:int8.");
    }
    return rule;
} catch (const InputError& error) {
    throw InputError(fmt::format("Placement \"{}\": {}", typed, error.what()));
}

void assign(const Rule& rule, std::size_t layer, Assignment& assignment) {
    if (rule.precision && assignment.precision && rule.precision != assignment.precision)
        throw InputError(fmt::format("Layer {} is given two precisions.", layer + 1));
    if (rule.precision)
        assignment.precision = rule.precision;
    if (!hostOf(rule.device).empty()) {
        if (isRemote(assignment) && assignment.linkFormat != rule.linkFormat)
            throw InputError(fmt::format("Layer {} is given two formats for its links.", layer + 1));
        assignment.linkFormat = rule.linkFormat;
    }
    if (rule.device != "auto" && std::ranges::count(assignment.devices, rule.device) == 0)
        assignment.devices.push_back(rule.device);
}

} // namespace

Placement parsePlacement(std::span<const std::string> rules, std::size_t layerCount) {
    return parsePlacement(rules, layerCount, {});
}

Placement parsePlacement(std::span<const std::string> rules, std::size_t layerCount, const LayerNames& names) {
    Placement placement(layerCount);
    std::vector<bool> named(layerCount);
    std::vector<Rule> forTheRest;
    for (const std::string& text : rules) {
        const Rule rule = parseRule(text, layerCount, names);
        if (!rule.layers) {
            forTheRest.push_back(rule);
            continue;
        }
        for (const std::size_t layer : *rule.layers) {
            assign(rule, layer, placement[layer]);
            named[layer] = true;
        }
    }
    for (const Rule& rule : forTheRest)
        for (std::size_t layer = 0; layer < layerCount; ++layer)
            if (!named[layer])
                assign(rule, layer, placement[layer]);
    return placement;
}

Assignment parseDevice(const std::string& text) {
    const Assignment assignment = parsePlacement(std::vector{text}, 1).front();
    if (assignment.devices.empty() || text.find('=') != std::string::npos)
        throw InputError(fmt::format("\"{}\" is not a device. Write one like cpu:0 or cuda:0/fp16.", text));
    return assignment;
}

std::string formatDevice(const std::string& device, const Assignment& assignment) {
    std::string text = device;
    if (assignment.precision)
        text += fmt::format("/{}", toString(*assignment.precision));
    if (assignment.linkFormat != LinkFormat::Exact && !hostOf(device).empty())
        text += fmt::format("/link:{}", toString(assignment.linkFormat));
    return text;
}

std::string formatLayerRanges(std::span<const std::size_t> layers) {
    std::vector<std::string> ranges;
    for (std::size_t first = 0, last = 0; first < layers.size(); first = ++last) {
        while (last + 1 < layers.size() && layers[last + 1] == layers[last] + 1)
            ++last;
        ranges.push_back(first == last ? fmt::format("{}", layers[first] + 1)
                                       : fmt::format("{}-{}", layers[first] + 1, layers[last] + 1));
    }
    return fmt::format("{}", fmt::join(ranges, ","));
}

std::vector<std::size_t> parseLayerRanges(std::string text, std::size_t layerCount) {
    std::erase(text, ' ');
    std::vector<std::size_t> layers = parseLayers(text, layerCount);
    std::ranges::sort(layers);
    layers.erase(std::ranges::unique(layers).begin(), layers.end());
    return layers;
}

std::vector<std::string> formatPlacement(const Placement& placement) {
    std::vector<std::pair<std::string, std::vector<std::size_t>>> targets;
    for (std::size_t layer = 0; layer < placement.size(); ++layer) {
        std::vector<std::string> devices = placement[layer].devices;
        if (devices.empty() && placement[layer].precision)
            devices = {"auto"};
        for (const std::string& device : devices) {
            const std::string target = formatDevice(device, placement[layer]);
            auto known = std::ranges::find(targets, target, [](const auto& entry) { return entry.first; });
            if (known == targets.end())
                known = targets.insert(known, {target, {}});
            known->second.push_back(layer);
        }
    }
    std::vector<std::string> rules;
    for (const auto& [target, layers] : targets)
        rules.push_back(layers.size() == placement.size() ? target : target + "=" + formatLayerRanges(layers));
    return rules;
}

bool hasAuto(const Placement& placement) {
    return std::ranges::any_of(placement, [](const Assignment& assignment) { return assignment.devices.empty(); });
}

bool isRemote(const Assignment& assignment) {
    return std::ranges::any_of(assignment.devices, [](const std::string& id) { return !hostOf(id).empty(); });
}

Placement resolveAuto(Placement placement, std::span<const DeviceInfo> devices, bool (*suits)(const DeviceInfo&)) {
    const auto gpu = std::ranges::find_if(devices, [&](const DeviceInfo& device) {
        return device.usable && device.capabilities.autoChoice == AutoChoice::Preferred && (!suits || suits(device));
    });
    for (Assignment& assignment : placement)
        if (assignment.devices.empty())
            assignment.devices = {gpu == devices.end() ? "cpu" : gpu->id};
    return placement;
}

} // namespace lamina
