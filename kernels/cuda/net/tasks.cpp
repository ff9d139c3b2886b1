#include "kernels/cuda/net/tasks.h"

#include "kernels/api/error.h"
#include "kernels/api/kernel_pin.h"
#include "kernels/cuda/net/own_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <set>

namespace lamina::cuda {
namespace {

using namespace net;

/// Stands for the first layer's steps run one by one.
constexpr const char* apart = "apart";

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

std::optional<ConvStep> asConvolution(const StepKind& kind) {
    if (const auto* dense = std::get_if<DenseStep>(&kind)) {
        const Window point{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}};
        return ConvStep{{dense->rows, dense->depth, dense->units, {1, 1, 1}, {1, 1, 1}, true, point},
                        1,
                        true,
                        false,
                        dense->activation};
    }
    const auto* conv = std::get_if<ConvStep>(&kind);
    return conv ? std::optional(*conv) : std::nullopt;
}

void addOffers(KernelChoice& offers, const Candidates& candidates) {
    for (const Candidate& candidate : candidates) {
        if (std::ranges::count(offers.offered, candidate.kernel) == 0)
            offers.offered.push_back(candidate.kernel);
        if (!candidate.variant.empty())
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

TaskMaker::TaskMaker(const NetStageSpec& spec, const Program& program, const StageMemory& memory, Libraries& libraries,
                     Tuner& tuner)
    : m_spec(spec), m_program(program), m_memory(memory), m_libraries(libraries), m_tuner(tuner), m_gpu(currentGpu()) {}

Candidates TaskMaker::candidatesFor(const Step& step, const Binding& io) const {
    Candidates candidates;
    const Precision precision = step.exact ? Precision::Fp32 : m_spec.precision;
    const auto add = [&](Candidates more) { std::ranges::move(more, std::back_inserter(candidates)); };
    if (const std::optional<ConvStep> conv = asConvolution(step.kind)) {
        const Layer layer{*conv, io, m_gpu, m_program.buffers[step.inputs[1]].constant};
        add(depthwiseCandidates(layer));
        if (layer.rows() <= 4)
            add(denseCandidates(layer));
        add(hopperCandidates(layer));
        add(cublasCandidates(m_libraries, layer, precision));
        if (std::holds_alternative<ConvStep>(step.kind) && !step.exact)
            add(cudnnCandidates(m_libraries, layer, precision));
        add(tensorCandidates(layer));
        if (layer.rows() > 4)
            add(denseCandidates(layer));
        add(directCandidates(layer));
        add(plainCandidates(layer));
        return candidates;
    }
    Candidate own{"plain", "",
                  [kind = step.kind, io] { return Kernel{[=](const Lane& lane) { launchStep(lane, kind, io); }}; }};
    if (const auto* product = std::get_if<MatMulStep>(&step.kind)) {
        add(cublasCandidates(m_libraries, *product, io, precision));
        own.isLastResort = isSlowItemByItem(io.items, product->depth);
    }
    add({own});
    return candidates;
}

Task TaskMaker::describe(std::size_t slot, std::size_t step) const {
    const Step& planned = m_program.steps[step];
    Task task{planned.node, planned.inputs, planned.output, planned.writesPart};
    task.alternatives = {problemOf(planned.kind, m_spec.precision) + (planned.exact ? " exact" : ""),
                         candidatesFor(planned, m_memory.bind(m_program, slot, step))};
    if (asConvolution(planned.kind))
        addOffers(task.offers, task.alternatives.candidates);
    return task;
}

Task TaskMaker::describe(std::size_t slot, const FirstLayer& layer) const {
    const Step& last = m_program.steps[layer.steps.back()];
    Task task{layer.node, {layer.input}, last.output, last.writesPart};
    for (const std::size_t step : layer.steps)
        task.alternatives.problem += problemOf(m_program.steps[step].kind, m_spec.precision) + " + ";
    task.alternatives.candidates =
        firstLayerCandidates(layer, static_cast<const float*>(m_memory.buffer(slot, layer.input).data),
                             m_memory.bind(m_program, slot, layer.steps.back()).out, m_gpu);
    addOffers(task.offers, task.alternatives.candidates);
    return task;
}

Task TaskMaker::decide(Task task) const {
    const Node& node = m_spec.graph.nodes[task.node];
    const std::string pin = task.offers.offered.empty() ? "" : pinOf(m_spec, node);
    if (!pin.empty()) {
        std::erase_if(task.alternatives.candidates, [&](const Candidate& candidate) { return !meets(candidate, pin); });
        task.alternatives.problem += " pinned to " + pin;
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
std::vector<Task> TaskMaker::firstLayerTasks(std::size_t slot, const FirstLayer& layer) const {
    Task fused = describe(slot, layer);
    std::vector<Task> steps;
    for (const std::size_t step : layer.steps) {
        if (Task& task = steps.emplace_back(describe(slot, step)); !task.offers.offered.empty()) {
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
    const std::string pin = pinOf(m_spec, m_spec.graph.nodes[layer.node]);
    if (pin.empty())
        fused.alternatives.candidates.push_back({apart, "", [=] { return inTurn(decideSteps()); }});
    else if (std::ranges::none_of(fused.alternatives.candidates, [&](const Candidate& one) { return meets(one, pin); }))
        return decideSteps();
    fused = decide(std::move(fused));
    if (fused.winner().kernel == apart)
        return decideSteps();
    std::erase_if(fused.alternatives.candidates, [](const Candidate& one) { return one.kernel == apart; });
    return {fused};
}

std::vector<Task> TaskMaker::make(std::size_t slot) const {
    std::map<std::size_t, FirstLayer> firstLayers; // By their last step.
    std::set<std::size_t> covered;
    for (std::size_t node = 0; node < m_spec.graph.nodes.size(); ++node) {
        if (const std::optional<FirstLayer> layer = findFirstLayer(m_spec.graph, m_program, node)) {
            covered.insert(layer->steps.begin(), layer->steps.end());
            firstLayers.emplace(layer->steps.back(), *layer);
        }
    }
    std::vector<Task> tasks;
    for (std::size_t step = 0; step < m_program.steps.size(); ++step) {
        m_spec.progress(slot == 0 ? 0.9 * double(step) / double(m_program.steps.size()) : 1);
        if (firstLayers.contains(step))
            std::ranges::move(firstLayerTasks(slot, firstLayers.at(step)), std::back_inserter(tasks));
        else if (!covered.contains(step))
            tasks.push_back(decide(describe(slot, step)));
    }
    return tasks;
}

} // namespace lamina::cuda
