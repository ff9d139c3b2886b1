// The operations of the generic wave arithmetic on a work-item's four cells, and those of a sweeping work-group.

typedef float4 Real;
typedef int4 Mask;

#define LAMINA_LOCAL local
#define LAMINA_UNROLL _Pragma("unroll")
#define LAMINA_ROLL _Pragma("unroll 1")
/// The most values that cross between work-items at once.
#define WAVE_BOARD_ROWS 12

/// Rows are loaded into registers as their turn starts, while other groups work.
#define WAVE_FETCH_AHEAD 0

struct Prefetch {
    Real rows[WAVE_FETCHES];
};

// clang-format off
LAMINA_CELL Real splat(float value) { return (Real)(value); }
LAMINA_CELL Real load(global const float* place) { return *(global const Real*)place; }
LAMINA_CELL void store(global float* place, Real value) { *(global Real*)place = value; }
LAMINA_CELL Real mulAdd(Real a, Real b, Real c) { return fma(a, b, c); }
LAMINA_CELL Real negMulAdd(Real a, Real b, Real c) { return fma(-a, b, c); }
LAMINA_CELL Real lesser(Real a, Real b) { return fmin(a, b); }
LAMINA_CELL Real greater(Real a, Real b) { return fmax(a, b); }
LAMINA_CELL Real magnitude(Real a) { return fabs(a); }
LAMINA_CELL Real quickRoot(Real a) { return sqrt(a); }
LAMINA_CELL Real inverse(Real a) { return 1 / a; }
LAMINA_CELL Real columnsFrom(int i) { return convert_float4(i + (int4)(0, 1, 2, 3)); }
LAMINA_CELL Real choose(Mask test, Real yes, Real no) { return test ? yes : no; }
LAMINA_CELL Mask both(Mask a, Mask b) { return a & b; }
LAMINA_CELL bool anyOf(Mask test) { return any(test); }
LAMINA_CELL Real bitsOf(Real a) { return convert_float4(as_int4(a)); }
LAMINA_CELL Real withBits(Real bits) { return as_float4(convert_int4(bits)); }
LAMINA_CELL Real ifBothWet(Real depth, Real nextDepth, Real value) { return fmin(depth, nextDepth) > 0 ? value : splat(0); }

LAMINA_CELL float cellOf(Real value, int c) { return c == 0 ? value.x : c == 1 ? value.y : c == 2 ? value.z : value.w; }
LAMINA_CELL Real withLastCell(Real value, float last) { return (Real)(value.xyz, last); }
LAMINA_CELL Mask whereBits(unsigned bits) { return ((int)bits & (int4)(1, 2, 4, 8)) != 0; }
LAMINA_CELL int highestBit(unsigned bits) { return 31 - (int)clz(bits); }
LAMINA_CELL void addTo(global float* place, float value) { *place += value; }
LAMINA_CELL void fetchTo(local Real* target, global const float* place) { *target = load(place); }
LAMINA_CELL void fetch(struct Prefetch* prefetch, int turn, int slot, global const float* place) { prefetch->rows[slot] = load(place); }
LAMINA_CELL Real fetched(const struct Prefetch* prefetch, int turn, int slot) { return prefetch->rows[slot]; }
LAMINA_CELL long opaque(long value) { return value; }
LAMINA_CELL void awaitFetches(void) {}
LAMINA_CELL void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }
// clang-format on

LAMINA_CELL unsigned withSigns(unsigned bits, Real value) {
    const uint4 each = as_uint4(value) >> 31;
    return bits << 4 | each.x | each.y << 1 | each.z << 2 | each.w << 3;
}

LAMINA_CELL void shift(local float* board, int lane, Real* west, int westCount, Real* east, int eastCount) {
    LAMINA_UNROLL
    for (int k = 0; k < westCount; ++k)
        board[k * WAVE_LANES + lane] = west[k].w;
    LAMINA_UNROLL
    for (int k = 0; k < eastCount; ++k)
        board[(westCount + k) * WAVE_LANES + lane] = east[k].x;
    meet();
    LAMINA_UNROLL
    for (int k = 0; k < westCount; ++k)
        west[k] = (Real)(board[k * WAVE_LANES + max(lane - 1, 0)], west[k].xyz);
    LAMINA_UNROLL
    for (int k = 0; k < eastCount; ++k)
        east[k] = (Real)(east[k].yzw, board[(westCount + k) * WAVE_LANES + min(lane + 1, WAVE_LANES - 1)]);
    meet();
}
