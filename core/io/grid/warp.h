#pragma once

#include "core/io/grid/stored_grid.h"

namespace lamina::io {

/// Reprojects a grid that is rotated, or in other coordinates. It needs GridLibraries, and throws InputError.
class GridWarp {
public:
    /// To a projection's WKT, or if that is empty to longitude and latitude on WGS 84. With no `crs` of its own, the
    /// grid is taken to be in those.
    GridWarp(std::filesystem::path file, const StoredGrid& grid, std::string crs);

    /// Cells of about the file's size: those that lie within it, unless that would leave out much.
    [[nodiscard]] Grid cells(Coordinates coordinates) const;

    enum class Method { Interpolate, Average, Highest };
    [[nodiscard]] std::vector<float> valuesOn(const Grid& target, Method method) const;

private:
    using Transformer = std::unique_ptr<void, void (*)(void*)>;
    [[nodiscard]] Transformer curvilinearTo(std::array<double, 6> pixels) const;
    [[nodiscard]] Transformer transformerTo(const std::array<double, 6>& pixels) const;

    std::filesystem::path m_file;
    const StoredGrid& m_grid;
    std::string m_crs;
};

} // namespace lamina::io
