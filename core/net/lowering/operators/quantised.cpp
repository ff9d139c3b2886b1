#include "core/net/lowering/operator.h"

#include <algorithm>
#include <cmath>

namespace lamina::net {
namespace {

Activation saturation(ElementType type) {
    switch (type) {
    case ElementType::UInt8: return {FnClip, 0, 255};
    case ElementType::Int8: return {FnClip, -128, 127};
    case ElementType::UInt16: return {FnClip, 0, 65535};
    case ElementType::Int16: return {FnClip, -32768, 32767};
    default: throw Unsupported("to a type other than 8- or 16-bit integers");
    }
}

/// A scale or zero point, for the whole of `x` or for each index along an axis.
ValueId parameter(Call& call, std::size_t index, float fallback, ValueId x, std::int64_t axis) {
    Builder& b = call.b;
    if (!call.hasInput(index))
        return b.scalar(fallback);
    if (elementCount(call.shape(index)) == 1)
        return b.reshape(call.input(index), {});
    return b.alongAxis(call.input(index), resolveAxis(axis, b.rank(x)), b.rank(x));
}

/// The scale is input `scale`, and the zero point the one after it.
ValueId quantise(Call& call, ValueId x, std::size_t scale, std::int64_t axis = 1) {
    const auto declared = ElementType(call.integer("output_dtype", 0));
    const ElementType type = call.hasInput(scale + 1)             ? call.b.type(call.input(scale + 1))
                             : declared == ElementType::Undefined ? ElementType::UInt8
                                                                  : declared;
    return call.b.combine(CombineQuantise,
                          {x, parameter(call, scale, 1, x, axis), parameter(call, scale + 1, 0, x, axis)},
                          saturation(type), type);
}

/// Input `index`, with its scale and zero point in the two after it.
ValueId dequantise(Call& call, std::size_t index, std::int64_t axis = 1) {
    const ValueId x = call.input(index);
    const ValueId scale = parameter(call, index + 1, 1, x, axis);
    const auto declared = ElementType(call.integer("output_dtype", 0));
    return call.b.combine(CombineDequantise, {x, scale, parameter(call, index + 2, 0, x, axis)}, {},
                          isFloat(declared) ? declared : call.b.type(scale));
}

/// Input `index` less its zero point, which is two inputs on.
ValueId centred(Call& call, std::size_t index, std::int64_t axis) {
    const ValueId x = call.input(index);
    return call.b.combine(CombineSub, {x, parameter(call, index + 2, 0, x, axis)}, {}, ElementType::Float32);
}

/// The largest sum of magnitudes that one output of a product reads of `weights`.
double heaviestOutput(Builder& b, ValueId weights, std::size_t depthFirst, std::size_t depthLast) {
    if (!b.isConstant(weights) || elementCount(b.shape(weights)) == 0)
        return 255.0 * double(elementCount(b.shape(weights), depthFirst, depthLast));
    return std::ranges::max(b.floatsOf(b.reduce(FoldSum, b.apply({FnAbs}, weights), depthFirst, depthLast)));
}

/// The int32 product of bytes. It is computed in fp32, in as many parts of its depth as keep every sum exact.
/// `product` gets its factors, which are cut along `xAxis` and the first of the weights' axes of depth.
ValueId exactProduct(Builder& b, ValueId x, std::size_t xAxis, ValueId weights, std::size_t depthFirst,
                     std::size_t depthLast, const std::function<ValueId(ValueId, ValueId)>& product) {
    const std::int64_t depth = b.shape(weights)[depthFirst];
    if (255 * heaviestOutput(b, weights, depthFirst, depthLast) <= 1 << 24) {
        const std::size_t first = b.nodeCount();
        const ValueId sums = product(x, weights);
        b.keepSingleFrom(first);
        return b.cast(sums, ElementType::Int32);
    }
    if (depth < 2 || b.shape(x)[xAxis] != depth)
        throw Unsupported("with sums that single precision would round");
    const auto part = [&](std::int64_t start, std::int64_t count) {
        const std::vector<int> terms = indexRange(start, count);
        const ValueId some = b.gather(x, {{xAxis, terms}});
        return exactProduct(b, some, xAxis, b.gather(weights, {{depthFirst, terms}}), depthFirst, depthLast, product);
    };
    return b.combine(CombineAdd, {part(0, depth / 2), part(depth / 2, depth - depth / 2)});
}

Outputs integerConv(Call& call) {
    Builder& b = call.b;
    const ValueId x = centred(call, 0, 1);
    const ValueId filters = centred(call, 1, 0);
    if (!b.isConstant(filters))
        throw NeedsConstant(b.isConstant(call.input(1)) ? 3 : 1);
    require(b.rank(x) > 2 && b.rank(filters) > 2, "its input or its filters have too few axes");
    return {exactProduct(b, x, 1, filters, 1, b.rank(filters),
                         [&](ValueId some, ValueId own) { return lowerConv(call, some, own, {}); })};
}

Outputs integerMatMul(Call& call) {
    Builder& b = call.b;
    const ValueId left = centred(call, 0, -2);
    const ValueId right = centred(call, 1, -1);
    require(b.rank(left) > 0 && b.rank(right) > 0, "it cannot multiply scalars");
    const std::size_t depth = std::max<std::size_t>(b.rank(right), 2) - 2;
    return {exactProduct(b, left, b.rank(left) - 1, right, depth, depth + 1,
                         [&](ValueId some, ValueId own) { return lowerMatMul(b, some, own); })};
}

void requireConstants(const Call& call, std::initializer_list<std::size_t> inputs) {
    for (const std::size_t index : inputs)
        if (call.hasInput(index))
            static_cast<void>(call.constant(index));
}

Outputs qLinearConv(Call& call) {
    Builder& b = call.b;
    requireConstants(call, {3, 4, 5});
    std::optional<ValueId> bias;
    if (call.hasInput(8)) {
        const ValueId scale = b.combine(CombineMul, {call.constant(1), call.constant(4)});
        bias = b.combine(CombineMul, {scale, call.constant(8)});
    }
    return {quantise(call, lowerConv(call, dequantise(call, 0), dequantise(call, 3, 0), bias), 6)};
}

Outputs qGemm(Call& call) {
    Builder& b = call.b;
    ValueId left = dequantise(call, 0);
    ValueId right = dequantise(call, 3, call.integer("transB", 0) ? 0 : 1);
    left = call.integer("transA", 0) ? b.transpose(left, {1, 0}) : left;
    right = call.integer("transB", 0) ? b.transpose(right, {1, 0}) : right;
    ValueId result = lowerMatMul(b, left, right);
    if (call.hasInput(6)) {
        const ValueId scale = b.combine(CombineMul, {call.constant(1), call.constant(4)});
        result = b.combine(CombineAdd, {result, b.combine(CombineMul, {scale, call.input(6)})});
    }
    if (const float alpha = call.real("alpha", 1); alpha != 1)
        result = b.combine(CombineMul, {result, b.scalar(alpha)});
    return {call.hasInput(7) ? quantise(call, result, 7) : result};
}

Outputs dynamicQuantise(Call& call) {
    Builder& b = call.b;
    const ValueId x = call.input(0);
    const auto extreme = [&](Fold fold, Combine withZero) {
        // Rows first, since one run for the whole tensor would keep only one core busy.
        const ValueId rows = b.rank(x) > 1 ? b.reduce(fold, x, b.rank(x) - 1, b.rank(x)) : x;
        return b.combine(withZero, {b.reshape(b.reduce(fold, rows, 0, b.rank(x)), {}), b.scalar(0)});
    };
    const ValueId low = extreme(FoldMin, CombineMin);
    const ValueId span = b.combine(CombineSub, {extreme(FoldMax, CombineMax), low});
    const ValueId scale = b.combine(CombineDiv, {b.combine(CombineSelect, {span, span, b.scalar(255)}), b.scalar(255)});
    const Activation toByte = saturation(ElementType::UInt8);
    const ValueId zero =
        b.combine(CombineQuantise, {b.apply({FnAbs}, low), scale, b.scalar(0)}, toByte, ElementType::UInt8);
    return {b.combine(CombineQuantise, {x, scale, zero}, toByte, ElementType::UInt8), scale, zero};
}

/// Runs a float operator's rule on dequantised operands, with the same attributes.
ValueId asFloat(Call& call, const std::string& op, const std::vector<std::size_t>& operands) {
    std::vector<std::optional<ValueId>> inputs;
    for (const std::size_t operand : operands)
        inputs.emplace_back(dequantise(call, operand));
    Call inner(call.b, call.node, inputs, static_cast<int>(call.integer("opset", call.opset)), call.batch);
    return operators().at(op)(inner).at(0);
}

/// What ONNX Runtime's quantiser writes beside the standard QLinear operators.
void addRuntimeOperators(Operators& table) {
    const std::string prefix = "com.microsoft.QLinear";
    for (const char* op : {"Add", "Mul"})
        table[prefix + op] = [op](Call& call) { return Outputs{quantise(call, asFloat(call, op, {0, 3}), 6)}; };
    for (const char* op : {"AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax"})
        table[prefix + op] = [op](Call& call) { return Outputs{quantise(call, asFloat(call, op, {0}), 3)}; };
    table[prefix + "Concat"] = [](Call& call) {
        std::vector<std::size_t> operands;
        for (std::size_t index = 2; index < call.inputCount(); index += 3)
            operands.push_back(index);
        return Outputs{quantise(call, asFloat(call, "Concat", operands), 0)};
    };
    table["com.microsoft.QGemm"] = qGemm;
}

} // namespace

void addQuantisedOperators(Operators& table) {
    table["QuantizeLinear"] = [](Call& call) {
        return Outputs{quantise(call, call.input(0), 1, call.integer("axis", 1))};
    };
    table["DequantizeLinear"] = [](Call& call) { return Outputs{dequantise(call, 0, call.integer("axis", 1))}; };
    table["DynamicQuantizeLinear"] = dynamicQuantise;
    table["QLinearConv"] = qLinearConv;
    table["QLinearMatMul"] = [](Call& call) {
        return Outputs{quantise(call, lowerMatMul(call.b, dequantise(call, 0, -2), dequantise(call, 3, -1)), 6)};
    };
    table["ConvInteger"] = integerConv;
    table["MatMulInteger"] = integerMatMul;
    table["lamina.QuantizeWrapping"] = [](Call& call) { // x, the scale, and an int8 bias for each channel.
        const ValueId x = call.input(0);
        return Outputs{call.b.combine(CombineQuantiseWrapping,
                                      {x, parameter(call, 1, 1, x, 1), parameter(call, 2, 0, x, 1)}, {},
                                      ElementType::Int8)};
    };
    addRuntimeOperators(table);
}

} // namespace lamina::net
