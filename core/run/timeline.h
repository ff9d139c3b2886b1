#pragma once

#include "core/run/stopwatch.h"

#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace lamina {

enum class Activity { Prepare, Compute, Copy, Wait };

struct Span {
    std::string device;
    std::string label;
    Activity activity = Activity::Compute;
    double startSeconds = 0; ///< From the start of the run.
    double endSeconds = 0;
};

/// What each device did and when. Memory is bounded: totals cover the whole run, spans only its latest part.
/// Any thread.
class Timeline {
public:
    static constexpr std::size_t capacity = 20'000;

    [[nodiscard]] double now() const { return m_clock.seconds(); }
    void record(Span span);

    /// The spans still held that were recorded since `cursor`, which starts at 0 and is moved on.
    [[nodiscard]] std::vector<Span> spansSince(std::size_t& cursor) const;
    [[nodiscard]] double totalSeconds(const std::string& device, Activity activity) const;

private:
    Stopwatch m_clock;
    mutable std::mutex m_mutex;
    std::deque<Span> m_spans;
    std::size_t m_recorded = 0;
    std::map<std::pair<std::string, Activity>, double> m_totals;
};

/// Records a span that lasts as long as this object.
class ScopedSpan {
public:
    ScopedSpan(Timeline& timeline, std::string device, std::string label, Activity activity)
        : m_timeline(timeline), m_span{std::move(device), std::move(label), activity, timeline.now()} {}
    ScopedSpan(const ScopedSpan&) = delete;
    ScopedSpan& operator=(const ScopedSpan&) = delete;
    ~ScopedSpan() {
        m_span.endSeconds = m_timeline.now();
        m_timeline.record(std::move(m_span));
    }

private:
    Timeline& m_timeline;
    Span m_span;
};

} // namespace lamina
