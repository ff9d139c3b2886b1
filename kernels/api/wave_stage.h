#pragma once

#include <cstddef>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace lamina {

struct Cell {
    int i = 0; ///< Eastward.
    int j = 0; ///< Northward.

    bool operator==(const Cell&) const = default;
};

struct CellWindow {
    int i = 0;
    int j = 0;
    int nx = 0;
    int ny = 0;

    [[nodiscard]] constexpr std::size_t size() const { return static_cast<std::size_t>(nx) * ny; }
    bool operator==(const CellWindow&) const = default;
};

/// Cell centres evenly spaced in degrees. Arrays over it are row-major, from the south-west.
struct Grid {
    int nx = 0;
    int ny = 0;
    double west = 0; ///< The centre of the first cell.
    double south = 0;
    double cellLon = 0;
    double cellLat = 0;

    [[nodiscard]] double lon(double i) const { return west + i * cellLon; }
    [[nodiscard]] double lat(double j) const { return south + j * cellLat; }
    [[nodiscard]] double east() const { return lon(nx - 1); }
    [[nodiscard]] double north() const { return lat(ny - 1); }
    [[nodiscard]] CellWindow whole() const { return {0, 0, nx, ny}; }
    [[nodiscard]] std::size_t size() const { return whole().size(); }
    [[nodiscard]] std::size_t index(Cell cell) const { return static_cast<std::size_t>(cell.j) * nx + cell.i; }
    bool operator==(const Grid&) const = default;
};

enum class Boundary { Open, Wall };

/// The linear shallow-water equations on a region of one grid layer.
///
/// Where the region ends inside the grid, its outer cells are a halo: each step spoils one more ring of them, so a
/// halo n cells deep allows n steps before the caller must refresh it with WaveStage::write.
struct WaveStageSpec {
    Grid grid;
    CellWindow region;                  ///< Halo included. Arrays and cells below are relative to it.
    Boundary boundary = Boundary::Open; ///< Where the region meets the edge of the grid.
    double stepSeconds = 0;
    float arrivalThreshold = 0.01F; ///< m; see scheme::hasArrived.
    std::span<const float> depth;   ///< m, positive in water and zero on land. Read only while compiling.
    std::span<const float> surface; ///< m, at step 0, when the water is at rest. Likewise.
    std::vector<Cell> probes;       ///< Cells whose surface is recorded at every step.
};

enum class WaveField {
    Surface,   ///< m.
    FluxEast,  ///< m²/s, through a cell's east face.
    FluxNorth, ///< m²/s, through its north face.
    MaxHeight, ///< m, and at least zero.
    Arrival,   ///< The number of the step at which the wave arrived.
};
inline constexpr int waveFieldCount = 5;

/// A window of a field with each square of `stride` cells reduced to one value: the earliest arrival, or else the
/// wet cell of largest magnitude, so that no crest is lost.
struct WaveView {
    WaveField field = WaveField::Surface;
    CellWindow window;
    int stride = 1;
    float blank = std::numeric_limits<float>::quiet_NaN(); ///< For land, and where the wave has not arrived.

    [[nodiscard]] constexpr int width() const { return (window.nx + stride - 1) / stride; }
    [[nodiscard]] constexpr int height() const { return (window.ny + stride - 1) / stride; }
    [[nodiscard]] constexpr std::size_t size() const { return static_cast<std::size_t>(width()) * height(); }
};

/// A region's state on a device. Calls return when their work is done. How steps are grouped into calls never changes
/// a bit of the result.
class WaveStage {
public:
    virtual ~WaveStage() = default;

    /// Takes `steps` steps, keeping maxima and arrivals at each. `samples` gets a row of probes per step.
    virtual void advance(int steps, std::span<float> samples) = 0;

    virtual void read(const WaveView& view, std::span<float> values) = 0;

    /// Replaces a window of a field: a halo, or a nest's feedback. Values on land must be zero.
    virtual void write(WaveField field, CellWindow window, std::span<const float> values) = 0;

    /// The cell whose surface is farthest from rest, if that is beyond `limit` or not a number.
    [[nodiscard]] virtual std::optional<Cell> findRunaway(float limit) = 0;
};

} // namespace lamina
