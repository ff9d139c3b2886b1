#pragma once

#include "core/net/model/preprocessing.h"

#include <map>
#include <string>

namespace lamina::io {

/// What the makers of a model say about preparing its images.
struct Recipe {
    Preprocessing preprocessing;
    std::string doubt; ///< Why it may not be what they meant, as a sentence; empty if it is.
};

/// From the text of `preprocessor_config.json`, as transformers reads it. The `modelType` of `config.json` gives the
/// class of a processor that does not name its own. Throws InputError.
Recipe transformersRecipe(std::string_view text, std::string_view modelType);

/// From the text of timm's `pretrained_cfg`. Throws InputError.
Recipe timmRecipe(std::string_view text);

/// From a model's metadata. Nothing if it is not an export of Ultralytics's.
std::optional<Recipe> ultralyticsRecipe(const std::map<std::string, std::string>& metadata, bool openSize);

} // namespace lamina::io
