#include "core/wave/solver/surface_loads.h"

#include "core/wave/solver/running_layer.h"

#include <algorithm>
#include <bit>
#include <climits>

namespace lamina::wave {
namespace {

/// Between pushes. A quarter of it changes traces across the Pacific by 0.3%.
constexpr double loadingSeconds = 120;
constexpr double widestSquare = 32;

/// At most so many, and such that they do not cut passes short.
int wholePasses(double steps) {
    const auto most = static_cast<unsigned>(std::clamp(steps, 1.0, 1024.0));
    return static_cast<int>(most >= deepestPass ? most / deepestPass * deepestPass : std::bit_floor(most));
}

} // namespace

SurfaceLoads::SurfaceLoads(const Setup& setup) : m_stepSeconds(setup.stepSeconds), m_air(setup.air) {
    if (m_air)
        m_airSteps = wholePasses(m_air->longestPause(cellHeight(setup.grid(0)) / setup.layers[0].limit.seconds / 2) /
                                 m_stepSeconds);
    if (!setup.loading)
        return;
    const Grid map = setup.loadMaps().back();
    m_loading.emplace(map);
    m_loadingCells = map.size();
    m_loadingSteps = std::max(wholePasses(loadingSeconds / m_stepSeconds), deepestPass);
    const float highest = 4 * std::max(setup.amplitude(), 1e-6F);
    for (std::size_t layer = 0; layer < setup.layers.size(); ++layer) {
        const Grid& grid = setup.grid(layer);
        if (layer > 0 && grid.nx * grid.cellLon < map.cellLon && grid.ny * grid.cellLat < map.cellLat)
            continue; // Its water weighs too little.
        const auto stride = static_cast<int>(std::min(std::round(map.cellLat / grid.cellLat), widestSquare));
        const float quantum = std::ldexp(1.0F, std::ilogb(highest * static_cast<float>(stride * stride)) - 23);
        m_weighings.push_back({layer,
                               {.window = grid.whole(), .stride = stride, .quantum = quantum},
                               MapTransfer(squaresOf(grid, stride), map)});
    }
}

std::vector<float> SurfaceLoads::loadingHead(std::span<const std::unique_ptr<RunningLayer>> layers) const {
    std::vector<float> volumes(m_loadingCells);
    for (const Weighing& weighing : m_weighings) {
        const WaveView& view = weighing.view;
        RunningLayer& layer = *layers[weighing.layer];
        std::vector<float> sums(view.size());
        layer.with([&](WaveStage& stage) { stage.read(view, sums); });
        for (int row = 0; row < view.height(); ++row) {
            const double area = cellWidth(layer.grid, (row + 0.5) * view.stride - 0.5) * cellHeight(layer.grid);
            const auto each = static_cast<float>(-view.quantum * area); // Negative, since water flows to a load.
            for (float& sum : std::span(sums).subspan(static_cast<std::size_t>(row) * view.width(), view.width()))
                sum *= each;
        }
        weighing.transfer.gather(sums, volumes);
    }
    return m_loading.value().responseTo(std::move(volumes));
}

int SurfaceLoads::push(int step, std::span<const std::unique_ptr<RunningLayer>> layers) const {
    int left = INT_MAX;
    const auto everySo = [&](int steps, int map, const auto& head) {
        left = std::min(left, steps - step % steps);
        if (step % steps != 0)
            return;
        std::vector<float> impulse = head();
        // Each push stands for the time halfway to those before and after it.
        const auto seconds = static_cast<float>(steps * m_stepSeconds * (step == 0 ? 0.5 : 1));
        for (float& metres : impulse)
            metres *= seconds;
        for (const std::unique_ptr<RunningLayer>& layer : layers)
            layer->with([&](WaveStage& stage) { stage.push(map, impulse); });
    };
    if (m_air)
        everySo(m_airSteps, 0, [&] { return m_air->onMap(step * m_stepSeconds); });
    if (m_loading)
        everySo(m_loadingSteps, m_air ? 1 : 0, [&] { return loadingHead(layers); });
    return left;
}

} // namespace lamina::wave
