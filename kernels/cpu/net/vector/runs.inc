// Softmax, normalisation and folds, along rows and down columns. They take four rows, or four vectors of columns, at a
// time, so that the sums do not wait for each other. Where there are too few, the last is repeated, so all four are
// read before any is written.

/// A long sum keeps its accuracy in blocks of so many terms.
constexpr int blockTerms = 128;

/// Calls work(column, count) for each vector of a row. Only the last call's count may be less than `lanes`.
template <class Work> HWY_INLINE void alongRow(int first, int end, const Work& work) {
    for (; first + lanes <= end; first += lanes)
        work(first, lanes);
    if (first < end)
        work(first, end - first);
}

HWY_INLINE Floats firstOr(int count, Floats x, float rest) {
    return count >= lanes ? x : hn::IfThenElse(hn::FirstN(tag, count), x, splat(rest));
}

#define INLINED HWY_ATTR __attribute__((always_inline))

/// For each of four rows, the sum of what terms(column, count, x) gives.
template <class Terms> HWY_INLINE void sumRows(int columns, float (&sums)[4], const Terms& terms) {
    EACH sums[i] = 0;
    for (int first = 0; first < columns; first += blockTerms * lanes) {
        Four parts, x;
        EACH parts[i] = hn::Zero(tag);
        alongRow(first, std::min(first + blockTerms * lanes, columns), [&](int column, int count) INLINED {
            terms(column, count, x);
            EACH parts[i] += firstOr(count, x[i], 0);
        });
        EACH sums[i] += total(parts[i]);
    }
}

template <bool Biased> void exponentiate(const SoftmaxRows s, const Tile to, float* shares) {
    for (int first = 0; first < to.rows; first += 4) {
        int rows[4];
        EACH rows[i] = std::min(first + i, to.rows - 1);
        const auto score = [&](int i, int column, int count) INLINED {
            const Floats x = loadSome(s.x.x + rows[i] * s.x.pitch + column, count);
            return Biased ? hn::MulAdd(x, splat(s.scale), loadSome(s.bias.x + rows[i] * s.bias.pitch + column, count))
                          : x * splat(s.scale);
        };
        Four peaks;
        EACH peaks[i] = splat(-INFINITY);
        alongRow(0, to.columns, [&](int column, int count) INLINED {
            EACH peaks[i] = hn::Max(firstOr(count, score(i, column, count), -INFINITY), peaks[i]);
        });
        float peak[4], sums[4];
        EACH peak[i] = hn::GetLane(hn::MaxOfLanes(tag, peaks[i]));
        EACH peak[i] = s.zeroIfMasked && peak[i] == -INFINITY ? 0 : peak[i];
        sumRows(to.columns, sums, [&](int column, int count, Four& x) INLINED {
            EACH x[i] = score(i, column, count) - splat(peak[i]);
            decay(x);
            EACH store(x[i], to.out + rows[i] * to.pitch + column, count);
        });
        EACH shares[rows[i]] = sums[i] == 0 ? 0 : 1 / sums[i];
    }
}

void exponentiateRows(const SoftmaxRows& s, Tile to, float* shares) {
    (s.bias.x ? exponentiate<true> : exponentiate<false>)(s, to, shares);
}

void standardiseRows(const net::NormaliseStep& step, const float* in, const float* scale, const float* shift, Tile to) {
    const net::NormaliseStep s = step;
    for (int first = 0; first < to.rows; first += 4) {
        std::ptrdiff_t rows[4];
        EACH rows[i] = std::min(first + i, to.rows - 1) * to.pitch;
        float means[4] = {}, by[4];
        if (s.norm == net::NormStandard) {
            sumRows(to.columns, means, [&](int column, int count, Four& x) INLINED {
                EACH x[i] = loadSome(in + rows[i] + column, count);
            });
            EACH means[i] /= float(to.columns);
        }
        sumRows(to.columns, by, [&](int column, int count, Four& x) INLINED {
            EACH x[i] = loadSome(in + rows[i] + column, count) - splat(means[i]);
            EACH x[i] *= x[i];
        });
        EACH by[i] = 1 / std::sqrt(by[i] / float(to.columns) + s.epsilon);
        alongRow(0, to.columns, [&](int column, int count) INLINED {
            Four x;
            EACH x[i] = (loadSome(in + rows[i] + column, count) - splat(means[i])) * splat(by[i]);
            if (s.hasScale)
                EACH x[i] = hn::MulAdd(x[i], loadSome(scale + column, count), loadSome(shift + column, count));
            EACH store(x[i], to.out + rows[i] + column, count);
        });
    }
}

/// Four vectors of columns. One that would pass the end overlaps the one before, if the rows are long enough.
struct Strip {
    Strip(int first, int columns) : count(std::min(columns, lanes)) {
        EACH at[i] = std::min(first + i * lanes, columns - count);
    }

    HWY_INLINE void read(const float* row, Four& x) const { EACH x[i] = loadSome(row + at[i], count); }
    HWY_INLINE void write(const Four& x, float* row) const { EACH store(x[i], row + at[i], count); }

    int count;
    int at[4];
};

template <net::Fold How> HWY_INLINE Floats foldVectors(Floats x, Floats kept) {
    return How == net::FoldMax ? hn::Max(x, kept) : How == net::FoldMin ? hn::Min(x, kept) : x + kept;
}

constexpr float neutralOf(net::Fold how) {
    return how == net::FoldMax ? -INFINITY : how == net::FoldMin ? INFINITY : 0;
}

/// Folds what terms(row, x) gives.
template <net::Fold How, class Terms> HWY_INLINE void foldDown(int rows, Four& results, const Terms& terms) {
    EACH results[i] = splat(neutralOf(How));
    for (int first = 0; first < rows; first += blockTerms) {
        Four parts, x;
        EACH parts[i] = splat(neutralOf(How));
        for (std::ptrdiff_t row = first; row < std::min(first + blockTerms, rows); ++row) {
            terms(row, x);
            EACH parts[i] = foldVectors<How>(x[i], parts[i]);
        }
        EACH results[i] = foldVectors<How>(parts[i], results[i]);
    }
}

void normaliseColumns(const net::NormaliseStep& step, const float* in, const float* scale, const float* shift,
                      Tile to) {
    const net::NormaliseStep s = step;
    for (int first = 0; first < to.columns; first += 4 * lanes) {
        const Strip strip(first, to.columns);
        const auto read = [&](std::ptrdiff_t row, Four& x) INLINED { strip.read(in + row * to.pitch, x); };
        Four centres, by;
        const auto centred = [&](std::ptrdiff_t row, Four& x) INLINED {
            read(row, x);
            EACH x[i] -= centres[i];
        };
        if (s.norm == net::NormSoftmax) {
            foldDown<net::FoldMax>(to.rows, centres, read);
            foldDown<net::FoldSum>(to.rows, by, [&](std::ptrdiff_t row, Four& x) INLINED {
                centred(row, x);
                decay(x);
                strip.write(x, to.out + row * to.pitch);
            });
            EACH by[i] = splat(1) / by[i];
        } else {
            foldDown<net::FoldSum>(s.norm == net::NormStandard ? to.rows : 0, centres, read);
            EACH centres[i] = centres[i] / splat(float(to.rows));
            foldDown<net::FoldSum>(to.rows, by, [&](std::ptrdiff_t row, Four& x) INLINED {
                centred(row, x);
                EACH x[i] *= x[i];
            });
            EACH by[i] = splat(1) / hn::Sqrt(by[i] / splat(float(to.rows)) + splat(s.epsilon));
        }
        for (std::ptrdiff_t row = 0; row < to.rows; ++row) {
            Four x;
            if (s.norm == net::NormSoftmax)
                strip.read(to.out + row * to.pitch, x);
            else
                centred(row, x);
            EACH x[i] *= by[i];
            if (s.hasScale)
                EACH x[i] = hn::MulAdd(x[i], splat(scale[row]), splat(shift[row]));
            strip.write(x, to.out + row * to.pitch);
        }
    }
}

template <net::Fold How> void foldRowsBy(Rows from, int rows, int columns, float* out) {
    for (int first = 0; first < rows; first += 4) {
        int row[4];
        EACH row[i] = std::min(first + i, rows - 1);
        Four results;
        foldDown<How>((columns + lanes - 1) / lanes, results, [&](std::ptrdiff_t vector, Four& x) INLINED {
            const int count = columns - int(vector) * lanes;
            EACH x[i] = firstOr(count, loadSome(from.x + row[i] * from.pitch + vector * lanes, count), neutralOf(How));
        });
        EACH out[row[i]] = hn::GetLane(How == net::FoldMax   ? hn::MaxOfLanes(tag, results[i])
                                       : How == net::FoldMin ? hn::MinOfLanes(tag, results[i])
                                                             : hn::SumOfLanes(tag, results[i]));
    }
}

void foldRows(net::Fold how, Rows from, int rows, int columns, float* out) {
    using enum net::Fold;
    const auto kernel = how == FoldMax ? foldRowsBy<FoldMax> : how == FoldMin ? foldRowsBy<FoldMin> : foldRowsBy<FoldSum>;
    kernel(from, rows, columns, out);
}

void foldColumns(net::Fold how, Rows from, int rows, int columns, float* out) {
    for (int first = 0; first < columns; first += 4 * lanes) {
        const Strip strip(first, columns);
        const auto read = [&](std::ptrdiff_t row, Four& x) INLINED { strip.read(from.x + row * from.pitch, x); };
        Four results;
        if (how == net::FoldSum || how == net::FoldMean)
            foldDown<net::FoldSum>(rows, results, read);
        else if (how == net::FoldMin)
            foldDown<net::FoldMin>(rows, results, read);
        else
            foldDown<net::FoldMax>(rows, results, read);
        if (how == net::FoldArgMax || how == net::FoldArgMaxLast) {
            Four peaks, x;
            EACH peaks[i] = std::exchange(results[i], splat(how == net::FoldArgMax ? float(rows - 1) : 0));
            for (int step = 0; step < rows; ++step) {
                const int row = how == net::FoldArgMax ? rows - 1 - step : step;
                read(row, x);
                EACH results[i] = hn::IfThenElse(x[i] == peaks[i], splat(float(row)), results[i]);
            }
        }
        strip.write(results, out);
    }
}
