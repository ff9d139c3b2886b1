#pragma once

#include "core/net/model/layer_info.h"
#include "core/net/model/model.h"

#include <optional>

namespace lamina::net {

struct Description {
    std::vector<LayerInfo> layers;
    std::vector<PortInfo> outputs;
    std::string problem; ///< Why the model cannot run, with every missing operator; empty if it can.
    bool fits = true;    ///< False if a node cannot take the shapes that it is given.
};

/// The model's layers for inputs of these shapes, one for each of its inputs. An unsupported model is described as
/// far as it can be. Throws InputError only for a graph that is not well formed.
Description describe(const Model& model, const std::vector<Shape>& inputShapes);

/// A convolution's filters or a fully connected layer's matrix, outputs first.
std::optional<Tensor> layerWeights(const Model& model, const std::vector<Shape>& inputShapes, std::size_t layer);

/// The ONNX operators that Lamina's own devices run, sorted.
std::vector<std::string> supportedOperators();

} // namespace lamina::net
