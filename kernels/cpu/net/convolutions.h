#pragma once

#include "kernels/cpu/net/panels.h"
#include "kernels/cpu/net/weight_store.h"

#include <span>
#include <vector>

// Our own kernels for channels-last images. Each packs its weights when it is made, and runs on a team no larger
// than the OpenMP team that it was made on.
namespace lamina::cpu {

/// As many weights as stay in a core's second cache while rows stream by.
inline constexpr int cachedWeights = 128 * 1024;

/// Whether it has at most two spatial axes.
bool isFlat(const net::Geometry& geometry);
/// Whether each output cell comes from the input cell in the same place.
bool isPointwise(const net::Geometry& geometry);

class Convolution {
public:
    virtual ~Convolution() = default;
    [[nodiscard]] virtual std::size_t scratchFloats() const { return 0; }
    virtual void run(const float* x, const Destination& to, float* scratch) const = 0;

protected:
    explicit Convolution(const PitchedGeometry& geometry);

    PitchedGeometry m_geometry;
    const VectorKernels& m_kernels = vectorKernels();
    int m_threads;
};

/// 3 × 3 with stride 1 and one group, in 4 or 2.25 times fewer multiplications.
class WinogradConvolution final : public Convolution {
public:
    struct Blocking {
        int side;  ///< Of a tile: 4 or 2.
        int tiles; ///< The most in a block.
        /// The team works on one block, and each thread reads a part of the weights. Otherwise each thread has blocks
        /// of its own, which stay in its cache.
        bool shared;
    };

    static bool suits(const net::ConvStep& step);
    static int tilesAlong(const net::Geometry& geometry, int axis, int side);
    WinogradConvolution(const PitchedGeometry& geometry, std::span<const float> filters, Blocking blocking,
                        WeightStore& store);

    [[nodiscard]] std::size_t scratchFloats() const override;
    void run(const float* x, const Destination& to, float* scratch) const override;

private:
    /// `divide` is given a count, and work for a range of it.
    void runBlock(const float* x, Range tiles, const Destination& to, float* scratch, const auto& divide) const;

    Blocking m_blocking;
    Panels m_panels;
    Tiling m_tiling;
    int m_positions;
    std::ptrdiff_t m_inStride;
    std::ptrdiff_t m_outStride;
    float* m_weights;
};

/// A depthwise convolution or a maximum pool: each output row comes from a few input rows.
class RowWindow final : public Convolution {
public:
    static constexpr int tallest = 32;

    static bool suits(const net::ConvStep& step);
    static bool suits(const net::PoolStep& step);
    /// A pool has no filters.
    RowWindow(const PitchedGeometry& geometry, std::span<const float> filters, WeightStore& store);

    void run(const float* x, const Destination& to, float* scratch) const override;

    /// The rows of the input that an output row reads. Both are counted through all images.
    [[nodiscard]] Range rowsUnder(int row) const;
    /// On this thread alone. Input row i is at place i % `slots` of `x`.
    void runRow(int row, const float* x, int slots, const Destination& to) const;
    /// The most that rowsUnder gives.
    [[nodiscard]] int span() const { return (m_geometry.window.size[1] - 1) * m_geometry.window.dilation[1] + 1; }
    [[nodiscard]] const net::Geometry& geometry() const { return m_geometry; }

private:
    float* m_filters = nullptr;
};

/// A fully connected layer with few rows, at the speed at which its weights can be read. It needs no copy of them.
class FewRows final : public Convolution {
public:
    FewRows(const PitchedGeometry& geometry, std::shared_ptr<const std::vector<float>> weights)
        : Convolution(geometry), m_weights(std::move(weights)) {}

    void run(const float* x, const Destination& to, float* scratch) const override;

private:
    std::shared_ptr<const std::vector<float>> m_weights;
};

} // namespace lamina::cpu
