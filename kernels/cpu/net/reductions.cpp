#include "kernels/cpu/net/reductions.h"

#include "kernels/cpu/net/team.h"
#include "kernels/cpu/net/vector/elements.h"

#include <algorithm>

namespace lamina::cpu {
namespace {

bool givesIndex(net::Fold fold) {
    return fold == net::FoldArgMax || fold == net::FoldArgMaxLast;
}

/// Long columns are folded in slices of rows, which threads find in their caches as the step before left them.
int slicesOf(const net::ReduceStep& s) {
    return s.inner == 1 || givesIndex(s.fold) ? 1 : std::min(divideUp(s.length, 32), 128) / 2 * 2;
}

/// Calls work(outer, columns) for strips of each of `outers` matrices.
template <class Work> void shareStrips(int outers, int rows, int columns, int cost, const Work& work) {
    const int width = 4 * elementKernels().lanes;
    const int strips = divideUp(columns, width);
    shareRanges(outers * strips, std::int64_t(rows) * width * cost, [&](Range range, int) {
        for (int strip = range.first, count = 0; strip < range.end; strip += count) {
            const int first = strip % strips;
            count = std::min(range.end - strip, strips - first);
            work(strip / strips, Range{first * width, std::min((first + count) * width, columns)});
        }
    });
}

} // namespace

std::size_t reductionScratchFloats(const net::ReduceStep& s, int items) {
    return slicesOf(s) > 1 ? std::size_t(slicesOf(s)) * items : 0;
}

bool runInVectors(const net::ReduceStep& s, const HostOperands& io, int items) {
    if (s.fold == net::FoldProduct || (s.inner == 1 && givesIndex(s.fold)))
        return false;
    const ElementKernels& kernels = elementKernels();
    const auto finish = [&](float* out, int count) {
        for (int i = 0; s.fold == net::FoldMean && i < count; ++i)
            out[i] /= float(s.length);
    };
    if (s.inner == 1) {
        shareRanges(items, s.length + 16, [&](Range rows, int) {
            kernels.foldRows(s.fold, {io.in[0] + std::ptrdiff_t(rows.first) * s.length, s.length}, rows.size(),
                             s.length, io.out + rows.first);
            finish(io.out + rows.first, rows.size());
        });
        return true;
    }
    const std::ptrdiff_t inner = s.inner;
    const int outers = items / s.inner;
    const float* x = io.in[0];
    int length = s.length;
    if (const int slices = slicesOf(s); slices > 1) {
        shareStrips(outers * slices, length / slices, s.inner, 1, [&](int slice, Range columns) {
            const Range rows = Range{0, length}.part(slice % slices, slices);
            kernels.foldColumns(s.fold, {x + (slice / slices * length + rows.first) * inner + columns.first, inner},
                                rows.size(), columns.size(), io.scratch + slice * inner + columns.first);
        });
        x = io.scratch;
        length = slices;
    }
    shareStrips(outers, length, s.inner, 1, [&](int outer, Range columns) {
        float* out = io.out + outer * inner + columns.first;
        kernels.foldColumns(s.fold, {x + outer * inner * length + columns.first, inner}, length, columns.size(), out);
        finish(out, columns.size());
    });
    return true;
}

bool runInVectors(const net::NormaliseStep& s, const HostOperands& io, int items) {
    if (s.norm == net::NormLogSoftmax)
        return false;
    const ElementKernels& kernels = elementKernels();
    constexpr int cost = 4;
    if (s.inner > 1) {
        shareStrips(items / s.inner, s.length, s.inner, cost, [&](int outer, Range columns) {
            const std::ptrdiff_t start = std::ptrdiff_t(outer) * s.length * s.inner + columns.first;
            kernels.normaliseColumns(s, io.in[0] + start, io.in[1], io.in[2],
                                     {io.out + start, s.inner, s.length, columns.size()});
        });
        return true;
    }
    constexpr int together = 4;
    shareRanges(divideUp(items, together), std::int64_t(together) * cost * s.length, [&](Range range, int) {
        for (int first = range.first * together; first < range.end * together; first += together) {
            const float* x = io.in[0] + std::ptrdiff_t(first) * s.length;
            const Tile to{io.out + (x - io.in[0]), s.length, std::min(together, items - first), s.length};
            if (s.norm != net::NormSoftmax) {
                kernels.standardiseRows(s, x, io.in[1], io.in[2], to);
                continue;
            }
            float shares[together];
            kernels.exponentiateRows({{x, s.length}}, to, shares);
            const Rows factors[3] = {{to.out, to.pitch}, {shares, 1, true}};
            kernels.combine(net::CombineMul, factors, to);
        }
    });
    return true;
}

} // namespace lamina::cpu
