// A linear step as three plain kernels over every cell, from one time level into the next. Passes fuse the same
// arithmetic.

LAMINA_CELL void linearMass(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const struct MassRow row = massRowOf(m, a, j);
    const float old = m[a->surface + cell];
    const float east = m[a->east + cell];
    const float west = m[a->east + cell - 1];
    const float north = m[a->north + cell];
    const float south = m[a->north + cell - a->pitch];
    float surface = surfaceAfter(old, east, west, north, south, row.east, row.north, row.south);
    if (a->split != 0) {
        const struct Absorbed absorbed =
            absorbedAt(m, a, a->lifted != 0, cell, surface, m[a->split + cell], inflowOf(east, west, north, south, row),
                       m[a->columnLosses + i], weightsOf(m, a, j)->absorbing);
        surface = absorbed.surface;
        m[a->nextSplit + cell] = absorbed.split;
        const float outflow = edgeOutflow(a, i, j, east, west, north, south, row);
        if (outflow != 0)
            m[drainAt(a, i, j)] += outflow;
    } else if (i == a->openWest || i == a->openEast || row.open > 0) {
        surface = openSurfaceAfter(old, east, west, north, south, m[a->depth + cell], row, openColumns(a, i));
        m[drainAt(a, i, j)] += closedSurfaceAfter(old, east, west, north, south, row) - surface;
    }
    m[a->nextSurface + cell] = surface;
    if (a->pressure != 0) {
        const struct Spring spring =
            springAfter(m[a->pressure + cell], m[a->vertical + cell], surface - old, m[a->verticalWeight + cell]);
        m[a->nextPressure + cell] = spring.pressure;
        m[a->nextVertical + cell] = spring.vertical;
    }
    raiseRecord(m + a->maxHeight + cell, surface);
    markArrival(m, a, cell, a->arrival, m[a->arrival + cell], surface, 0, a->firstThreshold);
}

LAMINA_CELL float nextHeadAt(LAMINA_MEMORY m, LAMINA_STAGE a, long cell) {
    const float surface = m[a->nextSurface + cell];
    return a->pressure != 0 ? headOf(surface, m[a->nextPressure + cell], m[a->pressureWeight + cell]) : surface;
}

/// At the north-east corner of a cell, from its flux and the one `next` to that.
LAMINA_CELL float turnOfCell(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j, long flux, long next) {
    const long cell = cellAt(a, i, j);
    LAMINA_GLOBAL const float* depth = m + a->depth + cell;
    const float corner =
        cornerWeight(depth[0], depth[1], depth[a->pitch], depth[a->pitch + 1], weightsOf(m, a, j)->coriolis.corner);
    return turnAt(inOwnColumns(a, i, true, corner), m[flux + cell], m[flux + cell + next]);
}

LAMINA_CELL void linearNorth(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const long up = a->pitch;
    const struct RowWeights row = *weightsOf(m, a, j);
    LAMINA_GLOBAL const float* east = m + a->east + cell;
    const float weight = faceWeight(m[a->depth + cell], m[a->depth + cell + up], row.momentum.slopeNorth);
    const float rise = nextHeadAt(m, a, cell + up) - nextHeadAt(m, a, cell);
    const float old = m[a->north + cell];
    m[a->nextNorth + cell] =
        a->comcot ? comcotFluxAfter(old, weight, rise, (east[0] + east[up]) + (east[-1] + east[up - 1]),
                                    row.momentum.coriolisNorth)
                  : row.absorbing.faceKeep *
                        unlessWall(weight, northAfter(old, weight, rise, turnOfCell(m, a, i, j, a->east, up),
                                                      turnOfCell(m, a, i - 1, j, a->east, up), row.coriolis.aspect));
}

LAMINA_CELL void linearEast(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const long up = a->pitch;
    const struct MomentumRow row = momentumRowOf(m, a, j);
    LAMINA_GLOBAL const float* north = m + a->north + cell;
    const float weight = faceWeight(m[a->depth + cell], m[a->depth + cell + 1], row.slopeEast);
    const float rise = nextHeadAt(m, a, cell + 1) - nextHeadAt(m, a, cell);
    const float old = m[a->east + cell];
    m[a->nextEast + cell] =
        a->comcot ? comcotFluxAfter(old, weight, rise, (north[0] + north[-up]) + (north[1] + north[1 - up]), row.coriolisEast)
                  : m[a->faceKeeps + i] *
                        unlessWall(weight, eastAfter(old, weight, rise, turnOfCell(m, a, i, j, a->nextNorth, 1),
                                                     turnOfCell(m, a, i, j - 1, a->nextNorth, 1)));
}

/// Keeps a single-step zone's state before it steps singly. x runs over a block's cells, and y over the blocks in `tiles`.
LAMINA_CELL void stashSingleStepZone(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const struct Tile block = tileAt(m, a, y);
    if (x % WAVE_BLOCK >= block.nx || x / WAVE_BLOCK >= block.ny)
        return;
    const long cell = cellAt(a, block.i + x % WAVE_BLOCK, block.j + x / WAVE_BLOCK);
    LAMINA_GLOBAL float* kept = m + a->stash + WAVE_STASHED_FIELDS(a) * ((long)y * WAVE_BLOCK * WAVE_BLOCK + x);
    const long fields[6] = {a->surface, a->east, a->north, a->split, a->pressure, a->vertical};
    for (int index = 0; index < 6; ++index)
        if (fields[index] != 0)
            kept[index] = m[fields[index] + cell];
}

/// Moves the single-step zone's result to the next time level, and puts back the state that the pass beyond it starts from.
LAMINA_CELL void returnSingleStepZone(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const struct Tile block = tileAt(m, a, y);
    if (x % WAVE_BLOCK >= block.nx || x / WAVE_BLOCK >= block.ny)
        return;
    const long cell = cellAt(a, block.i + x % WAVE_BLOCK, block.j + x / WAVE_BLOCK);
    LAMINA_GLOBAL const float* kept = m + a->stash + WAVE_STASHED_FIELDS(a) * ((long)y * WAVE_BLOCK * WAVE_BLOCK + x);
    const long fields[6] = {a->surface, a->east, a->north, a->split, a->pressure, a->vertical};
    const long nextFields[6] = {a->nextSurface, a->nextEast, a->nextNorth, a->nextSplit, a->nextPressure, a->nextVertical};
    for (int index = 0; index < 6; ++index)
        if (fields[index] != 0) {
            m[nextFields[index] + cell] = m[fields[index] + cell];
            m[fields[index] + cell] = kept[index];
        }
}
