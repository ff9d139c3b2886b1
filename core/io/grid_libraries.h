#pragma once

#include <mutex>
#include <string>

namespace lamina::io {

/// Holds the right to call GDAL and netCDF, which is not safe on two threads at once, and keeps GDAL from printing.
class GridLibraries {
public:
    GridLibraries();
    GridLibraries(const GridLibraries&) = delete;
    GridLibraries& operator=(const GridLibraries&) = delete;
    ~GridLibraries();

    /// GDAL's last message on this thread.
    [[nodiscard]] static std::string lastError();

private:
    std::unique_lock<std::mutex> m_lock;
};

} // namespace lamina::io
