// The processor's steps without weights against the reference, and the team that shares them.
#include "kernels/cpu/net/team.h"
#include "kernels/cpu/net/vector/elements.h"
#include "kernels/host/host.h"
#include "kernels/host/threads.h"
#include "tests/kernels/cpu/compiled.h"

#include <sched.h>

#include <atomic>
#include <thread>

using namespace lamina;
using test::ModelSketch;

namespace {

/// Extents on both sides of a vector, a square of a transposition, and a tile.
Shape awkwardShape(ModelSketch& m) {
    Shape shape;
    while (shape.size() < 4) {
        const std::int64_t extent = std::array{1, 2, 3, 7, 8, 19, 33, 70, 1100}.at(m.pick(0, 8));
        if (elementCount(shape) * extent < 60'000)
            shape.push_back(extent);
    }
    return shape;
}

/// Operands that lie in other orders, or repeat along some axes.
ModelSketch stridedMap(unsigned seed) {
    ModelSketch m(seed);
    const Shape shape = awkwardShape(m);
    const auto operand = [&](bool repeats) {
        Shape order{0, 1, 2, 3};
        for (std::int64_t turns = m.pick(0, 23); turns > 0; --turns)
            std::ranges::next_permutation(order);
        Shape stored(4);
        for (std::size_t axis = 0; axis < 4; ++axis)
            stored[order[axis]] = repeats && m.pick(0, 1) == 0 ? 1 : shape[axis];
        return m.node("Transpose", {m.input(stored)}, {{"perm", order}});
    };
    const std::string first = operand(seed % 2 == 0);
    const std::string second = operand(seed % 2 == 1);
    const std::string both = m.node(std::array{"Add", "Mul", "Max"}.at(seed % 3), {first, second});
    m.output(m.node("Tanh", {seed % 3 == 1 ? m.node("Add", {both, operand(true)}) : both}));
    return m;
}

ModelSketch alongAnAxis(unsigned seed) {
    ModelSketch m(seed);
    Shape shape = awkwardShape(m);
    const std::string x = m.input(shape);
    const std::int64_t axis = m.pick(0, 3);
    const Shape axes{axis};
    for (const char* fold : {"ReduceMean", "ReduceMax", "ReduceMin"})
        m.output(m.node(fold, {x}, {{"axes", axes}}));
    m.output(m.node("Softmax", {x}, {{"axis", axes}}));
    const std::string index =
        m.node("ArgMax", {m.node("Round", {x})}, {{"axis", axes}, {"select_last_index", Shape{seed % 2}}});
    m.output(m.node("Cast", {index}, {{"to", Shape{1}}}));
    m.output(m.node("Slice", {x, m.integers({shape[axis] / 3}), m.integers({shape[axis]}), m.integers(axes),
                              m.integers({m.pick(1, 2)})}));
    Shape pads(8);
    pads[axis] = 2;
    m.output(m.node("Pad", {x, m.integers(pads)}));
    std::vector<float> scales(4, 1);
    scales[axis] = 1.5f;
    m.output(
        m.node("Resize", {x, "", m.floats({4}, scales)}, {{"mode", std::string(seed % 2 == 0 ? "linear" : "cubic")}}));
    Shape order{0, 1, 2, 3};
    std::swap(order[axis], order[3]);
    if (shape[axis] > 3) // The variance of fewer can be as small as its rounding.
        m.output(m.node("LayerNormalization", {m.node("Transpose", {x}, {{"perm", order}}), m.weights({shape[axis]}),
                                               m.weights({shape[axis]})}));
    return m;
}

ModelSketch computedProduct(unsigned seed) {
    ModelSketch m(seed);
    const std::int64_t depth = std::array{1, 20, 600}.at(seed % 3);
    const std::string left = m.input({2, m.pick(1, 110), depth});
    m.output(m.node("MatMul", {left, m.input({2, depth, m.pick(1, 150)})}));
    return m;
}

/// Channels that lie first or last, at places in and around the maps.
ModelSketch sampledMaps(unsigned seed) {
    ModelSketch m(seed);
    const std::string maps = seed % 2 == 0
                                 ? m.input({2, 70, 6, 9})
                                 : m.node("Transpose", {m.input({2, 6, 9, 70})}, {{"perm", Shape{0, 3, 1, 2}}});
    const std::string mode = std::array{"bilinear", "bicubic", "nearest"}.at(seed % 3);
    m.output(m.node("GridSample", {maps, m.weights({2, 5, 7, 2}, 1.4f)}, {{"mode", mode}}));
    return m;
}

/// The size of the team that the device gives a new thread, and how many processors its last member may use.
std::pair<int, int> teamOf(const std::string& device) {
    std::pair<int, int> found;
    std::jthread([&] {
        requireDevice(device).adoptThread();
        found.first = omp_get_max_threads();
#pragma omp parallel
        if (cpu_set_t allowed;
            omp_get_thread_num() + 1 == found.first && sched_getaffinity(0, sizeof allowed, &allowed) == 0)
            found.second = CPU_COUNT(&allowed);
    }).join();
    return found;
}

} // namespace

class TestCpuSteps : public QObject {
    Q_OBJECT
private slots:
    void stepsMatchTheReference_data() { test::addProcessorRows(); }

    void stepsMatchTheReference() {
        USE_ROW_PROCESSOR();
        QStringList failures;
        for (unsigned seed = 0; seed < 106; ++seed) {
            const ModelSketch m = seed < 60    ? stridedMap(seed)
                                  : seed < 94  ? alongAnAxis(seed)
                                  : seed < 100 ? computedProduct(seed)
                                               : sampledMaps(seed);
            const double error = test::worstError(test::Compiled(m, "").run(m), test::plainOutputs(*m.model, m.inputs));
            if (error > 2e-5)
                failures << QString("seed %1: %2").arg(seed).arg(error);
        }
        QVERIFY2(failures.isEmpty(), qPrintable(failures.join(", ")));
    }

    void functionsKeepSinglePrecision_data() {
        test::addProcessorRows();
        QTest::newRow("no vectors") << qint64(HWY_STATIC_TARGET) << 1;
    }

    void functionsKeepSinglePrecision() {
        USE_ROW_PROCESSOR();
        std::vector<float> x{0, NAN, INFINITY, 1e-30f, -1e-30f, 88.6f, 89, -89, -100, 1e10f, -1e10f};
        for (float value = 1e-4f; value < 80; value *= 1.003f)
            x.insert(x.end(), {value, -value});
        std::vector<float> y(x.size());
        for (int number = net::FnIdentity; number <= net::FnExpm1; ++number) {
            const net::Activation activation{net::Function(number), 0.3f, 1.1f};
            cpu::elementKernels().activate(activation, {x.data()}, {y.data(), 0, 1, int(x.size())});
            // Where these approach zero from the left, their own formulas cancel in single precision.
            const bool cancels = number == net::FnGelu || number == net::FnGeluTanh || number == net::FnHardSwish ||
                                 number == net::FnHardSigmoid || number == net::FnLinear;
            for (std::size_t i = 0; i < x.size(); ++i) {
                const auto exact = float(net::activate<double>(activation, x[i]));
                const double size = std::abs(x[i]) < 100 ? std::abs(x[i]) : 0;
                const double allowed =
                    std::abs(exact) * (1e-6 + 1e-7 * size) + (cancels ? 2e-7 * std::min(std::abs(x[i]), 4.f) : 1e-33);
                QVERIFY2(y[i] == exact || (std::isnan(exact) ? std::isnan(y[i]) : std::abs(y[i] - exact) <= allowed),
                         qPrintable(QString("function %1 of %2 is %3, and not %4")
                                        .arg(number)
                                        .arg(x[i])
                                        .arg(y[i], 0, 'g', 9)
                                        .arg(exact, 0, 'g', 9)));
            }
        }
    }

    void eachPartIsDoneOnceByOneMemberAtATime() {
        constexpr int members = 5;
        std::array<std::atomic<bool>, members> busy{};
        std::atomic<int> faults = 0;
        cpu::leadTeam(members, [&] {
            for (int round = 0; round < 3000; ++round) {
                std::vector<int> calls(round % 23);
                cpu::share(int(calls.size()), [&](int part, int member) {
                    faults += busy.at(member).exchange(true);
                    ++calls[part];
                    busy[member] = false;
                });
                faults += std::ranges::count(calls, 1) != std::ssize(calls);
            }
        });
        QCOMPARE(faults.load(), 0);
    }

    void othersTakeThePartsOfAMemberThatIsHeldUp() {
        constexpr int parts = 12;
        std::atomic<int> done = 0;
        cpu::leadTeam(2, [&] {
            cpu::share(parts, [&](int, int member) {
                while (member == 1 && done < parts - 1)
                    std::this_thread::yield();
                ++done;
            });
        });
        QCOMPARE(done.load(), parts);
    }

    void aLimitMakesATeamSmallerAndLeavesItUnpinned() {
        const int processors = int(hostProcessors().size());
        if (processors < 2 || omp_get_thread_limit() < processors)
            QSKIP("there is only one thread");
        const QScopeGuard restore([] { limitThreads(0); });
        limitThreads(processors + 7);
        QCOMPARE(teamOf("cpu"), std::pair(processors, 1));
        limitThreads(processors - 1);
        QCOMPARE(teamOf("cpu"), std::pair(processors - 1, processors));
        limitThreads(1);
        QCOMPARE(teamOf("cpu:1").first, 1);
    }
};

LAMINA_SUITE(TestCpuSteps)
#include "test_cpu_steps.moc"
