#pragma once

#include "core/net/runtime/device_runner.h"
#include "core/plan/pipeline_balance.h"

#include <atomic>

namespace lamina::net {

/// A graph cut into stages that work on different batches at once. One thread drives it, and gets what a stage threw.
class Pipeline {
public:
    /// The host memory of one of the graph's inputs. It holds what was last written there.
    struct Place {
        void* next;
        ElementType type;
        PendingImages* images = nullptr; ///< If the device prepares them.
        std::size_t rows = 0;            ///< How many there are in all, likewise.
        std::size_t row = 0;

        void append(const Tensor& tensor);
        /// All that is appended with it must be single rows.
        void append(const std::shared_ptr<PendingImage>& image);
    };
    /// Writes a batch, given a place for each input.
    using Fill = std::function<void(std::span<Place>)>;

    /// Every layer must have a device. The graph must outlive it.
    Pipeline(const Graph& graph, const Placement& placement, const StageOptions& options);
    ~Pipeline();

    /// How many batches may be submitted and not yet collected.
    [[nodiscard]] std::size_t depth() const { return m_depth; }
    [[nodiscard]] std::size_t inFlight() const { return m_inFlight.size(); }

    /// False if the images that it is given are made on the thread that submits them.
    [[nodiscard]] bool preparesImages() const { return m_ring->imageInput().has_value(); }

    void submit(const Fill& fill);
    /// Waits for the oldest batch, and drops its outputs.
    void skip();
    /// Waits for the outputs of the oldest batch.
    [[nodiscard]] std::vector<Tensor> collect();
    /// Of the graph's outputs.
    [[nodiscard]] std::vector<Shape> outputShapes() const;
    /// One index of the first axis of each output of the batch last skipped. Any thread, until the next is submitted.
    [[nodiscard]] std::vector<Tensor> outputsOfRow(std::size_t row) const;

    /// A side run that times each kernel and keeps a value, fused away or not. It changes no result.
    /// Nothing may be in flight.
    [[nodiscard]] Probe probe(const Fill& fill, const Tap& tap);

    /// Seconds of each of `runs` batches, one at a time. A single stage on this machine is timed with its input already
    /// on its device and its output left there; any other pipeline, from host to host.
    [[nodiscard]] std::vector<double> benchmark(const Fill& fill, int runs);
    /// Seconds from one result to the next, over at least `batches` with the pipeline full, after `benchmark`. Nothing
    /// for a single stage on this machine, which is timed on its device.
    [[nodiscard]] std::optional<double> benchmarkPeriod(int batches);

    /// Medians over the latest batches, for a stage's first replica. There must have been one.
    [[nodiscard]] StageTimes typicalTimes(std::size_t stage) const;
    /// From those medians: without time spent in queues, and as if inputs came at no cost.
    [[nodiscard]] Performance measured() const;
    [[nodiscard]] std::optional<std::uint64_t> overlapsFromBytes(std::size_t stage) const;

private:
    struct Replica {
        std::unique_ptr<StageRunner> runner;
        DeviceRunner* local = nullptr; ///< The same, unless it is on another machine.
        std::deque<StageTimes> latest;
    };
    struct Stage {
        PipelineStage layers;
        std::vector<Replica> replicas;
    };
    struct Batch {
        std::size_t number = 0;
        std::vector<StageTimes> times; ///< Of the stages that it has passed.
        std::promise<void> done;
    };

    void addStage(const StagePlan& plan, StageOptions options);
    [[nodiscard]] bool single() const {
        return m_stages.size() == 1 && m_stages[0].replicas.size() == 1 && m_stages[0].replicas[0].local;
    }
    [[nodiscard]] bool takesImages(const std::vector<StagePlan>& plans) const;
    void connectStages(const std::vector<StagePlan>& plans);
    void advance(const std::shared_ptr<Batch>& batch);
    void write(std::size_t batch, const Fill& fill) const;
    [[nodiscard]] Tensor read(std::size_t batch, ValueId id) const;

    const Graph& m_graph;
    Placement m_placement;
    HardwareScheduler m_floor;
    std::vector<Stage> m_stages;
    std::size_t m_depth = 1;
    std::optional<BatchRing> m_ring;
    std::size_t m_submitted = 0;
    std::deque<std::pair<std::shared_ptr<Batch>, std::future<void>>> m_inFlight;
    std::atomic<bool> m_closing = false;
};

/// The value that a fraction of `values` lie below. There must be some.
double quantile(std::vector<double> values, double fraction);

/// Copies tensors that outlive it.
Pipeline::Fill copyOf(std::span<const Tensor> inputs);

} // namespace lamina::net
