// Sliding windows.

constexpr int cellsTogether = 8;

using CellSums = Floats[cellsTogether];

/// Adds one row of a filter to the sums of neighbouring cells, for one vector of channels. Each input is loaded once,
/// for all the windows that it is in. `inside` has a bit for each column that is not padding.
template <int Size, int Stride, bool AtEdge>
HWY_INLINE void addFilterRow(const float* x, std::ptrdiff_t step, unsigned inside, const float* filter,
                             CellSums& sums) {
    Floats w[Size];
    UNROLLED for (int j = 0; j < Size; ++j) w[j] = load(filter + j * lanes);
    UNROLLED for (int column = 0; column < (cellsTogether - 1) * Stride + Size; ++column, advance(x, step)) {
        if (AtEdge && HWY_UNLIKELY((inside >> column & 1) == 0))
            continue;
        const Floats value = load(x);
        UNROLLED for (int j = 0; j < Size; ++j) {
            const int cell = (column - j) / Stride;
            if (column >= j && (column - j) % Stride == 0 && cell < cellsTogether)
                sums[cell] = hn::MulAdd(value, w[j], sums[cell]);
        }
    }
}

/// The same for any window.
HWY_INLINE void addAnyFilterRow(const PitchedGeometry& g, const float* x, int left, const float* filter, CellSums& sums) {
    for (int j = 0; j < g.window.size[2]; ++j) {
        const Floats w = load(filter + j * lanes);
        UNROLLED for (int cell = 0; cell < cellsTogether; ++cell) {
            const std::ptrdiff_t column = j * g.window.dilation[2] + cell * g.window.stride[2];
            if (unsigned(left + column) < unsigned(g.inExtent[2]))
                sums[cell] = hn::MulAdd(load(x + column * g.inPitch), w, sums[cell]);
        }
    }
}

/// Some cells of a row, and the part of their windows that is not padding.
struct CellGroup {
    Destination to;
    int cells;
    int left;
    std::ptrdiff_t step; ///< From one column of the input to the next.
    unsigned inside;
    const float* const* rows;
    int rowCount;
    const float* filters;
};

/// A size of zero stands for any window.
template <int Size, int Stride, bool AtEdge> HWY_NOINLINE void depthwiseCells(const PitchedGeometry& g, CellGroup group) {
    const int channels = g.inChannels;
    const int width = Size > 0 ? Size : g.window.size[2];
    const std::ptrdiff_t filterFloats = std::ptrdiff_t(g.window.size[1]) * width * lanes;
    const std::ptrdiff_t start = group.left * g.inPitch;
    const Destination to = group.to;
    for (int c = 0; c < channels; c += lanes, group.filters += filterFloats) {
        CellSums sums;
        UNROLLED for (Floats& sum : sums) sum = load(to.bias + c);
        for (int i = 0; i < group.rowCount; ++i) {
            const float* x = group.rows[i] + start + c;
            if constexpr (Size == 0)
                addAnyFilterRow(g, x, group.left, group.filters + i * width * lanes, sums);
            else
                addFilterRow<Size, Stride, AtEdge>(x, group.step, group.inside, group.filters + i * width * lanes, sums);
        }
        if (to.residual) {
            const float* residual = to.residual + c;
            UNROLLED for (int cell = 0; cell < cellsTogether; ++cell, advance(residual, to.residualPitch)) {
                if (!AtEdge || cell < group.cells)
                    sums[cell] += load(residual);
            }
        }
        float* out = to.out + c;
        UNROLLED for (int cell = 0; cell < cellsTogether; ++cell, advance(out, to.pitch)) {
            if (!AtEdge || HWY_LIKELY(cell < group.cells))
                store(clamp(sums[cell], splat(to.low), splat(to.high)), out, AtEdge ? channels - c : lanes);
        }
    }
    to.activate(group.cells, channels);
}

/// With a dilation, cells that lie so far apart share their inputs as neighbours otherwise do.
template <int Size, int Stride>
void depthwiseGroups(const PitchedGeometry& g, const float* const* rows, const float* filters, const Destination& to) {
    constexpr int span = (cellsTogether - 1) * Stride + Size;
    const int apart = Size > 0 ? g.window.dilation[2] : 1;
    const auto countTo = [apart](int distance) { return apart == 1 ? distance : (distance + apart - 1) / apart; };
    const float* const* end = rows + g.window.size[1];
    CellGroup group{.step = apart * g.inPitch, .rows = std::find_if(rows, end, std::identity())};
    group.rowCount = int(std::find(group.rows, end, nullptr) - group.rows);
    group.filters = filters + (group.rows - rows) * g.window.size[2] * lanes;
    for (int phase = 0; phase < apart; ++phase) {
        for (int first = phase; first < g.outExtent[2]; first += apart * cellsTogether) {
            group.to = to.at(first, 0);
            group.to.pitch *= apart;
            group.to.residualPitch *= apart;
            group.cells = std::min(cellsTogether, countTo(g.outExtent[2] - first));
            group.left = first * g.window.stride[2] - g.window.padBefore[2];
            group.inside = (1u << std::clamp(countTo(g.inExtent[2] - group.left), 0, span)) -
                           (1u << std::clamp(countTo(-group.left), 0, span));
            if (Size > 0 && group.inside == (1u << span) - 1 && group.cells == cellsTogether && g.inChannels % lanes == 0)
                depthwiseCells<Size, Stride, Size == 0>(g, group);
            else
                depthwiseCells<Size, Stride, true>(g, group);
        }
    }
}

void depthwiseRow(const PitchedGeometry& g, const float* const* rows, const float* filters, const Destination& to) {
    const auto is = [&w = g.window](int size, int stride) {
        return w.size[2] == size && w.stride[2] == stride && lanes > 1;
    };
    const auto kernel = is(3, 1)   ? depthwiseGroups<3, 1>
                        : is(3, 2) ? depthwiseGroups<3, 2>
                        : is(5, 1) ? depthwiseGroups<5, 1>
                        : is(5, 2) ? depthwiseGroups<5, 2>
                        : is(7, 1) ? depthwiseGroups<7, 1>
                        : is(7, 2) ? depthwiseGroups<7, 2>
                                   : depthwiseGroups<0, 0>;
    kernel(g, rows, filters, to);
}

void maximumRow(const net::Geometry& g, const float* const* rows, const Destination& to) {
    const int channels = g.inChannels;
    for (int cell = 0; cell < g.outExtent[2]; ++cell) {
        const int left = cell * g.window.stride[2] - g.window.padBefore[2];
        const int first = std::max(left, 0) * channels;
        const int end = std::min(left + g.window.size[2], g.inExtent[2]) * channels;
        float* out = to.out + cell * to.pitch;
        for (int c = 0; c < channels; c += lanes) {
            Floats largest = splat(-INFINITY);
            for (int i = 0; i < g.window.size[1]; ++i) {
                Floats inRow = splat(-INFINITY);
                for (int at = first; rows[i] && at < end; at += channels)
                    inRow = hn::Max(load(rows[i] + at + c), inRow);
                largest = hn::Max(inRow, largest);
            }
            store(largest, out + c, channels - c);
        }
    }
}
