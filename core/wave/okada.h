#pragma once

namespace lamina::wave {

/// A rectangle of uniform slip in an elastic half-space with Poisson's ratio 0.25, in the frame of Okada (1985):
/// x runs along strike and z up; the plane covers 0 <= x <= length, and rises `width` up dip from an edge that lies
/// under y = 0 at `depth`. Lengths are in any one unit.
struct OkadaPlane {
    double depth = 0;
    double length = 0;
    double width = 0;
    double sinDip = 0;
    double cosDip = 0;
    double strikeSlip = 0;
    double dipSlip = 0;
    double opening = 0;
};

struct Displacement {
    double x = 0;
    double y = 0;
    double z = 0;
};

/// Of the surface at (x, y). Finite everywhere, also where the plane breaks the surface.
Displacement okadaDisplacement(const OkadaPlane& plane, double x, double y);

/// Its z alone, for less work.
double okadaUplift(const OkadaPlane& plane, double x, double y);

} // namespace lamina::wave
