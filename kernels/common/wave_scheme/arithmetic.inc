// The arithmetic of one cell, or one vector of cells. It is included once for each number type, after the operations
// that scalar.inc lists. Every rounding is spelt out, so all devices agree.

/// Mass, from the old fluxes through the four faces. Land needs no test: its faces carry nothing.
LAMINA_CELL Real surfaceAfter(Real surface, Real east, Real west, Real north, Real south, Real eastWeight,
                              Real northWeight, Real southWeight) {
    return mulAdd(southWeight, south, negMulAdd(northWeight, north, negMulAdd(eastWeight, east - west, surface)));
}

LAMINA_CELL Real safeRoot(Real value) {
    return quickRoot(greater(value, splat(1e-24F)));
}

LAMINA_CELL Real positivePart(Real value) {
    return greater(value, splat(0));
}

/// The size of a value below zero.
LAMINA_CELL Real negativePart(Real value) {
    return greater(splat(0) - value, splat(0));
}

LAMINA_CELL Real within(Real value, Real limit) {
    return lesser(greater(value, splat(0) - limit), limit);
}

/// The height above still water of a surface as it is stored, and the water under it.
LAMINA_CELL Real levelOf(Real surface, Real depth) {
    return surface + negativePart(depth);
}

LAMINA_CELL Real waterOf(Real surface, Real depth) {
    return surface + positivePart(depth);
}

/// The water at `level` that can pass between two cells. Their mean depth gives waves the right speed; twice the depth
/// over the higher ground takes over at shores and cliffs, and shuts the face when that ground is dry.
LAMINA_CELL Real faceDepth(Real level, Real depth, Real nextDepth) {
    const Real overSill = level + lesser(depth, nextDepth);
    const Real water = lesser(mulAdd(splat(0.5F), depth + nextDepth, level), overSill + overSill);
    return choose(water > splat(WAVE_FILM), water, splat(0));
}

/// The rise in level that drives a face with `water` on it. Where a thin flow falls off a ledge, the drop below the
/// ledge pulls only on what falls, not on the pool that it falls into.
LAMINA_CELL Real drivingRise(Real level, Real nextLevel, Real depth, Real nextDepth, Real water) {
    const Real sill = splat(0) - lesser(depth, nextDepth);
    if (!anyOf(lesser(level, nextLevel) < sill))
        return nextLevel - level;
    const Real falling = splat(4) * positivePart(greater(level, nextLevel) - sill);
    const Real idle = positivePart(splat(1) - falling * inverse(water));
    return mulAdd(idle, positivePart(sill - nextLevel) - positivePart(sill - level), nextLevel - level);
}

/// x^(-4/3) to 1e-4, without the maths libraries, which differ: a guess from the bits, and two steps of Newton's.
LAMINA_CELL Real manningPower(Real x) {
    Real y = withBits(negMulAdd(bitsOf(x), splat(1.0F / 3), splat(1.4199e9F)));
    const Real third = x * splat(1.0F / 3);
    y = y * negMulAdd(third * y, y * y, splat(4.0F / 3));
    y = y * negMulAdd(third * y, y * y, splat(4.0F / 3));
    return (y * y) * (y * y);
}

/// What friction leaves of a velocity. It is implicit, so it never turns a thin flow round.
LAMINA_CELL Real afterFriction(Real velocity, Real speed, Real water, Real drag) {
    return velocity * inverse(mulAdd(drag * speed, manningPower(water), splat(1)));
}

/// COMCOT's numerics count an arrival when this reaches the threshold: the surface has left both still water and where
/// the source put it.
LAMINA_CELL Real disturbance(Real surface, Real rest) {
    return lesser(magnitude(surface), magnitude(surface - rest));
}

/// At least what counts for a nonlinear cell's arrival, without reading more. Dry ground below still water has a
/// surface below zero, which rises through zero as it floods.
LAMINA_CELL Real mayArrive(Real surface, Real depth, float threshold) {
    return choose(depth < splat(2 * threshold), greater(magnitude(surface), waterOf(surface, depth)),
                  magnitude(surface));
}

/// Marks the cells of an arrival field that the wave reaches in this step.
LAMINA_CELL void markArrival(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, long field, Real known, Real surface,
                             Real depth, float threshold) {
    const Real most = a->nonlinear ? mayArrive(surface, depth, threshold) : magnitude(surface);
    if (!anyOf(both(known >= splat(INFINITY), most >= splat(threshold))))
        return;
    Real moved = magnitude(surface);
    Real least = splat(threshold);
    if (a->comcot) {
        moved = disturbance(surface, load(m + a->rest + cell));
    } else {
        least = greater(least, load(m + a->arrivalFloor + cell));
        if (a->nonlinear)
            moved = choose(waterOf(load(m + a->rest + cell), depth) > splat(a->wetDepth), moved,
                           lesser(most, waterOf(surface, depth)));
    }
    store(m + field + cell, choose(moved >= least, lesser(known, splat((float)stepNumber(m, a))), known));
}
