// Kernels round the edge of a window, which set the fluxes through its outer faces before a step. The step itself takes
// those faces for walls: its mass equation uses what it finds there, and its momentum equation clears them.

/// A cell just inside the edge, and its face on the edge.
struct EdgeCell {
    int side; ///< As Side.
    int i, j;
    long cell, face;
    long inward, along; ///< To the next cell.
    float sign;         ///< Of a flux inwards.
    long flux, velocity;
    long crossFlux, crossVelocity; ///< The fields along the edge.
};

/// `index` runs along the west, east, south and north sides in turn.
LAMINA_CELL struct EdgeCell edgeCellAt(LAMINA_STAGE a, struct Window window, int index) {
    const bool westOrEast = index < 2 * window.ny;
    const int length = westOrEast ? window.ny : window.nx;
    const int place = westOrEast ? index : index - 2 * window.ny;
    const bool first = place < length;
    const int position = first ? place : place - length;
    const long normal = westOrEast ? 1 : a->pitch;
    struct EdgeCell edgeCell;
    edgeCell.side = (westOrEast ? 0 : 2) + (first ? 0 : 1);
    edgeCell.i = window.i + (!westOrEast ? position : first ? 0 : window.nx - 1);
    edgeCell.j = window.j + (westOrEast ? position : first ? 0 : window.ny - 1);
    edgeCell.cell = cellAt(a, edgeCell.i, edgeCell.j);
    edgeCell.face = first ? edgeCell.cell - normal : edgeCell.cell;
    edgeCell.inward = first ? normal : -normal;
    edgeCell.along = westOrEast ? a->pitch : 1;
    edgeCell.sign = first ? 1.0F : -1.0F;
    edgeCell.flux = westOrEast ? a->east : a->north;
    edgeCell.velocity = westOrEast ? a->velocityEast : a->velocityNorth;
    edgeCell.crossFlux = westOrEast ? a->north : a->east;
    edgeCell.crossVelocity = westOrEast ? a->velocityNorth : a->velocityEast;
    return edgeCell;
}

LAMINA_CELL float levelAt(LAMINA_MEMORY m, LAMINA_STAGE a, long cell) {
    return levelOf(m[a->surface + cell], m[a->depth + cell]);
}

LAMINA_CELL float waterAt(LAMINA_MEMORY m, LAMINA_STAGE a, long cell) {
    return positivePart(waterOf(m[a->surface + cell], m[a->depth + cell]));
}

/// Below still water, and not dry as the sources alone leave it.
LAMINA_CELL bool isSea(LAMINA_MEMORY m, LAMINA_STAGE a, long cell) {
    const float depth = m[a->depth + cell];
    return depth > 0 && (a->comcot || !a->nonlinear || m[a->rest + cell] + depth > lesser(a->wetDepth, 0.5F * depth));
}

/// Of the flux through one side of a cell, in its mass equation.
LAMINA_CELL float sideWeight(struct MassRow row, int side) {
    return side < 2 ? row.east : side == 2 ? row.south : row.north;
}

/// The metres that a cell is about to lose through the faces that it shares with other cells, each at least `least`.
LAMINA_CELL float innerLoss(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j, float least) {
    const long cell = cellAt(a, i, j);
    const struct MassRow row = massRowOf(m, a, j);
    const float east = i < a->nx - 1 ? greater(m[a->east + cell], least) : 0;
    const float west = i > 0 ? greater(-m[a->east + cell - 1], least) : 0;
    const float north = j < a->ny - 1 ? greater(m[a->north + cell], least) : 0;
    const float south = j > 0 ? greater(-m[a->north + cell - a->pitch], least) : 0;
    return row.east * (east + west) + row.north * north + row.south * south;
}

/// The largest flux out through the edge that a nonlinear edge cell can still supply. A corner has two such faces.
LAMINA_CELL float spareFlux(LAMINA_MEMORY m, LAMINA_STAGE a, struct EdgeCell edgeCell) {
    if (!a->nonlinear)
        return INFINITY;
    const float spare = waterAt(m, a, edgeCell.cell) - innerLoss(m, a, edgeCell.i, edgeCell.j, 0);
    const bool corner = (edgeCell.i == 0 || edgeCell.i == a->nx - 1) && (edgeCell.j == 0 || edgeCell.j == a->ny - 1);
    return positivePart(spare) * (corner ? 0.5F : 1) / sideWeight(massRowOf(m, a, edgeCell.j), edgeCell.side);
}

/// Inwards, on a face parallel to the edge's. A linear layer keeps none, and takes it from the flux and a cell's depth.
LAMINA_CELL float velocityOn(LAMINA_MEMORY m, LAMINA_STAGE a, struct EdgeCell edgeCell, long face, float depth) {
    return edgeCell.sign * (a->nonlinear ? m[edgeCell.velocity + face] : m[edgeCell.flux + face] / greater(depth, WAVE_FILM));
}

/// True if the next face along the edge is round the corner, and so another thread's.
LAMINA_CELL bool endsSide(struct Window window, struct EdgeCell edgeCell) {
    return edgeCell.side < 2 ? edgeCell.j == window.j + window.ny - 1 : edgeCell.i == window.i + window.nx - 1;
}

/// Along the edge, on a cell's next face.
LAMINA_CELL float driftOf(LAMINA_MEMORY m, LAMINA_STAGE a, struct EdgeCell edgeCell, long cell) {
    return a->nonlinear ? m[edgeCell.crossVelocity + cell]
                        : m[edgeCell.crossFlux + cell] / greater(m[a->depth + cell], WAVE_FILM);
}

LAMINA_CELL void setInflow(LAMINA_MEMORY m, LAMINA_STAGE a, struct EdgeCell edgeCell, float flux, float velocity) {
    m[edgeCell.flux + edgeCell.face] = edgeCell.sign * flux;
    if (a->nonlinear)
        m[edgeCell.velocity + edgeCell.face] = edgeCell.sign * velocity;
}

LAMINA_CELL int edgeKindOf(LAMINA_STAGE a, int side) {
    return a->edge.kinds >> 2 * side & 3;
}

LAMINA_CELL bool isAbsorbing(LAMINA_MEMORY m, LAMINA_STAGE a, struct EdgeCell edgeCell) {
    return weightsOf(m, a, edgeCell.j)->absorbing.loss + m[a->columnLosses + edgeCell.i] > 0;
}

/// The flux that lets outgoing waves leave, and a wave of height `incoming` enter: from the Riemann invariants.
LAMINA_CELL float radiatedFlux(LAMINA_MEMORY m, LAMINA_STAGE a, struct EdgeCell edgeCell, float incoming, float weight) {
    const float surface = m[a->surface + edgeCell.cell];
    const float depth = m[a->depth + edgeCell.cell];
    const float water = a->nonlinear ? waterAt(m, a, edgeCell.cell) : depth;
    const float speed = root(WAVE_GRAVITY * water);
    if (!isSea(m, a, edgeCell.cell))
        return water * speed; // Off the edge of the land, as over a weir.
    const float still = root(WAVE_GRAVITY * depth);
    const float entering = a->nonlinear ? root(WAVE_GRAVITY * positivePart(depth + incoming)) : still;
    const float centre = 2 * WAVE_GRAVITY * water * (surface / (speed + still) - 2 * incoming / (entering + still));
    // That holds at the cell's centre, in mid-step, as on a linear layer's open edge. Carrying it on to the face is for
    // small waves only.
    const float smallness = a->nonlinear ? positivePart(1 - 4 * magnitude(surface) / depth) : 1;
    const float inner = -edgeCell.sign * m[edgeCell.flux + edgeCell.face + edgeCell.inward];
    const int position = edgeCell.side < 2 ? edgeCell.j : edgeCell.i;
    const int last = (edgeCell.side < 2 ? a->ny : a->nx) - 1;
    const int other = (edgeCell.side < 2 ? 2 : 0) + (position == 0 ? 0 : 1);
    const bool openCorner = (position == 0 || position == last) && edgeKindOf(a, other) != EdgeClosed;
    // What comes sideways into an absorbing cell does not stay there.
    const float sideways = openCorner || isAbsorbing(m, a, edgeCell) ? 0 : innerLoss(m, a, edgeCell.i, edgeCell.j, -INFINITY) + weight * inner;
    const float leaving = speed * (openCorner ? weight + sideWeight(massRowOf(m, a, edgeCell.j), other) : weight);
    const float face = inner + (2 * (centre - inner) - speed * sideways) / (1 + leaving);
    return centre + smallness * (face - centre);
}

/// Leaves an absorbing cell nothing to absorb in this step. To take from a level that is held would feed it energy.
LAMINA_CELL void holdAbsorbingCell(LAMINA_MEMORY m, LAMINA_STAGE a, struct EdgeCell edgeCell) {
    const struct RowWeights row = *weightsOf(m, a, edgeCell.j);
    LAMINA_GLOBAL const float* north = m + a->north + edgeCell.cell;
    LAMINA_GLOBAL const float* east = m + a->east + edgeCell.cell;
    const struct Inflow inflow = inflowOf(east[0], east[-1], north[0], north[-a->pitch], row.mass);
    const float part = row.absorbing.loss > 0 ? a->absorbingLead * inflow.alongRow
                                              : negMulAdd(a->absorbingLead, inflow.alongColumn, a->edge.level);
    m[a->split + edgeCell.cell] = part - inflow.alongColumn;
}

/// Wave makers, and COMCOT's open edges of a nonlinear layer. A thread for each cell of the window's edge.
LAMINA_CELL void driveEdge(LAMINA_MEMORY m, LAMINA_STAGE a, int index, int unused) {
    (void)unused;
    const struct EdgeCell edgeCell = edgeCellAt(a, a->window, index);
    const int kind = edgeKindOf(a, edgeCell.side);
    const float depth = m[a->depth + edgeCell.cell];
    if (kind == EdgeClosed || depth <= wallDepth(a))
        return;
    const float surface = m[a->surface + edgeCell.cell];
    const float weight = sideWeight(massRowOf(m, a, edgeCell.j), edgeCell.side);
    const bool held = kind == EdgeImposed && isSea(m, a, edgeCell.cell);
    float outflow = held
                        ? (surface - a->edge.level - innerLoss(m, a, edgeCell.i, edgeCell.j, -INFINITY)) / weight
                        : radiatedFlux(m, a, edgeCell, kind == EdgeIncoming ? a->edge.level : 0, weight);
    outflow = lesser(outflow, spareFlux(m, a, edgeCell));
    setInflow(m, a, edgeCell, -outflow, within(-outflow / greater(waterOf(surface, depth), WAVE_FILM), 1 / weight));
    if (held && isAbsorbing(m, a, edgeCell))
        holdAbsorbingCell(m, a, edgeCell);
    const int drain =
        edgeCell.side < 2 ? 2 * a->nx + edgeCell.side * a->ny + edgeCell.j : (edgeCell.side - 2) * a->nx + edgeCell.i;
    addToDrain(m, a, a->drained + drain, weight * outflow);
}

LAMINA_CELL bool holdsWater(LAMINA_MEMORY m, LAMINA_STAGE a, long cell) {
    return a->nonlinear ? waterAt(m, a, cell) > a->wetDepth : m[a->depth + cell] > 0;
}

/// False across a shore or a fall.
LAMINA_CELL bool shareSurface(LAMINA_MEMORY m, LAMINA_STAGE a, long cell, long next) {
    const float shallower = lesser(m[a->depth + cell], m[a->depth + next]);
    return a->nonlinear ? lesser(levelAt(m, a, cell), levelAt(m, a, next)) + shallower > a->wetDepth : shallower > 0;
}

/// In a parent: describes the ring of cells just outside the window. A thread for each.
LAMINA_CELL void offerRing(LAMINA_MEMORY m, LAMINA_STAGE a, int index, int unused) {
    (void)unused;
    const struct EdgeCell edgeCell = edgeCellAt(a, a->window, index);
    const long cell = edgeCell.cell - edgeCell.inward;
    const int i = edgeCell.side < 2 ? edgeCell.i + 2 * edgeCell.side - 1 : edgeCell.i;
    const int j = edgeCell.side < 2 ? edgeCell.j : edgeCell.j + 2 * edgeCell.side - 5;
    if (j < 0 || j >= a->ny)
        return; // It is another strip's.
    LAMINA_GLOBAL struct RingCell* ring = (LAMINA_GLOBAL struct RingCell*)(m + a->seam.ring) + index;
    const float level = levelAt(m, a, cell);
    const float depth = m[a->depth + cell];
    const float loss = innerLoss(m, a, i, j, -INFINITY);
    const bool smooth = shareSurface(m, a, cell, cell - edgeCell.along) && shareSurface(m, a, cell, cell + edgeCell.along);
    if (!a->seam.keepLevels)
        ring->level = level;
    ring->rise = (level - ring->level) - loss;
    ring->slope = smooth ? 0.5F * (levelAt(m, a, cell + edgeCell.along) - levelAt(m, a, cell - edgeCell.along)) : 0;
    ring->depth = depth > wallDepth(a) ? depth : WAVE_SOLID;
    ring->spare = a->nonlinear ? waterAt(m, a, cell) - loss : INFINITY;
    ring->weight = sideWeight(massRowOf(m, a, j), edgeCell.side ^ 1);
    ring->inflow = edgeCell.sign * m[edgeCell.flux + edgeCell.face - edgeCell.inward];
    ring->inflowVelocity = velocityOn(m, a, edgeCell, edgeCell.face - edgeCell.inward, depth);
    ring->drift = 0.5F * (driftOf(m, a, edgeCell, cell) + driftOf(m, a, edgeCell, cell - edgeCell.along));
}

/// The momentum equation between the centres of a ring cell, at `level`, and of one of the nest's edge cells.
LAMINA_CELL float seamVelocityAfter(LAMINA_MEMORY m, LAMINA_STAGE a, struct EdgeCell edgeCell, struct RingCell ring,
                                    float level, float velocity, float stepOverCell) {
    const float depth = m[a->depth + edgeCell.cell];
    const float inner = velocityOn(m, a, edgeCell, edgeCell.face + edgeCell.inward, depth);
    if (stepNumber(m, a) == 1)
        return inner;
    const float weight = stepOverCell * 2 / (float)(1 + a->seam.ratio);
    const float inside = levelAt(m, a, edgeCell.cell);
    if (!a->seam.nonlinear)
        return velocity - WAVE_GRAVITY * weight * (inside - level);
    const float water = greater(0.5F * (positivePart(level + ring.depth) + waterAt(m, a, edgeCell.cell)), WAVE_FILM);
    float next = velocity - WAVE_GRAVITY * weight * drivingRise(level, inside, ring.depth, depth, water);
    if (a->nonlinear && a->seam.parentNonlinear) {
        const float innerFlux = edgeCell.sign * m[edgeCell.flux + edgeCell.face + edgeCell.inward];
        const float fromRing = lesser(0.5F * weight * positivePart(ring.inflow / water + velocity), 1);
        const float fromNest = lesser(0.5F * weight * negativePart(innerFlux / water + velocity), 1);
        next += fromRing * (ring.inflowVelocity - velocity) + fromNest * (inner - velocity);
    } else if ((next > 0) == (a->nonlinear != 0)) {
        // The linear equations carry no kinetic energy, so water that leaves them pays for its speed with its level.
        // Otherwise a current could circle through the two layers, and gain on each round.
        const float drift = a->nonlinear ? ring.drift : endsSide(a->window, edgeCell) ? 0 : driftOf(m, a, edgeCell, edgeCell.cell);
        next -= within(next, 0.5F * weight * (velocity * velocity + drift * drift));
    }
    next = afterFriction(next, magnitude(velocity), water, a->drag != 0 ? m[a->drag + edgeCell.cell] : a->uniformDrag);
    return within(next, 1 / stepOverCell);
}

/// In a nest: steps its outer faces, and with them the parent's ring. A thread for each ring cell.
LAMINA_CELL void driveSeam(LAMINA_MEMORY m, LAMINA_STAGE a, int index, int unused) {
    (void)unused;
    const struct RingCell ring = ((LAMINA_GLOBAL const struct RingCell*)(m + a->seam.ring))[index];
    const float ratio = (float)a->seam.ratio;
    const float substeps = (float)a->seam.substeps;
    LAMINA_GLOBAL struct RingReply* reply = (LAMINA_GLOBAL struct RingReply*)(m + a->seam.reply) + index;
    const float passed = a->seam.substep == 0 ? 0 : reply->flux;
    const float centre = ring.level + ring.rise * ((float)a->seam.substep / substeps) - ring.weight * passed;
    const float mostInflow = positivePart(ring.spare / ring.weight - passed) * substeps;
    float sum = 0;
    float velocities = 0;
    float drift = 0;
    for (int part = 0; part < a->seam.ratio; ++part) {
        const int face = index * a->seam.ratio + part;
        const struct EdgeCell edgeCell = edgeCellAt(a, a->window, face);
        const float inside = levelAt(m, a, edgeCell.cell);
        const float depth = m[a->depth + edgeCell.cell];
        if (a->nonlinear)
            m[edgeCell.crossVelocity + edgeCell.cell - edgeCell.inward] = ring.drift;
        drift += endsSide(a->window, edgeCell) ? 0 : driftOf(m, a, edgeCell, edgeCell.cell);
        if (depth <= wallDepth(a) || ring.depth <= WAVE_SOLID)
            continue;
        const float level = centre + ring.slope * (((float)part + 0.5F) / ratio - 0.5F);
        const float stepOverCell = edgeCell.side < 2 ? massRowOf(m, a, edgeCell.j).east : a->stepOverDy;
        float velocity = seamVelocityAfter(m, a, edgeCell, ring, level, m[a->seam.velocity + face], stepOverCell);
        const float passing = faceDepth(!a->seam.nonlinear ? 0 : velocity > 0 ? level : inside, depth, ring.depth);
        // A leak in step with the difference in level absorbs waves too short for the parent, which would be trapped
        // in the nest. For longer ones it is of second order.
        const float leaking = faceDepth(a->seam.nonlinear ? greater(level, inside) : 0, depth, ring.depth);
        const float sill = a->seam.nonlinear ? -lesser(depth, ring.depth) : -INFINITY;
        const float leak = lesser(0.5F * root(WAVE_GRAVITY * leaking), 0.15F / stepOverCell) *
                           (greater(level, sill) - greater(inside, sill));
        const float wanted = velocity * passing + leak;
        const struct Column outside = {ring.depth, level, positivePart(level + ring.depth)};
        const float passes = overSeamCrest(m, a, face, outside, columnOf(m[a->surface + edgeCell.cell], depth), wanted,
                                           leaking, stepOverCell);
        const float flux = greater(lesser(passes, mostInflow), -spareFlux(m, a, edgeCell));
        velocity = passing <= 0 ? 0 : flux == wanted ? velocity : velocity * (flux / wanted);
        m[a->seam.velocity + face] = velocity;
        setInflow(m, a, edgeCell, flux, velocity);
        sum += flux;
        velocities += velocity;
    }
    reply->flux = passed + sum / (ratio * substeps);
    reply->velocity = velocities / ratio;
    reply->drift = drift / ratio;
}

/// In a parent: takes the flux that its nest passed.
LAMINA_CELL void closeRing(LAMINA_MEMORY m, LAMINA_STAGE a, int index, int unused) {
    (void)unused;
    const struct EdgeCell edgeCell = edgeCellAt(a, a->window, index);
    if (edgeCell.j < 0 || edgeCell.j - (edgeCell.side == 2 ? 1 : 0) >= a->ny)
        return; // The face is another strip's.
    const struct RingReply reply = ((LAMINA_GLOBAL const struct RingReply*)(m + a->seam.reply))[index];
    setInflow(m, a, edgeCell, reply.flux, reply.velocity);
    if (a->nonlinear && !endsSide(a->window, edgeCell))
        m[edgeCell.crossVelocity + edgeCell.cell] = reply.drift;
    m[a->surface + edgeCell.cell] = 0; // A linear step pours the flux into the land there.
}
