// The linear step of one cell, or one vector of cells.
//
// The Coriolis force is found at the corners of cells, from the fluxes there over the corner's depth,
// so that what it gives one face it takes from another. North faces step first, and east faces take their new fluxes.
// The step then conserves energy exactly, on any relief.

/// What a rise in the surface does to a linear face's flux; zero at a coast. It serves all the steps of a pass.
LAMINA_CELL Real faceWeight(Real depth, Real nextDepth, float slopeWeight) {
    return ifBothWet(depth, nextDepth, splat(slopeWeight) * (depth + nextDepth));
}

/// For the corner between two cells and the two above them.
LAMINA_CELL Real cornerWeight(Real depth, Real eastDepth, Real aboveDepth, Real aboveEastDepth, float rowWeight) {
    const Real one = splat(1);
    const Real zero = splat(0);
    const Real wet = (choose(depth > zero, one, zero) + choose(aboveDepth > zero, one, zero)) +
                     (choose(eastDepth > zero, one, zero) + choose(aboveEastDepth > zero, one, zero));
    return splat(rowWeight) * wet * inverse(greater((depth + aboveDepth) + (eastDepth + aboveEastDepth), splat(1e-9F)));
}

/// The Coriolis force at a corner, as a rise in the surface, from the two fluxes that meet there.
LAMINA_CELL Real turnAt(Real corner, Real flux, Real nextFlux) {
    return corner * (flux + nextFlux);
}

/// From the `rise` between the new surfaces of a face's cells, and the turns at its two corners.
LAMINA_CELL Real northAfter(Real flux, Real weight, Real rise, Real turn, Real westTurn, float aspect) {
    return negMulAdd(weight, mulAdd(splat(aspect), turn + westTurn, rise), flux);
}

LAMINA_CELL Real eastAfter(Real flux, Real weight, Real rise, Real turn, Real southTurn) {
    return negMulAdd(weight, rise - (turn + southTurn), flux);
}

/// Clears what a seam or a wave maker has put on a face that is a wall to the step.
LAMINA_CELL Real unlessWall(Real weight, Real flux) {
    return choose(weight > splat(0), flux, splat(0));
}

// COMCOT's numerics.

/// Momentum through the face between a cell and the next, from the `rise` between their new surfaces.
/// `crossFlux` is the sum of the four old fluxes at right angles round the face, added first in north-south pairs.
LAMINA_CELL Real comcotFluxAfter(Real flux, Real weight, Real rise, Real crossFlux, float coriolisWeight) {
    return unlessWall(weight, mulAdd(splat(coriolisWeight), crossFlux, negMulAdd(weight, rise, flux)));
}

/// One for the cells from column `i` on that lie on an open west or east edge, and zero for the others.
LAMINA_CELL Real openColumns(LAMINA_STAGE a, int i) {
    const Real away = lesser(magnitude(columnsFrom(i - a->openWest)), magnitude(columnsFrom(i - a->openEast)));
    return splat(1) - lesser(away, splat(1));
}

/// The mass step of a cell that may lie on an open edge; for any other it equals surfaceAfter. The edge runs
/// through the cell's centre, so only half of it holds water, and water leaves at sqrt(g h) times the surface averaged
/// over the step. That can only take energy away, so the edge is stable at any depth and beside any coast.
LAMINA_CELL Real openSurfaceAfter(Real surface, Real east, Real west, Real north, Real south, Real depth,
                                  struct MassRow row, Real openColumn) {
    const Real loss = safeRoot(splat(WAVE_GRAVITY) * depth) * mulAdd(openColumn, splat(row.east), splat(row.open));
    const Real eastWeight = mulAdd(openColumn, splat(row.east), splat(row.east));
    return surfaceAfter(negMulAdd(loss, surface, surface), east, west, north, south, eastWeight, splat(row.north),
                        splat(row.south)) *
           inverse(splat(1) + loss);
}

/// Where the same cell's surface would be if it were whole and closed. The difference has left the grid.
LAMINA_CELL Real closedSurfaceAfter(Real surface, Real east, Real west, Real north, Real south, struct MassRow row) {
    const float whole = row.open > 0 ? 0.5F : 1;
    return surfaceAfter(surface, east, west, north, south, splat(row.east), splat(whole * row.north),
                        splat(whole * row.south));
}
