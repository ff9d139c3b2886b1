#pragma once

#include "core/net/runtime/batch_ring.h"
#include "core/plan/kernel_pins.h"
#include "core/plan/pipeline_balance.h"
#include "core/run/job.h"

namespace lamina::net {

struct Lowered;

struct StageOptions {
    Precision precision = Precision::Fp32;
    RunContext* context = nullptr; ///< If given: gets progress while compiling and the timeline, and can stop it.
    bool tune = true;              ///< As in NetStageSpec.
    bool fuse = true;
    bool overlap = true;          ///< False for one batch at a time, in the least memory.
    const Graph* whole = nullptr; ///< As in NetStageSpec. The pipeline sets it.
    KernelPins kernels;
    const Lowered* source = nullptr; ///< What the graph is from, for a device that takes ONNX or is on another machine.
    bool images = false;             ///< The first input will mostly be given as PendingImages.
};

/// One batch through one stage.
struct StageTimes {
    double uploadSeconds = 0;
    double computeSeconds = 0;
    double downloadSeconds = 0;
    double upSeconds = 0; ///< On the link to its host.
    double downSeconds = 0;
    double upBytes = 0;
    double downBytes = 0;
};

/// Chooses one item from a tensor that has `count` along its first axis. Any other tensor is left whole.
struct Row {
    std::int64_t index = 0;
    std::int64_t count = 1;

    bool operator==(const Row&) const = default;
};

/// What a side run is to keep.
struct Tap {
    std::optional<ValueId> value;
    Row row;
    bool preview = false; ///< It may be coarsened, if it would otherwise be long on a link.
};

/// What a side run saw.
struct Probe {
    Tensor features;              ///< The chosen layer's output, or the chosen row of it.
    std::vector<LayerCost> costs; ///< By layer. A fused kernel's time goes to its main layer.
    int coarseness = 1;           ///< So many of the features along each side share a value.
};

/// One stage on one device, here or on another machine. Only `process` returns before its work is done.
class StageRunner {
public:
    using Done = std::function<void(StageTimes, std::exception_ptr)>;

    virtual ~StageRunner() = default;

    /// Throws Cancelled when the context's control says stop, as does a batch that can be interrupted.
    virtual void compile() = 0;

    [[nodiscard]] virtual const DeviceInfo& device() const = 0;
    /// How many batches it works on at once.
    [[nodiscard]] virtual std::size_t slotCount() const = 0;
    [[nodiscard]] virtual StageCost costOf(const StageTimes& times) const = 0;

    /// Takes a batch from the ring and leaves its outputs there. `done` is called on the stage's thread.
    /// `turn` counts the batches that this runner has been given.
    virtual void process(const BatchRing& ring, std::size_t batch, std::size_t turn, Done done) = 0;

    /// As `process`, off the timeline, adding each layer's cost. It gives the tapped value, fused away or not, if this
    /// stage makes that.
    virtual void probe(const BatchRing& ring, std::size_t batch, const Tap& tap, Probe& result) = 0;
};

/// "Layers 3–9".
std::string labelOf(const Graph& stage);

} // namespace lamina::net
