#pragma once

#include "kernels/api/net/graph.h"
#include "kernels/api/precision.h"

#include <functional>
#include <map>
#include <span>
#include <stdexcept>

namespace lamina {

struct InputRow;

/// A stage for a device that takes ONNX. Its ports are those of the stage's graph, as float32 or int64.
struct OnnxStage {
    std::string model; ///< Serialised.
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::map<std::string, std::size_t> nodes; ///< The graph's node for a name of a node or tensor.
};

struct NetStageSpec {
    net::Graph graph;
    Precision precision = Precision::Fp32;
    /// False where a quick start matters more than the best kernel. Earlier measurements are still used.
    bool tune = true;
    /// Asks for a second slot, which a device that copies while it computes then has.
    bool doubleBuffered = false;
    /// The uncut, unfused graph, with the same value numbers. It tells which inputs hold fixed-point numbers.
    const net::Graph* whole = nullptr;
    /// By Node::layer, the kernel that a Conv or Dense must use. Compiling throws InputError if it cannot.
    std::map<std::size_t, std::string> pins;
    /// Called now and then while compiling, with the fraction done. It throws to cancel.
    std::function<void(double)> progress = [](double) {};
    std::shared_ptr<const OnnxStage> onnx;
};

/// The kernels that compete for a Conv or Dense. Plans store their names. "plain" is a thread, or a loop, per output.
struct KernelChoice {
    std::vector<std::string> offered; ///< One may still refuse when it is pinned.
    std::string chosen;
    std::string variant; ///< The tile shape or algorithm that was fastest for it, in a few words.
    /// Every exact "kernel: variant" that a pin may give instead of a kernel's name.
    std::vector<std::string> variants;
};

/// A subgraph compiled for one device. Each call returns when its work is done.
/// Host tensors are row-major, in the order of the graph's inputs and outputs: int64 for a wide type, and else float32.
/// The place of an output that varies is a Tensor.
///
/// A slot holds one batch's inputs and outputs on the device. Each slot may have a thread of its own, so that one
/// copies while another computes; but only one may compute at a time.
class NetStage {
public:
    virtual ~NetStage() = default;

    [[nodiscard]] virtual std::size_t slotCount() const { return 1; }
    /// The bytes of inputs and outputs from which this device gives a stage its second slot; absent if it never does.
    [[nodiscard]] virtual std::optional<std::uint64_t> overlapsFromBytes() const { return {}; }

    virtual void upload(std::size_t slot, std::span<const void* const> inputs) = 0;
    /// On a device that prepares images: fills a floating-point input for which `upload` was given null, row by row.
    /// Returns the rows whose images it leaves to the host, as it does a damaged JPEG.
    [[nodiscard]] virtual std::vector<std::size_t> uploadRows(std::size_t /*slot*/, std::size_t /*input*/,
                                                              std::span<const InputRow> /*rows*/) {
        throw std::logic_error("This device prepares no images.");
    }
    /// May be repeated: it leaves the uploaded inputs as they are.
    virtual void compute(std::size_t slot) = 0;
    virtual void download(std::size_t slot, std::span<void* const> outputs) = 0;

    /// Any thread. A stage whose work may have no end throws from what it computes, now and from now on.
    virtual void interrupt() {}

    /// How long the latest `compute` took by the device's own events, if it keeps them.
    [[nodiscard]] virtual std::optional<double> eventSeconds() const { return {}; }

    /// Wires an output to an input of a stage on the next board, if a cable joins them. That tensor then bypasses the
    /// host whenever `download` and `upload` are both given null for it.
    [[nodiscard]] virtual bool connect(std::size_t /*output*/, NetStage& /*next*/, std::size_t /*input*/) {
        return false;
    }

    /// Computes slot 0, and gives the seconds that each of the graph's nodes took.
    [[nodiscard]] virtual std::vector<double> timeNodes() = 0;

    /// Empty for a node that has no choice.
    [[nodiscard]] virtual KernelChoice kernels(std::size_t /*node*/) const { return {}; }
    [[nodiscard]] virtual bool hasConcurrentStreams() const { return false; }
    /// Seconds for one pass of these nodes' kernels, after slot 0 was computed, without the changes of layout round
    /// them where the device can leave those out. With `concurrent`, the nodes share no tensor but graph inputs, and go
    /// on several streams.
    [[nodiscard]] virtual double timeKernels(std::span<const std::size_t> nodes, bool /*concurrent*/) {
        const std::vector<double> seconds = timeNodes();
        double sum = 0;
        for (const std::size_t node : nodes)
            sum += seconds[node];
        return sum;
    }

    /// The bytes that it keeps for one batch's computed tensors, inputs and outputs, if it knows.
    [[nodiscard]] virtual std::optional<std::uint64_t> activationBytes() const { return {}; }

    /// Pinned host memory, from a driver that can pin only what it allocates itself. Otherwise null.
    [[nodiscard]] virtual std::shared_ptr<void> allocatePinned(std::size_t /*bytes*/) { return {}; }
    /// Pins host memory for as long as the result is held, if the driver can.
    [[nodiscard]] virtual std::shared_ptr<void> pin(void* /*memory*/, std::size_t /*bytes*/) { return {}; }
};

} // namespace lamina
