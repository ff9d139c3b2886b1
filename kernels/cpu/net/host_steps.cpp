#include "kernels/cpu/net/host_steps.h"

#include "kernels/common/net/indexed_items.h"
#include "kernels/cpu/net/attention.h"
#include "kernels/cpu/net/maps.h"
#include "kernels/cpu/net/reductions.h"
#include "kernels/cpu/net/team.h"

#include <algorithm>
#include <numeric>

namespace lamina::cpu {

static float acrossTeam(const HostOperands&, net::Fold, float value) {
    return value;
}

static bool holdsIntegers(const HostOperands& io, int operand) {
    return io.storage[operand] == net::Storage::Int64;
}

static const net::Integer* integersIn(const HostOperands& io, int input) {
    return reinterpret_cast<const net::Integer*>(io.in[input]);
}

static net::Integer* integersOut(const HostOperands& io) {
    return reinterpret_cast<net::Integer*>(io.out);
}

namespace {

using namespace net;

/// An item costs about as much as copying `floats`.
template <class Kind> void runItems(const Kind& s, const HostOperands& io, int items, int floats = 256) {
    shareRanges(items, floats, [&](Range range, int) {
        for (int item = range.first; item < range.end; ++item)
            runItem(s, io, item);
    });
}

void runStep(const ReduceStep& s, const HostOperands& io, int items) {
    if (!runInVectors(s, io, items))
        runItems(s, io, items);
}

void runStep(const NormaliseStep& s, const HostOperands& io, int items) {
    if (!runInVectors(s, io, items))
        runItems(s, io, items);
}

VECTOR_CLONES void keepLarger(std::uint8_t* largest, const std::uint8_t* x, int count) {
#pragma omp simd
    for (int i = 0; i < count; ++i)
        largest[i] = std::max(largest[i], x[i]);
}

void keepLargestBytes(const Geometry& g, const HostOperands& io, int first) {
    const int* size = g.window.size;
    const Place place = locate(g, first);
    const auto* image = reinterpret_cast<const std::uint8_t*>(io.in[0]) + place.imageStart;
    auto* out = reinterpret_cast<std::uint8_t*>(io.out) + first;
    std::fill_n(out, g.outChannels, 0);
    for (int d = 0; d < size[0]; ++d)
        for (int h = 0; h < size[1]; ++h)
            for (int w = 0; w < size[2]; ++w)
                if (const int cell = cellUnder(g, place, d, h, w); cell >= 0)
                    keepLarger(out, image + std::ptrdiff_t(cell) * g.inChannels, g.inChannels);
}

void runStep(const PoolStep& s, const HostOperands& io, int items) {
    if (!io.outBytes())
        return runItems(s, io, items);
    const int channels = s.geometry.outChannels;
    shareRanges(items / channels, channels + 64, [&](Range cells, int) {
        for (int cell = cells.first; cell < cells.end; ++cell)
            keepLargestBytes(s.geometry, io, cell * channels);
    });
}

void runStep(const IntegerMapStep& s, const HostOperands& io, int items) {
    runItems(s, io, items, 16);
}

/// In order, so that the last of several updates of one element stays.
void runStep(const ScatterStep& s, const HostOperands& io, int items) {
    for (int item = 0; item < items; ++item)
        scatterItem(s, io, item);
}

void runStep(const RankStep& s, const HostOperands& io, int items) {
    const int runs = items / s.length;
    const int share = s.length / s.parts;
    std::vector<int> orders(items);
    const auto rankPart = [&](int task) {
        const int row = task / s.parts;
        const int part = task % s.parts;
        const int start = row / s.inner * s.length * s.inner + row % s.inner;
        const auto first = orders.begin() + (row * s.length + part * share);
        const auto last = first + (part + 1 < s.parts ? share : s.length - part * share);
        std::iota(first, last, part * share);
        std::partial_sort(first, first + s.count, last, [&](int a, int b) {
            const int order = compareElements(io, start + a * s.inner, start + b * s.inner, s.isUnsigned);
            return order == 0 ? a < b : (order > 0) == bool(s.largest);
        });
        for (int rank = 0; rank < s.count; ++rank)
            integersOut(io)[((row / s.inner * s.parts + part) * s.count + rank) * s.inner + row % s.inner] =
                first[rank];
    };
    shareRanges(runs * s.parts, std::int64_t(share) * 16, [&](Range tasks, int) {
        for (int task = tasks.first; task < tasks.end; ++task)
            rankPart(task);
    });
}

template <class Kind> void runStep(const Kind& s, const HostOperands& io, int items) {
    runItems(s, io, items);
}

} // namespace

std::size_t scratchFloats(const StepKind& kind, int items) {
    if (const auto* reduction = std::get_if<ReduceStep>(&kind))
        return reductionScratchFloats(*reduction, items);
    if (const auto* interpolation = std::get_if<InterpolateStep>(&kind))
        return interpolationScratchFloats(*interpolation, items);
    if (const auto* product = std::get_if<MatMulStep>(&kind))
        return productScratchFloats(*product);
    const auto* attention = std::get_if<AttentionStep>(&kind);
    return attention ? productScratchFloats(*attention) : 0;
}

void runOnHost(const StepKind& kind, const HostOperands& io, int items) {
    std::visit([&](const auto& step) { runStep(step, io, items); }, kind);
}

} // namespace lamina::cpu
