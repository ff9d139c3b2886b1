#include "core/map/qgis_style.h"

#include "core/io/file/files.h"
#include "core/io/table/text_table.h"
#include "core/map/field_scale.h"

#include <fmt/core.h>

namespace lamina {
namespace {

namespace fs = std::filesystem;

/// QGIS drops it when it saves a style.
constexpr std::string_view mark = "<!-- Written by Lamina, which replaces it at each run. -->\n";
constexpr int intervals = 20;

std::string styleOf(const FieldScale& scale, const std::string& unit) {
    std::string items;
    for (int stop = 0; stop <= intervals; ++stop) {
        const double fraction = static_cast<double>(stop) / intervals;
        const Argb color = scale.colorAt(fraction);
        items += fmt::format("<item value=\"{0:.7g}\" label=\"{3}{0:.5g}{4}\" color=\"#{1:06x}\" alpha=\"{2}\"/>\n",
                             scale.mapValueAt(fraction), color & 0xffffff, color >> 24,
                             stop == intervals && scale.isExceeded() ? "≥ " : "",
                             unit.empty() || unit == "1" ? "" : " " + unit);
    }
    return fmt::format("{}<qgis version=\"3.22\"><pipe>\n<rasterrenderer type=\"singlebandpseudocolor\" band=\"1\" "
                       "opacity=\"1\" classificationMin=\"{:.7g}\" classificationMax=\"{:.7g}\">\n"
                       "<rastershader><colorrampshader colorRampType=\"INTERPOLATED\">\n{}"
                       "</colorrampshader></rastershader></rasterrenderer>\n</pipe></qgis>\n",
                       mark, scale.mapValueAt(0), scale.mapValueAt(1), items);
}

} // namespace

bool isUsersStyle(const fs::path& file) {
    std::error_code ignored;
    return fs::exists(file, ignored) && !(fs::is_regular_file(file, ignored) && fs::is_empty(file, ignored)) &&
           !io::readFileStart(file).starts_with(mark);
}

void writeQgisStyle(const fs::path& file, const WaveModel& model, const MapContent& content,
                    std::span<const float> values, const std::string& unit) {
    if (!isUsersStyle(file))
        io::writeFile(file, styleOf({content, model, {.range = rangeOf(values)}}, unit));
}

} // namespace lamina
