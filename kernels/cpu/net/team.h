#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

// Shares the steps of a network among the calling thread's OpenMP team. A parallel loop for each step would wait for
// every thread every time, even one that another program has displaced. Here the team meets once, and its leader waits
// only for parts that a thread has begun.
namespace lamina::cpu {

constexpr int divideUp(int a, int b) {
    return (a + b - 1) / b;
}

constexpr int roundUp(int a, int b) {
    return divideUp(a, b) * b;
}

struct Range {
    int first;
    int end;

    [[nodiscard]] int size() const { return end - first; }
    /// One of `count` nearly equal parts.
    [[nodiscard]] Range part(int index, int count) const {
        return {first + int(std::int64_t(size()) * index / count),
                first + int(std::int64_t(size()) * (index + 1) / count)};
    }
};

/// Calls `lead`, while the other `size` - 1 take parts of what it shares. It must not start OpenMP work itself.
void leadTeam(int size, const std::function<void()>& lead);

/// Those that take parts now: 1 outside leadTeam.
int teamSize();

void shareParts(int parts, const void* work, void (*call)(const void* work, int part, int member));

/// Calls work(part, member) for each part, and returns when all are done. Each thread starts on a run of parts of its
/// own, so that it finds what it wrote in the step before in its cache, and then takes from the ends of others'.
template <class Work> void share(int parts, const Work& work) {
    shareParts(parts, &work,
               [](const void* erased, int part, int member) { (*static_cast<const Work*>(erased))(part, member); });
}

/// Calls work(range, member) for ranges that cover `count` items, each of which costs about as much as copying
/// `floats`. Little work stays on one thread.
template <class Work> void shareRanges(int count, std::int64_t floats, const Work& work) {
    const std::int64_t each = std::min<std::int64_t>(count * floats / 4096 / teamSize(), 8);
    const int parts = int(std::min<std::int64_t>(each > 0 ? each * teamSize() : count * floats / 4096 + 1, count));
    share(parts, [&](int part, int member) { work(Range{0, count}.part(part, parts), member); });
}

} // namespace lamina::cpu
