#pragma once

// The readers behind readFaultTable. All throw InputError, naming the line.

#include "core/io/text_table.h"
#include "core/wave/fault.h"

namespace lamina::io {

/// A titled column for each parameter: any table, NOAA's unit sources, and UCSB's and USGS's `.param`.
std::vector<wave::Fault> readTitledFaults(const std::filesystem::path& file, const std::vector<TextRow>& rows);

/// USGS's and SRCMOD's `.fsp`.
std::vector<wave::Fault> readFspFaults(const std::filesystem::path& file);

/// USGS's polygons with a depth at each corner, or any features whose properties are the columns of a table.
std::vector<wave::Fault> readGeoJsonFaults(const std::filesystem::path& file);

/// easyWave's `.flt`.
std::vector<wave::Fault> readEasyWaveFaults(const std::filesystem::path& file);

/// PCOMCOT's and COMCOT's lines of a label, a colon and a value.
std::vector<wave::Fault> readLabelledFaults(const std::filesystem::path& file);

[[noreturn]] void failAtLine(const std::filesystem::path& file, int line, const std::string& problem);

/// Returns the fault, unless it is impossible. `advice` follows the reason.
wave::Fault requireSound(const wave::Fault& fault, const std::filesystem::path& file, int line,
                         const std::string& advice = {});

/// Gives a fault the rigidity at which it has a moment, in N m, unless no rock has that.
void takeMoment(wave::Fault& fault, double moment);

/// Moves a fault's position along its strike and down its dip, as seen from above. Its depth stays.
void movePosition(wave::Fault& fault, double alongKm, double downDipKm);

/// The number that follows a label and an equals sign, as in "Dx= 25.00km".
std::optional<double> valueAfter(std::string_view text, std::string_view label);

} // namespace lamina::io
