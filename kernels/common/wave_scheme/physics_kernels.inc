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

/// x runs over the columns from the one before the first, and y over the map's rows that the stage has.
LAMINA_CELL void spreadLoad(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const struct LoadTask task = a->load;
    const float place = (float)(x - 1 - a->window.i) * task.columnStep + task.columnOrigin;
    const struct Cubic cubic = cubicAt(place, task.columns, task.repeats != 0);
    float sum = 0;
    for (int tap = 0; tap < 4; ++tap)
        sum = mulAdd(cubic.weights[tap], m[task.map + (long)y * task.columns + (cubic.first + tap) % task.columns], sum);
    m[task.spread + cellAt(a, x - 1, y)] = sum;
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
