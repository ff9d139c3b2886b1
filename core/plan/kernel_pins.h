#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

namespace lamina {

/// By layer, the kernel that it must use: a name, or an exact "name: variant".
using KernelPins = std::map<std::size_t, std::string>;

/// Applies rules as `--kernel` takes them: `plain=1,4-6`. `auto` removes pins. Throws InputError.
KernelPins parseKernelPins(std::span<const std::string> rules, std::size_t layerCount, KernelPins pins = {});

/// The rules that give `pins`.
std::vector<std::string> formatKernelPins(const KernelPins& pins);

/// Without the variant.
std::string kernelName(const std::string& pin);

} // namespace lamina
