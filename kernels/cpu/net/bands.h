#pragma once

#include "kernels/cpu/net/direct.h"

#include <array>
#include <optional>

namespace lamina::cpu {

/// A RowWindow with the convolution before it, the 1 × 1 convolution after it, or both. Each thread takes a band of
/// rows through all of them, so that the tensors between them are only a few rows, in its cache.
class Bands {
public:
    /// The destinations give only a bias and an activation.
    Bands(std::optional<DirectConvolution> head, const Destination& headTo, RowWindow window,
          const Destination& windowTo, std::optional<DirectConvolution> tail);

    [[nodiscard]] std::size_t scratchFloats() const { return m_threads * m_threadFloats; }
    /// `to` is the last part's. It may not overlap `x`.
    void run(const float* x, const Destination& to, float* scratch);

    /// The seconds that the first thread spent on each of the parts that there are, in the latest run.
    [[nodiscard]] std::vector<double> partSeconds() const;

private:
    std::array<double, 3> runBand(Range rows, const float* x, const Destination& to, float* scratch) const;

    std::optional<DirectConvolution> m_head;
    Destination m_headTo;
    RowWindow m_window;
    Destination m_windowTo;
    std::optional<DirectConvolution> m_tail;
    int m_threads;
    std::size_t m_ringFloats;
    std::size_t m_rowFloats;
    std::size_t m_threadFloats;
    std::array<double, 3> m_seconds{};
};

} // namespace lamina::cpu
