#include "core/wave/solver/strips/cutter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <numeric>
#include <utility>

namespace lamina::wave {
namespace {

/// Passes skip land by blocks, so a stretch with any water costs as much as open sea. Dry ones are not free: tiles are
/// wider than blocks, and a nonlinear layer visits the land near its waves.
double workOfRow(const InitialState& initial, std::span<const CellWindow> nests, int j) {
    const double dryShare = initial.equations == Equations::Linear ? 0.15 : 0.4;
    double work = 0;
    for (int first = 0; first < initial.grid.nx; first += blockSide) {
        const int end = std::min(first + blockSide, initial.grid.nx);
        bool wet = false;
        for (int i = first; i < end && !wet; ++i)
            wet = initial.isWet(initial.grid.index({i, j}));
        const auto covers = [&](CellWindow nest) { return nest.contains({first, j}) && nest.contains({end - 1, j}); };
        work += (end - first) * (wet && std::ranges::none_of(nests, covers) ? 1 : dryShare);
    }
    return work;
}

} // namespace

StripCutter::StripCutter(const Setup& setup, std::size_t layer) : m_grid(setup.grid(layer)), m_workBelow(1) {
    const WaveStageSpec spec = setup.stageSpec(layer);
    m_kind = stepKindOf(spec);
    m_grain = rowGrain(spec);
    for (int choice = 0; choice < haloChoices; ++choice)
        m_haloRows[choice] = haloRows(spec, 1 << choice);
    for (int j = 0; j < m_grid.ny; ++j)
        m_workBelow.push_back(m_workBelow.back() + workOfRow(*setup.layers[layer].initial, spec.nests, j));
}

std::string StripCutter::problem(std::size_t strips) const {
    const std::size_t needed = strips * (m_haloRows.front() + m_grain);
    if (strips <= 1 || std::cmp_less_equal(needed, m_grid.ny))
        return {};
    return fmt::format("It has {} rows, but {} strips need {}. Give it fewer devices.", m_grid.ny, strips, needed);
}

int StripCutter::usefulStrips() const {
    constexpr int leastRows = 16;
    return std::max(m_grid.ny / std::max(2 * m_haloRows.front(), leastRows), 1);
}

double StripCutter::shareOf(RowRange rows) const {
    return (m_workBelow[rows.end] - m_workBelow[rows.first]) / m_workBelow.back();
}

// A device's rate depends on how much it is given, so the shares are refined a few times.
std::vector<double> StripCutter::sharesFor(std::span<const DeviceSpeed* const> speeds) const {
    std::vector<const DeviceSpeed*> alike;
    for (const DeviceSpeed* speed : speeds)
        alike.push_back(*std::ranges::find(speeds, speed->device.name, [](auto* other) { return other->device.name; }));
    std::vector<double> shares(speeds.size(), 1.0 / static_cast<double>(speeds.size()));
    const bool mixed = std::ranges::count(alike, alike.front()) < std::ssize(alike);
    for (int round = 0; mixed && round < 8; ++round) {
        for (std::size_t strip = 0; strip < shares.size(); ++strip)
            shares[strip] /= alike[strip]->stepSeconds(m_kind, shares[strip] * m_workBelow.back());
        const double total = std::reduce(shares.begin(), shares.end());
        for (double& share : shares)
            share /= total;
    }
    return shares;
}

// A halo lasts a whole pass if it can. Deeper ones only save messages, and must cost next to nothing.
int StripCutter::chooseHalo(std::span<const double> shares) const {
    const int wantedSteps = m_kind == StepKind::LinearPasses || m_kind == StepKind::LinearDispersive ? deepestPass : 4;
    const int meanRows = m_grid.ny / static_cast<int>(shares.size());
    const double fewestRows = std::ranges::min(shares) * m_grid.ny;
    int choice = 0;
    for (int next = 1; next < haloChoices; choice = next++) {
        const int rows = m_haloRows[next];
        const bool pays = (1 << next) <= wantedSteps ? 2 * rows <= meanRows : 64 * rows <= fewestRows;
        if (!pays && rows > m_haloRows[choice])
            break;
    }
    return choice;
}

LayerLayout StripCutter::cut(std::span<const DeviceSpeed* const> speeds) const {
    assert(problem(speeds.size()).empty());
    const std::vector<double> shares = sharesFor(speeds);
    const int choice = chooseHalo(shares);
    LayerLayout layout = speeds.size() > 1 ? LayerLayout{{}, m_haloRows[choice], 1 << choice} : LayerLayout{};
    const int least = layout.haloRows + m_grain;
    double below = 0;
    for (int first = 0, strip = 0; const DeviceSpeed* speed : speeds) {
        below += shares[strip++];
        const int later = static_cast<int>(speeds.size()) - strip;
        const double work = (below - 1e-9) * m_workBelow.back();
        const auto wanted = static_cast<int>(std::ranges::lower_bound(m_workBelow, work) - m_workBelow.begin());
        const int end = later == 0 ? m_grid.ny
                                   : std::clamp((wanted + m_grain / 2) / m_grain * m_grain, first + least,
                                                m_grid.ny - later * least);
        layout.strips.push_back({0, speed->device.id, speed->device.name, {first, end}});
        first = end;
    }
    return layout;
}

} // namespace lamina::wave
