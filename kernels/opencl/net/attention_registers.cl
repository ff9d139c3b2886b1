// Attention for processors. A work-item keeps one query and its sums in vectors of sixteen, and takes the softmax as
// the keys come. DEPTH and VALUE_DEPTH are those of the step.

#define QUERY_VECTORS ((DEPTH + WIDTH - 1) / WIDTH)
#define VALUE_VECTORS ((VALUE_DEPTH + WIDTH - 1) / WIDTH)
#define KEYS_TOGETHER 4

static inline float sumOfLanes(Real x) {
    const float8 eight = x.lo + x.hi;
    const float4 four = eight.lo + eight.hi;
    return (four.x + four.y) + (four.z + four.w);
}

/// Vector `v` of a row, with zeros past its end.
static inline Real loadOfRow(global const float* row, int v, int length) {
    if ((v + 1) * WIDTH <= length)
        return loadVector(v, row);
    float lanes[WIDTH];
    for (int lane = 0; lane < WIDTH; ++lane)
        lanes[lane] = v * WIDTH + lane < length ? row[v * WIDTH + lane] : 0;
    return loadVector(0, lanes);
}

KERNEL(GROUP) attention(struct AttentionStep s, OPERANDS) {
    const Operands io = BIND_OPERANDS;
    const int row = get_global_id(0);
    if (row >= s.queries)
        return;
    const struct AttentionPlaces at = ((global const struct AttentionPlaces*)io.table)[get_global_id(1)];
    Real query[QUERY_VECTORS];
    Real sums[VALUE_VECTORS];
#pragma unroll
    for (int v = 0; v < QUERY_VECTORS; ++v)
        query[v] = loadOfRow(io.in[0] + at.query + row * s.queryPitch, v, DEPTH);
#pragma unroll
    for (int v = 0; v < VALUE_VECTORS; ++v)
        sums[v] = 0;

    float peak = -INFINITY;
    float total = 0;
    for (int first = 0; first < s.keys; first += KEYS_TOGETHER) {
        float scores[KEYS_TOGETHER];
#pragma unroll
        for (int k = 0; k < KEYS_TOGETHER; ++k) {
            const int key = min(first + k, s.keys - 1);
            Real products = 0;
#pragma unroll
            for (int v = 0; v < QUERY_VECTORS; ++v)
                products = fma(query[v], loadOfRow(io.in[1] + at.key + key * s.keyPitch, v, DEPTH), products);
            const float bias = s.hasBias ? io.in[3][at.bias + row * s.biasPitch + key] : 0;
            scores[k] = first + k < s.keys ? sumOfLanes(products) * s.scale + bias : -INFINITY;
        }
        const float higher = fmax(peak, fmax(fmax(scores[0], scores[1]), fmax(scores[2], scores[3])));
        const float level = higher == -INFINITY ? 0 : higher;
        if (higher > peak) {
            const float kept = exp(peak - level);
            total *= kept;
#pragma unroll
            for (int v = 0; v < VALUE_VECTORS; ++v)
                sums[v] *= kept;
            peak = higher;
        }
        float weights[KEYS_TOGETHER];
        vstore4(exp(vload4(0, scores) - level), 0, weights);
#pragma unroll
        for (int k = 0; k < KEYS_TOGETHER; ++k) {
            global const float* value = io.in[2] + at.value + min(first + k, s.keys - 1) * s.valuePitch;
            total += weights[k];
#pragma unroll
            for (int v = 0; v < VALUE_VECTORS; ++v)
                sums[v] = fma((Real)weights[k], loadOfRow(value, v, VALUE_DEPTH), sums[v]);
        }
    }
    const float share = total == 0 && s.zeroIfMasked ? 0 : 1 / total;
#pragma unroll
    for (int v = 0; v < VALUE_VECTORS; ++v)
        storeLanes(sums[v] * share, io.out + at.out + row * s.outPitch + v * WIDTH, VALUE_DEPTH - v * WIDTH, 1);
}
