#include "kernels/cpu/net/convolutions.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <climits>

namespace lamina::cpu {

using net::Geometry;

namespace {

constexpr int longestPiece = 512;
constexpr int blockFloats = 96 * 1024; // Of the rows that meet every panel, and so should stay in the second cache.

int cellsOf(const Geometry& g) {
    return g.batch * g.outExtent[1] * g.outExtent[2];
}

/// A long sum is taken in pieces, whose weights stay in the cache for all rows. The output holds the sum so far.
/// Unless something else is named, the weights that follow are fetched ahead.
void multiplyInPieces(const VectorKernels& kernels, const PanelProduct& whole) {
    const int pieces = divideUp(whole.depth, longestPiece);
    for (int piece = 0; piece < pieces; ++piece) {
        const Range terms = Range{0, whole.depth}.part(piece, pieces);
        PanelProduct p = whole;
        p.left += terms.first;
        p.depth = terms.size();
        const std::ptrdiff_t width = roundUp(p.columns, kernels.lanes);
        p.panel += terms.first * width;
        p.aheadFloats = whole.ahead ? whole.aheadFloats / pieces : p.depth * width;
        p.ahead = whole.ahead ? whole.ahead + piece * p.aheadFloats : p.panel + p.aheadFloats;
        if (piece > 0)
            p.to = {p.to.out, p.to.pitch, nullptr, p.to.out, p.to.pitch, p.to.low, p.to.high};
        if (piece + 1 < pieces) {
            p.to.low = -INFINITY;
            p.to.high = INFINITY;
        }
        kernels.multiply(p);
    }
}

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

Convolution::Convolution(const Geometry& geometry) : m_geometry(geometry), m_threads(omp_get_max_threads()) {}

int Convolution::panelWidth() const {
    const int vectors = divideUp(m_geometry.outChannels, m_kernels.lanes);
    return divideUp(vectors, divideUp(vectors, m_kernels.widestPanel)) * m_kernels.lanes;
}

DirectConvolution::DirectConvolution(const Geometry& g, std::span<const float> filters, WeightStore& store)
    : Convolution(g), m_depth(int(filters.size() / g.outChannels)),
      m_reading(isPointwise(g) ? Reading::InPlace
                : m_depth <= 256 && g.window.size[2] > 1 && g.window.dilation[2] == 1 && g.outExtent[2] >= 24
                    ? Reading::Rows
                    : Reading::Windows),
      m_blockRows(std::clamp(blockFloats / m_depth, 56, filters.size() > 32 * 1024 ? 200 : 56)),
      m_panels(store.allocate(std::size_t(m_depth) * paddedColumns())) {
    const int width = panelWidth();
    const int panels = divideUp(g.outChannels, width);
    // Threads that share rows each read all of those, and so for columns. Reading a term costs about 24 products.
    double least = INFINITY;
    for (int parts = 1; parts <= std::min(m_threads, panels); ++parts) {
        const double rows = divideUp(cellsOf(g), m_threads / parts);
        const double columns = divideUp(panels, parts) * width;
        if (const double cost = rows * columns + 24 * (rows + columns); cost < least) {
            least = cost;
            m_columnParts = parts;
        }
    }
    const int taps = m_depth / g.inChannels;
    constexpr int together = 16; // Channels, so that both sides of the transposition stay in the cache.
#pragma omp parallel for collapse(2) if (filters.size() > 16 * 1024)
    for (int first = 0; first < g.outChannels; first += width) {
        for (int channel = 0; channel < g.inChannels; channel += together) {
            const int columns = std::min(width, g.outChannels - first);
            const std::ptrdiff_t padded = roundUp(columns, m_kernels.lanes);
            float* panel = m_panels + std::ptrdiff_t(first) * m_depth;
            for (int k = 0; k < columns; ++k)
                for (int tap = 0; tap < taps; ++tap)
                    for (int c = channel; c < std::min(channel + together, g.inChannels); ++c)
                        panel[(tap * g.inChannels + c) * padded + k] =
                            filters[std::size_t(first + k) * m_depth + c * taps + tap];
        }
    }
}

std::size_t DirectConvolution::threadScratchFloats() const {
    if (m_reading == Reading::Rows)
        return roundUp(m_geometry.window.size[1] * paddedRowFloats(), 16);
    return m_reading == Reading::Windows ? std::size_t(m_blockRows + 1) * roundUp(m_depth, 16) : 0;
}

int DirectConvolution::paddedRowFloats() const {
    const Geometry& g = m_geometry;
    const int reached = (g.outExtent[2] - 1) * g.window.stride[2] + g.window.size[2];
    return std::max(reached, g.window.padBefore[2] + g.inExtent[2]) * g.inChannels;
}

void DirectConvolution::runRows(const float* x, Range cells, Range panels, const Destination& to,
                                float* scratch) const {
    const Geometry& g = m_geometry;
    const net::Window& w = g.window;
    const int width = panelWidth();
    const std::ptrdiff_t rowFloats = std::ptrdiff_t(g.inExtent[2]) * g.inChannels;
    const std::ptrdiff_t padded = paddedRowFloats();
    const std::ptrdiff_t pitch = std::ptrdiff_t(w.stride[2]) * g.inChannels;
    std::fill_n(scratch, w.size[1] * padded, 0.f);
    for (int cell = cells.first, count = 0; cell < cells.end; cell += count) {
        const int line = cell / g.outExtent[2];
        count = std::min(cells.end, (line + 1) * g.outExtent[2]) - cell;
        for (int i = 0; i < w.size[1]; ++i) {
            const int y = line % g.outExtent[1] * w.stride[1] - w.padBefore[1] + i * w.dilation[1];
            float* row = scratch + i * padded + std::ptrdiff_t(w.padBefore[2]) * g.inChannels;
            if (y >= 0 && y < g.inExtent[1])
                std::copy_n(x + (line / g.outExtent[1] * g.inExtent[1] + y) * rowFloats, rowFloats, row);
            else
                std::fill_n(row, rowFloats, 0.f);
        }
        for (int column = panels.first * width; column < panels.end * width; column += width)
            m_kernels.multiply({scratch + cell % g.outExtent[2] * pitch, pitch, count, m_depth,
                                m_panels + std::ptrdiff_t(column) * m_depth, std::min(width, g.outChannels - column),
                                to.at(cell - cells.first, column), m_panels, 0, w.size[1], padded});
    }
}

void DirectConvolution::runPart(const float* x, Range cells, Range panels, const Destination& to,
                                float* scratch) const {
    if (m_reading == Reading::Rows)
        return runRows(x, cells, panels, to, scratch);
    const bool gathers = m_reading == Reading::Windows;
    const int width = panelWidth();
    const int blocks = divideUp(cells.size(), m_blockRows);
    for (int block = 0; block < blocks; ++block) {
        const Range rows = cells.part(block, blocks);
        if (gathers)
            m_kernels.gatherWindows(m_geometry, x, rows.first, rows.size(), scratch);
        const float* left = gathers ? scratch : x + std::ptrdiff_t(rows.first) * m_depth;
        // Weights that stay in the cache need no fetching after the first block, so the next rows get it.
        const bool fetchesRows = !gathers && block > 0 && m_depth * panels.size() * width <= cachedWeights;
        const std::ptrdiff_t share = std::ptrdiff_t(rows.size()) * m_depth / panels.size();
        for (int panel = 0; panel < panels.size(); ++panel) {
            const int column = (panels.first + panel) * width;
            multiplyInPieces(m_kernels,
                             {left, m_depth, rows.size(), m_depth, m_panels + std::ptrdiff_t(column) * m_depth,
                              std::min(width, m_geometry.outChannels - column), to.at(rows.first - cells.first, column),
                              fetchesRows ? left + (panels.size() + panel) * share : nullptr, share});
        }
    }
}

void DirectConvolution::runCells(const float* x, Range cells, const Destination& to, float* scratch) const {
    runPart(x, cells, {0, divideUp(m_geometry.outChannels, panelWidth())}, to, scratch);
}

void DirectConvolution::run(const float* x, const Destination& to, float* scratch) const {
    const Range panels{0, divideUp(m_geometry.outChannels, panelWidth())};
    const int rowParts = m_threads / m_columnParts;
#pragma omp parallel for schedule(static)
    for (int part = 0; part < rowParts * m_columnParts; ++part) {
        const Range cells = Range{0, cellsOf(m_geometry)}.part(part / m_columnParts, rowParts);
        runPart(x, cells, panels.part(part % m_columnParts, m_columnParts), to.at(cells.first, 0),
                scratch + part * threadScratchFloats());
    }
}

bool WinogradConvolution::suits(const net::ConvStep& step) {
    const net::Window& w = step.geometry.window;
    return isFlat(step.geometry) && step.groups == 1 && w.size[1] == 3 && w.size[2] == 3 &&
           w.stride[1] * w.stride[2] * w.dilation[1] * w.dilation[2] == 1;
}

WinogradConvolution::WinogradConvolution(const Geometry& g, std::span<const float> filters, Blocking blocking,
                                         WeightStore& store)
    : Convolution(g), m_blocking(blocking),
      m_tiling{g, blocking.side, divideUp(g.outExtent[1], blocking.side), divideUp(g.outExtent[2], blocking.side),
               store.allocate(g.inChannels)},
      m_positions((blocking.side + 2) * (blocking.side + 2)),
      m_panels(store.allocate(std::size_t(m_positions) * g.inChannels * paddedColumns())) {
    m_blocking.tiles = std::min(blocking.tiles, g.batch * m_tiling.down * m_tiling.across);
    // An odd number of cache lines, so that the positions of a tile fall in different sets.
    m_inStride = roundUp(m_blocking.tiles * roundUp(g.inChannels, m_kernels.lanes), 32) + 16;
    m_outStride = roundUp(m_blocking.tiles * paddedColumns(), 32) + 16;

    const auto transform = filterTransform(blocking.side);
    const int width = panelWidth();
    constexpr int widest = 64;
#pragma omp parallel for collapse(2) if (filters.size() > 4 * 1024)
    for (int first = 0; first < g.outChannels; first += width) {
        for (int c = 0; c < g.inChannels; ++c) {
            const int columns = std::min(width, g.outChannels - first);
            float taps[9][widest];
            for (int k = 0; k < columns; ++k)
                for (int tap = 0; tap < 9; ++tap)
                    taps[tap][k] = filters[(std::size_t(first + k) * g.inChannels + c) * 9 + tap];
            float* out = m_panels + std::ptrdiff_t(first) * g.inChannels + c * roundUp(columns, m_kernels.lanes);
            for (const auto& down : transform) {
                float row[3][widest];
                for (int j = 0; j < 3; ++j)
                    blendTaps(down, &taps[0][0] + j * widest, 3 * widest, row[j], columns);
                for (const auto& along : transform) {
                    blendTaps(along, &row[0][0], widest, out, columns);
                    out += std::ptrdiff_t(g.inChannels) * paddedColumns();
                }
            }
        }
    }
}

std::size_t WinogradConvolution::scratchFloats() const {
    return (m_blocking.shared ? 1 : m_threads) * (m_inStride + m_outStride) * m_positions;
}

void WinogradConvolution::runBlocks(const float* x, Range tiles, const Destination& to, float* scratch, int member,
                                    int members) const {
    const int depth = m_geometry.inChannels;
    const std::ptrdiff_t inPitch = roundUp(depth, m_kernels.lanes);
    const std::ptrdiff_t outPitch = paddedColumns();
    const int width = panelWidth();
    const int panels = divideUp(m_geometry.outChannels, width);
    const Range products = Range{0, m_positions * panels}.part(member, members);
    float* sums = scratch + m_positions * m_inStride;
    const int blocks = divideUp(tiles.size(), m_blocking.tiles);
    for (int index = 0; index < blocks; ++index) {
        const Range block = tiles.part(index, blocks);
        const Range own = Range{0, block.size()}.part(member, members);
        for (int i = own.first; i < own.end; ++i)
            m_kernels.transformInput(m_tiling, x, block.first + i, scratch + i * inPitch, m_inStride);
        if (members > 1) {
#pragma omp barrier
        }
        for (int product = products.first; product < products.end; ++product) {
            const int position = product / panels;
            const int column = product % panels * width;
            multiplyInPieces(m_kernels, {scratch + position * m_inStride,
                                         inPitch,
                                         block.size(),
                                         depth,
                                         m_panels + (position * outPitch + column) * depth,
                                         std::min(width, int(outPitch) - column),
                                         {sums + position * m_outStride + column, outPitch}});
        }
        if (members > 1) {
#pragma omp barrier
        }
        for (int i = own.first; i < own.end; ++i)
            m_kernels.transformOutput(m_tiling, sums + i * outPitch, m_outStride, block.first + i, to);
    }
}

void WinogradConvolution::run(const float* x, const Destination& to, float* scratch) const {
    const Range tiles{0, m_geometry.batch * m_tiling.down * m_tiling.across};
#pragma omp parallel num_threads(m_threads)
    {
        const int member = omp_get_thread_num();
        const int members = omp_get_num_threads();
        if (m_blocking.shared)
            runBlocks(x, tiles, to, scratch, member, members);
        else
            runBlocks(x, tiles.part(member, members), to, scratch + scratchFloats() / m_threads * member, 0, 1);
    }
}

bool RowWindow::suits(const net::ConvStep& step) {
    const Geometry& g = step.geometry;
    const net::Window& w = g.window;
    return isFlat(g) && step.groups == g.inChannels && step.groups == g.outChannels && !step.hasResidual &&
           w.size[1] == 3 && w.size[2] == 3 && w.stride[2] <= 2 && w.dilation[1] * w.dilation[2] == 1;
}

bool RowWindow::suits(const net::PoolStep& step) {
    const net::Window& w = step.geometry.window;
    return isFlat(step.geometry) && !step.average && w.size[1] <= tallest && w.dilation[1] * w.dilation[2] == 1;
}

RowWindow::RowWindow(const Geometry& g, std::span<const float> filters, WeightStore& store) : Convolution(g) {
    if (filters.empty())
        return;
    m_zeros = store.allocate(std::size_t(g.inExtent[2]) * g.inChannels);
    m_filters = store.allocate(std::size_t(9) * paddedColumns());
    for (int c = 0; c < g.inChannels; ++c)
        for (int tap = 0; tap < 9; ++tap)
            m_filters[tap * paddedColumns() + c] = filters[c * 9 + tap];
}

Range RowWindow::rowsUnder(int row) const {
    const Geometry& g = m_geometry;
    const int top = row % g.outExtent[1] * g.window.stride[1] - g.window.padBefore[1];
    const int image = row / g.outExtent[1] * g.inExtent[1];
    return {image + std::clamp(top, 0, g.inExtent[1]), image + std::clamp(top + g.window.size[1], 0, g.inExtent[1])};
}

void RowWindow::runRow(int row, const float* x, int slots, const Destination& to) const {
    const Geometry& g = m_geometry;
    const Range under = rowsUnder(row);
    const int above = std::max(0, g.window.padBefore[1] - row % g.outExtent[1] * g.window.stride[1]);
    const float* rows[tallest];
    std::ranges::fill(rows, m_zeros);
    for (int i = 0; i < under.size(); ++i)
        rows[m_filters ? above + i : i] = x + std::ptrdiff_t((under.first + i) % slots) * g.inExtent[2] * g.inChannels;
    if (m_filters)
        m_kernels.depthwiseRow(g, rows, m_filters, to);
    else
        m_kernels.maximumRow(g, rows, under.size(), to);
}

void RowWindow::run(const float* x, const Destination& to, float* /*scratch*/) const {
#pragma omp parallel for schedule(static)
    for (int row = 0; row < m_geometry.batch * m_geometry.outExtent[1]; ++row)
        runRow(row, x, INT_MAX, to.at(std::ptrdiff_t(row) * m_geometry.outExtent[2], 0));
}

void runDense(const net::DenseStep& s, const float* x, const float* weights, const float* bias, const float* residual,
              float* out) {
    const VectorKernels kernels = vectorKernels();
    constexpr int together = 8;
#pragma omp parallel for schedule(static) if (std::int64_t(s.units) * s.depth > 32 * 1024)
    for (int first = 0; first < s.units; first += together) {
        const int count = std::min(together, s.units - first);
        for (std::ptrdiff_t row = 0; row < s.rows; ++row) {
            float sums[together];
            kernels.dotRows(x + row * s.depth, weights + std::ptrdiff_t(first) * s.depth, s.depth, count, sums);
            for (int k = 0; k < count; ++k)
                out[row * s.units + first + k] =
                    net::activate(s.activation, sums[k] + bias[first + k] +
                                                    (s.hasResidual ? residual[row * s.units + first + k] : 0));
        }
    }
}

} // namespace lamina::cpu
