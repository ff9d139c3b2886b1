#include "core/session/ensemble/model.h"

#include "core/io/faults/catalogue.h"
#include "core/io/file/files.h"
#include "core/io/scenario/ensemble_file.h"
#include "core/session/checksum.h"
#include "core/session/scenario/files.h"
#include "core/session/scenario/format_1.h"
#include "core/session/scenario/problems/problems.h"
#include "core/session/scenario/source.h"
#include "core/wave/ensemble/rupture.h"
#include "kernels/api/error.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace lamina {
namespace {

using namespace wave;

void checkFamily(const SourceFamily& family, const Scenario& scenario) {
    const bool flat = scenario.coordinates == Coordinates::Cartesian;
    const auto refuse = [&](const std::string& why) {
        throw InputError(fmt::format("Source \"{}\": {}.", family.name, why));
    };
    if (flat ? family.has(Parameter::Lon) || family.has(Parameter::Lat)
             : family.has(Parameter::X) || family.has(Parameter::Y))
        refuse(flat ? "the scenario is Cartesian, so give x and y, not lon and lat"
                    : "the scenario is spherical, so give lon and lat, not x and y");
    for (const LonLat& point : family.trench)
        if (!flat && (std::abs(point.lon) > 360 || std::abs(point.lat) > 90))
            refuse(fmt::format("its trench has the point [{:g}, {:g}]. Give the longitude first, and then the latitude",
                               point.lon, point.lat));
    if (!family.namesFile() && !family.isPlane() && family.trench.empty() && scenario.source.empty())
        refuse("the scenario has no source to vary. Give it faults, a trench, or a position and a strike");
}

/// What a family's members start from. How the floor lifts the sea is the scenario's choice, unless another is named.
Source givenSource(const EnsembleModel& model, const SourceFamily& family) {
    if (!family.scenario.empty()) {
        Scenario other = openAsScenario(family.scenario);
        if (other.coordinates != model.baseModel->scenario.coordinates)
            throw InputError(fmt::format("{} has other coordinates than the ensemble's scenario.",
                                         family.scenario.filename().string()));
        return std::move(other.source);
    }
    const Source& own = model.ownSource;
    if (!family.namesFile() && !family.isPlane() && family.trench.empty())
        return own;
    return {.faultTable = family.faultTable,
            .surface = family.surface,
            .tableTimes = own.tableTimes,
            .horizontalMotion = own.horizontalMotion,
            .kajiura = own.kajiura,
            .surfaceMovesGround = own.surfaceMovesGround};
}

} // namespace

std::string EnsembleModel::title() const {
    return !plan.title.empty() ? plan.title
           : plan.file.empty() ? baseModel->title() + " ensemble"
                               : plan.file.stem().string();
}

std::vector<std::filesystem::path> EnsembleModel::inputs() const {
    Scenario scenario = baseModel->scenario;
    scenario.source = ownSource;
    std::vector<std::filesystem::path> files = scenario.inputs();
    files.insert(files.end(), {plan.file, plan.scenario, plan.catalogue});
    for (const SourceFamily& family : members.families())
        if (family.namesFile())
            files.insert(files.end(), {family.faultTable, family.surface, family.scenario});
    std::erase(files, std::filesystem::path());
    return files;
}

Source EnsembleModel::sourceOf(const MemberDraw& draw) const {
    const SourceFamily& family = members.families()[draw.family];
    Source source = givenSource(*this, family);
    if (draw.values.empty())
        return source;
    source.faults =
        drawRupture(family, draw, faultsOf(source, *baseModel), plan.scalingLaw, baseModel->scenario.coordinates);
    source.faultTable.clear();
    source.tableTimes = false;
    return source;
}

Scenario EnsembleModel::scenarioOf(int member) const {
    const MemberDraw draw = members.draw(member);
    Scenario scenario = baseModel->scenario;
    scenario.file.clear();
    scenario.title = draw.name;
    scenario.source = sourceOf(draw);
    return scenario;
}

std::shared_ptr<const EnsembleModel> prepareEnsemble(EnsemblePlan plan, const WaveModel* earlier) {
    if (io::isEnsembleFile(plan.scenario))
        throw InputError(fmt::format("{} is an ensemble. \"scenario\" must name the scenario that has the layers.",
                                     plan.scenario.string()));
    Scenario scenario = openAsScenario(plan.scenario);
    std::vector<std::string> notes;
    std::vector<SourceFamily> families = plan.families;
    if (!plan.catalogue.empty())
        std::ranges::move(io::readSourceCatalogue(plan.catalogue, notes), std::back_inserter(families));
    for (const SourceFamily& family : families)
        checkFamily(family, scenario);
    MemberList members(std::move(families), plan.seed);
    if (!plan.returnPeriodsYears.empty() && !members.hasRates())
        throw InputError("Return periods need annual rates. Give each source an annual_rate.");

    Source own = std::exchange(scenario.source, {});
    scenario.durationSeconds = plan.durationSeconds.value_or(scenario.durationSeconds);
    scenario.snapshotSeconds.reset();
    scenario.comcotOutput = false;
    for (Gauge& gauge : scenario.gauges)
        gauge.observed.clear();
    const std::shared_ptr<const WaveModel> baseModel = prepareWave(std::move(scenario), earlier);
    for (const WaveProblem& problem : findProblems(*baseModel))
        if (problem.level == WaveProblem::Level::Error && problem.code != "no_source")
            throw InputError(problem.text);
    std::ranges::copy(baseModel->notes, std::back_inserter(notes));
    return std::make_shared<EnsembleModel>(EnsembleModel{std::move(plan), std::move(members), baseModel, std::move(own),
                                                         std::move(notes), baseModel->warnings});
}

MemberFingerprints::MemberFingerprints(const EnsembleModel& model) : m_members(model.members) {
    std::map<std::filesystem::path, std::string> known;
    const auto checksumOfFile = [&](const std::filesystem::path& file) {
        return known.contains(file) ? known[file] : known[file] = checksum(io::readFile(file));
    };
    const auto count = [&](const std::string&, const Key& key) {
        const auto* file = std::get_if<std::filesystem::path>(&key.value);
        return file ? checksumOfFile(*file) : plainText(key.value);
    };
    std::optional<Source> last; // The families of a catalogue, which may be very many, all start from the same.
    std::array<std::string, checksumVersion> sources;
    for (const SourceFamily& family : m_members.families()) {
        auto& prints = m_families.emplace_back();
        try {
            if (const Source source = givenSource(model, family); source != last) {
                sources = {format1::fingerprintOf(source, checksumOfFile), givenKeys({.source = source}, count)};
                if (const auto origin = model.baseModel->scenario.originUtcSeconds;
                    origin && !source.pressureFrames.empty())
                    sources.back() += fmt::format("{}", *origin); // It chooses the frames.
                last = source;
            }
        } catch (const InputError&) {
            continue; // Its members fail, and say why.
        }
        std::ranges::transform(sources, prints.begin(), [&](const std::string& source) {
            return checksum(fmt::format("{} {} {} {}", source, checksum(family.trench),
                                        static_cast<int>(model.plan.scalingLaw),
                                        family.reference == FaultReference::TopCentre));
        });
    }
}

std::uint64_t MemberFingerprints::of(int member, int version) const {
    MemberDraw draw = m_members.draw(member);
    Random print = Random(member).branch(m_families[draw.family][version - 1]).branch(draw.weight);
    // As floats, since another machine's logarithms may differ in their last bits.
    const auto add = [&](double value) {
        print = print.branch(std::bit_cast<std::uint32_t>(static_cast<float>(value)));
    };
    for (const auto& [parameter, value] : draw.values) {
        print = print.branch(infoOf(parameter).key);
        add(value);
    }
    add(draw.annualRate);
    if (draw.values.contains(Parameter::SlipVariation))
        add(draw.slipRandom.uniform());
    return std::bit_cast<std::uint64_t>(print.uniform());
}

} // namespace lamina
