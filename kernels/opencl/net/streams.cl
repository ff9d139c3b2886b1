// Bandwidth-bound kernels. A work-item makes WIDTH neighbours along the output's fastest axis; `items` counts those.
// Each is built alone, when first needed.

#ifdef BUILD_map
/// Loops over axes are unrolled so that the step is never indexed by a variable, which would copy it to slow memory.
KERNEL(GROUP) map(struct MapStep s, OPERANDS) {
    const Operands io = BIND_OPERANDS;
    if (get_global_id(0) >= items)
        return;
    uint rest = get_global_id(0);
    int4 start = (int4)(0, 0, 0, s.outOffset);
    int4 laneStride = 0;
    int count = 0;
#pragma unroll
    for (int axis = 7; axis >= 0; --axis) {
        if (axis >= s.rank)
            continue;
        const bool fastest = axis == s.rank - 1;
        const uint extent = fastest ? divideUp(s.extent[axis], WIDTH) : s.extent[axis];
        const int at = (axis == 0 ? rest : rest % extent) * (fastest ? WIDTH : 1);
        const int4 stride = (int4)(s.inStride[0][axis], s.inStride[1][axis], s.inStride[2][axis], s.outStride[axis]);
        rest /= extent;
        start += at * stride;
        if (fastest) {
            laneStride = stride;
            count = s.extent[axis] - at;
        }
    }
    const Real a = loadLanes(io.in[0] + start.s0, count, laneStride.s0);
    const Real b = s.inputCount > 1 ? loadLanes(io.in[1] + start.s1, count, laneStride.s1) : (Real)0;
    const Real c = s.inputCount > 2 ? loadLanes(io.in[2] + start.s2, count, laneStride.s2) : (Real)0;
    storeLanes(activateLanes(s.activation, combine(s.combine, a, b, c)), io.out + start.s3, count, laneStride.s3);
}
#endif

#ifdef BUILD_pad
/// A gather whose offsets along the fastest axis are consecutive, as in spatial padding, cropping and upsampling.
KERNEL(GROUP) pad(struct GatherStep s, OPERANDS) {
    const Operands io = BIND_OPERANDS;
    if (get_global_id(0) >= items)
        return;
    uint rest = get_global_id(0);
    int from = 0;
    int signs = 0;
    int to = 0;
    int count = 0;
#pragma unroll
    for (int axis = 7; axis >= 0; --axis) {
        if (axis >= s.rank)
            continue;
        const bool fastest = axis == s.rank - 1;
        const uint extent = fastest ? divideUp(s.extent[axis], WIDTH) : s.extent[axis];
        const int at = rest % extent * (fastest ? WIDTH : 1);
        const int offset = io.table[s.tableStart[axis] + at];
        rest /= extent;
        from += offset;
        signs |= offset;
        if (fastest) {
            to = rest * s.extent[axis] + at;
            count = s.extent[axis] - at;
        }
    }
    storeLanes(signs < 0 ? (Real)s.fill : loadLanes(io.in[0] + from, count, 1), io.out + to, count, 1);
}
#endif

#ifdef BUILD_pool
/// Channels last. The table has an entry for each tap, as that of a ProductStep has.
KERNEL(GROUP) pool(struct PoolStep s, OPERANDS) {
    const Operands io = BIND_OPERANDS;
    if (get_global_id(0) >= items)
        return;
    const struct Geometry g = s.geometry;
    const uint vectors = divideUp(g.outChannels, WIDTH);
    const int cell = (uint)get_global_id(0) / vectors;
    const int channel = (uint)get_global_id(0) % vectors * WIDTH;
    const int4 corner = cornerOf(g, cell);
    Real result = s.average ? 0.f : -INFINITY;
    int counted = 0;
    for (int tap = 0; tap < g.window.size[0] * g.window.size[1] * g.window.size[2]; ++tap) {
        const int4 place = corner + termAt(io, tap);
        if (isInside(g, place)) {
            const Real x = loadLanes(io.in[0] + place.s0 + channel, g.outChannels - channel, 1);
            result = s.average ? result + x : fmax(result, x);
            ++counted;
        } else if (s.countPadding) {
            counted += place.s1 < g.inExtent[0] + g.window.padAfter[0] &&
                       place.s2 < g.inExtent[1] + g.window.padAfter[1] &&
                       place.s3 < g.inExtent[2] + g.window.padAfter[2];
        }
    }
    if (s.average)
        result /= (float)counted;
    storeLanes(result, io.out + cell * g.outChannels + channel, g.outChannels - channel, 1);
}
#endif

#ifdef BUILD_depthwise
/// A product of one group and depth 1, in which each column reads its own channel.
KERNEL(GROUP) depthwise(struct ProductStep s, OPERANDS) {
    const Operands io = BIND_OPERANDS;
    if (get_global_id(0) >= items)
        return;
    const uint vectors = divideUp(s.columns, WIDTH);
    const int row = (uint)get_global_id(0) / vectors;
    const int column = (uint)get_global_id(0) % vectors * WIDTH;
    const int4 corner = cornerOf(s.geometry, row);
    global const float* filter = panelOf(s, io, 0, column / PanelColumns) + column % PanelColumns;
    Real sum = 0;
    for (int tap = 0; tap < s.taps; ++tap) {
        const int4 place = corner + termAt(io, tap);
        if (isInside(s.geometry, place))
            sum += loadLanes(io.in[0] + place.s0 + column, s.columns - column, 1) *
                   *(global const Real*)(filter + tap * PanelColumns);
    }
    finishSums(s, io, 0, row, column, sum);
}
#endif

#ifdef BUILD_joinSplits
/// Input 0 has the partial sums of a split product.
KERNEL(GROUP) joinSplits(struct ProductStep s, OPERANDS) {
    const Operands io = BIND_OPERANDS;
    if (get_global_id(0) >= items)
        return;
    const uint vectors = divideUp(s.columns, WIDTH);
    const int column = (uint)get_global_id(0) % vectors * WIDTH;
    const int row = (uint)get_global_id(0) / vectors % s.rows;
    const int group = (uint)get_global_id(0) / vectors / s.rows;
    global const float* part = io.in[0] + outputIndex(s, group, row, column);
    Real sum = 0;
    for (int split = 0; split < s.splits; ++split)
        sum += loadLanes(part + split * s.groups * s.rows * s.columns, s.columns - column, 1);
    finishSums(s, io, group, row, column, sum);
}
#endif

#ifdef BUILD_pack
/// Makes the panels of a right-hand matrix. An item is one term of one panel.
KERNEL(GROUP) pack(struct PackStep step, OPERANDS) {
    const Operands io = BIND_OPERANDS;
    if (get_global_id(0) >= items)
        return;
    const struct ProductStep s = step.product;
    const int term = (uint)get_global_id(0) % s.length;
    const int first = (uint)get_global_id(0) / s.length % s.panels * PanelColumns;
    const int group = (uint)get_global_id(0) / s.length / s.panels;
    global const float* from =
        io.in[0] + group * step.from.group + term / s.depth * step.from.tap + term % s.depth * step.from.channel;
    for (int column = first; column < first + PanelColumns; ++column)
        io.out[get_global_id(0) * PanelColumns + column - first] =
            term < s.taps * s.depth && column < s.columns ? from[column * step.from.column] : 0.f;
}
#endif
