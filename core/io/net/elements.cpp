#include "core/io/net/elements.h"

#include "core/net/lowering/builder.h"
#include "core/run/limits.h"
#include "kernels/api/error.h"
#include "kernels/host/large_vector.h"

#include <fmt/core.h>

#include <bit>
#include <cstring>

namespace lamina::io {
namespace {

static_assert(std::endian::native == std::endian::little);

/// The upper half of a float32.
struct BFloat16 {
    BFloat16() = default;
    explicit BFloat16(float value) : bits(static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(value) >> 16)) {}
    explicit operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }
    std::uint16_t bits;
};

/// Calls `use` with a value of the C++ type that stores `type`, if there is one.
void withStorageType(net::ElementType type, const auto& use) {
    switch (type) {
    case net::ElementType::Float32: return use(float{});
    case net::ElementType::Float64: return use(double{});
    case net::ElementType::Float16: return use(_Float16{});
    case net::ElementType::BFloat16: return use(BFloat16{});
    case net::ElementType::Bool:
    case net::ElementType::UInt8: return use(std::uint8_t{});
    case net::ElementType::Int8: return use(std::int8_t{});
    case net::ElementType::UInt16: return use(std::uint16_t{});
    case net::ElementType::Int16: return use(std::int16_t{});
    case net::ElementType::UInt32: return use(std::uint32_t{});
    case net::ElementType::Int32: return use(std::int32_t{});
    case net::ElementType::UInt64: return use(std::uint64_t{});
    case net::ElementType::Int64: return use(std::int64_t{});
    default: return;
    }
}

template <class Stored> constexpr bool isWideInteger = std::is_integral_v<Stored> && sizeof(Stored) >= 2;

} // namespace

std::size_t elementBytes(net::ElementType type) {
    std::size_t bytes = 0;
    withStorageType(type, [&](auto stored) { bytes = sizeof stored; });
    return bytes;
}

std::size_t checkedElementCount(const Shape& shape) {
    constexpr std::size_t mostAxes = 64; // NumPy's.
    double bound = 1;
    for (const std::int64_t extent : shape) {
        bound *= static_cast<double>(std::max<std::int64_t>(extent, 1));
        if (extent < 0 || shape.size() > mostAxes)
            throw InputError(fmt::format("its shape, {}, is impossible", toString(shape)));
    }
    if (const auto [most, unit] = limits::tensorElements; bound > static_cast<double>(most))
        throw InputError(fmt::format("its shape, {}, is past the limit of {} {}", toString(shape), most, unit));
    return static_cast<std::size_t>(elementCount(shape));
}

net::Constant decodeElements(net::ElementType type, Shape shape, std::string_view bytes) {
    if (elementBytes(type) == 0)
        throw InputError(fmt::format("its element type, ONNX's number {}, is not supported", static_cast<int>(type)));
    const std::size_t count = checkedElementCount(shape);
    if (bytes.size() != count * elementBytes(type))
        throw InputError(fmt::format("it holds {} bytes, but its shape, {}, needs {}", bytes.size(), toString(shape),
                                     count * elementBytes(type)));
    const bool exact = net::isWide(type);
    net::checkRoom(static_cast<double>(count * (sizeof(float) + (exact ? sizeof(std::int64_t) : 0))));
    std::vector<float> values = largeVector(count);
    std::vector<std::int64_t> integers;
    integers.reserve(exact ? count : 0);
    withStorageType(type, [&]<class Stored>(Stored stored) {
        if (std::is_same_v<Stored, float> && count > 0) {
            std::memcpy(values.data(), bytes.data(), bytes.size());
            return;
        }
        for (std::size_t i = 0; i < count; ++i) {
            std::memcpy(&stored, bytes.data() + i * sizeof stored, sizeof stored);
            values[i] = static_cast<float>(stored);
            if constexpr (isWideInteger<Stored>)
                integers.push_back(static_cast<std::int64_t>(stored));
        }
    });
    return {type, std::make_shared<const Tensor>(Tensor{std::move(shape), std::move(values), std::move(integers)})};
}

std::string encodeElements(const net::Constant& constant) {
    const std::vector<float>& values = constant.tensor->values;
    const std::vector<std::int64_t>& integers = constant.tensor->integers;
    std::string bytes(values.size() * elementBytes(constant.type), '\0');
    withStorageType(constant.type, [&]<class Stored>(Stored stored) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            if constexpr (isWideInteger<Stored>)
                stored = static_cast<Stored>(integers.empty() ? static_cast<std::int64_t>(values[i]) : integers[i]);
            else
                stored = static_cast<Stored>(values[i]);
            std::memcpy(bytes.data() + i * sizeof stored, &stored, sizeof stored);
        }
    });
    return bytes;
}

} // namespace lamina::io
