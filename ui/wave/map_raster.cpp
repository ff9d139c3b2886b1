#include "ui/wave/map_raster.h"

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

struct GroundColors {
    QRgb shallow, deep, low, high;
};

constexpr GroundColors lightGround{0xffe6eff4, 0xffc3d5e2, 0xffb4b9a0, 0xffddd3bd};
constexpr GroundColors darkGround{0xff22374b, 0xff0e1a2a, 0xff4a5048, 0xff7d7868};
constexpr float deepMetres = 7000;
constexpr float highMetres = 2500;

/// `amount` is of 256. The result is opaque.
QRgb mix(QRgb from, QRgb to, unsigned amount) {
    const auto channels = [&](QRgb mask) {
        return ((from & mask) * (256 - amount) + (to & mask) * amount) >> 8 & mask;
    };
    return 0xff000000 | channels(0xff00ff) | channels(0xff00);
}

unsigned share(float fraction) {
    return static_cast<unsigned>(256 * std::clamp(fraction, 0.0F, 1.0F));
}

/// Reads a view's values at a viewport's pixels.
class Sampler {
public:
    Sampler(const Grid& grid, const WaveView& view, const MapViewport& viewport) : m_width(view.width()) {
        const QSize size = viewport.size.toSize();
        for (int x = 0; x < size.width(); ++x)
            m_columns.push_back(between((viewport.toMap({x + 0.5, 0}).lon - grid.west) / grid.cellLon - view.window.i,
                                        view.window.nx, view.stride));
        for (int y = 0; y < size.height(); ++y)
            m_rows.push_back(between((viewport.toMap({0, y + 0.5}).lat - grid.south) / grid.cellLat - view.window.j,
                                     view.window.ny, view.stride));
    }

    [[nodiscard]] bool covers(int x, int y) const { return m_columns[x].inside && m_rows[y].inside; }

    /// Bilinear among the values that are numbers; NaN if those count for little.
    [[nodiscard]] float at(std::span<const float> values, int x, int y) const {
        const Between& column = m_columns[x];
        const Between& row = m_rows[y];
        float sum = 0;
        float total = 0;
        const auto add = [&](std::size_t i, std::size_t j, float weight) {
            const float value = values[j * m_width + i];
            sum += std::isnan(value) ? 0 : weight * value;
            total += std::isnan(value) ? 0 : weight;
        };
        add(column.first, row.first, (1 - column.part) * (1 - row.part));
        add(column.second, row.first, column.part * (1 - row.part));
        add(column.first, row.second, (1 - column.part) * row.part);
        add(column.second, row.second, column.part * row.part);
        return total > 0.05F ? sum / total : std::numeric_limits<float>::quiet_NaN();
    }

private:
    struct Between {
        int first;
        int second;
        float part;
        bool inside;
    };

    static Between between(double cell, int cells, int stride) {
        const int last = (cells - 1) / stride;
        const double place = std::clamp<double>((cell + 0.5) / stride - 0.5, 0, last);
        const int first = static_cast<int>(place);
        return {first, std::min(first + 1, last), static_cast<float>(place - first),
                cell >= -0.5 && cell <= cells - 0.5};
    }

    std::size_t m_width;
    std::vector<Between> m_columns;
    std::vector<Between> m_rows;
};

struct Terrain {
    std::vector<float> elevation;
    std::vector<float> light; ///< From -1 in shadow to 1 facing the north-west.
};

Terrain terrainOf(const wave::Relief& relief, const WaveView& view) {
    const Grid& grid = relief.grid;
    const auto height = [&](int i, int j) {
        const float metres =
            relief.elevation[grid.index({std::clamp(i, 0, grid.nx - 1), std::clamp(j, 0, grid.ny - 1)})];
        return std::isnan(metres) ? 1 : metres;
    };
    // Relief is rougher at short range, so a rise is judged against the root of its run, and all zooms look alike.
    const auto typicalRise = static_cast<float>(4000 * std::sqrt(grid.cellLat * view.stride));
    Terrain terrain;
    terrain.elevation.reserve(view.size());
    terrain.light.reserve(view.size());
    const int step = view.stride;
    for (int y = 0; y < view.height(); ++y)
        for (int x = 0; x < view.width(); ++x) {
            const int i = view.window.i + x * step + step / 2;
            const int j = view.window.j + y * step + step / 2;
            const float rise = height(i + step, j) - height(i - step, j) + height(i, j - step) - height(i, j + step);
            terrain.elevation.push_back(height(i, j));
            terrain.light.push_back(rise / (std::abs(rise) + typicalRise));
        }
    return terrain;
}

} // namespace

float FieldPatch::at(Cell cell) const {
    const int i = cell.i - view.window.i;
    const int j = cell.j - view.window.j;
    if (values.empty() || i < 0 || j < 0 || i >= view.window.nx || j >= view.window.ny)
        return std::numeric_limits<float>::quiet_NaN();
    return values[static_cast<std::size_t>(j / view.stride) * view.width() + i / view.stride];
}

QColor seaColor(bool dark) {
    const GroundColors& colors = dark ? darkGround : lightGround;
    return mix(colors.shallow, colors.deep, 170);
}

MapRaster::MapRaster(const wave::Relief& relief, const MapViewport& viewport, bool dark)
    : m_grid(relief.grid), m_viewport(viewport), m_ground(viewport.size.toSize(), QImage::Format_ARGB32_Premultiplied),
      m_sea(static_cast<std::size_t>(m_ground.width()) * m_ground.height()) {
    const GroundColors& colors = dark ? darkGround : lightGround;
    const WaveView view = viewport.view(m_grid, WaveField::Surface);
    const Terrain terrain = terrainOf(relief, view);
    const Sampler sampler(m_grid, view, viewport);
    auto sea = m_sea.begin();
    for (int y = 0; y < m_ground.height(); ++y) {
        auto* line = reinterpret_cast<QRgb*>(m_ground.scanLine(y));
        for (int x = 0; x < m_ground.width(); ++x, ++sea) {
            line[x] = 0;
            if (!sampler.covers(x, y))
                continue;
            const float metres = sampler.at(terrain.elevation, x, y);
            const float light = sampler.at(terrain.light, x, y);
            const bool wet = metres < 0;
            const QRgb tint = wet ? mix(colors.shallow, colors.deep, share(-metres / deepMetres))
                                  : mix(colors.low, colors.high, share(metres / highMetres));
            const float contrast = (wet ? 0.3F : 0.6F) * ((light > 0) == dark ? 0.5F : 1.4F);
            line[x] = mix(tint, light > 0 ? 0xffffffff : 0xff000000, share(std::abs(light) * contrast));
            *sea = wet;
        }
    }
}

QImage MapRaster::picture(const FieldPatch& field, const FieldScale& scale) const {
    if (field.values.empty())
        return m_ground;
    QImage picture = m_ground.copy();
    const Sampler sampler(m_grid, field.view, m_viewport);
    const auto contourStep = static_cast<float>(scale.contourStep());
    std::vector<float> bands(picture.width() + 1, std::nanf("")); // Between contours: above, then to the left.
    auto sea = m_sea.begin();
    for (int y = 0; y < picture.height(); ++y) {
        auto* line = reinterpret_cast<QRgb*>(picture.scanLine(y));
        for (int x = 0; x < picture.width(); ++x, ++sea) {
            const float value = *sea && sampler.covers(x, y) ? sampler.at(field.values, x, y) : std::nanf("");
            if (!std::isnan(value))
                line[x] = mix(line[x], scale.color(value), qAlpha(scale.color(value)));
            if (contourStep == 0)
                continue;
            const float band = std::floor(value / contourStep);
            if (std::islessgreater(band, bands[x + 1]) || std::islessgreater(band, bands[x]))
                line[x] = mix(line[x], 0xffffffff, 200);
            bands[x + 1] = band;
        }
    }
    return picture;
}

} // namespace lamina::ui
