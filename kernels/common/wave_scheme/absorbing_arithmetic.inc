// The cells beyond an open edge: a perfectly matched layer (Bérenger 1994). The surface there is in two parts, by the
// faces through which it came. Only the part and the flux that cross the edge are absorbed, so that the layer reflects
// nothing, at any angle. The Earth does not turn there.

struct Absorbed {
    Real surface, split;
};

/// From the surface after the mass step. It changes nothing in other cells.
LAMINA_CELL struct Absorbed absorbedAfter(Real surface, Real split, Real north, Real south, struct MassRow row,
                                          Real columnLoss, struct AbsorbingRow edge) {
    Real part = mulAdd(splat(row.south), south, negMulAdd(splat(row.north), north, split));
    part = choose(columnLoss > splat(0), negMulAdd(splat(edge.mixing), part, part), part);
    if (edge.loss > 0)
        part = mulAdd(splat(edge.mixing), surface - part, part);
    const Real loss = splat(edge.loss);
    const struct Absorbed after = {
        choose(columnLoss + loss > splat(0), negMulAdd(loss, part, negMulAdd(columnLoss, surface - part, surface)),
               surface),
        choose(columnLoss + loss > splat(0), negMulAdd(loss, part, part), splat(0))};
    return after;
}

/// The value in the layer's own columns from `i` on, and zero in absorbing ones. Corners stop one short in the east.
LAMINA_CELL Real inOwnColumns(LAMINA_STAGE a, int i, bool corners, Real value) {
    const int end = a->openEast < 0 ? a->pitch : a->openEast + (corners ? 0 : 1);
    return choose(both(columnsFrom(i - a->openWest) >= splat(0), columnsFrom(i - end) < splat(0)), value, splat(0));
}

LAMINA_CELL Real inColumn(int i, int column, Real value) {
    return choose(magnitude(columnsFrom(i - column)) < splat(1), value, splat(0));
}

/// The metres that the layer's cells give to absorbing cells in a step.
LAMINA_CELL Real edgeOutflow(LAMINA_STAGE a, int i, int j, Real east, Real west, Real north, Real south,
                             struct MassRow row) {
    const Real sideways = splat(row.east) * (inColumn(i, a->openEast, east) - inColumn(i, a->openWest, west));
    return negMulAdd(splat(j == a->openSouth ? row.south : 0), south,
                     mulAdd(splat(j == a->openNorth ? row.north : 0), north, sideways));
}
