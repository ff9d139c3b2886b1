#include "kernels/opencl/net/stage.h"

#include "kernels/api/kernel_pin.h"
#include "kernels/opencl/net/product.h"

#include <algorithm>
#include <utility>

namespace lamina::opencl {
namespace {

using namespace net;

/// Picks the kernel for a step that is not run as a Product. It has one for every kind of step.
struct PlainKernel {
    const Launcher& launcher;
    const Step& step;
    Operands io;

    Launch operator()(const MapStep& map) const {
        return launcher.stream("map", map, io, step.items, map.extent[map.rank - 1]);
    }

    Launch operator()(const GatherStep& gather) const {
        const auto fastest = std::span(step.table).last(gather.rank > 0 ? gather.extent[gather.rank - 1] : 0);
        const auto breaks = [](int offset, int next) { return offset < 0 || next != offset + 1; };
        if (!fastest.empty() && std::ranges::adjacent_find(fastest, breaks) == fastest.end())
            return launcher.stream("pad", gather, io, step.items, static_cast<int>(fastest.size()));
        return launcher.items("gatherItem", "GatherStep", gather, io, step.items);
    }

    Launch operator()(const ChainStep& chain) const {
        return launcher.items("chainItem", "ChainStep", chain, io, step.items);
    }

    Launch operator()(const PoolStep& pool) const {
        const int* size = pool.geometry.window.size;
        const Region taps = launcher.memory().upload(termTable(pool.geometry, 1, size[0] * size[1] * size[2]));
        return launcher.stream("pool", pool, {io.in, io.out, taps}, step.items, pool.geometry.outChannels);
    }

    Launch operator()(const ReduceStep& reduce) const {
        return launcher.items("reduceItem", "ReduceStep", reduce, io, step.items, sharesRuns(reduce));
    }

    Launch operator()(const NormaliseStep& normalise) const {
        return launcher.items("normaliseItem", "NormaliseStep", normalise, io, step.items, sharesRuns(normalise));
    }

    Launch operator()(const InterpolateStep& interpolate) const {
        return launcher.items("interpolateItem", "InterpolateStep", interpolate, io, step.items);
    }

    Launch operator()(const LrnStep& lrn) const { return launcher.items("lrnItem", "LrnStep", lrn, io, step.items); }

    Launch operator()(const ConvStep& conv) const {
        return launcher.items("convItem", "ConvStep", conv, io, step.items);
    }

    Launch operator()(const DenseStep& dense) const {
        return launcher.items("denseItem", "DenseStep", dense, io, step.items);
    }

    Launch operator()(const MatMulStep& product) const {
        return launcher.items("matMulItem", "MatMulStep", product, io, step.items);
    }

    Launch operator()(const IntegerMapStep& kind) const {
        return launcher.items("integerMapItem", "IntegerMapStep", kind, io, step.items);
    }

    Launch operator()(const IndexStep& kind) const {
        return launcher.items("takeItem", "IndexStep", kind, io, step.items);
    }

    Launch operator()(const ScatterStep& kind) const {
        return launcher.items("scatterItem", "ScatterStep", kind, io, step.items);
    }

    Launch operator()(const RankStep& kind) const {
        return launcher.items("rankItem", "RankStep", kind, io, step.items);
    }

    Launch operator()(const ScanStep& kind) const {
        return launcher.items("scanItem", "ScanStep", kind, io, step.items);
    }

    Launch operator()(const SampleStep& kind) const {
        return launcher.items("sampleItem", "SampleStep", kind, io, step.items);
    }

    Launch operator()(const AttentionStep& attention) const { return launcher.attention(attention, io); }

    /// A work-group for each run where that makes its reads contiguous, or where runs are too few to fill a GPU.
    [[nodiscard]] bool sharesRuns(const auto& runs) const {
        return launcher.family().gpu && runs.length >= 64 && (runs.inner == 1 || step.items < 16 * 1024);
    }
};

/// For each step, the bytes that it may take besides the tensors alive at it without raising their peak.
std::vector<std::size_t> scratchRooms(const Program& program) {
    constexpr std::size_t negligibleBytes = 2 << 20;
    std::vector<std::size_t> bytes(program.steps.size() + 1);
    for (const Lease& lease : leasesOf(program))
        for (std::size_t step = lease.firstStep; step <= lease.lastStep && step < bytes.size(); ++step)
            bytes[step] += lease.bytes;
    const std::size_t arena = std::max(std::ranges::max(bytes), negligibleBytes);
    for (std::size_t& step : bytes)
        step = arena - step;
    return bytes;
}

/// A program as a list of launches over one arena. Weights have buffers of their own.
class OpenClStage final : public NetStage {
public:
    OpenClStage(Runtime& runtime, const NetStageSpec& spec, const KernelFamily& family)
        : m_launcher(runtime, family), m_choices(spec.graph.nodes.size()), m_kernelLaunches(m_choices.size()) {
        const Program program = planProgram(spec.graph, {.channelsLast = true});
        m_scratchRooms = scratchRooms(program);
        placeBuffers(spec, program);
        Timings timings(TuningCache::open(runtime.signature()), runtime.ping(), spec.tune);
        for (std::size_t index = 0; index < program.steps.size(); ++index) {
            spec.progress(double(index) / double(program.steps.size()));
            addStep(spec, program, index, timings);
            m_nodes.resize(m_launches.size(), program.steps[index].node);
        }
        timings.keep();
        for (const BufferId input : program.inputs)
            m_ports.inputs.push_back(
                {regionOf(program, input), program.buffers[input].bytes(), program.buffers[input].storage});
        for (const BufferId output : program.outputs)
            m_ports.outputs.push_back(
                {regionOf(program, output), program.buffers[output].bytes(), program.buffers[output].storage});
        m_ports.queue = m_launcher.queue();
        std::uint64_t bytes = 0;
        for (const auto* ports : {&m_ports.inputs, &m_ports.outputs})
            for (const Port& port : *ports)
                bytes += port.bytes;
        const bool overlaps = spec.doubleBuffered && bytes >= overlapsFromBytes().value_or(UINT64_MAX);
        m_slots = overlaps ? std::vector{makeSlot(), makeSlot()} : std::vector{m_ports};
    }

    std::size_t slotCount() const override { return m_slots.size(); }

    std::optional<std::uint64_t> overlapsFromBytes() const override {
        return m_launcher.family().gpu ? std::optional(m_launcher.family().overlapsFromBytes) : std::nullopt;
    }

    void upload(std::size_t index, std::span<const void* const> inputs) override {
        const Slot& slot = m_slots[index];
        m_launcher.runtime().guarded([&] {
            for (std::size_t i = 0; i < inputs.size(); ++i)
                if (const auto& [to, bytes, storage] = slot.inputs[i]; bytes > 0)
                    slot.queue.enqueueWriteBuffer(to.buffer, CL_FALSE, to.offset, bytes, inputs[i]);
            slot.queue.finish();
        });
    }

    void compute(std::size_t index) override {
        m_launcher.runtime().guarded([&] {
            m_launcher.enqueue(m_slots[index].copiesIn);
            m_launcher.enqueue(m_launches);
            m_launcher.run(m_slots[index].copiesOut);
        });
    }

    void download(std::size_t index, std::span<void* const> outputs) override {
        const Slot& slot = m_slots[index];
        m_launcher.runtime().guarded([&] {
            for (std::size_t i = 0; i < outputs.size(); ++i)
                if (const auto& [from, bytes, storage] = slot.outputs[i]; bytes > 0)
                    slot.queue.enqueueReadBuffer(from.buffer, CL_TRUE, from.offset, bytes, outputs[i]);
        });
    }

    std::shared_ptr<void> allocatePinned(std::size_t bytes) override {
        return m_launcher.family().gpu ? m_launcher.memory().allocatePinned(bytes) : nullptr;
    }

    std::vector<double> timeNodes() override {
        const std::vector<double> launches = m_launcher.runtime().guarded([&] {
            m_launcher.run(m_slots[0].copiesIn);
            std::vector<double> times = m_launcher.time(m_launches);
            m_launcher.run(m_slots[0].copiesOut);
            return times;
        });
        std::vector<double> seconds(m_choices.size());
        for (std::size_t i = 0; i < launches.size(); ++i)
            seconds[m_nodes[i]] += launches[i];
        return seconds;
    }

    KernelChoice kernels(std::size_t node) const override { return m_choices[node]; }
    bool hasConcurrentStreams() const override { return true; }
    std::optional<std::uint64_t> activationBytes() const override { return m_activationBytes; }

    /// Concurrent nodes may share the room for partial sums, so only the time counts, and not what they write.
    double timeKernels(std::span<const std::size_t> nodes, bool concurrent) override {
        constexpr std::size_t mostQueues = 16;
        std::vector<Launches> lists(concurrent ? std::min(nodes.size(), mostQueues) : 1);
        for (std::size_t turn = 0; turn < nodes.size(); ++turn)
            for (const std::size_t launch : m_kernelLaunches[nodes[turn]])
                lists[turn % lists.size()].push_back(m_launches[launch]);
        return m_launcher.runtime().guarded([&] { return m_launcher.timeTogether(lists); });
    }

private:
    struct Port {
        Region region;
        std::size_t bytes;
        Storage storage;
    };
    struct Slot {
        cl::CommandQueue queue;
        std::vector<Port> inputs;
        std::vector<Port> outputs;
        Launches copiesIn;
        Launches copiesOut;
    };

    /// With buffers of its own, since the kernels' arguments are set once.
    [[nodiscard]] Slot makeSlot() const {
        Slot slot = m_ports;
        slot.queue = cl::CommandQueue(m_launcher.runtime().context(), m_launcher.runtime().device());
        for (Port& port : slot.inputs) {
            const Region inner = std::exchange(port.region, m_launcher.memory().allocate(port.bytes));
            slot.copiesIn.push_back(copying(port.region, inner, port));
        }
        for (Port& port : slot.outputs) {
            const Region inner = std::exchange(port.region, m_launcher.memory().allocate(port.bytes));
            slot.copiesOut.push_back(copying(inner, port.region, port));
        }
        return slot;
    }

    /// A kernel, because a driver's own copy would hold up the other slot's transfers.
    [[nodiscard]] Launch copying(const Region& from, const Region& to, const Port& port) const {
        const int count = static_cast<int>(port.bytes / bytesOf(port.storage));
        if (port.storage != Storage::Int64)
            return m_launcher.stream("map", flatMap(count, {}), {{from}, to}, count, count);
        const IntegerMapStep step{flatMap(count, {}), true, false, {64, true}};
        return m_launcher.items("integerMapItem", "IntegerMapStep", step, {{from}, to, {}, 0b10001}, count);
    }

    /// A pinned layer gets whatever room its kernel needs.
    std::optional<Product> productAt(const NetStageSpec& spec, const Program& program, std::size_t index) const {
        const Step& step = program.steps[index];
        std::optional<Product> product = asProduct(step.kind);
        if (product && pinOf(spec, spec.graph.nodes[step.node]).empty())
            product->scratchRoom = m_scratchRooms[index];
        return product;
    }

    /// After the program's buffers, each step leases room for panels that it makes as it runs, and for partial sums.
    void placeBuffers(const NetStageSpec& spec, const Program& program) {
        std::vector<Lease> leases = leasesOf(program);
        for (std::size_t index = 0; index < program.steps.size(); ++index) {
            const Step& step = program.steps[index];
            const std::optional<Product> product = productAt(spec, program, index);
            const bool packsEachRun = product && !program.buffers[step.inputs[1]].constant;
            leases.push_back({packsEachRun ? product->panelBytes() : 0, index, index});
            leases.push_back({product ? scratchBytes(m_launcher.family(), *product) : 0, index, index});
        }
        m_activationBytes = packArena(leases).bytes;
        std::size_t bytes = m_activationBytes;
        for (const Buffer& buffer : program.buffers)
            bytes += buffer.constant ? buffer.bytes() : 0;
        m_launcher.memory().requireTotal(bytes);
        m_regions = m_launcher.memory().place(leases);
    }

    /// Uploads a constant when it is first asked for.
    Region regionOf(const Program& program, BufferId id) {
        if (const Buffer& buffer = program.buffers[id]; buffer.constant && !m_regions[id].buffer())
            m_regions[id] = buffer.integers ? m_launcher.memory().upload(*buffer.integers)
                                            : m_launcher.memory().upload(*buffer.constant);
        return m_regions[id];
    }

    void addStep(const NetStageSpec& spec, const Program& program, std::size_t index, Timings& timings) {
        const Step& step = program.steps[index];
        const Node& node = spec.graph.nodes[step.node];
        const bool chooses =
            std::holds_alternative<ConvStep>(step.kind) || std::holds_alternative<DenseStep>(step.kind);
        const std::string pin = chooses ? pinOf(spec, node) : "";
        std::optional<Product> product = productAt(spec, program, index);
        KernelChoice choice = product ? kernelsFor(m_launcher.family(), *product) : KernelChoice{{"plain"}, "plain"};
        if (pin == "plain") {
            choice.chosen = pin;
            product.reset();
        }
        if (chooses)
            requirePin(spec, node, choice, m_launcher.runtime().id());
        const std::size_t first = m_launches.size();
        choice.variant = addLaunches(program, index, product, timings, pin);
        if (chooses)
            m_choices[step.node] = std::move(choice);
        if (chooses || !hasKernelChoice(node))
            for (std::size_t launch = first; launch < m_launches.size(); ++launch)
                m_kernelLaunches[step.node].push_back(launch);
    }

    /// Returns the variant that it took.
    std::string addLaunches(const Program& program, std::size_t index, const std::optional<Product>& product,
                            Timings& timings, const std::string& pin) {
        const Step& step = program.steps[index];
        const Memory& memory = m_launcher.memory();
        Operands io{.out = m_regions[step.output], .table = memory.upload(step.table)};
        const auto isInt64 = [&](BufferId id) { return unsigned(program.buffers[id].storage == Storage::Int64); };
        io.wide = isInt64(step.output) << 4;
        for (std::size_t i = 0; i < step.inputs.size(); ++i) {
            io.wide |= isInt64(step.inputs[i]) << i;
            if (i != 1 || !product)
                io.in[i] = regionOf(program, step.inputs[i]);
        }
        if (!product) {
            m_launches.push_back(std::visit(PlainKernel{m_launcher, step, io}, step.kind));
            return {};
        }
        const std::size_t ownLeases = program.buffers.size() + 2 * index;
        if (const auto& weights = program.buffers[step.inputs[1]].constant) {
            io.in[1] = memory.allocate(product->panelBytes());
            m_launcher.run(Launches{packing(m_launcher, *product, memory.upload(*weights), io.in[1])});
        } else {
            io.in[1] = m_regions[ownLeases];
            m_launches.push_back(packing(m_launcher, *product, m_regions[step.inputs[1]], io.in[1]));
        }
        Multiplication tiled = multiply(m_launcher, *product, io, m_regions[ownLeases + 1], timings, pin);
        std::ranges::move(tiled.launches, std::back_inserter(m_launches));
        return tiled.variant;
    }

    Launcher m_launcher;
    std::vector<KernelChoice> m_choices;                    ///< By node.
    std::vector<std::vector<std::size_t>> m_kernelLaunches; ///< By node, without a product's changes of layout.
    std::uint64_t m_activationBytes = 0;
    std::vector<std::size_t> m_scratchRooms;
    std::vector<Region> m_regions;
    Slot m_ports; ///< Where the kernels read and write. It is the slot, if there is only one.
    std::vector<Slot> m_slots;
    Launches m_launches;
    std::vector<std::size_t> m_nodes; ///< For each launch.
};

} // namespace

std::unique_ptr<NetStage> compileNet(Runtime& runtime, const NetStageSpec& spec, const KernelFamily& family) {
    return std::make_unique<OpenClStage>(runtime, spec, family);
}

} // namespace lamina::opencl
