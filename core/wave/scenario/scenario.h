#pragma once

#include "core/wave/scenario/fault.h"
#include "core/wave/scenario/products.h"
#include "kernels/api/wave/equations.h"
#include "kernels/api/wave/stage.h"

#include <filesystem>
#include <optional>
#include <set>
#include <vector>

namespace lamina::wave {

enum class Positive { Up, Down };
enum class HeightUnit { Metres, Kilometres, Feet, Centimetres, Fathoms };

/// How a layer's cells get their values, or a gauge its level.
enum class Sampling {
    Usual,  ///< Cells average the file, or interpolate it if finer. Gauges read the wet cells round them.
    Comcot, ///< Cells lie just where asked, and interpolate the file at their centres. Gauges count land as zero.
};

/// A relief file, and how its numbers are meant. What is not set follows the file.
struct ReliefFile {
    std::filesystem::path file;
    std::optional<Positive> positive;
    std::optional<HeightUnit> unit;
    double offsetMetres = 0;      ///< Added to its heights, to bring them to the scenario's datum.
    std::string variable;         ///< Of a netCDF file that has several.
    std::string crs;              ///< As "EPSG:32654", for a file that names none.
    std::string column;           ///< Of a list of points: the title or number of the one that holds the heights.
    std::optional<double> noData; ///< A value that marks holes, undeclared. Infinity says that there is none.

    bool operator==(const ReliefFile&) const = default;
};

/// Which part of which relief files a layer takes. Its base is the main file.
struct ReliefRequest : ReliefFile {
    std::optional<Extent> extent;
    std::optional<double> cellSize; ///< Minutes of arc or, on a Cartesian grid, metres.
    /// Each takes the place of those after it, and of the main file, wherever it has values.
    std::vector<ReliefFile> overlays;
    bool fillHoles = false; ///< From their neighbours. Otherwise cells with no value are walls.
    Sampling sampling = Sampling::Usual;

    /// By priority, so the main file comes last.
    [[nodiscard]] std::vector<ReliefFile> files() const;
    /// There must be at least one.
    void setFiles(std::vector<ReliefFile> byPriority);
    bool operator==(const ReliefRequest&) const = default;
};

/// Which of COMCOT's snapshot files a layer writes, if the scenario asks for COMCOT's files.
enum class ComcotSnapshots { Surface, SurfaceAndFluxes, None };

inline constexpr int leastRatio = 2;
inline constexpr int mostRatio = 32;

struct Layer {
    std::string name = "ocean";
    ReliefRequest bathymetry;
    double minDepthMetres = 10; ///< Linear only: shallower cells are coast.
    Equations equations = Equations::Linear;
    std::string parent; ///< An earlier layer; empty for the first.
    int ratio = 0;
    double manning = 0.025;            ///< Nonlinear only; also where the grid of it has no value.
    std::filesystem::path manningGrid; ///< Nonlinear only.
    bool dispersionCorrection = false; ///< These four are as in Terms. What is not set is chosen.
    std::optional<bool> dispersion;
    std::optional<bool> compressibility;
    std::optional<bool> secondOrder;
    std::optional<double> wallDepthMetres; ///< Nonlinear only: shallower cells are walls, so nothing floods.
    bool keepsCrests = true;               ///< Nonlinear only: those of relief that is finer than its cells.
    std::optional<int> substeps;           ///< Of a nest, in each of its parent's steps; more if it needs them.
    ComcotSnapshots comcotSnapshots = ComcotSnapshots::Surface;

    bool operator==(const Layer&) const = default;
};

enum class Wetness { Wet, Dry };

/// An area, and what is changed in it. Where polygons overlap, the later counts.
struct Polygon {
    std::string name;
    std::filesystem::path file;    ///< All the polygons of a vector file;
    std::vector<LonLat> points;    ///< or else one ring.
    std::optional<Wetness> starts; ///< Of the ground below still water, on nonlinear layers.

    bool operator==(const Polygon&) const = default;
};

/// How far the sea floor has risen by a time.
struct FloorFrame {
    double seconds = 0;
    std::filesystem::path uplift;

    bool operator==(const FloorFrame&) const = default;
};

/// A grid of uplift that happens in its own time.
struct TimedUplift {
    std::filesystem::path file;
    double startSeconds = 0;
    double riseSeconds = 0;

    bool operator==(const TimedUplift&) const = default;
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

/// A bell of air pressure that travels at a steady speed: a straight front, or without a heading a ring that spreads.
struct PressurePulse {
    LonLat from;
    double pascals = 0;            ///< Of a ring, 1000 km out.
    double speed = 0;              ///< m/s.
    double widthMetres = 0;        ///< From its crest to where it has fallen by a factor of e.
    std::optional<double> heading; ///< Degrees clockwise from north.
    double startSeconds = 0;
    std::optional<double> riseSeconds; ///< By default, as long as it takes to travel its width.

    bool operator==(const PressurePulse&) const = default;
};

enum class DateOrder { YearFirst, DayFirst, MonthFirst };

/// How a record of sea level is meant. What is not set follows the file.
struct RecordKeys {
    std::string column; ///< Of the level: a title, or a number from 1.
    std::string units;
    std::string timeColumn;
    std::string timeUnits;
    std::string timeZone;
    std::optional<DateOrder> dateOrder;
    std::optional<bool> detide;

    bool operator==(const RecordKeys&) const = default;
};

/// A solitary wave, or else a record of levels, at one side of the first layer.
struct IncomingWave {
    Side side = Side::West;
    std::optional<double> solitaryMetres;
    std::filesystem::path series;
    bool imposed = false; ///< As WaveMaker::imposed.
    RecordKeys seriesKeys;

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
    std::optional<bool> kajiura;
    bool surfaceMovesGround = true;
    std::vector<TimedUplift> uplifts;
    std::filesystem::path movingFloor; ///< All the frames of a moving floor in one file.
    std::optional<PressurePulse> pressure;
    std::filesystem::path pressureFrames; ///< netCDF of air pressure, in place of the pulse.
    std::string pressureVariable;

    [[nodiscard]] bool onlyFaults() const {
        return surface.empty() && seaFloor.empty() && uplifts.empty() && movingFloor.empty() && !landslide &&
               !waveMaker && !pressure && pressureFrames.empty();
    }
    [[nodiscard]] bool empty() const { return faultTable.empty() && faults.empty() && onlyFaults(); }
    bool operator==(const Source&) const = default;
};

struct Gauge {
    std::string name;
    LonLat position;
    std::filesystem::path observed;
    RecordKeys observedKeys;
    bool movesWithGround = true; ///< Its record does, as a tide gauge's or a bottom sensor's; a GPS buoy's does not.
    bool feelsAir = false;       ///< It reads the pressure on the floor, of the air too, and not the surface.

    bool operator==(const Gauge&) const = default;
};

/// Of the terms that a scenario does not set: each is on where it matters, or all are off.
enum class Physics { Auto, LongWave };

/// What a scenario file says. Paths are absolute. In Cartesian coordinates, positions and extents are metres.
struct Scenario {
    std::filesystem::path file; ///< Empty if it was not read from one.
    std::string title;
    Coordinates coordinates = Coordinates::Spherical;
    std::optional<Numerics> askedNumerics;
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
    std::vector<Polygon> polygons;
    std::vector<Gauge> gauges;
    /// Where the last of the gauges came from. Saving keeps the link only while they are as that file has them.
    std::filesystem::path gaugeList;
    Sampling gaugeSampling = Sampling::Usual;
    std::optional<double> originUtcSeconds; ///< When time zero was, since 1970: for records with dates.
    bool comcotOutput = false;              ///< Also writes COMCOT's output files.
    /// The control files of the project that it was made from, if any. They are not saved.
    std::vector<std::filesystem::path> importedFrom;
    std::vector<std::string> notHonoured; ///< Of that project's settings. They are saved as comments.
    std::optional<bool> loading;          ///< The Earth yields under the wave.
    std::optional<Physics> askedPhysics;

    /// Unless others are asked for, COMCOT's go with its sampling, which every imported project has.
    [[nodiscard]] Numerics numerics() const {
        const bool imported = !layers.empty() && layers.front().bathymetry.sampling == Sampling::Comcot;
        return askedNumerics.value_or(imported ? Numerics::Comcot : Numerics::Usual);
    }
    [[nodiscard]] Physics physics() const {
        return askedPhysics.value_or(numerics() == Numerics::Comcot ? Physics::LongWave : Physics::Auto);
    }
    /// Every file that it names.
    [[nodiscard]] std::vector<std::filesystem::path> inputs() const;
    bool operator==(const Scenario&) const = default;
};

} // namespace lamina::wave
