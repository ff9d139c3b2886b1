#include "kernels/fpga/schedule.h"

#include <algorithm>
#include <cassert>
#include <map>

namespace lamina::fpga {
namespace {

using namespace net;

Slide straight(int extent) {
    return {extent, extent, 1, 1, 1, 0};
}

bool isStraight(const Slide& slide) {
    return slide.taps == 1 && slide.stride == 1 && slide.inputs == slide.outputs && slide.pad == 0;
}

Slide slideOf(const Window& window, int axis, int inputs, int outputs) {
    return {inputs, outputs, window.size[axis], window.stride[axis], window.dilation[axis], window.padBefore[axis]};
}

int roundedToByte(float value, int fraction) {
    return int(std::clamp(std::rint(std::ldexp(value, fraction)), -128.f, 127.f));
}

/// A value of the board's: a pass that later nodes may still join, or the map that it was written to.
struct Work {
    Pass pass;
    std::optional<std::size_t> map;
    bool shared = false; ///< It has several readers, so none may change it.
    // The clipping of a wide value, which takes effect when that is quantised or read back.
    float low = -INFINITY;
    float high = INFINITY;
};

class Scheduler {
public:
    Scheduler(const Graph& graph, const std::vector<Format>& formats)
        : m_graph(graph), m_formats(formats), m_readers(graph.values.size()) {
        for (const Node& node : graph.nodes)
            for (const ValueId input : node.inputs)
                ++m_readers[input];
        for (const ValueId output : graph.outputs)
            ++m_readers[output];
    }

    Schedule run() && {
        for (const ValueId input : m_graph.inputs)
            load(input);
        for (m_index = 0; m_index < m_graph.nodes.size(); ++m_index) {
            if (std::ranges::none_of(node().inputs, [this](ValueId input) { return m_work.contains(input); })) {
                m_result.hostNodes.push_back(m_index);
                load(node().output);
                continue;
            }
            const std::shared_ptr<Work> work = std::visit([this](const auto& op) { return add(op); }, node().op);
            work->shared = work->shared || m_readers[node().output] > 1;
            m_work[node().output] = work;
        }
        for (const ValueId output : m_graph.outputs) {
            if (!m_work.contains(output))
                continue;
            const Work& work = *m_work[output];
            m_result.outputs.push_back({output, stored(output), m_formats[output].fraction, work.pass.divisor,
                                        work.pass.lrn, work.low, work.high});
        }
        return std::move(m_result);
    }

private:
    using Result = std::shared_ptr<Work>;

    [[nodiscard]] const Node& node() const { return m_graph.nodes[m_index]; }
    [[nodiscard]] const Format& in(std::size_t input = 0) const { return m_formats[node().inputs[input]]; }
    [[nodiscard]] const Format& out() const { return m_formats[node().output]; }
    [[nodiscard]] const Result& workOf(std::size_t input = 0) const { return m_work.at(node().inputs[input]); }
    [[nodiscard]] const std::shared_ptr<const std::vector<float>>& constant(std::size_t input) const {
        return m_graph.values[node().inputs[input]].constant;
    }

    std::size_t addMap(const Extents& extents, bool wide = false) {
        m_result.maps.push_back({extents, wide});
        return m_result.maps.size() - 1;
    }

    void load(ValueId value) {
        const Format& format = m_formats[value];
        if (format.kind != Format::Byte)
            return;
        m_work[value] = std::make_shared<Work>(Work{.map = addMap(format.extents)});
        m_result.inputs.push_back({value, *m_work[value]->map, format.fraction});
    }

    std::size_t emit(Pass pass, std::size_t target, int channel = 0) {
        pass.target = target;
        pass.targetChannel = channel;
        m_result.passes.push_back(std::move(pass));
        return target;
    }

    std::size_t stored(ValueId value) {
        Work& work = *m_work.at(value);
        if (!work.map)
            work.map = emit(work.pass, addMap(m_formats[value].extents, m_formats[value].kind != Format::Byte));
        return *work.map;
    }

    /// A pass that only copies a map.
    [[nodiscard]] Result copying(std::size_t map) const {
        const Extents& extents = m_result.maps[map].extents;
        auto work = std::make_shared<Work>();
        Pass& pass = work->pass;
        pass.node = m_index;
        pass.source = map;
        pass.y = pass.poolY = straight(extents.height);
        pass.x = pass.poolX = straight(extents.width);
        pass.maps = pass.groups = extents.channels;
        return work;
    }

    Result reading(std::size_t input = 0) { return copying(stored(node().inputs[input])); }

    /// An input's own pass if this node may extend it, and else one that reads its map. No pass reads a wide map, so
    /// each reader of one computes it again.
    Result joining(std::size_t input = 0) {
        const Work& work = *workOf(input);
        if (in(input).kind == Format::Byte && (work.shared || work.map))
            return reading(input);
        return std::make_shared<Work>(Work{work.pass, {}, false, work.low, work.high});
    }

    /// A pass with this window over the node's input. Zeros that were put round that input become its padding.
    Result sliding(Slide y, Slide x) {
        const Work& before = *workOf();
        const Pass& padded = before.pass;
        const bool onlyPads = !before.shared && !before.map && !padded.weights && padded.y.taps == 1 &&
                              padded.x.taps == 1 && padded.y.stride == 1 && padded.x.stride == 1 && !padded.residual &&
                              !padded.lrn && padded.bias.empty() && padded.shift == 0 && padded.low <= -128 &&
                              padded.high >= 127 && isStraight(padded.poolY) && isStraight(padded.poolX);
        Result work = onlyPads ? copying(padded.source) : reading();
        Pass& pass = work->pass;
        y.inputs = pass.y.inputs;
        x.inputs = pass.x.inputs;
        y.pad += onlyPads ? padded.y.pad : 0;
        x.pad += onlyPads ? padded.x.pad : 0;
        pass.y = y;
        pass.x = x;
        pass.poolY = straight(y.outputs);
        pass.poolX = straight(x.outputs);
        return work;
    }

    Result sliding(const Window& window) {
        return sliding(slideOf(window, 1, in().extents.height, out().extents.height),
                       slideOf(window, 2, in().extents.width, out().extents.width));
    }

    [[nodiscard]] Window wholeMap() const {
        return {{1, in().extents.height, in().extents.width}, {1, 1, 1}, {1, 1, 1}};
    }

    /// Adds a constant to a sum that has `fraction` bits so far.
    void addBias(Pass& pass, int fraction, const std::vector<float>& values) const {
        const int finer = out().fraction - fraction;
        pass.sumShift += finer;
        pass.residualShift += finer;
        pass.bias.resize(pass.maps);
        for (std::size_t map = 0; map < pass.bias.size(); ++map)
            pass.bias[map] = (pass.bias[map] << finer) + int(std::ldexp(values[map % values.size()], out().fraction));
    }

    Result product(const Window& window, int groups) {
        Result work = sliding(window);
        Pass& pass = work->pass;
        pass.maps = out().extents.channels;
        pass.groups = groups;
        pass.weights = constant(1);
        pass.weightFraction = out().weightFraction;
        addBias(pass, in().fraction + pass.weightFraction, *constant(2));
        pass.reach = out().productReach;
        return work;
    }

    Result averaging(const Window& window) {
        Result work = sliding(window);
        work->pass.divisor = out().divisor;
        work->pass.reach = out().reach;
        return work;
    }

    /// A window that is too large for the pooling unit takes several passes: all but the last have a stride of 1.
    Result maximum(const Window& window) {
        Result work = joining();
        if (const Pass& pass = work->pass;
            pass.lrn || pass.divisor > 1 || !isStraight(pass.poolY) || !isStraight(pass.poolX))
            work = reading();
        std::array left{slideOf(window, 1, in().extents.height, out().extents.height),
                        slideOf(window, 2, in().extents.width, out().extents.width)};
        while (left[0].taps > PoolSize || left[1].taps > PoolSize) {
            for (Slide& rest : left) {
                const int taps = std::min<int>(rest.taps, PoolSize);
                const int outputs = (rest.outputs - 1) * rest.stride + rest.taps - taps + 1;
                (&rest == left.data() ? work->pass.poolY : work->pass.poolX) = {rest.inputs, outputs, taps,
                                                                                1,           1,       rest.pad};
                rest = {outputs, rest.outputs, rest.taps - taps + 1, rest.stride, 1, 0};
            }
            work = copying(
                emit(work->pass, addMap({in().extents.images, in().extents.channels, left[0].inputs, left[1].inputs})));
        }
        work->pass.poolY = left[0];
        work->pass.poolX = left[1];
        return work;
    }

    Result quantising(bool wraps) {
        const int fraction = fractionOf(constant(1)->front()).value();
        const int shift = in().fraction - fraction;
        if (in().kind == Format::Byte && shift == 0)
            return workOf();
        Result work = in().kind == Format::Byte ? reading() : joining();
        Pass& pass = work->pass;
        if (pass.lrn) {
            pass.lrnOutputFraction = fraction;
        } else if (pass.divisor > 1) {
            pass.sumShift = std::max(-shift, 0);
            pass.divisor <<= std::max(shift, 0);
        } else {
            pass.shift = std::max(shift, -8);
        }
        pass.low = roundedToByte(work->low, fraction);
        pass.high = roundedToByte(work->high, fraction);
        for (int map = 0; wraps && map < pass.maps; ++map)
            pass.wrappingBias.push_back(int((*constant(2))[map % constant(2)->size()]));
        return std::make_shared<Work>(Work{std::move(pass)});
    }

    Result clipping(const Activation& activation) {
        if (out().kind == Format::Byte) {
            Result work = joining();
            work->pass.low = std::max(work->pass.low, 0);
            work->pass.high = std::max(work->pass.high, 0);
            return work;
        }
        Result work = in().kind == Format::Byte ? reading() : joining();
        const bool relu = activation.function == FnRelu;
        for (float* bound : {&work->low, &work->high})
            *bound = clampTo<float>(*bound, relu ? 0 : activation.alpha, relu ? INFINITY : activation.beta);
        return work;
    }

    Result add(const Elementwise& op) {
        if (op.combine == CombineDequantise)
            return workOf();
        if (op.combine == TakeFirst)
            return clipping(op.activation);
        if (op.combine != CombineAdd)
            return quantising(op.combine == CombineQuantiseWrapping);
        if (const auto operand = biasedOperand(m_graph, node())) {
            Result work = joining(*operand);
            addBias(work->pass, in(*operand).fraction, *constant(1 - *operand));
            return work;
        }
        Result work = reading(0);
        work->pass.residual = stored(node().inputs[1]);
        work->pass.sumShift = out().fraction - in(0).fraction;
        work->pass.residualShift = out().fraction - in(1).fraction;
        return work;
    }

    Result add(const Conv& op) { return product(op.window, op.groups); }
    Result add(const Dense&) { return product(wholeMap(), 1); }
    Result add(const Pool& op) { return op.average ? averaging(op.window) : maximum(op.window); }
    Result add(const Reduce& op) { return op.fold == FoldMean ? averaging(wholeMap()) : maximum(wholeMap()); }
    Result add(const Reshape&) { return workOf(); }

    Result add(const Lrn& op) {
        Result work = reading();
        work->pass.lrn = op;
        work->pass.lrnInputFraction = in().fraction;
        return work;
    }

    Result add(const Gather& op) {
        const auto [top, left] = paddingOf(op, m_graph.values[node().inputs[0]].shape).value();
        return sliding({0, out().extents.height, 1, 1, 1, top}, {0, out().extents.width, 1, 1, 1, left});
    }

    Result add(const Concat&) {
        std::vector<Result> parts;
        for (std::size_t input = 0; input < node().inputs.size(); ++input)
            parts.push_back(joining(input));
        const std::size_t target = addMap(out().extents);
        for (int channel = 0; const Result& part : parts) {
            emit(part->pass, target, channel);
            channel += part->pass.maps;
        }
        return std::make_shared<Work>(Work{.map = target});
    }

    Result add(const auto&) {
        assert(false && "the survey objects to it");
        return {};
    }

    const Graph& m_graph;
    const std::vector<Format>& m_formats;
    std::vector<int> m_readers;
    std::map<ValueId, Result> m_work;
    std::size_t m_index = 0;
    Schedule m_result;
};

} // namespace

Schedule schedule(const Graph& stage, const std::vector<Format>& formats) {
    return Scheduler(stage, formats).run();
}

float normalised(const Lrn& lrn, int x, int squares, int fraction) {
    const double sum = std::ldexp(squares, -2 * fraction);
    return float(std::ldexp(x, -fraction) / std::pow(lrn.bias + lrn.alpha * sum / lrn.size, double(lrn.beta)));
}

} // namespace lamina::fpga
