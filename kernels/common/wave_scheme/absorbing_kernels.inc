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

/// Between zero and `limit`.
LAMINA_CELL Real between(Real value, Real limit) {
    return lesser(greater(value, lesser(limit, splat(0))), greater(limit, splat(0)));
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
    const Real depth = load(m + a->depth + cell);
    Real old = load(m + a->surface + cell);
    if (a->fed != 0)
        old = choose(waterOf(old, depth) > splat(0.5F) * depth, old + load(m + a->fed + cell), old);
    const Real rest = load(m + a->rest + cell);
    const Real surface = surfaceAfter(old, east, west, north, south, splat(row.east), splat(row.north), splat(row.south));
    const Real calm = choose(waterOf(rest, depth) > splat(a->wetDepth), a->lifted != 0 ? load(m + a->lifted + cell) : splat(0), rest);
    const Real wave = surface - calm;
    const struct Absorbed after = absorbedAfter(a, wave, load(m + a->split + cell), inflowOf(east, west, north, south, row), columnLoss, edge);
    // Each part is only a share of the whole. Or else what a flood had left here could feed the layer for ever.
    const Real kept = between(after.surface, wave);
    store(m + a->surface + cell, old - (wave - kept));
    store(m + a->split + cell, between(after.split, kept));
}
