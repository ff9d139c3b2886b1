// Several linear steps in one pass through memory. Each step runs one row behind the step before, and takes that step's
// output from registers. What the steps share lies in rings of local memory, with a slot for each row in flight.
// Cost  Per cell and pass, 20 B read (28 until the wave has arrived) and 12 B written, plus halos and new maxima.
//       Dispersion reads 16 B more, and writes 8.

/// A row on its way through the steps.
struct LinearRow {
    Real surface, east, north;
    Real highest;     ///< Over this pass.
    unsigned calm; ///< Four bits for each step, the last lowest: the cells that were short of arrival.
};

enum LinearRing {
    RingArrival, ///< What the surface must reach; or with COMCOT's numerics, the surface at rest.
    RingEastWeight,
    RingNorthWeight,
    RingCorner,
    RingDepth = RingCorner, ///< With COMCOT's numerics.
    RingSplit,
    RingHighest = RingSplit, ///< In tiles that are not general.
    RingPressure,
    RingVertical,
    RingPressureWeight,
    RingVerticalWeight
};

struct LinearSweep {
    struct Lane lane;
    LAMINA_LOCAL Real* rings;
    LAMINA_LOCAL struct RowWeights* weights;
    struct Prefetch prefetch;
    LAMINA_LOCAL Real* beyond; ///< A ring of the depths east of the halo, which its last corners need.
    Real split; ///< Of the row that enters next.
    Real columnLoss, faceKeep;
};

/// What a step remembers: the last row, with its surface new and its fluxes still old.
struct HeldRow {
    Real surface, east, north, highest;
    /// The turn at its south corners; or with COMCOT's numerics, the sum of its north and south fluxes.
    Real turn;
    unsigned calm;
    Real head; ///< Only of the last step, whose row has left the rings.
};

/// The first five are constants.
struct LinearMode {
    int steps; ///< A power of two.
    bool comcot;
    bool disperses;
    bool forced;  ///< By the air.
    bool general; ///< It may meet open edges and probes.
    bool waits;   ///< It marks arrivals.
};

LAMINA_CELL LAMINA_LOCAL Real* ringAt(const struct LinearSweep* sweep, struct LinearMode mode, int ring, int j) {
    return sweep->rings + ((j & (mode.steps - 1)) * WAVE_RINGS(mode.disperses) + ring) * WAVE_LANES + sweep->lane.index;
}

LAMINA_CELL LAMINA_LOCAL struct RowWeights* weightsAt(const struct LinearSweep* sweep, int j) {
    return sweep->weights + (j & (WAVE_WEIGHT_ROWS - 1));
}

LAMINA_CELL bool meetsOpenEdge(LAMINA_STAGE a, const struct Lane* lane, struct LinearMode mode, int j) {
    return mode.general && ((lane->tile.flags & TileOpenColumn) != 0 || isOpenRow(a, j));
}

LAMINA_CELL void fetchLinear(LAMINA_MEMORY m, LAMINA_STAGE a, struct LinearSweep* sweep, struct LinearMode mode,
                             int lead) {
    const struct Lane* lane = &sweep->lane;
    fetchState(m, a, lane, &sweep->prefetch, lead, lead - mode.steps, mode.waits);
    if (mode.waits)
        fetch(&sweep->prefetch, lead, FetchFloor,
              laneCell(m, a, lane, storedRow(a, lead)) + (mode.comcot ? a->rest : a->arrivalFloor));
    if (mode.disperses) {
        LAMINA_GLOBAL const float* cell = laneCell(m, a, lane, storedRow(a, lead));
        fetch(&sweep->prefetch, lead, FetchPressure, cell + a->pressure);
        fetch(&sweep->prefetch, lead, FetchVertical, cell + a->vertical);
        fetch(&sweep->prefetch, lead, FetchPressureWeight, cell + a->pressureWeight);
        fetch(&sweep->prefetch, lead, FetchVerticalWeight, cell + a->verticalWeight);
    }
    if (!mode.comcot && lane->last)
        fetchTo(sweep->beyond + (lead & (WAVE_BEYOND_ROWS - 1)), laneCell(m, a, lane, storedRow(a, lead)) + 4 + a->depth);
    if (lane->index < (int)(sizeof(struct RowWeights) / sizeof(Real)))
        fetchTo((LAMINA_LOCAL Real*)weightsAt(sweep, lead) + lane->index,
                (LAMINA_GLOBAL const float*)weightsOf(m, a, lead) + 4 * lane->index);
    awaitFetches();
}

/// Into a register, since local memory is full.
LAMINA_CELL void fetchSplit(LAMINA_MEMORY m, LAMINA_STAGE a, struct LinearSweep* sweep, struct LinearMode mode, int j) {
    if (!mode.comcot && meetsOpenEdge(a, &sweep->lane, mode, j))
        sweep->split = load(m + a->split + cellAt(a, sweep->lane.i, storedRow(a, j)));
}

/// Puts into the rings what the steps will need of row `j`, and the weights of the faces and corners of the row below.
LAMINA_CELL void enterRow(LAMINA_MEMORY m, LAMINA_STAGE a, struct LinearSweep* sweep, struct LinearMode mode, int j, Real depth) {
    const Real depthAbove = fetched(&sweep->prefetch, j, FetchDepth);
    const Real least = fetched(&sweep->prefetch, j, FetchFloor);
    *ringAt(sweep, mode, RingArrival, j) = mode.comcot ? least : greater(least, splat(a->firstThreshold));
    if (mode.disperses) {
        *ringAt(sweep, mode, RingPressure, j) = fetched(&sweep->prefetch, j, FetchPressure);
        *ringAt(sweep, mode, RingVertical, j) = fetched(&sweep->prefetch, j, FetchVertical);
        *ringAt(sweep, mode, RingPressureWeight, j) = fetched(&sweep->prefetch, j, FetchPressureWeight);
        *ringAt(sweep, mode, RingVerticalWeight, j) = fetched(&sweep->prefetch, j, FetchVerticalWeight);
    }
    meet();
    Real east[2] = {depth, depthAbove};
    shift(sweep->lane.board, sweep->lane.index, east, 0, east, mode.comcot ? 1 : 2);
    const struct MomentumRow weights = weightsAt(sweep, j - 1)->momentum;
    *ringAt(sweep, mode, RingEastWeight, j - 1) = faceWeight(depth, east[0], weights.slopeEast);
    *ringAt(sweep, mode, RingNorthWeight, j - 1) = faceWeight(depth, depthAbove, weights.slopeNorth);
    if (mode.comcot) {
        *ringAt(sweep, mode, RingDepth, j) = depthAbove;
        return;
    }
    if (sweep->lane.last) {
        east[0] = withLastCell(east[0], cellOf(sweep->beyond[(j - 1) & (WAVE_BEYOND_ROWS - 1)], 0));
        east[1] = withLastCell(east[1], cellOf(sweep->beyond[j & (WAVE_BEYOND_ROWS - 1)], 0));
    }
    const Real corner = cornerWeight(depth, east[0], depthAbove, east[1], weightsAt(sweep, j - 1)->coriolis.corner);
    *ringAt(sweep, mode, RingCorner, j - 1) = mode.general ? inOwnColumns(a, sweep->lane.i, true, corner) : corner;
    if (mode.general)
        *ringAt(sweep, mode, RingSplit, j) = sweep->split;
    fetchSplit(m, a, sweep, mode, j + 1);
}

/// No other thread adds to these sums.
LAMINA_CELL void drain(LAMINA_MEMORY m, LAMINA_STAGE a, const struct Lane* lane, int j, Real lost) {
    LAMINA_ROLL
    for (unsigned left = withSigns(0, splat(0) - magnitude(lost)); left != 0;) {
        const int c = highestBit(left);
        left ^= 1U << c;
        if (lane->i + c < a->nx)
            addTo(m + drainAt(a, lane->i + c, j), cellOf(lost, c));
    }
}

LAMINA_CELL void recordProbes(LAMINA_MEMORY m, LAMINA_STAGE a, const struct Lane* lane, int j, int step, Real surface) {
    LAMINA_ROLL
    for (int index = firstProbeOf(m, a, j); index < firstProbeOf(m, a, j + 1); ++index) {
        const struct Probe probe = probeAt(m, a, index);
        if (probe.i >= lane->i && probe.i < lane->i + 4)
            m[samplesAt(m, a, step) + probe.slot] = cellOf(surface, probe.i - lane->i);
    }
}

/// The mass step of row `j`.
LAMINA_CELL Real stepSurface(LAMINA_MEMORY m, LAMINA_STAGE a, const struct LinearSweep* sweep, struct LinearMode mode,
                             int step, int j, struct LinearRow row, Real west, Real south) {
    const struct Lane* lane = &sweep->lane;
    const struct MassRow mass = weightsAt(sweep, j)->mass;
    const Real surface = surfaceAfter(row.surface, row.east, west, row.north, south, splat(mass.east),
                                      splat(mass.north), splat(mass.south));
    if (!meetsOpenEdge(a, lane, mode, j))
        return surface;
    if (mode.comcot) {
        const Real open = openSurfaceAfter(row.surface, row.east, west, row.north, south,
                                           *ringAt(sweep, mode, RingDepth, j), mass, openColumns(a, lane->i));
        if (records(lane, j))
            drain(m, a, lane, j, closedSurfaceAfter(row.surface, row.east, west, row.north, south, mass) - open);
        return open;
    }
    LAMINA_LOCAL Real* split = ringAt(sweep, mode, RingSplit, j);
    const struct Absorbed absorbed =
        absorbedAt(m, a, mode.forced, cellAt(a, lane->i, storedRow(a, j)), surface, *split,
                   inflowOf(row.east, west, row.north, south, mass), sweep->columnLoss, weightsAt(sweep, j)->absorbing);
    *split = absorbed.split;
    if (step == mode.steps - 1 && owns(lane, j))
        store(m + a->nextSplit + cellAt(a, lane->i, j), absorbed.split);
    const bool hasEdge = j == a->openSouth || j == a->openNorth || (unsigned)(a->openWest - lane->i) < 4U ||
                         (unsigned)(a->openEast - lane->i) < 4U;
    if (hasEdge && records(lane, j))
        drain(m, a, lane, j, edgeOutflow(a, lane->i, j, row.east, west, row.north, south, mass));
    return absorbed.surface;
}

/// Of row `j`, from its surface before and after the mass step. Returns its head.
LAMINA_CELL Real stepSpring(LAMINA_MEMORY m, LAMINA_STAGE a, const struct LinearSweep* sweep, struct LinearMode mode,
                            bool last, int j, Real before, Real surface) {
    LAMINA_LOCAL Real* pressure = ringAt(sweep, mode, RingPressure, j);
    LAMINA_LOCAL Real* vertical = ringAt(sweep, mode, RingVertical, j);
    const struct Spring spring =
        springAfter(*pressure, *vertical, surface - before, *ringAt(sweep, mode, RingVerticalWeight, j));
    if (!last) {
        *pressure = spring.pressure;
        *vertical = spring.vertical;
    } else if (owns(&sweep->lane, j)) {
        store(laneCell(m, a, &sweep->lane, j) + a->nextPressure, spring.pressure);
        store(laneCell(m, a, &sweep->lane, j) + a->nextVertical, spring.vertical);
    }
    return headOf(surface, spring.pressure, *ringAt(sweep, mode, RingPressureWeight, j));
}

/// Over the steps so far. A deep pass has too few registers to hold it, and so keeps it in a ring, every second step.
LAMINA_CELL Real highestAfter(const struct LinearSweep* sweep, struct LinearMode mode, int step, int j,
                              struct LinearRow before, Real surface) {
    if (mode.general || mode.steps < WAVE_DEEPEST_PASS)
        return step == 0 ? surface : greater(before.highest, surface);
    if (step % 2 == 0)
        return surface;
    LAMINA_LOCAL Real* kept = ringAt(sweep, mode, RingHighest, j);
    const Real highest = step == 1 ? greater(before.surface, surface) : greater(*kept, greater(before.surface, surface));
    if (step < mode.steps - 1)
        *kept = highest;
    return highest;
}

/// Gives row `j` its new surface, and returns the row below, which that completes.
LAMINA_CELL struct LinearRow stepRow(LAMINA_MEMORY m, LAMINA_STAGE a, struct LinearSweep* sweep, struct LinearMode mode,
                                     struct HeldRow* held, int step, int j, struct LinearRow row) {
    const struct Lane* lane = &sweep->lane;
    struct LinearRow below = {held->surface, held->east, held->north, held->highest, held->calm};
    const bool last = step == mode.steps - 1;
    const Real headBelow = !mode.disperses ? below.surface
                           : last          ? held->head
                                           : headOf(below.surface, *ringAt(sweep, mode, RingPressure, j - 1),
                                                    *ringAt(sweep, mode, RingPressureWeight, j - 1));
    const Real corner = *ringAt(sweep, mode, RingCorner, j - 1);
    const Real eastTurn = mode.comcot ? below.east + row.east : turnAt(corner, below.east, row.east);
    const Real southTurn = held->turn;
    Real west[2] = {row.east, eastTurn};
    Real east[2] = {headBelow, southTurn};
    shift(lane->board, lane->index, west, 2, east, mode.comcot ? 2 : 1);

    const Real surface = stepSurface(m, a, sweep, mode, step, j, row, west[0], below.north);
    row.highest = highestAfter(sweep, mode, step, j, row, surface);
    const Real head = mode.disperses ? stepSpring(m, a, sweep, mode, last, j, row.surface, surface) : surface;
    held->head = head;
    row.surface = surface;
    // Even where nothing waits: a branch here, or a kernel for each case, costs more than it saves.
    const Real least = *ringAt(sweep, mode, RingArrival, j);
    row.calm = withSigns(row.calm, mode.comcot ? disturbance(row.surface, least) - splat(a->firstThreshold)
                                               : magnitude(row.surface) - least);
    if (mode.general && (lane->tile.flags & TileProbed) != 0 && records(lane, j))
        recordProbes(m, a, lane, j, step, row.surface);
    held->surface = row.surface;
    held->east = row.east;
    held->north = row.north;
    held->highest = row.highest;
    held->calm = row.calm;

    LAMINA_LOCAL const struct RowWeights* weights = weightsAt(sweep, j - 1);
    const Real eastWeight = *ringAt(sweep, mode, RingEastWeight, j - 1);
    const Real northWeight = *ringAt(sweep, mode, RingNorthWeight, j - 1);
    const Real eastRise = east[0] - headBelow;
    const Real northRise = head - headBelow;
    if (mode.comcot) {
        const struct MomentumRow momentum = weights->momentum;
        held->turn = row.north + below.north;
        below.east = comcotFluxAfter(below.east, eastWeight, eastRise, southTurn + east[1], momentum.coriolisEast);
        below.north = comcotFluxAfter(below.north, northWeight, northRise, eastTurn + west[1], momentum.coriolisNorth);
        return below;
    }
    below.north = northAfter(below.north, northWeight, northRise, eastTurn, west[1], weights->coriolis.aspect);
    if (mode.steps == 1)
        below.north = unlessWall(northWeight, below.north);
    if (mode.general)
        below.north = splat(weights->absorbing.faceKeep) * below.north;
    Real nextNorth = below.north;
    shift(lane->board, lane->index, &nextNorth, 0, &nextNorth, 1);
    held->turn = turnAt(corner, below.north, nextNorth);
    below.east = eastAfter(below.east, eastWeight, eastRise, held->turn, southTurn);
    if (mode.steps == 1)
        below.east = unlessWall(eastWeight, below.east);
    if (mode.general)
        below.east = sweep->faceKeep * below.east;
    return below;
}

LAMINA_CELL void linearTurn(LAMINA_MEMORY m, LAMINA_STAGE a, struct LinearSweep* sweep, struct LinearMode mode,
                            struct HeldRow* held, int lead) {
    const Real depthBelow = fetched(&sweep->prefetch, lead - 1, FetchDepth); // Before it is fetched over.
    fetchLinear(m, a, sweep, mode, lead + WAVE_FETCH_AHEAD);
    enterRow(m, a, sweep, mode, lead, depthBelow);
    struct LinearRow row = {fetched(&sweep->prefetch, lead, FetchSurface), fetched(&sweep->prefetch, lead, FetchEast),
                            fetched(&sweep->prefetch, lead, FetchNorth), splat(0), ~0U};
    LAMINA_UNROLL
    for (int step = 0; step < mode.steps; ++step)
        row = stepRow(m, a, sweep, mode, &held[step], step, lead - step, row);

    const int leaving = lead - mode.steps;
    LAMINA_GLOBAL float* cell = laneCell(m, a, &sweep->lane, leaving);
    if (owns(&sweep->lane, leaving)) {
        store(cell + a->nextSurface, row.surface);
        store(cell + a->nextEast, row.east);
        store(cell + a->nextNorth, row.north);
    }
    const bool recorded = records(&sweep->lane, leaving);
    const Real maxHeight = fetched(&sweep->prefetch, lead, FetchMaxHeight);
    if (recorded & anyOf(row.highest > maxHeight))
        store(cell + a->maxHeight, greater(row.highest, maxHeight));
    if (!mode.waits)
        return;
    Real arrival = fetched(&sweep->prefetch, lead, FetchArrival);
    if (recorded && (~row.calm & withSigns(0, splat(1e30F) - arrival) * 0x11111111U) != 0) {
        const int first = stepNumber(m, a);
        LAMINA_ROLL
        for (int step = 0; step < mode.steps; ++step)
            arrival =
                choose(whereBits(~row.calm >> 4 * (mode.steps - 1 - step)), lesser(arrival, splat((float)(first + step))), arrival);
        store(cell + a->arrival, arrival);
    }
}

LAMINA_CELL void sweepLinear(LAMINA_MEMORY m, LAMINA_STAGE a, struct LinearSweep sweep, struct LinearMode mode) {
    const struct Tile tile = sweep.lane.tile;
    const struct HeldRow nothing = {splat(0), splat(0), splat(0), splat(0), splat(0), 0, splat(0)};
    struct HeldRow held[WAVE_DEEPEST_PASS];
    LAMINA_UNROLL
    for (int step = 0; step < mode.steps; ++step)
        held[step] = nothing;
    const int first = tile.j - mode.steps - (mode.comcot ? 0 : 1); // East faces need the new north faces below them.
    if (WAVE_FETCH_AHEAD)
        fetchLinear(m, a, &sweep, mode, first);
    fetchSplit(m, a, &sweep, mode, first);
    sweep.columnLoss = load(m + a->columnLosses + sweep.lane.i);
    sweep.faceKeep = load(m + a->faceKeeps + sweep.lane.i);
    LAMINA_ROLL
    for (int lead = first; lead < tile.j + tile.ny + mode.steps; ++lead)
        linearTurn(m, a, &sweep, mode, held, lead);
}
