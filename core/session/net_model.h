#pragma once

#include "core/net/layer_info.h"
#include "core/net/preprocessing.h"

#include <filesystem>
#include <memory>
#include <optional>

namespace lamina {

namespace net {
struct Model;
}

/// An opened ONNX file. Immutable, so any thread may use it.
struct NetModel {
    std::filesystem::path file;
    std::vector<PortInfo> inputs;
    std::vector<PortInfo> outputs;
    std::vector<LayerInfo> layers; ///< With shapes and MACs for one input.
    std::string problem;           ///< Why it cannot run, with every missing operator; empty if it can.
    Preprocessing preprocessing;   ///< From the file's metadata, where it has any.
    std::vector<std::string> labels;
    std::shared_ptr<const net::Model> source;

    /// A convolution's filters (output × input × window) or a fully connected layer's matrix.
    [[nodiscard]] std::optional<Tensor> weights(std::size_t layer) const;
};

/// Takes up to seconds for a large file. Throws InputError if it is not a model; one that is only unsupported opens.
std::shared_ptr<const NetModel> openModel(const std::filesystem::path& file);

} // namespace lamina
