#include "core/run/timeline.h"

#include <algorithm>

namespace lamina {

void Timeline::record(Span span) {
    const std::scoped_lock lock(m_mutex);
    m_totals[{span.device, span.activity}] += span.endSeconds - span.startSeconds;
    if (m_spans.size() == capacity)
        m_spans.pop_front();
    m_spans.push_back(std::move(span));
    ++m_recorded;
}

std::vector<Span> Timeline::spansSince(std::size_t& cursor) const {
    const std::scoped_lock lock(m_mutex);
    const auto count = static_cast<std::ptrdiff_t>(std::min(m_recorded - cursor, m_spans.size()));
    cursor = m_recorded;
    return {m_spans.end() - count, m_spans.end()};
}

double Timeline::totalSeconds(const std::string& device, Activity activity) const {
    const std::scoped_lock lock(m_mutex);
    const auto total = m_totals.find({device, activity});
    return total == m_totals.end() ? 0 : total->second;
}

} // namespace lamina
