#include "core/map/figure.h"

#include "core/io/image/picture_writer.h"
#include "core/io/text/markup.h"
#include "core/map/graticule.h"
#include "core/map/isochrones.h"
#include "core/map/raster.h"
#include "core/wave/geo/cell_size.h"

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

constexpr double mostWidth = 900;
constexpr double mostHeight = 600;
constexpr double pictureScale = 1.5; // Pixels of the picture to one of the page.
constexpr int legendWidth = 360;
constexpr int legendHeight = 50;

MapWindow windowOver(const Grid& grid, const wave::Extent& extent, FigureSize size, double scale) {
    const wave::Metres unit = wave::unitSize(grid, (extent.south + extent.north) / 2);
    const double across = extent.east - extent.west;
    const double down = extent.north - extent.south;
    const double pixelsPerMetre = scale * (size == FigureSize::Half ? 0.48 : 1) *
                                  std::min(mostWidth / (across * unit.east),
                                           mostHeight * (size == FigureSize::Half ? 1.4 : 1) / (down * unit.north));
    // A flume a few cells wide is stretched, so that it can be seen.
    const auto width = static_cast<int>(std::max(across * unit.east * pixelsPerMetre, 80 * scale));
    const auto height = static_cast<int>(std::max(down * unit.north * pixelsPerMetre, 80 * scale));
    return {width, height, extent.west, extent.north, across / width, down / height};
}

std::vector<FieldPatch> patchesOf(const WaveModel& model, const LayerFields& fields, const MapWindow& window) {
    std::vector<FieldPatch> patches;
    for (std::size_t layer = 0; layer < fields.size(); ++layer)
        if (const WaveView view = window.view(model.grid(layer)); view.size() > 0)
            patches.push_back(fields[layer].patch(view.stride));
    return patches;
}

std::string label(double x, double y, std::string_view text, const char* anchor = "start") {
    return fmt::format(R"(<text x="{:.0f}" y="{:.0f}" text-anchor="{}">{}</text>)", x, y, anchor,
                       io::escapedMarkup(text));
}

std::string lines(const std::string& path, double opacity) {
    return fmt::format(R"(<path d="{}" fill="none" stroke="#111" stroke-opacity="{}"/>)", path, opacity);
}

std::string graticule(const MapWindow& window, const Grid& grid) {
    const Graticule graticule(window, grid);
    std::string path = fmt::format("M0 0H{}V{}H0Z", window.width, window.height);
    std::string labels;
    for (const auto& [x, text] : graticule.meridians) {
        path += fmt::format("M{:.1f} 0V{}", x, window.height);
        labels += x > 45 && x < window.width - 50 ? label(x + 4, 13, text) : "";
    }
    for (const auto& [y, text] : graticule.parallels) {
        path += fmt::format("M0 {:.1f}H{}", y, window.width);
        labels += y > 16 ? label(4, y - 4, text) : "";
    }
    return lines(path, 0.15) + labels;
}

std::string isochrones(const Isochrones& traced) {
    std::string path;
    for (const Isochrones::Piece& piece : traced.pieces)
        path += fmt::format("M{:.1f} {:.1f}l{:.1f} {:.1f}", piece.from.x, piece.from.y, piece.to.x - piece.from.x,
                            piece.to.y - piece.from.y);
    // With a pale rim, for the dark end of a scale.
    std::string text = fmt::format(R"(<path d="{}" fill="none" stroke-opacity=".5" stroke-width="2.5"/>)", path);
    text += lines(path, 0.65);
    for (const Isochrones::Label& time : traced.labels)
        text += label(time.centre.x, time.centre.y + 4, time.text, "middle");
    return text;
}

std::string marks(const WaveModel& model, const MapWindow& window) {
    std::string text;
    std::vector<std::pair<double, double>> named;
    const auto name = [&](double x, double y, const std::string& words) {
        const auto crowds = [&](auto other) {
            return std::abs(other.first - x) < 70 && std::abs(other.second - y) < 12;
        };
        if (y < 24 || std::ranges::any_of(named, crowds))
            return;
        named.emplace_back(x, y);
        text += x < window.width - 90 ? label(x, y, words) : label(x - 14, y, words, "end");
    };
    for (std::size_t layer = 1; layer < model.layers.size(); ++layer) {
        const wave::Extent nest = wave::outerExtent(model.grid(layer));
        const double left = window.x(nest.west);
        const double top = window.y(nest.north);
        if (left < 1 || top < 1 || left > window.width || top > window.height)
            continue;
        text += lines(fmt::format("M{:.1f} {:.1f}H{:.1f}V{:.1f}H{:.1f}Z", left, top, window.x(nest.east),
                                  window.y(nest.south), left),
                      0.9);
        name(left, top - 4, model.scenario.layers[layer].name);
    }
    for (const wave::Gauge& gauge : model.scenario.gauges) {
        const double x = window.x(wave::longitudeOn(model.grid(), gauge.position.lon));
        const double y = window.y(gauge.position.lat);
        if (x < 0 || y < 0 || x > window.width || y > window.height)
            continue;
        text += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="#fff" stroke="#111"/>)", x, y);
        name(x + 7, y + 4, gauge.name);
    }
    return text;
}

std::string legend(const FieldScale& scale, int top) {
    constexpr int left = 20;
    constexpr int width = legendWidth - 2 * left;
    constexpr int band = 4;
    std::string text = label(left, top + 16, scale.caption());
    if (const std::string excess = scale.excess(); !excess.empty())
        text += label(left + width, top + 16, excess, "end");
    for (int x = 0; x < (scale.ticks().empty() ? 24 : width); x += band) {
        const Argb color = scale.colorAt((x + band / 2.0) / width);
        text += fmt::format(R"(<rect x="{}" y="{}" width="{}.5" height="10" fill="#{:06x}"/>)", left + x, top + 22,
                            band, mixColors(seaColor(false), color, color >> 24) & 0xffffff);
    }
    for (const FieldScale::Tick& tick : scale.ticks())
        text += label(left + tick.fraction * width, top + 45, tick.label, "middle");
    return text;
}

} // namespace

std::string mapFigure(const WaveModel& model, const wave::Extent& extent, const FieldScale& scale,
                      const LayerFields& fields, const LayerFields& arrivals, FigureSize size) {
    const MapWindow page = windowOver(model.grid(), extent, size, 1);
    const MapWindow fine = windowOver(model.grid(), extent, size, pictureScale);
    MapRaster raster;
    raster.shade(model, fine, false, 0xffffffff);
    std::vector<Argb> pixels(fine.size());
    raster.paint(patchesOf(model, fields, fine), scale, pixels);

    return fmt::format(
        R"(<svg role="img" aria-label="{0}" width="{1}" viewBox="0 0 {1} {2}" font-size="11" font-family="sans-serif">)"
        R"(<svg width="{3}" height="{4}"><image width="{3}" height="{4}" preserveAspectRatio="none" xlink:href="{5}"/>)"
        R"(<g fill="#111" stroke="#fff" stroke-opacity=".8" stroke-linejoin="round" paint-order="stroke" class="marks">{6}{7}{8}</g>)"
        "</svg>{9}</svg>\n",
        io::escapedMarkup(scale.caption()), std::max(page.width, legendWidth), page.height + legendHeight, page.width,
        page.height, io::pictureAsDataUrl(pixels, fine.width, fine.height), graticule(page, model.grid()),
        isochrones(traceIsochrones(patchesOf(model, arrivals, page), page)), marks(model, page),
        legend(scale, page.height));
}

} // namespace lamina
