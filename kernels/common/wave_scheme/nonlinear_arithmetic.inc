// The nonlinear step of one cell, or one vector of cells: Stelling and Duinmeijer's staggered scheme (2003), with
// outflows scaled so that no cell gives more than it holds.

LAMINA_CELL Real nonlinearSurfaceAfter(Real surface, Real east, Real west, Real north, Real south, Real depth,
                                   struct MassRow row) {
    const Real moved =
        surfaceAfter(surface, east, west, north, south, splat(row.east), splat(row.north), splat(row.south));
    // Outflows are limited, so only rounding takes the surface under the ground.
    return choose(depth > splat(WAVE_SOLID), greater(moved, splat(0) - positivePart(depth)), splat(0));
}

/// What counts for the highest level.
LAMINA_CELL Real wetLevel(Real surface, Real depth, float wetDepth) {
    return choose(waterOf(surface, depth) > splat(wetDepth), levelOf(surface, depth), splat(-INFINITY));
}

/// A cell's water, after the mass step.
struct Column {
    Real depth, level, water;
};

LAMINA_CELL struct Column columnOf(Real surface, Real depth) {
    const struct Column column = {depth, levelOf(surface, depth), waterOf(surface, depth)};
    return column;
}

/// If not, flowAfter gives zeros.
LAMINA_CELL bool mayFlow(struct Column here, struct Column next) {
    return anyOf(greater(here.level, next.level) + lesser(here.depth, next.depth) > splat(0));
}

struct Flow {
    Real flux, velocity;
};

/// On the four faces at right angles round a face: the high ones of its two cells, then their low ones.
struct Around {
    Real high, nextHigh, low, nextLow;
};

/// The old flow that a face's step reads.
struct Stencil {
    struct Flow own, behind, ahead;
    Real lowVelocity, highVelocity; ///< On the parallel faces to its sides.
    struct Around crossFlux, crossVelocity;
};

struct FaceWeights {
    float along, low, high; ///< The step over the spacing.
    float coriolis, ownCurvature, crossCurvature;
};

LAMINA_CELL struct FaceWeights eastFaceWeights(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    const struct MassRow mass = massRowOf(m, a, j);
    const struct FaceWeights weights = {.along = mass.east,
                                        .low = mass.south,
                                        .high = mass.north,
                                        .coriolis = 4 * momentumRowOf(m, a, j).coriolisEast,
                                        .ownCurvature = nonlinearRowOf(m, a, j).curvatureEast};
    return weights;
}

LAMINA_CELL struct FaceWeights northFaceWeights(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    const struct NonlinearRow row = nonlinearRowOf(m, a, j);
    const struct FaceWeights weights = {.along = a->stepOverDy,
                                        .low = row.stepOverDxAbove,
                                        .high = row.stepOverDxAbove,
                                        .coriolis = 4 * momentumRowOf(m, a, j).coriolisNorth,
                                        .crossCurvature = row.curvatureNorth};
    return weights;
}

LAMINA_CELL bool hasFriction(LAMINA_STAGE a) {
    return a->drag != 0 || a->uniformDrag > 0;
}

/// The change in a face's velocity, times its depth, from the water that flows in round it with another velocity.
/// Taking that from the fluxes of the mass step conserves momentum, which gives bores their speed. Beyond an open
/// edge the water is at rest; beyond a seam, the edge kernels put its velocity.
LAMINA_CELL Real advection(const struct Stencil* old, struct FaceWeights weights) {
    const Real velocity = old->own.velocity;
    const Real along = mulAdd(positivePart(old->own.flux + old->behind.flux), old->behind.velocity - velocity,
                              negativePart(old->own.flux + old->ahead.flux) * (old->ahead.velocity - velocity));
    const Real fromLow = splat(weights.low / 2) * positivePart(old->crossFlux.low + old->crossFlux.nextLow);
    const Real fromHigh = splat(weights.high / 2) * negativePart(old->crossFlux.high + old->crossFlux.nextHigh);
    return mulAdd(splat(weights.along / 2), along,
                  mulAdd(fromLow, old->lowVelocity - velocity, fromHigh * (old->highVelocity - velocity)));
}

// The Coriolis term that conserves energy. Each cell turns its fluxes over its own depth, and adds that to the velocity
// of its other two faces, so that what one face gains another loses. East faces take the north faces' new fluxes, as in
// the linear step. `nearEdge` may be false where there are no absorbing columns.

LAMINA_CELL Real turnOfFlux(LAMINA_STAGE a, int i, bool nearEdge, Real water, Real fluxes, float weight) {
    const Real fastest = splat(200); // m/s, for two faces. Only a cell that has just run dry gets there.
    const Real turn = splat(weight) * within(fluxes * inverse(greater(water, splat(WAVE_FILM))), fastest);
    return nearEdge ? inOwnColumns(a, i, false, turn) : turn;
}

LAMINA_CELL Real eastwardTurn(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j, bool nearEdge, Real water, Real north, Real south) {
    const struct MassRow row = massRowOf(m, a, j);
    const Real fluxes = mulAdd(splat(row.north * a->dyOverStep), north, splat(row.south * a->dyOverStep) * south);
    return turnOfFlux(a, i, nearEdge, water, fluxes, weightsOf(m, a, j)->coriolis.centre);
}

LAMINA_CELL Real northwardTurn(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j, bool nearEdge, Real water, Real east, Real west) {
    return turnOfFlux(a, i, nearEdge, water, east + west, -weightsOf(m, a, j)->coriolis.centre);
}

/// On the face between two cells. `gain` is as `advection` gives it, and `turns` is the sum of the cells' turns.
LAMINA_CELL Real velocityAfter(LAMINA_STAGE a, struct Column here, struct Column next, const struct Stencil* old,
                               struct FaceWeights weights, Real gain, Real turns, Real drag) {
    const Real water = greater(splat(0.5F) * (here.water + next.water), splat(WAVE_FILM));
    const Real rise = drivingRise(here.level, next.level, here.depth, next.depth, water);
    const Real before = old->own.velocity;
    const struct Around around = old->crossVelocity;
    const Real cross = splat(0.25F) * ((around.high + around.low) + (around.nextHigh + around.nextLow));
    const Real turn = mulAdd(splat(weights.ownCurvature), before,
                             mulAdd(splat(weights.crossCurvature), cross, splat(weights.coriolis)));

    Real velocity = mulAdd(gain, inverse(water), before);
    velocity = mulAdd(turn, cross, negMulAdd(splat(WAVE_GRAVITY * weights.along), rise, velocity));
    if (a->turns)
        velocity = velocity + turns;
    if (hasFriction(a))
        velocity = afterFriction(velocity, safeRoot(mulAdd(before, before, cross * cross)), water, drag);
    // A cell a step. Only a film on a cliff gets there.
    return within(velocity, inverse(splat(weights.along)));
}

LAMINA_CELL Real upwindDepth(Real velocity, struct Column here, struct Column next) {
    return faceDepth(choose(velocity > splat(0), here.level, next.level), here.depth, next.depth);
}

/// Of water that crosses a face so deep.
LAMINA_CELL struct Flow flowAt(Real velocity, Real passing) {
    velocity = choose(passing > splat(0), velocity, splat(0));
    const struct Flow flow = {velocity * passing, velocity};
    return flow;
}

/// Through the face between two cells, before it is limited.
LAMINA_CELL struct Flow flowAfter(LAMINA_STAGE a, struct Column here, struct Column next, const struct Stencil* old,
                                  struct FaceWeights weights, Real turns, Real drag) {
    const Real velocity = velocityAfter(a, here, next, old, weights, advection(old, weights), turns, drag);
    return flowAt(velocity, upwindDepth(velocity, here, next));
}

/// How much of its outflows a cell can supply.
LAMINA_CELL Real supplied(Real water, Real east, Real west, Real north, Real south, struct MassRow row) {
    const Real outflow = mulAdd(splat(row.east), positivePart(east) + negativePart(west),
                                mulAdd(splat(row.north), positivePart(north), splat(row.south) * negativePart(south)));
    const Real held = positivePart(water);
    if (!anyOf(outflow > held))
        return splat(1);
    return choose(outflow > held, held / outflow, splat(1));
}

/// By what the cell upstream can supply.
LAMINA_CELL struct Flow limited(struct Flow wanted, Real suppliedHere, Real suppliedNext) {
    const Real share = choose(wanted.flux > splat(0), suppliedHere, suppliedNext);
    const struct Flow flow = {wanted.flux * share, wanted.velocity * share};
    return flow;
}
