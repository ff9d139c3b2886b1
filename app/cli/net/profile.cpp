#include "core/session/net_tools/profile.h"

#include "app/cli/net/options.h"
#include "core/io/file/output_file.h"
#include "core/io/file/pending_file.h"
#include "core/io/net/profile_file.h"
#include "core/session/net/boards.h"
#include "core/session/net_tools/export.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

std::string describe(const Profile& profile, const NetModel& model) {
    const auto row = [&](const std::string& title, const auto& cell) {
        std::string line = fmt::format("{:<46}", title);
        for (const DeviceProfile& device : profile.devices)
            line += fmt::format("{:>19}", cell(device));
        return line + '\n';
    };
    const auto milliseconds = [&](const char* title, double DeviceProfile::* seconds) {
        return row(title, [&](const DeviceProfile& device) { return fmt::format("{:.3f}", 1e3 * (device.*seconds)); });
    };
    const auto link = [&](const char* title, Link DeviceProfile::* which) {
        return row(title, [&](const DeviceProfile& device) {
            const auto [latency, perByte] = device.*which;
            return fmt::format("{:.1f} + {:.1f}", 1e6 * latency, 1e-9 / perByte);
        });
    };
    std::string text = row("Median ms (95th percentile)", [](const DeviceProfile& device) {
        return fmt::format("{}/{}", device.device.id, toString(device.precision));
    });
    if (std::ranges::any_of(profile.devices,
                            [](const DeviceProfile& device) { return !device.device.timingCaveat.empty(); }))
        text += row("", [](const DeviceProfile& device) { return device.device.timingCaveat; });
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        const LayerInfo& layer = model.layers[index];
        text += row(fmt::format("{:4} {:<14.14} {:.26}", index + 1, layer.op, layer.name),
                    [&](const DeviceProfile& device) {
                        const LayerTime& time = device.layers[index];
                        return time.medianSeconds > 0
                                   ? fmt::format("{:.3f} ({:.3f})", 1e3 * time.medianSeconds, 1e3 * time.p95Seconds)
                               : time.supported ? "-"
                                                : "cannot run it";
                    });
    }
    const auto total = [](const DeviceProfile& device) {
        double seconds = device.launchSeconds;
        for (const LayerTime& layer : device.layers)
            seconds += layer.medianSeconds;
        return seconds;
    };
    text += '\n' + row("All layers, ms",
                       [&](const DeviceProfile& device) { return fmt::format("{:.3f}", 1e3 * total(device)); });
    for (const DeviceProfile& peer : profile.devices) {
        if (!peer.device.capabilities.takesOnnx || !std::ranges::all_of(peer.layers, &LayerTime::supported))
            continue;
        text += row("Speed over ONNX Runtime's, in those layers", [&](const DeviceProfile& device) {
            DeviceProfile same = peer;
            for (std::size_t layer = 0; layer < same.layers.size(); ++layer)
                same.layers[layer].medianSeconds *= device.layers[layer].supported;
            return total(device) > 0 ? fmt::format("{:.2f}", total(same) / total(device)) : "-";
        });
    }
    text += milliseconds("Compiling and warm-up, ms", &DeviceProfile::warmUpSeconds);
    text += link("Copy to the device: µs + GB/s", &DeviceProfile::upload);
    text += link("Copy from the device: µs + GB/s", &DeviceProfile::download);
    return text + fmt::format("\nFor a batch of {}. A layer marked - runs in another's kernel, or needs none.\n",
                              profile.batch());
}

class NetProfile final : public Command {
    std::vector<Option> options() override {
        return m_options.withSizes(
            {m_options.model(),
             m_options.sample(),
             devicesOption("--devices", m_devices, "Such as cpu:0,cuda:0/fp16; default: all but ref"),
             m_options.boards(),
             {"--fresh", &m_fresh, "Measure again what is in the cache"},
             {"--out", &m_file, "Save the profile as JSON, for `net tune --profile`"},
             {"--csv", &m_table, "Save the layer table as CSV"},
             m_options.precision(),
             m_options.batch()});
    }

    int run(Report report) override {
        NetPlan plan = m_options.open();
        io::requireWritable(m_file);
        io::requireWritable(m_table);
        m_options.requireNotInput(m_file, plan);
        io::requireOwnOrAbsent(m_table, isLayerTable);
        addNamedBoards(plan.settings.boards, splitList(m_devices));
        const auto job = std::make_shared<ProfileJob>(
            plan.model, plan.settings, m_devices.empty() ? profilableDevices() : splitList(m_devices), m_fresh);
        runToEnd(job);
        const Profile profile = job->profile.get();
        if (!m_file.empty())
            saveProfile(profile, *plan.model, m_file);
        io::requireOwnOrAbsent(m_table, isLayerTable); // The profile may have taken its name.
        if (!m_table.empty())
            exportLayerTable(*plan.model, {}, profile, m_table);
        report.json = nlohmann::ordered_json::parse(io::profileText(profile, plan.model->layers));
        report.text = describe(profile, *plan.model);
        return 0;
    }

    NetOptions m_options;
    std::vector<std::string> m_devices;
    bool m_fresh = false;
    std::filesystem::path m_file;
    std::filesystem::path m_table;
};

const Registration<NetProfile> netProfileCommand("net", "profile", "Time every layer and link on some devices",
                                                 "resnet50.onnx --devices cpu,cuda:0/fp16 --batch 8 --out server.json");

} // namespace
} // namespace lamina::cli
