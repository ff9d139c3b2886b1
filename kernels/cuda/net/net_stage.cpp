#include "kernels/api/net_stage.h"
#include "kernels/cuda/cuda_device.h"
#include "kernels/cuda/net/own_kernels.h"
#include "kernels/cuda/net/tuner.h"

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace net;

/// A program in one arena, replayed as one CUDA graph.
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
        const std::vector<DeviceBuffer> buffers = placeBuffers(program);
        for (const BufferId input : program.inputs)
            m_inputs.push_back({buffers[input].data, program.buffers[input].bytes()});
        for (const BufferId output : program.outputs)
            m_outputs.push_back({buffers[output].data, program.buffers[output].bytes()});

        std::size_t workspaceBytes = 0;
        for (const Step& step : program.steps) {
            spec.progress(double(m_launches.size()) / double(program.steps.size()));
            m_launches.push_back({m_tuner.choose(step.kind, bind(step, buffers), spec.tune), step.node});
            workspaceBytes = std::max(workspaceBytes, m_launches.back().kernel.workspaceBytes);
        }
        m_tuner.finish();
        m_workspace = allocate<std::byte>(workspaceBytes);
        m_graph = capture(m_stream.get(), [this] {
            for (const Launch& launch : m_launches)
                launch.kernel.launch(m_stream.get(), m_workspace.get());
        });
    }

    void upload(std::span<const float* const> inputs) override {
        for (std::size_t i = 0; i < inputs.size(); ++i)
            copy(m_inputs[i].data, inputs[i], m_inputs[i].bytes);
        wait();
    }

    void compute() override { replay(m_graph); }

    void download(std::span<float* const> outputs) override {
        for (std::size_t i = 0; i < outputs.size(); ++i)
            copy(outputs[i], m_outputs[i].data, m_outputs[i].bytes);
        wait();
    }

    std::vector<double> timeNodes() override {
        if (!m_timedGraph)
            recordTimedGraph();
        replay(m_timedGraph);
        std::vector<double> seconds(m_nodeCount);
        for (std::size_t i = 0; i < m_launches.size(); ++i) {
            float milliseconds = 0;
            check(cudaEventElapsedTime(&milliseconds, m_marks[i].get(), m_marks[i + 1].get()), "timing the layers");
            seconds[m_launches[i].node] += milliseconds * 1e-3;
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

    void copy(void* to, const void* from, std::size_t bytes) {
        check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, m_stream.get()), "copying a tensor");
    }

    void wait() { check(cudaStreamSynchronize(m_stream.get()), "running the network"); }

    void replay(const GraphExec& graph) {
        check(cudaGraphLaunch(graph.get(), m_stream.get()), "launching the network");
        wait();
    }

    /// Constants lease the arena throughout, and are converted on the device.
    std::vector<DeviceBuffer> placeBuffers(const Program& program) {
        std::vector<Lease> leases = leasesOf(program);
        std::size_t largestConstant = 0;
        for (BufferId id = 0; id < leases.size(); ++id) {
            if (const Buffer& buffer = program.buffers[id]; buffer.constant) {
                leases[id] = {buffer.bytes(), 0, program.steps.size()};
                largestConstant = std::max(largestConstant, buffer.constant->size());
            }
        }
        const ArenaLayout layout = packArena(leases);
        m_arena = allocate<std::byte>(layout.bytes);
        check(cudaMemsetAsync(m_arena.get(), 0, layout.bytes, m_stream.get()), "clearing memory");
        const auto staging = allocate<float>(largestConstant);
        std::vector<DeviceBuffer> buffers;
        for (BufferId id = 0; id < leases.size(); ++id) {
            const Buffer& buffer = program.buffers[id];
            buffers.push_back({m_arena.get() + layout.offsets[id], buffer.storage});
            if (!buffer.constant)
                continue;
            const int count = static_cast<int>(buffer.count);
            copy(staging.get(), buffer.constant->data(), count * sizeof(float));
            launchStep(m_stream.get(), flatMap(count, {}),
                       {.in = {{staging.get()}}, .out = buffers.back(), .items = count});
        }
        wait();
        return buffers;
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
            for (const Launch& launch : m_launches) {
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
    std::vector<Port> m_inputs;
    std::vector<Port> m_outputs;
    std::vector<Launch> m_launches;
    std::vector<Event> m_marks;
    GraphExec m_graph;
    GraphExec m_timedGraph;
};

} // namespace

std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec) {
    return std::make_unique<CudaStage>(spec);
}

} // namespace lamina::cuda
