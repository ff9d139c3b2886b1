/// Winograd's output transform, times 24 so that it is whole. It is exact modulo 2^32, whatever overflowed before.
static inline void transformSums(uint m[][LANE_NUM], uint outputs[][LANE_NUM]) {
    UNROLLED(l, LANE_NUM) {
        const uint even = 0 - 4 * (m[1 % PHASES][l] + m[2 % PHASES][l]);
        const uint odd = 0 - 4 * (m[1 % PHASES][l] - m[2 % PHASES][l]);
        const uint farEven = m[3 % PHASES][l] + m[4 % PHASES][l];
        const uint farOdd = m[3 % PHASES][l] - m[4 % PHASES][l];
        outputs[0][l] = 6 * m[0][l] + even + farEven;
        outputs[1][l] = odd + 2 * farOdd;
        outputs[2][l] = even + 4 * farEven;
        outputs[3][l] = odd + 8 * farOdd + 24 * m[5 % PHASES][l];
    }
}

/// For a multiple of 24 whose quotient is within ±2^28. Modulo 2^32, a third is -(1 + 4)(1 + 2^4)(1 + 2^8)(1 + 2^16).
static inline int divideBy24(uint x) {
    UNROLLED(doubling, 4) x += x << (2 << doubling);
    return as_int(0 - x) >> 3;
}

/// VEC_SIZE × LANE_NUM multiply-adds a cycle. Winograd's six products take turns on the array, each with a sum of
/// its own. Results leave while the next place is summed.
TASK multiply(PLUMBING) {
    OPEN(Job, arrayJobs, PlaceJob);
    OPEN(Operands, operands, PlaceOperands);
    OPEN(Filters, filters, PlaceFilters);
    OPEN(Lanes, sums, PlaceSums);
    ON_CHIP(Filters, cache, FILTER_WORDS, PlaceFilterCache);
    Job job;
    do {
        RECEIVE(arrayJobs, job);
        const bool winograd = usesWinograd(&job);
        const bool cached = keepsFilters(&job);
        const int phases = winograd ? TileInputs : 1;
        const int taps = cyclesPerPlace(&job.row, &job.block);
        const long products = placeCount(&job) * taps;
        uint totals[PHASES][LANE_NUM];
        uint results[TileOutputs][LANE_NUM];
        int tap = 0, phase = 0, tile = 0, sent = 0, ready = 0;
        for (long step = 0; step < products + TileOutputs; ++step) {
            if (sent < ready) {
                Lanes item;
                UNROLLED(l, LANE_NUM) item.at[l] = winograd ? divideBy24(results[sent][l]) : as_int(results[sent][l]);
                SEND(sums, item);
                HEARTBEAT();
                ++sent;
            }
            if (step >= products)
                continue;

            Operands data;
            RECEIVE(operands, data);
            Filters weights;
            if (step < taps || !cached) {
                RECEIVE(filters, weights);
                if (cached)
                    cache[tap] = weights;
            } else {
                weights = cache[tap];
            }
            UNROLLED(l, LANE_NUM) {
                int sum = 0;
                UNROLLED(v, VEC_SIZE) sum += data.at[v] * weights.lane[l].at[v];
                totals[phase][l] = (tap < phases ? 0 : totals[phase][l]) + as_uint(sum);
            }

            (void)CARRIES(phase, phases);
            if (CARRIES(tap, taps)) {
                if (winograd)
                    transformSums(totals, results);
                else
                    UNROLLED(l, LANE_NUM) results[0][l] = totals[0][l];
                sent = 0;
                ready = winograd ? min((int)TileOutputs, job.row.width - tile * TileOutputs) : 1;
                (void)CARRIES(tile, job.row.x.outputs);
            }
        }
    } while (!job.endsLaunch);
}
