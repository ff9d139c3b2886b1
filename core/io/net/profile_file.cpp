#include "core/io/net/profile_file.h"

#include "core/device/devices.h"
#include "core/device/remote_devices.h"
#include "core/io/text/json_text.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::io {
namespace {

using ProfileJson = CheckedJson<nlohmann::ordered_map>;

constexpr int profileFormat = 1;
constexpr std::pair<const char*, Link DeviceProfile::*> links[] = {{"upload", &DeviceProfile::upload},
                                                                   {"download", &DeviceProfile::download},
                                                                   {"convert_in", &DeviceProfile::convertIn},
                                                                   {"convert_out", &DeviceProfile::convertOut}};

double amount(const ProfileJson& object, const char* key) {
    const ProfileJson& value = object.at(key);
    if (!value.is_number() || value < 0 || value > 1e18)
        throw InputError(fmt::format("\"{}\" cannot be {}.", key, value.dump()));
    return value;
}

double seconds(const ProfileJson& object, const char* key) {
    return 1e-3 * amount(object, key);
}

ProfileJson toJson(const DeviceProfile& profile, std::span<const LayerInfo> layers) {
    ProfileJson json{
        {"id", profile.device.id},
        {"name", profile.device.name},
        {"kind", profile.device.capabilities.backEnd},
        {"basis", profile.device.timingCaveat},
        {"hardware", profile.device.hardware},
        {"memory_bytes", profile.device.memoryBytes},
        {"precision", toString(profile.precision)},
        {"warm_up_ms", 1e3 * profile.warmUpSeconds},
        {"launch_ms", 1e3 * profile.launchSeconds},
        {"wake_ms", 1e3 * profile.wakeSeconds},
        {"switch_ms", 1e3 * profile.switchSeconds},
        {"contention", profile.contention},
        {"overlaps_from_bytes", profile.overlapsFromBytes ? ProfileJson(*profile.overlapsFromBytes) : ProfileJson()}};
    for (const auto& [key, link] : links)
        json[key] = {{"latency_ms", 1e3 * (profile.*link).latencySeconds},
                     {"ms_per_mb", 1e9 * (profile.*link).secondsPerByte}};
    if (const std::optional<HostLink>& link = profile.link)
        json["link"] = {{"up_mbit_s", 8e-6 * link->upBytesPerSecond},
                        {"down_mbit_s", 8e-6 * link->downBytesPerSecond},
                        {"round_trip_ms", 1e3 * link->roundTripSeconds}};
    ProfileJson& times = json["layers"] = ProfileJson::array();
    for (const LayerTime& layer : profile.layers) {
        times.push_back({{"index", times.size() + 1},
                         {"name", times.size() < layers.size() ? layers[times.size()].name : ""},
                         {"median_ms", 1e3 * layer.medianSeconds},
                         {"p95_ms", 1e3 * layer.p95Seconds},
                         {"unfused_ms", 1e3 * layer.unfusedSeconds},
                         {"supported", layer.supported}});
        if (!layer.objection.empty())
            times.back()["objection"] = layer.objection;
        if (layer.leavingSeconds > 0)
            times.back()["leaving_ms"] = 1e3 * layer.leavingSeconds;
    }
    return json;
}

DeviceProfile toDevice(const ProfileJson& json) {
    const Capabilities capabilities = capabilitiesOf(json.at("kind").get<std::string>());
    const Precision precision = parsePrecision(json.at("precision").get<std::string>());
    // Field by field: GCC 12 frees members twice if a nested initialiser throws.
    DeviceProfile profile;
    profile.device.id = json.at("id");
    profile.device.name = json.at("name");
    profile.device.capabilities = hostOf(profile.device.id).empty() ? capabilities : acrossLink(capabilities);
    profile.device.timingCaveat = json.value("basis", "");
    json.at("hardware").get_to(profile.device.hardware);
    profile.device.memoryBytes = std::uint64_t(amount(json, "memory_bytes"));
    profile.device.precisions = {precision};
    profile.precision = precision;
    profile.warmUpSeconds = seconds(json, "warm_up_ms");
    profile.launchSeconds = seconds(json, "launch_ms");
    profile.wakeSeconds = seconds(json, "wake_ms");
    profile.switchSeconds = seconds(json, "switch_ms");
    profile.contention = amount(json, "contention");
    if (!json.at("overlaps_from_bytes").is_null())
        profile.overlapsFromBytes = std::uint64_t(amount(json, "overlaps_from_bytes"));
    for (const auto& [key, link] : links)
        profile.*link = {seconds(json.at(key), "latency_ms"), 1e-6 * seconds(json.at(key), "ms_per_mb")};
    if (!hostOf(profile.device.id).empty()) {
        const ProfileJson& link = json.at("link");
        profile.link = HostLink{amount(link, "up_mbit_s") / 8e-6, amount(link, "down_mbit_s") / 8e-6,
                                seconds(link, "round_trip_ms")};
        if (profile.link->upBytesPerSecond == 0 || profile.link->downBytesPerSecond == 0)
            throw InputError("A link's rate cannot be 0.");
    }
    for (const ProfileJson& layer : json.at("layers")) {
        profile.layers.push_back({seconds(layer, "median_ms"), seconds(layer, "p95_ms"), seconds(layer, "unfused_ms"),
                                  layer.at("supported")});
        profile.layers.back().objection = layer.value("objection", "");
        profile.layers.back().leavingSeconds = layer.contains("leaving_ms") ? seconds(layer, "leaving_ms") : 0;
    }
    return profile;
}

} // namespace

bool holdsProfile(const std::filesystem::path& file) try {
    const ProfileJson json = ProfileJson::parse(readJsonText(file), nullptr, false);
    return json.contains("model_crc32") && json.contains("devices");
} catch (const InputError&) {
    return false;
}

Profile readProfile(const std::filesystem::path& file) {
    return parseProfile(readJsonText(file), file);
}

Profile parseProfile(const std::string& text, const std::string& source) {
    checkJsonText(text, source);
    try {
        const ProfileJson json = ProfileJson::parse(text);
        if (json.at("format") != profileFormat)
            throw InputError(fmt::format("Its format is {}, and this version of Lamina reads {}.",
                                         json["format"].dump(), profileFormat));
        Profile profile{json.at("model_crc32"), json.at("input_shapes")};
        profile.imageBytes = json.contains("image_bytes") ? std::uint64_t(amount(json, "image_bytes")) : 0;
        for (const ProfileJson& device : json.at("devices"))
            profile.devices.push_back(toDevice(device));
        return profile;
    } catch (const std::exception& error) {
        const std::string_view cause = error.what(); // The library's own start with a code in brackets.
        throw InputError(fmt::format("{} cannot be read as a profile: {}", source,
                                     cause.substr(cause.starts_with('[') ? cause.find(']') + 2 : 0)));
    }
}

std::string profileText(const Profile& profile, std::span<const LayerInfo> layers) {
    ProfileJson json{{"format", profileFormat},
                     {"model_crc32", profile.modelChecksum},
                     {"input_shapes", profile.inputShapes},
                     {"devices", ProfileJson::array()}};
    if (profile.imageBytes > 0)
        json["image_bytes"] = profile.imageBytes;
    for (const DeviceProfile& device : profile.devices)
        json["devices"].push_back(toJson(device, layers));
    return json.dump(1, ' ', false, ProfileJson::error_handler_t::replace) + '\n';
}

} // namespace lamina::io
