#include "kernels/common/wave_stage/memory.h"

#include "kernels/api/wave/reused_memory.h"

#include <algorithm>
#include <numeric>

namespace lamina::scheme {
namespace {

constexpr std::size_t mostScratch = 1 << 22;
constexpr int rowFloats = sizeof(MassRow) / sizeof(float);

float dragOf(const WaveStageSpec& spec, float manning) {
    return static_cast<float>(gravity * manning * manning * spec.stepSeconds);
}

template <class Value> void upload(WaveExecutor& executor, long start, const std::vector<Value>& values) {
    if (!values.empty())
        executor.upload({start, values.size() * (sizeof(Value) / 4)}, values.data());
}

template <class Row>
void uploadRows(WaveExecutor& executor, long start, const WaveStageSpec& spec,
                Row (*weights)(const WaveStageSpec&, int)) {
    static_assert(sizeof(Row) == rowFloats * sizeof(float));
    std::vector<Row> rows(spec.region.ny);
    for (int j = 0; Row & row : rows)
        row = weights(spec, j++);
    upload(executor, start, rows);
}

} // namespace

WaveMemory::WaveMemory(const WaveStageSpec& spec)
    : scheme(schemeOf(spec)), whole{0, 0, spec.region.nx, spec.region.ny}, owned(ownedCells(spec)) {
    WaveArguments& a = arguments;
    const bool periodic = spec.boundaries[0] == Boundary::Periodic && whole.nx == spec.grid.nx && !spec.seam;
    a.wrap = periodic ? deepestPass : 0;
    a.nx = whole.nx + 2 * a.wrap;
    a.ny = whole.ny;
    a.pitch = (a.nx + marginColumns - 1) / marginColumns * marginColumns + marginColumns;
    a.fieldSize = static_cast<long>(a.ny + 2) * a.pitch + marginColumns;
    a.nonlinear = spec.equations == Equations::Nonlinear;
    a.openWest = radiates(spec, Side::West) ? 0 : -1;
    a.openEast = radiates(spec, Side::East) ? a.nx - 1 : -1;
    a.thresholdCount = static_cast<int>(spec.tracking.arrivalThresholds.size());
    a.firstThreshold = spec.tracking.arrivalThresholds.front();
    a.probeCount = static_cast<int>(spec.probes.size());
    a.wetDepth = spec.tracking.wetDepth;
    a.uniformDrag = a.nonlinear && spec.manning.size() == 1 ? dragOf(spec, spec.manning[0]) : 0;
    a.stepOverDy = static_cast<float>(spec.stepSeconds / cellHeight(spec.grid));
    a.window = placed(whole);
    a.stepsPerSample = spec.stepsPerTopStep;

    a.clock = take(1).start; // Also the room for a vector's load to the west of the first margin.
    for (const FieldInfo& field : allFields()) {
        const int count = field.count ? field.count(spec) : 1;
        a.*field.place = takeFields(count);
        if (field.next)
            a.*field.next = takeFields(count);
    }
    for (long* rows : {&a.massRows, &a.momentumRows, &a.nonlinearRows})
        *rows = take((a.ny + 2UL * weightMarginRows) * rowFloats).start + long{weightMarginRows} * rowFloats;
    a.thresholds = take(a.thresholdCount).start;
    a.probes = take(spec.probes.size() * sizeof(Probe) / sizeof(float)).start;
    a.probeRowStart = take(a.ny + 1).start;
    a.samples = take(spec.probes.size() * WaveStage::mostSamples).start;
    a.alarm = take(1).start;
    drained = take(2UL * edgeLength({0, 0, a.nx, a.ny}));
    a.drained = drained.start;
    scratch = take(std::max<std::size_t>(std::min(whole.size() / 4, mostScratch), whole.nx + marginColumns));
    blocks = firstBlocks(spec, a, scheme.deepPasses);
    a.survey = take(blocks.bits.size()).start;
    listTiles = 2 * (blocks.bits.size() + blocks.down);
    a.tiles = take((owned == whole ? tileLists : stripTileLists) * listTiles * tileFloats).start;
    a.stash = take(blocks.count(BlockSingleStep) * WAVE_BLOCK * WAVE_BLOCK * 3).start;

    if (spec.seam) {
        const std::size_t ring = edgeLength(whole) / spec.seam->ratio;
        seamVelocity = take(edgeLength(whole));
        a.seam = {.ring = take(ring * ringCellFloats).start,
                  .reply = take(ring * replyFloats).start,
                  .velocity = seamVelocity.start,
                  .ratio = spec.seam->ratio,
                  .substeps = spec.seam->substeps,
                  .nonlinear = a.nonlinear || spec.seam->parentEquations == Equations::Nonlinear,
                  .parentNonlinear = spec.seam->parentEquations == Equations::Nonlinear};
    }
    rings =
        take(std::transform_reduce(spec.nests.begin(), spec.nests.end(), 0, std::plus(), edgeLength) * ringCellFloats);
    for (long start = rings.start; const CellWindow& window : spec.nests) {
        nests.push_back({window, {start, edgeLength(window) * ringCellFloats}, take(edgeLength(window) * replyFloats)});
        start += static_cast<long>(nests.back().ring.size());
    }
    for (const FloorMotion& motion : spec.motions) {
        const long ground = take(motion.window.size()).start;
        motions.push_back({ground, motion.surface.empty() ? ground : take(motion.window.size()).start});
    }
}

Block WaveMemory::take(std::size_t count) {
    const Block block{static_cast<long>(floats), count};
    floats += (count + marginColumns - 1) / marginColumns * marginColumns;
    return block;
}

long WaveMemory::takeFields(int count) {
    return count > 0 ? take(count * arguments.fieldSize).start + arguments.pitch + marginColumns : 0;
}

Block WaveMemory::cells(long field, CellWindow window) const {
    return {field + static_cast<long>(window.j) * arguments.pitch + placed(window).i,
            static_cast<std::size_t>(window.nx), static_cast<std::size_t>(window.ny),
            static_cast<std::size_t>(arguments.pitch)};
}

void WaveMemory::loadTables(const WaveStageSpec& spec, WaveExecutor& executor) const {
    const WaveArguments& a = arguments;
    uploadRows(executor, a.massRows, spec, massRow);
    uploadRows(executor, a.momentumRows, spec, momentumRow);
    uploadRows(executor, a.nonlinearRows, spec, nonlinearRow);
    upload(executor, a.thresholds, spec.tracking.arrivalThresholds);

    std::vector<Probe> probes;
    std::vector<int> rowStart(a.ny + 1);
    for (int slot = 0; const Cell probe : spec.probes) {
        probes.push_back({probe.i + a.wrap, probe.j, slot++});
        ++rowStart[probe.j + 1];
    }
    std::ranges::sort(probes, {}, &Probe::j);
    std::partial_sum(rowStart.begin(), rowStart.end(), rowStart.begin());
    upload(executor, a.probes, probes);
    upload(executor, a.probeRowStart, rowStart);

    for (std::size_t index = 0; index < motions.size(); ++index) {
        upload(executor, motions[index].ground, spec.motions[index].ground);
        upload(executor, motions[index].surface, spec.motions[index].surface);
    }
}

void WaveMemory::load(const WaveStageSpec& spec, WaveExecutor& executor) const {
    loadTables(spec, executor);
    WaveArguments a = arguments;
    const auto launch = [&](WaveKernel kernel, Window window) {
        a.window = window;
        executor.launch(kernel, a, window.nx, window.ny);
    };
    a.fill = {a.depth, a.nonlinear ? WAVE_SOLID : 0};
    if (a.nonlinear) {
        launch(WaveKernel::fillWindow, {-marginColumns, -1, a.pitch, a.ny + 2});
        launch(WaveKernel::fillWindow, {-marginColumns, a.ny + 1, marginColumns, 1});
    }
    executor.upload(cells(a.surface, whole), spec.surface.data());
    if (spec.reused)
        liftReusedGround(spec, *this);
    else
        executor.upload(cells(a.depth, whole), spec.depth.data());
    for (const Nest& nest : nests)
        if (const CellWindow covered = withinRegion(spec, nest.window); covered.size() > 0)
            launch(WaveKernel::fillWindow, placed(covered));
    if (a.drag != 0) {
        std::vector<float> drag(spec.manning.size());
        std::ranges::transform(spec.manning, drag.begin(), [&](float manning) { return dragOf(spec, manning); });
        executor.upload(cells(a.drag, whole), drag.data());
    }
    launch(WaveKernel::startCells, placed(whole));
    if (spec.velocityEast.empty() && spec.velocityNorth.empty())
        return;
    if (!spec.velocityEast.empty())
        executor.upload(cells(a.east, whole), spec.velocityEast.data());
    if (!spec.velocityNorth.empty())
        executor.upload(cells(a.north, whole), spec.velocityNorth.data());
    if (a.wrap > 0)
        wrapFields(executor, a);
    launch(WaveKernel::startFlow, {0, 0, a.nx, a.ny});
    if (a.nonlinear)
        launch(WaveKernel::nonlinearLimit, {0, 0, a.nx, a.ny});
}

} // namespace lamina::scheme

lamina::WaveFootprint lamina::footprintOf(const WaveStageSpec& spec) {
    const scheme::WaveMemory memory(spec);
    const std::size_t blocks = memory.blocks.count(scheme::BlockSingleStep);
    return {.bytes = memory.floats * sizeof(float),
            .extraKernels = !memory.scheme.terms.empty() || scheme::tracksMore(spec),
            .singleSteps = memory.blocks.driven && blocks == 0,
            .singleStepCells = blocks * blockSide * blockSide,
            .exchangedFields = static_cast<int>(scheme::steppedFields(memory.arguments).size())};
}
