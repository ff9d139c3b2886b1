#include "core/wave/solver/strips/split_stage.h"

#include "core/device/devices.h"
#include "core/wave/setup/nesting.h"

#include <cmath>
#include <utility>

namespace lamina::wave {
namespace {

CellWindow windowOf(RowRange rows, CellWindow columns) {
    return {columns.i, rows.first, columns.nx, rows.size()};
}

/// What a strip shows of a view: the rest of a row of squares that began in the strip below, and then its own.
std::vector<CellWindow> piecesOf(const WaveView& view, RowRange rows) {
    const CellWindow shown = overlap(view.window, windowOf(rows, view.window));
    const int rest = std::min((view.stride - (shown.j - view.window.j) % view.stride) % view.stride, shown.ny);
    std::vector<CellWindow> pieces{windowOf({shown.j, shown.j + rest}, shown),
                                   windowOf({shown.j + rest, shown.j + shown.ny}, shown)};
    std::erase_if(pieces, [](CellWindow piece) { return piece.size() == 0; });
    return pieces;
}

} // namespace

SplitStage::SplitStage(const WaveStageSpec& spec, const std::string& name, int layer, LayerLayout layout,
                       StripWorkers& workers)
    : m_workers(workers), m_layer(layer), m_layout(std::move(layout)), m_state(spec), m_rows{0, spec.grid.ny},
      m_probes(spec.probes.size()), m_whole(spec.grid.whole()) {
    if (const std::optional<Grid>& map = spec.loadMaps[static_cast<int>(Load::Loading)]; map && spec.loading) {
        m_loading = requireDevice("cpu").compileFilter(*spec.loading);
        m_loadingPush.values.resize(map->size());
    }
    for (const CellWindow& nest : spec.nests)
        m_offers.emplace_back(edgeLength(nest) * ringCellFloats);
    for (std::size_t strip = 0; strip < m_layout.strips.size(); ++strip)
        load(spec, name, strip);
    for (Member& member : m_members)
        receive(member).read(member.cost);
}

void SplitStage::load(const WaveStageSpec& spec, const std::string& name, std::size_t strip) {
    const std::vector<Strip>& strips = m_layout.strips;
    Member& member = m_members.emplace_back(
        Member{static_cast<int>(strip), m_workers.workerOf(strips[strip]), strips[strip].rows, m_layout.region(strip)});
    for (std::size_t probe = 0; probe < spec.probes.size(); ++probe)
        if (member.rows.contains(spec.probes[probe].j))
            member.probes.push_back(probe);
    for (int nest = 0; nest < std::ssize(spec.nests); ++nest)
        if (touches(member.region, spec.nests[nest])) {
            member.nests.push_back(nest);
            member.nestShares.push_back(parentShare(spec.nests[nest], member.rows, member.region));
        }
    StripPlace place{m_layer, member.index, strips[std::max<std::size_t>(strip, 1) - 1].rank,
                     strips[std::min(strip + 1, strips.size() - 1)].rank};
    if (spec.seam) {
        const CellWindow whole = spec.grid.whole();
        member.seam = nestShare(whole, spec.seam->ratio, member.rows, member.region);
        place.seam = nestShare(windowOf(member.region, whole), spec.seam->ratio, member.rows, member.region);
    }
    Packer message;
    packStrip(message.add(StripCommand::Load, m_layer, name, place, member.nestShares), spec, m_layout, strip);
    m_workers.command(member.worker, message.take());
}

std::vector<StripCost> SplitStage::costs() const {
    std::vector<StripCost> costs;
    for (const Member& member : m_members)
        costs.push_back(member.cost);
    return costs;
}

void SplitStage::expect(int steps) {
    m_expected = steps;
    sendAll(StripCommand::Expect, steps);
}

void SplitStage::advance(int steps) {
    if (m_expected == 0)
        expect(steps);
    m_expected -= steps;
    m_offered = false;
    sendAll(StripCommand::Advance, steps);
}

void SplitStage::push(const Push& push) {
    sendAll(StripCommand::Push, push.load, push.values, push.scale, push.beyond);
}

void SplitStage::pushLoading(const Weighing& weighing, std::span<float> values) {
    const WaveView squares{.window = m_whole, .stride = weighing.stride, .quantum = weighing.quantum};
    std::vector<float> sums(squares.size());
    read(squares, sums);
    sums.insert(sums.end(), weighing.otherSums.begin(), weighing.otherSums.end());
    m_loading(sums, m_loadingPush.values);
    m_loadingPush.scale = weighing.scale;
    push(m_loadingPush);
    std::copy_n(m_loadingPush.values.begin(), values.size(), values.begin());
}

void SplitStage::takeSamples(std::span<float> samples) {
    const std::size_t steps = m_probes > 0 ? samples.size() / m_probes : 0;
    for (const Member& member : m_members)
        send(member, StripCommand::TakeSamples, steps * member.probes.size());
    for (Member& member : m_members) {
        std::vector<float> own;
        receive(member).read(own, member.cost);
        for (std::size_t index = 0; index < own.size(); ++index)
            samples[index / member.probes.size() * m_probes + member.probes[index % member.probes.size()]] = own[index];
    }
}

void SplitStage::read(const WaveView& view, std::span<float> values) {
    constexpr float nothing = std::numeric_limits<float>::quiet_NaN();
    for (const Member& member : m_members)
        for (CellWindow piece : piecesOf(view, member.rows)) {
            piece.j -= member.region.first;
            send(member, StripCommand::Read,
                 WaveView{view.field, piece, view.stride, nothing, view.threshold, view.quantum});
        }
    std::ranges::fill(values, nothing);
    for (const Member& member : m_members)
        for (const CellWindow piece : piecesOf(view, member.rows)) {
            float* best = &values[static_cast<std::size_t>((piece.j - view.window.j) / view.stride) * view.width()];
            for (const float value : receive(member).next<std::vector<float>>())
                view.reduce(value, *best++);
        }
    if (!std::isnan(view.blank))
        std::ranges::replace_if(values, [](float value) { return std::isnan(value); }, view.blank);
}

void SplitStage::collectOffers() {
    if (m_expected == 0)
        expect(1);
    auto touching = m_members | std::views::filter([](const Member& member) { return !member.nests.empty(); });
    for (const Member& member : touching)
        send(member, StripCommand::OfferSeams);
    for (const Member& member : touching) {
        const auto offers = receive(member).next<std::vector<std::vector<float>>>();
        for (std::size_t nest = 0; nest < offers.size(); ++nest)
            member.nestShares[nest].owned.put(offers[nest], m_offers[member.nests[nest]]);
    }
}

void SplitStage::offerSeam(int nest, std::vector<float>& message) {
    if (!std::exchange(m_offered, true))
        collectOffers();
    message = m_offers[nest];
}

void SplitStage::acceptSeam(std::span<const float> message) {
    for (const Member& member : m_members)
        send(member, StripCommand::AcceptSeam, member.seam.needed.take(message));
}

void SplitStage::answerSeam(std::vector<float>& message) {
    sendAll(StripCommand::AnswerSeam);
    message.resize(m_members.front().seam.owned.ringCells() * replyFloats);
    for (const Member& member : m_members)
        member.seam.owned.put(receive(member).next<std::vector<float>>(), message);
}

void SplitStage::closeSeam(int nest, std::span<const float> message) {
    for (const Member& member : m_members)
        for (int own = 0; own < std::ssize(member.nests); ++own)
            if (member.nests[own] == nest)
                send(member, StripCommand::CloseSeam, own, member.nestShares[own].needed.take(message));
}

void SplitStage::checkDivergence(float limit) {
    sendAll(StripCommand::CheckDivergence, limit);
}

std::optional<Divergence> SplitStage::findDivergence() {
    sendAll(StripCommand::FindDivergence);
    std::optional<Divergence> worst;
    for (const Member& member : m_members)
        if (const auto found = receive(member).next<std::optional<Divergence>>();
            found && (!worst || found->excess > worst->excess))
            worst = {{found->cell.i, found->cell.j + member.region.first}, found->excess};
    return worst;
}

VolumeBudget SplitStage::volume() {
    sendAll(StripCommand::Volume);
    VolumeBudget total;
    for (const Member& member : m_members)
        total.add(receive(member).next<VolumeBudget>());
    total.displaced = std::max(total.bySources, total.byWave);
    return total;
}

std::vector<float> SplitStage::save() {
    sendAll(StripCommand::Save);
    std::vector<float> state(m_state.size(m_rows));
    for (const Member& member : m_members)
        m_state.copy(member.rows, member.region, receive(member).next<std::vector<float>>(), m_rows, state);
    return state;
}

void SplitStage::restore(std::int64_t step, std::span<const float> state) {
    if (state.size() != m_state.size(m_rows))
        throw InputError("The saved state is of a layer with other cells, equations or products.");
    for (const Member& member : m_members) {
        std::vector<float> own(m_state.size(member.region));
        m_state.copy(member.region, m_rows, state, member.region, own);
        send(member, StripCommand::Restore, step, own);
    }
    m_expected = 0;
    m_offered = false;
}

} // namespace lamina::wave
