// Both readers feed the array in one order: for each place of the window, its rows, then vectors, then columns.
// With Winograd they send each run of six transformed, while they fetch the next.

static inline void transformInputs(const Vector* d, Operands* t) {
    UNROLLED(v, VEC_SIZE) {
        const short d0 = d[0].at[v], d1 = d[1].at[v], d2 = d[2].at[v];
        const short d3 = d[3].at[v], d4 = d[4].at[v], d5 = d[5].at[v];
        t[0].at[v] = 4 * d0 - 5 * d2 + d4;
        t[1].at[v] = d4 + d3 - 4 * (d2 + d1);
        t[2].at[v] = d4 - d3 - 4 * (d2 - d1);
        t[3].at[v] = d4 - d2 + 2 * (d3 - d1);
        t[4].at[v] = d4 - d2 - 2 * (d3 - d1);
        t[5].at[v] = 4 * d1 - 5 * d3 + d5;
    }
}

/// One vector a cycle, zero in the padding. If the window's rows fit the line cache, each is fetched only the first
/// time that the window touches it.
TASK readMaps(PLUMBING, REWRITTEN global const Vector* restrict maps) {
    OPEN(Job, mapJobs, PlaceJob);
    OPEN(Operands, operands, PlaceOperands);
    ON_CHIP(Vector, lines, LINE_VECTORS, PlaceLineCache);
    Job job;
    do {
        RECEIVE(mapJobs, job);
        const struct Slide y = job.row.y, x = job.row.x;
        const int vectors = job.block.vectors;
        const bool cached = keepsRows(&job.row, &job.block, LINE_VECTORS);
        const bool winograd = usesWinograd(&job);
        const long fetches = placeCount(&job) * cyclesPerPlace(&job.row, &job.block);
        const int lag = winograd ? TileInputs : 0;
        Vector tile[TileInputs];
        Operands transformed[TileInputs];
        int image = job.firstImage, outY = 0, outX = 0, tapY = 0, vector = 0, tapX = 0, topLine = 0;
        for (long step = 0; step < fetches + lag; ++step) {
            const int inY = outY * y.stride + tapY * y.dilation - y.pad;
            const int inX = outX * x.stride + tapX * x.dilation - x.pad;
            const int line = topLine + tapY - (topLine + tapY < y.taps ? 0 : y.taps);
            const int slot = (line * x.inputs + inX) * vectors + vector;
            const bool fresh = (outY == 0 || tapY >= y.taps - y.stride) && (outX == 0 || tapX >= x.taps - x.stride);
            Vector fetched = {{0}};
            if (step < fetches && inY >= 0 && inY < y.inputs && inX >= 0 && inX < x.inputs) {
                if (fresh || !cached) {
                    const int pixel = (image * y.inputs + inY) * x.inputs + inX;
                    fetched = maps[job.row.source + pixel * job.row.sourcePitch + job.block.firstVector + vector];
                    if (cached)
                        lines[slot] = fetched;
                } else {
                    fetched = lines[slot];
                }
            }

            Operands item;
            if (winograd) {
                item = transformed[tapX];
                tile[tapX] = fetched;
                if (tapX == TileInputs - 1)
                    transformInputs(tile, transformed);
            } else {
                UNROLLED(v, VEC_SIZE) item.at[v] = fetched.at[v];
            }
            if (step >= lag)
                SEND(operands, item);

            if (CARRIES(tapX, x.taps) && CARRIES(vector, vectors) && CARRIES(tapY, y.taps) &&
                CARRIES(outX, x.outputs)) {
                topLine += y.stride < y.taps ? y.stride : 0;
                topLine -= topLine < y.taps ? 0 : y.taps;
                image += CARRIES(outY, y.outputs);
            }
        }
    } while (!job.endsLaunch);
}

/// One of the six transformed weights, without its denominator: the array makes up for that.
static inline short transformWeight(short g0, short g1, short g2, int phase) {
    const short outer = phase < 3 ? g0 + g2 : g0 + 4 * g2;
    const short middle = phase < 3 ? g1 : 2 * g1;
    return phase == 0 ? g0 : phase == 5 ? g2 : phase & 1 ? outer + middle : outer - middle;
}

/// One word a cycle: a vector for each lane.
TASK readFilters(PLUMBING, global const Word* restrict words) {
    OPEN(Job, filterJobs, PlaceJob);
    OPEN(Filters, filters, PlaceFilters);
    Job job;
    do {
        RECEIVE(filterJobs, job);
        const bool winograd = usesWinograd(&job);
        const int stored = storedWords(&job.row, &job.block);
        const long sends = cyclesPerPlace(&job.row, &job.block) * (keepsFilters(&job) ? 1 : placeCount(&job));
        const int lag = winograd ? TileInputs : 0;
        Word arriving[3], held[3];
        int word = 0, phase = 0;
        for (long step = 0; step < sends + lag; ++step) {
            if (phase < 3) {
                arriving[phase] = words[job.filters + word];
                (void)CARRIES(word, stored);
            }
            Filters item;
            if (winograd) {
                UNROLLED(l, LANE_NUM) UNROLLED(v, VEC_SIZE) {
                    item.lane[l].at[v] =
                        transformWeight(held[0].lane[l].at[v], held[1].lane[l].at[v], held[2].lane[l].at[v], phase);
                }
                if (CARRIES(phase, TileInputs))
                    UNROLLED(tap, 3) held[tap] = arriving[tap];
            } else {
                UNROLLED(l, LANE_NUM) UNROLLED(v, VEC_SIZE) item.lane[l].at[v] = arriving[0].lane[l].at[v];
            }
            if (step >= lag)
                SEND(filters, item);
        }
    } while (!job.endsLaunch);
}
