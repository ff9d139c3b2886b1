#pragma once

#include "core/net/model/model.h"

#include <filesystem>

namespace lamina::io {

/// Whether a file is in a model's folder or below it, once links are followed. Download caches link the model and its
/// files into one other folder, so that one counts too.
bool liesWithModel(const std::filesystem::path& file, const std::filesystem::path& model);

/// With its external weights, which must lie in the model's folder or below it. Throws InputError, naming the cause.
net::Model readOnnx(const std::filesystem::path& file);

/// The files that hold a model's external weights. It reads the whole model. Throws InputError.
std::vector<std::filesystem::path> onnxDataFiles(const std::filesystem::path& file);

/// A model that is not in a file, and so can have no external weights. `name` is for messages.
net::Model parseOnnx(std::string_view content, const std::string& name);

/// A serialised TensorProto (`.pb`). Throws InputError.
Tensor readOnnxTensor(const std::filesystem::path& file);

} // namespace lamina::io
