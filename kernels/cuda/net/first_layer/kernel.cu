// A team converts a patch of the image into shared memory, four channels to a pixel. Its warps convolve strips of
// cells, which go to memory or, through shared memory, to the pool.
// Cost: the image is read and only the pooled output written; tiles overlap by the pool's window.
#include "kernels/cuda/net/epilogue.cuh"
#include "kernels/cuda/net/first_layer/tiling.h"
#include "kernels/cuda/net/warp_mma.cuh"

namespace lamina::cuda::first {
namespace {

/// Asynchronous from Ampere on. The thread may read what it copied after awaitCopies.
__device__ __forceinline__ void copyToShared(float* to, const float* from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(sharedAddress(to)), "l"(from) : "memory");
#else
    *to = *from;
#endif
}

/// Out of line, so that rare activations cost the others no room in the instruction cache.
template <class P> __device__ __noinline__ P shaped(P pack, FusedActivation fusedActivation) {
    float values[P::width];
    loadAs<typename P::Element>(&pack, 0, values);
    applyActivation<typename P::Element>(fusedActivation, values);
    storeAs<typename P::Element>(&pack, 0, values);
    return pack;
}

/// Eight lanes share a cell. Between the sums and memory, a byte n is the half 1024 + n, whose low byte it is.
template <class T, int Columns> class Block {
    static constexpr bool bytes = sizeof(T) == 1;
    static constexpr bool floats = sizeof(T) == 4;
    static constexpr int laneColumns = Columns / 8;
    using Piece = std::conditional_t<floats, Pack<float>, Pack<__half, laneColumns>>;
    static constexpr int pieces = laneColumns / Piece::width;
    using Sum = std::conditional_t<bytes, int, float>;
    /// By strip, pair of columns, and then as a tensor core leaves them: two columns of two cells.
    using Sums = Sum[warpStrips][laneColumns / 2][4];

public:
    __device__ Block(const Tiling& tiling, char* shared)
        : p(tiling), m_shared(shared), m_lane(threadIdx.x % 32), m_member(threadIdx.x & (p.teamThreads - 1)),
          m_team(perTeam(threadIdx.x)), m_own(shared + p.constantBytes + m_team * p.teamBytes) {}

    __device__ void run() {
        const int stride = gridDim.x * perTeam(blockThreads);
#pragma unroll 4
        for (int i = threadIdx.x; i < p.constantBytes / 16; i += blockThreads)
            reinterpret_cast<int4*>(m_shared)[i] = __ldg(p.constants + blockIdx.y * (p.constantBytes / 16) + i);
        awaitInputs();
        int tile = m_team * gridDim.x + blockIdx.x;
        Tile next = request(tile);
        __syncthreads();
        while (tile < p.tiles) {
            m_tile = next;
            convertPatch();
            next = request(tile += stride);
            meet();
            for (int first = m_member / 32 * warpStrips; first < p.strips.count();
                 first += p.teamThreads / 32 * warpStrips)
                computeStrips(first);
            meet();
            if (p.pools)
                pool();
        }
    }

private:
    struct Tile {
        int image;
        int2 output;     ///< The first.
        unsigned inside; ///< A bit for each of this thread's pixels, unless it is padding.
    };

    __device__ int perTeam(int threads) const { return threads >> (31 - __clz(p.teamThreads)); }

    __device__ void meet() const {
        if (p.teamThreads == 32)
            __syncwarp();
        else
            asm volatile("bar.sync %0, %1;" ::"r"(m_team + 1), "r"(p.teamThreads) : "memory");
    }

    __device__ static int2 corner(int2 at, const net::Window& w) {
        return {at.x * w.stride[2] - w.padBefore[2], at.y * w.stride[1] - w.padBefore[1]};
    }

    __device__ Pack<T, 4> convert(float (&values)[4], bool inside) const {
#pragma unroll
        for (int c = 0; c < 4; ++c) {
            float value = values[c] * p.scales[c] + p.shifts[c];
            if constexpr (bytes) {
                // A step of Newton's method makes this the rounded quotient, without a division's slow path.
                const float reciprocal = __fdividef(1, p.inputScale);
                const float quotient = value * reciprocal;
                value = fmaf(fmaf(-quotient, p.inputScale, value), reciprocal, quotient);
                value = __fadd_rn(__fadd_rn(value, 0x1.8p23f), p.inputZeroPoint - 0x1.8p23f);
            }
            values[c] = inside ? value : p.padding;
        }
        Pack<T, 4> pixel;
        if constexpr (bytes)
            reinterpret_cast<unsigned&>(pixel) = toBytes(values);
        else
            storeAs<T>(&pixel, 0, values);
        return pixel;
    }

    /// This thread's pixels land here as they are in the image, a tile ahead.
    __device__ float* landing() const { return reinterpret_cast<float*>(m_own + p.landingOffset) + m_member; }

    __device__ Tile request(int number) const {
        if (number >= p.tiles)
            return {};
        Tile tile{};
        tile.output.x = p.tilesAcross.takeRemainder(number) * p.outputs.columns.value;
        tile.output.y = p.tilesDown.takeRemainder(number) * p.outputs.rows;
        tile.image = number;
        const int2 origin = corner(corner(tile.output, p.pool.window), p.conv.window);
        float* to = landing();
        unsigned bit = 1;
#pragma unroll 1
        for (int at = m_member; at < p.patch.count(); at += p.teamThreads, to += p.teamThreads, bit *= 2) {
            int row = at;
            const unsigned x = origin.x + p.patch.columns.takeRemainder(row);
            const unsigned y = origin.y + row;
            if (y >= p.conv.inExtent[1] || x >= p.conv.inExtent[2])
                continue;
            tile.inside |= bit;
            const unsigned pixel = tile.image * p.strides[0] + y * p.strides[2] + x * p.strides[3];
#pragma unroll
            for (int c = 0; c < 4; ++c)
                if (c == 0 || c < p.conv.inChannels)
                    copyToShared(to + c * p.patch.count(), p.input + (pixel + c * p.strides[1]));
        }
        return tile;
    }

    __device__ void convertPatch() const {
        commitCopies();
        awaitCopies<0>();
        const float* from = landing();
        unsigned inside = m_tile.inside;
#pragma unroll 2
        for (int at = m_member; at < p.patch.count(); at += p.teamThreads, from += p.teamThreads, inside /= 2) {
            float values[4];
#pragma unroll
            for (int c = 0; c < 4; ++c)
                values[c] = c == 0 || c < p.conv.inChannels ? from[c * p.patch.count()] : 0;
            reinterpret_cast<Pack<T, 4>*>(m_own)[at] = convert(values, inside % 2 != 0);
        }
    }

    __device__ const int* tapOffsets() const { return reinterpret_cast<const int*>(m_shared + Columns * sizeof(Term)); }

    /// Filters are the left factor and pixels the right, where a lane's share is one pixel of halves or two of bytes.
    __device__ void convolve(Sums& sums, const char* (&pixels)[warpStrips]) const
        requires(!floats)
    {
        const auto* filters = reinterpret_cast<const uint4*>(m_shared + p.filterOffset) + m_lane;
        const int* offsets = tapOffsets() + m_lane % 4;
        int2 next{offsets[0], offsets[4]};
#pragma unroll 1
        for (int tap = 0; tap < p.taps; tap += bytes ? 8 : 4, filters += Columns * 2) {
            uint2 x[warpStrips];
#pragma unroll
            for (int s = 0; s < warpStrips; ++s)
                x[s] = bytes ? uint2{*reinterpret_cast<const unsigned*>(pixels[s] + next.x),
                                     *reinterpret_cast<const unsigned*>(pixels[s] + next.y)}
                             : *reinterpret_cast<const uint2*>(pixels[s] + next.x);
            offsets += bytes ? 8 : 4;
            next = {offsets[0], offsets[4]};
#pragma unroll
            for (int pair = 0; pair < laneColumns / 2; ++pair) {
                const uint4 w = filters[pair * 32];
#pragma unroll
                for (int s = 0; s < warpStrips; ++s) {
                    if constexpr (bytes)
                        multiplySignedByUnsigned(sums[s][pair], {w.x, w.y, w.z, w.w}, x[s].x, x[s].y);
                    else
                        multiply(sums[s][pair], {w.x, w.y, w.z, w.w}, x[s].x, x[s].y);
                }
            }
        }
    }

    __device__ void convolve(Sums& sums, const char* (&pixels)[warpStrips]) const
        requires(floats)
    {
        const auto* filters = reinterpret_cast<const Piece*>(m_shared + p.filterOffset) + m_lane % 8;
        const int secondCell = 4 * p.conv.window.stride[2] * sizeof(Piece);
#pragma unroll 1
        for (int tap = 0; tap < p.taps; ++tap, filters += Columns) {
            const int offset = tapOffsets()[tap];
            Piece x[warpStrips * 2];
#pragma unroll
            for (int i = 0; i < warpStrips * 2; ++i)
                x[i] = *reinterpret_cast<const Piece*>(pixels[i / 2] + offset + i % 2 * secondCell);
            const auto addChannel = [&](int c) {
#pragma unroll
                for (int k = 0; k < pieces; ++k) {
                    const Piece w = filters[c * Columns / 4 + k * 8];
#pragma unroll
                    for (int i = 0; i < warpStrips * 2 * 4; ++i)
                        sums[i / 8][k * 2 + i % 4 / 2][i % 2 * 2 + i / 4 % 2] += x[i / 4].values[c] * w.values[i % 4];
                }
            };
            addChannel(0);
            addChannel(1);
            addChannel(2);
            if (p.conv.inChannels > 3)
                addChannel(3);
        }
    }

    /// The exchange within a cell lets four cells be written at once.
    __device__ Piece* staged(int cell, int lane) const {
        return reinterpret_cast<Piece*>(m_own + p.stagingOffset) + (cell * 8 * pieces + (lane ^ (cell & 6)));
    }

    __device__ Piece pieceOf(const Sum (&sums)[laneColumns / 2][4], int cell, int k, const float2* terms) const {
        float values[Piece::width];
#pragma unroll
        for (int c = 0; c < Piece::width; ++c) {
            const Sum sum = sums[(k * Piece::width + c) / 2][c % 2 * 2 + cell];
            values[c] = bytes ? float(sum) * terms[c].y + terms[c].x : sum;
        }
        Piece piece;
        if constexpr (bytes) {
#pragma unroll
            for (int c = 0; c < Piece::width; c += 4) {
                const unsigned word = toBytes(values + c);
                reinterpret_cast<uint2*>(&piece)[c / 4] = {__byte_perm(word, 0x64, 0x4140),
                                                           __byte_perm(word, 0x64, 0x4342)};
            }
        } else {
            storeAs<typename Piece::Element>(&piece, 0, values);
        }
        return piece;
    }

    /// In cells from the tile's first. Past the end, the last strip is done again.
    __device__ int2 placeOfStrip(int strip) const {
        int y = min(strip, p.strips.count() - 1);
        const int x = p.strips.columns.takeRemainder(y) * stripCells;
        return {x, y};
    }

    __device__ void computeStrips(int first) const {
        const net::Window& w = p.conv.window;
        const int group = floats ? m_lane % 8 : m_lane / 4; // Which columns this lane sums.
        const char* pixels[warpStrips];
#pragma unroll
        for (int s = 0; s < warpStrips; ++s) {
            const int2 place = placeOfStrip(first + s);
            const int x = place.x + (floats ? m_lane / 8 : m_lane / 4);
            pixels[s] = m_own + (place.y * w.stride[1] * p.patch.columns.value + x * w.stride[2]) * int(sizeof(T) * 4);
        }
        const auto termOf = [&](int c) -> const Term& {
            return reinterpret_cast<const Term*>(m_shared)[c * 8 + group];
        };
        Sums sums;
#pragma unroll
        for (int c = 0; c < laneColumns; ++c) {
            const Sum start = bytes ? Sum(termOf(c).start) : Sum(termOf(c).bias);
#pragma unroll
            for (int i = 0; i < warpStrips * 2; ++i)
                sums[i / 2][c / 2][c % 2 * 2 + i % 2] = start;
        }
        convolve(sums, pixels);
        asm volatile("" : "+r"(first)); // Places are cheaper to work out again than to keep in registers.

        float2 terms[laneColumns];
#pragma unroll
        for (int c = 0; c < laneColumns; ++c)
            terms[c] = reinterpret_cast<const float2&>(termOf(c));
        Piece results[warpStrips * 2 * pieces];
#pragma unroll
        for (int i = 0; i < warpStrips * 2 * pieces; ++i)
            results[i] = pieceOf(sums[i / pieces / 2], i / pieces % 2, i % pieces, terms);
        const int firstCell = p.pools ? first * stripCells : m_member / 32 * 32;
        const bool isRare = !bytes && (p.fusedActivation.slope != 1 || p.fusedActivation.gate != net::FnIdentity);
        if (!floats || p.pools || isRare) {
            Piece* own[2];
#pragma unroll
            for (int cell = 0; cell < 2; ++cell)
                own[cell] = staged(firstCell + (floats ? m_lane / 8 + cell * 4 : m_lane % 4 * 2 + cell), group);
            const auto placeOf = [&](Piece*(&cells)[2], int i) {
                return (i / pieces % 2 == 0 ? cells[0] : cells[1]) +
                       (i / pieces / 2 * stripCells * pieces + i % pieces) * 8;
            };
            __syncwarp();
#pragma unroll
            for (int i = 0; i < warpStrips * 2 * pieces; ++i)
                *placeOf(own, i) = results[i];
#pragma unroll 1
            for (int i = 0; isRare && i < warpStrips * 2 * pieces; ++i)
                *placeOf(own, i) = shaped(*placeOf(own, i), p.fusedActivation);
            if (p.pools)
                return;
            // Neighbouring lanes come to hold neighbouring columns.
            __syncwarp();
            Piece* taken[2] = {staged(firstCell + m_lane / 8, m_lane % 8),
                               staged(firstCell + m_lane / 8 + 4, m_lane % 8)};
#pragma unroll
            for (int i = 0; i < warpStrips * 2 * pieces; ++i)
                results[i] = *placeOf(taken, i);
        }
        clamp(results);
#pragma unroll
        for (int i = 0; i < warpStrips * 2 * pieces; ++i) {
            const int2 place = placeOfStrip(first + i / pieces / 2);
            write(place.y, place.x + m_lane / 8, i / pieces % 2 * 4, i % pieces, results[i]);
        }
    }

    /// Clamping keeps order, so it can wait until after the pool.
    template <int Count> __device__ void clamp(Piece (&all)[Count]) const {
        using Word = std::conditional_t<floats, float, __half2>;
        const auto forWords = [&](auto change) {
#pragma unroll
            for (int i = 0; i < sizeof all / 4; ++i) {
                Word& word = reinterpret_cast<Word*>(&all[i / (sizeof(Piece) / 4)])[i % (sizeof(Piece) / 4)];
                word = change(word);
            }
        };
        if (p.fusedActivation.low > -INFINITY)
            forWords([&](Word word) { return atLeast(word, p.fusedActivation.low); });
        if (p.fusedActivation.high < (bytes ? 1024 + 255 : INFINITY))
            forWords([&](Word word) { return atMost(word, p.fusedActivation.high); });
    }

    __device__ void write(int y, int x, int further, int k, Piece piece) const {
        y += m_tile.output.y;
        x += m_tile.output.x;
        const int channel = blockIdx.y * Columns + m_lane % 8 * Piece::width;
        T* to = static_cast<T*>(p.out) +
                (((m_tile.image * p.pool.outExtent[1] + y) * p.pool.outExtent[2] + x) * p.pitch + channel) +
                further * p.pitch + k * 32;
        Pack<T, Piece::width> packed;
        const auto* words = reinterpret_cast<const unsigned*>(&piece);
#pragma unroll
        for (int i = 0; i < sizeof packed / 4; ++i)
            reinterpret_cast<unsigned*>(&packed)[i] =
                bytes ? __byte_perm(words[i * 2], words[i * 2 + 1], 0x6420) : words[i];
        if (y < p.pool.outExtent[1] && x + further < p.pool.outExtent[2] && channel + k * 32 < p.conv.outChannels)
            *reinterpret_cast<Pack<T, Piece::width>*>(to) = packed;
    }

    /// A window that is smaller than three, or overhangs the convolution's output, takes some cells twice.
    __device__ void pool() const {
        const net::Window& w = p.pool.window;
        const int2 cell = corner(m_tile.output, w);
        const int2 lowest{max(0, -cell.x), max(0, -cell.y)};
        const int2 highest{p.conv.outExtent[2] - 1 - cell.x, p.conv.outExtent[1] - 1 - cell.y};
        for (int output = m_member / 8; output < p.outputs.count(); output += p.teamThreads / 8) {
            int y = output;
            const int x = p.outputs.columns.takeRemainder(y);
            const Piece* columns[3];
            int rows[3];
#pragma unroll
            for (int i = 0; i < 3; ++i) {
                columns[i] = staged(min(max(x * w.stride[2] + min(i, w.size[2] - 1), lowest.x), highest.x), m_lane % 8);
                rows[i] = min(max(y * w.stride[1] + min(i, w.size[1] - 1), lowest.y), highest.y) *
                          (p.strips.columns.value * stripCells * 8 * pieces);
            }
            Piece best[pieces];
#pragma unroll
            for (int k = 0; k < pieces; ++k) {
                best[k] = columns[0][rows[0] + k * 8];
#pragma unroll
                for (int i = 1; i < 9; ++i)
                    keepLarger(best[k], columns[i % 3][rows[i / 3] + k * 8]);
            }
            clamp(best);
#pragma unroll
            for (int k = 0; k < pieces; ++k)
                write(y, x, 0, k, best[k]);
        }
    }

    const Tiling& p;
    char* m_shared;
    int m_lane;
    int m_member; ///< Of its team.
    int m_team;
    char* m_own;
    Tile m_tile{};
};

template <class T, int Columns>
__global__ void __launch_bounds__(blockThreads, 2) firstLayerKernel(const __grid_constant__ Tiling tiling) {
    extern __shared__ __align__(16) char shared[];
    releaseNext();
    Block<T, Columns>(tiling, shared).run();
}

template <int Columns> auto kernelIn(net::Storage storage) {
    return storage == net::Storage::Float32   ? firstLayerKernel<float, Columns>
           : storage == net::Storage::Float16 ? firstLayerKernel<__half, Columns>
                                              : firstLayerKernel<std::uint8_t, Columns>;
}

} // namespace

Kernel kernelFor(const Tiling& tiling, net::Storage storage, int columns, const Gpu& gpu) {
    const auto kernel = columns == 64 ? kernelIn<64>(storage) : kernelIn<32>(storage);
    allowAllSharedMemory(kernel, gpu);
    int resident = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, blockThreads, tiling.sharedBytes()),
          "preparing a kernel");
    const int columnTiles = divideUp(tiling.conv.outChannels, columns);
    const int blocks = std::clamp(resident * gpu.multiprocessors / columnTiles, 1, tiling.tiles);
    const LaunchShape shape{dim3(blocks, columnTiles), blockThreads, tiling.sharedBytes()};
    return {[=](const Lane& lane) { launch(lane, kernel, shape, tiling); }};
}

} // namespace lamina::cuda::first
