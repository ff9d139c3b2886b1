#include "core/net/lowering/operator.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace lamina::net {
namespace {

/// One spatial axis of a window.
struct Axis {
    std::int64_t size = 1;
    std::int64_t stride = 1;
    std::int64_t dilation = 1;
    std::int64_t before = 0;
    std::int64_t after = 0;

    [[nodiscard]] std::int64_t reach() const { return (size - 1) * dilation + 1; }

    /// An odd total leaves the extra cell at the end for SAME_UPPER, and at the start otherwise.
    void sharePadding(std::int64_t total, const std::string& autoPad) {
        total = std::max<std::int64_t>(total, 0);
        before = autoPad == "SAME_UPPER" ? total / 2 : total - total / 2;
        after = total - before;
    }
};

std::vector<Axis> readAxes(const Call& call, const Shape& input, const Shape& sizes) {
    const std::size_t count = sizes.size();
    require(input.size() == count + 2,
            fmt::format("a window of {} does not suit an input of {}", toString(sizes), toString(input)));
    if (count < 1 || count > 3)
        throw Unsupported(fmt::format("with {} spatial axes", count));
    const Shape strides = call.integers("strides", Shape(count, 1));
    const Shape dilations = call.integers("dilations", Shape(count, 1));
    const Shape pads =
        call.text("auto_pad", "") == "VALID" ? Shape(2 * count) : call.integers("pads", Shape(2 * count));
    require(strides.size() == count && dilations.size() == count && pads.size() == 2 * count,
            "its strides, dilations or pads do not match its window");
    std::vector<Axis> axes;
    for (std::size_t i = 0; i < count; ++i) {
        const Axis axis{sizes[i], strides[i], dilations[i], pads[i], pads[i + count]};
        require(std::min({axis.size, axis.stride, axis.dilation}) > 0 && std::min(axis.before, axis.after) >= 0 &&
                    std::max({axis.size, axis.stride, axis.dilation, axis.before, axis.after}) < (1 << 15),
                "its window, strides, dilations or pads are out of range");
        axes.push_back(axis);
    }
    return axes;
}

Window toWindow(std::vector<Axis> axes) {
    axes.insert(axes.begin(), 3 - axes.size(), Axis{});
    Window window{};
    for (int i = 0; i < 3; ++i) {
        window.size[i] = static_cast<int>(axes[i].size);
        window.stride[i] = static_cast<int>(axes[i].stride);
        window.dilation[i] = static_cast<int>(axes[i].dilation);
        window.padBefore[i] = static_cast<int>(axes[i].before);
        window.padAfter[i] = static_cast<int>(axes[i].after);
    }
    return window;
}

/// The one rule, for all devices, that turns `auto_pad` and `ceil_mode` into explicit pads and an output shape.
std::pair<Window, Shape> slide(const Call& call, Shape shape, const Shape& sizes) {
    std::vector<Axis> axes = readAxes(call, shape, sizes);
    const std::string autoPad = call.text("auto_pad", "");
    for (std::size_t i = 0; i < axes.size(); ++i) {
        Axis& axis = axes[i];
        const std::int64_t extent = shape[i + 2];
        if (autoPad.starts_with("SAME"))
            axis.sharePadding((extent - 1) / axis.stride * axis.stride + axis.reach() - extent, autoPad);
        const std::int64_t overhang = call.integer("ceil_mode", 0) ? axis.stride - 1 : 0;
        const std::int64_t travel = extent + axis.before + axis.after - axis.reach() + overhang;
        require(travel >= 0, fmt::format("its window of {} is larger than its input", toString(sizes)));
        shape[i + 2] = travel / axis.stride + 1;
        if (overhang > 0 && (shape[i + 2] - 1) * axis.stride >= extent + axis.before)
            --shape[i + 2]; // A window may not start past the input.
    }
    return {toWindow(axes), shape};
}

std::optional<ValueId> biasOf(const Call& call) {
    return call.hasInput(2) ? std::optional(call.constant(2)) : std::nullopt;
}

ValueId checkedBias(Builder& b, std::optional<ValueId> bias, std::int64_t channels) {
    return bias ? b.reshape(*bias, {channels}) : b.expand(b.scalar(0), {channels});
}

/// Turns transposed filters (input × output / groups × window) into those of a plain convolution that has a channel
/// for each output channel and each phase of the stride.
ValueId phaseFilters(Builder& b, ValueId weights, std::int64_t groups, const std::vector<Axis>& axes) {
    const Shape stored = b.shape(weights);
    std::map<std::size_t, std::vector<int>> picks;
    Shape split{groups, stored[0] / groups * stored[1]};
    Shape result{stored[1] * groups, stored[0] / groups};
    std::vector<std::size_t> phasesFirst{0, 1};
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const Axis& axis = axes[i];
        const std::int64_t taps = (axis.reach() - 1) / axis.stride + 1;
        checkRoom(double(axis.stride * taps) * 2 * sizeof(int));
        for (std::int64_t phase = 0; phase < axis.stride; ++phase) {
            for (std::int64_t tap = taps - 1; tap >= 0; --tap) {
                const std::int64_t at = tap * axis.stride + phase;
                const bool hit = at < axis.reach() && at % axis.dilation == 0;
                picks[i + 2].push_back(hit ? static_cast<int>(at / axis.dilation) : -1);
            }
        }
        split.insert(split.end(), {axis.stride, taps});
        phasesFirst.insert(phasesFirst.begin() + 2 + static_cast<std::ptrdiff_t>(i), 2 + 2 * i);
        phasesFirst.push_back(3 + 2 * i);
        result[0] *= axis.stride;
        result.push_back(taps);
    }
    const ValueId byPhase = b.transpose(b.reshape(b.gather(weights, picks), split), phasesFirst);
    const ValueId grouped = b.reshape(byPhase, {groups, result[1], result[0] / groups, elementCount(result, 2)});
    return b.reshape(b.transpose(grouped, {0, 2, 1, 3}), result);
}

/// A plain convolution per phase of the stride, interleaved and cropped: no zeros are inserted or multiplied.
Outputs convTranspose(Call& call) {
    Builder& b = call.b;
    const Shape input = call.shape(0);
    const Shape stored = b.shape(call.constant(1));
    const std::int64_t groups = call.integer("group", 1);
    require(stored.size() > 2 && elementCount(stored) > 0 && input.size() > 2 && groups > 0 && stored[0] == input[1] &&
                input[1] % groups == 0,
            fmt::format("filters of {} do not suit an input of {}", toString(stored), toString(input)));
    std::vector<Axis> axes = readAxes(call, input, {stored.begin() + 2, stored.end()});
    ValueId filters = phaseFilters(b, call.input(1), groups, axes);
    const std::size_t count = axes.size();
    const std::int64_t channels = stored[1] * groups;
    const Shape extra = call.integers("output_padding", Shape(count));
    const Shape wanted = call.integers("output_shape");
    const std::string autoPad = call.text("auto_pad", "");
    require(extra.size() == count && (wanted.empty() || wanted.size() >= count), "its output shape has the wrong rank");

    std::vector<Axis> plain;
    std::map<std::size_t, std::vector<int>> crop;
    Shape convolved{input[0], b.shape(filters)[0]};
    Shape phases{input[0], channels};
    Shape interleaved = phases;
    std::vector<std::size_t> order{0, 1};
    for (std::size_t i = 0; i < count; ++i) {
        Axis& axis = axes[i];
        const std::int64_t full = (input[i + 2] - 1) * axis.stride + axis.reach() + extra[i];
        std::int64_t extent = full - axis.before - axis.after;
        if (!wanted.empty() || autoPad.starts_with("SAME")) {
            extent = wanted.empty() ? input[i + 2] * axis.stride : wanted[wanted.size() - count + i];
            axis.sharePadding(full - extent, autoPad);
        }
        crop[i + 2] = indexRange(axis.before, extent);
        const std::int64_t taps = b.shape(filters)[i + 2];
        const std::int64_t places = std::max((axis.before + extent - 1) / axis.stride + 1, input[i + 2] + taps - 1);
        plain.push_back({.size = taps, .before = taps - 1, .after = places - input[i + 2]});
        convolved.push_back(places);
        phases.push_back(axis.stride);
        interleaved.push_back(places * axis.stride);
        order.insert(order.end(), {2 + count + i, 2 + i});
    }
    ValueId bias =
        b.expand(b.reshape(checkedBias(b, biasOf(call), channels), {channels, 1}), {channels, convolved[1] / channels});
    if (groups == 1) { // With a phase's channels side by side, channels-last tensors are interleaved in whole cells.
        filters = b.reshape(
            b.transpose(b.reshape(filters, {channels, convolved[1] / channels, elementCount(b.shape(filters), 1)}),
                        {1, 0, 2}),
            b.shape(filters));
        bias = b.transpose(bias, {1, 0});
        std::rotate(phases.begin() + 1, phases.begin() + 2, phases.end());
        for (std::size_t& axis : order)
            axis = axis == 1 ? count + 1 : axis > 1 && axis < count + 2 ? axis - 1 : axis;
    }
    const ValueId result = b.emit(Conv{toWindow(plain), static_cast<int>(groups)},
                                  {call.input(0), filters, b.reshape(bias, {convolved[1]})}, convolved);
    phases.insert(phases.end(), convolved.begin() + 2, convolved.end());
    return {b.gather(b.reshape(b.transpose(b.reshape(result, phases), order), interleaved), crop)};
}

/// Where each maximum came from: the windows are laid side by side, and the first cell that equals it wins.
ValueId maximumIndices(Call& call, const Window& window, ValueId maxima) {
    Builder& b = call.b;
    const Shape input = call.shape(0);
    const Shape output = b.shape(maxima);
    std::map<std::size_t, std::vector<int>> picks;
    Shape windows{input[0], input[1]};
    Shape single = windows;
    for (std::size_t axis = 2; axis < input.size(); ++axis) {
        const std::size_t a = axis + 3 - input.size();
        checkRoom(double(output[axis]) * window.size[a] * 2 * sizeof(int));
        for (int place = 0; place < output[axis]; ++place)
            for (const int cell :
                 indexRange(place * window.stride[a] - window.padBefore[a], window.size[a], window.dilation[a]))
                picks[axis].push_back(cell < input[axis] ? cell : -1);
        windows.insert(windows.end(), {output[axis], window.size[a]});
        single.insert(single.end(), {output[axis], 1});
    }
    const std::vector<int> count = indexRange(0, elementCount(input));
    Shape stored = input;
    std::vector<std::size_t> order(input.size());
    std::iota(order.begin(), order.end(), 0);
    if (call.integer("storage_order", 0)) {
        std::reverse(stored.begin() + 2, stored.end());
        std::reverse(order.begin() + 2, order.end());
    }
    const ValueId numbers = b.transpose(b.integers(stored, {count.begin(), count.end()}), order);
    const auto unrolled = [&](ValueId x, float fill) { return b.reshape(b.gather(x, picks, fill), windows); };
    const ValueId hits = b.combine(CombineEqual, {unrolled(call.input(0), -INFINITY), b.reshape(maxima, single)});
    ValueId first =
        b.combine(CombineSelect, {hits, unrolled(numbers, 0), b.integers({}, {INT64_MAX})}, {}, ElementType::Int64);
    for (std::size_t axis = 3; axis < windows.size(); axis += 2)
        first = b.reduce(FoldMin, first, axis, axis + 1);
    return b.reshape(first, output);
}

Outputs pool(Call& call, bool average) {
    if (const ElementType type = call.b.type(call.input(0)); isWide(type) || (average && !isFloat(type)))
        throw Unsupported("of integers");
    const auto [window, shape] = slide(call, call.shape(0), call.integers("kernel_shape"));
    const ValueId result =
        call.b.emit(Pool{window, average, call.integer("count_include_pad", 0) != 0}, {call.input(0)}, shape);
    return call.node.outputs.size() > 1 ? Outputs{result, maximumIndices(call, window, result)} : Outputs{result};
}

} // namespace

ValueId lowerConv(Call& call, ValueId x, ValueId weights, std::optional<ValueId> bias) {
    const Shape input = call.b.shape(x);
    const Shape filters = call.b.shape(weights);
    const std::int64_t groups = call.integer("group", 1);
    require(filters.size() > 2 && input.size() > 2 && groups > 0 && groups <= input[1] &&
                filters[1] * groups == input[1] && filters[0] % groups == 0,
            fmt::format("filters of {} do not suit an input of {}", toString(filters), toString(input)));
    auto [window, shape] = slide(call, input, {filters.begin() + 2, filters.end()});
    shape[1] = filters[0];
    return call.b.emit(Conv{window, static_cast<int>(groups)}, {x, weights, checkedBias(call.b, bias, filters[0])},
                       shape);
}

void addWindowOperators(Operators& table) {
    table["Conv"] = [](Call& call) { return Outputs{lowerConv(call, call.input(0), call.constant(1), biasOf(call))}; };
    table["ConvTranspose"] = convTranspose;
    table["MaxPool"] = [](Call& call) { return pool(call, false); };
    table["AveragePool"] = [](Call& call) { return pool(call, true); };
}

} // namespace lamina::net
