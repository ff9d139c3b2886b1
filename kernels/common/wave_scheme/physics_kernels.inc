// What dispersion and loads need besides their steps, one cell at a time.

/// Turns the ones that mark a linear layer's dispersive cells into their weights, over all cells.
LAMINA_CELL void startDispersion(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const long cell = cellAt(a, i, j);
    LAMINA_GLOBAL const float* depths = m + a->depth + cell;
    const float depth = depths[0];
    const struct MassRow row = massRowOf(m, a, j);
    const float dx = a->stepSeconds / row.east;
    const float dy = a->stepSeconds / a->stepOverDy;
    const float crossed = WAVE_GRAVITY * depth * a->stepSeconds * a->stepSeconds;
    // In m². Less what the cells and the step disperse by themselves, on average over directions.
    const float wanted = depth * depth / 3 + crossed / 12 - (dx * dx + dy * dy) / 32;
    if (!(m[a->pressureWeight + cell] > 0 && depth > 0 && wanted > 0)) {
        m[a->pressureWeight + cell] = 0;
        return;
    }
    // The squared rate of the fastest wave here, in steps. The spring takes what that leaves of the limit, which is 4.
    const float alongRow = 2 * depth + greater(depths[-1], depth) + greater(depths[1], depth);
    const float alongColumn = row.south * (depth + greater(depths[-a->pitch], depth)) +
                              row.north * (depth + greater(depths[a->pitch], depth));
    const float fastest = WAVE_GRAVITY * (row.east * row.east * alongRow + a->stepOverDy * alongColumn);
    const float weight = positivePart(3.61F - fastest) / (fastest + crossed / wanted);
    m[a->pressureWeight + cell] = weight;
    m[a->verticalWeight + cell] = weight * crossed / wanted;
}

LAMINA_CELL float interpolated(LAMINA_GLOBAL const float* values, int count, struct Cubic cubic) {
    float sum = 0;
    for (int tap = 0, place = cubic.first % count; tap < 4; ++tap, place = place + 1 < count ? place + 1 : 0)
        sum += cubic.weights[tap] * values[place];
    return sum;
}

/// x runs over the columns from the one before the first, and y over the map's rows that the stage has.
LAMINA_CELL void spreadLoad(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    m[a->load.spread + cellAt(a, x - 1, y)] =
        a->load.scale * interpolated(m + a->load.map + (long)y * a->load.pitch, a->load.columns, cubicOfColumn(a, x - 1));
}

LAMINA_CELL void mixColumns(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    LAMINA_GLOBAL const int* ends = (LAMINA_GLOBAL const int*)(m + a->mix.sums) + x;
    LAMINA_GLOBAL const float* row = m + a->mix.source + (long)y * a->mix.sourcePitch;
    float sum = 0;
    for (int index = ends[0], end = ends[1]; index < end; ++index) {
        const struct MixTerms terms = ((LAMINA_GLOBAL const struct MixTerms*)(m + a->mix.terms))[index];
        sum += (terms.weights[0] * row[terms.places[0]] + terms.weights[1] * row[terms.places[1]]) +
               (terms.weights[2] * row[terms.places[2]] + terms.weights[3] * row[terms.places[3]]);
    }
    m[a->mix.target + (long)y * a->mix.pitch + x] = sum;
}

/// For an absorbing cell, by the nearest place on the layer's edge. Those at the corners go with the south and north.
LAMINA_CELL float beyondAt(LAMINA_MEMORY m, LAMINA_STAGE a, int part, int i, int j, bool besideRow) {
    const int rows = a->load.rows;
    const int columns = a->load.columns;
    LAMINA_GLOBAL const float* values = m + a->load.beyond + 2L * part * (rows + columns);
    return besideRow ? interpolated(values + (i < a->openWest ? 0 : rows), rows, cubicOfRow(a, j))
                     : interpolated(values + 2L * rows + (j < a->openSouth ? 0 : columns), columns, cubicOfColumn(a, i));
}

/// Sets `lifted` and `fed` in the absorbing cells of `move.given`.
LAMINA_CELL void liftBeyond(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const int i = a->move.given.i + x;
    const int j = a->move.given.j + y;
    const long cell = cellAt(a, i, j);
    const float depth = m[a->depth + cell];
    const int column = withinOpen(i, a->openWest, a->openEast);
    const int row = withinOpen(j, a->openSouth, a->openNorth);
    const float given = beyondAt(m, a, BeyondLevel, i, j, row == j);
    const float level = depth > 4 * magnitude(given) ? given : 0;
    const float rise = level - m[a->lifted + cell];
    if (!(depth > 0) || (a->nonlinear && m[a->surface + cell] + rise < -depth))
        return;
    m[a->lifted + cell] = level;
    m[a->surface + cell] += rise;
    if ((i - column) * (i - column) + (j - row) * (j - row) == 1) {
        const struct MassRow mass = massRowOf(m, a, j);
        const float weight = row == j ? mass.east : j < row ? mass.north : mass.south;
        m[a->fed + cell] = level != 0 ? -weight * depth * beyondAt(m, a, BeyondOutflow, i, j, row == j) : 0;
    }
}

/// Neither the air nor the level that it forces may drive those cells' flows along the edge, so this pushes them back.
LAMINA_CELL void pushBeyond(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const int i = a->move.given.i + x;
    const int j = a->move.given.j + y;
    const bool besideRow = withinOpen(j, a->openSouth, a->openNorth) == j;
    const float fall = beyondAt(m, a, BeyondHead, i, j, besideRow) -
                       beyondAt(m, a, BeyondHead, besideRow ? i : i + 1, besideRow ? j + 1 : j, besideRow);
    const struct Faces faces = besideRow ? northFaces(a) : eastFaces(a);
    const long cell = cellAt(a, i, j);
    storeFace(m, a->nonlinear, cell, faces,
              pushedFace(m, a, a->nonlinear, cell, faces, a->load.scale * fall,
                         besideRow ? a->stepOverDy : massRowOf(m, a, j).east));
}

LAMINA_CELL float loadAt(LAMINA_MEMORY m, LAMINA_STAGE a, int i, int j) {
    const struct LoadTask task = a->load;
    const struct Cubic cubic = cubicOfRow(a, j);
    LAMINA_GLOBAL const float* rows = m + task.spread + cellAt(a, i, cubic.first - task.firstRow);
    float sum = 0;
    for (long tap = 0; tap < 4; ++tap)
        sum = mulAdd(cubic.weights[tap], rows[tap * a->pitch], sum);
    return sum;
}

/// A thread for each of a nest's outer faces.
LAMINA_CELL void pushSeam(LAMINA_MEMORY m, LAMINA_STAGE a, int face, int unused) {
    (void)unused;
    const struct EdgeCell edgeCell = edgeCellAt(a, a->window, face);
    const int out = edgeCell.side % 2 == 0 ? -1 : 1;
    const float outside = edgeCell.side < 2 ? loadAt(m, a, edgeCell.i + out, edgeCell.j)
                                            : loadAt(m, a, edgeCell.i, edgeCell.j + out);
    const float stepOverCell = edgeCell.side < 2 ? massRowOf(m, a, edgeCell.j).east : a->stepOverDy;
    if (m[a->seam.velocity + face] != 0) // Or else it may be closed, and would keep what it is given.
        m[a->seam.velocity + face] -=
            WAVE_GRAVITY * stepOverCell * a->stepsPerSecond * (loadAt(m, a, edgeCell.i, edgeCell.j) - outside);
}

/// The water that each square of the window has gained since the sources left it, in whole multiples of one over
/// `view.scale`. Such sums are exact in any order.
LAMINA_CELL void sumSquares(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const int stride = a->view.stride;
    const int end = (x + 1) * stride < a->window.nx ? (x + 1) * stride : a->window.nx;
    float sum = 0;
    for (int j = y * stride; j < (y + 1) * stride && j < a->window.ny; ++j) {
        LAMINA_GLOBAL const float* row = m + cellAt(a, a->window.i, a->window.j + j);
        for (int i = x * stride; i < end; ++i)
            sum += row[a->depth + i] > wallDepth(a) ? rint((row[a->surface + i] - row[a->rest + i]) * a->view.scale) : 0;
    }
    m[a->view.target + (long)y * ((a->window.nx + stride - 1) / stride) + x] = sum;
}
