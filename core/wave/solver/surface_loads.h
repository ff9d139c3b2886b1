#pragma once

#include "core/wave/setup/setup.h"
#include "core/wave/source/air_pressure.h"

#include <map>

namespace lamina::wave {

class RunningLayer;

/// What bears on the sea as a whole: the air's pressure, and the Earth's yielding under the wave. Each pushes the flows
/// of all layers every few steps, for all of that time at once, so that the steps between can share their passes.
/// Holding a load for those steps instead would damp the wave.
class SurfaceLoads {
public:
    explicit SurfaceLoads(const Setup& setup);

    /// For the first layer's stage. Null without loading.
    [[nodiscard]] const MapFilter* loadingFilter() const { return m_loading.get(); }
    /// Between pushes; zero if there is no such load.
    static int stepsOf(const Setup& setup, Load load);

    /// Before the steps from this one on. Returns how many may be taken until it is called again.
    int push(int step, std::span<const std::unique_ptr<RunningLayer>> layers) const;

private:
    [[nodiscard]] std::vector<float> beyondAt(int step) const;
    void pushLoading(float seconds, std::span<const std::unique_ptr<RunningLayer>> layers) const;

    double m_stepSeconds;
    int m_airSteps;
    int m_loadingSteps;
    std::shared_ptr<const AirPressure> m_air;
    ForcedWaves m_forcedWaves;
    std::shared_ptr<const MapFilter> m_loading;
    std::size_t m_loadingCells = 0;
    std::map<std::size_t, WaveView> m_squares; ///< By layer: how its water is weighed.
};

} // namespace lamina::wave
