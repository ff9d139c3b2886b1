#pragma once

#include "core/wave/setup/gauge.h"

namespace lamina::wave {

/// Finds the first crest of a record as it comes: the top of the first rise above still water that reaches half as high
/// as the whole record does. Ripples ahead of the wave are passed over, and so is a later wave that is a little higher.
class CrestFinder {
public:
    /// In order of time. NaN, for a dry gauge, ends a rise.
    void add(Sample sample);
    /// Nothing if the water has not risen.
    [[nodiscard]] std::optional<Sample> crest() const;

    void serialize(auto& archive) { archive(m_records, m_inRecord); }

private:
    std::vector<Sample> m_records; ///< The top of each rise that outdid all before it.
    bool m_inRecord = false;
};

/// The first crest of an observed record, to set against a modelled one. What comes before half that one's time
/// is left out: a buoy first records the shaking of the ground.
std::optional<Sample> observedCrest(std::span<const Sample> observed, Sample modelledCrest, double endSeconds);

} // namespace lamina::wave
