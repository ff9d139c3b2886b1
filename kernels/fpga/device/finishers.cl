// What follows the array. Each kernel takes one pixel of LANE_NUM maps at a time, row by row.

/// x · 2^-shift, with ties to even. To the left it is right only as far as int8 reaches.
static inline int shiftRounding(int x, int shift) {
    if (shift <= 0)
        return shift == 0 ? x : clamp(x, -256, 256) * (1 << -shift);
    const int whole = x >> shift;
    const int rest = x & ((1 << shift) - 1);
    return whole + (rest + (whole & 1) > 1 << (shift - 1));
}

/// Bias, residual, rounding and saturation. ReLU is a `low` of 0.
TASK requantise(PLUMBING, REWRITTEN global const char* restrict maps, global const int* restrict constants) {
    OPEN(Job, requantiseJobs, PlaceJob);
    OPEN(Lanes, sums, PlaceSums);
    OPEN(Lanes, rounded, PlaceRounded);
    Job job;
    do {
        RECEIVE(requantiseJobs, job);
        const struct Row row = job.row;
        Lanes bias, wrappingBias;
        for (int l = 0; l < LANE_NUM; ++l) {
            bias.at[l] = constants[job.biases + l];
            wrappingBias.at[l] = constants[job.biases + LANE_NUM + l];
        }
        const int pixels = row.y.outputs * row.width;
        for (int pixel = job.firstImage * pixels; pixel < (job.firstImage + job.images) * pixels; ++pixel) {
            Lanes item;
            RECEIVE(sums, item);
            const int residual = row.residual + pixel * row.sourcePitch * VEC_SIZE + job.block.firstMap;
            UNROLLED(l, LANE_NUM) {
                int x = item.at[l] * (1 << row.sumShift) + bias.at[l];
                if (row.residual >= 0 && l < job.block.maps)
                    x += maps[residual + l] * (1 << row.residualShift);
                x = shiftRounding(x, row.shift);
                if (row.wraps)
                    x = x < -128 || x > 127 ? clamp(x, -128, 127) : as_char((uchar)(x + wrappingBias.at[l]));
                item.at[l] = row.finish == FinishNothing ? clamp(x, row.low, row.high) : x;
            }
            SEND(rounded, item);
        }
    } while (!job.endsLaunch);
}

static inline Bytes largest(Bytes newest, Bytes previous, Bytes oldest, int taps) {
    UNROLLED(l, LANE_NUM) {
        newest.at[l] = taps > 1 ? max(newest.at[l], previous.at[l]) : newest.at[l];
        newest.at[l] = taps > 2 ? max(newest.at[l], oldest.at[l]) : newest.at[l];
    }
    return newest;
}

/// Maxima along the row from a shift register, then down the column from two lines of those.
TASK pool(PLUMBING) {
    OPEN(Job, poolJobs, PlaceJob);
    OPEN(Lanes, rounded, PlaceRounded);
    OPEN(Lanes, pooled, PlacePooled);
    ON_CHIP(Bytes, lines, (PoolSize - 1) * PoolWidth, PlacePoolLines);
    Job job;
    do {
        RECEIVE(poolJobs, job);
        const struct Slide y = job.row.poolY, x = job.row.poolX;
        const int height = scanned(&y), width = scanned(&x);
        Bytes previous = {{0}}, oldest = {{0}};
        int atY = 0, atX = 0, outY = 0, outX = 0;
        for (long step = 0; step < (long)job.images * height * width; ++step) {
            Lanes item;
            UNROLLED(l, LANE_NUM) item.at[l] = -128;
            if (atY >= y.pad && atY < y.pad + y.inputs && atX >= x.pad && atX < x.pad + x.inputs)
                RECEIVE(rounded, item);
            const bool endsColumns = outX < x.outputs && atX == outX * x.stride + x.taps - 1;
            const bool endsRows = outY < y.outputs && atY == outY * y.stride + y.taps - 1;
            if (y.taps > 1 || x.taps > 1) {
                Bytes newest;
                UNROLLED(l, LANE_NUM) newest.at[l] = item.at[l];
                const Bytes across = largest(newest, previous, oldest, x.taps);
                oldest = previous;
                previous = newest;
                if (endsColumns) {
                    const Bytes above = lines[outX];
                    const Bytes result = largest(across, above, lines[PoolWidth + outX], y.taps);
                    lines[PoolWidth + outX] = above;
                    lines[outX] = across;
                    UNROLLED(l, LANE_NUM) item.at[l] = result.at[l];
                }
            }
            if (endsColumns && endsRows)
                SEND(pooled, item);
            outX += endsColumns;
            if (CARRIES(atX, width)) {
                outX = 0;
                outY = CARRIES(atY, height) ? 0 : outY + endsRows;
            }
        }
    } while (!job.endsLaunch);
}

/// With ties to even.
static inline int divideRounding(int x, int divisor) {
    const uint whole = abs(x) / divisor;
    const int magnitude = whole + (2 * (abs(x) - whole * divisor) + (whole & 1) > (uint)divisor);
    return x < 0 ? -magnitude : magnitude;
}

/// LRN with no floating point: `limits[|x|][k]` is the least sum of squares that takes the result's magnitude below k.
static inline int lookUpLrn(int x, int squares, global const int* restrict limits) {
    int magnitude = 0;
    UNROLLED(bit, 8) {
        const int trial = magnitude + (128 >> bit);
        if (trial < Magnitudes && squares < limits[abs(x) * Magnitudes + trial])
            magnitude = trial;
    }
    return x < 0 ? -magnitude : magnitude;
}

/// LRN, or an average's division, on one lane a cycle. Other rows pass straight through.
TASK normalise(PLUMBING, global const int* restrict constants) {
    OPEN(Job, normaliseJobs, PlaceJob);
    OPEN(Lanes, pooled, PlacePooled);
    OPEN(Lanes, finished, PlaceFinished);
    Job job;
    do {
        RECEIVE(normaliseJobs, job);
        const struct Row row = job.row;
        const int cycles = row.finish == FinishNothing ? 1 : job.block.maps;
        Lanes given, item;
        int lane = 0;
        for (long step = 0; step < pooledPixels(&job) * cycles; ++step) {
            if (lane == 0) {
                RECEIVE(pooled, given);
                item = given;
            }
            const int x = given.at[lane + row.haloBefore];
            if (row.finish == FinishDivide) {
                item.at[lane] = clamp(divideRounding(x, row.divisor), row.low, row.high);
            } else if (row.finish != FinishNothing) {
                int squares = 0;
                UNROLLED(n, LrnSize) {
                    const char neighbour = n <= row.haloBefore + row.haloAfter ? given.at[lane + n] : 0;
                    squares += neighbour * neighbour;
                }
                item.at[lane] = row.finish == FinishLrnWide
                                    ? squares * 256 + x + 128
                                    : clamp(lookUpLrn(x, squares, constants + row.constants), row.low, row.high);
            }
            if (CARRIES(lane, cycles))
                SEND(finished, item);
        }
    } while (!job.endsLaunch);
}

/// Stores a block's lanes among the target's channels, which is also how maps are concatenated.
TASK writeMaps(PLUMBING, global char* restrict maps) {
    OPEN(Job, writeJobs, PlaceJob);
    OPEN(Lanes, finished, PlaceFinished);
    OPEN(int, done, PlaceDone);
    Job job;
    do {
        RECEIVE(writeJobs, job);
        const int pixels = job.row.poolY.outputs * job.row.poolX.outputs;
        for (int pixel = job.firstImage * pixels; pixel < (job.firstImage + job.images) * pixels; ++pixel) {
            Lanes item;
            RECEIVE(finished, item);
            const int first = job.row.target + pixel * job.row.targetPitch + job.block.firstMap;
            UNROLLED(l, LANE_NUM) {
                if (l < job.block.maps && job.row.wide)
                    ((global int*)maps)[first + l] = item.at[l];
                else if (l < job.block.maps)
                    maps[first + l] = item.at[l];
            }
        }
        FENCE();
        if (job.endsRow)
            SEND(done, 1);
    } while (!job.endsLaunch);
}
