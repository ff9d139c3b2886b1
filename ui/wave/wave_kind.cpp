#include "ui/wave/wave_kind.h"

#include "core/io/fault_table.h"
#include "core/io/files.h"
#include "core/io/grid_source.h"
#include "core/io/scenario_file.h"
#include "core/session/samples.h"
#include "core/session/wave_job.h"
#include "ui/shell/text.h"
#include "ui/wave/map_picture.h"
#include "ui/wave/map_viewport.h"
#include "ui/wave/wave_workspace.h"

#include <set>

namespace lamina::ui {
namespace {

Claim claim(const QString& name) {
    const std::filesystem::path file = toPath(name);
    const std::string extension = io::extensionOf(file);
    if (std::set<std::string>{".toml", ".nc", ".nc4", ".cdf", ".grd", ".asc", ".xyz", ".tt2", ".tt3"}.contains(
            extension) ||
        io::isGeoTiff(file))
        return Claim::Yes;
    const bool grid = std::set<std::string>{".tif", ".tiff", ".gz", ".img", ".bil"}.contains(extension);
    return grid || io::looksLikeFaultTable(file) ? Claim::Maybe : Claim::No;
}

/// The sample itself, run for a while on coarse cells.
QImage thumbnail(const std::filesystem::path& file, QSize size) {
    wave::Scenario scenario = io::readScenario(file);
    scenario.layers.front().bathymetry.cellSize = 15;
    scenario.durationSeconds = 3.5 * 3600;
    const auto model = prepareWave(std::move(scenario));
    WaveJob job(model, {.placement = {{{"ref"}}}, .watched = true});
    RunContext context;
    job.run(context);

    const Grid& grid = model->grid();
    MapViewport viewport = MapViewport::fitting(grid, size, true);
    const double reach = size.height() / viewport.pixelsPerDegree / 2;
    viewport.centre.lat =
        std::max(std::min(model->faults.front().position.lat, grid.north() - reach), grid.south + reach);
    const std::shared_ptr<const WaveFields> last = job.fields.get();
    const FieldPatch surface{grid, {.window = grid.whole()}, last->layers.front().at(WaveField::Surface)};
    return MapPicture().draw(*model, viewport.window(), {&surface, 1}, {{}, *model, {.dark = true}}, Qt::black);
}

Sample sample(const char* name, const QString& title, const QString& description) {
    const std::filesystem::path file = samplesFolder() / "tsunami" / name;
    return {title, description, {toQString(file)}, [file](QSize size) { return thumbnail(file, size); }};
}

} // namespace

WorkspaceKind waveKind() {
    return {.id = "wave",
            .nameFilters = {"Tsunami scenarios (*.toml)",
                            "Bathymetry (*.nc *.nc4 *.cdf *.grd *.asc *.xyz *.tt2 *.tt3 *.gz *.tif *.tiff *.img *.bil)",
                            "Fault models (*.csv *.txt *.param)"},
            .claim = claim,
            .create = [] { return std::make_unique<WaveWorkspace>(); },
            .samples = {sample("tohoku2011.toml", "Tohoku 2011", "A tsunami leaves Japan and passes four buoys."),
                        sample("chile2010.toml", "Chile 2010", "The Maule tsunami crosses the south-east Pacific.")}};
}

} // namespace lamina::ui
