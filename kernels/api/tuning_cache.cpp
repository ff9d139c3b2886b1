#include "kernels/api/tuning_cache.h"

#include "kernels/api/host.h"

#include <algorithm>
#include <fstream>

namespace lamina {

TuningCache& TuningCache::open(const std::string& name) {
    static std::mutex mutex;
    static std::map<std::string, TuningCache> caches;
    std::string file = name;
    std::ranges::replace_if(file, [](unsigned char letter) { return !std::isalnum(letter); }, '-');
    const std::scoped_lock lock(mutex);
    return caches.try_emplace(name, cacheFolder() / "tuning" / (file + ".tsv")).first->second;
}

TuningCache::TuningCache(std::filesystem::path file) : m_file(std::move(file)) {
    std::ifstream stream(m_file);
    for (std::string problem, winner; std::getline(stream, problem, '\t') && std::getline(stream, winner);)
        m_winners[problem] = winner;
}

std::optional<std::string> TuningCache::winner(const std::string& problem) const {
    const std::scoped_lock lock(m_mutex);
    const auto known = m_winners.find(problem);
    return known == m_winners.end() ? std::nullopt : std::optional(known->second);
}

void TuningCache::remember(const std::string& problem, const std::string& winner) {
    const std::scoped_lock lock(m_mutex);
    m_winners[problem] = winner;
    std::error_code ignored;
    std::filesystem::create_directories(m_file.parent_path(), ignored);
    std::ofstream(m_file, std::ios::app) << problem + '\t' + winner + '\n';
}

} // namespace lamina
