#pragma once

#include "core/io/grid/writer.h"
#include "core/wave/setup/model.h"
#include "core/wave/solver/simulation.h"

namespace lamina {

/// One map of a layer's results. Its file is named as its quantity.
struct WaveMap {
    wave::Product product = wave::Product::MaxHeight;
    WaveField field = WaveField::MaxHeight;
    io::MapQuantity quantity;
    int threshold = 0; ///< Of an arrival.
};

/// Those that the scenario asks of a layer. Maps of flooding are only for layers that flood.
std::vector<WaveMap> mapsOf(const WaveModel& model, std::size_t layer);

io::GridLabels gridLabels(const WaveModel& model, std::size_t layer);

/// What the solver must record for the scenario's maps.
Tracking trackingFor(const WaveModel& model);

/// A map that is only of the land, or only of the sea. `ownValues` gives a layer's values, of which those of the wrong
/// ground become NaN. Under a nest, each cell takes the greatest that is left in the nest's, whatever its own ground.
std::vector<float> coverMap(const WaveModel& model, std::size_t layer, wave::ProductInfo::Cover cover,
                            const std::function<std::vector<float>(std::size_t layer)>& ownValues);

/// NaN where it has no meaning: for flooding at sea, and for drawdown on land.
std::vector<float> readMap(wave::Simulation& simulation, const WaveModel& model, std::size_t layer, const WaveMap& map);

} // namespace lamina
