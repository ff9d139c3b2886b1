// Dispersion on a linear layer, for one cell or one vector of cells. Boussinesq's equations would need a global solve.
// Here a second surface follows the true one like a mass on a stiff spring, and the spring's tension adds to the
// pressure. For waves that are slow against the spring, that is Boussinesq's term.

struct Spring {
    Real pressure; ///< The surface less the one that follows it.
    Real vertical; ///< How far that one rises in the next step.
};

/// From the `rise` that the fluxes gave the surface. Sources and damping move both surfaces, and so leave this alone.
LAMINA_CELL struct Spring springAfter(Real pressure, Real vertical, Real rise, Real verticalWeight) {
    const Real stretch = (pressure - vertical) + rise;
    const struct Spring after = {stretch, mulAdd(verticalWeight, stretch, vertical)};
    return after;
}

/// The level whose slope drives the flows.
LAMINA_CELL Real headOf(Real surface, Real pressure, Real pressureWeight) {
    return mulAdd(pressureWeight, pressure, surface);
}
