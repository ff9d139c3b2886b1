#include "kernels/reference/net/operands.h"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace lamina::reference {
namespace {

using namespace net;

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

struct RealElements {
    const Operands<float>& in;
    const Shape& shape;
    std::vector<float>& out;
    const Shape& xShape = in[0].shape;
    const float* x = in[0].values;

    /// From a Conv's or Dense's sum of products to its result.
    [[nodiscard]] float finish(const auto& op, double sum, Index channel, double residual) const {
        const auto& integers = op.integers;
        const auto toByte = [](float y, float scale, int zeroPoint) {
            return clampTo<float>(combine<float>(CombineQuantise, y, scale, zeroPoint), 0, 255);
        };
        sum = sum * (integers ? integers->scales[channel] : 1) + in[2].values[channel];
        if (integers && integers->sumScale != 0)
            sum = (toByte(float(sum), integers->sumScale, integers->sumZeroPoint) - integers->sumZeroPoint) *
                  integers->sumScale;
        if (integers && integers->residualScale != 0)
            residual = (residual - integers->residualZeroPoint) * integers->residualScale;
        const float y = activate(op.activation, float(sum + residual));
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
                    const float* image = x + (n * xShape[1] + k / (shape[1] / op.groups) * groupInputs) * inPlane;
                    const float* filter = in[1].values + k * groupInputs * windowSize;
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
            out[flat] = float(sum);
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
                out[plane * outPlane + place] = float(op.average ? sum / count : largest);
            }
        });
    }

    void operator()(const Reduce& op) const {
        forEachRow(xShape, op.first, op.last, [&](Index row, Index start, Index length, Index stride) {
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
            case FoldSum: out[row] = float(sum); break;
            case FoldMean: out[row] = float(sum / double(length)); break;
            case FoldProduct: out[row] = float(product); break;
            case FoldMax: out[row] = float(largest); break;
            case FoldMin: out[row] = float(smallest); break;
            case FoldArgMax:
            case FoldArgMaxLast: out[row] = float(best); break;
            }
        });
    }

    void operator()(const Normalise& op) const {
        forEachRow(xShape, op.first, op.last, [&](Index, Index start, Index length, Index stride) {
            std::vector<double> row(length);
            for (Index i = 0; i < length; ++i)
                row[i] = x[start + i * stride];
            const bool standard = op.norm == NormStandard || op.norm == NormRootMeanSquare;
            const double centre = op.norm == NormStandard
                                      ? std::accumulate(row.begin(), row.end(), 0.0) / double(length)
                                  : standard ? 0
                                             : std::ranges::max(row);
            double sum = 0;
            for (double& value : row) {
                value -= centre;
                sum += standard ? value * value : exp(value);
            }
            for (Index i = 0; i < length; ++i) {
                const double y = standard                 ? row[i] / sqrt(sum / double(length) + op.epsilon)
                                 : op.norm == NormSoftmax ? exp(row[i]) / sum
                                                          : row[i] - log(sum);
                out[start + i * stride] = float(in.size() > 1 ? y * in[1].values[i] + in[2].values[i] : y);
            }
        });
    }

    void operator()(const Lrn& op) const {
        forEachRow(xShape, 1, 2, [&](Index, Index start, Index length, Index stride) {
            for (Index c = 0; c < length; ++c) {
                double sum = 0;
                for (Index i = std::max<Index>(0, c - (op.size - 1) / 2); i <= c + op.size / 2 && i < length; ++i)
                    sum += double(x[start + i * stride]) * x[start + i * stride];
                out[start + c * stride] =
                    float(x[start + c * stride] / pow(op.bias + op.alpha * sum / op.size, op.beta));
            }
        });
    }

    void operator()(const Interpolate& op) const {
        forEachRow(xShape, op.axis, op.axis + 1, [&](Index row, Index start, Index, Index stride) {
            for (Index i = 0; i < shape[op.axis]; ++i) {
                double sum = 0;
                for (Index tap = i * op.taps; tap < (i + 1) * op.taps; ++tap)
                    sum += double(op.weights[tap]) * x[start + op.indices[tap] * stride];
                out[(row / stride * shape[op.axis] + i) * stride + row % stride] = float(sum);
            }
        });
    }

    void operator()(const Sample& op) const {
        const std::size_t axes = xShape.size() - 2;
        const Index cells = elementCount(shape, 2);
        const SampleFilter filter = op.sampling.filter;
        const Shape taps(axes, filter == SampleNearest ? 1 : filter == SampleLinear ? 2 : 4);
        forEachPosition({shape[0], shape[1], cells}, [&](Index flat, const Shape& at) {
            const float* place = in[1].values + (at[0] * cells + at[2]) * Index(axes);
            double sum = 0;
            forEachPosition(taps, [&](Index, const Shape& tap) {
                Index offset = at[0] * shape[1] + at[1];
                double weight = 1;
                for (std::size_t axis = 0; axis < axes; ++axis) {
                    const int extent = int(xShape[2 + axis]);
                    const float position = samplePosition(op.sampling, place[axes - 1 - axis], extent);
                    const float cell = filter == SampleNearest
                                           ? std::rint(position)
                                           : std::floor(position) + float(tap[axis] - (filter == SampleCubic));
                    const float inside = withinBorder(op.sampling, cell, extent);
                    if (!(inside >= 0 && inside < float(extent)))
                        return;
                    offset = offset * extent + Index(inside);
                    weight *= sampleWeight(filter, std::abs(cell - position));
                }
                sum += weight * x[offset];
            });
            out[flat] = float(sum);
        });
    }

    void operator()(const Attention& op) const {
        const Index queries = xShape.end()[-2];
        const Index depth = xShape.back();
        const Index keys = in[1].shape.back();
        const Index width = shape.end()[op.transposed ? -2 : -1];
        const Index biasRows = in.size() > 3 && in[3].shape.size() > 1 ? in[3].shape.end()[-2] : 1;
        forEachPosition({elementCount(xShape) / queries / depth, queries}, [&](Index row, const Shape& at) {
            const auto [matrix, query] = std::pair(at[0], at[1]);
            std::vector<double> scores(keys);
            for (Index key = 0; key < keys; ++key) {
                for (Index d = 0; d < depth; ++d)
                    scores[key] += double(x[row * depth + d]) * in[1].values[(matrix * depth + d) * keys + key];
                scores[key] *= op.scale;
                if (in.size() > 3)
                    scores[key] += in[3].values[(op.biasOfMatrix[matrix] * biasRows + query % biasRows) * keys + key];
            }
            const double peak = std::ranges::max(scores);
            double total = 0;
            for (double& score : scores)
                total += score = exp(score - peak);
            const float* values = in[2].values + matrix * keys * width;
            for (Index c = 0; c < width; ++c) {
                double sum = 0;
                for (Index key = 0; key < keys; ++key)
                    sum += scores[key] * values[op.transposed ? c * keys + key : key * width + c];
                out[op.transposed ? (matrix * width + c) * queries + query : row * width + c] =
                    op.zeroIfMasked && peak == -INFINITY ? 0 : float(sum / total);
            }
        });
    }

    void operator()(const auto&) const { throw std::logic_error("This primitive has no kernel for reals alone."); }
};

} // namespace

void computeReals(const Op& op, const Operands<float>& in, const Shape& shape, std::vector<float>& out) {
    std::visit(RealElements{in, shape, out}, op);
}

} // namespace lamina::reference
