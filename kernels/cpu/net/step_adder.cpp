#include "kernels/cpu/net/step_adder.h"

#include "kernels/cpu/net/library_steps.h"

#include <algorithm>

namespace lamina::cpu {
namespace {

using namespace net;

/// Of a convolution or a pool. A dense layer is a row of cells under a 1 × 1 window.
PitchedGeometry geometryOf(const Step& step) {
    if (const auto* dense = std::get_if<DenseStep>(&step.kind)) {
        const Window point{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}};
        return {{1, dense->depth, dense->units, {1, 1, dense->rows}, {1, 1, dense->rows}, true, point}, dense->depth};
    }
    const auto* conv = std::get_if<ConvStep>(&step.kind);
    const Geometry& g = conv ? conv->geometry : std::get<PoolStep>(step.kind).geometry;
    return {g, conv && conv->inPitch != 0 ? conv->inPitch : g.inChannels};
}

Activation activationOf(const Step& step) {
    return std::visit(
        [](const auto& kind) -> Activation {
            if constexpr (requires { kind.activation; })
                return kind.activation;
            return {};
        },
        step.kind);
}

} // namespace

StepAdder::StepAdder(Sequence& sequence, bool mayUseBf16)
    : m_sequence(sequence), m_program(sequence.program()), m_mayUseBf16(mayUseBf16),
      m_readers(m_program.buffers.size()) {
    for (std::size_t step = 0; step < m_program.steps.size(); ++step)
        for (const BufferId input : m_program.steps[step].inputs)
            m_readers[input].push_back(step);
    for (const BufferId output : m_program.outputs)
        m_readers[output].push_back(m_program.steps.size());
}

bool StepAdder::feedsOnly(std::size_t step, std::size_t reader) const {
    const BufferId output = m_program.steps[step].output;
    return reader < m_program.steps.size() && m_readers[output] == std::vector{reader} &&
           m_program.steps[reader].inputs[0] == output && m_program.steps[reader].inOffsets[0] == 0 &&
           m_program.buffers[output].count == m_program.steps[step].items;
}

std::span<const float> StepAdder::filtersOf(const Step& step) const {
    return step.inputs.size() > 1 ? m_sequence.valuesOf(step.inputs[1]) : std::span<const float>();
}

/// Its bias and activation.
Destination StepAdder::ending(const Step& step) {
    Destination to;
    if (step.inputs.size() > 2) {
        const std::vector<float>& bias = m_sequence.valuesOf(step.inputs[2]);
        float* padded = m_sequence.store().allocate(bias.size());
        std::ranges::copy(bias, padded);
        to.bias = padded;
    }
    const Activation activation = activationOf(step);
    if (activation.function == FnRelu || activation.function == FnClip)
        to.low = activation.function == FnRelu ? 0 : activation.alpha;
    if (activation.function == FnClip)
        to.high = activation.beta;
    else if (activation.function != FnRelu)
        to.activation = activation;
    return to;
}

std::optional<std::size_t> StepAdder::copierOf(std::size_t index) const {
    const Step& step = m_program.steps[index];
    const std::vector<std::size_t>& readers = m_readers[step.output];
    if (readers.empty() || !feedsOnly(index, readers[0]) ||
        !(std::holds_alternative<ConvStep>(step.kind) || std::holds_alternative<PoolStep>(step.kind)))
        return {};
    const Step& reader = m_program.steps[readers[0]];
    const auto* copy = std::get_if<MapStep>(&reader.kind);
    const int channels = geometryOf(step).outChannels;
    const bool copiesCells = copy && copy->combine == TakeFirst && copy->activation.function == FnIdentity &&
                             copy->rank == 2 && copy->extent[1] == channels && copy->inStride[0][0] == channels &&
                             copy->inStride[0][1] == 1 && copy->outStride[1] == 1 && reader.items == step.items;
    return copiesCells && !m_sequence.holdsBytes(reader.output) ? std::optional(readers[0]) : std::nullopt;
}

/// A result goes straight into its concatenation, or else may replace its residual.
StepAdder::Target StepAdder::targetOf(std::size_t index, bool mayOverwrite) {
    const Step& step = m_program.steps[index];
    const int channels = geometryOf(step).outChannels;
    Target target{ending(step)};
    target.to.pitch = target.to.residualPitch = channels;
    if (step.inputs.size() > 3)
        target.residual = m_sequence.readPlain(step.inputs[3]);
    if (const auto reader = copierOf(index)) {
        const auto& copy = std::get<MapStep>(m_program.steps[*reader].kind);
        m_copiesSaved.insert(*reader);
        target.out = m_sequence.writePlain(m_program.steps[*reader].output);
        target.offset = m_program.steps[*reader].outOffset + copy.outOffset;
        target.to.pitch = copy.outStride[0];
        return target;
    }
    if (const auto* conv = std::get_if<ConvStep>(&step.kind); conv && conv->outPitch != 0) {
        target.to.pitch = conv->outPitch;
        target.offset = step.outOffset;
    } else if (target.residual && mayOverwrite && m_sequence.isSpent(step.inputs[3])) {
        m_sequence.inherit(step.output, step.inputs[3]);
    }
    target.out = m_sequence.writePlain(step.output);
    return target;
}

void StepAdder::addOwn(const Step& first, const Target& target, const auto& kernel) {
    const Sequence::BlockId x = m_sequence.readPlain(first.inputs[0]);
    const auto action = [&sequence = m_sequence, x, offset = first.inOffsets[0], target, kernel] {
        Destination to = target.to;
        to.out = sequence.address(target.out) + target.offset;
        to.residual = target.residual ? sequence.address(*target.residual) : nullptr;
        kernel->run(sequence.address(x) + offset, to, sequence.scratch());
    };
    m_sequence.add({x, target.out, target.residual.value_or(x)}, action, kernel->scratchFloats());
}

void StepAdder::addPlain(std::size_t index) {
    const Step& step = m_program.steps[index];
    std::vector<Sequence::BlockId> inputs;
    for (const BufferId input : step.inputs)
        inputs.push_back(m_sequence.readPlain(input));
    m_sequence.add(step, inputs, m_sequence.writePlain(step.output));
}

bool StepAdder::add(std::size_t index, const Method& method) {
    const Step& step = m_program.steps[index];
    m_sequence.enter(index);
    if (m_copiesSaved.contains(index))
        return true;
    if (method.kernel == Method::Library)
        return addLibraryStep(m_sequence, step, method.inBf16);
    if (method.kernel == Method::Plain) {
        addPlain(index);
        return true;
    }
    std::shared_ptr<const Convolution> kernel;
    if (method.kernel == Method::Dense)
        kernel = std::make_shared<FewRows>(geometryOf(step), m_program.buffers[step.inputs[1]].constant);
    else if (method.kernel == Method::Direct)
        kernel =
            std::make_shared<DirectConvolution>(geometryOf(step), filtersOf(step), m_sequence.store(), method.inBf16);
    else if (method.kernel == Method::Winograd)
        kernel = std::make_shared<WinogradConvolution>(geometryOf(step), filtersOf(step), method.blocking,
                                                       m_sequence.store());
    else
        kernel = std::make_shared<RowWindow>(geometryOf(step), filtersOf(step), m_sequence.store());
    addOwn(step, targetOf(index, true), kernel);
    return true;
}

std::size_t StepAdder::bandLength(std::size_t first) const {
    const auto offers = [&](std::size_t index, Method::Kernel kernel) {
        const Step& step = m_program.steps[index];
        const std::vector<Method> methods = methodsOf(step);
        const auto* conv = std::get_if<ConvStep>(&step.kind);
        return !std::holds_alternative<DenseStep>(step.kind) &&
               (!conv || (kernel == Method::Direct ? conv->groups == 1 : conv->groups > 1 && !conv->hasResidual)) &&
               std::ranges::find(methods, kernel, &Method::kernel) != methods.end();
    };
    // A reshape between two steps leaves them one buffer, but not one shape.
    const auto leadsOn = [&](std::size_t index) {
        const PitchedGeometry a = geometryOf(m_program.steps[index]);
        const PitchedGeometry b = geometryOf(m_program.steps[index + 1]);
        return a.outChannels == b.inChannels && b.inPitch == b.inChannels && a.batch == b.batch &&
               std::ranges::equal(a.outExtent, b.inExtent);
    };
    const auto isWindow = [&](std::size_t index) {
        return offers(index, Method::Depthwise) || offers(index, Method::Maximum);
    };
    const bool hasHead = feedsOnly(first, first + 1) && offers(first, Method::Direct) &&
                         m_program.steps[first].inputs.size() == 3 && isWindow(first + 1) && leadsOn(first);
    const std::size_t window = hasHead ? first + 1 : first;
    const bool hasTail = feedsOnly(window, window + 1) && isWindow(window) && offers(window + 1, Method::Direct) &&
                         isPointwise(geometryOf(m_program.steps[window + 1])) && leadsOn(window);
    return hasHead || hasTail ? 1 + hasHead + hasTail : 0;
}

std::shared_ptr<const Bands> StepAdder::addBands(std::size_t first, std::size_t count) {
    const auto steps = std::span(m_program.steps).subspan(first, count);
    const auto direct = [&](const Step& step) {
        return std::optional(DirectConvolution(geometryOf(step), filtersOf(step), m_sequence.store()));
    };
    const std::size_t heads =
        count == 3 || std::holds_alternative<PoolStep>(steps[1].kind) || !isPointwise(geometryOf(steps[1])) ? 1 : 0;
    const Step& window = steps[heads];
    const auto bands = std::make_shared<Bands>(heads ? direct(steps[0]) : std::nullopt, ending(steps[0]),
                                               RowWindow(geometryOf(window), filtersOf(window), m_sequence.store()),
                                               ending(window), heads + 1 < count ? direct(steps.back()) : std::nullopt);
    m_sequence.enter(first + count - 1);
    addOwn(steps[0], targetOf(first + count - 1, false), bands);
    return bands;
}

} // namespace lamina::cpu
