#pragma once

#include "core/io/grid_libraries.h"
#include "core/wave/scenario.h"

#include <memory>

class GDALDataset;
class OGRSpatialReference;

namespace lamina::io {

/// True for a TIFF that says where it lies, in any coordinates, as a photograph does not. Quick.
bool isGeoTiff(const std::filesystem::path& file);

/// An open file of heights on a regular grid, seen from the south-west whichever way it is stored.
class GridSource {
public:
    /// Throws InputError for a file that is no grid in those coordinates.
    GridSource(const std::filesystem::path& file, Coordinates coordinates);
    ~GridSource();

    [[nodiscard]] const Grid& grid() const { return m_grid; }
    /// What the file says of its values, if anything.
    [[nodiscard]] std::optional<wave::Positive> positive() const { return m_positive; }
    [[nodiscard]] const std::string& unitName() const { return m_unitName; }
    /// As WKT, for a Cartesian grid whose file names one.
    [[nodiscard]] const std::string& crs() const { return m_crs; }
    /// Throws InputError if the file names a projection other than this.
    void requireCrs(const std::string& crs) const;

    /// Unpacked, with NaN for no data. `values` holds rows `pitch` apart.
    void read(CellWindow window, float* values, std::size_t pitch) const;

private:
    [[noreturn]] void fail(const std::string& problem) const;
    void takeSystem(const OGRSpatialReference* system);
    bool openNetCdf();
    void openRaster();
    bool openText(const std::string& name);
    void orient(double firstLon, double stepLon, double firstLat, double stepLat);

    GridLibraries m_libraries;
    std::filesystem::path m_file;
    std::unique_ptr<GDALDataset> m_container;
    std::unique_ptr<GDALDataset> m_dataset;
    Grid m_grid;
    bool m_eastFirst = false;
    bool m_northFirst = false;
    std::optional<wave::Positive> m_positive;
    std::string m_unitName;
    std::string m_crs;
};

} // namespace lamina::io
