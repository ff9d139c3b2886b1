// Several time steps in one pass through memory. A warp marches north through its tile, four columns to a lane. Each
// step runs one row behind the step before and takes that step's output from registers; neighbours to the east and
// west come by shuffle. The outer lanes and the first and last rows are a halo, which is computed and thrown away.

#include "kernels/api/wave_kernels.h"
#include "kernels/cuda/runtime.h"
#include "kernels/cuda/wave/wave_launch.h"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace scheme;

constexpr int warpLanes = 32;
constexpr int blockWarps = 4;
constexpr int laneCells = 4;
constexpr int tileColumns = (warpLanes - 2) * laneCells;
constexpr int leastBandRows = 8;
constexpr unsigned allLanes = ~0U;
static_assert(deepestPass <= laneCells, "One lane on each side is the halo.");

struct State {
    float* surface;
    float* east;
    float* north;
};

struct Layout {
    int nx, ny, pitch, openWest, openEast;

    __device__ long at(int i, int j) const { return static_cast<long>(j) * pitch + i; }
    __device__ bool isOpenColumn(int i) const { return i == openWest || i == openEast; }
};

/// The arguments as pointers, which cost fewer registers than places do.
struct WavePass {
    Layout layout;
    State from, to;
    const float* depth;
    const float* rest;
    float* maxHeight;
    float* arrival;
    float* drained;
    const float4* massRows;
    const float4* momentumRows;
    const Probe* probes;
    const int* probeRowStart;
    int probeCount;
    float* samples;
    float arrivalThreshold;
    float firstStep;
};

template <class Weights> __device__ Weights weightsOf(const float4* rows, int j) {
    const float4 row = rows[j];
    return {row.x, row.y, row.z, row.w};
}

struct alignas(16) Quad {
    float at[laneCells];
};

__device__ Quad westOf(Quad quad) {
    return {{__shfl_up_sync(allLanes, quad.at[3], 1), quad.at[0], quad.at[1], quad.at[2]}};
}

__device__ Quad eastOf(Quad quad) {
    return {{quad.at[1], quad.at[2], quad.at[3], __shfl_down_sync(allLanes, quad.at[0], 1)}};
}

__device__ Quad operator+(Quad a, Quad b) {
    return {{a.at[0] + b.at[0], a.at[1] + b.at[1], a.at[2] + b.at[2], a.at[3] + b.at[3]}};
}

__device__ Quad load(const float* array, long cell, bool wanted) {
    return wanted ? *reinterpret_cast<const Quad*>(array + cell) : Quad{};
}

__device__ void store(float* array, long cell, Quad quad) {
    *reinterpret_cast<Quad*>(array + cell) = quad;
}

/// A lane's part of a tile.
struct Tile {
    int i;
    int firstRow;
    int endRow;
    bool inside; ///< Its columns are in the region, or hold the outer faces that a single step reads.
    bool owner;  ///< And not in the halo.

    __device__ bool owns(int j) const { return owner && j >= firstRow && j < endRow; }
};

/// A row on its way through the steps.
struct Row {
    Quad surface, east, north, depth;
    Quad highest;     ///< Over this pass.
    unsigned waiting; ///< A bit for each owned, wet cell that the wave has not reached.
};

/// What a step remembers: the last row, with its surface new and its fluxes still old, and the flux south of that.
struct Step {
    Row held;
    Quad southFlux;
};

/// The loads for one turn of the march, issued a turn early to hide their latency.
struct Fetch {
    Quad surface, east, north, depth, arrival;
    Quad maxHeight; ///< Of the row that leaves in that turn.
};

template <int Steps> __device__ Fetch fetch(const WavePass& pass, const Tile& tile, int j) {
    const bool inside = tile.inside && j >= (Steps == 1 ? -1 : 0) && j < pass.layout.ny;
    const long cell = pass.layout.at(tile.i, j);
    return {load(pass.from.surface, cell, inside),
            load(pass.from.east, cell, inside),
            load(pass.from.north, cell, inside),
            load(pass.depth, cell, inside),
            load(pass.arrival, cell, tile.owns(j)),
            load(pass.maxHeight, pass.layout.at(tile.i, j - Steps), tile.owns(j - Steps))};
}

__device__ Row enter(const Fetch& fetched) {
    Row row{fetched.surface, fetched.east, fetched.north, fetched.depth, {}, 0};
#pragma unroll
    for (int c = 0; c < laneCells; ++c)
        row.waiting |= fetched.arrival.at[c] == INFINITY ? 1U << c : 0;
    return row;
}

template <bool Plain>
__device__ void stepMass(const WavePass& pass, const Tile& tile, int j, Quad southFlux, Row& row) {
    const MassRow weights = weightsOf<MassRow>(pass.massRows, j);
    const Quad west = westOf(row.east);
#pragma unroll
    for (int c = 0; c < laneCells; ++c) {
        float& surface = row.surface.at[c];
        const bool openColumn = !Plain && pass.layout.isOpenColumn(tile.i + c);
        if (!Plain && (openColumn || weights.open > 0) && row.depth.at[c] > 0) {
            const float closed =
                closedSurfaceAfter(surface, row.east.at[c], west.at[c], row.north.at[c], southFlux.at[c], weights);
            surface = openSurfaceAfter(surface, row.east.at[c], west.at[c], row.north.at[c], southFlux.at[c],
                                       row.depth.at[c], weights, openColumn);
            if (tile.owns(j)) // No other thread adds to it; an atomic merely need not be waited for.
                atomicAdd(pass.drained + drainOf(pass.layout.nx, pass.layout.ny, tile.i + c, j), closed - surface);
        } else {
            surface = surfaceAfter(surface, row.east.at[c], west.at[c], row.north.at[c], southFlux.at[c], weights.east,
                                   weights.north, weights.south);
        }
    }
}

__device__ void keepRecords(const WavePass& pass, const Tile& tile, int j, int step, Row& row) {
    float largest = 0;
#pragma unroll
    for (int c = 0; c < laneCells; ++c) {
        row.highest.at[c] = fmaxf(row.highest.at[c], row.surface.at[c]);
        largest = fmaxf(largest, fabsf(row.surface.at[c]));
    }
    if (row.waiting != 0 && largest >= pass.arrivalThreshold) {
        const long cell = pass.layout.at(tile.i, j);
        const Quad first = load(pass.rest, cell, true);
#pragma unroll
        for (int c = 0; c < laneCells; ++c)
            if ((row.waiting & 1U << c) != 0 && disturbance(row.surface.at[c], first.at[c]) >= pass.arrivalThreshold) {
                pass.arrival[cell + c] = pass.firstStep + static_cast<float>(step);
                row.waiting &= ~(1U << c);
            }
    }
}

__device__ void recordProbes(const WavePass& pass, const Tile& tile, int j, int step, const Row& row) {
#pragma unroll 1
    for (int probe = pass.probeRowStart[j]; probe < pass.probeRowStart[j + 1]; ++probe) {
        const Probe entry = pass.probes[probe];
#pragma unroll
        for (int c = 0; c < laneCells; ++c)
            if (entry.i == tile.i + c)
                pass.samples[step * pass.probeCount + entry.slot] = row.surface.at[c];
    }
}

/// Finishes the held row, now that the surface north of it is new.
__device__ Row stepMomentum(MomentumRow weights, const Step& step, const Row& above) {
    Row row = step.held;
    const Quad northPairs = row.north + step.southFlux;
    const Quad eastPairs = row.east + above.east;
    const Quad northAround = northPairs + eastOf(northPairs);
    const Quad eastAround = eastPairs + westOf(eastPairs);
    const Quad nextDepth = eastOf(row.depth);
    const Quad nextSurface = eastOf(row.surface);
#pragma unroll
    for (int c = 0; c < laneCells; ++c) {
        row.east.at[c] = fluxAfter(row.east.at[c], row.depth.at[c], nextDepth.at[c], row.surface.at[c],
                                   nextSurface.at[c], northAround.at[c], weights.slopeEast, weights.coriolisEast);
        row.north.at[c] = fluxAfter(row.north.at[c], row.depth.at[c], above.depth.at[c], row.surface.at[c],
                                    above.surface.at[c], eastAround.at[c], weights.slopeNorth, weights.coriolisNorth);
    }
    return row;
}

__device__ void leave(const WavePass& pass, long cell, const Row& row, Quad maxHeight) {
    store(pass.to.surface, cell, row.surface);
    store(pass.to.east, cell, row.east);
    store(pass.to.north, cell, row.north);
    bool raised = false;
#pragma unroll
    for (int c = 0; c < laneCells; ++c) {
        raised |= row.highest.at[c] > maxHeight.at[c];
        maxHeight.at[c] = fmaxf(maxHeight.at[c], row.highest.at[c]);
    }
    if (raised)
        store(pass.maxHeight, cell, maxHeight);
}

/// A plain tile has no open edge and no probe in its rows, and does not pay for the tests.
template <int Steps, bool Plain> __device__ void march(const WavePass& pass, const Tile& tile) {
    Step steps[Steps] = {};
    Fetch next = fetch<Steps>(pass, tile, tile.firstRow - Steps);
    for (int lead = tile.firstRow - Steps; lead < tile.endRow + Steps; ++lead) {
        Row row = enter(next);
        const Quad maxHeight = next.maxHeight;
        next = fetch<Steps>(pass, tile, lead + 1);
#pragma unroll
        for (int step = 0; step < Steps; ++step) {
            const int j = lead - step;
            stepMass<Plain>(pass, tile, j, steps[step].held.north, row);
            keepRecords(pass, tile, j, step, row);
            if (!Plain && tile.owns(j))
                recordProbes(pass, tile, j, step, row);
            const Row finished = stepMomentum(weightsOf<MomentumRow>(pass.momentumRows, j - 1), steps[step], row);
            steps[step] = {row, steps[step].held.north};
            row = finished;
        }
        if (tile.owns(lead - Steps))
            leave(pass, pass.layout.at(tile.i, lead - Steps), row, maxHeight);
    }
}

template <int Steps>
__global__ void __launch_bounds__(blockWarps* warpLanes, 3)
    wavePass(const __grid_constant__ WavePass pass, int tilesAcross, int bandRows) {
    const Layout& layout = pass.layout;
    const int warp = static_cast<int>(blockIdx.x * blockWarps + threadIdx.x / warpLanes);
    const int lane = static_cast<int>(threadIdx.x % warpLanes);
    const int firstColumn = warp % tilesAcross * tileColumns;
    const int firstRow = warp / tilesAcross * bandRows;
    if (firstRow >= layout.ny)
        return;
    const int i = firstColumn + (lane - 1) * laneCells;
    const bool inside = (Steps == 1 || i >= 0) && i < layout.nx;
    const Tile tile{i, firstRow, min(firstRow + bandRows, layout.ny), inside,
                    inside && lane > 0 && lane < warpLanes - 1};

    bool special = firstColumn == 0 || firstColumn + tileColumns + laneCells >= layout.nx || firstRow <= Steps ||
                   tile.endRow + Steps >= layout.ny;
    for (int probe = pass.probeRowStart[firstRow] + lane; probe < pass.probeRowStart[tile.endRow]; probe += warpLanes)
        special |= pass.probes[probe].i / tileColumns == firstColumn / tileColumns;
    if (__any_sync(allLanes, special))
        march<Steps, false>(pass, tile);
    else
        march<Steps, true>(pass, tile);
}

int divideUp(int count, int size) {
    return (count + size - 1) / size;
}

} // namespace

int residentWaveWarps() {
    int device = 0;
    int processors = 0;
    int blocks = 0;
    check(cudaGetDevice(&device), "finding the device");
    check(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, device), "counting multiprocessors");
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, wavePass<deepestPass>, blockWarps * warpLanes, 0),
          "loading the wave kernel");
    return processors * blocks * blockWarps;
}

void launchWavePass(cudaStream_t stream, float* m, const WaveArguments& a, int steps, int residentWarps) {
    const WavePass pass{.layout = {a.nx, a.ny, a.pitch, a.openWest, a.openEast},
                        .from = {m + a.surface, m + a.east, m + a.north},
                        .to = {m + a.nextSurface, m + a.nextEast, m + a.nextNorth},
                        .depth = m + a.depth,
                        .rest = m + a.rest,
                        .maxHeight = m + a.maxHeight,
                        .arrival = m + a.arrival,
                        .drained = m + a.drained,
                        .massRows = reinterpret_cast<const float4*>(m + a.massRows),
                        .momentumRows = reinterpret_cast<const float4*>(m + a.momentumRows),
                        .probes = reinterpret_cast<const Probe*>(m + a.probes),
                        .probeRowStart = reinterpret_cast<const int*>(m + a.probeRowStart),
                        .probeCount = a.probeCount,
                        .samples = m + a.samples,
                        .arrivalThreshold = a.firstThreshold,
                        .firstStep = a.step};
    // Tall bands waste least on halos, but tiles differ in cost, so the GPU should be filled more than once.
    constexpr int tallestBandRows = 24;
    const int tilesAcross = divideUp(pass.layout.nx, tileColumns);
    const int fills = divideUp(tilesAcross * divideUp(pass.layout.ny, tallestBandRows), residentWarps);
    const int bands = std::max(fills * residentWarps / tilesAcross, 1);
    const int bandRows = std::max(divideUp(pass.layout.ny, bands), leastBandRows);
    const int blocks = divideUp(tilesAcross * divideUp(pass.layout.ny, bandRows), blockWarps);
    const auto kernel = steps == 1 ? wavePass<1> : wavePass<deepestPass>;
    kernel<<<blocks, blockWarps * warpLanes, 0, stream>>>(pass, tilesAcross, bandRows);
    check(cudaGetLastError(), "launching the wave step");
}

} // namespace lamina::cuda
