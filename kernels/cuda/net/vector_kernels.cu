// Memory-bound steps on channels-last tensors, with each thread moving 16 bytes of neighbouring channels at a time.
#include "kernels/common/net/items.h"
#include "kernels/cuda/net/any_activation.cuh"
#include "kernels/cuda/net/own_kernels.h"

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int blockThreads = 256;

LaunchShape shapeFor(int threads) {
    return {dim3(divideUp(threads, blockThreads)), blockThreads};
}

/// The thread's number, once it may read its inputs.
__device__ unsigned start(bool backwards = false) {
    releaseNext();
    awaitInputs();
    return blockNumber(backwards) * blockThreads + threadIdx.x;
}

int packWidth(Storage storage) {
    return storage == Storage::Float16 ? 8 : 4;
}

template <class P> __device__ void addTo(float (&sums)[P::width], P pack) {
#pragma unroll
    for (int i = 0; i < P::width; ++i)
        sums[i] += float(pack.values[i]);
}

template <class P>
__global__ void epilogueKernel(P* out, unsigned packs, Divisor channelPacks, int pitch, const Epilogue epilogue) {
    const unsigned pack = start();
    if (pack >= packs)
        return;
    int row = int(pack);
    const int channel = channelPacks.takeRemainder(row);
    float sums[P::width] = {};
    addTo(sums, out[row * pitch + channel]);
    if (epilogue.bias)
        addTo(sums, static_cast<const P*>(epilogue.bias)[channel]);
    if (epilogue.residual)
        addTo(sums, static_cast<const P*>(epilogue.residual)[pack]);
    activateAll(epilogue.activation, sums);
    storeAs<typename P::Element>(out + row * pitch + channel, 0, sums);
}

template <class P> void epilogueIn(const Lane& lane, const Layer& layer, const Epilogue& epilogue) {
    const int packs = layer.io.items / P::width;
    launch(lane, epilogueKernel<P>, shapeFor(packs), static_cast<P*>(layer.io.out.data), unsigned(packs),
           Divisor(layer.step.geometry.outChannels / P::width), layer.outPitch() / P::width, epilogue);
}

/// The geometry counts packs for channels.
struct Pooling {
    PoolStep step;
    Divisor channels;
    Divisor columns;
    Divisor rows;
    unsigned packs;
    bool backwards;
};

/// A `Size` that is not zero is that of a square, undilated window that always holds a cell of the input. Its loads are
/// all in flight at once: a tap in the padding reads the cell at the edge again.
template <class P, int Size> __global__ void poolKernel(const __grid_constant__ Pooling p, const P* in, P* out) {
    const unsigned pack = start(p.backwards);
    if (pack >= p.packs)
        return;
    const Geometry& g = p.step.geometry;
    int image = int(pack);
    Place place{.channel = p.channels.takeRemainder(image)};
    place.corner[2] = p.columns.takeRemainder(image) * g.window.stride[2] - g.window.padBefore[2];
    place.corner[1] = p.rows.takeRemainder(image) * g.window.stride[1] - g.window.padBefore[1];
    in += image * g.inExtent[1] * g.inExtent[2] * g.inChannels + place.channel;
    if constexpr (Size != 0) {
        P taps[Size * Size];
#pragma unroll
        for (int i = 0; i < Size * Size; ++i) {
            const int y = min(max(place.corner[1] + i / Size, 0), g.inExtent[1] - 1);
            const int x = min(max(place.corner[2] + i % Size, 0), g.inExtent[2] - 1);
            taps[i] = in[(y * g.inExtent[2] + x) * g.inChannels];
        }
        if (Size < 5 && p.step.average) {
            float sums[P::width] = {};
            int count = 0;
#pragma unroll
            for (int i = 0; i < Size * Size; ++i) {
                if (unsigned(place.corner[1] + i / Size) < g.inExtent[1] &&
                    unsigned(place.corner[2] + i % Size) < g.inExtent[2]) {
                    addTo(sums, taps[i]);
                    ++count;
                }
            }
            const auto within = [&](int axis) {
                return min(Size, g.inExtent[axis] + g.window.padAfter[axis] - place.corner[axis]);
            };
            const float scale = 1 / float(p.step.countPadding ? within(1) * within(2) : count);
#pragma unroll
            for (float& sum : sums)
                sum *= scale;
            return storeAs<typename P::Element>(out + pack, 0, sums);
        }
#pragma unroll
        for (int i = 1; i < Size * Size; ++i)
            keepLarger(taps[0], taps[i]);
        out[pack] = taps[0];
    } else {
        const bool average = p.step.average;
        float results[P::width];
        for (float& result : results)
            result = average ? 0.f : -INFINITY;
        int count = 0;
        for (int h = 0; h < g.window.size[1]; ++h) {
            for (int w = 0; w < g.window.size[2]; ++w) {
                const int cell = cellUnder(g, place, 0, h, w);
                if (cell < 0)
                    continue;
                const P x = in[cell * g.inChannels];
                ++count;
#pragma unroll
                for (int i = 0; i < P::width; ++i)
                    results[i] = average ? results[i] + float(x.values[i]) : fmaxf(results[i], float(x.values[i]));
            }
        }
        const float scale = average ? 1.f / float(p.step.countPadding ? tapsWithinPadding(g, place) : count) : 1.f;
        P result;
#pragma unroll
        for (int i = 0; i < P::width; ++i)
            result.values[i] = results[i] * scale;
        out[pack] = result;
    }
}

template <class P> void pool(const Lane& lane, PoolStep step, const Binding& io) {
    Geometry& g = step.geometry;
    g.inChannels /= P::width;
    const bool square = g.window.size[1] == g.window.size[2] && (!step.average || g.window.size[1] < 5);
    const int size = square && isPlainMaximum({g}) ? g.window.size[1] : 0;
    const auto kernel = size == 2   ? poolKernel<P, 2>
                        : size == 3 ? poolKernel<P, 3>
                        : size == 5 ? poolKernel<P, 5>
                                    : poolKernel<P, 0>;
    const int packs = io.items / P::width;
    launch(lane, kernel, shapeFor(packs),
           Pooling{step, Divisor(g.inChannels), Divisor(g.outExtent[2]), Divisor(g.outExtent[1]), unsigned(packs),
                   lane.backwards},
           static_cast<const P*>(io.in[0].data), static_cast<P*>(io.out.data));
}

constexpr int mostSumThreads = 1024;

/// A global sum or average. The threads of a block share the cells of `across` packs of channels, a power of two.
template <class P>
__global__ void __launch_bounds__(mostSumThreads)
    sumKernel(const P* in, DeviceBuffer out, int length, int innerPacks, int across, float scale) {
    __shared__ float shares[mostSumThreads / 32][16 * P::width];
    start();
    const int blocksAcross = divideUp(innerPacks, across);
    const int outer = blockIdx.x / blocksAcross;
    const int firstPack = blockIdx.x % blocksAcross * across;
    in += outer * length * innerPacks + min(firstPack + int(threadIdx.x % across), innerPacks - 1);
    const int slices = blockDim.x / across;
    float sums[P::width] = {};
#pragma unroll 4
    for (int cell = threadIdx.x / across; cell < length; cell += slices)
        addTo(sums, in[cell * innerPacks]);
#pragma unroll
    for (int i = 0; i < P::width; ++i) {
        for (int away = 16; away >= across; away /= 2)
            sums[i] += __shfl_xor_sync(~0u, sums[i], away);
        if (threadIdx.x % 32 < across)
            shares[threadIdx.x / 32][threadIdx.x % 32 * P::width + i] = sums[i];
    }
    __syncthreads();
    if (threadIdx.x >= min(across, innerPacks - firstPack) * P::width)
        return;
    float total = 0;
    for (int warp = 0; warp < blockDim.x / 32; ++warp)
        total += shares[warp][threadIdx.x];
    store(out, (outer * innerPacks + firstPack) * P::width + threadIdx.x, {total * scale});
}

/// Blocks grow narrower until they are enough to fill a GPU, or have no more cells than threads.
template <class P> void sum(const Lane& lane, const ReduceStep& step, const Binding& io) {
    const int packs = step.inner / P::width;
    const auto blocksFor = [&](int across) { return io.items / step.inner * divideUp(packs, across); };
    int across = 16;
    while (across > 2 && (across >= 2 * packs || (blocksFor(across) < 128 && step.length * across > 2 * blockThreads)))
        across /= 2;
    const int threads = step.length * across > 4 * mostSumThreads ? mostSumThreads : blockThreads;
    launch(lane, sumKernel<P>, {dim3(blocksFor(across)), threads}, static_cast<const P*>(io.in[0].data), io.out,
           step.length, packs, across, step.fold == FoldMean ? 1 / float(step.length) : 1.f);
}

} // namespace

void launchEpilogue(const Lane& lane, const Layer& layer, const Epilogue& epilogue) {
    const Storage storage = layer.io.out.storage;
    const bool packed = layer.step.geometry.outChannels % packWidth(storage) == 0;
    (storage == Storage::Float16
         ? (packed ? epilogueIn<Pack<__half>> : epilogueIn<Pack<__half, 1>>)
         : (packed ? epilogueIn<Pack<float>> : epilogueIn<Pack<float, 1>>))(lane, layer, epilogue);
}

void launchStep(const Lane& lane, const StepKind& kind, const Binding& io) {
    const Storage in = io.in[0].storage;
    const Storage out = io.out.storage;
    const int inWidth = 16 / bytesOf(in);
    const auto* pooling = std::get_if<PoolStep>(&kind);
    const auto* mapping = std::get_if<MapStep>(&kind);
    const auto* reducing = std::get_if<ReduceStep>(&kind);
    if (pooling && pooling->geometry.channelsLast && isPlanar(pooling->geometry) &&
        pooling->geometry.inChannels % inWidth == 0 && in == out)
        (in == Storage::Float16 ? pool<Pack<__half>>
         : in == Storage::UInt8 ? pool<Pack<std::uint8_t>>
                                : pool<Pack<float>>)(lane, *pooling, io);
    else if (mapping && out != Storage::Int8)
        launchMap(lane, *mapping, io);
    else if (const auto* chain = std::get_if<ChainStep>(&kind))
        launchChain(lane, *chain, io);
    else if (const auto* gather = std::get_if<GatherStep>(&kind))
        launchGather(lane, *gather, io);
    else if (const auto* interpolation = std::get_if<InterpolateStep>(&kind))
        launchInterpolation(lane, *interpolation, io);
    else if (reducing && (reducing->fold == FoldMean || reducing->fold == FoldSum) && reducing->length >= 16 &&
             reducing->length <= 1 << 18 && reducing->inner % inWidth == 0 && bytesOf(in) > 1)
        (in == Storage::Float16 ? sum<Pack<__half>> : sum<Pack<float>>)(lane, *reducing, io);
    else if (const auto* norm = std::get_if<NormaliseStep>(&kind); !norm || !launchIfRowNorm(lane, *norm, io))
        launchItems(lane, kind, io);
}

} // namespace lamina::cuda
