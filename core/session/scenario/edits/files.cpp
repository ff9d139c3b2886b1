#include "core/session/scenario/edits/files.h"

#include "core/io/file/files.h"
#include "core/io/gauges/list.h"
#include "core/io/grid/reader.h"
#include "core/io/scenario/file.h"
#include "core/session/scenario/air_pressure.h"
#include "core/session/scenario/edits/layers.h"
#include "core/session/scenario/files.h"
#include "core/wave/geo/cell_size.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <utility>

namespace lamina {
namespace {

using namespace wave;
using Kind = ScenarioPart::Kind;
using Path = std::filesystem::path;

constexpr double mostNestCells = 8e6;
constexpr double finerBy = 1.5; ///< At least, for a grid to be worth a nest.

double areaOf(const Grid& grid) {
    return grid.nx * grid.cellLon * grid.ny * grid.cellLat;
}

/// The share of a layer's cells that a file covers.
double shareCovered(const Grid& layer, const Grid& file) {
    const CellWindow covered = snapNest(layer, outerExtent(file));
    const CellWindow reach = wrapsAround(file) ? CellWindow{0, covered.j, layer.nx, covered.ny} : covered;
    return static_cast<double>(overlap(reach, layer.whole()).size()) / static_cast<double>(layer.size());
}

/// Metres where the sea is hundreds deep can only be a change of level.
bool looksLikeUplift(const WaveModel& model, const Path& file, const Grid& cells) try {
    const Relief& relief = *model.layers.front().relief;
    if (static_cast<double>(cells.size()) > 2 * mostNestCells)
        return false;
    const std::vector<float> metres = io::readUplift(file, relief, model.grid());
    std::size_t moved = 0;
    std::size_t deep = 0;
    std::size_t alike = 0; // As kilometres, of height or of depth.
    for (std::size_t cell = 0; cell < metres.size(); ++cell) {
        if (std::abs(metres[cell]) > 60)
            return false;
        const float kilometres = std::abs(relief.elevation[cell]) / 1000;
        alike += std::abs(std::abs(metres[cell]) - kilometres) < kilometres / 5 ? 1 : 0;
        moved += metres[cell] != 0 ? 1 : 0;
        deep += metres[cell] != 0 && relief.elevation[cell] < -200 ? 1 : 0;
    }
    return deep >= 25 && 3 * deep > moved && 2 * alike < moved;
} catch (const InputError&) {
    return false;
}

/// Letters and digits, in lower case, in runs of one or the other.
std::vector<std::string> wordsOf(const std::string& text) {
    std::vector<std::string> words;
    const auto kindOf = [](unsigned char letter) {
        return std::isdigit(letter) ? 1 : std::isalpha(letter) || letter > 127 ? 2 : 0;
    };
    for (int last = 0; const char letter : io::lowerCase(text)) {
        const int kind = kindOf(letter);
        if (std::exchange(last, kind) != kind && kind != 0)
            words.emplace_back();
        if (kind != 0)
            words.back() += letter;
    }
    return words;
}

/// The only gauge whose whole name, or station number, stands in the file's name.
std::optional<std::size_t> gaugeNamedBy(const std::vector<Gauge>& gauges, const Path& file) {
    const std::vector<std::string> words = wordsOf(file.stem());
    const auto named = [&](const Gauge& gauge) {
        const std::vector<std::string> own = wordsOf(gauge.name);
        const auto isStation = [&](const std::string& word) {
            return word.size() >= 5 && std::isdigit(static_cast<unsigned char>(word.front())) &&
                   std::ranges::count(words, word) > 0;
        };
        return !std::ranges::search(words, own).empty() || std::ranges::any_of(own, isStation);
    };
    if (std::ranges::count_if(gauges, named) != 1)
        return std::nullopt;
    return std::ranges::find_if(gauges, named) - gauges.begin();
}

class Adder {
public:
    explicit Adder(const WaveCheck& check) : m_result{check.scenario}, m_ground(std::make_shared<WaveCheck>(check)) {}

    /// False if it has no place here.
    bool addGrid(const Path& file, const Grid& cells) {
        const Grid& top = model().grid();
        const Extent extent = outerExtent(cells);
        const bool meets = shareCovered(top, cells) > 0 || contains(top, {extent.west, extent.south});
        if (!meets || std::ranges::count(scenario().inputs(), file) > 0)
            return false;
        if (looksLikeUplift(model(), file, cells)) {
            replaceSource(&Source::surface, file, "is the source's uplift");
            return true;
        }
        const bool finer = top.cellLat > finerBy * cells.cellLat;
        const bool whole = shareCovered(top, cells) > 0.9;
        if (whole && !finer)
            return false;
        const std::vector<std::string> before = names();
        if (finer && !whole && !isAwaited(cells))
            addNestsDownTo(file, cells);
        // The nests round a new one keep their relief, since it takes their place there.
        const bool nested = names() != before;
        std::vector<std::string> takers;
        for (Layer& layer : scenario().layers) {
            const std::optional<std::size_t> built = layerNamed(model(), layer.name);
            const bool isNew = std::ranges::count(before, layer.name) == 0;
            const bool covered =
                built && (*built > 0 || whole || !finer) && shareCovered(model().grid(*built), cells) > 0;
            if (nested ? isNew : covered) {
                lay(layer.bathymetry, file, cells);
                takers.push_back(layer.name);
            }
        }
        if (takers.empty())
            throw InputError(fmt::format("There is no room for a nest over {}: it lies at the edge of its parent, or "
                                         "of another nest.",
                                         file.filename().string()));
        const std::vector<std::string> after = names();
        note({Kind::Layer, static_cast<std::size_t>(std::ranges::find(after, takers.back()) - after.begin())}, file,
             nested ? fmt::format("has become {}", takers.size() == 1 ? "a nest" : "nests")
                    : fmt::format("is the relief of \"{}\"", fmt::join(takers, "\" and \"")));
        remake();
        return true;
    }

    void replaceSource(Path Source::* part, const Path& file, const char* became) {
        Source& source = scenario().source;
        source = {.horizontalMotion = source.horizontalMotion, .kajiura = source.kajiura};
        source.*part = file;
        note({Kind::Source}, file, became);
    }

    void addPressure(const Path& file) {
        Source& source = scenario().source;
        source.pressure.reset();
        source.pressureFrames = file;
        source.pressureVariable.clear();
        note({Kind::Source}, file, "is the source's air pressure");
    }

    /// A gauge that is there already moves to where the list has it.
    void addGauges(const Path& file) {
        std::vector<Gauge>& gauges = scenario().gauges;
        const std::vector<Gauge> listed = io::readGaugeList(file, scenario().coordinates, gauges.size() + 1);
        std::map<std::string, std::ptrdiff_t> places;
        for (const Gauge& gauge : gauges)
            places.emplace(gauge.name, std::ssize(places));
        for (const Gauge& gauge : listed) {
            const auto same = gauges.begin() + places.emplace(gauge.name, std::ssize(gauges)).first->second;
            if (same == gauges.end())
                gauges.push_back(gauge);
            else if (gauge.observed.empty())
                same->position = gauge.position;
            else
                *same = gauge;
        }
        scenario().gaugeList = file;
        note({Kind::Gauges}, file, fmt::format("gave {} gauge{}", listed.size(), listed.size() == 1 ? "" : "s"));
    }

    void addRecord(const Path& file, ScenarioPart selected) {
        std::vector<Gauge>& gauges = scenario().gauges;
        std::optional<std::size_t> index = gaugeNamedBy(gauges, file);
        if (!index && selected.kind == Kind::Gauge)
            index = selected.index;
        if (!index)
            return m_result.notes.push_back(
                fmt::format("{} was left out, since its name is no gauge's. Select its gauge, and open it again.",
                            file.filename().string()));
        if (std::exchange(gauges.at(*index).observed, file) != file)
            gauges[*index].observedKeys = {};
        note({Kind::Gauge, *index}, file, fmt::format("is the record of \"{}\"", gauges[*index].name));
    }

    WaveAddition take() { return std::move(m_result); }

private:
    Scenario& scenario() { return m_result.scenario; }
    [[nodiscard]] const WaveModel& model() const { return *m_ground->model; }

    [[nodiscard]] std::vector<std::string> names() const {
        std::vector<std::string> all;
        std::ranges::transform(m_result.scenario.layers, std::back_inserter(all), &Layer::name);
        return all;
    }

    void note(ScenarioPart part, const Path& file, const std::string& became) {
        m_result.part = part;
        m_result.notes.push_back(fmt::format("{} {}.", file.filename().string(), became));
    }

    /// Only the layers matter to the next grid.
    void remake() {
        Scenario bare = scenario();
        bare.source = {};
        bare.gauges.clear();
        if (auto check = checkWave(std::move(bare), m_ground.get()); check->model)
            m_ground = std::move(check);
    }

    [[nodiscard]] bool isCoarser(const ReliefFile& relief, const Grid& cells) const {
        const auto known = m_ground->fileCells.find(relief.file);
        return known == m_ground->fileCells.end() || known->second.cellLat > 0.99 * cells.cellLat;
    }

    /// Whether a nest was drawn on it that has only coarser relief so far.
    [[nodiscard]] bool isAwaited(const Grid& cells) const {
        for (std::size_t index = 1; index < model().layers.size(); ++index) {
            const Layer& parent = model().scenario.layers[model().setup.layers[index].nest->parent];
            if (const std::vector<ReliefFile> files = model().scenario.layers[index].bathymetry.files();
                shareCovered(model().grid(index), cells) > 0.5 && files == parent.bathymetry.files() &&
                isCoarser(files.front(), cells))
                return true;
        }
        return false;
    }

    /// Over the coarser files, and under the finer ones.
    void lay(ReliefRequest& request, const Path& file, const Grid& cells) const {
        std::vector<ReliefFile> files = request.files();
        files.insert(std::find_if(files.begin(), files.end() - 1,
                                  [&](const ReliefFile& other) { return isCoarser(other, cells); }),
                     {file});
        request.setFiles(std::move(files));
    }

    /// As many as it takes to reach the file's cells, each with room for the next.
    void addNestsDownTo(const Path& file, const Grid& cells) {
        while (true) {
            Extent extent = outerExtent(cells);
            NestSite site = siteForNest(model(), extent);
            const Grid& parent = model().grid(site.parent);
            const double finer = std::min(parent.cellLon / cells.cellLon, parent.cellLat / cells.cellLat);
            if (finer < finerBy)
                return;
            const double levels = std::max(std::ceil(std::log10(finer / 1.05)), site.sound() ? 1.0 : 2.0);
            if (levels > 1) {
                const double across = 4 * parent.cellLon;
                const double up = 4 * parent.cellLat;
                extent = {extent.west - across, extent.east + across, extent.south - up, extent.north + up};
                site = fitNest(model(), site.parent, extent, {});
            }
            if (!site.sound())
                return;
            const double wanted = std::round(std::pow(finer, 1 / levels));
            const double most = std::floor(std::sqrt(mostNestCells / static_cast<double>(site.window.size())));
            const bool last = levels == 1 || most < wanted;
            const std::size_t layers = model().layers.size();
            const std::size_t index =
                addNest(scenario(), model(), site, static_cast<int>(std::clamp(std::min(wanted, most), 2.0, 10.0)));
            if (const std::string name = file.stem().stem();
                last && io::canNameLayer(name) && !isLayerName(scenario(), name))
                renameLayer(scenario(), index, name);
            if (last)
                return;
            remake();
            if (model().layers.size() == layers)
                return;
        }
    }

    WaveAddition m_result;
    std::shared_ptr<const WaveCheck> m_ground;
};

std::vector<Path> ofKind(std::vector<Path> files, WaveFileKind kind) {
    std::erase_if(files, [&](const Path& file) { return waveFileKind(file) != kind; });
    return files;
}

} // namespace

std::optional<WaveAddition> addWaveFiles(const WaveCheck& check, const std::vector<Path>& files,
                                         ScenarioPart selected) {
    for (const Path& file : files)
        if (const WaveFileKind kind = waveFileKind(file);
            kind == WaveFileKind::Unknown || kind == WaveFileKind::Catalogue)
            refuseWaveFile(file);
    const std::vector<Path> faults = ofKind(files, WaveFileKind::FaultModel);
    const std::vector<Path> floors = ofKind(files, WaveFileKind::MovingFloor);
    if (faults.size() + floors.size() > 1)
        throw InputError("Open one fault model at a time.");
    std::vector<std::pair<Path, Grid>> grids;
    std::vector<Path> pressures;
    for (const Path& file : ofKind(files, WaveFileKind::Grid))
        if (holdsPressureFrames(file))
            pressures.push_back(file);
        else
            grids.emplace_back(file, io::readGridShape(file, check.scenario.coordinates));
    if (pressures.size() > 1)
        throw InputError("Open one file of air pressure at a time.");
    std::ranges::stable_sort(grids, std::greater(), [](const auto& grid) { return grid.second.cellLat; });

    Adder adder(check);
    for (const auto& [file, cells] : grids) {
        if (adder.addGrid(file, cells))
            continue;
        if (file == grids.front().first)
            return std::nullopt;
        throw InputError(fmt::format("{} adds nothing within the first layer.", file.filename().string()));
    }
    for (const Path& file : faults)
        adder.replaceSource(&Source::faultTable, file, "is the source");
    for (const Path& file : floors)
        adder.replaceSource(&Source::movingFloor, file, "is the source's moving floor");
    for (const Path& file : pressures)
        adder.addPressure(file);
    for (const Path& file : ofKind(files, WaveFileKind::GaugeList))
        adder.addGauges(file);
    const std::vector<Path> records = ofKind(files, WaveFileKind::SeaLevelRecord);
    for (const Path& file : records)
        adder.addRecord(file, records.size() == 1 ? selected : ScenarioPart{});
    return adder.take();
}

std::pair<Scenario, std::vector<Path>> startFromWaveFiles(std::vector<Path> files) {
    std::vector<Path> starts = ofKind(files, WaveFileKind::Scenario);
    if (starts.empty())
        starts = ofKind(files, WaveFileKind::ComcotProject);
    if (starts.size() > 1)
        throw InputError("Open one scenario at a time.");
    if (starts.empty())
        starts = ofKind(files, WaveFileKind::Grid);
    if (starts.size() > 1)
        std::erase_if(starts, holdsPressureFrames);
    if (starts.empty() && waveFileKind(files.front()) != WaveFileKind::Unknown)
        throw InputError(fmt::format("{} needs a sea. Open a bathymetry file or a scenario first, or with it.",
                                     files.front().filename().string()));
    const Path start =
        starts.empty() ? files.front()
        : starts.size() == 1
            ? starts.front()
            : std::ranges::max(starts, {}, [](const Path& file) { return areaOf(io::readGridShape(file)); });
    Scenario scenario = openAsScenario(start);
    const std::vector<Path> inputs = scenario.inputs();
    std::erase_if(files, [&](const Path& file) { return file == start || std::ranges::count(inputs, file) > 0; });
    return {std::move(scenario), std::move(files)};
}

} // namespace lamina
