// What all vector kernels use.

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, 16>;
using Floats = hn::Vec<Tag>;
constexpr Tag tag;
constexpr int lanes = static_cast<int>(hn::MaxLanes(tag));

HWY_INLINE Floats splat(float value) {
    return hn::Set(tag, value);
}

HWY_INLINE Floats load(const float* place) {
    return hn::LoadU(tag, place);
}

/// By halves, since AMD's masked stores before AVX-512 take dozens of cycles, and other processors have none.
template <class Part> HWY_INLINE void storeFirst(Part part, hn::Vec<Part> value, float* place, int count) {
    constexpr int half = static_cast<int>(hn::MaxLanes(Part())) / 2;
    if constexpr (half == 8) {
        hn::BlendedStore(value, hn::FirstN(part, count), part, place);
    } else if constexpr (half > 0) {
        const hn::Half<Part> halved;
        auto rest = hn::LowerHalf(halved, value);
        if (count >= half) {
            hn::StoreU(rest, halved, place);
            rest = UpperHalf(halved, value);
            place += half;
            count -= half;
        }
        storeFirst(halved, rest, place, count);
    }
}

/// Stores the first `count` lanes, or all.
HWY_INLINE void store(Floats value, float* place, int count = lanes) {
    if (HWY_LIKELY(count >= lanes))
        hn::StoreU(value, tag, place);
    else
        storeFirst(tag, value, place, count);
}

/// The first `count` lanes, or all, and zeros in the rest. It reads nothing past those.
HWY_INLINE Floats loadSome(const float* place, int count) {
    if (HWY_LIKELY(count >= lanes))
        return load(place);
    if constexpr (lanes >= 8)
        return hn::MaskedLoad(hn::FirstN(tag, count), tag, place);
    float some[lanes] = {};
    std::copy_n(place, count, some);
    return load(some);
}

/// Moves a pointer on. Left to itself, the compiler would keep one for each unrolled step, and run out of registers.
template <class T> HWY_INLINE void advance(T*& place, std::ptrdiff_t floats) {
    place += floats;
    asm("" : "+r"(place));
}

HWY_INLINE float total(Floats parts) {
    return hn::GetLane(hn::SumOfLanes(tag, parts));
}

/// In this order of operands, a NaN stays one.
HWY_INLINE Floats clamp(Floats x, Floats low, Floats high) {
    return hn::Min(high, hn::Max(low, x));
}
