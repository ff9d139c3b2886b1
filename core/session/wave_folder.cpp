#include "core/session/wave_folder.h"

#include "core/io/files.h"
#include "core/io/inundation_files.h"
#include "core/io/json_text.h"
#include "core/io/pending_file.h"
#include "core/map/qgis_style.h"
#include "core/session/wave_comcot_output.h"
#include "core/session/wave_replay.h"
#include "core/session/wave_report.h"
#include "kernels/api/error.h"
#include "kernels/api/host.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

namespace lamina {
namespace {

namespace fs = std::filesystem;

constexpr const char* gaugesName = "gauges.csv";
constexpr const char* checkpointName = "checkpoint.bin";
constexpr const char* snapshotsName = "fields.nc";
constexpr const char* reportName = "run.json";
constexpr const char* repeatName = ".repeat.partial";

/// Those that exist, in the order in which they are finished.
std::vector<fs::path> resultFiles(const fs::path& folder, const WaveModel& model) {
    std::vector<fs::path> files{folder / gaugesName, folder / replayName, folder / checkpointName};
    std::error_code ignored;
    for (const wave::Layer& layer : model.scenario.layers)
        for (const fs::path& file : fs::directory_iterator(folder / layer.name, ignored))
            if (isProductFile(file))
                files.push_back(file);
    for (const fs::path& file : fs::directory_iterator(folder / comcotFolderName, ignored))
        if (isComcotOutput(file) && !fs::is_symlink(file.parent_path(), ignored))
            files.push_back(file);
    files.push_back(folder / reportName);
    std::erase_if(files, [&](const fs::path& file) {
        return !fs::is_regular_file(file, ignored) && !fs::is_symlink(file, ignored);
    });
    return files;
}

void clearFolder(const fs::path& folder, const WaveModel& model, bool resuming) {
    std::error_code ignored;
    if (fs::exists(folder / "ensemble.json", ignored))
        throw InputError(fmt::format("{} holds the results of an ensemble. Choose another folder.", folder.string()));
    const std::vector<fs::path> results = resultFiles(folder, model);
    for (const fs::path& input : model.scenario.inputs())
        for (const fs::path& result : results)
            if (fs::equivalent(result, input, ignored))
                throw InputError(fmt::format("The results would replace {}, which is an input. Choose another folder.",
                                             input.string()));
    io::makeFolder(folder);
    io::removeAbandoned(folder);
    for (const wave::Layer& layer : model.scenario.layers)
        io::makeResultFolder(folder, layer.name);
    for (const fs::path& result : results)
        io::requireWritable(result);
    for (auto result = results.rbegin(); result != results.rend(); ++result) {
        const fs::path name = result->filename();
        const bool needed =
            resuming && (name == checkpointName || name == snapshotsName || name == replayName || isComcotOutput(name));
        // Some files are written in place, and so would follow a link.
        if (std::error_code error;
            (!needed || fs::is_symlink(*result, ignored)) && !fs::remove(*result, error) && error)
            throw RunError(fmt::format("Cannot replace {}: {}.", result->string(), error.message()));
    }
}

std::size_t bytesOf(const std::vector<std::vector<float>>& arrays) {
    std::size_t bytes = 0;
    for (const std::vector<float>& values : arrays)
        bytes += values.size() * sizeof(float);
    return bytes;
}

} // namespace

WaveFolder::WaveFolder(fs::path folder, const WaveModel& model, int step, Feed<std::string>& warnings)
    : m_folder(std::move(folder)), m_model(model), m_snapshots(model.layers.size()), m_maps(model.layers.size()),
      m_writing(hostMemoryBytes() / 16) {
    clearFolder(m_folder, model, step > 0);
    m_gauges.open(m_folder / gaugesName, std::ios::binary);
    m_gauges << "time_s";
    for (const wave::Gauge& gauge : model.scenario.gauges)
        m_gauges << ',' << io::csvText(gauge.name);
    m_gauges << '\n';
    checkGauges();
    if (step > 0 && model.snapshotSteps > 0)
        keepSnapshots(1 + step / model.snapshotSteps, warnings);
}

fs::path WaveFolder::fileOf(std::size_t layer, const std::string& name) const {
    return m_folder / m_model.scenario.layers[layer].name / name;
}

std::unique_ptr<io::CfFile> WaveFolder::startSnapshots(std::size_t layer, const fs::path& file) const {
    auto snapshots =
        std::make_unique<io::CfFile>(file, m_model.grid(layer), m_model.layers[layer].relief->crs, m_model.title());
    snapshots->addMap({"depth",
                       m_model.floods(layer) ? "still depth at time zero, negative on land"
                                             : "still depth at time zero, zero on land",
                       "m"},
                      m_model.setup.layers[layer].basin->depth);
    return snapshots;
}

/// The old files may go on past the checkpoint, and netCDF cannot shorten them, so their first part is copied.
void WaveFolder::keepSnapshots(std::size_t count, Feed<std::string>& warnings) {
    for (std::size_t layer = 0; layer < m_snapshots.size(); ++layer) {
        const fs::path file = fileOf(layer, snapshotsName);
        io::writeAtomically(file, [&](const fs::path& partial) {
            m_snapshots[layer] = startSnapshots(layer, partial);
            if (!m_snapshots[layer]->copySnapshots(file, count))
                warnings.push(fmt::format(
                    "{} was missing or damaged, so it lacks snapshots from before the checkpoint.", file.string()));
        });
    }
}

void WaveFolder::checkGauges() {
    if (!m_gauges)
        throw RunError(fmt::format("Cannot write {}: {}.", (m_folder / gaugesName).string(), std::strerror(errno)));
}

void WaveFolder::addGauges(const wave::GaugeRows& rows) {
    std::string text;
    auto metres = rows.metres.begin();
    for (int step = rows.firstStep; step < rows.firstStep + rows.steps; ++step) {
        fmt::format_to(std::back_inserter(text), "{:.10g}", step * m_model.setup.stepSeconds);
        for (std::size_t gauge = 0; gauge < m_model.setup.gauges.size(); ++gauge, ++metres) {
            text += ',';
            if (!std::isnan(*metres))
                fmt::format_to(std::back_inserter(text), "{}", *metres);
        }
        text += '\n';
    }
    m_gauges << text;
    checkGauges();
}

void WaveFolder::addSnapshot(double seconds, std::vector<std::vector<float>> surfaces) {
    const std::size_t bytes = bytesOf(surfaces);
    m_writing.post(bytes, [this, seconds, surfaces = std::move(surfaces)] {
        for (std::size_t layer = 0; layer < surfaces.size(); ++layer) {
            if (!m_snapshots[layer])
                m_snapshots[layer] = startSnapshots(layer, fileOf(layer, snapshotsName));
            m_snapshots[layer]->addSnapshot(seconds, surfaces[layer]);
        }
    });
}

void WaveFolder::addCheckpoint(io::Checkpoint checkpoint) {
    const std::size_t bytes = bytesOf(checkpoint.state.layers);
    m_writing.post(bytes, [this, checkpoint = std::move(checkpoint)] {
        io::writeCheckpoint(m_folder / checkpointName, checkpoint);
    });
}

void WaveFolder::addMap(std::size_t layer, io::MapQuantity quantity, std::vector<float> values) {
    const std::size_t bytes = values.size() * sizeof(float);
    m_writing.post(bytes, [this, layer, quantity = std::move(quantity), values = std::move(values)] {
        const wave::Relief& relief = *m_model.layers[layer].relief;
        io::writeGeoTiff(fileOf(layer, quantity.name + ".tif"), relief.grid, values, quantity, relief.crs);
        if (!m_maps[layer])
            m_maps[layer] =
                std::make_unique<io::CfFile>(fileOf(layer, "maps.nc"), relief.grid, relief.crs, m_model.title());
        m_maps[layer]->addMap(quantity, values);
    });
}

void WaveFolder::addInundation(std::size_t layer, wave::Inundation inundation) {
    m_writing.post(0, [this, layer, inundation = std::move(inundation)] {
        io::writeInundationLine(fileOf(layer, "inundation.geojson"), *m_model.layers[layer].relief, inundation);
        io::writeRunUps(fileOf(layer, "runup.csv"), *m_model.layers[layer].relief, inundation);
    });
}

void WaveFolder::flush() {
    m_writing.drain();
}

void WaveFolder::finish(const WaveSummary& summary) {
    flush();
    m_snapshots.clear();
    m_maps.clear();
    m_gauges.close();
    checkGauges();
    writeQgisStyles(m_folder, m_model);
    io::writeFile(m_folder / reportName, describeWave(m_model, &summary));
    std::error_code ignored;
    if (summary.status == "finished")
        fs::remove(m_folder / checkpointName, ignored);
}

EarlierRun findEarlierRun(const fs::path& folder, const WaveModel& model) {
    EarlierRun earlier;
    std::error_code ignored;
    std::string report = fs::exists(folder / reportName, ignored) ? io::readJsonText(folder / reportName) : "";
    std::optional<std::uint32_t> checksum = finishedSetup(report);
    if (fs::exists(folder / checkpointName, ignored)) {
        earlier.checkpoint = io::readCheckpoint(folder / checkpointName);
        checksum = earlier.checkpoint->setupChecksum;
        if (earlier.checkpoint->state.layers.empty())
            earlier.checkpoint.reset();
    } else if (checksum) {
        earlier.finishedReport = std::move(report);
    }
    if (checksum && *checksum != setupChecksum(model))
        throw InputError(
            fmt::format("The run in {} cannot be resumed: the scenario or one of its files has changed since. "
                        "Undo the change, or give --overwrite in place of --resume to start again.",
                        folder.string()));
    if (const std::optional<io::Checkpoint>& saved = earlier.checkpoint;
        saved && (saved->state.step < 0 || saved->state.step > model.steps ||
                  saved->gaugeMetres.size() != model.setup.gauges.size() * (saved->state.step + 1)))
        throw InputError(
            fmt::format("{} is damaged. Run without --resume to start again.", (folder / checkpointName).string()));
    return earlier;
}

bool holdsFinishedRun(const fs::path& folder, const WaveModel& model) {
    if (std::error_code ignored; !fs::exists(folder / reportName, ignored))
        return false;
    const std::optional<std::uint32_t> checksum = finishedSetup(io::readJsonText(folder / reportName));
    if (checksum && *checksum != setupChecksum(model))
        throw InputError(fmt::format("{} holds the results of another scenario, or of this one before a change. Choose "
                                     "another folder, or give --overwrite to replace them.",
                                     folder.string()));
    return checksum.has_value();
}

RepeatedRun::RepeatedRun(fs::path results) : m_results(std::move(results)), m_folder(m_results / repeatName) {
    io::requireWritable(m_results / reportName);
    fs::remove_all(m_folder);
}

RepeatedRun::~RepeatedRun() {
    std::error_code ignored;
    fs::remove_all(m_folder, ignored);
}

void RepeatedRun::commit(const WaveModel& model) const {
    clearFolder(m_results, model, false);
    if (model.scenario.comcotOutput)
        io::makeResultFolder(m_results, comcotFolderName);
    for (const fs::path& file : resultFiles(m_folder, model))
        fs::rename(file, m_results / file.lexically_relative(m_folder));
    writeQgisStyles(m_results, model);
}

void copyWaveResults(const fs::path& from, const fs::path& to, const WaveModel& model) {
    std::error_code error;
    if (fs::equivalent(from, to, error))
        return;
    io::makeFolder(to);
    const RepeatedRun staged(to);
    for (const fs::path& file : resultFiles(from, model)) {
        const fs::path name = file.lexically_relative(from);
        io::makeFolder((staged.folder() / name).parent_path());
        if (fs::copy_file(file, staged.folder() / name, error); error)
            throw RunError(fmt::format("Cannot write {}: {}.", (to / name).string(), error.message()));
    }
    staged.commit(model);
}

} // namespace lamina
