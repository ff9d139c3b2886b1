#pragma once

#include "kernels/api/precision.h"
#include "kernels/common/net/program.h"
#include "kernels/cuda/runtime.h"

#include <map>
#include <optional>
#include <string>

namespace lamina::cuda {

struct DeviceBuffer {
    void* data = nullptr;
    net::Storage storage = net::Storage::Float32;
};

constexpr int divideUp(int count, int share) {
    return (count - 1) / share + 1;
}

/// A step's buffers, at the addresses that they keep for the life of the stage. All are aligned to 32 bytes.
struct Binding {
    DeviceBuffer in[4];
    DeviceBuffer out;
    const int* table = nullptr;
    int items = 0;
};

/// Where a launch goes.
struct Lane {
    cudaStream_t stream = nullptr;
    void* workspace = nullptr;
    /// Lets our kernels start, and fetch their weights, while the one before them on the stream still runs.
    bool startsEarly = false;
    /// Asks a kernel to go through its rows from the last. If the one before it went forwards, those are still cached.
    bool backwards = false;
};

/// One way to run a step. `launch` is asynchronous and can be captured in a graph.
struct Kernel {
    std::function<void(const Lane&)> launch;
    std::size_t workspaceBytes = 0;
};

/// When a candidate is worth timing, if one of an earlier tier runs.
enum class Tier : std::uint8_t {
    Specialised, ///< Always.
    Library,     ///< For a slow step, since loading a library and asking it takes long.
    General,     ///< Unless a specialised one runs.
    Plain,       ///< Never.
};

/// A kernel that competes for a step. Building it may be slow, and gives nothing if it does not suit after all.
struct Candidate {
    std::string kernel; ///< As in KernelChoice.
    std::string variant;
    std::function<std::optional<Kernel>()> build;
    Tier tier = Tier::Specialised;

    [[nodiscard]] std::string name() const { return variant.empty() ? kernel : kernel + ": " + variant; }
};

/// The likeliest winner comes first.
using Candidates = std::vector<Candidate>;

/// What kernels need to know of the current device.
struct Gpu {
    int multiprocessors = 0;
    int sharedBytesPerBlock = 0;
    int sharedBytesPerMultiprocessor = 0;
    bool runsHopperCode = false;
};

/// A convolution with channels last. A fully connected layer is one with a 1×1 window.
struct Layer {
    net::ConvStep step;
    Binding io;
    Gpu gpu;
    std::shared_ptr<const std::vector<float>> filters; ///< The host's copy of input 1.

    [[nodiscard]] int rows() const { return io.items / step.geometry.outChannels; }
    [[nodiscard]] int taps() const {
        const int* size = step.geometry.window.size;
        return size[0] * size[1] * size[2];
    }
    /// The products in one output.
    [[nodiscard]] int depth() const { return taps() * step.geometry.inChannels / step.groups; }
    [[nodiscard]] int inPitch() const { return step.inPitch != 0 ? step.inPitch : step.geometry.inChannels; }
    /// With the input's pitch in place of its channels, for finding its cells.
    [[nodiscard]] net::Geometry pitchedGeometry() const {
        net::Geometry g = step.geometry;
        g.inChannels = inPitch();
        return g;
    }
    [[nodiscard]] int outPitch() const { return step.outPitch != 0 ? step.outPitch : step.geometry.outChannels; }
    /// True if each output cell reads the input cell of the same number, and no other.
    [[nodiscard]] bool isPointwise() const {
        const net::Geometry& g = step.geometry;
        for (int axis = 0; axis < 3; ++axis)
            if (g.window.size[axis] != 1 || g.window.stride[axis] != 1 || g.inExtent[axis] != g.outExtent[axis])
                return false;
        return true;
    }
};

/// What a pointwise product does to its input first: it standardises each row, or it clamps; and it scales and shifts
/// each channel, after the one and before the other.
struct InputTransform {
    bool standardises = false;
    bool centres = false;
    float epsilon = 0;
    float low = 0;
    float high = 0;
    const float* scales = nullptr; ///< On the device. Either may be null.
    const float* shifts = nullptr;
};

/// True if the depth axis does nothing.
inline bool isPlanar(const net::Geometry& g) {
    return g.inExtent[0] == 1 && g.outExtent[0] == 1 && g.window.size[0] == 1 && g.window.padBefore[0] == 0;
}

/// True for an undilated maximum whose every window holds a cell of the input.
inline bool isPlainMaximum(const net::PoolStep& pool) {
    const net::Geometry& g = pool.geometry;
    const net::Window& w = g.window;
    for (int axis = 0; axis < 3; ++axis)
        if (w.dilation[axis] != 1 || w.padBefore[axis] >= w.size[axis] ||
            (g.outExtent[axis] - 1) * w.stride[axis] - w.padBefore[axis] >= g.inExtent[axis])
            return false;
    return !pool.average;
}

/// Device memory for a kernel to keep.
template <class T> std::shared_ptr<const T> keepOnDevice(const std::vector<T>& values) {
    return upload(cudaStreamPerThread, values);
}

/// A kernel may read this far past the end of a buffer. With some drivers the bulk copy engine does, by up to 128 KiB.
inline constexpr std::size_t overrunBytes = std::size_t{1} << 20;

inline constexpr std::size_t maxWorkspaceBytes = std::size_t{512} << 20;

} // namespace lamina::cuda
