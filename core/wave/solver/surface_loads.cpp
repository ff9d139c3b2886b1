#include "core/wave/solver/surface_loads.h"

#include "core/wave/solver/running_layer.h"
#include "core/wave/source/elastic_loading.h"
#include "core/wave/source/load_map.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <mutex>
#include <ranges>

namespace lamina::wave {
namespace {

/// Between pushes. A quarter of it changes traces across the Pacific by 0.3%.
constexpr double loadingSeconds = 120;
constexpr double widestSquare = 32;

/// At most so many, and such that they do not cut passes short.
int wholePasses(double steps) {
    const auto most = static_cast<unsigned>(std::clamp(steps, 1.0, 1024.0));
    const unsigned pass = most >= 2 * deepestPass ? deepestPass : std::min(std::bit_floor(most), deepestPass / 2U);
    return static_cast<int>(most / pass * pass);
}

/// In the order of Push::beyond.
std::vector<EdgePoint> edgePoints(const InitialState& layer, const Grid& map) {
    const Grid& grid = layer.grid;
    std::vector<EdgePoint> points;
    const auto add = [&](double column, double row, Cell out) {
        const Cell cell{std::clamp(static_cast<int>(std::lround(column)), 0, grid.nx - 1),
                        std::clamp(static_cast<int>(std::lround(row)), 0, grid.ny - 1)};
        points.push_back({{grid.lon(column), grid.lat(row)},
                          {grid.lon(column + out.i), grid.lat(row + out.j)},
                          out.i != 0 ? cellWidth(grid, cell.j) : cellHeight(grid),
                          std::fmax(layer.depth[grid.index(cell)], 1e-3)});
    };
    for (const int out : {-1, 1})
        for (int j = 0; j < map.ny; ++j)
            add(out < 0 ? 0 : grid.nx - 1, (map.lat(j) - grid.south) / grid.cellLat, {out, 0});
    for (const int out : {-1, 1})
        for (int i = 0; i < map.nx; ++i)
            add((map.lon(i) - grid.west) / grid.cellLon, out < 0 ? 0 : grid.ny - 1, {0, out});
    return points;
}

/// The members of an ensemble that run together share one.
std::shared_ptr<const MapFilter> sharedFilter(const Grid& map, const std::vector<Water>& waters) {
    static std::mutex mutex;
    static std::pair<Grid, std::vector<Water>> key;
    static std::weak_ptr<const MapFilter> latest;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<const MapFilter> filter = latest.lock();
    if (!filter || key != std::pair(map, waters)) {
        latest = filter = std::make_shared<MapFilter>(loadingFilter(map, waters));
        key = {map, waters};
    }
    return filter;
}

} // namespace

int SurfaceLoads::stepsOf(const Setup& setup, Load load) {
    if (load == Load::Loading)
        return setup.loading ? std::max(wholePasses(loadingSeconds / setup.stepSeconds + 1e-6), deepestPass) : 0;
    const double waveSpeed = cellHeight(setup.grid(0)) / setup.layers[0].limit.seconds / 2;
    return setup.air ? wholePasses(setup.air->longestPause(waveSpeed) / setup.stepSeconds) : 0;
}

SurfaceLoads::SurfaceLoads(const Setup& setup)
    : m_stepSeconds(setup.stepSeconds), m_airSteps(stepsOf(setup, Load::Air)),
      m_loadingSteps(stepsOf(setup, Load::Loading)), m_air(setup.air) {
    if (m_air)
        m_forcedWaves = m_air->forcedWaves(edgePoints(*setup.layers[0].initial, m_air->map()));
    if (!setup.loading)
        return;
    const Grid map = setup.loadingMap();
    m_loadingCells = map.size();
    const int exponent = std::ilogb(4 * std::max(setup.amplitude(), 1e-6F)) - 23;
    std::vector<Water> waters;
    for (std::size_t layer = 0; layer < setup.layers.size(); ++layer) {
        const Grid& grid = setup.grid(layer);
        if (layer > 0 && grid.nx * grid.cellLon < map.cellLon && grid.ny * grid.cellLat < map.cellLat)
            continue; // Its water weighs too little.
        const auto stride = static_cast<int>(std::min(std::round(map.cellLat / grid.cellLat), widestSquare));
        const float quantum = std::ldexp(1.0F, exponent + std::ilogb(stride * stride));
        m_squares[layer] = {.window = grid.whole(), .stride = stride, .quantum = quantum};
        waters.push_back({squaresOf(grid, stride), quantum / m_squares[0].quantum / (1.0 * stride * stride)});
    }
    m_loading = sharedFilter(map, waters);
}

std::vector<float> SurfaceLoads::beyondAt(int step) const {
    const std::vector<ForcedWave> now = m_forcedWaves(step * m_stepSeconds);
    const std::vector<ForcedWave> later = m_forcedWaves((step + m_airSteps / 2.0) * m_stepSeconds);
    std::vector<float> values(3 * now.size());
    for (std::size_t point = 0; point < now.size(); ++point) {
        values[point] = static_cast<float>(later[point].head - later[point].pressure);
        values[now.size() + point] = static_cast<float>(later[point].outflow);
        values[2 * now.size() + point] = static_cast<float>(now[point].head);
    }
    return values;
}

void SurfaceLoads::pushLoading(float seconds, std::span<const std::unique_ptr<RunningLayer>> layers) const {
    const WaveView& first = m_squares.at(0);
    Weighing weighing{first.stride, first.quantum, -seconds * first.quantum}; // Negative, since water flows to a load.
    for (const auto& nest : m_squares | std::views::drop(1)) {
        std::vector<float>& sums = weighing.otherSums;
        const WaveView& view = nest.second;
        sums.resize(sums.size() + view.size());
        layers[nest.first]->with([&](WaveStage& stage) { stage.read(view, std::span(sums).last(view.size())); });
    }
    Push push{Load::Loading, std::vector<float>(layers.size() > 1 ? m_loadingCells : 0), weighing.scale};
    layers[0]->with([&](WaveStage& stage) { stage.pushLoading(weighing, push.values); });
    for (const std::unique_ptr<RunningLayer>& layer : layers.subspan(1))
        layer->with([&](WaveStage& stage) { stage.push(push); });
}

int SurfaceLoads::push(int step, std::span<const std::unique_ptr<RunningLayer>> layers) const {
    int left = INT_MAX;
    // Each push stands for the time halfway to those before and after it.
    const auto secondsDue = [&](int steps) {
        if (steps == 0)
            return 0.0F;
        left = std::min(left, steps - step % steps);
        return step % steps != 0 ? 0 : static_cast<float>(steps * m_stepSeconds * (step == 0 ? 0.5 : 1));
    };
    if (const float seconds = secondsDue(m_airSteps); seconds > 0) {
        const Push push{Load::Air, m_air->onMap(step * m_stepSeconds), seconds, beyondAt(step)};
        for (const std::unique_ptr<RunningLayer>& layer : layers)
            layer->with([&](WaveStage& stage) { stage.push(push); });
    }
    if (const float seconds = secondsDue(m_loadingSteps); seconds > 0)
        pushLoading(seconds, layers);
    return left;
}

} // namespace lamina::wave
