// What wave kernels are given, in the subset that C++, CUDA and OpenCL C share. A stage's memory is one array of
// floats, and each `long` here is a place in it: of cell (0, 0) for a field. Zero means that there is no such thing.
#ifndef LAMINA_WAVE_ARGUMENTS_H
#define LAMINA_WAVE_ARGUMENTS_H

#ifndef __OPENCL_VERSION__
#include "kernels/api/wave/fields.h"

namespace lamina::scheme::shared {
#endif

#define WAVE_GRAVITY 9.807F
/// m. No thinner water flows.
#define WAVE_FILM 1e-5F
/// The depth of a nonlinear layer's walls: its margins, its nests, and where there is no ground.
#define WAVE_SOLID (-1e30F)
#define WAVE_WATCHED_ROWS 8
/// The most steps in a linear pass, and so the depth of its halo.
#define WAVE_DEEPEST_PASS 8
/// Rows of samples, which are used in a ring.
#define WAVE_SAMPLE_ROWS 64
/// The side of the squares of cells by which land and still water are skipped.
#define WAVE_BLOCK 32
/// Kernels that work on few of a layer's cells take pieces of WAVE_BLOCK by WAVE_PIECE_ROWS, one for each y.
#define WAVE_PIECE_ROWS 2
/// The largest share of a fourth difference that damping takes: all of a wave two cells long.
#define WAVE_MOST_DAMPING 0.0625F
#define WAVE_SUMMED_COLUMNS 512
#define WAVE_WRAPPED_FIELDS 16
#define WAVE_STASHED_FIELDS(a) ((a)->pressure != 0 ? 6 : 4)
/// Of a sweep: the threads in a team; those of its halo on each side; and its rings and weights in local memory.
#define WAVE_LANES 32
#define WAVE_HALO_LANES(steps) ((steps) > 4 ? 2 : 1)
#define WAVE_RINGS(disperses) ((disperses) ? 9 : 5)
#define WAVE_FETCHES 11
#define WAVE_BEYOND_ROWS 4
#define WAVE_WEIGHT_ROWS (2 * WAVE_DEEPEST_PASS)

/// Kernels whose arithmetic is generic, so that a processor can run them on vectors of cells.
// clang-format off
#define WAVE_CELL_KERNELS(X)                                                                                           \
    X(nonlinearMass) X(nonlinearNorth) X(nonlinearEast) X(nonlinearLimit) X(correctDispersion) X(trackProducts)        \
    X(scoreDivergence) X(surveyBlocks) X(dampAlongRows) X(dampAlongColumns) X(absorbFlow) X(absorbLevels)          \
    X(stepPressure) X(northWithTerms) X(eastWithTerms) X(keepPressure) X(pushFlows) X(mixRows)
#define WAVE_KERNELS(X)                                                                                                \
    WAVE_CELL_KERNELS(X) X(linearMass) X(linearNorth) X(linearEast) X(driveEdge) X(offerRing) X(driveSeam)             \
    X(closeRing) X(fillWindow) X(startCells) X(startFlow) X(startDamping) X(extendEdges) X(moveFloor) X(dampBand)      \
    X(wrapColumns) X(sampleProbes) X(reduceView) X(advanceClock) X(stashSingleStepZone) X(returnSingleStepZone)        \
    X(sumWater) X(liftGround) X(limitCrests) X(undampCrests) X(startDispersion) X(spreadLoad) X(pushSeam) X(sumSquares) \
    X(mixColumns) X(liftBeyond) X(pushBeyond)
// clang-format on

/// The weights of a row's fluxes in the mass equation.
struct __attribute__((aligned(16))) MassRow {
    float east;
    float north;
    float south;
    float open; ///< dt / dy on COMCOT's open south or north edge of a linear layer; otherwise zero.
};

/// The weights of the surface slope (times the sum of two depths), and of the four cross fluxes in COMCOT's Coriolis
/// term.
struct __attribute__((aligned(16))) MomentumRow {
    float slopeEast;
    float slopeNorth;
    float coriolisEast;
    float coriolisNorth;
};

/// What the nonlinear equations need besides.
struct __attribute__((aligned(16))) NonlinearRow {
    float stepOverDxAbove; ///< Along the row's north faces.
    float curvatureEast;   ///< dt tan(latitude) / R.
    float curvatureNorth;
    float deepest; ///< m: the most water that the step can carry.
};

/// The Coriolis term that conserves energy.
struct __attribute__((aligned(16))) CoriolisRow {
    float corner; ///< f dx / 4 g, along the row's north faces.
    float aspect; ///< dy / dx there.
    float centre; ///< f dt / 4, along its cells.
    float unused;
};

struct __attribute__((aligned(16))) AbsorbingRow {
    float loss; ///< The share that a step takes, of the part of the surface that came through north and south faces.
    float faceKeep; ///< What it leaves of the flux through the north faces.
    float mixing;   ///< The share of the other part that joins the absorbed one.
    float unused;
};

struct RowWeights {
    struct MassRow mass;
    struct MomentumRow momentum;
    struct CoriolisRow coriolis;
    struct AbsorbingRow absorbing;
};

/// The first cell of a piece.
struct Piece {
    int i;
    int j;
};

struct Probe {
    int i;
    int j;
    int slot; ///< Its place in a row of samples.
};

/// As in Crest. A length of zero is no crest.
struct CrestProfile {
    float sill, top, gap, length;
};

struct CrestFace {
    int i;
    int j;
    int north; ///< Or else it is the cell's east face.
    struct CrestProfile profile;
};

enum TileFlag {
    TileRecords = 1, ///< Without it, the tile is a halo, and leaves maxima, arrivals, probes and drains alone.
    TileWaits = 2,   ///< The wave may not have arrived in all its cells.
    TileProbed = 4,
    TileOpenColumn = 8, ///< An open edge or its absorbing cells, in the tile or its halo.
    TileOpenRow = 16,
    TileGeneral = TileProbed | TileOpenColumn | TileOpenRow
};

/// A piece of a pass: the cells that one warp, work-group or thread brings to the next time level.
struct Tile {
    int i; ///< A multiple of 8, and of 16 if the pass's columns are.
    int j;
    int nx;
    int ny;
    int flags;
};

enum SurveyAnswer { SurveyUnasked, SurveyNo, SurveyYes };

/// The host writes SurveyNo for what it wants to know of a block, and surveyBlocks corrects it.
struct BlockSurvey {
    char wet;       ///< A cell of it can hold water.
    char disturbed; ///< Its surface or flow is not zero throughout.
    char waits;     ///< The wave has yet to arrive in a cell.
    char unused;
};

/// Of some cells of a row. The first two sums come with what their roundings lost.
struct WaterSum {
    float surface, surfaceLost;
    float rest, restLost;
    float surfaceSize, restSize; ///< Of the magnitudes.
};

/// What a parent tells its nest of one cell of the ring round it.
struct RingCell {
    float level;  ///< As the step starts.
    float rise;   ///< Over the step, from all but the seam.
    float slope;  ///< Of the level along the seam, over one cell.
    float depth;  ///< WAVE_SOLID for a coast.
    float spare;  ///< The depth of water that the nest may take.
    float weight; ///< Of the seam's flux in its mass equation.
    float inflow; ///< Through its far face, towards the nest.
    float inflowVelocity;
    float drift; ///< The velocity along the seam.
};

/// What the nest answers.
struct RingReply {
    float flux; ///< Into the nest: the mean over the ring cell's face and the parent's step.
    float velocity;
    float drift; ///< Along the seam, in the nest's edge cells.
};

enum EdgeKind { EdgeClosed, EdgeOpen, EdgeIncoming, EdgeImposed };

struct EdgeTask {
    int kinds;   ///< Two bits for each side.
    float level; ///< Of the wave maker.
};

struct SeamTask {
    long ring;     ///< A RingCell for each parent cell round the nest.
    long reply;    ///< A RingReply for each.
    long velocity; ///< For each of the nest's outer faces, inwards.
    int ratio;
    int substep;
    int substeps;
    int nonlinear; ///< Either side is.
    int parentNonlinear;
    int keepLevels; ///< Offers again, after a source has moved the ring.
};

struct Window {
    int i;
    int j;
    int nx;
    int ny;
};

struct MoveTask {
    long ground;
    long surface;
    struct Window given; ///< Of those values. Absorbing cells take the nearest.
    float share;
    int unused;
};

struct SpongeTask {
    int side;
    int cells;
    int beyond; ///< The cells between the window and that side of the grid.
    int unused;
};

enum ShownCells { ShownWet, ShownOnceWet, ShownGround, ShownSea, ShownFlooded, ShownArrived, ShownNone };

struct ViewTask {
    long field;
    long target;
    int stride;
    int shown;
    float depthShare; ///< Of the still depth, added to each value.
    float scale;
    float blank;
};

struct FillTask {
    long field;
    float value;
    int unused;
};

/// How a row reads five rows of a load's map, from `first` on.
struct __attribute__((aligned(16))) LoadRow {
    float weights[4];
    float rises[5]; ///< To the next row's weights.
    int first;
    int unused[2];
};

struct LoadTask {
    long map;     ///< Its rows from `firstRow` on.
    long spread;  ///< The same rows, with a value for each of the stage's columns and one more at each end.
    long weights; ///< A LoadRow for each row.
    long beyond;  ///< As Push::beyond.
    float columnOrigin, columnStep; ///< Where the layer's first column lies among the map's, and how far on the next.
    float rowOrigin, rowStep;
    int rowShift; ///< From the stage's rows to the layer's.
    int firstRow;
    int columns, rows;
    int repeats; ///< The map goes round the Earth.
    int pitch;
    float scale;
    int unused;
};

/// The parts of Push::beyond.
enum BeyondPart { BeyondLevel, BeyondOutflow, BeyondHead };

/// As MapFilter::Terms.
struct __attribute__((aligned(16))) MixTerms {
    int places[4];
    float weights[4];
};

/// A step of a MapFilter.
struct MixTask {
    long target, source;
    long sums, terms;
    int pitch, sourcePitch;
};

#define WAVE_RECORD_PLACE(name, place, shown, countsSteps, nonlinearOnly) long place;

/// It has no padding, so that launches can be compared by their bytes.
struct WaveArguments {
    /// Above still water, or on land above the ground: as a level, single precision would lose a thin flow on a hill.
    long surface;
    long east, north;
    /// The other time level. The plain nonlinear kernels work in place, and keep flows that are not yet limited there.
    long nextSurface, nextEast, nextNorth;
    long velocityEast, velocityNorth, nextVelocityEast, nextVelocityNorth;
    long split, nextSplit; ///< In absorbing cells: the part of the surface that came through north and south faces.
    /// In absorbing cells, of the wave that the air forces: its level, which they keep, and the metres a step that make
    /// up for its flow through the edge. They then absorb only other waves.
    long lifted, fed;
    /// For dispersion: as in Spring, or on a nonlinear layer p in m²/s² and w in m/s.
    long pressure, nextPressure, vertical, nextVertical;
    long pressureWeight; ///< Zero where the flow is hydrostatic.
    long verticalWeight;
    long breaking, nextBreaking; ///< The seconds for which a cell goes on breaking.
    long depth;
    long rest;    ///< The surface as the sources alone leave it.
    long drag;    ///< g n² dt.
    long damping; ///< One over the first depth, where short waves may be damped; elsewhere zero.
    long maxHeight;
    long arrival; ///< Step numbers: a field for each threshold, fieldSize apart.
    long arrivalFloor;
    WAVE_RECORDS(WAVE_RECORD_PLACE)
    long drained;  ///< Metres of each edge cell: the south, north, west and east sides; then what those sums lost.
    long absorbed; ///< Metres of each cell, by sponges.
    long rows, nonlinearRows, thresholds;
    long dampedDepths;            ///< By row: in shallower water, waves that run along it are damped.
    long columnLosses, faceKeeps; ///< By column, as AbsorbingRow's.
    long probes, probeRowStart, samples;
    long alarm;
    long clock;  ///< An int: the steps before the one that `step` counts from. So a run's launches repeat exactly.
    long survey; ///< A BlockSurvey for each block.
    long tiles, pieces;
    long stash;
    long crests;     ///< CrestFaces.
    long seamCrests; ///< A CrestProfile for each of a nest's outer faces.
    long crestCount;
    long fieldSize;
    int nx, ny, pitch;
    int wrap; ///< Columns on each side that repeat those of the other.
    int nonlinear;
    int comcot; ///< As Numerics.
    int turns;  ///< It has the Coriolis term that conserves energy.
    /// The layer's last columns and rows before absorbing cells, or on COMCOT's open edge if it is linear; or else -1.
    int openWest, openEast, openSouth, openNorth;
    int thresholdCount, probeCount;
    float firstThreshold, wetDepth, uniformDrag, stepOverDy, dyOverStep;
    float absorbingLead; ///< In steps.
    float dampingRate;
    float dampedDepth; ///< As dampedDepths, for waves that run along columns.
    int step;          ///< The one being taken, from 1.
    int stepsPerSample;
    float divergenceLimit;
    float stepSeconds, stepsPerSecond;
    float compression; ///< The share by which a metre of water compresses what lies under it, if that counts.
    int secondOrder;
    int unused;

    struct Window window; ///< Of the task below that a kernel takes.
    struct EdgeTask edge;
    struct SeamTask seam;
    struct MoveTask move;
    struct SpongeTask sponge;
    struct ViewTask view;
    struct FillTask fill;
    struct LoadTask load;
    struct MixTask mix;
    long wrapped[WAVE_WRAPPED_FIELDS]; ///< What wrapColumns or extendEdges copies; then zeros.
};

#ifndef __OPENCL_VERSION__
}
#endif

#endif
