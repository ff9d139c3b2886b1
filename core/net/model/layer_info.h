#pragma once

#include "kernels/api/tensor.h"

namespace lamina {

/// A non-constant node of a model, as the user sees it: before any fusion.
struct LayerInfo {
    std::string name;
    std::string op;
    Shape shape; ///< Of its first output. Empty if it varies, or an unsupported layer hides it.
    std::int64_t macs = 0;
    std::int64_t parameters = 0;
    std::vector<std::size_t> sources;     ///< The layers that it reads.
    std::vector<std::size_t> modelInputs; ///< The model's inputs that it reads.
    bool supported = true;
    std::string foreign;  ///< If only ONNX Runtime runs it, what Lamina's own devices lack: `LSTM`.
    bool varies = false;  ///< Only a run tells its shape.
    std::size_t node = 0; ///< Its place among the model's nodes.
};

/// An input or output of a model.
struct PortInfo {
    std::string name;
    Shape shape; ///< Negative where the model leaves an extent open.
};

} // namespace lamina
