#include "core/remote/numbers.h"

#include "core/remote/message.h"

#include <cmath>
#include <cstring>

namespace lamina::remote {
namespace {

/// The last byte, so that the numbers are aligned.
enum class Coding : std::uint8_t { Floats, Halves, Blocks, UnsignedBytes, SignedBytes };

struct BlockRange {
    float low;
    float step;
};

template <class Stored> Stored* roomFor(Bytes& bytes, std::size_t size, Coding coding) {
    bytes.resize(size + 1);
    bytes.back() = std::byte(coding);
    return reinterpret_cast<Stored*>(bytes.data());
}

template <class Byte> bool toBytes(std::span<const float> numbers, Bytes& bytes, Coding coding) {
    auto* out = roomFor<Byte>(bytes, numbers.size(), coding);
    int wrong = 0;
#pragma omp simd reduction(| : wrong)
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        out[i] = static_cast<Byte>(static_cast<int>(std::abs(numbers[i]) < 256 ? numbers[i] : 0));
        wrong |= static_cast<int>(static_cast<float>(out[i]) != numbers[i]);
    }
    return wrong == 0;
}

/// By whole-number arithmetic, which every processor does on vectors. It rounds to even, and fails beyond the range.
bool toHalves(std::span<const float> numbers, Bytes& bytes) {
    auto* out = roomFor<std::uint16_t>(bytes, 2 * numbers.size(), Coding::Halves);
    int beyond = 0;
#pragma omp simd reduction(| : beyond)
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const auto bits = std::bit_cast<std::int32_t>(numbers[i]);
        const std::int32_t size = bits & 0x7fffffff;
        const bool special = size >= 0x7f800000;
        beyond |= static_cast<int>(size >= 0x477ff000 && !special);
        // A half leaves what is under 2^-14 in the low bits of the sum.
        const std::int32_t tiny = std::bit_cast<std::int32_t>(std::bit_cast<float>(size) + 0.5F) - 0x3f000000;
        const std::int32_t usual = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
        const std::int32_t half = special ? (size > 0x7f800000 ? 0x7e00 : 0x7c00) : size < 0x38800000 ? tiny : usual;
        out[i] = static_cast<std::uint16_t>(half | (bits >> 16 & 0x8000));
    }
    return beyond == 0;
}

void fromHalves(const std::uint16_t* halves, std::span<float> numbers) {
#pragma omp simd
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const std::int32_t size = halves[i] & 0x7fff;
        const auto tiny = std::bit_cast<std::int32_t>(static_cast<float>(size) * 0x1p-24F);
        const std::int32_t usual = (size << 13) + (size >= 0x7c00 ? 0x70000000 : 0x38000000);
        numbers[i] = std::bit_cast<float>((size < 0x400 ? tiny : usual) | (halves[i] & 0x8000) << 16);
    }
}

std::size_t blocksOf(std::size_t numbers) {
    return (numbers + linkBlockElements - 1) / linkBlockElements;
}

/// Each block's range, and then a byte for each number. The least of a block is exact, as are the zeros of a ReLU.
bool toBlocks(std::span<const float> numbers, Bytes& bytes) {
    auto* ranges = roomFor<BlockRange>(bytes, linkBytes(numbers.size(), LinkFormat::Int8), Coding::Blocks);
    auto* out = reinterpret_cast<std::uint8_t*>(ranges + blocksOf(numbers.size()));
    for (std::size_t first = 0; first < numbers.size(); first += linkBlockElements) {
        const std::size_t end = std::min(first + linkBlockElements, numbers.size());
        float low = numbers[first];
        float high = low;
        float spoilt = 0;
#pragma omp simd reduction(min : low) reduction(max : high) reduction(+ : spoilt)
        for (std::size_t i = first; i < end; ++i) {
            low = numbers[i] < low ? numbers[i] : low;
            high = numbers[i] > high ? numbers[i] : high;
            spoilt += numbers[i] * 0;
        }
        const float step = (high - low) / 255;
        if (!std::isfinite(step + spoilt))
            return false;
        *ranges++ = {low, step};
        const float scale = std::isnormal(step) ? 1 / step : 0;
#pragma omp simd
        for (std::size_t i = first; i < end; ++i)
            out[i] = static_cast<std::uint8_t>(static_cast<int>((numbers[i] - low) * scale + 0.49999F));
    }
    return true;
}

void fromBlocks(const BlockRange* ranges, std::span<float> numbers) {
    const auto* levels = reinterpret_cast<const std::uint8_t*>(ranges + blocksOf(numbers.size()));
    for (std::size_t first = 0; first < numbers.size(); first += linkBlockElements) {
        const BlockRange range = *ranges++;
        const std::size_t end = std::min(first + linkBlockElements, numbers.size());
#pragma omp simd
        for (std::size_t i = first; i < end; ++i)
            numbers[i] = range.low + range.step * static_cast<float>(levels[i]);
    }
}

} // namespace

Bytes encodeNumbers(std::span<const float> numbers, LinkFormat format, bool mayBeBytes) {
    Bytes bytes;
    if (mayBeBytes && (toBytes<std::uint8_t>(numbers, bytes, Coding::UnsignedBytes) ||
                       toBytes<std::int8_t>(numbers, bytes, Coding::SignedBytes)))
        return bytes;
    if ((format == LinkFormat::Fp16 && toHalves(numbers, bytes)) ||
        (format == LinkFormat::Int8 && toBlocks(numbers, bytes)))
        return bytes;
    bytes.reserve(numbers.size_bytes() + 1);
    bytes.assign(std::as_bytes(numbers).begin(), std::as_bytes(numbers).end());
    bytes.push_back(std::byte(Coding::Floats));
    return bytes;
}

void decodeNumbers(std::span<const std::byte> encoded, std::span<float> numbers) {
    const auto is = [&](Coding coding, std::size_t size) {
        return encoded.size() == size + 1 && encoded.back() == std::byte(coding);
    };
    const std::size_t count = numbers.size();
    if (is(Coding::Floats, numbers.size_bytes()))
        std::copy_n(reinterpret_cast<const float*>(encoded.data()), count, numbers.begin());
    else if (is(Coding::Halves, 2 * count))
        fromHalves(reinterpret_cast<const std::uint16_t*>(encoded.data()), numbers);
    else if (is(Coding::Blocks, linkBytes(count, LinkFormat::Int8)))
        fromBlocks(reinterpret_cast<const BlockRange*>(encoded.data()), numbers);
    else if (is(Coding::UnsignedBytes, count))
        std::copy_n(reinterpret_cast<const std::uint8_t*>(encoded.data()), count, numbers.begin());
    else if (is(Coding::SignedBytes, count))
        std::copy_n(reinterpret_cast<const std::int8_t*>(encoded.data()), count, numbers.begin());
    else
        requireSound(false, "a tensor");
}

} // namespace lamina::remote
