#include "kernels/cuda/net/step_groups.h"

#include "kernels/cuda/net/epilogue.h"
#include "kernels/cuda/net/first_layer/first_layer.h"
#include "kernels/cuda/net/hopper/excitation.h"
#include "kernels/cuda/net/own_kernels.h"

#include <algorithm>
#include <cmath>

namespace lamina::cuda {
namespace {

using namespace net;

Layer layerAt(const Program& program, const StageMemory& memory, std::size_t slot, std::size_t index, const Gpu& gpu) {
    const Step& step = program.steps[index];
    return {asConvolution(step.kind).value(), memory.bind(program, slot, index), gpu,
            program.buffers[step.inputs[1]].constant};
}

class GroupFinder {
public:
    GroupFinder(const Program& program, const Gpu& gpu)
        : m_program(program), m_gpu(gpu), m_reads(program.buffers.size()) {
        for (const Step& step : program.steps)
            for (const BufferId input : step.inputs)
                ++m_reads[input];
        for (const BufferId output : program.outputs)
            ++m_reads[output];
    }

    [[nodiscard]] std::optional<StepGroup> excitationAt(std::size_t first) const {
        const auto* mean = kindAt<ReduceStep>(first);
        if (!mean || mean->fold != FoldMean || !feedsPointwise(first))
            return {};
        const std::size_t padding = kindAt<GatherStep>(first + 2) ? 1 : 0;
        const std::size_t widening = first + 2 + padding;
        const auto* scaling = kindAt<MapStep>(widening + 1);
        if (!scaling || scaling->combine != CombineMul || !feedsPointwise(widening - 1) ||
            (padding && (!feedsNext(first + 1, 0) || at(first + 2).node != at(widening).node)))
            return {};
        const Step& map = at(widening + 1);
        const std::size_t gate = feedsNext(widening, 0) ? 0 : 1;
        const int images = at(first).items / mean->inner;
        if (!feedsNext(widening, gate) || map.inputs[1 - gate] != at(first).inputs[0] || map.writesPart ||
            map.inOffsets != std::array<int, 4>{} || map.items != at(first).items * mean->length ||
            at(widening).items != at(first).items || !scalesChannels(*scaling, gate, *mean) ||
            storageOf(map.output) != storageOf(map.inputs[0]) || storageOf(map.output) != storageOf(map.inputs[1]))
            return {};
        for (const std::size_t index : {first + 1, widening})
            if (const ConvStep conv = asConvolution(at(index).kind).value();
                conv.hasResidual || at(index).items != images * conv.geometry.outChannels)
                return {};
        StepGroup group{.node = at(first + 1).node, .inputs = at(first).inputs};
        for (std::size_t index = first; index <= widening + 1; ++index)
            group.steps.push_back(index);
        group.candidates = [&program = m_program, gpu = m_gpu, first, widening, cells = mean->length,
                            activation = scaling->activation](const StageMemory& memory, std::size_t slot) {
            return excitationCandidates(
                {layerAt(program, memory, slot, first + 1, gpu), layerAt(program, memory, slot, widening, gpu), cells,
                 activation, memory.bind(program, slot, first).in[0], memory.bind(program, slot, widening + 1).out});
        };
        return group;
    }

    [[nodiscard]] std::optional<StepGroup> transformedProductAt(std::size_t first) const {
        if (!feedsPointwise(first) || storageOf(at(first).output) != Storage::Float16 ||
            storageOf(at(first).inputs[0]) != Storage::Float16)
            return {};
        const int depth = asConvolution(at(first + 1).kind).value().geometry.inChannels;
        const auto* norm = kindAt<NormaliseStep>(first);
        const auto* map = kindAt<MapStep>(first);
        InputTransform transform;
        if (norm && (norm->norm == NormStandard || norm->norm == NormRootMeanSquare) && norm->inner == 1 &&
            norm->length == depth) {
            transform = {.standardises = true, .centres = norm->norm == NormStandard, .epsilon = norm->epsilon};
        } else if (const auto clamp = map ? fusedActivationOf(map->activation) : std::nullopt;
                   clamp && clamp->slope == 1 && clamp->gate == FnIdentity && scalesByConstants(first, *map, depth)) {
            transform = {.low = clamp->low, .high = clamp->high};
        } else {
            return {};
        }
        StepGroup group{{first, first + 1}, at(first + 1).node, at(first + 1).inputs, map != nullptr};
        group.inputs[0] = at(first).inputs[0];
        group.candidates = [&program = m_program, gpu = m_gpu, first, transform,
                            pitch = map && map->rank > 1 ? map->inStride[0][0] : 0](const StageMemory& memory,
                                                                                    std::size_t slot) {
            const Binding before = memory.bind(program, slot, first);
            Layer layer = layerAt(program, memory, slot, first + 1, gpu);
            layer.io.in[0] = before.in[0];
            layer.step.inPitch = pitch;
            InputTransform bound = transform;
            bound.scales = static_cast<const float*>(before.in[1].data);
            bound.shifts = static_cast<const float*>(before.in[2].data);
            return hopperCandidates(layer, bound);
        };
        return group;
    }

private:
    [[nodiscard]] const Step& at(std::size_t index) const { return m_program.steps[index]; }
    [[nodiscard]] Storage storageOf(BufferId id) const { return m_program.buffers[id].storage; }

    template <class Kind> [[nodiscard]] const Kind* kindAt(std::size_t index) const {
        return index < m_program.steps.size() ? std::get_if<Kind>(&at(index).kind) : nullptr;
    }

    /// Whether a step makes all of that input of the next, and nothing else reads it.
    [[nodiscard]] bool feedsNext(std::size_t index, std::size_t input) const {
        return index + 1 < m_program.steps.size() && m_reads[at(index).output] == 1 &&
               m_program.buffers[at(index).output].count == outputCount(index) && !at(index).writesPart &&
               at(index + 1).inputs.at(input) == at(index).output;
    }

    [[nodiscard]] std::int64_t outputCount(std::size_t index) const {
        const auto* norm = kindAt<NormaliseStep>(index);
        return std::int64_t{at(index).items} * (norm ? norm->length : 1);
    }

    [[nodiscard]] bool feedsPointwise(std::size_t index) const {
        const std::optional<ConvStep> conv = feedsNext(index, 0) ? asConvolution(at(index + 1).kind) : std::nullopt;
        return conv && Layer{*conv}.isPointwise() && conv->groups == 1 && !conv->usesIntegers && conv->inPitch == 0 &&
               !at(index + 1).exact;
    }

    /// Whether a map reads one operand in order, and the gate by image and channel.
    static bool scalesChannels(const MapStep& map, std::size_t gate, const ReduceStep& mean) {
        const int last = map.rank - 1;
        return (map.rank == 2 || (map.rank == 3 && map.inStride[gate][0] == mean.inner)) &&
               map.extent[last] == mean.inner && map.extent[last - 1] == mean.length && map.inStride[gate][last] == 1 &&
               map.inStride[gate][last - 1] == 0 && std::ranges::equal(map.inStride[1 - gate], map.outStride);
    }

    /// Whether a map scales, and perhaps shifts, rows of `depth` by constants that fit fp16.
    [[nodiscard]] bool scalesByConstants(std::size_t index, const MapStep& map, int depth) const {
        if ((map.combine != CombineMul && map.combine != CombineMulAdd) || map.rank != 2 || map.extent[1] != depth ||
            map.inStride[0][1] != 1 || map.inStride[0][0] % 8 != 0 || map.inStride[0][0] < depth)
            return false;
        for (int k = 1; k < map.inputCount; ++k) {
            const auto& constant = m_program.buffers[at(index).inputs[k]].constant;
            if (!constant || map.inStride[k][0] != 0 || map.inStride[k][1] != 1)
                return false;
            if (const float largest = std::abs(std::ranges::max(*constant, {}, fabsf));
                largest > 6e4f || (k == 1 && largest < 1e-3f))
                return false;
        }
        return true;
    }

    const Program& m_program;
    Gpu m_gpu;
    std::vector<int> m_reads;
};

} // namespace

std::optional<ConvStep> asConvolution(const StepKind& kind) {
    if (const auto* dense = std::get_if<DenseStep>(&kind)) {
        const Window point{{1, 1, 1}, {1, 1, 1}, {1, 1, 1}};
        return ConvStep{{dense->rows, dense->depth, dense->units, {1, 1, 1}, {1, 1, 1}, true, point},
                        1,
                        true,
                        dense->hasResidual,
                        dense->activation};
    }
    const auto* conv = std::get_if<ConvStep>(&kind);
    return conv ? std::optional(*conv) : std::nullopt;
}

std::vector<StepGroup> findGroups(const Graph& graph, const Program& program, const Gpu& gpu) {
    std::vector<StepGroup> groups;
    std::vector<bool> taken(program.steps.size());
    const auto offer = [&](std::optional<StepGroup> group) {
        if (!group || std::ranges::any_of(group->steps, [&](std::size_t step) { return bool(taken[step]); }))
            return;
        for (const std::size_t step : group->steps)
            taken[step] = true;
        groups.push_back(std::move(*group));
    };
    for (std::size_t node = 0; node < graph.nodes.size(); ++node) {
        if (const std::optional<FirstLayer> layer = findFirstLayer(graph, program, node)) {
            const auto candidates = [&program, gpu, layer = *layer](const StageMemory& memory, std::size_t slot) {
                return firstLayerCandidates(layer, static_cast<const float*>(memory.buffer(slot, layer.input).data),
                                            memory.bind(program, slot, layer.steps.back()).out, gpu);
            };
            offer(StepGroup{layer->steps, node, {layer->input}, false, candidates});
        }
    }
    const GroupFinder finder(program, gpu);
    for (std::size_t step = 0; gpu.runsHopperCode && step < program.steps.size(); ++step) {
        offer(finder.excitationAt(step));
        offer(finder.transformedProductAt(step));
    }
    return groups;
}

std::vector<Lease> leasesWith(const Program& program, std::span<const StepGroup> groups) {
    std::vector<Lease> leases = leasesOf(program);
    for (const StepGroup& group : groups) {
        for (const BufferId input : group.inputs)
            leases[input].lastStep = std::max(leases[input].lastStep, group.steps.back());
    }
    return leases;
}

} // namespace lamina::cuda
