#include "core/net/runtime/crossing.h"

#include "core/net/lowering/builder.h"
#include "core/remote/message.h"
#include "core/remote/numbers.h"

#include <cmath>

namespace lamina::net {
namespace {

/// The maps of a tensor whose last two axes are coarsened.
struct CoarseMaps {
    CoarseMaps(const Shape& shape, std::int64_t coarseness)
        : side(coarseness), height(shape.size() > 2 ? shape[shape.size() - 2] : 1),
          width(shape.size() > 2 ? shape.back() : 1), rows(elementCount(shape) / std::max<std::int64_t>(width, 1)) {}

    [[nodiscard]] std::int64_t coarse(std::int64_t extent) const { return (extent + side - 1) / side; }
    [[nodiscard]] std::size_t size() const { return rows == 0 ? 0 : rows / height * coarse(height) * coarse(width); }

    /// Calls `visit` with each element's index, and that of its square.
    void forEach(const auto& visit) const {
        for (std::int64_t row = 0; row < rows; ++row) {
            const std::int64_t first = (row / height * coarse(height) + row % height / side) * coarse(width);
            for (std::int64_t column = 0; column < width; ++column)
                visit(row * width + column, first + column / side);
        }
    }

    std::int64_t side;
    std::int64_t height;
    std::int64_t width;
    std::int64_t rows;
};

bool isByteSized(ElementType type) {
    return isNumber(type) && !isFloat(type) && !isWide(type);
}

} // namespace

std::optional<std::uint64_t> fixedLinkBytes(const Value& value) {
    if (isFloat(value.type) && !value.single && !value.varies)
        return std::nullopt;
    return value.bytes() / (isByteSized(value.type) ? sizeof(float) : 1);
}

Bytes encodeValue(const Value& value, const void* place, LinkFormat format) {
    if (value.varies)
        return pack(*static_cast<const Tensor*>(place));
    if (const auto* first = static_cast<const std::byte*>(place); isWide(value.type))
        return {first, first + value.bytes()};
    return remote::encodeNumbers({static_cast<const float*>(place), value.bytes() / sizeof(float)},
                                 fixedLinkBytes(value) ? LinkFormat::Exact : format, isByteSized(value.type));
}

void decodeValue(const Value& value, Bytes encoded, void* place) {
    if (value.varies) {
        requireWhole(*static_cast<Tensor*>(place) = Unpacker(std::move(encoded)).next<Tensor>(), true);
    } else if (isWide(value.type)) {
        remote::requireSound(encoded.size() == value.bytes(), "a tensor");
        std::ranges::copy(encoded, static_cast<std::byte*>(place));
    } else {
        remote::decodeNumbers(encoded, {static_cast<float*>(place), value.bytes() / sizeof(float)});
    }
}

CrossingMaps CrossingMaps::of(const Tensor& maps, std::uint64_t mostBytes) {
    CoarseMaps coarse(maps.shape, 1);
    if (mostBytes == 0 || sizeof(float) * maps.values.size() <= mostBytes || !maps.integers.empty() ||
        coarse.height * coarse.width == 1)
        return {maps.shape, 1, remote::encodeNumbers(maps.values, LinkFormat::Exact, true), maps.integers};
    do
        ++coarse.side;
    while (linkBytes(coarse.size(), LinkFormat::Fp16) > mostBytes &&
           coarse.side < std::max(coarse.height, coarse.width));
    std::vector<float> largest(coarse.size());
    coarse.forEach([&](std::size_t element, std::size_t square) {
        if (const float value = maps.values[element]; std::abs(value) > std::abs(largest[square]) || std::isnan(value))
            largest[square] = value;
    });
    return {maps.shape, static_cast<int>(coarse.side), remote::encodeNumbers(largest, LinkFormat::Fp16)};
}

Tensor CrossingMaps::restored(std::int64_t mostElements) const {
    if (shape.empty() && numbers.size() == 1) // A sequence, or text.
        return {};
    remote::requireSound(coarseness >= 1 && std::ranges::none_of(shape, [](std::int64_t extent) { return extent < 0; }),
                         "feature maps");
    checkShape(shape);
    remote::requireSound(elementCount(shape) <= mostElements, "feature maps");
    const CoarseMaps coarse(shape, coarseness);
    remote::requireSound(coarse.size() <= numbers.size(), "feature maps");
    std::vector<float> squares(coarse.size());
    remote::decodeNumbers(numbers, squares);
    Tensor maps{shape, std::vector<float>(elementCount(shape)), integers};
    coarse.forEach([&](std::size_t element, std::size_t square) { maps.values[element] = squares[square]; });
    requireWhole(maps);
    return maps;
}

void requireWhole(const Tensor& tensor, bool mayBeOutline) {
    remote::requireSound(std::ranges::none_of(tensor.shape, [](std::int64_t extent) { return extent < 0; }), "a shape");
    double count = 1; // It cannot overflow.
    for (const std::int64_t extent : tensor.shape)
        count *= static_cast<double>(extent);
    remote::requireSound(
        (static_cast<double>(tensor.values.size()) == count || (mayBeOutline && tensor.values.empty())) &&
            (tensor.integers.empty() || tensor.integers.size() == tensor.values.size()),
        "a tensor");
}

} // namespace lamina::net
