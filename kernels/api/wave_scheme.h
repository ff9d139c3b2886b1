#pragma once

// What every back end needs to take the same step: coefficients, memory layout and the cell arithmetic.

#include "kernels/api/wave_stage.h"

#include <cmath>
#include <cstdint>

#ifdef __CUDACC__
#define LAMINA_CELL __host__ __device__ __forceinline__
#else
#define LAMINA_CELL inline
#endif

namespace lamina::scheme {

inline constexpr double gravity = 9.807;           ///< m/s².
inline constexpr double earthRadius = 6'378'000;   ///< m.
inline constexpr double earthRotation = 7.2921e-5; ///< rad/s.
inline constexpr float notArrived = std::numeric_limits<float>::infinity();

/// The weights of a row's fluxes in the mass equation.
struct alignas(16) MassRow {
    float east = 0;
    float north = 0;
    float south = 0;
    float open = 0; ///< dt / dy on an open south or north edge; otherwise zero.
};

/// The weights of the surface slope (times the sum of two depths) and of the four cross fluxes.
struct alignas(16) MomentumRow {
    float slopeEast = 0;
    float slopeNorth = 0;
    float coriolisEast = 0;
    float coriolisNorth = 0;
};

/// For row `j` of the region.
MassRow massRow(const WaveStageSpec& spec, int j);
MomentumRow momentumRow(const WaveStageSpec& spec, int j);

/// A region's arrays, with dry cells all round so that neighbours are read without tests, and rows on 64-byte lines.
struct Layout {
    static constexpr int margin = 16;

    int nx = 0;
    int ny = 0;
    int pitch = 0;
    int openWest = -1; ///< The columns that lie on an open edge, or -1.
    int openEast = -1;

    explicit Layout(const WaveStageSpec& spec);

    /// From -1 to nx, and from -1 to ny.
    [[nodiscard]] LAMINA_CELL std::size_t at(int i, int j) const {
        return static_cast<std::size_t>(j + 1) * pitch + (margin + i);
    }
    [[nodiscard]] std::size_t size() const { return at(0, ny + 1); }
    [[nodiscard]] LAMINA_CELL bool isOpenColumn(int i) const { return i == openWest || i == openEast; }
};

/// Depth, the first surface, the five fields, and a second copy of the three that a pass replaces.
inline constexpr std::size_t bytesPerCell = 10 * sizeof(float);

/// A stage's probes in row order.
struct ProbeTable {
    struct Entry {
        int i = 0;
        int slot = 0; ///< Its place in a row of samples.
    };
    std::vector<Entry> entries;
    std::vector<int> rowStart; ///< ny + 1 offsets into the entries.

    explicit ProbeTable(const WaveStageSpec& spec);
};

/// Wave arithmetic flushes denormal numbers to zero on every device: the quiet water ahead of a wave is full of
/// them, and they are slow. This sets the calling thread's mode while it lives.
class FlushDenormals {
public:
    FlushDenormals();
    FlushDenormals(const FlushDenormals&) = delete;
    FlushDenormals& operator=(const FlushDenormals&) = delete;
    ~FlushDenormals();

private:
    std::uint64_t m_savedMode;
};

using Real = float;

LAMINA_CELL Real mulAdd(Real a, Real b, Real c) {
    return fmaf(a, b, c);
}

LAMINA_CELL Real negMulAdd(Real a, Real b, Real c) {
    return fmaf(-a, b, c);
}

LAMINA_CELL Real ifBothWet(Real depth, Real nextDepth, Real value) {
    return depth > 0 && nextDepth > 0 ? value : 0;
}

#include "kernels/api/wave_arithmetic.inc"

/// The mass step of a cell on an open edge. The edge runs through the cell's centre, so only half of it holds water,
/// and water leaves at sqrt(g h) times the surface averaged over the step. That can only take energy away, so the
/// edge is stable at any depth and beside any coast.
LAMINA_CELL float openSurfaceAfter(float surface, float east, float west, float north, float south, float depth,
                                   MassRow row, bool openColumn) {
    const float loss = sqrtf(static_cast<float>(gravity) * depth) * (openColumn ? row.east + row.open : row.open);
    const float kept = negMulAdd(loss, surface, surface);
    const float eastWeight = openColumn ? 2 * row.east : row.east;
    return surfaceAfter(kept, east, west, north, south, eastWeight, row.north, row.south) / (1 + loss);
}

/// The surface must have left both rest and where it started: a great earthquake shifts the sea by centimetres a
/// thousand kilometres away, long before its wave gets there.
LAMINA_CELL bool hasArrived(float surface, float firstSurface, float threshold) {
    return fabsf(surface) >= threshold && fabsf(surface - firstSurface) >= threshold;
}

/// The value at (x, y) of a view.
LAMINA_CELL float reduceSquare(const Layout& layout, const float* field, const float* depth, const WaveView& view,
                               int x, int y) {
    const bool earliest = view.field == WaveField::Arrival;
    bool found = false;
    float best = view.blank;
    for (int j = y * view.stride; j < (y + 1) * view.stride && j < view.window.ny; ++j)
        for (int i = x * view.stride; i < (x + 1) * view.stride && i < view.window.nx; ++i) {
            const std::size_t cell = layout.at(view.window.i + i, view.window.j + j);
            const float value = field[cell];
            if (depth[cell] <= 0 || (earliest && value == notArrived))
                continue;
            if (!found || (earliest ? value < best : fabsf(value) > fabsf(best)))
                best = value;
            found = true;
        }
    return best;
}

} // namespace lamina::scheme
