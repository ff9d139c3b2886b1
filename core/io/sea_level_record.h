#pragma once

#include "core/wave/gauge.h"

#include <filesystem>

namespace lamina::io {

/// Gaps are dropped, times sorted, and repeats averaged. A raw record also loses its lone spikes.
struct SeaLevelFile {
    std::vector<wave::Sample> samples;
    bool dated = false; ///< Its times are seconds since 1970, in UTC.
    bool tidal = false; ///< Its levels still have the tide in them: it has dates, or holds a whole water column.
    std::size_t gaps = 0;
};

/// NDBC's text; rows of a date and a level; or two columns, of time since the earthquake and of level. They are seconds
/// and metres unless their titles say otherwise. Throws InputError.
SeaLevelFile readSeaLevelFile(const std::filesystem::path& file);

/// As seconds since the earthquake, and metres without the tide. Of a record with dates, which needs the time of the
/// earthquake, only the days round that are kept. Throws InputError.
std::vector<wave::Sample> readSeaLevelRecord(const std::filesystem::path& file,
                                             std::optional<double> originUtcSeconds = {});

} // namespace lamina::io
