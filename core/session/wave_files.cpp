#include "core/session/wave_files.h"

#include "core/io/comcot_project.h"
#include "core/io/ensemble_file.h"
#include "core/io/fault_table.h"
#include "core/io/files.h"
#include "core/io/geojson.h"
#include "core/io/grid_source.h"
#include "core/io/matrix_grid.h"
#include "core/io/scenario_file.h"
#include "core/io/text_table.h"
#include "core/io/utc_time.h"
#include "core/session/wave_model.h"
#include "kernels/api/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

using Kind = WaveFileKind;
using Words = std::set<std::string>;

constexpr int rowsSeen = 400;

/// What the first rows of a table are like.
struct TableSketch {
    Words titles;
    std::vector<std::vector<double>> rows; ///< The numbers of those that have any.
    bool named = false;                    ///< Some have text too.
    bool dated = false;
    bool goesOn = false;

    explicit TableSketch(const std::filesystem::path& file) {
        for (const io::TextRow& row : io::readTextTable(file, rowsSeen)) {
            goesOn = row.line == rowsSeen;
            std::vector<double> numbers;
            for (const std::string& cell : row.comment ? std::vector<std::string>() : row.cells)
                if (const std::optional<double> number = io::parseCell(cell))
                    numbers.push_back(*number);
            if (rows.empty() && numbers.empty())
                for (std::string& word : io::titleWords(row.text))
                    titles.insert(std::move(word));
            if (numbers.empty())
                continue;
            named = named || std::ssize(numbers) + std::ranges::count(row.cells, "") < std::ssize(row.cells);
            dated = dated || (!io::parseCell(row.cells[0]) && io::parseUtc(row.cells[0])) ||
                    (numbers.size() >= 7 && io::utcSeconds(std::span(numbers).first(6)));
            rows.push_back(std::move(numbers));
        }
    }

    [[nodiscard]] bool titled(const Words& words) const {
        return std::ranges::any_of(words, [&](const std::string& word) { return titles.contains(word); });
    }

    /// Whether two of its first columns repeat their values, as the coordinates of a grid do.
    [[nodiscard]] bool isLattice() const {
        std::array<std::set<double>, 3> values;
        for (const std::vector<double>& row : rows)
            for (std::size_t column = 0; column < std::min(row.size(), values.size()); ++column)
                values[column].insert(row[column]);
        const auto repeats = [&](const std::set<double>& column) { return 2 * column.size() <= rows.size(); };
        return !values[2].empty() && (goesOn ? !named : std::ranges::count_if(values, repeats) >= 2);
    }

    /// Whether two columns are more like times and levels than like longitudes and latitudes.
    [[nodiscard]] bool isSeries() const {
        const auto count = [&](auto test) { return static_cast<std::size_t>(std::ranges::count_if(rows, test)); };
        const auto time = [](const std::vector<double>& row) { return row[0]; };
        return !named && 10 * count([](const auto& row) { return row.size() == 2; }) > 9 * rows.size() &&
               (count([](const auto& row) { return std::abs(row[0]) > 360; }) > 0 ||
                (rows.size() >= 10 && std::ranges::is_sorted(rows, {}, time) &&
                 2 * count([](const auto& row) { return std::abs(row.back()) < 5; }) > rows.size()));
    }
};

Kind tableKind(const std::filesystem::path& file) {
    const TableSketch table(file);
    const bool placed = (table.titled({"lon", "long", "lng", "longitude"}) && table.titled({"lat", "latitude"})) ||
                        (table.titled({"x", "easting"}) && table.titled({"y", "northing"}));
    const bool labelled = table.titled({"name", "station", "gauge"});
    if (placed && !labelled && !table.named && table.rows.size() > 50 && table.titled({"z", "elevation"}))
        return Kind::Grid;
    if (!table.rows.empty() && !table.dated && !labelled && table.isLattice() && (placed || !table.titled({"time"})))
        return Kind::Grid;
    if (table.dated || (!placed && !table.rows.empty() && (table.titled({"time"}) || table.isSeries())))
        return Kind::SeaLevelRecord;
    const auto isPosition = [](const std::vector<double>& row) {
        return row.size() >= 2 && row.size() <= 5 && std::abs(row[1]) <= 360;
    };
    return placed || (!table.rows.empty() && isPosition(table.rows.back())) ? Kind::GaugeList : Kind::Unknown;
}

} // namespace

WaveFileKind waveFileKind(const std::filesystem::path& file) try {
    const std::string extension = io::extensionOf(io::extensionOf(file) == ".gz" ? file.stem() : file);
    if (extension == ".toml")
        return Kind::Scenario;
    if (!io::findComcotControl(file).empty())
        return Kind::ComcotProject;
    const std::string start = io::readFileStart(file);
    if (Words{".nc", ".nc4", ".cdf", ".grd", ".tt1", ".tt2", ".tt3", ".xyz", ".most", ".img", ".bil"}.contains(
            extension))
        return Kind::Grid;
    if (start.find('\0') != std::string::npos) {
        std::error_code ignored;
        const bool described = exists(std::filesystem::path(file).replace_extension(".hdr"), ignored);
        return start.starts_with("CDF") || described || io::isGeoTiff(file) ? Kind::Grid : Kind::Unknown;
    }
    if (io::hasMatrixHeader(start))
        return Kind::Grid;
    if (io::looksLikeFaultTable(file))
        return Kind::FaultModel;
    if (io::isJson(start))
        return start.find("\"Point\"") != std::string::npos ? Kind::GaugeList : Kind::Unknown;
    return extension == ".asc" ? Kind::Grid : tableKind(file);
} catch (const std::exception&) {
    return Kind::Unknown;
}

wave::Scenario openAsScenario(const std::filesystem::path& file) {
    const auto refuse = [&](const char* what, const char* key) {
        return InputError(fmt::format("{} is {}. Open a scenario or a bathymetry file, and give it this as {}.",
                                      file.string(), what, key));
    };
    if (io::isEnsembleFile(file))
        throw InputError(fmt::format("{} is an ensemble, not a scenario. Run it with wave ensemble.", file.string()));
    switch (waveFileKind(file)) {
    case Kind::Scenario: return io::readScenario(file);
    case Kind::ComcotProject: return io::readComcotProject(io::findComcotControl(file));
    case Kind::FaultModel: throw refuse("a fault model", "its source's \"faults\"");
    case Kind::GaugeList: throw refuse("a list of gauges", "its \"gauges\"");
    case Kind::SeaLevelRecord: throw refuse("a record of sea level", "a gauge's \"observed\"");
    case Kind::Grid: return scenarioOver(file);
    case Kind::Unknown: break;
    }
    // The reader that is likelier to be right says what is wrong.
    return io::readFileStart(file).find("[layer]") != std::string::npos ? io::readScenario(file) : scenarioOver(file);
}

} // namespace lamina
