#pragma once

#include "core/wave/scenario/scenario.h"
#include "core/wave/setup/gauge.h"

namespace lamina::io {

/// Gaps are dropped, times sorted, and repeats averaged. A raw record also loses its lone spikes.
struct SeaLevelFile {
    std::vector<wave::Sample> samples;
    bool dated = false; ///< The file has dates, not the time since the earthquake.
    std::size_t gaps = 0;
    std::string format;
    wave::RecordKeys read;    ///< How it was read, whether the file or the keys said so. `detide` is always set.
    bool unitAssumed = false; ///< Neither said.
    bool zoneAssumed = false;
    std::string reading; ///< All that, in words.
    std::string warning;
};

/// With its tide, and if it is dated, in seconds since 1970 in UTC. What the file leaves ambiguous and the keys do not
/// settle is an InputError that names the key.
SeaLevelFile readSeaLevelFile(const std::filesystem::path& file, const wave::RecordKeys& keys = {});

/// As seconds since the earthquake, and metres without the tide. Of a record with dates, which needs the time of the
/// earthquake, only the days round that are kept. `groundRiseMetres` is as removeTide takes it. Throws InputError.
SeaLevelFile readSeaLevelRecord(const std::filesystem::path& file, std::optional<double> originUtcSeconds = {},
                                const wave::RecordKeys& keys = {}, double groundRiseMetres = 0);

} // namespace lamina::io
