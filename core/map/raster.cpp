#include "core/map/raster.h"

#include "core/map/patch_sampler.h"
#include "core/wave/geo/cell_size.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lamina {
namespace {

struct GroundColors {
    Argb shallow, deep, low, high, bared, flood;
};

constexpr GroundColors lightGround{0xffe6eff4, 0xffc3d5e2, 0xffb4b9a0, 0xffddd3bd, 0xffe0c995, 0xff7fb2e0};
constexpr GroundColors darkGround{0xff22374b, 0xff0e1a2a, 0xff4a5048, 0xff7d7868, 0xff8a7648, 0xff3d6f9e};
constexpr float deepMetres = 7000;
constexpr float highMetres = 2500;
constexpr float leastSeaWeight = 0.05F;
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

/// A source of pairs: elevation, and light from -1 in shadow to 1 facing the north-west.
class Terrain {
public:
    Terrain(const WaveLayer& layer, float tide, const WaveView& view)
        : m_relief(*layer.relief), m_lowland(layer.lowland.get()), m_tide(tide), m_view(view) {
        const double run = wave::cellSize(m_relief.grid, 0).north * view.stride;
        // Relief is rougher at short range, so a rise is judged against the root of its run, and all zooms look alike.
        m_typicalRise = static_cast<float>(std::min(12 * std::sqrt(run), 1.2 * run));
    }

    void operator()(int row, int column, std::span<PairSampler::Pair> pairs) {
        const Grid& grid = m_relief.grid;
        for (int x = column - 1; m_columns.size() < pairs.size() + 2; ++x)
            m_columns.push_back(std::clamp(m_view.window.i + x * m_view.stride + m_view.stride / 2, 0, grid.nx - 1));
        const float* south = heights(row - 1);
        const float* here = heights(row);
        const float* north = heights(row + 1);
        auto* halves = reinterpret_cast<float*>(pairs.data());
        const float typicalRise = m_typicalRise;
        for (std::size_t x = 0; x < pairs.size(); ++x) {
            const float rise = here[x + 2] - here[x] + south[x + 1] - north[x + 1];
            const float metres = here[x + 1];
            halves[2 * x] = metres;
            halves[2 * x + 1] = rise / (std::abs(rise) + typicalRise);
        }
    }

private:
    /// With a value more at each end. The last three rows are kept.
    const float* heights(int row) {
        auto& [index, metres] = m_rows[(row + 3) % 3];
        if (std::exchange(index, row) != row || metres.empty()) {
            const Grid& grid = m_relief.grid;
            const int j = std::clamp(m_view.window.j + row * m_view.stride + m_view.stride / 2, 0, grid.ny - 1);
            metres.resize(m_columns.size());
            std::ranges::transform(m_columns, metres.begin(),
                                   [cells = &m_relief.elevation[grid.index({0, j})]](int i) { return cells[i]; });
            for (float& height : metres)
                height = std::isnan(height) ? 1 : height;
            // Dry ground below the tide is mirrored in it, and so drawn as land.
            for (std::size_t x = 0; m_lowland && x < metres.size(); ++x)
                if (m_lowland->cells[grid.index({m_columns[x], j})])
                    metres[x] = m_tide + std::abs(m_tide - metres[x]);
        }
        return metres.data();
    }

    const wave::Relief& m_relief;
    const Lowland* m_lowland;
    float m_tide;
    WaveView m_view;
    float m_typicalRise = 0;
    std::vector<int> m_columns;
    std::array<std::pair<int, std::vector<float>>, 3> m_rows;
};

/// Byte by byte, which compilers turn into vector code. Each byte of a share is its colour's, of 255.
void blendRow(std::span<Argb> line, const Argb* colors, const Argb* shares) {
    auto* under = reinterpret_cast<std::uint8_t*>(line.data());
    const auto* over = reinterpret_cast<const std::uint8_t*>(colors);
    const auto* share = reinterpret_cast<const std::uint8_t*>(shares);
    for (std::size_t at = 0; at < line.size_bytes(); ++at)
        under[at] = static_cast<std::uint16_t>(under[at] * static_cast<std::uint8_t>(~share[at]) +
                                               over[at] * share[at] + 255) >>
                    8;
}

} // namespace

Argb seaColor(bool dark) {
    const GroundColors& colors = dark ? darkGround : lightGround;
    return mixColors(colors.shallow, colors.deep, 170);
}

void MapRaster::shade(const WaveModel& model, const MapWindow& window, bool dark, Argb outside) {
    static const std::array palettes{groundPalette(false), groundPalette(true)};
    const Argb* palette = palettes[dark ? 1 : 0].data();
    const auto tide = static_cast<float>(model.scenario.tideMetres);
    m_window = window;
    m_colors.assign(window.size(), outside);
    m_ground.assign(window.size(), Land);

    std::vector<FieldPatch> layers;
    for (const WaveLayer& layer : model.layers)
        layers.push_back({layer.relief->grid, window.view(layer.relief->grid), layer.relief->elevation});
    std::vector<int> entries(window.width);
    for (const PatchArea& area : visibleAreas(layers, window)) {
        const FieldPatch& layer = layers[area.patch];
        PairSampler terrain(layer.grid, layer.view, window, area, Terrain(model.layers[area.patch], tide, layer.view));
        const int wetsAndDries = model.wetsAndDries(area.patch) ? Floods : 0;
        const int width = area.width();
        for (int y = area.top; y < area.bottom; ++y) {
            const auto* halves = reinterpret_cast<const float*>(terrain.sampleRow(y).data());
            for (int x = 0; x < width; ++x) {
                const float metres = halves[2 * x];
                const float tint = metres * (metres < tide ? -tints / deepMetres : tints / highMetres);
                entries[x] =
                    (static_cast<int>(std::min(std::max(tint, 0.0F), tints - 1.0F)) + (metres < tide ? 0 : tints)) *
                        shades +
                    std::clamp(static_cast<int>((halves[2 * x + 1] + 1) * (shades / 2.0F)), 0, shades - 1);
            }
            const std::size_t first = static_cast<std::size_t>(y) * window.width + area.left;
            std::transform(entries.begin(), entries.begin() + width, &m_colors[first],
                           [palette](int entry) { return palette[entry]; });
            std::transform(entries.begin(), entries.begin() + width, &m_ground[first],
                           [wetsAndDries](int entry) { return wetsAndDries | (entry < tints * shades ? Sea : Land); });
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
    const unsigned landShare = onSea || content.product == wave::Product::Inundation ? 32 : 0; // It shows through.
    std::ranges::copy(m_colors, pixels.begin());
    std::vector<Argb> field(m_window.width);
    std::vector<Argb> shares(m_window.width);
    for (const PatchArea& area : visibleAreas(patches, m_window)) {
        PatchSampler sampler(patches[area.patch], m_window, area);
        const int width = area.width();
        for (int y = area.top; y < area.bottom; ++y) {
            sampler.sampleRow(y);
            const std::size_t first = static_cast<std::size_t>(y) * m_window.width + area.left;
            Argb* line = &pixels[first];
            const std::uint8_t* ground = &m_ground[first];
            const float* weights = sampler.weights.data();
            std::ranges::transform(sampler.values, field.begin(), [&](float value) { return scale.color(value); });
            // Water on land ends where its cells do, but the sea reaches the coast as that is drawn.
            int seen = 0;
            for (int x = 0; x < width; ++x) {
                const Argb alpha = ((ground[x] & Sea) != 0) & (weights[x] > leastSeaWeight) ? field[x] >> 24 : 0;
                shares[x] = alpha | alpha << 8 | alpha << 16;
                seen |= ground[x];
            }
            if (onSea)
                blendRow({line, static_cast<std::size_t>(width)}, field.data(), shares.data());
            for (int x = 0; x < width && (seen & Floods) != 0; ++x)
                if (ground[x] == Floods && onLand && weights[x] > 0.5F)
                    line[x] = mixColors(mixColors(colors.flood, field[x], field[x] >> 24), line[x], landShare);
                else if (ground[x] == (Floods | Sea) && showsBared && weights[x] <= leastSeaWeight)
                    line[x] = mixColors(line[x], colors.bared, 220);
        }
    }
}

} // namespace lamina
