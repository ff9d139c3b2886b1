#include "kernels/cpu/net/method_timing.h"

#include "kernels/cpu/cpu_device.h"

#include <omp.h>
#include <sys/resource.h>

#include <algorithm>
#include <list>

namespace lamina::cpu {
namespace {

using namespace net;

constexpr double leastWorthTiming = 2e6; // Multiplications.

long preemptions() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nivcsw;
}

Geometry* geometryIn(Step& step) {
    auto* conv = std::get_if<ConvStep>(&step.kind);
    auto* pool = std::get_if<PoolStep>(&step.kind);
    return conv ? &conv->geometry : pool ? &pool->geometry : nullptr;
}

/// Some steps of a program, with no more images than it takes to keep all threads busy.
class TimedMethod {
public:
    TimedMethod(const StepAdder& adder, std::size_t first, std::size_t count)
        : m_problem("threads " + std::to_string(omp_get_max_threads()) + (adder.mayUseBf16() ? " bf16" : "")),
          m_count(count) {
        const Program& whole = adder.program();
        m_program.buffers = whole.buffers;
        for (const Step& step : std::span(whole.steps).subspan(first, count))
            m_program.steps.push_back(step);
        if (const auto copier = adder.copierOf(first + count - 1))
            m_program.steps.push_back(whole.steps[*copier]);
        const Geometry* g = geometryIn(m_program.steps[0]);
        const int batch = g ? g->batch : 1;
        for (Step& step : m_program.steps)
            admit(step, whole, batch);
        m_program.outputs = {m_program.steps.back().output};
    }

    [[nodiscard]] const std::string& problem() const { return m_problem; }
    [[nodiscard]] bool isWorthTiming() const { return m_multiplications >= leastWorthTiming; }

    /// `add` gives false if it cannot run.
    void enter(std::string name, const std::function<bool(StepAdder&)>& add) {
        Entrant& entrant = m_entrants.emplace_back(std::move(name), m_program);
        for (const BufferId input : m_inputs)
            entrant.sequence.keep(entrant.sequence.writePlain(input), true);
        StepAdder adder(entrant.sequence);
        if (!add(adder))
            return m_entrants.pop_back();
        if (m_count < m_program.steps.size())
            adder.add(m_count, {Method::Plain});
        entrant.sequence.readPlain(m_program.outputs[0]);
        entrant.sequence.allocate();
        for (const BufferId input : m_inputs) // Pages that were never written would all be one.
            std::fill_n(reinterpret_cast<char*>(entrant.sequence.address(entrant.sequence.readPlain(input))),
                        m_program.buffers[input].bytes(), 0);
    }

    /// The entrants take turns, so that they meet the same noise and find their weights out of the nearest caches. The
    /// first keeps its place unless another is clearly faster, and also if other programs interrupted all its runs.
    std::string winner(Timings& timings) {
        constexpr int fewestRounds = 3;
        constexpr int mostRounds = 12;
        timings.start();
        const double deadline = omp_get_wtime() + 0.03;
        bool undisturbed = false;
        for (int round = 0; round < fewestRounds || (round < mostRounds && omp_get_wtime() < deadline); ++round) {
            for (Entrant& entrant : m_entrants) {
                const long before = preemptions();
                const double start = omp_get_wtime();
                entrant.sequence.run();
                const bool first = &entrant == &m_entrants.front();
                entrant.seconds = std::min(entrant.seconds, (first ? 1 : 1.12) * (omp_get_wtime() - start));
                undisturbed = undisturbed || (first && round > 0 && preemptions() == before);
            }
            // More rounds only settle a close contest.
            const double toBeat = m_entrants.front().seconds;
            if (round > 0)
                m_entrants.remove_if([toBeat](const Entrant& entrant) { return entrant.seconds > 1.08 * toBeat; });
            if (m_entrants.size() == 1)
                break;
        }
        const std::string& name =
            (undisturbed ? std::ranges::min_element(m_entrants, {}, &Entrant::seconds) : m_entrants.begin())->name;
        timings.remember(m_problem, name);
        return name;
    }

private:
    struct Entrant {
        Entrant(std::string name, const Program& program) : name(std::move(name)), sequence(program) {}
        std::string name;
        Sequence sequence;
        double seconds = INFINITY;
    };

    void note(std::initializer_list<int> numbers) {
        m_problem += ",";
        for (const int number : numbers)
            m_problem.append(" ").append(std::to_string(number));
    }

    void admit(Step& step, const Program& whole, int batch) {
        Geometry* g = geometryIn(step);
        const int kept = std::min(batch, std::max(4, omp_get_max_threads()));
        const auto shrink = [&](BufferId id) { m_program.buffers[id].count = whole.buffers[id].count / batch * kept; };
        step.items = step.items / batch * kept;
        shrink(step.output);
        for (const BufferId input : step.inputs) {
            if (whole.buffers[input].constant || std::any_of(m_program.steps.data(), &step, [&](const Step& earlier) {
                    return earlier.output == input;
                }))
                continue;
            shrink(input);
            m_inputs.push_back(input);
        }
        if (g) {
            g->batch = kept;
            const Window& w = g->window;
            note({kept, g->inChannels, g->outChannels});
            for (int axis = isFlat(*g) ? 1 : 0; axis < 3; ++axis)
                note({g->inExtent[axis], g->outExtent[axis], w.size[axis], w.stride[axis], w.dilation[axis]});
            m_multiplications += step.items;
        }
        if (const auto* conv = std::get_if<ConvStep>(&step.kind)) {
            note({conv->groups, conv->hasResidual, conv->activation.function, conv->usesIntegers,
                  conv->outputScale != 0, conv->sumScale != 0, conv->inPitch != 0 || conv->outPitch != 0});
            m_multiplications += double(step.items) / g->outChannels * double(whole.buffers[step.inputs[1]].count);
        } else if (const auto* dense = std::get_if<DenseStep>(&step.kind)) {
            note({dense->rows, dense->depth, dense->units, dense->activation.function, dense->hasResidual});
            // Every kernel reads the weights of a single row as fast as the memory gives them.
            m_multiplications += dense->rows > 1 ? double(step.items) * dense->depth : 0;
        } else if (auto* copy = std::get_if<MapStep>(&step.kind)) {
            copy->extent[0] = copy->extent[0] / batch * kept;
            m_problem += ", copied";
        }
    }

    Program m_program;
    std::vector<BufferId> m_inputs; ///< Not the program's own, so that a residual may be overwritten as usual.
    std::string m_problem;
    std::size_t m_count; ///< Of its steps, without the copy into a concatenation that may follow.
    double m_multiplications = 0;
    std::list<Entrant> m_entrants;
};

} // namespace

TuningCache& methodCache() {
    const dnnl::version_t* library = dnnl::version();
    return TuningCache::open(processorName() + " kernels 2 lanes " + std::to_string(vectorKernels().lanes) +
                             " oneDNN " + std::to_string(library->major) + "." + std::to_string(library->minor));
}

void putFastestFirst(std::vector<Method>& methods, const StepAdder& adder, std::size_t step, Timings& timings,
                     bool tune) {
    const auto rivals = std::span(methods).first(methods.size() - (methods.back().kernel == Method::Plain ? 1 : 0));
    if (rivals.size() < 2)
        return;
    TimedMethod trial(adder, step, 1);
    auto winner = std::ranges::find(rivals, timings.recall(trial.problem()), &Method::name);
    if (winner == rivals.end() && tune && trial.isWorthTiming()) {
        for (const Method& method : rivals)
            trial.enter(method.name(), [&](StepAdder& tried) { return tried.add(0, method); });
        winner = std::ranges::find(rivals, trial.winner(timings), &Method::name);
    }
    if (winner != rivals.end())
        std::rotate(rivals.begin(), winner, winner + 1);
}

bool bandsAreFaster(std::span<const Method> methods, const StepAdder& adder, std::size_t first, Timings& timings,
                    bool tune) {
    const Program& program = adder.program();
    Step last = program.steps[first + methods.size() - 1];
    const Geometry& g = *geometryIn(last);
    std::int64_t weights = 0;
    for (const Step& step : std::span(program.steps).subspan(first, methods.size()))
        weights += step.inputs.size() > 1 ? program.buffers[step.inputs[1]].count : 0;
    // Each band computes the rows round its own again, and each row reads all the weights.
    if (g.batch * g.outExtent[1] < 3 * omp_get_max_threads() || g.outExtent[2] < 6 || weights > cachedWeights ||
        vectorKernels().lanes < 8 || methods[0].kernel == Method::Winograd)
        return false;
    TimedMethod trial(adder, first, methods.size());
    if (const auto known = timings.recall(trial.problem()))
        return known == "bands";
    if (!tune || !trial.isWorthTiming())
        return true;
    trial.enter("bands", [&](StepAdder& tried) { return tried.addBands(0, methods.size()) != nullptr; });
    trial.enter("apart", [&](StepAdder& tried) {
        for (std::size_t step = 0; step < methods.size(); ++step)
            if (!tried.add(step, methods[step]))
                return false;
        return true;
    });
    return trial.winner(timings) == "bands";
}

} // namespace lamina::cpu
