#include "core/map/content.h"

#include "core/map/products.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina {

MapContent mapContent(wave::Product product) {
    return {product, infoOf(product).field, 0, infoOf(product).title};
}

MapContent ensembleMapContent(const std::string& name, const std::string& description, const std::string& unit) {
    using enum MapContent::Measure;
    MapContent content = mapContent(name == "flood_probability" ? wave::Product::FlowDepth : wave::Product::MaxHeight);
    for (const wave::ProductInfo& info : wave::allProducts)
        if (!info.file.empty() && name.starts_with(info.file))
            content = mapContent(info.product);
    content.title = description;
    content.measure = unit == "1" ? Probability : unit == "yr-1" ? AnnualRate : unit.empty() ? Member : Field;
    return content;
}

std::vector<MapContent> mapContents(const WaveModel& model) {
    std::vector<MapContent> contents(1);
    const std::vector<double>& thresholds = model.scenario.arrivalThresholdsMetres;
    for (const wave::ProductInfo& info : wave::allProducts) {
        contents.push_back(mapContent(info.product));
        for (int index = 1; info.product == wave::Product::Arrival && index < std::ssize(thresholds); ++index)
            contents.push_back({info.product, info.field, index, fmt::format("Arrival of {} m", thresholds[index])});
    }
    return contents;
}

std::string whyNotMade(const WaveModel& model, const MapContent& content) {
    bool wetsAndDries = false;
    bool made = !content.product;
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer) {
        wetsAndDries = wetsAndDries || model.wetsAndDries(layer);
        made = made || std::ranges::count(mapsOf(model, layer), content.field, &WaveMap::field) > 0;
    }
    if (!content.coversSea() && !wetsAndDries)
        return "Only a nonlinear layer floods land.";
    return made ? "" : content.title + " is not among the scenario's products.";
}

} // namespace lamina
