#pragma once

#include "kernels/cpu/net/convolutions.h"

namespace lamina::cpu {

/// Any window and groups, as a product of the windows and the filters.
class DirectConvolution final : public Convolution {
public:
    /// In bf16, each group must have an even number of input channels.
    DirectConvolution(const PitchedGeometry& geometry, std::span<const float> filters, WeightStore& store,
                      bool inBf16 = false);

    [[nodiscard]] std::size_t scratchFloats() const override {
        return m_threads * threadScratchFloats() + narrowedFloats();
    }
    void run(const float* x, const Destination& to, float* scratch) const override;

    /// On this thread alone, and not in bf16. The first of `cells` goes to the start of `to`.
    void runCells(const float* x, Range cells, const Destination& to, float* scratch) const;
    [[nodiscard]] std::size_t threadScratchFloats() const;

private:
    /// Whence a product takes its rows: the input itself, its cells by a list of those under each tap, or, where few
    /// channels would make that slow, a padded copy of the input's rows.
    enum class Reading { InPlace, Taps, Lines };

    struct Tap {
        int number; ///< In the filter.
        int down;
        int across;
    };

    void findTaps();
    void packFilters(std::span<const float> filters);
    void divideWork();
    [[nodiscard]] int paddedLineFloats() const;
    [[nodiscard]] std::size_t narrowedFloats() const;
    /// Panels are counted through all groups.
    [[nodiscard]] PanelProduct productOf(int panel, const Destination& to) const;
    void listStarts(const float* x, Range cells, const float** starts) const;
    void runLines(const float* x, Range cells, Range panels, const Destination& to, float* scratch) const;
    void runBlock(const float* x, Range cells, Range panels, const Destination& to, float* scratch) const;

    bool m_inPairs;              ///< The geometry then counts the input's channels in pairs.
    std::ptrdiff_t m_givenPitch; ///< Of the input before it is rounded.
    int m_groups;
    int m_groupChannels; ///< Of the input.
    Panels m_panels;     ///< Of one group.
    Reading m_reading;
    std::vector<Tap> m_taps; ///< Without those that only ever meet padding.
    int m_depth = 0;
    int m_blockRows = 0;
    int m_blocks = 1;
    int m_columnParts = 1;
    int m_chunks = 1; ///< The tasks into which one block of one part of the columns is cut.
    float* m_weights = nullptr;
    const float* m_zeros; ///< A cell of them.
};

} // namespace lamina::cpu
