#include "core/session/net/presets.h"

#include "kernels/api/error.h"

#include <fmt/format.h>
#include <strings.h>

#include <ranges>
#include <utility>

namespace lamina {

const std::vector<PreprocessingPreset>& preprocessingPresets() {
    constexpr float unit = 1.0f / 255;
    static const std::vector<PreprocessingPreset> presets{
        {"raw", "0 to 255", {}},
        {"unit", "0 to 1", {.scale = unit}},
        {"symmetric",
         "−1 to 1 (TensorFlow, Inception)",
         {.scale = unit, .mean = {0.5f, 0.5f, 0.5f}, .std = {0.5f, 0.5f, 0.5f}}},
        {"imagenet",
         "ImageNet (torchvision)",
         {.scale = unit, .mean = {0.485f, 0.456f, 0.406f}, .std = {0.229f, 0.224f, 0.225f}, .cropFraction = 0.875f}},
        {"caffe", "ImageNet, BGR (Caffe, Keras)", {.mean = {123.68f, 116.779f, 103.939f}, .bgr = true}},
        {"letterbox", "0 to 1, letterboxed (detectors)", {.scale = unit, .fit = Fit::Pad}}};
    return presets;
}

Preprocessing presetNamed(std::string_view name) {
    for (const PreprocessingPreset& preset : preprocessingPresets())
        if (strcasecmp(preset.name.c_str(), std::string(name).c_str()) == 0)
            return preset.preprocessing;
    const auto names = preprocessingPresets() | std::views::transform(&PreprocessingPreset::name);
    throw InputError(fmt::format("There is no preset \"{}\". Choose from {}.", name, fmt::join(names, ", ")));
}

void applyPreset(Preprocessing& preprocessing, const Preprocessing& preset) {
    const Preprocessing before = std::exchange(preprocessing, preset);
    preprocessing.size = before.size;
    if (!before.size.complete())
        preprocessing.resize = before.resize;
}

} // namespace lamina
