#pragma once

#include "kernels/common/wave_stage/executor.h"

namespace lamina::scheme {

/// A MapFilter in an executor's memory.
class PlacedFilter {
public:
    /// Its inputs lie at `start`, which is aligned.
    PlacedFilter(const MapFilter& filter, long start);

    [[nodiscard]] long start() const { return m_start; }
    [[nodiscard]] std::size_t floats() const { return m_end - m_start; }
    [[nodiscard]] Block result() const;

    void load(WaveExecutor& executor, const MapFilter& filter) const;
    void run(WaveExecutor& executor) const;

private:
    std::vector<MapFilter::Step> m_steps;
    long m_start;
    long m_terms;
    long m_sums;
    long m_end;
};

/// On an executor that does nothing else.
RunFilter runAlone(const MapFilter& filter, std::shared_ptr<WaveExecutor> executor);

} // namespace lamina::scheme
