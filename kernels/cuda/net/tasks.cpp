#include "kernels/cuda/net/tasks.h"

#include "kernels/api/error.h"
#include "kernels/api/kernel_pin.h"
#include "kernels/cuda/net/attention/attending.h"
#include "kernels/cuda/net/own_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace lamina::cuda {
namespace {

using namespace net;

/// Stands for a group's steps run one by one.
constexpr const char* apart = "apart";

/// Steps are structs of 32-bit numbers without padding, so those numbers name the problem. Scales change no speed.
std::string problemOf(StepKind kind, Precision precision) {
    if (auto* conv = std::get_if<ConvStep>(&kind)) {
        for (float* scale : {&conv->outputScale, &conv->residualScale, &conv->sumScale})
            *scale = *scale != 0 ? 1 : 0;
        conv->outputZeroPoint = conv->residualZeroPoint = conv->sumZeroPoint = 0;
    }
    return std::visit(
        [&](const auto& step) {
            const auto numbers = std::bit_cast<std::array<std::int32_t, sizeof step / 4>>(step);
            return fmt::format("{} {} {}", toString(precision), kind.index(), fmt::join(numbers, " "));
        },
        kind);
}

/// The same for layers that differ only a little in their rows and depth, and so have the same few best kernels.
std::string familyOf(const StepKind& kind, Precision precision) {
    const std::optional<ConvStep> conv = asConvolution(kind);
    if (!conv)
        return std::to_string(kind.index());
    const Geometry& g = conv->geometry;
    const auto roughly = [](double size, int perDoubling) { return std::lround(std::log2(size) * perDoubling); };
    return fmt::format("{} {} rows, {} in, {} out, {} groups, {} {} {} {} {}", toString(precision),
                       roughly(double(g.batch) * g.outExtent[0] * g.outExtent[1] * g.outExtent[2], 2),
                       roughly(g.inChannels, 2), g.outChannels, conv->groups, fmt::join(g.window.size, "×"),
                       g.window.stride[2], conv->hasResidual, int(conv->activation.function), conv->usesIntegers);
}

void addOffers(KernelChoice& offers, const Candidates& candidates) {
    for (const Candidate& candidate : candidates) {
        if (std::ranges::count(offers.offered, candidate.kernel) == 0)
            offers.offered.push_back(candidate.kernel);
        if (!candidate.variant.empty() && std::ranges::count(offers.variants, candidate.name()) == 0)
            offers.variants.push_back(candidate.name());
    }
}

bool meets(const Candidate& candidate, const std::string& pin) {
    return candidate.kernel == pin || candidate.name() == pin;
}

Kernel inTurn(const std::vector<Task>& tasks) {
    std::vector<Kernel> kernels;
    std::size_t workspaceBytes = 0;
    for (const Task& task : tasks)
        workspaceBytes = std::max(workspaceBytes, kernels.emplace_back(task.entry.kernel).workspaceBytes);
    return {[kernels](const Lane& lane) {
                for (const Kernel& kernel : kernels)
                    kernel.launch(lane);
            },
            workspaceBytes};
}

} // namespace

Gpu currentGpu() {
    int device = 0;
    check(cudaGetDevice(&device), "finding the device");
    const auto read = [&](cudaDeviceAttr attribute) {
        int value = 0;
        check(cudaDeviceGetAttribute(&value, attribute, device), "reading the device's properties");
        return value;
    };
    return {read(cudaDevAttrMultiProcessorCount), read(cudaDevAttrMaxSharedMemoryPerBlockOptin),
            read(cudaDevAttrMaxSharedMemoryPerMultiprocessor),
            read(cudaDevAttrComputeCapabilityMajor) == 9 && read(cudaDevAttrComputeCapabilityMinor) == 0 &&
                kernelsCanStartEarly()};
}

TaskMaker::TaskMaker(const NetStageSpec& spec, const Program& program, std::span<const StepGroup> groups,
                     const StageMemory& memory, Libraries& libraries, Tuner& tuner)
    : m_spec(spec), m_program(program), m_groups(groups), m_memory(memory), m_libraries(libraries), m_tuner(tuner),
      m_gpu(currentGpu()) {}

Candidates TaskMaker::candidatesFor(const Step& step, const Binding& io) const {
    Candidates candidates;
    const Precision precision = step.exact ? Precision::Fp32 : m_spec.precision;
    const auto add = [&](Candidates more, Tier least = Tier::Specialised) {
        for (Candidate& candidate : more) {
            candidate.tier = std::max(candidate.tier, least);
            candidates.push_back(std::move(candidate));
        }
    };
    if (const std::optional<ConvStep> conv = asConvolution(step.kind)) {
        const Layer layer{*conv, io, m_gpu, m_program.buffers[step.inputs[1]].constant};
        add(depthwiseCandidates(layer));
        if (layer.rows() <= 4)
            add(denseCandidates(layer));
        add(hopperCandidates(layer));
        add(groupedCandidates(layer),
            (conv->groups > 1 ? candidates.empty() : !candidates.empty() && conv->geometry.outChannels <= 32)
                ? Tier::Specialised
                : Tier::General);
        add(cublasCandidates(m_libraries, layer, precision));
        if (std::holds_alternative<ConvStep>(step.kind) && !step.exact)
            add(cudnnCandidates(m_libraries, layer, precision));
        add(tensorCandidates(layer), Tier::General);
        if (layer.rows() > 4)
            add(denseCandidates(layer), Tier::General);
        add(directCandidates(layer), Tier::General);
        add(plainCandidates(layer));
        return candidates;
    }
    if (const auto* product = std::get_if<MatMulStep>(&step.kind))
        add(cublasCandidates(m_libraries, *product, io, precision));
    if (const auto* norm = std::get_if<NormaliseStep>(&step.kind))
        if (Candidates own = longNormCandidates(*norm, io, m_gpu); !own.empty() || norm->span != 0)
            return own;
    if (const auto* attention = std::get_if<AttentionStep>(&step.kind)) {
        const auto* places = reinterpret_cast<const AttentionPlaces*>(step.table.data());
        const Attending attending{
            *attention, io, m_gpu, {places, places + attention->batch}, m_program.buffers[step.inputs.back()]};
        add(hopperCandidates(attending));
        add(tensorCandidates(attending));
    }
    const auto build = [kind = step.kind, io] { return Kernel{[=](const Lane& lane) { launchStep(lane, kind, io); }}; };
    const auto* product = std::get_if<MatMulStep>(&step.kind);
    add({{"plain", "", build}},
        product && std::int64_t{io.items} * product->depth < 200'000'000 ? Tier::General : Tier::Plain);
    return candidates;
}

Task TaskMaker::describe(std::size_t slot, std::size_t step) const {
    const Step& planned = m_program.steps[step];
    Task task{planned.node, planned.inputs, planned.output, planned.writesPart};
    task.alternatives = {problemOf(planned.kind, m_spec.precision) + (planned.exact ? " exact" : ""),
                         candidatesFor(planned, m_memory.bind(m_program, slot, step))};
    if (asConvolution(planned.kind)) {
        addOffers(task.offers, task.alternatives.candidates);
        task.alternatives.family = familyOf(planned.kind, m_spec.precision);
    }
    return task;
}

Task TaskMaker::describe(std::size_t slot, const StepGroup& group) const {
    const Step& last = m_program.steps[group.steps.back()];
    Task task{group.node, group.inputs, last.output, last.writesPart};
    for (const std::size_t step : group.steps) {
        task.alternatives.problem += problemOf(m_program.steps[step].kind, m_spec.precision) + " + ";
        task.alternatives.family += familyOf(m_program.steps[step].kind, m_spec.precision) + " + ";
    }
    // Only a product's family tells its size.
    if (!asConvolution(last.kind))
        task.alternatives.family.clear();
    task.alternatives.candidates = group.candidates(m_memory, slot);
    addOffers(task.offers, task.alternatives.candidates);
    return task;
}

Task TaskMaker::decide(Task task) const {
    const Node& node = m_spec.graph.nodes[task.node];
    const std::string pin = task.offers.offered.empty() ? "" : pinOf(m_spec, node);
    if (!pin.empty()) {
        std::erase_if(task.alternatives.candidates, [&](const Candidate& candidate) { return !meets(candidate, pin); });
        task.alternatives.problem += " pinned to " + pin;
        task.alternatives.family.clear();
    }
    std::optional<Entry> entry = m_tuner.choose(task.alternatives);
    if (!entry) {
        std::erase(task.offers.offered, pin);
        std::erase_if(task.offers.variants,
                      [&](const std::string& name) { return name == pin || name.starts_with(pin + ':'); });
        requirePin(m_spec, node, task.offers, "CUDA");
        throw RunError("No CUDA kernel could run a step of the network.");
    }
    task.entry = std::move(*entry);
    return task;
}

/// The steps are tuned only if they might win, so that a second start may need no library.
std::vector<Task> TaskMaker::tasksOf(std::size_t slot, const StepGroup& group) const {
    Task fused = describe(slot, group);
    std::vector<Task> steps;
    bool othersPinned = false;
    for (const std::size_t step : group.steps) {
        Task& task = steps.emplace_back(describe(slot, step));
        if (task.node != group.node) {
            othersPinned = othersPinned || !pinOf(m_spec, m_spec.graph.nodes[task.node]).empty();
        } else if (!task.offers.offered.empty()) {
            addOffers(fused.offers, task.alternatives.candidates);
            task.offers = fused.offers;
        }
    }
    const auto decideSteps = [steps, this] {
        std::vector<Task> decided;
        for (const Task& step : steps)
            decided.push_back(decide(step));
        return decided;
    };
    const std::string pin = pinOf(m_spec, m_spec.graph.nodes[group.node]);
    const auto mayRun = [&](const Candidate& one) { return pin.empty() || meets(one, pin); };
    if (othersPinned || std::ranges::none_of(fused.alternatives.candidates, mayRun))
        return decideSteps();
    if (pin.empty())
        fused.alternatives.candidates.push_back(
            {apart, "", [=] { return inTurn(decideSteps()); }, group.alwaysWins ? Tier::Plain : Tier::Specialised});
    fused = decide(std::move(fused));
    if (fused.winner().kernel == apart)
        return decideSteps();
    std::erase_if(fused.alternatives.candidates, [](const Candidate& one) { return one.kernel == apart; });
    return {fused};
}

std::vector<Task> TaskMaker::make(std::size_t slot) const {
    std::map<std::size_t, const StepGroup*> groupOf;
    for (const StepGroup& group : m_groups)
        for (const std::size_t step : group.steps)
            groupOf[step] = &group;
    std::vector<Task> tasks;
    for (std::size_t step = 0; step < m_program.steps.size(); ++step) {
        m_spec.progress(slot == 0 ? 0.9 * double(step) / double(m_program.steps.size()) : 1);
        if (!groupOf.contains(step))
            tasks.push_back(decide(describe(slot, step)));
        else if (step == groupOf.at(step)->steps.back())
            std::ranges::move(tasksOf(slot, *groupOf.at(step)), std::back_inserter(tasks));
    }
    return tasks;
}

} // namespace lamina::cuda
