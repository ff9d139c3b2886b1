#pragma once

#include "core/wave/setup/source_signal.h"

#include <algorithm>

namespace lamina::wave {

/// What a term would do to the highest wave of the sources, on its way across a layer. It is an estimate.
struct TermEffect {
    double heightShare = 0; ///< By which the crest changes.
    double seconds = 0;     ///< By which it comes later.
    double periodShare = 0; ///< The same, over the wave's period.
    bool steepens = false;  ///< On a nonlinear layer, its front would grow steep enough for solitons or breaking.
    bool resolved = true;   ///< False if the cells are so wide that they disperse waves as much themselves.

    /// One or more if it matters.
    [[nodiscard]] double weight() const {
        return std::max({heightShare / 0.03, seconds / 60, periodShare / 0.1, steepens ? 1.0 : 0.0});
    }
};

TermEffect dispersionEffect(const Setup& setup, std::size_t layer, std::span<const SourceSignal> signals,
                            double durationSeconds);
TermEffect loadingEffect(const Setup& setup, std::span<const SourceSignal> signals, double durationSeconds);

} // namespace lamina::wave
