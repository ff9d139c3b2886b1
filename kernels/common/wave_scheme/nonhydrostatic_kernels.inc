// Dispersion on a nonlinear layer: one layer of non-hydrostatic pressure p, with the mean vertical velocity w.
// The water is given a speed of sound, as high as the step allows, in place of the constraint that ties w to the
// spreading of the flow (after Escalante, Dumbser and Castro 2019). So nothing is iterated.

/// The ground's rise over a metre towards the next cell. Cliffs count as slopes of one in one, and shores as level.
LAMINA_CELL Real groundSlope(Real depth, Real nextDepth, float perMetre) {
    return ifBothWet(depth, nextDepth, within(splat(perMetre) * (depth - nextDepth), splat(1)));
}

/// Sums and extremes over a cell's four sides.
struct Surroundings {
    Real spreading;          ///< The velocity's divergence, times the step.
    Real climbing;           ///< The velocity up the ground.
    Real pressure, vertical; ///< What flows in over a step, less what it replaces.
    Real breaking, thinnest, steepest;
};

/// `side` is as Side.
LAMINA_CELL void addSide(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, struct MassRow row, int side,
                         struct Surroundings* sums) {
    const long along = side < 2 ? 1 : a->pitch;
    const long next = side % 2 == 0 ? cell - along : cell + along;
    const Real velocity = load(m + (side < 2 ? a->velocityEast : a->velocityNorth) + (side % 2 == 0 ? next : cell));
    const Real outward = side % 2 == 0 ? splat(0) - velocity : velocity;
    const Real weight = splat(side < 2 ? row.east : side == 2 ? row.south : row.north);
    const Real depth = load(m + a->depth + next);
    const Real slope =
        groundSlope(load(m + a->depth + cell), depth, (side < 2 ? row.east : a->stepOverDy) * a->stepsPerSecond);
    const Real inflow = weight * negativePart(outward);
    sums->spreading = mulAdd(weight, outward, sums->spreading);
    sums->climbing = mulAdd(splat(0.5F) * outward, slope, sums->climbing);
    sums->pressure = mulAdd(inflow, load(m + a->pressure + next) - load(m + a->pressure + cell), sums->pressure);
    // At second order, by Lax and Wendroff. It needs no limiter, since w stays close to what the flow dictates.
    const Real crossed = weight * outward;
    const Real share = a->secondOrder ? splat(0.5F) * crossed * (crossed - splat(1)) : inflow;
    sums->vertical = mulAdd(share, load(m + a->vertical + next) - load(m + a->vertical + cell), sums->vertical);
    sums->breaking = greater(load(m + a->breaking + next), sums->breaking);
    sums->thinnest = choose(depth > splat(WAVE_SOLID),
                            lesser(waterOf(load(m + a->surface + next), depth), sums->thinnest), sums->thinnest);
    sums->steepest = greater(magnitude(slope), sums->steepest);
}

/// The seconds for which a cell is still to break. It starts when the surface rises too fast for the waves' speed, and
/// more readily where breaking is under way.
LAMINA_CELL Real breakingAfter(LAMINA_STAGE a, Real before, Real nearby, Real rise, Real water) {
    const Real speed = safeRoot(splat(WAVE_GRAVITY) * water);
    const Real fastest = choose(greater(before, nearby) > splat(0), splat(0.15F), splat(0.6F)) * speed;
    return choose(rise * splat(a->stepsPerSecond) > fastest, splat(5 / WAVE_GRAVITY) * speed,
                  positivePart(before - splat(a->stepSeconds)));
}

/// The square of the speed of sound, over the depth: twice the waves' speed, or less if that is not stable.
LAMINA_CELL Real soundOverDepth(LAMINA_STAGE a, struct MassRow row, Real water, const struct Surroundings* around) {
    const Real tilt = splat(0.75F) * around->steepest;
    const Real east = mulAdd(water, splat(row.east * a->stepsPerSecond), tilt);
    const Real north = mulAdd(water, splat(a->stepOverDy * a->stepsPerSecond), tilt);
    const Real stiffness = mulAdd(splat(8) * water * inverse(water + positivePart(around->thinnest)),
                                  mulAdd(east, east, north * north), splat(3));
    const float crossing = 4 * WAVE_GRAVITY * (row.east * row.east + a->stepOverDy * a->stepOverDy);
    const Real spare = positivePart(negMulAdd(splat(crossing), water, splat(3.24F)));
    return lesser(splat(4 * WAVE_GRAVITY),
                  splat(a->stepsPerSecond * a->stepsPerSecond) * spare * water * inverse(stiffness));
}

/// Between the mass step and the faces', into the next time level. Where waves break, beside dry ground, and where the
/// wave is nearly as high as the sea is deep, the flow is hydrostatic and w follows it.
LAMINA_CELL void stepPressure(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    const Real depth = load(m + a->depth + cell);
    const Real surface = load(m + a->surface + cell);
    const Real water = greater(waterOf(surface, depth), splat(WAVE_FILM));
    const Real wet = choose(both(water > splat(a->wetDepth), depth > splat(0)), splat(1), splat(0));
    Real pressure = splat(0);
    Real vertical = splat(0);
    Real breaking = splat(0);
    if (anyOf(wet > splat(0))) {
        const struct MassRow row = massRowOf(m, a, j);
        struct Surroundings around = {splat(0), splat(0), splat(0), splat(0), splat(0), water, splat(0)};
        addSide(m, a, cell, row, 0, &around);
        addSide(m, a, cell, row, 1, &around);
        addSide(m, a, cell, row, 2, &around);
        addSide(m, a, cell, row, 3, &around);
        const Real rise =
            surfaceAfter(splat(0), load(m + a->east + cell), load(m + a->east + cell - 1), load(m + a->north + cell),
                         load(m + a->north + cell - a->pitch), splat(row.east), splat(row.north), splat(row.south));
        breaking = breakingAfter(a, load(m + a->breaking + cell), around.breaking, rise, water);
        const Real tied =
            negMulAdd(splat(0.5F * a->stepsPerSecond) * water, around.spreading, splat(0.75F) * around.climbing);
        // Both are carried before either acts on the other, or else a current would make them swing ever wider.
        const Real before = load(m + a->vertical + cell) + around.vertical;
        pressure = negMulAdd(splat(2 * a->stepSeconds) * soundOverDepth(a, row, water, &around), before - tied,
                             load(m + a->pressure + cell) + around.pressure);
        vertical = mulAdd(splat(1.5F * a->stepSeconds) * pressure, inverse(water), before);

        Real disperses = stepNumber(m, a) > 1 ? wet * load(m + a->pressureWeight + cell) : splat(0);
        disperses = choose(both(around.thinnest > splat(a->wetDepth), surface < splat(0.8F) * depth), disperses, splat(0));
        disperses = choose(breaking > splat(0), splat(0), disperses);
        pressure = choose(disperses > splat(0), pressure, splat(0));
        vertical = choose(disperses > splat(0), vertical, choose(wet > splat(0), tied, splat(0)));
        breaking = choose(wet > splat(0), breaking, splat(0));
    }
    store(m + a->nextPressure + cell, pressure);
    store(m + a->nextVertical + cell, vertical);
    store(m + a->nextBreaking + cell, breaking);
}

/// Since the rest of a plain step is in place.
LAMINA_CELL void keepPressure(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    store(m + a->pressure + cell, load(m + a->nextPressure + cell));
    store(m + a->vertical + cell, load(m + a->nextVertical + cell));
    store(m + a->breaking + cell, load(m + a->nextBreaking + cell));
}

/// What the pressure adds to a face's velocity in a step, times the face's depth.
LAMINA_CELL Real pressurePush(LAMINA_STAGE a, struct Column here, struct Column next, Real pressure, Real nextPressure,
                              float stepOverCell) {
    const Real slope = groundSlope(here.depth, next.depth, stepOverCell * a->stepsPerSecond);
    return negMulAdd(splat(0.75F * a->stepSeconds) * slope, pressure + nextPressure,
                     splat(stepOverCell) * negMulAdd(next.water, nextPressure, here.water * pressure));
}
