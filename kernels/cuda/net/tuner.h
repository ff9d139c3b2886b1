#pragma once

#include "kernels/api/tuning_cache.h"
#include "kernels/cuda/net/libraries.h"

namespace lamina::cuda {

/// Chooses each step's kernel. Where several compete, it times them on the step's own buffers, and remembers.
class Tuner {
public:
    Tuner(cudaStream_t stream, Precision precision);

    /// Without `measure`, a step that was never timed gets the first kernel that runs.
    /// The kernel may live no longer than the tuner.
    Kernel choose(const net::StepKind& kind, const Binding& io, bool measure);

    /// Frees the memory that only trials needed.
    void finish() {
        m_workspace.reset();
        m_workspaceBytes = 0;
    }

private:
    Candidates candidatesFor(const net::StepKind& kind, const Binding& io);
    /// Nothing if the candidate does not suit or does not run.
    std::optional<Kernel> tryOut(const Candidate& candidate);
    float milliseconds(const Kernel& kernel);

    cudaStream_t m_stream;
    Precision m_precision;
    Libraries m_libraries;
    TuningCache& m_cache;
    DeviceArray<std::byte> m_workspace;
    std::size_t m_workspaceBytes = 0;
};

} // namespace lamina::cuda
