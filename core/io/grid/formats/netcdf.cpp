// GDAL's raster view of netCDF takes the last axis for longitude, whatever it is; its array view tells them apart.

#include "core/io/file/files.h"
#include "core/io/grid/crs.h"
#include "core/io/grid/formats/netcdf_frames.h"
#include "core/io/grid/libraries.h"
#include "core/io/table/column_title.h"
#include "core/io/table/text_table.h"
#include "core/io/text/ambiguous_input.h"
#include "core/io/text/words.h"

#include <fmt/format.h>
#include <netcdf.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lamina::io {
namespace {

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

std::vector<double> numbersOf(const GDALMDArray& array, const char* name) {
    const auto attribute = array.GetAttribute(name);
    if (attribute && attribute->GetDataType().GetClass() == GEDTC_STRING) {
        std::vector<double> numbers;
        const std::string text = attributeOf(array, name);
        for (const std::string& part : splitRow(text, text.find(',') == std::string::npos ? ' ' : ','))
            if (const std::optional<double> number = parseCell(part))
                numbers.push_back(*number);
        return numbers;
    }
    return attribute ? attribute->ReadAsDoubleArray() : std::vector<double>();
}

/// What the library leaves in cells that were never written. Every value of a byte counts as written.
std::optional<double> defaultFill(GDALDataType type) {
    switch (type) {
    case GDT_Int16: return NC_FILL_SHORT;
    case GDT_UInt16: return NC_FILL_USHORT;
    case GDT_Int32: return NC_FILL_INT;
    case GDT_UInt32: return NC_FILL_UINT;
    case GDT_Int64: return static_cast<double>(NC_FILL_INT64);
    case GDT_Float32:
    case GDT_Float64: return NC_FILL_DOUBLE;
    default: return std::nullopt;
    }
}

/// The classic format has no unsigned types, so an attribute says that a signed one stands for them.
GDALDataType meantType(const GDALMDArray& array) {
    const GDALDataType stored = array.GetDataType().GetNumericDataType();
    if (attributeOf(array, "_Unsigned") != "true")
        return stored;
    return stored == GDT_Int16 ? GDT_UInt16 : stored == GDT_Int32 ? GDT_UInt32 : stored;
}

/// By section 2.5.1 of the CF conventions.
Packing packingOf(const GDALMDArray& array) {
    const auto number = [&](const char* name, double otherwise) {
        const std::vector<double> numbers = numbersOf(array, name);
        return numbers.empty() ? otherwise : numbers[0];
    };
    Packing packing{numbersOf(array, "_FillValue"), number("scale_factor", array.GetScale()),
                    number("add_offset", array.GetOffset())};
    const GDALDataType type = array.GetDataType().GetNumericDataType();
    if (const std::optional<double> fill = defaultFill(type); fill && packing.fills.empty())
        packing.fills.push_back(*fill);
    for (const char* name : {"missing_value", "FillValue", "nodata"})
        for (const double missing : numbersOf(array, name))
            if (std::ranges::count(packing.fills, missing) == 0)
                packing.fills.push_back(missing);
    const double wrap = meantType(array) == type ? 0 : std::ldexp(1.0, GDALGetDataTypeSizeBits(type));
    for (double& fill : packing.fills)
        fill += fill < 0 ? wrap : 0;
    for (const std::string_view name : {"valid_range", "valid_min", "valid_max"}) {
        std::vector<double> limits = numbersOf(array, name.data());
        if (limits.size() != (name == "valid_range" ? 2U : 1U))
            continue;
        // Limits in floating point, on whole numbers, are of the unpacked values.
        const bool unpacked =
            GDALDataTypeIsInteger(type) &&
            GDALDataTypeIsFloating(array.GetAttribute(name.data())->GetDataType().GetNumericDataType());
        for (double& limit : limits)
            limit = unpacked ? std::round((limit - packing.offset) / packing.scale) : limit + (limit < 0 ? wrap : 0);
        const bool turned = unpacked && packing.scale < 0;
        if (name != (turned ? "valid_min" : "valid_max"))
            packing.least = std::ranges::min(limits);
        if (name != (turned ? "valid_max" : "valid_min"))
            packing.most = std::ranges::max(limits);
    }
    return packing;
}

/// By a few of its rows.
template <class Read> bool isMostlyPositive(const Read& read, int nx, int ny) {
    std::vector<float> row(nx);
    std::ptrdiff_t surplus = 0;
    for (int j = ny / 16; j < ny; j += (ny + 7) / 8) {
        read(CellWindow{0, j, nx, 1}, row.data());
        for (const float value : row)
            surplus += value > 0 ? 1 : value < 0 ? -1 : 0;
    }
    return surplus > 0;
}

class NetCdfGrid {
public:
    NetCdfGrid(std::filesystem::path file, std::shared_ptr<GDALDataset> dataset)
        : m_file(std::move(file)), m_dataset(std::move(dataset)), m_group(m_dataset->GetRootGroup()) {}

    [[nodiscard]] StoredGrid open(const std::string& variable) const {
        const std::vector<double> size = valuesOf(m_group->OpenMDArray("dimension"));
        const NetCdfArray list = size.size() == 2 ? m_group->OpenMDArray("z") : nullptr;
        return list && list->GetDimensionCount() == 1 ? openOld(list, size) : openGrid(choose(variable));
    }

    [[nodiscard]] StoredGrid openPressure(const std::string& variable, std::size_t index) const {
        NetCdfFrame frame = openPressureFrame(m_file, *m_group, variable, index);
        StoredGrid grid = openGrid(frame.grid);
        grid.quantity = std::move(frame.variable);
        grid.times = std::move(frame.times);
        return grid;
    }

private:
    [[nodiscard]] NetCdfArray choose(const std::string& variable) const {
        std::vector<std::string> grids;
        for (const std::string& name : m_group->GetMDArrayNames())
            if (const NetCdfArray array = m_group->OpenMDArray(name); array && isGrid(*m_group, *array))
                grids.push_back(name);
        if (grids.empty())
            failGrid(m_file, "has no variable over two axes with coordinates");
        constexpr std::string_view usual = "z elevation topo topography bathymetry bathy depth height rose band1";
        const auto isMeant = [&](const std::string& name) {
            return variable.empty() ? grids.size() == 1 || isAmong(joined(wordsOf(name)), usual)
                                    : EQUAL(name.c_str(), variable.c_str());
        };
        if (std::ranges::count_if(grids, isMeant) != 1)
            throw AmbiguousInput(fmt::format("{} has the grids \"{}\". Give the layer one of them as its \"variable\".",
                                             m_file.string(), fmt::join(grids, "\", \"")),
                                 m_file, "variable", grids);
        return m_group->OpenMDArray(*std::ranges::find_if(grids, isMeant));
    }

    [[nodiscard]] StoredGrid describe(const GDALMDArray& array, const char* format) const {
        StoredGrid grid{.format = format,
                        .positive = declaredSign(attributeOf(array, "positive"), attributeOf(array, "standard_name")),
                        .unitName = array.GetUnit(),
                        .quantity = array.GetName()};
        for (const std::string& other :
             {attributeOf(array, "Units"), attributeOf(array, "UNITS"), attributeOf(array, "unit"),
              attributeOf(*m_group, "geospatial_vertical_units")})
            grid.unitName = grid.unitName.empty() && metresIn(other) ? other : grid.unitName;
        // GMT has the unit in the long name, as in "elevation [ft]".
        const std::string longName = attributeOf(array, "long_name");
        const std::optional<Unit> unit = Title(longName).unit;
        if (grid.unitName.empty() && measures(unit, Dimension::Length) &&
            longName.find_first_of("([") != std::string::npos)
            grid.unitName = unit->name;
        if (!grid.positive && (anyAmong(wordsOf(grid.unitName), "below") ||
                               joined(wordsOf(grid.unitName + longName)).find("positivedown") != std::string::npos))
            grid.positive = wave::Positive::Down;
        for (const char* name : {"_FillValue", "missing_value"})
            for (const double fill : numbersOf(array, name))
                grid.declaresNoData = grid.declaresNoData || !std::isnan(fill);
        if (const auto system = array.GetSpatialRef())
            grid.crs = wktOf(*system);
        return grid;
    }

    [[nodiscard]] StoredGrid openGrid(const NetCdfArray& array) const {
        StoredGrid grid = describe(*array, "netCDF");
        NetCdfCoordinates found = readCoordinates(m_file, *m_group, *array);
        grid.axisUnit = found.unit;
        grid.places = std::move(found.places);
        grid.crs = found.crs.value_or(grid.crs);
        const std::size_t x = found.xAxis;
        const std::size_t y = found.yAxis;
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
        // Many a grid of heights is called "depth", so the values must agree.
        if (!grid.positive && isAmong(lowerCase(array->GetName()), "depth depths") &&
            isMostlyPositive(read, found.x.count, found.y.count))
            grid.positive = wave::Positive::Down;
        grid.raster = Raster::fromStored(std::move(found.x), std::move(found.y), read, static_cast<int>(blockRows));
        return grid;
    }

    /// One list of values, from the north-west, with the ranges of the axes beside it.
    [[nodiscard]] StoredGrid openOld(const NetCdfArray& list, const std::vector<double>& size) const {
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
        if (const NetCdfArray range = m_group->OpenMDArray("z_range"); range && grid.unitName.empty()) {
            // The "unit" is the title of the axis, with any real unit in brackets.
            const std::string title = range->GetUnit();
            const std::size_t bracket = title.find_first_of("[(");
            grid.unitName = bracket != std::string::npos
                                ? title.substr(bracket + 1, title.find_first_of("])") - bracket - 1)
                            : title == "km" ? title
                                            : "";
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
        GDALCopyWords64(stored.get(), meantType(array), static_cast<int>(type.GetSize()), values, GDT_Float32,
                        sizeof(float), static_cast<GPtrDiff_t>(cells));
    }

    std::filesystem::path m_file;
    std::shared_ptr<GDALDataset> m_dataset;
    std::shared_ptr<GDALGroup> m_group;
};

} // namespace

std::optional<StoredGrid> openNetCdfGrid(const std::filesystem::path& file, const std::string& variable,
                                         std::optional<std::size_t> pressureFrame) {
    const char* const drivers[]{"netCDF", nullptr};
    // Without the prefix, GDAL 3.6 does not know CDF-5 for netCDF.
    const std::string name = (readFileStart(file).starts_with("CDF\5") ? "NETCDF:" : "") + file.string();
    std::shared_ptr<GDALDataset> dataset(GDALDataset::Open(name.c_str(), GDAL_OF_MULTIDIM_RASTER, drivers));
    if (!dataset)
        return std::nullopt;
    if (isCutShort(file))
        failGrid(file, "is incomplete: it is shorter than its values need");
    const NetCdfGrid grid(file, std::move(dataset));
    return pressureFrame ? grid.openPressure(variable, *pressureFrame) : grid.open(variable);
}

} // namespace lamina::io
