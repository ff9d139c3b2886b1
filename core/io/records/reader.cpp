#include "core/io/records/reader.h"

#include "core/io/records/layout.h"
#include "core/io/records/levels.h"
#include "core/io/text/foreign_format.h"
#include "core/io/text/utc_time.h"
#include "core/wave/analysis/detide.h"
#include "kernels/api/error.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace lamina::io {
namespace {

using wave::RecordKeys;
using wave::Sample;

constexpr double hour = 3600;
constexpr double keptBefore = 48 * hour;
constexpr double keptAfter = 72 * hour;
/// No tide or wave is this high, so the level is that of a whole water column.
constexpr double columnMetres = 100;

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

/// A layout's unit is that of the column that it names.
RecordKeys withDefaults(RecordKeys keys, const RecordKeys& usual) {
    if (keys.units.empty() && (keys.column.empty() || usual.column.empty()))
        keys.units = usual.units;
    for (const auto key : {&RecordKeys::column, &RecordKeys::timeColumn, &RecordKeys::timeUnits, &RecordKeys::timeZone})
        keys.*key = (keys.*key).empty() ? usual.*key : keys.*key;
    keys.dateOrder = keys.dateOrder ? keys.dateOrder : usual.dateOrder;
    return keys;
}

/// Of NDBC's kinds of sample at one time, the higher is the less smoothed. Repeats of one kind are averaged.
void gather(const TitledTable& table, const RecordTimes& times, const RecordLevels& levels, SeaLevelFile& record) {
    struct Sum {
        double rank = 0;
        double metres = 0;
        int count = 0;
    };
    std::optional<Column> kind;
    for (Column column = 0; column < table.width() && times.columns.size() >= 5; ++column)
        kind = table.title(column).words == Words{"t"} ? column : kind;
    std::map<double, Sum> sums;
    int most = 0;
    std::size_t clashes = 0; // Of levels at one time that rows apart give differently.
    std::optional<double> before;
    for (std::size_t index = 0; index < levels.metres.size(); ++index) {
        const TextRow& row = table.rows()[index];
        const std::optional<double>& metres = levels.metres[index];
        if (!metres || !std::isfinite(*metres)) {
            record.gaps += metres || (!times.seconds[index] && !sums.empty() && row.hasValue()) ? 1 : 0;
            continue;
        }
        const double rank = kind ? parseCell(row.cell(*kind)).value_or(0) : 0;
        Sum& sum = sums.try_emplace(sums.end(), *times.seconds[index])->second;
        if (!kind && sum.count > 0 && before != times.seconds[index] &&
            std::abs(sum.metres / sum.count - *metres) > 0.02)
            ++clashes;
        before = times.seconds[index];
        if (rank >= sum.rank)
            sum = rank > sum.rank ? Sum{rank, *metres, 1} : Sum{rank, sum.metres + *metres, sum.count + 1};
        most = std::max(most, sum.count);
    }
    const auto isMidnight = [&](const auto& entry) {
        return std::fmod(entry.first - sums.begin()->first, 24 * hour) == 0;
    };
    if (times.dated && most > 4 && std::ranges::all_of(sums, isMidnight))
        table.fail(table.titleLine(),
                   fmt::format("there are several rows for a day, but no time of day. {}", table.listColumns()));
    if (clashes > 10 && 5 * clashes > sums.size())
        table.fail(table.titleLine(),
                   fmt::format("many times come again with other levels. Put each series in a file of "
                               "its own, with its hours from 0 to 23. {}",
                               table.listColumns()));
    for (const auto& [seconds, sum] : sums)
        record.samples.push_back({seconds, sum.metres / sum.count});
}

std::string describe(const SeaLevelFile& record) {
    const RecordKeys& read = record.read;
    constexpr std::array orders{", year first", ", day first", ", month first"};
    std::string time = !record.dated ? read.timeUnits + " since the earthquake"
                                     : (read.timeUnits.empty() ? "" : read.timeUnits + ", ") + read.timeZone;
    time += record.zoneAssumed ? " (assumed)" : "";
    time += read.dateOrder ? orders[static_cast<std::size_t>(*read.dateOrder)] : "";
    return fmt::format("Level: {}, in {}{}. Time: {}, in {}. {}.",
                       isNumber(read.column) ? "column " + read.column : '"' + read.column + '"', read.units,
                       record.unitAssumed ? " (assumed)" : "", read.timeColumn, time,
                       *read.detide ? "The tide is removed" : "No tide is removed");
}

} // namespace

SeaLevelFile readSeaLevelFile(const std::filesystem::path& file, const RecordKeys& given) {
    refuseForeignFormat(file, "a record of sea level");
    RecordLayout layout = readRecordLayout(file);
    const RecordKeys keys = withDefaults(given, layout.keys);
    const TitledTable table(file, std::move(layout.rows), record::vocabulary);
    if (std::ranges::none_of(table.rows(), &TextRow::hasValue))
        throw InputError(fmt::format("{} holds no rows of a time and a level.", file.string()));
    const RecordTimes times = readRecordTimes(table, keys);
    const RecordLevels levels = readRecordLevels(table, times, keys);
    SeaLevelFile record{.dated = times.dated, .format = layout.format};
    gather(table, times, levels, record);
    if (record.samples.empty())
        throw InputError(fmt::format("{} has only gaps in its column \"{}\".", file.string(), levels.column));
    std::vector<Sample> sorted = record.samples;
    std::ranges::nth_element(sorted, sorted.begin() + std::ssize(sorted) / 2, {}, &Sample::metres);
    const double usual = sorted[sorted.size() / 2].metres;
    record.gaps +=
        std::erase_if(record.samples, [&](const Sample& at) { return std::abs(at.metres - usual) > 5 * columnMetres; });

    Words labels;
    for (const Column column : times.columns)
        labels.push_back(table.label(column));
    record.unitAssumed = levels.unit.empty();
    record.zoneAssumed = times.dated && times.zone.empty();
    record.read = {.column = levels.column,
                   .units = record.unitAssumed ? "m" : levels.unit,
                   .timeColumn = labels.size() > 2 ? labels.front() + " to " + labels.back()
                                                   : fmt::format("{}", fmt::join(labels, " and ")),
                   .timeUnits = times.unit,
                   .timeZone = record.zoneAssumed ? "UTC" : times.zone,
                   .dateOrder = times.order,
                   .detide =
                       given.detide.value_or(!levels.residual && (times.dated || std::abs(usual) > columnMetres))};
    record.gaps += *record.read.detide ? dropSpikes(record.samples) : 0;
    record.reading = describe(record) + table.describeTotals();
    if (record.zoneAssumed && !layout.warning.empty())
        record.warning = fmt::format("{} is taken to be in {} and UTC, but {}. Give its gauge \"time_zone\"{}.",
                                     file.filename().string(), record.read.units, layout.warning,
                                     record.unitAssumed ? " and \"units\"" : "");
    return record;
}

SeaLevelFile readSeaLevelRecord(const std::filesystem::path& file, std::optional<double> originUtcSeconds,
                                const RecordKeys& keys, double groundRiseMetres) {
    SeaLevelFile record = readSeaLevelFile(file, keys);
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
    if (*record.read.detide)
        wave::removeTide(samples, groundRiseMetres);
    return record;
}

} // namespace lamina::io
