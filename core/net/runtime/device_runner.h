#pragma once

#include "core/net/runtime/hardware_scheduler.h"
#include "core/net/runtime/stage_runner.h"

#include <set>

namespace lamina::net {

/// The graph that a device is given for a stage.
Graph optimise(Graph unfused, const DeviceInfo& device);

/// A stage on a device of this machine, with a thread for each of its slots.
class DeviceRunner final : public StageRunner {
public:
    DeviceRunner(Graph unfused, const Device& device, HardwareScheduler& floor, const StageOptions& options);
    ~DeviceRunner() override;

    void compile() override;
    [[nodiscard]] const DeviceInfo& device() const override { return m_device.info(); }
    [[nodiscard]] std::size_t slotCount() const override { return stage().slotCount(); }
    [[nodiscard]] StageCost costOf(const StageTimes& times) const override;
    void process(const BatchRing& ring, std::size_t batch, std::size_t turn, Done done) override;
    void probe(const BatchRing& ring, std::size_t batch, const Tap& tapped, Probe& result) override;

    [[nodiscard]] NetStage& stage() const { return *m_main.stage; }

    /// Lets a value that only `next` reads bypass the host, if their devices are cabled. Both must be compiled.
    void connect(ValueId value, DeviceRunner& next);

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

    void timeLayers(const BatchRing& ring, std::size_t batch, std::vector<LayerCost>& costs);
    [[nodiscard]] Tensor tap(const BatchRing& ring, std::size_t batch, ValueId value, Row row);
    [[nodiscard]] Compiled build(const Graph& graph, bool isMain) const;
    [[nodiscard]] StageTimes runSlot(const BatchRing& ring, std::size_t batch, std::size_t slot);
    [[nodiscard]] std::vector<void*> hostPlaces(const BatchRing& ring, std::size_t batch,
                                                const std::vector<ValueId>& values) const;
    void addBytes(std::vector<LayerCost>& costs) const;

    Graph m_graph;
    const Device& m_device;
    HardwareScheduler::Place& m_place;
    StageOptions m_options;
    std::string m_label = labelOf(m_graph);
    Compiled m_main;
    Compiled m_side; ///< Ends at the value last tapped.
    std::pair<ValueId, Row> m_tapped;
    std::set<ValueId> m_cabled;
    std::vector<std::shared_ptr<DeviceThread>> m_threads;
};

} // namespace lamina::net
