// A ProductStep for processors, whose caches do the work of local memory. One work-item makes
// TILE_ROWS × TILE_COLUMNS outputs in vector registers; a vector is as wide as a panel.
// Launch  Row tiles × column tiles × groups.
// Cost    For each term, TILE_ROWS broadcasts and a load for each vector, for TILE_ROWS · TILE_COLUMNS multiply-adds.

enum { Vectors = TILE_COLUMNS / PanelColumns };

KERNEL(1) product(struct ProductStep s, OPERANDS) {
    const Operands io = BIND_OPERANDS;
    const int firstRow = get_group_id(0) * TILE_ROWS;
    const int firstPanel = get_group_id(1) * Vectors;
    const int group = get_group_id(2);
    global const float* zeros = (global const float*)io.table + 4 * s.length;

    // Rows and panels beyond the edge repeat the last, and are never stored.
    int4 corners[TILE_ROWS];
    for (int i = 0; i < TILE_ROWS; ++i)
        corners[i] = cornerOf(s.geometry, min(firstRow + i, s.rows - 1));

    Real sums[TILE_ROWS][Vectors] = {{(Real)0}};
    for (int tap = 0; tap < s.taps; ++tap) {
        global const float* left[TILE_ROWS];
        global const Real* right[Vectors];
#pragma unroll
        for (int i = 0; i < TILE_ROWS; ++i) {
            const int4 place = corners[i] + termAt(io, tap * s.depth);
            left[i] = isInside(s.geometry, place) ? io.in[0] + group * s.inGroupStride + place.s0 : zeros;
        }
#pragma unroll
        for (int j = 0; j < Vectors; ++j)
            right[j] = (global const Real*)panelOf(s, io, group, firstPanel + j) + tap * s.depth;
        for (long channel = 0; channel < s.depth; ++channel) {
#pragma unroll
            for (int i = 0; i < TILE_ROWS; ++i) {
#pragma unroll
                for (int j = 0; j < Vectors; ++j)
                    sums[i][j] += left[i][channel] * right[j][channel];
            }
        }
    }

    // Indexing `sums` by a variable would keep it out of registers.
    Real finished[TILE_ROWS][Vectors];
#pragma unroll
    for (int i = 0; i < TILE_ROWS; ++i) {
#pragma unroll
        for (int j = 0; j < Vectors; ++j)
            finished[i][j] = sums[i][j];
    }
    for (int i = 0; i < min(TILE_ROWS, s.rows - firstRow); ++i)
        for (int j = 0; j < min((int)Vectors, s.panels - firstPanel); ++j)
            finishSums(s, io, group, firstRow + i, (firstPanel + j) * PanelColumns, finished[i][j]);
}
