#pragma once

#include "core/plan/tuner.h"

namespace lamina {

/// One way to place a stage.
struct StageChoice {
    Assignment assignment;
    std::vector<std::size_t> targets; ///< One for each replica.
    std::vector<bool> allowed;        ///< By layer.
};

struct CutSearchResult {
    Placement placement; ///< Empty if nothing fits.
    double score = 0;    ///< The objective, with the gain that its stages owe.
    bool proven = false;
};

/// Divides the layers into stages, and gives each one of `choices`, for the request's objective, budgets and gain.
CutSearchResult searchCuts(const PipelineModel& model, const std::vector<StageChoice>& choices,
                           const TuneRequest& request);

} // namespace lamina
