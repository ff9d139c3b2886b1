#pragma once

#include "core/plan/blocks.h"
#include "core/session/net/model.h"

namespace lamina {

/// Found anew at each call, which takes milliseconds.
BlockTree blocksOf(const NetModel& model);

/// Rules as `--place` takes them, with the model's blocks by name. Throws InputError.
Placement parsePlacement(std::span<const std::string> rules, const NetModel& model);

} // namespace lamina
