#pragma once

#include "core/net/model/model.h"

#include <filesystem>

namespace lamina::io {

/// One self-contained file, written atomically. Constants keep their element types. Throws InputError for a model
/// of over 2 GB, and RunError if the file cannot be written.
void writeOnnx(const net::Model& model, const std::filesystem::path& file);
/// What that would write.
std::string onnxBytes(const net::Model& model, const std::filesystem::path& file);
/// As Model::serialise.
std::string serialiseOnnx(const net::Model& model);

/// Adds to a file's metadata, and leaves all else as it is. It must not have these keys. Throws RunError.
void appendOnnxMetadata(const std::filesystem::path& file, const std::map<std::string, std::string>& metadata);

} // namespace lamina::io
