#include "core/io/file/files.h"
#include "core/io/text/words.h"
#include "core/session/scenario/edits/layers.h"
#include "core/wave/geo/cell_size.h"
#include "kernels/api/error.h"
#include "ui/wave/edit/filters.h"
#include "ui/wave/edit/properties/rows.h"
#include "ui/widgets/text.h"

namespace lamina::ui {
namespace {

using namespace wave;

void addExtent(PropertyRows& rows, std::size_t index, const std::optional<Grid>& grid) {
    const auto relief = [=](Scenario& s) -> auto& { return s.layers.at(index).bathymetry; };
    const Extent built = !grid       ? Extent{}
                         : index > 0 ? outerExtent(*grid)
                                     : Extent{grid->west, grid->east(), grid->south, grid->north()};
    const Extent extent = rows.scenario().layers[index].bathymetry.extent.value_or(built);
    const bool flat = rows.flat();
    const auto edge = [&](const QString& label, const QString& unit, NumberRange range, double Extent::* side) {
        rows.add({label, flat ? "m" : unit, numberText(extent.*side)}, [=](Scenario& s, const QString& text) {
            relief(s).extent.emplace(extent).*side = parseWithin(label, text, flat ? anyMetres : range);
        });
    };
    edge("West", "°E", {-720, 720}, &Extent::west);
    edge("East", "°E", {-720, 720}, &Extent::east);
    edge("South", "°N", {-90, 90}, &Extent::south);
    edge("North", "°N", {-90, 90}, &Extent::north);
}

void addCells(PropertyRows& rows, KeyRows& keys, std::size_t index, const WaveModel& model) {
    const Layer& layer = rows.scenario().layers[index];
    const auto gridOf = [&](const std::string& name) {
        const std::optional<std::size_t> built = layerNamed(model, name);
        return built ? std::optional(model.grid(*built)) : std::nullopt;
    };
    const bool flat = rows.flat();
    if (index == 0) {
        keys.add(flat ? "cell_m" : "cell_arcmin",
                 model.scenario.layers.front().bathymetry.cellSize
                     ? "the file's"
                     : formatNumber(model.grid().cellLon * (flat ? 1 : 60), 4) + " (file's)");
        return addExtent(rows, index, model.grid());
    }
    QStringList names;
    QString chosen;
    const std::optional<Grid> parent = gridOf(layer.parent);
    for (int ratio = leastRatio; ratio <= mostRatio; ++ratio) {
        if (ratio > 10 && ratio != layer.ratio && ratio % 4 != 0)
            continue;
        names << QString::number(ratio);
        if (parent)
            names.back() += QString(": cells of ") + formatCellSize(nestGrid(*parent, parent->whole(), ratio)).c_str();
        if (ratio == layer.ratio)
            chosen = names.back();
    }
    rows.add({.label = "Ratio",
              .text = chosen,
              .hint = "How many times finer than " + QString(layer.parent.c_str()) + " it is",
              .kind = Property::Kind::Choice,
              .choices = names},
             [=](Scenario& s, const QString& text) { s.layers.at(index).ratio = text.section(':', 0, 0).toInt(); });
    keys.add("substeps");
    addExtent(rows, index, gridOf(layer.name));
}

/// Changes the list of a layer's files, which is by priority.
template <class Change> void changeFiles(Scenario& scenario, std::size_t layer, Change change) {
    ReliefRequest& request = scenario.layers.at(layer).bathymetry;
    std::vector<ReliefFile> files = request.files();
    change(files);
    if (files.empty())
        throw InputError("A layer needs at least one grid of relief.");
    request.setFiles(std::move(files));
}

void addReliefFile(PropertyRows& rows, std::size_t index, std::size_t place, const WaveModel& model) {
    const std::vector<ReliefFile> files = rows.scenario().layers[index].bathymetry.files();
    const bool main = place + 1 == files.size();
    QStringList buttons;
    if (place > 0)
        buttons << "up";
    if (!main)
        buttons << "down";
    if (files.size() > 1)
        buttons << "remove";
    const auto arrange = [=](Scenario& s, const QString& button) {
        changeFiles(s, index, [&](std::vector<ReliefFile>& all) {
            if (button == "remove")
                all.erase(all.begin() + static_cast<std::ptrdiff_t>(place));
            else
                std::swap(all.at(place), all.at(button == "up" ? place - 1 : place + 1));
        });
    };
    rows.heading(files.size() == 1 ? "Relief"
                 : place == 0      ? "Relief, on top"
                                   : "Relief, beneath that",
                 buttons, arrange);
    rows.file("File", filters::grids, files[place].file, [=](Scenario& s, const std::filesystem::path& file) {
        if (file.empty())
            return arrange(s, "remove");
        changeFiles(s, index, [&](std::vector<ReliefFile>& all) { all.at(place) = {file}; });
    });
    if (const std::optional<std::size_t> built = layerNamed(model, rows.scenario().layers[index].name);
        built && model.scenario.layers[*built].bathymetry.files() == files &&
        place < model.layers[*built].relief->readings.size())
        rows.note("Read as", model.layers[*built].relief->readings[place]);
    const auto request = [=](Scenario& s) -> auto& { return s.layers.at(index).bathymetry; };
    KeyRows keys = main ? KeyRows(rows, request)
                        : KeyRows(rows, [=](Scenario& s) -> auto& { return request(s).overlays.at(place); });
    const std::string extension = io::extensionOf(files[place].file);
    keys.addEach({"positive", "units", "offset_m"});
    const auto offer = [&](std::string_view name, bool suits) { suits ? keys.add(name) : keys.skip(name); };
    offer("variable", extension.starts_with(".nc") || !files[place].variable.empty());
    offer("column", io::isAmong(extension, ".xyz .csv .tsv .txt .dat .gz") || !files[place].column.empty());
    keys.addRest();
}

} // namespace

void addLayerRows(PropertyRows& rows, std::size_t layer, const WaveModel& model) {
    rows.add({"Name", "", rows.scenario().layers[layer].name.c_str()},
             [=](Scenario& s, const QString& text) { renameLayer(s, layer, text.toStdString()); });
    KeyRows keys(rows, [=](Scenario& s) -> auto& { return s.layers.at(layer); });
    addCells(rows, keys, layer, model);
    keys.addEach({"fill_holes", "sampling", "comcot_snapshots"});
    for (const char* term : {"dispersion", "compressibility", "second_order"})
        keys.skip(term);
    keys.addRest("Fill holes in the relief");
    Property& more = rows.file("Add relief", filters::grids, {}, [=](Scenario& s, const std::filesystem::path& file) {
        changeFiles(s, layer, [&](std::vector<ReliefFile>& all) { all.insert(all.begin(), {file}); });
    });
    more.placeholder = "a finer grid";
    more.hint = "It takes the place of the others wherever it has values";
    rows.heading("Physics");
    KeyRows terms(rows, [=](Scenario& s) -> auto& { return s.layers.at(layer); });
    for (const char* term : {"dispersion", "compressibility", "second_order"})
        terms.addTerm(term, model, rows.scenario().layers[layer].name);
    for (std::size_t place = 0; place <= rows.scenario().layers[layer].bathymetry.overlays.size(); ++place)
        addReliefFile(rows, layer, place, model);
}

} // namespace lamina::ui
