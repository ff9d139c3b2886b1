#include "core/io/sea_level_record.h"

#include "core/io/text_table.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <cmath>
#include <map>

namespace lamina::io {
namespace {

constexpr double gapMark = 999; // Buoy records mark gaps with 999, 9999 and the like.

double unitScale(const std::string& title, const std::map<std::string, double>& units) {
    for (const std::string& word : titleWords(title))
        if (const auto unit = units.find(word); unit != units.end())
            return unit->second;
    return 1;
}

} // namespace

std::vector<wave::Sample> readSeaLevelRecord(const std::filesystem::path& file) {
    double toSeconds = 1;
    double toMetres = 1;
    std::map<double, std::pair<double, int>> sums;
    for (const TextRow& row : readTextTable(file)) {
        if (!row.isData()) {
            if (sums.empty() && row.cells.size() == 2) {
                toSeconds = unitScale(row.cells[0], {{"min", 60}, {"minutes", 60}, {"h", 3600}, {"hours", 3600}});
                toMetres = unitScale(row.cells[1], {{"cm", 0.01}, {"mm", 0.001}, {"ft", 0.3048}});
            }
            continue;
        }
        if (row.cells.size() > 2)
            throw InputError(fmt::format("{}, line {}: there are {} columns, but a record has two: seconds since the "
                                         "earthquake, and metres with the tide removed.",
                                         file.string(), row.line, row.cells.size()));
        const std::optional<double> time = parseCell(row.cells[0]);
        const std::optional<double> level = row.cells.size() == 2 ? parseCell(row.cells[1]) : std::nullopt;
        if (time && level && std::isfinite(*time) && std::abs(*level) < gapMark) {
            auto& [sum, count] = sums[*time * toSeconds];
            sum += *level * toMetres;
            ++count;
        }
    }
    if (sums.empty())
        throw InputError(fmt::format("{} holds no rows of seconds and metres.", file.string()));
    std::vector<wave::Sample> record;
    for (const auto& [seconds, total] : sums)
        record.push_back({seconds, total.first / total.second});
    return record;
}

} // namespace lamina::io
