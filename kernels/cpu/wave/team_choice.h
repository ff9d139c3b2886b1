#pragma once

#include <array>
#include <chrono>

namespace lamina::cpu {

/// Whether a repeated piece of work is shared among threads. For a small one that depends on how soon they wake, which
/// varies a hundredfold between machines and with their load, so both ways are timed now and then.
class TeamChoice {
public:
    /// Calls `work(shared)`.
    template <class Work> void run(long cells, Work work) {
        if (cells < fewestCells || cells > mostCells)
            return work(cells > mostCells);
        const int turn = m_turn;
        m_turn = (turn + 1) % period;
        if (turn >= 2 * trials)
            return work(m_time[1] < m_time[0]);
        const bool shared = turn < trials;
        const Clock::time_point start = Clock::now();
        work(shared);
        // The first of each kind moves the cells between caches, and does not count.
        m_time[shared] = turn % trials == 0 ? Clock::duration() : m_time[shared] + (Clock::now() - start);
    }

private:
    using Clock = std::chrono::steady_clock;

    static constexpr long fewestCells = 1 << 12;
    static constexpr long mostCells = 1 << 19;
    static constexpr int trials = 4;
    static constexpr int period = 1024;

    std::array<Clock::duration, 2> m_time{}; ///< Alone, and shared.
    int m_turn = 0;
};

} // namespace lamina::cpu
