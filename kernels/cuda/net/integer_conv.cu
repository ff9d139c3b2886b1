// Rows are output cells, columns output channels, and depth runs over the window's taps and then the input channels.
// Padding is read as the zero point, so that one correction for each column, zeroPoint · Σw, holds for every row.
#include "kernels/cuda/net/own_kernels.h"
#include "kernels/portable/net_items.h"

namespace lamina::cuda {
namespace {

using namespace net;

constexpr int tileRows = 128;
constexpr int tileColumns = 64;
constexpr int tileDepth = 64;
constexpr int piecesPerLine = tileDepth / 16;
constexpr int lineWords = tileDepth / 4 + 4; // The extra words spread a fragment's eight lines over all banks.
constexpr int threads = 256;                 // Eight warps, four down and two across, of 32 × 32 outputs each.

/// sums (16 × 8) += a (16 × 32, unsigned) · b (32 × 8, signed).
__device__ void multiply(int (&sums)[4], const unsigned (&a)[4], const unsigned (&b)[2]) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
#else
#pragma unroll
    for (int part = 0; part < 4; ++part)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.u8.s8.s32 {%0,%1}, {%2}, {%3}, {%0,%1};"
            : "+r"(sums[part % 2 * 2]), "+r"(sums[part % 2 * 2 + 1])
            : "r"(a[part]), "r"(b[part / 2]));
#endif
}

/// 16 bytes from depth `first` on. `address(k)` is null where the byte is `blank`. If aligned, all 16 are neighbours.
template <bool Aligned, class Address> __device__ uint4 loadPiece(int first, unsigned blank, Address address) {
    if constexpr (Aligned) {
        const std::uint8_t* start = address(first);
        const unsigned word = blank * 0x01010101u;
        return start ? *reinterpret_cast<const uint4*>(start) : make_uint4(word, word, word, word);
    } else {
        unsigned words[4] = {};
#pragma unroll
        for (int i = 0; i < 16; ++i) {
            const std::uint8_t* byte = address(first + i);
            words[i / 4] |= (byte ? *byte : blank) << (i % 4 * 8);
        }
        return make_uint4(words[0], words[1], words[2], words[3]);
    }
}

__device__ void store(const ConvStep& s, const Binding& io, int row, int column, int sum) {
    const int channels = s.geometry.outChannels;
    if (column >= channels || row >= io.items / channels)
        return;
    const auto* terms = static_cast<const float*>(io.in[2].data);
    const int at = row * channels + column;
    float y = float(sum) * terms[channels + column] + terms[column];
    if (s.hasResidual)
        y += static_cast<const float*>(io.in[3].data)[at];
    if (s.activation.function == FnRelu)
        y = fmaxf(y, 0);
    else if (s.activation.function == FnClip)
        y = clampTo(y, s.activation.alpha, s.activation.beta);
    else if (s.activation.function == FnLeakyRelu && y < 0)
        y *= s.activation.alpha;
    if (s.outputScale == 0)
        static_cast<float*>(io.out.data)[at] = y;
    else
        static_cast<std::uint8_t*>(io.out.data)[at] =
            std::uint8_t(clampTo(rintf(y / s.outputScale) + float(s.outputZeroPoint), 0.f, 255.f));
}

template <bool Aligned>
__global__ void __launch_bounds__(threads)
    integerConvKernel(const __grid_constant__ ConvStep s, const __grid_constant__ Binding io) {
    __shared__ __align__(16) unsigned cells[tileRows][lineWords];
    __shared__ __align__(16) unsigned filters[tileColumns][lineWords];
    const Geometry& g = s.geometry;
    const int* size = g.window.size;
    const int depth = size[0] * size[1] * size[2] * g.inChannels;
    const int firstRow = blockIdx.x * tileRows;
    const int firstColumn = blockIdx.y * tileColumns;

    // Each thread fetches one piece of two rows and of one column, a tile ahead of the arithmetic.
    const int line = threadIdx.x / piecesPerLine;
    const int piece = threadIdx.x % piecesPerLine;
    const int lastRow = io.items / g.outChannels - 1;
    const Place places[2] = {locate(g, min(firstRow + line, lastRow) * g.outChannels),
                             locate(g, min(firstRow + line + tileRows / 2, lastRow) * g.outChannels)};
    const auto* filter =
        static_cast<const std::uint8_t*>(io.in[1].data) + min(firstColumn + line, g.outChannels - 1) * depth;
    uint4 fetched[3];
    const auto fetch = [&](int first) {
#pragma unroll
        for (int half = 0; half < 2; ++half)
            fetched[half] = loadPiece<Aligned>(first, s.zeroPoint, [&](int k) -> const std::uint8_t* {
                const int tap = k / g.inChannels;
                const int cell = k < depth ? cellUnder(g, places[half], tap / size[2] / size[1],
                                                       tap / size[2] % size[1], tap % size[2])
                                           : -1;
                return cell < 0 ? nullptr
                                : static_cast<const std::uint8_t*>(io.in[0].data) + places[half].imageStart +
                                      (cell - tap) * g.inChannels + k;
            });
        fetched[2] = loadPiece<Aligned>(first, 0, [&](int k) { return k < depth ? filter + k : nullptr; });
    };

    const int warpRow = threadIdx.x / 32 % 4 * 32 + threadIdx.x % 32 / 4;
    const int warpColumn = threadIdx.x / 128 * 32;
    const int quad = threadIdx.x % 4;
    const unsigned zeros = unsigned(s.zeroPoint) * 0x01010101u;
    int sums[2][4][4] = {};
    int corrections[4][4] = {};
    fetch(piece * 16);
    for (int first = 0; first < depth; first += tileDepth) {
        __syncthreads();
        reinterpret_cast<uint4*>(cells[line])[piece] = fetched[0];
        reinterpret_cast<uint4*>(cells[line + tileRows / 2])[piece] = fetched[1];
        reinterpret_cast<uint4*>(filters[line])[piece] = fetched[2];
        __syncthreads();
        fetch(first + tileDepth + piece * 16);
#pragma unroll
        for (int word = quad; word < quad + tileDepth / 4; word += 8) {
#pragma unroll
            for (int across = 0; across < 4; ++across) {
                const unsigned* column = filters[warpColumn + across * 8 + threadIdx.x % 32 / 4];
                const unsigned b[2] = {column[word], column[word + 4]};
#pragma unroll
                for (int down = 0; down < 2; ++down) {
                    const unsigned* upper = cells[warpRow + down * 16];
                    const unsigned* lower = cells[warpRow + down * 16 + 8];
                    multiply(sums[down][across], {upper[word], lower[word], upper[word + 4], lower[word + 4]}, b);
                }
                if (zeros != 0)
                    multiply(corrections[across], {zeros, zeros, zeros, zeros}, b);
            }
        }
    }
#pragma unroll
    for (int i = 0; i < 32; ++i) {
        const int down = i / 16;
        const int across = i / 4 % 4;
        store(s, io, firstRow + warpRow + down * 16 + i / 2 % 2 * 8,
              firstColumn + warpColumn + across * 8 + quad * 2 + i % 2,
              sums[down][across][i % 4] - corrections[across][i % 4]);
    }
}

} // namespace

void launchIntegerConv(cudaStream_t stream, const ConvStep& step, const Binding& io) {
    const int channels = step.geometry.outChannels;
    const dim3 grid((io.items / channels - 1) / tileRows + 1, (channels - 1) / tileColumns + 1);
    const auto kernel = step.geometry.inChannels % 16 == 0 ? integerConvKernel<true> : integerConvKernel<false>;
    kernel<<<grid, threads, 0, stream>>>(step, io);
    if (!isPiecewiseLinear(step.activation))
        launchEpilogue(stream, io.out, io.items, channels, nullptr, nullptr, step.activation);
}

} // namespace lamina::cuda
