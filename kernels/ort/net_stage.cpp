#include "kernels/api/net/stage.h"
#include "kernels/host/threads.h"
#include "kernels/ort/library.h"
#include "kernels/ort/ort_device.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <fstream>
#include <numeric>

namespace lamina::ort {
namespace {

/// Its optimiser moves quantisation past other nodes, so a tensor is only what the model says without that.
Handle<Options> optionsFor(std::size_t threads, bool optimised) {
    auto options = make<Options>(createOptions);
    setThreads(options.get(), int(threads));
    setEntry(options.get(), "session.force_spinning_stop", "1"); // Other stages need the cores between its runs.
    if (!optimised)
        setOptimisationLevel(options.get(), 0);
    return options;
}

Handle<Session> open(const std::string& model, const Handle<Options>& options) {
    return make<Session>(createSession, environment(), model.data(), model.size(), options.get());
}

net::Value valueOf(const TensorInfo* info) {
    net::Value value{Shape(resultOf<std::size_t>(rank, info)), {}, net::ElementType(resultOf<int>(elementType, info))};
    extents(info, value.shape.data(), value.shape.size());
    value.varies = !hasShape(info) || !isNumber(value.type) ||
                   std::ranges::any_of(value.shape, [](std::int64_t extent) { return extent < 0; });
    return value;
}

std::vector<const char*> pointersTo(const std::vector<std::string>& names) {
    std::vector<const char*> pointers(names.size());
    std::ranges::transform(names, pointers.begin(), &std::string::c_str);
    return pointers;
}

class OrtStage final : public NetStage {
public:
    explicit OrtStage(const NetStageSpec& spec)
        : m_onnx(spec.onnx), m_nodeCount(spec.graph.nodes.size()),
          m_session(open(m_onnx->model, optionsFor(m_nodeCount > 0 ? hostThreads() : 1, spec.tune))),
          m_inputNames(pointersTo(m_onnx->inputs)), m_outputNames(pointersTo(m_onnx->outputs)) {
        const auto memory = make<MemoryInfo>(createHostMemoryInfo, 0, 0);
        for (const net::ValueId id : spec.graph.inputs) {
            const net::Value& input = spec.graph.values[id];
            std::vector<std::byte>& bytes = m_inputBytes.emplace_back(input.bytes());
            const auto type = isWide(input.type) ? net::ElementType::Int64 : net::ElementType::Float32;
            m_inputs.push_back(make<Value>(createTensor, memory.get(), bytes.data(), bytes.size(), input.shape.data(),
                                           input.shape.size(), int(type)));
        }
        for (const net::ValueId id : spec.graph.outputs)
            m_expected.push_back(spec.graph.values[id]);
    }

    void upload(std::size_t /*slot*/, std::span<const void* const> inputs) override {
        for (std::size_t i = 0; i < inputs.size(); ++i)
            std::memcpy(m_inputBytes[i].data(), inputs[i], m_inputBytes[i].size());
    }

    void compute(std::size_t /*slot*/) override {
        m_outputs.clear();
        m_outputs = runIn(m_session.get());
    }

    void download(std::size_t /*slot*/, std::span<void* const> outputs) override {
        for (std::size_t i = 0; i < outputs.size(); ++i) {
            const net::Value& expected = m_expected[i];
            const Shape shape = valueOf(make<TensorInfo>(tensorInfo, m_outputs[i].get()).get()).shape;
            const void* data = resultOf<void*>(tensorData, m_outputs[i].get());
            if (expected.varies)
                *static_cast<Tensor*>(outputs[i]) = net::Value{shape, {}, expected.type}.tensorAt(data);
            else if (shape == expected.shape)
                std::memcpy(outputs[i], data, expected.bytes());
            else
                throw RunError(fmt::format("ONNX Runtime made \"{}\" as {}, where {} was expected.", m_outputNames[i],
                                           toString(shape), toString(expected.shape)));
        }
    }

    void interrupt() override { setTerminate(m_runOptions.get()); }

    /// A session tells its nodes' times only once, so they are kept as shares of each later run.
    std::vector<double> timeNodes() override {
        if (m_shares.empty())
            m_shares = measureShares();
        const auto start = std::chrono::steady_clock::now();
        compute(0);
        const double whole = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
        std::vector<double> seconds = m_shares;
        for (double& share : seconds)
            share *= whole;
        return seconds;
    }

private:
    std::vector<Handle<Value>> runIn(Session* session) const {
        std::vector<const Value*> inputs(m_inputs.size());
        std::ranges::transform(m_inputs, inputs.begin(), &Handle<Value>::get);
        std::vector<Value*> outputs(m_outputNames.size());
        run(session, m_runOptions.get(), m_inputNames.data(), inputs.data(), inputs.size(), m_outputNames.data(),
            outputs.size(), outputs.data());
        return {outputs.begin(), outputs.end()};
    }

    [[nodiscard]] nlohmann::json traceOfSomeRuns() const {
        constexpr int runs = 3;
        std::string folder = std::filesystem::temp_directory_path() / "lamina-XXXXXX";
        if (!mkdtemp(folder.data()))
            throw RunError(fmt::format("Cannot make {}: {}.", folder, std::strerror(errno)));
        const std::shared_ptr<void> remover(nullptr, [&](void*) {
            std::error_code ignored;
            std::filesystem::remove_all(folder, ignored);
        });
        const Handle<Options> options = optionsFor(hostThreads(), true);
        enableProfiling(options.get(), (folder + "/trace").c_str());
        const Handle<Session> session = open(m_onnx->model, options);
        for (int pass = 0; pass < runs; ++pass)
            runIn(session.get());
        auto* allocator = resultOf<Allocator*>(defaultAllocator);
        char* name = resultOf<char*>(endProfiling, session.get(), allocator);
        std::ifstream file(name);
        deallocate(allocator, name);
        return nlohmann::json::parse(file, nullptr, false);
    }

    /// A kernel's name starts with that of a node or a tensor. One that ONNX Runtime has named anew counts to the node
    /// before it.
    [[nodiscard]] std::vector<double> measureShares() const {
        std::vector<double> least(m_nodeCount, INFINITY);
        std::vector<double> current(m_nodeCount);
        std::size_t node = 0;
        for (const nlohmann::json& event : traceOfSomeRuns()) {
            std::string name = event.is_object() ? event.value("name", "") : "";
            if (name == "model_run") {
                std::ranges::transform(least, current, least.begin(),
                                       [](double a, double b) { return std::min(a, b); });
                std::ranges::fill(current, node = 0);
            }
            if (!name.ends_with("_kernel_time"))
                continue;
            while (!name.empty() && !m_onnx->nodes.contains(name))
                name.pop_back();
            node = name.empty() ? node : m_onnx->nodes.at(name);
            current[node] += event.value("dur", 0.0);
        }
        const double total = std::reduce(least.begin(), least.end());
        for (double& share : least)
            share = total > 0 && std::isfinite(total) ? share / total : 1.0 / double(m_nodeCount);
        return least;
    }

    std::shared_ptr<const OnnxStage> m_onnx;
    std::size_t m_nodeCount;
    Handle<Session> m_session;
    Handle<RunOptions> m_runOptions = make<RunOptions>(createRunOptions);
    std::vector<const char*> m_inputNames;
    std::vector<const char*> m_outputNames;
    std::vector<std::vector<std::byte>> m_inputBytes;
    std::vector<Handle<Value>> m_inputs;
    std::vector<net::Value> m_expected;
    std::vector<Handle<Value>> m_outputs;
    std::vector<double> m_shares;
};

} // namespace

std::unique_ptr<NetStage> compileNet(const NetStageSpec& spec) {
    if (!spec.onnx)
        throw InputError("ort runs only the layers of an ONNX model.");
    return std::make_unique<OrtStage>(spec);
}

std::vector<net::Value> describeOutputs(const std::string& model) {
    const Handle<Session> session = open(model, optionsFor(1, false));
    std::vector<net::Value> outputs(resultOf<std::size_t>(outputCount, session.get()));
    for (std::size_t i = 0; i < outputs.size(); ++i) {
        const auto type = make<TypeInfo>(outputType, session.get(), i);
        const auto* tensor = resultOf<const TensorInfo*>(asTensorInfo, type.get());
        outputs[i] = tensor ? valueOf(tensor) : net::Value{.type = net::ElementType::Undefined, .varies = true};
    }
    return outputs;
}

} // namespace lamina::ort
