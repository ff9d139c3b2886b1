#pragma once

#include "core/plan/budgets.h"
#include "core/plan/pipeline_model.h"

namespace lamina {

enum class Objective { Latency, Throughput };

struct TuneRequest {
    /// Each is an id, which takes the model's precision if it was profiled in that and else fp32, or `cuda:0/fp16`.
    std::vector<std::string> devices;
    Objective objective = Objective::Latency;
    Placement pinned; ///< Empty, or for each layer where it must stay; `auto` leaves it free.
    MemoryBudgets budgets;
    bool replicate = false;  ///< Lets a stage take turns on several devices.
    double stageGain = 0.02; ///< The fraction that each further stage must gain, so that noise buys no cut.
};

struct Tuned {
    Placement placement;
    Performance performance;
    bool proven = false; ///< The search was exhaustive. Large ones keep only their most promising branches.
    std::string verdict; ///< A sentence or two: the gain over the best single device, or that one alone is best.
};

/// A sentence if the times are too uneven to trust; otherwise empty.
std::string doubtAbout(const DeviceProfile& profile);

/// Takes under a second for 300 layers on 4 devices. Throws InputError, with the cause, if nothing fits.
Tuned tune(const PipelineModel& model, const TuneRequest& request);

} // namespace lamina
