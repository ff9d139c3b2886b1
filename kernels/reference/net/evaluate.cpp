#include "kernels/reference/net/evaluate.h"

#include <algorithm>
#include <numeric>

namespace lamina::reference {
namespace {

using namespace net;
using Index = std::int64_t;

/// Calls `visit(flat, position)` for every element of a shape, in row-major order.
template <class Visit> void forEachPosition(const Shape& shape, Visit visit) {
    Shape position(shape.size(), 0);
    for (Index flat = 0, count = elementCount(shape); flat < count; ++flat) {
        visit(flat, position);
        for (std::size_t axis = shape.size(); axis-- > 0 && ++position[axis] == shape[axis];)
            position[axis] = 0;
    }
}

Index dot(const Shape& position, const Shape& strides) {
    return std::inner_product(position.begin(), position.end(), strides.begin(), Index{0});
}

/// The part of a window that lies inside the input.
struct Taps {
    std::vector<std::pair<Index, Index>> inside; ///< Offsets within an input channel and within the window.
    int insidePadding = 0;                       ///< How many lie inside the input or its padding.
};

/// Calls `visit(offset within an output channel, taps)` for every place of the window.
template <class Visit> void forEachWindow(const Window& window, const Shape& input, const Shape& output, Visit visit) {
    const auto in = spatialExtents(input);
    const auto out = spatialExtents(output);
    forEachPosition({out[0], out[1], out[2]}, [&](Index place, const Shape& position) {
        Taps taps;
        forEachPosition({window.size[0], window.size[1], window.size[2]}, [&](Index tap, const Shape& step) {
            Index offset = 0;
            bool inside = true;
            bool insidePadding = true;
            for (int a = 0; a < 3; ++a) {
                const Index at = position[a] * window.stride[a] + step[a] * window.dilation[a] - window.padBefore[a];
                inside = inside && at >= 0 && at < in[a];
                insidePadding = insidePadding && at < in[a] + window.padAfter[a];
                offset = offset * in[a] + at;
            }
            taps.insidePadding += insidePadding;
            if (inside)
                taps.inside.emplace_back(offset, tap);
        });
        visit(place, taps);
    });
}

template <class Real> struct Evaluator {
    const std::vector<Operand<Real>>& in;
    const Shape& shape;
    std::vector<Real>& out;
    const Shape& xShape = in[0].shape;
    const Real* x = in[0].values;

    /// Calls `visit(row, start, length, stride)` for each run of elements along the axes `first` to `last` of x.
    template <class Visit> void forEachRow(std::size_t first, std::size_t last, Visit visit) const {
        const Index length = elementCount(xShape, first, last);
        const Index inner = elementCount(xShape, last);
        for (Index row = 0; row < elementCount(xShape, 0, first) * inner; ++row)
            visit(row, row / inner * length * inner + row % inner, length, inner);
    }

    void operator()(const Elementwise& op) const {
        std::vector<Shape> strides;
        for (const auto& input : in)
            strides.push_back(broadcastStrides(input.shape, denseStrides(input.shape), shape.size()));
        forEachPosition(shape, [&](Index flat, const Shape& position) {
            Real v[3] = {};
            for (std::size_t i = 0; i < in.size(); ++i)
                v[i] = in[i].values[dot(position, strides[i])];
            out[flat] = activate(op.activation, combine(op.combine, v[0], v[1], v[2]));
        });
    }

    /// From a Conv's or Dense's sum of products to its result.
    [[nodiscard]] Real finish(const auto& op, double sum, Index channel, double residual) const {
        const auto& integers = op.integers;
        const auto toByte = [](Real y, float scale, int zeroPoint) {
            return clampTo<Real>(combine<Real>(CombineQuantise, y, scale, zeroPoint), 0, 255);
        };
        sum = sum * (integers ? integers->scales[channel] : 1) + in[2].values[channel];
        if (integers && integers->sumScale != 0)
            sum = (toByte(Real(sum), integers->sumScale, integers->sumZeroPoint) - integers->sumZeroPoint) *
                  integers->sumScale;
        if (integers && integers->residualScale != 0)
            residual = (residual - integers->residualZeroPoint) * integers->residualScale;
        const Real y = activate(op.activation, Real(sum + residual));
        return integers && integers->outputScale != 0 ? toByte(y, integers->outputScale, integers->outputZeroPoint) : y;
    }

    void operator()(const Conv& op) const {
        const double zero = op.integers ? op.integers->zeroPoint : 0;
        const Index inPlane = elementCount(xShape, 2);
        const Index outPlane = elementCount(shape, 2);
        const Index windowSize = elementCount(in[1].shape, 2);
        const Index groupInputs = xShape[1] / op.groups;
        forEachWindow(op.window, xShape, shape, [&](Index place, const Taps& taps) {
            for (Index n = 0; n < shape[0]; ++n) {
                for (Index k = 0; k < shape[1]; ++k) {
                    const Real* image = x + (n * xShape[1] + k / (shape[1] / op.groups) * groupInputs) * inPlane;
                    const Real* filter = in[1].values + k * groupInputs * windowSize;
                    const Index at = (n * shape[1] + k) * outPlane + place;
                    double sum = 0;
                    for (const auto& [offset, tap] : taps.inside)
                        for (Index c = 0; c < groupInputs; ++c)
                            sum += (image[c * inPlane + offset] - zero) * filter[c * windowSize + tap];
                    out[at] = finish(op, sum, k, in.size() > 3 ? in[3].values[at] : 0);
                }
            }
        });
    }

    void operator()(const Dense& op) const {
        const Index depth = xShape.back();
        const double zero = op.integers ? op.integers->zeroPoint : 0;
        for (Index flat = 0; flat < std::ssize(out); ++flat) {
            const Index row = flat / shape.back();
            const Index unit = flat % shape.back();
            double sum = 0;
            for (Index k = 0; k < depth; ++k)
                sum += (x[row * depth + k] - zero) * in[1].values[unit * depth + k];
            out[flat] = finish(op, sum, unit, 0);
        }
    }

    void operator()(const MatMul&) const {
        const Index depth = xShape[2];
        forEachPosition(shape, [&](Index flat, const Shape& at) {
            double sum = 0;
            for (Index k = 0; k < depth; ++k)
                sum += double(x[(at[0] * shape[1] + at[1]) * depth + k]) *
                       in[1].values[(at[0] * depth + k) * shape[2] + at[2]];
            out[flat] = Real(sum);
        });
    }

    void operator()(const Pool& op) const {
        const Index inPlane = elementCount(xShape, 2);
        const Index outPlane = elementCount(shape, 2);
        forEachWindow(op.window, xShape, shape, [&](Index place, const Taps& taps) {
            for (Index plane = 0; plane < shape[0] * shape[1]; ++plane) {
                double sum = 0;
                double largest = -INFINITY;
                for (const auto& [offset, tap] : taps.inside) {
                    sum += x[plane * inPlane + offset];
                    largest = std::max<double>(largest, x[plane * inPlane + offset]);
                }
                const double count = op.countPadding ? taps.insidePadding : double(taps.inside.size());
                out[plane * outPlane + place] = Real(op.average ? sum / count : largest);
            }
        });
    }

    void operator()(const Reduce& op) const {
        forEachRow(op.first, op.last, [&](Index row, Index start, Index length, Index stride) {
            double sum = 0;
            double product = 1;
            double smallest = INFINITY;
            double largest = -INFINITY;
            Index best = 0;
            for (Index i = 0; i < length; ++i) {
                const double value = x[start + i * stride];
                sum += value;
                product *= value;
                smallest = std::min(smallest, value);
                if (value > largest || (value == largest && op.fold == FoldArgMaxLast))
                    best = i;
                largest = std::max(largest, value);
            }
            switch (op.fold) {
            case FoldSum: out[row] = Real(sum); break;
            case FoldMean: out[row] = Real(sum / double(length)); break;
            case FoldProduct: out[row] = Real(product); break;
            case FoldMax: out[row] = Real(largest); break;
            case FoldMin: out[row] = Real(smallest); break;
            case FoldArgMax:
            case FoldArgMaxLast: out[row] = Real(best); break;
            }
        });
    }

    void operator()(const Normalise& op) const {
        forEachRow(op.first, op.last, [&](Index, Index start, Index length, Index stride) {
            std::vector<double> row(length);
            for (Index i = 0; i < length; ++i)
                row[i] = x[start + i * stride];
            const double centre = op.norm == NormStandard
                                      ? std::accumulate(row.begin(), row.end(), 0.0) / double(length)
                                      : std::ranges::max(row);
            double sum = 0;
            for (double& value : row) {
                value -= centre;
                sum += op.norm == NormStandard ? value * value : exp(value);
            }
            for (Index i = 0; i < length; ++i)
                out[start + i * stride] =
                    Real(op.norm == NormStandard  ? row[i] / sqrt(sum / double(length) + op.epsilon)
                         : op.norm == NormSoftmax ? exp(row[i]) / sum
                                                  : row[i] - log(sum));
        });
    }

    void operator()(const Lrn& op) const {
        forEachRow(1, 2, [&](Index, Index start, Index length, Index stride) {
            for (Index c = 0; c < length; ++c) {
                double sum = 0;
                for (Index i = std::max<Index>(0, c - (op.size - 1) / 2); i <= c + op.size / 2 && i < length; ++i)
                    sum += double(x[start + i * stride]) * x[start + i * stride];
                out[start + c * stride] =
                    Real(x[start + c * stride] / pow(op.bias + op.alpha * sum / op.size, op.beta));
            }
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

    void operator()(const Reshape&) const { std::copy_n(x, out.size(), out.begin()); }

    void operator()(const Transpose& op) const {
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
            out[flat] = outside ? op.fill : x[dot(source, strides)];
        });
    }

    void operator()(const Interpolate& op) const {
        forEachRow(op.axis, op.axis + 1, [&](Index row, Index start, Index, Index stride) {
            for (Index i = 0; i < shape[op.axis]; ++i) {
                double sum = 0;
                for (Index tap = i * op.taps; tap < (i + 1) * op.taps; ++tap)
                    sum += double(op.weights[tap]) * x[start + op.indices[tap] * stride];
                out[(row / stride * shape[op.axis] + i) * stride + row % stride] = Real(sum);
            }
        });
    }
};

} // namespace

template <class Real>
std::vector<Real> evaluate(const Op& op, const std::vector<Operand<Real>>& inputs, const Shape& outputShape) {
    std::vector<Real> output(elementCount(outputShape));
    if (!output.empty())
        std::visit(Evaluator<Real>{inputs, outputShape, output}, op);
    return output;
}

template std::vector<float> evaluate(const Op&, const std::vector<Operand<float>>&, const Shape&);
template std::vector<double> evaluate(const Op&, const std::vector<Operand<double>>&, const Shape&);

} // namespace lamina::reference
