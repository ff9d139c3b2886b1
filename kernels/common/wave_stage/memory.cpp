#include "kernels/common/wave_stage/memory.h"

#include "kernels/api/wave/reused_memory.h"
#include "kernels/common/wave_stage/absorbing.h"
#include "kernels/common/wave_stage/pieces.h"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace lamina::scheme {
namespace {

constexpr std::size_t mostScratch = 1 << 22;

float dragOf(const WaveStageSpec& spec, float manning) {
    return static_cast<float>(gravity * manning * manning * spec.stepSeconds);
}

template <class Value> void upload(WaveExecutor& executor, long start, const std::vector<Value>& values) {
    if (!values.empty())
        executor.upload({start, values.size() * (sizeof(Value) / 4)}, values.data());
}

/// None if its face is on the region's edge. A wall that leaves the layer goes on through the absorbing cells.
CellWindow cellsWithCrest(const WaveMemory& memory, const Crest& crest) {
    const auto [i, j] = crest.cell;
    const auto extended = [](int place, int count, int first, int stored) {
        const int from = place == 0 ? first : place;
        return std::pair(from, (place == count - 1 ? first + stored : place + 1) - from);
    };
    const auto [west, nx] = extended(i, memory.whole.nx, memory.stored.i, memory.stored.nx);
    const auto [south, ny] = extended(j, memory.whole.ny, memory.stored.j, memory.stored.ny);
    if (crest.side == Side::East && i < memory.whole.nx - 1)
        return {i, south, 1, ny};
    return crest.side == Side::North && j < memory.whole.ny - 1 ? CellWindow{west, j, nx, 1} : CellWindow{};
}

} // namespace

void WaveMemory::describe(const WaveStageSpec& spec) {
    WaveArguments& a = arguments;
    const bool periodic = spec.boundaries[0] == Boundary::Periodic && whole.nx == spec.grid.nx && !spec.seam;
    a.wrap = periodic ? deepestPass + scheme.lag : 0;
    a.nx = stored.nx + 2 * a.wrap;
    a.ny = stored.ny;
    a.pitch = (a.nx + marginColumns - 1) / marginColumns * marginColumns + marginColumns;
    a.fieldSize = static_cast<long>(a.ny + 2) * a.pitch + marginColumns;
    a.nonlinear = spec.equations == Equations::Nonlinear;
    a.comcot = spec.numerics == Numerics::Comcot;
    a.turns = !a.comcot && spec.grid.coordinates == Coordinates::Spherical;
    a.window = placed(whole);
    const auto ifOpen = [&](Side side, int place) {
        return radiates(spec, side) || absorbingCells(spec, side) > 0 ? place : -1;
    };
    a.openWest = ifOpen(Side::West, a.window.i);
    a.openEast = ifOpen(Side::East, a.window.i + whole.nx - 1);
    a.openSouth = ifOpen(Side::South, a.window.j);
    a.openNorth = ifOpen(Side::North, a.window.j + whole.ny - 1);
    a.thresholdCount = static_cast<int>(spec.tracking.arrivalThresholds.size());
    a.firstThreshold = spec.tracking.arrivalThresholds.front();
    a.probeCount = static_cast<int>(spec.probes.size());
    a.wetDepth = spec.tracking.wetDepth;
    a.uniformDrag = a.nonlinear && spec.manning.size() == 1 ? dragOf(spec, spec.manning[0]) : 0;
    a.stepOverDy = static_cast<float>(spec.stepSeconds / cellHeight(spec.grid));
    a.dyOverStep = static_cast<float>(cellHeight(spec.grid) / spec.stepSeconds);
    a.stepSeconds = static_cast<float>(spec.stepSeconds);
    a.stepsPerSecond = static_cast<float>(1 / spec.stepSeconds);
    a.compression =
        !a.nonlinear && spec.terms.compressibility ? static_cast<float>(waterDensity * gravity / waterStiffness) : 0;
    a.secondOrder = spec.terms.secondOrder;
    a.stepsPerSample = spec.stepsPerTopStep;
}

WaveMemory::WaveMemory(const WaveStageSpec& spec)
    : scheme(schemeOf(spec)), whole{0, 0, spec.region.nx, spec.region.ny}, owned(ownedCells(spec)),
      stored(withAbsorbingCells(spec, whole)) {
    describe(spec);
    WaveArguments& a = arguments;
    a.clock = take(1).start; // Also the room for a vector's load to the west of the first margin.
    for (const FieldInfo& field : allFields()) {
        const int count = field.count ? field.count(spec) : 1;
        a.*field.place = takeFields(count);
        if (field.next)
            a.*field.next = field.nextIfLinear && a.nonlinear ? a.*field.place : takeFields(count);
    }
    const auto takeRows = [&](long bytes) {
        const long each = bytes / long{sizeof(float)};
        return take((a.ny + 2UL * weightMarginRows) * each).start + weightMarginRows * each;
    };
    a.rows = takeRows(sizeof(RowWeights));
    a.nonlinearRows = takeRows(sizeof(NonlinearRow));
    a.dampedDepths = takeRows(sizeof(float));
    for (long* columns : {&a.columnLosses, &a.faceKeeps})
        *columns = take(a.pitch + 2UL * marginColumns).start + marginColumns;
    for (long* pieces : {&dampedPieces, &absorbingPieces})
        *pieces = take(Pieces::mostFloats(a)).start;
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
    a.stash = take(blocks.count(BlockSingleStep) * WAVE_BLOCK * WAVE_BLOCK * WAVE_STASHED_FIELDS(&a)).start;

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
    for (const Crest& crest : spec.crests)
        a.crestCount += static_cast<long>(cellsWithCrest(*this, crest).size());
    a.crests = take(a.crestCount * sizeof(CrestFace) / sizeof(float)).start;
    if (spec.seam && a.crestCount < std::ssize(spec.crests))
        a.seamCrests = take(edgeLength(whole) * sizeof(CrestProfile) / sizeof(float)).start;
    for (const Load load : {Load::Air, Load::Loading})
        if (const std::optional<Grid>& map = spec.loadMaps[static_cast<int>(load)]) {
            LoadReader& reader = loads.try_emplace(load, spec, a, *map).first->second;
            reader.task.map = take(static_cast<std::size_t>(reader.keptRows) * map->nx).start;
            reader.task.spread = take((reader.keptRows + 2UL) * a.pitch).start + marginColumns;
            reader.task.weights = take(a.ny * sizeof(LoadRow) / sizeof(float)).start;
            reader.task.beyond = take(3UL * edgeLength(map->whole())).start;
        }
    if (spec.loading)
        take(loading.emplace(*spec.loading, static_cast<long>(floats)).floats());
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
    return {field + static_cast<long>(placed(window).j) * arguments.pitch + placed(window).i,
            static_cast<std::size_t>(window.nx), static_cast<std::size_t>(window.ny),
            static_cast<std::size_t>(arguments.pitch)};
}

void WaveMemory::fill(WaveExecutor& executor, long field, CellWindow window, float value) const {
    WaveArguments a = arguments;
    a.fill = {field, value};
    a.window = placed(window);
    if (window.size() > 0)
        executor.launch(WaveKernel::fillWindow, a, window.nx, window.ny);
}

void WaveMemory::loadCrests(const WaveStageSpec& spec, WaveExecutor& executor) const {
    std::vector<CrestFace> faces;
    std::vector<CrestProfile> seam(arguments.seamCrests != 0 ? edgeLength(whole) : 0);
    for (const Crest& crest : spec.crests) {
        const CrestProfile profile{crest.sill, crest.top, crest.gap, crest.length};
        const Window cells = placed(cellsWithCrest(*this, crest));
        for (int j = cells.j; j < cells.j + cells.ny; ++j)
            for (int i = cells.i; i < cells.i + cells.nx; ++i)
                faces.push_back({i, j, crest.side == Side::North, profile});
        if (const int side = static_cast<int>(crest.side); cells.nx == 0 && !seam.empty())
            seam[side < 2 ? side * whole.ny + crest.cell.j : 2 * whole.ny + (side - 2) * whole.nx + crest.cell.i] =
                profile;
    }
    upload(executor, arguments.crests, faces);
    upload(executor, arguments.seamCrests, seam);
}

void WaveMemory::loadWeights(const WaveStageSpec& spec, WaveExecutor& executor) const {
    const WaveArguments& a = arguments;
    const AbsorbingProfile absorbing(spec);
    std::vector<RowWeights> rows;
    std::vector<NonlinearRow> nonlinearRows;
    for (int j = stored.j; j < stored.j + stored.ny; ++j) {
        rows.push_back({massRow(spec, j), momentumRow(spec, j), coriolisRow(spec, j), absorbing.row(j)});
        nonlinearRows.push_back(nonlinearRow(spec, j));
    }
    upload(executor, a.rows, rows);
    upload(executor, a.nonlinearRows, nonlinearRows);
    std::vector<float> losses(a.pitch + 2UL * marginColumns);
    std::vector<float> keeps(losses.size(), 1);
    for (int i = 0; i < a.nx; ++i) {
        losses[marginColumns + i] = absorbing.columnLoss(i - a.window.i);
        keeps[marginColumns + i] = absorbing.faceKeep(i - a.window.i);
    }
    upload(executor, a.columnLosses - marginColumns, losses);
    upload(executor, a.faceKeeps - marginColumns, keeps);
}

void WaveMemory::loadTables(const WaveStageSpec& spec, WaveExecutor& executor) const {
    const WaveArguments& a = arguments;
    loadWeights(spec, executor);
    upload(executor, a.thresholds, spec.tracking.arrivalThresholds);

    std::vector<Probe> probes;
    std::vector<int> rowStart(a.ny + 1);
    for (int slot = 0; const Cell probe : spec.probes) {
        probes.push_back({probe.i + a.window.i, probe.j + a.window.j, slot++});
        ++rowStart[probes.back().j + 1];
    }
    std::ranges::sort(probes, {}, &Probe::j);
    std::partial_sum(rowStart.begin(), rowStart.end(), rowStart.begin());
    upload(executor, a.probes, probes);
    upload(executor, a.probeRowStart, rowStart);

    if (const ArrivalFloor* floor = spec.arrivalFloor; floor && a.arrivalFloor != 0) {
        const CellWindow& given = floor->window;
        assert(withinRegion(spec, {given.i - spec.region.i, given.j - spec.region.j, given.nx, given.ny}).size() ==
               given.size());
        if (given.size() > 0)
            executor.upload(
                cells(a.arrivalFloor, {given.i - spec.region.i, given.j - spec.region.j, given.nx, given.ny}),
                floor->metres.data());
    }
    for (std::size_t index = 0; index < motions.size(); ++index) {
        upload(executor, motions[index].ground, spec.motions[index].ground);
        upload(executor, motions[index].surface, spec.motions[index].surface);
    }
}

void WaveMemory::load(const WaveStageSpec& spec, WaveExecutor& executor) const {
    loadTables(spec, executor);
    loadCrests(spec, executor);
    for (const auto& [load, reader] : loads)
        reader.load(executor, arguments);
    if (loading)
        loading->load(executor, *spec.loading);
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
        fill(executor, a.depth, withinRegion(spec, nest.window), a.fill.value);
    if (a.drag != 0) {
        std::vector<float> drag(spec.manning.size());
        std::ranges::transform(spec.manning, drag.begin(), [&](float manning) { return dragOf(spec, manning); });
        executor.upload(cells(a.drag, whole), drag.data());
    }
    launch(WaveKernel::startCells, placed(whole));
    if (!spec.velocityEast.empty())
        executor.upload(cells(a.east, whole), spec.velocityEast.data());
    if (!spec.velocityNorth.empty())
        executor.upload(cells(a.north, whole), spec.velocityNorth.data());
    extendFields(executor, arguments);
    if (spec.velocityEast.empty() && spec.velocityNorth.empty())
        return;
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
