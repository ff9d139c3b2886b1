#include "core/io/image/byte_filters.h"

#include "kernels/host/free_memory.h"

#include <algorithm>
#include <cstring>

#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) // That sanitizer cannot start before a clone is chosen.
#define WIDE_VECTORS [[gnu::target_clones("avx2", "default")]]
#else
#define WIDE_VECTORS
#endif

namespace lamina::io {
namespace {

/// Rows that are filtered across side by side, one in each lane of a vector.
constexpr std::size_t rowsAtOnce = 16;
constexpr std::int32_t halfByte = 1 << (AxisFilter::pillowBits - 1);

using SixteenBytes [[gnu::vector_size(16)]] = std::uint8_t;

/// A square of 16 bytes each way. Four perfect shuffles transpose it.
[[gnu::always_inline]] inline void transposeBytes(const std::uint8_t* source, std::size_t sourcePitch,
                                                  std::uint8_t* target, std::size_t targetPitch) {
    SixteenBytes rows[2][16];
#pragma GCC unroll 16
    for (std::size_t row = 0; row < 16; ++row)
        std::memcpy(&rows[0][row], source + row * sourcePitch, 16);
#pragma GCC unroll 32
    for (std::size_t step = 0; step < 32; ++step) {
        const SixteenBytes* from = rows[step / 8 % 2] + step % 8;
        SixteenBytes* to = rows[1 - step / 8 % 2] + 2 * (step % 8);
        to[0] = __builtin_shufflevector(from[0], from[8], 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
        to[1] = __builtin_shufflevector(from[0], from[8], 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
    }
#pragma GCC unroll 16
    for (std::size_t row = 0; row < 16; ++row)
        std::memcpy(target + row * targetPitch, &rows[0][row], 16);
}

/// `Count` results side by side, whose taps are `pitch` apart.
template <std::size_t Count>
[[gnu::always_inline]] inline void sumBytes(const std::uint8_t* source, std::size_t pitch, const std::int32_t* weights,
                                            int taps, std::uint8_t* target) {
    std::int32_t sums[Count];
    std::fill_n(sums, Count, halfByte);
    for (int tap = 0; tap < taps; ++tap, source += pitch) {
#pragma omp simd
        for (std::size_t i = 0; i < Count; ++i)
            sums[i] += weights[tap] * source[i];
    }
#pragma omp simd
    for (std::size_t i = 0; i < Count; ++i)
        target[i] = static_cast<std::uint8_t>(std::clamp(sums[i] >> AxisFilter::pillowBits, 0, 255));
}

/// Filters `rowsAtOnce` rows across. It reads and writes whole squares, so up to 15 bytes past each row.
WIDE_VECTORS void narrowRows(const std::uint8_t* source, std::size_t pitch, std::size_t channels,
                             const AxisFilter& across, std::uint8_t* columns, std::uint8_t* sums, std::uint8_t* target,
                             std::size_t targetPitch) {
    const std::size_t begin = across.first.front() * channels;
    for (std::size_t at = begin; at < (across.first.back() + across.taps) * channels; at += 16)
        transposeBytes(source + at, pitch, columns + at * rowsAtOnce, rowsAtOnce);
    const std::size_t pixel = channels * rowsAtOnce;
    for (std::size_t x = 0; x < across.first.size(); ++x) {
        const std::uint8_t* first = columns + across.first[x] * pixel;
        if (channels == 3)
            sumBytes<3 * rowsAtOnce>(first, pixel, &across.weights[x * across.taps], across.taps, sums + x * pixel);
        else
            sumBytes<rowsAtOnce>(first, pixel, &across.weights[x * across.taps], across.taps, sums + x * pixel);
    }
    for (std::size_t at = 0; at < across.first.size() * channels; at += 16)
        transposeBytes(sums + at * rowsAtOnce, rowsAtOnce, target + at, targetPitch);
}

/// One row of results, for a `pitch` that is a multiple of 32.
WIDE_VECTORS void sumRows(const std::uint8_t* source, std::size_t pitch, const std::int32_t* weights, int taps,
                          std::uint8_t* target) {
    for (std::size_t at = 0; at < pitch; at += 32)
        sumBytes<32>(source + at, pitch, weights, taps, target + at);
}

void filterAsPillow(const std::vector<std::uint8_t>& pixels, std::size_t rowBytes, const ImageRecipe& recipe,
                    BytePixels& result) {
    const AxisFilter& down = recipe.down;
    const std::size_t top = down.first.front();
    const std::size_t bottom = down.first.back() + down.taps;
    const std::size_t length = std::size_t{1} * result.width * result.channels;
    const std::size_t pitch = (length + 31) / 32 * 32;
    requireMemory(2.0 * rowsAtOnce * static_cast<double>(rowBytes), "Resizing so wide an image");
    std::vector<std::uint8_t> narrowed((bottom - top + rowsAtOnce) * pitch);
    std::vector<std::uint8_t> columns((rowBytes + 16) * rowsAtOnce);
    std::vector<std::uint8_t> sums(pitch * rowsAtOnce);
    std::vector<std::uint8_t> lastRows;
    for (std::size_t y = top; y < bottom; y += rowsAtOnce) {
        const std::uint8_t* source = &pixels[y * rowBytes];
        if (const std::size_t read = rowsAtOnce * rowBytes + 16; y * rowBytes + read > pixels.size()) {
            lastRows.assign(source, pixels.data() + pixels.size());
            lastRows.resize(read);
            source = lastRows.data();
        }
        narrowRows(source, rowBytes, result.channels, recipe.across, columns.data(), sums.data(),
                   &narrowed[(y - top) * pitch], pitch);
    }
    for (std::size_t y = 0; y < down.first.size(); ++y) {
        sumRows(&narrowed[(down.first[y] - top) * pitch], pitch, &down.weights[y * down.taps], down.taps, sums.data());
        std::copy_n(sums.data(), length, &result.bytes[y * length]);
    }
}

/// It rounds once, and reads only the rows that it needs.
void filterAsOpenCv(const std::vector<std::uint8_t>& pixels, std::size_t rowBytes, const ImageRecipe& recipe,
                    BytePixels& result) {
    struct Pair {
        std::size_t first;
        std::size_t second;
        int firstWeight;
        int secondWeight;
    };
    const auto pairOf = [](const AxisFilter& filter, std::size_t index, std::size_t stride) {
        const int weight = filter.weights[index * filter.taps];
        return Pair{filter.first[index] * stride, (filter.first[index] + filter.taps - 1) * stride, weight,
                    (1 << AxisFilter::openCvBits) - weight};
    };
    std::vector<Pair> across(result.width);
    for (std::size_t x = 0; x < across.size(); ++x)
        across[x] = pairOf(recipe.across, x, result.channels);
    std::uint8_t* target = result.bytes.data();
    for (int row = 0, channels = result.channels; row < result.height; ++row) {
        const Pair y = pairOf(recipe.down, row, rowBytes);
        const std::uint8_t* upper = &pixels[y.first];
        const std::uint8_t* lower = &pixels[y.second];
        for (const Pair x : across) {
            for (int channel = 0; channel < channels; ++channel) {
                const auto part = [&](const std::uint8_t* source, int weight) {
                    return weight * ((source[x.first] * x.firstWeight + source[x.second] * x.secondWeight) >> 4) >> 16;
                };
                *target++ = static_cast<std::uint8_t>(
                    (part(upper + channel, y.firstWeight) + part(lower + channel, y.secondWeight) + 2) >> 2);
            }
        }
    }
}

} // namespace

BytePixels resized(const std::vector<std::uint8_t>& pixels, int width, int channels, const ImageRecipe& recipe) {
    BytePixels result{static_cast<int>(recipe.across.first.size()), static_cast<int>(recipe.down.first.size()),
                      channels};
    result.bytes.resize(std::size_t{1} * result.width * result.height * channels);
    (recipe.asOpenCv ? filterAsOpenCv : filterAsPillow)(pixels, std::size_t{1} * width * channels, recipe, result);
    return result;
}

} // namespace lamina::io
