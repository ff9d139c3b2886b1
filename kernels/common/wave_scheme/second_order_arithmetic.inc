// Second-order advection: what flows carry is the upwind value plus half of van Leer's slope, less the share of a cell
// that they cross in a step.

/// At the middle one of three values, towards the last.
LAMINA_CELL Real halfSlope(Real before, Real own, Real after) {
    const Real product = (own - before) * (after - own);
    return choose(product > splat(0), product * inverse(choose(product > splat(0), after - before, splat(1))), splat(0));
}

/// Four values in a line, round a place between the middle two.
struct Line {
    Real at[4];
};

/// What a flow at `velocity` carries past that place, beyond the upwind value. `usable` is above zero for each value
/// that may give a slope.
LAMINA_CELL Real beyondUpwind(struct Line values, struct Line usable, Real velocity, float stepOverCell) {
    const Real zero = splat(0);
    const Real far = choose(velocity > zero, usable.at[0], usable.at[3]);
    const Real slope =
        halfSlope(choose(velocity > zero, values.at[0], values.at[3]), choose(velocity > zero, values.at[1], values.at[2]),
                  choose(velocity > zero, values.at[2], values.at[1]));
    return choose(lesser(far, lesser(usable.at[1], usable.at[2])) > zero,
                  slope * positivePart(negMulAdd(splat(stepOverCell), magnitude(velocity), splat(1))), zero);
}

/// The momentum that two fluxes carry beyond that of the upwind velocity. A face at rest is a wall or a shore.
LAMINA_CELL Real momentumBeyondUpwind(Real first, Real second, Real third, Real fourth, Real fluxes, Real velocities,
                                      float stepOverCell) {
    const struct Line values = {{first, second, third, fourth}};
    const struct Line moving = {{magnitude(first), magnitude(second), magnitude(third), magnitude(fourth)}};
    return splat(stepOverCell / 2) * fluxes * beyondUpwind(values, moving, splat(0.5F) * velocities, stepOverCell);
}

/// The velocities two faces away.
struct FarVelocities {
    Real behind, ahead, low, high;
};

/// To be added to `advection`.
LAMINA_CELL Real secondOrderAdvection(const struct Stencil* old, struct FarVelocities far, struct FaceWeights weights) {
    const Real own = old->own.velocity;
    const Real behind = old->behind.velocity;
    const Real ahead = old->ahead.velocity;
    const struct Around flux = old->crossFlux;
    const struct Around cross = old->crossVelocity;
    const Real along =
        momentumBeyondUpwind(far.behind, behind, own, ahead, old->behind.flux + old->own.flux, behind + own, weights.along) -
        momentumBeyondUpwind(behind, own, ahead, far.ahead, old->own.flux + old->ahead.flux, own + ahead, weights.along);
    const Real across = momentumBeyondUpwind(far.low, old->lowVelocity, own, old->highVelocity, flux.low + flux.nextLow,
                                             cross.low + cross.nextLow, weights.low) -
                        momentumBeyondUpwind(old->lowVelocity, own, old->highVelocity, far.high, flux.high + flux.nextHigh,
                                             cross.high + cross.nextHigh, weights.high);
    return along + across;
}
