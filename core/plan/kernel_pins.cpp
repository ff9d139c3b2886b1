#include "core/plan/kernel_pins.h"

#include "core/plan/placement.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina {
namespace {

std::string trimmed(const std::string& text) {
    const std::size_t first = text.find_first_not_of(" \t");
    return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t") + 1 - first);
}

/// As back ends spell it. A variant keeps its case.
std::string tidied(const std::string& typed) {
    std::string name = trimmed(kernelName(typed));
    if (name.empty())
        throw InputError("It names no kernel.");
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    const std::size_t colon = typed.find(':');
    const std::string variant = colon == std::string::npos ? "" : trimmed(typed.substr(colon + 1));
    return variant.empty() ? name : name + ": " + variant;
}

} // namespace

KernelPins parseKernelPins(std::span<const std::string> rules, std::size_t layerCount, KernelPins pins) {
    for (const std::string& rule : rules) {
        try {
            const std::size_t equals = rule.rfind('=');
            if (equals == std::string::npos)
                throw InputError("Write the kernel and its layers, like plain=1,5.");
            const std::string pin = tidied(rule.substr(0, equals));
            for (const std::size_t layer : parseLayerRanges(rule.substr(equals + 1), layerCount)) {
                if (pin == "auto")
                    pins.erase(layer);
                else
                    pins[layer] = pin;
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("Kernel pin \"{}\": {}", rule, error.what()));
        }
    }
    return pins;
}

std::vector<std::string> formatKernelPins(const KernelPins& pins) {
    std::map<std::string, std::vector<std::size_t>> layersOf;
    for (const auto& [layer, pin] : pins)
        layersOf[pin].push_back(layer);
    std::vector<std::string> rules;
    for (const auto& [pin, layers] : layersOf)
        rules.push_back(pin + '=' + formatLayerRanges(layers));
    return rules;
}

std::string kernelName(const std::string& pin) {
    return pin.substr(0, pin.find(':'));
}

} // namespace lamina
