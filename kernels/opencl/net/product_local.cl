// A ProductStep for GPUs. A work-group makes TILE_ROWS × TILE_COLUMNS outputs, and each work-item keeps
// ITEM_ROWS × ITEM_COLUMNS of them in registers. Slices of both matrices pass through local memory; the next is
// fetched while the present one is multiplied.
// Launch  Row tiles × column tiles × (groups · splits).
// Cost    For each term, a group loads TILE_ROWS + TILE_COLUMNS floats for TILE_ROWS · TILE_COLUMNS multiply-adds.

enum {
    ItemsDown = TILE_ROWS / ITEM_ROWS,
    ItemsAcross = TILE_COLUMNS / ITEM_COLUMNS,
    QuadsPerSlice = SliceLength / 4,
    QuadsPerPanel = PanelColumns / 4,
    LeftLoads = TILE_ROWS * QuadsPerSlice / GROUP,
    RightLoads = TILE_COLUMNS * QuadsPerSlice / GROUP,
    // In quads, padded to spread stores over the banks.
    LeftPitch = TILE_ROWS / 4 + 1,
    RightPitch = TILE_COLUMNS / 4 + 4,
};

static inline float leftTerm(const struct ProductStep s, global const float* x, int4 place) {
    return isInside(s.geometry, place) ? x[place.s0] : 0.f;
}

/// Four terms of one row, from `term` on, whose entry in the table is `entry`.
static inline float4 leftQuad(const struct ProductStep s, Operands io, global const float* x, int4 corner, int term,
                              int4 entry) {
    const int4 place = corner + entry;
    if (s.depth % 4 == 0)
        return isInside(s.geometry, place) ? *(global const float4*)(x + place.s0) : (float4)0;
    return (float4)(leftTerm(s, x, place), leftTerm(s, x, corner + termAt(io, term + 1)),
                    leftTerm(s, x, corner + termAt(io, term + 2)), leftTerm(s, x, corner + termAt(io, term + 3)));
}

static inline void shareSlice(local float4* left, local float4* right, const float4* leftQuads,
                              const float4* rightQuads, int item) {
#pragma unroll
    for (int i = 0; i < LeftLoads; ++i) {
        local float* to =
            (local float*)(left + item % QuadsPerSlice * 4 * LeftPitch) + (item + i * GROUP) / QuadsPerSlice;
        to[0] = leftQuads[i].s0;
        to[4 * LeftPitch] = leftQuads[i].s1;
        to[8 * LeftPitch] = leftQuads[i].s2;
        to[12 * LeftPitch] = leftQuads[i].s3;
    }
#pragma unroll
    for (int i = 0; i < RightLoads; ++i) {
        const int quad = item + i * GROUP;
        const int panel = quad / (SliceLength * QuadsPerPanel);
        right[quad / QuadsPerPanel % SliceLength * RightPitch + panel * QuadsPerPanel + quad % QuadsPerPanel] =
            rightQuads[i];
    }
}

static inline void multiplySlice(float4 sums[ITEM_ROWS][ITEM_COLUMNS / 4], local const float4* left,
                                 local const float4* right) {
#pragma unroll
    for (int term = 0; term < SliceLength; ++term) {
#pragma unroll
        for (int i = 0; i < ITEM_ROWS / 4; ++i) {
            const float4 a = left[term * LeftPitch + i * ItemsDown];
#pragma unroll
            for (int j = 0; j < ITEM_COLUMNS / 4; ++j) {
                const float4 b = right[term * RightPitch + j * ItemsAcross];
                sums[4 * i][j] += a.s0 * b;
                sums[4 * i + 1][j] += a.s1 * b;
                sums[4 * i + 2][j] += a.s2 * b;
                sums[4 * i + 3][j] += a.s3 * b;
            }
        }
    }
}

KERNEL(GROUP) product(struct ProductStep s, OPERANDS) {
    local float4 left[2][SliceLength * LeftPitch];
    local float4 right[2][SliceLength * RightPitch];
    const Operands io = BIND_OPERANDS;
    const int item = get_local_id(0) % GROUP;
    const int firstRow = get_group_id(0) * TILE_ROWS;
    const int firstColumn = get_group_id(1) * TILE_COLUMNS;
    const int group = (uint)get_group_id(2) / s.splits;
    const int split = (uint)get_group_id(2) % s.splits;
    const int begin = s.length / SliceLength * split / s.splits * SliceLength;
    const int end = s.length / SliceLength * (split + 1) / s.splits * SliceLength;

    // Rows and panels beyond the edge repeat the last, and are never stored.
    global const float* x = io.in[0] + group * s.inGroupStride;
    int4 corners[LeftLoads];
    global const float4* panels[RightLoads];
#pragma unroll
    for (int i = 0; i < LeftLoads; ++i)
        corners[i] = cornerOf(s.geometry, min(firstRow + (item + i * GROUP) / QuadsPerSlice, s.rows - 1));
#pragma unroll
    for (int i = 0; i < RightLoads; ++i) {
        const int panel = firstColumn / PanelColumns + (item + i * GROUP) / (SliceLength * QuadsPerPanel);
        panels[i] = (global const float4*)panelOf(s, io, group, panel) + item % (SliceLength * QuadsPerPanel);
    }

    float4 sums[ITEM_ROWS][ITEM_COLUMNS / 4] = {{(float4)0}};
    const int ownTerm = item % QuadsPerSlice * 4;
    int4 entry = termAt(io, begin + ownTerm);
    for (int term = begin, side = 0; term <= end; term += SliceLength, side ^= 1) {
        float4 leftQuads[LeftLoads];
        float4 rightQuads[RightLoads];
        if (term < end) {
#pragma unroll
            for (int i = 0; i < LeftLoads; ++i)
                leftQuads[i] = leftQuad(s, io, x, corners[i], term + ownTerm, entry);
#pragma unroll
            for (int i = 0; i < RightLoads; ++i)
                rightQuads[i] = panels[i][term * QuadsPerPanel];
            entry = termAt(io, min(term + SliceLength, end - SliceLength) + ownTerm);
        }
        if (term > begin)
            multiplySlice(sums, left[side ^ 1] + item / ItemsAcross, right[side ^ 1] + item % ItemsAcross);
        if (term < end)
            shareSlice(left[side], right[side], leftQuads, rightQuads, item);
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    // A split's sums are left as they are: the host clears its bias, residual and activation.
    Operands own = io;
    own.out += split * s.groups * s.rows * s.columns;
#pragma unroll
    for (int i = 0; i < ITEM_ROWS; ++i) {
#pragma unroll
        for (int j = 0; j < ITEM_COLUMNS / 4; ++j) {
            const int row = firstRow + (i / 4 * ItemsDown + item / ItemsAcross) * 4 + i % 4;
            const int column = firstColumn + (j * ItemsAcross + item % ItemsAcross) * 4;
            if (row < s.rows && column < s.columns)
                finishSums(s, own, group, row, column, sums[i][j]);
        }
    }
}
