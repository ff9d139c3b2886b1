#include "core/vision/embeddings.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace lamina::vision {
namespace {

/// Empty if it has no direction.
std::vector<float> unitVector(std::span<const float> values) {
    const double length = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0));
    std::vector<float> unit;
    if (length > 0 && std::isfinite(length))
        for (const float value : values)
            unit.push_back(static_cast<float>(value / length));
    return unit;
}

void keepIfNear(std::vector<Neighbour>& nearest, Neighbour other) {
    constexpr std::size_t most = 5;
    if (nearest.size() == most && other.similarity <= nearest.back().similarity)
        return;
    nearest.insert(std::ranges::upper_bound(nearest, other.similarity, std::greater(), &Neighbour::similarity), other);
    nearest.resize(std::min(nearest.size(), most));
}

} // namespace

std::vector<float> embeddingOf(const EmbeddingFormat& format, Outputs outputs) {
    using enum EmbeddingFormat::Pooling;
    const Tensor& output = outputs[format.port];
    if (format.pooling == None)
        return output.values;
    const std::int64_t channels = format.pooling == MeanOfPlanes ? output.shape[1] : output.shape.back();
    if (format.pooling == FirstToken)
        return {output.values.begin(), output.values.begin() + channels};
    const std::int64_t places = std::ssize(output.values) / channels;
    const std::int64_t placeStep = format.pooling == MeanOfPlanes ? 1 : channels;
    const std::int64_t channelStep = format.pooling == MeanOfPlanes ? places : 1;
    std::vector<float> mean;
    for (std::int64_t channel = 0; channel < channels; ++channel) {
        double sum = 0;
        for (std::int64_t place = 0; place < places; ++place)
            sum += output.values[channel * channelStep + place * placeStep];
        mean.push_back(static_cast<float>(sum / static_cast<double>(places)));
    }
    return mean;
}

void EmbeddingIndex::add(std::size_t item, std::span<const float> embedding) {
    const std::vector<float> unit = unitVector(embedding);
    if (unit.empty() || (size() > 0 && unit.size() != m_length))
        return;
    m_length = unit.size();
    m_items.push_back(item);
    m_units.insert(m_units.end(), unit.begin(), unit.end());
}

float EmbeddingIndex::cosine(const float* unit, std::size_t other) const {
    const float* const values = &m_units[other * m_length];
    // Several sums, so that no addition waits for the last.
    constexpr std::size_t lanes = 16;
    std::array<float, lanes> sums{};
    std::size_t at = 0;
    for (; at + lanes <= m_length; at += lanes)
#pragma GCC unroll 16
        for (std::size_t lane = 0; lane < lanes; ++lane)
            sums[lane] += unit[at + lane] * values[at + lane];
    return std::inner_product(unit + at, unit + m_length, values + at, std::reduce(sums.begin(), sums.end()));
}

std::vector<Neighbour> EmbeddingIndex::nearest(std::size_t item, std::span<const float> embedding) const {
    const std::vector<float> unit = unitVector(embedding);
    std::vector<Neighbour> found;
    for (std::size_t other = 0; other < size() && unit.size() == m_length; ++other)
        if (m_items[other] != item)
            keepIfNear(found, {m_items[other], cosine(unit.data(), other)});
    return found;
}

std::vector<std::vector<Neighbour>> EmbeddingIndex::nearestOfAll() const {
    std::vector<std::vector<Neighbour>> found(m_items.empty() ? 0 : std::ranges::max(m_items) + 1);
    constexpr std::size_t block = 32; // These stay in the cache while all the others go by.
#pragma omp parallel for schedule(dynamic) if (size() > 8 * block)
    for (std::size_t first = 0; first < size(); first += block)
        for (std::size_t other = 0; other < size(); ++other)
            for (std::size_t one = first; one < std::min(first + block, size()); ++one)
                if (one != other)
                    keepIfNear(found[m_items[one]], {m_items[other], cosine(&m_units[one * m_length], other)});
    return found;
}

} // namespace lamina::vision
