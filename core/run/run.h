#pragma once

#include "core/run/job.h"

#include <atomic>
#include <exception>
#include <memory>
#include <thread>

namespace lamina {

enum class RunState { Running, Paused, Stopping, Finished, Stopped, Failed };

/// A job on its own worker thread. Viewers poll it, so no result can arrive after its receiver is gone.
class Run {
public:
    enum class Start { Running, OneStep };

    explicit Run(std::shared_ptr<Job> job, Start start = Start::Running);
    /// Stops the job and waits for it. To avoid the wait, ask it to stop and keep the run until it has ended.
    ~Run();

    [[nodiscard]] RunContext& context() { return m_context; }
    [[nodiscard]] RunState state() const;
    [[nodiscard]] bool ended() const { return m_ended; }

    /// Why the run failed, in words for the user. Empty unless the state is Failed.
    [[nodiscard]] std::string error() const;

    /// Waits for the end, and throws what the job threw.
    void wait();

private:
    void work();

    std::shared_ptr<Job> m_job;
    RunContext m_context;
    std::exception_ptr m_failure; ///< With m_outcome, written before m_ended and read after it.
    RunState m_outcome = RunState::Finished;
    std::atomic<bool> m_ended = false;
    std::jthread m_worker;
};

} // namespace lamina
