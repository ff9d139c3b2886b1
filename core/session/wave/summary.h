#pragma once

#include "core/plan/prediction.h"
#include "core/session/scenario/prepare.h"
#include "core/wave/analysis/crest.h"
#include "core/wave/analysis/inundation.h"
#include "core/wave/solver/simulation.h"

namespace lamina {

struct WaveLayerSummary {
    wave::LayerLayout layout;
    std::vector<wave::StripCost> strips; ///< None if it is whole.
    double stepSeconds = 0;              ///< Of computing, for one top-layer step.
    double maxHeightMetres = 0;
    wave::LonLat maxHeightPosition;
    double floodedSquareMetres = 0; ///< Outside its nests, as is its run-up.
    std::optional<wave::RunUp> highestRunUp;
    std::string floodWarning; ///< It may be empty.
};

/// A gauge's levels on the datum of its record.
struct AsRecorded {
    wave::Sample highest{0, -HUGE_VAL};
    wave::CrestFinder crest;
};

/// What a run came to, whether or not it reached its end.
struct WaveSummary {
    std::string status; ///< `finished`, `stopped` or `failed`.
    std::string error;
    int ranks = 1;
    int steps = 0;
    int resumedAtStep = 0; ///< The times below are of the steps since.
    double prepareSeconds = 0;
    double computeSeconds = 0;
    double writeSeconds = 0;
    std::vector<WaveLayerSummary> layers;
    std::vector<wave::GaugeSummary> gauges; ///< Levels are NaN for one that has been dry throughout.
    std::vector<wave::CrestFinder> crests;  ///< By gauge.
    std::vector<AsRecorded> asRecorded;     ///< Likewise, for those that have a record.
    std::optional<VolumeBudget> volume;

    /// Brings the gauges' extremes and arrivals up to date.
    void include(const WaveModel& model, const wave::GaugeRows& rows);
    [[nodiscard]] double floodedSquareMetres() const;
    [[nodiscard]] std::optional<wave::RunUp> highestRunUp() const;
    /// Each once, in the order of the layers.
    [[nodiscard]] std::vector<std::string> devices() const;
    /// Counting every substep of every layer.
    [[nodiscard]] double gigacellsPerSecond(const WaveModel& model) const;
    [[nodiscard]] Performance performance(const WaveModel& model) const;
};

} // namespace lamina
