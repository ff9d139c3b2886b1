#pragma once

#include "core/net/model/preprocessing.h"

#include <string>
#include <vector>

namespace lamina {

struct PreprocessingPreset {
    std::string name;  ///< As `--preset` takes it.
    std::string title; ///< For a menu.
    Preprocessing preprocessing;
};

/// The usual ways in which networks expect their images.
const std::vector<PreprocessingPreset>& preprocessingPresets();

/// Throws InputError, listing the names.
Preprocessing presetNamed(std::string_view name);

/// All but the size is the preset's, since that belongs to the model.
void applyPreset(Preprocessing& preprocessing, const Preprocessing& preset);

} // namespace lamina
