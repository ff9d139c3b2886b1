#pragma once

#include "core/plan/pipeline_model.h"

#include <map>

namespace lamina {

enum class Objective { Latency, Throughput };

/// Bytes that a device may use, where that is less than it has.
using MemoryBudgets = std::map<std::string, std::uint64_t>;

struct TuneRequest {
    /// Each is an id, which takes the model's precision if it was profiled in that and else fp32, or `cuda:0/fp16`.
    std::vector<std::string> devices;
    Objective objective = Objective::Latency;
    Placement pinned; ///< Empty, or for each layer where it must stay; `auto` leaves it free.
    MemoryBudgets budgets;
    bool replicate = false; ///< Lets a stage take turns on several devices.
};

struct Tuned {
    Placement placement;
    Performance performance;
    bool proven = false; ///< The search was exhaustive. Large ones keep only their most promising branches.
    std::string verdict; ///< A sentence or two: the gain over the best single device, or that one alone is best.
};

/// Takes under a second for 300 layers on 4 devices. Throws InputError, with the cause, if nothing fits.
Tuned tune(const PipelineModel& model, const TuneRequest& request);

/// `512M`, `1.5 GiB`, `800 MB`. Throws InputError.
std::uint64_t parseBytes(std::string_view text);

} // namespace lamina
