#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <string_view>

namespace lamina::wave {

/// SplitMix64, keyed so that any member's numbers can be had without those before it. Unlike the standard library's
/// distributions, it gives the same numbers with every compiler.
class Random {
public:
    explicit Random(std::uint64_t seed) : m_state(seed) {}

    /// A stream of its own for each key.
    [[nodiscard]] Random branch(std::uint64_t key) const { return Random(Random(Random(*this).next() + key).next()); }
    [[nodiscard]] Random branch(std::string_view key) const {
        Random stream = *this;
        for (const unsigned char letter : key)
            stream = stream.branch(letter);
        return stream;
    }

    /// Above 0 and below 1.
    double uniform() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }
    double normal() {
        const double radius = std::sqrt(-2 * std::log(uniform()));
        return radius * std::cos(2 * std::numbers::pi * uniform());
    }

private:
    std::uint64_t next() {
        std::uint64_t bits = m_state += 0x9e3779b97f4a7c15;
        bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
        return bits ^ (bits >> 31);
    }

    std::uint64_t m_state;
};

} // namespace lamina::wave
