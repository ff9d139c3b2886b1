#pragma once

#include "core/net/partition.h"
#include "core/run/device_thread.h"
#include "core/run/job.h"
#include "kernels/api/net_stage.h"

#include <map>

namespace lamina::net {

/// The host tensors of one batch on its way through the stages.
using Crossing = std::map<ValueId, std::vector<float>>;

/// One stage on one device, with the thread that owns it. Calls queue work for that thread and return at once.
class StageRunner {
public:
    /// `context` may be null.
    StageRunner(Graph unfused, const Device& device, Precision precision, RunContext* context);
    ~StageRunner();

    [[nodiscard]] std::future<void> compile();

    /// Waits for the batch, and adds this stage's outputs to it.
    [[nodiscard]] std::future<Crossing> process(std::future<Crossing> batch);

    /// As `process`, off the timeline. It adds each layer's cost, and `tap` too if this stage makes it.
    [[nodiscard]] std::future<void> probe(Crossing& batch, ValueId tap, std::vector<LayerCost>& costs);

    /// Seconds for each of `runs` passes over the batch processed last, without copies.
    [[nodiscard]] std::future<std::vector<double>> timeCompute(int runs);

private:
    struct Compiled {
        std::unique_ptr<NetStage> stage;
        std::vector<ValueId> inputs;
        std::vector<ValueId> outputs;
        std::vector<std::size_t> nodeLayers;
    };

    [[nodiscard]] Compiled build(const Graph& graph, bool tune) const;
    static void upload(const Compiled& compiled, const Crossing& batch);
    void download(const Compiled& compiled, Crossing& batch) const;
    void addCosts(std::vector<LayerCost>& costs);

    Graph m_graph;
    const Device& m_device;
    Precision m_precision;
    RunContext* m_context;
    std::string m_label;
    Compiled m_main;
    Compiled m_side; ///< Ends at the value last tapped.
    DeviceThread m_thread;
};

} // namespace lamina::net
