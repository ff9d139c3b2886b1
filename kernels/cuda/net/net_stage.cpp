#include "kernels/api/net_stage.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/cuda/net/own_kernels.h"
#include "kernels/cuda/net/tuner.h"

#include <algorithm>
#include <set>

namespace lamina::cuda {
namespace {

using namespace net;

/// A program in one arena, replayed as one CUDA graph for each slot. Slots differ only in their inputs and outputs.
class CudaStage final : public NetStage {
public:
    explicit CudaStage(const NetStageSpec& spec)
        : m_nodeCount(spec.graph.nodes.size()), m_tuner(m_stream.get(), spec.precision) {
        const Program program =
            planProgram(spec.graph, {.channelsLast = true,
                                     .filtersChannelsLast = true,
                                     .storage = spec.precision == Precision::Fp16 ? Storage::Float16 : Storage::Float32,
                                     .alignChannels = spec.precision != Precision::Fp32,
                                     .bytes = true});
        const auto buffers = placeBuffers(program, spec.doubleBuffered ? 2 : 1);
        std::size_t workspaceBytes = 0;
        for (const std::vector<DeviceBuffer>& own : buffers) {
            Slot& slot = m_slots.emplace_back();
            for (const BufferId input : program.inputs)
                slot.inputs.push_back({own[input].data, program.buffers[input].bytes()});
            for (const BufferId output : program.outputs)
                slot.outputs.push_back({own[output].data, program.buffers[output].bytes()});
            const auto moved = [&](BufferId id) { return own[id].data != buffers[0][id].data; };
            for (const Step& step : program.steps) {
                const std::size_t index = slot.launches.size();
                const bool first = m_slots.size() == 1;
                spec.progress(first ? double(index) / double(program.steps.size()) : 1);
                if (first || moved(step.output) || std::ranges::any_of(step.inputs, moved))
                    slot.launches.push_back({m_tuner.choose(step.kind, bind(step, own), spec.tune), step.node});
                else
                    slot.launches.push_back(m_slots[0].launches[index]);
                workspaceBytes = std::max(workspaceBytes, slot.launches.back().kernel.workspaceBytes);
            }
        }
        m_tuner.finish();
        m_workspace = allocate<std::byte>(workspaceBytes);
        for (Slot& slot : m_slots)
            slot.graph = capture(m_stream.get(), [&] {
                for (const Launch& launch : slot.launches)
                    launch.kernel.launch(m_stream.get(), m_workspace.get());
            });
        wait(m_stream);
    }

    std::size_t slotCount() const override { return m_slots.size(); }
    std::optional<std::uint64_t> overlapsFromBytes() const override { return 0; }

    void upload(std::size_t index, std::span<const float* const> inputs) override {
        const Slot& slot = m_slots[index];
        for (std::size_t i = 0; i < inputs.size(); ++i)
            copy(slot.stream, slot.inputs[i].data, inputs[i], slot.inputs[i].bytes);
        wait(slot.stream);
    }

    void compute(std::size_t index) override { replay(m_slots[index].stream, m_slots[index].graph); }

    void download(std::size_t index, std::span<float* const> outputs) override {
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
        if (!m_timedGraph)
            recordTimedGraph();
        replay(m_stream, m_timedGraph);
        const std::vector<Launch>& launches = m_slots[0].launches;
        std::vector<double> seconds(m_nodeCount);
        for (std::size_t i = 0; i < launches.size(); ++i) {
            float milliseconds = 0;
            check(cudaEventElapsedTime(&milliseconds, m_marks[i].get(), m_marks[i + 1].get()), "timing the layers");
            seconds[launches[i].node] += milliseconds * 1e-3;
        }
        return seconds;
    }

private:
    struct Port {
        void* data;
        std::size_t bytes;
    };
    struct Launch {
        Kernel kernel;
        std::size_t node;
    };
    struct Slot {
        Stream stream = makeStream();
        std::vector<Port> inputs;
        std::vector<Port> outputs;
        std::vector<Launch> launches;
        GraphExec graph;
    };

    static void copy(const Stream& stream, void* to, const void* from, std::size_t bytes) {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream.get()), "copying a tensor");
    }

    static void wait(const Stream& stream) { check(cudaStreamSynchronize(stream.get()), "running the network"); }

    static void replay(const Stream& stream, const GraphExec& graph) {
        check(cudaGraphLaunch(graph.get(), stream.get()), "launching the network");
        wait(stream);
    }

    /// For each slot. Constants and ports lease the arena throughout; constants are converted on the device.
    std::vector<std::vector<DeviceBuffer>> placeBuffers(const Program& program, std::size_t slotCount) {
        std::vector<Lease> leases = leasesOf(program);
        std::set<BufferId> ports(program.inputs.begin(), program.inputs.end());
        ports.insert(program.outputs.begin(), program.outputs.end());
        std::size_t largestConstant = 0;
        for (BufferId id = 0; id < leases.size(); ++id) {
            const Buffer& buffer = program.buffers[id];
            if (buffer.constant || (slotCount > 1 && ports.contains(id)))
                leases[id] = {buffer.bytes(), 0, program.steps.size()};
            largestConstant = std::max(largestConstant, buffer.constant ? buffer.constant->size() : 0);
        }
        for (std::size_t slot = 1; slot < slotCount; ++slot)
            for (const BufferId port : ports)
                leases.push_back(leases[port]);
        const ArenaLayout layout = packArena(leases);
        m_arena = allocate<std::byte>(layout.bytes);
        check(cudaMemsetAsync(m_arena.get(), 0, layout.bytes, m_stream.get()), "clearing memory");
        const auto staging = allocate<float>(largestConstant);
        auto offset = layout.offsets.begin();
        std::vector<DeviceBuffer> buffers;
        for (const Buffer& buffer : program.buffers) {
            buffers.push_back({m_arena.get() + *offset++, buffer.storage});
            if (!buffer.constant)
                continue;
            const int count = static_cast<int>(buffer.count);
            copy(m_stream, staging.get(), buffer.constant->data(), count * sizeof(float));
            launchStep(m_stream.get(), flatMap(count, {}),
                       {.in = {{staging.get()}}, .out = buffers.back(), .items = count});
        }
        wait(m_stream);
        std::vector slots(slotCount, buffers);
        for (std::size_t slot = 1; slot < slotCount; ++slot)
            for (const BufferId port : ports)
                slots[slot][port].data = m_arena.get() + *offset++;
        return slots;
    }

    Binding bind(const Step& step, const std::vector<DeviceBuffer>& buffers) {
        Binding io{.out = buffers[step.output], .items = step.items};
        std::ranges::transform(step.inputs, io.in, [&](BufferId input) { return buffers[input]; });
        if (!step.table.empty())
            io.table = m_tables.emplace_back(cuda::upload(m_stream.get(), step.table)).get();
        return io;
    }

    void recordTimedGraph() {
        m_marks.clear();
        const auto mark = [this] {
            check(cudaEventRecordWithFlags(m_marks.emplace_back(makeEvent()).get(), m_stream.get(),
                                           cudaEventRecordExternal),
                  "timing the layers");
        };
        m_timedGraph = capture(m_stream.get(), [&] {
            mark();
            for (const Launch& launch : m_slots[0].launches) {
                launch.kernel.launch(m_stream.get(), m_workspace.get());
                mark();
            }
        });
    }

    std::size_t m_nodeCount;
    Stream m_stream = makeStream();
    Tuner m_tuner;
    DeviceArray<std::byte> m_arena;
    DeviceArray<std::byte> m_workspace;
    std::vector<DeviceArray<int>> m_tables;
    std::vector<Slot> m_slots;
    std::vector<Event> m_marks;
    GraphExec m_timedGraph;
};

} // namespace

std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec) {
    return std::make_unique<CudaStage>(spec);
}

} // namespace lamina::cuda
