#pragma once

#include "core/wave/scenario/relief.h"

namespace lamina::wave {

/// The surface that a rise of the floor over `window` gives: each wavenumber k is damped by cosh(k h), with h the local
/// depth (Kajiura 1963). Land keeps its rise. If `joined`, the window's last column is next to its first.
std::vector<float> kajiuraFilter(const Relief& relief, CellWindow window, std::span<const float> rise,
                                 bool joined = false);

/// The same to 0.005 of the rise, and much slower on fine cells. It gives the bits of format 1.
std::vector<float> kajiuraFilterOfFormat1(const Relief& relief, CellWindow window, std::span<const float> rise,
                                          bool joined);

using KajiuraFilter = decltype(&kajiuraFilter);

/// cosh x is the product of 1 + (x / (n - 1/2) π)² over n from 1. These are the shares of x² in the first two factors,
/// and in two that stand for all the rest, so that the sum is 1/2.
inline constexpr std::array kajiuraFactors{0.405285, 0.045032, 0.024842, 0.024841};

} // namespace lamina::wave
