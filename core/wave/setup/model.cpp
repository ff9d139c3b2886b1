#include "core/wave/setup/model.h"

#include <algorithm>
#include <cmath>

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

double WaveModel::recordZero(std::size_t gauge, double seconds) const {
    if (gauge >= groundRises.size() || !scenario.gauges[gauge].movesWithGround)
        return 0;
    const std::vector<wave::Sample>& corners = groundRises[gauge];
    const auto next = std::ranges::upper_bound(corners, seconds, {}, &wave::Sample::seconds);
    if (next == corners.begin())
        return 0;
    const wave::Sample& last = next[-1];
    if (next == corners.end())
        return last.metres;
    return std::lerp(last.metres, next->metres, (seconds - last.seconds) / (next->seconds - last.seconds));
}

} // namespace lamina
