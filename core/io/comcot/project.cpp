#include "core/io/comcot/project.h"

#include "core/io/comcot/source.h"
#include "core/io/file/files.h"
#include "core/io/grid/reader.h"
#include "core/io/table/text_table.h"
#include "core/wave/geo/cell_size.h"
#include "core/wave/setup/nesting.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

namespace fs = std::filesystem;
using namespace wave;

constexpr int firstLayerLine = 67;
constexpr int firstNestLine = 88;
constexpr int nestLines = 20;
constexpr int mostNests = 12;

/// Where the lines lie that the first layer and a nest have in common.
struct LayerLines {
    int coordinates, equations, friction, manning, snapshots, extent, file, format, id, parent;

    static LayerLines first() { return {68, 69, 72, 73, 74, 75, 79, 80, 81, 83}; }
    static LayerLines nest(int run) {
        return {run + 1, run + 2, run + 3, run + 4, run + 5, run + 7, run + 11, run + 12, run + 13, run + 15};
    }
};

/// The longest step that COMCOT lets a layer take.
double courantLimit(const Relief& relief, Equations equations) {
    const Grid& grid = relief.grid;
    float deepest = 1e-5F;
    for (const float elevation : relief.elevation)
        deepest = std::max(deepest, -elevation);
    const double latitude = std::max(std::abs(grid.south), std::abs(grid.north())) * radiansPerDegree;
    const double metres =
        grid.cellLon * (grid.coordinates == Coordinates::Cartesian ? 1 : metresPerDegree * std::cos(latitude));
    return (equations == Equations::Linear ? 0.5 : 0.35) * metres / std::sqrt(gravity * deepest);
}

/// The cell that holds a place. In single precision, so that one on a face falls on the side that it does in COMCOT.
int cellHolding(double place, double first, double step, int count) {
    const auto centre = [&](int index) {
        return static_cast<float>(first) + static_cast<float>(index) * static_cast<float>(step);
    };
    int index = 0;
    while (index < count - 1 && static_cast<float>(place) >= (centre(index) + centre(index + 1)) / 2)
        ++index;
    return index;
}

/// The largest part of a window that keeps its clearance from another nest. It may be empty.
CellWindow clearOf(CellWindow window, CellWindow other) {
    const CellWindow taken{other.i - nestClearance, other.j - nestClearance, other.nx + 2 * nestClearance,
                           other.ny + 2 * nestClearance};
    if (overlap(window, taken).size() == 0)
        return window;
    const std::array sides{overlap(window, {window.i, window.j, taken.i - window.i, window.ny}),
                           overlap(window, {taken.i + taken.nx, window.j, window.nx, window.ny}),
                           overlap(window, {window.i, window.j, window.nx, taken.j - window.j}),
                           overlap(window, {window.i, taken.j + taken.ny, window.nx, window.ny})};
    return std::ranges::max(sides, {}, &CellWindow::size);
}

class ProjectReader {
public:
    explicit ProjectReader(const fs::path& file) : m_control(fs::absolute(file), m_scenario.notHonoured) {}

    Scenario read() && {
        m_scenario.importedFrom = {m_control.file()};
        m_scenario.title = m_control.text(10);
        if (m_scenario.title.empty() || !isUtf8(m_scenario.title))
            m_scenario.title = m_control.file().parent_path().filename();
        m_scenario.gaugeSampling = Sampling::Comcot;
        const double duration = m_control.real(11, "run time", 1e-3, 1e8);
        const double interval = m_control.real(12, "snapshot interval", 0, 1e8);
        readStart(duration);
        readBoundary();
        readFirstLayer();
        readNests();
        const double step = *m_scenario.stepSeconds;
        m_scenario.durationSeconds = std::max(std::round(duration / step), 1.0) * step;
        const bool none = std::ranges::all_of(
            m_scenario.layers, [](const Layer& layer) { return layer.comcotSnapshots == ComcotSnapshots::None; });
        m_scenario.snapshotSeconds = none ? 0 : std::max(interval, step);
        readComcotSource(m_control, m_scenario);
        readGauges();
        return std::move(m_scenario);
    }

private:
    /// A layer as COMCOT would have it.
    struct Placed {
        int id = 0;
        Grid grid;
        double stepSeconds = 0;
        std::vector<CellWindow> nests;
    };

    void readStart(double duration) {
        m_scenario.tideMetres = m_control.second(14, "ambient sea level", -200, 200).value_or(0);
        if (const double threshold = m_control.second(16, "arrival threshold", 0, 100).value_or(0); threshold > 0)
            m_scenario.arrivalThresholdsMetres = {threshold};
        const int start = m_control.whole(14, "start type", 0, 21);
        if (start % 20 == 1)
            m_control.remark(14, "COMCOT's restart files are not read, so the run starts from time zero");
        else if (const double seconds = parseCell(m_control.field(15)).value_or(0); seconds > 0 && seconds < duration)
            m_control.remark(15, "no restart files are written. Lamina keeps its own checkpoints, for --resume");
        if (start >= 20)
            m_control.remark(14, "no tide level is asked for. Save the scenario, and give it tide_m");
    }

    void readBoundary() {
        constexpr std::array boundaries{Boundary::Open, Boundary::Sponge, Boundary::Wall, Boundary::Open};
        constexpr std::array remarks{"", "the sponge is Lamina's, 20 cells wide, not COMCOT's of 40 mean depths",
                                     "the wall stands at the edge of the layer, two cells farther out than COMCOT's",
                                     "FACTS files are not read, so the boundary is open"};
        const int boundary = m_control.whole(18, "boundary condition", 0, 3);
        m_scenario.boundaries = allSides(boundaries[boundary]);
        if (boundary > 0)
            m_control.remark(18, remarks[boundary]);
    }

    [[nodiscard]] Extent readExtent(int line) const {
        const bool flat = m_scenario.coordinates == Coordinates::Cartesian;
        const double mostX = flat ? farthest : 720;
        const double mostY = flat ? farthest : 89;
        const double west = m_control.real(line, "X start", -mostX, mostX);
        const double east = m_control.real(line + 1, "X end", west, mostX);
        const double south = m_control.real(line + 2, "Y start", -mostY, mostY);
        return {west, east, south, m_control.real(line + 3, "Y end", south, mostY)};
    }

    [[nodiscard]] Layer readLayer(const LayerLines& lines, int id) const {
        constexpr std::array snapshots{ComcotSnapshots::SurfaceAndFluxes, ComcotSnapshots::Surface,
                                       ComcotSnapshots::None};
        Layer layer{.name = fmt::format("layer{:02}", id)};
        layer.bathymetry.file = m_control.path(lines.file, "bathymetry file");
        layer.bathymetry.positive =
            m_control.whole(lines.format, "format of the bathymetry", 0, 3) == 3 ? Positive::Up : Positive::Down;
        layer.bathymetry.sampling = Sampling::Comcot;
        layer.comcotSnapshots = snapshots[m_control.whole(lines.snapshots, "output option", 0, 2)];

        const int equations = m_control.whole(lines.equations, "governing equation", 0, 5);
        const int friction = m_control.whole(lines.friction, "friction switch", 0, 2);
        const double minDepth = m_control.real(16, "minimum depth", -9000, 11'000);
        if (equations >= 2)
            m_control.remark(lines.equations, "the scheme that imitates dispersion is replaced by the plain one");
        if (equations % 2 == 0) {
            layer.minDepthMetres = std::max(minDepth, 0.0);
            // On a sphere, COMCOT's linear layers have no friction either.
            if (friction != 1 && m_control.whole(lines.coordinates, "coordinate system", 0, 1) == 1)
                m_control.remark(lines.friction, "a linear layer has no friction");
            return layer;
        }
        m_control.remark(lines.equations, "the nonlinear scheme is Lamina's, which treats the shoreline and breaking "
                                          "waves in its own way");
        layer.equations = Equations::Nonlinear;
        layer.manning = friction == 1 ? 0 : m_control.real(lines.manning, "Manning's n", 0, 1);
        if (friction == 2)
            layer.manningGrid = m_control.beside(fmt::format("fric_coef_layer{:02}.dat", id));
        if (minDepth != 0)
            layer.wallDepthMetres = minDepth;
        return layer;
    }

    void readFirstLayer() {
        const LayerLines lines = LayerLines::first();
        const bool flat = m_control.whole(lines.coordinates, "coordinate system", 0, 1) == 1;
        m_scenario.coordinates = flat ? Coordinates::Cartesian : Coordinates::Spherical;
        Layer layer = readLayer(lines, 1);
        layer.bathymetry.cellSize = m_control.real(firstLayerLine + 3, "grid size", 1e-4, flat ? 1e6 : 600);
        layer.bathymetry.extent = readExtent(lines.extent);
        layer.dispersionCorrection = flat && layer.equations == Equations::Linear;
        if (!flat && (m_control.whole(lines.parent, "parent ID", -99, 99) != -1 ||
                      m_control.whole(lines.equations, "governing equation", 0, 5) >= 2))
            m_control.remark(lines.parent, "the rows are evenly spaced in latitude, as with a parent ID of -1, and "
                                           "do not shrink to keep the cells square");

        const Relief relief = readRelief(layer.bathymetry, m_scenario.coordinates);
        const double asked = m_control.real(firstLayerLine + 4, "time step", 1e-6, 1e5);
        m_scenario.stepSeconds = std::min(asked, courantLimit(relief, layer.equations));
        if (m_scenario.stepSeconds < asked)
            m_control.remark(firstLayerLine + 4, fmt::format("the time step is cut to {:.6g} s, as COMCOT cuts it",
                                                             *m_scenario.stepSeconds));
        m_placed.push_back({1, relief.grid, *m_scenario.stepSeconds});
        m_scenario.layers.push_back(std::move(layer));
    }

    /// Parents may come after their nests in the file, but must come first in a scenario.
    void readNests() {
        std::vector<int> waiting;
        for (int run = firstNestLine; !m_control.field(run).empty(); run += nestLines) {
            if (m_control.whole(run, "switch that runs a layer", 0, 9) != 0)
                continue;
            if (run < firstNestLine + mostNests * nestLines)
                waiting.push_back(run);
            else
                m_control.remark(run, "this layer is left out, since COMCOT reads only twelve nests");
        }
        for (std::size_t parent = 0; parent < m_placed.size(); ++parent)
            std::erase_if(waiting, [&](int run) {
                const bool mine =
                    m_control.whole(LayerLines::nest(run).parent, "parent ID", -99, 99) == m_placed[parent].id;
                if (mine)
                    readNest(run, parent);
                return mine;
            });
        for (const int run : waiting)
            m_control.remark(LayerLines::nest(run).parent, "this layer is left out, since its parent does not run");
    }

    void readNest(int run, std::size_t parentIndex) {
        const LayerLines lines = LayerLines::nest(run);
        const Placed parent = m_placed[parentIndex];
        const int id = m_control.whole(lines.id, "ID of the layer", 2, 99);
        if (std::ranges::count(m_placed, id, &Placed::id) > 0)
            m_control.fail(lines.id, "another layer has this ID");
        if (m_control.whole(lines.coordinates, "coordinate system", 0, 1) != static_cast<int>(m_scenario.coordinates))
            m_control.remark(lines.coordinates,
                             "a nest takes the coordinates of its parent, and covers the same cells");
        Layer layer = readLayer(lines, id);
        layer.parent = m_scenario.layers[parentIndex].name;
        layer.ratio = m_control.whole(run + 6, "grid size ratio", leastRatio, mostRatio);

        // It lies one cell inside the cells that hold its edges.
        const Grid& coarse = parent.grid;
        const Extent asked = readExtent(lines.extent);
        const auto column = [&](double x) {
            return cellHolding(longitudeOn(coarse, x), coarse.west, coarse.cellLon, coarse.nx);
        };
        const auto row = [&](double y) { return cellHolding(y, coarse.south, coarse.cellLat, coarse.ny); };
        const CellWindow wanted{column(asked.west) + 1, row(asked.south) + 1,
                                column(asked.east) - column(asked.west) - 1, row(asked.north) - row(asked.south) - 1};
        CellWindow window = clipNest(coarse, wanted);
        for (const CellWindow& sibling : parent.nests)
            window = clearOf(window, sibling);
        const char* reason = window == clipNest(coarse, wanted) ? "its parent's edge" : "the nests before it";
        if (window.nx < 2 || window.ny < 2)
            return m_control.remark(
                lines.extent,
                fmt::format("this layer is left out, since too little of it lies two cells clear of {}", reason));
        if (window != wanted)
            m_control.remark(lines.extent, fmt::format("the layer is cut back, to keep two cells from {}", reason));
        m_placed[parentIndex].nests.push_back(window);
        const Grid grid = nestGrid(coarse, window, layer.ratio);
        const auto tidy = [](double edge) { return std::round(edge * 1e9) / 1e9; };
        const Extent edges = outerExtent(grid);
        layer.bathymetry.extent = {tidy(edges.west), tidy(edges.east), tidy(edges.south), tidy(edges.north)};

        const double limit = courantLimit(readNestRelief(layer.bathymetry, grid, {}), layer.equations);
        layer.substeps = limit >= parent.stepSeconds ? 1 : static_cast<int>(parent.stepSeconds / limit) + 1;
        m_placed.push_back({id, grid, parent.stepSeconds / *layer.substeps});
        m_scenario.layers.push_back(std::move(layer));
    }

    void readGauges() {
        const int output = m_control.whole(13, "output option", -99, 99);
        const bool asked = output == 1 || output == 2;
        const fs::path file = m_control.beside("ts_location.dat");
        if (std::error_code ignored; asked != fs::exists(file, ignored))
            return m_control.remark(13, asked ? "there is no ts_location.dat, so there are no gauges"
                                              : "this asks for no time series, so ts_location.dat is left out");
        if (!asked)
            return;
        m_scenario.importedFrom.push_back(file);
        TextLines lines(file);
        while (const std::optional<std::string_view> line = lines.next()) {
            std::vector<double> numbers;
            static_cast<void>(appendNumbers(*line, numbers));
            if (numbers.size() >= 2 && std::isfinite(numbers[0] + numbers[1]))
                m_scenario.gauges.push_back({std::to_string(m_scenario.gauges.size() + 1), {numbers[0], numbers[1]}});
            else if (!trimmed(*line).empty())
                return ComcotControl(file, m_scenario.notHonoured)
                    .remark(lines.number(), "this is no position, so the list ends here, as it does in COMCOT");
        }
    }

    Scenario m_scenario;
    ComcotControl m_control;
    std::vector<Placed> m_placed; ///< As the scenario's layers.
};

} // namespace

fs::path findComcotControl(const fs::path& fileOrFolder) {
    std::error_code ignored;
    const auto isNamedSo = [](const fs::path& file) { return lowerCase(file.filename().string()) == "comcot.ctl"; };
    for (const fs::path& file : fs::directory_iterator(fileOrFolder, ignored))
        if (isNamedSo(file))
            return file;
    const std::string start = extensionOf(fileOrFolder) == ".ctl" ? lowerCase(readFileStart(fileOrFolder)) : "";
    const auto has = [&](const char* part) { return start.find(part) != std::string::npos; };
    return isNamedSo(fileOrFolder) || ((has("total run time") || has("total simulated duration")) && has("parent"))
               ? fileOrFolder
               : fs::path();
}

Scenario readComcotProject(const fs::path& control) {
    return ProjectReader(control).read();
}

} // namespace lamina::io
