#include "kernels/common/net/indexed_items.h"
#include "kernels/cpu/net/maps.h"
#include "kernels/cpu/net/team.h"
#include "kernels/cpu/net/vector/elements.h"

namespace lamina::cpu {
namespace {

constexpr int samplesTogether = 16;

/// The input cells that one output cell reads, without those that lie outside.
struct CellTaps {
    int count;
    int offsets[64];
    float weights[64];
};

[[gnu::flatten]] void findCellTaps(const net::SampleStep& s, const float* place, CellTaps& taps) {
    const net::SampleTaps single{1, {0}, {1}};
    const net::SampleTaps x = net::tapsAlong(s, 2, place[0]);
    const net::SampleTaps y = s.axes > 1 ? net::tapsAlong(s, 1, place[1]) : single;
    const net::SampleTaps z = s.axes > 2 ? net::tapsAlong(s, 0, place[2]) : single;
    int count = 0;
    for (int d = 0; d < z.count; ++d) {
        for (int h = 0; h < y.count; ++h) {
            for (int w = 0; w < x.count; ++w) {
                taps.offsets[count] = z.offset[d] + y.offset[h] + x.offset[w];
                taps.weights[count] = z.weight[d] * y.weight[h] * x.weight[w];
                count += (z.offset[d] | y.offset[h] | x.offset[w]) >= 0;
            }
        }
    }
    taps.count = count;
}

/// The tile has a row for each channel, and a column for each of the cells.
void sampleCells(const float* x, std::ptrdiff_t channelStride, const CellTaps* cells, const Tile& to) {
    const ElementKernels& kernels = elementKernels();
    constexpr int channelsTogether = 64;
    for (int first = 0; channelStride == 1 && first < to.rows; first += channelsTogether) {
        float sums[samplesTogether][channelsTogether];
        const int count = std::min(channelsTogether, to.rows - first);
        for (int i = 0; i < to.columns; ++i)
            kernels.blendRows({x + first, 1}, cells[i].offsets, cells[i].weights, cells[i].count,
                              {sums[i], 0, 1, count});
        kernels.transpose({sums[0], channelsTogether}, {to.out + first * to.pitch, to.pitch, count, to.columns});
    }
    for (int channel = 0; channelStride != 1 && channel < to.rows; ++channel, x += channelStride) {
        for (int i = 0; i < to.columns; ++i) {
            float sum = 0;
            for (int tap = 0; tap < cells[i].count; ++tap)
                sum += cells[i].weights[tap] * x[cells[i].offsets[tap]];
            to.out[channel * to.pitch + i] = sum;
        }
    }
}

} // namespace

void runStep(const net::SampleStep& s, const HostOperands& io, int items) {
    const int images = items / s.cells / divideUp(s.channels, net::SampledChannels);
    const int groups = divideUp(s.cells, samplesTogether);
    shareRanges(images * groups, std::int64_t(samplesTogether) * (4 * s.channels + 100), [&](Range range, int) {
        for (int group = range.first; group < range.end; ++group) {
            const std::ptrdiff_t image = group / groups;
            const int first = group % groups * samplesTogether;
            const int count = std::min(samplesTogether, s.cells - first);
            CellTaps cells[samplesTogether];
            for (int i = 0; i < count; ++i)
                findCellTaps(s, io.in[1] + (image * s.cells + first + i) * s.axes, cells[i]);
            sampleCells(io.in[0] + image * s.imageStride, s.channelStride, cells,
                        {io.out + image * s.channels * s.cells + first, s.cells, s.channels, count});
        }
    });
}

} // namespace lamina::cpu
