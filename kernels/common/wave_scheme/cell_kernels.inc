// Kernels over every cell (i, j), or over a vector of cells from there, which may run on into the margin.
//
// A plain nonlinear step is nonlinearMass, nonlinearNorth, nonlinearEast and nonlinearLimit, in place.

/// Writes only what changes: most maxima stand still.
LAMINA_CELL void raiseRecord(LAMINA_GLOBAL float* record, Real value) {
    const Real known = load(record);
    if (anyOf(value > known))
        store(record, greater(value, known));
}

LAMINA_CELL void nonlinearMass(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const Real depth = load(m + a->depth + cell);
    const Real surface =
        nonlinearSurfaceAfter(load(m + a->surface + cell), load(m + a->east + cell), load(m + a->east + cell - 1),
                          load(m + a->north + cell), load(m + a->north + cell - a->pitch), depth, massRowOf(m, a, j));
    store(m + a->surface + cell, surface);
    raiseRecord(m + a->maxHeight + cell, wetLevel(surface, depth, a->wetDepth));
    markArrival(m, a, cell, a->arrival, load(m + a->arrival + cell), surface, depth, a->firstThreshold);
}

/// The fields of the east faces or of the north faces, so that one function serves both.
struct Faces {
    long along, across; ///< To the next cell.
    long flux, velocity, nextFlux, nextVelocity, crossFlux, crossVelocity;
};

LAMINA_CELL struct Around aroundFace(LAMINA_GLOBAL const float* cross, struct Faces f) {
    const struct Around around = {load(cross), load(cross + f.along), load(cross - f.across),
                                  load(cross + f.along - f.across)};
    return around;
}

/// Of the two cells of an east or a north face.
LAMINA_CELL Real turnsAt(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j, struct Faces f, struct Column here, struct Column next) {
    const bool nearEdge = i < a->openWest || (a->openEast >= 0 && i + CellsInReal > a->openEast);
    const struct Around flux = aroundFace(m + (f.along == 1 ? a->nextNorth : a->east) + cellAt(a, i, j), f);
    if (f.along == 1)
        return eastwardTurn(m, a, i, j, nearEdge, here.water, flux.high, flux.low) +
               eastwardTurn(m, a, i + 1, j, nearEdge, next.water, flux.nextHigh, flux.nextLow);
    return northwardTurn(m, a, i, j, nearEdge, here.water, flux.high, flux.low) +
           northwardTurn(m, a, i, j + 1, nearEdge, next.water, flux.nextHigh, flux.nextLow);
}

LAMINA_CELL struct Stencil stencilAt(LAMINA_MEMORY m, long cell, struct Faces f) {
    LAMINA_GLOBAL const float* flux = m + f.flux + cell;
    LAMINA_GLOBAL const float* velocity = m + f.velocity + cell;
    const struct Stencil old = {{load(flux), load(velocity)},
                                {load(flux - f.along), load(velocity - f.along)},
                                {load(flux + f.along), load(velocity + f.along)},
                                load(velocity - f.across),
                                load(velocity + f.across),
                                aroundFace(m + f.crossFlux + cell, f),
                                aroundFace(m + f.crossVelocity + cell, f)};
    return old;
}

LAMINA_CELL Real dragAt(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, struct Faces f) {
    return a->drag != 0 ? splat(0.5F) * (load(m + a->drag + cell) + load(m + a->drag + cell + f.along))
                        : splat(a->uniformDrag);
}

LAMINA_CELL void stepFace(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j, struct Faces f, struct FaceWeights weights) {
    const long cell = cellAt(a, i, j);
    const struct Column here = columnOf(load(m + a->surface + cell), load(m + a->depth + cell));
    const struct Column next = columnOf(load(m + a->surface + cell + f.along), load(m + a->depth + cell + f.along));
    struct Flow after = {splat(0), splat(0)};
    if (mayFlow(here, next)) {
        const struct Stencil old = stencilAt(m, cell, f);
        const Real drag = dragAt(m, a, cell, f);
        after = flowAfter(a, here, next, &old, weights, a->turns ? turnsAt(m, a, i, j, f, here, next) : splat(0), drag);
    }
    store(m + f.nextVelocity + cell, after.velocity);
    store(m + f.nextFlux + cell, after.flux);
}

LAMINA_CELL struct Faces eastFaces(LAMINA_STAGE a) {
    const struct Faces east = {.along = 1,
                               .across = a->pitch,
                               .flux = a->east,
                               .velocity = a->velocityEast,
                               .nextFlux = a->nextEast,
                               .nextVelocity = a->nextVelocityEast,
                               .crossFlux = a->north,
                               .crossVelocity = a->velocityNorth};
    return east;
}

LAMINA_CELL struct Faces northFaces(LAMINA_STAGE a) {
    const struct Faces north = {.along = a->pitch,
                                .across = 1,
                                .flux = a->north,
                                .velocity = a->velocityNorth,
                                .nextFlux = a->nextNorth,
                                .nextVelocity = a->nextVelocityNorth,
                                .crossFlux = a->east,
                                .crossVelocity = a->velocityEast};
    return north;
}

LAMINA_CELL void nonlinearEast(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    stepFace(m, a, i, j, eastFaces(a), eastFaceWeights(m, a, j));
}

LAMINA_CELL void nonlinearNorth(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    stepFace(m, a, i, j, northFaces(a), northFaceWeights(m, a, j));
}

LAMINA_CELL Real suppliedAt(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, struct MassRow row) {
    LAMINA_GLOBAL const float* east = m + a->nextEast + cell;
    LAMINA_GLOBAL const float* north = m + a->nextNorth + cell;
    return supplied(waterOf(load(m + a->surface + cell), load(m + a->depth + cell)), load(east), load(east - 1),
                    load(north), load(north - a->pitch), row);
}

LAMINA_CELL void nonlinearLimit(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const struct MassRow row = massRowOf(m, a, j);
    const struct Flow wantedEast = {load(m + a->nextEast + cell), load(m + a->nextVelocityEast + cell)};
    const struct Flow wantedNorth = {load(m + a->nextNorth + cell), load(m + a->nextVelocityNorth + cell)};
    const Real own = suppliedAt(m, a, cell, row);
    const struct Flow east = limited(wantedEast, own, suppliedAt(m, a, cell + 1, row));
    const struct Flow north = limited(wantedNorth, own, suppliedAt(m, a, cell + a->pitch, massRowOf(m, a, j + 1)));
    store(m + a->east + cell, east.flux);
    store(m + a->north + cell, north.flux);
    store(m + a->velocityEast + cell, east.velocity);
    store(m + a->velocityNorth + cell, north.velocity);
}

/// The second difference, across the flow, of a face's slope. Each pair of faces is weighed by the shallower, and by
/// zero at a coast, so that the operator stays symmetric and cannot add energy.
LAMINA_CELL Real crossCurvature(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, long along, long across) {
    LAMINA_GLOBAL const float* surface = m + a->surface + cell;
    LAMINA_GLOBAL const float* depth = m + a->depth + cell;
    const Real slope = load(surface + along) - load(surface);
    const Real own = ifBothWet(load(depth), load(depth + along), load(depth) + load(depth + along));
    Real sum = splat(0);
    for (int side = -1; side <= 1; side += 2) {
        const long other = side * across;
        const Real here = load(depth + other);
        const Real next = load(depth + other + along);
        const Real otherSlope = load(surface + other + along) - load(surface + other);
        sum = mulAdd(ifBothWet(here, next, lesser(own, here + next)), otherSlope - slope, sum);
    }
    return sum;
}

/// COMCOT's cross-derivative term, after a linear step. It makes the grid's dispersion the same in all directions.
LAMINA_CELL void correctDispersion(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const struct MomentumRow row = momentumRowOf(m, a, j);
    store(m + a->east + cell,
          negMulAdd(splat(row.slopeEast / 12), crossCurvature(m, a, cell, 1, a->pitch), load(m + a->east + cell)));
    store(m + a->north + cell,
          negMulAdd(splat(row.slopeNorth / 12), crossCurvature(m, a, cell, a->pitch, 1), load(m + a->north + cell)));
}

/// The mean over a cell's two faces, or the value on one if a wall or a seam lies beyond the other.
LAMINA_CELL Real centred(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, long field, long along) {
    const Real ahead = load(m + field + cell);
    const Real behind = load(m + field + cell - along);
    const Real mean =
        choose(load(m + a->depth + cell + along) > splat(wallDepth(a)), splat(0.5F) * (ahead + behind), behind);
    return choose(load(m + a->depth + cell - along) > splat(wallDepth(a)), mean, ahead);
}

LAMINA_CELL void trackProducts(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const Real surface = load(m + a->surface + cell);
    const Real depth = load(m + a->depth + cell);
    for (int index = 1; index < a->thresholdCount; ++index) {
        const long field = a->arrival + index * a->fieldSize;
        markArrival(m, a, cell, field, load(m + field + cell), surface, depth, m[a->thresholds + index]);
    }
    if (a->minHeight != 0)
        store(m + a->minHeight + cell, lesser(levelOf(surface, depth), load(m + a->minHeight + cell)));
    const Real water = choose(waterOf(surface, depth) > splat(a->wetDepth), waterOf(surface, depth), splat(0));
    if (!anyOf(water > splat(0)))
        return;
    if (a->maxDepth != 0)
        raiseRecord(m + a->maxDepth + cell, water);
    if (a->floodSteps != 0) {
        const Real atRest = choose(depth > splat(0), load(m + a->rest + cell) + depth, splat(0));
        if (anyOf(atRest <= splat(a->wetDepth)))
            store(m + a->floodSteps + cell,
                  load(m + a->floodSteps + cell) +
                      choose(both(water > splat(0), atRest <= splat(a->wetDepth)), splat(1), splat(0)));
    }
    if (a->maxSpeed == 0 && a->maxMomentumFlux == 0)
        return;
    const Real east = centred(m, a, cell, a->nonlinear ? a->velocityEast : a->east, 1);
    const Real north = centred(m, a, cell, a->nonlinear ? a->velocityNorth : a->north, a->pitch);
    Real speed = choose(water > splat(0), root(mulAdd(east, east, north * north)), splat(0));
    if (!a->nonlinear)
        speed = speed / greater(depth, splat(WAVE_FILM));
    if (a->maxSpeed != 0)
        raiseRecord(m + a->maxSpeed + cell, speed);
    if (a->maxMomentumFlux != 0)
        raiseRecord(m + a->maxMomentumFlux + cell, water * speed * speed);
}

/// Above 1, or not a number, for a cell that has run away. The nonlinear scheme's limits keep an unstable run finite,
/// so there the test is whether a wave crosses the cell in less than a step.
LAMINA_CELL Real divergenceScore(Real surface, Real depth, Real rest, float limit, float deepest) {
    return greater(waterOf(surface, depth) / splat(deepest), magnitude(surface - rest) / splat(limit));
}

LAMINA_CELL void watchRow(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const Real surface = load(m + a->surface + cell);
    const Real score = a->nonlinear ? divergenceScore(surface, load(m + a->depth + cell), load(m + a->rest + cell),
                                                   a->divergenceLimit, nonlinearRowOf(m, a, j).deepest)
                                    : magnitude(surface) / splat(a->divergenceLimit);
    if (anyOf(exceeds(score, splat(1))) &&
        anyOf(both(exceeds(score, splat(1)), load(m + a->depth + cell) > splat(wallDepth(a)))))
        m[a->alarm] = 1;
}

/// Takes WAVE_WATCHED_ROWS rows, so that a GPU has many loads in flight.
LAMINA_CELL void scoreDivergence(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int band) {
    const int first = band * WAVE_WATCHED_ROWS;
    Real sum = splat(0);
    for (int j = first; j < first + WAVE_WATCHED_ROWS; ++j)
        sum = sum + magnitude(load(m + a->surface + cellAt(a, i, j < a->ny ? j : a->ny)));
    if (a->nonlinear || anyOf(exceeds(sum, splat(a->divergenceLimit))))
        for (int j = first; j < first + WAVE_WATCHED_ROWS && j < a->ny; ++j)
            watchRow(m, a, i, j);
}

/// The sum of a field's magnitudes, from row `first` to `end`.
LAMINA_CELL Real bulkOf(LAMINA_MEMORY m, LAMINA_STAGE a, long field, int i, int first, int end) {
    Real sum = splat(0);
    for (int j = first; j < end; ++j)
        sum = sum + magnitude(load(m + field + cellAt(a, i, j)));
    return sum;
}

/// Takes a row of blocks.
LAMINA_CELL void surveyBlocks(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int band) {
    const long across = (a->nx + WAVE_BLOCK - 1) / WAVE_BLOCK;
    LAMINA_GLOBAL struct BlockSurvey* block =
        (LAMINA_GLOBAL struct BlockSurvey*)(m + a->survey) + band * across + i / WAVE_BLOCK;
    const int first = band * WAVE_BLOCK;
    const int end = first + WAVE_BLOCK < a->ny ? first + WAVE_BLOCK : a->ny;
    for (int j = first; j < end && block->wet == SurveyNo; ++j)
        if (anyOf(load(m + a->depth + cellAt(a, i, j)) > splat(wallDepth(a))))
            block->wet = SurveyYes;
    if (block->waits == SurveyNo && anyOf(bulkOf(m, a, a->arrival, i, first, end) >= splat(INFINITY)))
        block->waits = SurveyYes;
    const long fields[8] = {a->surface,       a->east,  a->north,    a->velocityEast,
                            a->velocityNorth, a->split, a->pressure, a->vertical};
    for (int index = 0; index < 8; ++index)
        if (fields[index] != 0 && block->disturbed == SurveyNo &&
            anyOf(exceeds(bulkOf(m, a, fields[index], i, first, end), splat(0))))
            block->disturbed = SurveyYes;
}
