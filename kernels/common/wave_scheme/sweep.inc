// Fused passes for GPUs, in the subset of CUDA and OpenCL C. A team of WAVE_LANES threads sweeps north through a tile
// with a row in its registers, four cells to a lane. The outer lanes and the first and last rows are a halo, which is
// computed and thrown away.
//
// The back end supplies the operations of scalar.inc on four cells, and:
//   cellOf(value, c) and withLastCell(value, last); highestBit(bits);
//   withSigns(bits, value), which shifts in a bit for each cell that is below zero, and whereBits(bits);
//   addTo(place, value), which need not wait;
//   an Inbox, into which fetch(inbox, turn, slot, place) loads WAVE_FETCH_AHEAD turns before fetched(inbox, turn, slot)
//   reads; fetchTo(local, place); and awaitFetches(), which waits for all but those of the turns ahead;
//   opaque(value), whose parts the compiler cannot see;
//   meet(), after which the team sees its writes to local memory;
//   shift(board, lane, west, westCount, east, eastCount), which gives each cell its neighbour's values. All must call
//   it.

/// A thread's part of a tile.
struct Lane {
    struct Tile tile;
    int index;
    int i;      ///< Lanes beyond the halo repeat its last cells.
    bool owner; ///< It is not in the halo.
    bool last;  ///< It ends the halo in the east.
    LAMINA_LOCAL float* board;
};

LAMINA_CELL struct Lane laneOf(struct Tile tile, int index, int haloLanes, LAMINA_LOCAL float* board) {
    const int quad = index - haloLanes;
    const int quads = (tile.nx + 3) / 4;
    const struct Lane lane = {tile, index, tile.i + 4 * min(quad, quads + haloLanes - 1), quad >= 0 && quad < quads,
 quad == quads + haloLanes - 1, board};
    return lane;
}

LAMINA_CELL bool owns(const struct Lane* lane, int j) {
    return lane->owner && j >= lane->tile.j && j < lane->tile.j + lane->tile.ny;
}

LAMINA_CELL bool records(const struct Lane* lane, int j) {
    return owns(lane, j) && (lane->tile.flags & TileRecords) != 0;
}

/// The lane's first cell in row `j`. If it could, the compiler would keep the lane's place in each field in registers.
LAMINA_CELL LAMINA_GLOBAL float* laneCell(LAMINA_MEMORY m, LAMINA_STAGE a, const struct Lane* lane, int j) {
    return m + opaque(cellAt(a, lane->i, j));
}

enum FetchSlot {
    FetchSurface,
    FetchEast,
    FetchNorth,
    FetchDepth,
    FetchMaxHeight,
    FetchArrival,
    FetchFloor, ///< Of arrivals, or with COMCOT's numerics the surface at rest.
    FetchPressure,
    FetchVertical,
    FetchPressureWeight,
    FetchVerticalWeight,
    FetchDrag = FetchFloor, ///< From here on, nonlinear.
    FetchVelocityEast,
    FetchVelocityNorth
};

/// What both equations need for a turn: the leading row's state, and the records of the row that leaves.
LAMINA_CELL void fetchState(LAMINA_MEMORY m, LAMINA_STAGE a, const struct Lane* lane, struct Prefetch* prefetch, int lead,
                            int leaving, bool waits) {
    LAMINA_GLOBAL const float* cell = laneCell(m, a, lane, storedRow(a, lead));
    fetch(prefetch, lead, FetchSurface, cell + a->surface);
    fetch(prefetch, lead, FetchEast, cell + a->east);
    fetch(prefetch, lead, FetchNorth, cell + a->north);
    fetch(prefetch, lead, FetchDepth, cell + a->depth);
    if (records(lane, leaving)) {
        fetch(prefetch, lead, FetchMaxHeight, laneCell(m, a, lane, leaving) + a->maxHeight);
        if (waits)
            fetch(prefetch, lead, FetchArrival, laneCell(m, a, lane, leaving) + a->arrival);
    }
}
