// Kernels that set up, disturb and read a stage's fields. Unless they say otherwise, (x, y) runs over the window.

LAMINA_CELL void fillWindow(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    m[a->fill.field + cellAt(a, a->window.i + x, a->window.j + y)] = a->fill.value;
}

/// One thread. It adds `step` to the clock.
LAMINA_CELL void advanceClock(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    (void)x;
    (void)y;
    *(LAMINA_GLOBAL int*)(m + a->clock) += a->step;
}

/// The depth is that at `move.ground`, over the window, less the field `move.surface`. Up to `fill.value` it is a wall.
LAMINA_CELL void liftGround(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const long cell = cellAt(a, a->window.i + x, a->window.j + y);
    const float depth = m[a->move.ground + (long)y * a->window.nx + x] - m[a->move.surface + cell];
    m[a->depth + cell] = depth > a->fill.value ? depth : wallDepth(a);
}

/// Puts the surface on the ground where it is dry, and starts the records.
LAMINA_CELL void startCells(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const long cell = cellAt(a, a->window.i + x, a->window.j + y);
    const bool wall = !(m[a->depth + cell] > wallDepth(a));
    const float depth = wall ? wallDepth(a) : m[a->depth + cell];
    const float level = wall ? 0 : a->nonlinear ? greater(m[a->surface + cell], -depth) : m[a->surface + cell];
    const float surface = wall ? 0 : level - negativePart(depth);
    const bool wet = waterOf(surface, depth) > a->wetDepth;
    // Compressible water, which is denser at the floor, carries long waves as a shallower sea would.
    const float compressed = a->compression * positivePart(depth);
    m[a->depth + cell] = compressed > 0 ? depth * (1 + compressed / 2) / (1 + compressed) : depth;
    m[a->surface + cell] = surface;
    m[a->rest + cell] = surface;
    m[a->maxHeight + cell] = !a->nonlinear ? positivePart(surface) : wet ? level : -INFINITY;
    for (int index = 0; index < a->thresholdCount; ++index)
        m[a->arrival + index * a->fieldSize + cell] = wall ? 0 : INFINITY; // So that nothing waits there.
    if (a->minHeight != 0)
        m[a->minHeight + cell] = a->nonlinear ? level : lesser(surface, 0);
    if (a->maxDepth != 0 && wet)
        m[a->maxDepth + cell] = waterOf(surface, depth);
}

LAMINA_CELL void startDamping(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const long cell = cellAt(a, a->window.i + x, a->window.j + y);
    m[a->damping + cell] = m[a->depth + cell] > 0 ? inverse(greater(m[a->depth + cell], WAVE_FILM)) : 0;
}

LAMINA_CELL int nearestWithin(int index, int first, int last) {
    return index < first ? first : last >= 0 && index > last ? last : index;
}

/// Gives absorbing cells the fields of the layer's nearest cell.
LAMINA_CELL void extendEdges(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const int i = a->window.i + x;
    const int j = a->window.j + y;
    const int row = nearestWithin(j, a->openSouth, a->openNorth);
    const long from = cellAt(a, nearestWithin(i, a->openWest, a->openEast), row);
    for (int index = 0; index < WAVE_WRAPPED_FIELDS; ++index)
        if (a->wrapped[index] != 0)
            m[a->wrapped[index] + cellAt(a, i, j)] = m[a->wrapped[index] + from];
    m[a->split + cellAt(a, i, j)] = row != j ? m[a->surface + from] : 0;
}

LAMINA_CELL void startFace(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, long along, long flux, long nextVelocity) {
    const float velocity = m[flux + cell];
    const float depth = m[a->depth + cell];
    const float nextDepth = m[a->depth + cell + along];
    const float passing = a->nonlinear ? faceDepth(levelAt(m, a, velocity > 0 ? cell : cell + along), depth, nextDepth)
                                       : ifBothWet(depth, nextDepth, 0.5F * (depth + nextDepth));
    m[flux + cell] = passing > 0 ? velocity * passing : 0;
    if (a->nonlinear)
        m[nextVelocity + cell] = passing > 0 ? velocity : 0;
}

/// Turns the velocities that were put in the flux fields into fluxes. A nonlinear layer must then limit them.
LAMINA_CELL void startFlow(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const long cell = cellAt(a, a->window.i + x, a->window.j + y);
    startFace(m, a, cell, 1, a->east, a->nextVelocityEast);
    startFace(m, a, cell, a->pitch, a->north, a->nextVelocityNorth);
    m[a->nextEast + cell] = m[a->east + cell];
    m[a->nextNorth + cell] = m[a->north + cell];
}

LAMINA_CELL void moveFloor(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const long cell = cellAt(a, a->window.i + x, a->window.j + y);
    const struct Window given = a->move.given;
    const int column = nearestWithin(a->window.i + x - given.i, 0, given.nx - 1);
    const int row = nearestWithin(a->window.j + y - given.j, 0, given.ny - 1);
    const long source = (long)row * given.nx + column;
    const float depth = m[a->depth + cell];
    if (depth <= wallDepth(a))
        return;
    const float old = m[a->surface + cell];
    const float ground = a->move.share * m[a->move.ground + source];
    const float lift = a->move.share * m[a->move.surface + source];
    float surface = old + lift;
    if (a->nonlinear) {
        const float moved = depth - ground;
        const float water = waterOf(old, depth);
        // What the stored surface is measured from rises too, on land.
        const float base = depth <= 0 && moved <= 0 ? ground : negativePart(moved) - negativePart(depth);
        // A filtered source may not take the water that this step's outflows count on.
        const float kept = lesser(innerLoss(m, a, a->window.i + x, a->window.j + y, 0), water);
        surface = water > a->wetDepth ? greater(old + (lift - base), kept - positivePart(moved))
                                      : water - positivePart(moved);
        m[a->depth + cell] = moved;
    }
    m[a->surface + cell] = surface;
    m[a->rest + cell] += surface - old;
    if (given.j + row != a->window.j + y)
        m[a->split + cell] += surface - old;
}

/// What a sponge leaves in a step, `inside` cells from the edge. Over the band, a wave fades to e^-3 each way.
LAMINA_CELL float spongeKeeps(LAMINA_STAGE a, float inside, float courant) {
    const float cells = (float)a->sponge.cells;
    const float into = positivePart(1 - inside / cells);
    return 1 / (1 + 9 * courant * into * into / cells);
}

/// Damps surface and flow alike, so that the band itself reflects nothing.
LAMINA_CELL void dampBand(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const int j = a->window.j + y;
    const long cell = cellAt(a, a->window.i + x, j);
    const float depth = m[a->depth + cell];
    if (!isSea(m, a, cell))
        return;
    const int side = a->sponge.side;
    const int inside =
        a->sponge.beyond + (side == 0 ? x : side == 1 ? a->window.nx - 1 - x : side == 2 ? y : a->window.ny - 1 - y);
    const float courant = root(WAVE_GRAVITY * depth) * (side < 2 ? massRowOf(m, a, j).east : a->stepOverDy);
    const float centre = spongeKeeps(a, (float)inside, courant);
    const float face = spongeKeeps(a, (float)inside + (side % 2 == 0 ? 0.5F : -0.5F), courant);
    const float old = m[a->surface + cell];
    m[a->surface + cell] = old * centre;
    m[a->absorbed + cell] += old - old * centre;
    m[a->east + cell] *= side < 2 ? face : centre;
    m[a->north + cell] *= side < 2 ? centre : face;
    if (a->nonlinear) {
        m[a->velocityEast + cell] *= side < 2 ? face : centre;
        m[a->velocityNorth + cell] *= side < 2 ? centre : face;
    }
}

/// Refreshes the repeated columns of a periodic layer. x runs over those of both sides, and y from the row below.
LAMINA_CELL void wrapColumns(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const int period = a->nx - 2 * a->wrap;
    const int column = x < a->wrap ? x : x + period;
    const long to = cellAt(a, column, y - 1);
    const long from = cellAt(a, a->wrap + (column + a->wrap * (period - 1)) % period, y - 1);
    for (int index = 0; index < WAVE_WRAPPED_FIELDS; ++index)
        if (a->wrapped[index] != 0)
            m[a->wrapped[index] + to] = m[a->wrapped[index] + from];
}

/// A thread for each probe.
LAMINA_CELL void sampleProbes(LAMINA_MEMORY m, LAMINA_STAGE a, int index, int unused) {
    (void)unused;
    const struct Probe probe = probeAt(m, a, index);
    const long cell = cellAt(a, probe.i, probe.j);
    m[samplesAt(m, a, 0) + probe.slot] = !a->nonlinear || holdsWater(m, a, cell) ? levelAt(m, a, cell) : NAN;
}

LAMINA_CELL bool isShown(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, float value) {
    const float depth = m[a->depth + cell];
    if (depth <= wallDepth(a))
        return false;
    switch (a->view.shown) {
    case ShownWet: return holdsWater(m, a, cell);
    case ShownOnceWet: return !a->nonlinear || m[a->maxHeight + cell] > -INFINITY;
    case ShownSea: return isSea(m, a, cell);
    case ShownFlooded: return value > 0;
    case ShownArrived: return value < INFINITY;
    default: return a->view.shown == ShownGround;
    }
}

/// (x, y) runs over the squares of the window.
LAMINA_CELL void reduceView(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const int stride = a->view.stride;
    bool found = false;
    float best = 0;
    for (int j = y * stride; j < (y + 1) * stride && j < a->window.ny; ++j)
        for (int i = x * stride; i < (x + 1) * stride && i < a->window.nx; ++i) {
            const long cell = cellAt(a, a->window.i + i, a->window.j + j);
            const float stored = a->view.field == a->surface ? levelAt(m, a, cell) : m[a->view.field + cell];
            const float value = stored + a->view.depthShare * m[a->depth + cell];
            const bool better = a->view.shown == ShownArrived ? value < best : magnitude(value) > magnitude(best);
            if ((better || !found) && isShown(m, a, cell, value)) {
                best = value;
                found = true;
            }
        }
    m[a->view.target + (long)y * ((a->window.nx + stride - 1) / stride) + x] =
        found ? best * a->view.scale : a->view.blank;
}

/// What rounding took from `sum`, which is `first` + `second` (Knuth's two-sum).
LAMINA_CELL float lostFrom(float sum, float first, float second) {
    const float taken = sum - first;
    return (first - (sum - taken)) + (second - taken);
}

/// x runs over stretches of WAVE_SUMMED_COLUMNS cells of the window's rows, and each gives the view's target a
/// WaterSum.
LAMINA_CELL void sumWater(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    struct WaterSum sum = {0, 0, 0, 0, 0, 0};
    for (int i = x * WAVE_SUMMED_COLUMNS; i < (x + 1) * WAVE_SUMMED_COLUMNS && i < a->window.nx; ++i) {
        const long cell = cellAt(a, a->window.i + i, a->window.j + y);
        if (!(m[a->depth + cell] > wallDepth(a)))
            continue;
        const float surface = m[a->surface + cell];
        const float rest = m[a->rest + cell];
        sum.surfaceLost += lostFrom(sum.surface + surface, sum.surface, surface);
        sum.restLost += lostFrom(sum.rest + rest, sum.rest, rest);
        sum.surface += surface;
        sum.rest += rest;
        sum.surfaceSize += magnitude(surface);
        sum.restSize += magnitude(rest);
    }
    const long across = (a->window.nx + WAVE_SUMMED_COLUMNS - 1) / WAVE_SUMMED_COLUMNS;
    ((LAMINA_GLOBAL struct WaterSum*)(m + a->view.target))[y * across + x] = sum;
}
