#include "core/session/server/networks.h"

#include "core/io/net/onnx_writer.h"
#include "core/io/net/profile_file.h"
#include "core/net/lab/kernel_benchmark.h"
#include "core/net/lab/packed.h"
#include "core/net/runtime/crossing.h"
#include "core/remote/compression.h"
#include "core/session/net_tools/profile.h"
#include "core/session/server/piece_store.h"

namespace lamina::server {
namespace {

void requireWhole(const net::Constant& constant) {
    requireSound(isNumber(constant.type) ? constant.tensor != nullptr : constant.tensor == nullptr, "a constant");
    if (constant.tensor)
        net::requireWhole(*constant.tensor);
}

/// What the ONNX reader makes sure of, and lowering relies on.
void requireWhole(const net::Model& model, int depth = 0) {
    constexpr int mostDepth = 100;
    requireSound(depth < mostDepth, "a model");
    for (const auto& [name, constant] : model.initialisers)
        requireWhole(constant);
    for (const net::ModelNode& node : model.nodes) {
        for (const auto& [name, attribute] : node.attributes) {
            if (const auto* constant = std::get_if<net::Constant>(&attribute))
                requireWhole(*constant);
            else if (const auto* stored = std::get_if<net::Stored>(&attribute); stored && stored->graph)
                requireWhole(*stored->graph, depth + 1);
        }
    }
}

std::vector<Tensor> unpackInputs(const Bytes& packed) {
    auto inputs = Unpacker(packed).next<std::vector<Tensor>>();
    for (const Tensor& input : inputs)
        net::requireWhole(input, true);
    return inputs;
}

} // namespace

std::shared_ptr<const net::Model> Networks::modelOf(const wire::Parcel& parcel) {
    if (const std::string pieces = parcel.SerializeAsString(); !m_latestModel || pieces != m_latestParcel) {
        m_latest.reset();
        m_latestModel.reset();
        const auto model = std::make_shared<net::Model>(openParcel(parcel).next<net::Model>());
        requireWhole(*model);
        model->serialise = io::serialiseOnnx;
        m_latestModel = model;
        m_latestParcel = pieces;
    }
    return m_latestModel;
}

std::shared_ptr<ServedNetwork> Networks::open(const wire::Parcel& model, const Bytes& inputs) {
    const std::scoped_lock lock(m_mutex);
    std::erase_if(m_networks, [](const auto& known) { return known.second.expired(); });
    std::weak_ptr<ServedNetwork>& known = m_networks[model.SerializeAsString() + remote::digestOf(inputs)];
    if (std::shared_ptr<ServedNetwork> network = known.lock())
        return network;
    const auto network = std::make_shared<ServedNetwork>();
    network->model = modelOf(model);
    network->lowered = net::lowerToRun(*network->model, unpackInputs(inputs));
    known = m_latest = network;
    return network;
}

Message Networks::profile(Call& call) {
    const wire::ProfileDevice& asked = call.message.request().profile_device();
    const Bytes packed = call.message.takePart(0);
    const std::shared_ptr<ServedNetwork> network = open(asked.model(), packed);
    const std::vector<Tensor> inputs = unpackInputs(packed);
    for (const Tensor& input : inputs)
        net::requireWhole(input);
    const Profile profile{.devices = {measureDevice(network->lowered, inputs, ownDevice(asked.device()),
                                                    parsePrecision(asked.precision()), *call.context)}};
    return {.parts = {pack(io::profileText(profile, {}))}};
}

Message runLab(Call& call) {
    const auto request = call.message.unpack<lab::Request>(0);
    for (const std::string& id : request.devices)
        ownDevice(id);
    lab::KernelBenchmark benchmark(request);
    benchmark.run(*call.context);
    return {.parts = {pack(benchmark.results.get())}};
}

} // namespace lamina::server
