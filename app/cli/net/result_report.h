#pragma once

#include "core/session/net/job.h"

#include <nlohmann/json_fwd.hpp>

namespace lamina::cli {

/// Up to this many results are printed in full, and more with one line each.
inline constexpr std::size_t mostDetailed = 10;

/// A run's results, by item.
struct ResultReport {
    std::span<const NetResult> results;
    std::span<const std::vector<vision::Neighbour>> nearest; ///< May be shorter.
    const std::vector<std::string>& labels;

    [[nodiscard]] std::string text() const;
    [[nodiscard]] nlohmann::ordered_json json(const NetResult& result) const;
    /// To that, once the run has ended.
    void addNearest(const NetResult& result, nlohmann::ordered_json& json) const;

private:
    [[nodiscard]] std::span<const vision::Neighbour> nearestTo(const NetResult& result) const;
    [[nodiscard]] std::vector<std::string> linesOf(const NetResult& result) const;
};

} // namespace lamina::cli
