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

std::vector<float> readMap(wave::Simulation& simulation, const WaveModel& model, std::size_t layer,
                           const WaveMap& map) {
    std::vector<float> values = simulation.read(layer, map.field, map.threshold);
    const ProductInfo& info = infoOf(map.product);
    if (info.cover == ProductInfo::Everywhere && !info.negated)
        return values;
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
        if (info.cover == (model.isLand(layer, cell) ? ProductInfo::Sea : ProductInfo::Land))
            values[cell] = std::nanf("");
        else if (info.negated)
            values[cell] = values[cell] >= 0 ? 0 : -values[cell];
    }
    return values;
}

} // namespace lamina
