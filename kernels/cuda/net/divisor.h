#pragma once

#include <cstdint>

namespace lamina::cuda {

/// Division of numbers below 2³¹ by one that is known at launch, in two instructions.
struct Divisor {
    Divisor() = default;
    explicit Divisor(int divisor) : value(divisor) {
        while ((std::int64_t{1} << shift) < divisor)
            ++shift;
        multiplier = unsigned((((std::uint64_t{1} << shift) - divisor) << 32) / divisor + 1);
    }

#ifdef __CUDACC__
    /// Leaves the quotient in `number`.
    __device__ int takeRemainder(int& number) const {
        const int whole = number;
        number = int((__umulhi(number, multiplier) + number) >> shift);
        return whole - number * value;
    }
#endif

    int value = 1;
    unsigned multiplier = 1;
    int shift = 0;
};

} // namespace lamina::cuda
