#pragma once

#include "core/session/net/job.h"

namespace lamina::io {
struct PlanFile;
}

namespace lamina {

/// A model and how to run it.
struct NetPlan {
    std::shared_ptr<const NetModel> model;
    NetSettings settings; ///< Its placement, precision, batch, preprocessing and labels. A plan names no inputs.
    std::vector<std::string> warnings;
    bool statesPreprocessing = false; ///< Whether a plan's file does, and not only the model.
};

/// True for a TOML file that names a model, as a scenario does not.
bool isNetPlan(const std::filesystem::path& file);

/// A saved plan, or an ONNX file or a model's folder with its own settings. `adjust` may set the inputs, named inputs
/// and preprocessing, which the model is then described for. Throws InputError.
NetPlan openPlan(const std::filesystem::path& file, const std::function<void(NetSettings&)>& adjust = {});

/// Atomic, and with the comments of the plan `original`. The model's path is stored relative to the plan. Throws
/// InputError unless the name ends in `.toml`, and RunError.
void savePlan(const NetModel& model, const NetSettings& settings, const std::filesystem::path& file,
              const std::filesystem::path& original = {});

/// What that stores, but for the model's checksum, which takes long.
io::PlanFile storedPlan(const NetModel& model, const NetSettings& settings);

/// Whether savePlan made it. A plan that is written by hand has no checksum of its model.
bool isSavedPlan(const std::filesystem::path& file);

} // namespace lamina
