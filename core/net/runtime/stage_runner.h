#pragma once

#include "core/net/runtime/batch_ring.h"
#include "core/net/runtime/hardware_scheduler.h"
#include "core/plan/kernel_pins.h"
#include "core/run/job.h"

#include <set>

namespace lamina::net {

struct Lowered;

/// Thrown out of compiling, or of a stage that can be interrupted, when the context's control says stop.
struct Cancelled : std::exception {};

struct StageOptions {
    Precision precision = Precision::Fp32;
    RunContext* context = nullptr; ///< If given: gets progress while compiling and the timeline, and can stop it.
    bool tune = true;              ///< As in NetStageSpec.
    bool fuse = true;
    bool overlap = true;          ///< False for one batch at a time, in the least memory.
    const Graph* whole = nullptr; ///< As in NetStageSpec. The pipeline sets it.
    KernelPins kernels;
    const Lowered* source = nullptr; ///< What the graph is from, for a device that takes ONNX.
    bool images = false;             ///< The first input will mostly be given as PendingImages.
};

/// One batch through one stage.
struct StageTimes {
    double uploadSeconds = 0;
    double computeSeconds = 0;
    double downloadSeconds = 0;
};

/// Chooses one item from a tensor that has `count` along its first axis. Any other tensor is left whole.
struct Row {
    std::int64_t index = 0;
    std::int64_t count = 1;

    bool operator==(const Row&) const = default;
};

/// The graph that a device is given for a stage.
Graph optimise(Graph unfused, const DeviceInfo& device);

/// One stage on one device, with a thread for each of its slots. Only `process` returns before its work is done.
class StageRunner {
public:
    StageRunner(Graph unfused, const Device& device, HardwareScheduler& floor, const StageOptions& options);
    ~StageRunner();

    void compile();

    [[nodiscard]] const DeviceInfo& device() const { return m_device.info(); }
    [[nodiscard]] NetStage& stage() const { return *m_main.stage; }

    /// Lets a value that only `next` reads bypass the host, if their devices are cabled. Both must be compiled.
    void connect(ValueId value, StageRunner& next);

    /// Takes a batch from the ring and leaves its outputs there. `done` is called on the stage's thread.
    /// `turn` counts the batches that this runner has been given.
    void process(const BatchRing& ring, std::size_t batch, std::size_t turn,
                 std::function<void(StageTimes, std::exception_ptr)> done);

    /// As `process`, off the timeline, adding each layer's cost.
    void timeLayers(const BatchRing& ring, std::size_t batch, std::vector<LayerCost>& costs);

    /// A value that this stage makes, fused away or not, from its inputs in the ring. Nothing if it does not make it.
    [[nodiscard]] std::optional<Tensor> tap(const BatchRing& ring, std::size_t batch, ValueId value, Row row);

    /// Seconds for each of `runs` passes over the batch in its first slot, without copies.
    [[nodiscard]] std::vector<double> timeCompute(int runs);

private:
    struct Compiled {
        std::unique_ptr<NetStage> stage;
        std::vector<ValueId> inputs;
        std::vector<ValueId> outputs;
        std::vector<std::size_t> nodeLayers;
        std::vector<std::size_t> checkedLayers; ///< Of the stage's further outputs, which addIndexChecks has made.
    };

    /// Calls `work`, during which a request to stop interrupts the stage. That throws Cancelled.
    void interruptibly(NetStage& stage, const std::function<void()>& work) const;
    /// `places` are those of its inputs.
    static void upload(const Compiled& compiled, std::size_t slot, std::vector<void*> places, const BatchRing& ring,
                       std::size_t batch);
    /// Throws InputError if an index lay outside its axis.
    void download(const Compiled& compiled, std::size_t slot, std::vector<void*> places) const;

    [[nodiscard]] Compiled build(const Graph& graph, bool isMain) const;
    [[nodiscard]] StageTimes runSlot(const BatchRing& ring, std::size_t batch, std::size_t slot);
    [[nodiscard]] std::vector<void*> hostPlaces(const BatchRing& ring, std::size_t batch,
                                                const std::vector<ValueId>& values) const;
    void addBytes(std::vector<LayerCost>& costs) const;

    Graph m_graph;
    const Device& m_device;
    HardwareScheduler::Place& m_place;
    StageOptions m_options;
    std::string m_label;
    Compiled m_main;
    Compiled m_side; ///< Ends at the value last tapped.
    std::pair<ValueId, Row> m_tapped;
    std::set<ValueId> m_cabled;
    std::vector<std::shared_ptr<DeviceThread>> m_threads;
};

} // namespace lamina::net
