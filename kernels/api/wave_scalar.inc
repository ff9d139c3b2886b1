// The operations of the generic wave arithmetic for one cell at a time, in C++, CUDA and OpenCL C, and helpers that
// stay scalar when it runs on vectors.

typedef float Real;

// clang-format off
LAMINA_CELL Real splat(float value) { return value; }
LAMINA_CELL Real load(LAMINA_GLOBAL const float* place) { return *place; }
LAMINA_CELL void store(LAMINA_GLOBAL float* place, Real value) { *place = value; }
LAMINA_CELL Real mulAdd(Real a, Real b, Real c) { return fma(a, b, c); }
LAMINA_CELL Real negMulAdd(Real a, Real b, Real c) { return fma(-a, b, c); }
LAMINA_CELL Real lesser(Real a, Real b) { return a < b ? a : b; }
LAMINA_CELL Real greater(Real a, Real b) { return a > b ? a : b; }
LAMINA_CELL Real magnitude(Real a) { return fabs(a); }
LAMINA_CELL Real root(Real a) { return sqrt(a); }
LAMINA_CELL Real choose(bool test, Real yes, Real no) { return test ? yes : no; }
LAMINA_CELL bool both(bool a, bool b) { return a && b; }
LAMINA_CELL bool anyOf(bool test) { return test; }
/// Also if `a` is not a number.
LAMINA_CELL bool exceeds(Real a, Real b) { return !(a <= b); }
/// The bits of a number as an integer, and back.
LAMINA_CELL Real bitsOf(Real a) { return (float)LAMINA_AS_INT(a); }
LAMINA_CELL Real withBits(Real bits) { return LAMINA_AS_FLOAT((int)bits); }
// clang-format on

LAMINA_CELL Real ifBothWet(Real depth, Real nextDepth, Real value) {
    return depth > 0 && nextDepth > 0 ? value : 0;
}

LAMINA_CELL long cellAt(LAMINA_STAGE a, int i, int j) {
    return (long)j * a->pitch + i;
}

LAMINA_CELL struct MassRow massRowOf(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    return ((LAMINA_GLOBAL const struct MassRow*)(m + a->massRows))[j];
}

LAMINA_CELL struct MomentumRow momentumRowOf(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    return ((LAMINA_GLOBAL const struct MomentumRow*)(m + a->momentumRows))[j];
}

LAMINA_CELL struct FloodRow floodRowOf(LAMINA_MEMORY m, LAMINA_STAGE a, int j) {
    return ((LAMINA_GLOBAL const struct FloodRow*)(m + a->floodRows))[j];
}

/// Cells of this depth or less never hold water.
LAMINA_CELL float wallDepth(LAMINA_STAGE a) {
    return a->nonlinear ? WAVE_SOLID : 0;
}
