// Functions of one value, to within a few roundings of single precision. Each is a long chain of dependent
// instructions, so it is given four vectors, and takes every step for all of them before the next.

using Four = Floats[4];
#define EACH UNROLLED for (int i = 0; i < 4; ++i)

/// The coefficients start with that of the highest power.
template <std::size_t Count> HWY_INLINE void polynomial(const Four& x, const float (&coefficients)[Count], Four& y) {
    EACH y[i] = splat(coefficients[0]);
    UNROLLED for (std::size_t k = 1; k < Count; ++k) {
        EACH y[i] = hn::MulAdd(y[i], x[i], splat(coefficients[k]));
    }
}

constexpr float log2OfE = 1.44269504f;

/// x becomes 2^(by · x), for exponents from -126 to 127.
HWY_INLINE void raiseTwo(Four& x, float by) {
    const Floats shifter = splat(0x1.8p23f + 127); // Adding it leaves a rounded, biased exponent in the last bits.
    Four whole, power;
    EACH whole[i] = hn::MulAdd(x[i], splat(by), shifter);
    EACH x[i] = hn::MulAdd(x[i], splat(by), shifter - whole[i]);
    polynomial(x, {0.00132647423f, 0.00967151798f, 0.0555073376f, 0.24022242f, 0.693146978f, 1}, power);
    EACH x[i] = power[i] * hn::BitCast(tag, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<Tag>(), whole[i])));
}

/// As net::clampTo, which keeps a NaN on every processor.
HWY_INLINE Floats limit(Floats x, float low, float high) {
    if constexpr (lanes >= 8)
        return clamp(x, splat(low), splat(high));
    const Floats raised = hn::IfThenElse(x < splat(low), splat(low), x);
    return hn::IfThenElse(raised > splat(high), splat(high), raised);
}

/// e^x for x ≤ 0, with zero in place of what is nearly denormal: that would slow the product that follows.
HWY_INLINE void decay(Four& x) {
    Four power;
    EACH power[i] = x[i];
    raiseTwo(power, log2OfE);
    EACH x[i] = hn::IfThenZeroElse(x[i] < splat(-80), power[i]);
}

/// x becomes x / (1 + e^-gate). A gate far below zero gives zero, by way of an infinite power.
HWY_INLINE void applyGate(Four& x, Four& gate) {
    EACH gate[i] = limit(gate[i], -88.7f, 80);
    raiseTwo(gate, -log2OfE);
    EACH x[i] = x[i] / (gate[i] + splat(1));
}

/// The normal distribution's share beyond x, for x from 0 to 9. The polynomial is fitted to its logarithm.
HWY_INLINE void normalTail(const Four& x, Four& tail) {
    polynomial(x, {2.6573506e-5f, -7.11012907e-4f, 0.0078856768f, -0.0531052176f, -0.459001827f, -1.15112768f, -1},
               tail);
    raiseTwo(tail, 1);
}

/// Near zero, a difference from one would lose its digits, so x · series(argument) is taken there, and `far` elsewhere.
template <std::size_t Count>
HWY_INLINE void seriesNearZero(Four& x, float reach, const Four& argument, const float (&series)[Count],
                               const Four& far) {
    Four near;
    polynomial(argument, series, near);
    EACH x[i] = hn::IfThenElse(hn::Abs(x[i]) < splat(reach), x[i] * near[i], far[i]);
}

template <net::Function Which> HWY_INLINE void applyFunction(Four& x, float alpha, float beta) {
    using enum net::Function;
    const Floats zero = hn::Zero(tag);
    const Floats one = splat(1);
    Four a, b;
    if constexpr (Which == FnClip) {
        EACH x[i] = limit(x[i], alpha, beta);
    } else if constexpr (Which == FnLeakyRelu) {
        EACH x[i] = hn::IfThenElse(x[i] < zero, x[i] * splat(alpha), x[i]);
    } else if constexpr (Which == FnLinear) {
        EACH x[i] = x[i] * splat(alpha) + splat(beta);
    } else if constexpr (Which == FnHardSigmoid) {
        EACH x[i] = limit(x[i] * splat(alpha) + splat(beta), 0, 1);
    } else if constexpr (Which == FnHardSwish) {
        EACH x[i] *= limit((x[i] + splat(3)) * splat(1.f / 6), 0, 1);
    } else if constexpr (Which == FnSigmoid || Which == FnSilu) {
        EACH a[i] = x[i];
        EACH x[i] = Which == FnSilu ? x[i] : one;
        applyGate(x, a);
    } else if constexpr (Which == FnGeluTanh) {
        EACH a[i] = x[i] * hn::MulAdd(x[i] * x[i], splat(2 * 0.79788456f * 0.044715f), splat(2 * 0.79788456f));
        applyGate(x, a);
    } else if constexpr (Which == FnGelu) {
        EACH a[i] = hn::Min(splat(9), hn::Abs(x[i]));
        normalTail(a, b);
        EACH x[i] = hn::NegMulAdd(a[i], b[i], lanes >= 8 ? hn::Max(zero, x[i]) : limit(x[i], 0, INFINITY));
    } else if constexpr (Which == FnErf) {
        EACH a[i] = limit(hn::Abs(x[i]) * splat(1.41421356f), 0, 9);
        normalTail(a, b);
        EACH b[i] = hn::CopySign(hn::NegMulAdd(splat(2), b[i], one), x[i]);
        EACH a[i] = x[i] * x[i];
        constexpr float series[] = {1.2055333e-4f, -8.548327e-4f, 0.00522397763f, -0.0268661706f,
                                    0.112837917f,  -0.376126389f, 1.12837917f};
        seriesNearZero(x, 0.6f, a, series, b);
    } else if constexpr (Which == FnTanh) {
        EACH b[i] = limit(x[i], -10, 10);
        raiseTwo(b, 2 * log2OfE);
        EACH b[i] = (b[i] - one) / (b[i] + one);
        EACH a[i] = x[i] * x[i];
        seriesNearZero(x, 0.3f, a, {62.f / 2835, -17.f / 315, 2.f / 15, -1.f / 3, 1}, b);
    } else if constexpr (Which == FnExp) { // As a square, which overflows and underflows where it should.
        EACH x[i] = limit(x[i], -120, 120);
        raiseTwo(x, log2OfE / 2);
        EACH x[i] *= x[i];
    } else if constexpr (Which == FnSelu) {
        EACH a[i] = b[i] = limit(x[i], -80, 0);
        raiseTwo(b, log2OfE);
        EACH b[i] -= one;
        seriesNearZero(a, 0.3f, a, {1.f / 720, 1.f / 120, 1.f / 24, 1.f / 6, 0.5f, 1}, b);
        EACH x[i] = splat(beta) * hn::IfThenElse(x[i] < zero, splat(alpha) * a[i], x[i]);
    } else if constexpr (Which == FnMish) {
        EACH a[i] = limit(x[i], -80, 20);
        raiseTwo(a, log2OfE);
        EACH a[i] *= a[i] + splat(2);
        EACH x[i] *= hn::IfThenZeroElse(x[i] < splat(-80), a[i] / (a[i] + splat(2)));
    } else if constexpr (Which == FnSqrt) {
        EACH x[i] = hn::Sqrt(x[i]);
    } else if constexpr (Which == FnSquare) {
        EACH x[i] *= x[i];
    } else if constexpr (Which == FnReciprocal) {
        EACH x[i] = one / x[i];
    } else {
        static_assert(Which == FnAbs);
        EACH x[i] = hn::Abs(x[i]);
    }
}

/// Four vectors along a row at a time. The columns that are left go four rows at a time.
template <net::Function Which> void applyToTile(float alpha, float beta, const Rows from, const Tile to) {
    const auto applyToLine = [&](const float* in, std::ptrdiff_t inStep, float* out, std::ptrdiff_t outStep,
                                 int vectors) HWY_ATTR {
        for (; vectors >= 4; vectors -= 4, in += 4 * inStep, out += 4 * outStep) {
            Four x;
            EACH x[i] = load(in + i * inStep);
            applyFunction<Which>(x, alpha, beta);
            EACH store(x[i], out + i * outStep);
        }
    };
    const int whole = to.columns / (4 * lanes) * (4 * lanes);
    for (int row = 0; whole > 0 && row < to.rows; ++row)
        applyToLine(from.x + row * from.pitch, lanes, to.out + row * to.pitch, lanes, whole / lanes);
    for (int column = whole; column < to.columns; column += lanes) {
        const int count = to.columns - column;
        const int done = count >= lanes ? to.rows / 4 * 4 : 0;
        applyToLine(from.x + column, from.pitch, to.out + column, to.pitch, done);
        for (int row = done; row < to.rows; row += 4) { // The last is repeated if there are too few.
            Four x;
            EACH x[i] = loadSome(from.x + std::min(row + i, to.rows - 1) * from.pitch + column, count);
            applyFunction<Which>(x, alpha, beta);
            EACH store(x[i], to.out + std::min(row + i, to.rows - 1) * to.pitch + column, count);
        }
    }
}

HWY_INLINE void copyFloats(const float* from, int count, float* to) {
    int column = 0;
    for (; column + lanes <= count; column += lanes)
        store(load(from + column), to + column);
    if (column < count)
        store(loadSome(from + column, count - column), to + column, count - column);
}

void activateTile(net::Activation activation, Rows from, Tile to) {
    using enum net::Function;
    if (from.pitch == to.columns && to.pitch == to.columns)
        to = {to.out, 0, 1, to.rows * to.columns};
    const auto [function, alpha, beta] = activation;
    switch (function) {
    case FnIdentity:
        for (int row = 0; from.x != to.out && row < to.rows; ++row)
            copyFloats(from.x + row * from.pitch, to.columns, to.out + row * to.pitch);
        return;
    case FnRelu: return applyToTile<FnClip>(0, INFINITY, from, to);
    case FnClip: return applyToTile<FnClip>(alpha, beta, from, to);
    case FnLeakyRelu: return applyToTile<FnLeakyRelu>(alpha, beta, from, to);
    case FnLinear: return applyToTile<FnLinear>(alpha, beta, from, to);
    case FnHardSigmoid: return applyToTile<FnHardSigmoid>(alpha, beta, from, to);
    case FnHardSwish: return applyToTile<FnHardSwish>(alpha, beta, from, to);
    case FnSigmoid: return applyToTile<FnSigmoid>(alpha, beta, from, to);
    case FnSilu: return applyToTile<FnSilu>(alpha, beta, from, to);
    case FnGelu: return applyToTile<FnGelu>(alpha, beta, from, to);
    case FnGeluTanh: return applyToTile<FnGeluTanh>(alpha, beta, from, to);
    case FnErf: return applyToTile<FnErf>(alpha, beta, from, to);
    case FnTanh: return applyToTile<FnTanh>(alpha, beta, from, to);
    case FnExp: return applyToTile<FnExp>(alpha, beta, from, to);
    case FnElu: return applyToTile<FnSelu>(alpha, 1, from, to);
    case FnSelu: return applyToTile<FnSelu>(alpha, beta, from, to);
    case FnMish: return applyToTile<FnMish>(alpha, beta, from, to);
    case FnSqrt: return applyToTile<FnSqrt>(alpha, beta, from, to);
    case FnSquare: return applyToTile<FnSquare>(alpha, beta, from, to);
    case FnReciprocal: return applyToTile<FnReciprocal>(alpha, beta, from, to);
    case FnAbs: return applyToTile<FnAbs>(alpha, beta, from, to);
    default:
        for (int row = 0; row < to.rows; ++row)
            for (int column = 0; column < to.columns; ++column)
                to.out[row * to.pitch + column] = net::activate(activation, from.x[row * from.pitch + column]);
    }
}
