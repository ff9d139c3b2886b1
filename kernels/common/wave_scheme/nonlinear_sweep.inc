// A whole nonlinear step in one pass through memory. Each turn takes the mass step of the leading row, steps the faces
// of the row below it, and limits that row's east faces and the north faces of the next below.
// Cost  Per cell, 28 B read (4 more for a friction raster, and until the wave has arrived) and 20 B written.

struct NonlinearCells {
    Real surface, depth, drag;
    struct Flow east, north;
};

struct NonlinearSweep {
    struct Lane lane;
    struct Prefetch prefetch;
    struct NonlinearCells row;  ///< Below the leading one, with its surface new and its flow still old.
    struct Flow south;      ///< Old, through that row's south faces.
    Real southEastVelocity; ///< Old, in the row below.
    struct Flow wantedSouth;
    Real suppliedSouth;
};

LAMINA_CELL void fetchNonlinear(LAMINA_MEMORY m, LAMINA_STAGE a, struct NonlinearSweep* sweep, int lead) {
    const struct Lane* lane = &sweep->lane;
    if (lead <= lane->tile.j + lane->tile.ny + 1) {
        LAMINA_GLOBAL const float* cell = m + cellAt(a, lane->i, storedRow(a, lead));
        fetchState(m, a, lane, &sweep->prefetch, lead, lead - 1, (lane->tile.flags & TileWaits) != 0);
        fetch(&sweep->prefetch, lead, FetchVelocityEast, cell + a->velocityEast);
        fetch(&sweep->prefetch, lead, FetchVelocityNorth, cell + a->velocityNorth);
        if (a->drag != 0)
            fetch(&sweep->prefetch, lead, FetchDrag, cell + a->drag);
    }
    awaitFetches();
}

LAMINA_CELL struct Flow stepEastFaces(LAMINA_MEMORY m, LAMINA_STAGE a, const struct NonlinearSweep* sweep, int j,
                                      Real velocityAbove, Real wantedNorth) {
    const struct NonlinearCells row = sweep->row;
    Real west[2] = {row.east.flux, row.east.velocity};
    Real east[11] = {row.surface, row.depth, row.drag, row.east.flux, row.east.velocity, row.north.flux,
                     row.north.velocity, sweep->south.flux, sweep->south.velocity, wantedNorth, sweep->wantedSouth.flux};
    shift(sweep->lane.board, sweep->lane.index, west, 2, east, 11);
    const struct Around turned = {wantedNorth, east[9], sweep->wantedSouth.flux, east[10]};
    const struct Column here = columnOf(row.surface, row.depth);
    const struct Column next = columnOf(east[0], east[1]);
    const struct Stencil old = {row.east,
                                {west[0], west[1]},
                                {east[3], east[4]},
                                sweep->southEastVelocity,
                                velocityAbove,
                                {row.north.flux, east[5], sweep->south.flux, east[7]},
                                {row.north.velocity, east[6], sweep->south.velocity, east[8]}};
    struct Flow after = {splat(0), splat(0)};
    if (j >= sweep->lane.tile.j && mayFlow(here, next))
        after =
            flowAfter(a, sweep->lane.i, here, next, &old, turned, eastFaceWeights(m, a, j), splat(0.5F) * (row.drag + east[2]));
    return after;
}

LAMINA_CELL struct Flow stepNorthFaces(LAMINA_MEMORY m, LAMINA_STAGE a, const struct NonlinearSweep* sweep, int j,
                                       struct NonlinearCells above) {
    const struct NonlinearCells row = sweep->row;
    Real west[5] = {row.north.velocity, row.east.flux, above.east.flux, row.east.velocity, above.east.velocity};
    Real east = row.north.velocity;
    shift(sweep->lane.board, sweep->lane.index, west, 5, &east, 1);
    const struct Column here = columnOf(row.surface, row.depth);
    const struct Column next = columnOf(above.surface, above.depth);
    const struct Stencil old = {row.north,
                                sweep->south,
                                above.north,
                                west[0],
                                east,
                                {row.east.flux, above.east.flux, west[1], west[2]},
                                {row.east.velocity, above.east.velocity, west[3], west[4]}};
    struct Flow after = {splat(0), splat(0)};
    if (j >= sweep->lane.tile.j - 1 && mayFlow(here, next))
        after = flowAfter(a, sweep->lane.i, here, next, &old, old.crossFlux, northFaceWeights(m, a, j),
                          splat(0.5F) * (row.drag + above.drag));
    return after;
}

/// Of the row below the leading one.
LAMINA_CELL void recordNonlinear(LAMINA_MEMORY m, LAMINA_STAGE a, const struct NonlinearSweep* sweep, int lead) {
    LAMINA_GLOBAL float* cell = m + cellAt(a, sweep->lane.i, lead - 1);
    const Real surface = sweep->row.surface;
    const Real level = wetLevel(surface, sweep->row.depth, a->wetDepth);
    const Real maxHeight = fetched(&sweep->prefetch, lead, FetchMaxHeight);
    if (anyOf(level > maxHeight))
        store(cell + a->maxHeight, greater(level, maxHeight));
    if ((sweep->lane.tile.flags & TileWaits) != 0)
        markArrival(m, a, cellAt(a, sweep->lane.i, lead - 1), a->arrival, fetched(&sweep->prefetch, lead, FetchArrival),
                    surface, sweep->row.depth, a->firstThreshold);
}

LAMINA_CELL void nonlinearTurn(LAMINA_MEMORY m, LAMINA_STAGE a, struct NonlinearSweep* sweep, int lead) {
    const struct Lane* lane = &sweep->lane;
    const int j = lead - 1;
    fetchNonlinear(m, a, sweep, lead + WAVE_FETCH_AHEAD);
    const struct Prefetch* prefetch = &sweep->prefetch;
    struct NonlinearCells above = {fetched(prefetch, lead, FetchSurface),
                               fetched(prefetch, lead, FetchDepth),
                               a->drag != 0 ? fetched(prefetch, lead, FetchDrag) : splat(a->uniformDrag),
                               {fetched(prefetch, lead, FetchEast), fetched(prefetch, lead, FetchVelocityEast)},
                               {fetched(prefetch, lead, FetchNorth), fetched(prefetch, lead, FetchVelocityNorth)}};
    Real west = above.east.flux;
    shift(lane->board, lane->index, &west, 1, &west, 0);
    above.surface = nonlinearSurfaceAfter(above.surface, above.east.flux, west, above.north.flux, sweep->row.north.flux,
                                      above.depth, massRowOf(m, a, lead));
    const struct Flow wantedNorth = stepNorthFaces(m, a, sweep, j, above);
    const struct Flow wantedEast = stepEastFaces(m, a, sweep, j, above.east.velocity, wantedNorth.flux);

    const struct NonlinearCells row = sweep->row;
    west = wantedEast.flux;
    shift(lane->board, lane->index, &west, 1, &west, 0);
    const Real share = supplied(waterOf(row.surface, row.depth), wantedEast.flux, west, wantedNorth.flux,
                                sweep->wantedSouth.flux, massRowOf(m, a, j));
    Real eastShare = share;
    shift(lane->board, lane->index, &eastShare, 0, &eastShare, 1);
    LAMINA_GLOBAL float* cell = m + cellAt(a, lane->i, j);
    if (owns(lane, j)) {
        const struct Flow east = limited(wantedEast, share, eastShare);
        store(cell + a->nextSurface, row.surface);
        store(cell + a->nextEast, east.flux);
        store(cell + a->nextVelocityEast, east.velocity);
    }
    if (owns(lane, j - 1)) {
        const struct Flow south = limited(sweep->wantedSouth, sweep->suppliedSouth, share);
        store(cell - a->pitch + a->nextNorth, south.flux);
        store(cell - a->pitch + a->nextVelocityNorth, south.velocity);
    }
    if (records(lane, j))
        recordNonlinear(m, a, sweep, lead);

    sweep->south = row.north;
    sweep->southEastVelocity = row.east.velocity;
    sweep->wantedSouth = wantedNorth;
    sweep->suppliedSouth = share;
    sweep->row = above;
}

LAMINA_CELL void sweepNonlinear(LAMINA_MEMORY m, LAMINA_STAGE a, struct Lane lane, struct Prefetch prefetch) {
    const int first = lane.tile.j - 1;
    const Real zero = splat(0);
    const struct Flow still = {zero, zero};
    struct NonlinearSweep sweep = {lane, prefetch, {zero, zero, zero, still, still}, still, zero, still, zero};
    if (WAVE_FETCH_AHEAD)
        fetchNonlinear(m, a, &sweep, first);
    const long below = cellAt(a, lane.i, storedRow(a, first - 1));
    sweep.row.north.flux = load(m + a->north + below);
    sweep.row.north.velocity = load(m + a->velocityNorth + below);
    LAMINA_ROLL
    for (int lead = first; lead <= lane.tile.j + lane.tile.ny + 1; ++lead)
        nonlinearTurn(m, a, &sweep, lead);
}
