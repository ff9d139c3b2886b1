#include "kernels/cpu/net/host_steps.h"

#include "kernels/common/net/indexed_items.h"
#include "kernels/cpu/net/attention.h"
#include "kernels/cpu/net/vector/kernels.h"

#include <algorithm>
#include <numeric>

// Clones are chosen as the program loads, before ThreadSanitizer is ready to be called.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define VECTOR_CLONES __attribute__((target_clones("default", "avx2", "avx512f")))
#else
#define VECTOR_CLONES
#endif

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

constexpr int chunk = 512;              // Floats handled at once: three operands stay in the first cache.
constexpr int worthSharing = 16 * 1024; // Elements below which waking other threads costs more than it saves.

template <Combine How> [[gnu::always_inline]] inline void combineRun(const float* const* in, float* out, int count) {
    const float* a = in[0];
    const float* b = in[1];
    const float* c = in[2];
#pragma omp simd
    for (int i = 0; i < count; ++i)
        out[i] = combine(How, a[i], b[i], c[i]);
}

template <Function Which> [[gnu::always_inline]] inline void activateRun(Activation activation, float* x, int count) {
#pragma omp simd
    for (int i = 0; i < count; ++i)
        x[i] = activate({Which, activation.alpha, activation.beta}, x[i]);
}

/// The common cases get a loop of their own, with no switch inside.
VECTOR_CLONES void mapRun(const MapStep& s, const float* const* in, float* out, int count) {
    switch (s.combine) {
    case TakeFirst: combineRun<TakeFirst>(in, out, count); break;
    case CombineAdd: combineRun<CombineAdd>(in, out, count); break;
    case CombineSub: combineRun<CombineSub>(in, out, count); break;
    case CombineMul: combineRun<CombineMul>(in, out, count); break;
    case CombineDiv: combineRun<CombineDiv>(in, out, count); break;
    case CombinePRelu: combineRun<CombinePRelu>(in, out, count); break;
    case CombineMulAdd: combineRun<CombineMulAdd>(in, out, count); break;
    case CombineQuantise: combineRun<CombineQuantise>(in, out, count); break;
    case CombineDequantise: combineRun<CombineDequantise>(in, out, count); break;
    default:
        for (int i = 0; i < count; ++i)
            out[i] = combine(s.combine, in[0][i], in[1][i], in[2][i]);
    }
    switch (s.activation.function) {
    case FnIdentity: break;
    case FnRelu: activateRun<FnRelu>(s.activation, out, count); break;
    case FnLeakyRelu: activateRun<FnLeakyRelu>(s.activation, out, count); break;
    case FnClip: activateRun<FnClip>(s.activation, out, count); break;
    case FnSquare: activateRun<FnSquare>(s.activation, out, count); break;
    case FnHardSigmoid: activateRun<FnHardSigmoid>(s.activation, out, count); break;
    case FnHardSwish: activateRun<FnHardSwish>(s.activation, out, count); break;
    default:
        for (int i = 0; i < count; ++i)
            out[i] = activate(s.activation, out[i]);
    }
}

template <class From, class To>
To* copyRun(const From* from, std::ptrdiff_t fromStride, To* to, std::ptrdiff_t toStride, int count) {
    if (fromStride == 0 && toStride == 1)
        std::fill_n(to, count, To(*from));
    else if (fromStride == 1 && toStride == 1)
        std::copy_n(from, count, to);
    else
        for (int i = 0; i < count; ++i)
            to[i * toStride] = To(from[i * fromStride]);
    return to;
}

template <class T> [[gnu::always_inline]] inline void interleave(const void* planes, int stride, void* out, int count) {
    const auto* from = static_cast<const T*>(planes);
    auto* to = static_cast<T*>(out);
#pragma omp simd
    for (std::ptrdiff_t i = 0; i < count; ++i) {
        to[3 * i] = from[i];
        to[3 * i + 1] = from[i + stride];
        to[3 * i + 2] = from[i + stride + stride];
    }
}

VECTOR_CLONES void interleaveRun(const char* planes, int stride, char* out, int count, bool bytes) {
    if (bytes)
        interleave<std::uint8_t>(planes, stride, out, count);
    else
        interleave<float>(planes, stride, out, count);
}

/// Takes the map that makes colour images channels-last, with which most networks begin.
bool interleavesColours(const MapStep& s, const HostOperands& io, int items) {
    const int cells = s.rank > 1 ? s.extent[s.rank - 2] : 0;
    const int* from = s.inStride[0];
    if (s.combine != TakeFirst || s.activation.function != FnIdentity || io.inBytes(0) != io.outBytes() || cells == 0 ||
        s.rank > 3 || s.extent[s.rank - 1] != 3 || s.outStride[s.rank - 1] != 1 || s.outStride[s.rank - 2] != 3 ||
        from[s.rank - 2] != 1)
        return false;
    const std::ptrdiff_t size = io.outBytes() ? 1 : sizeof(float);
#pragma omp parallel for collapse(2) if (items > worthSharing)
    for (int image = 0; image < items / 3 / cells; ++image)
        for (int first = 0; first < cells; first += chunk)
            interleaveRun(reinterpret_cast<const char*>(io.in[0]) + (image * from[0] + first) * size, from[s.rank - 1],
                          reinterpret_cast<char*>(io.out) + (s.outOffset + image * s.outStride[0] + 3 * first) * size,
                          std::min(chunk, cells - first), io.outBytes());
    return true;
}

void run(const MapStep& s, const HostOperands& io, int items) {
    if (interleavesColours(s, io, items))
        return;
    // Runs lie along the last axis, unless it is so short that the one before it serves better.
    const int along = s.rank > 1 && s.extent[s.rank - 1] < 8 && s.extent[s.rank - 2] > 8 ? s.rank - 2 : s.rank - 1;
    const int length = s.extent[along];
    const int chunks = (length + chunk - 1) / chunk;
#pragma omp parallel for if (items > worthSharing)
    for (int task = 0; task < items / length * chunks; ++task) {
        const int first = task % chunks * chunk;
        const int count = std::min(chunk, length - first);
        int from[3] = {};
        int to = s.outOffset;
        for (int axis = s.rank - 1, rest = task / chunks; axis >= 0; --axis) {
            const int at = axis == along ? first : rest % s.extent[axis];
            rest /= axis == along ? 1 : s.extent[axis];
            for (int k = 0; k < 3; ++k)
                from[k] += at * s.inStride[k][axis];
            to += at * s.outStride[axis];
        }
        float staged[4][chunk];
        const float* in[3];
        for (int k = 0; k < 3; ++k) {
            const int stride = s.inStride[k][along];
            if (k >= s.inputCount)
                in[k] = in[0];
            else if (io.inBytes(k))
                in[k] = copyRun(reinterpret_cast<const std::uint8_t*>(io.in[k]) + from[k], stride, staged[k], 1, count);
            else
                in[k] = stride == 1 ? io.in[k] + from[k] : copyRun(io.in[k] + from[k], stride, staged[k], 1, count);
        }
        const int stride = s.outStride[along];
        const bool direct = stride == 1 && !io.outBytes();
        mapRun(s, in, direct ? io.out + to : staged[3], count);
        if (io.outBytes())
            copyRun(staged[3], 1, reinterpret_cast<std::uint8_t*>(io.out) + to, stride, count);
        else if (!direct)
            copyRun(staged[3], 1, io.out + to, stride, count);
    }
}

void run(const GatherStep& s, const HostOperands& io, int items) {
    const int length = s.extent[s.rank - 1];
    const int* offsets = io.table + s.tableStart[s.rank - 1];
    const bool contiguous = offsets[0] >= 0 && std::adjacent_find(offsets, offsets + length, [](int a, int b) {
                                                   return b != a + 1;
                                               }) == offsets + length;
#pragma omp parallel for if (items > worthSharing)
    for (int row = 0; row < items / length; ++row) {
        int from = 0;
        bool outside = false;
        for (int axis = s.rank - 2, rest = row; axis >= 0; rest /= s.extent[axis--]) {
            const int offset = io.table[s.tableStart[axis] + rest % s.extent[axis]];
            from += offset;
            outside = outside || offset < 0;
        }
        float* out = io.out + std::ptrdiff_t(row) * length;
        if (contiguous && !outside)
            std::copy_n(io.in[0] + from + offsets[0], length, out);
        else
            for (int i = 0; i < length; ++i)
                out[i] = outside || offsets[i] < 0 ? s.fill : io.in[0][from + offsets[i]];
    }
}

VECTOR_CLONES void addScaled(float* sum, const float* x, float weight, int count) {
#pragma omp simd
    for (int i = 0; i < count; ++i)
        sum[i] += weight * x[i];
}

template <class Kind> void runItems(const Kind& s, const HostOperands& io, int items) {
#pragma omp parallel for if (items > 16)
    for (int item = 0; item < items; ++item)
        runItem(s, io, item);
}

void run(const InterpolateStep& s, const HostOperands& io, int items) {
    if (s.inner < 8)
        return runItems(s, io, items);
#pragma omp parallel for if (items > worthSharing)
    for (int row = 0; row < items / s.inner; ++row) {
        const float* x = io.in[0] + std::ptrdiff_t(row / s.outLength) * s.inLength * s.inner;
        float* out = io.out + std::ptrdiff_t(row) * s.inner;
        std::fill_n(out, s.inner, 0.f);
        for (int tap = row % s.outLength * s.taps, end = tap + s.taps; tap < end; ++tap)
            addScaled(out, x + std::ptrdiff_t(io.table[tap]) * s.inner, io.in[1][tap], s.inner);
    }
}

/// A mean over the cells of a channels-last tensor, as in global pooling, adds whole rows of channels.
void run(const ReduceStep& s, const HostOperands& io, int items) {
    if (s.inner < 8 || s.fold != FoldMean)
        return runItems(s, io, items);
    constexpr int width = 64;
    constexpr int block = 256;
    const int chunks = (s.inner + width - 1) / width;
#pragma omp parallel for if (std::int64_t(items) * s.length > worthSharing)
    for (int task = 0; task < items / s.inner * chunks; ++task) {
        const std::ptrdiff_t outer = task / chunks;
        const int first = task % chunks * width;
        const int count = std::min(width, s.inner - first);
        float* out = io.out + outer * s.inner + first;
        std::fill_n(out, count, 0.f);
        for (int start = 0; start < s.length; start += block) {
            float part[width] = {};
            for (int i = start; i < std::min(start + block, s.length); ++i)
                addScaled(part, io.in[0] + (outer * s.length + i) * s.inner + first, 1, count);
            addScaled(out, part, 1.f / float(s.length), count);
        }
    }
}

VECTOR_CLONES void keepLarger(std::uint8_t* largest, const std::uint8_t* x, int count) {
#pragma omp simd
    for (int i = 0; i < count; ++i)
        largest[i] = std::max(largest[i], x[i]);
}

void run(const PoolStep& s, const HostOperands& io, int items) {
    if (!io.outBytes())
        return runItems(s, io, items);
    const Geometry& g = s.geometry;
    const int* size = g.window.size;
#pragma omp parallel for if (items > worthSharing)
    for (int first = 0; first < items; first += g.outChannels) {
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
}

void run(const NormaliseStep& s, const HostOperands& io, int items) {
    const VectorKernels kernels = vectorKernels();
    if (s.inner != 1 || s.norm == NormLogSoftmax || s.length < kernels.lanes)
        return runItems(s, io, items);
#pragma omp parallel for if (std::int64_t(items) * s.length > worthSharing)
    for (std::ptrdiff_t row = 0; row < items; ++row) {
        if (s.norm == NormSoftmax)
            kernels.softmaxRow(io.in[0] + row * s.length, 1, nullptr, s.length, io.out + row * s.length);
        else
            kernels.standardiseRow(s, io.in[0] + row * s.length, io.in[1], io.in[2], io.out + row * s.length);
    }
}

void run(const AttentionStep& s, const HostOperands& io, int /*items*/) {
    runAttention(s, io);
}

void run(const IntegerMapStep& s, const HostOperands& io, int items) {
#pragma omp parallel for if (items > worthSharing / 8)
    for (int item = 0; item < items; ++item)
        integerMapItem(s, io, item);
}

/// In order, so that the last of several updates of one element stays.
void run(const ScatterStep& s, const HostOperands& io, int items) {
    for (int item = 0; item < items; ++item)
        scatterItem(s, io, item);
}

void run(const RankStep& s, const HostOperands& io, int items) {
    const int runs = items / s.length;
    const int share = s.length / s.parts;
    std::vector<int> orders(items);
#pragma omp parallel for if (items > worthSharing / 8)
    for (int task = 0; task < runs * s.parts; ++task) {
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
    }
}

template <class Kind> void run(const Kind& s, const HostOperands& io, int items) {
    runItems(s, io, items);
}

} // namespace

std::size_t scratchFloats(const StepKind& kind) {
    const auto* attention = std::get_if<AttentionStep>(&kind);
    return attention ? attentionScratchFloats(*attention) : 0;
}

void runOnHost(const StepKind& kind, const HostOperands& io, int items) {
    std::visit([&](const auto& step) { run(step, io, items); }, kind);
}

} // namespace lamina::cpu
