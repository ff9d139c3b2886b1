#pragma once

#include "core/wave/setup/setup.h"
#include "core/wave/source/elastic_loading.h"

namespace lamina::wave {

class RunningLayer;

/// What bears on the sea as a whole: the air's pressure, and the Earth's yielding under the wave. Each pushes the flows
/// of all layers every few steps, for all of that time at once, so that the steps between can share their passes.
/// Holding a load for those steps instead would damp the wave.
class SurfaceLoads {
public:
    explicit SurfaceLoads(const Setup& setup);

    /// Before the steps from this one on. Returns how many may be taken until it is called again.
    int push(int step, std::span<const std::unique_ptr<RunningLayer>> layers) const;

private:
    /// How the water of one layer is weighed.
    struct Weighing {
        std::size_t layer;
        WaveView view;
        MapTransfer transfer;
    };

    [[nodiscard]] std::vector<float> loadingHead(std::span<const std::unique_ptr<RunningLayer>> layers) const;

    double m_stepSeconds;
    std::shared_ptr<const AirPressure> m_air;
    int m_airSteps = 0;
    std::optional<ElasticLoading> m_loading;
    int m_loadingSteps = 0;
    std::size_t m_loadingCells = 0;
    std::vector<Weighing> m_weighings;
};

} // namespace lamina::wave
