#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace lamina::opencl {

/// Compiled programs, kept between runs. Any thread and any number of processes may share a folder.
class BinaryCache {
public:
    using Binary = std::vector<unsigned char>;

    explicit BinaryCache(std::filesystem::path folder) : m_folder(std::move(folder)) {}

    /// Nothing if the entry is missing or damaged: drivers crash on a damaged binary.
    [[nodiscard]] std::optional<Binary> load(const std::string& key) const;

    /// Does nothing if the folder cannot be written.
    void store(const std::string& key, const Binary& binary) const;

private:
    [[nodiscard]] std::filesystem::path fileOf(const std::string& key) const;

    std::filesystem::path m_folder;
};

} // namespace lamina::opencl
