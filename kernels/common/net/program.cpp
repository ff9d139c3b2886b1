#include "kernels/common/net/program.h"

#include "kernels/api/error.h"
#include "kernels/common/net/attention_steps.h"
#include "kernels/common/net/indexed_steps.h"
#include "kernels/common/net/shape_steps.h"
#include "kernels/common/net/step_fusion.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

namespace lamina::net {
namespace {

/// Filters with zero channels added up to `channels`, and those moved last if asked.
std::vector<float> arrangeFilters(const Value& filters, std::int64_t channels, bool last) {
    const std::int64_t taps = elementCount(filters.shape, 2);
    std::vector<float> result(filters.shape[0] * channels * taps);
    const float* next = filters.constant->data();
    for (std::int64_t k = 0; k < filters.shape[0]; ++k)
        for (std::int64_t c = 0; c < filters.shape[1]; ++c)
            for (std::int64_t tap = 0; tap < taps; ++tap)
                result[k * channels * taps + (last ? tap * channels + c : c * taps + tap)] = *next++;
    return result;
}

constexpr Window point{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}};

class Planner : ProgramBuilder {
public:
    using ProgramBuilder::ProgramBuilder;

    Program run() && {
        for (const ValueId input : m_graph.inputs) {
            m_views[input] = {allocate(shape(input), rowMajor(shape(input).size()), hostStorage(input))};
            m_program.inputs.push_back(m_views[input][0].buffer);
        }
        for (; m_node < m_graph.nodes.size(); ++m_node) {
            const ValueId output = node().output;
            m_views[output] = {std::visit([this](const auto& op) { return plan(op); }, node().op)};
            if (holdsIntegers(output)) // Some steps give whole numbers in floating point.
                m_views[output] = {arranged(output, view(output).order, Storage::Int64)};
            if (isOutput(output))
                static_cast<void>(asOnHost(output));
        }
        for (const ValueId output : m_graph.outputs)
            m_program.outputs.push_back(asOnHost(output).buffer);
        return std::move(m_program);
    }

private:
    [[nodiscard]] Storage hostStorage(ValueId value) const {
        return holdsIntegers(value) ? Storage::Int64 : Storage::Float32;
    }

    View asOnHost(ValueId value) { return arranged(value, rowMajor(shape(value).size()), hostStorage(value)); }

    [[nodiscard]] bool isExact() const { return m_graph.values[node().output].single; }
    [[nodiscard]] Storage productStorage() const { return isExact() ? Storage::Float32 : m_options.storage; }

    BufferId weights(std::size_t input) {
        return constantBuffer(m_graph.values[node().inputs[input]].constant, productStorage());
    }

    BufferId matrix(std::size_t input) {
        const ValueId value = node().inputs[input];
        return arranged(value, rowMajor(shape(value).size()), productStorage()).buffer;
    }

    View emitProduct(const StepKind& kind, std::vector<BufferId> inputs, Order order) {
        View output = allocate(outputShape(), std::move(order), productStorage());
        emit(kind, std::move(inputs), output, output.count());
        m_program.steps.back().exact = isExact();
        return output;
    }

    [[nodiscard]] Geometry geometry(const View& x, const Window& window, bool last) const {
        const auto in = spatialExtents(x.shape);
        const auto out = spatialExtents(outputShape());
        return {int(x.shape[0]),
                int(x.shape[1]),
                int(outputShape()[1]),
                {in[0], in[1], in[2]},
                {out[0], out[1], out[2]},
                last,
                window};
    }

    View withZeroChannels(const View& x, std::int64_t channels, const Order& order) {
        Gather op;
        for (const std::int64_t extent : x.shape) {
            std::vector<int>& whole = op.indices.emplace_back(extent);
            std::iota(whole.begin(), whole.end(), 0);
        }
        op.indices[1].resize(channels, -1);
        Shape padded = x.shape;
        padded[1] = channels;
        return copyGathered(*this, x, op, allocate(padded, order, m_options.storage));
    }

    [[nodiscard]] bool isLatestProduct(BufferId buffer) const {
        return !m_program.steps.empty() && m_program.steps.back().output == buffer &&
               std::holds_alternative<DenseStep>(m_program.steps.back().kind);
    }

    View plan(const Elementwise& op) {
        const auto wide = [this](ValueId value) { return holdsIntegers(value); };
        const bool hasIntegers = op.onIntegers || wide(node().output) || std::ranges::any_of(node().inputs, wide);
        std::vector<View> sources;
        std::vector<BufferId> buffers;
        std::optional<Order> order;
        for (const ValueId input : node().inputs) {
            buffers.push_back(sources.emplace_back(hasIntegers ? elements(input) : strided(input)).buffer);
            // Tokens that were once transposed would otherwise stay so, and be copied for each dense layer.
            const Order& own = sources.back().order;
            const bool leads = !order || (isLatestProduct(buffers.back()) && (own.size() != 3 || own.back() == 2));
            if (leads && shape(input) == outputShape() && !m_graph.values[input].constant)
                order = sources.back().order;
        }
        const bool toBytes = m_options.bytes && quantisesToBytes(op) && !hasIntegers;
        std::optional<View> home = toBytes || hasIntegers ? std::nullopt : homeOf(node().output);
        View output = home ? std::move(*home) : allocateTyped(order.value_or(rowMajor(outputShape().size())));
        if (toBytes)
            m_program.buffers[output.buffer].storage = Storage::UInt8;
        // A transposition is quicker by itself, in tiles.
        for (std::size_t k = 0; k < sources.size() && sources.size() > 1 && !hasIntegers; ++k)
            if (sources[k].shape == output.shape && !sources[k].liesIn(output.order) && output.count() >= 1 << 16 &&
                sources[k].significant(sources[k].order).back() != output.significant(output.order).back() &&
                !m_graph.values[node().inputs[k]].constant)
                buffers[k] = (sources[k] = arranged(node().inputs[k], output.order)).buffer;
        MapStep step = mapOnto(output, output.shape, sources);
        step.combine = op.combine;
        step.activation = op.activation;
        if (!hasIntegers) {
            emit(step, buffers, output, output.count());
            std::ranges::transform(sources, m_program.steps.back().inOffsets.begin(), &View::offset);
            return output;
        }
        const IntegerType result = integerTypeOf(m_graph.values[node().output].type);
        return emit(IntegerMapStep{step, op.onIntegers, readsUnsigned(), result}, buffers, output, output.count());
    }

    void fill(const View& output, float value) {
        const View scalar{constantBuffer(std::make_shared<std::vector<float>>(1, value), Storage::Float32)};
        emit(mapOnto(output, output.shape, {scalar}), {scalar.buffer}, output, output.count());
    }

    /// A copy of `x` with the geometry's padding written out, which the geometry then loses.
    View withBorder(const View& x, float border, Geometry& g) {
        Shape padded = x.shape;
        for (std::size_t axis = 2; axis < padded.size(); ++axis) {
            const std::size_t a = axis + 3 - padded.size();
            padded[axis] = g.inExtent[a] += g.window.padBefore[a] + std::exchange(g.window.padAfter[a], 0);
        }
        if (padded == x.shape)
            return x;
        const View output = allocate(padded, x.order, storageOf(x));
        fill(output, border);
        MapStep copy = mapOnto(output, x.shape, {x});
        for (std::size_t axis = 2; axis < padded.size(); ++axis)
            copy.outOffset +=
                std::exchange(g.window.padBefore[axis + 3 - padded.size()], 0) * int(output.strides()[axis]);
        return emit(copy, {x.buffer}, output, x.count());
    }

    View integerProduct(const Integers& integers, Activation activation, const Geometry& geometry, const Order& order) {
        const std::vector<ValueId>& inputs = node().inputs;
        ConvStep step{geometry,
                      1,
                      m_options.filtersChannelsLast,
                      inputs.size() > 3,
                      activation,
                      true,
                      integers.zeroPoint,
                      integers.outputScale,
                      integers.outputZeroPoint,
                      integers.residualScale,
                      integers.residualZeroPoint};
        step.sumScale = integers.sumScale;
        step.sumZeroPoint = integers.sumZeroPoint;
        const Value& stored = m_graph.values[inputs[1]];
        const auto filters = std::make_shared<std::vector<float>>(
            arrangeFilters(stored, stored.shape[1], m_options.filtersChannelsLast));
        const auto terms = std::make_shared<std::vector<float>>(*m_graph.values[inputs[2]].constant);
        View x = arranged(inputs[0], order, Storage::UInt8);
        if (m_options.foldZeroPoints && step.zeroPoint != 0) {
            if (std::holds_alternative<Conv>(node().op))
                x = withBorder(x, float(step.zeroPoint), step.geometry);
            const std::int64_t depth = elementCount(stored.shape, 1);
            for (std::int64_t k = 0; k < stored.shape[0]; ++k)
                (*terms)[k] -=
                    float(std::reduce(filters->begin() + k * depth, filters->begin() + (k + 1) * depth, 0.0) *
                          step.zeroPoint * integers.scales[k]);
            step.zeroPoint = 0;
        }
        terms->insert(terms->end(), integers.scales.begin(), integers.scales.end());
        std::vector buffers{x.buffer, constantBuffer(filters, Storage::Int8), constantBuffer(terms, Storage::Float32)};
        const auto storageFor = [](float scale) { return scale == 0 ? Storage::Float32 : Storage::UInt8; };
        if (step.hasResidual)
            buffers.push_back(arranged(inputs[3], order, storageFor(step.residualScale)).buffer);
        const View output = allocate(outputShape(), order, storageFor(step.outputScale));
        return emit(step, buffers, output, output.count());
    }

    /// A convolution's input, which has runs only if they are its cells.
    View cellsOf(ValueId value, const Order& order) {
        View x = lazyView(value);
        const int multiple = 32 / bytesOf(productStorage());
        const bool pitched = m_options.pitches && x.runs && x.runs->isRegular() && x.liesIn(order) &&
                             x.runs->length == x.shape[1] && x.runs->pitch % multiple == 0 &&
                             x.offset() % multiple == 0 && storageOf(x) == productStorage();
        return pitched ? x : arranged(value, order, productStorage());
    }

    [[nodiscard]] bool takesPatches(const Conv& op) const {
        const Window& w = op.window;
        const Shape& input = shape(node().inputs[0]);
        return m_options.unfoldsPatches && op.groups == 1 && !isExact() && input.size() == 4 && input[1] < 8 &&
               w.size[2] >= 8 && std::ranges::equal(w.size, w.stride) &&
               std::ranges::equal(w.dilation, point.dilation) && std::ranges::equal(w.padBefore, point.padBefore) &&
               std::ranges::equal(w.padAfter, point.padAfter);
    }

    /// A cell for each window, which holds it channel by channel, and then zeros up to a multiple of eight.
    View patchesOf(ValueId value, const Window& w) {
        const View x = numbers(value);
        const Shape& cells = outputShape();
        const int area = w.size[1] * w.size[2];
        const int depth = (int(x.shape[1]) * area + 7) / 8 * 8;
        const View output = allocate({cells[0], depth, cells[2], cells[3]}, channelsLast(4), productStorage());
        if (depth != x.shape[1] * area)
            fill(output, 0);
        const Shape from = x.strides();
        const Shape to = output.strides();
        const MapStep step{
            .rank = 6,
            .extent = {int(cells[0]), int(cells[2]), int(cells[3]), int(x.shape[1]), w.size[1], w.size[2]},
            .inStride = {{int(from[0]), int(from[2]) * w.size[1], int(from[3]) * w.size[2], int(from[1]), int(from[2]),
                          int(from[3])}},
            .outStride = {int(to[0]), int(to[2]), depth, area, w.size[2], 1},
            .inputCount = 1};
        return emit(step, {x.buffer}, output, output.count() / depth * int(x.shape[1]) * area);
    }

    View plan(const Conv& op) {
        const std::vector<ValueId>& inputs = node().inputs;
        const Order order = (m_options.channelsLast ? channelsLast : rowMajor)(outputShape().size());
        if (op.integers)
            return integerProduct(*op.integers, op.activation,
                                  geometry(lazyView(inputs[0]), op.window, m_options.channelsLast), order);
        const Value& stored = m_graph.values[inputs[1]];
        const bool unfolds = takesPatches(op);
        const std::int64_t given = shape(inputs[0])[1];
        const bool aligns = m_options.alignChannels && op.groups == 1 && !isExact() && !unfolds;
        const std::int64_t multiple = !aligns ? 1 : given <= 4 ? 4 : 8;
        const std::int64_t channels = (given + multiple - 1) / multiple * multiple;
        const View x = unfolds             ? patchesOf(inputs[0], op.window)
                       : channels == given ? cellsOf(inputs[0], order)
                                           : withZeroChannels(numbers(inputs[0]), channels, order);
        auto filters = stored.constant;
        if (unfolds) {
            const Value flat{{stored.shape[0], elementCount(stored.shape, 1)}, stored.constant};
            filters = std::make_shared<std::vector<float>>(arrangeFilters(flat, x.shape[1], false));
        } else if (channels != given || (m_options.filtersChannelsLast && elementCount(stored.shape, 2) > 1)) {
            filters = std::make_shared<std::vector<float>>(
                arrangeFilters(stored, channels / op.groups, m_options.filtersChannelsLast));
        }
        std::vector buffers{x.buffer, constantBuffer(filters, productStorage()), weights(2)};
        if (inputs.size() > 3)
            buffers.push_back(arranged(inputs[3], order, productStorage()).buffer);
        ConvStep step{geometry(x, unfolds ? point : op.window, m_options.channelsLast), op.groups,
                      m_options.filtersChannelsLast, inputs.size() > 3, op.activation};
        const std::optional<View> home = homeOf(node().output);
        step.inPitch = x.runs ? x.runs->pitch : 0;
        step.outPitch = home && home->runs ? home->runs->pitch : 0;
        View output = home ? emit(step, buffers, *home, home->count()) : emitProduct(step, buffers, order);
        m_program.steps.back().inOffsets[0] = x.offset();
        return output;
    }

    View plan(const Dense& op) {
        const int units = static_cast<int>(outputShape().back());
        const int rows = static_cast<int>(elementCount(outputShape()) / units);
        const int depth = static_cast<int>(shape(node().inputs[0]).back());
        if (op.integers)
            return integerProduct(*op.integers, op.activation,
                                  {1, depth, units, {1, 1, rows}, {1, 1, rows}, true, point},
                                  rowMajor(outputShape().size()));
        // Rows do not affect each other, so they may be in any order. The output's are then in the same.
        const DenseStep step{rows, depth, units, op.activation};
        const View x = lazyView(node().inputs[0]);
        Order order = x.order;
        std::erase(order, order.size() - 1);
        order.push_back(order.size());
        if (!x.liesIn(order) || isOutput(node().output))
            order = rowMajor(order.size());
        const bool postpones = m_options.listsRows && x.runs && x.liesIn(order) && storageOf(x) == productStorage() &&
                               (units <= depth || leadsToAttention(*this, node().output)) &&
                               x.runs->permuteRows(depth, m_program.buffers[x.buffer].count);
        const BufferId input = postpones ? x.buffer : arranged(node().inputs[0], order, productStorage()).buffer;
        View output = emitProduct(step, {input, weights(1), weights(2)}, order);
        if (!postpones)
            return output;
        std::vector<int> starts(rows);
        for (int row = 0; row < rows; ++row)
            starts[row] = x.placeOf(row * depth) / depth * units;
        return withRuns(output, Runs::simplest(units, std::move(starts)));
    }

    View plan(const MatMul&) {
        const Shape& left = shape(node().inputs[0]);
        return emitProduct(MatMulStep{int(left[0]), int(left[1]), int(left[2]), int(outputShape()[2])},
                           {matrix(0), matrix(1)}, rowMajor(3));
    }

    View plan(const Pool& op) {
        const auto isOne = [](int number) { return number == 1; };
        if (std::ranges::all_of(op.window.size, isOne) && std::ranges::all_of(op.window.stride, isOne) &&
            shape(node().inputs[0]) == outputShape() && !isOutput(node().output))
            return lazyView(node().inputs[0]);
        const Order order = (m_options.channelsLast ? channelsLast : rowMajor)(outputShape().size());
        const ValueId input = node().inputs[0];
        const bool inBytes = !op.average && storageOf(lazyView(input)) == Storage::UInt8;
        const View x = inBytes ? arranged(input, order, Storage::UInt8) : numbers(input, order);
        const View output = inBytes ? allocate(outputShape(), order, Storage::UInt8) : allocateOutput(order);
        return emit(PoolStep{geometry(x, op.window, m_options.channelsLast), op.average, op.countPadding}, {x.buffer},
                    output, output.count());
    }

    View plan(const Reduce& op) {
        if (holdsIntegers(node().inputs[0]))
            return reduceIntegers(*this, op);
        const auto [x, length, inner] = runsAlong(op.first, op.last);
        const bool index = op.fold == FoldArgMax || op.fold == FoldArgMaxLast;
        const View output = index ? allocate(outputShape(), x.order, Storage::Float32) : allocateOutput(x.order);
        return emit(ReduceStep{length, inner, op.fold}, {x.buffer}, output, output.count());
    }

    /// Groups of channels that lie last are normalised where they are.
    std::optional<View> normaliseGroups(const Normalise& op) {
        const View lazy = lazyView(node().inputs[0]);
        if (!m_options.spans || op.norm != NormStandard || node().inputs.size() > 1 || op.first != 2 ||
            op.last != lazy.shape.size() || op.last < 4)
            return {};
        Order order = rowMajor(op.last);
        std::rotate(order.begin() + 1, order.begin() + 3, order.end());
        const std::int64_t channels = lazy.shape[1] * lazy.shape[2];
        if (!lazy.liesIn(order) || lazy.shape[1] == 1 || channels % 8 != 0 || channels > 2048)
            return {};
        const NormaliseStep step{
            int(elementCount(lazy.shape, 3)), int(lazy.shape[1]), op.norm, op.epsilon, false, int(lazy.shape[2])};
        const BufferId x = numbers(node().inputs[0], order).buffer;
        return emit(step, {x}, allocateOutput(order), int(elementCount(lazy.shape, 0, 2)));
    }

    View plan(const Normalise& op) {
        if (std::optional<View> output = normaliseGroups(op))
            return std::move(*output);
        const auto [x, length, inner] = runsAlong(op.first, op.last);
        std::vector buffers{x.buffer};
        for (std::size_t input = 1; input < node().inputs.size(); ++input)
            buffers.push_back(view(node().inputs[input]).buffer);
        const NormaliseStep step{length, inner, op.norm, op.epsilon, buffers.size() > 1};
        return emit(step, buffers, allocateOutput(x.order), x.count() / length);
    }

    View plan(const Lrn& op) {
        const auto [x, length, inner] = runsAlong(1, 2);
        return emit(LrnStep{length, inner, op.size, op.alpha, op.beta, op.bias}, {x.buffer}, allocateOutput(x.order),
                    x.count());
    }

    /// Whether a value only grows, by interpolation, until it leaves the stage.
    [[nodiscard]] bool growsIntoOutput(ValueId value) const {
        const std::vector<const Node*>& readers = readersOf(value);
        return isOutput(value) || (readers.size() == 1 &&
                                   (std::holds_alternative<Interpolate>(readers[0]->op) ||
                                    std::holds_alternative<Reshape>(readers[0]->op)) &&
                                   elementCount(shape(readers[0]->output)) >= elementCount(shape(value)) &&
                                   growsIntoOutput(readers[0]->output));
    }

    View plan(const Interpolate& op) {
        if (const ValueId input = node().inputs[0]; growsIntoOutput(input)) {
            const View small = numbers(input, rowMajor(shape(input).size()));
            m_views[input].insert(m_views[input].begin(), small);
        }
        const auto [x, length, inner] = runsAlong(op.axis, op.axis + 1);
        const BufferId shares = constantBuffer(std::make_shared<std::vector<float>>(op.weights), Storage::Float32);
        const View output = allocateOutput(x.order);
        return emit(InterpolateStep{length, int(output.shape[op.axis]), inner, op.taps}, {x.buffer, shares}, output,
                    output.count(), op.indices);
    }

    View plan(const Foreign&) { throw InputError("A layer that only ONNX Runtime runs was given to another device."); }
    View plan(const auto& op) { return planStep(*this, op); }
};

} // namespace

Program planProgram(const Graph& graph, const LayoutOptions& options) {
    return fuseSteps(Planner(graph, options).run());
}

std::vector<Lease> leasesOf(const Program& program) {
    std::vector<Lease> leases;
    for (const Buffer& buffer : program.buffers)
        leases.push_back({buffer.constant ? 0 : buffer.bytes(), program.steps.size(), 0});
    const auto touch = [&](BufferId buffer, std::size_t step) {
        leases[buffer].firstStep = std::min(leases[buffer].firstStep, step);
        leases[buffer].lastStep = std::max(leases[buffer].lastStep, step);
    };
    for (std::size_t step = 0; step < program.steps.size(); ++step) {
        touch(program.steps[step].output, step);
        for (const BufferId input : program.steps[step].inputs)
            touch(input, step);
    }
    for (const BufferId input : program.inputs)
        leases[input] = {leases[input].bytes, 0, program.steps.size()};
    for (const BufferId output : program.outputs)
        touch(output, program.steps.size());
    return leases;
}

MapStep flatMap(int count, Activation activation) {
    return {
        .rank = 1, .extent = {count}, .inStride = {{1}}, .outStride = {1}, .inputCount = 1, .activation = activation};
}

} // namespace lamina::net
