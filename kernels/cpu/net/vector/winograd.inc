// The transforms of Winograd's minimal filtering, F(2 × 2, 3 × 3) and F(4 × 4, 3 × 3), each a pass down the columns and
// one along the rows.

HWY_INLINE void spread(Floats (&d)[4]) {
    const Floats d1 = d[1];
    d[0] = d[0] - d[2];
    d[3] = d[3] - d1;
    d[1] = d[2] + d1;
    d[2] = d[2] - d1;
}

HWY_INLINE void spread(Floats (&d)[6]) {
    constexpr float a = nearPoint * nearPoint;
    constexpr float b = farPoint * farPoint;
    const Floats evenNear = hn::NegMulAdd(splat(b), d[2], d[4]);
    const Floats oddNear = hn::NegMulAdd(splat(b), d[1], d[3]);
    const Floats evenFar = hn::NegMulAdd(splat(a), d[2], d[4]);
    const Floats oddFar = hn::NegMulAdd(splat(a), d[1], d[3]);
    d[0] = hn::MulAdd(splat(a * b), d[0], hn::NegMulAdd(splat(a + b), d[2], d[4]));
    d[5] = hn::MulAdd(splat(a * b), d[1], hn::NegMulAdd(splat(a + b), d[3], d[5]));
    d[1] = hn::MulAdd(splat(nearPoint), oddNear, evenNear);
    d[2] = hn::NegMulAdd(splat(nearPoint), oddNear, evenNear);
    d[3] = hn::MulAdd(splat(farPoint), oddFar, evenFar);
    d[4] = hn::NegMulAdd(splat(farPoint), oddFar, evenFar);
}

/// The outputs take the first places.
HWY_INLINE void collect(Floats (&m)[4]) {
    m[0] = m[0] + m[1] + m[2];
    m[1] = m[1] - m[2] + m[3];
}

HWY_INLINE void collect(Floats (&m)[6]) {
    constexpr float a = nearPoint;
    constexpr float b = farPoint;
    const Floats evenNear = m[1] + m[2];
    const Floats oddNear = m[1] - m[2];
    const Floats evenFar = m[3] + m[4];
    const Floats oddFar = m[3] - m[4];
    m[0] = m[0] + evenNear + evenFar;
    m[1] = hn::MulAdd(splat(a), oddNear, splat(b) * oddFar);
    m[2] = hn::MulAdd(splat(a * a), evenNear, splat(b * b) * evenFar);
    m[3] = hn::MulAdd(splat(a * a * a), oddNear, hn::MulAdd(splat(b * b * b), oddFar, m[5]));
}

template <int Side> void spreadTile(const Tiling& t, const float* x, int tile, float* positions, std::ptrdiff_t stride) {
    constexpr int span = Side + 2;
    const PitchedGeometry& g = t.geometry;
    const std::ptrdiff_t image = tile / t.across / t.down;
    const int top = t.originOf(1, tile / t.across % t.down) - g.window.padBefore[1];
    const int left = t.originOf(2, tile % t.across) - g.window.padBefore[2];
    const float* cells[span][span];
    for (int i = 0, y = top; i < span; ++i, y += g.window.dilation[1])
        for (int j = 0, at = left; j < span; ++j, at += g.window.dilation[2])
            cells[i][j] = y >= 0 && y < g.inExtent[1] && at >= 0 && at < g.inExtent[2]
                              ? x + ((image * g.inExtent[1] + y) * g.inExtent[2] + at) * g.inPitch
                              : t.zeros;
    for (int c = 0; c < g.inChannels; c += lanes) {
        Floats columns[span][span];
        for (int j = 0; j < span; ++j) {
            UNROLLED for (int i = 0; i < span; ++i) columns[j][i] = load(cells[i][j] + c);
            spread(columns[j]);
        }
        float* to = positions + c;
        for (int i = 0; i < span; ++i) {
            Floats row[span];
            UNROLLED for (int j = 0; j < span; ++j) row[j] = columns[j][i];
            spread(row);
            UNROLLED for (int j = 0; j < span; ++j, to += stride) store(row[j], to);
        }
    }
}

template <int Side>
void collectTile(const Tiling& t, const float* positions, std::ptrdiff_t stride, int tile, const Destination& whole) {
    constexpr int span = Side + 2;
    const PitchedGeometry& g = t.geometry;
    const std::ptrdiff_t image = tile / t.across / t.down;
    const int top = t.originOf(1, tile / t.across % t.down);
    const int left = t.originOf(2, tile % t.across);
    const auto countFrom = [&](int axis, int first) {
        int count = 0;
        while (count < Side && first + count * g.window.dilation[axis] < g.outExtent[axis])
            ++count;
        return count;
    };
    const int rows = countFrom(1, top);
    const int cells = countFrom(2, left);
    const int channels = g.outChannels;
    const Destination corner = whole.at((image * g.outExtent[1] + top) * g.outExtent[2] + left, 0);
    const auto rowOf = [&](int i) {
        Destination to = corner.at(std::ptrdiff_t(i) * g.window.dilation[1] * g.outExtent[2], 0);
        to.pitch *= g.window.dilation[2];
        to.residualPitch *= g.window.dilation[2];
        return to;
    };
    Destination lines[Side];
    for (int i = 0; i < rows; ++i)
        lines[i] = rowOf(i);
    for (int c = 0; c < channels; c += lanes) {
        Floats columns[span][span];
        for (int j = 0; j < span; ++j) {
            UNROLLED for (int i = 0; i < span; ++i) columns[j][i] = load(positions + (i * span + j) * stride + c);
            collect(columns[j]);
        }
        for (int i = 0; i < rows; ++i) {
            Floats row[span];
            UNROLLED for (int j = 0; j < span; ++j) row[j] = columns[j][i];
            collect(row);
            const Destination to = lines[i];
            UNROLLED for (int j = 0; j < Side; ++j) {
                if (j == cells)
                    break;
                Floats y = row[j] + load(to.bias + c);
                if (to.residual)
                    y += load(to.residual + j * to.residualPitch + c);
                store(clamp(y, splat(to.low), splat(to.high)), to.out + j * to.pitch + c, channels - c);
            }
        }
    }
    for (int i = 0; i < rows; ++i)
        lines[i].activate(cells, channels);
}

void transformInput(const Tiling& t, const float* x, int tile, float* positions, std::ptrdiff_t stride) {
    (t.side == 2 ? spreadTile<2> : spreadTile<4>)(t, x, tile, positions, stride);
}

void transformOutput(const Tiling& t, const float* positions, std::ptrdiff_t stride, int tile, const Destination& to) {
    (t.side == 2 ? collectTile<2> : collectTile<4>)(t, positions, stride, tile, to);
}
