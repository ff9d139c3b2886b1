// One item of each step, written once for C++, CUDA and OpenCL C. These are right for every shape and layout; back
// ends replace the ones that matter with tuned kernels.
//
// The includer gives the type of `io`: `io.in[0..3]` and `io.out` index like float arrays, and `io.table` like an int
// array. A run may be shared by a team: the member `io.lane` of `io.lanes` takes every lanes-th element, and
// `acrossTeam(io, fold, value)` gives each member the fold of all members' values.
#ifndef LAMINA_NET_ITEMS_H
#define LAMINA_NET_ITEMS_H

#ifdef __OPENCL_VERSION__
#define NET_ITEM static inline
#define NET_STEP(Type) const struct Type
#else
#include "kernels/common/net/steps.h"
#define NET_ITEM template <class Operands> NET_FUNCTION
#define NET_STEP(Type) const Type&
namespace lamina::net {
#endif

/// Where the operands of one element lie.
struct MapPlace {
    int a;
    int b;
    int c;
    int out;
};

NET_FUNCTION struct MapPlace locateInMap(NET_STEP(MapStep) s, int item) {
    struct MapPlace place = {0, 0, 0, s.outOffset};
    for (int axis = s.rank - 1; axis >= 0; --axis) {
        const int at = axis == 0 ? item : (int)((unsigned)item % (unsigned)s.extent[axis]);
        item = axis == 0 ? 0 : (int)((unsigned)item / (unsigned)s.extent[axis]);
        place.a += at * s.inStride[0][axis];
        place.b += at * s.inStride[1][axis];
        place.c += at * s.inStride[2][axis];
        place.out += at * s.outStride[axis];
    }
    return place;
}

NET_ITEM void mapItem(NET_STEP(MapStep) s, Operands io, int item) {
    const struct MapPlace at = locateInMap(s, item);
    const float first = io.in[0][at.a];
    const float second = s.inputCount > 1 ? io.in[1][at.b] : 0.f;
    const float third = s.inputCount > 2 ? io.in[2][at.c] : 0.f;
    io.out[at.out] = activate(s.activation, combine(s.combine, first, second, third));
}

NET_ITEM void chainItem(NET_STEP(ChainStep) s, Operands io, int item) {
    int from[4] = {0, 0, 0, 0};
    unsigned rest = item;
    for (int axis = s.rank - 1; axis >= 0; --axis) {
        const int at = (int)(axis == 0 ? rest : rest % (unsigned)s.extent[axis]);
        rest = axis == 0 ? 0 : rest / (unsigned)s.extent[axis];
        for (int k = 0; k < 4; ++k)
            from[k] += at * s.inStride[k][axis];
    }
    float in[4];
    for (int k = 0; k < 4; ++k)
        in[k] = k < s.inputCount ? io.in[k][from[k]] : 0.f;
    float result = 0;
    for (int link = 0; link < s.linkCount; ++link) {
        float x[3];
        for (int k = 0; k < 3; ++k) {
            const int source = s.links[link].source[k];
            x[k] = source == ChainPrevious ? result
                   : source == ChainScalar ? s.links[link].scalar[k]
                   : source < 2            ? (source == 0 ? in[0] : in[1])
                                           : (source == 2 ? in[2] : in[3]);
        }
        result = activate(s.links[link].activation, combine(s.links[link].combine, x[0], x[1], x[2]));
    }
    io.out[item] = result;
}

NET_ITEM void gatherItem(NET_STEP(GatherStep) s, Operands io, int item) {
    int from = 0;
    int signs = 0;
    unsigned rest = item;
    for (int axis = s.rank - 1; axis >= 0; --axis) {
        const int offset = io.table[s.tableStart[axis] + rest % (unsigned)s.extent[axis]];
        rest /= (unsigned)s.extent[axis];
        from += offset;
        signs |= offset;
    }
    const int row = s.outPitch != 0 ? s.extent[s.rank - 1] : 0;
    io.out[row != 0 ? item / row * s.outPitch + item % row : item] = signs < 0 ? s.fill : io.in[0][from];
}

NET_ITEM void interpolateItem(NET_STEP(InterpolateStep) s, Operands io, int item) {
    const int start = item / s.inner / s.outLength * s.inLength * s.inner + item % s.inner;
    const int first = item / s.inner % s.outLength * s.taps;
    float sum = 0;
    for (int tap = first; tap < first + s.taps; ++tap)
        sum += io.in[1][tap] * io.in[0][start + io.table[tap] * s.inner];
    io.out[item] = sum;
}

NET_FUNCTION float foldPair(enum Fold fold, float a, float b) {
    return fold == FoldMax ? fmax(a, b) : fold == FoldMin ? fmin(a, b) : fold == FoldProduct ? a * b : a + b;
}

/// Folds function(x - centre) over a run, in blocks so that a long sum keeps its accuracy.
NET_ITEM float foldRun(Operands io, int start, int length, int stride, enum Fold fold, enum Function function,
                       float centre) {
    const float neutral = fold == FoldMax ? -INFINITY : fold == FoldMin ? INFINITY : fold == FoldProduct ? 1.f : 0.f;
    float total = neutral;
    for (int i = io.lane; i < length;) {
        float part = neutral;
        for (int taken = 0; taken < 256 && i < length; ++taken, i += io.lanes) {
            const float x = io.in[0][start + i * stride] - centre;
            part = foldPair(fold, part, function == FnExp ? exp(x) : function == FnSquare ? x * x : x);
        }
        total = foldPair(fold, total, part);
    }
    return acrossTeam(io, fold, total);
}

NET_ITEM void reduceItem(NET_STEP(ReduceStep) s, Operands io, int item) {
    const int start = item / s.inner * s.length * s.inner + item % s.inner;
    const bool wantsIndex = s.fold == FoldArgMax || s.fold == FoldArgMaxLast;
    float result = foldRun(io, start, s.length, s.inner, wantsIndex ? FoldMax : s.fold, FnIdentity, 0.f);
    if (wantsIndex) {
        const enum Fold tie = s.fold == FoldArgMax ? FoldMin : FoldMax;
        float index = s.fold == FoldArgMax ? (float)(s.length - 1) : 0.f;
        for (int i = io.lane; i < s.length; i += io.lanes)
            if (io.in[0][start + i * s.inner] == result)
                index = foldPair(tie, index, (float)i);
        result = acrossTeam(io, tie, index);
    }
    if (io.lane == 0)
        io.out[item] = s.fold == FoldMean ? result / (float)s.length : result;
}

NET_ITEM void normaliseItem(NET_STEP(NormaliseStep) s, Operands io, int item) {
    const int start = item / s.inner * s.length * s.inner + item % s.inner;
    const bool standard = s.norm == NormStandard || s.norm == NormRootMeanSquare;
    const float count = standard ? (float)s.length : 1.f;
    const float centre =
        s.norm == NormRootMeanSquare
            ? 0.f
            : foldRun(io, start, s.length, s.inner, standard ? FoldSum : FoldMax, FnIdentity, 0.f) / count;
    const float spread = foldRun(io, start, s.length, s.inner, FoldSum, standard ? FnSquare : FnExp, centre) / count;
    const float by = standard ? 1 / sqrt(spread + s.epsilon) : s.norm == NormSoftmax ? 1 / spread : log(spread);
    for (int i = io.lane; i < s.length; i += io.lanes) {
        const float x = io.in[0][start + i * s.inner] - centre;
        const float y = standard ? x * by : s.norm == NormSoftmax ? exp(x) * by : x - by;
        io.out[start + i * s.inner] = s.hasScale ? y * io.in[1][i] + io.in[2][i] : y;
    }
}

NET_ITEM void lrnItem(NET_STEP(LrnStep) s, Operands io, int item) {
    const int channel = item / s.inner % s.channels;
    float sum = 0;
    for (int away = -(s.size - 1) / 2; away <= s.size / 2; ++away) {
        const float x = channel + away >= 0 && channel + away < s.channels ? io.in[0][item + away * s.inner] : 0.f;
        sum += x * x;
    }
    io.out[item] = io.in[0][item] * pow(s.bias + s.alpha * sum / (float)s.size, -s.beta);
}

/// Where the window of one output element lies.
struct Place {
    int channel;
    int corner[3];  ///< Negative in the padding.
    int imageStart; ///< With the two strides, these address the input.
    int channelStride;
    int cellStride;
};

NET_FUNCTION struct Place locate(NET_STEP(Geometry) g, int item) {
    const int inCells = g.inExtent[0] * g.inExtent[1] * g.inExtent[2];
    const int outCells = g.outExtent[0] * g.outExtent[1] * g.outExtent[2];
    struct Place place;
    place.channel = (g.channelsLast ? item : item / outCells) % g.outChannels;
    int cell = (g.channelsLast ? item / g.outChannels : item) % outCells;
    for (int axis = 2; axis >= 0; --axis) {
        place.corner[axis] = cell % g.outExtent[axis] * g.window.stride[axis] - g.window.padBefore[axis];
        cell /= g.outExtent[axis];
    }
    place.imageStart = item / (outCells * g.outChannels) * inCells * g.inChannels;
    place.channelStride = g.channelsLast ? 1 : inCells;
    place.cellStride = g.channelsLast ? g.inChannels : 1;
    return place;
}

/// The input cell under a tap of the window, or -1 if the tap is outside the input.
NET_FUNCTION int cellUnder(NET_STEP(Geometry) g, struct Place place, int d, int h, int w) {
    const int z = place.corner[0] + d * g.window.dilation[0];
    const int y = place.corner[1] + h * g.window.dilation[1];
    const int x = place.corner[2] + w * g.window.dilation[2];
    const bool inside = (unsigned)z < (unsigned)g.inExtent[0] && (unsigned)y < (unsigned)g.inExtent[1] &&
                        (unsigned)x < (unsigned)g.inExtent[2];
    return inside ? (z * g.inExtent[1] + y) * g.inExtent[2] + x : -1;
}

/// How many taps lie inside the input or its padding.
NET_FUNCTION int tapsWithinPadding(NET_STEP(Geometry) g, struct Place place) {
    int count = 1;
    for (int axis = 0; axis < 3; ++axis) {
        const int fit =
            (g.inExtent[axis] + g.window.padAfter[axis] - 1 - place.corner[axis]) / g.window.dilation[axis] + 1;
        count *= fit < g.window.size[axis] ? fit : g.window.size[axis];
    }
    return count;
}

NET_ITEM void convItem(NET_STEP(ConvStep) s, Operands io, int item) {
    const struct Place place = locate(s.geometry, item);
    const int depth = s.geometry.inChannels / s.groups;
    const int taps = s.geometry.window.size[0] * s.geometry.window.size[1] * s.geometry.window.size[2];
    const int image =
        place.imageStart + place.channel / (s.geometry.outChannels / s.groups) * depth * place.channelStride;
    int filter = place.channel * depth * taps;
    float sum = 0;
    for (int d = 0; d < s.geometry.window.size[0]; ++d) {
        for (int h = 0; h < s.geometry.window.size[1]; ++h) {
            for (int w = 0; w < s.geometry.window.size[2]; ++w, filter += s.filtersChannelsLast ? depth : 1) {
                const int cell = cellUnder(s.geometry, place, d, h, w);
                for (int c = 0; cell >= 0 && c < depth; ++c)
                    sum += io.in[0][image + cell * place.cellStride + c * place.channelStride] *
                           io.in[1][filter + (s.filtersChannelsLast ? c : c * taps)];
            }
        }
    }
    io.out[item] = activate(s.activation, sum + io.in[2][place.channel] + (s.hasResidual ? io.in[3][item] : 0.f));
}

NET_ITEM void poolItem(NET_STEP(PoolStep) s, Operands io, int item) {
    const struct Place place = locate(s.geometry, item);
    const int plane = place.imageStart + place.channel * place.channelStride;
    float result = s.average ? 0.f : -INFINITY;
    int count = 0;
    for (int d = 0; d < s.geometry.window.size[0]; ++d) {
        for (int h = 0; h < s.geometry.window.size[1]; ++h) {
            for (int w = 0; w < s.geometry.window.size[2]; ++w) {
                const int cell = cellUnder(s.geometry, place, d, h, w);
                if (cell < 0)
                    continue;
                result = foldPair(s.average ? FoldSum : FoldMax, result, io.in[0][plane + cell * place.cellStride]);
                ++count;
            }
        }
    }
    io.out[item] = s.average ? result / (float)(s.countPadding ? tapsWithinPadding(s.geometry, place) : count) : result;
}

NET_ITEM void denseItem(NET_STEP(DenseStep) s, Operands io, int item) {
    const int row = item / s.units * s.depth;
    const int unit = item % s.units;
    float sum = 0;
    for (int k = io.lane; k < s.depth; k += io.lanes)
        sum += io.in[0][row + k] * io.in[1][unit * s.depth + k];
    sum = acrossTeam(io, FoldSum, sum);
    if (io.lane == 0)
        io.out[item] = activate(s.activation, sum + io.in[2][unit] + (s.hasResidual ? io.in[3][item] : 0.f));
}

NET_ITEM void matMulItem(NET_STEP(MatMulStep) s, Operands io, int item) {
    const int row = item / s.columns;
    const int column = row / s.rows * s.depth * s.columns + item % s.columns;
    float sum = 0;
    for (int k = 0; k < s.depth; ++k)
        sum += io.in[0][row * s.depth + k] * io.in[1][column + k * s.columns];
    io.out[item] = sum;
}

#ifndef __OPENCL_VERSION__
// clang-format off
NET_ITEM void runItem(const MapStep& s, Operands io, int item) { mapItem(s, io, item); }
NET_ITEM void runItem(const ChainStep& s, Operands io, int item) { chainItem(s, io, item); }
NET_ITEM void runItem(const GatherStep& s, Operands io, int item) { gatherItem(s, io, item); }
NET_ITEM void runItem(const InterpolateStep& s, Operands io, int item) { interpolateItem(s, io, item); }
NET_ITEM void runItem(const ReduceStep& s, Operands io, int item) { reduceItem(s, io, item); }
NET_ITEM void runItem(const NormaliseStep& s, Operands io, int item) { normaliseItem(s, io, item); }
NET_ITEM void runItem(const LrnStep& s, Operands io, int item) { lrnItem(s, io, item); }
NET_ITEM void runItem(const ConvStep& s, Operands io, int item) { convItem(s, io, item); }
NET_ITEM void runItem(const PoolStep& s, Operands io, int item) { poolItem(s, io, item); }
NET_ITEM void runItem(const DenseStep& s, Operands io, int item) { denseItem(s, io, item); }
NET_ITEM void runItem(const MatMulStep& s, Operands io, int item) { matMulItem(s, io, item); }
// clang-format on
} // namespace lamina::net
#endif
#endif
