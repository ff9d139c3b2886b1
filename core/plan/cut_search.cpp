// A label-setting search over the cuts. A label is one way to place the layers before a cut. It is dropped if another
// is no worse in any respect, or if a lower bound says that it cannot beat the best whole placement yet. Passes keep
// ever more labels of each kind, until one has dropped none for lack of room or the work allowed is spent.
#include "core/plan/cut_search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>
#include <set>

namespace lamina {
namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr std::size_t none = SIZE_MAX;
constexpr std::size_t mostWork = 20'000'000; ///< In comparisons of labels; some tenths of a second.
constexpr std::size_t workPerLabel = 6;
constexpr std::size_t mostRivals = 3;
constexpr std::size_t kindsPerCut = 32;
constexpr std::size_t mostCuts = 400; ///< Beyond these, only the cuts that carry least are tried.

/// What a stage or a label costs. The loads of the hardware units follow, and then the devices' memory.
using Costs = std::vector<double>;
enum CostIndex : std::size_t { Latency, Turnaround, FirstUnit };

struct Label {
    Costs costs;
    std::size_t stages = 0;
    std::size_t choice = none; ///< Of its last stage.
    std::size_t parentCut = 0;
    std::size_t parent = 0;
    std::uint64_t usedUnits = 0; ///< A bit for each.
    double weighted = 0;
    double bound = 0; ///< No placement that starts so scores less.
    double rank = 0;
};

class Search {
public:
    Search(const PipelineModel& model, const std::vector<StageChoice>& choices, const TuneRequest& request)
        : m_model(model), m_choices(choices), m_request(request) {
        findCuts();
        findUnits();
        findLimits();
        tabulateStages();
        weighUnits();
        boundTheRest();
        for (std::size_t stages = 1; stages <= m_cuts.size(); ++stages)
            m_penalties.push_back(std::pow(1 + request.stageGain, stages - 1));
    }

    /// Its placement is empty unless it scores less than `toBeat`.
    CutSearchResult run(double toBeat, std::size_t work) {
        m_bestScore = toBeat;
        bool complete = pass(1, SIZE_MAX);
        for (std::size_t width = 2; !complete && m_work < work; width *= 4)
            complete = pass(width, work);
        return {m_best, m_bestScore, complete && m_allCuts};
    }

private:
    [[nodiscard]] const DeviceInfo& deviceOf(std::size_t target) const {
        return m_model.profile().devices[target].device;
    }
    [[nodiscard]] std::size_t firstMemory() const { return FirstUnit + m_unitCount; }
    [[nodiscard]] std::size_t costCount() const { return firstMemory() + m_limits.size(); }
    [[nodiscard]] std::size_t lastCut() const { return m_cuts.size() - 1; }

    void findCuts() {
        std::vector<std::pair<std::uint64_t, std::size_t>> candidates;
        std::size_t previous = none;
        for (std::size_t layer = 0; layer < m_model.layerCount(); ++layer) {
            if (!m_model.graph().layers[layer].runs)
                continue;
            const auto changes = [&](const StageChoice& c) { return c.allowed[layer] != c.allowed[previous]; };
            if (previous != none)
                candidates.emplace_back(std::ranges::any_of(m_choices, changes) ? 0 : m_model.cutBytes(layer), layer);
            previous = layer;
        }
        m_allCuts = candidates.size() <= mostCuts;
        const std::size_t group = candidates.size() / (mostCuts + 1) + 1;
        m_cuts = {0};
        for (std::size_t first = 0; first < candidates.size(); first += group) {
            const auto neighbours = std::span(candidates).subspan(first, std::min(group, candidates.size() - first));
            for (const auto& cut : neighbours)
                if (cut.first == 0 || cut == std::ranges::min(neighbours))
                    m_cuts.push_back(cut.second);
        }
        m_cuts.push_back(m_model.layerCount());
    }

    /// Pieces of hardware that the same targets use count as one unit.
    void findUnits() {
        std::map<std::string, std::set<std::size_t>> users;
        for (const StageChoice& choice : m_choices)
            for (const std::size_t target : choice.targets)
                for (const std::string& unit : hardwareUnits(deviceOf(target)))
                    users[unit].insert(target);
        std::set<std::set<std::size_t>> distinct;
        for (const auto& [unit, targets] : users)
            distinct.insert(targets);
        for (const std::set<std::size_t>& targets : distinct) {
            for (const std::size_t target : targets)
                m_units[target].push_back(FirstUnit + m_unitCount);
            ++m_unitCount;
        }
        for (const auto& [target, units] : m_units)
            if (const std::string host = hostOf(deviceOf(target).id);
                !host.empty() && m_uplinks.emplace(host, FirstUnit + m_unitCount).second)
                m_unitCount += 2;
        for (const auto& [target, units] : m_units)
            for (const auto& [other, others] : m_units)
                if (m_model.suffersFrom(target, other))
                    m_suffering.insert(target);
    }

    /// Only a device that some placement could overfill has its memory followed.
    void findLimits() {
        std::uint64_t most = 0;
        for (const LayerGraph::Layer& layer : m_model.graph().layers)
            most += layer.weightBytes;
        for (const LayerGraph::Edge& edge : m_model.graph().edges)
            most += edge.bytes * (3 + 2 * edge.readers.size());
        for (const auto& [target, units] : m_units) {
            const std::uint64_t limit = memoryLimit(deviceOf(target), m_request.budgets);
            if (limit < most && m_memoryIndex.emplace(deviceOf(target).id, costCount()).second)
                m_limits.push_back(double(limit));
        }
    }

    [[nodiscard]] std::size_t stageIndex(std::size_t from, std::size_t choice, std::size_t to) const {
        return ((to - from - 1) * m_choices.size() + choice) * costCount();
    }

    void tabulateStages() {
        for (std::size_t from = 0; from < lastCut(); ++from) {
            const std::size_t first = m_cuts[from];
            const auto traffic = m_model.trafficFrom(first, m_model.layerCount());
            Costs& row = m_stages.emplace_back(stageIndex(from, 0, lastCut() + 1));
            for (std::size_t choice = 0; choice < m_choices.size(); ++choice) {
                const std::vector<bool>& allowed = m_choices[choice].allowed;
                const std::size_t reach = std::find(allowed.begin() + first, allowed.end(), false) - allowed.begin();
                for (std::size_t to = from + 1; to <= lastCut(); ++to) {
                    double* costs = &row[stageIndex(from, choice, to)];
                    if (m_cuts[to] > reach)
                        costs[Latency] = infinite;
                    else
                        addStage(costs, m_choices[choice], first, m_cuts[to], traffic[m_cuts[to] - first - 1]);
                }
            }
        }
    }

    void addStage(double* costs, const StageChoice& choice, std::size_t first, std::size_t end,
                  const PipelineModel::Traffic& traffic) const {
        const double share = 1.0 / double(choice.targets.size());
        for (const std::size_t target : choice.targets) {
            StageCost cost = m_model.stageCost(target, first, end, traffic, choice.assignment.linkFormat);
            if (m_suffering.contains(target))
                m_model.addInterference(target, cost);
            costs[Latency] += share * cost.latency();
            costs[Turnaround] = std::max(costs[Turnaround], share * cost.turnaround());
            for (const std::size_t unit : m_units.at(target))
                costs[unit] += share * cost.occupancy();
            if (cost.link.seconds() > 0) {
                const std::size_t up = m_uplinks.at(hostOf(deviceOf(target).id));
                costs[up] += share * cost.link.upSeconds;
                costs[up + 1] += share * cost.link.downSeconds;
            }
            if (const auto index = m_memoryIndex.find(deviceOf(target).id); index != m_memoryIndex.end())
                costs[index->second] += double(cost.memoryBytes);
        }
        if (!fits(costs))
            costs[Latency] = infinite;
    }

    [[nodiscard]] bool fits(const double* costs) const {
        return std::equal(m_limits.begin(), m_limits.end(), costs + firstMemory(), std::greater_equal());
    }

    /// The period is at least any weighted mean of the units' loads. Weights by speed make that nearly tight.
    void weighUnits() {
        m_weights.resize(costCount());
        if (m_request.objective == Objective::Latency) {
            m_weights[Latency] = 1;
            return;
        }
        const auto whole = m_model.trafficFrom(0, m_model.layerCount()).back();
        for (const auto& [target, units] : m_units) {
            const double seconds =
                m_model.stageCost(target, 0, m_model.layerCount(), whole, LinkFormat::Exact).occupancy();
            for (const std::size_t unit : units)
                m_weights[unit] = std::max(m_weights[unit], 1 / (double(units.size()) * std::max(seconds, 1e-12)));
        }
        const double sum = std::reduce(m_weights.begin(), m_weights.end());
        for (double& weight : m_weights)
            weight /= sum;
    }

    [[nodiscard]] double weighted(const double* costs) const {
        return std::inner_product(m_weights.begin(), m_weights.end(), costs, 0.0);
    }

    void boundTheRest() {
        m_rest.assign(m_cuts.size(), infinite);
        m_rest.back() = 0;
        for (std::size_t from = lastCut(); from-- > 0;)
            for (std::size_t to = from + 1; to <= lastCut(); ++to)
                for (std::size_t choice = 0; choice < m_choices.size(); ++choice)
                    if (const double* costs = &m_stages[from][stageIndex(from, choice, to)]; costs[Latency] < infinite)
                        m_rest[from] = std::min(m_rest[from], weighted(costs) + m_rest[to]);
    }

    [[nodiscard]] double objective(const Costs& costs) const {
        return m_request.objective == Objective::Latency
                   ? costs[Latency]
                   : *std::max_element(costs.data() + Turnaround, costs.data() + firstMemory());
    }

    [[nodiscard]] bool dominates(const Label& a, const Label& b) const {
        const bool latency = m_request.objective == Objective::Latency;
        const std::size_t first = latency ? firstMemory() : Turnaround;
        return a.stages <= b.stages && (!latency || a.costs[Latency] <= b.costs[Latency]) &&
               std::equal(a.costs.data() + first, a.costs.data() + costCount(), b.costs.data() + first,
                          std::less_equal());
    }

    /// Labels compete for room only with those that leave about the same hardware and memory free.
    [[nodiscard]] std::uint64_t kindOf(const Label& label) const {
        std::uint64_t kind = m_request.objective == Objective::Throughput ? label.usedUnits : 0;
        for (std::size_t device = 0; device < m_limits.size(); ++device)
            kind = 5 * kind + std::uint64_t(4 * label.costs[firstMemory() + device] / (m_limits[device] + 1));
        return kind;
    }

    /// False if a label had to go for lack of room.
    bool keep(std::vector<Label>& rivals, const Label& label, std::size_t width) {
        if (rivals.size() == width && label.rank >= rivals.back().rank)
            return false;
        m_work += rivals.size();
        if (std::ranges::any_of(rivals, [&](const Label& rival) { return dominates(rival, label); }))
            return true;
        std::erase_if(rivals, [&](const Label& rival) { return dominates(label, rival); });
        rivals.insert(std::ranges::upper_bound(rivals, label.rank, {}, &Label::rank), label);
        if (rivals.size() <= width)
            return true;
        rivals.pop_back();
        return false;
    }

    /// Every way to end a stage of one choice at a cut. With a width of 1, labels are ranked by what they cost so far,
    /// which is best when each device has one stage. False if any had to go for lack of room.
    bool arrive(std::size_t to, std::size_t choice, std::size_t width) {
        std::map<std::uint64_t, std::vector<Label>> kinds;
        bool complete = true;
        Label next{.costs = Costs(costCount()), .choice = choice};
        std::uint64_t ownUnits = 0;
        for (const std::size_t target : m_choices[choice].targets)
            for (const std::size_t unit : m_units.at(target))
                ownUnits |= std::uint64_t{1} << unit % 64;
        for (std::size_t from = 0; from < to; ++from) {
            const double* stage = &m_stages[from][stageIndex(from, choice, to)];
            const double least = m_request.objective == Objective::Latency ? stage[Latency] : stage[Turnaround];
            if (stage[Latency] == infinite || least >= m_bestScore)
                continue;
            const double stageWeighted = weighted(stage);
            m_work += m_labels[from].size();
            for (std::size_t index = 0; index < m_labels[from].size(); ++index) {
                const Label& label = m_labels[from][index];
                next.stages = label.stages + 1;
                next.weighted = label.weighted + stageWeighted;
                const double factor = m_penalties[next.stages + (to < lastCut() ? 1 : 0)];
                const double mean = next.weighted + m_rest[to];
                if (label.choice == choice || factor * mean >= m_bestScore) // Alike, the two would be one stage.
                    continue;
                m_work += workPerLabel;
                std::transform(label.costs.begin(), label.costs.end(), stage, next.costs.begin(), std::plus());
                next.costs[Turnaround] = std::max(label.costs[Turnaround], stage[Turnaround]);
                const double soFar = objective(next.costs);
                next.bound = factor * std::max(soFar, mean);
                if (next.bound >= m_bestScore || !fits(next.costs.data()))
                    continue;
                next.rank = width == 1 ? factor * soFar : next.bound + 1e-3 * mean;
                next.usedUnits = label.usedUnits | ownUnits;
                next.parentCut = from;
                next.parent = index;
                if (to == lastCut())
                    accept(next);
                else
                    complete &= keep(kinds[kindOf(next)], next, width);
            }
        }
        for (auto& [kind, labels] : kinds)
            std::ranges::move(labels, std::back_inserter(m_labels[to]));
        return complete;
    }

    void accept(const Label& whole) {
        m_bestScore = whole.bound * (1 - 1e-12); // Rounding alone must not favour a later one.
        m_best.assign(m_model.layerCount(), {});
        std::size_t to = lastCut();
        for (const Label* label = &whole; to > 0; label = &m_labels[to][label->parent]) {
            for (std::size_t layer = m_cuts[label->parentCut]; layer < m_cuts[to]; ++layer)
                m_best[layer] = m_choices[label->choice].assignment;
            to = label->parentCut;
        }
    }

    /// True if it was exhaustive.
    bool pass(std::size_t width, std::size_t allowedWork) {
        m_labels.assign(m_cuts.size(), {});
        m_labels[0] = {{.costs = Costs(costCount())}};
        for (std::size_t choice = 0; choice < m_choices.size(); ++choice)
            arrive(lastCut(), choice, width); // A device alone gives the first bound.
        bool complete = true;
        for (std::size_t to = 1; to <= lastCut(); ++to) {
            if (m_work > allowedWork)
                return false;
            for (std::size_t choice = 0; choice < m_choices.size(); ++choice)
                complete &= arrive(to, choice, width);
            if (std::vector<Label>& labels = m_labels[to]; labels.size() > kindsPerCut * width) {
                std::ranges::stable_sort(labels, {}, &Label::bound);
                labels.resize(kindsPerCut * width);
                complete = false;
            }
        }
        return complete;
    }

    const PipelineModel& m_model;
    const std::vector<StageChoice>& m_choices;
    const TuneRequest& m_request;

    std::vector<std::size_t> m_cuts; ///< The layers that a stage may start at, and then the end.
    bool m_allCuts = true;
    std::map<std::size_t, std::vector<std::size_t>> m_units; ///< For each target, the costs that it loads.
    std::map<std::string, std::size_t> m_uplinks; ///< By host, the cost of its link up. That of the link down follows.
    std::size_t m_unitCount = 0;
    std::set<std::size_t> m_suffering;
    std::map<std::string, std::size_t> m_memoryIndex;
    std::vector<double> m_limits;
    std::vector<Costs> m_stages; ///< By first cut, then by stageIndex. A latency is infinite where one cannot be.
    Costs m_weights;
    std::vector<double> m_rest;         ///< For each cut, the least weighted cost of the layers after it.
    std::vector<double> m_penalties{1}; ///< By the number of stages.

    std::vector<std::vector<Label>> m_labels; ///< By cut.
    std::size_t m_work = 0;
    double m_bestScore = infinite;
    Placement m_best;
};

/// The devices among the choices that slow some other down.
std::vector<std::string> rivalsAmong(const PipelineModel& model, const std::vector<StageChoice>& choices) {
    std::set<std::size_t> targets;
    for (const StageChoice& choice : choices)
        targets.insert(choice.targets.begin(), choice.targets.end());
    std::set<std::string> rivals;
    for (const std::size_t target : targets)
        for (const std::size_t other : targets)
            if (model.suffersFrom(target, other))
                rivals.insert(model.profile().devices[other].device.id);
    return {rivals.begin(), rivals.end()};
}

} // namespace

// A search charges for interference wherever its cause is on offer, so others go without each set of causes.
CutSearchResult searchCuts(const PipelineModel& model, const std::vector<StageChoice>& choices,
                           const TuneRequest& request) {
    std::vector<std::string> rivals = rivalsAmong(model, choices);
    CutSearchResult best{{}, infinite, rivals.size() <= mostRivals};
    rivals.resize(std::min(rivals.size(), mostRivals));
    const std::size_t sets = std::size_t{1} << rivals.size();
    for (std::size_t dropped = 0; dropped < sets; ++dropped) {
        std::vector<StageChoice> offered = choices;
        for (std::size_t rival = 0; rival < rivals.size(); ++rival)
            std::erase_if(offered, [&](const StageChoice& choice) {
                return (dropped >> rival & 1) && std::ranges::count(choice.assignment.devices, rivals[rival]) > 0;
            });
        if (offered.empty())
            continue;
        CutSearchResult found = Search(model, offered, request).run(best.score, mostWork / sets);
        best.proven &= found.proven;
        if (!found.placement.empty())
            best = {std::move(found.placement), found.score, best.proven};
    }
    return best;
}

} // namespace lamina
