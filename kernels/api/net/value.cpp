#include "kernels/api/net/value.h"

#include "kernels/api/net/integer_math.h"

#include <algorithm>

namespace lamina::net {
namespace {

std::vector<float> nearestFloats(const std::vector<Integer>& integers, ElementType type) {
    std::vector<float> floats(integers.size());
    std::ranges::transform(integers, floats.begin(), [=](Integer x) { return toReal(x, type == ElementType::UInt64); });
    return floats;
}

} // namespace

Value Value::holding(std::vector<float> elements) const {
    if (isWide(type))
        return holding(Tensor{shape, std::move(elements)});
    return {shape, std::make_shared<const std::vector<float>>(std::move(elements)), type};
}

Value Value::holding(std::vector<std::int64_t> elements) const {
    Value result{shape, std::make_shared<const std::vector<float>>(nearestFloats(elements, type)), type};
    if (isWide(type))
        result.integers = std::make_shared<const std::vector<Integer>>(std::move(elements));
    return result;
}

Value Value::holding(const Tensor& tensor) const {
    if (!isWide(type))
        return holding(tensor.values);
    std::vector<Integer> elements(tensor.values.size());
    storeTensor(tensor, type, elements.data());
    return holding(std::move(elements));
}

Value Value::holdingCopyOf(const void* place) const {
    Tensor tensor = tensorAt(place);
    return isWide(type) ? holding(std::move(tensor.integers)) : holding(std::move(tensor.values));
}

const void* Value::data() const {
    return isWide(type) ? static_cast<const void*>(integers->data()) : constant->data();
}

Tensor Value::tensorAt(const void* place) const {
    const std::int64_t count = elementCount(shape);
    if (!isWide(type))
        return {shape, {static_cast<const float*>(place), static_cast<const float*>(place) + count}};
    std::vector<Integer> exact(static_cast<const Integer*>(place), static_cast<const Integer*>(place) + count);
    return {shape, nearestFloats(exact, type), std::move(exact)};
}

void* storeTensor(const Tensor& tensor, ElementType type, void* place) {
    if (!isWide(type))
        return std::ranges::copy(tensor.values, static_cast<float*>(place)).out;
    if (!tensor.integers.empty())
        return std::ranges::copy(tensor.integers, static_cast<Integer*>(place)).out;
    const auto whole = [=](float x) { return toInteger(x, type == ElementType::UInt64); };
    return std::ranges::transform(tensor.values, static_cast<Integer*>(place), whole).out;
}

IntegerType integerTypeOf(ElementType type) {
    using enum ElementType;
    const int bits = type == Int8 || type == UInt8     ? 8
                     : type == Int16 || type == UInt16 ? 16
                     : type == Int32 || type == UInt32 ? 32
                                                       : 64;
    return {bits, type != UInt8 && type != UInt16 && type != UInt32 && type != UInt64};
}

} // namespace lamina::net
