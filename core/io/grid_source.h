#pragma once

#include "core/io/grid_libraries.h"
#include "core/wave/scenario.h"

#include <memory>

class GDALDataset;

namespace lamina::io {

/// True for a TIFF that says where it lies, in any coordinates, as a photograph does not. Quick.
bool isGeoTiff(const std::filesystem::path& file);

/// An open file of heights on a grid of longitude and latitude, seen from the south-west whichever way it is stored.
class GridSource {
public:
    /// Throws InputError for a file that is no such grid.
    explicit GridSource(const std::filesystem::path& file);
    ~GridSource();

    [[nodiscard]] const Grid& grid() const { return m_grid; }
    /// What the file says of its values, if anything.
    [[nodiscard]] std::optional<wave::Positive> positive() const { return m_positive; }
    [[nodiscard]] const std::string& unitName() const { return m_unitName; }

    /// Unpacked, with NaN for no data. `values` holds rows `pitch` apart.
    void read(CellWindow window, float* values, std::size_t pitch) const;

private:
    [[noreturn]] void fail(const std::string& problem) const;
    bool openNetCdf();
    void openRaster();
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
};

} // namespace lamina::io
