#pragma once

#include "kernels/api/net_graph.h"
#include "kernels/api/precision.h"

#include <functional>
#include <span>

namespace lamina {

struct NetStageSpec {
    net::Graph graph;
    Precision precision = Precision::Fp32;
    /// False where a quick start matters more than the best kernel. Earlier measurements are still used.
    bool tune = true;
    /// Called now and then while compiling, with the fraction done. It throws to cancel.
    std::function<void(double)> progress = [](double) {};
};

/// A subgraph compiled for one device. Each call returns when its work is done.
/// Host tensors are row-major float32, in the order of the graph's inputs and outputs.
class NetStage {
public:
    virtual ~NetStage() = default;

    virtual void upload(std::span<const float* const> inputs) = 0;
    /// May be repeated: it leaves the uploaded inputs as they are.
    virtual void compute() = 0;
    virtual void download(std::span<float* const> outputs) = 0;

    /// Computes, and gives the seconds that each of the graph's nodes took.
    [[nodiscard]] virtual std::vector<double> timeNodes() = 0;
};

} // namespace lamina
