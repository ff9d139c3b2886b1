// Each spelling becomes products and a softmax, as an exporter would have written them. Fusion then finds them all.
#include "core/net/lowering/operator.h"

#include <fmt/core.h>

#include <cmath>

namespace lamina::net {
namespace {

/// From batch × tokens × (heads · depth) to batch × heads × tokens × depth.
ValueId splitHeads(Builder& b, ValueId x, std::int64_t heads) {
    const Shape shape = b.shape(x);
    require(shape.size() == 3 && heads > 0 && shape[2] % heads == 0,
            fmt::format("{} cannot be split into {} heads", toString(shape), heads));
    return b.transpose(b.reshape(x, {shape[0], shape[1], heads, shape[2] / heads}), {0, 2, 1, 3});
}

ValueId joinHeads(Builder& b, ValueId x) {
    const Shape shape = b.shape(x);
    return b.reshape(b.transpose(x, {0, 2, 1, 3}), {shape[0], shape[2], shape[1] * shape[3]});
}

ValueId scaledScores(Call& call, ValueId q, ValueId k) {
    Builder& b = call.b;
    const float given = call.real("scale", 0);
    const float scale = given != 0 ? given : 1 / std::sqrt(float(b.shape(q)[3]));
    return b.combine(CombineMul, {lowerMatMul(b, q, b.transpose(k, {0, 1, 3, 2})), b.scalar(scale)});
}

ValueId weightsOf(Builder& b, ValueId scores) {
    require(b.rank(scores) == 4, "its mask has too many axes");
    return b.emit(Normalise{NormSoftmax, 3, 4}, {scores}, b.shape(scores));
}

/// Hides the keys that lie outside the window round each query, if there is one.
std::optional<ValueId> windowBias(Call& call, std::int64_t queries, std::int64_t keys, std::int64_t past) {
    const std::int64_t left = call.integer("left_window_size", -1);
    const std::int64_t right = call.integer("is_causal", 0) ? 0 : call.integer("right_window_size", -1);
    if (left < 0 && right < 0)
        return {};
    checkRoom(double(queries) * double(keys) * sizeof(float));
    std::vector<float> bias;
    for (std::int64_t query = past; query < past + queries; ++query)
        for (std::int64_t key = 0; key < keys; ++key)
            bias.push_back((left >= 0 && query - key > left) || (right >= 0 && key - query > right) ? -INFINITY : 0);
    return call.b.floats({queries, keys}, std::move(bias));
}

/// A mask that is shorter than the keys hides the rest.
ValueId maskBias(Builder& b, ValueId mask, std::int64_t keys) {
    require(b.rank(mask) > 0 && b.shape(mask).back() <= keys, "its mask does not suit its keys");
    const ValueId bias =
        b.type(mask) == ElementType::Bool
            ? b.combine(CombineSelect, {mask, b.scalar(0), b.scalar(-INFINITY)}, {}, ElementType::Float32)
            : b.cast(mask, ElementType::Float32);
    std::vector<int> columns = indexRange(0, b.shape(mask).back());
    columns.resize(keys, -1);
    return b.gather(bias, {{b.rank(mask) - 1, columns}}, -INFINITY);
}

Outputs standardAttention(Call& call) {
    Builder& b = call.b;
    if (call.hasInput(6))
        throw Unsupported("with a cache of its own length");
    const bool joined = call.shape(0).size() == 3;
    const auto operand = [&](std::size_t index, const char* heads) {
        const ValueId x = joined ? splitHeads(b, call.input(index), call.integer(heads, 0)) : call.input(index);
        require(b.rank(x) == 4, "its inputs need three or four axes");
        return index > 0 && call.hasInput(index + 3) ? b.concat({call.input(index + 3), x}, 2) : x;
    };
    const ValueId q = operand(0, "q_num_heads");
    const ValueId k = operand(1, "kv_num_heads");
    const ValueId v = operand(2, "kv_num_heads");
    const auto forEachHead = [&, heads = b.shape(q)[1]](ValueId x) {
        require(b.shape(x)[1] > 0 && heads % b.shape(x)[1] == 0, "its heads do not divide into groups");
        std::vector<int> groups = indexRange(0, heads);
        for (int& group : groups)
            group /= int(heads / b.shape(x)[1]);
        return b.gather(x, {{1, groups}});
    };

    std::vector steps{scaledScores(call, q, forEachHead(k))};
    const float cap = call.real("softcap", 0);
    steps.push_back(cap == 0 ? steps[0]
                             : b.apply({FnLinear, cap}, b.combine(CombineDiv, {steps[0], b.scalar(cap)}, {FnTanh})));
    const std::int64_t keys = b.shape(k)[2];
    std::optional<ValueId> bias = windowBias(call, b.shape(q)[2], keys, call.hasInput(4) ? call.shape(4)[2] : 0);
    if (call.hasInput(3)) {
        const ValueId mask = maskBias(b, call.input(3), keys);
        bias = bias ? b.combine(CombineAdd, {mask, *bias}) : mask;
    }
    steps.push_back(bias ? b.combine(CombineAdd, {steps[1], *bias}) : steps[1]);
    ValueId weights = weightsOf(b, steps[2]);
    if (bias) { // A query that sees no key gives zeros.
        const ValueId blind = b.combine(CombineUnequal, {weights, weights}, {}, ElementType::Bool);
        weights = b.combine(CombineSelect, {blind, b.scalar(0), weights}, {}, b.type(q));
    }
    steps.push_back(weights);
    const ValueId y = lowerMatMul(b, weights, forEachHead(v));
    return {joined ? joinHeads(b, y) : y, k, v, steps.at(call.integer("qk_matmul_output_mode", 0))};
}

/// ONNX Runtime's two operators, from the projections on. They have their mask and bias at different inputs.
Outputs runtimeAttention(Call& call, const std::array<ValueId, 3>& projected, std::size_t mask, std::size_t bias) {
    Builder& b = call.b;
    for (std::size_t input = mask + 1; input < call.inputCount(); ++input)
        if (input != bias && call.hasInput(input))
            throw Unsupported(fmt::format("with its input {}", input + 1));
    const auto heads = [&](int which) { return splitHeads(b, projected.at(which), call.integer("num_heads", 0)); };
    const ValueId q = heads(0);
    ValueId scores = scaledScores(call, q, heads(1));
    const Shape shape = b.shape(scores);
    if (call.hasInput(bias))
        scores = b.combine(CombineAdd, {scores, call.input(bias)});
    if (call.hasInput(mask)) {
        if (call.shape(mask) != Shape{shape[0], shape[3]})
            throw Unsupported("with a mask of " + toString(call.shape(mask)));
        const ValueId seen = b.reshape(call.input(mask), {shape[0], 1, 1, shape[3]});
        const ValueId hidden = b.scalar(call.real("mask_filter_value", -10000));
        scores = b.combine(CombineAdd,
                           {scores, b.combine(CombineSelect, {seen, b.scalar(0), hidden}, {}, ElementType::Float32)});
    }
    return {joinHeads(b, lowerMatMul(b, weightsOf(b, scores), heads(2)))};
}

ValueId lastAxisPart(Builder& b, ValueId x, std::int64_t first, std::int64_t count) {
    require(b.rank(x) > 0 && first >= 0, "its weights or bias do not suit its heads");
    return b.gather(x, {{b.rank(x) - 1, indexRange(first, count)}});
}

Outputs projectingAttention(Call& call) {
    Builder& b = call.b;
    require(call.shape(1).size() == 2, "its weights must be a matrix");
    const Shape sizes = call.integers("qkv_hidden_sizes", Shape(3, call.shape(1)[1] / 3));
    require(sizes.size() == 3, "it needs three hidden sizes");
    std::array<ValueId, 3> projected{};
    for (std::int64_t i = 0, first = 0; i < 3; first += sizes[i++]) {
        projected[i] = lowerMatMul(b, call.input(0), lastAxisPart(b, call.input(1), first, sizes[i]));
        if (call.hasInput(2))
            projected[i] = b.combine(CombineAdd, {projected[i], lastAxisPart(b, call.input(2), first, sizes[i])});
    }
    return runtimeAttention(call, projected, 3, 5);
}

Outputs multiHeadAttention(Call& call) {
    Builder& b = call.b;
    std::array<ValueId, 3> projected{};
    for (std::int64_t i = 0, first = 0; i < 3; first += call.shape(i++)[2]) {
        if (!call.hasInput(i) || call.shape(i).size() != 3)
            throw Unsupported("with packed inputs");
        projected[i] = call.input(i);
        if (call.hasInput(3))
            projected[i] =
                b.combine(CombineAdd, {projected[i], lastAxisPart(b, call.input(3), first, call.shape(i)[2])});
    }
    return runtimeAttention(call, projected, 4, 5);
}

} // namespace

void addAttentionOperators(Operators& table) {
    table["Attention"] = standardAttention;
    table["com.microsoft.Attention"] = projectingAttention;
    table["com.microsoft.MultiHeadAttention"] = multiHeadAttention;
}

} // namespace lamina::net
