#pragma once

#include "core/wave/scenario/scenario.h"
#include "core/wave/setup/physics.h"
#include "core/wave/setup/time_step.h"

#include <memory>

namespace lamina {

namespace wave {
struct Sills;
}

/// The ground of a layer that lies below still water, but starts dry.
struct Lowland {
    std::vector<bool> cells;
    double squareMetres = 0;
    Cell deepest;                    ///< Of its largest basin.
    std::optional<Cell> besideWater; ///< One that a polygon keeps dry, with nothing to hold the water back.
    /// The layer as it would be with water there, for a later model to start from.
    std::shared_ptr<const wave::InitialState> filled;
    std::shared_ptr<const std::vector<float>> filledDisplacement;

    /// For storing: one in its cells, and zero elsewhere.
    [[nodiscard]] std::vector<float> map() const { return {cells.begin(), cells.end()}; }
    static std::shared_ptr<const Lowland> fromMap(const std::vector<float>& map) {
        return std::make_shared<Lowland>(Lowland{std::vector<bool>(map.begin(), map.end())});
    }
};

/// How well a layer's cells resolve the source. Energies are sums of the squared lift times the area, in m⁴.
struct SourceResolution {
    double energy = 0;
    double lost = 0; ///< In waves too short for the cells.
    double lostOutsideNests = 0;
    Cell sharpest;
};

/// A layer's ground, and what the source does to it.
struct WaveLayer {
    std::shared_ptr<const wave::Relief> relief;
    /// m: how far the source lifts the sea in all. NaN on land.
    std::shared_ptr<const std::vector<float>> displacement;
    std::uint32_t upliftChecksum = 0;         ///< Of what was read from the source's grids.
    std::shared_ptr<const wave::Sills> sills; ///< Null unless it floods and keeps crests.
    std::shared_ptr<const Lowland> lowland;   ///< Null if there is none.
    SourceResolution resolution;
    std::pair<std::size_t, std::size_t> slideMotions; ///< Where a landslide's begin and end among the layer's motions.

    [[nodiscard]] bool isSlide(std::size_t motion) const {
        return motion >= slideMotions.first && motion < slideMotions.second;
    }
};

/// A scenario with its files read and checked, ready to show or run.
struct WaveModel {
    wave::Scenario scenario;
    wave::Setup setup;
    std::vector<WaveLayer> layers;   ///< As in the scenario and the set-up.
    std::vector<wave::Fault> faults; ///< The scenario's own, then those of its table, in the layers' coordinates.
    std::vector<std::vector<wave::Outline>> outlines;   ///< By polygon, in the layers' coordinates.
    std::vector<std::vector<wave::Sample>> observed;    ///< By gauge.
    std::vector<std::vector<wave::Sample>> groundRises; ///< By gauge, as groundRiseAt gives them.
    /// Which columns, units and zones were read: of each gauge's record, the table of faults and the wave maker's
    /// series.
    std::vector<std::string> recordReadings;
    std::string faultReading;
    std::string seriesReading;
    std::string pressureReading;        ///< Likewise, of the frames of air pressure.
    std::uint32_t pressureChecksum = 0; ///< Of their times and values.
    float lowestSource = 0;             ///< m, of the displacements and the wave maker.
    float highestSource = 0;
    std::vector<wave::TermChoice> physics;
    int steps = 0;
    int snapshotSteps = 0;          ///< Zero for no snapshots.
    std::vector<std::string> notes; ///< What was adjusted, as users would expect.
    std::vector<std::string> warnings;
    /// Why it cannot run as it is, though it can be shown and edited: it has no source yet, or no water.
    std::string whyNotRunnable;
    bool isFormat1 = false;                     ///< Made as the first release made it, for a run that that began.
    std::optional<std::uint64_t> knownChecksum; ///< Its setupChecksum, on a machine that lacks its files.

    [[nodiscard]] std::string title() const;
    [[nodiscard]] const Grid& grid(std::size_t layer = 0) const { return layers[layer].relief->grid; }
    [[nodiscard]] bool wetsAndDries(std::size_t layer) const {
        return scenario.layers[layer].equations == Equations::Nonlinear;
    }
    /// Whether its relief has a place on the Earth.
    [[nodiscard]] bool isLocated() const {
        return scenario.coordinates == Coordinates::Spherical || !layers.front().relief->crs.empty();
    }
    [[nodiscard]] bool hasKajiura() const { return chooseKajiura(scenario, isLocated()).on; }
    /// The first, for a point outside them all.
    [[nodiscard]] std::size_t finestLayerAt(wave::LonLat point) const;
    /// m above still water: the zero of a gauge's record, which moves with the ground unless the gauge says otherwise.
    [[nodiscard]] double recordZero(std::size_t gauge, double seconds) const;
    /// Whether a cell was dry before the earthquake.
    [[nodiscard]] bool isLand(std::size_t layer, std::size_t cell) const {
        const Lowland* lowland = layers[layer].lowland.get();
        return !(layers[layer].relief->elevation[cell] < scenario.tideMetres) || (lowland && lowland->cells[cell]);
    }
    /// By cell: whether a nest computes it instead.
    [[nodiscard]] std::vector<bool> cellsUnderNests(std::size_t layer) const;
};

} // namespace lamina
