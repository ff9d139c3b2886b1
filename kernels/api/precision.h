#pragma once

#include <array>
#include <string_view>

namespace lamina {

enum class Precision { Fp32, Tf32, Fp16, Int8, Bf16 };

inline constexpr std::array allPrecisions{Precision::Fp32, Precision::Tf32, Precision::Fp16, Precision::Bf16,
                                          Precision::Int8};

std::string_view toString(Precision precision);

/// Throws InputError for an unknown name.
Precision parsePrecision(std::string_view name);

} // namespace lamina
