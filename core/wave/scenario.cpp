#include "core/wave/scenario.h"

namespace lamina::wave {

std::vector<std::filesystem::path> Scenario::inputs() const {
    std::vector<std::filesystem::path> files{source.faultTable, source.surface};
    for (const FloorFrame& frame : source.seaFloor)
        files.push_back(frame.uplift);
    if (source.waveMaker)
        files.push_back(source.waveMaker->series);
    for (const Layer& layer : layers)
        files.insert(files.end(), {layer.bathymetry.file, layer.manningGrid});
    for (const Gauge& gauge : gauges)
        files.push_back(gauge.observed);
    std::erase(files, std::filesystem::path());
    return files;
}

} // namespace lamina::wave
