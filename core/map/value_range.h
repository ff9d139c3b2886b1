#pragma once

#include "core/map/content.h"
#include "core/map/field_patch.h"

namespace lamina {

/// Where the values of a map lie that are above zero, in the unit of its file. All are zero if it has none.
struct ValueRange {
    float lowest = 0;
    float low = 0;  ///< One in thirty is lower, of those that are not negligible beside `high`.
    float high = 0; ///< Only a few stray cells are higher: one in a thousand, or three.
    float highest = 0;

    [[nodiscard]] bool empty() const { return !(highest > 0); }
    bool operator==(const ValueRange&) const = default;
};

/// By layer.
using LayerRanges = std::vector<ValueRange>;

/// Of a map as its file has it or, with `negated`, of its negative.
ValueRange rangeOf(std::span<const float> values, bool negated = false);

/// Of whole maps, with values as the solver's field has them.
LayerRanges rangesOf(const LayerFields& fields, const MapContent& content);

/// Of a view of the solver's own field, which also has values where the product has no meaning.
ValueRange rangeOfView(const WaveModel& model, std::size_t layer, const FieldPatch& patch, const MapContent& content);

} // namespace lamina
