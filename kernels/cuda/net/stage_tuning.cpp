#include "kernels/cuda/net/stage_tuning.h"

#include "kernels/cuda/net/timed_graph.h"

#include <algorithm>
#include <set>

namespace lamina::cuda {
namespace {

/// A stage with one choice of kernels and lanes.
class TimedRun {
public:
    TimedRun(const Lane& lane, std::span<const Task> tasks, const Schedule& schedule)
        : m_kernels(kernelsOf(tasks)), m_streams(lane.stream, m_kernels, schedule),
          m_graph(lane.stream, [&](const auto& mark) {
              mark();
              m_streams.enqueue(m_kernels, lane.startsEarly);
              mark();
          }) {}

    /// The two take turns, because the GPU's clock follows its load.
    [[nodiscard]] bool beats(const TimedRun& other) const {
        const double seconds = std::min(m_graph.run()[0], other.m_graph.run()[0]);
        const int most = std::clamp(int(20e-3 / seconds), 5, 15);
        int lead = 0;
        for (int round = 0; round < most && lead > -2; ++round)
            lead += m_graph.run()[0] < other.m_graph.run()[0] ? 1 : -1;
        return lead > most / 3;
    }

private:
    std::vector<Kernel> m_kernels;
    StreamSet m_streams;
    TimedGraph m_graph;
};

/// All tasks with that problem take the candidate.
std::optional<std::vector<std::pair<Task*, Entry>>> entriesFor(std::vector<Task>& tasks, const std::string& problem,
                                                               std::size_t candidate, Tuner& tuner) {
    std::vector<std::pair<Task*, Entry>> entries;
    for (Task& task : tasks) {
        if (task.alternatives.problem != problem)
            continue;
        std::optional<Entry> entry =
            candidate < task.alternatives.candidates.size() ? tuner.tryOut(task.alternatives, candidate) : std::nullopt;
        if (!entry)
            return {};
        entries.emplace_back(&task, std::move(*entry));
    }
    return entries;
}

void tryRunnersUp(std::vector<Task>& tasks, const Schedule& schedule, const NetStageSpec& spec, Tuner& tuner,
                  Timings& timings) {
    std::unique_ptr<TimedRun> best;
    // Every problem's nearest rival first, in case time runs out.
    for (std::size_t rank = 0, tried = 1; tried > 0; ++rank) {
        tried = 0;
        std::set<std::string> seen;
        for (const Task& task : tasks) {
            const std::string& problem = task.alternatives.problem;
            const std::vector<std::size_t> rivals = tuner.runnersUp(problem);
            if (rank >= rivals.size() || !seen.insert(problem).second || !tuner.hasTime())
                continue;
            ++tried;
            spec.progress(0.95);
            auto entries = entriesFor(tasks, problem, rivals[rank], tuner);
            if (!entries)
                continue;
            const auto swapEntries = [&] {
                for (auto& [changed, entry] : *entries)
                    std::swap(changed->entry, entry);
            };
            if (!best)
                best = std::make_unique<TimedRun>(tuner.lane(), tasks, schedule);
            swapEntries();
            if (auto rival = std::make_unique<TimedRun>(tuner.lane(), tasks, schedule); rival->beats(*best)) {
                best = std::move(rival);
                timings.remember(problem, task.winner().name());
            } else {
                swapEntries();
            }
        }
    }
}

} // namespace

std::vector<Kernel> kernelsOf(std::span<const Task> tasks) {
    std::vector<Kernel> kernels;
    for (const Task& task : tasks)
        kernels.push_back(task.entry.kernel);
    return kernels;
}

bool tuneStage(std::vector<Task>& tasks, const Schedule& spread, const NetStageSpec& spec, Tuner& tuner,
               Timings& timings) {
    const Schedule serial(tasks.size());
    bool spreads = std::ranges::any_of(spread, [](const Placing& placing) { return placing.lane > 0; });
    if (spreads) {
        std::string all;
        for (const Task& task : tasks)
            all += task.alternatives.problem;
        const std::string problem = "lanes " + std::to_string(std::hash<std::string>()(all));
        if (spec.tune && !timings.recall(problem)) {
            timings.start();
            const bool gains = TimedRun(tuner.lane(), tasks, spread).beats(TimedRun(tuner.lane(), tasks, serial));
            timings.remember(problem, gains ? "several" : "one");
        }
        spreads = timings.recall(problem) != "one";
    }
    if (tasks.size() > 1)
        tryRunnersUp(tasks, spreads ? spread : serial, spec, tuner, timings);
    return spreads;
}

} // namespace lamina::cuda
