#include "core/io/grid/formats/netcdf_frames.h"

#include "core/io/table/column_title.h"
#include "core/io/text/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace lamina::io {
namespace {

Title unitsOf(const GDALMDArray& array) {
    Title title;
    title.addUnit(array.GetUnit());
    return title;
}

/// A forecast has both its steps and their dates, and the dates say more.
NetCdfArray timesAlong(const GDALGroup& group, const GDALDimension& axis) {
    NetCdfArray best;
    const auto rank = [&](const GDALMDArray& array) {
        return std::pair(unitsOf(array).epoch.has_value(), array.GetName() == axis.GetName());
    };
    for (const std::string& name : group.GetMDArrayNames())
        if (const NetCdfArray array = group.OpenMDArray(name);
            array && array->GetDimensionCount() == 1 && array->GetDimensions()[0]->GetName() == axis.GetName() &&
            measures(unitsOf(*array).unit, Dimension::Time) && (!best || rank(*array) > rank(*best)))
            best = array;
    return best;
}

/// A variable that is a grid at each of several times.
struct Series {
    NetCdfArray values;
    NetCdfArray times;
    std::size_t axis;

    [[nodiscard]] NetCdfArray frame(std::size_t index) const {
        Words ranges(values->GetDimensionCount(), ":");
        ranges[axis] = std::to_string(index);
        return values->GetView(fmt::format("[{}]", fmt::join(ranges, ",")));
    }
};

std::vector<Series> seriesIn(const GDALGroup& group) {
    std::vector<Series> all;
    for (const std::string& name : group.GetMDArrayNames()) {
        const NetCdfArray array = group.OpenMDArray(name);
        const std::size_t axes = array ? array->GetDimensionCount() : 0;
        for (std::size_t axis = 0; axes > 2 && axis < axes; ++axis) {
            const GDALDimension& along = *array->GetDimensions()[axis];
            const Series series{array, along.GetSize() > 1 ? timesAlong(group, along) : nullptr, axis};
            if (const NetCdfArray first = series.times ? series.frame(0) : nullptr; first && isGrid(group, *first))
                all.push_back(series);
        }
    }
    return all;
}

Series choosePressure(const std::filesystem::path& file, std::vector<Series> all, const std::string& variable) {
    if (all.empty())
        failGrid(file, "has no grid at several times. Its times need units, such as \"hours since 2022-01-15\"");
    Words names;
    for (const Series& series : all)
        names.push_back(series.values->GetName());
    const auto keep = [&](const auto& suits) {
        std::erase_if(all, [&](const Series& series) { return !suits(*series.values); });
    };
    if (!variable.empty())
        keep([&](const GDALMDArray& array) { return EQUAL(array.GetName().c_str(), variable.c_str()); });
    if (all.size() > 1)
        keep([](const GDALMDArray& array) { return measures(parseUnit(array.GetUnit()), Dimension::Pressure); });
    if (all.size() > 1)
        keep([](const GDALMDArray& array) {
            return attributeOf(array, "standard_name").ends_with("sea_level") ||
                   isAmong(lowerCase(array.GetName()), "msl mslp slp prmsl psl");
        });
    if (all.size() != 1)
        failGrid(file, fmt::format(R"(has frames of "{}". Give the source one of them as its "pressure_variable")",
                                   fmt::join(names, R"(", ")")));
    return all.front();
}

FrameTimes readTimes(const std::filesystem::path& file, const GDALMDArray& array, std::vector<double> values) {
    const Title units = unitsOf(array);
    if (!units.epoch && anyAmong(wordsOf(array.GetUnit()), "since"))
        failGrid(file, fmt::format("has times in \"{}\", whose date Lamina cannot read", array.GetUnit()));
    for (double& value : values)
        value = units.epoch.value_or(0) + value * units.unit.value().scale;
    if (values.empty() || !std::isfinite(values.back() - values.front()) ||
        std::ranges::adjacent_find(values, [](double a, double b) { return !(a < b); }) != values.end())
        failGrid(file, fmt::format("has times in \"{}\" that do not ascend", array.GetName()));
    const std::string calendar = attributeOf(array, "calendar");
    // The standard one is Julian before October 1582.
    const bool gregorian = calendar == "proleptic_gregorian" ||
                           ((calendar.empty() || isAmong(calendar, "standard gregorian")) && units.epoch > -1.2219e10);
    return {std::move(values), units.epoch.has_value(), gregorian};
}

} // namespace

NetCdfFrame openPressureFrame(const std::filesystem::path& file, const GDALGroup& group, const std::string& variable,
                              std::size_t index) {
    const Series series = choosePressure(file, seriesIn(group), variable);
    NetCdfFrame frame{series.values->GetName(), series.frame(index),
                      readTimes(file, *series.times, valuesOf(series.times))};
    if (!frame.grid)
        failGrid(file, fmt::format("has no frame {}", index + 1));
    return frame;
}

} // namespace lamina::io
