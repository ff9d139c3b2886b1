#include "kernels/fpga/net_stage.h"

#include "kernels/api/kernel_pin.h"
#include "kernels/fpga/board.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <deque>

namespace lamina::fpga {
namespace {

using namespace net;

/// Calls `visit(index in the tensor, index in the map)` for each element.
template <class Visit> void forEachElement(const Extents& extents, std::size_t pitch, const Visit& visit) {
    const std::size_t plane = std::size_t(extents.height) * extents.width;
    std::size_t flat = 0;
    for (std::size_t image = 0; image < std::size_t(extents.images); ++image)
        for (int channel = 0; channel < extents.channels; ++channel)
            for (std::size_t pixel = 0; pixel < plane; ++pixel)
                visit(flat++, (image * plane + pixel) * pitch + channel);
}

float widened(const Port& port, int stored) {
    const float value = port.lrn ? normalised(*port.lrn, stored % 256 - 128, stored / 256, port.fraction)
                                 : float(std::ldexp(stored, -port.fraction) / port.divisor);
    return clampTo(value, port.low, port.high);
}

/// Every product goes through the one array of multipliers.
KernelChoice choiceFor(const Node& node) {
    return hasKernelChoice(node) ? KernelChoice{{"array"}, "array"} : KernelChoice();
}

/// The maps that wait on one board for the next to take them. The receiver runs both ends of each transfer, so a
/// batch that is dropped leaves nothing on the cable.
struct Outbox {
    Board* sender = nullptr;
    std::mutex mutex;
    std::deque<cl::Buffer> maps;
};

class BoardStage final : public NetStage {
public:
    BoardStage(Board& board, const Graph& graph, Schedule schedule)
        : m_board(board), m_design(board.start()), m_graph(graph), m_schedule(std::move(schedule)) {
        const Assembly assembly = assemble(m_schedule, m_design);
        m_offsets = assembly.offsets;
        m_loaded = board.load(assembly);
    }

    void upload(std::size_t /*slot*/, std::span<const void* const> inputs) override {
        std::map<ValueId, const float*> tensors;
        for (std::size_t i = 0; i < inputs.size(); ++i)
            tensors[m_graph.inputs[i]] = static_cast<const float*>(inputs[i]);
        for (const std::size_t node : m_schedule.hostNodes)
            runOnHost(m_graph.nodes[node], tensors);
        guarded([&] {
            for (const Port& port : m_schedule.inputs)
                tensors[port.value] ? write(port, tensors[port.value]) : receive(port);
        });
    }

    void compute(std::size_t /*slot*/) override {
        guarded([&] { m_eventSeconds = m_board.run(m_loaded, 0, m_loaded.rows.size()); });
    }

    void download(std::size_t /*slot*/, std::span<void* const> outputs) override {
        guarded([&] {
            for (std::size_t i = 0; i < outputs.size(); ++i) {
                auto* place = static_cast<float*>(outputs[i]);
                if (const Port* port = find(m_schedule.outputs, m_graph.outputs[i]))
                    place ? read(*port, place) : send(*port);
                else
                    std::ranges::copy(m_hostResults.at(m_graph.outputs[i]), place);
            }
        });
    }

    std::vector<double> timeNodes() override {
        std::vector<double> seconds(m_graph.nodes.size());
        guarded([&] {
            for (std::size_t row = 0; row < m_loaded.rows.size(); ++row)
                seconds[m_schedule.passes[row].node] += m_board.run(m_loaded, row, row + 1);
        });
        return seconds;
    }

    [[nodiscard]] std::optional<double> eventSeconds() const override { return m_eventSeconds; }

    [[nodiscard]] KernelChoice kernels(std::size_t node) const override { return choiceFor(m_graph.nodes[node]); }

    bool connect(std::size_t output, NetStage& next, std::size_t input) override {
        auto* receiver = dynamic_cast<BoardStage*>(&next);
        if (!receiver || receiver->m_board.setup().id != m_board.setup().cabledTo ||
            receiver->m_design.vec != m_design.vec)
            return false;
        const ValueId value = receiver->m_graph.inputs[input];
        if (!find(receiver->m_schedule.inputs, value))
            return false; // It is not int8.
        receiver->m_outboxes[value] = m_outboxes[m_graph.outputs[output]] = std::make_shared<Outbox>(&m_board);
        return true;
    }

private:
    static const Port* find(const std::vector<Port>& ports, ValueId value) {
        const auto port = std::ranges::find(ports, value, &Port::value);
        return port == ports.end() ? nullptr : &*port;
    }

    void guarded(const std::function<void()>& action) const try { action(); } catch (const cl::Error& error) {
        throw RunError(fmt::format("{} failed: {}.", m_board.setup().id, opencl::toString(error)));
    }

    /// Its other operands are constants, for the whole tensor or for each channel.
    void runOnHost(const Node& node, std::map<ValueId, const float*>& tensors) {
        const Shape& shape = m_graph.values[node.output].shape;
        const auto* given = std::get_if<Elementwise>(&node.op);
        const Elementwise op = given ? *given : Elementwise{};
        const std::size_t side = op.combine == CombineAdd ? biasedOperand(m_graph, node).value() : 0;
        const float* x = tensors.at(node.inputs[side]);
        const auto operand = [&](std::size_t input, std::size_t plane) {
            const auto* values =
                input < node.inputs.size() ? m_graph.values[node.inputs[input]].constant.get() : nullptr;
            return values ? (*values)[plane % values->size()] : 0.f;
        };
        std::vector<float>& result = m_hostResults[node.output];
        result.resize(elementCount(shape));
        const std::size_t planeSize = elementCount(shape, 2);
        for (std::size_t plane = 0; plane < result.size() / planeSize; ++plane) {
            const float b = operand(1 - side, plane);
            const float c = operand(2, plane);
            for (std::size_t i = plane * planeSize; i < (plane + 1) * planeSize; ++i)
                result[i] = activate(op.activation, combine(op.combine, x[i], b, c));
        }
        tensors[node.output] = result.data();
    }

    void write(const Port& port, const float* tensor) {
        const Map& map = m_schedule.maps[port.map];
        const float scale = std::ldexp(1.f, port.fraction);
        m_bytes.assign(bytesOf(map, m_design), 0);
        forEachElement(map.extents, pitchOf(map, m_design), [&](std::size_t flat, std::size_t place) {
            m_bytes[place] = std::isnan(tensor[flat]) ? std::int8_t(0) : std::int8_t(tensor[flat] * scale);
        });
        m_board.copies().enqueueWriteBuffer(m_loaded.maps, true, m_offsets[port.map], m_bytes.size(), m_bytes.data());
    }

    void read(const Port& port, float* tensor) {
        const Map& map = m_schedule.maps[port.map];
        const float scale = std::ldexp(1.f, -port.fraction);
        m_bytes.resize(bytesOf(map, m_design));
        m_board.copies().enqueueReadBuffer(m_loaded.maps, true, m_offsets[port.map], m_bytes.size(), m_bytes.data());
        forEachElement(map.extents, pitchOf(map, m_design), [&](std::size_t flat, std::size_t place) {
            int wide = 0;
            if (map.wide)
                std::memcpy(&wide, &m_bytes[place * sizeof wide], sizeof wide);
            tensor[flat] = map.wide ? widened(port, wide) : float(m_bytes[place]) * scale;
        });
    }

    void send(const Port& port) {
        const std::size_t bytes = bytesOf(m_schedule.maps[port.map], m_design);
        const cl::Buffer copy = m_board.allocate(bytes);
        m_board.copies().enqueueCopyBuffer(m_loaded.maps, copy, m_offsets[port.map], 0, bytes);
        m_board.copies().finish();
        Outbox& outbox = *m_outboxes.at(port.value);
        const std::scoped_lock lock(outbox.mutex);
        outbox.maps.push_back(copy);
    }

    void receive(const Port& port) {
        Outbox& outbox = *m_outboxes.at(port.value);
        std::unique_lock lock(outbox.mutex);
        const cl::Buffer map = outbox.maps.at(0);
        outbox.maps.pop_front();
        lock.unlock();
        m_board.receive(*outbox.sender, map, m_loaded.maps, m_offsets[port.map],
                        bytesOf(m_schedule.maps[port.map], m_design));
    }

    Board& m_board;
    Design m_design;
    Graph m_graph;
    Schedule m_schedule;
    std::vector<std::size_t> m_offsets;
    Loaded m_loaded;
    std::map<ValueId, std::vector<float>> m_hostResults;
    std::map<ValueId, std::shared_ptr<Outbox>> m_outboxes;
    std::vector<std::int8_t> m_bytes;
    double m_eventSeconds = 0;
};

} // namespace

std::unique_ptr<NetStage> compileNet(Board& board, const NetStageSpec& spec) try {
    const Graph& whole = spec.whole ? *spec.whole : spec.graph;
    const Survey surveyed = survey(whole);
    for (std::size_t index = 0; index < whole.nodes.size(); ++index)
        if (const Node& node = whole.nodes[index];
            !surveyed.objections[index].empty() && std::ranges::count(spec.graph.nodes, node.output, &Node::output) > 0)
            throw InputError(fmt::format("{} cannot run layer {}: {}.", board.setup().id, node.layer + 1,
                                         surveyed.objections[index]));
    for (const Node& node : spec.graph.nodes)
        requirePin(spec, node, choiceFor(node), board.setup().id);
    spec.progress(0.1);
    return std::make_unique<BoardStage>(board, spec.graph, schedule(spec.graph, surveyed.formats));
} catch (const cl::Error& error) {
    throw RunError(fmt::format("{} failed: {}.", board.setup().id, opencl::toString(error)));
}

} // namespace lamina::fpga
