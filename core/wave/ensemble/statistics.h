#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace lamina::wave {

/// What is kept of a layer's members.
struct StatisticsSpec {
    std::size_t cells = 0;
    std::vector<float> thresholds; ///< m.
    int binsPerOctave = 0;         ///< A power of two; zero for no histogram.
    std::vector<bool> keepsLeast;  ///< For each of a member's maps, of which the first is its maximum height.

    /// Where water comes.
    [[nodiscard]] std::size_t bytesPerCell() const;
};

/// Envelopes, exceedance and a histogram of maximum heights for each cell. All are maxima or sums of whole numbers, so
/// the order of the members never changes a bit. Memory is taken where water has been, and only once.
///
/// Any threads may add and read at once. A reading may then show only a part of a member.
class LayerStatistics {
public:
    /// The histogram spans 2^-8 to 2^6 m, with one open bin at either end.
    static constexpr int lowestOctave = -8;
    static constexpr int octaves = 14;

    explicit LayerStatistics(StatisticsSpec spec);

    /// NaN is no value: a cell that stayed dry, or that the wave did not reach.
    void add(int member, std::uint32_t weight, std::span<const std::vector<float>> maps);

    // All give NaN where no member had a value.
    [[nodiscard]] std::vector<float> envelope(std::size_t map) const;
    [[nodiscard]] std::vector<float> leastHeight() const;
    /// Counted from 1: the first of those that reach the envelope.
    [[nodiscard]] std::vector<float> highestMember() const;
    /// The weight of the members above a threshold, or of all that wet the cell, times `unit`.
    [[nodiscard]] std::vector<float> weightAbove(std::size_t threshold, double unit) const;
    [[nodiscard]] std::vector<float> wetWeight(double unit) const;
    /// The least height that members of no more than this weight exceed, interpolated within its bin. NaN where the
    /// members that wet the cell weigh no more than that.
    [[nodiscard]] std::vector<float> heightExceededBy(double weight) const;

    /// The state comes in parts, which are saved and restored one by one.
    [[nodiscard]] std::size_t partCount() const { return m_locks.size(); }
    [[nodiscard]] std::string savePart(std::size_t part) const;
    /// False if the bytes do not fit.
    [[nodiscard]] bool restorePart(std::size_t part, std::string_view bytes);

private:
    using Word = std::uint32_t;

    void addToBlock(std::size_t block, int member, Word weight, std::span<const std::vector<float>> maps);
    template <class Value> std::vector<float> mapOf(Value value) const;
    [[nodiscard]] std::span<const std::unique_ptr<Word[]>> blocksOf(std::size_t part) const;

    StatisticsSpec m_spec;
    std::size_t m_firstThresholdRow;
    std::size_t m_firstBinRow;
    std::size_t m_blockWords;
    std::vector<std::unique_ptr<Word[]>> m_blocks; ///< Each has a row of a few cells for each figure. Null is all zero.
    mutable std::vector<std::mutex> m_locks;       ///< By part.
};

} // namespace lamina::wave
