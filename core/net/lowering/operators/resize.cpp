#include "core/net/lowering/operator.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace lamina::net {
namespace {

struct Stretch {
    std::size_t axis = 0;
    std::int64_t from = 1;
    std::int64_t to = 1;
    double scale = 1;
    double roiStart = 0;
    double roiEnd = 1;
};

std::vector<float> listInput(const Call& call, std::size_t index) {
    return call.hasInput(index) ? call.b.floatsOf(call.constant(index)) : std::vector<float>{};
}

void keepAspectRatio(std::vector<Stretch>& stretches, const std::string& policy) {
    if (policy == "stretch" || stretches.empty())
        return;
    const auto [smallest, largest] = std::ranges::minmax(stretches, {}, &Stretch::scale);
    for (Stretch& stretch : stretches) {
        stretch.scale = policy == "not_larger" ? smallest.scale : largest.scale;
        stretch.to = std::llround(stretch.scale * double(stretch.from));
    }
}

std::vector<Stretch> readStretches(const Call& call) {
    const Shape shape = call.shape(0);
    const bool modern = call.opset >= 11 && call.node.op == "Resize";
    const auto scales = call.attribute("scales", listInput(call, modern ? 2 : 1));
    const Shape sizes = call.integers("sizes", 3);
    const bool crops = call.text("coordinate_transformation_mode", "") == "tf_crop_and_resize";
    const auto roi = crops ? listInput(call, 1) : std::vector<float>{};
    Shape axes(shape.size());
    std::iota(axes.begin(), axes.end(), 0);
    axes = call.integers("axes", axes);
    require((sizes.empty() ? scales.size() : sizes.size()) == axes.size(), "it needs a scale or a size for each axis");
    require(!crops || roi.size() == 2 * axes.size(), "it needs a region with two numbers for each axis");

    std::vector<Stretch> stretches;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        Stretch s{resolveAxis(axes[i], shape.size())};
        s.from = shape[s.axis];
        if (crops)
            std::tie(s.roiStart, s.roiEnd) = std::pair(roi[i], roi[i + axes.size()]);
        if (sizes.empty()) {
            s.scale = scales[i];
            require(s.scale > 0 && s.scale < 1e6, "a scale is out of range");
            s.to = static_cast<std::int64_t>(float(s.from) * scales[i]);
        } else {
            const bool batchWrittenIn = s.axis == 0 && s.from == call.batch.actual && sizes[i] == call.batch.exported;
            s.to = batchWrittenIn ? s.from : sizes[i];
            s.scale = double(s.to) / double(s.from);
        }
        require(s.from > 0 && s.to > 0, "its input or output is empty");
        checkShape({s.to});
        stretches.push_back(s);
    }
    if (!sizes.empty())
        keepAspectRatio(stretches, call.text("keep_aspect_ratio_policy", "stretch"));
    return stretches;
}

/// Where each output cell lies in the input.
std::vector<double> sourcePositions(const Call& call, const Stretch& s) {
    const std::string mode = call.text("coordinate_transformation_mode", call.opset < 11 ? "asymmetric" : "half_pixel");
    const double last = double(s.from - 1);
    const double exactLength = s.scale * double(s.from);
    const auto position = [&](double i) {
        const double fraction = s.to > 1 ? i / double(s.to - 1) : 0;
        if (mode == "half_pixel")
            return (i + 0.5) / s.scale - 0.5;
        if (mode == "half_pixel_symmetric")
            return double(s.from) / 2 * (1 - double(s.to) / exactLength) + (i + 0.5) / s.scale - 0.5;
        if (mode == "pytorch_half_pixel")
            return s.to > 1 ? (i + 0.5) / s.scale - 0.5 : 0;
        if (mode == "align_corners")
            return s.to > 1 ? i * last / double(s.to - 1) : 0;
        if (mode == "tf_half_pixel_for_nn")
            return (i + 0.5) / s.scale;
        if (mode == "tf_crop_and_resize")
            return last * (s.roiStart + (s.to > 1 ? fraction : 0.5) * (s.roiEnd - s.roiStart));
        require(mode == "asymmetric", "its coordinate mode is unknown");
        return i / s.scale;
    };
    checkRoom(double(s.to) * (sizeof(double) + 2 * sizeof(int)));
    std::vector<double> positions(s.to);
    for (std::size_t i = 0; i < positions.size(); ++i)
        positions[i] = std::clamp(position(double(i)), -1e9, 1e9);
    return positions;
}

std::vector<int> nearestCells(const Call& call, const Stretch& s, const std::vector<double>& positions) {
    const std::string mode = call.text("nearest_mode", call.opset >= 11 ? "round_prefer_floor"
                                                       : s.scale < 1    ? "ceil"
                                                                        : "floor");
    std::vector<int> cells;
    for (const double position : positions) {
        const auto at = static_cast<float>(position); // Ties fall as they do in single-precision runtimes.
        const float cell = mode == "floor"               ? std::floor(at)
                           : mode == "ceil"              ? std::ceil(at)
                           : mode == "round_prefer_ceil" ? std::floor(at + 0.5f)
                                                         : std::ceil(at - 0.5f);
        cells.push_back(static_cast<int>(std::clamp<double>(cell, 0, double(s.from - 1))));
    }
    return cells;
}

/// Keys's cubic convolution kernel.
double cubicWeight(double distance, double a) {
    if (distance <= 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

Interpolate interpolation(const Call& call, const Stretch& s, const std::vector<double>& positions, bool cubic) {
    const double narrowing = call.integer("antialias", 0) ? std::min(s.scale, 1.0) : 1;
    const int radius = static_cast<int>(std::min(std::ceil((cubic ? 2 : 1) / narrowing), 1e9));
    const double a = call.real("cubic_coeff_a", -0.75f);
    const bool excludeOutside = call.integer("exclude_outside", 0) != 0;
    checkRoom(2.0 * radius * double(positions.size()) * 2 * (sizeof(int) + sizeof(float)));
    Interpolate op{s.axis, 2 * radius};
    for (const double position : positions) {
        double total = 0;
        for (int tap = 0; tap < op.taps; ++tap) {
            const double cell = std::floor(position) - radius + 1 + tap;
            const double inside = std::clamp(cell, 0.0, double(s.from - 1));
            const double distance = std::abs(cell - position) * narrowing;
            const double weight = cubic ? cubicWeight(distance, a) : std::max(1 - distance, 0.0);
            op.indices.push_back(static_cast<int>(inside));
            op.weights.push_back(excludeOutside && cell != inside ? 0 : static_cast<float>(weight));
            total += op.weights.back();
        }
        std::for_each(op.weights.end() - op.taps, op.weights.end(),
                      [&](float& w) { w = static_cast<float>(w / total); });
    }
    return op;
}

Outputs resize(Call& call) {
    Builder& b = call.b;
    const std::string mode = call.text("mode", "nearest");
    const bool crops = call.text("coordinate_transformation_mode", "") == "tf_crop_and_resize";
    const ElementType type = b.type(call.input(0));
    const bool rounds = mode != "nearest" && !isFloat(type);
    if (!isFloat(type) && call.real("extrapolation_value", 0) != 0)
        throw Unsupported("of integers with a value for what lies outside");
    ValueId x = rounds ? b.cast(call.input(0), ElementType::Float32) : call.input(0);
    std::map<std::size_t, std::vector<int>> picks;
    // The last axis first, so that the pass that writes the most has long rows to work along.
    const std::vector<Stretch> stretches = readStretches(call);
    for (const Stretch& s : stretches | std::views::reverse) {
        if (s.from == s.to && s.scale == 1 && s.roiStart == 0 && s.roiEnd == 1)
            continue;
        const std::vector<double> positions = sourcePositions(call, s);
        if (mode == "nearest") {
            picks[s.axis] = nearestCells(call, s, positions);
        } else {
            Shape shape = b.shape(x);
            shape[s.axis] = s.to;
            x = b.emit(interpolation(call, s, positions, mode == "cubic"), {x}, shape);
            picks[s.axis] = indexRange(0, s.to);
        }
        for (std::size_t i = 0; crops && i < positions.size(); ++i)
            if (positions[i] < 0 || positions[i] > double(s.from - 1))
                picks[s.axis][i] = -1;
    }
    if (rounds) {
        const auto [bits, isSigned] = integerTypeOf(type);
        const float range = std::ldexp(1.f, bits - isSigned);
        x = b.cast(b.apply({FnClip, isSigned ? -range : 0, range - 1}, b.apply({FnRound}, x)), type);
    }
    return {b.gather(x, picks, call.real("extrapolation_value", 0))};
}

} // namespace

void addResizeOperators(Operators& table) {
    table["Resize"] = resize;
    table["Upsample"] = resize;
}

} // namespace lamina::net
