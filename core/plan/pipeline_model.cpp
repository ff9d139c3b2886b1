#include "core/plan/pipeline_model.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <utility>

namespace lamina {
namespace {

using Flow = PipelineModel::Traffic::Flow;

void count(Flow& flow, const LayerGraph::Edge& edge, int change) {
    flow.tensors += change;
    flow.bytes += change * static_cast<std::int64_t>(edge.bytes);
    for (int format = 0; format < linkFormatCount; ++format)
        flow.linkBytes[format] += change * static_cast<std::int64_t>(edge.fixedLinkBytes.value_or(
                                               linkBytes(edge.bytes / sizeof(float), LinkFormat(format))));
}

/// The first stage is sent the images themselves.
LayerGraph::Edge asImages(LayerGraph::Edge edge, std::uint64_t imageBytes) {
    edge.fixedLinkBytes = imageBytes;
    return edge;
}

double secondsOver(const Link& link, const Flow& flow) {
    return link.seconds(flow.tensors, flow.bytes);
}

} // namespace

PipelineModel::PipelineModel(LayerGraph graph, Profile profile, Precision precision, std::string (*autoDevice)())
    : m_graph(std::move(graph)), m_profile(std::move(profile)), m_precision(precision), m_autoDevice(autoDevice),
      m_cutBytes(layerCount() + 1), m_weightsBefore(1), m_made(layerCount()), m_read(layerCount()),
      m_torn(layerCount() + 1) {
    for (const LayerGraph::Layer& layer : m_graph.layers)
        m_weightsBefore.push_back(m_weightsBefore.back() + layer.weightBytes);
    for (const DeviceProfile& device : m_profile.devices) {
        assert(device.layers.size() == layerCount());
        std::vector<double>& sums = m_secondsBefore.emplace_back(1);
        for (const LayerTime& layer : device.layers)
            sums.push_back(sums.back() + layer.medianSeconds);
    }
    for (std::size_t edge = 0; edge < m_graph.edges.size(); ++edge)
        indexEdge(edge);
}

void PipelineModel::indexEdge(std::size_t index) {
    const LayerGraph::Edge& edge = m_graph.edges[index];
    for (const std::size_t reader : edge.readers)
        m_read[reader].push_back(index);
    if (!edge.maker)
        return;
    m_made[*edge.maker].push_back(index);
    for (std::size_t cut = *edge.maker + 1; !edge.readers.empty() && cut <= edge.readers.back(); ++cut) {
        m_cutBytes[cut] += edge.bytes;
        if (!edge.fusedAway)
            continue;
        // An activation then starts a kernel of its own. If the reader has one already, it is the maker (padding,
        // dequantising) that needs one, and the reader's own may be slower.
        const std::size_t reader = *std::ranges::lower_bound(edge.readers, cut);
        for (const std::size_t layer : {reader, m_graph.layers[reader].absorbed ? reader : *edge.maker})
            if (std::ranges::count(m_torn[cut], layer) == 0)
                m_torn[cut].push_back(layer);
    }
}

std::optional<std::size_t> PipelineModel::findTarget(const std::string& device,
                                                     std::optional<Precision> precision) const {
    for (std::size_t target = 0; target < m_profile.devices.size(); ++target)
        if (m_profile.devices[target].device.id == device &&
            m_profile.devices[target].precision == floatPrecision(precision.value_or(m_precision)))
            return target;
    return {};
}

Assignment PipelineModel::inSingle(const std::string& device) const {
    return {{device}, m_precision == Precision::Fp32 ? std::nullopt : std::optional(Precision::Fp32)};
}

bool PipelineModel::suffersFrom(std::size_t target, std::size_t other) const {
    const DeviceProfile& own = m_profile.devices[target];
    const DeviceInfo& rival = m_profile.devices[other].device;
    return (own.switchSeconds > 0 && own.device.id != rival.id && shareHardware(own.device, rival)) ||
           (own.contention > 0 && isRivalPart(own.device, rival));
}

void PipelineModel::addInterference(std::size_t target, StageCost& cost) const {
    const DeviceProfile& device = m_profile.devices[target];
    cost.computeSeconds = cost.computeSeconds * (1 + device.contention) + device.switchSeconds;
}

std::vector<PipelineModel::Traffic> PipelineModel::trafficFrom(std::size_t first, std::size_t end) const {
    std::vector<Traffic> stages;
    Traffic traffic;
    Flow alive;
    for (std::size_t layer = first; layer < end; ++layer) {
        for (const std::size_t index : m_made[layer]) {
            const LayerGraph::Edge& edge = m_graph.edges[index];
            count(traffic.out, edge, 1);
            count(traffic.cutOut, edge, edge.isOutput ? 0 : 1);
            count(alive, edge, edge.fusedAway ? 0 : 1);
        }
        traffic.peakBytes = std::max<std::uint64_t>(traffic.peakBytes, alive.bytes);
        for (const std::size_t index : m_read[layer]) {
            const LayerGraph::Edge& edge = m_graph.edges[index];
            const bool inside = edge.maker && *edge.maker >= first;
            if (!inside && *std::ranges::lower_bound(edge.readers, first) == layer) {
                const bool images = first == 0 && edge.isFirstInput && m_profile.imageBytes > 0;
                count(traffic.in, images ? asImages(edge, m_profile.imageBytes) : edge, 1);
                count(traffic.cutIn, edge, edge.maker ? 1 : 0);
            } else if (inside && edge.readers.back() == layer && !edge.isOutput) {
                count(traffic.out, edge, -1);
                count(traffic.cutOut, edge, -1);
                count(alive, edge, edge.fusedAway ? 0 : -1);
            }
        }
        stages.push_back(traffic);
    }
    return stages;
}

template <class Visit> void PipelineModel::forTornLayers(std::size_t first, std::size_t end, const Visit& visit) const {
    for (const std::size_t layer : m_torn[first])
        if (layer >= first && layer < end)
            visit(layer);
    for (const std::size_t layer : m_torn[end])
        if (layer >= first && layer < end && std::ranges::count(m_torn[first], layer) == 0)
            visit(layer);
}

StageCost PipelineModel::stageCost(std::size_t target, std::size_t first, std::size_t end, const Traffic& traffic,
                                   LinkFormat format) const {
    const DeviceProfile& device = m_profile.devices[target];
    const std::uint64_t stored = m_weightsBefore[end] - m_weightsBefore[first] + traffic.peakBytes;
    const std::uint64_t ports = traffic.in.bytes + traffic.out.bytes;
    const std::uint64_t portBytes = device.device.capabilities.fixedPoint ? ports / 4 : ports;
    const bool overlaps = ports >= device.overlapsFromBytes.value_or(UINT64_MAX);
    StageCost cost{
        .computeSeconds = device.launchSeconds + m_secondsBefore[target][end] - m_secondsBefore[target][first] +
                          secondsOver(device.convertIn, traffic.cutIn) + secondsOver(device.convertOut, traffic.cutOut),
        .copySeconds = secondsOver(device.upload, traffic.in) + secondsOver(device.download, traffic.out) +
                       device.layers[end - 1].leavingSeconds +
                       (first > 0 ? device.layers[first - 1].leavingSeconds : 0),
        .wakeSeconds = device.wakeSeconds,
        .memoryBytes = stored / 4 * elementBytes(device.device, device.precision) + portBytes * (overlaps ? 2 : 1),
        .overlapsCopies = overlaps};
    forTornLayers(first, end, [&](std::size_t layer) { cost.computeSeconds += device.layers[layer].unfusedSeconds; });
    if (const std::optional<HostLink>& link = device.link) {
        const std::int64_t up = traffic.in.linkBytes[std::size_t(format)];
        const std::int64_t down = traffic.out.linkBytes[std::size_t(format)];
        cost.link = {double(up) / link->upBytesPerSecond,
                     double(down) / link->downBytesPerSecond,
                     link->roundTripSeconds,
                     link->batchesUnderWay(up, down),
                     double(up),
                     double(down)};
    }
    return cost;
}

void PipelineModel::addStage(std::vector<PipelineStage>& stages, const Assignment& assignment, std::size_t first,
                             std::size_t end, Performance& layers) const {
    const Traffic traffic = trafficFrom(first, end).back();
    PipelineStage& stage = stages.emplace_back(PipelineStage{first, end - 1, m_cutBytes[first]});
    const double share = 1.0 / double(assignment.devices.size());
    for (const std::string& id : assignment.devices) {
        const std::optional<std::size_t> target = findTarget(id, assignment.precision);
        if (!target) {
            const Precision precision = floatPrecision(assignment.precision.value_or(m_precision));
            layers.problem = fmt::format("{} has not been profiled in {}.", id, toString(precision));
            return;
        }
        const DeviceProfile& device = m_profile.devices[*target];
        for (std::size_t layer = first; layer < end; ++layer) {
            layers.layerSeconds[layer] += share * device.layers[layer].medianSeconds;
            if (const LayerTime& time = device.layers[layer];
                !time.supported && m_graph.layers[layer].runs && layers.problem.empty())
                layers.problem = fmt::format("{} cannot run layer {}{}{}.", id, layer + 1,
                                             time.objection.empty() ? "" : ": ", time.objection);
        }
        forTornLayers(first, end, [&](std::size_t layer) {
            layers.layerSeconds[layer] += share * device.layers[layer].unfusedSeconds;
        });
        stage.replicas.push_back({&device.device, stageCost(*target, first, end, traffic, assignment.linkFormat)});
    }
}

std::string PipelineModel::addInterference(std::vector<PipelineStage>& stages) const {
    std::vector<std::pair<std::size_t, StageCost*>> used;
    for (PipelineStage& stage : stages)
        for (auto& [device, cost] : stage.replicas)
            for (std::size_t target = 0; target < m_profile.devices.size(); ++target)
                if (device == &m_profile.devices[target].device)
                    used.emplace_back(target, &cost);
    double contention = 0;
    for (const auto& entry : used) {
        if (std::ranges::any_of(used, [&](const auto& other) { return suffersFrom(entry.first, other.first); })) {
            addInterference(entry.first, *entry.second);
            contention = std::max(contention, m_profile.devices[entry.first].contention);
        }
    }
    return contention < 0.25 ? "" : fmt::format("; sharing the processor costs up to {:.0f}%", 100 * contention);
}

Performance PipelineModel::predict(const Placement& placement) const {
    assert(placement.empty() || placement.size() == layerCount());
    Performance layers{.layerSeconds = std::vector<double>(layerCount())};
    std::vector<PipelineStage> stages;
    std::optional<Assignment> current;
    std::size_t first = 0;
    for (std::size_t layer = 0; layer < layerCount(); ++layer) {
        if (!m_graph.layers[layer].runs)
            continue;
        Assignment assignment = placement.empty() ? Assignment() : placement[layer];
        if (const std::string& only = m_graph.layers[layer].onlyDevice; assignment.devices.empty() && !only.empty())
            assignment = inSingle(only);
        if (assignment.devices.empty())
            assignment.devices = {m_autoDevice ? m_autoDevice() : "cpu"};
        if (current && assignment != *current)
            addStage(stages, *current, std::exchange(first, layer), layer, layers);
        current = std::move(assignment);
    }
    if (current)
        addStage(stages, *current, first, layerCount(), layers);
    if (!layers.problem.empty())
        return {.problem = layers.problem};
    const std::string remark = addInterference(stages);
    Performance result = balance(stages);
    result.bottleneck += remark;
    result.layerSeconds = std::move(layers.layerSeconds);
    return result;
}

} // namespace lamina
