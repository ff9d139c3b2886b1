// A linear step as two plain kernels over every cell, from one time level into the next. The processor and CUDA fuse
// the same arithmetic into passes of their own.

/// The mass step of a cell on an open edge. The edge runs through the cell's centre, so only half of it holds water,
/// and water leaves at sqrt(g h) times the surface averaged over the step. That can only take energy away, so the
/// edge is stable at any depth and beside any coast.
LAMINA_CELL float openSurfaceAfter(float surface, float east, float west, float north, float south, float depth,
                                   struct MassRow row, bool openColumn) {
    const float loss = root(WAVE_GRAVITY * depth) * (openColumn ? row.east + row.open : row.open);
    const float kept = negMulAdd(loss, surface, surface);
    const float eastWeight = openColumn ? 2 * row.east : row.east;
    return surfaceAfter(kept, east, west, north, south, eastWeight, row.north, row.south) / (1 + loss);
}

/// Where the same cell's surface would be if it were whole and closed. The difference has left the grid.
LAMINA_CELL float closedSurfaceAfter(float surface, float east, float west, float north, float south,
                                     struct MassRow row) {
    const float whole = row.open > 0 ? 0.5F : 1;
    return surfaceAfter(surface, east, west, north, south, row.east, whole * row.north, whole * row.south);
}

/// An edge cell's place in WaveArguments::drained.
LAMINA_CELL int drainOf(int nx, int ny, int i, int j) {
    return j == 0 ? i : j == ny - 1 ? nx + i : i == 0 ? 2 * nx + j : 2 * nx + ny + j;
}

LAMINA_CELL void linearMass(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const struct MassRow row = massRowOf(m, a, j);
    const float old = m[a->surface + cell];
    const float east = m[a->east + cell];
    const float west = m[a->east + cell - 1];
    const float north = m[a->north + cell];
    const float south = m[a->north + cell - a->pitch];
    const bool openColumn = i == a->openWest || i == a->openEast;
    float surface = surfaceAfter(old, east, west, north, south, row.east, row.north, row.south);
    if (openColumn || row.open > 0) {
        surface = openSurfaceAfter(old, east, west, north, south, m[a->depth + cell], row, openColumn);
        m[a->drained + drainOf(a->nx, a->ny, i, j)] += closedSurfaceAfter(old, east, west, north, south, row) - surface;
    }
    m[a->nextSurface + cell] = surface;
    raiseRecord(m + a->maxHeight + cell, surface);
    markArrival(m, a, cell, a->arrival, surface, a->firstThreshold);
}

LAMINA_CELL void linearMomentum(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const long up = a->pitch;
    const struct MomentumRow row = momentumRowOf(m, a, j);
    LAMINA_GLOBAL const float* depth = m + a->depth + cell;
    LAMINA_GLOBAL const float* surface = m + a->nextSurface + cell;
    LAMINA_GLOBAL const float* east = m + a->east + cell;
    LAMINA_GLOBAL const float* north = m + a->north + cell;
    const float northAround = (north[0] + north[-up]) + (north[1] + north[1 - up]);
    const float eastAround = (east[0] + east[up]) + (east[-1] + east[up - 1]);
    const float nextEast =
        fluxAfter(east[0], depth[0], depth[1], surface[0], surface[1], northAround, row.slopeEast, row.coriolisEast);
    const float nextNorth = fluxAfter(north[0], depth[0], depth[up], surface[0], surface[up], eastAround,
                                      row.slopeNorth, row.coriolisNorth);
    m[a->nextEast + cell] = nextEast;
    m[a->nextNorth + cell] = nextNorth;
}
