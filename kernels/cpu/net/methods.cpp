#include "kernels/cpu/net/methods.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <utility>

namespace lamina::cpu {
namespace {

using namespace net;

/// Our kernels read past the end of their inputs, which only the arena allows.
bool readsComputedFloats(const Program& program, const Step& step) {
    const auto suits = [&](BufferId id) {
        return !program.buffers[id].constant && program.buffers[id].storage == Storage::Float32;
    };
    return suits(step.inputs[0]) && (step.inputs.size() < 4 || suits(step.inputs[3]));
}

bool isQuantised(const Program& program) {
    return std::ranges::any_of(program.steps, [](const Step& step) {
        const auto* map = std::get_if<MapStep>(&step.kind);
        const auto* chain = std::get_if<ChainStep>(&step.kind);
        return map ? isQuantising(map->combine)
                   : chain && std::ranges::any_of(chain->links, isQuantising, &ChainLink::combine);
    });
}

void addWinograd(std::vector<Method>& methods, const Geometry& g) {
    const int threads = omp_get_max_threads();
    const int tiles = g.batch * WinogradConvolution::tilesAlong(g, 1, 4) * WinogradConvolution::tilesAlong(g, 2, 4);
    // A wide dilation leaves tiles mostly empty, and many taps in the padding, which a direct product skips.
    if (g.window.dilation[1] * g.window.dilation[2] > 1 &&
        8.0 * tiles > 1.0 * g.batch * g.outExtent[1] * g.outExtent[2])
        return;
    const bool fewWeights = std::int64_t(g.inChannels) * g.outChannels <= cachedWeights / 8;
    const int together = std::max(56, 7 * threads);
    std::vector<Method> found;
    if (fewWeights && tiles >= 12 * threads)
        found = {{Method::Winograd, {4, 24, false}}, {Method::Winograd, {4, 48, false}}};
    found.push_back({Method::Winograd, {4, together, true}});
    // With few tiles to use each weight, reading four times as many takes longer than the products saved.
    if (tiles <= 64)
        found.insert(tiles <= (fewWeights ? 9 : 16) ? found.begin() : found.end(),
                     {Method::Winograd, {2, together, true}});
    methods.insert(g.inChannels >= 16 && tiles > 4 ? methods.begin() : methods.end(), found.begin(), found.end());
}

/// Ours halves the time of a direct product, and oneDNN's has AMX. Few channels are not worth rounding.
void addBf16(std::vector<Method>& methods, int channels) {
    const auto direct = std::ranges::find(methods, Method::Direct, &Method::kernel);
    if (direct == methods.end() || channels < 8)
        return;
    if (channels % 2 == 0)
        methods.insert(direct, {Method::Direct, {}, true});
    methods.push_back({Method::Library, {}, true});
}

} // namespace

std::string Method::kernelName() const {
    return std::array{"onednn", "plain", "direct", "winograd", "depthwise", "maximum", "dense"}.at(kernel);
}

std::string Method::variant() const {
    if (kernel != Winograd)
        return inBf16 ? "bf16" : "";
    const std::string side = std::to_string(blocking.side);
    return side + "x" + side + (blocking.shared ? " shared" : " by " + std::to_string(blocking.tiles));
}

std::string Method::name() const {
    return variant().empty() ? kernelName() : kernelName() + ": " + variant();
}

bool hasPitches(const Step& step) {
    const auto* conv = std::get_if<ConvStep>(&step.kind);
    return conv && (conv->inPitch != 0 || conv->outPitch != 0);
}

Step withoutPitches(Step step) {
    if (auto* conv = std::get_if<ConvStep>(&step.kind)) {
        conv->inPitch = conv->outPitch = step.inOffsets[0] = step.outOffset = 0;
        step.writesPart = false;
    }
    return step;
}

Program copyingPitched(Program program, const std::function<bool(const Step&)>& isPinned) {
    const auto copy = [&](BufferId from, int fromPitch, BufferId to, int toPitch, int cells, int channels,
                          std::size_t node) {
        const MapStep map{.rank = 2,
                          .extent = {cells, channels},
                          .inStride = {{fromPitch, 1}},
                          .outStride = {toPitch, 1},
                          .inputCount = 1};
        return Step{.kind = map, .inputs = {from}, .output = to, .items = cells * channels, .node = node};
    };
    const auto newBuffer = [&](int count) {
        program.buffers.push_back({count});
        return program.buffers.size() - 1;
    };
    for (Step& step : std::exchange(program.steps, {})) {
        if (!hasPitches(step) ||
            (!isPinned(step) && methodsFor(program, withoutPitches(step), false)[0].takesPitches())) {
            program.steps.push_back(std::move(step));
            continue;
        }
        const ConvStep& conv = std::get<ConvStep>(step.kind);
        const Geometry& g = conv.geometry;
        Step dense = withoutPitches(step);
        if (conv.inPitch != 0) {
            const int cells = g.batch * g.inExtent[0] * g.inExtent[1] * g.inExtent[2];
            dense.inputs[0] = newBuffer(cells * g.inChannels);
            program.steps.push_back(
                copy(step.inputs[0], conv.inPitch, dense.inputs[0], g.inChannels, cells, g.inChannels, step.node));
            program.steps.back().inOffsets[0] = step.inOffsets[0];
        }
        dense.output = conv.outPitch != 0 ? newBuffer(step.items) : step.output;
        program.steps.push_back(dense);
        if (conv.outPitch != 0) {
            program.steps.push_back(copy(dense.output, g.outChannels, step.output, conv.outPitch,
                                         step.items / g.outChannels, g.outChannels, step.node));
            program.steps.back().outOffset = step.outOffset;
            program.steps.back().writesPart = true;
        }
    }
    return program;
}

std::vector<Method> methodsFor(const Program& program, const Step& step, bool mayUseBf16) {
    const auto* conv = std::get_if<ConvStep>(&step.kind);
    const auto* pool = std::get_if<PoolStep>(&step.kind);
    const auto* dense = std::get_if<DenseStep>(&step.kind);
    if (conv && conv->usesIntegers)
        return {{Method::Library}};
    std::vector<Method> methods;
    if ((conv || pool || dense) && readsComputedFloats(program, step)) {
        if (dense ? dense->rows <= 4
                  : conv && conv->groups == 1 && isFlat(conv->geometry) && isPointwise(conv->geometry) &&
                        step.items == conv->geometry.outChannels)
            methods.push_back({Method::Dense});
        if ((dense && dense->rows > 1) ||
            (conv && isFlat(conv->geometry) && (conv->groups == 1 || !RowWindow::suits(*conv))))
            methods.push_back({Method::Direct});
        if (conv && WinogradConvolution::suits(*conv) && !step.exact && !isQuantised(program))
            addWinograd(methods, conv->geometry);
        if (conv && RowWindow::suits(*conv))
            methods.push_back({Method::Depthwise});
        if (pool && RowWindow::suits(*pool))
            methods.push_back({Method::Maximum});
    }
    const int lanes = vectorKernels().lanes;
    // Each group is padded to whole vectors.
    const bool narrowGroups =
        conv && conv->groups > 1 && !RowWindow::suits(*conv) && conv->geometry.outChannels / conv->groups <= lanes / 2;
    const bool oursLead = lanes >= 8 && !narrowGroups;
    methods.insert(oursLead ? methods.end() : methods.begin(), {Method::Library});
    if (mayUseBf16 && !step.exact && !isQuantised(program))
        addBf16(methods, conv ? conv->geometry.inChannels / conv->groups : dense ? dense->depth : 0);
    methods.push_back({Method::Plain});
    if (hasPitches(step))
        std::erase_if(methods, [](const Method& method) { return !method.takesPitches(); });
    return methods;
}

} // namespace lamina::cpu
