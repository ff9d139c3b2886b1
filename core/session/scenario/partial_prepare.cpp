#include "core/session/scenario/partial_prepare.h"

#include "core/io/records/reader.h"
#include "core/session/scenario/edits/layers.h"
#include "core/session/scenario/places.h"
#include "core/session/scenario/problems/finders.h"
#include "core/session/scenario/problems/key_fixes.h"
#include "core/wave/geo/cell_size.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;
using Level = WaveProblem::Level;
using Kind = ScenarioPart::Kind;

WaveFix setExtent(std::string text, std::size_t layer, std::optional<Extent> extent) {
    return {std::move(text), [=](Scenario& scenario) { scenario.layers.at(layer).bathymetry.extent = extent; }};
}

/// An extent as it would be, had it been written in another usual order or with its sides exchanged.
std::vector<std::pair<std::string, Extent>> rereadings(const Extent& given) {
    const auto [a, b, c, d] = given;
    return {{"Read its extent as west, south, east, north", {a, c, b, d}},
            {"Read its extent as south, north, west, east", {c, d, a, b}},
            {"Swap its west and east", {b, a, c, d}},
            {"Swap its south and north", {a, b, d, c}},
            {"Read its longitudes with the other sign", {std::min(-a, -b), std::max(-a, -b), c, d}}};
}

class PartialPrepare {
public:
    PartialPrepare(WaveCheck& check, std::shared_ptr<const WaveModel> earlier, const Placement& placement)
        : m_check(check), m_scenario(check.scenario), m_earlier(std::move(earlier)), m_placement(placement) {}

    void run() {
        if (!addFirstLayer())
            return;
        for (std::size_t index = 1; index < m_scenario.layers.size(); ++index)
            addNest(index);
        addPolygons();
        addSource();
        addRecords();
    }

private:
    /// Empty if the work succeeds.
    template <class Work> std::string failureOf(Work work) try {
        m_doubt.reset();
        work();
        return {};
    } catch (const io::AmbiguousInput& doubt) {
        return m_doubt.emplace(doubt).what();
    } catch (const InputError& error) {
        return error.what();
    }

    /// Why it fails; empty if it is now the check's model.
    std::string attempt(Scenario scenario) {
        const WaveModel* earlier = (m_check.model ? m_check.model : m_earlier).get();
        return failureOf([&] { m_check.model = prepareWave(std::move(scenario), earlier, m_placement); });
    }

    WaveProblem& report(const char* code, ScenarioPart part, std::string text) {
        return m_check.problems.emplace_back(WaveProblem{Level::Error, code, part, std::move(text)});
    }

    bool addFirstLayer() {
        Scenario bare = m_scenario;
        bare.source = {};
        bare.layers.resize(1);
        bare.polygons.clear();
        for (Gauge& gauge : bare.gauges)
            gauge.observed.clear();
        const std::string failure = attempt(bare);
        if (failure.empty())
            return true;
        WaveProblem& problem = report("layer", {Kind::Layer, 0}, failure);
        if (m_doubt) {
            problem.fixes = reliefKeyFixes(*m_doubt);
            // Something to show meanwhile, from the first choice that will do.
            for (const WaveFix& fix : problem.fixes)
                if (Scenario tried = bare; fix.apply && !m_check.model) {
                    fix.apply(tried);
                    attempt(tried);
                }
            return false;
        }
        ReliefRequest& request = bare.layers.front().bathymetry;
        const auto file = m_check.fileCells.find(request.file);
        if (!request.extent || file == m_check.fileCells.end())
            return false;
        const auto fits = [&](const Extent& extent) {
            try {
                ReliefRequest tried = request;
                tried.extent = extent;
                return chooseGrid(file->second, tried).size() > 0;
            } catch (const InputError&) {
                return false;
            }
        };
        if (fits(*request.extent))
            return false;
        for (const auto& [text, extent] : rereadings(*request.extent))
            if (problem.fixes.empty() && fits(extent))
                problem.fixes.push_back(setExtent(text, 0, extent));
        const Grid& cells = file->second;
        const Extent& given = *request.extent;
        const double shift = longitudeOn(cells, (given.west + given.east) / 2) - (given.west + given.east) / 2;
        if (const Extent clipped{std::max(given.west, cells.west - shift), std::min(given.east, cells.east() - shift),
                                 std::max(given.south, cells.south), std::min(given.north, cells.north())};
            clipped.west < clipped.east && fits(clipped))
            problem.fixes.push_back(setExtent("Keep the part that the file covers", 0, clipped));
        problem.fixes.push_back(setExtent("Use the whole file", 0, std::nullopt));
        // Something to show meanwhile. The other parts would only seem wrong on it.
        problem.fixes.front().apply(bare);
        attempt(bare);
        return false;
    }

    void addNest(std::size_t index) {
        const Layer& layer = m_scenario.layers[index];
        const std::optional<std::size_t> parent = layerNamed(*m_check.model, layer.parent);
        if (!parent)
            return;
        Scenario scenario = m_check.model->scenario;
        scenario.layers.push_back(layer);
        const std::string failure = attempt(scenario);
        if (failure.empty())
            return;
        WaveProblem& problem = report("nest", {Kind::Layer, index}, failure);
        const auto file = m_check.fileCells.find(layer.bathymetry.file);
        if (m_doubt) {
            problem.fixes = reliefKeyFixes(*m_doubt);
        } else if (file != m_check.fileCells.end()) {
            problem.place = layer.bathymetry.extent.value_or(outerExtent(file->second));
            problem.fixes = nestFixes(index, *parent, *problem.place, file->second);
        }
        problem.fixes.push_back({"Remove it", [name = layer.name](Scenario& edited) { removeNest(edited, name); }});
    }

    [[nodiscard]] std::vector<WaveFix> nestFixes(std::size_t index, std::size_t parent, const Extent& given,
                                                 const Grid& file) const {
        const WaveModel& model = *m_check.model;
        const Layer& layer = m_scenario.layers[index];
        const Grid& grid = model.grid(parent);
        const auto siteOf = [&](const Extent& extent) { return fitNest(model, parent, extent, layer.name); };
        const auto onFile = [&](NestSite site) {
            const Extent all = outerExtent(file);
            const double inset = 0.49;
            const CellWindow covered =
                snapNest(grid, {all.west + inset * grid.cellLon, all.east - inset * grid.cellLon,
                                all.south + inset * grid.cellLat, all.north - inset * grid.cellLat});
            return wrapsAround(file) ? site : NestSite{parent, overlap(site.window, covered)};
        };
        const auto moveTo = [&](const std::string& text, NestSite site) {
            return setExtent(text, index, writtenExtent(model, site.extent(model)));
        };
        for (const auto& [text, extent] : rereadings(given))
            if (const NestSite site = onFile(siteOf(extent)); site.sound() && site.window == snapNest(grid, extent))
                return {setExtent(text, index, extent)};

        std::vector<WaveFix> fixes;
        const CellWindow asked = snapNest(grid, given);
        const NestSite inParent = siteOf(given);
        if (const NestSite site = onFile(inParent); site.sound() && site.window != asked)
            fixes.push_back(moveTo("Trim it to fit", site));
        if (inParent.sound() && onFile(inParent).window != inParent.window)
            fixes.push_back({"Take the rest from its parent's relief",
                             [index, extent = writtenExtent(model, inParent.extent(model)),
                              behind = model.scenario.layers[parent].bathymetry.files()](Scenario& scenario) {
                                 ReliefRequest& request = scenario.layers.at(index).bathymetry;
                                 std::vector<ReliefFile> files = request.files();
                                 files.insert(files.end(), behind.begin(), behind.end());
                                 request.setFiles(std::move(files));
                                 request.extent = extent;
                             }});
        if (asked.nx < 2 || asked.ny < 2) {
            const NestSite wider{parent, {asked.i - 1, asked.j - 1, asked.nx + 2, asked.ny + 2}};
            if (const NestSite site = onFile(siteOf(wider.extent(model))); site.sound())
                fixes.push_back(moveTo("Widen it", site));
        }
        return fixes;
    }

    /// All or none, so that they keep their numbers.
    void addPolygons() {
        Scenario scenario = m_check.model->scenario;
        const std::shared_ptr<const WaveModel> without = m_check.model;
        for (std::size_t index = 0; index < m_scenario.polygons.size(); ++index) {
            scenario.polygons.push_back(m_scenario.polygons[index]);
            if (const std::string failure = attempt(scenario); !failure.empty()) {
                report("polygon", {}, failure).fixes.push_back(removePolygon(index));
                m_check.model = without;
                return;
            }
        }
    }

    void addSource() {
        Scenario scenario = m_check.model->scenario;
        scenario.source = m_scenario.source;
        bool possible = true;
        for (std::size_t index = 0; index < scenario.source.faults.size(); ++index) {
            Fault fault = scenario.source.faults[index];
            const std::string flaw = faultProblem(fault, scenario.coordinates);
            if (flaw.empty())
                continue;
            possible = false;
            WaveProblem& problem =
                report("fault", {Kind::Fault, index}, fmt::format("Fault {} is impossible: {}.", index + 1, flaw));
            problem.place = pointExtent(fault.position);
            const auto offer = [&](const char* text, const Fault& mended) {
                if (faultProblem(mended, scenario.coordinates).empty())
                    problem.fixes.push_back({text, [=](Scenario& edited) { edited.source.faults.at(index) = mended; }});
            };
            Fault lowered = fault;
            lowered.depthKm = std::ceil(100 * (fault.depthKm - fault.topDepthKm())) / 100;
            offer("Lower it until its top edge is at the sea floor", lowered);
            fault.reference = FaultReference::TopCentre;
            offer("Read its position as that of the top edge", fault);
        }
        const std::string failure = possible ? attempt(scenario) : "";
        if (failure.empty())
            return;
        WaveProblem& problem = report("source", {Kind::Source}, failure);
        if (const std::optional<IncomingWave>& maker = scenario.source.waveMaker;
            m_doubt && maker && m_doubt->file() == maker->series)
            problem.fixes = recordKeyFixes(
                *m_doubt, [](Scenario& edited) -> auto& { return edited.source.waveMaker.value().seriesKeys; });
        problem.fixes.push_back({scenario.source.faults.empty() ? "Do without it" : "Keep only the single planes",
                                 [](Scenario& edited) { edited.source = {.faults = edited.source.faults}; }});
    }

    void addRecords() {
        Scenario scenario = m_check.model->scenario;
        for (std::size_t index = 0; index < m_scenario.gauges.size(); ++index) {
            const Gauge& gauge = m_scenario.gauges[index];
            const auto read = [&] {
                return io::readSeaLevelRecord(gauge.observed, m_scenario.originUtcSeconds, gauge.observedKeys);
            };
            if (const std::string failure = gauge.observed.empty() ? "" : failureOf(read); failure.empty()) {
                scenario.gauges[index] = gauge;
            } else {
                WaveProblem& problem = report("record", {Kind::Gauge, index}, failure);
                problem.place = pointExtent(gauge.position);
                if (m_doubt)
                    problem.fixes = recordKeyFixes(
                        *m_doubt, [index](Scenario& edited) -> auto& { return edited.gauges.at(index).observedKeys; });
                if (!m_scenario.originUtcSeconds && failure.find("give it origin_time") != std::string::npos) {
                    problem.text =
                        fmt::format("{} has dates, so the scenario needs the time of the earthquake (origin_time).",
                                    gauge.observed.filename().string());
                    problem.fixes.push_back({.text = "Give the origin time", .asks = "origin_time"});
                }
                problem.fixes.push_back(
                    {"Do without the record", [index](Scenario& edited) { edited.gauges.at(index).observed.clear(); }});
            }
        }
        if (scenario.gauges != m_check.model->scenario.gauges)
            attempt(std::move(scenario));
    }

    WaveCheck& m_check;
    const Scenario& m_scenario;
    std::shared_ptr<const WaveModel> m_earlier;
    const Placement& m_placement;
    std::optional<io::AmbiguousInput> m_doubt; ///< If that is why the last attempt failed.
};

} // namespace

void preparePartially(WaveCheck& check, std::shared_ptr<const WaveModel> earlier, const Placement& placement) {
    PartialPrepare(check, std::move(earlier), placement).run();
}

} // namespace lamina
