#include "core/session/scenario/format_1.h"

#include "core/io/text/words.h"
#include "core/session/checksum.h"
#include "core/session/scenario/prepare.h"
#include "core/session/scenario/problems/finders.h"
#include "core/session/scenario/setup_checksum.h"
#include "core/wave/geo/cell_size.h"

#include <map>

namespace lamina::format1 {
namespace {

using namespace wave;

/// Empty unless the scenario gives a key that the first release did not have, and so cannot be one that it ran.
std::string laterKeys(const Scenario& scenario) {
    static const std::map<std::string, std::string_view> known{
        {"", "coordinates duration_s time_step_s snapshot_interval_s arrival_threshold_m wet_depth_m tide_m boundary "
             "sponge_cells numerics physics gauge_sampling comcot_output products"},
        {"source", "faults surface surface_moves_ground moving_floor table_times horizontal_motion kajiura"},
        {"source.fault.", "lon lat x y depth_km length_km width_km strike dip rake slip_m reference rigidity_pa "
                          "rupture_time_s rise_time_s"},
        {"source.uplift.", "file start_s rise_time_s"},
        {"source.sea_floor.", "time_s uplift"},
        {"source.landslide", "from to start_s end_s slope half_length_m half_width_m thickness_m"},
        {"source.wave_maker", "side solitary_m series imposed column units time_column time_units time_zone "
                              "date_order detide"},
        {"layer.", "name parent ratio substeps extent cell_arcmin cell_m fill_holes sampling equations min_depth_m "
                   "dispersion_correction manning manning_grid wall_depth_m comcot_snapshots"},
        {"layer..bathymetry.", "file positive units offset_m no_data variable column crs"},
        {"gauge.", "name lon lat x y"}};
    return givenKeys(scenario, [](std::string table, const Key& key) {
        std::erase_if(table, [](char letter) { return letter >= '0' && letter <= '9'; });
        return known.contains(table) && io::isAmong(key.name, known.at(table)) ? std::nullopt
                                                                               : std::optional(std::string());
    });
}

} // namespace

std::uint32_t setupChecksum(const WaveModel& model) {
    const Setup& setup = model.setup;
    Crc crc;
    crc.numbers({setup.stepSeconds, setup.tracking.wetDepth, model.scenario.tideMetres});
    crc.add(std::vector{model.steps, model.snapshotSteps, setup.spongeCells});
    crc.add(std::vector(setup.boundaries.begin(), setup.boundaries.end()));
    crc.add(std::vector(model.scenario.products.begin(), model.scenario.products.end()));
    crc.add(setup.tracking.arrivalThresholds);
    crc.add(std::vector<int>{model.scenario.comcotOutput, static_cast<int>(model.scenario.gaugeSampling)});
    if (setup.maker) {
        crc.add(std::vector<int>{static_cast<int>(setup.maker->side), setup.maker->imposed});
        crc.add(setup.maker->seconds);
        crc.add(setup.maker->metres);
    }
    for (const LayerSetup& layer : setup.layers) {
        const Grid& grid = layer.initial->grid;
        crc.add(layer.name);
        crc.numbers({grid.west, grid.south, grid.cellLon, grid.cellLat});
        crc.add(std::vector<int>{grid.nx, static_cast<int>(grid.coordinates),
                                 static_cast<int>(layer.initial->equations),
                                 layer.terms.dispersionCorrection && layer.initial->equations == Equations::Linear,
                                 layer.substeps, layer.nest ? layer.nest->parent : -1});
        for (const std::vector<float>* values : {&layer.initial->depth, &layer.initial->surface, &layer.manning})
            crc.add(*values);
        for (const FloorMotion& motion : layer.motions) {
            crc.add(std::vector{motion.window});
            crc.numbers({motion.startSeconds, motion.riseSeconds});
            crc.add(motion.ground);
            crc.add(motion.surface);
        }
    }
    for (const Gauge& gauge : model.scenario.gauges) {
        crc.add(gauge.name);
        crc.numbers({gauge.position.lon, gauge.position.lat});
    }
    if (const std::string later = laterKeys(model.scenario); !later.empty())
        crc.add(later);
    return crc.value();
}

std::shared_ptr<const WaveModel> asFirstMade(const WaveModel& model) {
    struct SmallerSphere {
        SmallerSphere() { sphereRadius = 6'371'000; }
        ~SmallerSphere() { sphereRadius = earthRadius; }
    } const scope;
    WaveModel ground = model; // Lends its relief, but not its source.
    ground.scenario.source = {};
    Scenario scenario = model.scenario;
    scenario.askedNumerics = Numerics::Comcot;
    scenario.askedPhysics.reset();
    auto first = std::make_shared<WaveModel>(*prepareWave(std::move(scenario), &ground));
    first->isFormat1 = true;
    first->warnings = model.warnings;
    // The cells of a run that has begun are settled.
    std::vector<WaveProblem> settled;
    findCoarseCells(model, settled);
    for (const WaveProblem& problem : settled)
        std::erase(first->warnings, problem.text);
    return first;
}

std::shared_ptr<const WaveModel> modelWithChecksum(std::shared_ptr<const WaveModel> model, std::uint64_t checksum) {
    const std::shared_ptr<const WaveModel> first = asFirstMade(*model);
    return format1::setupChecksum(*first) == checksum ? first : nullptr;
}

std::string fingerprintOf(const Source& source,
                          const std::function<std::string(const std::filesystem::path&)>& checksumOfFile) {
    std::string print = fmt::format("{}{}{}{}", source.tableTimes, source.horizontalMotion,
                                    source.kajiura.value_or(false), source.surfaceMovesGround);
    const auto add = [&](std::initializer_list<double> numbers) { print += checksum(numbers); };
    std::vector files{source.faultTable, source.surface, source.movingFloor};
    std::ranges::transform(source.uplifts, std::back_inserter(files), &TimedUplift::file);
    std::ranges::transform(source.seaFloor, std::back_inserter(files), &FloorFrame::uplift);
    files.push_back(source.waveMaker.value_or(IncomingWave()).series);
    for (const std::filesystem::path& file : files)
        print += file.empty() ? "" : checksumOfFile(file);
    for (const Fault& f : source.faults)
        add({f.position.lon, f.position.lat, f.depthKm, f.topDepthKm(), f.lengthKm, f.widthKm, f.strike, f.dip, f.rake,
             f.slipMetres, f.rigidityPascals, f.ruptureSeconds, f.riseSeconds});
    for (const FloorFrame& frame : source.seaFloor)
        add({frame.seconds});
    for (const TimedUplift& uplift : source.uplifts)
        add({uplift.startSeconds, uplift.riseSeconds});
    if (const std::optional<Landslide>& s = source.landslide)
        add({s->from.lon, s->from.lat, s->to.lon, s->to.lat, s->startSeconds, s->endSeconds.value_or(-1),
             s->slopeDegrees, s->halfLengthMetres, s->halfWidthMetres, s->thicknessMetres});
    if (const std::optional<IncomingWave>& maker = source.waveMaker)
        add({static_cast<double>(maker->side), maker->solitaryMetres.value_or(0), maker->imposed ? 1.0 : 0.0});
    return print + laterKeys({.source = source});
}

} // namespace lamina::format1
