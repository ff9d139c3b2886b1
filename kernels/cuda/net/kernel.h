#pragma once

#include "kernels/api/precision.h"
#include "kernels/cuda/runtime.h"
#include "kernels/portable/net_program.h"

#include <optional>
#include <string>

namespace lamina::cuda {

struct DeviceBuffer {
    void* data = nullptr;
    net::Storage storage = net::Storage::Float32;
};

/// A step's buffers, at the addresses that they keep for the life of the stage. All are aligned to 256 bytes.
struct Binding {
    DeviceBuffer in[4];
    DeviceBuffer out;
    const int* table = nullptr;
    int items = 0;
};

/// One way to run a step. `launch` is asynchronous and can be captured in a graph.
struct Kernel {
    std::function<void(cudaStream_t stream, void* workspace)> launch;
    std::size_t workspaceBytes = 0;
};

/// A kernel that competes for a step. Building it may be slow, and gives nothing if it does not suit after all.
struct Candidate {
    std::string name;
    std::function<std::optional<Kernel>()> build;
};

/// The likeliest winner comes first.
using Candidates = std::vector<Candidate>;

inline constexpr std::size_t maxWorkspaceBytes = std::size_t{512} << 20;

} // namespace lamina::cuda
