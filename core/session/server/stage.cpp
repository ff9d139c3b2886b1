#include "core/session/server/stage.h"

#include "core/net/runtime/crossing.h"
#include "core/net/runtime/engine.h"
#include "core/remote/numbers.h"
#include "kernels/host/threads.h"

namespace lamina::server {
namespace {

net::Graph stageOf(const net::Graph& whole, const wire::CompileStage& asked) {
    const std::set<net::ValueId> made(asked.values().begin(), asked.values().end());
    std::vector<net::Node> nodes;
    std::ranges::copy_if(whole.nodes, std::back_inserter(nodes),
                         [&](const net::Node& node) { return made.contains(node.output); });
    net::Graph graph = net::subgraph(whole, std::move(nodes), {asked.outputs().begin(), asked.outputs().end()});
    requireSound(!made.empty() && graph.nodes.size() == made.size() &&
                     std::ranges::equal(graph.outputs, asked.outputs()),
                 "a stage");
    return graph;
}

/// Calls `work` with each index, on several threads.
void inParallel(std::size_t count, const std::function<void(std::size_t)>& work) {
    constexpr std::size_t fewestForThread = 2;
    std::atomic<std::size_t> next = 0;
    const auto take = [&] {
        for (std::size_t index = 0; (index = next++) < count;)
            work(index);
    };
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < std::min(count / fewestForThread, hostThreads() / 2))
        helpers.push_back(std::async(std::launch::async, take));
    take();
    for (std::future<void>& helper : helpers)
        helper.get();
}

} // namespace

ServedStage::ServedStage(Networks& networks, Call& call)
    : m_network(networks.open(call.message.request().compile_stage().model(), call.message.takePart(0))),
      m_context(call.context), m_whole(m_network->lowered.graph) {
    const wire::CompileStage& asked = call.message.request().compile_stage();
    const net::Lowered& lowered = m_network->lowered;
    const Device& device = ownDevice(asked.device());
    m_graph = stageOf(m_whole, asked);
    m_format = parseLinkFormat(asked.link_format());
    m_exact = {asked.exact().begin(), asked.exact().end()};
    const net::StageOptions options{.precision = parsePrecision(asked.precision()),
                                    .context = m_context.get(),
                                    .tune = asked.tune(),
                                    .fuse = asked.fuse(),
                                    .overlap = asked.overlap(),
                                    .whole = &m_whole,
                                    .kernels = {asked.kernels().begin(), asked.kernels().end()},
                                    .source = &lowered};
    requireSound(std::ranges::count(device.info().precisions, options.precision) > 0, "a precision");
    Placement placement(lowered.layerNodes.size());
    for (const net::Node& node : m_graph.nodes)
        placement[node.layer].devices = {asked.device()};
    net::requireDevices(placement, lowered, options.precision);
    m_runner.emplace(m_graph, device, m_network->floor, options).compile();

    // Beside those on the device, one that is being filled and one that is being emptied.
    m_images.resize(asked.overlap() ? m_runner->slotCount() + 2 : 1);
    while (m_freeBlocks.size() < m_images.size())
        m_freeBlocks.push_back(m_freeBlocks.size());
    const bool images = asked.images() && device.info().capabilities.preparesImages && !m_whole.inputs.empty() &&
                        std::ranges::count(m_graph.inputs, m_whole.inputs[0]) > 0;
    const std::array stages{&m_runner->stage()};
    m_ring.emplace(m_graph, std::vector{net::StagePlan{m_graph}}, m_images.size(), stages,
                   images ? std::optional(m_whole.inputs[0]) : std::nullopt);
}

std::shared_ptr<const std::size_t> ServedStage::takeBlock() {
    std::unique_lock lock(m_mutex);
    m_freed.wait(lock, [this] { return !m_freeBlocks.empty(); });
    const std::size_t block = m_freeBlocks.back();
    m_freeBlocks.pop_back();
    return {new std::size_t(block), [this](const std::size_t* used) {
                const std::scoped_lock freeing(m_mutex);
                m_freeBlocks.push_back(*std::unique_ptr<const std::size_t>(used));
                m_freed.notify_one();
            }};
}

void ServedStage::takeInputs(Message& request, std::size_t block) {
    m_ring->images(block).clear();
    const bool images = request.request().run_batch().images();
    if (!images)
        m_images[block].clear();
    requireSound(request.parts.size() >= m_graph.inputs.size(), "a batch");
    for (std::size_t index = 0; const net::ValueId input : m_graph.inputs) {
        Bytes part = request.takePart(index++);
        if (images && input == m_whole.inputs.at(0))
            takeImages(std::span(request.parts).subspan(m_graph.inputs.size()), block);
        else
            net::decodeValue(m_graph.values[input], std::move(part), m_ring->at(block, input));
    }
}

void ServedStage::takeImages(std::span<Bytes> rows, std::size_t block) {
    const net::Value& value = m_whole.values[m_whole.inputs[0]];
    requireSound(!isWide(value.type) && !value.varies && !value.shape.empty() && std::ssize(rows) == 2 * value.shape[0],
                 "a batch");
    const std::size_t rowSize = elementCount(value.shape, 1);
    auto* const values = static_cast<float*>(m_ring->at(block, m_whole.inputs[0]));
    const bool onDevice = m_ring->imageInput().has_value();
    std::vector<Image>& images = m_images[block];
    images.resize(value.shape[0]);
    inParallel(images.size(), [&](std::size_t row) {
        auto& [sent, image] = images[row];
        if (rows[2 * row].empty()) {
            images[row] = {};
            return remote::decodeNumbers(rows[2 * row + 1], {values + row * rowSize, rowSize});
        }
        if (sent != rows[2 * row]) {
            image = m_receiver.receive(rows[2 * row], rowSize, onDevice);
            sent = std::move(rows[2 * row]);
        }
        if (!onDevice)
            std::ranges::copy(image->onHost().values, values + row * rowSize);
    });
    if (onDevice && std::ranges::any_of(images, [](const Image& row) { return row.second != nullptr; }))
        for (const Image& row : images)
            m_ring->images(block).push_back(row.second);
}

net::StageTimes ServedStage::compute(std::size_t block) {
    const std::shared_lock beside(m_probing);
    const auto done = std::make_shared<std::promise<net::StageTimes>>();
    std::unique_lock lock(m_mutex);
    m_runner->process(*m_ring, block, m_turns++, [done](net::StageTimes times, const std::exception_ptr& failure) {
        failure ? done->set_exception(failure) : done->set_value(times);
    });
    lock.unlock();
    return done->get_future().get();
}

net::Probe ServedStage::probe(const wire::Probe& asked, std::size_t block) {
    requireSound(asked.row() >= 0 && asked.row() < asked.rows(), "a row");
    const std::scoped_lock alone(m_probing);
    net::Probe result{.costs = std::vector<LayerCost>(m_network->lowered.layerNodes.size())};
    m_runner->probe(*m_ring, block,
                    {asked.has_tap() ? std::optional(asked.tap()) : std::nullopt, {asked.row(), asked.rows()}}, result);
    return result;
}

Message ServedStage::run(Message request) {
    const std::shared_ptr<const std::size_t> block = takeBlock();
    if (m_context->control.stopRequested())
        throw Cancelled();
    takeInputs(request, *block);
    const wire::RunBatch& batch = request.request().run_batch();
    const std::optional<net::Probe> seen =
        batch.has_probe() ? std::optional(probe(batch.probe(), *block)) : std::nullopt;
    const net::StageTimes times = seen ? net::StageTimes() : compute(*block);
    const Stopwatch sinceDownload;

    Message reply;
    for (const net::ValueId output : m_graph.outputs)
        reply.parts.push_back(net::encodeValue(m_graph.values[output], m_ring->at(*block, output),
                                               m_exact.contains(output) ? LinkFormat::Exact : m_format));
    if (seen) {
        reply.parts.push_back(pack(seen->costs));
        reply.parts.push_back(pack(net::CrossingMaps::of(seen->features, batch.probe().most_bytes())));
    }
    for (std::size_t row = 0; row < m_images[*block].size(); ++row)
        if (const auto& image = m_images[*block][row].second; image && !image->error().empty())
            reply.answer().add_numbers(row);
    wire::BatchTimes& told = *reply.answer().mutable_times();
    told.set_upload_seconds(times.uploadSeconds);
    told.set_compute_seconds(times.computeSeconds);
    told.set_download_seconds(times.downloadSeconds);
    told.set_since_compute_seconds(sinceDownload.seconds() + times.downloadSeconds);
    told.set_held_seconds(request.sinceArrival.seconds());
    told.set_overlaps(m_runner->slotCount() > 1);
    return reply;
}

} // namespace lamina::server
