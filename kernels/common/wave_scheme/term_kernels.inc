// The faces' step of a nonlinear layer with dispersion or second-order advection, over every cell or vector of cells.

/// The cell so many places along the flow or across it. Beyond the margin's row, that row is seen again.
LAMINA_CELL long cellAway(LAMINA_STAGE a, int i, int j, long direction, int places) {
    return direction == 1 ? cellAt(a, i + places, j) : cellAt(a, i, storedRow(a, j + places));
}

LAMINA_CELL struct Column columnAt(LAMINA_MEMORY m, LAMINA_STAGE a, long cell) {
    return columnOf(load(m + a->surface + cell), load(m + a->depth + cell));
}

/// The depth of the water that crosses a face between wet cells, up to twice that over the higher ground. A small
/// wave carries its level over the mean of the ground, which treats ebb and flood alike on rough relief. A large one
/// carries its depth, which keeps the energy of thin flows on a slope.
LAMINA_CELL Real secondOrderDepth(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j, struct Faces f, struct Column here,
                                  struct Column next, Real velocity, float stepOverCell) {
    const struct Column before = columnAt(m, a, cellAway(a, i, j, f.along, -1));
    const struct Column after = columnAt(m, a, cellAway(a, i, j, f.along, 2));
    const Real zero = splat(0);
    const Real thin = splat(a->wetDepth);
    const struct Line levels = {{before.level, here.level, next.level, after.level}};
    const struct Line waters = {{before.water, here.water, next.water, after.water}};
    const struct Line wet = {{before.water - thin, here.water - thin, next.water - thin, after.water - thin}};
    const struct Line open = {{before.depth - splat(WAVE_SOLID), wet.at[1], wet.at[2], after.depth - splat(WAVE_SOLID)}};
    const Real level = choose(velocity > zero, here.level, next.level);
    const Real shallower = lesser(here.depth, next.depth);
    const Real ofSmall = mulAdd(splat(0.5F), here.depth + next.depth, level + beyondUpwind(levels, wet, velocity, stepOverCell));
    const Real ofLarge = choose(velocity > zero, here.water, next.water) + beyondUpwind(waters, open, velocity, stepOverCell);
    const Real water = lesser(choose(splat(2) * magnitude(level) < shallower, ofSmall, ofLarge),
                              splat(2) * (greater(here.level, next.level) + shallower));
    return choose(water > splat(WAVE_FILM), water, zero);
}

LAMINA_CELL void stepFaceWithTerms(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j, struct Faces f,
                                   struct FaceWeights weights) {
    const long cell = cellAt(a, i, j);
    const struct Column here = columnAt(m, a, cell);
    const struct Column next = columnAt(m, a, cell + f.along);
    struct Flow after = {splat(0), splat(0)};
    if (mayFlow(here, next)) {
        const struct Stencil old = stencilAt(m, cell, f);
        Real gain = advection(&old, weights);
        if (a->secondOrder) {
            LAMINA_GLOBAL const float* velocity = m + f.velocity;
            const struct FarVelocities far = {
                load(velocity + cellAway(a, i, j, f.along, -2)), load(velocity + cellAway(a, i, j, f.along, 2)),
                load(velocity + cellAway(a, i, j, f.across, -2)), load(velocity + cellAway(a, i, j, f.across, 2))};
            gain = choose(lesser(here.water, next.water) > splat(a->wetDepth),
                          gain + secondOrderAdvection(&old, far, weights), gain);
        }
        if (a->pressure != 0)
            gain = gain + pressurePush(a, here, next, load(m + a->nextPressure + cell),
                                       load(m + a->nextPressure + cell + f.along), weights.along);
        const Real velocity = velocityAfter(a, here, next, &old, weights, gain,
                                            a->turns ? turnsAt(m, a, i, j, f, here, next) : splat(0),
                                            dragAt(m, a, cell, f));
        Real passing = upwindDepth(velocity, here, next);
        if (a->secondOrder)
            passing = choose(lesser(here.water, next.water) > splat(a->wetDepth),
                             secondOrderDepth(m, a, i, j, f, here, next, velocity, weights.along), passing);
        after = flowAt(velocity, passing);
    }
    store(m + f.nextVelocity + cell, after.velocity);
    store(m + f.nextFlux + cell, after.flux);
}

LAMINA_CELL void eastWithTerms(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    stepFaceWithTerms(m, a, i, j, eastFaces(a), eastFaceWeights(m, a, j));
}

LAMINA_CELL void northWithTerms(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    stepFaceWithTerms(m, a, i, j, northFaces(a), northFaceWeights(m, a, j));
}
