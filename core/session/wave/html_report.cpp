#include "core/session/wave/html_report.h"

#include "core/io/image/svg_plot.h"
#include "core/io/text/markup.h"
#include "core/map/figure.h"
#include "core/map/readings.h"
#include "core/wave/analysis/inundation.h"
#include "core/wave/geo/cell_size.h"
#include "kernels/api/error.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace lamina {
namespace {

using namespace wave;
using Json = nlohmann::ordered_json;
using Row = std::vector<std::string>;

/// It goes on from runPageSignature.
constexpr std::string_view styleSheet =
    "background:#fff;max-width:900px;margin:2em auto;padding:0 1em}"
    "h1{margin-bottom:0}h2{margin-top:1.8em;border-bottom:1px solid #d5dae0}h2,h3{break-after:avoid}"
    "table{border-collapse:collapse;margin:1em 0;font-size:13px;font-variant-numeric:tabular-nums}"
    "th,td{text-align:left;vertical-align:top;padding:3px 12px 3px 0;border-bottom:1px solid #e6e9ed}"
    "td{white-space:nowrap}th,figcaption,.muted{color:#5b6672;font-weight:400}.table{overflow-x:auto}"
    "figure{margin:1.2em 0;break-inside:avoid}figure>svg{max-width:100%;display:block}.marks text{stroke-width:3}"
    ".small figure{display:inline-block;vertical-align:top;margin:0 12px 1em 0}"
    ".warning{border-left:3px solid #d9730d;padding-left:.7em}";

/// A dash for a figure that the run does not have.
template <class Format> std::string figure(const Json& object, const char* key, Format format) {
    return object.is_object() && object.contains(key) && object[key].is_number() ? format(object[key].get<double>())
                                                                                 : "–";
}

std::string metres(double value) {
    return fmt::format("{:.3g} m", value);
}

std::string table(const Row& titles, const std::vector<Row>& rows) {
    std::string text = "<div class=\"table\"><table>\n";
    const auto add = [&](const Row& row, const char* tag) {
        text += "<tr>";
        for (const std::string& cell : row)
            text += fmt::format("<{0}>{1}</{0}>", tag, io::escapedMarkup(cell));
        text += "</tr>\n";
    };
    add(titles, "th");
    for (const Row& row : rows)
        add(row, "td");
    return text + "</table></div>\n";
}

std::string paragraph(const std::string& text, const char* kind) {
    return fmt::format("<p class=\"{}\">{}</p>\n", kind, io::escapedMarkup(text));
}

std::string summary(const StoredRun& run, const Json& json) {
    const WaveModel& model = *run.archive.model;
    const Json& source = json.at("source");
    std::string about = figure(source, "mw", [](double mw) { return fmt::format("Mw {:.2f}", mw); });
    about = model.faults.empty() ? "The source" : "A source of " + about;
    const int steps = run.gauges.steps - 1;
    std::string text =
        paragraph(fmt::format("{} moves the sea by {} to {}. {} in {} steps of {:.4g} s, computed in {} on {}.", about,
                              metres(model.lowestSource), metres(model.highestSource),
                              formatDuration(steps * model.setup.stepSeconds), steps, model.setup.stepSeconds,
                              figure(json.at("timings"), "compute_s", formatDuration),
                              fmt::join(json.at("devices").get<Row>(), ", ")),
                  "muted");
    if (run.status != "finished")
        text += paragraph(fmt::format("The run {} before its end, at {}. {}",
                                      run.status == "failed" ? "failed" : "was stopped",
                                      formatDuration(model.scenario.durationSeconds), run.error),
                          "warning");
    for (const std::string& warning : model.warnings)
        text += paragraph(warning, "warning");

    std::vector<Row> rows;
    for (const Json& layer : json.at("layers")) {
        const Grid& grid = model.grid(rows.size());
        rows.push_back({model.scenario.layers[rows.size()].name, fmt::format("{} × {}", grid.nx, grid.ny),
                        formatCellSize(grid), model.wetsAndDries(rows.size()) ? "nonlinear" : "linear",
                        run.costs[rows.size()].device, figure(layer, "max_height_m", metres),
                        figure(layer, "max_runup_m", metres), figure(layer, "flooded_area_m2", formatArea)});
    }
    if (rows.size() > 1 && json.contains("flooded_area_m2"))
        rows.push_back({"In all", "", "", "", "", "", figure(json, "max_runup_m", metres),
                        figure(json, "flooded_area_m2", formatArea)});
    return text +
           table({"Layer", "Cells", "Cell size", "Equations", "Device", "Highest water", "Run-up", "Flooded"}, rows) +
           paragraph(
               fmt::format("Water levels and run-up are above {}, and depths are below it.", describeDatum(model)),
               "muted");
}

io::Plot gaugePlot(const StoredRun& run, std::size_t gauge, const Json& json) {
    const WaveModel& model = *run.archive.model;
    const TimeUnit unit(model.scenario.durationSeconds);
    io::PlotSeries modelled{"Modelled"};
    for (int step = 0; step < run.gauges.steps; ++step)
        modelled.points.push_back({step * model.setup.stepSeconds / unit.seconds,
                                   run.gauges.metres[step * model.scenario.gauges.size() + gauge]});
    io::PlotSeries observed{"Observed", io::PlotSeries::Style::Dashes};
    const Json crestSeconds = json.value("crest_time_s", Json());
    observed.fittedFromX =
        shakingSeconds(model, crestSeconds.is_number() ? std::optional(crestSeconds.get<double>()) : std::nullopt) /
        unit.seconds;
    for (const Sample& sample : model.observed[gauge])
        if (sample.seconds >= 0 && sample.seconds <= model.scenario.durationSeconds)
            observed.points.push_back(
                {sample.seconds / unit.seconds, sample.metres + model.recordZero(gauge, sample.seconds)});
    io::Plot plot{model.scenario.gauges[gauge].name, fmt::format("Time ({})", unit.name), "Sea level (m)", {modelled}};
    if (!observed.points.empty())
        plot.series.insert(plot.series.begin(), observed);
    return plot;
}

std::string gauges(const StoredRun& run, const Json& json) {
    const WaveModel& model = *run.archive.model;
    if (model.scenario.gauges.empty())
        return {};
    const auto crest = [](const Json& object, const char* height, const char* time) {
        return figure(object, height,
                      [&](double value) { return metres(value) + " at " + figure(object, time, formatDuration); });
    };
    const bool scored = std::ranges::any_of(model.observed, [](const auto& record) { return !record.empty(); });
    Row titles{"Gauge",       "Depth",    "Arrival",         "Highest water",
               "First crest", "Observed", "Error in height", "Error in time"};
    titles.resize(scored ? titles.size() : 4);
    std::vector<Row> rows;
    std::vector<io::Plot> plots;
    for (const Json& gauge : json.at("gauges")) {
        if (model.setup.gauges[rows.size()].records())
            plots.push_back(gaugePlot(run, rows.size(), gauge));
        const Json score = gauge.value("score", Json());
        const auto heightError = [&](double error) {
            return fmt::format("{:+.3f} m ({:+.0f}%)", error, 100 * error / score.value("observed_crest_m", 1.0));
        };
        rows.push_back({model.scenario.gauges[rows.size()].name,
                        figure(gauge, "depth_m", [](double depth) { return fmt::format("{:.4g} m", depth); }),
                        figure(gauge, "arrival_s", formatDuration), crest(gauge, "max_m", "max_time_s"),
                        score.contains("modelled_crest_m") ? crest(score, "modelled_crest_m", "modelled_crest_time_s")
                                                           : crest(gauge, "crest_m", "crest_time_s"),
                        crest(score, "observed_crest_m", "observed_crest_time_s"),
                        figure(score, "crest_error_m", heightError), figure(score, "crest_time_error_s", formatDelay)});
        rows.back().resize(titles.size());
    }
    return "<h2>Gauges</h2>\n" + table(titles, rows) +
           (scored
                ? paragraph("Records are compared by the first crest: the top of the first rise that reaches half as "
                            "high as the whole record.",
                            "muted")
                : "") +
           (plots.empty() ? "" : "<figure>" + io::plotsAsSvg("", plots) + "</figure>\n");
}

/// Round where the first surface is disturbed; nothing if it is calm.
std::optional<Extent> sourceExtent(const WaveModel& model, const FieldPatch& surface) {
    const float least = std::max(model.highestSource, -model.lowestSource) / 20;
    const Grid& grid = surface.grid;
    Extent found{1e300, -1e300, 1e300, -1e300};
    for (int y = 0; y < surface.view.height(); ++y)
        for (int x = 0; x < surface.view.width(); ++x)
            if (std::abs(surface.values[static_cast<std::size_t>(y) * surface.view.width() + x]) > least) {
                const LonLat point{grid.lon(x * surface.view.stride), grid.lat(y * surface.view.stride)};
                found = {std::min(found.west, point.lon), std::max(found.east, point.lon),
                         std::min(found.south, point.lat), std::max(found.north, point.lat)};
            }
    if (found.east < found.west)
        return std::nullopt;
    const double margin = std::max({found.east - found.west, found.north - found.south, 20 * grid.cellLat}) / 2;
    const Extent whole = outerExtent(grid);
    return Extent{std::max(found.west - 2.5 * margin, whole.west), std::min(found.east + 2.5 * margin, whole.east),
                  std::max(found.south - margin, whole.south), std::min(found.north + margin, whole.north)};
}

std::string maps(const StoredRun& run) {
    const WaveModel& model = *run.archive.model;
    const auto captioned = [](const std::string& picture, const std::string& caption) {
        return fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", io::escapedMarkup(caption), picture);
    };
    std::string text;
    if (const std::vector<io::ReplayRecord> frames = run.archive.frames(); !frames.empty() && frames[0].step == 0) {
        const LayerFields start = run.archive.frame(frames[0]);
        ScaleStyle style;
        style.suitSource(std::max(model.highestSource, -model.lowestSource));
        if (const std::optional<Extent> extent = sourceExtent(model, start[0].patch(1)))
            text = "<h2>Source</h2>\n" +
                   captioned(mapFigure(model, *extent, {{}, model, style}, start, {}, FigureSize::Full),
                             "The sea surface at the start");
    }
    if (run.status == "failed")
        return text;
    const LayerFields arrivals = run.archive.map(mapContent(Product::Arrival));
    std::vector<std::array<std::string, 2>> byLayer(model.layers.size()); // Its main maps, and the others.
    for (const MapContent& content : mapContents(model)) {
        if (!content.product || content.product == Product::Inundation)
            continue;
        const LayerFields fields = content == mapContent(Product::Arrival) ? arrivals : run.archive.map(content);
        const LayerRanges ranges = rangesOf(fields, content);
        const bool timed = content.product == Product::Arrival;
        for (std::size_t layer = 0; layer < fields.size(); ++layer) {
            const bool lined = content.product == Product::MaxHeight && layer == 0;
            const bool main = content.product == Product::MaxHeight || content.product == Product::FlowDepth;
            ScaleStyle style;
            style.suitLayer(ranges, layer);
            if (!fields[layer].patch(1).values.empty())
                byLayer[layer][main ? 0 : 1] +=
                    captioned(mapFigure(model, outerExtent(model.grid(layer)), {content, model, style}, fields,
                                        timed   ? fields
                                        : lined ? arrivals
                                                : LayerFields(),
                                        main ? FigureSize::Full : FigureSize::Half),
                              content.title + (lined ? ", with lines of equal arrival time" : ""));
        }
    }
    for (std::size_t layer = 0; layer < byLayer.size(); ++layer)
        text += fmt::format("<h2>Layer “{}”</h2>\n{}<div class=\"small\">{}</div>\n",
                            io::escapedMarkup(model.scenario.layers[layer].name), byLayer[layer][0], byLayer[layer][1]);
    return text;
}

std::string provenance(const Json& json) {
    const auto plain = [](const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); };
    std::vector<Row> settings;
    const Json flat = json.at("settings").flatten();
    for (const auto& [key, value] : flat.items())
        settings.push_back({key.substr(1), plain(value)});
    if (json.contains("volume"))
        settings.push_back({"volume error", figure(json["volume"], "relative_error",
                                                   [](double error) { return fmt::format("{:.1e}", error); })});
    std::vector<Row> inputs;
    if (const std::string scenario = json.at("scenario"); !scenario.empty())
        inputs.push_back({"scenario", "", scenario});
    for (const Json& input : json.at("inputs"))
        inputs.push_back({plain(input.at("role")), plain(input.value("crc32", Json(""))),
                          input.value("file", input.value("surface", ""))});
    std::string text = "<h2>How it was made</h2>\n" + table({"Input", "CRC-32 of its values", "File"}, inputs) +
                       table({"Setting", "Value"}, settings);
    for (const Json& choice : json.value("physics", Json::array()))
        text += paragraph(plain(choice.at("text")), "muted");
    for (const Json& note : json.at("notes"))
        text += paragraph(plain(note), "muted");
    return text + paragraph("Lamina " + plain(json.at("version")) + ".", "muted");
}

} // namespace

std::string runPage(const StoredRun& run) try {
    const Json json = Json::parse(run.report);
    return fmt::format("<!DOCTYPE html>\n<html lang=\"en\">\n<head><meta charset=\"utf-8\">"
                       "<meta name=\"viewport\" content=\"width=device-width\"><title>{0}{6}{1}</style></head>\n"
                       "<body>\n<h1>{0}</h1>\n{2}{3}{4}{5}</body>\n</html>\n",
                       io::escapedMarkup(run.archive.model->scenario.title), styleSheet, summary(run, json),
                       gauges(run, json), maps(run), provenance(json), runPageSignature);
} catch (const Json::exception& error) {
    throw InputError(fmt::format("The run.json in {} is damaged: {}", run.archive.folder.string(), error.what()));
}

} // namespace lamina
