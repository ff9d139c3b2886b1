#include "kernels/common/wave_stage/map_filter.h"

namespace lamina::scheme {
namespace {

static_assert(sizeof(MapFilter::Terms) == sizeof(MixTerms) && MapFilter::alignment == marginColumns);
constexpr long termFloats = sizeof(MixTerms) / sizeof(float);

} // namespace

PlacedFilter::PlacedFilter(const MapFilter& filter, long start)
    : m_steps(filter.steps), m_start(start), m_terms(start + static_cast<long>(filter.floats)),
      m_sums(m_terms + termFloats * std::ssize(filter.terms)), m_end(m_sums + std::ssize(filter.sums)) {}

Block PlacedFilter::result() const {
    const MapFilter::Map& map = m_steps.back().target;
    return {m_start + map.place, static_cast<std::size_t>(map.columns), static_cast<std::size_t>(map.rows),
            static_cast<std::size_t>(map.pitch)};
}

void PlacedFilter::load(WaveExecutor& executor, const MapFilter& filter) const {
    executor.upload({m_terms, termFloats * filter.terms.size()}, filter.terms.data());
    executor.upload({m_sums, filter.sums.size()}, filter.sums.data());
}

void PlacedFilter::run(WaveExecutor& executor) const {
    WaveArguments a{};
    for (const auto& [target, source, firstSum] : m_steps) {
        a.mix = {
            m_start + target.place, m_start + source.place, m_sums + firstSum, m_terms, target.pitch, source.pitch};
        executor.launch(source.rows > 0 ? WaveKernel::mixColumns : WaveKernel::mixRows, a, target.columns, target.rows);
    }
}

RunFilter runAlone(const MapFilter& filter, std::shared_ptr<WaveExecutor> executor) {
    const PlacedFilter placed(filter, 0);
    executor->allocate(placed.floats());
    placed.load(*executor, filter);
    return [placed, executor = std::move(executor)](std::span<const float> inputs, std::span<float> result) {
        executor->upload({0, inputs.size()}, inputs.data());
        placed.run(*executor);
        executor->download(placed.result(), result.data());
    };
}

} // namespace lamina::scheme
