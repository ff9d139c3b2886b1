#include "kernels/cpu/net/maps.h"

#include "kernels/cpu/net/team.h"
#include "kernels/cpu/net/vector/elements.h"

#include <omp.h>

#include <algorithm>
#include <climits>
#include <numeric>
#include <span>

namespace lamina::cpu {
namespace {

using namespace net;

constexpr int tileFloats = 1024; // Several operands of this size stay in the first cache.

/// Where a tile of an operand lies, in elements.
struct Strides {
    std::ptrdiff_t row;
    std::ptrdiff_t column;
};

template <class From, class To>
void copyStrided(const From* from, Strides fromStrides, To* to, Strides toStrides, int rows, int columns) {
    for (int row = 0; row < rows; ++row, from += fromStrides.row, to += toStrides.row) {
        if (fromStrides.column == 1 && toStrides.column == 1)
            std::copy_n(from, columns, to);
        else
            for (int column = 0; column < columns; ++column)
                to[column * toStrides.column] = To(from[column * fromStrides.column]);
    }
}

/// A map or a chain of them.
struct StridedChain : ChainStep {
    int outStride[maxRank];
    int outOffset;
};

/// Cuts a map into tiles over two of its axes. A tile's rows are contiguous in the output if they can be. If an input
/// is contiguous along another axis, that is the second, and the input is transposed in squares.
class TiledMap {
public:
    TiledMap(const StridedChain& s, const HostOperands& io) : m_step(s), m_io(io), m_along(s.rank - 1) {
        const auto longestBut = [&](int skipped) {
            int best = -1;
            for (int axis = 0; axis < s.rank; ++axis)
                best = axis != skipped && (best < 0 || s.extent[axis] >= s.extent[best]) ? axis : best;
            return best;
        };
        if (s.extent[m_along] < 4 && s.extent[longestBut(-1)] > 8)
            m_along = longestBut(-1);
        m_across = m_along == s.rank - 1 ? s.rank - 2 : s.rank - 1;
        if (m_across >= 0 && m_along == s.rank - 1 && s.extent[m_across] * s.extent[m_along] < tileFloats / 4)
            m_across = longestBut(m_along);
        bool transposes = false;
        for (int k = 0; k < s.inputCount && !transposes; ++k) {
            const auto unit = int(std::find(s.inStride[k], s.inStride[k] + s.rank, 1) - s.inStride[k]);
            transposes = unit < s.rank && s.inStride[k][m_along] > 1 && s.extent[unit] > 1;
            m_across = transposes ? unit : m_across;
        }
        const int height = m_across < 0 ? 1 : s.extent[m_across];
        const int widest = tileFloats / std::min(height, transposes || m_along < m_across ? 32 : 1);
        std::copy_n(s.extent, s.rank, m_counts);
        m_counts[m_along] = divideUp(s.extent[m_along], widest);
        m_columns = std::min(s.extent[m_along], widest);
        m_rows = std::min(height, tileFloats / m_columns);
        m_rows = m_rows > 16 && m_rows < height ? m_rows / 16 * 16 : m_rows;
        if (m_across >= 0)
            m_counts[m_across] = divideUp(height, m_rows);
        // Tiles that share cache lines of an input, as in a pixel shuffle, come one after another.
        std::iota(m_order, m_order + s.rank, 0);
        const auto reach = [&](int axis) {
            const int step = axis == m_along ? m_columns : axis == m_across ? m_rows : 1;
            return std::int64_t(step) *
                   std::min(s.outStride[axis], s.inStride[0][axis] > 0 ? s.inStride[0][axis] : INT_MAX);
        };
        if (transposes && m_rows < 8)
            std::ranges::stable_sort(m_order, m_order + s.rank, std::greater(), reach);
    }

    void run() const {
        int tiles = 1;
        for (int axis = 0; axis < m_step.rank; ++axis)
            tiles *= m_counts[axis];
        shareRanges(tiles, m_rows * m_columns * m_step.linkCount + 32, [this](Range range, int) {
            int at[maxRank] = {};
            for (int place = m_step.rank - 1, rest = range.first; place >= 0; rest /= m_counts[m_order[place--]])
                at[m_order[place]] = rest % m_counts[m_order[place]];
            for (int tile = range.first; tile < range.end; ++tile) {
                runTile(at);
                for (int place = m_step.rank - 1; place >= 0 && ++at[m_order[place]] == m_counts[m_order[place]];)
                    at[m_order[place--]] = 0;
            }
        });
    }

private:
    [[nodiscard]] std::ptrdiff_t offsetOf(const int* strides, const int* at) const {
        std::ptrdiff_t offset = 0;
        for (int axis = 0; axis < m_step.rank; ++axis)
            offset += std::ptrdiff_t(strides[axis]) * at[axis] *
                      (axis == m_along    ? m_columns
                       : axis == m_across ? m_rows
                                          : 1);
        return offset;
    }

    [[nodiscard]] Strides stridesOf(const int* strides) const {
        return {m_across < 0 ? 0 : strides[m_across], strides[m_along]};
    }

    /// An input where it lies, or else a copy of it in `room`.
    [[nodiscard]] Rows read(int k, const int* at, const Tile& room) const {
        const std::ptrdiff_t offset = offsetOf(m_step.inStride[k], at);
        const Strides strides = stridesOf(m_step.inStride[k]);
        if (m_io.inBytes(k))
            copyStrided(reinterpret_cast<const std::uint8_t*>(m_io.in[k]) + offset, strides, room.out, {room.pitch, 1},
                        room.rows, room.columns);
        else if (strides.column <= 1)
            return {m_io.in[k] + offset, strides.row, strides.column == 0};
        else if (strides.row == 1 && room.rows >= 8)
            m_kernels.transpose({m_io.in[k] + offset, strides.column}, room);
        else
            copyStrided(m_io.in[k] + offset, strides, room.out, {room.pitch, 1}, room.rows, room.columns);
        return {room.out, room.pitch};
    }

    void runTile(const int* at) const {
        const StridedChain& s = m_step;
        const int columns = std::min(m_columns, s.extent[m_along] - at[m_along] * m_columns);
        const int rows = m_across < 0 ? 1 : std::min(m_rows, s.extent[m_across] - at[m_across] * m_rows);
        const std::ptrdiff_t offset = s.outOffset + offsetOf(s.outStride, at);
        const Strides strides = stridesOf(s.outStride);
        const bool direct = strides.column == 1 && !m_io.outBytes();
        alignas(64) float room[5][tileFloats];
        const Tile to =
            direct ? Tile{m_io.out + offset, strides.row, rows, columns} : Tile{room[4], columns, rows, columns};
        Rows in[4];
        for (int k = 0; k < s.inputCount; ++k)
            in[k] = read(k, at, k == 0 && s.linkCount == 1 ? to : Tile{room[k], columns, rows, columns});
        Rows result;
        for (const ChainLink& link : std::span(s.links, s.linkCount)) {
            Rows operands[3];
            for (int k = 0; k < 3; ++k)
                operands[k] = link.source[k] == ChainPrevious ? result
                              : link.source[k] == ChainScalar ? Rows{&link.scalar[k], 0, true}
                                                              : in[link.source[k]];
            result = operands[0];
            if (link.combine != TakeFirst || result.repeats) {
                m_kernels.combine(link.combine, operands, to);
                result = {to.out, to.pitch};
            }
            if (link.activation.function != FnIdentity) {
                m_kernels.activate(link.activation, result, to);
                result = {to.out, to.pitch};
            }
        }
        if (m_io.outBytes())
            copyStrided(result.x, {result.pitch, 1}, reinterpret_cast<std::uint8_t*>(m_io.out) + offset, strides, rows,
                        columns);
        else if (!direct)
            copyStrided(result.x, {result.pitch, 1}, m_io.out + offset, strides, rows, columns);
        else if (result.x != to.out)
            m_kernels.activate({}, result, to);
    }

    const StridedChain& m_step;
    const HostOperands& m_io;
    const ElementKernels& m_kernels = elementKernels();
    int m_along;
    int m_across; ///< Negative if there is only one axis.
    int m_rows;
    int m_columns;
    int m_order[maxRank];  ///< The axes, from the one along which tiles follow most slowly.
    int m_counts[maxRank]; ///< Of tiles along each axis.
};

template <class T> [[gnu::always_inline]] inline void interleave(const void* planes, int stride, void* out, int count) {
    const auto* from = static_cast<const T*>(planes);
    auto* to = static_cast<T*>(out);
#pragma omp simd
    for (std::ptrdiff_t i = 0; i < count; ++i) {
        to[3 * i] = from[i];
        to[3 * i + 1] = from[i + stride];
        to[3 * i + 2] = from[i + stride + stride];
    }
}

VECTOR_CLONES void interleaveRun(const char* planes, int stride, char* out, int count, bool bytes) {
    if (bytes)
        interleave<std::uint8_t>(planes, stride, out, count);
    else
        interleave<float>(planes, stride, out, count);
}

/// Takes the map that makes colour images channels-last, with which most networks begin.
bool interleavesColours(const MapStep& s, const HostOperands& io, int items) {
    const int cells = s.rank > 1 ? s.extent[s.rank - 2] : 0;
    const int* from = s.inStride[0];
    if (s.combine != TakeFirst || s.activation.function != FnIdentity || io.inBytes(0) != io.outBytes() || cells == 0 ||
        s.rank > 3 || s.extent[s.rank - 1] != 3 || s.outStride[s.rank - 1] != 1 || s.outStride[s.rank - 2] != 3 ||
        from[s.rank - 2] != 1)
        return false;
    const std::ptrdiff_t size = io.outBytes() ? 1 : sizeof(float);
    shareRanges(items / 3, 3, [&](Range range, int) {
        for (int cell = range.first, count = 0; cell < range.end; cell += count) {
            const int image = cell / cells;
            const int first = cell % cells;
            count = std::min(range.end - cell, cells - first);
            interleaveRun(reinterpret_cast<const char*>(io.in[0]) + (image * from[0] + first) * size, from[s.rank - 1],
                          reinterpret_cast<char*>(io.out) + (s.outOffset + image * s.outStride[0] + 3 * first) * size,
                          count, io.outBytes());
        }
    });
    return true;
}

constexpr int linesTogether = 32;

/// Along the last axis, some lines at a time are transposed, so that a vector holds one place of each.
void interpolateLines(const InterpolateStep& s, const HostOperands& io, int lines) {
    const ElementKernels& kernels = elementKernels();
    shareRanges(divideUp(lines, linesTogether), std::int64_t(linesTogether) * (s.inLength + s.outLength),
                [&](Range groups, int member) {
                    float* columns = io.scratch + std::ptrdiff_t(member) * linesTogether * s.inLength;
                    for (int group = groups.first; group < groups.end; ++group) {
                        const std::ptrdiff_t line = std::ptrdiff_t(group) * linesTogether;
                        const int count = std::min(linesTogether, int(lines - line));
                        kernels.transpose({io.in[0] + line * s.inLength, s.inLength},
                                          {columns, linesTogether, s.inLength, count});
                        constexpr int places = 64;
                        for (int first = 0; first < s.outLength; first += places) {
                            alignas(64) float blended[places * linesTogether];
                            const Tile to{io.out + line * s.outLength + first, s.outLength, count,
                                          std::min(places, s.outLength - first)};
                            kernels.blendRows({columns, linesTogether}, io.table + first * s.taps,
                                              io.in[1] + first * s.taps, s.taps,
                                              {blended, linesTogether, to.columns, count});
                            kernels.transpose({blended, linesTogether}, to);
                        }
                    }
                });
}

} // namespace

std::size_t interpolationScratchFloats(const InterpolateStep& s, int items) {
    return s.inner == 1 && items / s.outLength >= 8 ? std::size_t(omp_get_max_threads()) * linesTogether * s.inLength
                                                    : 0;
}

void runStep(const MapStep& s, const HostOperands& io, int items) {
    if (interleavesColours(s, io, items))
        return;
    StridedChain chain{{.rank = s.rank, .inputCount = s.inputCount, .linkCount = 1}, {}, s.outOffset};
    chain.links[0] = {s.combine, s.activation, {0, std::min(1, s.inputCount - 1), s.inputCount - 1}};
    std::ranges::copy(s.extent, chain.extent);
    std::ranges::copy(s.outStride, chain.outStride);
    for (int k = 0; k < s.inputCount; ++k)
        std::ranges::copy(s.inStride[k], chain.inStride[k]);
    TiledMap(chain, io).run();
}

void runStep(const ChainStep& s, const HostOperands& io, int /*items*/) {
    StridedChain chain{s, {}, 0};
    for (int axis = s.rank - 1, stride = 1; axis >= 0; stride *= s.extent[axis--])
        chain.outStride[axis] = stride;
    TiledMap(chain, io).run();
}

void runStep(const GatherStep& s, const HostOperands& io, int items) {
    // The last axes make one run, as far as they are taken in order.
    int last = s.rank - 1;
    int length = 1;
    int start = 0;
    for (; last > 0 && length < tileFloats && (s.outPitch == 0 || last == s.rank - 1); length *= s.extent[last--]) {
        const std::span offsets(io.table + s.tableStart[last], s.extent[last]);
        if (offsets[0] < 0 ||
            std::ranges::adjacent_find(offsets, [&](int a, int b) { return b != a + length; }) != offsets.end())
            break;
        start += offsets[0];
    }
    const int row = s.extent[s.rank - 1];
    const std::ptrdiff_t pitch = s.outPitch != 0 && last < s.rank - 1 ? s.outPitch : length;
    const ElementKernels& kernels = elementKernels();
    shareRanges(items / length, length + 2, [&](Range runs, int) {
        for (int run = runs.first, count = 0; run < runs.end; run += count) {
            const int first = run % s.extent[last];
            count = std::min(runs.end - run, s.extent[last] - first);
            int from = start;
            bool outside = false;
            for (int axis = last - 1, rest = run / s.extent[last]; axis >= 0; rest /= s.extent[axis--]) {
                const int offset = io.table[s.tableStart[axis] + rest % s.extent[axis]];
                from += offset;
                outside = outside || offset < 0;
            }
            const std::ptrdiff_t item = std::ptrdiff_t(run) * length;
            const Tile to{io.out + (s.outPitch != 0 ? item / row * s.outPitch + item % row : item), pitch, count,
                          length};
            const Rows fill{&s.fill, 0, true};
            if (outside)
                kernels.combine(TakeFirst, &fill, to);
            else
                kernels.gatherRows(io.in[0] + from, io.table + s.tableStart[last] + first, &s.fill, to);
        }
    });
}

void runStep(const InterpolateStep& s, const HostOperands& io, int items) {
    if (interpolationScratchFloats(s, items) > 0)
        return interpolateLines(s, io, items / s.outLength);
    const ElementKernels& kernels = elementKernels();
    shareRanges(items / s.inner, std::int64_t(s.inner + 4) * s.taps, [&](Range rows, int) {
        for (int row = rows.first, count = 0; row < rows.end; row += count) {
            const int first = row % s.outLength;
            count = std::min(rows.end - row, s.outLength - first);
            kernels.blendRows({io.in[0] + std::ptrdiff_t(row / s.outLength) * s.inLength * s.inner, s.inner},
                              io.table + first * s.taps, io.in[1] + first * s.taps, s.taps,
                              {io.out + std::ptrdiff_t(row) * s.inner, s.inner, count, s.inner});
        }
    });
}

} // namespace lamina::cpu
