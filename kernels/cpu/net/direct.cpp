#include "kernels/cpu/net/direct.h"

#include <algorithm>

namespace lamina::cpu {
namespace {

constexpr int blockFloats = 96 * 1024; // Of the rows that meet every panel, and so should stay in the second cache.

int cellsOf(const net::Geometry& g) {
    return g.batch * g.outExtent[1] * g.outExtent[2];
}

int groupsOf(const net::Geometry& g, std::size_t filterFloats) {
    return g.inChannels / int(filterFloats / g.outChannels / g.window.size[1] / g.window.size[2]);
}

} // namespace

DirectConvolution::DirectConvolution(const PitchedGeometry& geometry, std::span<const float> filters,
                                     WeightStore& store, bool inBf16)
    : Convolution(geometry), m_inPairs(inBf16), m_givenPitch(geometry.inPitch),
      m_groups(groupsOf(geometry, filters.size())), m_groupChannels(geometry.inChannels / m_groups / (inBf16 ? 2 : 1)),
      m_panels(geometry.outChannels / m_groups), m_zeros(store.allocate(geometry.inChannels)) {
    m_geometry.inChannels = m_groups * m_groupChannels;
    m_geometry.inPitch = inBf16 ? m_geometry.inChannels : m_givenPitch;
    const PitchedGeometry& g = m_geometry;
    const bool shortRuns = m_groups == 1 && g.inPitch == g.inChannels && g.inChannels < 16 && g.window.size[2] > 1 &&
                           g.window.dilation[2] == 1;
    m_reading = isPointwise(g) ? Reading::InPlace : shortRuns ? Reading::Lines : Reading::Taps;
    findTaps();
    m_depth = int(m_taps.size()) * m_groupChannels;
    m_weights = store.allocate(std::size_t(m_depth) * m_groups * m_panels.padded());
    packFilters(filters);
    divideWork();
}

void DirectConvolution::findTaps() {
    const net::Geometry& g = m_geometry;
    const net::Window& w = g.window;
    const auto meetsInput = [&](int axis, int offset) {
        const int first = divideUp(std::max(-offset, 0), w.stride[axis]);
        return first < g.outExtent[axis] && first * w.stride[axis] + offset < g.inExtent[axis];
    };
    for (int number = 0; number < w.size[1] * w.size[2]; ++number) {
        const Tap tap{number, number / w.size[2] * w.dilation[1] - w.padBefore[1],
                      number % w.size[2] * w.dilation[2] - w.padBefore[2]};
        if (m_reading == Reading::Lines || (meetsInput(1, tap.down) && meetsInput(2, tap.across)) ||
            (m_taps.empty() && number + 1 == w.size[1] * w.size[2]))
            m_taps.push_back(tap);
    }
}

void DirectConvolution::packFilters(std::span<const float> filters) {
    const std::ptrdiff_t taps = m_geometry.window.size[1] * m_geometry.window.size[2];
    const std::ptrdiff_t filterFloats = std::ssize(filters) / m_geometry.outChannels;
    const int channels = int(filterFloats / taps);
    const ElementKernels& kernels = elementKernels();
#pragma omp parallel if (filters.size() > 16 * 1024)
    {
        std::vector<float> ordered;
#pragma omp for
        for (int panel = 0; panel < m_groups * m_panels.count(); ++panel) {
            const std::ptrdiff_t group = panel / m_panels.count();
            const Range columns = m_panels[panel % m_panels.count()];
            const float* rows = &filters[(group * m_geometry.outChannels / m_groups + columns.first) * filterFloats];
            if (taps > 1 || m_inPairs) {
                ordered.resize(columns.size() * m_taps.size() * channels);
                float* next = ordered.data();
                for (int k = 0; k < columns.size(); ++k)
                    for (const Tap& tap : m_taps)
                        for (int c = 0; c < channels; ++c)
                            *next++ = rows[k * filterFloats + c * taps + tap.number];
                if (m_inPairs)
                    kernels.narrow({ordered.data()}, {ordered.data(), 0, 1, int(ordered.size() / 2)});
                rows = ordered.data();
            }
            kernels.transpose({rows, m_depth}, {m_weights + (group * m_panels.padded() + columns.first) * m_depth,
                                                m_panels.padded(panel % m_panels.count()), m_depth, columns.size()});
        }
    }
}

void DirectConvolution::divideWork() {
    const int cells = cellsOf(m_geometry);
    const int panels = m_groups * m_panels.count();
    const double weights = double(m_depth) * m_groups * m_panels.padded();
    // Neighbouring windows read the same cells.
    const int rowFloats = std::min(m_depth, 2 * m_groupChannels * m_geometry.window.stride[2]);
    m_blockRows = std::clamp(blockFloats / rowFloats, 56, weights > 32 * 1024 ? 200 : 96);
    constexpr double leastTask = 100e3; // Multiplications.
    const int threads = int(std::clamp<double>(cells * weights / leastTask + weights / 8192, 1, m_threads));
    // Threads that share rows each read all of those, and so for columns. Reading a term costs about 24 products.
    double least = INFINITY;
    for (int parts = 1; parts <= std::min(threads, panels); ++parts) {
        const double rows = divideUp(cells, threads / parts);
        const double columns = divideUp(panels, parts) * m_panels.padded(0);
        if (const double cost = rows * columns + 24 * (rows + columns); cost < least) {
            least = cost;
            m_columnParts = parts;
        }
    }
    const int rowParts = threads / m_columnParts;
    m_blocks = std::min(roundUp(divideUp(cells, m_blockRows), rowParts), cells);
    // With several tasks each, a thread that is ahead can take over from one that is behind.
    const int tasks = m_blocks * m_columnParts;
    const int wanted = int(std::min<double>(threads > 1 ? 16 * threads : 1, cells * weights / (4 * leastTask)));
    m_chunks = std::max(1, std::min(wanted / tasks, panels / m_columnParts / (m_reading == Reading::InPlace ? 1 : 2)));
    m_chunks = m_reading == Reading::Lines ? 1 : m_chunks;
}

std::size_t DirectConvolution::threadScratchFloats() const {
    if (m_reading == Reading::Lines)
        return roundUp(m_geometry.window.size[1] * paddedLineFloats(), 32);
    return m_reading == Reading::Taps ? m_taps.size() * roundUp(2 * m_blockRows, 32) : 0;
}

std::size_t DirectConvolution::narrowedFloats() const {
    const net::Geometry& g = m_geometry;
    return m_inPairs ? std::size_t(g.batch) * g.inExtent[1] * g.inExtent[2] * g.inChannels : 0;
}

int DirectConvolution::paddedLineFloats() const {
    const net::Geometry& g = m_geometry;
    const int reached = (g.outExtent[2] - 1) * g.window.stride[2] + g.window.size[2];
    return std::max(reached, g.window.padBefore[2] + g.inExtent[2]) * g.inChannels;
}

PanelProduct DirectConvolution::productOf(int panel, const Destination& to) const {
    const int group = panel / m_panels.count();
    const Range columns = m_panels[panel % m_panels.count()];
    return {.depth = m_depth,
            .panel = m_weights + std::ptrdiff_t(group * m_panels.padded() + columns.first) * m_depth,
            .columns = columns.size(),
            .to = to.at(0, group * (m_geometry.outChannels / m_groups) + columns.first),
            .shift = std::ptrdiff_t(group) * m_groupChannels,
            .inPairs = m_inPairs};
}

void DirectConvolution::listStarts(const float* x, Range cells, const float** starts) const {
    const net::Geometry& g = m_geometry;
    const std::ptrdiff_t pitch = m_geometry.inPitch;
    const int stride = g.window.stride[2];
    const unsigned width = g.inExtent[2];
    for (int cell = cells.first, count = 0; cell < cells.end; cell += count) {
        const int line = cell / g.outExtent[2];
        count = std::min(cells.end, (line + 1) * g.outExtent[2]) - cell;
        const std::ptrdiff_t imageTop = std::ptrdiff_t(line / g.outExtent[1]) * g.inExtent[1];
        const int top = line % g.outExtent[1] * g.window.stride[1];
        const int left = cell % g.outExtent[2] * stride;
        const float** next = starts + (cell - cells.first);
        for (const Tap tap : m_taps) {
            const unsigned inside = unsigned(top + tap.down) < unsigned(g.inExtent[1]) ? width : 0;
            const float* row = inside ? x + (imageTop + top + tap.down) * width * pitch : x;
            for (int i = 0, column = left + tap.across; i < count; ++i, column += stride)
                next[i] = unsigned(column) < inside ? row + column * pitch : m_zeros;
            next += cells.size();
        }
    }
}

void DirectConvolution::runLines(const float* x, Range cells, Range panels, const Destination& to,
                                 float* scratch) const {
    const net::Geometry& g = m_geometry;
    const net::Window& w = g.window;
    const std::ptrdiff_t padded = paddedLineFloats();
    const std::ptrdiff_t channels = g.inChannels;
    for (int cell = cells.first, count = 0; cell < cells.end; cell += count) {
        const int line = cell / g.outExtent[2];
        count = std::min(cells.end, (line + 1) * g.outExtent[2]) - cell;
        const int left = cell % g.outExtent[2] * w.stride[2] - w.padBefore[2];
        const int span = (count - 1) * w.stride[2] + w.size[2];
        for (int i = 0; i < w.size[1]; ++i) {
            const int y = line % g.outExtent[1] * w.stride[1] - w.padBefore[1] + i * w.dilation[1];
            const int first = std::clamp(-left, 0, span);
            const int end = y >= 0 && y < g.inExtent[1] ? std::clamp(g.inExtent[2] - left, first, span) : first;
            float* copy = scratch + i * padded;
            std::fill(copy, copy + first * channels, 0.f);
            if (const std::ptrdiff_t row = line / g.outExtent[1] * g.inExtent[1] + y; end > first)
                std::copy_n(x + (row * g.inExtent[2] + left + first) * channels, (end - first) * channels,
                            copy + first * channels);
            std::fill(copy + end * channels, copy + span * channels, 0.f);
        }
        for (int panel = panels.first; panel < panels.end; ++panel) {
            PanelProduct p = productOf(panel, to.at(cell - cells.first, 0));
            p.left = scratch;
            p.pitch = w.stride[2] * channels;
            p.rows = count;
            p.runs = w.size[1];
            p.runPitch = padded;
            multiplyInPieces(m_kernels, p);
        }
    }
}

void DirectConvolution::runBlock(const float* x, Range cells, Range panels, const Destination& to,
                                 float* scratch) const {
    if (m_reading == Reading::Lines)
        return runLines(x, cells, panels, to, scratch);
    const auto starts = reinterpret_cast<const float**>(scratch);
    if (m_reading == Reading::Taps)
        listStarts(x, cells, starts);
    const std::ptrdiff_t pitch = m_geometry.inPitch;
    // Weights that stay in the cache need no fetching after the first block, so the next rows get it.
    const bool fetchesRows = cells.first > 0 && pitch == m_geometry.inChannels && m_blocks > 2 * m_threads &&
                             std::int64_t(m_depth) * m_groups * m_panels.padded() <= cachedWeights / 2;
    for (int panel = panels.first; panel < panels.end; ++panel) {
        PanelProduct p = productOf(panel, to);
        p.rows = cells.size();
        if (m_reading == Reading::Taps) {
            p.left = m_zeros;
            p.starts = starts;
            p.runs = int(m_taps.size());
        } else {
            p.left = x + cells.first * pitch + p.shift;
            p.pitch = pitch;
            p.aheadFloats = cells.size() * pitch / (m_groups * m_panels.count());
            p.ahead = fetchesRows ? x + cells.end * pitch + panel * p.aheadFloats : nullptr;
        }
        multiplyInPieces(m_kernels, p);
    }
}

void DirectConvolution::runCells(const float* x, Range cells, const Destination& to, float* scratch) const {
    const int blocks = divideUp(cells.size(), m_blockRows);
    for (int block = 0; block < blocks; ++block) {
        const Range rows = cells.part(block, blocks);
        runBlock(x, rows, {0, m_groups * m_panels.count()}, to.at(rows.first - cells.first, 0), scratch);
    }
}

void DirectConvolution::run(const float* x, const Destination& to, float* scratch) const {
    if (m_inPairs) {
        float* narrowed = scratch + m_threads * threadScratchFloats();
        const int pairs = m_geometry.inChannels;
        shareRanges(int(narrowedFloats() / pairs), 2 * std::int64_t(pairs), [&](Range cells, int) {
            elementKernels().narrow({x + cells.first * m_givenPitch, m_givenPitch},
                                    {narrowed + std::ptrdiff_t(cells.first) * pairs, pairs, cells.size(), pairs});
        });
        x = narrowed;
    }
    const Range panels{0, m_groups * m_panels.count()};
    share(m_columnParts * m_blocks * m_chunks, [&](int task, int member) {
        const Range cells = Range{0, cellsOf(m_geometry)}.part(task / m_chunks % m_blocks, m_blocks);
        runBlock(x, cells, panels.part(task / m_chunks / m_blocks, m_columnParts).part(task % m_chunks, m_chunks),
                 to.at(cells.first, 0), scratch + member * threadScratchFloats());
    });
}

} // namespace lamina::cpu
