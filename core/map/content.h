#pragma once

#include "core/wave/setup/model.h"

namespace lamina {

/// What a map shows: the sea surface, or a product. Its values are those of a field of the solver.
struct MapContent {
    /// What the values are, in a map of an ensemble that has no field's unit.
    enum class Measure { Field, Probability, AnnualRate, Member };

    std::optional<wave::Product> product;
    WaveField field = WaveField::Surface;
    int threshold = 0; ///< Of an arrival.
    std::string title = "Wave";
    Measure measure = Measure::Field;

    [[nodiscard]] bool coversSea() const { return !product || infoOf(*product).cover != wave::ProductInfo::Land; }
    [[nodiscard]] bool coversLand() const { return !product || infoOf(*product).cover != wave::ProductInfo::Sea; }
    /// Its files and legends have the field's negative.
    [[nodiscard]] bool isNegated() const { return product && infoOf(*product).negated; }
    bool operator==(const MapContent&) const = default;
};

/// For an arrival, that of the first threshold.
MapContent mapContent(wave::Product product);

/// Of an ensemble's map, from its name and unit, which is all that a folder tells.
MapContent ensembleMapContent(const std::string& name, const std::string& description, const std::string& unit);

/// The wave, then every product, whether or not the model makes it.
std::vector<MapContent> mapContents(const WaveModel& model);

/// Why no layer of the model has it, as a sentence; empty if one does.
std::string whyNotMade(const WaveModel& model, const MapContent& content);

} // namespace lamina
