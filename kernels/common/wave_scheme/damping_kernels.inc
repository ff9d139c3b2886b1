// Damps the waves that shallow cells are too coarse for: a Shapiro filter of fourth order, along rows and then
// along columns, as two kernels over pieces. It moves water between wet cells only, and so keeps the volume.
//
// It is found for the level half a step on, which is the time of the fluxes. Then it can only take energy away.

/// A cell takes part if its depth is above zero.
struct DampedCell {
    Real level, depth;
};

LAMINA_CELL struct DampedCell dampedCellOf(bool nonlinear, Real level, Real depth) {
    const struct DampedCell cell = {
        level, nonlinear ? choose(magnitude(level) < splat(0.75F) * depth, depth, splat(0)) : depth};
    return cell;
}

/// A nonlinear cell whose wave is not small is given a level at which it takes no part.
LAMINA_CELL struct DampedCell midStepCell(LAMINA_MEMORY m, LAMINA_STAGE a, bool nonlinear, long cell, struct MassRow row) {
    const Real depth = load(m + a->depth + cell);
    const Real now = load(m + a->surface + cell);
    const Real next = surfaceAfter(now, load(m + a->east + cell), load(m + a->east + cell - 1), load(m + a->north + cell),
                                   load(m + a->north + cell - a->pitch), splat(row.east), splat(row.north),
                                   splat(row.south));
    const Real size = nonlinear ? splat(2) * greater(magnitude(now), magnitude(next)) : splat(0);
    return dampedCellOf(nonlinear, choose(size < depth, splat(0.5F) * (now + next), positivePart(depth)), depth);
}

/// The weights are those of the faces before and after the middle cell.
LAMINA_CELL Real secondDifference(const struct DampedCell* cells, float before, float after) {
    return negMulAdd(splat(before), ifBothWet(cells[0].depth, cells[1].depth, cells[1].level - cells[0].level),
                     splat(after) * ifBothWet(cells[1].depth, cells[2].depth, cells[2].level - cells[1].level));
}

/// The middle cell, with its second difference times its strength for a level. The strength grows from nothing in
/// water `dampedDepth` deep to all in half of that.
LAMINA_CELL struct DampedCell weighedCell(LAMINA_STAGE a, bool nonlinear, const struct DampedCell* cells, float before, float after,
                                          Real inverseDepth, float dampedDepth) {
    const Real share = lesser(mulAdd(splat(dampedDepth), inverseDepth, splat(-1)), splat(1));
    Real weighed = lesser(splat(a->dampingRate) * share, splat(WAVE_MOST_DAMPING)) * secondDifference(cells, before, after);
    if (nonlinear) {
        // So that no cell loses a fifth of its depth in one direction.
        const Real least = lesser(choose(cells[0].depth > splat(0), cells[0].depth, cells[1].depth),
                                  choose(cells[2].depth > splat(0), cells[2].depth, cells[1].depth));
        weighed = within(weighed, splat(0.05F) * lesser(least, cells[1].depth));
    }
    const struct DampedCell cell = {choose(share > splat(0), weighed, splat(0)), cells[1].depth};
    return cell;
}

/// Leaves the damped level in the next surface, and what it lost in the next east flux.
LAMINA_CELL void dampInRow(LAMINA_MEMORY m, LAMINA_STAGE a, bool nonlinear, struct Piece at) {
    const long cell = cellAt(a, at.i, at.j);
    const struct MassRow row = massRowOf(m, a, at.j);
    const float dampedDepth = m[a->dampedDepths + at.j];
    const struct DampedCell cells[5] = {midStepCell(m, a, nonlinear, cell - 2, row), midStepCell(m, a, nonlinear, cell - 1, row),
                                        midStepCell(m, a, nonlinear, cell, row), midStepCell(m, a, nonlinear, cell + 1, row),
                                        midStepCell(m, a, nonlinear, cell + 2, row)};
    LAMINA_GLOBAL const float* damping = m + a->damping + cell;
    const struct DampedCell weighed[3] = {weighedCell(a, nonlinear, cells, 1, 1, load(damping - 1), dampedDepth),
                                          weighedCell(a, nonlinear, cells + 1, 1, 1, load(damping), dampedDepth),
                                          weighedCell(a, nonlinear, cells + 2, 1, 1, load(damping + 1), dampedDepth)};
    const Real lost = secondDifference(weighed, 1, 1);
    store(m + a->nextSurface + cell, cells[2].level - lost);
    store(m + a->nextEast + cell, lost);
}

LAMINA_CELL struct DampedCell rowDampedCell(LAMINA_MEMORY m, LAMINA_STAGE a, bool nonlinear, int i, int j) {
    const long cell = cellAt(a, i, storedRow(a, j));
    return dampedCellOf(nonlinear, load(m + a->nextSurface + cell), load(m + a->depth + cell));
}

LAMINA_CELL struct DampedCell weighedInColumn(LAMINA_MEMORY m, LAMINA_STAGE a, bool nonlinear, const struct DampedCell* cells, int i, int j) {
    const struct MassRow row = massRowOf(m, a, j);
    return weighedCell(a, nonlinear, cells, row.south * a->dyOverStep, row.north * a->dyOverStep,
                       load(m + a->damping + cellAt(a, i, j)), a->dampedDepth);
}

LAMINA_CELL void dampInColumn(LAMINA_MEMORY m, LAMINA_STAGE a, bool nonlinear, struct Piece at) {
    const long cell = cellAt(a, at.i, at.j);
    const struct MassRow row = massRowOf(m, a, at.j);
    const struct DampedCell cells[5] = {rowDampedCell(m, a, nonlinear, at.i, at.j - 2), rowDampedCell(m, a, nonlinear, at.i, at.j - 1),
                                        rowDampedCell(m, a, nonlinear, at.i, at.j), rowDampedCell(m, a, nonlinear, at.i, at.j + 1),
                                        rowDampedCell(m, a, nonlinear, at.i, at.j + 2)};
    const struct DampedCell weighed[3] = {weighedInColumn(m, a, nonlinear, cells, at.i, at.j - 1),
                                          weighedInColumn(m, a, nonlinear, cells + 1, at.i, at.j),
                                          weighedInColumn(m, a, nonlinear, cells + 2, at.i, at.j + 1)};
    const Real lost = secondDifference(weighed, row.south * a->dyOverStep, row.north * a->dyOverStep);
    store(m + a->surface + cell, load(m + a->surface + cell) - (load(m + a->nextEast + cell) + lost));
}

// Each branch is compiled for its own equations.

LAMINA_CELL void dampAlongRows(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const struct Piece at = pieceCellAt(m, a, x, y);
    if (at.i >= a->nx || at.j >= a->ny)
        return;
    if (a->nonlinear)
        dampInRow(m, a, true, at);
    else
        dampInRow(m, a, false, at);
}

LAMINA_CELL void dampAlongColumns(LAMINA_MEMORY m, LAMINA_STAGE a, int x, int y) {
    const struct Piece at = pieceCellAt(m, a, x, y);
    if (at.i >= a->nx || at.j >= a->ny)
        return;
    if (a->nonlinear)
        dampInColumn(m, a, true, at);
    else
        dampInColumn(m, a, false, at);
}
