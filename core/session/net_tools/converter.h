#pragma once

#include "core/run/job.h"

#include <filesystem>

namespace lamina {

/// Exports a folder with a model's settings and weights to ONNX files in `out`, with optimum or timm. They run offline
/// in a Python environment in Lamina's cache, which the first call installs. It may change the folder's settings.
/// False if it was stopped. Throws InputError if the model cannot be exported, and RunError.
[[nodiscard]] bool convertModel(const std::filesystem::path& source, const std::filesystem::path& out,
                                RunContext& context);

} // namespace lamina
