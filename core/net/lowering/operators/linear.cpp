#include "core/net/lowering/operator.h"

#include <fmt/core.h>

namespace lamina::net {
namespace {

void requireSameDepth(const Shape& left, const Shape& right, std::int64_t rightDepth) {
    require(left.back() == rightDepth,
            fmt::format("the matrices {} and {} cannot be multiplied", toString(left), toString(right)));
}

/// `weights` are output × input. Fusion later moves a following Add into the bias.
ValueId dense(Builder& b, ValueId x, ValueId weights) {
    Shape shape = b.shape(x);
    const Shape matrix = b.shape(weights);
    requireSameDepth(shape, {matrix[1], matrix[0]}, matrix[1]);
    shape.back() = matrix[0];
    return b.emit(Dense{}, {x, weights, b.expand(b.scalar(0), {matrix[0]})}, shape);
}

Shape joined(Shape front, const Shape& back) {
    front.insert(front.end(), back.begin(), back.end());
    return front;
}

/// A vector stays as it is.
ValueId transposed(Builder& b, ValueId x) {
    const std::vector<int> axes = indexRange(0, std::int64_t(b.rank(x)));
    std::vector<std::size_t> order(axes.begin(), axes.end());
    if (order.size() > 1)
        std::swap(order.end()[-1], order.end()[-2]);
    return b.transpose(x, order);
}

/// Both have three axes. Products of integers are too rare for kernels of their own.
ValueId stackedProduct(Builder& b, ValueId left, ValueId right) {
    const Shape l = b.shape(left);
    const Shape result{l[0], l[1], b.shape(right)[2]};
    if (isFloat(b.type(left)))
        return b.emit(MatMul{}, {left, right}, result);
    const ValueId terms = b.combine(
        CombineMul, {b.reshape(b.widened(left), {l[0], l[1], l[2], 1}), b.reshape(right, {l[0], 1, l[2], result[2]})});
    return b.cast(b.reshape(b.reduce(FoldSum, terms, 2, 3), result), b.type(left));
}

Outputs fusedMatMul(Call& call) {
    Builder& b = call.b;
    const ValueId left = call.integer("transA", 0) ? transposed(b, call.input(0)) : call.input(0);
    const ValueId product =
        lowerMatMul(b, left, call.integer("transB", 0) ? transposed(b, call.input(1)) : call.input(1));
    const float alpha = call.real("alpha", 1);
    return {alpha == 1 ? product : b.combine(CombineMul, {product, b.scalar(alpha)})};
}

Outputs gemm(Call& call) {
    Builder& b = call.b;
    require(!call.shape(0).empty() && call.shape(1).size() == 2, "its inputs must be matrices");
    const ValueId left = call.integer("transA", 0) ? transposed(b, call.input(0)) : call.input(0);
    const ValueId right = call.input(1);
    if (!isFloat(b.type(left)))
        throw Unsupported("of integers");
    ValueId result = !call.integer("transB", 0) ? lowerMatMul(b, left, right)
                     : b.isConstant(right)      ? dense(b, left, right)
                                                : lowerMatMul(b, left, transposed(b, right));
    if (const float alpha = call.real("alpha", 1); alpha != 1)
        result = b.combine(CombineMul, {result, b.scalar(alpha)});
    const float beta = call.real("beta", 1);
    if (!call.hasInput(2) || beta == 0)
        return {result};
    return {b.combine(CombineAdd, {result, beta == 1 ? call.input(2) : b.apply({FnLinear, beta}, call.input(2))})};
}

} // namespace

ValueId lowerMatMul(Builder& b, ValueId left, ValueId right) {
    Shape leftShape = b.shape(left);
    Shape rightShape = b.shape(right);
    require(!leftShape.empty() && !rightShape.empty(), "it cannot multiply scalars");
    if (b.isConstant(right) && rightShape.size() == 2 && isFloat(b.type(left)))
        return dense(b, left, b.transpose(right, {1, 0}));

    Shape kept; // A vector stands in as a matrix, and loses the added axis afterwards.
    if (leftShape.size() == 1)
        leftShape.insert(leftShape.begin(), 1);
    else
        kept.push_back(leftShape.end()[-2]);
    if (rightShape.size() == 1)
        rightShape.push_back(1);
    else
        kept.push_back(rightShape.back());
    requireSameDepth(leftShape, rightShape, rightShape.end()[-2]);

    const Shape batch =
        broadcastShapes({leftShape.begin(), leftShape.end() - 2}, {rightShape.begin(), rightShape.end() - 2});
    const auto stacked = [&](ValueId x, const Shape& shape) {
        const Shape matrix(shape.end() - 2, shape.end());
        return b.reshape(b.expand(b.reshape(x, shape), joined(batch, matrix)), joined({elementCount(batch)}, matrix));
    };
    const ValueId rows = stacked(left, leftShape);
    const ValueId product = stackedProduct(b, rows, stacked(right, rightShape));
    return b.reshape(product, joined(batch, kept));
}

void addLinearOperators(Operators& table) {
    table["Gemm"] = gemm;
    table["Einsum"] = lowerEinsum;
    table["com.microsoft.FusedMatMul"] = fusedMatMul;
    table["MatMul"] = [](Call& call) { return Outputs{lowerMatMul(call.b, call.input(0), call.input(1))}; };
}

} // namespace lamina::net
