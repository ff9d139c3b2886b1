#include "kernels/api/error.h"
#include "kernels/api/host_net_stage.h"
#include "kernels/cpu/cpu_device.h"
#include "kernels/cpu/net/library_steps.h"

#include <algorithm>

namespace lamina::cpu {
namespace {

/// One core alone copies at a fraction of the memory's speed.
void copyTogether(const float* from, std::int64_t count, float* to) {
    constexpr std::int64_t piece = 8192;
#pragma omp parallel for schedule(static) if (count > 4 * piece)
    for (std::int64_t first = 0; first < count; first += piece)
        std::copy_n(from + first, std::min(piece, count - first), to + first);
}

class CpuStage final : public HostNetStage {
public:
    CpuStage(const NetStageSpec& spec, const net::Program& program)
        : HostNetStage(spec.graph.nodes.size()), m_sequence(program, spec.graph.nodes.size()) {
        for (const net::BufferId input : program.inputs) {
            m_inputs.push_back({m_sequence.writePlain(input), program.buffers[input].count});
            m_sequence.keep(m_inputs.back().block, true);
        }
        for (std::size_t index = 0; index < program.steps.size(); ++index) {
            spec.progress(double(index) / double(program.steps.size()));
            m_sequence.enter(index);
            add(program.steps[index]);
        }
        for (const net::BufferId output : program.outputs) {
            m_outputs.push_back({m_sequence.readPlain(output), program.buffers[output].count});
            m_sequence.keep(m_outputs.back().block, false);
        }
        m_sequence.allocate();
    }

    void upload(std::size_t /*slot*/, std::span<const float* const> inputs) override {
        for (std::size_t i = 0; i < inputs.size(); ++i)
            copyTogether(inputs[i], m_inputs[i].count, m_sequence.address(m_inputs[i].block));
    }

    void download(std::size_t /*slot*/, std::span<float* const> outputs) override {
        for (std::size_t i = 0; i < outputs.size(); ++i)
            copyTogether(m_sequence.address(m_outputs[i].block), m_outputs[i].count, outputs[i]);
    }

private:
    struct Port {
        Sequence::BlockId block;
        std::int64_t count;
    };

    void add(const net::Step& step) {
        if (addLibraryStep(m_sequence, step))
            return;
        std::vector<Sequence::BlockId> inputs;
        for (const net::BufferId input : step.inputs)
            inputs.push_back(m_sequence.readPlain(input));
        m_sequence.add(step.kind, inputs, m_sequence.writePlain(step.output), step.items, step.table);
    }

    void runNode(std::size_t node) override { m_sequence.run(node); }

    Sequence m_sequence;
    std::vector<Port> m_inputs;
    std::vector<Port> m_outputs;
};

} // namespace

/// Without VNNI, oneDNN's 8-bit kernels saturate their 16-bit partial sums. Quantised models then run in fp32, which
/// gives the right result.
std::vector<Precision> netPrecisions() {
    const auto has = [](dnnl::cpu_isa wanted) {
        return (unsigned(dnnl::get_effective_cpu_isa()) & unsigned(wanted)) == unsigned(wanted);
    };
    if (has(dnnl::cpu_isa::avx512_core_vnni) || has(dnnl::cpu_isa::avx2_vnni))
        return {Precision::Fp32, Precision::Int8};
    return {Precision::Fp32};
}

std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec) try {
    // oneDNN 2.6 gets zero points wrong in some of its AMX kernels, so it is given none.
    const net::LayoutOptions layout{
        .channelsLast = true, .bytes = netPrecisions().back() == Precision::Int8, .foldZeroPoints = true};
    return std::make_unique<CpuStage>(spec, net::planProgram(spec.graph, layout));
} catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory)
        throw std::bad_alloc();
    throw RunError(std::string("oneDNN failed: ") + error.what() + ".");
}

} // namespace lamina::cpu
