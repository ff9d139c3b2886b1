#pragma once

#include "core/net/model/layer_info.h"
#include "core/net/model/preprocessing.h"

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <span>

namespace lamina {

namespace net {
struct Model;
}

/// An opened ONNX file. Immutable, so any thread may use it.
struct NetModel {
    std::filesystem::path file;
    std::vector<PortInfo> inputs;
    std::vector<PortInfo> outputs;
    std::vector<LayerInfo> layers;   ///< With shapes and MACs for one input.
    std::string problem;             ///< Why it cannot run, with every missing operator; empty if it can.
    Preprocessing preprocessing;     ///< From the file's metadata, where it has any.
    std::vector<std::string> labels; ///< From its metadata, or else from a file beside it that fits.
    /// What its metadata and `config.json` say of the task, by their keys: `architectures` (the first), `model_type`,
    /// `problem_type`, and Ultralytics's `task`, `end2end` and `kpt_shape`. Only those that are stated.
    std::map<std::string, std::string> notes;
    std::shared_ptr<const net::Model> source;

    /// A convolution's filters (output × input × window) or a fully connected layer's matrix.
    [[nodiscard]] std::optional<Tensor> weights(std::size_t layer) const;

    /// The shapes of the inputs for `batch` items, with usual sizes where the model leaves them open. A batch of 1
    /// gives way to one that the model fixes.
    [[nodiscard]] std::vector<Shape> inputShapes(int batch = 1) const;

    /// Their names and shapes, for a message.
    [[nodiscard]] std::string describeInputs() const;

    /// How many classes the first output scores; zero if it is not a list of scores.
    [[nodiscard]] std::size_t classCount() const;
};

/// Takes up to seconds for a large file. Throws InputError if it is not a model; one that is only unsupported opens.
std::shared_ptr<const NetModel> openModel(const std::filesystem::path& file);

/// The usual ones for a file of class names, with the dot.
std::span<const std::string_view> labelsExtensions();
bool hasLabelsExtension(const std::filesystem::path& file);

/// Class names from a file. Throws InputError, also if they are not as many as the model's classes.
std::vector<std::string> openLabels(const std::filesystem::path& file, const NetModel& model);

} // namespace lamina
