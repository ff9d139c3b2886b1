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

struct PushedFace {
    Real flux, velocity;
};

/// A nonlinear layer is pushed only where the sea is deep enough for any outflow that this adds.
LAMINA_CELL struct PushedFace pushedFace(LAMINA_MEMORY m, LAMINA_STAGE a, bool nonlinear, long cell, struct Faces f,
                                         Real rise, float stepOverCell) {
    const Real change = splat(-WAVE_GRAVITY * stepOverCell * a->stepsPerSecond) * rise;
    struct PushedFace face = {load(m + f.flux + cell), splat(0)};
    Real here = load(m + a->depth + cell);
    Real next = load(m + a->depth + cell + f.along);
    if (nonlinear) {
        const Real water = waterOf(load(m + a->surface + cell), here);
        const Real nextWater = waterOf(load(m + a->surface + cell + f.along), next);
        here = choose(both(here > splat(0), water + water > here), water, splat(0));
        next = choose(both(next > splat(0), nextWater + nextWater > next), nextWater, splat(0));
        face.velocity = load(m + f.velocity + cell) + ifBothWet(here, next, change);
    }
    face.flux = face.flux + ifBothWet(here, next, splat(0.5F) * (here + next) * change);
    return face;
}

LAMINA_CELL void storeFace(LAMINA_MEMORY m, bool nonlinear, long cell, struct Faces f, struct PushedFace face) {
    store(m + f.flux + cell, face.flux);
    if (nonlinear)
        store(m + f.velocity + cell, face.velocity);
}

/// All is read before anything is written, so that a GPU waits for memory once.
LAMINA_CELL void pushCell(LAMINA_MEMORY m, LAMINA_STAGE a, bool nonlinear, int i, int j) {
    const long cell = cellAt(a, i, j);
    const struct LoadRow row = ((LAMINA_GLOBAL const struct LoadRow*)(m + a->load.weights))[j];
    LAMINA_GLOBAL const float* spread = m + a->load.spread + cellAt(a, i, row.first);
    Real eastRise = splat(0);
    Real northRise = splat(0);
    for (int tap = 0; tap < 4; ++tap, spread += a->pitch) {
        const Real own = load(spread);
        eastRise = mulAdd(splat(row.weights[tap]), load(spread + 1) - own, eastRise);
        northRise = mulAdd(splat(row.rises[tap]), own, northRise);
    }
    northRise = mulAdd(splat(row.rises[4]), load(spread), northRise);
    const struct PushedFace east = pushedFace(m, a, nonlinear, cell, eastFaces(a), eastRise, massRowOf(m, a, j).east);
    const struct PushedFace north = pushedFace(m, a, nonlinear, cell, northFaces(a), northRise, a->stepOverDy);
    storeFace(m, nonlinear, cell, eastFaces(a), east);
    storeFace(m, nonlinear, cell, northFaces(a), north);
}

LAMINA_CELL void pushFlows(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    if (a->nonlinear)
        pushCell(m, a, true, i, j);
    else
        pushCell(m, a, false, i, j);
}

LAMINA_CELL void addTerms(LAMINA_GLOBAL const struct MixTerms* given, LAMINA_GLOBAL const float* column, Real* sums) {
    const struct MixTerms terms = *given;
    sums[0] = mulAdd(splat(terms.weights[0]), load(column + terms.places[0]), sums[0]);
    sums[1] = mulAdd(splat(terms.weights[1]), load(column + terms.places[1]), sums[1]);
    sums[2] = mulAdd(splat(terms.weights[2]), load(column + terms.places[2]), sums[2]);
    sums[3] = mulAdd(splat(terms.weights[3]), load(column + terms.places[3]), sums[3]);
}

/// Long sums go by 32 terms, which a GPU then fetches together.
LAMINA_CELL void mixRows(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    LAMINA_GLOBAL const int* ends = (LAMINA_GLOBAL const int*)(m + a->mix.sums) + y;
    LAMINA_GLOBAL const float* column = m + a->mix.source + x;
    Real sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    LAMINA_GLOBAL const struct MixTerms* terms = (LAMINA_GLOBAL const struct MixTerms*)(m + a->mix.terms) + ends[0];
    int left = ends[1] - ends[0];
    for (; left >= 8; left -= 8)
        for (int index = 0; index < 8; ++index)
            addTerms(terms++, column, sums);
    for (; left > 0; --left)
        addTerms(terms++, column, sums);
    store(m + a->mix.target + (long)y * a->mix.pitch + x, (sums[0] + sums[1]) + (sums[2] + sums[3]));
}
