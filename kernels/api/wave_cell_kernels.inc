// Kernels over every cell (i, j), or over a vector of cells from there, which may run on into the margin.
//
// A nonlinear step is floodMass, floodMomentum and floodLimit: Stelling and Duinmeijer's staggered scheme (2003), with
// outflows scaled so that no cell gives more than it holds. Together they move 108 B a cell.

LAMINA_CELL void markArrival(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, long field, Real surface, float threshold) {
    const Real known = load(m + field + cell);
    if (!anyOf(both(known > splat(a->step), magnitude(surface) >= splat(threshold))))
        return;
    const Real moved = disturbance(surface, load(m + a->rest + cell));
    store(m + field + cell, choose(moved >= splat(threshold), lesser(known, splat(a->step)), known));
}

/// Writes only what changes: most maxima stand still.
LAMINA_CELL void raiseRecord(LAMINA_GLOBAL float* record, Real value) {
    const Real known = load(record);
    if (anyOf(value > known))
        store(record, greater(value, known));
}

LAMINA_CELL void floodMass(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const struct MassRow row = massRowOf(m, a, j);
    const Real depth = load(m + a->depth + cell);
    const Real moved = surfaceAfter(load(m + a->surface + cell), load(m + a->east + cell), load(m + a->east + cell - 1),
                                    load(m + a->north + cell), load(m + a->north + cell - a->pitch), splat(row.east),
                                    splat(row.north), splat(row.south));
    // Outflows are limited, so only rounding takes the surface under the ground.
    const Real surface = choose(depth > splat(WAVE_SOLID), greater(moved, splat(0) - positivePart(depth)), splat(0));
    store(m + a->surface + cell, surface);
    raiseRecord(m + a->maxHeight + cell,
                choose(waterOf(surface, depth) > splat(a->wetDepth), levelOf(surface, depth), splat(-INFINITY)));
    markArrival(m, a, cell, a->arrival, surface, a->firstThreshold);
}

/// The east faces or the north faces, so that one function serves both.
struct Faces {
    long along, across; ///< To the next cell.
    long flux, velocity, nextFlux, nextVelocity, crossFlux, crossVelocity;
    float alongWeight, lowWeight, highWeight; ///< The step over the spacing.
    float coriolis, ownCurvature, crossCurvature;
};

/// The change in a face's velocity, times its depth, from the water that flows in round it with another velocity.
/// Taking that from the fluxes of the mass step conserves momentum, which gives bores their speed. Beyond an open
/// edge the water is at rest; beyond a seam, the rim kernels put its velocity.
LAMINA_CELL Real advection(LAMINA_MEMORY m, long cell, struct Faces f, Real velocity) {
    LAMINA_GLOBAL const float* flux = m + f.flux + cell;
    LAMINA_GLOBAL const float* cross = m + f.crossFlux + cell;
    LAMINA_GLOBAL const float* others = m + f.velocity + cell;
    const Real along = mulAdd(positivePart(load(flux) + load(flux - f.along)), load(others - f.along) - velocity,
                              negativePart(load(flux) + load(flux + f.along)) * (load(others + f.along) - velocity));
    const Real low = load(others - f.across) - velocity;
    const Real high = load(others + f.across) - velocity;
    const Real fromLow = positivePart(load(cross - f.across) + load(cross + f.along - f.across));
    const Real fromHigh = negativePart(load(cross) + load(cross + f.along));
    return mulAdd(splat(f.alongWeight / 2), along,
                  mulAdd(splat(f.lowWeight / 2) * fromLow, low, splat(f.highWeight / 2) * fromHigh * high));
}

LAMINA_CELL void stepFace(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, struct Faces f) {
    const Real depth = load(m + a->depth + cell);
    const Real nextDepth = load(m + a->depth + cell + f.along);
    const Real surface = load(m + a->surface + cell);
    const Real nextSurface = load(m + a->surface + cell + f.along);
    const Real level = levelOf(surface, depth);
    const Real nextLevel = levelOf(nextSurface, nextDepth);
    if (!anyOf(greater(level, nextLevel) + lesser(depth, nextDepth) > splat(0))) {
        store(m + f.nextVelocity + cell, splat(0));
        store(m + f.nextFlux + cell, splat(0));
        return;
    }
    const Real water =
        greater(splat(0.5F) * (waterOf(surface, depth) + waterOf(nextSurface, nextDepth)), splat(WAVE_FILM));
    const Real old = load(m + f.velocity + cell);
    LAMINA_GLOBAL const float* around = m + f.crossVelocity + cell;
    const Real cross = splat(0.25F) * ((load(around) + load(around - f.across)) +
                                       (load(around + f.along) + load(around + f.along - f.across)));
    const Real turn = mulAdd(splat(f.ownCurvature), old, mulAdd(splat(f.crossCurvature), cross, splat(f.coriolis)));

    const Real rise = drivingRise(level, nextLevel, depth, nextDepth, water);
    Real velocity = old + advection(m, cell, f, old) / water;
    velocity = mulAdd(turn, cross, negMulAdd(splat(WAVE_GRAVITY * f.alongWeight), rise, velocity));
    if (a->drag != 0 || a->uniformDrag > 0) {
        const Real drag = a->drag != 0 ? splat(0.5F) * (load(m + a->drag + cell) + load(m + a->drag + cell + f.along))
                                       : splat(a->uniformDrag);
        velocity = afterFriction(velocity, root(mulAdd(old, old, cross * cross)), water, drag);
    }
    // A cell a step. Only a film on a cliff gets there.
    velocity = within(velocity, splat(1 / f.alongWeight));
    const Real passing = faceDepth(choose(velocity > splat(0), level, nextLevel), depth, nextDepth);
    velocity = choose(passing > splat(0), velocity, splat(0));
    store(m + f.nextVelocity + cell, velocity);
    store(m + f.nextFlux + cell, velocity * passing);
}

LAMINA_CELL void floodMomentum(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const struct MassRow mass = massRowOf(m, a, j);
    const struct MomentumRow momentum = momentumRowOf(m, a, j);
    const struct FloodRow row = floodRowOf(m, a, j);
    const struct Faces east = {.along = 1,
                               .across = a->pitch,
                               .flux = a->east,
                               .velocity = a->velocityEast,
                               .nextFlux = a->nextEast,
                               .nextVelocity = a->nextVelocityEast,
                               .crossFlux = a->north,
                               .crossVelocity = a->velocityNorth,
                               .alongWeight = mass.east,
                               .lowWeight = mass.south,
                               .highWeight = mass.north,
                               .coriolis = 4 * momentum.coriolisEast,
                               .ownCurvature = row.curvatureEast};
    const struct Faces north = {.along = a->pitch,
                                .across = 1,
                                .flux = a->north,
                                .velocity = a->velocityNorth,
                                .nextFlux = a->nextNorth,
                                .nextVelocity = a->nextVelocityNorth,
                                .crossFlux = a->east,
                                .crossVelocity = a->velocityEast,
                                .alongWeight = a->stepOverDy,
                                .lowWeight = row.stepOverDxAbove,
                                .highWeight = row.stepOverDxAbove,
                                .coriolis = 4 * momentum.coriolisNorth,
                                .crossCurvature = row.curvatureNorth};
    stepFace(m, a, cellAt(a, i, j), east);
    stepFace(m, a, cellAt(a, i, j), north);
}

/// How much of its outflows a cell can supply.
LAMINA_CELL Real supplied(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, struct MassRow row) {
    LAMINA_GLOBAL const float* east = m + a->nextEast + cell;
    LAMINA_GLOBAL const float* north = m + a->nextNorth + cell;
    const Real outflow = mulAdd(
        splat(row.east), positivePart(load(east)) + negativePart(load(east - 1)),
        mulAdd(splat(row.north), positivePart(load(north)), splat(row.south) * negativePart(load(north - a->pitch))));
    const Real water = positivePart(waterOf(load(m + a->surface + cell), load(m + a->depth + cell)));
    return anyOf(outflow > water) ? choose(outflow > water, water / outflow, splat(1)) : splat(1);
}

LAMINA_CELL void floodLimit(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const struct MassRow row = massRowOf(m, a, j);
    const Real east = load(m + a->nextEast + cell);
    const Real north = load(m + a->nextNorth + cell);
    const Real own = supplied(m, a, cell, row);
    const Real eastShare = choose(east > splat(0), own, supplied(m, a, cell + 1, row));
    const Real northShare = choose(north > splat(0), own, supplied(m, a, cell + a->pitch, massRowOf(m, a, j + 1)));
    const Real velocityEast = load(m + a->nextVelocityEast + cell);
    const Real velocityNorth = load(m + a->nextVelocityNorth + cell);
    store(m + a->east + cell, east * eastShare);
    store(m + a->north + cell, north * northShare);
    store(m + a->velocityEast + cell, velocityEast * eastShare);
    store(m + a->velocityNorth + cell, velocityNorth * northShare);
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
    for (int index = 1; index < a->thresholdCount; ++index)
        markArrival(m, a, cell, a->arrival + index * a->fieldSize, surface, m[a->thresholds + index]);
    if (a->minHeight != 0)
        store(m + a->minHeight + cell, lesser(levelOf(surface, depth), load(m + a->minHeight + cell)));
    const Real water = choose(waterOf(surface, depth) > splat(a->wetDepth), waterOf(surface, depth), splat(0));
    if (!anyOf(water > splat(0)))
        return;
    if (a->maxDepth != 0)
        raiseRecord(m + a->maxDepth + cell, water);
    if (a->floodSteps != 0 && anyOf(depth <= splat(0)))
        store(m + a->floodSteps + cell,
              load(m + a->floodSteps + cell) + choose(both(water > splat(0), depth <= splat(0)), splat(1), splat(0)));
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
LAMINA_CELL Real runawayScore(Real surface, Real depth, Real rest, float limit, float deepest) {
    return greater(waterOf(surface, depth) / splat(deepest), magnitude(surface - rest) / splat(limit));
}

LAMINA_CELL void watchRow(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const Real surface = load(m + a->surface + cell);
    const Real score = a->nonlinear ? runawayScore(surface, load(m + a->depth + cell), load(m + a->rest + cell),
                                                   a->runawayLimit, floodRowOf(m, a, j).deepest)
                                    : magnitude(surface) / splat(a->runawayLimit);
    if (anyOf(exceeds(score, splat(1))) &&
        anyOf(both(exceeds(score, splat(1)), load(m + a->depth + cell) > splat(wallDepth(a)))))
        m[a->alarm] = 1;
}

/// Takes WAVE_WATCHED_ROWS rows, so that a GPU has many loads in flight.
LAMINA_CELL void watchCells(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int band) {
    const int first = band * WAVE_WATCHED_ROWS;
    Real sum = splat(0);
    for (int j = first; j < first + WAVE_WATCHED_ROWS; ++j)
        sum = sum + magnitude(load(m + a->surface + cellAt(a, i, j < a->ny ? j : a->ny)));
    if (a->nonlinear || anyOf(exceeds(sum, splat(a->runawayLimit))))
        for (int j = first; j < first + WAVE_WATCHED_ROWS && j < a->ny; ++j)
            watchRow(m, a, i, j);
}
