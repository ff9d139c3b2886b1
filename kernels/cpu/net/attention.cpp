#include "kernels/cpu/net/attention.h"

#include "kernels/cpu/net/vector/kernels.h"

#include <omp.h>

#include <algorithm>

namespace lamina::cpu {
namespace {

constexpr int queriesTogether = 48;

/// A right-hand matrix in the panels that PanelProduct takes.
class PanelledMatrix {
public:
    PanelledMatrix(const VectorKernels& kernels, int depth, int columns)
        : m_kernels(kernels), m_depth(depth), m_columns(columns), m_width(kernels.widestPanel * kernels.lanes),
          m_values(std::size_t(depth) * padded(columns)) {}

    void pack(const float* matrix, std::ptrdiff_t depthStride, std::ptrdiff_t columnStride) {
        for (int first = 0; first < m_columns; first += m_width) {
            const int count = std::min(m_width, m_columns - first);
            const float* from = matrix + first * columnStride;
            float* row = &m_values[std::size_t(first) * m_depth];
            for (int term = 0; term < m_depth; ++term, from += depthStride, row += padded(count)) {
                if (columnStride == 1)
                    std::copy_n(from, count, row);
                else
                    for (int column = 0; column < count; ++column)
                        row[column] = from[column * columnStride];
            }
        }
    }

    void multiply(const float* left, std::ptrdiff_t pitch, int rows, const Destination& to) const {
        for (int first = 0; first < m_columns; first += m_width) {
            const float* panel = &m_values[std::size_t(first) * m_depth];
            m_kernels.multiply(
                {left, pitch, rows, m_depth, panel, std::min(m_width, m_columns - first), to.at(0, first), panel, 0});
        }
    }

private:
    [[nodiscard]] int padded(int count) const {
        return (count + m_kernels.lanes - 1) / m_kernels.lanes * m_kernels.lanes;
    }

    const VectorKernels& m_kernels;
    int m_depth;
    int m_columns;
    int m_width;
    std::vector<float> m_values;
};

struct AttentionScratch {
    PanelledMatrix keys;
    PanelledMatrix values;
    std::vector<float> scores;
    int packedMatrix = -1;
};

} // namespace

void runAttention(const net::AttentionStep& s, const HostOperands& io) {
    const VectorKernels kernels = vectorKernels();
    const int blocks = (s.queries + queriesTogether - 1) / queriesTogether;
    const std::ptrdiff_t pitch = s.keys / 16 * 16 + 16;
    // Made here, since running out of memory within the team would end the process.
    std::vector scratches(omp_get_max_threads(), AttentionScratch{{kernels, s.depth, s.keys},
                                                                  {kernels, s.keys, s.valueDepth},
                                                                  std::vector<float>(queriesTogether * pitch)});
#pragma omp parallel for schedule(static)
    for (int task = 0; task < s.batch * blocks; ++task) {
        auto& [keys, values, scores, packedMatrix] = scratches[omp_get_thread_num()];
        const net::AttentionPlaces& at = reinterpret_cast<const net::AttentionPlaces*>(io.table)[task / blocks];
        if (packedMatrix != task / blocks) {
            keys.pack(io.in[1] + at.key, 1, s.keyPitch);
            values.pack(io.in[2] + at.value, s.valuePitch, 1);
            packedMatrix = task / blocks;
        }
        const std::ptrdiff_t first = std::ptrdiff_t(task % blocks) * s.queries / blocks;
        const int rows = int(std::ptrdiff_t(task % blocks + 1) * s.queries / blocks - first);
        keys.multiply(io.in[0] + at.query + first * s.queryPitch, s.queryPitch, rows, {scores.data(), pitch});
        for (int row = 0; row < rows; ++row) {
            float* weights = &scores[row * pitch];
            const float* bias = s.hasBias ? io.in[3] + at.bias + (first + row) * s.biasPitch : nullptr;
            if (kernels.softmaxRow(weights, s.scale, bias, s.keys, weights) == -INFINITY && s.zeroIfMasked)
                std::fill_n(weights, s.keys, 0.f);
        }
        values.multiply(scores.data(), pitch, rows, {io.out + at.out + first * s.outPitch, s.outPitch});
    }
}

} // namespace lamina::cpu
