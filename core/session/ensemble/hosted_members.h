#pragma once

#include "core/run/job.h"
#include "core/session/ensemble/member.h"
#include "core/session/ensemble/model.h"

namespace lamina {

/// Deals members to a device of another machine until the queue has no more, or the control says stop. The layers
/// travel once. Throws RunError if that machine or its device fails.
void runMembersOnHost(const EnsembleModel& model, const std::string& device, int perDevice, MemberQueue& queue,
                      RunContext& context);

} // namespace lamina
