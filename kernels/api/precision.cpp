#include "kernels/api/precision.h"

#include "kernels/api/error.h"

#include <fmt/core.h>

namespace lamina {

std::string_view toString(Precision precision) {
    constexpr std::array names{"fp32", "tf32", "fp16", "int8", "bf16"};
    return names.at(static_cast<std::size_t>(precision));
}

Precision parsePrecision(std::string_view name) {
    for (const Precision precision : allPrecisions)
        if (name == toString(precision))
            return precision;
    throw InputError(fmt::format("\"{}\" is not a precision. Use fp32, tf32, fp16, bf16 or int8.", name));
}

} // namespace lamina
