#pragma once

// What is solved on a layer. kernels/common/wave_stage/scheme.cpp says how.

#include <array>

namespace lamina {

/// Linear layers have a fixed, vertical coast. Nonlinear ones have advection, friction and a moving shoreline.
enum class Equations { Linear, Nonlinear };

/// COMCOT's numerics are those of the first release too. They keep its Coriolis term and its open edges, and neither
/// filter nor damp what the cells cannot resolve.
enum class Numerics { Usual, Comcot };

/// Optional terms. A layer ignores those that are not for its equations.
struct Terms {
    bool dispersionCorrection = false; ///< COMCOT's cross-derivative term; linear only.
    bool dispersion = false;           ///< Boussinesq's if linear; else non-hydrostatic pressure, with breaking.
    bool compressibility = false;      ///< Of the water; linear only.
    bool secondOrder = false;          ///< Of advection; nonlinear only.

    bool operator==(const Terms&) const = default;
};

enum class Side { West, East, South, North };

enum class Boundary {
    Open, ///< Waves leave into absorbing cells beyond the grid; or with COMCOT's numerics, at the edge itself.
    Wall,
    Sponge,   ///< An open edge behind a band that damps the wave.
    Periodic, ///< West and east together. The grid must not repeat its first column.
};

/// By Side.
using Boundaries = std::array<Boundary, 4>;

/// The same on every side, except that a periodic grid is open to the south and north.
constexpr Boundaries allSides(Boundary boundary) {
    const Boundary ends = boundary == Boundary::Periodic ? Boundary::Open : boundary;
    return {boundary, boundary, ends, ends};
}

} // namespace lamina
