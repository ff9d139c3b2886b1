// The sweeps of sweep.inc. A deep pass's turn fills most of a multiprocessor's instruction cache, and halves in
// speed if plain and general warps share one. So its block takes a whole multiprocessor, and tiles of one kind.

#include "kernels/cuda/wave/launch.h"
#include "kernels/cuda/wave/quad.cuh"

namespace lamina::cuda {
namespace quads {
namespace {

template <int Steps, bool Disperses> struct LinearStore {
    Real rings[Steps * WAVE_RINGS(Disperses) * WAVE_LANES];
    Real beyond[WAVE_BEYOND_ROWS];
    RowWeights weights[WAVE_WEIGHT_ROWS];
    Real prefetch[2 * ((Disperses ? FetchVerticalWeight : FetchFloor) + 1) * WAVE_LANES];
};

struct NonlinearStore {
    Real prefetch[2 * (FetchVelocityNorth + 1) * WAVE_LANES];
};

/// Calls `sweep(lane, general, store)` if this warp has a tile.
template <class Store, class Sweep> LAMINA_CELL void onTile(const WaveLaunch& launch, int steps, Sweep sweep) {
    extern __shared__ Real stores[];
    const int warps = static_cast<int>(blockDim.x) / WAVE_LANES;
    const int warp = __shfl_sync(~0U, static_cast<int>(threadIdx.x) / WAVE_LANES, 0); // Shows that it is uniform.
    const int generalBlocks = (launch.width + warps - 1) / warps;
    const int block = static_cast<int>(blockIdx.x);
    const bool general = block < generalBlocks;
    const int tile = general ? block * warps + warp : launch.width + (block - generalBlocks) * warps + warp;
    if (tile >= (general ? launch.width : launch.height))
        return;
    sweep(laneOf(tileAt(launch.memory, &launch.arguments, tile), static_cast<int>(threadIdx.x) % WAVE_LANES,
                 WAVE_HALO_LANES(steps), nullptr),
          general, reinterpret_cast<Store*>(stores)[warp]);
    __pipeline_wait_prior(0);
}

template <int Steps, bool Comcot, bool Disperses, bool Forced, int Warps, int Blocks>
__global__ void __launch_bounds__(Warps* WAVE_LANES, Blocks) linearPass(const __grid_constant__ WaveLaunch launch) {
    using Store = LinearStore<Steps, Disperses>;
    onTile<Store>(launch, Steps, [&](Lane lane, bool general, Store& store) {
        const LinearSweep sweep{lane, store.rings, store.weights, {store.prefetch + lane.index}, store.beyond, {},
                                {},   {}};
        const bool waits = (lane.tile.flags & TileWaits) != 0;
        if (general)
            sweepLinear(launch.memory, &launch.arguments, sweep, {Steps, Comcot, Disperses, Forced, true, waits});
        else
            sweepLinear(launch.memory, &launch.arguments, sweep, {Steps, Comcot, Disperses, false, false, waits});
    });
}

__global__ void __launch_bounds__(WAVE_LANES, 12) nonlinearPass(const __grid_constant__ WaveLaunch launch) {
    onTile<NonlinearStore>(launch, 1, [&](Lane lane, bool, NonlinearStore& store) {
        sweepNonlinear(launch.memory, &launch.arguments, lane, {store.prefetch + lane.index});
    });
}

template <int Steps, bool Disperses, int Warps, int Blocks> SweepKernel linearKernel(SweepKind kind) {
    SweepKernel kernel{linearPass<Steps, false, Disperses, false, Warps, Blocks>, Warps,
                       sizeof(LinearStore<Steps, Disperses>)};
    if constexpr (!Disperses)
        kernel.entry = kind.comcot ? linearPass<Steps, true, false, false, Warps, Blocks> : kernel.entry;
    if constexpr (Steps < WAVE_DEEPEST_PASS)
        kernel.entry = kind.forced ? linearPass<Steps, false, Disperses, true, Warps, Blocks> : kernel.entry;
    return kernel;
}

} // namespace
} // namespace quads

SweepKernel sweepKernel(SweepKind kind, int steps) {
    using namespace quads;
    if (kind.nonlinear)
        return {nonlinearPass, 1, sizeof(NonlinearStore)};
    if (kind.disperses)
        return steps == 1   ? linearKernel<1, true, 1, 12>(kind)
               : steps == 4 ? linearKernel<4, true, 1, 7>(kind)
                            : linearKernel<8, true, 4, 1>(kind);
    return steps == 1   ? linearKernel<1, false, 1, 20>(kind)
           : steps == 4 ? linearKernel<4, false, 1, 12>(kind)
                        : linearKernel<8, false, 8, 1>(kind);
}

} // namespace lamina::cuda
