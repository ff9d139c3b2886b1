// Softmax and layer normalisation of one contiguous row. They read nothing past its end.

/// The first `count` lanes, or all, and `fill` in the rest.
HWY_INLINE Floats loadSome(const float* place, int count, float fill) {
    if (HWY_LIKELY(count >= lanes))
        return load(place);
    float some[lanes];
    for (int lane = 0; lane < lanes; ++lane)
        some[lane] = lane < count ? place[lane] : fill;
    return load(some);
}

HWY_INLINE float total(Floats parts) {
    return hn::GetLane(hn::SumOfLanes(tag, parts));
}

float softmaxRow(const float* x, float scale, const float* bias, int length, float* out) {
    Floats peaks = splat(-INFINITY);
    for (int i = 0; i < length; i += lanes) {
        const Floats shift = bias ? loadSome(bias + i, length - i, 0) : hn::Zero(tag);
        const Floats score = hn::MulAdd(loadSome(x + i, length - i, 0), splat(scale), shift);
        peaks = hn::Max(peaks, hn::IfThenElse(hn::FirstN(tag, std::min(length - i, lanes)), score, peaks));
        store(score, out + i, length - i);
    }
    const float peak = hn::GetLane(hn::MaxOfLanes(tag, peaks));
    Floats sums = hn::Zero(tag);
    for (int i = 0; i < length; i += lanes) {
        const Floats lowered = loadSome(out + i, length - i, -INFINITY) - splat(peak);
        // Denormal weights would slow the product that follows. Highway's exponential loses a NaN.
        const Floats power = hn::IfThenZeroElse(lowered < splat(-80), hn::Exp(tag, hn::Max(lowered, splat(-80))));
        const Floats weight = hn::IfThenElse(lowered == lowered, power, lowered); // NOLINT(misc-redundant-expression)
        sums += weight;
        store(weight, out + i, length - i);
    }
    const Floats share = splat(1 / total(sums));
    for (int i = 0; i < length; i += lanes)
        store(loadSome(out + i, length - i, 0) * share, out + i, length - i);
    return peak;
}

void standardiseRow(const net::NormaliseStep& s, const float* x, const float* scale, const float* shift, float* out) {
    const int length = s.length;
    const auto sumOf = [&](float fill, const auto& term) HWY_ATTR {
        constexpr int block = 64 * lanes; // A long sum keeps its accuracy so.
        Floats sums = hn::Zero(tag);
        for (int first = 0; first < length; first += block) {
            Floats part = hn::Zero(tag);
            for (int i = first; i < std::min(first + block, length); i += lanes)
                part += term(loadSome(x + i, length - i, fill));
            sums += part;
        }
        return total(sums) / float(length);
    };
    const float mean = s.norm == net::NormStandard ? sumOf(0, [](Floats value) HWY_ATTR { return value; }) : 0;
    const float variance =
        sumOf(mean, [&](Floats value) HWY_ATTR { return (value - splat(mean)) * (value - splat(mean)); });
    const Floats by = splat(1 / std::sqrt(variance + s.epsilon));
    for (int i = 0; i < length; i += lanes) {
        const int rest = length - i;
        const Floats y = (loadSome(x + i, rest, 0) - splat(mean)) * by;
        store(s.hasScale ? hn::MulAdd(y, loadSome(scale + i, rest, 0), loadSome(shift + i, rest, 0)) : y, out + i,
              rest);
    }
}
