#include "core/wave/source/passing_front.h"

#include <algorithm>
#include <cmath>

namespace lamina::wave {

double forcedShare(double speed, double depthMetres) {
    constexpr double least = 0.2;
    const double detuning = speed * speed / (gravity * depthMetres) - 1;
    return std::abs(detuning) > least ? 1 / detuning : detuning / (least * least);
}

PassingFront::PassingFront(const EdgePoint& point, std::span<const double> seconds, std::span<const EdgeSample> samples)
    : m_seconds(seconds) {
    // By least squares, the velocity that turns the slopes into the rates of change.
    double east = 0;
    double north = 0;
    double slopes = 0;
    double rates = 0;
    double peakedness = 0;
    for (std::size_t index = 1; index < samples.size(); ++index) {
        const EdgeSample& before = samples[index - 1];
        const EdgeSample& after = samples[index];
        const double rate = (after.inside - before.inside) / (seconds[index] - seconds[index - 1]);
        const double eastSlope = (before.east + after.east) / 2;
        const double northSlope = (before.north + after.north) / 2;
        east -= rate * eastSlope;
        north -= rate * northSlope;
        slopes += eastSlope * eastSlope + northSlope * northSlope;
        rates += rate * rate;
        peakedness += std::pow(rate, 4);
    }
    // A round low, or weather that comes from several sides, leaves much of the change unexplained.
    if (!(east * east + north * north > 0.8 * slopes * rates))
        return;
    // Several times as many frames as it takes to pass. A change that lasts through most of them is no front.
    const auto reach = static_cast<std::size_t>(3 * rates * rates / peakedness) + 1;
    if (reach > samples.size())
        return;
    const double speed = std::hypot(east, north) / slopes;
    const double outward =
        (point.outside.lon != point.place.lon ? east * std::copysign(1, point.outside.lon - point.place.lon)
                                              : north * std::copysign(1, point.outside.lat - point.place.lat)) /
        std::hypot(east, north);
    m_level = forcedShare(speed, point.depthMetres);
    m_outflow = m_level * speed * outward / point.depthMetres;
    m_delay = point.cellMetres * outward / speed;

    // The front is what stands out from the median of that many frames.
    float slow = 0;
    for (std::size_t index = 0; index < samples.size(); ++index) {
        if (index % (reach / 16 + 1) == 0) {
            std::vector<float> near(reach - std::min(reach, index)); // Before the first frame, nothing has changed.
            for (std::size_t other = index - std::min(reach, index); other < std::min(index + reach, samples.size());
                 ++other)
                near.push_back(samples[other].pressure);
            const auto middle = near.begin() + std::ssize(near) / 2;
            std::ranges::nth_element(near, middle);
            slow = *middle;
        }
        m_metres.push_back(samples[index].pressure - slow);
    }
}

double PassingFront::metresAt(double seconds) const {
    const std::size_t next = std::ranges::upper_bound(m_seconds, seconds) - m_seconds.begin();
    if (next == 0 || next >= m_metres.size())
        return 0;
    return std::lerp(double{m_metres[next - 1]}, double{m_metres[next]},
                     (seconds - m_seconds[next - 1]) / (m_seconds[next] - m_seconds[next - 1]));
}

ForcedWave PassingFront::at(double seconds) const {
    return {.head = (1 + m_level) * metresAt(seconds - m_delay),
            .outflow = m_outflow * metresAt(seconds - m_delay / 2)};
}

} // namespace lamina::wave
