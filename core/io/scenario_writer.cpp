#include "core/io/scenario_file.h"
#include "core/io/scenario_words.h"

namespace lamina::io {
namespace {

using namespace wave;

class ScenarioWriter : Writer {
public:
    ScenarioWriter(const std::filesystem::path& file, const Scenario& scenario)
        : Writer(file), m_frame(words::frame(scenario.coordinates)) {
        writeTop(scenario);
        writeSource(scenario.source);
        for (const Layer& layer : scenario.layers)
            writeLayer(layer);
        for (const Gauge& gauge : scenario.gauges) {
            heading("[[gauge]]");
            text("name", gauge.name);
            position(gauge.position);
            path("observed", gauge.observed);
        }
    }

    using Writer::result;

private:
    void unlessDefault(std::string_view key, double value, double usual) {
        if (value != usual)
            number(key, value);
    }

    void flag(std::string_view key, bool value) {
        if (value)
            line(key, "true");
    }

    void list(std::string_view key, const std::vector<double>& values) {
        line(key, fmt::format("[{}]", fmt::join(values, ", ")));
    }

    void position(LonLat point) {
        number(m_frame.east, point.lon);
        number(m_frame.north, point.lat);
    }

    void writeTop(const Scenario& scenario) {
        const Scenario usual;
        number("format", words::scenarioFormat);
        text("title", scenario.title);
        if (scenario.coordinates != usual.coordinates)
            choice("coordinates", std::optional(scenario.coordinates), words::coordinates);
        number("duration_s", scenario.durationSeconds);
        number("time_step_s", scenario.stepSeconds);
        number("snapshot_interval_s", scenario.snapshotSeconds);
        number("checkpoint_interval_s", scenario.checkpointSeconds);
        if (scenario.arrivalThresholdsMetres.size() == 1)
            number("arrival_threshold_m", scenario.arrivalThresholdsMetres.front());
        else
            list("arrival_threshold_m", scenario.arrivalThresholdsMetres);
        unlessDefault("wet_depth_m", scenario.wetDepthMetres, usual.wetDepthMetres);
        unlessDefault("tide_m", scenario.tideMetres, usual.tideMetres);
        writeBoundaries(scenario.boundaries);
        unlessDefault("sponge_cells", scenario.spongeCells, usual.spongeCells);
        if (scenario.products == usual.products)
            return;
        std::vector<std::string> names;
        for (const Product product : scenario.products)
            names.push_back(fmt::format("\"{}\"", words::products[static_cast<std::size_t>(product)]));
        line("products", fmt::format("[{}]", fmt::join(names, ", ")));
    }

    void writeBoundaries(const Boundaries& boundaries) {
        if (boundaries == allSides(boundaries.front()))
            return choice("boundary", std::optional(boundaries.front()), words::boundaries);
        std::vector<std::string> sides;
        for (const Boundary boundary : boundaries)
            sides.push_back(fmt::format("{} = \"{}\"", words::sides[sides.size()],
                                        words::boundaries[static_cast<std::size_t>(boundary)]));
        line("boundary", fmt::format("{{ {} }}", fmt::join(sides, ", ")));
    }

    void writeSource(const Source& source) {
        if (!source.faultTable.empty() || !source.surface.empty() || source.tableTimes || source.horizontalMotion ||
            source.kajiura)
            heading("[source]");
        path("faults", source.faultTable);
        path("surface", source.surface);
        flag("table_times", source.tableTimes);
        flag("horizontal_motion", source.horizontalMotion);
        flag("kajiura", source.kajiura);
        for (const Fault& fault : source.faults)
            writeFault(fault);
        for (const FloorFrame& frame : source.seaFloor) {
            heading("[[source.sea_floor]]");
            number("time_s", frame.seconds);
            path("uplift", frame.uplift);
        }
        if (const std::optional<Landslide>& slide = source.landslide) {
            heading("[source.landslide]");
            list("from", {slide->from.lon, slide->from.lat});
            list("to", {slide->to.lon, slide->to.lat});
            unlessDefault("start_s", slide->startSeconds, 0);
            number("end_s", slide->endSeconds);
            number("slope", slide->slopeDegrees);
            number("half_length_m", slide->halfLengthMetres);
            number("half_width_m", slide->halfWidthMetres);
            number("thickness_m", slide->thicknessMetres);
        }
        if (const std::optional<IncomingWave>& maker = source.waveMaker) {
            heading("[source.wave_maker]");
            choice("side", std::optional(maker->side), words::sides);
            number("solitary_m", maker->solitaryMetres);
            path("series", maker->series);
            flag("imposed", maker->imposed);
        }
    }

    void writeFault(const Fault& fault) {
        heading("[[source.fault]]");
        position(fault.position);
        number("depth_km", fault.depthKm);
        number("length_km", fault.lengthKm);
        number("width_km", fault.widthKm);
        number("strike", fault.strike);
        number("dip", fault.dip);
        number("rake", fault.rake);
        number("slip_m", fault.slipMetres);
        choice("reference", std::optional(fault.reference), words::references);
        unlessDefault("rigidity_pa", fault.rigidityPascals, Fault{}.rigidityPascals);
        unlessDefault("rupture_time_s", fault.ruptureSeconds, 0);
        unlessDefault("rise_time_s", fault.riseSeconds, 0);
    }

    void writeLayer(const Layer& layer) {
        heading("[[layer]]");
        text("name", layer.name);
        text("parent", layer.parent);
        unlessDefault("ratio", layer.ratio, 0);
        path("bathymetry", layer.bathymetry.file);
        if (const std::optional<Extent>& edges = layer.bathymetry.extent)
            list("extent", {edges->west, edges->east, edges->south, edges->north});
        number(m_frame.cell, layer.bathymetry.cellSize);
        choice("positive", layer.bathymetry.positive, words::positives);
        choice("units", layer.bathymetry.unit, words::units);
        choice("equations", std::optional(layer.equations), words::equations);
        if (layer.equations == Equations::Linear) {
            number("min_depth_m", layer.minDepthMetres);
            flag("dispersion_correction", layer.dispersionCorrection);
        } else {
            number("manning", layer.manning);
            path("manning_grid", layer.manningGrid);
        }
    }

    words::Frame m_frame;
};

} // namespace

void writeScenario(const std::filesystem::path& file, const Scenario& scenario) {
    writeFile(file, ScenarioWriter(file, scenario).result());
}

} // namespace lamina::io
