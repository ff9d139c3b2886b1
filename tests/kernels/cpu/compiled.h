#pragma once

#include "core/net/lowering/lowering.h"
#include "core/net/passes/fusion.h"
#include "kernels/api/net/stage.h"
#include "tests/support/random_models.h"
#include "tests/support/support.h"

#include <QScopeGuard>
#include <hwy/targets.h>
#include <omp.h>

namespace lamina::test {

/// A model on the processor, with a kernel pinned to its last layer.
struct Compiled {
    Compiled(const ModelSketch& m, const std::string& pin, bool tune = false, Precision precision = Precision::Fp32)
        : spec{.graph = net::fuse(net::lowerToRun(*m.model, m.inputs).graph), .precision = precision, .tune = tune} {
        if (!pin.empty())
            spec.pins[spec.graph.nodes.back().layer] = pin;
        stage = requireDevice("cpu").compile(spec);
    }

    [[nodiscard]] KernelChoice last() const { return stage->kernels(spec.graph.nodes.size() - 1); }

    /// Computes twice, since the second time must find the inputs as they were.
    [[nodiscard]] std::vector<Tensor> run(const ModelSketch& m) const {
        std::vector<const void*> inputs;
        for (const Tensor& input : m.inputs)
            inputs.push_back(input.values.data());
        std::vector<Tensor> results;
        std::vector<void*> outputs;
        for (const net::ValueId output : spec.graph.outputs) {
            const Shape& shape = spec.graph.values[output].shape;
            results.push_back({shape, std::vector<float>(elementCount(shape))});
            outputs.push_back(results.back().values.data());
        }
        stage->upload(0, inputs);
        stage->compute(0);
        stage->compute(0);
        stage->download(0, outputs);
        return results;
    }

    NetStageSpec spec;
    std::unique_ptr<NetStage> stage;
};

inline void addProcessorRows() {
    QTest::addColumn<qint64>("target");
    QTest::addColumn<int>("threads");
    QTest::newRow("widest, 3 threads") << qint64(0) << 3;
    QTest::newRow("AVX2, 1 thread") << qint64(HWY_AVX2) << 1;
}

} // namespace lamina::test

/// Sets the vector width and the team that a data row names.
#define USE_ROW_PROCESSOR()                                                                                            \
    QFETCH(qint64, target);                                                                                            \
    QFETCH(int, threads);                                                                                              \
    if ((hwy::SupportedTargets() & target) != target)                                                                  \
        QSKIP("this processor lacks those instructions");                                                              \
    const QScopeGuard restore([] { hwy::SetSupportedTargetsForTest(0); });                                             \
    hwy::SetSupportedTargetsForTest(target);                                                                           \
    omp_set_num_threads(threads)
