#include "core/map/value_range.h"

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

constexpr std::size_t mostSampled = 50'000;
constexpr std::size_t strayCells = 3;
/// Far ahead of a wave, cells hold ever smaller numbers, which say nothing about it.
constexpr float negligibleShare = 1e-3F;

bool isAllLand(const WaveModel& model, std::size_t layer, const WaveView& view, int x, int y) {
    const CellWindow& window = view.window;
    for (int j = y * view.stride; j < std::min((y + 1) * view.stride, window.ny); ++j)
        for (int i = x * view.stride; i < std::min((x + 1) * view.stride, window.nx); ++i)
            if (!model.isLand(layer, model.grid(layer).index({window.i + i, window.j + j})))
                return false;
    return true;
}

} // namespace

ValueRange rangeOf(std::span<const float> values, bool negated) {
    // Positive floats are in the order of their bits, and whole numbers let the compiler use vectors.
    constexpr std::int32_t infinite = 0x7f800000;
    const std::int32_t sign = negated ? INT32_MIN : 0;
    std::size_t count = 0;
    std::int32_t least = infinite;
    std::int32_t most = 0;
    for (const float value : values) {
        const std::int32_t bits = std::bit_cast<std::int32_t>(value) ^ sign;
        const std::int32_t counts = -static_cast<std::int32_t>((bits > 0) & (bits < infinite));
        count += counts & 1;
        least = std::min(least, (bits & counts) | (infinite & ~counts));
        most = std::max(most, bits & counts);
    }
    if (count == 0)
        return {};
    ValueRange range{.lowest = std::bit_cast<float>(least), .highest = std::bit_cast<float>(most)};

    // By the golden ratio: even steps might keep to one column of the map.
    const std::size_t stride = 1 + count / mostSampled;
    std::vector<float> sample;
    for (std::size_t first = 0, turn = 0; first < values.size(); first += stride, turn += 0x9e3779b97f4a7c15) {
        const float value = values[std::min(first + ((turn >> 32) * stride >> 32), values.size() - 1)];
        if (const float own = negated ? -value : value; own > 0 && own <= range.highest)
            sample.push_back(own);
    }
    if (sample.empty())
        sample.push_back(range.highest);
    const auto nth = [&](std::size_t place) {
        std::ranges::nth_element(sample, sample.begin() + static_cast<std::ptrdiff_t>(place));
        return sample[place];
    };
    range.high = nth(sample.size() - 1 - std::max(sample.size() / 1000, std::min(sample.size() / 10, strayCells)));
    std::erase_if(sample, [&](float value) { return value < negligibleShare * range.high; });
    range.low = nth(sample.size() / 30);
    return range;
}

LayerRanges rangesOf(const LayerFields& fields, const MapContent& content) {
    LayerRanges ranges;
    for (const FieldPyramid& field : fields)
        ranges.push_back(rangeOf(field.patch(1).values, content.isNegated()));
    return ranges;
}

ValueRange rangeOfView(const WaveModel& model, std::size_t layer, const FieldPatch& patch, const MapContent& content) {
    if (content.coversSea())
        return rangeOf(patch.values, content.isNegated());
    std::vector<float> ashore;
    for (int y = 0; y < patch.view.height(); ++y)
        for (int x = 0; x < patch.view.width(); ++x)
            if (const float value = patch.values[static_cast<std::size_t>(y) * patch.view.width() + x];
                value > 0 && isAllLand(model, layer, patch.view, x, y))
                ashore.push_back(value);
    return rangeOf(ashore, content.isNegated());
}

} // namespace lamina
