#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace lamina {

/// Which kernel won for which problem, kept between runs. If the file cannot be read or written, kernels are simply
/// measured again. Any thread.
class TuningCache {
public:
    /// One for each name, which should tell the hardware and library versions.
    static TuningCache& open(const std::string& name);

    /// Neither text may hold a tab or a line break.
    [[nodiscard]] std::optional<std::string> winner(const std::string& problem) const;
    void remember(const std::string& problem, const std::string& winner);

    explicit TuningCache(std::filesystem::path file);

private:
    std::filesystem::path m_file;
    mutable std::mutex m_mutex;
    std::map<std::string, std::string> m_winners;
};

} // namespace lamina
