#include "core/wave/solver/strips/spec.h"

#include "core/wave/setup/nesting.h"

#include <tuple>

namespace lamina::wave {
namespace {

/// What is the same for every strip.
template <class Spec> auto sharedPart(Spec& spec) {
    return std::tie(spec.grid, spec.equations, spec.numerics, spec.boundaries, spec.spongeCells, spec.terms,
                    spec.stepSeconds, spec.maker, spec.tracking, spec.seam, spec.stepsPerTopStep, spec.tiling,
                    spec.loadMaps);
}

template <class Spec> auto fieldsOf(Spec& spec) {
    return std::array{&spec.depth, &spec.surface, &spec.velocityEast, &spec.velocityNorth, &spec.manning};
}

/// The rows of `part`, from values over `whole`. No values, or one for all cells, stay as they are.
std::span<const float> rowsOf(std::span<const float> values, CellWindow whole, CellWindow part) {
    return values.size() < whole.size()
               ? values
               : values.subspan(static_cast<std::size_t>(part.j - whole.j) * whole.nx, part.size());
}

CellWindow seenFrom(CellWindow region, CellWindow window) {
    return {window.i, window.j - region.j, window.nx, window.ny};
}

} // namespace

bool touches(RowRange region, CellWindow nest) {
    return nest.j <= region.end && nest.j + nest.ny >= region.first;
}

void packStrip(Packer& message, const WaveStageSpec& layer, const LayerLayout& layout, std::size_t strip) {
    const RowRange rows = layout.region(strip);
    const CellWindow region{0, rows.first, layer.grid.nx, rows.size()};
    std::apply([&](const auto&... values) { message.add(values...); }, sharedPart(layer));
    std::vector<CellWindow> nests;
    for (const CellWindow& nest : layer.nests)
        if (touches(rows, nest))
            nests.push_back(seenFrom(region, nest));
    std::vector<Cell> probes;
    for (const Cell probe : layer.probes)
        if (layout.strips[strip].rows.contains(probe.j))
            probes.push_back({probe.i, probe.j - region.j});
    message.add(region, layout.haloRows, layout.haloSteps, nests, probes, edgeCourantsOf(layer));
    const ArrivalFloor none;
    const ArrivalFloor& floor = layer.arrivalFloor ? *layer.arrivalFloor : none;
    const CellWindow floored = overlap(floor.window, region);
    message.add(floored, floored.size() > 0 ? rowsOf(floor.metres, floor.window, floored) : std::span<const float>());
    std::vector<Crest> crests;
    for (const Crest& crest : layer.crests)
        if (rows.contains(crest.cell.j))
            crests.emplace_back(crest).cell.j -= region.j;
    message.add(crests);
    for (const FloorMotion& motion : layer.motions)
        if (const CellWindow part = overlap(motion.window, region); part.size() > 0)
            message.add(true, seenFrom(region, part), motion.startSeconds, motion.riseSeconds,
                        rowsOf(motion.ground, motion.window, part), rowsOf(motion.surface, motion.window, part));
    message.add(false);
    for (const std::span<const float>* field : fieldsOf(layer))
        message.add(rowsOf(*field, layer.grid.whole(), region));
}

StripSpec::StripSpec(Unpacker& message) {
    std::apply([&](auto&... values) { message.read(values...); }, sharedPart(spec));
    message.read(spec.region, spec.halo.rows, spec.halo.steps, spec.nests, spec.probes, spec.edgeCourants.emplace());
    message.read(m_arrivalFloor.window, m_arrivalFloor.metres);
    spec.arrivalFloor = &m_arrivalFloor;
    message.read(m_crests);
    spec.crests = m_crests;
    while (message.next<bool>())
        message.read(m_motions.emplace_back());
    spec.motions = m_motions;
    for (std::size_t index = 0; std::span<const float> * field : fieldsOf(spec)) {
        message.read(m_fields[index]);
        *field = m_fields[index++];
    }
}

} // namespace lamina::wave
