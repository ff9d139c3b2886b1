#pragma once

#include "kernels/api/wave/equations.h"
#include "kernels/api/wave/fields.h"
#include "kernels/api/wave/grid.h"
#include "kernels/api/wave/loads.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace lamina {

/// Sends a wave in through one side, which is open before and after the series, whatever its boundary.
struct WaveMaker {
    Side side = Side::West;
    /// True holds the side's cells at the level. False takes it as the incoming wave alone, and lets others out.
    bool imposed = false;
    std::vector<double> seconds; ///< Ascending. Levels between are interpolated linearly.
    std::vector<float> metres;
};

/// A part of the floor that rises at a steady rate, and lifts the water on it. Motions add up: one for each subfault or
/// group of them, or one for each interval between two frames of a landslide.
struct FloorMotion {
    CellWindow window;
    double startSeconds = 0;
    double riseSeconds = 0;     ///< Zero for a jump, at the first top-layer step that starts no earlier.
    std::vector<float> ground;  ///< m, over the window. A linear layer keeps its depths, and moves only its surface.
    std::vector<float> surface; ///< What the water's surface gains, if that differs (a filtered source); or empty.
};

/// The top of a wall or ridge that water must cross at a face of a nonlinear layer. Its heights are metres above the
/// ground of `cell`, and so move with that.
struct Crest {
    Cell cell;
    Side side = Side::East; ///< East or north, unless the face is on a nest's seam.
    float sill = 0;         ///< Of its low part.
    float top = 0;          ///< Of the rest.
    float gap = 1;          ///< The low part's share.
    float length = 1;       ///< Over the face's. The faces along an oblique wall are longer than the wall.

    bool operator==(const Crest&) const = default;
};

/// What is recorded at every step.
struct Tracking {
    /// m; at least one, and at most mostArrivalThresholds. A wave has arrived once the stored surface is this far from
    /// zero, and as far as the cell's ArrivalFloor. That surface is the level at sea, and the depth of water on land.
    std::vector<float> arrivalThresholds{0.01F};
    std::vector<WaveField> products; ///< The records to keep.
    float wetDepth = 1e-3F;          ///< m. Thinner water flows, but counts as dry in fields and gauges.

    static constexpr int mostArrivalThresholds = 8;
};

/// The least that counts as a wave in each cell, whatever the threshold. A great earthquake shifts the sea by
/// centimetres a thousand kilometres away, and that shift sags long before the wave comes.
struct ArrivalFloor {
    CellWindow window; ///< It is zero outside.
    std::vector<float> metres;
};

/// How a nest meets its parent.
struct SeamSpec {
    int ratio = 0;
    int substeps = 0; ///< In each of the parent's steps.
    Equations parentEquations = Equations::Linear;
};

/// How passes through memory are cut. It never changes a bit of a result. What is zero is chosen by measurement.
struct Tiling {
    int steps = 0; ///< The most in a pass.
    int rows = 0;  ///< The most in a tile.
};

/// How a strip reaches its neighbours, to the south and the north. Messages arrive in order.
class HaloExchange {
public:
    virtual ~HaloExchange() = default;

    /// Returns at once.
    virtual void send(Side to, std::vector<std::byte> rows) = 0;
    virtual std::vector<std::byte> receive(Side from) = 0;
};

/// Makes a region of whole rows a strip, which keeps its halos fresh itself. All the strips of a layer must expect the
/// same numbers of steps. Sums and watches leave the halos out.
struct HaloSpec {
    int rows = 0;  ///< On each side where the region ends inside the grid: at least haloRows of `steps`.
    int steps = 0; ///< The most between two exchanges.
    HaloExchange* exchange = nullptr;
};

/// The cells that the fastest waves on a layer's edges cross in a step. Absorbing cells are matched to them.
struct EdgeCourants {
    std::array<float, 4> across{}; ///< By Side.
    float diagonal = 0;            ///< Of all sides, and both directions together.
};

struct ReusedLayerMemory;

/// The shallow-water equations on a region of one grid layer. Spans are read only while compiling.
///
/// Where the region ends inside the grid, its outer cells are a halo, and each step leaves more of them stale.
struct WaveStageSpec {
    Grid grid;
    CellWindow region; ///< Halo included. Arrays and cells below are relative to it.
    Equations equations = Equations::Linear;
    Numerics numerics = Numerics::Usual;
    Boundaries boundaries = allSides(Boundary::Open); ///< Where the region meets the edge of the grid.
    std::optional<EdgeCourants> edgeCourants;         ///< The whole layer's, for a strip.
    int spongeCells = 20;
    Terms terms;
    double stepSeconds = 0;
    std::span<const float> depth;         ///< As InitialState::depth.
    std::span<const float> surface;       ///< m, at step 0.
    std::span<const float> velocityEast;  ///< m/s on the faces at step 0, or empty for rest.
    std::span<const float> velocityNorth; ///< Likewise.
    std::span<const float> manning;       ///< Nonlinear only: none, one value, or one for each cell.
    std::span<const Crest> crests;        ///< Nonlinear only: at most one for a face.
    std::span<const FloorMotion> motions;
    std::optional<WaveMaker> maker;
    /// By Load, for those that will push it. Each reaches two of its cells beyond the layer, unless it goes round the
    /// Earth.
    std::array<std::optional<Grid>, 2> loadMaps;
    const MapFilter* loading = nullptr; ///< For a whole first layer, if it is to pushLoading.
    Tracking tracking;
    const ArrivalFloor* arrivalFloor = nullptr; ///< Its window is counted in the whole grid, and lies in the region.
    std::optional<SeamSpec> seam;               ///< For a nest, which then has no other boundary.
    std::vector<CellWindow> nests;              ///< Cells that children compute instead. To this stage they are land.
    std::vector<Cell> probes;                   ///< Cells whose surface is sampled: NaN while dry.
    int stepsPerTopStep = 1;                    ///< Probes are sampled when a top-layer step ends.
    Tiling tiling;
    ReusedLayerMemory* reused = nullptr; ///< For a stage that takes over from an earlier one of the same layer.
    HaloSpec halo;
};

/// A window of a field with each square of `stride` cells reduced to one value: the earliest arrival, or else the
/// wet cell of largest magnitude, so that no crest is lost.
struct WaveView {
    WaveField field = WaveField::Surface;
    CellWindow window;
    int stride = 1;
    /// For cells that are dry (for a maximum, that have always been), and where the wave has not arrived.
    float blank = std::numeric_limits<float>::quiet_NaN();
    int threshold = 0; ///< Which of the arrival thresholds.
    /// If not zero, each square instead gives the water that it has gained since the sources left it: the sum of its
    /// cells' levels, each as a whole number of these metres.
    float quantum = 0;

    [[nodiscard]] constexpr int width() const { return (window.nx + stride - 1) / stride; }
    [[nodiscard]] constexpr int height() const { return (window.ny + stride - 1) / stride; }
    [[nodiscard]] constexpr std::size_t size() const { return static_cast<std::size_t>(width()) * height(); }

    /// Reduces one more value into `best`. NaN stands for none.
    void reduce(float value, float& best) const {
        if (quantum != 0 && !std::isnan(best))
            best += value;
        else if (std::isnan(best) || (field == WaveField::Arrival ? value < best : std::abs(value) > std::abs(best)))
            best = value;
    }
};

/// Cubic metres.
struct VolumeBudget {
    double gained = 0;    ///< Since the start, apart from what sources lifted.
    double drained = 0;   ///< Out through open edges, sponges and wave makers, summed as it left.
    double displaced = 0; ///< By the sources, or by the wave now if that is more, counting troughs as well as crests.
    double bySources = 0; ///< The first of those two, for adding up strips.
    double byWave = 0;

    void add(const VolumeBudget& part) {
        *this = {gained + part.gained, drained + part.drained, displaced + part.displaced, bySources + part.bySources,
                 byWave + part.byWave};
    }

    /// The water that is not accounted for, as a share of the wave's.
    [[nodiscard]] double error() const { return displaced > 0 ? (gained + drained) / displaced : 0; }
};

struct Divergence {
    Cell cell;
    float excess = 0; ///< How many times its limit.
};

/// A region's state on a device. Work may be queued; calls that return data wait for it. How steps are grouped into
/// calls never changes a bit of the result.
///
/// For each of its steps, a parent takes `offerSeam` for each nest; the nest takes that in `acceptSeam`, advances by
/// its substeps and answers with `answerSeam`; and the parent takes that in `closeSeam`, and advances by one.
/// Once they are joined, `passSeam` and `takeSeam` can stand for those calls, and wait for nothing.
class WaveStage {
public:
    /// The most samples of each probe that wait to be taken.
    static constexpr int mostSamples = 64;

    virtual ~WaveStage() = default;

    /// Promises that this many steps will be taken, in however many calls, before anything but a seam is read or
    /// written. Then a parent can take them at once, away from its nests.
    virtual void expect(int steps) = 0;

    virtual void advance(int steps) = 0;

    /// Between expected steps.
    virtual void push(const Push& push) = 0;
    /// Likewise, by a load that it finds itself. Only if `values` is not empty does it wait, and give it there too.
    virtual void pushLoading(const Weighing& weighing, std::span<float> values) = 0;

    /// Waits, and hands over a row of probes for each top-layer step since the last call.
    virtual void takeSamples(std::span<float> samples) = 0;

    virtual void read(const WaveView& view, std::span<float> values) = 0;

    /// These resize `message`.
    virtual void offerSeam(int nest, std::vector<float>& message) = 0;
    virtual void acceptSeam(std::span<const float> message) = 0;
    virtual void answerSeam(std::vector<float>& message) = 0;
    virtual void closeSeam(int nest, std::span<const float> message) = 0;

    /// With a nest on the same device and thread, before it is joined to its own. False if that would gain nothing.
    virtual bool join(WaveStage& /*nest*/) { return false; }
    virtual void passSeam(int /*index*/, WaveStage& /*nest*/) {}
    virtual void takeSeam(int /*index*/, WaveStage& /*nest*/) {}

    /// Starts what joined stages hold back, so that it runs while the caller waits for something else.
    virtual void submit() {}

    /// Queues a look for cells whose surface is not a number, or `limit` from rest, or (if nonlinear) too deep for the
    /// step. findDivergence waits for it, and gives the worst.
    virtual void checkDivergence(float limit) = 0;
    [[nodiscard]] virtual std::optional<Divergence> findDivergence() = 0;

    [[nodiscard]] virtual VolumeBudget volume() = 0;

    /// All that changes, in a form that is the same on every device.
    [[nodiscard]] virtual std::vector<float> save() = 0;
    /// Throws InputError if the state has another size.
    virtual void restore(std::int64_t step, std::span<const float> state) = 0;
};

/// What the cost of a stage depends on.
struct WaveFootprint {
    std::uint64_t bytes = 0;         ///< Of its device's memory.
    bool extraKernels = false;       ///< Terms or records take a pass through memory of their own.
    bool singleSteps = false;        ///< Seams, sponges or a wave maker have all cells take one step in a pass.
    std::size_t singleStepCells = 0; ///< Or else only these.
    int exchangedFields = 0;         ///< In a halo.
};

WaveFootprint footprintOf(const WaveStageSpec& spec);
EdgeCourants edgeCourantsOf(const WaveStageSpec& spec);

struct StepLimit {
    double seconds = std::numeric_limits<double>::infinity(); ///< Stays so if no water can move.
    Cell cell;                                                ///< The one that sets it.
};

/// The longest stable step for row `j` of a whole layer: the least of its wet cells' own limits. A nonlinear layer
/// leaves room for the depth and the current of a wave `waveMetres` high.
StepLimit rowStepLimit(const WaveStageSpec& layer, int j, double waveMetres);

} // namespace lamina
