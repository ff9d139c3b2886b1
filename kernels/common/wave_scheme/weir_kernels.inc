// Flow over crests that are narrower than the cells. It only ever reduces a flux, so depths stay positive.

/// The depth at which water passes a part of a crest: critical, unless the water beyond drowns it.
LAMINA_CELL float depthOverCrest(float crest, float energy, float levelBeyond) {
    return greater(2 * positivePart(energy - crest) / 3, levelBeyond - crest);
}

/// The most that passes a broad crest: 0.385 H sqrt(2 g H).
LAMINA_CELL float criticalFlux(float crest, float energy) {
    const float depth = 2 * positivePart(energy - crest) / 3;
    return depth * root(WAVE_GRAVITY * depth);
}

/// The share of a flow, `passing` deep, that gets over a crest whose heights are above `ground`. A drowned crest takes
/// only the energy that the flow loses as it widens again (Borda and Carnot), so a low one does next to nothing.
LAMINA_CELL float weirShare(struct CrestProfile crest, float ground, struct Column from, struct Column to, float speed,
                            float passing, float stepOverCell) {
    const float sill = ground + crest.sill;
    const float top = ground + crest.top;
    if (!(from.level - sill > WAVE_FILM && speed * passing > 0))
        return 0;
    // The speed of approach is without what this step's fall over the crest has added.
    const float water = greater(0.5F * (from.water + to.water), WAVE_FILM);
    const float fall = negativePart(drivingRise(from.level, to.level, from.depth, to.depth, water));
    const float approach =
        positivePart(speed - WAVE_GRAVITY * stepOverCell * fall) * passing / greater(passing, from.water);
    const float energy = from.level + approach * approach / (2 * WAVE_GRAVITY);
    // Only a crest that is high against the flow turns it to cross at right angles.
    const float height = positivePart(sill + lesser(from.depth, to.depth));
    const float length = 1 - (1 - crest.length) * lesser(height / (energy - sill), 1);
    const float low = length * crest.gap;
    const float high = length - low;
    const float section = low * depthOverCrest(sill, energy, to.level) + high * depthOverCrest(top, energy, to.level);
    const float narrowing = positivePart(passing / section - 1);
    const float afterLoss = 2 / (1 + root(1 + 2 * narrowing * narrowing * stepOverCell * speed));
    const float most = low * criticalFlux(sill, energy) + high * criticalFlux(top, energy);
    return most < afterLoss * speed * passing ? most / (speed * passing) : afterLoss;
}

/// After a nonlinear step. A thread for each crest between two cells.
LAMINA_CELL void limitCrests(LAMINA_MEMORY m, LAMINA_STAGE a, int index, int unused) {
    (void)unused;
    const struct CrestFace face = ((LAMINA_GLOBAL const struct CrestFace*)(m + a->crests))[index];
    const long cell = cellAt(a, face.i, face.j);
    LAMINA_GLOBAL float* flux = m + (face.north ? a->north : a->east) + cell;
    if (*flux == 0)
        return;
    LAMINA_GLOBAL float* velocity = m + (face.north ? a->velocityNorth : a->velocityEast) + cell;
    const long next = cell + (face.north ? a->pitch : 1);
    const long from = *flux > 0 ? cell : next;
    const long to = *flux > 0 ? next : cell;
    const float speed = greater(magnitude(*velocity), 1e-20F);
    const float share = weirShare(face.profile, -m[a->depth + cell], columnOf(m[a->surface + from], m[a->depth + from]),
                                  columnOf(m[a->surface + to], m[a->depth + to]), speed, magnitude(*flux) / speed,
                                  face.north ? a->stepOverDy : massRowOf(m, a, face.j).east);
    *flux = share > 0 ? *flux * share : 0;
    *velocity = share > 0 ? *velocity * share : 0;
}

/// Keeps the damping of short waves from moving water through a crest, unless that is well drowned. A thread for each.
LAMINA_CELL void undampCrests(LAMINA_MEMORY m, LAMINA_STAGE a, int index, int unused) {
    (void)unused;
    const struct CrestFace face = ((LAMINA_GLOBAL const struct CrestFace*)(m + a->crests))[index];
    const long cell = cellAt(a, face.i, face.j);
    const long next = cell + (face.north ? a->pitch : 1);
    const float shallower = lesser(m[a->depth + cell], m[a->depth + next]);
    if (shallower > 0 && face.profile.sill - m[a->depth + cell] > -0.5F * shallower)
        m[a->damping + cell] = m[a->damping + next] = 0;
}

/// What passes of a flux into a nest, `passing` deep, through its outer face number `face`.
LAMINA_CELL float overSeamCrest(LAMINA_MEMORY m, LAMINA_STAGE a, int face, struct Column outside, struct Column inside,
                                float flux, float passing, float stepOverCell) {
    if (a->seamCrests == 0)
        return flux;
    const struct CrestProfile crest = ((LAMINA_GLOBAL const struct CrestProfile*)(m + a->seamCrests))[face];
    if (crest.length == 0)
        return flux;
    const float speed = magnitude(flux) / greater(passing, WAVE_FILM);
    return flux * (flux > 0 ? weirShare(crest, -inside.depth, outside, inside, speed, passing, stepOverCell)
                            : weirShare(crest, -inside.depth, inside, outside, speed, passing, stepOverCell));
}
