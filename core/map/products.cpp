#include "core/map/products.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {

using wave::Product;
using wave::ProductInfo;

std::vector<WaveMap> mapsOf(const WaveModel& model, std::size_t layer) {
    std::vector<WaveMap> maps;
    const std::vector<double>& thresholds = model.scenario.arrivalThresholdsMetres;
    for (const ProductInfo& info : wave::allProducts) {
        const bool asked = info.alwaysMade || model.scenario.products.contains(info.product);
        if (asked && !info.file.empty() && (model.wetsAndDries(layer) || info.cover != ProductInfo::Land))
            maps.push_back({info.product, info.field, {std::string(info.file), info.description, info.fileUnit}});
        for (int index = 1; info.product == Product::Arrival && index < std::ssize(thresholds); ++index)
            maps.push_back({info.product,
                            info.field,
                            {fmt::format("{}_{}m", info.file, thresholds[index]),
                             fmt::format("{} of {} m", info.description, thresholds[index]), info.fileUnit},
                            index});
    }
    std::ranges::stable_sort(maps, {}, &WaveMap::product);
    return maps;
}

io::GridLabels gridLabels(const WaveModel& model, std::size_t layer) {
    return {model.layers[layer].relief->crs, model.title(), model.scenario.originUtcSeconds,
            fmt::format("Levels are above still water, which is at {:g} m on the relief's datum and does not move with "
                        "the ground.",
                        model.scenario.tideMetres)};
}

Tracking trackingFor(const WaveModel& model) {
    const std::vector<double>& thresholds = model.scenario.arrivalThresholdsMetres;
    Tracking tracking{{thresholds.begin(), thresholds.end()}, {}, static_cast<float>(model.scenario.wetDepthMetres)};
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        for (const WaveMap& map : mapsOf(model, layer))
            if (!infoOf(map.product).alwaysMade && std::ranges::count(tracking.products, map.field) == 0)
                tracking.products.push_back(map.field);
    return tracking;
}

std::vector<float> coverMap(const WaveModel& model, std::size_t layer, ProductInfo::Cover cover,
                            const std::function<std::vector<float>(std::size_t)>& ownValues) {
    const Grid& grid = model.grid(layer);
    const bool hasOwn = cover != ProductInfo::Land || model.wetsAndDries(layer);
    std::vector<float> values = hasOwn ? ownValues(layer) : std::vector(grid.size(), std::nanf(""));
    for (std::size_t cell = 0; cell < values.size(); ++cell)
        if (cover == (model.isLand(layer, cell) ? ProductInfo::Sea : ProductInfo::Land))
            values[cell] = std::nanf("");
    for (std::size_t index = layer + 1; index < model.layers.size(); ++index) {
        const wave::Nest& nest = *model.setup.layers[index].nest;
        if (nest.parent != static_cast<int>(layer))
            continue;
        const std::vector<float> finer = coverMap(model, index, cover, ownValues);
        const Grid& cells = model.grid(index);
        for (int j = 0; j < cells.ny; ++j)
            for (int i = 0; i < cells.nx; ++i) {
                float& value = values[grid.index({nest.window.i + i / nest.ratio, nest.window.j + j / nest.ratio})];
                const float own = finer[cells.index({i, j})];
                value = i % nest.ratio == 0 && j % nest.ratio == 0 ? own : std::fmax(value, own);
            }
    }
    return values;
}

std::vector<float> readMap(wave::Simulation& simulation, const WaveModel& model, std::size_t layer,
                           const WaveMap& map) {
    const ProductInfo& info = infoOf(map.product);
    const auto read = [&](std::size_t index) {
        std::vector<float> values = simulation.read(index, map.field, map.threshold);
        if (info.negated)
            for (float& value : values)
                value = value >= 0 ? 0 : -value;
        return values;
    };
    return info.cover == ProductInfo::Everywhere ? read(layer) : coverMap(model, layer, info.cover, read);
}

} // namespace lamina
