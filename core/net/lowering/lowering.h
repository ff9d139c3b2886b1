#pragma once

#include "core/net/lowering/describe.h"
#include "kernels/api/net/graph.h"

#include <set>
#include <span>

namespace lamina::net {

/// A model as primitives, for one set of input shapes.
struct Lowered {
    /// Unfused, with an input and an output for each of the model's. Either may be constant, and outputs may repeat.
    Graph graph;
    Description description;
    std::map<std::string, ValueId> values;            ///< By ONNX name.
    std::map<ValueId, std::string> names;             ///< The first of each that has any.
    std::vector<std::size_t> layerNodes;              ///< Each layer's place among the model's nodes.
    std::vector<std::optional<ValueId>> layerOutputs; ///< Absent where lowering failed.
    std::set<std::size_t> boundInputs;                ///< Inputs whose values were compiled in.
    std::vector<Tensor> inputs;                       ///< Their shapes, and the values of those that are bound.
    const Model* model = nullptr;                     ///< It must outlive this.
    bool rebatched = false;                           ///< Its batch is not the one that it was exported for.

    [[nodiscard]] const Value& valueOf(const std::string& name) const { return graph.values[values.at(name)]; }
};

/// An input with no values gives only its shape; what would need its values is then left unknown.
/// A model that cannot run gets `description.problem`. Throws InputError for a graph that is not well formed.
Lowered lower(const Model& model, std::span<const Tensor> inputs);

/// As `lower`, but throws InputError if the model cannot run on these inputs.
Lowered lowerToRun(const Model& model, std::span<const Tensor> inputs);

} // namespace lamina::net
