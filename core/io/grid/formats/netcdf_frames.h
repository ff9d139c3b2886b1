#pragma once

// Variables of pressure that have an axis of time.

#include "core/io/grid/formats/netcdf_coordinates.h"

namespace lamina::io {

struct NetCdfFrame {
    std::string variable;
    NetCdfArray grid;
    FrameTimes times; ///< Of all the variable's frames.
};

/// With no `variable`, it takes the only pressure, or else that at sea level. Throws InputError.
NetCdfFrame openPressureFrame(const std::filesystem::path& file, const GDALGroup& group, const std::string& variable,
                              std::size_t index);

} // namespace lamina::io
