#include "kernels/cpu/net/attention.h"

#include "kernels/cpu/net/panels.h"

#include <omp.h>

#include <algorithm>
#include <utility>

namespace lamina::cpu {
namespace {

constexpr int queriesTogether = 64;

std::ptrdiff_t roomyPitch(int count) {
    return count / 16 * 16 + 16;
}

/// Where one thread's keys, values, scores and gathered rows lie in its part of the scratch. The keys come first.
struct AttentionRoom {
    explicit AttentionRoom(const net::AttentionStep& s)
        : values(s.depth * roomyPitch(s.keys)), scores(values + s.keys * roomyPitch(s.valueDepth)),
          rows(scores + queriesTogether * roomyPitch(s.keys)),
          floats(rows +
                 (s.listsRows ? std::max(s.keys, queriesTogether) * roomyPitch(std::max(s.depth, s.valueDepth)) : 0)) {}

    std::ptrdiff_t values;
    std::ptrdiff_t scores;
    std::ptrdiff_t rows;
    std::ptrdiff_t floats;
};

/// The matrix that each thread has packed last.
class PackedMatrices {
public:
    /// Whether the thread must pack this one.
    bool changesTo(int member, int matrix) { return std::exchange(m_held[member].matrix, matrix) != matrix; }

private:
    struct alignas(64) Held {
        int matrix = -1;
    };
    std::vector<Held> m_held = std::vector<Held>(teamSize());
};

/// The columns of a MatMulStep's right-hand matrix that are packed at once.
int columnsTogether(const net::MatMulStep& s) {
    return std::min(s.columns, std::max(64, 64 * 1024 / s.depth / 64 * 64));
}

} // namespace

std::size_t productScratchFloats(const net::AttentionStep& s) {
    return omp_get_max_threads() * AttentionRoom(s).floats;
}

std::size_t productScratchFloats(const net::MatMulStep& s) {
    return omp_get_max_threads() * s.depth * roomyPitch(columnsTogether(s));
}

void runStep(const net::AttentionStep& s, const HostOperands& io, int /*items*/) {
    const ElementKernels& kernels = elementKernels();
    const int blocks = divideUp(s.queries, queriesTogether);
    const std::ptrdiff_t pitch = roomyPitch(s.keys);
    const AttentionRoom room(s);
    const Panels keys(s.keys);
    const Panels values(s.valueDepth);
    PackedMatrices packed;
    share(s.batch * blocks, [&](int task, int member) {
        float* own = io.scratch + member * room.floats;
        const net::AttentionPlaces& at = reinterpret_cast<const net::AttentionPlaces*>(io.table)[task / blocks];
        const auto listOf = [&](int operand) {
            return io.table + io.table[s.batch * int(sizeof at / sizeof(int)) + task / blocks * 4 + operand];
        };
        // Where they lie, or a copy of those that are listed.
        const auto rowsOf = [&](int input, int start, std::ptrdiff_t rowPitch, Range rows, int depth) -> Rows {
            if (!s.listsRows)
                return {io.in[input] + start + rows.first * rowPitch, rowPitch};
            kernels.gatherRows(io.in[input] + start, listOf(input) + rows.first, nullptr,
                               {own + room.rows, depth, rows.size(), depth});
            return {own + room.rows, depth};
        };
        if (packed.changesTo(member, task / blocks)) {
            const Rows k = rowsOf(1, at.key, s.keyPitch, {0, s.keys}, s.depth);
            keys.pack(k.x, s.depth, 1, k.pitch, own);
            const Rows v = rowsOf(2, at.value, s.valuePitch, {0, s.keys}, s.valueDepth);
            values.pack(v.x, s.keys, v.pitch, 1, own + room.values);
        }
        const Range queries = Range{0, s.queries}.part(task % blocks, blocks);
        const std::ptrdiff_t first = queries.first;
        const Tile scores{own + room.scores, pitch, queries.size(), s.keys};
        keys.multiply(rowsOf(0, at.query, s.queryPitch, queries, s.depth), scores.rows, s.depth, own,
                      {scores.out, pitch});
        float shares[queriesTogether];
        const Rows bias{s.hasBias ? io.in[3] + at.bias + first * s.biasPitch : nullptr, s.biasPitch};
        kernels.exponentiateRows({{scores.out, pitch}, s.scale, bias, bool(s.zeroIfMasked)}, scores, shares);
        const Tile sums = s.listsRows
                              ? Tile{own + room.rows, s.valueDepth, scores.rows, s.valueDepth}
                              : Tile{io.out + at.out + first * s.outPitch, s.outPitch, scores.rows, s.valueDepth};
        values.multiply({scores.out, pitch}, sums.rows, s.keys, own + room.values, {sums.out, sums.pitch});
        const Rows factors[3] = {{sums.out, sums.pitch}, {shares, 1, true}};
        if (s.listsRows)
            kernels.scatterRows(factors[0], shares, listOf(3) + first, {io.out + at.out, 0, sums.rows, sums.columns});
        else
            kernels.combine(net::CombineMul, factors, sums);
    });
}

void runStep(const net::MatMulStep& s, const HostOperands& io, int /*items*/) {
    const int width = columnsTogether(s);
    const int slabs = divideUp(s.columns, width);
    const int blocks = divideUp(s.rows, 96);
    const std::int64_t work = std::int64_t(s.rows / blocks + 8) * s.depth * width / 8;
    PackedMatrices packed;
    shareRanges(s.batch * slabs * blocks, work + 64, [&](Range tasks, int member) {
        float* own = io.scratch + member * (s.depth * roomyPitch(width));
        for (int task = tasks.first; task < tasks.end; ++task) {
            const std::ptrdiff_t matrix = task / blocks / slabs;
            const int column = task / blocks % slabs * width;
            const Panels panels(std::min(width, s.columns - column));
            if (packed.changesTo(member, task / blocks))
                panels.pack(io.in[1] + matrix * s.depth * s.columns + column, s.depth, s.columns, 1, own);
            const Range rows = Range{0, s.rows}.part(task % blocks, blocks);
            const std::ptrdiff_t row = matrix * s.rows + rows.first;
            panels.multiply({io.in[0] + row * s.depth, s.depth}, rows.size(), s.depth, own,
                            {io.out + row * s.columns + column, s.columns});
        }
    });
}

} // namespace lamina::cpu
