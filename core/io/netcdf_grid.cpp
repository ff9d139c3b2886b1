// GDAL's raster view of netCDF takes the last axis for longitude, whatever it is; its array view tells them apart.

#include "core/io/files.h"
#include "core/io/grid_libraries.h"
#include "core/io/stored_grid.h"
#include "core/io/text_lines.h"
#include "core/run/limits.h"

#include <fmt/format.h>
#include <gdal_priv.h>
#include <netcdf.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lamina::io {
namespace {

using Array = std::shared_ptr<GDALMDArray>;

bool isOneOf(const std::string& name, std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* known) { return EQUAL(name.c_str(), known); });
}

std::string attributeOf(const GDALIHasAttribute& owner, const char* name) {
    const auto attribute = owner.GetAttribute(name);
    const char* text = attribute ? attribute->ReadAsString() : nullptr;
    return lowerCase(text ? text : "");
}

/// None unless it has one axis.
std::vector<double> valuesOf(const Array& array) {
    if (!array || array->GetDimensionCount() != 1)
        return {};
    limits::gridFileSide.require(array->GetTotalElementsCount(),
                                 fmt::format("The netCDF variable \"{}\"", array->GetName()));
    std::vector<double> values(array->GetTotalElementsCount());
    const GUInt64 start = 0;
    const std::size_t count = values.size();
    if (!array->GetUnscaled()->Read(&start, &count, nullptr, nullptr, GDALExtendedDataType::Create(GDT_Float64),
                                    values.data()))
        return {};
    return values;
}

/// Without any that has one value only, as a time may.
std::vector<std::size_t> longAxes(const GDALMDArray& array) {
    std::vector<std::size_t> axes;
    for (std::size_t axis = 0; axis < array.GetDimensionCount(); ++axis)
        if (array.GetDimensions()[axis]->GetSize() > 1)
            axes.push_back(axis);
    return axes;
}

/// The library reads zeros beyond the end of a classic file, such as a download that broke off.
bool isCutShort(const std::filesystem::path& file) {
    int id = 0;
    int variables = 0;
    if (!readFileStart(file).starts_with("CDF") || nc_open(file.c_str(), NC_NOWRITE, &id) != NC_NOERR)
        return false;
    nc_inq_nvars(id, &variables);
    std::uintmax_t all = 0;
    for (int variable = 0; variable < variables; ++variable) {
        nc_type type = NC_BYTE;
        int count = 0;
        std::array<int, NC_MAX_VAR_DIMS> axes{};
        nc_inq_var(id, variable, nullptr, &type, &count, axes.data(), nullptr);
        std::size_t bytes = 0;
        nc_inq_type(id, type, nullptr, &bytes);
        for (int axis = 0; axis < count; ++axis) {
            std::size_t length = 0;
            nc_inq_dimlen(id, axes[axis], &length);
            bytes *= length;
        }
        all += bytes;
    }
    nc_close(id);
    return std::filesystem::file_size(file) < all;
}

class NetCdfGrid {
public:
    NetCdfGrid(std::filesystem::path file, std::shared_ptr<GDALDataset> dataset)
        : m_file(std::move(file)), m_dataset(std::move(dataset)), m_group(m_dataset->GetRootGroup()) {}

    [[nodiscard]] StoredGrid open(const std::string& variable) const {
        const std::vector<double> size = valuesOf(m_group->OpenMDArray("dimension"));
        const Array list = size.size() == 2 ? m_group->OpenMDArray("z") : nullptr;
        return list && list->GetDimensionCount() == 1 ? openOld(list, size) : openGrid(choose(variable));
    }

private:
    /// The variable named as the axis is, or else the only one along it.
    [[nodiscard]] Array coordinatesOf(const GDALDimension& axis) const {
        if (Array named = axis.GetIndexingVariable())
            return named;
        std::vector<Array> along;
        for (const std::string& name : m_group->GetMDArrayNames())
            if (const Array array = m_group->OpenMDArray(name);
                array && array->GetDimensionCount() == 1 && array->GetDimensions()[0]->GetName() == axis.GetName())
                along.push_back(array);
        return along.size() == 1 ? along.front() : nullptr;
    }

    [[nodiscard]] Array choose(const std::string& variable) const {
        std::vector<std::string> grids;
        for (const std::string& name : m_group->GetMDArrayNames()) {
            const Array array = m_group->OpenMDArray(name);
            const auto hasPlaces = [&](std::size_t axis) { return !!coordinatesOf(*array->GetDimensions()[axis]); };
            if (array && longAxes(*array).size() == 2 && std::ranges::all_of(longAxes(*array), hasPlaces))
                grids.push_back(name);
        }
        if (grids.empty())
            failGrid(m_file, "has no variable over two axes with coordinates");
        std::vector<std::string> named;
        std::ranges::copy_if(grids, std::back_inserter(named), [&](const std::string& name) {
            return variable.empty()
                       ? grids.size() == 1 || isOneOf(name, {"z", "elevation", "topo", "topography", "bathymetry",
                                                             "bathy", "depth", "height", "rose", "band1"})
                       : EQUAL(name.c_str(), variable.c_str());
        });
        if (named.size() != 1)
            failGrid(m_file, fmt::format("has the grids \"{}\". Give the layer one of them as its \"variable\"",
                                         fmt::join(grids, "\", \"")));
        return m_group->OpenMDArray(named.front());
    }

    static StoredGrid describe(const GDALMDArray& array, const char* format) {
        StoredGrid grid{.format = format, .unitName = array.GetUnit()};
        if (const std::string positive = attributeOf(array, "positive"); positive == "up" || positive == "down")
            grid.positive = positive == "up" ? wave::Positive::Up : wave::Positive::Down;
        else if (attributeOf(array, "standard_name").starts_with("sea_floor_depth"))
            grid.positive = wave::Positive::Down;
        char* text = nullptr;
        if (const auto system = array.GetSpatialRef(); system && system->exportToWkt(&text) == OGRERR_NONE)
            grid.crs = text;
        CPLFree(text);
        return grid;
    }

    static Packing packingOf(const GDALMDArray& array) {
        bool hasFill = false;
        const double fill = array.GetNoDataValueAsDouble(&hasFill);
        return {hasFill ? std::optional(fill) : std::nullopt, array.GetScale(), array.GetOffset()};
    }

    [[nodiscard]] bool isLongitude(const GDALDimension& axis) const {
        const Array places = coordinatesOf(axis);
        return axis.GetType() == GDAL_DIM_TYPE_HORIZONTAL_X || attributeOf(*places, "axis") == "x" ||
               lowerCase(places->GetUnit()).ends_with("east") ||
               isOneOf(places->GetName(), {"x", "lon", "long", "longitude", "easting"});
    }

    [[nodiscard]] Axis axisOf(const Array& array) const {
        std::vector<double> places = valuesOf(array);
        for (double& place : places)
            place *= lowerCase(array->GetUnit()) == "km" ? 1000 : 1;
        std::optional<Axis> axis = Axis::of(places);
        // Longitudes may jump by a turn at the date line.
        for (std::size_t index = 1; !axis && index < places.size(); ++index)
            places[index] = wave::longitudeNear(places[index], places[index - 1]);
        if (axis = axis ? axis : Axis::of(places); !axis)
            failGrid(m_file, fmt::format("has coordinates \"{}\" that are not in order", array->GetName()));
        return *axis;
    }

    [[nodiscard]] StoredGrid openGrid(const Array& array) const {
        const auto& axes = array->GetDimensions();
        std::size_t y = longAxes(*array)[0];
        std::size_t x = longAxes(*array)[1];
        if (isLongitude(*axes[y]))
            std::swap(x, y);
        StoredGrid grid = describe(*array, "netCDF");
        grid.axisUnit = lowerCase(coordinatesOf(*axes[x])->GetUnit());
        const auto read = [self = *this, array, x, y, packing = packingOf(*array)](CellWindow window, float* values) {
            std::vector<GUInt64> start(array->GetDimensionCount());
            std::vector<std::size_t> count(start.size(), 1);
            start[x] = window.i;
            start[y] = window.j;
            count[x] = window.nx;
            count[y] = window.ny;
            std::vector<float> columns(x < y ? window.size() : 0);
            self.read(*array, start.data(), count.data(), x < y ? columns.data() : values);
            for (std::size_t cell = 0; cell < columns.size(); ++cell)
                values[cell % window.ny * window.nx + cell / window.ny] = columns[cell];
            packing.unpack(values, window.size());
        };
        // A row of a transposed file is spread all over it, so rows are best read in bulk.
        const auto blockRows = std::max<GUInt64>(array->GetBlockSize()[y], x < y ? 512 : 1);
        grid.raster = Raster::fromStored(axisOf(coordinatesOf(*axes[x])), axisOf(coordinatesOf(*axes[y])), read,
                                         static_cast<int>(blockRows));
        return grid;
    }

    /// One list of values, from the north-west, with the ranges of the axes beside it.
    [[nodiscard]] StoredGrid openOld(const Array& list, const std::vector<double>& size) const {
        const std::vector<double> xs = valuesOf(m_group->OpenMDArray("x_range"));
        const std::vector<double> ys = valuesOf(m_group->OpenMDArray("y_range"));
        if (xs.size() != 2 || ys.size() != 2 || !(xs[0] < xs[1] && ys[0] < ys[1]) || !(size[0] > 1 && size[1] > 1) ||
            size[0] * size[1] != static_cast<double>(list->GetTotalElementsCount()))
            failGrid(m_file, "has GMT's old layout, but its ranges, dimension and values do not agree");
        const bool corners = attributeOf(*list, "node_offset") == "1" || attributeOf(*m_group, "node_offset") == "1";
        const auto axis = [&](double from, double to, double count) {
            const double step = (to - from) / (corners ? count : count - 1);
            return Axis{static_cast<int>(count), corners ? from + step / 2 : from, step};
        };
        StoredGrid grid = describe(*list, "netCDF, in GMT's old layout");
        if (const Array range = m_group->OpenMDArray("z_range"); range && grid.unitName.empty()) {
            // The "unit" is the title of the axis, with any real unit in brackets.
            const std::string title = range->GetUnit();
            const std::size_t bracket = title.find_first_of("[(");
            grid.unitName = bracket != std::string::npos ? title.substr(bracket + 1) : title == "km" ? title : "";
        }
        const auto read = [self = *this, list, nx = static_cast<GUInt64>(size[0]),
                           packing = packingOf(*list)](CellWindow window, float* values) {
            const std::size_t count = window.nx;
            for (int j = 0; j < window.ny; ++j) {
                const GUInt64 start = (window.j + j) * nx + window.i;
                self.read(*list, &start, &count, values + j * count);
            }
            packing.unpack(values, window.size());
        };
        grid.raster = Raster::fromStored(axis(xs[0], xs[1], size[0]), axis(ys[1], ys[0], size[1]), read);
        return grid;
    }

    /// In the file's own type, since GDAL's array view would convert the values one by one, ten times as slowly.
    void read(const GDALMDArray& array, const GUInt64* start, const std::size_t* count, float* values) const {
        const GDALExtendedDataType& type = array.GetDataType();
        const auto cells = std::accumulate(count, count + array.GetDimensionCount(), std::size_t{1}, std::multiplies());
        const auto stored = std::make_unique_for_overwrite<std::byte[]>(cells * type.GetSize());
        if (type.GetClass() != GEDTC_NUMERIC || !array.Read(start, count, nullptr, nullptr, type, stored.get()))
            failGrid(m_file, "is damaged or incomplete: " + GridLibraries::lastError());
        GDALCopyWords64(stored.get(), type.GetNumericDataType(), static_cast<int>(type.GetSize()), values, GDT_Float32,
                        sizeof(float), static_cast<GPtrDiff_t>(cells));
    }

    std::filesystem::path m_file;
    std::shared_ptr<GDALDataset> m_dataset;
    std::shared_ptr<GDALGroup> m_group;
};

} // namespace

std::optional<StoredGrid> openNetCdfGrid(const std::filesystem::path& file, const std::string& variable) {
    const char* const drivers[]{"netCDF", nullptr};
    std::shared_ptr<GDALDataset> dataset(GDALDataset::Open(file.c_str(), GDAL_OF_MULTIDIM_RASTER, drivers));
    if (!dataset)
        return std::nullopt;
    if (isCutShort(file))
        failGrid(file, "is incomplete: it is shorter than its values need");
    return NetCdfGrid(file, std::move(dataset)).open(variable);
}

} // namespace lamina::io
