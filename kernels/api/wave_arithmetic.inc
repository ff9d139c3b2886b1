// The staggered leapfrog step of one cell, or one vector of cells. It is included once for each number type, in a
// namespace that defines Real, mulAdd, negMulAdd and ifBothWet. Every rounding is spelt out, so all devices agree.

/// Mass, from the old fluxes through the four faces. Land needs no test: its faces carry nothing.
LAMINA_CELL Real surfaceAfter(Real surface, Real east, Real west, Real north, Real south, Real eastWeight,
                              Real northWeight, Real southWeight) {
    return mulAdd(southWeight, south, negMulAdd(northWeight, north, negMulAdd(eastWeight, east - west, surface)));
}

/// Momentum through the face between a cell and the next, from their new surfaces. `crossFlux` is the sum of the four
/// old fluxes at right angles round the face, added first in north-south pairs.
LAMINA_CELL Real fluxAfter(Real flux, Real depth, Real nextDepth, Real surface, Real nextSurface, Real crossFlux,
                           Real slopeWeight, Real coriolisWeight) {
    const Real pushed = negMulAdd(slopeWeight * (depth + nextDepth), nextSurface - surface, flux);
    return ifBothWet(depth, nextDepth, mulAdd(coriolisWeight, crossFlux, pushed));
}
