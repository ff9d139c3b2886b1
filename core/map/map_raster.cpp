#include "core/map/map_raster.h"

#include "core/map/patch_sampler.h"
#include "core/wave/cell_size.h"

#include <algorithm>
#include <cmath>

namespace lamina {
namespace {

struct GroundColors {
    Argb shallow, deep, low, high, bared, flood;
};

constexpr GroundColors lightGround{0xffe6eff4, 0xffc3d5e2, 0xffb4b9a0, 0xffddd3bd, 0xffe0c995, 0xff7fb2e0};
constexpr GroundColors darkGround{0xff22374b, 0xff0e1a2a, 0xff4a5048, 0xff7d7868, 0xff8a7648, 0xff3d6f9e};
constexpr float deepMetres = 7000;
constexpr float highMetres = 2500;
constexpr int tints = 64; // Of the sea, and as many of the land.
constexpr int shades = 128;

/// By tint, the sea's first, and then by shade.
std::vector<Argb> groundPalette(bool dark) {
    const GroundColors& colors = dark ? darkGround : lightGround;
    std::vector<Argb> palette;
    for (const bool sea : {true, false})
        for (int level = 0; level < tints; ++level)
            for (int shade = 0; shade < shades; ++shade) {
                const Argb tint = mixColors(sea ? colors.shallow : colors.low, sea ? colors.deep : colors.high,
                                            256 * level / (tints - 1));
                const float light = 2 * static_cast<float>(shade) / shades - 1;
                const float contrast = (sea ? 0.3F : 0.6F) * ((light > 0) == dark ? 0.5F : 1.4F);
                palette.push_back(mixColors(tint, light > 0 ? 0xffffffff : 0xff000000,
                                            static_cast<unsigned>(256 * std::abs(light) * contrast)));
            }
    return palette;
}

struct Terrain {
    std::vector<float> elevation;
    std::vector<float> light; ///< From -1 in shadow to 1 facing the north-west.
};

Terrain terrainOf(const wave::Relief& relief, const WaveView& view) {
    const Grid& grid = relief.grid;
    const int width = view.width();
    const int step = view.stride;
    // With a value more at each end.
    const auto readRow = [&](int y, std::vector<float>& row) {
        const float* cells =
            &relief.elevation[grid.index({0, std::clamp(view.window.j + y * step + step / 2, 0, grid.ny - 1)})];
        row.resize(width + 2);
        for (int x = 0; x < width + 2; ++x) {
            const float metres = cells[std::clamp(view.window.i + (x - 1) * step + step / 2, 0, grid.nx - 1)];
            row[x] = std::isnan(metres) ? 1 : metres;
        }
    };
    const double run = wave::cellSize(grid, 0).north * step;
    // Relief is rougher at short range, so a rise is judged against the root of its run, and all zooms look alike.
    const auto typicalRise = static_cast<float>(std::min(12 * std::sqrt(run), 1.2 * run));
    Terrain terrain{std::vector<float>(view.size()), std::vector<float>(view.size())};
    std::vector<float> south;
    std::vector<float> here;
    std::vector<float> north;
    readRow(-1, here);
    readRow(0, north);
    for (int y = 0; y < view.height(); ++y) {
        std::swap(south, here);
        std::swap(here, north);
        readRow(y + 1, north);
        const std::size_t first = static_cast<std::size_t>(y) * width;
        std::copy_n(&here[1], width, &terrain.elevation[first]);
        for (int x = 0; x < width; ++x) {
            const float rise = here[x + 2] - here[x] + south[x + 1] - north[x + 1];
            terrain.light[first + x] = rise / (std::abs(rise) + typicalRise);
        }
    }
    return terrain;
}

} // namespace

Argb seaColor(bool dark) {
    const GroundColors& colors = dark ? darkGround : lightGround;
    return mixColors(colors.shallow, colors.deep, 170);
}

std::vector<FieldPatch> groundPatches(const WaveModel& model) {
    std::vector<FieldPatch> patches;
    for (const WaveLayer& layer : model.layers)
        patches.push_back({layer.relief->grid, {.window = layer.relief->grid.whole()}, layer.relief->elevation});
    return patches;
}

void MapRaster::shade(const WaveModel& model, const MapWindow& window, bool dark, Argb outside) {
    static const std::array palettes{groundPalette(false), groundPalette(true)};
    const Argb* palette = palettes[dark ? 1 : 0].data();
    const auto tide = static_cast<float>(model.scenario.tideMetres);
    m_window = window;
    m_colors.assign(window.size(), outside);
    m_ground.assign(window.size(), Land);

    std::vector<FieldPatch> layers = groundPatches(model);
    for (FieldPatch& layer : layers)
        layer.view = window.view(layer.grid);
    std::vector<Terrain> terrains(layers.size());
    std::vector<int> entries(window.width);
    for (const PatchArea& area : visibleAreas(layers, window)) {
        const FieldPatch& layer = layers[area.patch];
        Terrain& terrain = terrains[area.patch];
        if (terrain.elevation.empty())
            terrain = terrainOf(*model.layers[area.patch].relief, layer.view);
        PatchSampler elevation({layer.grid, layer.view, terrain.elevation}, window, area);
        PatchSampler light({layer.grid, layer.view, terrain.light}, window, area);
        const int floods = model.floods(area.patch) ? Floods : 0;
        const int width = area.width();
        for (int y = area.top; y < area.bottom; ++y) {
            elevation.sampleRow(y);
            light.sampleRow(y);
            for (int x = 0; x < width; ++x) {
                const float metres = elevation.values[x];
                const float tint = metres * (metres < tide ? -tints / deepMetres : tints / highMetres);
                entries[x] =
                    (static_cast<int>(std::min(std::max(tint, 0.0F), tints - 1.0F)) + (metres < tide ? 0 : tints)) *
                        shades +
                    std::clamp(static_cast<int>((light.values[x] + 1) * (shades / 2.0F)), 0, shades - 1);
            }
            const std::size_t first = static_cast<std::size_t>(y) * window.width + area.left;
            std::transform(entries.begin(), entries.begin() + width, &m_colors[first],
                           [&](int entry) { return palette[entry]; });
            std::transform(entries.begin(), entries.begin() + width, &m_ground[first],
                           [&](int entry) { return floods | (entry < tints * shades ? Sea : Land); });
        }
    }
}

void MapRaster::paint(std::span<const FieldPatch> patches, const FieldScale& scale, std::span<Argb> pixels,
                      bool overLand) const {
    const GroundColors& colors = scale.style().dark ? darkGround : lightGround;
    const MapContent& content = scale.content();
    const bool onSea = content.coversSea();
    const bool onLand = overLand && content.coversLand();
    const bool showsBared = overLand && !content.product;
    const unsigned landShare = onSea || content.product == wave::Product::Inundation ? 64 : 0; // It shows through.
    std::ranges::copy(m_colors, pixels.begin());
    for (const PatchArea& area : visibleAreas(patches, m_window)) {
        PatchSampler sampler(patches[area.patch], m_window, area);
        const int width = area.width();
        for (int y = area.top; y < area.bottom; ++y) {
            sampler.sampleRow(y);
            const std::size_t first = static_cast<std::size_t>(y) * m_window.width + area.left;
            Argb* line = &pixels[first];
            const std::uint8_t* ground = &m_ground[first];
            for (int x = 0; x < width; ++x) {
                // Water on land ends where its cells do, but the sea reaches the coast as that is drawn.
                if (const Argb color = scale.color(sampler.values[x]); (ground[x] & Sea) != 0) {
                    if (onSea && sampler.weights[x] > 0.05F)
                        line[x] = mixColors(line[x], color, color >> 24);
                    else if (showsBared && (ground[x] & Floods) != 0)
                        line[x] = mixColors(line[x], colors.bared, 220);
                } else if (ground[x] == Floods && onLand && sampler.weights[x] > 0.5F) {
                    line[x] = mixColors(mixColors(colors.flood, color, color >> 24), line[x], landShare);
                }
            }
        }
    }
}

} // namespace lamina
