#include "core/io/net/hub_files.h"

#include "core/io/net/elements.h"
#include "core/io/net/label_lines.h"
#include "core/io/text/json_text.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cstring>

namespace lamina::io {
namespace {

using HubJson = CheckedJson<>;

/// Exported configurations spell an absent setting as null.
HubJson parseObject(std::string_view text) {
    checkJsonText(text, "Its configuration");
    const auto dropNull = [](int, HubJson::parse_event_t, const HubJson& value) { return !value.is_null(); };
    return text.empty() ? HubJson::object() : HubJson::parse(text, dropNull);
}

constexpr std::size_t mostHubClasses = 1'000'000;

/// A class that `id2label` passes over has no name.
std::vector<std::string> labelsOf(const HubJson& settings) {
    if (!settings.contains("id2label"))
        return settings.value("label_names", std::vector<std::string>());
    std::vector<std::string> labels;
    for (const auto& [key, name] : settings["id2label"].items()) {
        const std::optional<std::size_t> index = classNumber(key);
        if (!index || *index >= mostHubClasses)
            continue;
        labels.resize(std::max(labels.size(), *index + 1));
        labels[*index] = name.is_string() ? name.get<std::string>() : name.dump();
        std::ranges::replace(labels[*index], '\n', ' ');
    }
    return labels;
}

} // namespace

HubConfig parseHubConfig(std::string_view text) try {
    const HubJson settings = parseObject(text);
    HubConfig config;
    if (!settings.is_object())
        return config;
    config.classes = settings.value("num_classes", std::size_t{0});
    config.channels = settings.value("num_channels", 0);
    // timm's first repositories have these keys at the top.
    const bool flat = settings.contains("architecture") && settings.contains("input_size") && settings.contains("mean");
    if (flat || settings.contains("pretrained_cfg")) {
        config.timmArchitecture = settings.value("architecture", "");
        config.recipe = timmRecipe(settings.value("pretrained_cfg", settings).dump());
    }
    config.labels = labelsOf(settings);
    for (const char* key : {"architectures", "model_type", "problem_type", "depth_estimation_type"}) {
        const HubJson stated = settings.value(key, HubJson());
        if (const HubJson& first = stated.is_array() && !stated.empty() ? stated[0] : stated; first.is_string())
            config.task[key] = first;
    }
    return config;
} catch (const HubJson::exception& error) {
    throw InputError(fmt::format("Its configuration cannot be read ({}).", error.what()));
}

std::vector<std::string> parseHubListing(std::string_view text) try {
    const HubJson listing = parseObject(text);
    std::set<std::string> files;
    for (const HubJson& entry : listing.value("siblings", HubJson::array()))
        files.insert(entry.at("rfilename").get<std::string>());
    for (const HubJson& file : listing.value("weight_map", HubJson::object()))
        files.insert(file.get<std::string>());
    return {files.begin(), files.end()};
} catch (const HubJson::exception& error) {
    throw InputError(fmt::format("Its list of files cannot be read ({}).", error.what()));
}

std::map<std::string, net::Constant> parseSafetensors(std::string_view content) try {
    using enum net::ElementType;
    const std::map<std::string, net::ElementType> types{{"F32", Float32}, {"F16", Float16}, {"BF16", BFloat16},
                                                        {"F64", Float64}, {"I64", Int64},   {"I32", Int32}};
    std::uint64_t headerBytes = 0;
    if (content.size() >= sizeof headerBytes)
        std::memcpy(&headerBytes, content.data(), sizeof headerBytes);
    if (headerBytes == 0 || headerBytes > content.size() - sizeof headerBytes)
        throw InputError("it is another kind of file, or cut short");
    checkJsonText(content.substr(sizeof headerBytes, headerBytes), "its header");
    HubJson header = HubJson::parse(content.substr(sizeof headerBytes, headerBytes));
    header.erase("__metadata__");
    const std::string_view data = content.substr(sizeof headerBytes + headerBytes);

    std::map<std::string, net::Constant> tensors;
    for (const auto& [name, entry] : header.items()) {
        const auto [begin, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
        if (begin > end || end > data.size())
            throw InputError("it is cut short");
        const auto type = types.find(entry.at("dtype").get<std::string>());
        if (type == types.end())
            throw InputError(fmt::format("{} has the unsupported type {}", name, entry["dtype"].dump()));
        tensors[name] = decodeElements(type->second, entry.at("shape").get<Shape>(), data.substr(begin, end - begin));
    }
    return tensors;
} catch (const HubJson::exception&) {
    throw InputError("Its safetensors file has a damaged header.");
} catch (const InputError& error) {
    throw InputError(fmt::format("Its safetensors file cannot be read: {}.", error.what()));
}

} // namespace lamina::io
