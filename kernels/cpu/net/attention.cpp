#include "kernels/cpu/net/attention.h"

#include "kernels/cpu/net/vector/kernels.h"

#include <omp.h>

#include <algorithm>

namespace lamina::cpu {
namespace {

constexpr int queriesTogether = 48;

std::ptrdiff_t roomyPitch(int count) {
    return count / 16 * 16 + 16;
}

/// Where one thread's keys, values and scores lie in its part of the scratch. The keys come first.
struct AttentionRoom {
    explicit AttentionRoom(const net::AttentionStep& s)
        : values(s.depth * roomyPitch(s.keys)), scores(values + s.keys * roomyPitch(s.valueDepth)),
          floats(scores + queriesTogether * roomyPitch(s.keys)) {}

    std::ptrdiff_t values;
    std::ptrdiff_t scores;
    std::ptrdiff_t floats;
};

/// A right-hand matrix in the panels that PanelProduct takes.
class PanelledMatrix {
public:
    PanelledMatrix(const VectorKernels& kernels, int depth, int columns, float* room)
        : m_kernels(kernels), m_depth(depth), m_columns(columns), m_width(kernels.widestPanel * kernels.lanes),
          m_values(room) {}

    /// The lanes that pad a row are zeroed: what the scratch held there could be denormal, and slow.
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
                std::fill(row + count, row + padded(count), 0.f);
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
    float* m_values;
};

} // namespace

std::size_t attentionScratchFloats(const net::AttentionStep& s) {
    return omp_get_max_threads() * AttentionRoom(s).floats;
}

void runAttention(const net::AttentionStep& s, const HostOperands& io) {
    const VectorKernels kernels = vectorKernels();
    const int blocks = (s.queries + queriesTogether - 1) / queriesTogether;
    const std::ptrdiff_t pitch = roomyPitch(s.keys);
    const AttentionRoom room(s);
    int packedMatrix = -1;
#pragma omp parallel for schedule(static) firstprivate(packedMatrix)
    for (int task = 0; task < s.batch * blocks; ++task) {
        float* own = io.scratch + omp_get_thread_num() * room.floats;
        PanelledMatrix keys(kernels, s.depth, s.keys, own);
        PanelledMatrix values(kernels, s.keys, s.valueDepth, own + room.values);
        float* scores = own + room.scores;
        const net::AttentionPlaces& at = reinterpret_cast<const net::AttentionPlaces*>(io.table)[task / blocks];
        if (packedMatrix != task / blocks) {
            keys.pack(io.in[1] + at.key, 1, s.keyPitch);
            values.pack(io.in[2] + at.value, s.valuePitch, 1);
            packedMatrix = task / blocks;
        }
        const std::ptrdiff_t first = std::ptrdiff_t(task % blocks) * s.queries / blocks;
        const int rows = int(std::ptrdiff_t(task % blocks + 1) * s.queries / blocks - first);
        keys.multiply(io.in[0] + at.query + first * s.queryPitch, s.queryPitch, rows, {scores, pitch});
        for (int row = 0; row < rows; ++row) {
            float* weights = &scores[row * pitch];
            const float* bias = s.hasBias ? io.in[3] + at.bias + (first + row) * s.biasPitch : nullptr;
            if (kernels.softmaxRow(weights, s.scale, bias, s.keys, weights) == -INFINITY && s.zeroIfMasked)
                std::fill_n(weights, s.keys, 0.f);
        }
        values.multiply(scores, pitch, rows, {io.out + at.out + first * s.outPitch, s.outPitch});
    }
}

} // namespace lamina::cpu
