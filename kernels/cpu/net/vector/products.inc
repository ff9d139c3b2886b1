// Matrix products. A tile's sums stay in registers: AVX-512 has 32 of them, and AVX2 16.

constexpr int widestPanel = lanes == 16 ? 4 : lanes > 1 ? 2 : 1;
constexpr int mostVectors = widestPanel == 2 ? 3 : widestPanel;
constexpr int tallestTile = lanes > 1 ? 8 : 2;

constexpr int tileRows(int vectors) {
    return std::min(tallestTile, (lanes == 16 ? 24 : 12) / vectors);
}

/// Adds both products of each lane's pair of bf16. Only AVX512-BF16 makes that worth while. The other form gives the
/// same sums, so that any processor can test what uses it.
HWY_INLINE Floats addPairs(Floats x, Floats w, Floats sum) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(w.raw));
    return sum;
#else
    const hn::RebindToUnsigned<Tag> bits;
    const Floats upper = hn::BitCast(tag, hn::Set(bits, 0xffff0000));
    sum = hn::MulAdd(hn::And(x, upper), hn::And(w, upper), sum);
    return hn::MulAdd(hn::BitCast(tag, hn::ShiftLeft<16>(hn::BitCast(bits, x))),
                      hn::BitCast(tag, hn::ShiftLeft<16>(hn::BitCast(bits, w))), sum);
#endif
}

/// Finds where a run of each of a tile's rows starts. False if all hold only zeros.
template <int Height> HWY_INLINE bool findRun(const PanelProduct& p, int row, int run, const float* (&left)[Height]) {
    if (!p.starts) {
        UNROLLED for (int r = 0; r < Height; ++r) left[r] = p.left + run * p.runPitch + (row + r) * p.pitch;
        return true;
    }
    const float* const* starts = p.starts + run * p.rows + row;
    UNROLLED for (int r = 0; r < Height; ++r) left[r] = starts[r] + p.shift;
    UNROLLED for (int r = 0; r < Height; ++r) {
        if (HWY_LIKELY(starts[r] != p.left))
            return true;
    }
    return false;
}

/// `count` tiles from `row` on. Each term also fetches from `ahead`, which moves on by `pace` bytes.
template <int Height, int Vectors, bool InPairs>
void multiplyTiles(const PanelProduct& p, int row, int count, const char* ahead, std::ptrdiff_t pace) {
    const Destination& to = p.to;
    const std::ptrdiff_t length = p.depth / p.runs;
    const int last = p.columns - (Vectors - 1) * lanes;
    for (; count > 0; --count, row += Height) {
        Floats sums[Height][Vectors];
        UNROLLED for (int v = 0; v < Vectors; ++v) {
            const Floats bias = to.bias ? load(to.bias + v * lanes) : hn::Zero(tag);
            UNROLLED for (int r = 0; r < Height; ++r) sums[r][v] = bias;
        }
        UNROLLED for (int r = 0; r < Height; ++r) {
            UNROLLED for (int v = 0; v < Vectors * lanes; v += 16) {
                __builtin_prefetch(to.out + (row + r) * to.pitch + v, 1, 3);
                if (to.residual)
                    __builtin_prefetch(to.residual + (row + r) * to.residualPitch + v, 0, 3);
            }
        }
        for (int run = 0; run < p.runs; ++run) {
            const float* left[Height];
            if (!findRun(p, row, run, left))
                continue;
            const float* weights = p.panel + run * length * Vectors * lanes;
            std::ptrdiff_t term = 0;
            do {
                __builtin_prefetch(ahead, 0, 2);
                Floats w[Vectors];
                UNROLLED for (int v = 0; v < Vectors; ++v) w[v] = load(weights + v * lanes);
                UNROLLED for (int r = 0; r < Height; ++r) {
                    const Floats x = splat(left[r][term]);
                    UNROLLED for (int v = 0; v < Vectors; ++v) sums[r][v] =
                        InPairs ? addPairs(x, w[v], sums[r][v]) : hn::MulAdd(x, w[v], sums[r][v]);
                }
                weights += Vectors * lanes;
                ahead += pace;
            } while (++term != length);
        }
        if (to.residual) {
            const float* residual = to.residual + row * to.residualPitch;
            UNROLLED for (int r = 0; r < Height; ++r, residual += to.residualPitch) {
                UNROLLED for (int v = 0; v < Vectors; ++v) sums[r][v] += load(residual + v * lanes);
            }
        }
        const Floats low = splat(to.low);
        const Floats high = splat(to.high);
        const std::ptrdiff_t pitch = to.pitch;
        float* out = to.out + row * pitch;
        UNROLLED for (int r = 0; r < Height; ++r, out += pitch) {
            UNROLLED for (int v = 0; v < Vectors; ++v)
                store(clamp(sums[r][v], low, high), out + v * lanes, v + 1 < Vectors ? lanes : last);
        }
    }
}

constexpr int tileRows(int vectors, bool inPairs) {
    return inPairs && lanes < 16 ? 2 : tileRows(vectors);
}

template <bool InPairs, int... Index> constexpr auto tileKernels(std::integer_sequence<int, Index...>) {
    return std::array{multiplyTiles<std::min(Index % tallestTile + 1, tileRows(Index / tallestTile + 1, InPairs)),
                                    Index / tallestTile + 1, InPairs>...};
}

void multiply(const PanelProduct& p) {
    constexpr auto shapes = std::make_integer_sequence<int, mostVectors * tallestTile>();
    static constexpr std::array kernels{tileKernels<false>(shapes), tileKernels<true>(shapes)};
    const int vectors = (p.columns + lanes - 1) / lanes;
    // Tiles differ by a row at most, since one of few rows would wait on its sums.
    const int tiles = (p.rows - 1) / tileRows(vectors, p.inPairs) + 1;
    const int rows = p.rows / tiles;
    const int taller = p.rows % tiles;
    const int pace = int(std::min<std::ptrdiff_t>(64, p.aheadFloats * 4 / (std::ptrdiff_t(tiles) * p.depth) + 1));
    const char* ahead = reinterpret_cast<const char*>(p.ahead);
    const auto* kernel = &kernels[p.inPairs][(vectors - 1) * tallestTile + rows - 1];
    if (taller > 0)
        kernel[1](p, 0, taller, ahead, pace);
    kernel[0](p, taller * (rows + 1), tiles - taller, ahead + std::ptrdiff_t(taller) * p.depth * pace, pace);
    p.to.activate(p.rows, p.columns);
}

/// Several rows at once, since one stream alone does not keep the memory busy.
template <int Count> void dotSome(const float* x, const float* weights, std::ptrdiff_t depth, float* sums) {
    Floats parts[Count];
    UNROLLED for (int r = 0; r < Count; ++r) parts[r] = hn::Zero(tag);
    int k = 0;
    for (; k + lanes <= depth; k += lanes) {
        UNROLLED for (int r = 0; r < Count; ++r) parts[r] =
            hn::MulAdd(load(x + k), load(weights + r * depth + k), parts[r]);
    }
    UNROLLED for (int r = 0; r < Count; ++r) {
        sums[r] = total(parts[r]);
        for (int rest = k; rest < depth; ++rest)
            sums[r] += x[rest] * weights[r * depth + rest];
    }
}

void dotRows(const float* x, const float* weights, int depth, int count, float* sums) {
    std::ptrdiff_t row = 0;
    for (; row + 8 <= count; row += 8)
        dotSome<8>(x, weights + row * depth, depth, sums + row);
    for (; row < count; ++row)
        dotSome<1>(x, weights + row * depth, depth, sums + row);
}
