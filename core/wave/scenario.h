#pragma once

#include "core/wave/fault.h"

#include <filesystem>
#include <optional>
#include <vector>

namespace lamina::wave {

enum class Positive { Up, Down };
enum class HeightUnit { Metres, Kilometres, Feet };

/// Which part of a relief file a layer takes, and how its numbers are meant. What is not set follows the file.
struct ReliefRequest {
    std::filesystem::path file;
    std::optional<Extent> extent;
    std::optional<double> cellArcMinutes;
    std::optional<Positive> positive;
    std::optional<HeightUnit> unit;

    bool operator==(const ReliefRequest&) const = default;
};

struct Layer {
    std::string name = "ocean";
    ReliefRequest bathymetry;
    double minDepthMetres = 10; ///< Shallower cells are coast.

    bool operator==(const Layer&) const = default;
};

/// The parts add up.
struct Source {
    std::filesystem::path faultTable;
    std::vector<Fault> faults;
    std::filesystem::path surface; ///< A grid of uplift.

    [[nodiscard]] bool empty() const { return faultTable.empty() && faults.empty() && surface.empty(); }
    bool operator==(const Source&) const = default;
};

struct Gauge {
    std::string name;
    LonLat position;
    std::filesystem::path observed;

    bool operator==(const Gauge&) const = default;
};

/// What a scenario file says. Paths are absolute.
struct Scenario {
    std::filesystem::path file; ///< Empty if it was not read from one.
    std::string title;
    double durationSeconds = 0;
    std::optional<double> stepSeconds;
    std::optional<double> snapshotSeconds; ///< Zero for no snapshots.
    double arrivalThresholdMetres = 0.01;
    Boundary boundary = Boundary::Open;
    Source source;
    std::vector<Layer> layers;
    std::vector<Gauge> gauges;

    bool operator==(const Scenario&) const = default;
};

} // namespace lamina::wave
