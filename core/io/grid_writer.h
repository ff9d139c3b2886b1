#pragma once

#include "kernels/api/wave_stage.h"

#include <filesystem>
#include <string>

namespace lamina::io {

// All throw RunError. NaN is no data.

/// On WGS 84, written atomically.
void writeGeoTiff(const std::filesystem::path& file, const Grid& grid, std::span<const float> values,
                  const std::string& description, const std::string& unit);

/// A CF netCDF file that gains a snapshot of the sea surface at a time, and is whole after each. One thread at a time.
class SnapshotFile {
public:
    SnapshotFile(std::filesystem::path file, const Grid& grid, std::span<const float> depth, const std::string& title);
    SnapshotFile(const SnapshotFile&) = delete;
    SnapshotFile& operator=(const SnapshotFile&) = delete;
    ~SnapshotFile();

    void append(double seconds, std::span<const float> surface);

private:
    void check(int status) const;
    void define(std::span<const float> depth, const std::string& title);

    std::filesystem::path m_file;
    Grid m_grid;
    int m_id = 0;
    int m_time = 0;
    int m_surface = 0;
    std::size_t m_snapshots = 0;
};

} // namespace lamina::io
