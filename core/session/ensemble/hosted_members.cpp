#include "core/session/ensemble/hosted_members.h"

#include "core/map/products.h"
#include "core/remote/compression.h"
#include "core/session/ensemble/member_runner.h"
#include "core/session/scenario/source.h"
#include "core/session/wave/hosted/packed_model.h"

namespace lamina {
namespace {

wire::Parcel sendWaveModel(remote::Connection& connection, const WaveModel& model, RunContext* context) {
    return remote::sendParcel(
        connection, [&](auto& archive) { writeWaveModel(archive, model); }, "the layers", context);
}

class HostedMembers {
public:
    HostedMembers(const EnsembleModel& model, std::string device, RunContext& context)
        : m_model(model), m_baseModel(*model.baseModel), m_device(std::move(device)), m_context(context) {}
    HostedMembers(const HostedMembers&) = delete;
    ~HostedMembers() { m_connection->release(m_handle, false); }

    /// Gives how many members it takes at once.
    std::size_t start(int perDevice) {
        constexpr std::uint64_t mostWorkers = 256;
        remote::Message request;
        wire::StartMembers& start = *request.ask().mutable_start_members();
        *start.mutable_layers() = sendWaveModel(*m_connection, m_baseModel, &m_context);
        start.set_handle(m_handle);
        start.set_device(nameOnHost(m_device));
        start.set_per_device(perDevice);
        const remote::Message answer = m_connection->call(std::move(request), &m_context);
        remote::requireSound(answer.reply().numbers_size() == 1, "a reply");
        return std::min(answer.reply().numbers(0), mostWorkers);
    }

    void work(MemberQueue& queue) try {
        while (m_context.control.await() != RunControl::Permit::Stop)
            if (const std::optional<int> member = queue.take())
                queue.deliver(run(*member));
            else
                return;
    } catch (const Cancelled&) { // The control says so already.
    } catch (...) {
        m_context.control.stop();
        throw;
    }

private:
    /// The host makes the source itself, unless that needs a grid from a file.
    remote::Message requestFor(int member) const {
        remote::Message request;
        wire::RunMember& run = *request.ask().mutable_run_member();
        run.set_handle(m_handle);
        run.set_member(member);
        const wave::Scenario scenario = m_model.scenarioOf(member);
        wave::Scenario unfiled = scenario;
        unfiled.source.faults = faultsOf(scenario.source, m_baseModel);
        unfiled.source.faultTable.clear();
        if (wave::Scenario{.source = unfiled.source}.inputs().empty())
            request.parts.push_back(packScenario(unfiled));
        else
            *run.mutable_model() = sendWaveModel(*m_connection, *prepareWave(scenario, &m_baseModel), nullptr);
        return request;
    }

    MemberOutcome run(int member) const {
        const ScopedSpan span(m_context.timeline, m_device, m_model.members.draw(member).name, Activity::Compute);
        MemberOutcome outcome{{.figures = {.member = member}, .device = m_device}};
        remote::Message request;
        try {
            request = requestFor(member);
        } catch (const InputError& error) {
            blame(outcome, error.what());
            return outcome;
        }
        remote::Message answer =
            remote::Connection::Call(*m_connection, std::move(request)).wait(m_context.control.stopToken());
        outcome.record = answer.unpack<MemberRecord>(0);
        outcome.record.device = m_device;
        const MemberRecord& record = outcome.record;
        const std::size_t gauges = record.figures.failed == 0 ? m_baseModel.setup.gauges.size() : 0;
        remote::requireSound(record.figures.member == member && record.figures.rank == 0 &&
                                 (record.figures.failed != 0 ||
                                  (record.gaugeHeights.size() == gauges && record.gaugeArrivals.size() == gauges)),
                             "a member");
        for (std::size_t layer = 0, part = 1; record.figures.failed == 0 && layer < m_baseModel.layers.size();
             ++layer) {
            const std::size_t cells = m_baseModel.grid(layer).size();
            for (std::vector<float>& map : outcome.maps.emplace_back(mapsOf(m_baseModel, layer).size())) {
                const Bytes values = remote::expand(answer.takePart(part++), cells * sizeof(float));
                remote::requireSound(values.size() == cells * sizeof(float), "a map");
                const auto* first = reinterpret_cast<const float*>(values.data());
                map.assign(first, first + cells);
            }
        }
        return outcome;
    }

    const EnsembleModel& m_model;
    const WaveModel& m_baseModel;
    std::string m_device;
    RunContext& m_context;
    std::shared_ptr<remote::Connection> m_connection = remote::connectionTo(hostOf(m_device));
    std::uint64_t m_handle = m_connection->newHandle();
};

} // namespace

void runMembersOnHost(const EnsembleModel& model, const std::string& device, int perDevice, MemberQueue& queue,
                      RunContext& context) try {
    HostedMembers members(model, device, context);
    const std::size_t workers = members.start(perDevice);
    std::vector<std::future<void>> threads;
    // One more than it runs, so that it has the next while the last one's maps travel.
    while (threads.size() <= workers)
        threads.push_back(std::async(std::launch::async, [&] { members.work(queue); }));
    for (std::future<void>& thread : threads)
        thread.get();
} catch (const Cancelled&) { // The control says so already.
}

} // namespace lamina
