#include "core/session/scenario/input_versions.h"

#include "core/io/faults/catalogue.h"
#include "core/io/gauges/list.h"
#include "core/session/scenario/files.h"
#include "core/wave/ensemble/plan.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina {
namespace {

using namespace wave;

void noteScenario(const std::filesystem::path& file, io::FileVersions& versions) try {
    if (file.empty() || versions.contains(file))
        return;
    versions.note(file);
    const Scenario scenario = openAsScenario(file);
    versions.include(groundVersions(scenario));
    versions.note(scenario.gaugeList);
    for (const std::filesystem::path& control : scenario.importedFrom)
        versions.note(control);
} catch (const InputError&) {
    // Whatever reads it says why. Its own file is noted, to see when it is mended.
}

} // namespace

io::FileVersions groundVersions(const Scenario& scenario) {
    io::FileVersions versions;
    const Scenario ground{.source = scenario.source, .layers = scenario.layers, .polygons = scenario.polygons};
    for (const std::filesystem::path& file : ground.inputs())
        versions.noteGrid(file);
    return versions;
}

io::FileVersions modelVersions(const Scenario& scenario) {
    io::FileVersions versions = groundVersions(scenario);
    for (const std::filesystem::path& file : scenario.inputs())
        if (file != scenario.gaugeList && std::ranges::count(scenario.importedFrom, file) == 0)
            versions.note(file);
    return versions;
}

io::FileVersions ensembleVersions(const EnsemblePlan& plan) {
    io::FileVersions versions;
    noteScenario(plan.scenario, versions);
    versions.note(plan.catalogue);
    std::vector<SourceFamily> families = plan.families;
    try {
        if (std::vector<std::string> notes; !plan.catalogue.empty())
            std::ranges::move(io::readSourceCatalogue(plan.catalogue, notes), std::back_inserter(families));
    } catch (const InputError&) {
        // As for a scenario.
    }
    for (const SourceFamily& family : families) {
        versions.note(family.faultTable);
        versions.noteGrid(family.surface);
        noteScenario(family.scenario, versions);
    }
    return versions;
}

ListedGauges::ListedGauges(const Scenario& scenario) : m_file(scenario.gaugeList) {
    if (m_file.empty())
        return;
    m_versions.note(m_file);
    try {
        // From the scenario, which has numbered those with no name.
        const std::vector<Gauge> listed = io::readGaugeList(m_file, scenario.coordinates);
        const auto found = std::ranges::find_end(scenario.gauges, listed, {}, &Gauge::position, &Gauge::position);
        m_gauges.assign(found.begin(), found.end());
    } catch (const InputError&) {
        // Then the gauges are the scenario's own.
    }
}

bool ListedGauges::renew(Scenario& scenario) const {
    std::vector<Gauge>& gauges = scenario.gauges;
    const auto found = std::ranges::search(gauges, m_gauges);
    if (found.empty() || scenario.gaugeList != m_file)
        return false;
    const std::vector<Gauge> listed =
        io::readGaugeList(m_file, scenario.coordinates, found.begin() - gauges.begin() + 1);
    gauges.insert(gauges.erase(found.begin(), found.end()), listed.begin(), listed.end());
    std::set<std::string> names;
    for (const Gauge& gauge : gauges)
        if (!names.insert(gauge.name).second)
            throw InputError(fmt::format("{} and the scenario both have a gauge named \"{}\".",
                                         m_file.filename().string(), gauge.name));
    return true;
}

} // namespace lamina
