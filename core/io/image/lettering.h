#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace lamina::io {

/// A line of text as pixels, top row first: 255 where a letter covers one wholly.
struct Lettering {
    int width = 0;
    int height = 0;
    std::vector<std::uint8_t> coverage;
};

/// Sets UTF-8 in the system's sans-serif fonts, `size` pixels to the em, and cuts it off at `mostWidth`.
/// Any thread. Throws RunError if there is no font.
Lettering letter(std::string_view text, int size, int mostWidth);

} // namespace lamina::io
