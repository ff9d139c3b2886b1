#pragma once

#include "kernels/api/tensor.h"

#include <map>
#include <memory>
#include <set>
#include <variant>

namespace lamina::net {

/// ONNX's element types, by their numbers. Whatever the type, Lamina computes with float32.
enum class ElementType {
    Undefined = 0,
    Float32 = 1,
    UInt8 = 2,
    Int8 = 3,
    UInt16 = 4,
    Int16 = 5,
    Int32 = 6,
    Int64 = 7,
    String = 8,
    Bool = 9,
    Float16 = 10,
    Float64 = 11,
    UInt32 = 12,
    UInt64 = 13,
    BFloat16 = 16,
};

constexpr bool isFloat(ElementType type) {
    using enum ElementType;
    return type == Float32 || type == Float16 || type == Float64 || type == BFloat16;
}

struct Constant {
    ElementType type = ElementType::Float32;
    std::shared_ptr<const Tensor> tensor;
    std::vector<std::int64_t> integers; ///< For 32- and 64-bit integers, the exact values as well.
};

/// Single numbers are lists of one. A subgraph or anything else that Lamina cannot hold is a monostate.
using Attribute = std::variant<std::monostate, std::vector<std::int64_t>, std::vector<float>, std::string, Constant>;

struct ModelNode {
    std::string name;                ///< Never empty: the first output's name stands in.
    std::string op;                  ///< With `domain.` in front, outside ONNX's default domain.
    std::vector<std::string> inputs; ///< An empty name is an optional input left out.
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes;
    std::string scope; ///< Its modules and then itself, if its metadata has them: `/blocks/blocks.3/add`.
};

struct ModelPort {
    std::string name;
    ElementType type = ElementType::Float32; ///< Undefined for a sequence, a map or an optional.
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
    std::string producer;              ///< The program that wrote it.
    std::set<std::string> weightFiles; ///< The paths of those beside it that held weights.
};

} // namespace lamina::net
