#pragma once

#include "kernels/cuda/net/kernel.h"
#include "kernels/host/timings.h"

#include <chrono>

namespace lamina::cuda {

/// The kernels that could do one piece of work.
struct Alternatives {
    std::string problem; ///< The same for all pieces that would have the same winner.
    Candidates candidates;
    std::string family; ///< If not empty, the same for pieces whose few best candidates are likely to be the same.
};

/// A candidate that was built, and ran.
struct Entry {
    std::size_t candidate = 0;
    Kernel kernel;
};

/// Times alternative kernels on their own buffers, and remembers the winner.
class Tuner {
public:
    /// Unless `timings` measures, a problem that was never timed gets the first kernel that runs.
    Tuner(cudaStream_t stream, Timings& timings);

    /// Nothing if no candidate runs.
    std::optional<Entry> choose(const Alternatives& alternatives);

    /// Nothing if the candidate does not suit or does not run.
    std::optional<Entry> tryOut(const Alternatives& alternatives, std::size_t candidate);

    /// The candidates that came close, if this tuner timed the problem. Among its neighbours, one may yet be faster.
    [[nodiscard]] std::vector<std::size_t> runnersUp(const std::string& problem) const;

    /// False once a first launch has waited long enough. Only what is likely to gain is then timed.
    [[nodiscard]] bool hasTime() const { return std::chrono::steady_clock::now() < m_deadline; }

    /// A lane with room for any kernel that was tried so far.
    [[nodiscard]] Lane lane() const { return {m_stream, m_workspace.get(), m_startsEarly}; }

private:
    /// Roughly, if it is far behind the `best` so far.
    [[nodiscard]] double seconds(const Kernel& kernel, double best) const;
    /// Those that a similar problem has shown to be the best; all, if none was timed.
    [[nodiscard]] std::vector<std::size_t> shortlist(const Alternatives& alternatives);

    cudaStream_t m_stream;
    Timings& m_timings;
    bool m_lackedMemory = false; ///< For a candidate of the latest choice, which might have won.
    bool m_startsEarly;
    std::chrono::steady_clock::time_point m_deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    DeviceArray<std::byte> m_workspace;
    std::size_t m_workspaceBytes = 0;
    std::map<std::string, std::vector<std::size_t>> m_runnersUp;
};

} // namespace lamina::cuda
