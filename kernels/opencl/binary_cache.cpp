#include "kernels/opencl/binary_cache.h"

#include <fmt/core.h>

#include <fstream>
#include <random>
#include <sstream>

namespace lamina::opencl {
namespace {

std::string digestOf(const std::string& text) {
    return fmt::format("{:016x}", std::hash<std::string>()(text));
}

} // namespace

// A file is a line with the digest of key and binary, then the binary.

std::optional<BinaryCache::Binary> BinaryCache::load(const std::string& key) const {
    std::ifstream file(fileOf(key), std::ios::binary);
    std::string digest;
    std::ostringstream rest;
    if (!std::getline(file, digest) || !(rest << file.rdbuf()) || digest != digestOf(key + rest.str()))
        return {};
    return Binary(rest.view().begin(), rest.view().end());
}

void BinaryCache::store(const std::string& key, const Binary& binary) const {
    const std::string bytes(binary.begin(), binary.end());
    const std::filesystem::path draft = m_folder / fmt::format("{:08x}.part", std::random_device()());
    std::error_code ignored;
    std::filesystem::create_directories(m_folder, ignored);
    std::ofstream file(draft, std::ios::binary);
    file << digestOf(key + bytes) << '\n' << bytes;
    file.close();
    if (file)
        std::filesystem::rename(draft, fileOf(key), ignored);
    std::filesystem::remove(draft, ignored);
}

std::filesystem::path BinaryCache::fileOf(const std::string& key) const {
    return m_folder / (digestOf(key) + ".bin");
}

} // namespace lamina::opencl
