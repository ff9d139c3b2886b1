#pragma once

#include "core/net/model/layer_info.h"
#include "core/plan/profile.h"

#include <filesystem>
#include <span>

namespace lamina::io {

/// False also for a file that cannot be read.
bool holdsProfile(const std::filesystem::path& file);

/// Throws InputError.
Profile readProfile(const std::filesystem::path& file);
/// The same, for text. `source` is for the error.
Profile parseProfile(const std::string& text, const std::string& source);

/// JSON. The layers' names are only for people to read.
std::string profileText(const Profile& profile, std::span<const LayerInfo> layers);

} // namespace lamina::io
