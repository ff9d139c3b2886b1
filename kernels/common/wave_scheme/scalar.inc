// The operations of the generic wave arithmetic for one cell at a time, in C++, CUDA and OpenCL C.

typedef float Real;
enum { CellsInReal = 1 };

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
/// These two round correctly from 1e-24 to 1e24, which a GPU does without branching.
LAMINA_CELL Real quickRoot(Real a) { return sqrt(a); }
LAMINA_CELL Real inverse(Real a) { return 1 / a; }
LAMINA_CELL Real columnsFrom(int i) { return (float)i; }
LAMINA_CELL float cellOf(Real value, int c) { (void)c; return value; }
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
