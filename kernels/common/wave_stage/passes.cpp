#include "kernels/common/wave_stage/passes.h"

#include "kernels/common/wave_stage/damping.h"
#include "kernels/host/timings.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <chrono>

namespace lamina::scheme {
namespace {

/// The first lists are of each shape. With a single-step zone, those of several steps leave out the bound blocks.
constexpr int singleStepList = tileLists - 2;
constexpr int stashList = tileLists - 1;

constexpr unsigned active = BlockWet | BlockAwake;
constexpr std::size_t leastTimedCells = 1 << 18;
/// Between surveys, once all that is left to learn is where the wave has arrived.
constexpr int idleSurveySteps = 1024;

/// Enough to fill the teams with the largest tiles several times. Fewer would favour small tiles and shallow passes.
std::size_t mostTimedCells(std::span<const PassShape> shapes) {
    std::size_t cells = 1 << 24;
    for (const PassShape& shape : shapes)
        cells = std::max(cells, std::size_t{2} * shape.teams * shape.columns * shape.rows);
    return cells;
}

std::string nameOf(const PassShape& shape) {
    return fmt::format("[{}x{}x{}]", shape.steps, shape.columns, shape.rows);
}

} // namespace

Passes::Passes(const WaveMemory& memory, WaveExecutor& executor)
    : m_memory(memory), m_executor(executor), m_blocks(memory.blocks), m_cutter{memory.arguments} {}

void Passes::start(const WaveStageSpec& spec) {
    std::vector<PassShape> offered = m_executor.passShapes(spec, m_memory.arguments);
    if (offered.empty() || !m_memory.scheme.hasPasses)
        return;
    const WaveArguments& a = m_memory.arguments;
    for (const Cell probe : spec.probes)
        m_cutter.probes.push_back({probe.i + a.window.i, probe.j + a.window.j});
    std::ranges::sort(m_cutter.probes, {}, &Cell::j);
    const int south = 2 * m_memory.owned.j;
    m_interior = {0, south, a.nx, a.ny - south - 2 * (m_memory.whole.ny - m_memory.owned.j - m_memory.owned.ny)};
    reconsider();
    survey(a);

    const bool withSingleStepZone = m_blocks.count(BlockSingleStep) > 0;
    const int deepest = !m_memory.scheme.deepPasses || (m_blocks.driven && !withSingleStepZone) ? 1
                        : spec.tiling.steps > 0                                                 ? spec.tiling.steps
                                                                                                : deepestPass;
    std::erase_if(offered, [&](const PassShape& shape) { return shape.steps > deepest; });
    chooseShapes(std::move(offered), spec);
    assert(m_shapes.front().steps == 1 && m_shapes.size() <= singleStepList);
    m_hasSingleStepZone = withSingleStepZone && m_shapes.size() > 1;
}

void Passes::chooseShapes(std::vector<PassShape> offered, const WaveStageSpec& spec) {
    std::ranges::stable_sort(offered, {}, &PassShape::steps);
    const std::size_t cells = m_memory.whole.size();
    if (offered.size() == 1 || cells < leastTimedCells || spec.tiling.steps > 0 || spec.tiling.rows > 0) {
        for (PassShape shape : offered) {
            shape.rows = spec.tiling.rows > 0 ? spec.tiling.rows : shape.rows;
            if (m_shapes.empty() || m_shapes.back().steps < shape.steps)
                m_shapes.push_back(shape);
        }
        return;
    }
    std::string problem = fmt::format("{}{} 2^{} ", m_memory.scheme.name, m_memory.arguments.comcot ? " as COMCOT" : "",
                                      std::bit_width(std::min(cells, mostTimedCells(offered))));
    for (const PassShape& shape : offered)
        problem += nameOf(shape);
    Timings timings(TuningCache::open("wave passes 2 " + m_executor.name()), m_executor.ping());
    std::string winners = timings.recall(problem).value_or("");
    const auto won = [&](const PassShape& shape) { return winners.find(nameOf(shape)) != std::string::npos; };
    if (std::ranges::none_of(offered, [&](const PassShape& shape) { return shape.steps == 1 && won(shape); })) {
        timings.start();
        const std::vector<double> seconds = timeShapes(offered);
        std::vector<std::size_t> kept;
        for (std::size_t index = 0; index < offered.size(); ++index) {
            if (!kept.empty() && seconds[index] >= seconds[kept.back()])
                continue;
            if (!kept.empty() && offered[kept.back()].steps == offered[index].steps)
                kept.pop_back();
            kept.push_back(index);
        }
        winners.clear();
        for (const std::size_t index : kept)
            winners += nameOf(offered[index]);
        timings.remember(problem, winners);
        timings.keep();
    }
    std::ranges::copy_if(offered, std::back_inserter(m_shapes), won);
}

/// For one step.
std::vector<double> Passes::timeShapes(std::span<const PassShape> shapes) {
    BlockMap sample = m_blocks;
    const std::size_t mostBlocks = mostTimedCells(shapes) / WAVE_BLOCK / WAVE_BLOCK;
    for (std::size_t wet = 0; std::uint8_t& block : sample.bits)
        block = (block & BlockWet) != 0 && wet++ < mostBlocks ? BlockWet : 0;
    WaveArguments a = m_memory.arguments;
    std::vector<double> seconds;
    for (const PassShape& shape : shapes) {
        upload(0, m_cutter.cut(sample, {.wanted = BlockWet, .records = false}, shape, m_memory.listTiles));
        const auto time = [&](int passes) {
            const auto start = std::chrono::steady_clock::now();
            for (int pass = 0; pass < passes && !m_lists[0].tiles.empty(); ++pass)
                m_executor.pass(a, shape.steps, m_lists[0].tiles, false);
            float alarm = 0;
            m_executor.download({a.alarm, 1}, &alarm);
            return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() / passes;
        };
        const double first = time(1);
        const double second = time(1);
        const int passes = static_cast<int>(std::min(2e-3 / second, 32.0));
        seconds.push_back(std::min({first, second, passes > 1 ? time(passes) : second}) / shape.steps);
    }
    m_lists[0].current = false;
    return seconds;
}

int Passes::depthFor(std::int64_t steps) const {
    int depth = 1;
    for (const PassShape& shape : m_shapes)
        depth = shape.steps <= steps ? shape.steps : depth;
    return depth;
}

void Passes::survey(WaveArguments now) {
    std::vector<BlockSurvey> blocks(m_blocks.bits.size());
    bool asked = false;
    const auto ask = [&](bool wanted) {
        asked |= wanted;
        return static_cast<char>(wanted ? SurveyNo : SurveyUnasked);
    };
    for (std::size_t index = 0; const unsigned block : m_blocks.bits) {
        const bool changes = !m_knowsLand || (block & active) == active;
        blocks[index++] = {ask(!m_knowsLand), ask(changes && (block & BlockDisturbed) == 0),
                           ask(changes && (block & BlockWaits) != 0)};
    }
    m_knowsLand = true;
    if (!asked)
        return;
    m_executor.upload({now.survey, blocks.size()}, blocks.data());
    m_executor.launch(WaveKernel::surveyBlocks, now, now.nx, m_blocks.down);
    m_executor.download({now.survey, blocks.size()}, blocks.data());
    for (std::size_t index = 0; const BlockSurvey& found : blocks) {
        std::uint8_t& block = m_blocks.bits[index++];
        block |= (found.wet == SurveyYes ? BlockWet : 0) | (found.disturbed == SurveyYes ? BlockDisturbed : 0);
        block &= found.waits == SurveyNo ? ~BlockWaits : ~0;
    }
}

void Passes::prepare(const WaveArguments& now, int steps) {
    if (fused() && steps > m_safeSteps) {
        const std::vector<std::uint8_t> before = m_blocks.bits;
        survey(now);
        m_safeSteps = std::max(std::clamp(std::min(now.nx, now.ny) / 16, 2 * WAVE_BLOCK, 8 * WAVE_BLOCK), steps);
        const int damped = now.damping != 0 ? (m_safeSteps / Damping::period + 1) * Damping::reach : 0;
        const int cells = m_safeSteps * m_memory.scheme.spread + now.turns + damped;
        m_blocks.spread(BlockDisturbed, BlockAwake, (cells - 1) / WAVE_BLOCK + 1);
        if (std::ranges::none_of(m_blocks.bits, [](unsigned block) { return (block & active) == BlockWet; }))
            m_safeSteps = std::max(idleSurveySteps, steps);
        const auto cutBy = [](unsigned block) { return block & (active | BlockWaits); };
        if (!std::ranges::equal(before, m_blocks.bits, {}, cutBy, cutBy))
            for (int list = 0; list < stripTileLists; ++list)
                m_lists[list].current &= list == stashList;
    }
    m_safeSteps -= fused() ? steps : 0;
}

void Passes::reconsider() {
    for (std::uint8_t& block : m_blocks.bits)
        block |= BlockWaits;
    for (List& list : m_lists)
        list.current = false;
    m_knowsLand = false;
    m_safeSteps = 0;
}

std::vector<Tile> Passes::cut(PassShape shape, Zone zone, Part part) const {
    if (zone != Zone::SingleStep)
        return m_cutter.cut(m_blocks,
                            {.wanted = active,
                             .allowed = part == Part::Traded ? unsigned{BlockTraded} : 0,
                             .barred = (zone == Zone::Free ? unsigned{BlockBound} : 0) |
                                       (part == Part::Interior ? unsigned{BlockTraded} : 0)},
                            shape, m_memory.listTiles);
    shape.teams = (shape.teams + 1) / 2;
    std::vector<Tile> tiles = m_cutter.cut(m_blocks, {.allowed = BlockBound}, shape, m_memory.listTiles / 2);
    std::ranges::copy(m_cutter.cut(m_blocks, {.allowed = BlockSingleStep, .barred = BlockBound, .records = false},
                                   shape, m_memory.listTiles / 2),
                      std::back_inserter(tiles));
    std::ranges::stable_partition(tiles, isGeneral);
    return tiles;
}

long Passes::placeOf(int list) const {
    return m_memory.arguments.tiles + static_cast<long>(list * m_memory.listTiles * tileFloats);
}

void Passes::upload(int list, std::vector<Tile> tiles) {
    assert(tiles.size() <= m_memory.listTiles);
    if (!tiles.empty())
        m_executor.upload({placeOf(list), tiles.size() * tileFloats}, tiles.data());
    m_lists[list] = {std::move(tiles), true};
}

const std::vector<Tile>& Passes::tilesFor(WaveArguments& now, int steps, Zone zone, Part part) {
    const auto shape = std::ranges::find(m_shapes, steps, &PassShape::steps);
    const int list = (zone == Zone::SingleStep ? singleStepList : static_cast<int>(shape - m_shapes.begin())) +
                     static_cast<int>(part) * tileLists;
    if (!m_lists[list].current)
        upload(list, cut(*shape, zone, part));
    now.tiles = placeOf(list);
    return m_lists[list].tiles;
}

bool Passes::run(WaveArguments now, int steps, Zone zone, bool tracks) {
    const std::vector<Tile>& tiles = tilesFor(now, steps, zone, Part::All);
    return tiles.empty() || m_executor.pass(now, steps, tiles, tracks);
}

bool Passes::runEdgesFirst(WaveArguments now, int steps, Zone zone, bool tracks,
                           const std::function<void(bool)>& between) {
    const std::vector<Tile>& all = tilesFor(now, steps, zone, Part::All);
    if (m_executor.passEdgesFirst(now, all, tracks, m_interior, [&] { between(false); }))
        return false;
    for (const Part part : {Part::Traded, Part::Interior}) {
        if (const std::vector<Tile>& tiles = tilesFor(now, steps, zone, part); !tiles.empty())
            m_executor.pass(now, steps, tiles, tracks);
        if (part == Part::Traded)
            between(true);
    }
    return true;
}

void Passes::launchOnSingleStepZone(WaveKernel kernel, WaveArguments now) {
    if (!m_lists[stashList].current) {
        std::vector<Tile> blocks;
        for (int j = 0; j < now.ny; j += WAVE_BLOCK)
            for (int i = 0; i < now.nx; i += WAVE_BLOCK)
                if ((m_blocks.at(i / WAVE_BLOCK, j / WAVE_BLOCK) & BlockSingleStep) != 0)
                    blocks.push_back({i, j, std::min(WAVE_BLOCK, now.nx - i), std::min(WAVE_BLOCK, now.ny - j)});
        upload(stashList, std::move(blocks));
    }
    now.tiles = placeOf(stashList);
    m_executor.launch(kernel, now, WAVE_BLOCK * WAVE_BLOCK, static_cast<int>(m_lists[stashList].tiles.size()));
}

} // namespace lamina::scheme
