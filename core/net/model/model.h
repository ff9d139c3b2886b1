#pragma once

#include "kernels/api/element_type.h"
#include "kernels/api/tensor.h"

#include <map>
#include <memory>
#include <set>
#include <variant>

namespace lamina::net {

struct Constant {
    ElementType type = ElementType::Float32;
    std::shared_ptr<const Tensor> tensor;      ///< Null unless its type is a number.
    std::shared_ptr<const std::string> stored; ///< Then it is kept as it was serialised.
};

struct Model;

/// An attribute that has no plain form, such as a subgraph, as it was serialised.
struct Stored {
    std::string bytes;
    std::shared_ptr<const Model> graph; ///< If it is one.
};

/// Single numbers are lists of one.
using Attribute = std::variant<Stored, std::vector<std::int64_t>, std::vector<float>, std::string, Constant>;

struct ModelNode {
    std::string name;                ///< Never empty: the first output's name stands in.
    std::string op;                  ///< With `domain.` in front, outside ONNX's default domain.
    std::vector<std::string> inputs; ///< An empty name is an optional input left out.
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes;
    std::set<std::string> lists;    ///< The attributes that were stored as lists.
    std::set<std::string> captures; ///< The names from outside that its subgraphs use.
    std::string scope;              ///< Its modules and then itself, if its metadata has them: `/blocks/blocks.3/add`.

    /// Its inputs and captures.
    [[nodiscard]] std::vector<std::string> reads() const {
        std::vector<std::string> names = inputs;
        std::erase(names, "");
        names.insert(names.end(), captures.begin(), captures.end());
        return names;
    }
};

struct ModelPort {
    std::string name;
    ElementType type = ElementType::Float32; ///< Undefined unless it is a tensor of numbers or text.
    Shape shape;                             ///< Negative where the model leaves an extent open.
    bool hasShape = true;                    ///< False if even the rank is open.
};

/// An ONNX graph as it was stored, in plain types.
struct Model {
    int opset = 0;                 ///< Of the default domain.
    std::vector<ModelPort> inputs; ///< Without those that have an initialiser.
    std::vector<ModelPort> outputs;
    std::map<std::string, Constant> initialisers;
    std::vector<ModelNode> nodes; ///< In file order.
    std::map<std::string, std::string> metadata;
    std::string producer;                   ///< The program that wrote it.
    std::set<std::string> weightFiles;      ///< The paths of those beside it that held weights.
    std::map<std::string, int> otherOpsets; ///< By domain.
    std::vector<std::string> functions;     ///< Its own operators, as they were serialised.
    /// Set by its reader, for the device that takes ONNX. Throws InputError.
    std::string (*serialise)(const Model&) = nullptr;

    /// What a part of it starts from.
    [[nodiscard]] Model withoutGraph() const {
        return {.opset = opset,
                .producer = producer,
                .otherOpsets = otherOpsets,
                .functions = functions,
                .serialise = serialise};
    }
};

} // namespace lamina::net
