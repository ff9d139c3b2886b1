#include "kernels/reference/net/evaluate.h"

#include "kernels/api/error.h"
#include "kernels/api/net/integer_math.h"
#include "kernels/host/large_vector.h"
#include "kernels/reference/net/operands.h"

#include <algorithm>

namespace lamina::reference {
namespace {

using namespace net;

/// The primitives that take either kind of element.
template <class Element> struct AnyElements {
    static constexpr bool exact = std::is_integral_v<Element>;

    const Op& primitive;
    const Operands<Element>& in;
    const Value& indices; ///< The second input.
    bool isUnsigned;
    const Shape& shape;
    std::vector<Element>& out;
    const Shape& xShape = in[0].shape;
    const Element* x = in[0].values;

    [[nodiscard]] Element combined(Combine how, Element a, Element b, Element c = 0) const {
        if constexpr (exact)
            return combineIntegers(how, a, b, c, isUnsigned);
        else
            return combine(how, a, b, c);
    }

    void operator()(const Elementwise& op) const {
        std::vector<Shape> strides;
        for (const auto& input : in)
            strides.push_back(broadcastStrides(input.shape, denseStrides(input.shape), shape.size()));
        forEachPosition(shape, [&](Index flat, const Shape& position) {
            Element v[3] = {};
            for (std::size_t i = 0; i < in.size(); ++i)
                v[i] = in[i].values[dot(position, strides[i])];
            out[flat] = combined(op.combine, v[0], v[1], v[2]);
            if constexpr (!exact)
                out[flat] = activate(op.activation, out[flat]);
        });
    }

    void operator()(const Concat& op) const {
        auto next = out.begin();
        for (Index outer = 0; outer < elementCount(shape, 0, op.axis); ++outer) {
            for (const auto& input : in) {
                const Index run = elementCount(input.shape, op.axis);
                next = std::copy_n(input.values + outer * run, run, next);
            }
        }
    }

    void operator()(const Transpose& op) const {
        // Every matrix of weights comes through here as a model opens. Bands of rows keep what they read in the cache.
        if (op.axes == std::vector<std::size_t>{1, 0}) {
            constexpr Index band = 16;
            const auto [rows, columns] = std::pair(shape[0], shape[1]);
            for (Index first = 0; first < columns; first += band)
                for (Index row = 0; row < rows; ++row)
                    for (Index column = first; column < std::min(first + band, columns); ++column)
                        out[row * columns + column] = x[column * rows + row];
            return;
        }
        Shape strides;
        for (const std::size_t axis : op.axes)
            strides.push_back(elementCount(xShape, axis + 1));
        forEachPosition(shape, [&](Index flat, const Shape& position) { out[flat] = x[dot(position, strides)]; });
    }

    void operator()(const Gather& op) const {
        Shape source(shape.size());
        const Shape strides = denseStrides(xShape);
        forEachPosition(shape, [&](Index flat, const Shape& position) {
            for (std::size_t axis = 0; axis < shape.size(); ++axis)
                source[axis] = op.indices[axis][position[axis]];
            const bool outside = std::ranges::any_of(source, [](Index index) { return index < 0; });
            out[flat] = outside ? Element(op.fill) : x[dot(source, strides)];
        });
    }

    /// Calls `visit(flat, place in x)` for each element of `picked`, with no place if its index is outside.
    template <class Visit> void forEachIndex(const Shape& picked, Visit visit) const {
        const Shape strides = broadcastStrides(indices.shape, denseStrides(indices.shape), 3);
        forEachPosition(picked, [&](Index flat, const Shape& at) {
            const Index index = (*indices.integers)[dot(at, strides)];
            const Index along = index < 0 ? index + xShape[1] : index;
            const bool inside = along >= 0 && along < xShape[1];
            visit(flat, inside ? std::optional((at[0] * xShape[1] + along) * xShape[2] + at[2]) : std::nullopt);
        });
    }

    void operator()(const Take&) const {
        forEachIndex(shape, [&](Index flat, std::optional<Index> place) {
            out[flat] = place ? x[*place] : std::numeric_limits<Element>::quiet_NaN();
        });
    }

    void operator()(const Scatter& op) const {
        std::copy_n(x, out.size(), out.begin());
        forEachIndex(in[2].shape, [&](Index flat, std::optional<Index> place) {
            if (place)
                out[*place] = combined(op.combine, in[2].values[flat], out[*place]);
        });
    }

    void operator()(const Scan& op) const {
        forEachRow(xShape, op.axis, op.axis + 1, [&](Index, Index start, Index length, Index stride) {
            Element total = op.combine == CombineMul;
            for (Index i = 0; i < length; ++i) {
                const Index at = start + (op.reverse ? length - 1 - i : i) * stride;
                const Element next = combined(op.combine, total, x[at]);
                out[at] = op.exclusive ? total : next;
                total = next;
            }
        });
    }

    void operator()(const Reduce& op) const
        requires exact
    {
        const Combine how = op.fold == FoldSum       ? CombineAdd
                            : op.fold == FoldProduct ? CombineMul
                            : op.fold == FoldMax     ? CombineMax
                                                     : CombineMin;
        forEachRow(xShape, op.first, op.last, [&](Index row, Index start, Index length, Index stride) {
            out[row] = x[start];
            for (Index i = 1; i < length; ++i)
                out[row] = combined(how, out[row], x[start + i * stride]);
        });
    }

    template <class Other> void operator()(const Other&) const {
        if constexpr (!exact)
            computeReals(primitive, in, shape, out);
    }
};

std::vector<Integer> ranksOf(const Rank& op, const Value& x, const Shape& shape) {
    const auto isSmaller = [&](Index a, Index b) {
        if (x.integers)
            return isLess((*x.integers)[a], (*x.integers)[b], x.type == ElementType::UInt64);
        const float first = (*x.constant)[a];
        const float second = (*x.constant)[b];
        return first < second || (std::isnan(second) && !std::isnan(first));
    };
    std::vector<Integer> out(elementCount(shape));
    forEachRow(x.shape, 1, 2, [&](Index row, Index start, Index length, Index stride) {
        const Index share = length / op.parts;
        for (Index part = 0; part < op.parts; ++part) {
            std::vector<Index> order(part + 1 == op.parts ? length - part * share : share);
            std::iota(order.begin(), order.end(), part * share);
            std::ranges::stable_sort(order, [&](Index a, Index b) {
                return isSmaller(start + (op.largest ? b : a) * stride, start + (op.largest ? a : b) * stride);
            });
            for (Index rank = 0; rank < op.count; ++rank)
                out[(row / stride * shape[1] + part * op.count + rank) * stride + row % stride] = order[rank];
        }
    });
    return out;
}

/// Whether the node's result comes from exact integers.
bool worksOnIntegers(const Node& node, std::span<const Value> values) {
    if (const auto* map = std::get_if<Elementwise>(&node.op))
        return map->onIntegers;
    const auto isAny = [&]<class... Kinds>(std::tuple<Kinds...>*) {
        return (std::holds_alternative<Kinds>(node.op) || ...);
    };
    return isWide(values[node.inputs[0]].type) &&
           isAny(static_cast<std::tuple<Concat, Transpose, Gather, Take, Scatter, Scan, Reduce>*>(nullptr));
}

} // namespace

Value evaluate(const Node& node, std::span<const Value> values) {
    if (std::holds_alternative<Foreign>(node.op))
        throw InputError("The reference cannot run a layer that only ONNX Runtime does.");
    const Value& result = values[node.output];
    const Value& x = values[node.inputs[0]];
    if (std::holds_alternative<Reshape>(node.op))
        return {result.shape, x.constant, result.type, x.integers};
    if (const auto* rank = std::get_if<Rank>(&node.op))
        return result.holding(ranksOf(*rank, x, result.shape));

    const Value& second = values[node.inputs[std::min<std::size_t>(1, node.inputs.size() - 1)]];
    const bool isUnsigned =
        std::ranges::any_of(node.inputs, [&](ValueId input) { return values[input].type == ElementType::UInt64; });
    if (!worksOnIntegers(node, values)) {
        Operands<float> in;
        for (const ValueId input : node.inputs)
            in.push_back({values[input].shape, values[input].constant->data()});
        std::vector<float> out = largeVector(elementCount(result.shape));
        std::visit(AnyElements<float>{node.op, in, second, isUnsigned, result.shape, out}, node.op);
        if (!isWide(result.type))
            return result.holding(std::move(out));
        const IntegerType type = integerTypeOf(result.type);
        std::vector<Integer> whole(out.size());
        std::ranges::transform(out, whole.begin(),
                               [&](float real) { return wrapInteger(toInteger(real, !type.isSigned), type); });
        return result.holding(std::move(whole));
    }
    std::vector<std::vector<Integer>> widened;
    Operands<Integer> in;
    for (const ValueId input : node.inputs) {
        const Value& value = values[input];
        in.push_back({value.shape, value.integers
                                       ? value.integers->data()
                                       : widened.emplace_back(value.constant->begin(), value.constant->end()).data()});
    }
    std::vector<Integer> out(elementCount(result.shape));
    std::visit(AnyElements<Integer>{node.op, in, second, isUnsigned, result.shape, out}, node.op);
    for (Integer& element : out)
        element = wrapInteger(element, integerTypeOf(result.type));
    return result.holding(std::move(out));
}

} // namespace lamina::reference
