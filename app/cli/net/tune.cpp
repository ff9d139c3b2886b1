#include "app/cli/net/options.h"
#include "app/cli/net/performance_report.h"
#include "core/io/file/files.h"
#include "core/io/file/output_file.h"
#include "core/io/file/pending_file.h"
#include "core/session/net/blocks.h"
#include "core/session/net/boards.h"
#include "core/session/net_tools/profile.h"
#include "kernels/api/error.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

namespace lamina::cli {
namespace {

std::string deviceText(const std::string& id, std::optional<Precision> precision) {
    return precision ? fmt::format("{}/{}", id, toString(*precision)) : id;
}

/// A line for each.
std::string describeLinks(const Profile& profile, const HostLinks& typed) {
    std::map<std::string, std::string> lines;
    for (const DeviceProfile& device : profile.devices) {
        const std::string host = hostOf(device.device.id);
        const auto planned = typed.find(typed.contains(host) ? host : "");
        if (device.link)
            lines[host] = fmt::format("Link to {}: {}, {}\n", host,
                                      (planned == typed.end() ? *device.link : planned->second).text(),
                                      planned == typed.end() ? "as measured" : "as typed");
    }
    return fmt::to_string(fmt::join(lines | std::views::values, ""));
}

/// One to a mistyped host would otherwise change nothing.
void checkLinks(const Profile& profile, const HostLinks& typed) {
    for (const std::string& host : typed | std::views::keys) {
        const auto isThere = [&](const DeviceProfile& device) {
            return device.link && (host.empty() || hostOf(device.device.id) == host);
        };
        if (std::ranges::none_of(profile.devices, isThere))
            throw InputError(fmt::format("A link is given, but none of the devices is on {}.",
                                         host.empty() ? "another machine" : host));
    }
}

class NetTune final : public Command {
    std::vector<Option> options() override {
        return m_options.withImages(
            {m_options.model(),
             m_options.sample(),
             devicesOption("--devices", m_devices,
                           "Those to choose from, such as cpu:0,cpu:1,cuda:0/fp16; default: all but ref"),
             m_options.boards(),
             m_options.links(),
             {"--objective", &m_objective, "latency (the default) or throughput"},
             devicesOption("--pin", m_pins, "DEVICE=1-4,7 keeps those layers there; may be repeated"),
             {"--memory", &m_budgets, "DEVICE=512M limits what a device may hold; may be repeated"},
             {"--replicate", &m_replicate, "Let a stage take turns on several devices"},
             {"--profile", &m_profileFile, "Tune for the machine of a saved profile; nothing is run"},
             {"--fresh", &m_fresh, "Profile again what is in the cache"},
             {"--out", &m_planFile, "Save the result as a plan"},
             m_options.precision(),
             m_options.batch()});
    }

    [[nodiscard]] Objective objective() const {
        const std::string word = io::lowerCase(m_objective);
        if (word != "latency" && word != "throughput")
            throw InputError(fmt::format("--objective is latency or throughput, not \"{}\".", m_objective));
        return word == "latency" ? Objective::Latency : Objective::Throughput;
    }

    void addConstraints(NetPlan& plan) const {
        NetSettings& settings = plan.settings;
        for (const auto& [device, bytes] : parseBudgets(m_budgets))
            settings.budgets[device] = bytes;
        if (m_pins.empty())
            return;
        settings.placement = parsePlacement(m_pins, *plan.model);
        settings.pinned.clear();
        for (std::size_t layer = 0; layer < settings.placement.size(); ++layer)
            if (!settings.placement[layer].devices.empty())
                settings.pinned.push_back(layer);
    }

    /// Also fills in the request's devices, if it has none.
    [[nodiscard]] Profile profileFor(NetPlan& plan, TuneRequest& request) const {
        if (!m_profileFile.empty()) {
            const Profile profile = openProfile(m_profileFile, *plan.model);
            if (m_options.choosesBatch() && plan.settings.batch != profile.batch())
                throw InputError(fmt::format("The profile is for a batch of {}.", profile.batch()));
            plan.settings.batch = static_cast<int>(profile.batch());
            for (const DeviceProfile& device : m_devices.empty() ? profile.devices : std::vector<DeviceProfile>())
                request.devices.push_back(deviceText(device.device.id, device.precision));
            return profile;
        }
        if (request.devices.empty())
            request.devices = profilableDevices();
        std::vector<std::string> needed = request.devices;
        for (const Assignment& pin : request.pinned)
            for (const std::string& id : pin.devices)
                needed.push_back(deviceText(id, pin.precision.value_or(plan.settings.precision)));
        const auto job = std::make_shared<ProfileJob>(plan.model, plan.settings, needed, m_fresh);
        runToEnd(job);
        return job->profile.get();
    }

    /// A budget for a mistyped device would otherwise limit nothing.
    void checkBudgets(const Profile& profile) const {
        for (const auto& budget : parseBudgets(m_budgets))
            if (std::ranges::none_of(profile.devices, [&](auto& device) { return device.device.id == budget.first; }))
                throw InputError(fmt::format("--memory names {}, which is not among the devices.", budget.first));
    }

    static std::string replicationHint(const PipelineModel& predictor, TuneRequest request, const Tuned& tuned) {
        if (request.replicate || request.objective != Objective::Throughput)
            return {};
        request.replicate = true;
        const double gain = tuned.performance.periodSeconds / tune(predictor, request).performance.periodSeconds;
        return gain < 1.05 ? ""
                           : fmt::format("--replicate would give {:.0f}% more, for more memory.\n", 100 * (gain - 1));
    }

    int run(Report report) override {
        NetPlan plan = m_options.open();
        plan.settings.autoBatch = false; // The placement is for the batch that was profiled.
        io::requireWritable(m_planFile);
        m_options.requireNotInput(m_planFile, plan);
        io::requireNotInput(m_planFile, {&m_profileFile, 1});
        addConstraints(plan);
        addNamedBoards(plan.settings.boards, splitList(m_devices));
        TuneRequest request = tuneRequest(plan.settings, splitList(m_devices), objective());
        request.replicate = m_replicate;
        const Profile profile = profileFor(plan, request);
        checkBudgets(profile);
        const std::string links = describeLinks(profile, plan.settings.links);
        checkLinks(profile, parseHostLinks(m_options.linkTexts()));
        for (const fpga::BoardModel& board :
             parseBoards(m_devices.empty() ? plan.settings.boards : m_options.boardTexts()))
            request.devices.push_back(board.id);
        const auto [tuned, boards, predictor] =
            tuneWithBoards(*plan.model, plan.settings, makePredictor(*plan.model, plan.settings, profile), request);
        plan.settings.placement = tuned.placement;
        plan.settings.boards = boards;
        if (!m_planFile.empty())
            savePlan(*plan.model, plan.settings, m_planFile);

        const auto milliseconds = [&](const Performance& performance) {
            return 1e3 *
                   (request.objective == Objective::Latency ? performance.latencySeconds : performance.periodSeconds);
        };
        report.json = {{"predicted_ms", milliseconds(tuned.performance)},
                       {"measured_ms", nullptr},
                       {"objective", io::lowerCase(m_objective)},
                       {"placement", formatPlacement(tuned.placement)},
                       {"batch", profile.batch()},
                       {"bottleneck", tuned.performance.bottleneck},
                       {"verdict", tuned.verdict},
                       {"exhaustive", tuned.proven},
                       {"predicted", toJson(tuned.performance)},
                       {"measured", nullptr},
                       {"boards", nlohmann::ordered_json::array()}};
        for (const fpga::BoardModel& board : parseBoards(boards))
            report.json["boards"].push_back({{"id", board.id},
                                             {"vec_size", board.design.vec},
                                             {"lane_num", board.design.lanes},
                                             {"dsps", fpga::dspsOf(board.design)}});
        report.text =
            fmt::format("--place {}\n\n{}\n{}Predicted: {}\n", fmt::join(formatPlacement(tuned.placement), " --place "),
                        describeStages(tuned.performance), links, describeSpeed(tuned.performance, profile.batch()));
        // The real link would say nothing of one that was typed.
        if (m_profileFile.empty() && !placedBoard(plan.settings) && plan.settings.links.empty()) {
            const auto job = std::make_shared<MeasureJob>(plan.model, plan.settings);
            runToEnd(job);
            const Performance measured = job->measured.get();
            report.json["measured_ms"] = milliseconds(measured);
            report.json["measured"] = toJson(measured);
            report.text += fmt::format("Measured:  {}\n", describeSpeed(measured, profile.batch()));
        }
        report.text += fmt::format("Bottleneck: {}.\n{}\n{}", tuned.performance.bottleneck, tuned.verdict,
                                   replicationHint(*predictor, request, tuned));
        if (!m_planFile.empty())
            report.text += fmt::format("The plan is in {}\n", m_planFile.string());
        return 0;
    }

    NetOptions m_options;
    std::vector<std::string> m_devices;
    std::string m_objective = "latency";
    std::vector<std::string> m_pins;
    std::vector<std::string> m_budgets;
    bool m_replicate = false;
    bool m_fresh = false;
    std::filesystem::path m_profileFile;
    std::filesystem::path m_planFile;
};

const Registration<NetTune>
    netTuneCommand("net", "tune", "Find the best placement, and prove it by running",
                   "squeezenet.onnx --devices cpu:0,cpu:1 --objective throughput --out plan.toml");

} // namespace
} // namespace lamina::cli
