#include "core/session/server/members.h"

#include "core/remote/compression.h"
#include "core/session/server/piece_store.h"
#include "core/session/wave/hosted/packed_model.h"
#include "kernels/host/threads.h"

namespace lamina::server {
namespace {

std::shared_ptr<const WaveModel> waveModelIn(const wire::Parcel& parcel) {
    Unpacker packed = openParcel(parcel);
    return readWaveModel(packed);
}

} // namespace

ServedMembers::ServedMembers(const wire::StartMembers& asked)
    : m_device(ownDevice(asked.device())), m_baseModel(waveModelIn(asked.layers())),
      m_layers(stillLayers(*m_baseModel)) {
    constexpr std::size_t mostWorkers = 256;
    const std::size_t count = asked.per_device() > 0 ? asked.per_device() : usualWorkers(*m_baseModel, m_device, 1);
    while (m_workers.size() < std::min(count, mostWorkers))
        m_idle.push_back(&m_workers.emplace_back(m_device));
}

ServedMembers::~ServedMembers() {
    for (Worker& worker : m_workers)
        worker.thread.post([&worker] { worker.runner.reset(); }).wait();
}

std::optional<MemberOutcome> ServedMembers::runOn(Worker& worker, Call& call) {
    const wire::RunMember& asked = call.message.request().run_member();
    const auto prepare = [&](const Placement& placement) {
        if (!asked.has_model()) {
            wave::Scenario scenario = unpackScenario(call.message.takePart(0));
            requireSound(wave::Scenario{.source = scenario.source}.inputs().empty(), "a source");
            return prepareWave(std::move(scenario), m_baseModel.get(), placement);
        }
        std::shared_ptr<const WaveModel> model = waveModelIn(asked.model());
        const auto gridOf = [](const WaveLayer& layer) { return layer.relief->grid; };
        requireSound(std::ranges::equal(model->layers, m_baseModel->layers, {}, gridOf, gridOf), "a member");
        return model;
    };
    if (!worker.runner) {
        wave::useHostThreads(hostThreads() / m_workers.size());
        m_device.adoptThread();
        worker.runner.emplace(*m_baseModel, m_layers, m_device, m_firstLoad);
    }
    return worker.runner->run(asked.member(), prepare, *call.context, RunControl::Permit::Run);
}

Message ServedMembers::run(Call& call) {
    std::unique_lock lock(m_mutex);
    m_freed.wait(lock, [this] { return !m_idle.empty(); });
    Worker& worker = *m_idle.back();
    m_idle.pop_back();
    lock.unlock();
    auto running = worker.thread.post([&] { return runOn(worker, call); });
    running.wait();
    lock.lock();
    m_idle.push_back(&worker);
    m_freed.notify_one();
    lock.unlock();

    const std::optional<MemberOutcome> outcome = running.get();
    if (!outcome)
        throw Cancelled();
    Message reply{.parts = {pack(outcome->record)}};
    for (const auto& layer : outcome->maps)
        for (const std::vector<float>& map : layer)
            reply.parts.push_back(remote::compress(std::as_bytes(std::span(map))));
    return reply;
}

} // namespace lamina::server
