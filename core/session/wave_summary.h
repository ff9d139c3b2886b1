#pragma once

#include "core/session/wave_model.h"
#include "core/wave/simulation.h"

namespace lamina {

/// What a run came to, whether or not it reached its end.
struct WaveSummary {
    std::string status; ///< `finished`, `stopped` or `failed`.
    std::string error;
    DeviceInfo device;
    int steps = 0;
    double prepareSeconds = 0;
    double computeSeconds = 0;
    double writeSeconds = 0;
    double maxHeightMetres = 0;
    wave::LonLat maxHeightPosition;
    std::vector<wave::GaugeSummary> gauges;

    /// Brings the gauges' extremes and arrivals up to date.
    void include(const WaveModel& model, const wave::GaugeRows& rows);
    [[nodiscard]] double gigacellsPerSecond(const WaveModel& model) const;
};

/// The model's settings, inputs, layers, gauges and warnings as JSON text; with a summary, the content of `run.json`.
std::string describeWave(const WaveModel& model, const WaveSummary* summary = nullptr);

} // namespace lamina
