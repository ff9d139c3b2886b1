// Element-wise work on tiles, and copies.

/// Each rounds as net::combine does.
template <net::Combine How> HWY_INLINE Floats combineVectors(Floats a, Floats b, Floats c) {
    using enum net::Combine;
    switch (How) {
    case CombineAdd: return a + b;
    case CombineSub: return a - b;
    case CombineMul: return a * b;
    case CombineDiv: return a / b;
    case CombineMin: return hn::IfThenElse(b < a, b, a);
    case CombineMax: return hn::IfThenElse(b > a, b, a);
    case CombinePRelu: return hn::IfThenElse(a < hn::Zero(tag), a * b, a);
    case CombineMulAdd: return a * b + c;
    case CombineSelect: return hn::IfThenElse(a == hn::Zero(tag), c, b);
    case CombineQuantise: return hn::Round(a / b) + c;
    case CombineDequantise: return (a - c) * b;
    default: return a;
    }
}

template <net::Combine How, int Operands> void combineAll(const Rows* operands, const Tile to) {
    Rows from[Operands];
    std::copy_n(operands, Operands, from);
    for (int row = 0; row < to.rows; ++row) {
        float repeated[Operands][lanes];
        const float* in[Operands];
        std::ptrdiff_t step[Operands];
        UNROLLED for (int k = 0; k < Operands; ++k) {
            in[k] = from[k].x + row * from[k].pitch;
            step[k] = from[k].repeats ? 0 : lanes;
            if (from[k].repeats) {
                store(splat(*in[k]), repeated[k]);
                in[k] = repeated[k];
            }
        }
        float* out = to.out + row * to.pitch;
        Floats x[3] = {hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
        int left = to.columns;
        for (; left >= lanes; left -= lanes, out += lanes) {
            UNROLLED for (int k = 0; k < Operands; ++k) x[k] = load(std::exchange(in[k], in[k] + step[k]));
            store(combineVectors<How>(x[0], x[1], x[2]), out);
        }
        if (left > 0) {
            UNROLLED for (int k = 0; k < Operands; ++k) x[k] = loadSome(in[k], left);
            store(combineVectors<How>(x[0], x[1], x[2]), out, left);
        }
    }
}

void combineTile(net::Combine how, const Rows* operands, Tile to) {
    using enum net::Combine;
    switch (how) {
    case TakeFirst: return combineAll<TakeFirst, 1>(operands, to);
    case CombineAdd: return combineAll<CombineAdd, 2>(operands, to);
    case CombineSub: return combineAll<CombineSub, 2>(operands, to);
    case CombineMul: return combineAll<CombineMul, 2>(operands, to);
    case CombineDiv: return combineAll<CombineDiv, 2>(operands, to);
    case CombineMin: return combineAll<CombineMin, 2>(operands, to);
    case CombineMax: return combineAll<CombineMax, 2>(operands, to);
    case CombinePRelu: return combineAll<CombinePRelu, 2>(operands, to);
    case CombineMulAdd: return combineAll<CombineMulAdd, 3>(operands, to);
    case CombineSelect: return combineAll<CombineSelect, 3>(operands, to);
    case CombineQuantise: return combineAll<CombineQuantise, 3>(operands, to);
    case CombineDequantise: return combineAll<CombineDequantise, 3>(operands, to);
    default:
        for (int row = 0; row < to.rows; ++row) {
            for (int column = 0; column < to.columns; ++column) {
                float x[3];
                for (int k = 0; k < 3; ++k)
                    x[k] = operands[k].x[row * operands[k].pitch + (operands[k].repeats ? 0 : column)];
                to.out[row * to.pitch + column] = net::combine(how, x[0], x[1], x[2]);
            }
        }
    }
}

HWY_INLINE void transposeEight(const float* x, std::ptrdiff_t pitch, float* out, std::ptrdiff_t outPitch) {
    using Eight = float __attribute__((vector_size(32)));
    Eight a[8], b[8];
    UNROLLED for (int i = 0; i < 8; ++i) std::memcpy(&a[i], x + i * pitch, sizeof(Eight));
    UNROLLED for (int i = 0; i < 8; i += 2) {
        b[i] = __builtin_shufflevector(a[i], a[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        b[i + 1] = __builtin_shufflevector(a[i], a[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    UNROLLED for (int i = 0; i < 4; ++i) {
        const int from = i / 2 * 4 + i % 2;
        a[2 * i] = __builtin_shufflevector(b[from], b[from + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        a[2 * i + 1] = __builtin_shufflevector(b[from], b[from + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
    UNROLLED for (int i = 0; i < 4; ++i) {
        b[i] = __builtin_shufflevector(a[i], a[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        b[i + 4] = __builtin_shufflevector(a[i], a[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
    UNROLLED for (int i = 0; i < 8; ++i) std::memcpy(out + i * outPitch, &b[i], sizeof(Eight));
}

/// In squares of 8, of which the last overlap the ones before. Two side by side fill a cache line of the output.
void transposeTile(Rows from, Tile to) {
    if (to.rows < 8 || to.columns < 8) {
        for (int row = 0; row < to.rows; ++row)
            for (int column = 0; column < to.columns; ++column)
                to.out[row * to.pitch + column] = from.x[column * from.pitch + row];
        return;
    }
    for (int first = 0; first < to.columns; first += 16) {
        for (int top = 0; top < to.rows; top += 8) {
            for (int left = first; left < std::min(first + 16, to.columns); left += 8) {
                const int row = std::min(top, to.rows - 8);
                const int column = std::min(left, to.columns - 8);
                transposeEight(from.x + column * from.pitch + row, from.pitch, to.out + row * to.pitch + column,
                               to.pitch);
            }
        }
    }
}

void gatherRows(const float* x, const int* offsets, const float* fill, Tile to) {
    for (int row = 0; row < to.rows; ++row, to.out += to.pitch) {
        const bool filled = offsets[row] < 0 && fill;
        if (to.columns == 1)
            *to.out = filled ? *fill : x[offsets[row]];
        else if (!filled)
            copyFloats(x + offsets[row], to.columns, to.out);
        else
            for (int column = 0; column < to.columns; column += lanes)
                store(splat(*fill), to.out + column, to.columns - column);
    }
}

void scatterRows(Rows from, const float* factors, const int* offsets, Tile to) {
    for (int row = 0; row < to.rows; ++row, from.x += from.pitch)
        for (int column = 0; column < to.columns; column += lanes)
            store(loadSome(from.x + column, to.columns - column) * splat(factors[row]), to.out + offsets[row] + column,
                  to.columns - column);
}

/// Zero stands for any number of taps.
template <int Taps> void blendTaps(Rows from, const int* indices, const float* weights, int given, Tile to) {
    const int taps = Taps > 0 ? Taps : given;
    for (int row = 0; row < to.rows; ++row, indices += taps, weights += taps, to.out += to.pitch) {
        if (to.columns == 1) {
            float sum = 0;
            for (int tap = 0; tap < taps; ++tap)
                sum += weights[tap] * from.x[indices[tap] * from.pitch];
            *to.out = sum;
            continue;
        }
        const float* in[std::max(Taps, 1)];
        Floats by[std::max(Taps, 1)];
        UNROLLED for (int tap = 0; tap < Taps; ++tap) {
            in[tap] = from.x + indices[tap] * from.pitch;
            by[tap] = splat(weights[tap]);
        }
        for (int column = 0; column < to.columns; column += lanes) {
            Floats sum = hn::Zero(tag);
            for (int tap = 0; tap < taps; ++tap) {
                const float* x = Taps > 0 ? in[tap] : from.x + indices[tap] * from.pitch;
                sum = hn::MulAdd(Taps > 0 ? by[tap] : splat(weights[tap]), loadSome(x + column, to.columns - column),
                                 sum);
            }
            store(sum, to.out + column, to.columns - column);
        }
    }
}

void blendRows(Rows from, const int* indices, const float* weights, int taps, Tile to) {
    (taps == 2 ? blendTaps<2> : taps == 4 ? blendTaps<4> : blendTaps<0>)(from, indices, weights, taps, to);
}

/// To the nearest, and a tie to the even one. Adding to a NaN could carry it into infinity.
HWY_INLINE std::uint32_t bf16Of(float x) {
    const auto bits = std::bit_cast<std::uint32_t>(x);
    return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

void narrow(Rows from, Tile to) {
    for (int row = 0; row < to.rows; ++row, from.x += from.pitch, to.out += to.pitch)
        for (std::ptrdiff_t i = 0; i < to.columns; ++i)
            to.out[i] = std::bit_cast<float>(bf16Of(from.x[2 * i]) | bf16Of(from.x[2 * i + 1]) << 16);
}
