#include "core/net/lowering/operator.h"

#include <set>
#include <utility>

namespace lamina::net {
namespace {

using Axes = std::set<std::size_t>;

Axes readAxes(const Call& call) {
    const std::size_t rank = call.shape(0).size();
    Axes axes;
    for (const std::int64_t axis : call.integers("axes", 1))
        axes.insert(resolveAxis(axis, rank));
    if (axes.empty() && !call.integer("noop_with_empty_axes", 0))
        for (std::size_t axis = 0; axis < rank; ++axis)
            axes.insert(axis);
    return axes;
}

/// One primitive for each run of neighbouring axes.
ValueId foldAxes(Builder& b, Fold fold, ValueId x, const Axes& axes) {
    for (const std::size_t first : axes) {
        if (axes.contains(first - 1))
            continue;
        std::size_t last = first;
        while (axes.contains(last))
            ++last;
        x = b.reduce(fold, x, first, last);
    }
    return x;
}

ValueId dropAxes(Call& call, ValueId x, const Axes& axes) {
    if (call.integer("keepdims", 1))
        return x;
    Shape shape;
    for (std::size_t axis = 0; axis < call.b.rank(x); ++axis)
        if (!axes.contains(axis))
            shape.push_back(call.b.shape(x)[axis]);
    return call.b.reshape(x, shape);
}

Outputs reduce(Call& call, Function before, Fold fold, Function after) {
    Builder& b = call.b;
    const Axes axes = readAxes(call);
    const ElementType type = b.type(call.input(0));
    const auto apply = [&](Function function, ValueId x) {
        return function == FnIdentity ? x : b.apply({function}, x);
    };
    if (fold == FoldMax || fold == FoldMin || isFloat(type))
        return {dropAxes(call, apply(after, foldAxes(b, fold, apply(before, call.input(0)), axes)), axes)};
    // Integers are divided, and wrapped round, only at the end.
    ValueId total = foldAxes(b, fold == FoldMean ? FoldSum : fold, apply(before, b.widened(call.input(0))), axes);
    if (const std::int64_t results = elementCount(b.shape(total)); fold == FoldMean && results > 0)
        total = b.combine(CombineDiv, {total, b.integers({}, {elementCount(call.shape(0)) / results})});
    return {dropAxes(call, b.cast(apply(after, total), type), axes)};
}

Outputs logSumExp(Call& call) {
    Builder& b = call.b;
    const Axes axes = readAxes(call);
    if (!isFloat(b.type(call.input(0))))
        throw Unsupported("of integers");
    const ValueId highest = foldAxes(b, FoldMax, call.input(0), axes);
    const ValueId endless =
        b.combine(CombineEqual, {b.apply({FnAbs}, highest), b.scalar(INFINITY)}, {}, ElementType::Bool);
    const ValueId peak = b.combine(CombineSelect, {endless, b.scalar(0), highest}, {}, b.type(highest));
    const ValueId sum = foldAxes(b, FoldSum, b.combine(CombineSub, {call.input(0), peak}, {FnExp}), axes);
    return {dropAxes(call, b.combine(CombineAdd, {b.apply({FnLog}, sum), peak}), axes)};
}

Outputs extremeIndex(Call& call, bool largest) {
    Builder& b = call.b;
    const ValueId x = call.input(0);
    Shape shape = b.shape(x);
    const std::size_t axis = resolveAxis(call.integer("axis", 0), shape.size());
    const std::int64_t length = std::exchange(shape[axis], 1);
    const bool last = call.integer("select_last_index", 0) != 0;
    require(length > 0, "its axis is empty");
    if (!isWide(b.type(x)) && length <= (1 << 24)) { // That kernel counts in floating point.
        const ValueId signedX = largest ? x : b.apply({FnLinear, -1}, x, ElementType::Float32);
        return {dropAxes(call, b.reduce(last ? FoldArgMaxLast : FoldArgMax, signedX, axis, axis + 1), {axis})};
    }
    const ValueId runs = b.reshape(x, {elementCount(shape, 0, axis), length, elementCount(shape, axis + 1)});
    ValueId index = topIndices(b, last ? b.gather(runs, {{1, indexRange(length - 1, length, -1)}}) : runs, 1, largest);
    if (last)
        index = b.combine(CombineSub, {b.integers({}, {length - 1}), index});
    return {dropAxes(call, b.reshape(index, shape), {axis})};
}

/// Before opset 13, it takes all axes from `axis` on as one.
Outputs softmax(Call& call, Norm norm) {
    const Shape shape = call.shape(0);
    const std::size_t axis = resolveAxis(call.integer("axis", call.opset < 13 ? 1 : -1), shape.size());
    return {call.b.emit(Normalise{norm, axis, call.opset < 13 ? shape.size() : axis + 1}, {call.input(0)}, shape)};
}

ValueId standardise(Call& call, ValueId x, std::size_t first) {
    const Shape shape = call.b.shape(x);
    require(first < shape.size(), "its input has too few axes");
    return call.b.emit(Normalise{NormStandard, first, shape.size(), call.real("epsilon", 1e-5f)}, {x}, shape);
}

ValueId scaleChannels(Builder& b, ValueId x, ValueId scale, ValueId shift) {
    return b.combine(CombineMulAdd, {x, b.alongAxis(scale, 1, b.rank(x)), b.alongAxis(shift, 1, b.rank(x))});
}

Outputs batchNorm(Call& call) {
    Builder& b = call.b;
    const ValueId x = call.input(0);
    const auto normalised = [&](ValueId mean, ValueId variance) {
        const ValueId deviation = b.combine(CombineAdd, {variance, b.scalar(call.real("epsilon", 1e-5f))}, {FnSqrt});
        const ValueId scale = b.combine(CombineDiv, {call.input(1), deviation});
        return scaleChannels(b, x, scale, b.combine(CombineSub, {call.input(2), b.combine(CombineMul, {mean, scale})}));
    };
    if (!call.integer("training_mode", 0))
        return {normalised(call.input(3), call.input(4))};

    const auto channelMeans = [&](ValueId values) {
        const ValueId ofItems = b.reduce(FoldMean, values, 0, 1);
        return b.reshape(b.rank(x) > 2 ? b.reduce(FoldMean, ofItems, 2, b.rank(x)) : ofItems, call.shape(1));
    };
    const ValueId mean = channelMeans(x);
    const ValueId variance = channelMeans(b.combine(CombineSub, {x, b.alongAxis(mean, 1, b.rank(x))}, {FnSquare}));
    const auto running = [&](ValueId before, ValueId now) {
        return b.combine(CombineMulAdd,
                         {b.combine(CombineSub, {before, now}), b.scalar(call.real("momentum", 0.9f)), now});
    };
    return {normalised(mean, variance), running(call.input(3), mean), running(call.input(4), variance)};
}

Outputs groupNorm(Call& call) {
    Builder& b = call.b;
    const Shape shape = call.shape(0);
    const std::int64_t groups = call.integer("num_groups", 0);
    require(shape.size() > 1 && groups > 0 && shape[1] % groups == 0, "its groups do not divide its channels");
    const ValueId grouped =
        standardise(call, b.reshape(call.input(0), {shape[0], groups, elementCount(shape, 1) / groups}), 2);
    if (call.opset < 21) // The scale is per group until then, and per channel after.
        return {b.reshape(scaleChannels(b, grouped, call.input(1), call.input(2)), shape)};
    return {scaleChannels(b, b.reshape(grouped, shape), call.input(1), call.input(2))};
}

Outputs layerNorm(Call& call, ValueId x, std::size_t scale, float epsilon) {
    Builder& b = call.b;
    const std::size_t axis = resolveAxis(call.integer("axis", -1), b.rank(x));
    const ValueId shift = call.hasInput(scale + 1) ? call.input(scale + 1) : b.scalar(0);
    const ValueId standard = b.emit(Normalise{NormStandard, axis, b.rank(x), epsilon}, {x}, b.shape(x));
    const ValueId result = b.combine(CombineMulAdd, {standard, call.input(scale), shift});
    if (call.node.outputs.size() == 1)
        return {result};
    const ValueId mean = b.reduce(FoldMean, x, axis, b.rank(x));
    const ValueId variance = b.reduce(FoldMean, b.combine(CombineSub, {x, mean}, {FnSquare}), axis, b.rank(x));
    const ValueId deviation = b.combine(CombineAdd, {variance, b.scalar(epsilon)}, {FnSqrt});
    return {result, mean, b.apply({FnReciprocal}, deviation)};
}

Outputs skipLayerNorm(Call& call) {
    Builder& b = call.b;
    const ValueId branch = call.hasInput(4) ? b.combine(CombineAdd, {call.input(0), call.input(4)}) : call.input(0);
    const ValueId sum = b.combine(CombineAdd, {branch, call.input(1)});
    Outputs outputs = layerNorm(call, sum, 2, call.real("epsilon", 1e-12f));
    outputs.push_back(sum);
    return outputs;
}

Outputs rootMeanSquareNorm(Call& call) {
    Builder& b = call.b;
    const Shape shape = call.shape(0);
    const Normalise op{NormRootMeanSquare, resolveAxis(call.integer("axis", -1), shape.size()), shape.size(),
                       call.real("epsilon", 1e-5f)};
    return {b.combine(CombineMul, {b.emit(op, {call.input(0)}, shape), call.input(1)})};
}

Outputs lpNorm(Call& call) {
    Builder& b = call.b;
    const bool euclidean = call.integer("p", 2) == 2;
    const std::size_t axis = resolveAxis(call.integer("axis", -1), call.shape(0).size());
    const ValueId sum = b.reduce(FoldSum, b.apply({euclidean ? FnSquare : FnAbs}, call.input(0)), axis, axis + 1);
    const ValueId length = b.combine(CombineMax, {sum, b.scalar(1e-37f)}, {euclidean ? FnSqrt : FnIdentity});
    return {b.combine(CombineDiv, {call.input(0), length})};
}

Outputs lrn(Call& call) {
    const std::int64_t size = call.integer("size", 0);
    require(size > 0 && size < (1 << 15) && call.shape(0).size() > 1, "it needs a size, and an input with channels");
    const Lrn op{static_cast<int>(size), call.real("alpha", 1e-4f), call.real("beta", 0.75f), call.real("bias", 1)};
    return {call.b.emit(op, {call.input(0)}, call.shape(0))};
}

Outputs globalPool(Call& call, Fold fold) {
    require(call.shape(0).size() > 2, "its input has no spatial axes");
    return {call.b.reduce(fold, call.input(0), 2, call.shape(0).size())};
}

} // namespace

void addReductionOperators(Operators& table) {
    const auto reduction = [](Fold fold, Function before = FnIdentity, Function after = FnIdentity) {
        return [=](Call& call) { return reduce(call, before, fold, after); };
    };
    table["ReduceSum"] = reduction(FoldSum);
    table["ReduceMean"] = reduction(FoldMean);
    table["ReduceProd"] = reduction(FoldProduct);
    table["ReduceMax"] = reduction(FoldMax);
    table["ReduceMin"] = reduction(FoldMin);
    table["ReduceL1"] = reduction(FoldSum, FnAbs);
    table["ReduceL2"] = reduction(FoldSum, FnSquare, FnSqrt);
    table["ReduceSumSquare"] = reduction(FoldSum, FnSquare);
    table["ReduceLogSum"] = reduction(FoldSum, FnIdentity, FnLog);
    table["ReduceLogSumExp"] = logSumExp;
    table["ArgMax"] = [](Call& call) { return extremeIndex(call, true); };
    table["ArgMin"] = [](Call& call) { return extremeIndex(call, false); };
    table["GlobalAveragePool"] = [](Call& call) { return globalPool(call, FoldMean); };
    table["GlobalMaxPool"] = [](Call& call) { return globalPool(call, FoldMax); };
    table["Softmax"] = [](Call& call) { return softmax(call, NormSoftmax); };
    table["LogSoftmax"] = [](Call& call) { return softmax(call, NormLogSoftmax); };
    table["BatchNormalization"] = batchNorm;
    table["InstanceNormalization"] = [](Call& call) {
        return Outputs{scaleChannels(call.b, standardise(call, call.input(0), 2), call.input(1), call.input(2))};
    };
    table["GroupNormalization"] = groupNorm;
    table["LayerNormalization"] = [](Call& call) {
        return layerNorm(call, call.input(0), 1, call.real("epsilon", 1e-5f));
    };
    table["com.microsoft.SkipLayerNormalization"] = skipLayerNorm;
    table["RMSNormalization"] = table["SimplifiedLayerNormalization"] = rootMeanSquareNorm;
    table["LpNormalization"] = lpNorm;
    table["LRN"] = lrn;
}

} // namespace lamina::net
