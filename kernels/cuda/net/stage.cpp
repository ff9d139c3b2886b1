#include "kernels/api/net/stage.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/cuda/image/uploader.h"
#include "kernels/cuda/net/stage_tuning.h"
#include "kernels/cuda/net/timed_graph.h"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace net;

Program programOf(const NetStageSpec& spec) {
    return planProgram(spec.graph, {.channelsLast = true,
                                    .filtersChannelsLast = true,
                                    .storage = spec.precision == Precision::Fp16 ? Storage::Float16 : Storage::Float32,
                                    .alignChannels = spec.precision != Precision::Fp32,
                                    .bytes = true,
                                    .foldZeroPoints = true,
                                    .pitches = true,
                                    .listsRows = true,
                                    .spans = true,
                                    .unfoldsPatches = true});
}

/// A program in one arena, replayed as one CUDA graph for each slot.
class CudaStage final : public NetStage {
public:
    CudaStage(const NetStageSpec& spec, const Program& program, std::span<const StepGroup> groups)
        : m_memory(program, leasesWith(program, groups), spec.doubleBuffered ? 2 : 1, m_stream.get()),
          m_slots(spec.doubleBuffered ? 2 : 1), m_choices(spec.graph.nodes.size()) {
        Timings timings(TuningCache::open(Libraries::signature()), ping, spec.tune);
        Tuner tuner(m_stream.get(), timings);
        const TaskMaker maker(spec, program, groups, m_memory, m_libraries, tuner);
        bool spreads = false;
        for (std::size_t index = 0; index < m_slots.size(); ++index) {
            Slot& slot = m_slots[index];
            for (const BufferId input : program.inputs)
                slot.inputs.push_back({m_memory.buffer(index, input).data, program.buffers[input].bytes()});
            for (const BufferId output : program.outputs)
                slot.outputs.push_back({m_memory.buffer(index, output).data, program.buffers[output].bytes()});
            std::vector<Task> tasks = maker.make(index);
            Schedule schedule = spreadOverLanes(tasks, program, m_memory);
            if (index == 0) {
                spreads = tuneStage(tasks, schedule, spec, tuner, timings);
                timings.keep();
                noteChoices(tasks);
            }
            slot.kernels = kernelsOf(tasks);
            slot.lanes.emplace(m_stream.get(), slot.kernels, spreads ? schedule : Schedule(tasks.size()));
            slot.graph = capture(m_stream.get(), [&] { slot.lanes->enqueue(slot.kernels, tuner.lane().startsEarly); });
        }
        wait(m_stream);
    }

    std::size_t slotCount() const override { return m_slots.size(); }
    std::optional<std::uint64_t> overlapsFromBytes() const override { return 0; }
    std::optional<std::uint64_t> activationBytes() const override { return m_memory.activationBytes(); }
    KernelChoice kernels(std::size_t node) const override { return m_choices[node]; }
    bool hasConcurrentStreams() const override { return true; }

    void upload(std::size_t index, std::span<const void* const> inputs) override {
        const Slot& slot = m_slots[index];
        for (std::size_t i = 0; i < inputs.size(); ++i)
            if (inputs[i])
                copy(slot.stream, slot.inputs[i].data, inputs[i], slot.inputs[i].bytes);
        wait(slot.stream);
    }

    std::vector<std::size_t> uploadRows(std::size_t index, std::size_t input, std::span<const InputRow> rows) override {
        Slot& slot = m_slots[index];
        if (!slot.images)
            slot.images.emplace();
        return slot.images->upload(rows, static_cast<float*>(slot.inputs[input].data), slot.inputs[input].bytes);
    }

    void compute(std::size_t index) override {
        const Slot& slot = m_slots[index];
        check(cudaGraphLaunch(slot.graph.get(), slot.stream.get()), "launching the network");
        wait(slot.stream);
    }

    void download(std::size_t index, std::span<void* const> outputs) override {
        const Slot& slot = m_slots[index];
        for (std::size_t i = 0; i < outputs.size(); ++i)
            copy(slot.stream, outputs[i], slot.outputs[i].data, slot.outputs[i].bytes);
        wait(slot.stream);
    }

    std::shared_ptr<void> pin(void* memory, std::size_t bytes) override {
        if (cudaHostRegister(memory, bytes, cudaHostRegisterPortable) == cudaSuccess)
            return {memory, cudaHostUnregister};
        cudaGetLastError(); // Another stage has pinned it, or copies are merely slower.
        return {};
    }

    std::vector<double> timeNodes() override {
        const std::vector<Kernel>& kernels = m_slots[0].kernels;
        if (!m_nodeTimer) {
            m_timerWorkspace = allocate<std::byte>(workspaceBytes(kernels));
            m_nodeTimer.emplace(m_stream.get(), [&](const auto& mark) {
                mark();
                for (const Kernel& kernel : kernels) {
                    kernel.launch({m_stream.get(), m_timerWorkspace.get()});
                    mark();
                }
            });
        }
        const std::vector<double> spans = m_nodeTimer->run();
        std::vector<double> seconds(m_choices.size());
        for (std::size_t i = 0; i < spans.size(); ++i)
            seconds[m_roles[i].node] += spans[i];
        return seconds;
    }

    double timeKernels(std::span<const std::size_t> nodes, bool concurrent) override {
        if (!m_kernelTimer || !std::ranges::equal(nodes, m_kernelTimer->nodes) ||
            concurrent != m_kernelTimer->concurrent)
            recordKernelTimer(nodes, concurrent);
        return m_kernelTimer->graph->run()[0] / timedPasses;
    }

private:
    /// The marks cost a few microseconds, which the passes share.
    static constexpr int timedPasses = 20;

    struct Port {
        void* data;
        std::size_t bytes;
    };
    struct Slot {
        Stream stream = makeStream();
        std::vector<Port> inputs;
        std::vector<Port> outputs;
        std::vector<Kernel> kernels;
        std::optional<StreamSet> lanes;
        GraphExec graph;
        std::optional<ImageUploader> images;
    };
    struct Role {
        std::size_t node;
        bool isLayer;
    };
    struct KernelTimer {
        std::vector<std::size_t> nodes;
        bool concurrent;
        StreamSet lanes;
        std::optional<TimedGraph> graph;
    };

    static void copy(const Stream& stream, void* to, const void* from, std::size_t bytes) {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.get()), "copying a tensor");
    }

    static void wait(const Stream& stream) { check(cudaStreamSynchronize(stream.get()), "running the network"); }

    static std::size_t workspaceBytes(std::span<const Kernel> kernels) {
        return kernels.empty() ? 0 : std::ranges::max(kernels, {}, &Kernel::workspaceBytes).workspaceBytes;
    }

    void noteChoices(std::span<const Task> tasks) {
        for (const Task& task : tasks) {
            m_roles.push_back({task.node, !task.offers.offered.empty()});
            if (!m_roles.back().isLayer)
                continue;
            KernelChoice& choice = m_choices[task.node] = task.offers;
            choice.chosen = task.winner().kernel;
            choice.variant = task.winner().variant;
        }
    }

    /// No kernel starts early here, so that ours and the libraries' pay alike for their launch.
    void recordKernelTimer(std::span<const std::size_t> nodes, bool concurrent) {
        std::vector<Kernel> kernels;
        Schedule schedule;
        for (std::size_t i = 0; i < m_roles.size(); ++i) {
            const auto place = std::ranges::find(nodes, m_roles[i].node);
            if (place == nodes.end() || !(m_roles[i].isLayer || m_choices[*place].offered.empty()))
                continue;
            kernels.push_back(m_slots[0].kernels[i]);
            schedule.push_back({concurrent ? (place - nodes.begin()) % StreamSet::most : 0});
        }
        KernelTimer timer{{nodes.begin(), nodes.end()}, concurrent, StreamSet(m_stream.get(), kernels, schedule)};
        timer.graph.emplace(m_stream.get(), [&](const auto& mark) {
            mark();
            for (int pass = 0; pass < timedPasses; ++pass)
                timer.lanes.enqueue(kernels, false);
            mark();
        });
        m_kernelTimer = std::move(timer);
    }

    Stream m_stream = makeStream();
    Libraries m_libraries;
    StageMemory m_memory;
    std::vector<Slot> m_slots;
    std::vector<KernelChoice> m_choices; ///< By node.
    std::vector<Role> m_roles;           ///< For each of the first slot's kernels.
    DeviceArray<std::byte> m_timerWorkspace;
    std::optional<TimedGraph> m_nodeTimer;
    std::optional<KernelTimer> m_kernelTimer;
};

} // namespace

std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec) {
    const Program program = programOf(spec);
    return std::make_unique<CudaStage>(spec, program, findGroups(spec.graph, program, currentGpu()));
}

} // namespace lamina::cuda
