// The cells beyond an open edge: a perfectly matched layer. The surface there is in two parts, by the
// faces through which it came. Only the part and the flux that cross the edge are absorbed, so that the layer reflects
// nothing, at any angle. The Earth does not turn there.
//
// Left at that, it would feed waves that are trapped beside it, and over tens of thousands of steps they would grow.
// So it also takes a little of what runs along the edge: `absorbingLead` of short waves, and `mixing` of slow currents.

struct Absorbed {
    Real surface, split;
};

/// What a cell's fluxes add to its surface in a step, through its west and east faces and through the other two.
struct Inflow {
    Real alongRow, alongColumn;
};

LAMINA_CELL struct Inflow inflowOf(Real east, Real west, Real north, Real south, struct MassRow row) {
    const struct Inflow inflow = {splat(row.east) * (west - east),
                                  negMulAdd(splat(row.north), north, splat(row.south) * south)};
    return inflow;
}

/// From the surface after the mass step. It changes nothing in other cells.
LAMINA_CELL struct Absorbed absorbedAfter(LAMINA_STAGE a, Real surface, Real split, struct Inflow inflow, Real columnLoss,
                                          struct AbsorbingRow edge) {
    const Real lead = splat(a->absorbingLead);
    Real part = split + inflow.alongColumn;
    part = choose(columnLoss > splat(0), negMulAdd(splat(edge.mixing), part, part), part);
    if (edge.loss > 0) {
        part = mulAdd(splat(edge.mixing), surface - part, part);
        const Real lost = splat(edge.loss) * choose(columnLoss > splat(0), part, negMulAdd(lead, inflow.alongRow, part));
        const struct Absorbed after = {negMulAdd(columnLoss, surface - part, surface) - lost, part - lost};
        return after;
    }
    const Real crossing = negMulAdd(lead, inflow.alongColumn, surface - part);
    const struct Absorbed after = {choose(columnLoss > splat(0), negMulAdd(columnLoss, crossing, surface), surface),
                                   choose(columnLoss > splat(0), part, splat(0))};
    return after;
}

/// The same on a linear layer, where the air may force a wave.
LAMINA_CELL struct Absorbed absorbedAt(LAMINA_MEMORY m, LAMINA_STAGE a, bool forced, long cell, Real surface, Real split,
                                       struct Inflow inflow, Real columnLoss, struct AbsorbingRow edge) {
    if (forced)
        surface = surface + (load(m + a->fed + cell) - load(m + a->lifted + cell));
    struct Absorbed after = absorbedAfter(a, surface, split, inflow, columnLoss, edge);
    if (forced)
        after.surface = after.surface + load(m + a->lifted + cell);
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
