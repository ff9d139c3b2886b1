#include "kernels/fpga/design.h"

#include "kernels/fpga/settings.h"

#include <fmt/core.h>

#include <bit>

namespace lamina::fpga {

int Design::read(Settings& settings) {
    const auto givenVec = settings.whole("vec", 4, widestVector);
    const auto givenLanes = settings.whole("lanes", fewestLanes, mostLanes);
    vec = givenVec.value_or(vec);
    lanes = givenLanes.value_or(lanes);
    winograd = settings.flag("winograd").value_or(winograd);
    filterCache = settings.whole("filter_cache", vec, 1 << 15).value_or(filterCache);
    if (!std::has_single_bit(unsigned(vec)))
        settings.fail(fmt::format("vec is {}, but must be a power of two.", vec));
    return givenVec.has_value() + givenLanes.has_value();
}

std::string Design::describe() const {
    return fmt::format("{}×{}{}", vec, lanes, winograd ? ", Winograd" : "");
}

std::string Design::compilerOptions() const {
    return fmt::format("-DVEC_SIZE={} -DLANE_NUM={} -DWINOGRAD={:d} -DFILTER_CACHE={} -DLINE_CACHE={}", vec, lanes,
                       winograd, filterCache, lineCache);
}

} // namespace lamina::fpga
