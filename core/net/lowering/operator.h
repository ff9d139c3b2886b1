#pragma once

#include "core/net/lowering/builder.h"
#include "kernels/api/error.h"

#include <functional>

namespace lamina::net {

/// Thrown when an operator needs the values of an input that is not constant.
struct NeedsConstant : std::exception {
    explicit NeedsConstant(std::size_t index) : input(index) {}
    std::size_t input;
};

/// A run's batch against the one that the model was exported for.
struct Batch {
    std::int64_t exported = 1;
    std::int64_t actual = 1;
    bool fixed = false; ///< The model declares its batch, so its constant shapes may have it written in.
};

/// One ONNX node, as its lowering rule sees it. Missing or mistyped parts throw InputError.
class Call {
public:
    Call(Builder& builder, const ModelNode& node, std::vector<std::optional<ValueId>> inputs, int opset, Batch batch)
        : b(builder), node(node), opset(opset), batch(batch), m_inputs(std::move(inputs)) {}

    Builder& b;
    const ModelNode& node;
    const int opset;
    const Batch batch;

    [[nodiscard]] std::size_t inputCount() const { return m_inputs.size(); }
    [[nodiscard]] bool hasInput(std::size_t index) const { return index < m_inputs.size() && m_inputs[index]; }
    [[nodiscard]] ValueId input(std::size_t index) const;
    [[nodiscard]] ValueId constant(std::size_t index) const;
    [[nodiscard]] Shape shape(std::size_t index) const { return b.shape(input(index)); }
    /// The single value of a constant input, or the fallback without one.
    [[nodiscard]] float scalar(std::size_t index, float fallback) const;

    [[nodiscard]] bool has(const std::string& attribute) const { return node.attributes.contains(attribute); }
    [[nodiscard]] std::int64_t integer(const std::string& attribute, std::int64_t fallback) const;
    [[nodiscard]] float real(const std::string& attribute, float fallback) const;
    [[nodiscard]] std::string text(const std::string& attribute, const std::string& fallback) const;
    [[nodiscard]] Shape integers(const std::string& attribute, const Shape& fallback = {}) const;
    /// A list that older opsets give as an attribute and newer ones as an input.
    [[nodiscard]] Shape integers(const std::string& attribute, std::size_t input, const Shape& fallback = {}) const;

    template <class Type> [[nodiscard]] Type attribute(const std::string& name, Type fallback) const {
        if (!has(name))
            return fallback;
        if (const auto* value = std::get_if<Type>(&node.attributes.at(name)))
            return *value;
        throw InputError("its attribute " + name + " has the wrong type");
    }

private:
    template <class Number> [[nodiscard]] Number single(const std::string& name, Number fallback) const;

    std::vector<std::optional<ValueId>> m_inputs;
};

/// An axis that may count from the end.
std::size_t resolveAxis(std::int64_t axis, std::size_t rank);

void require(bool condition, const std::string& otherwise);

/// A rule gives a value for each output that it can make.
using Outputs = std::vector<ValueId>;
using Operators = std::map<std::string, std::function<Outputs(Call&)>>;

const Operators& operators();

void addAttentionOperators(Operators& table);
void addElementwiseOperators(Operators& table);
void addIndexedOperators(Operators& table);
void addLinearOperators(Operators& table);
void addQuantisedOperators(Operators& table);
void addReductionOperators(Operators& table);
void addResizeOperators(Operators& table);
void addShapeOperators(Operators& table);
void addWindowOperators(Operators& table);

/// For operators that wrap another: the call gives the attributes.
ValueId lowerConv(Call& call, ValueId x, ValueId weights, std::optional<ValueId> bias);
ValueId lowerMatMul(Builder& b, ValueId left, ValueId right);
Outputs lowerEinsum(Call& call);
/// The indices of the `count` largest or smallest along the middle axis of three, in order.
ValueId topIndices(Builder& b, ValueId x, std::int64_t count, bool largest);

} // namespace lamina::net
