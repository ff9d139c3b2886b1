// Absorbing cells of a nonlinear layer, as two kernels over pieces before each step. Linear steps do this themselves.

LAMINA_CELL void scaleFlow(LAMINA_MEMORY m, long cell, long flux, long velocity, Real keep) {
    store(m + flux + cell, keep * load(m + flux + cell));
    store(m + velocity + cell, keep * load(m + velocity + cell));
}

/// Floods run freely off the edge of the land.
LAMINA_CELL void absorbFlow(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const struct Piece at = pieceCellAt(m, a, x, y);
    if (at.i >= a->nx || at.j >= a->ny)
        return;
    const long cell = cellAt(a, at.i, at.j);
    const Real depth = load(m + a->depth + cell);
    scaleFlow(m, cell, a->east, a->velocityEast, choose(depth > splat(0), load(m + a->faceKeeps + at.i), splat(1)));
    scaleFlow(m, cell, a->north, a->velocityNorth,
              choose(depth > splat(0), splat(weightsOf(m, a, at.j)->absorbing.faceKeep), splat(1)));
}

/// Changes the surface by what the coming mass step is to lose. Ground that is dry at rest tends to be dry again.
LAMINA_CELL void absorbLevels(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const struct Piece at = pieceCellAt(m, a, x, y);
    if (at.i >= a->nx || at.j >= a->ny)
        return;
    const long cell = cellAt(a, at.i, at.j);
    const struct MassRow row = massRowOf(m, a, at.j);
    const struct AbsorbingRow edge = weightsOf(m, a, at.j)->absorbing;
    const Real east = load(m + a->east + cell);
    const Real west = load(m + a->east + cell - 1);
    const Real north = load(m + a->north + cell);
    const Real south = load(m + a->north + cell - a->pitch);
    const Real outflow = edgeOutflow(a, at.i, at.j, east, west, north, south, row);
    if (anyOf(magnitude(outflow) > splat(0)))
        for (int c = 0; c < CellsInReal && at.i + c < a->nx; ++c)
            if (cellOf(outflow, c) != 0)
                addToDrain(m, a, drainAt(a, at.i + c, at.j), cellOf(outflow, c));

    const Real columnLoss = load(m + a->columnLosses + at.i);
    if (!anyOf(columnLoss + splat(edge.loss) > splat(0)))
        return;
    const Real old = load(m + a->surface + cell);
    const Real depth = load(m + a->depth + cell);
    const Real rest = load(m + a->rest + cell);
    const Real surface = surfaceAfter(old, east, west, north, south, splat(row.east), splat(row.north), splat(row.south));
    const Real calm = choose(waterOf(rest, depth) > splat(a->wetDepth), splat(0), rest);
    const Real wave = surface - calm;
    const struct Absorbed after = absorbedAfter(wave, load(m + a->split + cell), north, south, row, columnLoss, edge);
    // A cell gives no more than it holds, and once it is dry has nothing to absorb.
    const Real water = waterOf(surface, depth);
    const Real lost = choose(water > splat(WAVE_FILM), lesser(wave - after.surface, water), splat(0));
    const Real unabsorbed = edge.loss > 0 ? splat(0) : choose(columnLoss > splat(0), wave - lost, splat(0));
    store(m + a->surface + cell, old - lost);
    store(m + a->split + cell, choose(water - lost > splat(WAVE_FILM), after.split, unabsorbed));
}
