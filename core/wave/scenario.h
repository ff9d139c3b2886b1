#pragma once

#include "core/wave/fault.h"
#include "kernels/api/wave_stage.h"

#include <filesystem>
#include <optional>
#include <set>
#include <vector>

namespace lamina::wave {

enum class Positive { Up, Down };
enum class HeightUnit { Metres, Kilometres, Feet };

/// Which part of a relief file a layer takes, and how its numbers are meant. What is not set follows the file.
struct ReliefRequest {
    std::filesystem::path file;
    std::optional<Extent> extent;
    std::optional<double> cellSize; ///< Minutes of arc or, on a Cartesian grid, metres.
    std::optional<Positive> positive;
    std::optional<HeightUnit> unit;

    bool operator==(const ReliefRequest&) const = default;
};

struct Layer {
    std::string name = "ocean";
    ReliefRequest bathymetry;
    double minDepthMetres = 10; ///< Linear only: shallower cells are coast.
    Equations equations = Equations::Linear;
    std::string parent; ///< An earlier layer; empty for the first.
    int ratio = 0;
    double manning = 0.025;            ///< Nonlinear only; also where the grid of it has no value.
    std::filesystem::path manningGrid; ///< Nonlinear only.
    bool dispersionCorrection = false; ///< Linear only.

    bool operator==(const Layer&) const = default;
};

/// How far the sea floor has risen by a time.
struct FloorFrame {
    double seconds = 0;
    std::filesystem::path uplift;

    bool operator==(const FloorFrame&) const = default;
};

/// Half an ellipsoid that slides from rest along a straight path.
struct Landslide {
    LonLat from; ///< Its centre.
    LonLat to;
    double startSeconds = 0;
    std::optional<double> endSeconds; ///< If it halts before it gets there.
    double slopeDegrees = 0;
    double halfLengthMetres = 0;
    double halfWidthMetres = 0;
    double thicknessMetres = 0;

    bool operator==(const Landslide&) const = default;
};

/// A solitary wave, or else a record of levels, at one side of the first layer.
struct IncomingWave {
    Side side = Side::West;
    std::optional<double> solitaryMetres;
    std::filesystem::path series;
    bool imposed = false; ///< As WaveMaker::imposed.

    bool operator==(const IncomingWave&) const = default;
};

/// The parts add up.
struct Source {
    std::filesystem::path faultTable;
    std::vector<Fault> faults;
    std::filesystem::path surface;    ///< A grid of uplift.
    std::vector<FloorFrame> seaFloor; ///< In order of time.
    std::optional<Landslide> landslide;
    std::optional<IncomingWave> waveMaker;
    bool tableTimes = false; ///< Without it, the table's subfaults all slip at time zero.
    bool horizontalMotion = false;
    bool kajiura = false;

    [[nodiscard]] bool onlyFaults() const { return surface.empty() && seaFloor.empty() && !landslide && !waveMaker; }
    [[nodiscard]] bool empty() const { return faultTable.empty() && faults.empty() && onlyFaults(); }
    bool operator==(const Source&) const = default;
};

struct Gauge {
    std::string name;
    LonLat position;
    std::filesystem::path observed;

    bool operator==(const Gauge&) const = default;
};

/// The first two are always made.
enum class Product { MaxHeight, Arrival, Drawdown, FlowDepth, Speed, MomentumFlux, FloodDuration, Inundation };

/// What a scenario file says. Paths are absolute. In Cartesian coordinates, positions and extents are metres.
struct Scenario {
    std::filesystem::path file; ///< Empty if it was not read from one.
    std::string title;
    Coordinates coordinates = Coordinates::Spherical;
    double durationSeconds = 0;
    std::optional<double> stepSeconds;
    std::optional<double> snapshotSeconds;   ///< Zero for no snapshots.
    std::optional<double> checkpointSeconds; ///< Zero for no checkpoints. If not set, they follow the real clock.
    std::vector<double> arrivalThresholdsMetres{0.01};
    double wetDepthMetres = 0.001;
    double tideMetres = 0;
    Boundaries boundaries = allSides(Boundary::Open);
    int spongeCells = 20;
    std::set<Product> products{Product::FlowDepth, Product::Inundation};
    Source source;
    std::vector<Layer> layers;
    std::vector<Gauge> gauges;

    /// Every file that it names.
    [[nodiscard]] std::vector<std::filesystem::path> inputs() const;
    bool operator==(const Scenario&) const = default;
};

} // namespace lamina::wave
