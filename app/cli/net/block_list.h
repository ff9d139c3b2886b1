#pragma once

#include "app/cli/command.h"
#include "core/session/net/model.h"

namespace lamina::cli {

/// Adds `blocks` to the JSON, and returns them as a table.
std::string listBlocks(const NetModel& model, nlohmann::ordered_json& json);

/// "1.24 M".
std::string abbreviated(std::int64_t count);

} // namespace lamina::cli
