#pragma once

#include "kernels/opencl/memory.h"
#include "kernels/opencl/net/kernel_family.h"
#include "kernels/opencl/net/steps.h"

#include <span>

namespace lamina::opencl {

template <class Count> constexpr Count divideUp(Count count, std::type_identity_t<Count> size) {
    return (count + size - 1) / size;
}

struct Operands {
    std::array<Region, 4> in;
    Region out;
    Region table;
    unsigned wide = 0; ///< A bit for each input, and then the output, that is in Int64.
};

/// A kernel with its arguments set.
struct Launch {
    cl::Kernel kernel;
    cl::NDRange workItems;
    cl::NDRange groupSize;
    Operands operands; ///< A kernel does not keep its buffers alive.
};

using Launches = std::vector<Launch>;

/// The bytes of a step, as a kernel takes them.
class StepBytes : public std::span<const std::byte> {
public:
    template <class Step> StepBytes(const Step& step) : span(std::as_bytes(std::span<const Step>(&step, 1))) {}
};

/// Builds and runs the kernels of one stage. Sizes are arguments and group sizes are fixed, so a driver compiles each
/// kernel once.
class Launcher {
public:
    Launcher(Runtime& runtime, KernelFamily family);

    [[nodiscard]] Runtime& runtime() const { return m_runtime; }
    [[nodiscard]] const KernelFamily& family() const { return m_family; }
    [[nodiscard]] const cl::CommandQueue& queue() const { return m_queue; }
    [[nodiscard]] const Memory& memory() const { return m_memory; }

    /// The portable function `item` on a `stepType`; with `shared`, a work-group shares each item.
    [[nodiscard]] Launch items(std::string_view item, std::string_view stepType, StepBytes step, const Operands& io,
                               int count, bool shared = false) const;

    /// A kernel of streams.cl over `count` outputs that lie in runs of `runLength`.
    [[nodiscard]] Launch stream(const std::string& name, StepBytes step, const Operands& io, int count,
                                int runLength) const;

    [[nodiscard]] Launch attention(const net::AttentionStep& step, const Operands& io) const;

    [[nodiscard]] Launch product(const Tile& tile, const net::ProductStep& step, const Operands& io) const;

    void enqueue(std::span<const Launch> launches) const;
    /// Both wait for the work to end. The second gives each launch's seconds on the device.
    void run(std::span<const Launch> launches) const;
    [[nodiscard]] std::vector<double> time(std::span<const Launch> launches) const;
    /// The device's seconds from the first start to the last end, with each list on a queue of its own.
    [[nodiscard]] double timeTogether(std::span<const Launches> lists);

private:
    [[nodiscard]] int width() const { return m_family.gpu ? 4 : net::PanelColumns; }
    [[nodiscard]] cl::Program vectorProgram(const char* kernels, const std::string& options) const;

    Runtime& m_runtime;
    KernelFamily m_family;
    std::string m_options;
    int m_groupSize;
    cl::CommandQueue m_queue;
    cl::CommandQueue m_timedQueue;              ///< Apart, since profiling slows every launch.
    std::vector<cl::CommandQueue> m_sideQueues; ///< Timed too, and made when first needed.
    Memory m_memory;
};

} // namespace lamina::opencl
