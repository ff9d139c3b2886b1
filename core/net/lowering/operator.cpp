#include "core/net/lowering/operator.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::net {

void require(bool condition, const std::string& otherwise) {
    if (!condition)
        throw InputError(otherwise);
}

std::size_t resolveAxis(std::int64_t axis, std::size_t rank) {
    const auto count = static_cast<std::int64_t>(rank);
    require(axis >= -count && axis < count, fmt::format("a tensor of {} axes has no axis {}", rank, axis));
    return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

ValueId Call::input(std::size_t index) const {
    require(hasInput(index), fmt::format("its input {} is missing", index + 1));
    return *m_inputs[index];
}

ValueId Call::constant(std::size_t index) const {
    if (!b.isConstant(input(index)))
        throw NeedsConstant(index);
    return input(index);
}

float Call::scalar(std::size_t index, float fallback) const {
    if (!hasInput(index))
        return fallback;
    const std::vector<float>& values = b.floatsOf(constant(index));
    require(values.size() == 1, fmt::format("its input {} must be a single number", index + 1));
    return values[0];
}

template <class Number> Number Call::single(const std::string& name, Number fallback) const {
    const std::vector<Number> values = attribute(name, std::vector{fallback});
    require(values.size() == 1, fmt::format("its attribute {} must be a single number", name));
    return values[0];
}

std::int64_t Call::integer(const std::string& attribute, std::int64_t fallback) const {
    return single(attribute, fallback);
}

float Call::real(const std::string& attribute, float fallback) const {
    return single(attribute, fallback);
}

std::string Call::text(const std::string& attribute, const std::string& fallback) const {
    return this->attribute(attribute, fallback);
}

Shape Call::integers(const std::string& attribute, const Shape& fallback) const {
    constexpr std::int64_t limit = 1'000'000'000'000'000; // As for inputs: it leaves room to add to them.
    Shape values = this->attribute(attribute, fallback);
    for (std::int64_t& value : values)
        value = std::clamp(value, -limit, limit);
    return values;
}

Shape Call::integers(const std::string& attribute, std::size_t input, const Shape& fallback) const {
    return hasInput(input) ? b.integersOf(constant(input)) : integers(attribute, fallback);
}

const Operators& operators() {
    static const Operators table = [] {
        Operators result;
        for (const auto add :
             {addAttentionOperators, addElementwiseOperators, addIndexedOperators, addLinearOperators,
              addQuantisedOperators, addReductionOperators, addResizeOperators, addShapeOperators, addWindowOperators})
            add(result);
        return result;
    }();
    return table;
}

} // namespace lamina::net
