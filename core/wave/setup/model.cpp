#include "core/wave/setup/model.h"

namespace lamina {

std::string WaveModel::title() const {
    if (!scenario.title.empty())
        return scenario.title;
    return (scenario.file.empty() ? scenario.layers.front().bathymetry.file : scenario.file).stem();
}

std::vector<bool> WaveModel::cellsUnderNests(std::size_t layer) const {
    std::vector<bool> covered(grid(layer).size());
    for (const wave::LayerSetup& other : setup.layers)
        if (other.nest && other.nest->parent == static_cast<int>(layer))
            for (int j = 0; j < other.nest->window.ny; ++j) {
                const std::size_t first = grid(layer).index({other.nest->window.i, other.nest->window.j + j});
                std::fill_n(covered.begin() + static_cast<std::ptrdiff_t>(first), other.nest->window.nx, true);
            }
    return covered;
}

std::size_t WaveModel::finestLayerAt(wave::LonLat point) const {
    std::size_t layer = layers.size() - 1;
    while (layer > 0 && !contains(grid(layer), point))
        --layer;
    return layer;
}

} // namespace lamina
