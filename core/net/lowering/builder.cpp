#include "core/net/lowering/builder.h"

#include "core/run/limits.h"
#include "kernels/api/error.h"
#include "kernels/host/free_memory.h"
#include "kernels/reference/net/evaluate.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace lamina::net {
namespace {

constexpr std::int64_t maxElements = limits::tensorElements.most;

auto share(std::vector<float> values) {
    return std::make_shared<const std::vector<float>>(std::move(values));
}

/// Roughly, for one element of the result.
double operationsOf(const Op& op, const Shape& first, const Shape& second) {
    if (std::holds_alternative<Conv>(op) || std::holds_alternative<Dense>(op))
        return double(elementCount(second, 1));
    if (const auto* pool = std::get_if<Pool>(&op))
        return double(pool->window.size[0]) * pool->window.size[1] * pool->window.size[2];
    if (const auto* interpolate = std::get_if<Interpolate>(&op))
        return interpolate->taps;
    return std::holds_alternative<MatMul>(op) ? double(first[2]) : 1;
}

/// A quantised model has all its weights dequantised on every opening, which the reference would take a second over.
/// Nothing, unless each scale and zero point serves a run of the first axis.
std::optional<std::vector<float>> dequantiseRuns(const Op& op, const std::vector<Value>& in, const Shape& shape) {
    const auto* map = std::get_if<Elementwise>(&op);
    const auto servesRuns = [&](const Value& operand) {
        return elementCount(operand.shape) == 1 ||
               (operand.shape.size() == shape.size() && elementCount(operand.shape, 1) == 1);
    };
    if (!map || map->combine != CombineDequantise || map->activation.function != FnIdentity || in.size() != 3 ||
        shape.empty() || in[0].shape != shape || !servesRuns(in[1]) || !servesRuns(in[2]))
        return {};
    const std::int64_t length = elementCount(shape, 1);
    std::vector<float> values = *in[0].constant;
    for (std::int64_t run = 0; run < shape[0]; ++run) {
        const float scale = (*in[1].constant)[run % elementCount(in[1].shape)];
        const float zero = (*in[2].constant)[run % elementCount(in[2].shape)];
        for (float& value : std::span(values).subspan(run * length, length))
            value = (value - zero) * scale;
    }
    return values;
}

/// Those whose results can leave the range of a byte.
bool isArithmetic(Combine how) {
    return how == CombineAdd || how == CombineSub || how == CombineMul || how == CombineDiv || how == CombinePow ||
           how == CombinePRelu || how == CombineFmod || how == CombineMod || how == CombineMulAdd;
}

/// Whether a primitive is so cheap that it may as well keep in fp32 what was made from integers.
bool keepsSingle(const Op& op) {
    return std::holds_alternative<Elementwise>(op) || std::holds_alternative<Reshape>(op) ||
           std::holds_alternative<Transpose>(op) || std::holds_alternative<Gather>(op) ||
           std::holds_alternative<Concat>(op) || std::holds_alternative<Reduce>(op) || std::holds_alternative<Scan>(op);
}

} // namespace

void checkShape(const Shape& shape) {
    double count = 1;
    for (const std::int64_t extent : shape) {
        if (extent < 0)
            throw InputError("one of its extents would be negative");
        count *= static_cast<double>(std::max<std::int64_t>(extent, 1));
    }
    if (shape.size() > maxRank || count > maxElements)
        throw InputError(fmt::format("a tensor of {} is past the limit of {} axes and {} elements", toString(shape),
                                     maxRank, maxElements));
}

void checkRoom(double bytes) {
    if (const std::string shortage = memoryShortage(bytes); !shortage.empty())
        throw InputError("it " + shortage);
}

Shape broadcastShapes(const Shape& a, const Shape& b) {
    Shape result(std::max(a.size(), b.size()), 1);
    std::ranges::copy_backward(a, result.end());
    for (std::size_t axis = 0; axis < b.size(); ++axis) {
        std::int64_t& extent = result[axis + result.size() - b.size()];
        if (extent != b[axis] && extent != 1 && b[axis] != 1)
            throw InputError(fmt::format("the shapes {} and {} do not broadcast", toString(a), toString(b)));
        extent = extent == 1 ? b[axis] : extent;
    }
    return result;
}

std::vector<int> indexRange(std::int64_t start, std::int64_t count, std::int64_t step) {
    checkShape({count});
    checkRoom(double(count) * sizeof(int));
    std::vector<int> indices(count);
    for (std::int64_t i = 0; i < count; ++i)
        indices[i] = static_cast<int>(start + i * step);
    return indices;
}

ValueId Builder::add(Value value) {
    checkShape(value.shape);
    m_graph.values.push_back(std::move(value));
    return m_graph.values.size() - 1;
}

ValueId Builder::foreign(const Value& output, std::vector<ValueId> inputs) {
    if (!output.varies && elementCount(output.shape) == 0)
        return input(output.shape, output.type);
    m_graph.nodes.push_back({Foreign{}, std::move(inputs), add(output), m_layer});
    return m_graph.nodes.back().output;
}

ValueId Builder::input(const Shape& shape, ElementType type) {
    checkShape(shape);
    const Value value{shape, {}, type};
    return add(elementCount(shape) == 0 ? value.holding(std::vector<float>()) : value);
}

ValueId Builder::constant(const Constant& constant) {
    const auto& tensor = constant.tensor;
    if (!tensor)
        return add({.type = constant.type, .varies = true});
    Value value{tensor->shape, {tensor, &tensor->values}, constant.type};
    if (isWide(value.type) && tensor->integers.size() != tensor->values.size())
        return add(value.holding(*tensor));
    if (isWide(value.type))
        value.integers = {tensor, &tensor->integers};
    return add(std::move(value));
}

ValueId Builder::floats(const Shape& shape, std::vector<float> values) {
    return add({shape, share(std::move(values))});
}

ValueId Builder::integers(const Shape& shape, const std::vector<std::int64_t>& values) {
    return add(Value{shape, {}, ElementType::Int64}.holding(values));
}

ValueId Builder::scalar(float value, ElementType type) {
    return add(Value{.type = type}.holding(std::vector{value}));
}

std::vector<std::int64_t> Builder::integersOf(ValueId id) const {
    // "To the end" is written as the largest integer; this leaves room to add to it.
    constexpr std::int64_t limit = 1'000'000'000'000'000;
    std::vector<std::int64_t> result(floatsOf(id).size());
    storeTensor(value(id).tensorAt(value(id).data()), ElementType::Int64, result.data());
    for (std::int64_t& integer : result)
        integer = std::clamp(integer, -limit, limit);
    return result;
}

ValueId Builder::fold(const Node& node) {
    std::vector<Value> operands;
    for (const ValueId input : node.inputs)
        operands.push_back(value(input));
    Value& result = m_graph.values[node.output];
    if (!std::holds_alternative<Reshape>(node.op)) {
        const auto count = double(elementCount(result.shape));
        const Shape& second = operands[std::min<std::size_t>(1, operands.size() - 1)].shape;
        if (const auto [most, unit] = limits::foldedOperations;
            count * operationsOf(node.op, operands[0].shape, second) > double(most))
            throw InputError(fmt::format("it is past the limit of {} {}", most, unit));
        checkRoom(count * double(isWide(result.type) ? 2 * sizeof(float) + sizeof(std::int64_t) : sizeof(float)));
    }
    std::optional<std::vector<float>> quick = dequantiseRuns(node.op, operands, result.shape);
    result = quick ? result.holding(std::move(*quick)) : reference::evaluate(node, m_graph.values);
    return node.output;
}

ValueId Builder::emit(Op op, std::vector<ValueId> inputs, const Shape& shape, std::optional<ElementType> type) {
    checkShape(shape);
    Value result{shape, {}, type.value_or(this->type(inputs.at(0)))};
    if (elementCount(shape) == 0)
        return input(shape, result.type);
    if (std::ranges::all_of(inputs, [this](ValueId input) { return isConstant(input); }))
        return fold({std::move(op), std::move(inputs), add(result)});
    if (std::ranges::any_of(inputs, [this](ValueId input) { return elementCount(this->shape(input)) == 0; }))
        throw Unsupported("with an empty input");
    result.single = isFloat(result.type) && keepsSingle(op) && std::ranges::all_of(inputs, [this](ValueId input) {
                        return isConstant(input) || value(input).single || isWide(this->type(input));
                    });
    m_graph.nodes.push_back({std::move(op), std::move(inputs), add(result), m_layer});
    return m_graph.nodes.back().output;
}

void Builder::keepSingleFrom(std::size_t first) {
    bool reached = false;
    for (const Node& node : std::span(m_graph.nodes).subspan(first)) {
        reached = reached || std::holds_alternative<Conv>(node.op) || std::holds_alternative<Dense>(node.op) ||
                  std::holds_alternative<MatMul>(node.op);
        m_graph.values[node.output].single |= reached;
    }
}

std::optional<ValueId> Builder::applyToIntegers(Activation activation, ValueId x) {
    const auto with = [&](Combine how, ValueId a, float b) { return combine(how, {a, scalar(b, type(x))}); };
    const auto negated = [&] { return combine(CombineSub, {scalar(0, type(x)), x}); };
    const bool isSigned = integerTypeOf(type(x)).isSigned;
    switch (activation.function) {
    case FnSquare: return combine(CombineMul, {x, x});
    case FnAbs: return isSigned ? combine(CombineMax, {x, negated()}) : x;
    case FnRelu: return isWide(type(x)) ? std::optional(with(CombineMax, x, 0)) : std::nullopt;
    case FnLinear: return activation.alpha == -1 && activation.beta == 0 ? std::optional(negated()) : std::nullopt;
    case FnIdentity:
    case FnFloor:
    case FnCeil:
    case FnRound:
    case FnTrunc: return x;
    default: return {};
    }
}

ValueId Builder::apply(Activation activation, ValueId x, std::optional<ElementType> type) {
    const ElementType own = this->type(x);
    if (isFloat(own) || own == ElementType::Bool || type.value_or(own) != own)
        return combine(TakeFirst, {x}, activation, type);
    if (const std::optional<ValueId> exact = applyToIntegers(activation, x))
        return *exact;
    if (activation.function == FnRelu)
        return combine(TakeFirst, {x}, activation);
    return cast(combine(TakeFirst, {x}, activation, ElementType::Int64), own);
}

ValueId Builder::combine(Combine how, std::vector<ValueId> inputs, Activation activation,
                         std::optional<ElementType> type) {
    const ElementType resultType = type.value_or(this->type(inputs.at(0)));
    bool whole = !isFloat(resultType) && activation.function == FnIdentity && how <= CombineSelect;
    bool needsExact = isWide(resultType) || isArithmetic(how);
    Shape result;
    for (const ValueId input : inputs) {
        result = broadcastShapes(result, shape(input));
        whole = whole && !isFloat(this->type(input));
        needsExact = needsExact || isWide(this->type(input));
    }
    return emit(Elementwise{how, activation, whole && needsExact}, std::move(inputs), result, resultType);
}

ValueId Builder::cast(ValueId x, ElementType to) {
    const ElementType from = type(x);
    if (!isNumber(to))
        throw Unsupported("to a type that is no ordinary number");
    if (from == to)
        return x;
    if (to == ElementType::Bool)
        return combine(CombineUnequal, {x, scalar(0, from)}, {}, to);
    if (isFloat(from) && !isFloat(to))
        return cast(emit(Elementwise{}, {x}, shape(x), isWide(to) ? to : ElementType::Int64), to);
    const IntegerType given = integerTypeOf(from);
    const IntegerType wanted = integerTypeOf(to);
    const bool fits =
        isFloat(to) || from == ElementType::Bool || (wanted.bits > given.bits && (wanted.isSigned || !given.isSigned));
    if (fits && isWide(from) == isWide(to))
        return emit(Reshape{}, {x}, shape(x), to);
    return emit(Elementwise{.onIntegers = !isFloat(to)}, {x}, shape(x), to);
}

ValueId Builder::widened(ValueId x) {
    return isFloat(type(x)) || type(x) == ElementType::UInt64 ? x : cast(x, ElementType::Int64);
}

ValueId Builder::concat(const std::vector<ValueId>& parts, std::size_t axis) {
    Shape whole = shape(parts.at(0));
    if (axis >= whole.size())
        throw InputError(fmt::format("a tensor of {} has no axis {}", toString(whole), axis));
    whole[axis] = 0;
    std::vector<ValueId> filled;
    for (const ValueId part : parts) {
        const Shape own = shape(part);
        Shape expected = whole;
        expected[axis] = own.size() == whole.size() ? own[axis] : 0;
        if (own != expected)
            throw InputError(fmt::format("{} and {} cannot be joined along axis {}", toString(shape(parts[0])),
                                         toString(own), axis));
        whole[axis] += own[axis];
        if (own[axis] > 0)
            filled.push_back(isWide(type(part)) == isWide(type(parts[0])) ? part : cast(part, type(parts[0])));
    }
    if (filled.size() < 2)
        return filled.empty() ? parts[0] : filled[0];
    return emit(Concat{axis}, filled, whole);
}

ValueId Builder::expand(ValueId x, const Shape& shape) {
    const Shape result = broadcastShapes(this->shape(x), shape);
    checkShape(result);
    if (elementCount(result) == elementCount(this->shape(x)))
        return reshape(x, result);
    checkRoom(isConstant(x) ? double(elementCount(result)) * sizeof(float) : 0);
    if (isConstant(x) && floatsOf(x).size() == 1 && isFloat(type(x)))
        return add({result, share(std::vector<float>(elementCount(result), floatsOf(x)[0])), type(x)});
    return emit(Elementwise{.onIntegers = isWide(type(x))}, {x}, result);
}

ValueId Builder::reshape(ValueId x, const Shape& shape) {
    checkShape(shape);
    if (elementCount(shape) != elementCount(this->shape(x)))
        throw InputError(fmt::format("{} cannot be reshaped to {}", toString(this->shape(x)), toString(shape)));
    return emit(Reshape{}, {x}, shape);
}

ValueId Builder::transpose(ValueId x, const std::vector<std::size_t>& axes) {
    if (!std::ranges::is_permutation(axes, indexRange(0, std::ssize(shape(x))), {}, [](auto a) { return int(a); }))
        throw InputError(fmt::format("its permutation does not suit a tensor of {}", toString(shape(x))));
    Shape result;
    for (const std::size_t axis : axes)
        result.push_back(shape(x)[axis]);
    return std::ranges::is_sorted(axes) ? reshape(x, result) : emit(Transpose{axes}, {x}, result);
}

ValueId Builder::gather(ValueId x, const std::map<std::size_t, std::vector<int>>& indices, float fill) {
    Gather op{.fill = fill};
    Shape result = shape(x);
    bool changes = false;
    for (std::size_t axis = 0; axis < result.size(); ++axis) {
        const std::vector<int> whole = indexRange(0, result[axis]);
        op.indices.push_back(indices.contains(axis) ? indices.at(axis) : whole);
        for (const int index : op.indices.back())
            if (index >= result[axis])
                throw InputError(fmt::format("index {} is outside axis {} of {}", index, axis, toString(shape(x))));
        changes = changes || op.indices.back() != whole;
        result[axis] = std::ssize(op.indices.back());
    }
    return changes ? emit(std::move(op), {x}, result) : reshape(x, result);
}

ValueId Builder::reduce(Fold fold, ValueId x, std::size_t first, std::size_t last) {
    Shape result = shape(x);
    for (std::size_t axis = first; axis < last; ++axis)
        result.at(axis) = 1;
    const bool index = fold == FoldArgMax || fold == FoldArgMaxLast;
    if (const std::int64_t count = elementCount(shape(x), first, last); !isFloat(type(x)) && !index) {
        if (count == 0 && fold != FoldSum && fold != FoldProduct)
            throw Unsupported("of no integers");
        if (count == 0)
            return expand(scalar(fold == FoldProduct, type(x)), result);
        if (fold == FoldMean)
            return cast(combine(CombineDiv, {reduce(FoldSum, widened(x), first, last), integers({}, {count})}),
                        type(x));
        if (fold == FoldSum || fold == FoldProduct)
            return cast(emit(Reduce{fold, first, last}, {widened(x)}, result), type(x));
    }
    return emit(Reduce{fold, first, last}, {x}, result, index ? ElementType::Int64 : type(x));
}

ValueId Builder::alongAxis(ValueId list, std::size_t axis, std::size_t rank) {
    if (axis >= rank)
        throw InputError(fmt::format("its input has no axis {}", axis));
    Shape result(rank, 1);
    result[axis] = elementCount(shape(list));
    return reshape(list, result);
}

} // namespace lamina::net
