#include "ui/wave/map_raster.h"

#include "core/wave/cell_size.h"

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

struct GroundColors {
    QRgb shallow, deep, low, high, bared, flood;
};

constexpr GroundColors lightGround{0xffe6eff4, 0xffc3d5e2, 0xffb4b9a0, 0xffddd3bd, 0xffe0c995, 0xff7fb2e0};
constexpr GroundColors darkGround{0xff22374b, 0xff0e1a2a, 0xff4a5048, 0xff7d7868, 0xff8a7648, 0xff3d6f9e};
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

    /// Bilinear among the values that are numbers; NaN if those count for less than `least`.
    [[nodiscard]] float at(std::span<const float> values, int x, int y, float least = 0.05F) const {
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
        return total > least ? sum / total : std::numeric_limits<float>::quiet_NaN();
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
    const double run = wave::cellSize(grid, 0).north * view.stride;
    // Relief is rougher at short range, so a rise is judged against the root of its run, and all zooms look alike.
    const auto typicalRise = static_cast<float>(std::min(12 * std::sqrt(run), 1.2 * run));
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

MapRaster::MapRaster(const WaveModel& model, const MapViewport& viewport, bool dark)
    : m_viewport(viewport), m_dark(dark), m_ground(viewport.size.toSize(), QImage::Format_ARGB32_Premultiplied),
      m_pixels(static_cast<std::size_t>(m_ground.width()) * m_ground.height()) {
    m_ground.fill(0);
    for (std::size_t layer = 0; layer < model.layers.size(); ++layer)
        m_grids.push_back(model.grid(layer));
    for (std::size_t layer = model.layers.size(); layer-- > 0;)
        addLayer(model, layer);
}

void MapRaster::addLayer(const WaveModel& model, std::size_t layer) {
    const GroundColors& colors = m_dark ? darkGround : lightGround;
    const WaveView view = m_viewport.view(m_grids[layer], WaveField::Surface);
    if (view.size() == 0)
        return;
    const Terrain terrain = terrainOf(*model.layers[layer].relief, view);
    const Sampler sampler(m_grids[layer], view, m_viewport);
    const bool floods = model.floods(layer);
    auto pixel = m_pixels.begin();
    for (int y = 0; y < m_ground.height(); ++y) {
        auto* line = reinterpret_cast<QRgb*>(m_ground.scanLine(y));
        for (int x = 0; x < m_ground.width(); ++x, ++pixel) {
            if (pixel->layer >= 0 || !sampler.covers(x, y))
                continue;
            const float metres = sampler.at(terrain.elevation, x, y);
            const float light = sampler.at(terrain.light, x, y);
            const bool wet = metres < model.scenario.tideMetres;
            const QRgb tint = wet ? mix(colors.shallow, colors.deep, share(-metres / deepMetres))
                                  : mix(colors.low, colors.high, share(metres / highMetres));
            const float contrast = (wet ? 0.3F : 0.6F) * ((light > 0) == m_dark ? 0.5F : 1.4F);
            line[x] = mix(tint, light > 0 ? 0xffffffff : 0xff000000, share(std::abs(light) * contrast));
            *pixel = {static_cast<std::int16_t>(layer), wet, floods};
        }
    }
}

QImage MapRaster::picture(std::span<const FieldPatch> patches, const FieldScale& scale) const {
    const GroundColors& colors = m_dark ? darkGround : lightGround;
    std::vector<std::optional<Sampler>> samplers(m_grids.size());
    for (std::size_t layer = 0; layer < patches.size(); ++layer)
        if (!patches[layer].values.empty())
            samplers[layer].emplace(patches[layer].grid.value_or(m_grids[layer]), patches[layer].view, m_viewport);
    QImage picture = m_ground.copy();
    const WaveField field = scale.field();
    const auto contourStep = static_cast<float>(scale.contourStep());
    std::vector<float> bands(picture.width() + 1, std::nanf("")); // Between contours: above, then to the left.
    auto pixel = m_pixels.begin();
    for (int y = 0; y < picture.height(); ++y) {
        auto* line = reinterpret_cast<QRgb*>(picture.scanLine(y));
        for (int x = 0; x < picture.width(); ++x, ++pixel) {
            const bool shown = (pixel->sea ? field != WaveField::MaxDepth : pixel->floods) && samplers[pixel->layer] &&
                               samplers[pixel->layer]->covers(x, y);
            // Water on land ends where its cells do, but the sea reaches the coast as that is drawn.
            const float value =
                shown ? samplers[pixel->layer]->at(patches[pixel->layer].values, x, y, pixel->sea ? 0.05F : 0.5F)
                      : std::nanf("");
            if (!std::isnan(value))
                line[x] = mix(pixel->sea ? line[x] : colors.flood, scale.color(value), qAlpha(scale.color(value)));
            else if (shown && pixel->sea && pixel->floods && field == WaveField::Surface)
                line[x] = mix(line[x], colors.bared, 220);
            if (!std::isnan(value) && !pixel->sea && field != WaveField::MaxDepth) // The land shows through.
                line[x] = mix(line[x], m_ground.pixel(x, y), 64);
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
