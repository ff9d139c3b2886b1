#pragma once

#include "kernels/common/net/program.h"
#include "kernels/cpu/net/convolutions.h"

#include <string>

namespace lamina::cpu {

/// One way to run a step.
struct Method {
    enum Kernel { Library, Plain, Direct, Winograd, Depthwise, Maximum, Dense };

    Kernel kernel = Library;
    WinogradConvolution::Blocking blocking{};
    bool inBf16 = false; ///< It rounds the factors of its products so.

    [[nodiscard]] bool takesPitches() const { return kernel != Library && kernel != Plain; }
    [[nodiscard]] std::string kernelName() const;
    [[nodiscard]] std::string variant() const;
    /// As a pin gives it.
    [[nodiscard]] std::string name() const;
};

/// Sums of fixed-point numbers are exact in float, and so round as on any device, unless they are transformed.
constexpr bool isQuantising(net::Combine how) {
    return how == net::CombineQuantise || how == net::CombineDequantise || how == net::CombineQuantiseWrapping;
}

/// Whether it is a convolution that reads or writes some channels of a wider tensor.
bool hasPitches(const net::Step& step);
net::Step withoutPitches(net::Step step);
/// Copies the operands of each such step that is pinned, or whose likeliest method takes no pitches.
net::Program copyingPitched(net::Program program, const std::function<bool(const net::Step&)>& isPinned);

/// The likeliest to be fastest comes first, and Plain, if it is there, last.
std::vector<Method> methodsFor(const net::Program& program, const net::Step& step, bool mayUseBf16);

} // namespace lamina::cpu
