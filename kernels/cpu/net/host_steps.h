#pragma once

#include "kernels/common/net/program.h"

// Clones are chosen as the program loads, before ThreadSanitizer is ready to be called.
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define VECTOR_CLONES __attribute__((target_clones("default", "avx2", "avx512f")))
#else
#define VECTOR_CLONES
#endif

namespace lamina::cpu {

struct HostOperands {
    const float* in[4] = {};
    float* out = nullptr;
    const int* table = nullptr;
    float* scratch = nullptr;     ///< Of `scratchFloats`.
    net::Storage storage[5] = {}; ///< What each input, and then the output, really points to.
    static constexpr int lane = 0;
    static constexpr int lanes = 1;

    [[nodiscard]] bool inBytes(int input) const { return storage[input] == net::Storage::UInt8; }
    [[nodiscard]] bool outBytes() const { return inBytes(4); }
};

/// What a step needs beside its operands, for the calling thread's team.
std::size_t scratchFloats(const net::StepKind& kind, int items);

/// Any step, shared among the team. The common ones run in vector code, and the rest item by item.
void runOnHost(const net::StepKind& kind, const HostOperands& io, int items);

} // namespace lamina::cpu
