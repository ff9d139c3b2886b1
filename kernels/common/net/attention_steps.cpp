#include "kernels/common/net/attention_steps.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <utility>

namespace lamina::net {
namespace {

/// A stack of matrices whose rows are contiguous.
struct MatrixStack {
    BufferId buffer = 0;
    int rows = 0;
    std::vector<int> starts; ///< Of each row of each matrix.

    [[nodiscard]] int startOf(int matrix) const { return starts[std::size_t(matrix) * rows]; }
    [[nodiscard]] int pitch() const { return rows > 1 ? starts[1] - starts[0] : 0; }
    [[nodiscard]] bool hasOnePitch() const {
        for (std::size_t row = 0; row < starts.size(); ++row)
            if (row % rows > 0 && starts[row] - starts[row - 1] != pitch())
                return false;
        return pitch() >= 0;
    }
};

Order endingWith(Order order, std::size_t axis) {
    std::erase(order, axis);
    order.push_back(axis);
    return order;
}

/// `depth`, one of the last two axes, is the view's fastest.
MatrixStack stackOf(const View& view, std::size_t depth) {
    const Shape strides = view.strides();
    MatrixStack stack{view.buffer, int(view.shape[2 * strides.size() - 3 - depth]), {0}};
    for (std::size_t axis = 0; axis < strides.size(); ++axis)
        if (axis != depth)
            for (const int start : std::exchange(stack.starts, {}))
                for (int i = 0; i < view.shape[axis]; ++i)
                    stack.starts.push_back(start + i * int(strides[axis]));
    for (int& start : stack.starts)
        start = view.placeOf(start);
    return stack;
}

MatrixStack operandOf(ProgramBuilder& builder, std::size_t input, bool depthIsLast) {
    const ValueId value = builder.node().inputs[input];
    const View lazy = builder.lazyView(value);
    const std::size_t depth = lazy.order.size() - (depthIsLast ? 1 : 2);
    const Order order = endingWith(lazy.order, depth);
    if (lazy.runs && lazy.liesIn(order) && lazy.runs->length % lazy.shape[depth] == 0 &&
        builder.storageOf(lazy) == builder.options().storage) {
        MatrixStack stack = stackOf(lazy, depth);
        const auto isAligned = [multiple = std::gcd(lazy.shape[depth], 16)](int start) {
            return start % multiple == 0;
        };
        if (std::ranges::all_of(stack.starts, isAligned) && (builder.options().listsRows || stack.hasOnePitch()))
            return stack;
    }
    return stackOf(builder.arranged(value, order, builder.options().storage), depth);
}

/// Each row's place among the others is that of its query. So heads lie side by side as the next layer wants them, and
/// tokens that were gathered into windows return to where they came from.
MatrixStack followingQueries(const MatrixStack& q, int depth) {
    std::vector<std::pair<int, int>> byPlace;
    for (const int start : q.starts)
        byPlace.emplace_back(start, byPlace.size());
    std::ranges::stable_sort(byPlace);
    MatrixStack out{0, q.rows, std::vector<int>(q.starts.size())};
    for (int rank = 0; rank < std::ssize(byPlace); ++rank)
        out.starts[byPlace[rank].second] = rank * depth;
    return out;
}

/// The offsets of each matrix's rows from its first, for each operand. Matrices that are alike share one list.
void appendRowLists(std::vector<int>& table, std::span<const MatrixStack> stacks, int batch) {
    std::size_t entry = table.size();
    table.resize(entry + batch * stacks.size());
    std::map<std::vector<int>, int> known;
    for (int matrix = 0; matrix < batch; ++matrix) {
        for (const MatrixStack& stack : stacks) {
            std::vector<int> offsets(stack.rows);
            for (int row = 0; row < stack.rows; ++row)
                offsets[row] = stack.starts[std::size_t(matrix) * stack.rows + row] - stack.startOf(matrix);
            const auto [list, isNew] = known.try_emplace(offsets, table.size());
            if (isNew)
                table.insert(table.end(), offsets.begin(), offsets.end());
            table[entry++] = list->second;
        }
    }
}

/// With its axes ordered by how far apart they lie, a stack that is evenly laid out needs no runs.
View viewOf(ProgramBuilder& builder, const MatrixStack& out, std::size_t depth) {
    const Shape& shape = builder.outputShape();
    const Order byRows = endingWith(rowMajor(shape.size()), depth);
    View view = builder.allocate(shape, byRows, builder.options().storage);
    const Shape rowStrides = view.strides();
    std::ranges::stable_sort(view.order, std::greater(), [&](std::size_t axis) {
        return axis == depth ? 0 : shape[axis] == 1 ? view.count() : out.starts[rowStrides[axis] / shape[depth]];
    });
    view.order = endingWith(view.order, depth);
    if (stackOf(view, depth).starts == out.starts)
        return view;
    view.order = byRows;
    return builder.withRuns(view, Runs::simplest(int(shape[depth]), out.starts));
}

} // namespace

View planStep(ProgramBuilder& builder, const Attention& op) {
    const Shape& shape = builder.outputShape();
    const std::size_t depth = shape.size() - (op.transposed ? 2 : 1);
    std::array<MatrixStack, 4> stacks{operandOf(builder, 0, true), operandOf(builder, 1, false),
                                      operandOf(builder, 2, !op.transposed)};
    auto& [q, k, v, out] = stacks;
    out = followingQueries(q, int(shape[depth]));
    if (!builder.options().listsRows && !out.hasOnePitch())
        out = stackOf({0, shape, endingWith(rowMajor(shape.size()), depth)}, depth);
    View output = viewOf(builder, out, depth);

    AttentionStep step{.batch = int(elementCount(shape, 0, shape.size() - 2)),
                       .queries = q.rows,
                       .keys = k.rows,
                       .depth = int(builder.shape(builder.node().inputs[0]).back()),
                       .valueDepth = int(shape[depth]),
                       .queryPitch = q.pitch(),
                       .keyPitch = k.pitch(),
                       .valuePitch = v.pitch(),
                       .outPitch = out.pitch(),
                       .hasBias = builder.node().inputs.size() > 3,
                       .zeroIfMasked = op.zeroIfMasked,
                       .scale = op.scale,
                       .listsRows = !std::ranges::all_of(stacks, &MatrixStack::hasOnePitch)};
    if (q.rows == 1)
        step.queryPitch = step.depth, step.outPitch = step.valueDepth;
    if (k.rows == 1)
        step.keyPitch = step.depth, step.valuePitch = step.valueDepth;
    std::vector buffers{q.buffer, k.buffer, v.buffer};
    int biasRows = 0;
    if (step.hasBias) {
        const ValueId bias = builder.node().inputs[3];
        const Shape& matrices = builder.shape(bias);
        buffers.push_back(builder.arranged(bias, rowMajor(matrices.size()), Storage::Float32).buffer);
        biasRows = matrices.size() > 1 ? int(matrices.end()[-2]) : 1;
        step.biasPitch = biasRows > 1 ? step.keys : 0;
    }
    std::vector<int> table;
    for (int matrix = 0; matrix < step.batch; ++matrix)
        table.insert(table.end(),
                     {q.startOf(matrix), k.startOf(matrix), v.startOf(matrix),
                      step.hasBias ? op.biasOfMatrix[matrix] * biasRows * step.keys : 0, out.startOf(matrix)});
    if (step.listsRows)
        appendRowLists(table, stacks, step.batch);
    builder.emit(step, buffers, {output.buffer}, step.batch * step.queries, std::move(table));
    return output;
}

bool leadsToAttention(const ProgramBuilder& builder, ValueId value) {
    return std::ranges::any_of(builder.readersOf(value), [&](const Node* reader) {
        const Op& op = reader->op;
        const bool moves = std::holds_alternative<Reshape>(op) || std::holds_alternative<Transpose>(op) ||
                           std::holds_alternative<Gather>(op);
        return std::holds_alternative<Attention>(op) || (moves && leadsToAttention(builder, reader->output));
    });
}

} // namespace lamina::net
