#include "core/io/sea_level_record.h"

#include "core/io/text_table.h"
#include "core/io/utc_time.h"
#include "core/wave/tide.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace lamina::io {
namespace {

using wave::Sample;
using Words = std::vector<std::string>;

constexpr double hour = 3600;
constexpr double keptBefore = 48 * hour;
constexpr double keptAfter = 72 * hour;
/// No tide or wave is this high, so the level is that of a whole water column.
constexpr double columnMetres = 100;

const Words timeTitles{"time", "t", "date", "datetime", "timestamp", "seconds", "minutes", "hours", "utc"};
const Words levelTitles{"residual", "detided", "level", "eta", "ssh", "height", "elevation", "amplitude",
                        "wl",       "prs",     "rad",   "sea", "h",   "z",      "value"};

double unitScale(const std::string& title, const std::map<std::string, double>& units) {
    for (const std::string& word : titleWords(title))
        if (const auto unit = units.find(word); unit != units.end())
            return unit->second;
    return 1;
}

/// 999, 9999.000 and the like.
bool marksGap(double level) {
    const double whole = std::floor(std::abs(level));
    return !(whole < 1e8) || whole == 999 || whole == 9999 || whole == 99'999 || whole == 999'999 ||
           (level < 0 && whole == 99 && std::fmod(level, 1) < -0.89);
}

bool startsWithDigit(const TextRow& row) {
    return row.cells[0].find_first_of("0123456789") == 0;
}

/// A garbled transmission is one sample far from a calm run of close ones, as no wave is.
std::size_t dropSpikes(std::vector<Sample>& samples) {
    std::vector<Sample> kept;
    for (std::size_t index = 0; index < samples.size(); ++index) {
        const Sample* at = &samples[index];
        const auto change = [&](int from, int to) { return std::abs(at[to].metres - at[from].metres); };
        if (index < 2 || index + 2 >= samples.size() || at[2].seconds - at[-2].seconds > 300 ||
            std::min(change(-1, 0), change(0, 1)) < 0.25 + 5 * std::max({change(-2, -1), change(-1, 1), change(1, 2)}))
            kept.push_back(*at);
    }
    samples.swap(kept);
    return kept.size() - samples.size();
}

class RecordReader {
public:
    explicit RecordReader(const std::filesystem::path& file) : m_file(file) {}

    SeaLevelFile read() && {
        for (TextRow& row : readTextTable(m_file)) {
            if (row.cells.front().empty() && std::ranges::count(row.cells, "") + 2 == std::ssize(row.cells))
                std::erase(row.cells, ""); // A table that does not start in the first column.
            if (row.hasNumber() || (!row.comment && (parseUtc(row.cells[0]) || (m_begun && startsWithDigit(row)))))
                readRow(std::move(row));
            else if (m_sums.empty() && m_record.gaps == 0 && row.cells.size() >= 2)
                readTitles(row);
        }
        if (m_sums.empty())
            throw InputError(fmt::format("{} holds no rows of a time and a level.", m_file.string()));
        std::vector<double> levels;
        for (const auto& [seconds, sum] : m_sums)
            m_record.samples.push_back({seconds, levels.emplace_back(sum.metres / sum.count)});
        std::ranges::sort(levels);
        const double usual = levels[levels.size() / 2];
        m_record.gaps += std::erase_if(
            m_record.samples, [&](const Sample& sample) { return std::abs(sample.metres - usual) > 5 * columnMetres; });
        m_record.tidal = m_record.dated || std::abs(usual) > columnMetres;
        m_record.gaps += m_record.tidal ? dropSpikes(m_record.samples) : 0;
        return std::move(m_record);
    }

private:
    struct Sum {
        double rank = 0;
        double metres = 0;
        int count = 0;
    };

    [[noreturn]] void fail(const TextRow& row, const std::string& problem) const {
        throw InputError(fmt::format("{}, line {}: {}.", m_file.string(), row.line, problem));
    }

    void readTitles(const TextRow& row) {
        const auto titled = [&](const Words& names, std::optional<std::size_t> taken) -> std::optional<std::size_t> {
            for (const std::string& name : names)
                for (std::size_t index = 0; index < row.cells.size(); ++index)
                    if (index != taken && std::ranges::count(titleWords(row.cells[index]), name) > 0)
                        return index;
            return std::nullopt;
        };
        const std::optional<std::size_t> time = titled(timeTitles, {});
        const std::optional<std::size_t> level = titled(levelTitles, time);
        // Between blanks, a title of several words cannot be told from several titles.
        if (time && level && (!row.spaced || row.cells.size() == 2 || (*time == 0 && *level == 1))) {
            m_timeColumn = *time;
            m_levelColumn = *level;
            m_titled = !row.spaced;
            m_begun = true;
        } else if (row.cells.size() != 2 || (time && time != 0U)) {
            if (time && row.spaced) // As in "time in minutes, level in cm".
                takeUnits(row.text, row.text);
            return;
        }
        if (std::max(m_timeColumn, m_levelColumn) < row.cells.size())
            takeUnits(row.cells[m_timeColumn], row.cells[m_levelColumn]);
    }

    /// A row of units may follow the titles, so a title that names none changes nothing.
    void takeUnits(const std::string& time, const std::string& level) {
        const double toSeconds = unitScale(time, {{"min", 60},
                                                  {"mins", 60},
                                                  {"minute", 60},
                                                  {"minutes", 60},
                                                  {"h", time == level ? 1 : hour},
                                                  {"hrs", hour},
                                                  {"hr", hour},
                                                  {"hour", hour},
                                                  {"hours", hour},
                                                  {"days", 24 * hour}});
        const double toMetres = unitScale(level, {{"cm", 0.01}, {"mm", 0.001}, {"ft", 0.3048}, {"feet", 0.3048}});
        m_toSeconds = toSeconds == 1 ? m_toSeconds : toSeconds;
        m_toMetres = toMetres == 1 ? m_toMetres : toMetres;
    }

    void readRow(TextRow row) {
        std::vector<std::string>& cells = row.cells;
        std::vector<double> parts;
        for (std::size_t index = 0; index < std::min<std::size_t>(cells.size(), 6) && cells.size() >= 7; ++index)
            parts.push_back(parseCell(cells[index]).value_or(-1));
        // NDBC's: a date, the kind of sample, and metres. Of two kinds at one time, the higher is the less smoothed.
        if (const std::optional<double> time = cells.size() <= 8 ? utcSeconds(parts) : std::nullopt) {
            m_toMetres = 1;
            return add(row, *time, true, cells.back(), cells.size() == 8 ? parseCell(cells[6]).value_or(0) : 0);
        }
        std::size_t level = m_levelColumn;
        for (const std::size_t date : {m_timeColumn, m_timeColumn - 1})
            if (date < cells.size() - 1 && cells[date + 1].find(':') <= 2 && parseUtc(cells[date])) {
                cells[m_timeColumn] = cells[date] + " " + cells[date + 1];
                level = std::max(level, date + 2);
            }
        const std::string time = m_timeColumn < cells.size() ? cells[m_timeColumn] : "";
        const std::optional<double> seconds = parseCell(time);
        const std::optional<double> date = seconds ? std::nullopt : parseUtc(time);
        if (!seconds && !date) {
            // Above the titles, and in a sum under the table, a word and a number are no sample.
            const bool sample = (m_begun || (startsWithDigit(row) && isNumber(cells.back()))) && !row.isSum() &&
                                level < cells.size() && cells[level].find_first_of("0123456789") != std::string::npos;
            if (sample && !isGap(time))
                fail(row, fmt::format("\"{}\" is not a time. Give seconds, or a date with the year first, as in "
                                      "2011-03-11 05:46:24",
                                      time));
            m_record.gaps += sample ? 1 : 0;
            return;
        }
        if (!date && !m_titled && std::ranges::count_if(cells, isNumber) > 2)
            fail(row, fmt::format("there are {} columns, but a record has two: seconds since the earthquake, and "
                                  "metres. Or title those \"time\" and \"level\"",
                                  cells.size()));
        add(row, date ? *date : *seconds * m_toSeconds, date.has_value(), level < cells.size() ? cells[level] : "");
    }

    void add(const TextRow& row, double seconds, bool dated, const std::string& cell, double rank = 0) {
        if (!m_sums.empty() && dated != m_record.dated)
            fail(row, "the time is not written as in the rows above");
        m_record.dated = dated;
        m_begun = true;
        const std::optional<double> level = parseCell(cell);
        if (!level && !isGap(cell) && !cell.starts_with('#'))
            fail(row, fmt::format("the level is \"{}\", which is not a number", cell));
        if (!level || marksGap(*level) || !std::isfinite(seconds)) {
            ++m_record.gaps;
            return;
        }
        Sum& sum = m_sums[seconds];
        if (rank >= sum.rank)
            sum = rank > sum.rank ? Sum{rank, *level * m_toMetres, 1}
                                  : Sum{rank, sum.metres + *level * m_toMetres, sum.count + 1};
    }

    std::filesystem::path m_file;
    std::size_t m_timeColumn = 0;
    std::size_t m_levelColumn = 1;
    bool m_titled = false;
    bool m_begun = false; ///< The table has: its titles or a sample have been read.
    double m_toSeconds = 1;
    double m_toMetres = 1;
    std::map<double, Sum> m_sums;
    SeaLevelFile m_record;
};

} // namespace

SeaLevelFile readSeaLevelFile(const std::filesystem::path& file) {
    return RecordReader(file).read();
}

std::vector<Sample> readSeaLevelRecord(const std::filesystem::path& file, std::optional<double> originUtcSeconds) {
    SeaLevelFile record = readSeaLevelFile(file);
    std::vector<Sample>& samples = record.samples;
    if (record.dated) {
        const std::string span =
            fmt::format("from {} to {}", formatUtc(samples.front().seconds), formatUtc(samples.back().seconds));
        if (!originUtcSeconds)
            throw InputError(fmt::format("{} has dates, {}, so the scenario needs the time of the earthquake: give it "
                                         "origin_time, written in the same way.",
                                         file.string(), span));
        for (Sample& sample : samples)
            sample.seconds -= *originUtcSeconds;
        std::erase_if(samples, [](const Sample& at) { return at.seconds < -keptBefore || at.seconds > keptAfter; });
        if (samples.empty() || samples.back().seconds <= 0)
            throw InputError(fmt::format("{} runs {}, and has nothing in the days after the origin_time, {}.",
                                         file.string(), span, formatUtc(*originUtcSeconds)));
    }
    if (record.tidal)
        wave::removeTide(samples);
    return std::move(samples);
}

} // namespace lamina::io
