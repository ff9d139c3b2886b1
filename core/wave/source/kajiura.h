#pragma once

#include "core/wave/scenario/relief.h"

namespace lamina::wave {

/// The surface that a rise of the floor over `window` gives: each wavenumber k is damped by cosh(k h), with h the local
/// depth (Kajiura 1963). Land keeps its rise. If `joined`, the window's last column is next to its first.
std::vector<float> kajiuraFilter(const Relief& relief, CellWindow window, std::span<const float> rise,
                                 bool joined = false);

} // namespace lamina::wave
