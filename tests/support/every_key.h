#pragma once

#include "core/io/scenario/file.h"
#include "tests/support/scratch.h"

#include <fmt/core.h>

namespace lamina::test {

/// Gives a test a scenario that has every table, and in which every key applies somewhere.
class EveryKey : protected Scratch {
protected:
    /// A spherical one has a fault model and a series, and a Cartesian one a solitary wave.
    [[nodiscard]] wave::Scenario everyKey(bool flat, const std::string& folder = ".") const {
        const double cell = flat ? 1000 : 0.01;
        const auto at = [&](double cells) { return cells * cell; };
        std::filesystem::create_directories(path(folder));
        for (const auto& [name, value] : {std::pair("sea", -400.0),
                                          {"top", -300},
                                          {"n", 0.03},
                                          {"surface", 0.5},
                                          {"uplift", 0.25},
                                          {"frame", 0.75}}) {
            std::string text = fmt::format("ncols 24\nnrows 24\nxllcenter 0\nyllcenter 0\ncellsize {}\n", cell);
            for (int index = 0; index < 24 * 24; ++index)
                text += fmt::format("{}{}", value, index % 24 == 23 ? "\n" : " ");
            file(fmt::format("{}/{}.asc", folder, name), text);
        }
        std::string floor;
        for (const int seconds : {0, 20})
            for (const int y : {16, 8, 0})
                for (const int x : {0, 8, 16})
                    floor += fmt::format("{} {} {} {}\n", seconds, at(x), at(y), seconds == 0 ? 0 : 0.5);
        file(folder + "/floor.tt1", floor);
        file(folder + "/plane.flt", "-location 0.1 0.1 9 -strike 0 -dip 20 -rake 90 -size 8 4 -slip 1.5\n");
        file(folder + "/levels.csv", "time_s,level_m\n0,0\n30,0.5\n60,0\n");
        const std::string place =
            fmt::format("{} = {}\n{} = {}\n", flat ? "x" : "lon", at(12), flat ? "y" : "lat", at(12));
        return io::readScenario(file(
            folder + "/every.toml",
            fmt::format(
                "coordinates = '{}'\nduration_s = 60\nboundary = 'sponge'\nsponge_cells = 2\ncomcot_output = true\n"
                "[source]\n{}surface = 'surface.asc'\nmoving_floor = 'floor.tt1'\n"
                "[[source.fault]]\n{}depth_km = 9\nlength_km = 8\nwidth_km = 4\nstrike = 0\ndip = 20\nrake = "
                "90\nslip_m = 1\n"
                "[[source.uplift]]\nfile = 'uplift.asc'\n[[source.sea_floor]]\ntime_s = 9\nuplift = 'frame.asc'\n"
                "[source.landslide]\nfrom = [{}, {}]\nto = [{}, {}]\nslope = 5\nhalf_length_m = 3000\nhalf_width_m = "
                "3000\nthickness_m = 2\n"
                "[source.wave_maker]\nside = 'west'\n{}\n"
                "[source.pressure]\n{}pressure_pa = 200\nspeed_m_s = 300\nwidth_m = 9000\n"
                "[[layer]]\nbathymetry = ['top.asc', 'sea.asc']\n"
                "[[layer]]\nparent = 'ocean'\nratio = 2\nextent = [{}, {}, {}, {}]\nbathymetry = 'sea.asc'\nequations "
                "= 'nonlinear'\nmanning_grid = 'n.asc'\n"
                "[[gauge]]\n{}observed = 'levels.csv'\n",
                flat ? "cartesian" : "spherical", flat ? "" : "faults = 'plane.flt'\n", place, at(8), at(8), at(9),
                at(9), flat ? "solitary_m = 1" : "series = 'levels.csv'", place, at(7.5), at(15.5), at(7.5), at(15.5),
                place)));
    }
};

} // namespace lamina::test
