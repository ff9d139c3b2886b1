#pragma once

#include "kernels/api/net/sampling.h"
#include "kernels/api/net/value.h"

#include <array>
#include <memory>
#include <optional>
#include <variant>

// The few primitives that every ONNX operator is lowered to, and so all that a back end implements.
// Shapes are logical and channels-first; how a tensor lies in memory is the back end's business.
namespace lamina::net {

inline constexpr std::size_t maxRank = 8;

/// activation(combine(a, b, c)), over one to three inputs that broadcast to the output's shape.
struct Elementwise {
    Combine combine = TakeFirst;
    Activation activation{};
    /// It computes exactly, with no activation, and wraps round to the output's type. Otherwise it computes in floating
    /// point, and cuts off the fraction for an output of a wide type.
    bool onIntegers = false;
};

/// Makes a Conv or Dense an 8-bit one, for devices that list Precision::Int8. Its x then holds integers from 0 to 255
/// and its w from -128 to 127, and the product for output channel k is scales[k] · Σ (x - zeroPoint) · w.
struct Integers {
    int zeroPoint = 0;
    std::vector<float> scales;
    /// If not zero, the result y is stored as round(y / outputScale) + outputZeroPoint, kept within 0 to 255.
    float outputScale = 0;
    int outputZeroPoint = 0;
    /// If not zero, the residual r holds integers from 0 to 255, and (r - residualZeroPoint) · residualScale is added.
    float residualScale = 0;
    int residualZeroPoint = 0;
    /// If not zero, the product plus the bias is quantised to bytes and back before the residual, in bytes, is added.
    float sumScale = 0;
    int sumZeroPoint = 0;
};

/// activation(x ∗ w + bias + residual), in one to three spatial dimensions.
/// Inputs: x; constant w (output × input / groups × window); constant bias; optionally the residual.
struct Conv {
    Window window{};
    int groups = 1;
    Activation activation{};
    std::optional<Integers> integers; ///< Only with one group.
};

/// activation(x wᵀ + bias) along the last axis. Inputs: x; constant w (output × input); constant bias.
struct Dense {
    Activation activation{};
    std::optional<Integers> integers;
};

/// (B × M × K) times (B × K × N).
struct MatMul {};

/// The output's shape says whether the last window may overhang the padding.
struct Pool {
    Window window{};
    bool average = false;
    bool countPadding = false;
};

/// Folds the axes from `first` up to `last` to extent 1. Wide integers have no mean and no index of their maximum.
struct Reduce {
    Fold fold = FoldSum;
    std::size_t first = 0;
    std::size_t last = 0;
};

/// Softmax, or zero mean and unit variance, over the axes from `first` up to `last`. Layer normalisation has two more
/// inputs, which are constant lists of a scale and a shift for each element of a run. It spans one axis.
struct Normalise {
    Norm norm = NormSoftmax;
    std::size_t first = 0;
    std::size_t last = 0;
    float epsilon = 0;
};

/// x / (bias + alpha / size · Σx²)^beta, the sum over `size` neighbouring channels.
struct Lrn {
    int size = 1;
    float alpha = 0;
    float beta = 0;
    float bias = 1;
};

struct Concat {
    std::size_t axis = 0;
};

struct Reshape {};

/// Output axis i is input axis `axes[i]`.
struct Transpose {
    std::vector<std::size_t> axes;
};

/// out[i, j, …] = x[indices[0][i], indices[1][j], …], or `fill` where an index is negative.
/// It serves slicing, padding, tiling and nearest-neighbour resizing.
struct Gather {
    std::vector<std::vector<int>> indices;
    float fill = 0;
};

/// out[i] = Σ weights[i·taps + t] · x[indices[i·taps + t]] along one axis.
struct Interpolate {
    std::size_t axis = 0;
    int taps = 1;
    std::vector<int> indices;
    std::vector<float> weights;
};

/// x is outer × length × inner, and the indices broadcast to the output's outer × count × inner. They are wide, and
/// count from the end if negative. One that lies outside gives NaN, or a wide zero.
struct Take {
    bool isInside = false; ///< The indices are known to lie inside, so they need no check.
};

/// x, with combine(update, old) where the indices say. Inputs: x and indices, as for Take; updates (outer × count ×
/// inner). An index that lies outside changes nothing.
struct Scatter {
    Combine combine = TakeFirst;
};

/// The indices of the `count` largest or smallest along the middle axis of outer × length × inner, in order. Equal ones
/// keep their order, and NaN is the largest. With several parts, the axis is cut into so many, of which the last takes
/// the remainder, and each gives `count`.
struct Rank {
    int count = 1;
    bool largest = true;
    int parts = 1;
};

/// Running sums or products along an axis.
struct Scan {
    Combine combine = CombineAdd;
    std::size_t axis = 0;
    bool exclusive = false;
    bool reverse = false;
};

/// Maps (N × C × …) at the places of a grid (N × … × a place from -1 to 1 for each axis, the last axis first).
struct Sample {
    Sampling sampling{};
};

/// softmax(scale · q k + bias) v, for each matrix of a stack. The last two axes of q are queries × depth, of k depth ×
/// keys, and of v keys × value depth; their other axes hold as many matrices, in any shape. The optional bias is a
/// stack of matrices with one row or with one for each query.
struct Attention {
    static constexpr int mostDepth = 128;

    float scale = 1;
    std::vector<int> biasOfMatrix;
    bool transposed = false;   ///< The last two axes of v, and of the output, are the other way round.
    bool zeroIfMasked = false; ///< A query that may see no key gives zeros, and not NaN.
};

/// One output of a layer that runs as the ONNX node that it is, on a device that takes those.
struct Foreign {};

using Op = std::variant<Elementwise, Conv, Dense, MatMul, Pool, Reduce, Normalise, Lrn, Concat, Reshape, Transpose,
                        Gather, Interpolate, Take, Scatter, Rank, Scan, Sample, Attention, Foreign>;

/// A layer with several outputs is several nodes.
struct Node {
    Op op;
    std::vector<ValueId> inputs;
    ValueId output = 0;
    std::size_t layer = 0; ///< The user's layer that its time is charged to.
};

/// Nodes are in running order. Values that no node touches may remain. No tensor that a node touches is empty.
struct Graph {
    std::vector<Value> values;
    std::vector<Node> nodes;
    std::vector<ValueId> inputs;
    std::vector<ValueId> outputs; ///< Distinct, and each made by a node.
};

/// The activations that may come before Integers::outputScale.
inline bool isPiecewiseLinear(const Activation& activation) {
    const Function function = activation.function;
    return function == FnIdentity || function == FnRelu || function == FnLeakyRelu ||
           (function == FnClip && activation.alpha <= activation.beta);
}

/// True for an operation that rounds to the integers from 0 to 255.
inline bool quantisesToBytes(const Op& op) {
    const auto* map = std::get_if<Elementwise>(&op);
    return map && map->combine == CombineQuantise && map->activation.function == FnClip && map->activation.alpha == 0 &&
           map->activation.beta == 255;
}

/// Depth, height and width of an N × C × … shape, with ones in front of those that it has.
inline std::array<int, 3> spatialExtents(const Shape& shape) {
    std::array<int, 3> extents{1, 1, 1};
    for (std::size_t axis = 2; axis < shape.size(); ++axis)
        extents.at(axis + 3 - shape.size()) = static_cast<int>(shape[axis]);
    return extents;
}

/// The strides with which a tensor is read when it is broadcast to `rank` axes.
inline Shape broadcastStrides(const Shape& shape, const Shape& strides, std::size_t rank) {
    Shape result(rank, 0);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
        result[axis + rank - shape.size()] = shape[axis] == 1 ? 0 : strides[axis];
    return result;
}

} // namespace lamina::net
