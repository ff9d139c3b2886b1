#include "core/session/wave_comcot_output.h"

#include "core/io/fortran_text.h"
#include "core/io/pending_file.h"
#include "kernels/api/host.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina {
namespace {

using namespace wave;

bool isNumbered(const Layer& layer) {
    return layer.name.size() == 7 && layer.name.starts_with("layer") &&
           layer.name.find_first_not_of("0123456789", 5) == std::string::npos;
}

} // namespace

bool isComcotOutput(const std::filesystem::path& file) {
    constexpr std::array starts{"layer", "z_", "m_", "n_", "zmax_", "zmin_", "ts_record", "time.", "ini_surface."};
    const std::string name = file.filename();
    return file.extension() == ".dat" &&
           std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

ComcotOutput::ComcotOutput(const std::filesystem::path& runFolder, const WaveModel& model)
    : m_folder(runFolder / comcotFolderName), m_model(model), m_levels(model.setup.gauges.size()),
      m_writing(hostMemoryBytes() / 16) {
    io::makeResultFolder(runFolder, comcotFolderName);
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
        const Grid& grid = model.grid(layer);
        std::vector<double> xs;
        for (int i = 0; i < grid.nx; ++i)
            xs.push_back(grid.lon(i));
        std::vector<double> ys;
        for (int j = 0; j < grid.ny; ++j)
            ys.push_back(grid.lat(j));
        std::vector<float> depths = model.layers[layer].relief->elevation;
        for (float& metres : depths)
            metres = static_cast<float>(model.scenario.tideMetres) - metres;
        write(fmt::format("layer{}_x.dat", numberOf(layer)), std::move(xs), 1, 17, 6);
        write(fmt::format("layer{}_y.dat", numberOf(layer)), std::move(ys), 1, 17, 6);
        write(fmt::format("layer{}.dat", numberOf(layer)), std::move(depths), 1, 12, 4);
    }
    write("ini_surface.dat", model.setup.layers[0].basin->uplift, 15, 8, 3, model.grid().nx);
}

template <class Value>
void ComcotOutput::write(const std::string& name, std::vector<Value> values, int perLine, int width, int decimals,
                         int columns) {
    const std::size_t bytes = values.size() * sizeof(Value);
    m_writing.post(bytes, [=, file = m_folder / name, values = std::move(values)] {
        io::writeFortranText<Value>(file, values, {perLine, width, decimals}, columns);
    });
}

/// Those of a COMCOT project keep their IDs, which may have gaps.
std::string ComcotOutput::numberOf(std::size_t layer) const {
    const std::vector<Layer>& layers = m_model.scenario.layers;
    return std::ranges::all_of(layers, isNumbered) ? layers[layer].name.substr(5) : fmt::format("{:02}", layer + 1);
}

void ComcotOutput::addGauges(const GaugeRows& rows) {
    auto metres = rows.metres.begin();
    for (int step = rows.firstStep; step < rows.firstStep + rows.steps; ++step) {
        m_seconds.push_back(step * m_model.setup.stepSeconds);
        for (std::vector<float>& levels : m_levels)
            levels.push_back(*metres++);
    }
}

void ComcotOutput::addSnapshot(Simulation& simulation) {
    for (std::size_t layer = 0; layer < m_model.layers.size(); ++layer) {
        const auto add = [&](char letter, WaveField field, int decimals) {
            write(fmt::format("{}_{}_{:06}.dat", letter, numberOf(layer), simulation.step()),
                  simulation.read(layer, field), 15, 9, decimals, m_model.grid(layer).nx);
        };
        const ComcotSnapshots wanted = m_model.scenario.layers[layer].comcotSnapshots;
        if (wanted != ComcotSnapshots::None)
            add('z', WaveField::Surface, 4);
        if (wanted == ComcotSnapshots::SurfaceAndFluxes) {
            add('m', WaveField::FluxEast, 3);
            add('n', WaveField::FluxNorth, 3);
        }
    }
}

void ComcotOutput::addExtremes(Simulation& simulation) {
    for (std::size_t layer = 0; layer < m_model.layers.size(); ++layer) {
        std::vector<float> highest = simulation.read(layer, WaveField::MaxHeight);
        std::vector<float> lowest = simulation.read(layer, WaveField::MinHeight);
        for (float& metres : highest)
            metres = std::max(metres, 0.0F);
        for (float& metres : lowest)
            metres = std::min(metres, 0.0F);
        write(fmt::format("zmax_layer{}.dat", numberOf(layer)), std::move(highest), 15, 9, 4, m_model.grid(layer).nx);
        write(fmt::format("zmin_layer{}.dat", numberOf(layer)), std::move(lowest), 15, 9, 4, m_model.grid(layer).nx);
    }
}

void ComcotOutput::finish() {
    for (std::size_t gauge = 0; gauge < m_levels.size(); ++gauge)
        write(fmt::format("ts_record{:04}.dat", gauge + 1), std::move(m_levels[gauge]), 1, 10, 5);
    if (!m_levels.empty())
        write("time.dat", std::move(m_seconds), 1, 17, 6);
    m_writing.drain();
}

} // namespace lamina
