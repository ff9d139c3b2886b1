#include "kernels/cpu/net/bands.h"

#include <omp.h>

#include <algorithm>
#include <climits>
#include <utility>

namespace lamina::cpu {

Bands::Bands(std::optional<DirectConvolution> head, const Destination& headTo, RowWindow window,
             const Destination& windowTo, std::optional<DirectConvolution> tail)
    : m_head(std::move(head)), m_headTo(headTo), m_window(std::move(window)), m_windowTo(windowTo),
      m_tail(std::move(tail)), m_threads(omp_get_max_threads()) {
    const net::Geometry& g = m_window.geometry();
    m_ringFloats = m_head ? roundUp(m_window.span() * g.inExtent[2] * g.inChannels, 16) : 0;
    m_rowFloats = m_tail ? roundUp(g.outExtent[2] * g.outChannels, 16) : 0;
    m_threadFloats = m_ringFloats + m_rowFloats + (m_head ? m_head->threadScratchFloats() : 0);
}

std::array<double, 3> Bands::runBand(Range rows, const float* x, const Destination& to, float* scratch) const {
    const net::Geometry& g = m_window.geometry();
    const int slots = m_head ? m_window.span() : INT_MAX;
    const int inWidth = g.inExtent[2];
    const int outWidth = g.outExtent[2];
    Destination ring = m_headTo;
    ring.out = scratch;
    ring.pitch = g.inChannels;
    Destination between = m_windowTo;
    between.out = scratch + m_ringFloats;
    between.pitch = g.outChannels;

    std::array<double, 3> seconds{};
    auto lap = [last = omp_get_wtime()]() mutable {
        const double now = omp_get_wtime();
        return now - std::exchange(last, now);
    };
    for (int row = rows.first, made = 0; row < rows.end; ++row) {
        const Range under = m_window.rowsUnder(row);
        for (made = std::max(made, under.first); m_head && made < under.end; ++made)
            m_head->runCells(x, {made * inWidth, (made + 1) * inWidth},
                             ring.at(std::ptrdiff_t(made % slots) * inWidth, 0), between.out + m_rowFloats);
        seconds[0] += lap();
        const Destination result = to.at(std::ptrdiff_t(row) * outWidth, 0);
        m_window.runRow(row, m_head ? ring.out : x, slots, m_tail ? between : result);
        seconds[1] += lap();
        if (m_tail)
            m_tail->runCells(between.out, {0, outWidth}, result, nullptr);
        seconds[2] += lap();
    }
    return seconds;
}

void Bands::run(const float* x, const Destination& to, float* scratch) {
    const Range rows{0, m_window.geometry().batch * m_window.geometry().outExtent[1]};
    const int bands = std::min(m_threads, rows.size());
    share(bands, [&](int band, int member) {
        const auto seconds = runBand(rows.part(band, bands), x, to, scratch + member * m_threadFloats);
        if (band == 0)
            m_seconds = seconds;
    });
}

std::vector<double> Bands::partSeconds() const {
    return {m_seconds.begin() + (m_head ? 0 : 1), m_seconds.end() - (m_tail ? 0 : 1)};
}

} // namespace lamina::cpu
