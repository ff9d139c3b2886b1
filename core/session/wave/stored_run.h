#pragma once

#include "core/io/results/replay_file.h"
#include "core/map/content.h"
#include "core/map/field_patch.h"
#include "core/wave/solver/simulation.h"

namespace lamina {

/// Reads the fields in a run's folder; its frames also while the run goes on. Any thread. Throws InputError.
struct RunArchive {
    std::filesystem::path folder;
    std::shared_ptr<const WaveModel> model;
    bool comesAtEnd = false; ///< The run is on another machine, and the folder is empty until it has ended.

    /// Those recorded so far, in order.
    [[nodiscard]] std::vector<io::ReplayRecord> frames() const;
    [[nodiscard]] LayerFields frame(const io::ReplayRecord& record) const;
    /// Every cell of a window of the surface, if the run took a snapshot at that step. Only after the run.
    [[nodiscard]] std::vector<float> snapshot(std::size_t layer, int step, CellWindow window) const;
    /// Of a product, with values as the solver's field has them.
    [[nodiscard]] LayerFields map(const MapContent& content) const;
};

/// A run that has ended, from its folder alone. Its model can be shown, but not run or edited.
struct StoredRun {
    RunArchive archive;
    std::string report; ///< The text of `run.json`.
    std::string status;
    std::string error;
    wave::GaugeRows gauges; ///< From step 0 to the last that was done.
    std::vector<LayerCost> costs;
};

/// Whether it is a `run.json`, or a folder that has one.
bool isStoredRun(const std::filesystem::path& path);

/// Takes either. Throws InputError if it is neither.
std::filesystem::path storedRunFolder(const std::filesystem::path& path);

/// Takes either. Throws InputError.
StoredRun openStoredRun(const std::filesystem::path& path);

} // namespace lamina
