#include "core/session/server/server.h"

#include "core/device/remote_devices.h"
#include "core/remote/connection.h"
#include "core/session/server/members.h"
#include "core/session/server/piece_store.h"
#include "core/session/server/runs.h"
#include "core/session/server/stage.h"
#include "kernels/host/machine_load.h"

#include <unistd.h>

namespace lamina::server {
namespace {

using Kind = wire::Request::KindCase;

Message replyWith(std::uint64_t number) {
    Message reply;
    reply.answer().add_numbers(number);
    return reply;
}

/// Gives each request a thread, and keeps those threads for the next.
class Server {
public:
    Server(int in, int out) : m_stream(in, out) {}

    void run() {
        Message own = remote::hello();
        m_stream.send(own);
        Message theirs;
        while (!theirs.envelope.has_hello())
            theirs = m_stream.receive();
        remote::requireSameVersion(theirs.envelope.hello(), "The client");
        std::unique_lock lock(m_mutex);
        m_channel.emplace(m_stream, std::bind_front(&Server::receive, this), [this](const std::string&) { end(); });
        while (!m_changed.wait_for(lock, std::chrono::milliseconds(100), [this] { return m_ended; }))
            tellProgress();
    }

private:
    struct Pending {
        std::shared_ptr<RunContext> context;
        Progress told;
    };

    void end() {
        const std::scoped_lock lock(m_mutex);
        m_ended = true;
        m_changed.notify_all();
    }

    void tellProgress() {
        for (auto& [number, pending] : m_pending) {
            const Progress progress = pending.context->progress.get();
            if (progress.text == pending.told.text && progress.fraction == pending.told.fraction)
                continue;
            pending.told = progress;
            Message message;
            message.envelope.set_call(number);
            message.envelope.mutable_progress()->set_text(progress.text);
            message.envelope.mutable_progress()->set_fraction(progress.fraction);
            m_channel->send(std::move(message));
        }
    }

    void receive(Message message) {
        constexpr std::size_t mostThreads = 1024;
        const std::uint64_t number = message.envelope.call();
        const std::scoped_lock lock(m_mutex);
        if (message.request().has_echo()) { // At once, since it times the link.
            Message reply{.parts = {remote::noise(std::min(message.request().echo(), remote::mostEchoBytes))}};
            reply.envelope.set_call(number);
            reply.envelope.mutable_reply();
            return m_channel->send(std::move(reply));
        }
        if (message.envelope.has_cancel() && m_pending.contains(number))
            m_pending[number].context->control.stop();
        if (!message.envelope.has_request())
            return;
        m_pending[number] = {m_queue.emplace_back(Call{std::move(message)}).context};
        if (m_queue.size() > m_idleThreads && m_threads < mostThreads) {
            std::thread(&Server::work, this).detach();
            ++m_threads;
        }
        m_queued.notify_one();
    }

    void work() {
        for (;;) {
            std::unique_lock lock(m_mutex);
            ++m_idleThreads;
            m_queued.wait(lock, [this] { return !m_queue.empty(); });
            --m_idleThreads;
            Call call = std::move(m_queue.front());
            m_queue.pop_front();
            lock.unlock();
            const std::uint64_t number = call.message.envelope.call();
            Message reply = answer(call);
            reply.envelope.set_call(number);
            lock.lock();
            m_pending.erase(number);
            m_channel->send(std::move(reply));
        }
    }

    Message answer(Call& call) try {
        const OwnWork working;
        Message reply = dispatch(call);
        wire::Reply& content = reply.answer();
        for (const std::string& warning : call.context->warnings.drain())
            content.add_warnings(warning);
        return reply;
    } catch (const std::exception& error) {
        Message reply;
        *reply.envelope.mutable_failure() = remote::toFailure(error);
        return reply;
    }

    Message dispatch(Call& call) {
        const wire::Request& request = call.message.request();
        switch (request.kind_case()) {
        case Kind::kListDevices: return describeOwnDevices(request.list_devices());
        case Kind::kFreeBytes: return replyWith(ownDevice(request.free_bytes()).freeBytes());
        case Kind::kFindMissing: return findMissing(request.find_missing());
        case Kind::kStorePiece: storePiece(request.store_piece(), call.message.takePart(0)); return {};
        case Kind::kClose: release(request.close()); return {};
        case Kind::kCompileStage:
            hold(request.compile_stage().handle(), std::make_shared<ServedStage>(m_networks, call), call);
            return {};
        case Kind::kRunBatch: {
            const std::shared_ptr<ServedStage> stage = held<ServedStage>(request.run_batch().handle());
            return stage->run(std::move(call.message));
        }
        case Kind::kProfileDevice: return m_networks.profile(call);
        case Kind::kRunLab: return runLab(call);
        case Kind::kTimeWaves: return timeWaves();
        case Kind::kStartRun: return startRun(request.start_run());
        case Kind::kWatchRun: return watchRun(std::move(call.message));
        case Kind::kListRuns: return listRuns();
        case Kind::kReadFile: return readRunFile(request.read_file());
        case Kind::kForgetRun: forgetRun(request.forget_run()); return {};
        case Kind::kStartMembers: {
            const auto members = std::make_shared<ServedMembers>(request.start_members());
            hold(request.start_members().handle(), members, call);
            return replyWith(members->workers());
        }
        case Kind::kRunMember: return held<ServedMembers>(request.run_member().handle())->run(call);
        case Kind::kEcho:
        case Kind::KIND_NOT_SET: break;
        }
        throw RunError("It was asked for something that it does not know.");
    }

    /// Not if its client has called it off, and so may have closed it already.
    void hold(std::uint64_t handle, const std::shared_ptr<Held>& made, const Call& call) {
        const std::scoped_lock lock(m_mutex);
        if (!call.context->control.stopRequested())
            m_held.emplace(handle, made);
    }

    template <class Made> std::shared_ptr<Made> held(std::uint64_t handle) {
        const std::scoped_lock lock(m_mutex);
        const auto found = m_held.find(handle);
        auto made = found == m_held.end() ? nullptr : std::dynamic_pointer_cast<Made>(found->second);
        requireSound(made != nullptr, "a handle");
        return made;
    }

    void release(std::uint64_t handle) {
        std::unique_lock lock(m_mutex);
        const auto entry = m_held.extract(handle);
        lock.unlock();
        if (entry)
            entry.mapped()->close();
    }

    remote::Stream m_stream;
    Networks m_networks;
    std::mutex m_mutex; ///< Guards all below.
    std::deque<Call> m_queue;
    std::condition_variable m_queued;
    std::size_t m_threads = 0;
    std::size_t m_idleThreads = 0;
    std::map<std::uint64_t, Pending> m_pending;
    std::map<std::uint64_t, std::shared_ptr<Held>> m_held;
    bool m_ended = false;
    std::condition_variable m_changed;
    std::optional<remote::Channel> m_channel;
};

} // namespace

void serve(int in, int out) {
    if (write(out, remote::greeting.data(), remote::greeting.size()) != std::ssize(remote::greeting))
        return;
    static auto& server = *new Server(in, out); // Never destroyed: its threads end with the process.
    server.run();
}

} // namespace lamina::server
