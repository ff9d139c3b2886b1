#include "kernels/cpu/net/team.h"

#include <hwy/cache_control.h>
#include <omp.h>

#include <atomic>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

namespace lamina::cpu {
namespace {

/// Spins for longer than most steps take, and then sleeps. Returns the new value.
int awaitChange(const std::atomic<int>& value, int old) {
    constexpr double longestSpin = 300e-6;
    double deadline = 0;
    for (int spins = 1;; ++spins) {
        if (const int now = value.load(std::memory_order_acquire); now != old)
            return now;
        hwy::Pause();
        if (spins == 64)
            deadline = omp_get_wtime() + longestSpin;
        else if (spins % 64 == 0 && omp_get_wtime() > deadline)
            value.wait(old);
    }
}

class Team {
public:
    explicit Team(int size) : m_queues(size) {}

    [[nodiscard]] int size() const { return int(m_queues.size()); }

    void share(int parts, const void* work, void (*call)(const void*, int, int)) {
        m_work = work;
        m_call = call;
        m_left = parts;
        for (int member = 0; member < size(); ++member)
            m_queues[member].parts.store(Range{0, parts}.part(member, size()), std::memory_order_release);
        announce(m_round + 1);
        takeParts(0, size());
        for (int left = m_left; left != 0;)
            left = awaitChange(m_left, left);
    }

    void serve(int member) {
        constexpr int neighbours = 4; // If all looked everywhere, a large team would spend its time looking.
        for (int round = 0; (round = awaitChange(m_round, round)) != dismissed;)
            takeParts(member, std::min(size(), neighbours));
    }

    void dismiss() { announce(dismissed); }

private:
    static constexpr int dismissed = -1;

    struct alignas(128) Queue {
        std::atomic<Range> parts{Range{0, 0}};

        std::optional<int> take(bool fromFront) {
            for (Range seen = parts; seen.size() > 0;)
                if (parts.compare_exchange_weak(seen, {seen.first + fromFront, seen.end - !fromFront}))
                    return fromFront ? seen.first : seen.end - 1;
            return {};
        }
    };

    void announce(int round) {
        m_round = round;
        m_round.notify_all();
    }

    /// The work cannot change while a part that was taken is unreported, so it is read only after one is taken.
    void takeParts(int member, int queues) {
        for (int away = 0; away < queues && (away == 0 || m_left > 0); ++away) {
            int done = 0;
            for (; const auto part = m_queues[(member + away) % size()].take(away == 0); ++done)
                m_call(m_work, *part, member);
            if (done > 0 && (m_left -= done) == 0)
                m_left.notify_all();
        }
    }

    std::vector<Queue> m_queues;
    alignas(128) std::atomic<int> m_round = 0;
    const void* m_work = nullptr;
    void (*m_call)(const void*, int, int) = nullptr;
    alignas(128) std::atomic<int> m_left = 0;
};

thread_local Team* ledTeam = nullptr;

} // namespace

void leadTeam(int size, const std::function<void()>& lead) {
    Team team(size);
    if (team.size() == 1)
        return lead();
    std::exception_ptr failure;
#pragma omp parallel num_threads(team.size())
    if (omp_get_thread_num() > 0) {
        team.serve(omp_get_thread_num());
    } else {
        ledTeam = &team;
        try {
            lead();
        } catch (...) {
            failure = std::current_exception();
        }
        ledTeam = nullptr;
        team.dismiss();
    }
    if (failure)
        std::rethrow_exception(failure);
}

int teamSize() {
    return ledTeam ? ledTeam->size() : 1;
}

void shareParts(int parts, const void* work, void (*call)(const void*, int, int)) {
    if (ledTeam && parts > 1)
        return ledTeam->share(parts, work, call);
    for (int part = 0; part < parts; ++part)
        call(work, part, 0);
}

} // namespace lamina::cpu
