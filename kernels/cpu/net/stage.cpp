#include "kernels/api/error.h"
#include "kernels/api/kernel_pin.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/net/early_projection.h"
#include "kernels/cpu/net/method_timing.h"

#include <omp.h>

#include <algorithm>
#include <numeric>

namespace lamina::cpu {
namespace {

/// One core alone copies at a fraction of the memory's speed.
void copyTogether(const void* from, std::size_t bytes, void* to) {
    constexpr std::size_t piece = 32768;
#pragma omp parallel for schedule(static) if (bytes > 4 * piece)
    for (std::size_t first = 0; first < bytes; first += piece)
        std::copy_n(static_cast<const char*>(from) + first, std::min(piece, bytes - first),
                    static_cast<char*>(to) + first);
}

bool isProduct(const net::Step& step) {
    return std::holds_alternative<net::ConvStep>(step.kind) || std::holds_alternative<net::DenseStep>(step.kind);
}

KernelChoice offerOf(const std::vector<Method>& methods) {
    KernelChoice choice;
    for (const Method& method : methods) {
        if (std::ranges::count(choice.offered, method.kernelName()) == 0)
            choice.offered.push_back(method.kernelName());
        if (!method.variant().empty())
            choice.variants.push_back(method.name());
    }
    return choice;
}

class CpuStage final : public NetStage {
public:
    CpuStage(const NetStageSpec& spec, const net::Program& program)
        : m_sequence(program), m_choices(spec.graph.nodes.size()) {
        for (const net::BufferId input : program.inputs) {
            m_inputs.push_back({m_sequence.writePlain(input), program.buffers[input].bytes()});
            m_sequence.keep(m_inputs.back().block, true);
        }
        for (const net::Step& step : program.steps)
            m_steps.push_back({step.node, hasKernelChoice(spec.graph.nodes[step.node]) && !isProduct(step)});
        StepAdder adder(m_sequence, spec.precision == Precision::Bf16);
        Timings timings(methodCache(), {}, spec.tune);
        for (std::size_t index = 0; index < program.steps.size();) {
            spec.progress(double(index) / double(program.steps.size()));
            const std::size_t joined = addBands(spec, adder, index, timings);
            if (joined == 0)
                addStep(spec, adder, index, timings);
            index += std::max<std::size_t>(joined, 1);
        }
        timings.keep();
        for (const net::BufferId output : program.outputs) {
            m_outputs.push_back({m_sequence.readPlain(output), program.buffers[output].bytes()});
            m_sequence.keep(m_outputs.back().block, false);
        }
        m_sequence.allocate();
    }

    void compute(std::size_t /*slot*/) override { m_sequence.run(); }

    void upload(std::size_t /*slot*/, std::span<const void* const> inputs) override {
        for (std::size_t i = 0; i < inputs.size(); ++i)
            copyTogether(inputs[i], m_inputs[i].bytes, m_sequence.address(m_inputs[i].block));
    }

    void download(std::size_t /*slot*/, std::span<void* const> outputs) override {
        for (std::size_t i = 0; i < outputs.size(); ++i)
            copyTogether(m_sequence.address(m_outputs[i].block), m_outputs[i].bytes, outputs[i]);
    }

    std::vector<double> timeNodes() override { return nodeSeconds(true); }

    double timeKernels(std::span<const std::size_t> nodes, bool /*concurrent*/) override {
        const std::vector<double> seconds = nodeSeconds(false);
        return std::transform_reduce(nodes.begin(), nodes.end(), 0.0, std::plus(),
                                     [&](std::size_t node) { return seconds[node]; });
    }

    KernelChoice kernels(std::size_t node) const override { return m_choices[node]; }
    std::optional<std::uint64_t> activationBytes() const override { return m_sequence.arenaBytes(); }

private:
    struct Port {
        Sequence::BlockId block;
        std::size_t bytes;
    };
    struct StepRecord {
        std::size_t node;
        bool prepares;                      ///< It only lays out an operand of its node's product.
        std::shared_ptr<const Bands> bands; ///< Those that end with this step.
    };

    void addStep(const NetStageSpec& spec, StepAdder& adder, std::size_t index, Timings& timings) {
        const net::Step& step = m_sequence.program().steps[index];
        const net::Node& node = spec.graph.nodes[step.node];
        const std::string pin = isProduct(step) ? pinOf(spec, node) : "";
        std::vector<Method> methods = adder.methodsOf(step);
        KernelChoice choice = offerOf(adder.methodsOf(withoutPitches(step)));
        const auto isPinned = [&](const Method& method) { return pin == method.kernelName() || pin == method.name(); };
        const auto pinned = std::ranges::count_if(methods, isPinned);
        if (pinned != 1)
            putFastestFirst(methods, adder, index, timings, spec.tune && (pin.empty() || pinned > 0));
        if (pinned > 0)
            std::iter_swap(methods.begin(), std::ranges::find_if(methods, isPinned));
        const Method& taken =
            *std::ranges::find_if(methods, [&](const Method& method) { return adder.add(index, method); });
        if (!isProduct(step))
            return;
        if (pin == methods[0].name() && &taken != methods.data())
            std::erase(choice.offered, pin);
        choice.chosen = taken.kernelName();
        choice.variant = taken.variant();
        requirePin(spec, node, choice, "the CPU");
        m_choices[step.node] = std::move(choice);
    }

    /// Returns how many steps it added, which may be none.
    std::size_t addBands(const NetStageSpec& spec, StepAdder& adder, std::size_t first, Timings& timings) {
        const net::Program& program = m_sequence.program();
        const auto steps = std::span(program.steps).subspan(first, adder.bandLength(first));
        std::vector<Method> apart;
        for (const net::Step& step : steps) {
            if (!pinOf(spec, spec.graph.nodes[step.node]).empty())
                return 0;
            std::vector<Method> methods = adder.methodsOf(step);
            putFastestFirst(methods, adder, first + apart.size(), timings, spec.tune);
            apart.push_back(methods[0]);
        }
        if (steps.empty() || !bandsAreFaster(apart, adder, first, timings, spec.tune))
            return 0;
        m_steps[first + steps.size() - 1].bands = adder.addBands(first, steps.size());
        for (const net::Step& step : steps) {
            if (!isProduct(step))
                continue;
            KernelChoice& choice = m_choices[step.node] = offerOf(adder.methodsOf(withoutPitches(step)));
            choice.chosen = std::get<net::ConvStep>(step.kind).groups > 1 ? "depthwise" : "direct";
            choice.variant = "in bands";
        }
        return steps.size();
    }

    std::vector<double> nodeSeconds(bool withLayouts) {
        std::vector<double> seconds(m_choices.size());
        std::vector<double> times(m_sequence.actions().size());
        m_sequence.run(times);
        for (std::size_t index = 0; index < times.size(); ++index) {
            const Sequence::Action& action = m_sequence.actions()[index];
            const StepRecord& step = m_steps[action.step];
            if (!withLayouts && (action.reorders || step.prepares))
                continue;
            const std::vector<double> parts = step.bands ? step.bands->partSeconds() : std::vector{1.0};
            const double whole = std::max(std::reduce(parts.begin(), parts.end()), 1e-12);
            for (std::size_t part = 0; part < parts.size(); ++part)
                seconds[m_steps[action.step + 1 - parts.size() + part].node] += times[index] * parts[part] / whole;
        }
        return seconds;
    }

    Sequence m_sequence;
    std::vector<KernelChoice> m_choices; ///< By node.
    std::vector<StepRecord> m_steps;
    std::vector<Port> m_inputs;
    std::vector<Port> m_outputs;
};

net::Program programFor(const NetStageSpec& spec) {
    // oneDNN 2.6 gets zero points wrong in some of its AMX kernels, so it is given none.
    const net::LayoutOptions layout{.channelsLast = true,
                                    .bytes = netPrecisions().back() == Precision::Int8,
                                    .foldZeroPoints = true,
                                    .pitches = true,
                                    .listsRows = true};
    const auto isPinned = [&](const net::Node& node) { return !pinOf(spec, node).empty(); };
    const bool quantised = std::ranges::any_of(spec.graph.nodes, [](const net::Node& node) {
        const auto* map = std::get_if<net::Elementwise>(&node.op);
        return map && isQuantising(map->combine);
    });
    const RewrittenGraph rewritten =
        projectBeforeEnlarging(spec.graph, [&](const net::Node& node) { return quantised || isPinned(node); });
    net::Program program = net::planProgram(rewritten.graph, layout);
    for (net::Step& step : program.steps)
        step.node = rewritten.origins[step.node];
    return copyingPitched(std::move(program),
                          [&](const net::Step& step) { return isPinned(spec.graph.nodes[step.node]); });
}

} // namespace

/// Without VNNI, oneDNN's 8-bit kernels saturate their 16-bit partial sums. Quantised models then run in fp32, which
/// gives the right result.
std::vector<Precision> netPrecisions() {
    const auto has = [](dnnl::cpu_isa wanted) {
        return (unsigned(dnnl::get_effective_cpu_isa()) & unsigned(wanted)) == unsigned(wanted);
    };
    std::vector precisions{Precision::Fp32};
    if (has(dnnl::cpu_isa::avx512_core_bf16))
        precisions.push_back(Precision::Bf16);
    if (has(dnnl::cpu_isa::avx512_core_vnni) || has(dnnl::cpu_isa::avx2_vnni))
        precisions.push_back(Precision::Int8);
    return precisions;
}

std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec) try {
    return std::make_unique<CpuStage>(spec, programFor(spec));
} catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory)
        throw std::bad_alloc();
    throw RunError(std::string("oneDNN failed: ") + error.what() + ".");
}

} // namespace lamina::cpu
