#pragma once

#include "kernels/cpu/net/vector/kernels.h"
#include "kernels/cpu/net/weight_store.h"

#include <span>
#include <vector>

// Our own kernels for channels-last images. Each packs its weights when it is made, and runs on the OpenMP team that it
// was made on. Activations other than a clamp are the caller's to apply.
namespace lamina::cpu {

constexpr int divideUp(int a, int b) {
    return (a + b - 1) / b;
}

constexpr int roundUp(int a, int b) {
    return divideUp(a, b) * b;
}

/// As many weights as stay in a core's second cache while rows stream by.
inline constexpr int cachedWeights = 128 * 1024;

struct Range {
    int first;
    int end;

    [[nodiscard]] int size() const { return end - first; }
    /// One of `count` nearly equal parts.
    [[nodiscard]] Range part(int index, int count) const {
        return {first + int(std::int64_t(size()) * index / count),
                first + int(std::int64_t(size()) * (index + 1) / count)};
    }
};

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
    explicit Convolution(const net::Geometry& geometry);

    /// The columns of a panel of weights. Only the last may have fewer.
    [[nodiscard]] int panelWidth() const;
    [[nodiscard]] int paddedColumns() const { return roundUp(m_geometry.outChannels, m_kernels.lanes); }

    net::Geometry m_geometry;
    VectorKernels m_kernels = vectorKernels();
    int m_threads;
};

/// Any window, with one group, as a product of the windows and the filters.
class DirectConvolution final : public Convolution {
public:
    DirectConvolution(const net::Geometry& geometry, std::span<const float> filters, WeightStore& store);

    [[nodiscard]] std::size_t scratchFloats() const override { return m_threads * threadScratchFloats(); }
    void run(const float* x, const Destination& to, float* scratch) const override;

    /// On this thread alone. The first of `cells` goes to the start of `to`.
    void runCells(const float* x, Range cells, const Destination& to, float* scratch) const;
    [[nodiscard]] std::size_t threadScratchFloats() const;

private:
    /// Whence a product takes its rows: the input itself, a copy of each window, or, where few channels would make that
    /// slow, a padded copy of the input's rows.
    enum class Reading { InPlace, Windows, Rows };

    [[nodiscard]] int paddedRowFloats() const;
    void runRows(const float* x, Range cells, Range panels, const Destination& to, float* scratch) const;
    void runPart(const float* x, Range cells, Range panels, const Destination& to, float* scratch) const;

    int m_depth;
    Reading m_reading;
    int m_blockRows;
    int m_columnParts = 1;
    float* m_panels;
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
    WinogradConvolution(const net::Geometry& geometry, std::span<const float> filters, Blocking blocking,
                        WeightStore& store);

    [[nodiscard]] std::size_t scratchFloats() const override;
    void run(const float* x, const Destination& to, float* scratch) const override;

private:
    void runBlocks(const float* x, Range tiles, const Destination& to, float* scratch, int member, int members) const;

    Blocking m_blocking;
    Tiling m_tiling;
    int m_positions;
    std::ptrdiff_t m_inStride;
    std::ptrdiff_t m_outStride;
    float* m_panels;
};

/// A depthwise 3 × 3 convolution or a maximum pool: each output row comes from a few input rows.
class RowWindow final : public Convolution {
public:
    static constexpr int tallest = 8;

    static bool suits(const net::ConvStep& step);
    static bool suits(const net::PoolStep& step);
    /// A pool has no filters.
    RowWindow(const net::Geometry& geometry, std::span<const float> filters, WeightStore& store);

    void run(const float* x, const Destination& to, float* scratch) const override;

    /// The rows of the input that an output row reads. Both are counted through all images.
    [[nodiscard]] Range rowsUnder(int row) const;
    /// On this thread alone. Input row i is at place i % `slots` of `x`.
    void runRow(int row, const float* x, int slots, const Destination& to) const;
    [[nodiscard]] const net::Geometry& geometry() const { return m_geometry; }

private:
    float* m_filters = nullptr;
    const float* m_zeros = nullptr; ///< A row of them.
};

/// A fully connected layer with few rows, at the speed at which its weights can be read. It needs no copy of them.
void runDense(const net::DenseStep& step, const float* x, const float* weights, const float* bias,
              const float* residual, float* out);

} // namespace lamina::cpu
