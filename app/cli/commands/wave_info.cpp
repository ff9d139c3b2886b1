#include "app/cli/command.h"
#include "core/io/fault_table.h"
#include "core/io/files.h"
#include "core/io/grid_reader.h"
#include "kernels/api/error.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace lamina::cli {
namespace {

class WaveInfo final : public Command {
    std::vector<Option> options() override { return {{"file", &m_file, "A grid, or a table of subfaults", true}}; }

    int run(Report report) override {
        if (io::extensionOf(m_file) == ".toml")
            throw InputError(m_file.string() + " is a scenario: \"lamina-cli wave check\" describes those.");
        if (io::looksLikeFaultTable(m_file))
            describeFaults(report);
        else
            describeGrid(report);
        return 0;
    }

    void describeFaults(Report report) const {
        const std::vector<wave::Fault> faults = io::readFaultTable(m_file);
        const double magnitude = wave::momentMagnitude(faults);
        const wave::Fault& most = *std::ranges::max_element(faults, {}, &wave::Fault::slipMetres);
        report.json = {
            {"kind", "faults"}, {"subfaults", faults.size()}, {"mw", magnitude}, {"max_slip_m", most.slipMetres}};
        report.text =
            fmt::format("Subfaults     {}\nMagnitude     Mw {:.2f}\nLargest slip  {:.4g} m at {}, {:.4g} km deep\n",
                        faults.size(), magnitude, most.slipMetres, wave::formatPosition(most.position), most.depthKm);
    }

    void describeGrid(Report report) const {
        const auto [grid, lowest, highest, missing] = io::summariseGrid(m_file);
        report.json = {{"kind", "grid"},
                       {"nx", grid.nx},
                       {"ny", grid.ny},
                       {"west", grid.west},
                       {"east", grid.east()},
                       {"south", grid.south},
                       {"north", grid.north()},
                       {"cell_lon_arcmin", grid.cellLon * 60},
                       {"cell_lat_arcmin", grid.cellLat * 60},
                       {"min_m", lowest},
                       {"max_m", highest},
                       {"missing", missing}};
        report.text = fmt::format("Cells      {} × {}, each {:.4g}′ × {:.4g}′\nLongitude  {:g} to {:g}\n"
                                  "Latitude   {:g} to {:g}\nElevation  {:g} to {:g} m\nMissing    {}\n",
                                  grid.nx, grid.ny, grid.cellLon * 60, grid.cellLat * 60, grid.west, grid.east(),
                                  grid.south, grid.north(), lowest, highest, missing);
    }

    std::filesystem::path m_file;
};

const Registration<WaveInfo> registration("wave", "info", "Describe a grid or a fault model", "gebco.nc");

} // namespace
} // namespace lamina::cli
