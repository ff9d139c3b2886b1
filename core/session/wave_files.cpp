#include "core/session/wave_files.h"

#include "core/io/fault_table.h"
#include "core/io/files.h"
#include "core/io/grid_source.h"
#include "core/io/scenario_file.h"
#include "core/session/wave_model.h"

namespace lamina {

WaveFileKind waveFileKind(const std::filesystem::path& file) {
    const std::string extension = io::extensionOf(file);
    if (extension == ".toml")
        return WaveFileKind::Scenario;
    if (std::set<std::string>{".nc", ".nc4", ".cdf", ".grd", ".asc", ".xyz", ".tt2", ".tt3"}.contains(extension) ||
        io::isGeoTiff(file))
        return WaveFileKind::Grid;
    return io::looksLikeFaultTable(file) ? WaveFileKind::FaultModel : WaveFileKind::Unknown;
}

wave::Scenario openAsScenario(const std::filesystem::path& file) {
    return waveFileKind(file) == WaveFileKind::Scenario ? io::readScenario(file) : scenarioOver(file);
}

} // namespace lamina
