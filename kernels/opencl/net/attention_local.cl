// Attention for GPUs. A group takes 32 queries through all keys, a tile at a time in local memory, and takes the
// softmax as the tiles come. Sixteen work-items share four queries, which are the lanes of their vectors. DEPTH and
// VALUE_DEPTH are those of the step.

#define QUERIES 32
#define VECTORS ((DEPTH + 3) / 4)
#define COLUMNS ((VALUE_DEPTH + 15) / 16)
#define WIDEST (VECTORS > 4 * COLUMNS ? VECTORS : 4 * COLUMNS)
#define PITCH (WIDEST | 1)                             // In vectors, and odd so that rows start in different banks.
#define KEYS (WIDEST > 16 ? 16 : WIDEST > 8 ? 48 : 64) // Within the 32 KiB that every device has.
#define OWN_KEYS (KEYS / 16)

/// `count` rows from `first` on, each of `vectors`, with zeros beyond the matrix.
static inline void fetchRows(local float4* tile, int count, int vectors, global const float* matrix, int pitch,
                             int first, int rows, int length) {
#pragma unroll
    for (int pass = 0; pass < (count * vectors + GROUP - 1) / GROUP; ++pass) {
        const int i = pass * GROUP + get_local_id(0);
        const int column = i % vectors * 4;
        global const float* from = matrix + (first + i / vectors) * pitch + column;
        float4 values = 0;
        if (first + i / vectors < rows && column < length && i < count * vectors) {
            if (length % 4 == 0)
                values = *(global const float4*)from;
            else
                values = (float4)(from[0], column + 1 < length ? from[1] : 0, column + 2 < length ? from[2] : 0,
                                  column + 3 < length ? from[3] : 0);
        }
        if (i < count * vectors)
            tile[i / vectors * PITCH + i % vectors] = values;
    }
}

KERNEL(GROUP) attention(struct AttentionStep s, OPERANDS) {
    local float4 queries[QUERIES * PITCH];
    local float4 rows[KEYS * PITCH];
    local float4 weights[QUERIES / 4][KEYS + 1];
    local float4 shared[QUERIES / 4][16];
    const Operands io = BIND_OPERANDS;
    const struct AttentionPlaces at = ((global const struct AttentionPlaces*)io.table)[get_group_id(1)];
    const int lane = get_local_id(0) % 16;
    const int team = get_local_id(0) / 16;
    const int top = get_group_id(0) * QUERIES + team * 4;
    const int4 own = min(top + (int4)(0, 1, 2, 3), s.queries - 1);

    fetchRows(queries, QUERIES, VECTORS, io.in[0] + at.query, s.queryPitch, top - team * 4, s.queries, DEPTH);
    float4 peak = -INFINITY;
    float4 total = 0;
    float4 sums[COLUMNS];
#pragma unroll
    for (int c = 0; c < COLUMNS; ++c)
        sums[c] = 0;
    for (int first = 0; first < s.keys; first += KEYS) {
        fetchRows(rows, KEYS, VECTORS, io.in[1] + at.key, s.keyPitch, first, s.keys, DEPTH);
        barrier(CLK_LOCAL_MEM_FENCE);
        float4 scores[OWN_KEYS];
#pragma unroll
        for (int k = 0; k < OWN_KEYS; ++k)
            scores[k] = 0;
#pragma unroll 4
        for (int v = 0; v < VECTORS; ++v) {
            local const float4* query = queries + team * 4 * PITCH + v;
            const float16 q = (float16)(query[0], query[PITCH], query[2 * PITCH], query[3 * PITCH]);
#pragma unroll
            for (int k = 0; k < OWN_KEYS; ++k) {
                const float4 key = rows[(lane + 16 * k) * PITCH + v];
                scores[k] =
                    fma(q.s048c, key.x, fma(q.s159d, key.y, fma(q.s26ae, key.z, fma(q.s37bf, key.w, scores[k]))));
            }
        }
        float4 highest = -INFINITY;
#pragma unroll
        for (int k = 0; k < OWN_KEYS; ++k) {
            const int key = first + lane + 16 * k;
            const int4 place = at.bias + own * s.biasPitch + key;
            global const float* bias = io.in[3];
            scores[k] *= s.scale;
            if (key >= s.keys)
                scores[k] = -INFINITY;
            else if (s.hasBias)
                scores[k] += (float4)(bias[place.x], bias[place.y], bias[place.z], bias[place.w]);
            highest = fmax(highest, scores[k]);
        }
        shared[team][lane] = highest;
        barrier(CLK_LOCAL_MEM_FENCE);

        fetchRows(rows, KEYS, 4 * COLUMNS, io.in[2] + at.value, s.valuePitch, first, s.keys, VALUE_DEPTH);
        const float4 before = peak;
#pragma unroll
        for (int other = 0; other < 16; ++other)
            peak = fmax(peak, shared[team][other]);
        const float4 level = peak == -INFINITY ? (float4)0 : peak;
        const float4 kept = exp(before - level);
        total *= kept;
#pragma unroll
        for (int k = 0; k < OWN_KEYS; ++k) {
            const float4 weight = exp(scores[k] - level);
            total += weight;
            weights[team][k * 16 + lane] = weight;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int c = 0; c < COLUMNS; ++c)
            sums[c] *= kept;
#pragma unroll 8
        for (int k = 0; k < KEYS; ++k) {
            const float4 weight = weights[team][k];
#pragma unroll
            for (int c = 0; c < COLUMNS; ++c)
                sums[c] = fma(weight, ((local const float*)rows)[k * PITCH * 4 + c * 16 + lane], sums[c]);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    shared[team][lane] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    total = 0;
    for (int other = 0; other < 16; ++other)
        total += shared[team][other];
    const float4 share = total == 0 ? (float4)(s.zeroIfMasked ? 0 : NAN) : 1 / total;
#pragma unroll
    for (int c = 0; c < COLUMNS; ++c)
        if (c * 16 + lane < VALUE_DEPTH && top < s.queries)
            storeLanes(sums[c] * share, io.out + at.out + top * s.outPitch + c * 16 + lane, s.queries - top,
                       s.outPitch);
}
