#pragma once

#include "core/session/wave_model.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

namespace lamina::cli {

/// Prints the scenario's notes and warnings. Throws InputError if it cannot run.
inline std::shared_ptr<const WaveModel> requireRunnable(std::shared_ptr<const WaveModel> model) {
    for (const std::string& note : model->notes)
        fmt::print(stderr, "Note: {}\n", note);
    for (const std::string& warning : model->warnings)
        fmt::print(stderr, "Warning: {}\n", warning);
    if (!model->obstacle.empty())
        throw InputError(model->obstacle);
    return model;
}

} // namespace lamina::cli
