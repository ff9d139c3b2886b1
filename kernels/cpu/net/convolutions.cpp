#include "kernels/cpu/net/convolutions.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <climits>

namespace lamina::cpu {

using net::Geometry;

namespace {

/// For each of Winograd's points, the weights of a filter's three taps.
std::vector<std::array<float, 3>> filterTransform(int side) {
    if (side == 2)
        return {{1, 0, 0}, {0.5f, 0.5f, 0.5f}, {0.5f, -0.5f, 0.5f}, {0, 0, 1}};
    const std::array<double, 5> points{0, nearPoint, -nearPoint, farPoint, -farPoint};
    std::vector<std::array<float, 3>> rows;
    for (const double point : points) {
        double norm = 1;
        for (const double other : points)
            norm *= other == point ? 1 : point - other;
        rows.push_back({float(1 / norm), float(point / norm), float(point * point / norm)});
    }
    rows.push_back({0, 0, 1});
    return rows;
}

void blendTaps(const std::array<float, 3>& by, const float* taps, int stride, float* out, int count) {
#pragma omp simd
    for (int k = 0; k < count; ++k)
        out[k] = by[0] * taps[k] + by[1] * taps[stride + k] + by[2] * taps[2 * stride + k];
}

} // namespace

bool isFlat(const Geometry& g) {
    return g.inExtent[0] == 1 && g.outExtent[0] == 1 && g.window.size[0] == 1 && g.window.padBefore[0] == 0;
}

bool isPointwise(const Geometry& g) {
    const net::Window& w = g.window;
    return std::ranges::equal(g.inExtent, g.outExtent) && w.size[1] * w.size[2] * w.stride[1] * w.stride[2] == 1 &&
           w.padBefore[1] == 0 && w.padBefore[2] == 0;
}

Convolution::Convolution(const PitchedGeometry& geometry) : m_geometry(geometry), m_threads(omp_get_max_threads()) {}

bool WinogradConvolution::suits(const net::ConvStep& step) {
    const net::Window& w = step.geometry.window;
    return isFlat(step.geometry) && step.groups == 1 && w.size[1] == 3 && w.size[2] == 3 &&
           w.stride[1] * w.stride[2] == 1;
}

int WinogradConvolution::tilesAlong(const Geometry& g, int axis, int side) {
    const int apart = std::min(g.window.dilation[axis], g.outExtent[axis]);
    return g.outExtent[axis] / (side * apart) * apart + std::min(g.outExtent[axis] % (side * apart), apart);
}

WinogradConvolution::WinogradConvolution(const PitchedGeometry& g, std::span<const float> filters, Blocking blocking,
                                         WeightStore& store)
    : Convolution(g), m_blocking(blocking), m_panels(g.outChannels),
      m_tiling{g, blocking.side, tilesAlong(g, 1, blocking.side), tilesAlong(g, 2, blocking.side),
               store.allocate(g.inChannels)},
      m_positions((blocking.side + 2) * (blocking.side + 2)),
      m_weights(store.allocate(std::size_t(m_positions) * g.inChannels * m_panels.padded())) {
    m_blocking.tiles = std::min(blocking.tiles, g.batch * m_tiling.down * m_tiling.across);
    // An odd number of cache lines, so that the positions of a tile fall in different sets.
    m_inStride = roundUp(m_blocking.tiles * roundUp(g.inChannels, m_kernels.lanes), 32) + 16;
    m_outStride = roundUp(m_blocking.tiles * m_panels.padded(), 32) + 16;

    const auto transform = filterTransform(blocking.side);
    constexpr int widest = 64;
#pragma omp parallel for collapse(2) if (filters.size() > 4 * 1024)
    for (int panel = 0; panel < m_panels.count(); ++panel) {
        for (int c = 0; c < g.inChannels; ++c) {
            const int first = m_panels[panel].first;
            const int columns = m_panels[panel].size();
            float taps[9][widest];
            for (int k = 0; k < columns; ++k)
                for (int tap = 0; tap < 9; ++tap)
                    taps[tap][k] = filters[(std::size_t(first + k) * g.inChannels + c) * 9 + tap];
            float* out = m_weights + std::ptrdiff_t(first) * g.inChannels + c * roundUp(columns, m_kernels.lanes);
            for (const auto& down : transform) {
                float row[3][widest];
                for (int j = 0; j < 3; ++j)
                    blendTaps(down, &taps[0][0] + j * widest, 3 * widest, row[j], columns);
                for (const auto& along : transform) {
                    blendTaps(along, &row[0][0], widest, out, columns);
                    out += std::ptrdiff_t(g.inChannels) * m_panels.padded();
                }
            }
        }
    }
}

std::size_t WinogradConvolution::scratchFloats() const {
    return (m_blocking.shared ? 1 : m_threads) * (m_inStride + m_outStride) * m_positions;
}

void WinogradConvolution::runBlock(const float* x, Range tiles, const Destination& to, float* scratch,
                                   const auto& divide) const {
    const int depth = m_geometry.inChannels;
    const std::ptrdiff_t inPitch = roundUp(depth, m_kernels.lanes);
    const std::ptrdiff_t outPitch = m_panels.padded();
    float* sums = scratch + m_positions * m_inStride;
    divide(tiles.size(), [&](Range own, int) {
        for (int i = own.first; i < own.end; ++i)
            m_kernels.transformInput(m_tiling, x, tiles.first + i, scratch + i * inPitch, m_inStride);
    });
    divide(m_positions * m_panels.count(), [&](Range products, int) {
        for (int product = products.first; product < products.end; ++product) {
            const int position = product / m_panels.count();
            const int panel = product % m_panels.count();
            const int column = m_panels[panel].first;
            const float* weights = m_weights + (position * outPitch + column) * depth;
            const std::ptrdiff_t floats = std::ptrdiff_t(m_panels.padded(panel)) * depth;
            multiplyInPieces(m_kernels, {scratch + position * m_inStride,
                                         inPitch,
                                         tiles.size(),
                                         depth,
                                         weights,
                                         m_panels.padded(panel),
                                         {sums + position * m_outStride + column, outPitch},
                                         weights + floats,
                                         floats});
        }
    });
    divide(tiles.size(), [&](Range own, int) {
        for (int i = own.first; i < own.end; ++i)
            m_kernels.transformOutput(m_tiling, sums + i * outPitch, m_outStride, tiles.first + i, to);
    });
}

void WinogradConvolution::run(const float* x, const Destination& to, float* scratch) const {
    const Range tiles{0, m_geometry.batch * m_tiling.down * m_tiling.across};
    const int least = divideUp(tiles.size(), m_blocking.tiles);
    if (m_blocking.shared) {
        for (int block = 0; block < least; ++block)
            runBlock(x, tiles.part(block, least), to, scratch,
                     [](int count, const auto& work) { shareRanges(count, 8192, work); });
        return;
    }
    const int blocks = std::min(roundUp(least, m_threads), tiles.size());
    share(blocks, [&](int block, int member) {
        runBlock(x, tiles.part(block, blocks), to, scratch + scratchFloats() / m_threads * member,
                 [](int count, const auto& work) { work(Range{0, count}, 0); });
    });
}

bool RowWindow::suits(const net::ConvStep& step) {
    const Geometry& g = step.geometry;
    return isFlat(g) && step.groups == g.inChannels && step.groups == g.outChannels && g.window.size[1] <= tallest;
}

bool RowWindow::suits(const net::PoolStep& step) {
    const net::Window& w = step.geometry.window;
    return isFlat(step.geometry) && !step.average && w.size[1] <= tallest && w.dilation[2] == 1;
}

RowWindow::RowWindow(const PitchedGeometry& g, std::span<const float> filters, WeightStore& store) : Convolution(g) {
    if (filters.empty())
        return;
    const int taps = g.window.size[1] * g.window.size[2];
    const int lanes = m_kernels.lanes;
    m_filters = store.allocate(std::size_t(taps) * roundUp(g.inChannels, lanes));
    for (std::ptrdiff_t c = 0; c < g.inChannels; c += lanes)
        elementKernels().transpose({&filters[c * taps], taps},
                                   {m_filters + c * taps, lanes, taps, std::min(lanes, int(g.inChannels - c))});
}

Range RowWindow::rowsUnder(int row) const {
    const Geometry& g = m_geometry;
    const int top = row % g.outExtent[1] * g.window.stride[1] - g.window.padBefore[1];
    const int image = row / g.outExtent[1] * g.inExtent[1];
    return {image + std::clamp(top, 0, g.inExtent[1]), image + std::clamp(top + span(), 0, g.inExtent[1])};
}

void RowWindow::runRow(int row, const float* x, int slots, const Destination& to) const {
    const PitchedGeometry& g = m_geometry;
    const int image = row / g.outExtent[1] * g.inExtent[1];
    const std::ptrdiff_t rowFloats = g.inExtent[2] * g.inPitch;
    const float* rows[tallest];
    int y = row % g.outExtent[1] * g.window.stride[1] - g.window.padBefore[1];
    for (int i = 0; i < g.window.size[1]; ++i, y += g.window.dilation[1])
        rows[i] = y >= 0 && y < g.inExtent[1] ? x + (image + y) % slots * rowFloats : nullptr;
    if (m_filters)
        m_kernels.depthwiseRow(g, rows, m_filters, to);
    else
        m_kernels.maximumRow(g, rows, to);
}

void RowWindow::run(const float* x, const Destination& to, float* /*scratch*/) const {
    const Geometry& g = m_geometry;
    const std::int64_t cost = std::int64_t(g.outExtent[2]) * g.outChannels * g.window.size[1];
    shareRanges(g.batch * g.outExtent[1], cost, [&](Range rows, int) {
        for (int row = rows.first; row < rows.end; ++row)
            runRow(row, x, INT_MAX, to.at(std::ptrdiff_t(row) * g.outExtent[2], 0));
    });
}

void FewRows::run(const float* x, const Destination& whole, float* /*scratch*/) const {
    const Geometry& g = m_geometry;
    const net::DenseStep s{g.batch * g.outExtent[1] * g.outExtent[2], g.inChannels, g.outChannels};
    const float* weights = m_weights->data();
    constexpr int together = 8;
    shareRanges(divideUp(s.units, together), std::int64_t(together) * s.depth, [&](Range range, int) {
        const Range units{range.first * together, std::min(range.end * together, s.units)};
        for (int first = units.first; first < units.end; first += together) {
            const int count = std::min(together, s.units - first);
            for (std::ptrdiff_t row = 0; row < s.rows; ++row) {
                float sums[together];
                m_kernels.dotRows(x + row * m_geometry.inPitch, weights + std::ptrdiff_t(first) * s.depth, s.depth,
                                  count, sums);
                const Destination to = whole.at(row, first);
                for (int k = 0; k < count; ++k)
                    to.out[k] =
                        net::clampTo(sums[k] + to.bias[k] + (to.residual ? to.residual[k] : 0), to.low, to.high);
            }
        }
        whole.at(0, units.first).activate(s.rows, units.size());
    });
}

} // namespace lamina::cpu
