#include "core/session/ensemble/job.h"

#include "core/cluster/dealer.h"
#include "core/run/task_queue.h"
#include "core/session/ensemble/member_workers.h"
#include "core/session/scenario/format_1.h"
#include "kernels/host/host.h"

#include <fmt/core.h>

#include <tuple>

namespace lamina {
namespace {

using namespace std::chrono_literals;

/// Of its time, the most that a run gives to checkpoints.
constexpr double checkpointShare = 0.02;
constexpr double leastCheckpointSeconds = 1;
constexpr double mostCheckpointSeconds = 600;
/// To judge the cost of the first.
constexpr double checkpointCellsPerSecond = 4e6;
constexpr double reportSeconds = 5;
constexpr int mostWarnings = 20;
/// The leader's own workers need the other cores.
constexpr std::size_t mostCollectingThreads = 4;

class RemoteMemberQueue final : public MemberQueue {
public:
    explicit RemoteMemberQueue(DealerClient& client) : m_client(client) {}

    std::optional<int> take() override { return m_client.take(); }
    void deliver(const MemberOutcome& outcome) override { m_client.deliver(outcome); }

private:
    DealerClient& m_client;
};

void follow(const EnsembleModel& model, const EnsembleSettings& settings, const std::vector<const Device*>& devices,
            RunContext& context) {
    DealerClient client(*settings.cluster);
    RemoteMemberQueue queue(client);
    const MemberWorkers workers(model, devices, settings.perDevice, queue, context);
    for (; workers.working(); std::this_thread::sleep_for(20ms))
        if (client.isDismissed())
            context.control.stop();
    client.leave(context.control.stopRequested(), workers.failure());
    client.awaitDismissal();
}

} // namespace

class EnsembleJob::Leader final : public MemberQueue {
public:
    Leader(EnsembleJob& job, EnsembleFolder& folder, RunningStatistics& running, RunContext& context)
        : m_job(job), m_model(*job.m_model), m_cluster(*job.m_settings.cluster), m_context(context), m_running(running),
          m_folder(folder), m_summary{.members = m_model.members.size(),
                                      .finished = running.finished(),
                                      .skipped = running.finished(),
                                      .ranks = m_cluster.size()} {
        double cells = 0;
        for (const WaveLayer& layer : m_model.baseModel->layers)
            cells += static_cast<double>(layer.relief->grid.size());
        timeCheckpoints(cells / checkpointCellsPerSecond);
    }

    /// Returns why the run could not go on, if it could not.
    std::string run(const std::vector<const Device*>& devices) {
        Dealer dealer(m_cluster, m_cluster.size() - 1,
                      {.next = [this](int) { return take(); },
                       .result = [this](int rank, Unpacker result) { collect(rank, std::move(result)); },
                       .left = [this](int rank, Unpacker report) { noteLeaving(rank, std::move(report)); }});
        publish();
        m_folder.report(m_summary);
        m_clock.restart();
        {
            const MemberWorkers workers(m_model, devices, m_job.m_settings.perDevice, *this, m_context);
            while (workers.working() || dealer.hasClients()) {
                if (m_context.control.stopRequested())
                    dealer.dismiss();
                saveIfDue();
                if (dealer.hasClients())
                    dealer.serve();
                else
                    std::this_thread::sleep_for(10ms);
            }
            m_failure = m_failure.empty() ? workers.failure() : m_failure;
        }
        dealer.dismiss();
        m_collecting.drain();
        m_context.progress.set({"Writing the results"});
        m_summary.memberSeconds = m_clock.seconds();
        m_summary.error = m_failure;
        m_summary.status = !m_failure.empty()                                          ? "failed"
                           : m_summary.finished + m_summary.failed < m_summary.members ? "stopped"
                                                                                       : "finished";
        m_job.report.set(m_folder.finish(m_summary));
        publish();
        return m_failure;
    }

    std::optional<int> take() override {
        const std::scoped_lock lock(m_mutex);
        while (m_next < m_summary.members && m_running.has(m_next))
            ++m_next;
        return m_next < m_summary.members && !m_context.control.stopRequested() ? std::optional(m_next++)
                                                                                : std::nullopt;
    }

    void deliver(const MemberOutcome& outcome) override {
        const MemberRecord& record = outcome.record;
        const Stopwatch watch;
        m_folder.record(record);
        if (record.figures.failed == 0)
            m_running.add(outcome);
        const std::scoped_lock lock(m_mutex);
        m_summary.statisticsSeconds += watch.seconds();
        m_summary.sourceSeconds += record.figures.sourceSeconds;
        m_summary.waveSeconds += record.figures.waveSeconds;
        m_summary.memberSeconds = m_clock.seconds();
        if (record.figures.failed == 0)
            countFinished(record);
        else
            countFailed(record);
        if (m_job.m_settings.watched)
            m_job.records.push(record);
        publish();
    }

private:
    void countFinished(const MemberRecord& record) {
        ++m_summary.finished;
        const auto key = [](const EnsembleSummary::Worker& worker) { return std::tie(worker.rank, worker.device); };
        const EnsembleSummary::Worker own{record.figures.rank, record.device};
        auto worker = std::ranges::lower_bound(m_summary.workers, key(own), {}, key);
        if (worker == m_summary.workers.end() || key(*worker) != key(own))
            worker = m_summary.workers.insert(worker, own);
        ++worker->members;
        worker->loads += record.figures.loads;
    }

    void countFailed(const MemberRecord& record) {
        const EnsembleSummary::Failure failure{record.figures.member + 1,
                                               m_model.members.draw(record.figures.member).name, record.message};
        if (++m_summary.failed <= mostWarnings)
            m_context.warnings.push(
                fmt::format("Member {}, \"{}\", failed. {}", failure.member, failure.name, failure.error));
        std::vector<EnsembleSummary::Failure>& kept = m_summary.failures;
        kept.insert(std::ranges::upper_bound(kept, failure.member, {}, &EnsembleSummary::Failure::member), failure);
        kept.resize(std::min(kept.size(), EnsembleSummary::mostFailuresKept));
    }

    void publish() {
        m_job.summary.set(m_summary);
        m_context.progress.set(progressOf(m_summary));
    }

    void collect(int rank, Unpacker result) {
        const std::size_t bytes = result.size();
        m_collecting.post(bytes, [this, rank, message = std::make_shared<Unpacker>(std::move(result))] {
            wave::useHostThreads(std::min(hostCores().size(), mostCollectingThreads));
            auto outcome = message->next<MemberOutcome>();
            outcome.record.figures.rank = rank;
            deliver(outcome);
        });
    }

    void noteLeaving(int rank, Unpacker report) {
        if (report.next<bool>())
            m_context.control.stop();
        if (const auto failure = report.next<std::string>(); !failure.empty() && m_failure.empty())
            m_failure = fmt::format("On rank {}: {}", rank, failure);
    }

    void timeCheckpoints(double costSeconds) {
        m_checkpointDue = m_clock.seconds() + std::clamp(costSeconds / checkpointShare, leastCheckpointSeconds,
                                                         std::max(mostCheckpointSeconds, 10 * costSeconds));
    }

    /// Off this thread, which must go on dealing.
    void saveIfDue() {
        const bool reporting = m_clock.seconds() > m_reportDue;
        const bool saving = (m_job.checkpointWanted.exchange(false) || m_clock.seconds() > m_checkpointDue) &&
                            m_running.finished() > m_saved;
        if (reporting) {
            m_reportDue = m_clock.seconds() + reportSeconds;
            m_collecting.post(0, [this] { m_folder.report(m_job.summary.get()); });
        }
        if (!saving)
            return;
        m_saved = m_running.finished();
        m_checkpointDue = HUGE_VAL;
        m_collecting.post(0, [this] {
            const Stopwatch watch;
            wave::useHostThreads(hostCores().size());
            m_folder.checkpoint();
            timeCheckpoints(watch.seconds());
            const std::scoped_lock lock(m_mutex);
            m_summary.checkpointSeconds += watch.seconds();
        });
    }

    EnsembleJob& m_job;
    const EnsembleModel& m_model;
    Cluster& m_cluster;
    RunContext& m_context;
    RunningStatistics& m_running;
    EnsembleFolder& m_folder;
    Stopwatch m_clock;
    std::atomic<double> m_checkpointDue = 0;

    std::mutex m_mutex; ///< Guards the next two while there are workers.
    EnsembleSummary m_summary;
    int m_next = 0;

    int m_saved = m_summary.skipped;
    double m_reportDue = reportSeconds;
    std::string m_failure;
    TaskQueue m_collecting{std::size_t{1} << 29}; ///< Last, so that it ends before what it uses.
};

void EnsembleJob::run(RunContext& context) {
    Cluster& cluster = *m_settings.cluster;
    wave::useHostThreads(hostCores().size());
    context.progress.set({"Choosing devices"});
    const std::vector<const Device*> devices =
        ensembleDevices(m_settings.devices, cluster.size() > 1, *m_model->baseModel, context.warnings);
    auto kept = std::make_shared<RunningStatistics>(m_model);
    // Members that the first release left are joined by others that are computed as they were.
    const bool isFormat1 = cluster.leads() && !discards(m_settings.earlier) &&
                           kept->isOfFormat1(m_settings.folder / ensembleCheckpointName);
    if (Unpacker(cluster.broadcast(pack(isFormat1))).next<bool>()) {
        const auto first = std::make_shared<EnsembleModel>(*m_model);
        first->baseModel = format1::asFirstMade(*m_model->baseModel);
        m_model = first;
        kept = std::make_shared<RunningStatistics>(m_model);
    }
    const MemberFingerprints fingerprints(*m_model);
    const std::string checksum = ensembleChecksum(*m_model, fingerprints, *kept);
    std::optional<EnsembleFolder> folder;
    if (cluster.leads()) {
        folder.emplace(m_settings.folder, *m_model, fingerprints, *kept, m_settings.earlier);
        report.set(folder->finishedReport());
    }

    Unpacker start(cluster.broadcast(pack(checksum, !report.get().empty())));
    if (start.next<std::string>() != checksum)
        throw InputError(
            "This rank reads another ensemble than rank 0. Put its files where all machines see the same.");
    if (start.next<bool>())
        return;
    if (!cluster.leads()) {
        follow(*m_model, m_settings, devices, context);
    } else {
        context.progress.set({"Preparing the folder"});
        folder->start();
        Leader leader(*this, *folder, *kept, context);
        running.set(kept);
        if (const std::string failure = leader.run(devices); !failure.empty())
            throw RunError(failure);
    }
    // A rank that ended sooner would end the leader in mid-write.
    cluster.barrier();
}

Progress progressOf(const EnsembleSummary& summary) {
    const int ended = summary.finished + summary.failed;
    std::string text = fmt::format("{} of {} members", summary.finished, summary.members);
    if (summary.failed > 0)
        text += fmt::format(", {} failed", summary.failed);
    if (const int timed = summary.finished - summary.skipped;
        timed > 0 && ended < summary.members && summary.status == "running")
        text += fmt::format(", about {} left",
                            wave::formatDuration(std::ceil(summary.memberSeconds / timed * (summary.members - ended))));
    return {text, static_cast<double>(ended) / std::max(summary.members, 1)};
}

} // namespace lamina
