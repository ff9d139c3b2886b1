#pragma once

#include "core/io/files.h"
#include "core/run/limits.h"
#include "kernels/api/free_memory.h"

#include <algorithm>

namespace lamina::io {

/// Throws InputError for text that is not safe to parse: the library copies and prints values by recursion, and they
/// take many times the room of their text.
inline void checkJsonText(std::string_view text, const std::string& name) {
    constexpr double bytesPerLetter = 10;
    requireMemory(bytesPerLetter * static_cast<double>(text.size()), "Reading " + name);
    std::int64_t depth = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (letter == '"')
            quoted = !quoted;
        else if (quoted)
            at += letter == '\\' ? 1 : 0;
        else if (letter == '[' || letter == '{')
            limits::nesting.require(++depth, name);
        else if (letter == ']' || letter == '}')
            --depth;
        else if (text.substr(at, 2) == "//")
            at = std::min(text.find_first_of("\r\n", at), text.size());
        else if (text.substr(at, 2) == "/*")
            at = std::min(text.find("*/", at + 2), text.size()) + 1;
    }
}

inline std::string readJsonText(const std::filesystem::path& file) {
    std::string text = readFile(file);
    checkJsonText(text, file.string());
    return text;
}

} // namespace lamina::io
