#include "ui/wave/relief/mesh.h"

#include "core/map/patch_sampler.h"
#include "core/map/section.h"
#include "core/run/round_numbers.h"
#include "core/wave/geo/cell_size.h"

#include <algorithm>
#include <cmath>

namespace lamina::ui {
namespace {

// As shares of the block's side.
constexpr double reliefHeight = 0.08;
constexpr double waveHeight = 0.035;
constexpr float mostWaveHeight = 0.2F;
constexpr float baseThickness = 0.012F;
constexpr float thinnestWater = 2e-4F;

/// To one significant digit.
double roundDown(double value) {
    const double power = std::pow(10, std::floor(std::log10(value)));
    return std::floor(value / power) * power;
}

} // namespace

double ReliefMesh::typicalMetres(const FieldScale& scale) {
    if (scale.content().product.value_or(wave::Product::MaxHeight) != wave::Product::MaxHeight)
        return 0;
    // At sea, a scale that reaches the heights on the shore would leave the wave flat.
    const ScaleStyle& style = scale.style();
    return style.top || style.range.empty() || (style.coastal && !scale.content().product)
               ? scale.top()
               : roundUpStep(style.range.high / (style.coastal ? 1 : 2));
}

ReliefMesh::ReliefMesh(const WaveModel& model, const MapWindow& window, const FieldScale& scale, double stretch)
    : m_window(window), m_ground(sampleGround(model, window)) {
    const wave::Metres unit = wave::unitSize(model.grid(), window.lat(window.height / 2.0));
    const double across = window.width * window.lonPerPixel * unit.east;
    const double down = window.height * window.latPerPixel * unit.north;
    m_sideMetres = std::max(across, down);
    m_halfSize = QVector2D(static_cast<float>(across), static_cast<float>(down)) / static_cast<float>(2 * m_sideMetres);
    for (float& metres : m_ground)
        metres = std::isnan(metres) ? 1 : metres;
    const auto [lowest, highest] = std::ranges::minmax(m_ground);
    const double relief = std::max(std::max(highest, 0.0F) - std::min(lowest, 0.0F), 1e-3F) / m_sideMetres;
    const double typical = typicalMetres(scale);
    const bool heights = typical > 0;
    const double wave = heights ? roundDown(waveHeight * m_sideMetres / typical) : 0;
    // Water that floods must meet the ground where it really does, so there both have one scale.
    m_coastMetres = scale.style().coastal && heights ? static_cast<float>(typical) : 0;
    const double ground = showsCoast() ? wave : roundDown(reliefHeight / relief);
    m_groundScale = static_cast<float>(std::max(ground, 1.0) * stretch / m_sideMetres);
    m_waveScale = static_cast<float>((heights ? std::max(wave, 1.0) : 0) * stretch / m_sideMetres);
    for (float& height : m_ground)
        height = squeezed(height) * m_groundScale;
}

/// So that hills do not dwarf the flood.
float ReliefMesh::squeezed(float metres) const {
    return showsCoast() ? m_coastMetres * std::asinh(metres / m_coastMetres) : metres;
}

QVector3D ReliefMesh::position(double x, double y, float z) const {
    return {static_cast<float>(2 * x / m_window.width - 1) * m_halfSize.x(),
            static_cast<float>(1 - 2 * y / m_window.height) * m_halfSize.y(), z};
}

std::optional<QVector3D> ReliefMesh::place(wave::LonLat point) const {
    const double x = m_window.x(point.lon);
    const double y = m_window.y(point.lat);
    if (!(x >= 0 && y >= 0 && x < m_window.width && y < m_window.height))
        return std::nullopt;
    return position(
        x, y, std::max(m_ground[static_cast<std::size_t>(y) * m_window.width + static_cast<std::size_t>(x)], 0.0F));
}

std::vector<std::uint32_t> ReliefMesh::indices() const {
    const std::uint32_t columns = m_window.width + 2;
    std::vector<std::uint32_t> indices;
    for (std::uint32_t y = 0; std::cmp_less_equal(y, m_window.height); ++y)
        for (std::uint32_t at = y * columns; at + 1 < (y + 1) * columns; ++at)
            indices.insert(indices.end(), {at, at + columns, at + 1, at + 1, at + columns, at + columns + 1});
    return indices;
}

/// A ring of vertices round the lattice, straight below its edge, makes the walls. NaN heights are absent.
std::vector<ReliefMesh::Vertex> ReliefMesh::sheet(const std::vector<float>& heights,
                                                  const std::vector<float>& feet) const {
    const int width = m_window.width;
    const int height = m_window.height;
    const auto index = [&](int x, int y) {
        return static_cast<std::size_t>(std::clamp(y, 0, height - 1)) * width + std::clamp(x, 0, width - 1);
    };
    const float twoSteps = 4 * m_halfSize.x() / static_cast<float>(width);
    std::vector<Vertex> vertices;
    vertices.reserve(static_cast<std::size_t>(width + 2) * (height + 2));
    for (int y = -1; y <= height; ++y)
        for (int x = -1; x <= width; ++x) {
            const float own = heights[index(x, y)];
            const auto near = [&](int east, int south) {
                const float other = heights[index(x + east, y + south)];
                return std::isnan(other) ? own : other;
            };
            const bool foot = x < 0 || y < 0 || x == width || y == height;
            const bool absent = std::isnan(own);
            const QVector3D normal =
                absent ? QVector3D(0, 0, 1) : QVector3D(near(-1, 0) - near(1, 0), near(0, 1) - near(0, -1), twoSteps);
            const float z = absent ? std::min(feet[index(x, y)], 0.0F) : foot ? std::min(feet[index(x, y)], own) : own;
            vertices.push_back({position(std::clamp(x, 0, width - 1) + 0.5, std::clamp(y, 0, height - 1) + 0.5, z),
                                foot ? QVector3D() : normal / normal.length(), absent ? 0.0F : 1.0F});
        }
    return vertices;
}

std::vector<ReliefMesh::Vertex> ReliefMesh::ground() const {
    return sheet(m_ground, std::vector(m_ground.size(), std::min(std::ranges::min(m_ground), 0.0F) - baseThickness));
}

std::vector<ReliefMesh::Vertex> ReliefMesh::water(std::span<const FieldPatch> patches, bool levels) const {
    levels = levels && !patches.empty();
    std::vector<float> heights =
        levels ? samplePatches(patches, m_window, 0.01F) : std::vector(m_ground.size(), std::nanf(""));
    const bool wetsAndDries = showsCoast() && levels;
    for (std::size_t index = 0; index < heights.size(); ++index) {
        float& z = heights[index];
        if (wetsAndDries) {
            z = squeezed(z) * m_waveScale;
            continue;
        }
        // Out at sea the wave stands far taller than the ground's scale would have it, and must not dig into that.
        z = std::isnan(z) ? 0 : std::clamp(z * m_waveScale, -mostWaveHeight, mostWaveHeight);
        z = m_ground[index] < 0 ? std::max(z, m_ground[index] + thinnestWater) : -thinnestWater;
    }
    return sheet(heights, m_ground);
}

} // namespace lamina::ui
