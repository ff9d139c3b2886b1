#pragma once

#include "core/vision/format.h"

namespace lamina::vision {

/// As the model gives it, not normalised.
std::vector<float> embeddingOf(const EmbeddingFormat& format, Outputs outputs);

/// Embeddings, to be compared by their cosines.
class EmbeddingIndex {
public:
    /// One of another length than the first is left out, and so is one with no direction.
    void add(std::size_t item, std::span<const float> embedding);
    [[nodiscard]] std::size_t size() const { return m_items.size(); }

    /// The five nearest to an embedding, the nearest first, without the item itself.
    [[nodiscard]] std::vector<Neighbour> nearest(std::size_t item, std::span<const float> embedding) const;
    /// Those of every item, by its number. The time grows with the square of their count.
    [[nodiscard]] std::vector<std::vector<Neighbour>> nearestOfAll() const;

private:
    [[nodiscard]] float cosine(const float* unit, std::size_t other) const;

    std::size_t m_length = 0;
    std::vector<std::size_t> m_items;
    std::vector<float> m_units;
};

} // namespace lamina::vision
