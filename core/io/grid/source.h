#pragma once

#include "core/io/grid/libraries.h"
#include "core/io/grid/stored_grid.h"

#include <memory>

namespace lamina::io {

/// True for a TIFF that says where it lies, in any coordinates, as a photograph does not. Quick.
bool isGeoTiff(const std::filesystem::path& file);

/// The coordinates in which a grid is wanted.
struct GridFrame {
    Coordinates coordinates = Coordinates::Spherical;
    std::string crs;           ///< As WKT, for Cartesian ones. If empty, they are the file's.
    std::optional<Grid> layer; ///< On which a file of bare numbers lies.
};

/// An open grid file of any format, seen in a scenario's coordinates. A thread may have one at a time.
class GridSource {
public:
    /// With no frame, it is spherical if the file allows that. With a `pressureFrame`, it is that time of the air's
    /// pressure in a netCDF file. Throws InputError.
    GridSource(const wave::ReliefFile& file, const std::optional<GridFrame>& frame,
               std::optional<std::size_t> pressureFrame = {});

    [[nodiscard]] const StoredGrid& stored() const { return m_stored; }
    /// The file's cells; or if it is reprojected, cells of about that size that lie within it.
    [[nodiscard]] const Grid& grid() const { return m_grid; }
    /// As WKT, for a Cartesian grid whose frame or file names one.
    [[nodiscard]] const std::string& crs() const { return m_crs; }
    /// The name of the coordinates that it is reprojected from, if it is.
    [[nodiscard]] const std::string& reprojectedFrom() const { return m_reprojectedFrom; }

    /// Before they are resampled, from now on.
    void scaleValues(float scale);

    /// NaN outside the file, and where it has no value.
    [[nodiscard]] std::vector<float> valuesOn(const Grid& target, Resampling how = {}) const;

    /// A number such as -9999 that seems to mark holes among the values read so far, though nothing declares it.
    [[nodiscard]] std::optional<float> marker() const { return *m_marker; }
    /// Throws InputError if there is one. In `advice`, `{}` stands for it.
    void refuseMarker(std::string_view advice) const;

private:
    void open(const wave::ReliefFile& file, const GridFrame& frame, std::optional<std::size_t> pressureFrame);
    void markHoles(std::optional<double> noData);
    void place(const GridFrame& frame);

    GridLibraries m_libraries;
    std::filesystem::path m_file;
    StoredGrid m_stored;
    Grid m_grid;
    std::string m_crs;
    std::string m_reprojectedFrom;
    std::shared_ptr<std::optional<float>> m_marker = std::make_shared<std::optional<float>>();
};

} // namespace lamina::io
