#include "kernels/api/kernel_pin.h"

#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>

namespace lamina {

bool hasKernelChoice(const net::Node& node) {
    return std::holds_alternative<net::Conv>(node.op) || std::holds_alternative<net::Dense>(node.op);
}

std::string pinOf(const NetStageSpec& spec, const net::Node& node) {
    const auto pin = spec.pins.find(node.layer);
    return pin != spec.pins.end() && hasKernelChoice(node) ? pin->second : std::string();
}

std::string exactName(const KernelChoice& choice) {
    return choice.variant.empty() ? choice.chosen : choice.chosen + ": " + choice.variant;
}

void requirePin(const NetStageSpec& spec, const net::Node& node, const KernelChoice& choice,
                const std::string& device) {
    const std::string pin = pinOf(spec, node);
    const std::string kernel = pin.substr(0, pin.find(':'));
    if (pin.empty() || pin == choice.chosen || pin == exactName(choice) ||
        (kernel == choice.chosen && std::ranges::count(choice.variants, pin) > 0))
        return;
    std::vector<std::string> names = choice.variants;
    std::erase_if(names, [&](const std::string& name) { return !name.starts_with(kernel + ':'); });
    const std::vector<std::string>& offer = names.empty() ? choice.offered : names;
    throw InputError(fmt::format(
        "Layer {} is pinned to the kernel \"{}\", which {} does not offer for it. {}", node.layer + 1, pin, device,
        offer.empty() ? "It has no choice there." : fmt::format("It offers \"{}\".", fmt::join(offer, "\", \""))));
}

} // namespace lamina
