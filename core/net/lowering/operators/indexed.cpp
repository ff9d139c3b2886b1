#include "core/net/lowering/operator.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace lamina::net {
namespace {

constexpr Take ranked{.isInside = true};

Shape aroundAxis(const Shape& shape, std::size_t axis) {
    return {elementCount(shape, 0, axis), shape[axis], elementCount(shape, axis + 1)};
}

ValueId indexInput(const Call& call, std::size_t index) {
    require(!isFloat(call.b.type(call.input(index))), "its indices are not integers");
    return call.b.cast(call.input(index), ElementType::Int64);
}

void requireInside(const Builder& b, ValueId indices, std::int64_t length) {
    for (const std::int64_t index : b.isConstant(indices) ? b.integersOf(indices) : Shape())
        require(index >= -length && index < length, fmt::format("index {} is outside an axis of {}", index, length));
}

/// Indices along one axis, as distances in the whole tensor. One that lies outside its axis lies outside the tensor.
ValueId placesAlong(Builder& b, ValueId indices, std::int64_t length, std::int64_t stride) {
    requireInside(b, indices, length);
    const auto number = [&](std::int64_t value) { return b.integers({}, {value}); };
    const auto below = [&](ValueId x, ValueId y) { return b.combine(CombineLess, {x, y}, {}, ElementType::Int64); };
    const ValueId inside = b.combine(CombineMin, {below(number(-length - 1), indices), below(indices, number(length))});
    const ValueId place = b.combine(CombineMul, {b.combine(CombineMod, {indices, number(length)}), number(stride)});
    return b.combine(CombineSelect, {inside, place, number(std::int64_t{1} << 40)});
}

/// `x` is outer × length × inner, and the indices broadcast against it.
ValueId take(Builder& b, ValueId x, ValueId indices, Take op = {}) {
    const Shape shape = b.shape(x);
    requireInside(b, indices, shape[1]);
    return b.emit(op, {x, indices}, {shape[0], b.shape(indices)[1], shape[2]});
}

ValueId scatter(Call& call, ValueId x, ValueId indices, ValueId updates) {
    Builder& b = call.b;
    static const std::map<std::string, Combine> reductions{
        {"none", TakeFirst}, {"add", CombineAdd}, {"mul", CombineMul}, {"max", CombineMax}, {"min", CombineMin}};
    const Combine how = reductions.at(call.text("reduction", "none"));
    require(b.type(x) == b.type(updates) || (isFloat(b.type(x)) && isFloat(b.type(updates))),
            "its updates have another type than its data");
    requireInside(b, indices, b.shape(x)[1]);
    if (elementCount(b.shape(updates)) == 0)
        return call.input(0);
    const auto operand = [&](ValueId value) { return how == TakeFirst ? value : b.widened(value); };
    const ValueId result = b.emit(Scatter{how}, {operand(x), indices, operand(updates)}, b.shape(x));
    return b.reshape(b.cast(result, b.type(x)), call.shape(0));
}

Outputs gatherSlices(Call& call) {
    Builder& b = call.b;
    const Shape shape = call.shape(0);
    const std::size_t axis = resolveAxis(call.integer("axis", 0), shape.size());
    const Shape inserted = call.shape(1);
    Shape result = shape;
    result.insert(result.erase(result.begin() + static_cast<std::ptrdiff_t>(axis)), inserted.begin(), inserted.end());
    if (!b.isConstant(call.input(1))) {
        const ValueId indices = b.reshape(indexInput(call, 1), {1, elementCount(inserted), 1});
        return {b.reshape(take(b, b.reshape(call.input(0), aroundAxis(shape, axis)), indices), result)};
    }
    requireInside(b, call.input(1), shape[axis]);
    std::vector<int> picks;
    for (const std::int64_t index : b.integersOf(call.input(1)))
        picks.push_back(static_cast<int>(index < 0 ? index + shape[axis] : index));
    return {b.reshape(b.gather(call.input(0), {{axis, picks}}), result)};
}

/// The indices of GatherElements or ScatterElements, as places in the whole of the data, which may be the larger.
ValueId flatIndices(Call& call, std::size_t axis) {
    Builder& b = call.b;
    const Shape shape = call.shape(0);
    const Shape given = call.shape(1);
    const Shape strides = denseStrides(shape);
    ValueId flat = placesAlong(b, indexInput(call, 1), shape[axis], strides[axis]);
    for (std::size_t other = 0; other < shape.size(); ++other) {
        if (other == axis)
            continue;
        require(given[other] <= shape[other], "its indices are larger than its data");
        const std::vector<int> steps = indexRange(0, given[other], strides[other]);
        const ValueId starts = b.integers({given[other]}, {steps.begin(), steps.end()});
        flat = b.combine(CombineAdd, {flat, b.alongAxis(starts, other, shape.size())});
    }
    return b.reshape(flat, {1, elementCount(given), 1});
}

/// The data and indices of those two, with three axes.
std::pair<ValueId, ValueId> elementOperands(Call& call) {
    Builder& b = call.b;
    const Shape shape = call.shape(0);
    Shape alike = call.shape(1);
    require(alike.size() == shape.size(), "its indices and its data differ in their number of axes");
    const std::size_t axis = resolveAxis(call.integer("axis", 0), shape.size());
    alike[axis] = shape[axis];
    if (alike != shape)
        return {b.reshape(call.input(0), {1, elementCount(shape), 1}), flatIndices(call, axis)};
    return {b.reshape(call.input(0), aroundAxis(shape, axis)),
            b.reshape(indexInput(call, 1), aroundAxis(call.shape(1), axis))};
}

Outputs gatherElements(Call& call) {
    const auto [x, indices] = elementOperands(call);
    return {call.b.reshape(take(call.b, x, indices), call.shape(1))};
}

Outputs scatterElements(Call& call) {
    const auto [x, indices] = elementOperands(call);
    require(call.shape(1) == call.shape(2), "its indices and its updates differ in shape");
    return {scatter(call, x, indices, call.b.reshape(call.input(2), call.b.shape(indices)))};
}

/// The operands of GatherND or ScatterND, with each tuple of indices made into one.
struct Tuples {
    Tuples(Call& call, std::int64_t batchAxes) {
        Builder& b = call.b;
        const Shape shape = call.shape(0);
        const Shape given = call.shape(1);
        require(batchAxes >= 0 && batchAxes < std::ssize(given) && batchAxes + given.back() <= std::ssize(shape) &&
                    std::equal(given.begin(), given.begin() + batchAxes, shape.begin()),
                fmt::format("indices of {} do not suit data of {}", toString(given), toString(shape)));
        const auto end = static_cast<std::size_t>(batchAxes + given.back());
        const std::int64_t outer = elementCount(shape, 0, batchAxes);
        const std::int64_t count = elementCount(given, batchAxes, given.size() - 1);
        const ValueId tuples = b.reshape(indexInput(call, 1), {outer, count, given.back()});
        indices = b.expand(b.integers({}, {0}), {outer, count, 1});
        for (std::size_t axis = batchAxes; axis < end; ++axis) {
            const ValueId own = b.gather(tuples, {{2, {int(axis - batchAxes)}}});
            indices = given.back() == 1
                          ? own
                          : b.combine(CombineAdd,
                                      {indices, placesAlong(b, own, shape[axis], elementCount(shape, axis + 1, end))});
        }
        x = b.reshape(call.input(0), {outer, elementCount(shape, batchAxes, end), elementCount(shape, end)});
        picked.assign(given.begin(), given.end() - 1);
        picked.insert(picked.end(), shape.begin() + std::ptrdiff_t(end), shape.end());
    }

    ValueId x;
    ValueId indices;
    Shape picked;
};

Outputs gatherTuples(Call& call) {
    const Tuples tuples(call, call.integer("batch_dims", 0));
    return {call.b.reshape(take(call.b, tuples.x, tuples.indices), tuples.picked)};
}

Outputs scatterTuples(Call& call) {
    Builder& b = call.b;
    const Tuples tuples(call, 0);
    const ValueId updates = b.reshape(call.input(2), {1, b.shape(tuples.indices)[1], b.shape(tuples.x)[2]});
    return {scatter(call, tuples.x, tuples.indices, updates)};
}

Outputs topK(Call& call) {
    Builder& b = call.b;
    Shape shape = call.shape(0);
    const std::size_t axis = resolveAxis(call.integer("axis", -1), shape.size());
    const Shape count = call.integers("k", 1);
    require(count.size() == 1 && count[0] >= 0 && count[0] <= shape[axis],
            fmt::format("it cannot take {} of {}", toString(count), shape[axis]));
    const ValueId x = b.reshape(call.input(0), aroundAxis(shape, axis));
    const ValueId indices = topIndices(b, x, count[0], call.integer("largest", 1) != 0);
    shape[axis] = count[0];
    return {b.reshape(take(b, x, indices, ranked), shape), b.reshape(indices, shape)};
}

Outputs cumulate(Call& call, Combine how) {
    Builder& b = call.b;
    const Shape axis = b.integersOf(call.constant(1));
    require(axis.size() == 1, "its axis must be a single number");
    const Scan op{how, resolveAxis(axis[0], call.shape(0).size()), call.integer("exclusive", 0) != 0,
                  call.integer("reverse", 0) != 0};
    return {b.cast(b.emit(op, {b.widened(call.input(0))}, call.shape(0)), b.type(call.input(0)))};
}

Outputs gridSample(Call& call) {
    const Shape input = call.shape(0);
    const Shape grid = call.shape(1);
    require(input.size() > 2 && grid.size() == input.size() && grid[0] == input[0] &&
                grid.back() == std::ssize(input) - 2 && elementCount(input, 2) > 0,
            fmt::format("a grid of {} does not suit an input of {}", toString(grid), toString(input)));
    if (input.size() > 5 || !isFloat(call.b.type(call.input(0))) || !isFloat(call.b.type(call.input(1))))
        throw Unsupported("on integers, or with more than three spatial axes");
    const std::string mode = call.text("mode", "linear");
    const std::string border = call.text("padding_mode", "zeros");
    const Sampling sampling{mode == "nearest"         ? SampleNearest
                            : mode.ends_with("cubic") ? SampleCubic
                                                      : SampleLinear,
                            border == "zeros"    ? BorderZeros
                            : border == "border" ? BorderEdge
                                                 : BorderReflection,
                            call.integer("align_corners", 0) != 0};
    Shape result{input[0], input[1]};
    result.insert(result.end(), grid.begin() + 1, grid.end() - 1);
    return {call.b.emit(Sample{sampling}, {call.input(0), call.input(1)}, result)};
}

ValueId counting(Builder& b, std::int64_t count, std::size_t axis, std::size_t rank) {
    const std::vector<int> numbers = indexRange(0, count);
    return b.alongAxis(b.integers({count}, {numbers.begin(), numbers.end()}), axis, rank);
}

Outputs triangle(Call& call) {
    Builder& b = call.b;
    const Shape shape = call.shape(0);
    require(shape.size() > 1, "its input has too few axes");
    const ValueId diagonal =
        b.combine(CombineSub, {counting(b, shape.back(), 1, 2), counting(b, shape.end()[-2], 0, 2)});
    std::vector bounds{call.hasInput(1) ? b.reshape(indexInput(call, 1), {}) : b.integers({}, {0}), diagonal};
    if (!call.integer("upper", 1))
        std::swap(bounds[0], bounds[1]);
    const ValueId kept = b.combine(CombineLessOrEqual, bounds, {}, ElementType::Bool);
    const ElementType type = b.type(call.input(0));
    return {b.combine(CombineSelect, {kept, call.input(0), b.scalar(0, type)}, {}, type)};
}

Outputs oneHot(Call& call) {
    Builder& b = call.b;
    const Shape depth = b.integersOf(call.constant(1));
    require(depth.size() == 1 && depth[0] > 0 && call.shape(2) == Shape{2}, "it needs a depth and two values");
    Shape shape = call.shape(0);
    const std::size_t axis = resolveAxis(call.integer("axis", -1), shape.size() + 1);
    shape.insert(shape.begin() + std::ptrdiff_t(axis), 1);
    const ValueId given = b.reshape(b.cast(call.input(0), ElementType::Int64), shape);
    const ValueId negative = b.combine(CombineLess, {given, b.integers({}, {0})}, {}, ElementType::Int64);
    const ValueId indices =
        b.combine(CombineMulAdd, {negative, b.integers({}, {call.opset < 11 ? 0 : depth[0]}), given});
    const ValueId hot =
        b.combine(CombineEqual, {indices, counting(b, depth[0], axis, shape.size())}, {}, ElementType::Bool);
    const auto value = [&](int which) { return b.reshape(b.gather(call.input(2), {{0, {which}}}), {}); };
    return {b.combine(CombineSelect, {hot, value(1), value(0)}, {}, b.type(call.input(2)))};
}

} // namespace

ValueId topIndices(Builder& b, ValueId x, std::int64_t count, bool largest) {
    // Ranking costs the square of a run's length at worst, so the best of its parts are ranked again.
    const Shape shape = b.shape(x);
    const std::int64_t parts = std::max<std::int64_t>(shape[1] / std::max<std::int64_t>(1024, 4 * count), 1);
    const ValueId best =
        b.emit(Rank{int(count), largest, int(parts)}, {x}, {shape[0], parts * count, shape[2]}, ElementType::Int64);
    return parts == 1 || count == 0 ? best
                                    : take(b, best, topIndices(b, take(b, x, best, ranked), count, largest), ranked);
}

void addIndexedOperators(Operators& table) {
    table["Gather"] = gatherSlices;
    table["GatherElements"] = gatherElements;
    table["GatherND"] = gatherTuples;
    table["Scatter"] = table["ScatterElements"] = scatterElements;
    table["ScatterND"] = scatterTuples;
    table["TopK"] = topK;
    table["CumSum"] = [](Call& call) { return cumulate(call, CombineAdd); };
    table["CumProd"] = [](Call& call) { return cumulate(call, CombineMul); };
    table["GridSample"] = gridSample;
    table["Trilu"] = triangle;
    table["OneHot"] = oneHot;
}

} // namespace lamina::net
