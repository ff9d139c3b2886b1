#include "core/net/lowering/operator.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace lamina::net {
namespace {

using Indices = std::map<std::size_t, std::vector<int>>;

Shape allAxes(std::size_t count) {
    checkRoom(double(count) * (3 * sizeof(double))); // With the copies that a constant keeps.
    Shape axes(count);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

Outputs constant(Call& call) {
    Builder& b = call.b;
    require(call.node.attributes.size() == 1, "it must have exactly one value");
    const auto& [name, value] = *call.node.attributes.begin();
    const auto shapeOf = [list = name.ends_with('s')](const auto& values) {
        return list ? Shape{std::ssize(values)} : Shape{};
    };
    if (const auto* tensor = std::get_if<Constant>(&value))
        return {b.constant(*tensor)};
    if (const auto* floats = std::get_if<std::vector<float>>(&value))
        return {b.floats(shapeOf(*floats), *floats)};
    if (const auto* integers = std::get_if<Shape>(&value))
        return {b.integers(shapeOf(*integers), *integers)};
    throw Unsupported("that is not made of numbers");
}

Outputs constantOfShape(Call& call) {
    Builder& b = call.b;
    const ValueId fill = call.has("value") ? b.constant(call.attribute("value", Constant{})) : b.scalar(0);
    return {b.expand(b.reshape(fill, {}), b.integersOf(call.constant(0)))};
}

Outputs range(Call& call) {
    Builder& b = call.b;
    const auto number = [&](std::size_t input) {
        const float rounded = call.scalar(input, 0);
        return isWide(b.type(call.input(input))) ? double(b.integersOf(call.input(input))[0]) : rounded;
    };
    const double steps = std::ceil((number(1) - number(0)) / number(2));
    require(std::isfinite(steps), "its step is zero");
    const auto count = static_cast<std::int64_t>(std::clamp(steps, 0.0, 1e15));
    checkShape({count});
    return {b.combine(CombineMulAdd, {call.input(2), b.integers({count}, allAxes(count)), call.input(0)})};
}

Outputs shapeOf(Call& call) {
    const Shape shape = call.shape(0);
    const auto rank = std::ssize(shape);
    const auto place = [&](std::int64_t axis) {
        return std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
    };
    const std::int64_t start = place(call.integer("start", 0));
    const Shape part(shape.begin() + start, shape.begin() + std::max(start, place(call.integer("end", rank))));
    return {call.b.integers({std::ssize(part)}, part)};
}

Outputs reshape(Call& call) {
    const Shape input = call.shape(0);
    Shape shape = call.integers("shape", 1);
    for (std::size_t axis = 0; axis < std::min(shape.size(), input.size()); ++axis)
        if (shape[axis] == 0 && !call.integer("allowzero", 0))
            shape[axis] = input[axis];
    const auto open = std::ranges::find(shape, -1);
    if (open != shape.end())
        *open = 1;
    checkShape(shape);

    // An export with the batch written in: follow the batch that is really there.
    const auto [exported, actual, fixed] = call.batch;
    const bool carriesBatch = !call.b.isConstant(call.input(0)) && !input.empty() && input[0] == actual;
    const bool misfits = open == shape.end() && elementCount(shape) != elementCount(input);
    if (carriesBatch && open != shape.begin() && shape[0] == exported && (fixed || misfits))
        shape[0] = actual;

    if (open != shape.end())
        *open = elementCount(input) / std::max<std::int64_t>(elementCount(shape), 1);
    return {call.b.reshape(call.input(0), shape)};
}

Outputs flatten(Call& call) {
    const Shape shape = call.shape(0);
    const std::int64_t given = call.integer("axis", 1);
    const std::size_t axis = given == std::ssize(shape) ? shape.size() : resolveAxis(given, shape.size());
    return {call.b.reshape(call.input(0), {elementCount(shape, 0, axis), elementCount(shape, axis)})};
}

std::set<std::size_t> resolveAxes(const Shape& axes, std::size_t rank) {
    std::set<std::size_t> result;
    for (const std::int64_t axis : axes)
        require(result.insert(resolveAxis(axis, rank)).second, "it names an axis twice");
    return result;
}

Outputs squeeze(Call& call) {
    const Shape input = call.shape(0);
    const auto axes = resolveAxes(call.integers("axes", 1), input.size());
    Shape shape;
    for (std::size_t axis = 0; axis < input.size(); ++axis)
        if (axes.empty() ? input[axis] != 1 : !axes.contains(axis))
            shape.push_back(input[axis]);
    return {call.b.reshape(call.input(0), shape)};
}

Outputs unsqueeze(Call& call) {
    Shape shape = call.shape(0);
    const Shape axes = call.integers("axes", 1);
    for (const std::size_t axis : resolveAxes(axes, shape.size() + axes.size()))
        shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(axis), 1);
    return {call.b.reshape(call.input(0), shape)};
}

Outputs transpose(Call& call) {
    const Shape axes = allAxes(call.shape(0).size());
    const Shape order = call.integers("perm", Shape(axes.rbegin(), axes.rend()));
    return {call.b.transpose(call.input(0), {order.begin(), order.end()})};
}

Outputs concat(Call& call) {
    std::vector parts{call.input(0)};
    for (std::size_t i = 1; i < call.inputCount(); ++i)
        parts.push_back(call.input(i));
    return {call.b.concat(parts, resolveAxis(call.integer("axis", 1), call.shape(0).size()))};
}

Outputs split(Call& call) {
    const Shape shape = call.shape(0);
    const std::size_t axis = resolveAxis(call.integer("axis", 0), shape.size());
    Shape sizes = call.integers("split", 1);
    if (const auto count = std::ssize(call.node.outputs); sizes.empty() && count > 0) {
        sizes.assign(count, (shape[axis] + count - 1) / count);
        sizes.back() = shape[axis] - (count - 1) * sizes[0];
    }
    Outputs parts;
    std::int64_t start = 0;
    for (const std::int64_t size : sizes) {
        parts.push_back(call.b.gather(call.input(0), {{axis, indexRange(start, size)}}));
        start += size;
    }
    require(start == shape[axis], "its parts do not add up to its input");
    return parts;
}

Outputs slice(Call& call) {
    const Shape shape = call.shape(0);
    const Shape starts = call.integers("starts", 1);
    const Shape ends = call.integers("ends", 2);
    const Shape axes = call.integers("axes", 3, allAxes(starts.size()));
    const Shape steps = call.integers("steps", 4, Shape(starts.size(), 1));
    require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
            "its starts, ends, axes and steps differ in length");
    Indices indices;
    for (std::size_t i = 0; i < starts.size(); ++i) {
        const std::size_t axis = resolveAxis(axes[i], shape.size());
        const std::int64_t step = steps[i];
        require(step != 0, "a step is zero");
        const std::int64_t shift = step < 0 ? -1 : 0;
        const auto place = [&](std::int64_t index, std::int64_t lowest) {
            return std::min(std::max(index < 0 ? index + shape[axis] : index, lowest), shape[axis] + shift);
        };
        const std::int64_t start = place(starts[i], 0);
        const std::int64_t count = (place(ends[i], shift) - start + step + (step < 0 ? 1 : -1)) / step;
        indices[axis] = indexRange(start, std::max<std::int64_t>(count, 0), step);
    }
    return {call.b.gather(call.input(0), indices)};
}

Outputs tile(Call& call) {
    const Shape shape = call.shape(0);
    const Shape repeats = call.integers("repeats", 1);
    require(repeats.size() == shape.size(), "it needs a repeat count for each axis");
    Indices indices;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        checkShape({shape[axis], repeats[axis]});
        for (int& index : indices[axis] = indexRange(0, shape[axis] * repeats[axis]))
            index %= static_cast<int>(shape[axis]);
    }
    return {call.b.gather(call.input(0), indices)};
}

int paddedIndex(int index, int extent, const std::string& mode) {
    if (mode == "constant" || extent == 0)
        return index < extent ? index : -1;
    if (mode == "edge")
        return std::clamp(index, 0, extent - 1);
    if (mode == "wrap")
        return (index % extent + extent) % extent;
    require(mode == "reflect", "its mode is unknown");
    const int period = std::max(2 * (extent - 1), 1);
    const int phase = std::abs(index) % period;
    return std::min(phase, period - phase);
}

Outputs pad(Call& call) {
    const Shape shape = call.shape(0);
    const Shape pads = call.integers("pads", 1);
    const Shape axes = call.integers("axes", 3, allAxes(shape.size()));
    const std::string mode = call.text("mode", "constant");
    require(pads.size() == 2 * axes.size(), "it needs two pads for each axis");
    require(std::ranges::all_of(pads, [](std::int64_t cells) { return std::abs(cells) < (1 << 30); }),
            "its pads are out of range");
    Indices indices;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::size_t axis = resolveAxis(axes[i], shape.size());
        // What negative pads leave is what the others repeat.
        const int first = int(std::max<std::int64_t>(-pads[i], 0));
        const int kept =
            int(std::max<std::int64_t>(shape[axis] - first + std::min<std::int64_t>(pads[i + axes.size()], 0), 0));
        for (int& index : indices[axis] = indexRange(-pads[i] - first, shape[axis] + pads[i] + pads[i + axes.size()])) {
            index = paddedIndex(index, kept, mode);
            index += index < 0 ? 0 : first;
        }
    }
    Builder& b = call.b;
    const ValueId x = call.input(0);
    if (!isWide(b.type(x)) || !call.hasInput(2))
        return {b.gather(x, indices, isWide(b.type(x)) ? 0 : call.scalar(2, call.real("value", 0)))};
    const ValueId inside = b.gather(b.expand(b.scalar(1, ElementType::Bool), shape), indices);
    return {b.combine(CombineSelect, {inside, b.gather(x, indices), b.reshape(call.input(2), {})}, {}, b.type(x))};
}

Outputs moveBlocks(Call& call, bool toSpace) {
    const Shape shape = call.shape(0);
    const std::int64_t s = call.integer("blocksize", 0);
    require(shape.size() == 4 && s > 0 && s < (1 << 15), "it needs a block size, and an input with four axes");
    const auto [n, c, h, w] = std::array{shape[0], shape[1], shape[2], shape[3]};
    const auto shuffle = [&](const Shape& split, const std::vector<std::size_t>& order, const Shape& result) {
        return Outputs{call.b.reshape(call.b.transpose(call.b.reshape(call.input(0), split), order), result)};
    };
    const bool depthFirst = call.text("mode", "DCR") == "CRD";
    if (!toSpace)
        return shuffle({n, c, h / s, s, w / s, s},
                       depthFirst ? std::vector<std::size_t>{0, 1, 3, 5, 2, 4}
                                  : std::vector<std::size_t>{0, 3, 5, 1, 2, 4},
                       {n, c * s * s, h / s, w / s});
    const std::int64_t depth = c / (s * s);
    if (depthFirst)
        return shuffle({n, depth, s, s, h, w}, {0, 1, 4, 2, 5, 3}, {n, depth, h * s, w * s});
    return shuffle({n, s, s, depth, h, w}, {0, 3, 4, 1, 5, 2}, {n, depth, h * s, w * s});
}

} // namespace

void addShapeOperators(Operators& table) {
    table["Constant"] = constant;
    table["ConstantOfShape"] = constantOfShape;
    table["Range"] = range;
    table["Shape"] = shapeOf;
    table["Size"] = [](Call& call) { return Outputs{call.b.integers({}, {elementCount(call.shape(0))})}; };
    table["Reshape"] = reshape;
    table["Flatten"] = flatten;
    table["Squeeze"] = squeeze;
    table["Unsqueeze"] = unsqueeze;
    table["Transpose"] = transpose;
    table["Concat"] = concat;
    table["Split"] = split;
    table["Slice"] = slice;
    table["Expand"] = [](Call& call) { return Outputs{call.b.expand(call.input(0), call.integers("shape", 1))}; };
    table["Tile"] = tile;
    table["Pad"] = pad;
    table["DepthToSpace"] = [](Call& call) { return moveBlocks(call, true); };
    table["SpaceToDepth"] = [](Call& call) { return moveBlocks(call, false); };
}

} // namespace lamina::net
