#include "core/session/wave/folder.h"

#include "core/io/file/files.h"
#include "core/io/file/write_error.h"
#include "core/io/results/inundation_files.h"
#include "core/map/qgis_style.h"
#include "core/session/checksum.h"
#include "core/session/wave/comcot_output.h"
#include "core/session/wave/run_json.h"
#include "kernels/api/error.h"
#include "kernels/host/host.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

namespace fs = std::filesystem;

FileNames layerFileNames(const WaveModel& model) {
    FileNames names;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
        const fs::path folder = model.scenario.layers[layer].name;
        for (const WaveMap& map : mapsOf(model, layer))
            for (const char* suffix : {".tif", ".qml"})
                names.push_back(folder / (map.quantity.name + suffix));
        names.push_back(folder / mapsName);
        if (model.snapshotSteps > 0)
            names.push_back(folder / snapshotsName);
        if (model.wetsAndDries(layer) && model.scenario.products.contains(wave::Product::Inundation))
            names.insert(names.end(), {folder / inundationName, folder / runUpsName});
    }
    return names;
}

void removeStaging(const ResultFolder& results) {
    std::error_code ignored;
    fs::remove_all(stagingFolder(results), ignored);
}

std::size_t bytesOf(const std::vector<std::vector<float>>& arrays) {
    std::size_t bytes = 0;
    for (const std::vector<float>& values : arrays)
        bytes += values.size() * sizeof(float);
    return bytes;
}

} // namespace

ResultFolder::Notes waveNotes(const WaveModel& model) {
    const wave::Scenario& scenario = model.scenario;
    std::string content;
    // A title that comes from the file's name is not counted: a scenario may be renamed.
    std::string labels = fmt::format("{} {} {} {:.6f}", scenario.title, scenario.originUtcSeconds.value_or(HUGE_VAL),
                                     scenario.durationSeconds, LongitudeFrame(model).of(model.grid()).west);
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
        // A linear layer's depths say nothing of its land.
        content += checksum(model.layers[layer].relief->elevation);
        if (scenario.comcotOutput)
            content += std::to_string(static_cast<int>(scenario.layers[layer].comcotSnapshots));
        labels += model.layers[layer].relief->crs;
    }
    return {{scenarioNote, checksum(content)}, {labelsNote, checksum(labels)}};
}

void spareUsersStyles(const fs::path& folder, FileNames& names) {
    std::erase_if(names,
                  [&](const fs::path& name) { return name.extension() == ".qml" && isUsersStyle(folder / name); });
}

FileNames runFileNames(const fs::path& folder, const WaveModel& model, bool replay, bool checkpoints) {
    FileNames names{gaugeLevelsName, runReportName};
    if (replay)
        names.emplace_back(replayName);
    if (checkpoints)
        names.emplace_back(checkpointName);
    for (const FileNames& more : {layerFileNames(model), comcotFileNames(model, false), comcotFileNames(model, true)})
        names.insert(names.end(), more.begin(), more.end());
    spareUsersStyles(folder, names);
    return names;
}

FileNames keptOnResuming(const WaveModel& model, bool replay) {
    FileNames kept = comcotFileNames(model, true);
    kept.emplace_back(checkpointName);
    if (replay)
        kept.emplace_back(replayName);
    for (const wave::Layer& layer : model.scenario.layers)
        kept.push_back(fs::path(layer.name) / snapshotsName);
    return kept;
}

std::shared_ptr<ResultFolder> takeRunFolder(const fs::path& folder, const WaveModel& model,
                                            ResultFolder::Changed changed) {
    auto results =
        std::make_shared<ResultFolder>(folder, waveResults(layerFileNames(model)), model.scenario.inputs(), changed);
    if (results->holds(ensembleReportName) || results->holds(ensembleCheckpointName))
        throw InputError(fmt::format("{} holds the results of an ensemble. Choose another folder.", folder.string()));
    if (results->holds(runReportName))
        results->adopt(runPageName); // The window's export, which is on no list.
    return results;
}

WaveFolder::WaveFolder(std::shared_ptr<ResultFolder> results, const WaveModel& model, Start start,
                       Feed<std::string>& warnings)
    : m_results(std::move(results)), m_model(model), m_frame(model), m_resumable(start.step > 0),
      m_snapshots(model.layers.size()), m_maps(model.layers.size()), m_writing(hostMemoryBytes() / 16) {
    const FileNames kept = m_resumable ? keptOnResuming(model, start.replay) : FileNames();
    ResultFolder::Notes notes = waveNotes(model);
    if (start.overwrites)
        notes[overwritingNote] = "yes";
    m_results->removeAbandoned();
    m_results->start(runFileNames(path(), model, start.replay, start.checkpoints || m_resumable), notes, kept);
    removeStaging(*m_results);
    m_gauges.open(path() / gaugeLevelsName, std::ios::binary);
    checkGauges();
    m_gauges << "time_s";
    for (const wave::Gauge& gauge : model.scenario.gauges)
        m_gauges << ',' << io::csvText(gauge.name);
    m_gauges << '\n';
    checkGauges();
    if (start.step > 0 && model.snapshotSteps > 0)
        keepSnapshots(1 + start.step / model.snapshotSteps, warnings);
}

fs::path WaveFolder::fileOf(std::size_t layer, const std::string& name) const {
    return path() / m_model.scenario.layers[layer].name / name;
}

std::unique_ptr<io::CfFile> WaveFolder::startSnapshots(std::size_t layer, const fs::path& file) const {
    auto snapshots = std::make_unique<io::CfFile>(file, m_frame.of(m_model.grid(layer)), gridLabels(m_model, layer));
    snapshots->addMap({"depth",
                       m_model.wetsAndDries(layer) ? "still depth at time zero, negative on land"
                                                   : "still depth at time zero, zero on land",
                       "m"},
                      m_model.setup.layers[layer].initial->depth);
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
        throw io::cannotWrite(path() / gaugeLevelsName, errno);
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
    m_resumable = m_resumable || checkpoint.state.step > 0;
    m_writing.post(bytes, [this, checkpoint = std::move(checkpoint)] {
        io::writeCheckpoint(path() / checkpointName, checkpoint);
    });
}

void WaveFolder::addMap(std::size_t layer, WaveMap map, std::vector<float> values) {
    const std::size_t bytes = values.size() * sizeof(float);
    m_writing.post(bytes, [this, layer, map = std::move(map), values = std::move(values)] {
        const io::MapQuantity& quantity = map.quantity;
        const Grid grid = m_frame.of(m_model.grid(layer));
        io::writeGeoTiff(fileOf(layer, quantity.name + ".tif"), grid, values, quantity, gridLabels(m_model, layer));
        writeQgisStyle(fileOf(layer, quantity.name + ".qml"), m_model, mapContent(map.product), values, quantity.unit);
        if (!m_maps[layer])
            m_maps[layer] = std::make_unique<io::CfFile>(fileOf(layer, mapsName), grid, gridLabels(m_model, layer));
        m_maps[layer]->addMap(quantity, values);
    });
}

void WaveFolder::addInundation(std::size_t layer, wave::Inundation inundation) {
    for (std::vector<wave::LonLat>& line : inundation.lines)
        for (wave::LonLat& point : line)
            point = m_frame.of(point);
    for (wave::RunUp& runUp : inundation.runUps)
        runUp.position = m_frame.of(runUp.position);
    m_writing.post(0, [this, layer, inundation = std::move(inundation)] {
        io::writeInundationLine(fileOf(layer, inundationName), *m_model.layers[layer].relief, inundation);
        io::writeRunUps(fileOf(layer, runUpsName), *m_model.layers[layer].relief, inundation);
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
    io::writeFile(path() / runReportName, describeWave(m_model, &summary));
    if (summary.status != "finished")
        return;
    // Without that, a power cut could take the checkpoint and the results too.
    if (m_resumable)
        m_results->synchronise();
    m_results->remove(checkpointName);
    m_results->dropNote(overwritingNote);
    m_results->finish();
}

fs::path stagingFolder(const ResultFolder& results) {
    return results.path() / ".repeat.partial";
}

void moveStagedResults(FileNames names, ResultFolder::Notes notes, ResultFolder& results) {
    spareUsersStyles(results.path(), names);
    std::ranges::partition(names, [](const fs::path& name) { return name != runReportName; });
    results.start(names, std::move(notes));
    std::error_code error;
    for (const fs::path& name : names)
        if (fs::rename(stagingFolder(results) / name, results.path() / name, error); error)
            throw io::cannotWrite(results.path() / name, error.value());
    results.finish();
}

void copyWaveResults(const fs::path& from, const fs::path& to, const WaveModel& model) {
    std::error_code error;
    if (fs::equivalent(from, to, error))
        return;
    const ResultFolder source(from, waveResults(), {});
    if (!source.holds(runReportName))
        throw InputError(fmt::format("The results are no longer in {}.", from.string()));
    const std::shared_ptr<ResultFolder> results = takeRunFolder(to, model, ResultFolder::Changed::Replace);
    FileNames names = source.files();
    spareUsersStyles(to, names);
    results->requireReplaceable(names);
    removeStaging(*results);
    try {
        for (const fs::path& name : names) {
            const fs::path staged = stagingFolder(*results) / name;
            io::makeFolder(staged.parent_path());
            errno = 0;
            if (fs::copy_file(from / name, staged, error); error)
                throw io::cannotWrite(to / name, error.message());
        }
        moveStagedResults(names, source.notes(), *results);
    } catch (...) {
        removeStaging(*results);
        throw;
    }
    removeStaging(*results);
}

} // namespace lamina
