#include "kernels/cpu/net/panels.h"

namespace lamina::cpu {

Panels::Panels(int columns) : m_columns(columns), m_lanes(vectorKernels().lanes) {
    const int widest = vectorKernels().widestPanel;
    const int vectors = divideUp(columns, m_lanes);
    m_width = divideUp(vectors, divideUp(vectors, widest)) * m_lanes;
    m_count = widest == 2 ? std::max(vectors / 2, 1) : divideUp(columns, m_width);
}

/// The lanes that pad a row are zeroed: what the scratch held there could be denormal, and slow.
void Panels::pack(const float* matrix, int depth, std::ptrdiff_t depthStride, std::ptrdiff_t columnStride,
                  float* packed) const {
    const ElementKernels& kernels = elementKernels();
    for (int panel = 0; panel < m_count; ++panel) {
        const Range columns = (*this)[panel];
        const Tile to{packed + std::ptrdiff_t(columns.first) * depth, padded(panel), depth, columns.size()};
        if (to.pitch > to.columns)
            std::fill_n(to.out, to.pitch * depth, 0.f);
        if (columnStride == 1)
            kernels.activate({}, {matrix + columns.first, depthStride}, to);
        else
            kernels.transpose({matrix + columns.first * columnStride, columnStride}, to);
    }
}

void Panels::multiply(Rows left, int rows, int depth, const float* packed, const Destination& to) const {
    const VectorKernels& kernels = vectorKernels();
    for (int panel = 0; panel < m_count; ++panel) {
        const Range columns = (*this)[panel];
        const float* weights = packed + std::ptrdiff_t(columns.first) * depth;
        kernels.multiply(
            {left.x, left.pitch, rows, depth, weights, columns.size(), to.at(0, columns.first), weights, 0});
    }
}

void multiplyInPieces(const VectorKernels& kernels, const PanelProduct& whole) {
    constexpr int longestPiece = 512;
    if (whole.depth <= longestPiece && whole.ahead)
        return kernels.multiply(whole);
    // A piece is several runs, or a part of one.
    const int length = whole.depth / whole.runs;
    const int cuts = divideUp(length, longestPiece);
    const int groups = divideUp(whole.runs, std::max(longestPiece / length, 1));
    const int pieces = groups * cuts;
    const std::ptrdiff_t width = roundUp(whole.columns, kernels.lanes);
    for (int piece = 0; piece < pieces; ++piece) {
        const Range runs = Range{0, whole.runs}.part(piece / cuts, groups);
        const Range terms = Range{0, length}.part(piece % cuts, cuts);
        PanelProduct p = whole;
        if (p.starts) {
            p.starts += std::ptrdiff_t(runs.first) * p.rows;
            p.shift += terms.first;
        } else {
            p.left += runs.first * p.runPitch + terms.first;
        }
        p.runs = runs.size();
        p.depth = runs.size() * terms.size();
        p.panel += (runs.first * length + terms.first) * width;
        p.aheadFloats = whole.ahead ? whole.aheadFloats / pieces : p.depth * width;
        p.ahead = whole.ahead ? whole.ahead + piece * p.aheadFloats : p.panel + p.aheadFloats;
        if (piece > 0) {
            p.to.bias = nullptr;
            p.to.residual = p.to.out;
            p.to.residualPitch = p.to.pitch;
        }
        if (piece + 1 < pieces)
            p.to = {p.to.out, p.to.pitch, p.to.bias, p.to.residual, p.to.residualPitch};
        kernels.multiply(p);
    }
}

} // namespace lamina::cpu
