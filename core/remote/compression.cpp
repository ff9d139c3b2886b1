#include "core/remote/compression.h"

#include "core/remote/message.h"

#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>
#include <zstd.h>

namespace lamina::remote {
namespace {

/// Rows of bytes become columns. The high bytes of neighbouring numbers are much alike.
Bytes transposed(std::span<const std::byte> bytes, std::size_t rows, std::size_t columns) {
    Bytes result(bytes.begin(), bytes.end());
    const bool tall = rows > columns;
    for (std::size_t few = 0; few < (tall ? columns : rows); ++few) {
        const std::byte* from = bytes.data() + (tall ? few : few * columns);
        std::byte* to = result.data() + (tall ? few * rows : few);
        const std::size_t fromStep = tall ? columns : 1;
        const std::size_t toStep = tall ? 1 : rows;
        for (std::size_t many = 0; many < (tall ? rows : columns); ++many)
            to[many * toStep] = from[many * fromStep];
    }
    return result;
}

} // namespace

Bytes compress(std::span<const std::byte> bytes, std::size_t width) {
    const Bytes planes = transposed(bytes, bytes.size() / width, width);
    Bytes packed(ZSTD_compressBound(planes.size()));
    const std::size_t size = ZSTD_compress(packed.data(), packed.size(), planes.data(), planes.size(), 1);
    if (ZSTD_isError(size))
        throw std::bad_alloc();
    packed.resize(size);
    return packed;
}

Bytes expand(std::span<const std::byte> compressed, std::size_t mostBytes, std::size_t width) {
    const unsigned long long size = ZSTD_getFrameContentSize(compressed.data(), compressed.size());
    requireSound(size <= mostBytes, "a size");
    Bytes planes(size);
    requireSound(ZSTD_decompress(planes.data(), size, compressed.data(), compressed.size()) == size, "data");
    return transposed(planes, width, size / width);
}

std::string digestOf(std::span<const std::byte> bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

bool isDigest(std::string_view text) {
    return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

} // namespace lamina::remote
