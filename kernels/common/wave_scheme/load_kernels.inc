// A load on the sea, such as the air's pressure, pushes the flows down its slope. It comes as an impulse, on a coarse
// map that is interpolated by cubics: first along its rows, and then, by pushFlows, between those.

/// Catmull and Rom's weights of the four values from `first` on.
struct Cubic {
    int first;
    float weights[4];
};

/// Places that lack four values take the nearest that has them, unless the values repeat.
LAMINA_CELL struct Cubic cubicAt(float place, int count, bool repeats) {
    const float last = (float)(count - 2);
    const float kept = repeats ? place + (float)count : place < 1 ? 1 : place > last ? last : place;
    const int whole = (int)kept - (!repeats && kept == last ? 1 : 0);
    const float t = kept - (float)whole;
    const float s = 1 - t;
    const struct Cubic cubic = {
        whole - 1, {-0.5F * t * s * s, s * (1 + t * (1 - 1.5F * t)), t * (1 + s * (1 - 1.5F * s)), -0.5F * s * t * t}};
    return cubic;
}

/// The nearest place within a layer's open sides, which are -1 where it has none.
LAMINA_CELL int withinOpen(int place, int first, int last) {
    return first >= 0 && place < first ? first : last >= 0 && place > last ? last : place;
}

/// A load does not change away from an open side.
LAMINA_CELL struct Cubic cubicOfRow(LAMINA_STAGE a, int j) {
    const int row = withinOpen(j, a->openSouth, a->openNorth) + a->load.rowShift;
    return cubicAt((float)row * a->load.rowStep + a->load.rowOrigin, a->load.rows, false);
}

LAMINA_CELL struct Cubic cubicOfColumn(LAMINA_STAGE a, int i) {
    const int column = withinOpen(i, a->openWest, a->openEast) - a->window.i;
    return cubicAt((float)column * a->load.columnStep + a->load.columnOrigin, a->load.columns, a->load.repeats != 0);
}

/// In row `j`, at column `i` and those after it.
LAMINA_CELL Real loadAt(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const struct LoadTask task = a->load;
    const struct Cubic cubic = cubicOfRow(a, j);
    LAMINA_GLOBAL const float* rows = m + task.spread + cellAt(a, i, cubic.first - task.firstRow);
    Real sum = splat(0);
    for (long tap = 0; tap < 4; ++tap)
        sum = mulAdd(splat(cubic.weights[tap]), load(rows + tap * a->pitch), sum);
    return sum;
}

/// A nonlinear layer is pushed only where the sea is deep enough for any outflow that this adds.
LAMINA_CELL void pushFace(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, struct Faces f, Real rise, float stepOverCell) {
    const Real change = splat(-WAVE_GRAVITY * stepOverCell * a->stepsPerSecond) * rise;
    Real here = load(m + a->depth + cell);
    Real next = load(m + a->depth + cell + f.along);
    if (a->nonlinear) {
        const Real water = waterOf(load(m + a->surface + cell), here);
        const Real nextWater = waterOf(load(m + a->surface + cell + f.along), next);
        here = choose(both(here > splat(0), water + water > here), water, splat(0));
        next = choose(both(next > splat(0), nextWater + nextWater > next), nextWater, splat(0));
        store(m + f.velocity + cell, load(m + f.velocity + cell) + ifBothWet(here, next, change));
    }
    store(m + f.flux + cell, load(m + f.flux + cell) + ifBothWet(here, next, splat(0.5F) * (here + next) * change));
}

LAMINA_CELL void pushFlows(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    if (!anyOf(load(m + a->depth + cell) > splat(0)))
        return;
    const Real own = loadAt(m, a, i, j);
    pushFace(m, a, cell, eastFaces(a), loadAt(m, a, i + 1, j) - own, massRowOf(m, a, j).east);
    pushFace(m, a, cell, northFaces(a), loadAt(m, a, i, j + 1) - own, a->stepOverDy);
}

LAMINA_CELL void mixRows(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    LAMINA_GLOBAL const int* ends = (LAMINA_GLOBAL const int*)(m + a->mix.sums) + y;
    LAMINA_GLOBAL const float* column = m + a->mix.source + x;
    Real sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    for (int index = ends[0], end = ends[1]; index < end; ++index) {
        LAMINA_GLOBAL const struct MixTerms* terms = (LAMINA_GLOBAL const struct MixTerms*)(m + a->mix.terms) + index;
        for (int tap = 0; tap < 4; ++tap)
            sums[tap] = mulAdd(splat(terms->weights[tap]), load(column + terms->places[tap]), sums[tap]);
    }
    store(m + a->mix.target + (long)y * a->mix.pitch + x, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}
