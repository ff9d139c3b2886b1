#pragma once

#include <fmt/core.h>
#include <zlib.h>

#include <span>

namespace lamina {

/// CRC-32 in hexadecimal, to tell whether an input has changed.
template <class Values> std::string checksum(const Values& values) {
    const auto bytes = std::as_bytes(std::span(values));
    return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

} // namespace lamina
