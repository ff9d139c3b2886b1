#pragma once

#include "kernels/cpu/net/team.h"
#include "kernels/cpu/net/vector/kernels.h"

namespace lamina::cpu {

/// How the columns of a right-hand matrix are cut into the panels that PanelProduct takes. One whose first column is c
/// starts c · depth floats into the packed matrix.
class Panels {
public:
    explicit Panels(int columns);

    [[nodiscard]] int count() const { return m_count; }
    [[nodiscard]] Range operator[](int panel) const {
        return {panel * m_width, panel + 1 < m_count ? (panel + 1) * m_width : m_columns};
    }
    /// The floats in a row of a panel, or of all.
    [[nodiscard]] int padded(int panel) const { return roundUp((*this)[panel].size(), m_lanes); }
    [[nodiscard]] int padded() const { return roundUp(m_columns, m_lanes); }

    /// Packs a matrix of which one stride is 1.
    void pack(const float* matrix, int depth, std::ptrdiff_t depthStride, std::ptrdiff_t columnStride,
              float* packed) const;
    /// For a small matrix, which is in the cache.
    void multiply(Rows left, int rows, int depth, const float* packed, const Destination& to) const;

private:
    int m_columns;
    int m_lanes;
    int m_width;
    int m_count;
};

/// A long sum is taken in pieces, whose weights stay in the cache for all rows. The output holds the sum so far.
/// Unless something else is named, the weights that follow are fetched ahead.
void multiplyInPieces(const VectorKernels& kernels, const PanelProduct& whole);

} // namespace lamina::cpu
