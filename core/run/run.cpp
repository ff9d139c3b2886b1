#include "core/run/run.h"

#include "kernels/api/error.h"
#include "kernels/host/machine_load.h"
#include "kernels/host/threads.h"

#include <omp.h>

namespace lamina {

Run::Run(std::shared_ptr<Job> job, Start start) : m_job(std::move(job)) {
    if (start == Start::OneStep)
        m_context.control.step();
    m_worker = std::jthread([this] { work(); });
}

Run::~Run() {
    m_context.control.stop();
}

void Run::work() {
    try {
        const OwnWork working;
        omp_set_num_threads(int(hostThreads()));
        m_job->run(m_context);
        m_outcome = m_context.control.stopRequested() ? RunState::Stopped : RunState::Finished;
    } catch (const std::bad_alloc&) {
        m_failure = std::make_exception_ptr(RunError("The computer ran out of memory."));
    } catch (const std::exception&) {
        m_failure = std::current_exception();
    }
    m_ended = true;
}

RunState Run::state() const {
    if (m_ended)
        return m_failure ? RunState::Failed : m_outcome;
    if (m_context.control.stopRequested())
        return RunState::Stopping;
    return m_context.control.paused() ? RunState::Paused : RunState::Running;
}

std::string Run::error() const try {
    if (m_ended && m_failure)
        std::rethrow_exception(m_failure);
    return {};
} catch (const std::exception& error) {
    return error.what();
}

void Run::wait() {
    if (m_worker.joinable())
        m_worker.join();
    if (m_failure)
        std::rethrow_exception(m_failure);
}

} // namespace lamina
