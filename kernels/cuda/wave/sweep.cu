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

template <int Steps, bool Comcot, bool Disperses, int Warps, int Blocks>
__global__ void __launch_bounds__(Warps* WAVE_LANES, Blocks) linearPass(const __grid_constant__ WaveLaunch launch) {
    using Store = LinearStore<Steps, Disperses>;
    onTile<Store>(launch, Steps, [&](Lane lane, bool general, Store& store) {
        const LinearSweep sweep{lane, store.rings, store.weights, {store.prefetch + lane.index}, store.beyond, {},
                                {},   {}};
        const bool waits = (lane.tile.flags & TileWaits) != 0;
        if (general)
            sweepLinear(launch.memory, &launch.arguments, sweep, {Steps, Comcot, Disperses, true, waits});
        else
            sweepLinear(launch.memory, &launch.arguments, sweep, {Steps, Comcot, Disperses, false, waits});
    });
}

__global__ void __launch_bounds__(WAVE_LANES, 12) nonlinearPass(const __grid_constant__ WaveLaunch launch) {
    onTile<NonlinearStore>(launch, 1, [&](Lane lane, bool, NonlinearStore& store) {
        sweepNonlinear(launch.memory, &launch.arguments, lane, {store.prefetch + lane.index});
    });
}

template <int Steps, int Warps, int Blocks> SweepKernel linearKernel(bool comcot) {
    return {comcot ? linearPass<Steps, true, false, Warps, Blocks> : linearPass<Steps, false, false, Warps, Blocks>,
            Warps, sizeof(LinearStore<Steps, false>)};
}

template <int Steps, int Blocks> SweepKernel dispersiveKernel() {
    return {linearPass<Steps, false, true, 1, Blocks>, 1, sizeof(LinearStore<Steps, true>)};
}

} // namespace
} // namespace quads

SweepKernel sweepKernel(bool nonlinear, bool comcot, bool disperses, int steps) {
    using namespace quads;
    if (nonlinear)
        return {nonlinearPass, 1, sizeof(NonlinearStore)};
    if (disperses)
        return steps == 1 ? dispersiveKernel<1, 12>() : dispersiveKernel<4, 8>();
    return steps == 1   ? linearKernel<1, 1, 20>(comcot)
           : steps == 4 ? linearKernel<4, 1, 12>(comcot)
                        : linearKernel<8, 8, 1>(comcot);
}

} // namespace lamina::cuda
