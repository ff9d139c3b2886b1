#include "kernels/cuda/net/tuner.h"

#include "kernels/api/error.h"
#include "kernels/cuda/net/own_kernels.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace lamina::cuda {
namespace {

using namespace net;

/// Steps are structs of 32-bit numbers without padding, so those numbers name the problem.
std::string problemOf(const StepKind& kind, Precision precision) {
    return std::visit(
        [&](const auto& step) {
            const auto numbers = std::bit_cast<std::array<std::int32_t, sizeof step / 4>>(step);
            return fmt::format("{} {} {}", toString(precision), kind.index(), fmt::join(numbers, " "));
        },
        kind);
}

/// Above this many multiplications, a thread for each output cannot win and is slow even to time.
bool isSmall(const StepKind& kind, int items) {
    std::int64_t depth = 1;
    if (const auto* conv = std::get_if<ConvStep>(&kind)) {
        const int* size = conv->geometry.window.size;
        depth = std::int64_t{conv->geometry.inChannels / conv->groups} * size[0] * size[1] * size[2];
    } else if (const auto* dense = std::get_if<DenseStep>(&kind)) {
        depth = dense->depth;
    } else if (const auto* product = std::get_if<MatMulStep>(&kind)) {
        depth = product->depth;
    }
    return depth * items < 200'000'000;
}

Kernel ownKernel(const StepKind& kind, const Binding& io) {
    return {[=](cudaStream_t stream, void*) { launchStep(stream, kind, io); }};
}

} // namespace

Tuner::Tuner(cudaStream_t stream, Precision precision)
    : m_stream(stream), m_precision(precision), m_libraries(stream),
      m_cache(TuningCache::open(Libraries::signature())) {}

Candidates Tuner::candidatesFor(const StepKind& kind, const Binding& io) {
    const auto* conv = std::get_if<ConvStep>(&kind);
    if (conv && conv->usesIntegers)
        return {};
    Candidates candidates = cublasCandidates(m_libraries, kind, io, m_precision);
    if (conv)
        std::ranges::move(cudnnCandidates(m_libraries, *conv, io, m_precision), std::back_inserter(candidates));
    if (!candidates.empty() && isSmall(kind, io.items))
        candidates.push_back({"direct", [=] { return ownKernel(kind, io); }});
    return candidates;
}

std::optional<Kernel> Tuner::tryOut(const Candidate& candidate) try {
    std::optional<Kernel> kernel = candidate.build();
    if (!kernel)
        return {};
    if (kernel->workspaceBytes > m_workspaceBytes) {
        finish();
        m_workspace = allocate<std::byte>(kernel->workspaceBytes);
        m_workspaceBytes = kernel->workspaceBytes;
    }
    kernel->launch(m_stream, m_workspace.get());
    check(cudaStreamSynchronize(m_stream), "trying a kernel");
    return kernel;
} catch (const RunError&) {
    // A library may refuse at launch what it accepted before. Only a device that is itself lost ends the run.
    check(cudaStreamSynchronize(m_stream), "trying a kernel");
    return {};
}

/// In a graph, as it will run, so that the host's launch cost does not hide a short kernel.
float Tuner::milliseconds(const Kernel& kernel) {
    constexpr int repeats = 4;
    const Event start = makeEvent();
    const Event end = makeEvent();
    const GraphExec graph = capture(m_stream, [&] {
        check(cudaEventRecordWithFlags(start.get(), m_stream, cudaEventRecordExternal), "timing a kernel");
        for (int i = 0; i < repeats; ++i)
            kernel.launch(m_stream, m_workspace.get());
        check(cudaEventRecordWithFlags(end.get(), m_stream, cudaEventRecordExternal), "timing a kernel");
    });
    float best = std::numeric_limits<float>::max();
    for (int trial = 0; trial < 3; ++trial) {
        float elapsed = 0;
        check(cudaGraphLaunch(graph.get(), m_stream), "timing a kernel");
        check(cudaStreamSynchronize(m_stream), "timing a kernel");
        check(cudaEventElapsedTime(&elapsed, start.get(), end.get()), "timing a kernel");
        best = std::min(best, elapsed / repeats);
    }
    return best;
}

Kernel Tuner::choose(const StepKind& kind, const Binding& io, bool measure) {
    const Candidates candidates = candidatesFor(kind, io);
    const std::string problem = problemOf(kind, m_precision);
    const auto known = std::ranges::find(candidates, m_cache.winner(problem), &Candidate::name);
    if (const auto kernel = known == candidates.end() ? std::nullopt : tryOut(*known))
        return *kernel;

    Kernel best = ownKernel(kind, io);
    const Candidate* winner = nullptr;
    float fastest = std::numeric_limits<float>::max();
    for (const Candidate& candidate : candidates) {
        const std::optional<Kernel> kernel = tryOut(candidate);
        if (kernel && !measure)
            return *kernel;
        if (const float time = kernel ? milliseconds(*kernel) : fastest; time < fastest)
            std::tie(best, winner, fastest) = std::tuple(*kernel, &candidate, time);
    }
    if (winner)
        m_cache.remember(problem, winner->name);
    return best;
}

} // namespace lamina::cuda
