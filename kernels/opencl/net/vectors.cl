// Helpers of the kernels in which Real is a vector of WIDTH floats.

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define loadVector JOIN(vload, WIDTH)
#define storeVector JOIN(vstore, WIDTH)

static inline int divideUp(int count, int size) {
    return (count + size - 1) / size;
}

// A GPU moves a vector in one instruction only if it is known to be aligned.
static inline bool isAligned(global const float* address) {
    return (size_t)address % sizeof(Real) == 0;
}

/// Elements `stride` apart. Lanes from `count` on are not read, and repeat the last.
static inline Real loadLanes(global const float* from, int count, int stride) {
    if (stride == 1 && count >= WIDTH)
        return isAligned(from) ? *(global const Real*)from : loadVector(0, from);
    if (stride == 0)
        return (Real)(*from);
    float lanes[WIDTH];
    for (int lane = 0; lane < WIDTH; ++lane)
        lanes[lane] = from[min(lane, count - 1) * stride];
    return loadVector(0, lanes);
}

static inline void storeLanes(Real value, global float* to, int count, int stride) {
    if (stride == 1 && count >= WIDTH) {
        if (isAligned(to))
            *(global Real*)to = value;
        else
            storeVector(value, 0, to);
        return;
    }
    float lanes[WIDTH];
    storeVector(value, 0, lanes);
    for (int lane = 0; lane < WIDTH; ++lane)
        if (lane < count)
            to[lane * stride] = lanes[lane];
}

/// One copy of every function, however often a tile's unrolled code calls it.
static __attribute__((noinline)) Real activateAny(int function, float alpha, float beta, Real x) {
    const struct Activation activation = {(enum Function)function, alpha, beta};
    return activate(activation, x);
}

static inline Real activateLanes(struct Activation activation, Real x) {
    if (activation.function == FnIdentity)
        return x;
    if (activation.function == FnRelu)
        return x < 0 ? (Real)0 : x;
    return activateAny(activation.function, activation.alpha, activation.beta, x);
}

/// The offset, z, y and x in the input of the window of an output cell, in the form of the table's entries.
static inline int4 cornerOf(const struct Geometry g, uint cell) {
    const int x = (int)(cell % g.outExtent[2]) * g.window.stride[2] - g.window.padBefore[2];
    cell /= g.outExtent[2];
    const int y = (int)(cell % g.outExtent[1]) * g.window.stride[1] - g.window.padBefore[1];
    cell /= g.outExtent[1];
    const int z = (int)(cell % g.outExtent[0]) * g.window.stride[0] - g.window.padBefore[0];
    const int image = cell / g.outExtent[0];
    return (int4)((((image * g.inExtent[0] + z) * g.inExtent[1] + y) * g.inExtent[2] + x) * g.inChannels, z, y, x);
}

static inline int4 termAt(Operands io, int term) {
    return ((global const int4*)io.table)[term];
}

static inline bool isInside(const struct Geometry g, int4 place) {
    return ((uint)place.s1 < (uint)g.inExtent[0]) & ((uint)place.s2 < (uint)g.inExtent[1]) &
           ((uint)place.s3 < (uint)g.inExtent[2]);
}

static inline global const float* panelOf(const struct ProductStep s, Operands io, int group, int panel) {
    return io.in[1] + (size_t)(group * s.panels + min(panel, s.panels - 1)) * s.length * PanelColumns;
}

static inline int outputIndex(const struct ProductStep s, int group, int row, int column) {
    return group * s.outGroupStride + row * s.geometry.outChannels + column;
}

/// Adds bias and residual to the sums of one row from `column` on, activates them and stores them.
static inline void finishSums(const struct ProductStep s, Operands io, int group, int row, int column, Real sum) {
    const int index = outputIndex(s, group, row, column);
    const int count = s.columns - column;
    if (s.hasBias)
        sum += loadLanes(io.in[2] + group * s.columns + column, count, 1);
    if (s.hasResidual)
        sum += loadLanes(io.in[3] + index, count, 1);
    storeLanes(activateLanes(s.activation, sum), io.out + index, count, 1);
}
