#include "core/net/passes/attention.h"

#include "core/net/passes/graph_editor.h"

#include <algorithm>
#include <map>
#include <utility>

namespace lamina::net {
namespace {

bool haveSameMatrices(const Shape& a, const Shape& b) {
    return a.size() > 1 && b.size() > 1 && std::equal(a.end() - 2, a.end(), b.end() - 2);
}

class AttentionFinder : GraphEditor {
public:
    using GraphEditor::GraphEditor;

    Graph run() && {
        for (const auto rule : {&AttentionFinder::findAt, &AttentionFinder::absorbReshape})
            rewrite([&](Node& node) { (this->*rule)(node); });
        return release();
    }

private:
    /// A term that is added to the scores, and the shape that they then have.
    struct Bias {
        ValueId value;
        Shape scores;
    };
    struct Scores {
        const Node* product;
        float scale = 1;
        std::vector<Bias> biases;
    };

    /// Past reshapes that keep each matrix whole, and that nothing else reads.
    [[nodiscard]] ValueId unstacked(ValueId value) const {
        for (const Node* node = soleMaker(value); node && std::holds_alternative<Reshape>(node->op) &&
                                                  haveSameMatrices(shape(node->inputs[0]), shape(value));
             node = soleMaker(value))
            value = node->inputs[0];
        return value;
    }

    /// The operand and the factor, if the node multiplies or divides by one number.
    [[nodiscard]] std::optional<std::pair<ValueId, float>> scaling(const Node* node) const {
        const bool divides = plain(node, CombineDiv);
        for (std::size_t side = divides; (divides || plain(node, CombineMul)) && side < 2; ++side)
            if (const auto factor = scalarOf(node->inputs[side]);
                factor && shape(node->inputs[1 - side]) == shape(node->output))
                return std::pair(node->inputs[1 - side], divides ? 1 / *factor : *factor);
        return {};
    }

    [[nodiscard]] std::optional<Scores> scoresBehind(ValueId value) const {
        const Node* node = soleMaker(unstacked(value));
        if (node && std::holds_alternative<MatMul>(node->op))
            return Scores{node};
        if (const auto scaled = scaling(node)) {
            std::optional<Scores> scores = scoresBehind(scaled->first);
            if (!scores || !scores->biases.empty())
                return {};
            scores->scale *= scaled->second;
            return scores;
        }
        for (std::size_t side = 0; plain(node, CombineAdd) && side < 2; ++side) {
            if (shape(node->inputs[side]) != shape(node->output))
                continue;
            if (std::optional<Scores> scores = scoresBehind(node->inputs[side])) {
                const auto constant = constantOf(node->inputs[1 - side]);
                if (!constant || std::ranges::count(*constant, 0.f) < std::ssize(*constant))
                    scores->biases.push_back({node->inputs[1 - side], shape(node->output)});
                return scores;
            }
        }
        return {};
    }

    /// The softmax over the last axis that makes these weights, perhaps with its NaNs made zero.
    [[nodiscard]] const Node* softmaxBehind(ValueId weights, Attention& op) const {
        const Node* node = soleMaker(unstacked(weights));
        if (plain(node, CombineSelect)) {
            const ValueId raw = node->inputs[2];
            const Node* test = soleMaker(node->inputs[0]);
            op.zeroIfMasked = plain(test, CombineUnequal) && test->inputs == std::vector{raw, raw} &&
                              scalarOf(node->inputs[1]) == 0.f && readers(raw).size() == 3;
            node = op.zeroIfMasked ? maker(raw) : nullptr;
        }
        const auto* softmax = node ? std::get_if<Normalise>(&node->op) : nullptr;
        const bool lastAxis = softmax && softmax->first + 1 == shape(node->output).size();
        return lastAxis && softmax->norm == NormSoftmax && haveSameMatrices(shape(node->output), shape(weights))
                   ? node
                   : nullptr;
    }

    /// For each matrix of the scores, where its part of the bias starts.
    [[nodiscard]] std::vector<std::int64_t> startsOf(const Bias& bias) const {
        const Shape strides = broadcastStrides(shape(bias.value), denseStrides(shape(bias.value)), bias.scores.size());
        std::vector<std::int64_t> starts{0};
        for (std::size_t axis = 0; axis + 2 < strides.size(); ++axis)
            for (const std::int64_t start : std::exchange(starts, {}))
                for (std::int64_t i = 0; i < bias.scores[axis]; ++i)
                    starts.push_back(start + i * strides[axis]);
        return starts;
    }

    /// Constants, such as Swin's relative positions and its windows' mask, are added up for each different matrix.
    ValueId sumOf(const std::vector<Bias>& biases, Attention& op) {
        std::vector<std::vector<std::int64_t>> starts;
        std::vector<Shape> strides;
        for (const Bias& bias : biases) {
            starts.push_back(startsOf(bias));
            strides.push_back(broadcastStrides(shape(bias.value), denseStrides(shape(bias.value)), bias.scores.size()));
        }
        const bool byRow = std::ranges::any_of(strides, [](const Shape& own) { return own.end()[-2] != 0; });
        const std::int64_t rows = byRow ? biases[0].scores.end()[-2] : 1;
        const std::int64_t columns = biases[0].scores.back();
        std::map<Shape, int> known;
        std::vector<float> sums;
        for (std::size_t matrix = 0; matrix < starts[0].size(); ++matrix) {
            Shape key;
            for (const auto& own : starts)
                key.push_back(own[matrix]);
            const auto [entry, isNew] = known.try_emplace(key, known.size());
            op.biasOfMatrix.push_back(entry->second);
            sums.resize(known.size() * rows * columns);
            for (std::size_t term = 0; isNew && term < biases.size(); ++term) {
                const float* from = constantOf(biases[term].value)->data() + key[term];
                float* sum = &sums[entry->second * rows * columns];
                for (std::int64_t row = 0; row < rows; ++row)
                    for (std::int64_t column = 0; column < columns; ++column)
                        *sum++ += from[row * strides[term].end()[-2] + column * strides[term].back()];
            }
        }
        return addConstant({std::ssize(known), rows, columns}, std::move(sums));
    }

    /// Nothing if a computed one is not the only one, or lacks a column for each key.
    std::optional<ValueId> biasOf(const std::vector<Bias>& biases, Attention& op) {
        if (std::ranges::all_of(biases, [this](const Bias& bias) { return constantOf(bias.value) != nullptr; }))
            return sumOf(biases, op);
        const Shape own = shape(biases[0].value);
        if (biases.size() > 1 || own.empty() || own.back() != biases[0].scores.back())
            return {};
        for (const std::int64_t start : startsOf(biases[0]))
            op.biasOfMatrix.push_back(int(start / elementCount(own, std::max<std::size_t>(own.size(), 2) - 2)));
        return biases[0].value;
    }

    /// A factor of the scores, without what scales it.
    [[nodiscard]] ValueId unscaled(ValueId value, Attention& op) const {
        value = unstacked(value);
        const auto scaled = scaling(soleMaker(value));
        op.scale *= scaled ? scaled->second : 1;
        return scaled ? unscaled(scaled->first, op) : value;
    }

    void findAt(Node& node) {
        if (!std::holds_alternative<MatMul>(node.op))
            return;
        Attention op;
        const Node* softmax = softmaxBehind(node.inputs[0], op);
        if (const Node* turn = soleMaker(unstacked(node.inputs[1])); !softmax && turn) {
            const auto* transpose = std::get_if<Transpose>(&turn->op);
            std::vector<std::size_t> axes = transpose ? transpose->axes : std::vector<std::size_t>{0, 1};
            std::swap(axes.end()[-1], axes.end()[-2]);
            op = {.transposed = true};
            softmax = std::ranges::is_sorted(axes) ? softmaxBehind(turn->inputs[0], op) : nullptr;
        }
        const std::optional<Scores> scores = softmax ? scoresBehind(softmax->inputs[0]) : std::nullopt;
        if (!scores || std::max(shape(scores->product->inputs[0])[2], shape(node.output)[op.transposed ? 1 : 2]) >
                           Attention::mostDepth)
            return;
        op.scale = scores->scale;
        std::vector inputs{unscaled(scores->product->inputs[0], op), unscaled(scores->product->inputs[1], op),
                           unstacked(node.inputs[op.transposed ? 0 : 1])};
        if (!scores->biases.empty()) {
            const std::optional<ValueId> bias = biasOf(scores->biases, op);
            if (!bias)
                return;
            inputs.push_back(*bias);
        }
        node.op = std::move(op);
        node.inputs = std::move(inputs);
    }

    /// With its heads as an axis of their own, it can write them where the next transposition wants them.
    void absorbReshape(Node& node) {
        const Node* layer = std::holds_alternative<Reshape>(node.op) ? soleMaker(node.inputs[0]) : nullptr;
        if (layer && std::holds_alternative<Attention>(layer->op) &&
            haveSameMatrices(shape(layer->output), shape(node.output)))
            node = {layer->op, layer->inputs, node.output, layer->layer};
    }
};

} // namespace

Graph findAttention(Graph graph) {
    return AttentionFinder(std::move(graph)).run();
}

} // namespace lamina::net
