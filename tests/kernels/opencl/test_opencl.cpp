// What is particular to OpenCL. The kernels meant for GPUs run here on whatever device there is.
#include "core/net/lowering/lowering.h"
#include "core/net/passes/fusion.h"
#include "kernels/opencl/discovery.h"
#include "kernels/opencl/memory.h"
#include "kernels/opencl/net/product.h"
#include "kernels/opencl/net/stage.h"
#include "tests/support/model_sketch.h"
#include "tests/support/support.h"

#include <QScopeGuard>
#include <QTemporaryDir>

#include <csignal>
#include <fstream>
#include <set>

using namespace lamina;
using namespace lamina::opencl;
using test::ModelSketch;
namespace fs = std::filesystem;

namespace {

/// Products whose sizes straddle tiles, panels, slices and vectors; the last few are long enough to be split.
ModelSketch products() {
    ModelSketch m(1);
    const auto conv = [&](const Shape& input, const Shape& filters, const ModelSketch::Attributes& attributes) {
        const std::string x = m.input(input);
        const std::string sum = m.node("Add", {m.conv(x, filters, attributes), m.conv(x, filters, attributes)});
        m.output(m.node(m.pick(0, 1) ? "Relu" : "HardSwish", {sum}));
    };
    conv({2, 3, 23, 19}, {70, 3, 7, 5}, {{"strides", Shape{2, 1}}, {"pads", Shape{3, 2, 1, 0}}});
    conv({1, 20, 13, 11}, {132, 20, 1, 1}, {});
    conv({3, 12, 30}, {15, 4, 3}, {{"group", Shape{3}}, {"dilations", Shape{2}}, {"pads", Shape{2, 1}}});
    conv({1, 10, 4, 5, 6}, {34, 5, 2, 3, 2}, {{"group", Shape{2}}, {"pads", Shape(6, 1)}});
    conv({1, 136, 5, 5}, {42, 68, 3, 3}, {{"group", Shape{2}}, {"pads", Shape(4, 1)}});
    m.output(m.node("MatMul", {m.input({3, 17, 131}), m.input({3, 131, 21})}));
    m.output(m.node("Gemm", {m.input({2, 1001}), m.weights({67, 1001}), m.weights({67})}, {{"transB", Shape{1}}}));
    return m;
}

/// The kernels that are not products, with channels that fill some vectors and leave the last ragged.
ModelSketch streamsAndRuns() {
    ModelSketch m(2);
    const std::string x =
        m.conv(m.input({2, 19, 11, 13}), {19, 1, 3, 3}, {{"group", Shape{19}}, {"pads", Shape(4, 1)}});
    ModelSketch::Attributes window{
        {"kernel_shape", Shape{3, 3}}, {"strides", Shape{2, 3}}, {"pads", Shape{1, 1, 0, 1}}, {"ceil_mode", Shape{1}}};
    m.output(m.node("MaxPool", {x}, window));
    window["count_include_pad"] = Shape{1};
    m.output(m.node("AveragePool", {x}, window));
    m.output(m.node("Pad", {x, m.integers({0, 0, 2, 0, 0, 0, 1, 3}), m.floats({}, {0.5f})}));
    m.output(m.node("Tanh", {m.node("Mul", {x, m.node("GlobalAveragePool", {x})})}));
    m.output(m.node("InstanceNormalization", {x, m.weights({19}), m.weights({19})}));
    const std::string rows = m.input({3, 1000});
    m.output(m.node("Softmax", {rows}));
    m.output(m.node("ArgMax", {rows}, {{"axis", Shape{1}}}));
    return m;
}

double errorOf(Runtime& runtime, const ModelSketch& m, KernelFamily family) {
    family.overlapsFromBytes = 0;
    const net::Graph graph = net::fuse(net::lowerToRun(*m.model, m.inputs).graph);
    const auto stage = compileNet(runtime, {.graph = graph, .tune = false, .doubleBuffered = true}, family);
    const std::vector<Tensor> expected = test::plainOutputs(*m.model, m.inputs);
    std::vector<const void*> inputs;
    for (const Tensor& input : m.inputs)
        inputs.push_back(input.values.data());
    std::vector<std::vector<std::int64_t>> actual(expected.size()); // Room for either kind of element.
    std::vector<void*> outputs;
    for (std::size_t i = 0; i < expected.size(); ++i) {
        actual[i].resize(expected[i].values.size());
        outputs.push_back(actual[i].data());
    }
    const std::size_t slot = stage->slotCount() - 1;
    stage->upload(slot, inputs);
    stage->compute(slot);
    stage->compute(slot);
    stage->download(slot, outputs);
    double worst = 0;
    for (std::size_t i = 0; i < expected.size(); ++i)
        worst = std::max(
            worst, test::errorOverPeak(graph.values[graph.outputs[i]].tensorAt(outputs[i]).values, expected[i].values));
    return worst;
}

/// Sums of a thousand terms, each rounded to 24 bits.
constexpr double tolerance = 1e-5;

/// What a one-line kernel writes, built by a fresh runtime with its cache in `folder`.
int answerThrough(const fs::path& folder, int answer) {
    Runtime runtime("opencl:0", findDevices().front(), BinaryCache(folder));
    const cl::Program program =
        runtime.program("kernel void answer(global int* out) { *out = ANSWER; }", "-DANSWER=" + std::to_string(answer));
    const cl::CommandQueue queue(runtime.context(), runtime.device());
    const Region out = Memory(runtime, queue).allocate(sizeof(int));
    cl::Kernel kernel(program, "answer");
    kernel.setArg(0, out.buffer);
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, cl::NDRange(1));
    int result = 0;
    queue.enqueueReadBuffer(out.buffer, CL_TRUE, 0, sizeof result, &result);
    return result;
}

std::vector<fs::path> filesIn(const fs::path& folder) {
    return {fs::directory_iterator(folder), {}};
}

std::vector<void (*)(int)> signalHandlers() {
    std::vector<void (*)(int)> handlers;
    for (const int signal : {SIGFPE, SIGINT, SIGTERM, SIGSEGV}) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        handlers.push_back(action.sa_handler);
    }
    return handlers;
}

} // namespace

class TestOpenCl : public QObject {
    Q_OBJECT
    std::unique_ptr<Runtime> m_runtime;
    std::vector<void (*)(int)> m_handlersBeforeDiscovery;

private slots:
    void initTestCase() {
        m_handlersBeforeDiscovery = signalHandlers();
        QVERIFY2(findDevice("opencl:0") || qEnvironmentVariableIsEmpty("CI"), "CI needs an OpenCL device");
        REQUIRE_DEVICE("opencl:0");
        m_runtime = std::make_unique<Runtime>("opencl:0", findDevices().front());
    }

    void everyTileMatchesTheReference() {
        const ModelSketch m = products();
        for (const KernelFamily& family : {gpuFamily(m_runtime->device()), processorFamily(m_runtime->device())}) {
            for (const Tile& tile : family.tiles) {
                // With one compute unit few sums are split; with many, all the long ones.
                for (const int computeUnits : {1, 128}) {
                    const double error = errorOf(*m_runtime, m, {family.gpu, computeUnits, {tile}});
                    QVERIFY2(error < tolerance,
                             qPrintable(QString("%1x%2: %3").arg(tile.rows).arg(tile.columns).arg(error)));
                }
            }
        }
    }

    void aLongSumIsSplitOnlyWhereAGpuWouldIdle() {
        const KernelFamily family{true, 128, {{64, 64, 8, 4}}};
        const Launcher launcher(*m_runtime, family);
        for (const int rows : {2, 100'000}) {
            const Product product = *asProduct(net::DenseStep{rows, 1001, 67});
            Timings untimed(TuningCache::open("none"), {}, false);
            QCOMPARE(multiply(launcher, product, {}, {}, untimed, {}).launches.size(), rows == 2 ? 2 : 1);
            QCOMPARE(scratchBytes(family, product) > 0, rows == 2);
        }
    }

    void theOtherKernelsMatchTheReferenceInBothStyles() {
        QVERIFY(errorOf(*m_runtime, streamsAndRuns(), gpuFamily(m_runtime->device())) < tolerance);
        QVERIFY(errorOf(*m_runtime, streamsAndRuns(), processorFamily(m_runtime->device())) < tolerance);
    }

    void attentionMatchesTheReferenceInBothStyles() {
        for (const auto& [depth, valueDepth] : {std::pair{64, 64}, {15, 33}, {128, 20}}) {
            ModelSketch m(3);
            const std::string scores = m.node("MatMul", {m.input({3, 37, depth}), m.input({3, depth, 101})});
            const std::string shares = m.node("Softmax", {m.node("Add", {scores, m.weights({37, 101})})});
            m.output(m.node("MatMul", {shares, m.input({3, 101, valueDepth})}));
            QVERIFY(errorOf(*m_runtime, m, gpuFamily(m_runtime->device())) < tolerance);
            QVERIFY(errorOf(*m_runtime, m, processorFamily(m_runtime->device())) < tolerance);
        }
    }

    void aCachedProgramIsUsedAgainUntilItsOptionsChange() {
        const QTemporaryDir temporary;
        const fs::path folder = temporary.path().toStdString();
        QCOMPARE(answerThrough(folder, 42), 42);
        QCOMPARE(filesIn(folder).size(), 1);
        const fs::path file = filesIn(folder).front();
        const auto yesterday =
            std::chrono::floor<std::chrono::minutes>(fs::last_write_time(file) - std::chrono::days(1));
        fs::last_write_time(file, yesterday);
        QCOMPARE(answerThrough(folder, 42), 42);
        QVERIFY(fs::last_write_time(file) == yesterday);
        QCOMPARE(answerThrough(folder, 43), 43);
        QCOMPARE(filesIn(folder).size(), 2);
    }

    void aDamagedOrUnwritableCacheCostsOnlyTime() {
        const QTemporaryDir temporary;
        const fs::path folder = temporary.path().toStdString();
        QCOMPARE(answerThrough(folder, 42), 42);
        const fs::path file = filesIn(folder).front();
        for (const bool half : {true, false}) {
            const std::uintmax_t left = half ? fs::file_size(file) / 2 : 0;
            fs::resize_file(file, left);
            QCOMPARE(answerThrough(folder, 42), 42);
            QVERIFY(fs::file_size(file) > left);
        }
        std::fstream(file).seekp(40) << std::string(200, 'x');
        QCOMPARE(answerThrough(folder, 42), 42);
        QCOMPARE(answerThrough(file / "under a file", 42), 42);
        QCOMPARE(filesIn(folder).size(), 1);
    }

    void theDriverDoesNotTakeOverSignals() {
        const QTemporaryDir folder;
        QCOMPARE(answerThrough(folder.path().toStdString(), 7), 7);
        QVERIFY(signalHandlers() == m_handlersBeforeDiscovery);
    }

    void aCompilersComplaintIsPassedOn() {
        VERIFY_CONTAINS(
            test::runErrorOf([&] { std::ignore = m_runtime->program("kernel void k() { misspelt(); }", ""); }),
            "misspelt");
    }

    void anArenaIsSpreadOverBuffersThatTheDeviceAllows() {
        Memory memory(*m_runtime, cl::CommandQueue(m_runtime->context(), m_runtime->device()));
        const std::vector<Lease> leases{{3000, 0, 1}, {3000, 1, 2}, {1000, 0, 3}, {3000, 2, 3}, {0, 0, 3}, {500, 1, 1}};
        for (const std::size_t largest : {100'000, 4096}) {
            memory.largestBuffer = largest;
            const std::vector<Region> regions = memory.place(leases);
            std::set<cl_mem> buffers;
            for (const std::size_t a : {0, 1, 2, 3, 5}) {
                buffers.insert(regions[a].buffer());
                QVERIFY(regions[a].buffer.getInfo<CL_MEM_SIZE>() <= largest);
                QVERIFY(regions[a].offset + leases[a].bytes <= regions[a].buffer.getInfo<CL_MEM_SIZE>());
                for (std::size_t b = 0; b < leases.size(); ++b)
                    if (a != b && regions[a].buffer() == regions[b].buffer() &&
                        leases[a].firstStep <= leases[b].lastStep && leases[b].firstStep <= leases[a].lastStep)
                        QVERIFY(regions[a].offset + leases[a].bytes <= regions[b].offset ||
                                regions[b].offset + leases[b].bytes <= regions[a].offset);
            }
            QCOMPARE(buffers.size() > 1, largest == 4096);
        }
        VERIFY_CONTAINS(test::runErrorOf([&] { std::ignore = memory.place({{5000, 0, 0}}); }),
                        "opencl:0 is out of memory: 5000 bytes");
    }

    void aNetworkTooLargeIsRefusedBeforeMemoryIsTaken() {
        net::Graph graph{.values = {{{1 << 30}}}, .inputs = {0}};
        for (net::ValueId value = 1; value <= 1000; ++value) {
            graph.values.push_back(graph.values[0]);
            graph.nodes.push_back({net::Elementwise{}, {0}, value});
            graph.outputs.push_back(value);
        }
        VERIFY_CONTAINS(test::runErrorOf([&] { std::ignore = requireDevice("opencl:0").compile(NetStageSpec{graph}); }),
                        "opencl:0 is out of memory: 4299262263296 bytes");
    }

    void aProcessorDeclaresTheCoresThatItShares() {
        if (!isProcessor(m_runtime->device()))
            QSKIP("opencl:0 is not a processor");
        QCOMPARE(requireDevice("opencl:0").info().hardware, requireDevice("cpu").info().hardware);
    }

    void anNvidiaGpuDeclaresTheSameHardwareAsThroughCuda() {
        REQUIRE_DEVICE("cuda:0");
        const auto sameCard = [](const DeviceInfo& info) {
            return info.id.starts_with("opencl:") && info.hardware == requireDevice("cuda:0").info().hardware;
        };
        QVERIFY(std::ranges::any_of(listDevices(), sameCard));
    }

    void withoutAWorkingDriverTheListSaysWhy() {
        const QTemporaryDir vendors;
        const QByteArray folder = qgetenv("OCL_ICD_VENDORS");
        const QByteArray files = qgetenv("OCL_ICD_FILENAMES");
        const auto restore = qScopeGuard([&] {
            folder.isEmpty() ? qunsetenv("OCL_ICD_VENDORS") : qputenv("OCL_ICD_VENDORS", folder);
            files.isEmpty() ? qunsetenv("OCL_ICD_FILENAMES") : qputenv("OCL_ICD_FILENAMES", files);
        });
        qputenv("OCL_ICD_VENDORS", vendors.path().toUtf8());
        qunsetenv("OCL_ICD_FILENAMES");
        for (const char* library : {"", "libgone.so.1", "libm.so.6"}) {
            if (*library)
                std::ofstream(vendors.filePath("broken.icd").toStdString()) << library << '\n';
            const test::CliResult result = test::runCli({"devices"});
            QCOMPARE(result.status, 0);
            VERIFY_CONTAINS(result.out, "opencl:0  Not usable. No OpenCL driver");
        }
    }
};

LAMINA_SUITE(TestOpenCl)
#include "test_opencl.moc"
