#include "kernels/cpu/net/methods.h"

#include <omp.h>

#include <algorithm>
#include <array>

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

/// Sums of fixed-point numbers are exact in float, and so round as on any device; Winograd's are not.
bool isQuantised(const Program& program) {
    return std::ranges::any_of(program.steps, [](const Step& step) {
        const auto* map = std::get_if<MapStep>(&step.kind);
        return map && (map->combine == CombineQuantise || map->combine == CombineDequantise ||
                       map->combine == CombineQuantiseWrapping);
    });
}

void addWinograd(std::vector<Method>& methods, const Geometry& g) {
    const int threads = omp_get_max_threads();
    const int tiles = g.batch * divideUp(g.outExtent[1], 4) * divideUp(g.outExtent[2], 4);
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

} // namespace

std::string Method::kernelName() const {
    return std::array{"onednn", "plain", "direct", "winograd", "depthwise", "maximum", "dense"}.at(kernel);
}

std::string Method::variant() const {
    if (kernel != Winograd)
        return {};
    const std::string side = std::to_string(blocking.side);
    return side + "x" + side + (blocking.shared ? " shared" : " by " + std::to_string(blocking.tiles));
}

std::string Method::name() const {
    return kernel == Winograd ? kernelName() + ": " + variant() : kernelName();
}

bool isClamp(const Activation& activation) {
    return activation.function == FnIdentity || activation.function == FnRelu || activation.function == FnClip;
}

std::vector<Method> methodsFor(const Program& program, const Step& step) {
    const auto* conv = std::get_if<ConvStep>(&step.kind);
    const auto* pool = std::get_if<PoolStep>(&step.kind);
    const auto* dense = std::get_if<DenseStep>(&step.kind);
    if (conv && conv->usesIntegers)
        return {{Method::Library}};
    std::vector<Method> methods;
    if ((conv || pool || dense) && readsComputedFloats(program, step)) {
        if (dense && dense->rows <= 4)
            methods.push_back({Method::Dense});
        if ((dense && dense->rows > 1) || (conv && conv->groups == 1 && isFlat(conv->geometry)))
            methods.push_back({Method::Direct});
        if (conv && WinogradConvolution::suits(*conv) && !step.exact && !isQuantised(program))
            addWinograd(methods, conv->geometry);
        if (conv && RowWindow::suits(*conv))
            methods.push_back({Method::Depthwise});
        if (pool && RowWindow::suits(*pool))
            methods.push_back({Method::Maximum});
    }
    const bool savesProducts = !methods.empty() && methods[0].kernel == Method::Winograd;
    const bool oursLead = vectorKernels().lanes >= 8 && (!conv || isClamp(conv->activation) || savesProducts);
    methods.insert(oursLead ? methods.end() : methods.begin(), {Method::Library});
    methods.push_back({Method::Plain});
    return methods;
}

} // namespace lamina::cpu
