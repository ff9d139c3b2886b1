#include "kernels/api/error.h"
#include "kernels/cuda/net/libraries.h"
#include "kernels/cuda/net/own_kernels.h"

#include <fmt/core.h>

#include <algorithm>

namespace lamina::cuda {
namespace {

using namespace net;

constexpr std::size_t enginesTried = 10;

/// A descriptor of cuDNN's graph API, which keeps alive those that it refers to. After a failed call it is false.
class Descriptor {
public:
    explicit Descriptor(cudnnBackendDescriptorType_t type) {
        cudnnBackendDescriptor_t raw = nullptr;
        m_good = cudnnBackendCreateDescriptor(type, &raw) == CUDNN_STATUS_SUCCESS;
        m_handle.reset(raw, [](cudnnBackendDescriptor_t done) { cudnnBackendDestroyDescriptor(done); });
    }

    explicit operator bool() const { return m_good; }
    [[nodiscard]] cudnnBackendDescriptor_t get() const { return m_handle.get(); }

    template <class T>
    Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, const std::vector<T>& values) {
        m_good = m_good &&
                 cudnnBackendSetAttribute(get(), name, type, std::ssize(values), values.data()) == CUDNN_STATUS_SUCCESS;
        return *this;
    }
    template <class T> Descriptor& set(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type, T value) {
        m_good = m_good && cudnnBackendSetAttribute(get(), name, type, 1, &value) == CUDNN_STATUS_SUCCESS;
        return *this;
    }
    Descriptor& integers(cudnnBackendAttributeName_t name, const Shape& values) {
        return set(name, CUDNN_TYPE_INT64, values);
    }
    Descriptor& link(cudnnBackendAttributeName_t name, const std::vector<Descriptor>& others) {
        std::vector<cudnnBackendDescriptor_t> handles;
        for (const Descriptor& other : others) {
            m_good = m_good && other;
            handles.push_back(other.get());
        }
        m_linked.push_back(std::make_shared<const std::vector<Descriptor>>(others));
        return set(name, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles);
    }
    Descriptor& finalise() {
        m_good = m_good && cudnnBackendFinalize(get()) == CUDNN_STATUS_SUCCESS;
        return *this;
    }

    /// Fills `values`, and shortens it to the count that there was.
    template <class T>
    std::vector<T> read(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                        std::vector<T> values) const {
        std::int64_t count = 0;
        if (!m_good || cudnnBackendGetAttribute(get(), name, type, std::ssize(values), &count, values.data()) !=
                           CUDNN_STATUS_SUCCESS)
            count = 0;
        values.resize(std::min(count, std::ssize(values)));
        return values;
    }

private:
    std::vector<std::shared_ptr<const void>> m_linked;
    std::shared_ptr<void> m_handle;
    bool m_good = false;
};

enum TensorId : std::int64_t { Input = 1, Filters, Bias, Residual, Output, Product, WithResidual, WithBias };

Descriptor channelsLast(TensorId id, const Shape& dims, cudnnDataType_t type, int pitch = 0) {
    const std::int64_t cell = pitch != 0 ? pitch : dims[1];
    Shape strides(dims.size(), 1);
    for (std::size_t axis = 2; axis < dims.size(); ++axis)
        strides[axis] = elementCount(dims, axis + 1) * cell;
    strides[0] = elementCount(dims, 2) * cell;
    return Descriptor(CUDNN_BACKEND_TENSOR_DESCRIPTOR)
        .set(CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, id > Output ? CUDNN_DATA_FLOAT : type)
        .integers(CUDNN_ATTR_TENSOR_DIMENSIONS, dims)
        .integers(CUDNN_ATTR_TENSOR_STRIDES, strides)
        .integers(CUDNN_ATTR_TENSOR_UNIQUE_ID, {id})
        .integers(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, {32})
        .set(CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN, id > Output)
        .finalise();
}

Descriptor pointwise(cudnnPointwiseMode_t mode, const Descriptor& x, const std::optional<Descriptor>& b,
                     const Descriptor& y) {
    const Descriptor function = Descriptor(CUDNN_BACKEND_POINTWISE_DESCRIPTOR)
                                    .set(CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE, mode)
                                    .set(CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
                                    .finalise();
    Descriptor operation(CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR);
    operation.link(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, {function})
        .link(CUDNN_ATTR_OPERATION_POINTWISE_XDESC, {x})
        .link(CUDNN_ATTR_OPERATION_POINTWISE_YDESC, {y});
    if (b)
        operation.link(CUDNN_ATTR_OPERATION_POINTWISE_BDESC, {*b});
    return operation.finalise();
}

/// The convolution alone, or with its residual, bias and ReLU in the order that cuDNN's fused kernels have them.
Descriptor operationGraph(cudnnHandle_t handle, const ConvStep& s, cudnnDataType_t type, bool fused) {
    const Geometry& g = s.geometry;
    const bool flat = isPlanar(g);
    const auto spatial = [flat](Shape front, const int* extents) {
        front.insert(front.end(), extents + (flat ? 1 : 0), extents + 3);
        return front;
    };
    const int ones[] = {1, 1, 1};
    const auto output = [&](TensorId id) {
        return channelsLast(id, spatial({g.batch, g.outChannels}, g.outExtent), type, id == Output ? s.outPitch : 0);
    };
    const Descriptor convolution =
        Descriptor(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR)
            .set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, CUDNN_DATA_FLOAT)
            .set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE, CUDNN_CROSS_CORRELATION)
            .integers(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, {flat ? 2 : 3})
            .integers(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, spatial({}, g.window.padBefore))
            .integers(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, spatial({}, g.window.padAfter))
            .integers(CUDNN_ATTR_CONVOLUTION_DILATIONS, spatial({}, g.window.dilation))
            .integers(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, spatial({}, g.window.stride))
            .finalise();
    Descriptor latest = output(fused ? Product : Output);
    std::vector operations{
        Descriptor(CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR)
            .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
                  {channelsLast(Input, spatial({g.batch, g.inChannels}, g.inExtent), type, s.inPitch)})
            .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
                  {channelsLast(Filters, spatial({g.outChannels, g.inChannels / s.groups}, g.window.size), type)})
            .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y, {latest})
            .link(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC, {convolution})
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA, CUDNN_TYPE_FLOAT, 1.f)
            .set(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA, CUDNN_TYPE_FLOAT, 0.f)
            .finalise()};
    const auto append = [&](cudnnPointwiseMode_t mode, const std::optional<Descriptor>& operand, TensorId result) {
        const Descriptor before = std::exchange(latest, output(result));
        operations.push_back(pointwise(mode, before, operand, latest));
    };
    if (fused) {
        const bool relu = s.activation.function == FnRelu;
        if (s.hasResidual)
            append(CUDNN_POINTWISE_ADD, output(Residual), WithResidual);
        append(CUDNN_POINTWISE_ADD, channelsLast(Bias, spatial({1, g.outChannels}, ones), type),
               relu ? WithBias : Output);
        if (relu)
            append(CUDNN_POINTWISE_RELU_FWD, {}, Output);
    }
    return Descriptor(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR)
        .link(CUDNN_ATTR_OPERATIONGRAPH_OPS, operations)
        .set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, handle)
        .finalise();
}

bool isAcceptable(const Descriptor& configuration, Precision precision) {
    const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    if (configuration.read(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::vector{engine.get()})
            .empty())
        return false;
    for (const auto note : engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
                                       std::vector<cudnnBackendNumericalNote_t>(CUDNN_NUMERICAL_NOTE_TYPE_COUNT))) {
        switch (note) {
        case CUDNN_NUMERICAL_NOTE_TENSOR_CORE: // On float tensors, that means TF32.
            if (precision == Precision::Fp32)
                return false;
            break;
        case CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS:
        case CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION:
        case CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC:
        case CUDNN_NUMERICAL_NOTE_FFT:
        case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_6x6:
        case CUDNN_NUMERICAL_NOTE_WINOGRAD_TILE_13x13: return false;
        default: break;
        }
    }
    // An engine that compiles its kernel now would take about a second for each layer, at every start.
    const auto behaviour = engine.read(CUDNN_ATTR_ENGINE_BEHAVIOR_NOTE, CUDNN_TYPE_BEHAVIOR_NOTE,
                                       std::vector<cudnnBackendBehaviorNote_t>(CUDNN_BEHAVIOR_NOTE_TYPE_COUNT));
    return std::ranges::count(behaviour, CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION) == 0;
}

/// The engines that cuDNN's heuristics propose for one graph, found when the first is needed.
class Proposals {
public:
    Proposals(Libraries& libraries, const Layer& layer, Precision precision, bool fused)
        : m_libraries(libraries), m_layer{layer.step, layer.io}, m_precision(precision), m_fused(fused) {}

    std::optional<Kernel> build(std::size_t rank) {
        if (!m_graph)
            propose();
        if (rank >= m_configurations.size())
            return {};
        const Descriptor plan = Descriptor(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR)
                                    .set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, m_libraries.cudnn())
                                    .link(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, {m_configurations[rank]})
                                    .finalise();
        const Shape workspace = plan.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, Shape(1));
        if (workspace.empty() || std::size_t(workspace[0]) > maxWorkspaceBytes)
            return {};
        return Kernel{[plan, graph = m_graph, handle = m_libraries.cudnn(), layer = m_layer,
                       fused = m_fused](const Lane& lane) { execute(handle, plan, layer, fused, lane); },
                      std::size_t(workspace[0])};
    }

private:
    void propose() {
        m_graph = operationGraph(m_libraries.cudnn(), m_layer.step,
                                 m_precision == Precision::Fp16 ? CUDNN_DATA_HALF : CUDNN_DATA_FLOAT, m_fused);
        for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
            const Descriptor heuristics = Descriptor(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR)
                                              .link(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, {*m_graph})
                                              .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode)
                                              .finalise();
            std::vector<Descriptor> results;
            std::vector<cudnnBackendDescriptor_t> handles;
            while (results.size() < 48)
                handles.push_back(results.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get());
            const std::size_t count =
                heuristics.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, handles).size();
            for (std::size_t i = 0; i < count; ++i)
                if (m_configurations.size() < enginesTried && isAcceptable(results[i], m_precision))
                    m_configurations.push_back(results[i]);
            if (!m_configurations.empty())
                return;
        }
    }

    static void execute(cudnnHandle_t handle, const Descriptor& plan, const Layer& layer, bool fused,
                        const Lane& lane) {
        const ConvStep& s = layer.step;
        const Binding& io = layer.io;
        cudnnSetStream(handle, lane.stream);
        Shape ids{Output, Input, Filters, Bias, Residual};
        std::vector<void*> pointers{io.out.data, io.in[0].data, io.in[1].data, io.in[2].data, io.in[3].data};
        ids.resize(!fused ? 3 : s.hasResidual ? 5 : 4);
        pointers.resize(ids.size());
        const Descriptor pack = Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                                    .integers(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, ids)
                                    .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, pointers)
                                    .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, lane.workspace)
                                    .finalise();
        if (const cudnnStatus_t status = cudnnBackendExecute(handle, plan.get(), pack.get());
            status != CUDNN_STATUS_SUCCESS)
            throw RunError(fmt::format("A cuDNN convolution failed: {}.", cudnnGetErrorString(status)));
        if (!fused)
            launchEpilogue(lane, layer, {io.in[2].data, io.in[3].data, s.activation});
        else if (s.activation.function != FnRelu && s.activation.function != FnIdentity)
            launchEpilogue(lane, layer, {.activation = s.activation});
    }

    Libraries& m_libraries;
    Layer m_layer;
    Precision m_precision;
    bool m_fused;
    std::optional<Descriptor> m_graph;
    std::vector<Descriptor> m_configurations;
};

} // namespace

Candidates cudnnCandidates(Libraries& libraries, const Layer& layer, Precision precision) {
    if (layer.step.usesIntegers)
        return {};
    Candidates candidates;
    for (const bool fused : {true, false}) {
        const auto proposals = std::make_shared<Proposals>(libraries, layer, precision, fused);
        for (std::size_t rank = 0; rank < (fused ? enginesTried : enginesTried / 2); ++rank)
            candidates.push_back({"cudnn", fmt::format("{} engine {}", fused ? "fused" : "unfused", rank + 1),
                                  [=] { return proposals->build(rank); }, Tier::Library});
    }
    return candidates;
}

} // namespace lamina::cuda
