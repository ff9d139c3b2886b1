#pragma once

#include "core/net/lowering/lowering.h"
#include "kernels/api/net/stage.h"

namespace lamina::net {

/// Cuts parts out of a model, as models of their own for the device that takes ONNX.
class OnnxParts {
public:
    /// Both must outlive it, and may still grow.
    OnnxParts(const Lowered& lowered, const std::vector<Value>& values);

    /// The nodes that lead from the graph's inputs to its outputs, as they were stored. With `folded`, Lamina's values
    /// stand in for the nodes that make constants.
    [[nodiscard]] OnnxStage stage(const Graph& graph, bool folded = false) const;

    /// One node alone, with its outputs' types and shapes left to be found.
    [[nodiscard]] std::string node(const ModelNode& node) const;

private:
    struct Part;

    [[nodiscard]] Part begin(const std::vector<ValueId>& inputs) const;
    void complete(Part& part, std::vector<std::string> waiting, bool folded) const;
    [[nodiscard]] bool lacksInputs(const Part& part, const ModelNode& node) const;
    void followBatch(Part& part, ModelNode& node) const;

    const Lowered& m_lowered;
    const Model& m_model;
    const std::vector<Value>& m_values;
    std::map<std::string, std::size_t> m_makers;
};

} // namespace lamina::net
