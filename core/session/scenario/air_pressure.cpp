#include "core/session/scenario/air_pressure.h"

#include "core/io/grid/source.h"
#include "core/io/text/utc_time.h"
#include "core/session/checksum.h"
#include "core/wave/geo/geography.h"
#include "core/wave/scenario/holes.h"
#include "core/wave/source/gridded_pressure.h"
#include "core/wave/source/pulse_pressure.h"
#include "kernels/api/error.h"

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using namespace wave;

constexpr double mostPascals = 2e4;

struct FrameFile {
    std::string variable;
    io::Unit unit;
    io::FrameTimes times;
    double cellMetres;
};

FrameFile examine(const ReliefFile& file, const Relief& layer) {
    const io::GridSource source(file, io::GridFrame{layer.grid.coordinates, layer.crs}, 0);
    const io::StoredGrid& stored = source.stored();
    const std::optional<io::Unit> unit = io::parseUnit(stored.unitName);
    if (!unit || unit->dimension != io::Dimension::Pressure)
        io::failGrid(file.file, fmt::format(R"(gives "{}" the units "{}". It needs those of a pressure, such as "Pa")",
                                            stored.quantity, stored.unitName));
    const Grid& cells = source.grid();
    return {stored.quantity, *unit, stored.times, cellHeight(cells) * std::min(cells.cellLon / cells.cellLat, 1.0)};
}

std::string timeText(const io::FrameTimes& times, double seconds) {
    return times.dated && times.gregorian ? io::formatUtc(seconds)
                                          : fmt::format("{:g} s", seconds - (times.dated ? times.seconds.front() : 0));
}

/// From the scenario's time zero.
std::vector<double> frameSeconds(const io::FrameTimes& times, const Scenario& scenario) {
    const std::filesystem::path& file = scenario.source.pressureFrames;
    if (times.dated && scenario.originUtcSeconds && !times.gregorian)
        io::failGrid(file, "counts its dates in another calendar than the Gregorian, so origin_time has no place among "
                           "them. Without origin_time, the run starts at its first frame");
    const double zero = times.dated ? scenario.originUtcSeconds.value_or(times.seconds.front()) : 0;
    std::vector<double> seconds = times.seconds;
    for (double& time : seconds)
        time -= zero;
    if (seconds.back() <= 0 || seconds.front() >= scenario.durationSeconds)
        io::failGrid(file, fmt::format("has frames from {} to {}, but the run is from {} to {}",
                                       timeText(times, times.seconds.front()), timeText(times, times.seconds.back()),
                                       timeText(times, zero), timeText(times, zero + scenario.durationSeconds)));
    return seconds;
}

/// Opens the file anew for each frame, since only one thread at a time may have netCDF open.
struct FrameReader {
    ReliefFile file;
    std::shared_ptr<const Relief> layer;
    Grid map;
    std::size_t first;
    float pascals; ///< In the file's unit.
    std::filesystem::file_time_type written = std::filesystem::last_write_time(file.file);

    std::vector<float> operator()(std::size_t index) const {
        if (std::error_code gone; std::filesystem::last_write_time(file.file, gone) != written)
            io::failGrid(file.file, "has changed since the scenario was read");
        std::vector<float> values =
            io::GridSource(file, io::GridFrame{map.coordinates, layer->crs}, first + index).valuesOn(map);
        for (int j = 0; j < map.ny; ++j)
            for (int i = 0; i < map.nx; ++i) {
                float& value = values[map.index({i, j})];
                value *= pascals;
                if (std::isnan(value))
                    requireLand({map.lon(i), map.lat(j)}, first + index);
            }
        if (fillHoles(map, values) == 0 && std::isnan(values.front()))
            io::failGrid(file.file, "has no pressure anywhere over the first layer");
        return values;
    }

    /// Where the pressure ended at sea, its edge would make a wave.
    void requireLand(LonLat place, std::size_t frame) const {
        const Grid& grid = layer->grid;
        const Cell cell{static_cast<int>(std::lround((place.lon - grid.west) / grid.cellLon)),
                        static_cast<int>(std::lround((place.lat - grid.south) / grid.cellLat))};
        if (grid.whole().contains(cell) && layer->elevation[grid.index(cell)] < 0)
            io::failGrid(file.file,
                         fmt::format("has no pressure at {:g}, {:g} in frame {}. It must cover all the sea of the "
                                     "first layer; if it ends there, give that a smaller extent",
                                     place.lon, place.lat, frame + 1));
    }
};

std::string describe(const FrameFile& about, const std::vector<double>& seconds, std::size_t first, double duration) {
    std::string text = fmt::format("{} frames of \"{}\" in {}, from {}.", seconds.size(), about.variable,
                                   about.unit.name, timeText(about.times, about.times.seconds[first]));
    if (seconds.front() > 0)
        text += fmt::format(" The pressure holds still for the first {}.", formatDuration(seconds.front()));
    if (seconds.back() < duration)
        text += fmt::format(" The pressure holds still after {}.", formatDuration(seconds.back()));
    return text;
}

void readFrames(WaveModel& model) {
    const Scenario& scenario = model.scenario;
    const std::shared_ptr<const Relief>& layer = model.layers.front().relief;
    const ReliefFile file{.file = scenario.source.pressureFrames, .variable = scenario.source.pressureVariable};
    const FrameFile about = examine(file, *layer);
    const std::vector<double> all = frameSeconds(about.times, scenario);
    const auto from = std::max(std::ranges::upper_bound(all, 0.0), all.begin() + 1) - 1;
    const auto last = std::min(std::ranges::lower_bound(all, scenario.durationSeconds), all.end() - 1);
    const std::vector<double> seconds(from, last + 1);
    const auto first = static_cast<std::size_t>(from - all.begin());
    const Grid map = GriddedPressure::mapFor(layer->grid, about.cellMetres);
    Crc crc;
    crc.add(seconds);
    model.setup.air = std::make_shared<GriddedPressure>(
        map, about.cellMetres, seconds, FrameReader{file, layer, map, first, static_cast<float>(about.unit.scale)},
        [&](const std::vector<float>& metres) { crc.add(metres); });
    if (const double pascals = model.setup.air->peakMetres() * waterDensity * gravity; std::abs(pascals) > mostPascals)
        io::failGrid(file.file, fmt::format("changes by {:.0f} hPa, as no weather does. Are its units and its "
                                            "_FillValue right? Lamina takes at most {:.0f}",
                                            pascals / 100, mostPascals / 100));
    model.pressureChecksum = crc.value();
    model.pressureReading = describe(about, seconds, first, scenario.durationSeconds);
}

bool hasSameFrames(const WaveModel& model, const WaveModel& earlier) {
    const auto parts = [](const WaveModel& each) {
        const Scenario& s = each.scenario;
        return std::tie(s.source.pressureFrames, s.source.pressureVariable, s.originUtcSeconds, s.durationSeconds,
                        each.layers.front().relief);
    };
    return parts(model) == parts(earlier);
}

} // namespace

bool holdsPressureFrames(const std::filesystem::path& file) try {
    const io::GridSource source({.file = file}, std::nullopt, 0);
    const std::optional<io::Unit> unit = io::parseUnit(source.stored().unitName);
    return unit && unit->dimension == io::Dimension::Pressure;
} catch (const InputError&) {
    return false;
}

void applyAirPressure(WaveModel& model, const WaveModel* earlier) {
    const Source& source = model.scenario.source;
    if (source.pressure && !source.pressureFrames.empty())
        throw InputError("The source has both a pulse of air pressure and frames of it. Give it one of them.");
    if (source.pressure)
        model.setup.air = std::make_shared<PulsePressure>(*source.pressure, model.grid());
    if (source.pressureFrames.empty())
        return;
    if (earlier && hasSameFrames(model, *earlier)) {
        model.setup.air = earlier->setup.air;
        model.pressureReading = earlier->pressureReading;
        model.pressureChecksum = earlier->pressureChecksum;
    } else {
        readFrames(model);
    }
    if (dynamic_cast<const GriddedPressure&>(*model.setup.air).isTooSparse())
        model.warnings.push_back(fmt::format("The frames of {} are too far apart in time to follow its pressure, so "
                                             "the waves will be wrong. Give it more frames, or use a pulse.",
                                             source.pressureFrames.filename().string()));
    model.notes.push_back(fmt::format("{} gives {}", source.pressureFrames.filename().string(), model.pressureReading));
}

} // namespace lamina
