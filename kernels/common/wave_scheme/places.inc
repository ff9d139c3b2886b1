// Where things lie in a stage's memory. These stay scalar when the arithmetic runs on vectors.

LAMINA_CELL long cellAt(LAMINA_STAGE a, int i, int j) {
    return (long)j * a->pitch + i;
}

LAMINA_CELL LAMINA_GLOBAL const struct RowWeights* weightsOf(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    return (LAMINA_GLOBAL const struct RowWeights*)(m + a->rows) + j;
}

LAMINA_CELL struct MassRow massRowOf(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    return weightsOf(m, a, j)->mass;
}

LAMINA_CELL struct MomentumRow momentumRowOf(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    return weightsOf(m, a, j)->momentum;
}

LAMINA_CELL struct NonlinearRow nonlinearRowOf(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    return ((LAMINA_GLOBAL const struct NonlinearRow*)(m + a->nonlinearRows))[j];
}

/// Cells of this depth or less never hold water.
LAMINA_CELL float wallDepth(LAMINA_STAGE a) {
    return a->nonlinear ? WAVE_SOLID : 0;
}

/// From the start of the run, for the step being taken.
LAMINA_CELL int stepNumber(LAMINA_MEMORY m, LAMINA_STAGE a) {
    return *(LAMINA_GLOBAL const int*)(m + a->clock) + a->step;
}

/// For the step that is `later` than the one being taken. A nest overwrites its row until a top-layer step ends.
LAMINA_CELL long samplesAt(LAMINA_MEMORY m, LAMINA_STAGE a, int later) {
    return a->samples + (long)((stepNumber(m, a) - 1 + later) / a->stepsPerSample % WAVE_SAMPLE_ROWS) * a->probeCount;
}

LAMINA_CELL struct Probe probeAt(LAMINA_MEMORY m, LAMINA_STAGE a, int index) {
    return ((LAMINA_GLOBAL const struct Probe*)(m + a->probes))[index];
}

/// Probes are in order of rows.
LAMINA_CELL int firstProbeOf(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    return ((LAMINA_GLOBAL const int*)(m + a->probeRowStart))[j];
}

LAMINA_CELL struct Tile tileAt(LAMINA_MEMORY m, LAMINA_STAGE a, int index) {
    return ((LAMINA_GLOBAL const struct Tile*)(m + a->tiles))[index];
}

/// The cell that a kernel over pieces takes. It may lie beyond the last column or row.
LAMINA_CELL struct Piece pieceCellAt(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const struct Piece first = ((LAMINA_GLOBAL const struct Piece*)(m + a->pieces))[y];
    const struct Piece cell = {first.i + x % WAVE_BLOCK, first.j + x / WAVE_BLOCK};
    return cell;
}

/// The sum of what has left the layer through a cell on its open edge.
LAMINA_CELL long drainAt(LAMINA_STAGE a, int i, int j) {
    return a->drained + (j == a->openSouth   ? i
                         : j == a->openNorth ? a->nx + i
                         : i == a->openWest  ? 2 * a->nx + j
                                             : 2 * a->nx + a->ny + j);
}

/// Adds to one of those by Kahan's sum, since a flood may drain for hours in amounts too small to change the total.
LAMINA_CELL void addToDrain(LAMINA_MEMORY m, LAMINA_STAGE a, long drain, float metres) {
    LAMINA_GLOBAL float* lost = m + drain + 2L * (a->nx + a->ny);
    const float added = metres + *lost;
    const float sum = m[drain] + added;
    *lost = added - (sum - m[drain]);
    m[drain] = sum;
}

/// Whether a row is absorbing, or on an open edge.
LAMINA_CELL bool isOpenRow(LAMINA_STAGE a, int j) {
    return (a->openSouth >= 0 && j <= a->openSouth) || (a->openNorth >= 0 && j >= a->openNorth);
}

/// The nearest row that is stored: beyond the margin, a halo sees the margin again.
LAMINA_CELL int storedRow(LAMINA_STAGE a, int j) {
    return j < -1 ? -1 : j > a->ny ? a->ny : j;
}
