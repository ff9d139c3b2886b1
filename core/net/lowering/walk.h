#pragma once

#include "core/net/lowering/onnx_parts.h"
#include "core/net/lowering/operator.h"
#include "kernels/api/device.h"

namespace lamina::net {

Batch batchOf(const Model& model, std::span<const Tensor> inputs);

/// One walk through the model's nodes, with a given set of inputs bound as constants.
class Walk {
public:
    Walk(const Model& model, std::span<const Tensor> inputs, const std::set<std::size_t>& bound);

    /// The inputs that some operator needs as constants, with those bound already.
    [[nodiscard]] const std::set<std::size_t>& wantedInputs() const { return m_result.boundInputs; }

    Lowered finish() &&;

private:
    /// What is known of a named tensor.
    struct Symbol {
        std::optional<ValueId> value;     ///< Absent if its maker failed.
        std::optional<std::size_t> layer; ///< The layer that makes it.
        std::set<std::size_t> inputs;     ///< The model's inputs whose values it depends on. None for a constant.
        std::int64_t parameters = 0;
    };
    using Scope = std::map<std::string, ValueId>;

    void define(const std::string& name, Symbol symbol);
    void declareInput(std::size_t index, bool bound);
    [[nodiscard]] const Symbol& use(const std::string& name) const;
    [[nodiscard]] bool varies(const Symbol& symbol) const;
    void visit(std::size_t index);
    /// A layer with several outputs stands for the first that the model needs.
    void showNeededOutputs();

    [[nodiscard]] std::optional<Outputs> lowerNode(const ModelNode& node, bool isLayer, LayerInfo& layer);
    [[nodiscard]] Outputs applyRule(const ModelNode& node, const Scope& scope);
    [[nodiscard]] Outputs takeBranch(const ModelNode& node, ValueId condition, Scope scope);
    bool bindFor(const ModelNode& node, std::size_t operand);

    /// Leaves the node to ONNX Runtime, which folds it at once unless it is a layer.
    [[nodiscard]] Outputs asForeign(const ModelNode& node, bool isLayer);
    [[nodiscard]] ValueId foldForeign(const std::string& name, ValueId value, const Device& device);

    const Model& m_model;
    std::span<const Tensor> m_inputs;
    std::set<std::size_t> m_bound;
    Batch m_batch;
    Builder m_builder;
    std::map<std::string, Symbol> m_symbols;
    std::vector<ValueId> m_inputValues;
    std::set<std::string> m_missing;
    std::string m_refusal; ///< ONNX Runtime's first, or why it is absent.
    std::string m_failure;
    Lowered m_result;
    std::optional<OnnxParts> m_parts;
};

} // namespace lamina::net
