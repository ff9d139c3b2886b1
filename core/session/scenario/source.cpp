#include "core/session/scenario/source.h"

#include "core/device/auto_device.h"
#include "core/device/devices.h"
#include "core/io/faults/reader.h"
#include "core/io/grid/moving_floor.h"
#include "core/io/grid/projection.h"
#include "core/io/grid/reader.h"
#include "core/io/records/reader.h"
#include "core/run/limits.h"
#include "core/session/checksum.h"
#include "core/session/scenario/air_pressure.h"
#include "core/session/scenario/land.h"
#include "core/session/scenario/source_surface.h"
#include "core/wave/source/air_pressure.h"
#include "core/wave/source/landslide.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lamina {
namespace {

using namespace wave;

/// A table's longitudes and latitudes as the metres of a Cartesian layer, whose north is not quite true north.
void project(std::vector<Fault>& faults, const WaveModel& model) {
    const std::string& crs = model.layers.front().relief->crs;
    if (crs.empty())
        throw InputError(fmt::format("{} is in longitude and latitude, but {} names no projection to place it by. Give "
                                     "the relief one, or give [[source.fault]] tables with x and y.",
                                     model.scenario.source.faultTable.filename().string(),
                                     model.scenario.layers.front().bathymetry.file.filename().string()));
    const io::Projection projection(crs);
    for (Fault& fault : faults) {
        const LonLat ahead = projection.toMetres(travel(fault.position, fault.strike, 100));
        fault.position = projection.toMetres(fault.position);
        fault.strike = std::atan2(ahead.lon - fault.position.lon, ahead.lat - fault.position.lat) / radiansPerDegree;
    }
}

void readFaults(WaveModel& model) {
    const Source& source = model.scenario.source;
    model.faults = source.faults;
    for (const Fault& fault : source.faults)
        if (const std::string problem = faultProblem(fault, model.scenario.coordinates); !problem.empty())
            throw InputError(fmt::format("The fault is impossible: {}.", problem));
    if (!source.faultTable.empty()) {
        io::FaultModel read = io::readFaultModel(source.faultTable);
        std::vector<Fault>& table = read.faults;
        model.faultReading = read.reading;
        if (read.trimmed > 0)
            model.notes.push_back(fmt::format("{} subfaults of {} stand out of the ground, and are cut off there.",
                                              read.trimmed, source.faultTable.filename().string()));
        if (model.scenario.coordinates == Coordinates::Cartesian)
            project(table, model);
        const auto isTimed = [](const Fault& fault) { return fault.ruptureSeconds + fault.riseSeconds > 0; };
        if (const std::string name = source.faultTable.filename();
            std::ranges::any_of(table, isTimed) != source.tableTimes)
            model.notes.push_back(
                source.tableTimes
                    ? fmt::format("{} has no column of rupture or rise times, so it slips at once.", name)
                    : fmt::format(
                          "{} slips at once. To use its rupture and rise times, give [source] table_times = true.",
                          name));
        if (!source.tableTimes)
            for (Fault& fault : table)
                fault.ruptureSeconds = fault.riseSeconds = 0;
        std::ranges::copy(table, std::back_inserter(model.faults));
    }
}

/// Each group may keep a value on the device for every cell.
std::size_t mostGroups(const WaveModel& model) {
    std::size_t cells = 0;
    for (const WaveLayer& layer : model.layers)
        cells += layer.relief->grid.size();
    return std::clamp<std::size_t>((std::size_t{1} << 28) / cells, 8, 32);
}

/// `auto` is settled only once the source is known, so here it means a CUDA device if one has room. A device that is
/// missing is left for the run to report.
const Device& faultDevice(const Placement& placement, std::size_t layer) {
    const Device* device = layer < placement.size() && !isRemote(placement[layer])
                               ? findDevice(resolveAutoWithRoom({placement[layer]}, 0)[0].devices[0])
                               : nullptr;
    return device && device->info().hasDoubles ? *device : requireDevice("cpu");
}

/// Takes frames that each say how far the floor has risen by their time.
class FloorFrames {
public:
    FloorFrames(GroundMotion& motion, double firstSeconds) : m_motion(motion), m_since(firstSeconds) {}

    void add(std::vector<float> rise, double seconds) {
        m_before.resize(rise.size());
        for (std::size_t cell = 0; cell < rise.size(); ++cell) {
            const float risen = std::isnan(rise[cell]) ? 0 : rise[cell];
            rise[cell] = risen - std::exchange(m_before[cell], risen);
        }
        m_motion.addFloor(std::move(rise), m_since, seconds - m_since);
        m_since = seconds;
    }

private:
    GroundMotion& m_motion;
    std::vector<float> m_before;
    double m_since;
};

GroundMotion::Parts groundMotion(const Device& device, const WaveModel& model, const std::vector<SlipGroup>& groups,
                                 std::size_t layer, Crc& read) {
    const Relief& relief = *model.layers[layer].relief;
    const bool periodic = model.setup.reachesAcrossJoin(layer);
    const auto counted = [&](std::vector<float> rise) {
        read.add(rise);
        return rise;
    };
    const auto readGrid = [&](const std::filesystem::path& file) {
        return counted(io::readUplift(file, relief, model.grid()));
    };
    const Source& source = model.scenario.source;
    const KajiuraFilter filter = model.setup.numerics == Numerics::Usual ? kajiuraFilter : kajiuraFilterOfFormat1;
    GroundMotion motion(relief, model.hasKajiura() ? filter : nullptr, periodic);
    for (const SlipGroup& group : groups)
        motion.addFloor(floorRise(device, relief, group.faults, source.horizontalMotion, periodic), group.startSeconds,
                        group.riseSeconds);
    const std::vector<float> surface = source.surface.empty() ? std::vector<float>() : readGrid(source.surface);
    if (!surface.empty())
        motion.addSurface(surface);
    for (const TimedUplift& uplift : source.uplifts)
        motion.addFloor(readGrid(uplift.file), uplift.startSeconds, uplift.riseSeconds);
    for (FloorFrames frames(motion, 0); const FloorFrame& frame : source.seaFloor)
        frames.add(readGrid(frame.uplift), frame.seconds);
    if (!source.movingFloor.empty()) {
        const std::vector<io::FloorRaster> rasters = io::readMovingFloor(source.movingFloor).frames;
        for (FloorFrames frames(motion, rasters.front().seconds); const io::FloorRaster& frame : rasters) {
            read.numbers({frame.seconds});
            frames.add(counted(io::resample(frame.rise, relief.grid)), frame.seconds);
        }
    }
    if (source.landslide)
        motion.addSlide(slideMotions(relief.grid, *source.landslide, periodic));
    GroundMotion::Parts parts = std::move(motion).finish();
    for (std::size_t cell = 0; !source.surfaceMovesGround && cell < surface.size(); ++cell)
        parts.ground[cell] -= surface[cell];
    return parts;
}

void fillLayer(WaveModel& model, std::size_t index, const std::vector<SlipGroup>& groups, const Device& device) {
    const Layer& layer = model.scenario.layers[index];
    const Relief& relief = *model.layers[index].relief;
    Crc read;
    GroundMotion::Parts parts = groundMotion(device, model, groups, index, read);
    model.layers[index].upliftChecksum = read.value();
    InitialState initial = fillInitialState(relief, std::move(parts.ground), layer.minDepthMetres, layer.equations,
                                            model.scenario.tideMetres);
    for (std::size_t cell = 0; cell < relief.grid.size(); ++cell) {
        if (layer.equations == Equations::Nonlinear && layer.wallDepthMetres >= initial.depth[cell])
            initial.depth[cell] = std::nanf("");
        if (initial.isWet(cell))
            initial.surface[cell] = parts.surface[cell];
        else
            parts.total[cell] = std::nanf("");
    }
    model.layers[index].slideMotions = parts.slide;
    fitSourceToCells(model, index, initial, parts);
    initial.survey();
    model.setup.layers[index].initial = std::make_shared<InitialState>(std::move(initial));
    model.setup.layers[index].motions = std::move(parts.later);
    model.layers[index].displacement = std::make_shared<std::vector<float>>(std::move(parts.total));
}

bool hasSameWater(const WaveModel& model, const WaveModel& earlier, std::size_t index) {
    if (index >= earlier.layers.size() || earlier.layers[index].relief != model.layers[index].relief)
        return false;
    const Layer& now = model.scenario.layers[index];
    const Layer& then = earlier.scenario.layers[index];
    return now.equations == then.equations && now.minDepthMetres == then.minDepthMetres &&
           now.wallDepthMetres == then.wallDepthMetres && model.scenario.source == earlier.scenario.source &&
           model.hasKajiura() == earlier.hasKajiura() && model.faults == earlier.faults &&
           model.scenario.tideMetres == earlier.scenario.tideMetres &&
           model.scenario.numerics() == earlier.scenario.numerics() && mostGroups(model) == mostGroups(earlier) &&
           model.setup.nestsIn(index) == earlier.setup.nestsIn(index) &&
           model.setup.isPeriodic(index) == earlier.setup.isPeriodic(index);
}

/// The mean over its wet cells.
double depthAlong(const InitialState& initial, Side side) {
    const Grid& grid = initial.grid;
    const bool column = side == Side::West || side == Side::East;
    double sum = 0;
    int wet = 0;
    for (int along = 0; along < (column ? grid.ny : grid.nx); ++along) {
        const std::size_t cell = grid.index(column ? Cell{side == Side::West ? 0 : grid.nx - 1, along}
                                                   : Cell{along, side == Side::South ? 0 : grid.ny - 1});
        if (initial.isWet(cell)) {
            sum += initial.depth[cell];
            ++wet;
        }
    }
    return wet > 0 ? sum / wet : 0;
}

WaveMaker makeWaveMaker(const IncomingWave& incoming, WaveModel& model) {
    const double depth = depthAlong(*model.setup.layers.front().initial, incoming.side);
    if (!(depth > 0))
        throw InputError("The wave maker's side of the first layer has no water. Choose another side, or check "
                         "min_depth_m and the sign of the relief.");
    WaveMaker maker = incoming.solitaryMetres ? solitaryWave(*incoming.solitaryMetres, depth) : WaveMaker{};
    if (!incoming.solitaryMetres) {
        RecordKeys keys = incoming.seriesKeys;
        keys.detide = keys.detide.value_or(false); // The wave that is asked for may be as long as a tide.
        const io::SeaLevelFile record = io::readSeaLevelRecord(incoming.series, model.scenario.originUtcSeconds, keys);
        model.seriesReading = record.reading;
        for (const Sample& sample : record.samples) {
            maker.seconds.push_back(sample.seconds);
            maker.metres.push_back(static_cast<float>(sample.metres));
        }
    }
    if (const auto [low, high] = std::ranges::minmax(maker.metres); std::max(high, -low) >= depth)
        throw InputError(fmt::format("The wave maker's level reaches {:g} m, but the water there is only {:.3g} m "
                                     "deep. Give it \"units\", or if "
                                     "the series is a buoy's or a tide gauge's own record, detide = true.",
                                     high > -low ? high : low, depth));
    maker.side = incoming.side;
    maker.imposed = incoming.imposed;
    return maker;
}

} // namespace

std::vector<Fault> faultsOf(const Source& source, const WaveModel& layers) {
    WaveModel model{.scenario = layers.scenario, .layers = layers.layers};
    model.scenario.source = source;
    readFaults(model);
    return std::move(model.faults);
}

void applySource(WaveModel& model, const WaveModel* earlier, const Placement& placement) {
    readFaults(model);
    limits::subfaults.require(model.faults.size(), "The source");
    const std::vector<SlipGroup> groups = groupByTime(model.faults, mostGroups(model));
    const auto include = [&](const std::vector<float>& levels) {
        for (const float metres : levels) {
            model.lowestSource = std::min(model.lowestSource, metres);
            model.highestSource = std::max(model.highestSource, metres);
        }
    };
    for (std::size_t index = 0; index < model.layers.size(); ++index) {
        if (earlier && hasSameWater(model, *earlier, index)) {
            model.setup.layers[index].initial = earlier->setup.layers[index].initial;
            model.setup.layers[index].motions = earlier->setup.layers[index].motions;
            model.layers[index] = earlier->layers[index];
        } else {
            try {
                fillLayer(model, index, groups, faultDevice(placement, index));
            } catch (const OutOfDeviceMemory&) {
                fillLayer(model, index, groups, requireDevice("cpu")); // The result is the same.
            }
        }
    }
    settleLand(model, earlier);
    for (const WaveLayer& layer : model.layers)
        include(*layer.displacement);
    findArrivalFloors(model, earlier);
    if (const std::optional<IncomingWave>& incoming = model.scenario.source.waveMaker) {
        model.setup.maker = makeWaveMaker(*incoming, model);
        include(model.setup.maker->metres);
    }
    applyAirPressure(model, earlier);
    if (model.setup.air)
        include({static_cast<float>(-model.setup.air->peakMetres())});
}

} // namespace lamina
