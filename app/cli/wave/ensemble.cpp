#include "app/cli/command.h"
#include "core/io/file/files.h"
#include "core/io/file/pending_file.h"
#include "core/io/scenario/ensemble_file.h"
#include "core/io/scenario/file.h"
#include "core/session/ensemble/job.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace lamina::cli {
namespace {

using Earlier = EnsembleSettings::Earlier;

std::string gaugeTable(const EnsembleModel& model, const HazardCurves& curves) {
    const std::vector<wave::Gauge>& gauges = model.baseModel->scenario.gauges;
    if (gauges.empty())
        return {};
    std::size_t width = 5;
    for (const wave::Gauge& gauge : gauges)
        width = std::max(width, gauge.name.size());
    std::string text = fmt::format("{:<{}}  {:>12}", "Gauge", width, "Earliest");
    for (const double percent : model.plan.percentiles)
        text += fmt::format("  {:>9}", fmt::format("{}%", percent));
    for (const double years : model.plan.returnPeriodsYears)
        text += fmt::format("  {:>9}", fmt::format("{} yr", years));
    text += fmt::format("  {:>9}\n", "Highest");
    const auto height = [](double metres) {
        return fmt::format("  {:>9}", std::isnan(metres) ? "-" : fmt::format("{:.3f} m", metres));
    };
    for (std::size_t index = 0; const GaugeHazard& gauge : curves.gauges) {
        text += fmt::format("{:<{}}  {:>12}", gauges[index++].name, width,
                            std::isnan(gauge.earliestSeconds) ? "none" : wave::formatDuration(gauge.earliestSeconds));
        for (const std::vector<double>* heights : {&gauge.percentileMetres, &gauge.returnMetres})
            for (const double metres : *heights)
                text += height(metres);
        text += height(gauge.highestMetres) + "\n";
    }
    return text;
}

std::string summaryText(const EnsembleModel& model, const EnsembleSummary& summary) {
    std::set<std::string> devices;
    for (const EnsembleSummary::Worker& worker : summary.workers)
        devices.insert(worker.device);
    std::string text = fmt::format("{}: {} of {} members finished", model.title(), summary.finished, summary.members);
    if (summary.skipped > 0)
        text += fmt::format(", {} of them earlier", summary.skipped);
    if (!devices.empty())
        text += fmt::format("; {:.3g} s on {}", summary.memberSeconds, fmt::join(devices, ", "));
    text += summary.ranks > 1 ? fmt::format(" of {} ranks.\n", summary.ranks) : ".\n";
    if (summary.failed > 0)
        text += fmt::format("{} failed, and the results leave them out. {} says why, and the same command tries them "
                            "again.\n",
                            summary.failed, ensembleMembersName);
    return text;
}

/// Whether the file is just what writing the scenario there would give. Nothing else tells one from the user's own.
bool holdsScenario(const std::filesystem::path& file, const wave::Scenario& scenario) {
    if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored))
        return false;
    const io::PartialFile trial(file);
    io::writeScenario(trial.path, scenario);
    return io::readFile(trial.path) == io::readFile(file);
}

class WaveEnsemble final : public Command {
    std::vector<Option> options() override {
        return {{"ENSEMBLE", &m_file, "An ensemble file, which names a scenario and its sources", true},
                {"--out", &m_settings.folder, "The folder for the results. An unfinished run there goes on", true},
                devicesOption("--place", m_settings.devices,
                              "A device that takes members, here or as DEVICE@HOST; may be repeated"),
                {"--per-device", &m_settings.perDevice, "Members at once on each device; default: as many as suit it"},
                {"--resume", &m_resume, "Go on with the ensemble in the folder, as is the default"},
                {"--overwrite", &m_overwrite, "Discard the members and results that the folder has"},
                {"--member", &m_member, "Run nothing, and write member N as the scenario DIR/member_N.toml"}};
    }

    bool spansRanks() const override { return true; }

    int run(Report report) override {
        if (m_settings.folder.empty())
            throw InputError("--out must name a folder.");
        if (m_resume && m_overwrite)
            throw InputError("Give --resume or --overwrite, but not both.");
        if (m_settings.perDevice < 0 || m_settings.perDevice > 64)
            throw InputError("--per-device must lie between 1 and 64.");
        const auto model = prepareEnsemble(io::readEnsemble(m_file));
        if (m_member)
            return writeMember(*model, report);
        if (cluster().leads()) {
            for (const std::string& note : model->notes)
                say("Note", note);
            for (const std::string& warning : model->warnings)
                say("Warning", warning);
        }
        m_settings.earlier = m_overwrite ? Earlier::Overwrite : Earlier::Resume;
        m_settings.cluster = &cluster();
        const auto job = std::make_shared<EnsembleJob>(model, m_settings);
        runToEnd(job, [&, resumed = false, stopped = false]() mutable {
            if (stopIsComing())
                job->checkpointWanted = true;
            const EnsembleSummary now = job->summary.get();
            if (now.skipped > 0 && !std::exchange(resumed, true))
                fmt::print(stderr, "Resuming: {} of {} members have finished.\n", now.skipped, now.members);
            if (now.status == "stopped" && !std::exchange(stopped, true))
                fmt::print(stderr, "{} has the results of {} of {} members. The same command runs the rest.\n",
                           m_settings.folder.string(), now.finished, now.members);
        });
        if (!cluster().leads())
            return 0;

        report.json = nlohmann::ordered_json::parse(job->report.get());
        if (!job->running.get()) {
            report.text = fmt::format("The ensemble in {} has already finished.\n", m_settings.folder.string());
            return 0;
        }
        const EnsembleSummary summary = job->summary.get();
        report.text = summaryText(*model, summary) + gaugeTable(*model, job->running.get()->curves()) +
                      fmt::format("The results are in {}\n", m_settings.folder.string());
        return summary.failed > 0 ? 1 : 0;
    }

    int writeMember(const EnsembleModel& model, Report report) const {
        if (!(*m_member >= 1 && *m_member <= model.members.size()) || *m_member != std::floor(*m_member))
            throw InputError(fmt::format("--member must be a whole number from 1 to {}.", model.members.size()));
        const auto number = static_cast<int>(*m_member);
        const std::string name = fmt::format("member_{}.toml", number);
        const std::filesystem::path file = m_settings.folder / name;
        if (cluster().leads()) {
            const wave::Scenario scenario = model.scenarioOf(number - 1);
            ResultFolder results(m_settings.folder, memberScenarios(), model.inputs(),
                                 m_overwrite ? ResultFolder::Changed::Replace : ResultFolder::Changed::Refuse);
            if (!results.holds(name) && holdsScenario(file, scenario))
                results.adopt(name);
            results.add({name});
            // By way of another name, since a link in the place of a result is replaced, and not followed.
            io::writeAtomically(file, [&](const auto& partial) { io::writeScenario(partial, scenario); });
            results.finish();
        }
        report.json = {{"member", number}, {"file", file.string()}};
        report.text = fmt::format("Member {} is the scenario {}\n", number, file.string());
        return 0;
    }

    std::filesystem::path m_file;
    EnsembleSettings m_settings;
    std::optional<double> m_member;
    bool m_resume = false;
    bool m_overwrite = false;
};

const Registration<WaveEnsemble>
    waveEnsembleCommand("wave", "ensemble", "Run many sources over one scenario, and write hazard maps and curves",
                        "japan_trench.toml --out hazard --place cuda:0");

} // namespace
} // namespace lamina::cli
