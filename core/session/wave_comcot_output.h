#pragma once

#include "core/run/task_queue.h"
#include "core/session/wave_model.h"
#include "core/wave/simulation.h"

namespace lamina {

inline constexpr const char* comcotFolderName = "comcot_output";

/// Whether a file in that folder is one that some run would write.
bool isComcotOutput(const std::filesystem::path& file);

/// Writes a run's results in COMCOT's text files too, on another thread, so an error may surface in a later call.
class ComcotOutput {
public:
    /// Writes the layers and the first surface. Throws InputError if the folder cannot be made.
    ComcotOutput(const std::filesystem::path& runFolder, const WaveModel& model);

    void addGauges(const wave::GaugeRows& rows);
    void addSnapshot(wave::Simulation& simulation);
    void addExtremes(wave::Simulation& simulation);
    /// Writes the gauges, and waits for all that was added.
    void finish();

private:
    template <class Value>
    void write(const std::string& name, std::vector<Value> values, int perLine, int width, int decimals,
               int columns = 1);
    [[nodiscard]] std::string numberOf(std::size_t layer) const;

    std::filesystem::path m_folder;
    const WaveModel& m_model;
    std::vector<double> m_seconds;
    std::vector<std::vector<float>> m_levels; ///< By gauge.
    TaskQueue m_writing;
};

} // namespace lamina
