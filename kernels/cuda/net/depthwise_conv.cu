// A thread computes a small patch of outputs for a few neighbouring channels, and so loads each input under it once.
// Cost: the input is read and the output written once; the overlap between patches comes from the cache.
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/own_kernels.h"

namespace lamina::cuda {
namespace {

constexpr int threads = 128;

struct Depthwise {
    net::Geometry geometry; ///< With the input's pitch for its channels.
    const void* input;
    const float* filters; ///< Taps × channels.
    Divisor packs;
    Divisor across;
    Divisor down;
    int patches; ///< Of all images and packs of channels.
};

/// A `Size` of zero takes any window, one output at a time.
template <class T, int Size, int Stride, int Rows, int Columns, int Width>
__global__ void __launch_bounds__(threads)
    depthwiseKernel(const __grid_constant__ Depthwise d, const __grid_constant__ FusedEpilogue epilogue,
                    bool backwards) {
    releaseNext();
    const net::Geometry& g = d.geometry;
    const net::Window& w = g.window;
    const int patch = blockNumber(backwards) * threads + threadIdx.x;
    int image = min(patch, d.patches - 1);
    const int channel = d.packs.takeRemainder(image) * Width;
    const int firstX = d.across.takeRemainder(image) * Columns;
    const int firstY = d.down.takeRemainder(image) * Rows;
    const int top = firstY * w.stride[1] - w.padBefore[1];
    const int left = firstX * w.stride[2] - w.padBefore[2];
    const int corner = ((image * g.inExtent[1] + top) * g.inExtent[2] + left) * g.inChannels + channel;
    const auto inputAt = [&](int y, int x) {
        const T* start = static_cast<const T*>(d.input) + (corner + (y * g.inExtent[2] + x) * g.inChannels);
        return loadOrZeros(reinterpret_cast<const Pack<T, Width>*>(start),
                           (unsigned(top + y) < g.inExtent[1]) & (unsigned(left + x) < g.inExtent[2]));
    };
    /// The number of one of the patch's output cells, or -1 if it lies outside.
    const auto cellAt = [&](int i) {
        const int y = firstY + i / Columns;
        const int x = firstX + i % Columns;
        const bool inside = (patch < d.patches) & (y < g.outExtent[1]) & (x < g.outExtent[2]);
        return inside ? (image * g.outExtent[1] + y) * g.outExtent[2] + x : -1;
    };

    float bias[Width];
    loadAs<T>(epilogue.bias.data, channel, bias);
    float sums[Rows * Columns * Width];
#pragma unroll
    for (int i = 0; i < Rows * Columns * Width; ++i)
        sums[i] = bias[i % Width];
    if constexpr (Size == 0) {
        awaitInputs();
        for (int y = 0; y < w.size[1]; ++y) {
#pragma unroll 3
            for (int x = 0; x < w.size[2]; ++x) {
                float weights[Width];
                loadAs<float>(d.filters, (y * w.size[2] + x) * g.outChannels + channel, weights);
                const auto pack = inputAt(y * w.dilation[1], x * w.dilation[2]);
#pragma unroll
                for (int c = 0; c < Width; ++c)
                    sums[c] += float(pack.values[c]) * weights[c];
            }
        }
    } else {
        float weights[Size * Size][Width];
#pragma unroll
        for (int tap = 0; tap < Size * Size; ++tap)
            loadAs<float>(d.filters, tap * g.outChannels + channel, weights[tap]);
        awaitInputs();
        // As many rows are on their way as there are registers to spare.
        constexpr int width = (Columns - 1) * Stride + Size;
        constexpr int height = (Rows - 1) * Stride + Size;
        constexpr int ahead =
            std::clamp(int((Size > 5 && Rows > 1 ? 160 : 400) / (width * Width * sizeof(T))), 2, height);
        Pack<T, Width> packs[height][width];
#pragma unroll
        for (int row = 1 - ahead; row < height; ++row) {
#pragma unroll
            for (int x = 0; x < width; ++x)
                if (const int next = row + ahead - 1; next < height)
                    packs[next][x] = inputAt(next, x);
#pragma unroll
            for (int column = 0; column < width; ++column) {
#pragma unroll
                for (int i = 0; i < Rows * Columns; ++i) {
                    const int y = row - i / Columns * Stride;
                    const int x = column - i % Columns * Stride;
                    if (y < 0 || y >= Size || x < 0 || x >= Size)
                        continue;
#pragma unroll
                    for (int c = 0; c < Width; ++c)
                        sums[i * Width + c] += float(packs[row][column].values[c]) * weights[y * Size + x][c];
                }
            }
        }
    }
    if (epilogue.residual.data) {
#pragma unroll
        for (int i = 0; i < Rows * Columns; ++i) {
            float residual[Width];
            loadAs<T>(epilogue.residual.data, max(cellAt(i), 0) * g.outChannels + channel, residual);
#pragma unroll
            for (int c = 0; c < Width; ++c)
                sums[i * Width + c] += residual[c];
        }
    }
    applyActivation<T>(epilogue.fusedActivation, sums);
#pragma unroll
    for (int i = 0; i < Rows * Columns; ++i)
        if (const int cell = cellAt(i); cell >= 0)
            storeAs<T>(epilogue.out.data, cell * epilogue.pitch + channel,
                       reinterpret_cast<const float(&)[Width]>(sums[i * Width]));
}

std::shared_ptr<const float> filtersByTap(const Layer& layer) {
    const std::size_t channels = layer.step.geometry.inChannels;
    const std::size_t taps = layer.taps();
    std::vector<float> filters(channels * taps);
    for (std::size_t i = 0; i < filters.size(); ++i)
        filters[i % taps * channels + i / taps] = (*layer.filters)[i];
    return keepOnDevice(filters);
}

template <int Size, int Stride, int Rows, int Columns, int Width = 4>
void offer(const Layer& layer, Candidates& candidates) {
    const net::Geometry& g = layer.step.geometry;
    if (g.inChannels % Width != 0)
        return;
    for (const int axis : {1, 2})
        if (Size != 0 &&
            (g.window.size[axis] != Size || g.window.stride[axis] != Stride || g.window.dilation[axis] != 1))
            return;
    const auto build = [=] {
        const auto filters = filtersByTap(layer);
        const int across = divideUp(g.outExtent[2], Columns);
        const int down = divideUp(g.outExtent[1], Rows);
        const Depthwise problem{layer.pitchedGeometry(),
                                layer.io.in[0].data,
                                filters.get(),
                                Divisor(g.inChannels / Width),
                                Divisor(across),
                                Divisor(down),
                                g.batch * down * across * (g.inChannels / Width)};
        const auto kernel = layer.io.out.storage == net::Storage::Float16
                                ? depthwiseKernel<__half, Size, Stride, Rows, Columns, Width>
                                : depthwiseKernel<float, Size, Stride, Rows, Columns, Width>;
        return withActivation(layer, [filters, problem, kernel, epilogue = epilogueOf(layer)](const Lane& lane) {
            launch(lane, kernel, {dim3(divideUp(problem.patches, threads)), threads}, problem, epilogue,
                   lane.backwards);
        });
    };
    candidates.push_back({"depthwise",
                          (Size == 0 ? "any window" : std::to_string(Rows) + "×" + std::to_string(Columns)) +
                              (Width == 2 ? " in pairs" : ""),
                          build});
}

} // namespace

Candidates depthwiseCandidates(const Layer& layer) {
    const net::Geometry& g = layer.step.geometry;
    if (layer.step.groups != g.inChannels || g.outChannels != g.inChannels || !isPlanar(g))
        return {};
    Candidates candidates;
    offer<3, 1, 4, 2>(layer, candidates);
    offer<3, 1, 2, 2>(layer, candidates);
    offer<3, 1, 2, 1>(layer, candidates);
    offer<3, 2, 2, 2>(layer, candidates);
    offer<3, 2, 1, 1>(layer, candidates);
    offer<5, 1, 2, 2>(layer, candidates);
    offer<5, 1, 4, 7, 2>(layer, candidates);
    offer<5, 1, 2, 7, 2>(layer, candidates);
    offer<5, 1, 2, 2, 2>(layer, candidates);
    offer<5, 2, 2, 4, 2>(layer, candidates);
    offer<5, 2, 1, 2, 2>(layer, candidates);
    offer<7, 1, 4, 7, 2>(layer, candidates);
    offer<7, 1, 2, 7, 2>(layer, candidates);
    offer<7, 1, 1, 4, 2>(layer, candidates);
    offer<3, 1, 2, 7, 2>(layer, candidates);
    offer<0, 0, 1, 1>(layer, candidates);
    return candidates;
}

} // namespace lamina::cuda
