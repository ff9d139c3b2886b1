#pragma once

#include "core/io/net/preprocessing_text.h"
#include "core/net/model/task.h"
#include "kernels/api/precision.h"

#include <filesystem>
#include <optional>

namespace lamina::io {

/// A network's plan as it is stored. What it leaves out comes from the model.
struct PlanFile {
    std::filesystem::path model;
    std::string modelChecksum;
    std::vector<std::string> placeRules;
    std::string pinnedLayers;         ///< `1-4,7`.
    std::vector<std::string> budgets; ///< `cuda:0=512 MiB`.
    std::vector<std::string> boards;  ///< As `--board` takes them.
    std::vector<std::string> kernels; ///< As `--kernel` takes them.
    std::vector<std::string> links;   ///< As `--link` takes them.
    Precision precision = Precision::Fp32;
    int batch = 1;
    bool autoBatch = false; ///< `batch = "auto"`. A plan that states none has 1.
    std::filesystem::path labelsFile;
    std::optional<std::vector<std::string>> labels;
    std::string preset;
    std::vector<PreprocessingField> preprocessing; ///< Overrides the preset.
    ResultSettings results;
    std::map<std::string, std::filesystem::path> namedInputs;
    std::filesystem::path original; ///< For writing: a plan whose comments it takes over.
};

/// False also for a file that cannot be read.
bool namesModel(const std::filesystem::path& tomlFile);

/// Throws InputError, naming the line. Opens no other file.
PlanFile readPlan(const std::filesystem::path& file);

/// With paths relative to `file`.
void writePlan(const std::filesystem::path& file, const PlanFile& plan);

} // namespace lamina::io
