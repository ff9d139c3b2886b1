#pragma once

#include "core/io/table/column_title.h"

namespace lamina::io {

/// What the columns of a list of gauges may be.
namespace gauges {
enum Meaning { Name, Lon, Lat, X, Y, Position, Record, RecordColumn, RecordUnits, TimeZone, DateOrder };
extern const Vocabulary vocabulary;
} // namespace gauges

/// A table with or without titles, the lists of COMCOT, PCOMCOT, easyWave, JAGURS, HySEA and GeoClaw, or GeoJSON
/// points. Gauges with no name are numbered from `firstNumber`. `reading` is told which columns were read, and
/// `passedOver` which rows were not, if any. Throws InputError, naming the line.
std::vector<wave::Gauge> readGaugeList(const std::filesystem::path& file,
                                       Coordinates coordinates = Coordinates::Spherical, std::size_t firstNumber = 1,
                                       std::string* reading = nullptr, std::string* passedOver = nullptr);

} // namespace lamina::io
