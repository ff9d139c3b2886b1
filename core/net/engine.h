#pragma once

#include "core/net/model.h"
#include "core/plan/placement.h"
#include "core/run/job.h"

#include <span>

namespace lamina::net {

struct EngineOptions {
    Placement placement; ///< Empty for all `auto`.
    Precision precision = Precision::Fp32;
    RunContext* context = nullptr; ///< If given: gets progress while compiling and the timeline, and can stop it.
};

/// Thrown out of compiling when the context's control says stop.
struct Cancelled : std::exception {};

/// What a side run saw.
struct Probe {
    Tensor features;              ///< The chosen layer's output for the whole batch.
    std::vector<LayerCost> costs; ///< By layer. A fused kernel's time goes to its main layer.
};

/// A model compiled for one set of input shapes and one placement: a pipeline with a thread for each stage.
/// One thread drives it. Its calls throw what a stage threw.
class Engine {
public:
    /// `inputs` give the shapes, and the values of any input that gives a shape or is a layer's weights. The leading
    /// extent may differ from one that the model fixes; if that cannot work, InputError names the node in the way.
    Engine(std::shared_ptr<const Model> model, std::span<const Tensor> inputs, const EngineOptions& options);
    ~Engine();

    /// False if these inputs need an engine of their own.
    [[nodiscard]] bool accepts(std::span<const Tensor> inputs) const;

    /// With `auto` resolved.
    [[nodiscard]] const Placement& placement() const;

    /// How many batches may be submitted and not yet collected.
    [[nodiscard]] std::size_t depth() const;

    void submit(std::vector<Tensor> inputs);
    /// Waits for the outputs of the oldest batch.
    [[nodiscard]] std::vector<Tensor> collect();
    [[nodiscard]] std::vector<Tensor> run(std::vector<Tensor> inputs);

    /// A side run that keeps a layer's output, fused away or not, and times each kernel. It changes no result.
    /// Nothing may be in flight.
    [[nodiscard]] Probe probe(std::vector<Tensor> inputs, std::size_t layer);

    /// Wall-clock seconds of each of `runs` batches, one at a time, after a warm-up. A single stage is timed with its
    /// input already on its device and its output left there; several stages, from host to host.
    [[nodiscard]] std::vector<double> benchmark(std::vector<Tensor> inputs, int runs);

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace lamina::net
