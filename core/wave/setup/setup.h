#pragma once

#include "core/wave/setup/gauge.h"
#include "core/wave/setup/initial_state.h"
#include "core/wave/setup/nesting.h"

#include <memory>

namespace lamina::wave {

class AirPressure;

struct LayerSetup {
    std::string name;
    std::shared_ptr<const InitialState> initial; ///< A nest's grid is that of nestGrid.
    std::optional<Nest> nest;                    ///< For every layer but the first.
    std::vector<float> manning;                  ///< Nonlinear only: none, one value, or one for each cell.
    Terms terms;
    std::vector<FloorMotion> motions; ///< The part of the source that takes time, on this layer's cells.
    std::shared_ptr<const ArrivalFloor> arrivalFloor;
    int substeps = 1;                 ///< In each step of its parent. planSteps sets it.
    std::optional<int> askedSubsteps; ///< What planSteps takes, unless that is unstable.
    StepLimit limit;                  ///< With room for the wave to grow. planSteps sets it.
    std::vector<Crest> crests;        ///< Nonlinear only.
};

/// All that decides a simulation's result.
struct Setup {
    std::vector<LayerSetup> layers; ///< Parents before their children.
    double stepSeconds = 0;         ///< Of the first layer. planSteps sets it.
    Numerics numerics = Numerics::Usual;
    Boundaries boundaries = allSides(Boundary::Open); ///< Of the first layer.
    int spongeCells = 20;
    std::optional<WaveMaker> maker; ///< On the first layer.
    Tracking tracking;
    std::vector<GaugeSite> gauges;
    Tiling tiling;
    std::shared_ptr<const AirPressure> air;
    bool loading = false; ///< Spherical only.

    [[nodiscard]] const Grid& grid(std::size_t layer) const { return layers[layer].initial->grid; }
    [[nodiscard]] int stepsPerTopStep(std::size_t layer) const;
    /// The layer's cells that its nests cover.
    [[nodiscard]] std::vector<CellWindow> nestsIn(std::size_t layer) const;
    [[nodiscard]] bool isPeriodic(std::size_t layer) const {
        return layer == 0 && boundaries[static_cast<std::size_t>(Side::West)] == Boundary::Periodic;
    }
    /// Whether its sources and gauges reach across a periodic join, as well as its waves.
    [[nodiscard]] bool reachesAcrossJoin(std::size_t layer) const {
        return isPeriodic(layer) && numerics == Numerics::Usual;
    }

    /// On which the Earth's response is found.
    [[nodiscard]] Grid loadingMap() const;

    /// m: the most that the sources move the sea.
    [[nodiscard]] float amplitude() const;

    /// What a layer's device is given. It points into this set-up.
    [[nodiscard]] WaveStageSpec stageSpec(std::size_t layer) const;
};

/// Throws InputError, naming the layer, if nests, boundaries or options do not fit together.
void checkSetup(const Setup& setup);

/// In the finest layer that holds the point. On a nonlinear layer a gauge may stand on land, and records when flooded.
GaugeSite locateGauge(const Setup& setup, LonLat position);

/// What a layer needs on its device.
std::uint64_t deviceBytes(const Setup& setup, std::size_t layer);

} // namespace lamina::wave
