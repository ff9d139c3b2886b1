// A convolution as a matrix product by warpgroups. Two threads keep a ring of tiles filled through the bulk copy
// engine, which unfolds the windows and writes the padding. The other warps multiply, and each finishes and stores its
// own rows.
#include "kernels/cuda/net/hopper/input_transform.cuh"
#include "kernels/cuda/net/hopper/product.h"
#include "kernels/cuda/net/hopper/slab_epilogue.cuh"

namespace lamina::cuda::hopper {
namespace {

template <class Sum, int Groups, int Slabs, int Columns, bool ByTurns, bool Transforms> class Block {
    static constexpr bool integers = std::is_same_v<Sum, int>;
    static constexpr int elementBytes = integers ? 1 : 2;
    static constexpr int rows = (ByTurns ? 1 : Groups) * Slabs * 64;
    static constexpr int warps = Groups * 4;
    static constexpr bool canSplit = Groups == 1;
    static constexpr int boxBytes = Tile{.columns = Columns}.boxBytes(elementBytes);
    static constexpr int boxColumns = boxBytes / elementBytes;
    static constexpr int slabBytes = 16 * Columns * elementBytes;
    static constexpr int partialBytes = 16 * Columns * 4;

public:
    __device__ Block(const Product& product, char* shared)
        : p(product), m_shared(shared), m_base(sharedAddress(shared)), m_splits(canSplit ? p.splits : 1),
          m_rank(canSplit ? blockIdx.x : 0), m_firstColumn(blockIdx.y * Columns), m_firstRow(blockIdx.z * rows),
          m_firstStep(perSplit(p.steps * m_rank)), m_steps(perSplit(p.steps * (m_rank + 1)) - m_firstStep),
          m_warp(__shfl_sync(~0u, threadIdx.x / 32, 0)) {}

    __device__ void run() {
        if (m_warp == warps && isElected())
            prefetchMap(p.input);
        if (m_warp == warps + 1 && isElected())
            prefetchMap(p.filters);
        if (m_warp < 3 && isElected()) {
            initialiseBarriers<mostStages>(full(m_warp * mostStages), m_warp == 0   ? 2
                                                                      : m_warp == 2 ? 1
                                                                      : ByTurns     ? 4
                                                                                    : warps);
            publishBarriers();
        }
        __syncthreads();
        if (m_splits > 1)
            arriveInCluster();
        releaseNext();
        if (m_warp < warps)
            consume();
        else if (m_warp == warps && isElected())
            produceInputs();
        else if (m_warp == warps + 1 && isElected())
            produceFilters();
    }

private:
    __device__ int perSplit(int count) const { return count >> (31 - __clz(m_splits)); }
    /// Counts a stage's inputs and its filters.
    __device__ unsigned full(int stage) const { return m_base + p.shared.barriers + stage * 8; }
    __device__ unsigned empty(int stage) const { return full(mostStages + stage); }
    /// Counts a warp's residual and the partial sums that it is sent.
    __device__ unsigned addends(int warp) const { return full(2 * mostStages + warp); }
    __device__ unsigned inputTile(int stage) const { return m_base + stage * rows * p.lineBytes; }
    __device__ unsigned filterTile(int stage, int step) const {
        return m_base + p.shared.filters + (p.filtersStay ? step : stage) * Columns * p.lineBytes;
    }

    /// The first row of the tile that is taken in place of the one at `row`.
    __device__ int facing(int row) const { return p.backwards ? (p.epilogue.rows - 1) / rows * rows - row : row; }

    /// Walks the depth of one tile: lines of channels and the window's taps, of its rows from `top` up to `bottom`.
    struct Depth {
        int line;
        int x;
        int y;
        int top;
        int bottom;
        int steps;

        __device__ void advance(const Product& p) {
            if (!p.tapsFirst && ++line < p.linesPerTap.value)
                return;
            line = p.tapsFirst ? line : 0;
            if (++x < p.geometry.window.size[2])
                return;
            x = 0;
            if (++y < bottom)
                return;
            y = top;
            ++line;
        }
        __device__ int channel(const Product& p) const { return line * (p.lineBytes / elementBytes); }
    };

    __device__ Depth depthOf(int row) const {
        const net::Window& w = p.geometry.window;
        Depth depth{.bottom = w.size[1], .steps = m_steps};
        if (__builtin_expect(p.skipsPadding, false)) {
            const auto cornerOf = [&](int& cell) {
                p.outWidth.takeRemainder(cell);
                return p.outHeight.takeRemainder(cell) * w.stride[1] - w.padBefore[1];
            };
            int firstImage = facing(row);
            int lastImage = firstImage + rows - 1;
            const int first = cornerOf(firstImage);
            const int last = cornerOf(lastImage);
            if (firstImage != lastImage)
                return depth;
            while (depth.top + 1 < depth.bottom && last + depth.top * w.dilation[1] < 0)
                ++depth.top;
            while (depth.top + 1 < depth.bottom && first + (depth.bottom - 1) * w.dilation[1] >= p.geometry.inExtent[1])
                --depth.bottom;
            depth.y = depth.top;
            depth.steps = (depth.bottom - depth.top) * w.size[2] * p.linesPerTap.value;
        } else if (canSplit) {
            int rest = m_firstStep;
            depth.line = p.tapsFirst ? 0 : p.linesPerTap.takeRemainder(rest);
            depth.x = p.windowWidth.takeRemainder(rest);
            depth.y = p.windowHeight.takeRemainder(rest);
            depth.line += rest;
        }
        return depth;
    }

    /// Filters do not depend on the kernel before, so the first of them are on their way while it still runs.
    __device__ void produceFilters() const {
        const net::Geometry& g = p.geometry;
        Cursor at;
        for (int row = m_firstRow; row < p.epilogue.rows; row += p.rowShares * rows) {
            Depth depth = depthOf(row);
#pragma unroll 1
            for (int step = 0; step < depth.steps; ++step, depth.advance(p), at.advance(p.stages)) {
                awaitPhase(empty(at.stage), at.lap ^ 1);
                if (p.filtersStay && row != m_firstRow) {
                    arrive(full(at.stage));
                    continue;
                }
                const int first = (depth.y * g.window.size[2] + depth.x) * g.inChannels + depth.channel(p);
                arriveExpecting(full(at.stage), Columns * p.lineBytes);
                if constexpr (integers)
                    loadDeepBox(filterTile(at.stage, step), full(at.stage), p.filters, first, m_firstColumn / 16);
                else
                    loadBox(filterTile(at.stage, step), full(at.stage), p.filters, first, m_firstColumn);
            }
        }
    }

    __device__ void produceInputs() const {
        const net::Window& w = p.geometry.window;
        Cursor at;
        for (int row = m_firstRow; row < p.epilogue.rows; row += p.rowShares * rows) {
            int3 corner{0, 0, facing(row)};
            corner.x = p.outWidth.takeRemainder(corner.z) * w.stride[2] - w.padBefore[2];
            corner.y = p.outHeight.takeRemainder(corner.z) * w.stride[1] - w.padBefore[1];
            Depth depth = depthOf(row);
#pragma unroll 1
            for (int step = 0; step < depth.steps; ++step, depth.advance(p), at.advance(p.stages)) {
                awaitPhase(empty(at.stage), at.lap ^ 1);
                arriveExpecting(full(at.stage), rows * p.lineBytes);
                if (step == 0) // As late as can be: at a small batch, all that follows the wait adds to the latency.
                    awaitInputs();
                if (p.pointwise)
                    loadBox(inputTile(at.stage), full(at.stage), p.input, depth.channel(p), facing(row));
                else
                    loadWindows(inputTile(at.stage), full(at.stage), p.input, depth.channel(p), corner,
                                depth.x * w.dilation[2], depth.y * w.dilation[1]);
            }
        }
    }

    __device__ int firstSlab() const { return ByTurns ? 0 : m_warp / 4 * Slabs; }

    __device__ Slab slabAt(int row, int slab) const {
        return {m_shared + p.shared.staging + (m_warp * Slabs + slab) * slabBytes,
                reinterpret_cast<const float*>(m_shared + p.shared.terms),
                facing(row) + (firstSlab() + slab) * 64 + m_warp % 4 * 16, m_firstColumn};
    }

    /// Calls `visit(address, column, row)` for each of this warp's boxes that holds any output.
    template <class Visit> __device__ void forBoxes(int row, Visit visit) const {
#pragma unroll
        for (int i = 0; i < Slabs * Columns / boxColumns; ++i) {
            const Slab slab = slabAt(row, i / (Columns / boxColumns));
            const int box = i % (Columns / boxColumns);
            if (const int column = m_firstColumn + box * boxColumns;
                column < p.epilogue.channels && slab.firstRow < p.epilogue.rows)
                visit(sharedAddress(slab.staging) + box * 16 * boxBytes, column, slab.firstRow);
        }
    }

    /// In a cluster, each warp's rows are finished by one of the blocks.
    __device__ int finisher() const { return m_warp & (m_splits - 1); }

    __device__ void requestAddends(int row) const {
        int bytes = (m_splits - 1) * partialBytes;
        if (p.epilogue.residual.data) {
            awaitStoresRead();
            forBoxes(row, [&](unsigned address, int column, int first) {
                loadBox(address, addends(m_warp), p.residual, column, first);
                bytes += 16 * boxBytes;
            });
        }
        arriveExpecting(addends(m_warp), bytes);
        if (const int next = row + (ByTurns ? Groups : 1) * p.rowShares * rows;
            p.epilogue.residual.data && next < p.epilogue.rows)
            forBoxes(next, [&](unsigned, int column, int first) { prefetchBox(p.residual, column, first); });
    }

    __device__ static void hold(Sum (&sums)[Slabs][Columns / 2]) {
#pragma unroll
        for (int i = 0; i < Slabs * Columns / 2; ++i)
            holdInPlace(sums[i % Slabs][i / Slabs]);
    }

    __device__ char* ownRows(int stage, int slab) const {
        return m_shared + (stage * rows + (firstSlab() + slab) * 64 + m_warp % 4 * 16) * 128;
    }

    __device__ void scaleTile(int stage, int step) const {
        const auto* terms = reinterpret_cast<const Pack<__half2>*>(m_shared + p.shared.scales);
#pragma unroll
        for (int slab = 0; slab < Slabs; ++slab)
            scaleRows(p.transform, ownRows(stage, slab), terms + step * 16);
        fenceForCopies();
        asm volatile("bar.sync %0, 128;" ::"r"(2 + m_warp / 4) : "memory");
    }

    /// Multiplies one step while the one before it ends, and then frees that one's stage.
    __device__ void multiplyTile(int row, int steps, Sum (&sums)[Slabs][Columns / 2], RowMoments (&moments)[Slabs],
                                 Cursor& at) const {
        if (ByTurns && row != m_firstRow)
            asm volatile("bar.sync %0, 256;" ::"r"(8 + m_warp / 4) : "memory");
        const int slabUnits = 64 * p.lineBytes / 16;
        int previous = 0;
        int step = 0;
        hold(sums);
#pragma unroll 1
        do {
            const unsigned a = inputTile(at.stage) % 0x40000 / 16 + firstSlab() * slabUnits;
            const unsigned b = filterTile(at.stage, step) % 0x40000 / 16;
            const auto multiplyParts = [&]<int Parts>() {
                beginProducts();
#pragma unroll
                for (int i = 0; i < Parts * Slabs; ++i)
                    multiplyAsync(sums[i % Slabs], matrixAt(a + i % Slabs * Parts * 128 + i / Slabs * 2, Parts * 32),
                                  matrixAt(b + i / Slabs * 2, Parts * 32));
                commitProducts();
            };
            awaitPhase(full(at.stage), at.lap);
            if (Transforms && !p.transform.standardises)
                scaleTile(at.stage, step);
            if (Transforms || p.lineBytes == 128)
                multiplyParts.template operator()<4>();
            else if (p.lineBytes == 64)
                multiplyParts.template operator()<2>();
            else
                multiplyParts.template operator()<1>();
            if (Transforms && p.transform.standardises) {
#pragma unroll
                for (int slab = 0; slab < Slabs; ++slab)
                    moments[slab].add(ownRows(at.stage, slab));
                __syncwarp();
            }
            awaitProducts<1>();
            if (step > 0 && threadIdx.x % 32 == 0)
                arrive(empty(previous));
            previous = at.stage;
            at.advance(p.stages);
        } while (++step < steps);
        if (ByTurns && row + p.rowShares * rows < p.epilogue.rows)
            asm volatile("bar.arrive %0, 256;" ::"r"(8 + (m_warp / 4 + 1) % Groups) : "memory");
        awaitProducts<0>();
        hold(sums);
        if (threadIdx.x % 32 == 0)
            arrive(empty(previous));
    }

    /// Where this lane's share of the `sender`-th other block's sums lies in the finisher.
    __device__ int partialOffset(int sender) const {
        return p.shared.partials + (perSplit(m_warp) * (m_splits - 1) + sender) * partialBytes + threadIdx.x % 32 * 16;
    }

    __device__ void sendPartials(const Sum (&sums)[Columns / 2]) const {
        const unsigned to = inBlock(m_base + partialOffset(m_rank - (m_rank > finisher())), finisher());
        const unsigned barrier = inBlock(addends(m_warp), finisher());
#pragma unroll
        for (int i = 0; i < Columns / 2; i += 4)
            send(to + i * 128, barrier, reinterpret_cast<const unsigned*>(sums + i));
    }

    __device__ void addPartials(Sum (&sums)[Columns / 2]) const {
#pragma unroll 1
        for (int sender = 0; sender < m_splits - 1; ++sender) {
            const auto* packs = reinterpret_cast<const Pack<Sum>*>(m_shared + partialOffset(sender));
#pragma unroll
            for (int i = 0; i < Columns / 8; ++i) {
                const Pack<Sum> pack = packs[i * 32];
#pragma unroll
                for (int k = 0; k < 4; ++k)
                    sums[i * 4 + k] += pack.values[k];
            }
        }
    }

    __device__ void consume() const {
        if (m_warp == 3 && isElected()) {
            prefetchMap(p.output);
            if (p.epilogue.residual.data)
                prefetchMap(p.residual);
        }
        prepareTerms<Columns>(p, reinterpret_cast<float*>(m_shared + p.shared.terms), m_firstColumn, warps * 32);
        if (Transforms && !p.transform.standardises)
            prepareScales(p, reinterpret_cast<__half*>(m_shared + p.shared.scales), m_firstStep, m_steps, warps * 32);
        asm volatile("bar.sync 1, %0;" ::"n"(warps * 32) : "memory");
        if (m_splits > 1)
            awaitCluster(); // The other blocks' barriers are then ready for our sums.
        const bool leads = threadIdx.x % 32 == 0;
        const bool finishes = finisher() == m_rank;
        const bool hasAddends = m_splits > 1 || p.epilogue.residual.data;
        Cursor at;
        for (int row = m_firstRow, lap = 0, turn = 0; row < p.epilogue.rows; row += p.rowShares * rows, ++turn) {
            int steps = depthOf(row).steps;
            holdInPlace(steps);
            awaitInputs();
            if (ByTurns && turn % Groups != m_warp / 4) {
                at.skip(steps, p.stages);
                continue;
            }
            if (leads && finishes && hasAddends)
                requestAddends(row);
            __syncwarp();
            Sum sums[Slabs][Columns / 2] = {};
            RowMoments moments[Slabs];
            multiplyTile(row, steps, sums, moments, at);
            if constexpr (canSplit)
                if (!finishes)
                    return sendPartials(sums[0]);
            if (hasAddends)
                awaitPhase(addends(m_warp), lap);
            else if (leads)
                awaitStoresRead();
            lap ^= 1;
            __syncwarp();
            if constexpr (canSplit)
                addPartials(sums[0]);
#pragma unroll
            for (int i = 0; i < Slabs; ++i) {
                Slab slab = slabAt(row, i);
                if (Transforms && p.transform.standardises)
                    moments[i].findScales(p, slab.rowScales);
                finishSlab(p, slab, sums[i]);
            }
            fenceForCopies();
            __syncwarp();
            if (leads && p.epilogue.out.storage != net::Storage::Float32) {
                forBoxes(row,
                         [&](unsigned address, int column, int first) { storeBox(address, p.output, column, first); });
                commitStores();
            }
        }
        if (leads)
            awaitStoresRead();
    }

    const Product& p;
    char* m_shared;
    unsigned m_base;
    int m_splits;
    int m_rank;
    int m_firstColumn;
    int m_firstRow;
    int m_firstStep;
    int m_steps;
    int m_warp;
};

template <class Sum, int Groups, int Slabs, int Columns, int MostBlocks, bool ByTurns, bool Transforms>
__global__ void __launch_bounds__(Groups * 128 + 64, MostBlocks)
    productKernel(const __grid_constant__ Product product) {
    extern __shared__ __align__(1024) char shared[];
    Block<Sum, Groups, Slabs, Columns, ByTurns, Transforms>(product, shared).run();
}

using ProductKernel = void (*)(Product);

template <class Sum, bool Transforms, Tile Shape> ProductKernel kernelOf() {
    if constexpr (Transforms ? Shape.takesTransforms() : std::is_same_v<Sum, float> || Shape.takesBytes())
        return productKernel<Sum, Shape.groups, Shape.slabs, Shape.columns, Shape.mostBlocks, Shape.byTurns,
                             Transforms>;
    return nullptr;
}

template <class Sum, bool Transforms, std::size_t... Index> auto kernelsOf(std::index_sequence<Index...>) {
    return std::array{kernelOf<Sum, Transforms, tiles[Index]>()...};
}

} // namespace

std::function<void(const Lane&)> launcher(const Product& product, std::size_t tile, const Gpu& gpu) {
    constexpr auto all = std::make_index_sequence<tiles.size()>();
    const auto kernel = (product.epilogue.scales ? kernelsOf<int, false>(all)
                         : product.transforms    ? kernelsOf<float, true>(all)
                                                 : kernelsOf<float, false>(all))[tile];
    allowAllSharedMemory(kernel, gpu);
    const LaunchShape shape{dim3(product.splits, product.columnTiles, product.rowShares), tiles[tile].warps() * 32 + 64,
                            product.shared.bytes, product.splits};
    return [=](const Lane& lane) {
        Product facing = product;
        facing.backwards = lane.backwards;
        launch(lane, kernel, shape, facing);
    };
}

} // namespace lamina::cuda::hopper
