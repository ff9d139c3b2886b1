#pragma once

#include "core/wave/scenario/relief.h"

namespace lamina::io {

// All throw RunError. NaN is no data.

struct MapQuantity {
    std::string name; ///< Of its netCDF variable.
    std::string description;
    std::string unit;
};

/// What a run's grids say of themselves.
struct GridLabels {
    std::string crs; ///< As WKT.
    std::string title;
    std::optional<double> originUtcSeconds; ///< When time zero was.
    std::string datum;                      ///< What levels are measured from, in words.
};

/// Atomic. A spherical grid is on WGS 84; a Cartesian one is in the `crs`, if that is not empty.
void writeGeoTiff(const std::filesystem::path& file, const Grid& grid, std::span<const float> values,
                  const MapQuantity& quantity, const GridLabels& labels = {});

/// A CF netCDF file of maps and of snapshots of the sea surface, which is whole after each. One thread at a time.
class CfFile {
public:
    CfFile(std::filesystem::path file, const Grid& grid, GridLabels labels);
    CfFile(const CfFile&) = delete;
    CfFile& operator=(const CfFile&) = delete;
    ~CfFile();

    void addMap(const MapQuantity& quantity, std::span<const float> values);
    void addSnapshot(double seconds, std::span<const float> surface);
    /// Adds the first `count` snapshots of another such file. False if it does not have them all.
    [[nodiscard]] bool copySnapshots(const std::filesystem::path& from, std::size_t count);

private:
    using Attributes = std::vector<std::pair<std::string, std::string>>;

    void check(int status) const;
    void describe(int variable, const Attributes& attributes) const;
    int define(const std::string& name, int type, std::span<const int> axes, const Attributes& attributes) const;
    void defineGrid(const std::string& crs);
    void append(double seconds, std::span<const float> surface);

    std::filesystem::path m_file;
    Grid m_grid;
    GridLabels m_labels;
    int m_id = 0;
    std::array<int, 3> m_axes{}; ///< Time, north, east.
    Attributes m_location;       ///< What tells each map its coordinate system.
    int m_time = 0;
    int m_surface = 0;
    std::size_t m_snapshots = 0;
};

} // namespace lamina::io
