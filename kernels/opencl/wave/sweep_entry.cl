// A pass of WAVE_STEPS linear steps, or a nonlinear step if that is zero, with a work-group for each tile.

kernel __attribute__((reqd_work_group_size(WAVE_LANES, 1, 1))) void sweep(global float* memory,
                                                                          const struct WaveArguments arguments) {
    local float board[WAVE_BOARD_ROWS * WAVE_LANES];
    const struct Lane lane =
        laneOf(tileAt(memory, &arguments, get_group_id(0)), get_local_id(0), WAVE_HALO_LANES(WAVE_STEPS), board);
    struct Prefetch prefetch;
    // Not an initialiser, which NVIDIA's compiler makes a loop, and then keeps everything in memory.
    LAMINA_UNROLL
    for (int slot = 0; slot < WAVE_FETCHES; ++slot)
        prefetch.rows[slot] = splat(0);
#if WAVE_STEPS == 0
    sweepNonlinear(memory, &arguments, lane, prefetch);
#else
    local Real rings[WAVE_STEPS * WAVE_RINGS(WAVE_DISPERSES) * WAVE_LANES];
    local Real beyond[WAVE_BEYOND_ROWS];
    local struct RowWeights weights[WAVE_WEIGHT_ROWS];
    const struct LinearMode mode = {WAVE_STEPS,  WAVE_COMCOT, WAVE_DISPERSES,
                                    WAVE_FORCED, true,        (lane.tile.flags & TileWaits) != 0};
    const struct LinearSweep sweep = {lane, rings, weights, prefetch, beyond, splat(0), splat(0), splat(0)};
    sweepLinear(memory, &arguments, sweep, mode);
#endif
}
