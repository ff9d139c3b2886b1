#include "kernels/cuda/net/tuner.h"

#include "kernels/api/error.h"
#include "kernels/cuda/net/own_kernels.h"
#include "kernels/cuda/net/timed_graph.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace lamina::cuda {
namespace {

/// The libraries do not say when that is why they fail.
bool isNearlyFull() {
    constexpr std::size_t libraryBytes = 256 << 20;
    std::size_t freeBytes = 0;
    std::size_t totalBytes = 0;
    check(cudaMemGetInfo(&freeBytes, &totalBytes), "reading the free memory");
    return freeBytes < libraryBytes;
}

/// Where a specialised kernel of ours runs, a library gains a few percent at best, and only on large layers.
bool isWorthTiming(Tier tier, Tier firstThatRan, double fastestSeconds, bool hasTime) {
    constexpr double slowSeconds = 100e-6;
    return tier == Tier::Specialised || (tier != Tier::Plain && firstThatRan != Tier::Specialised) ||
           (tier == Tier::Library && fastestSeconds > slowSeconds && hasTime);
}

} // namespace

Tuner::Tuner(cudaStream_t stream, Timings& timings)
    : m_stream(stream), m_timings(timings), m_startsEarly(kernelsCanStartEarly()) {}

std::optional<Entry> Tuner::tryOut(const Alternatives& alternatives, std::size_t candidate) try {
    std::optional<Kernel> kernel = alternatives.candidates[candidate].build();
    if (!kernel)
        return {};
    if (kernel->workspaceBytes > m_workspaceBytes) {
        m_workspaceBytes = 0;
        m_workspace.reset();
        m_workspace = allocate<std::byte>(kernel->workspaceBytes);
        m_workspaceBytes = kernel->workspaceBytes;
    }
    kernel->launch({m_stream, m_workspace.get()});
    check(cudaStreamSynchronize(m_stream), "trying a kernel");
    return Entry{candidate, std::move(*kernel)};
} catch (const RunError& error) {
    // A library may refuse at launch what it accepted before. Only a device that is itself lost ends the run.
    check(cudaStreamSynchronize(m_stream), "trying a kernel");
    m_lackedMemory = m_lackedMemory || dynamic_cast<const OutOfDeviceMemory*>(&error) != nullptr || isNearlyFull();
    return {};
}

double Tuner::seconds(const Kernel& kernel, double best) const {
    const int repeats = std::clamp(int(100e-6 / best), std::isinf(best) ? 5 : best < 200e-6 ? 2 : 1, 5);
    const TimedGraph graph(m_stream, [&](const auto& mark) {
        mark();
        for (int i = 0; i < repeats; ++i)
            kernel.launch({m_stream, m_workspace.get(), m_startsEarly && i > 0});
        mark();
    });
    const double first = graph.run()[0];
    const bool isClear = first > 5e-4 || first > 1.2 * best * repeats + 20e-6;
    return (isClear ? first : std::min(graph.run()[0], graph.run()[0])) / repeats;
}

std::vector<std::size_t> Tuner::shortlist(const Alternatives& alternatives) {
    const std::string names = alternatives.family.empty() ? "" : m_timings.recall(alternatives.family).value_or("");
    std::vector<std::size_t> indices;
    for (const bool all : {false, true}) {
        for (std::size_t index = 0; index < alternatives.candidates.size(); ++index)
            if (all || names.find('|' + alternatives.candidates[index].name() + '|') != std::string::npos)
                indices.push_back(index);
        if (indices.size() > 2 || all)
            break;
        indices.clear();
    }
    return indices;
}

std::optional<Entry> Tuner::choose(const Alternatives& alternatives) {
    const Candidates& candidates = alternatives.candidates;
    const auto known = std::ranges::find(candidates, m_timings.recall(alternatives.problem), &Candidate::name);
    if (auto entry = known == candidates.end() ? std::nullopt : tryOut(alternatives, known - candidates.begin()))
        return entry;

    m_lackedMemory = false;
    std::optional<Entry> best;
    std::multimap<double, std::size_t> ranking;
    const std::vector<std::size_t> indices = shortlist(alternatives);
    Tier firstTier = Tier::Plain;
    for (const std::size_t index : indices) {
        const Tier tier = candidates[index].tier;
        const double fastest = best ? ranking.begin()->first : INFINITY;
        if (best && !isWorthTiming(tier, firstTier, fastest, hasTime()))
            continue;
        std::optional<Entry> entry = tryOut(alternatives, index);
        if (!entry)
            continue;
        if (!m_timings.measures() || candidates.size() == 1)
            return entry;
        firstTier = std::min(firstTier, tier);
        m_timings.start();
        const auto place = ranking.emplace(seconds(entry->kernel, fastest), index);
        if (place == ranking.begin())
            best = std::move(entry);
    }
    if (!best && m_lackedMemory)
        throw OutOfDeviceMemory("The GPU is out of memory: no kernel for a step of the network had room to run.");
    if (!best)
        return {};
    m_timings.remember(alternatives.problem, candidates[best->candidate].name(), m_lackedMemory);

    if (!alternatives.family.empty() && indices.size() == candidates.size()) {
        constexpr std::size_t shortlisted = 8;
        std::string names = "|";
        for (const auto& [time, index] : ranking | std::views::take(shortlisted))
            names += candidates[index].name() + '|';
        m_timings.remember(alternatives.family, names, m_lackedMemory);
    }

    constexpr std::size_t mostRunnersUp = 7;
    const double close = ranking.begin()->first * 1.2 + 1e-6;
    std::vector<std::size_t>& others = m_runnersUp[alternatives.problem] = {};
    for (const auto& [time, index] : ranking)
        if (index != best->candidate && time < close && others.size() < mostRunnersUp)
            others.push_back(index);
    return best;
}

std::vector<std::size_t> Tuner::runnersUp(const std::string& problem) const {
    const auto found = m_runnersUp.find(problem);
    return found == m_runnersUp.end() ? std::vector<std::size_t>() : found->second;
}

} // namespace lamina::cuda
