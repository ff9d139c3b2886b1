#include "core/session/wave_folder.h"

#include "core/io/files.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <cmath>
#include <cstring>

namespace lamina {
namespace {

struct ResultFiles {
    std::filesystem::path gauges, snapshots, maxHeight, arrival, report;

    ResultFiles(const std::filesystem::path& folder, const WaveModel& model)
        : gauges(folder / "gauges.csv"), snapshots(folder / model.layer().name / "fields.nc"),
          maxHeight(folder / model.layer().name / "max_height.tif"),
          arrival(folder / model.layer().name / "arrival_s.tif"), report(folder / "run.json") {}

    /// In the order in which they are finished.
    [[nodiscard]] std::array<std::filesystem::path, 5> all() const {
        return {gauges, snapshots, maxHeight, arrival, report};
    }
};

void clearFolder(const std::filesystem::path& folder, const WaveModel& model) {
    std::vector<std::filesystem::path> inputs{model.layer().bathymetry.file, model.scenario.source.faultTable,
                                              model.scenario.source.surface};
    for (const wave::Gauge& gauge : model.scenario.gauges)
        inputs.push_back(gauge.observed);
    std::error_code ignored;
    const auto results = ResultFiles(folder, model).all();
    for (const std::filesystem::path& result : results)
        for (const std::filesystem::path& input : inputs)
            if (std::filesystem::equivalent(result, input, ignored))
                throw InputError(fmt::format("The results would replace {}, which is an input. Choose another folder.",
                                             input.string()));
    io::makeFolder(folder / model.layer().name);
    for (const std::filesystem::path& result : results)
        std::filesystem::remove(result, ignored);
}

} // namespace

WaveFolder::WaveFolder(std::filesystem::path folder, const WaveModel& model)
    : m_folder(std::move(folder)), m_model(model) {
    clearFolder(m_folder, model);
    m_gauges.open(ResultFiles(m_folder, model).gauges, std::ios::binary);
    m_gauges << "time_s";
    for (const wave::Gauge& gauge : model.scenario.gauges)
        m_gauges << ',' << io::csvText(gauge.name);
    m_gauges << '\n';
    checkGauges();
}

void WaveFolder::checkGauges() {
    if (!m_gauges)
        throw RunError(
            fmt::format("Cannot write {}: {}.", ResultFiles(m_folder, m_model).gauges.string(), std::strerror(errno)));
}

void WaveFolder::addGauges(const wave::GaugeRows& rows) {
    std::string text;
    auto metres = rows.metres.begin();
    for (int step = rows.firstStep; step < rows.firstStep + rows.steps; ++step) {
        fmt::format_to(std::back_inserter(text), "{:.10g}", step * m_model.stepSeconds);
        for (std::size_t gauge = 0; gauge < m_model.gauges.size(); ++gauge, ++metres) {
            text += ',';
            if (!std::isnan(*metres))
                fmt::format_to(std::back_inserter(text), "{}", *metres);
        }
        text += '\n';
    }
    m_gauges << text;
    checkGauges();
}

void WaveFolder::addSnapshot(double seconds, std::vector<float> surface) {
    if (m_writing.valid())
        m_writing.get();
    m_writing = std::async(std::launch::async, [this, seconds, surface = std::move(surface)] {
        if (!m_snapshots)
            m_snapshots.emplace(ResultFiles(m_folder, m_model).snapshots, m_model.basin->grid, m_model.basin->depth,
                                m_model.title());
        m_snapshots->append(seconds, surface);
    });
}

void WaveFolder::addMaps(const WaveFields& fields) {
    const ResultFiles files(m_folder, m_model);
    io::writeGeoTiff(files.maxHeight, m_model.basin->grid, fields.maxHeight, "Maximum height", "m");
    io::writeGeoTiff(files.arrival, m_model.basin->grid, fields.arrivalSeconds, "Arrival time", "s");
}

void WaveFolder::finish(const WaveSummary& summary) {
    if (m_writing.valid())
        m_writing.get();
    m_snapshots.reset();
    m_gauges.close();
    checkGauges();
    io::writeFile(ResultFiles(m_folder, m_model).report, describeWave(m_model, &summary));
}

void copyWaveResults(const std::filesystem::path& from, const std::filesystem::path& to, const WaveModel& model) {
    std::error_code error;
    if (std::filesystem::equivalent(from, to, error))
        return;
    clearFolder(to, model);
    for (const std::filesystem::path& file : ResultFiles(from, model).all()) {
        const std::filesystem::path copy = to / file.lexically_relative(from);
        if (std::filesystem::exists(file))
            io::writeAtomically(copy, [&](const std::filesystem::path& partial) {
                std::filesystem::copy_file(file, partial, std::filesystem::copy_options::overwrite_existing, error);
                if (error)
                    throw RunError(fmt::format("Cannot write {}: {}.", copy.string(), error.message()));
            });
    }
}

} // namespace lamina
