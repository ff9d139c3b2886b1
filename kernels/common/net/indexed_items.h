// As items.h, for the steps that work on integers or by indices.
//
// The includer also gives `holdsIntegers(io, k)`, which is true if input k, or the output for k = 4, is in 64 bits;
// and `integersIn(io, k)` and `integersOut(io)`, which then index like Integer arrays.
#ifndef LAMINA_NET_INDEXED_ITEMS_H
#define LAMINA_NET_INDEXED_ITEMS_H

#ifndef __OPENCL_VERSION__
#include "kernels/api/net/integer_math.h"
#include "kernels/common/net/items.h"
namespace lamina::net {
#endif

NET_ITEM Integer integerAt(Operands io, int input, int index) {
    return holdsIntegers(io, input) ? integersIn(io, input)[index] : (Integer)io.in[input][index];
}

NET_ITEM float realAt(Operands io, int input, int index, bool isUnsigned) {
    return holdsIntegers(io, input) ? toReal(integersIn(io, input)[index], isUnsigned) : io.in[input][index];
}

NET_ITEM void integerMapItem(NET_STEP(IntegerMapStep) s, Operands io, int item) {
    const struct MapPlace at = locateInMap(s.map, item);
    const int inputs = s.map.inputCount;
    Integer result = 0;
    if (s.onIntegers) {
        result = combineIntegers(s.map.combine, integerAt(io, 0, at.a), inputs > 1 ? integerAt(io, 1, at.b) : 0,
                                 inputs > 2 ? integerAt(io, 2, at.c) : 0, s.isUnsigned);
    } else {
        const float real = activate(s.map.activation, combine(s.map.combine, realAt(io, 0, at.a, s.isUnsigned),
                                                              inputs > 1 ? realAt(io, 1, at.b, s.isUnsigned) : 0.f,
                                                              inputs > 2 ? realAt(io, 2, at.c, s.isUnsigned) : 0.f));
        if (!holdsIntegers(io, 4)) {
            io.out[at.out] = real;
            return;
        }
        result = toInteger(real, !s.result.isSigned);
    }
    result = wrapInteger(result, s.result);
    if (holdsIntegers(io, 4))
        integersOut(io)[at.out] = result;
    else
        io.out[at.out] = (float)result;
}

/// Negative if an index, which may count from the end, lies outside.
NET_FUNCTION int resolveIndex(Integer index, int length) {
    return index < -length || index >= length ? -1 : (int)(index < 0 ? index + length : index);
}

NET_ITEM void takeItem(NET_STEP(IndexStep) s, Operands io, int item) {
    const int inner = item % s.inner;
    const int outer = item / s.inner / s.count;
    const int pick = item / s.inner % s.count;
    const int at = resolveIndex(
        integersIn(io, 1)[outer * s.indexStride[0] + pick * s.indexStride[1] + inner * s.indexStride[2]], s.length);
    const int from = (outer * s.length + at) * s.inner + inner;
    if (holdsIntegers(io, 4))
        integersOut(io)[item] = at < 0 ? 0 : integersIn(io, 0)[from];
    else
        io.out[item] = at < 0 ? NAN : io.in[0][from];
}

NET_ITEM void scatterItem(NET_STEP(ScatterStep) s, Operands io, int item) {
    const int shares = s.combine == TakeFirst ? s.index.count : 1;
    const int inner = item % s.index.inner;
    const int outer = item / s.index.inner / shares;
    for (int pick = item / s.index.inner % shares; pick < s.index.count; pick += shares) {
        const int* stride = s.index.indexStride;
        const int at =
            resolveIndex(integersIn(io, 1)[outer * stride[0] + pick * stride[1] + inner * stride[2]], s.index.length);
        const int from = (outer * s.index.count + pick) * s.index.inner + inner;
        const int to = (outer * s.index.length + at) * s.index.inner + inner;
        if (at >= 0 && holdsIntegers(io, 4))
            integersOut(io)[to] =
                combineIntegers(s.combine, integersIn(io, 0)[from], integersOut(io)[to], 0, s.isUnsigned);
        else if (at >= 0)
            io.out[to] = combine(s.combine, (float)io.in[0][from], (float)io.out[to], 0.f);
    }
}

/// Positive if the element at `a` is the larger, and zero if they are alike. NaN is larger than any number.
NET_ITEM int compareElements(Operands io, int a, int b, bool isUnsigned) {
    if (holdsIntegers(io, 0)) {
        const Integer x = integersIn(io, 0)[a];
        const Integer y = integersIn(io, 0)[b];
        return (int)isLess(y, x, isUnsigned) - (int)isLess(x, y, isUnsigned);
    }
    const float x = io.in[0][a];
    const float y = io.in[0][b];
    return (int)(x > y || x != x) - (int)(y > x || y != y);
}

/// An element's rank is the number of those that come before it. Most are soon seen to be too far down.
NET_ITEM void rankItem(NET_STEP(RankStep) s, Operands io, int item) {
    const int own = item / s.inner % s.length;
    const int start = item - own * s.inner;
    const int share = s.length / s.parts;
    const int part = own / share < s.parts ? own / share : s.parts - 1;
    const int end = part == s.parts - 1 ? s.length : (part + 1) * share;
    int rank = 0;
    for (int block = part * share; block < end && rank < s.count; block += 16) {
        for (int i = 0; i < 16; ++i) {
            const int other = block + i < end ? block + i : own;
            const int order = compareElements(io, start + other * s.inner, item, s.isUnsigned);
            rank += order == 0 ? other < own : (order > 0) == (s.largest != 0);
        }
    }
    if (rank < s.count)
        integersOut(io)[((item / s.inner / s.length * s.parts + part) * s.count + rank) * s.inner + item % s.inner] =
            own;
}

NET_ITEM void scanItem(NET_STEP(ScanStep) s, Operands io, int item) {
    const int start = item / s.inner * s.length * s.inner + item % s.inner;
    const bool wide = holdsIntegers(io, 0);
    Integer whole = s.combine == CombineMul;
    float real = (float)whole;
    for (int i = 0; i < s.length; ++i) {
        const int at = start + (s.reverse ? s.length - 1 - i : i) * s.inner;
        const enum Combine how = i == 0 ? TakeFirst : s.combine;
        if (wide) {
            const Integer before = whole;
            whole = combineIntegers(how, integersIn(io, 0)[at], before, 0, s.isUnsigned);
            if (!s.onlyTotal)
                integersOut(io)[at] = s.exclusive ? before : whole;
        } else {
            const float before = real;
            real = combine(how, (float)io.in[0][at], before, 0.f);
            io.out[at] = s.exclusive ? before : real;
        }
    }
    if (s.onlyTotal)
        integersOut(io)[item] = whole;
}

/// The cells along one axis that a sample reads. One that lies outside has no weight.
struct SampleTaps {
    int count;
    int offset[4];
    float weight[4];
};

NET_FUNCTION struct SampleTaps tapsAlong(NET_STEP(SampleStep) s, int axis, float place) {
    struct SampleTaps taps;
    const int extent = s.extent[axis];
    const float position = samplePosition(s.sampling, place, extent);
    const float corner = s.sampling.filter == SampleNearest ? rint(position) : floor(position);
    taps.count = s.sampling.filter == SampleNearest ? 1 : s.sampling.filter == SampleLinear ? 2 : 4;
    for (int tap = 0; tap < 4; ++tap) {
        const float cell = corner + (float)(taps.count == 4 ? tap - 1 : tap);
        const float inside = withinBorder(s.sampling, cell, extent);
        const bool read = inside >= 0 && inside <= (float)(extent - 1);
        taps.offset[tap] = read ? (int)inside * s.stride[axis] : -1;
        taps.weight[tap] = sampleWeight(s.sampling.filter, fabs(cell - position));
    }
    return taps;
}

NET_ITEM void sampleItem(NET_STEP(SampleStep) s, Operands io, int item) {
    const int cell = item % s.cells;
    const int groups = (s.channels + SampledChannels - 1) / SampledChannels;
    const int first = item / s.cells % groups * SampledChannels;
    const int image = item / s.cells / groups;
    const int place = (image * s.cells + cell) * s.axes;
    const struct SampleTaps single = {1, {0}, {1}};
    const struct SampleTaps x = tapsAlong(s, 2, io.in[1][place]);
    const struct SampleTaps y = s.axes > 1 ? tapsAlong(s, 1, io.in[1][place + 1]) : single;
    const struct SampleTaps z = s.axes > 2 ? tapsAlong(s, 0, io.in[1][place + 2]) : single;
    const int count = s.channels - first;
    float sums[SampledChannels] = {0};
    for (int d = 0; d < z.count; ++d) {
        for (int h = 0; h < y.count; ++h) {
            for (int w = 0; w < x.count; ++w) {
                if ((z.offset[d] | y.offset[h] | x.offset[w]) < 0)
                    continue;
                const int from =
                    image * s.imageStride + first * s.channelStride + z.offset[d] + y.offset[h] + x.offset[w];
                const float weight = z.weight[d] * y.weight[h] * x.weight[w];
                for (int c = 0; c < SampledChannels; ++c)
                    sums[c] += c < count ? weight * io.in[0][from + c * s.channelStride] : 0.f;
            }
        }
    }
    for (int c = 0; c < SampledChannels; ++c)
        if (c < count)
            io.out[(image * s.channels + first + c) * s.cells + cell] = sums[c];
}

#ifndef __OPENCL_VERSION__
// clang-format off
NET_ITEM void runItem(const IntegerMapStep& s, Operands io, int item) { integerMapItem(s, io, item); }
NET_ITEM void runItem(const IndexStep& s, Operands io, int item) { takeItem(s, io, item); }
NET_ITEM void runItem(const ScatterStep& s, Operands io, int item) { scatterItem(s, io, item); }
NET_ITEM void runItem(const RankStep& s, Operands io, int item) { rankItem(s, io, item); }
NET_ITEM void runItem(const ScanStep& s, Operands io, int item) { scanItem(s, io, item); }
NET_ITEM void runItem(const SampleStep& s, Operands io, int item) { sampleItem(s, io, item); }
// clang-format on
} // namespace lamina::net
#endif
#endif
