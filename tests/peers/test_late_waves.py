"""Waves on real relief, from their arrival on: against the buoys' records, and over days."""

from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal_array

SAMPLES = Path(__file__).resolve().parents[2] / "resources/samples/tsunami"


def read_record(file):
    rows = [line.replace(",", " ").split()[:2] for line in file.read_text().splitlines()]
    record = np.array([row for row in rows if row and row[0][0] in "-0123456789"], float)
    return record[np.argsort(record[:, 0])].T


def test_late_waves_are_about_as_high_as_the_records(lamina, data):
    lamina.report("wave", "run", SAMPLES / "tohoku2011.toml", "--out", "out", "--place", "cpu", "--replay-frames", 0)
    gauges = np.genfromtxt("out/gauges.csv", delimiter=",", names=True)
    seconds = gauges["time_s"]
    for buoy, suffix, crest_minutes in (("21418", "txt", 32.6), ("21401", "txt", 66.6), ("21415", "csv", 190.6)):
        levels = gauges[f"DART_{buoy}"]
        record = np.interp(seconds, *read_record(data.parent / f"wave/tohoku2011/dart{buoy}_detided.{suffix}"))
        after = seconds / 60 - crest_minutes
        late = (after > 40) & (after < 120)
        assert abs(after[levels.argmax()]) < 8
        assert 0.6 < levels[late].std() / record[late].std() < 1.6


def test_a_wave_off_alaska_dies_away(lamina, data):
    Path("alaska.toml").write_text(f"""
duration_s = 518400
gauge = [{{lon = 200, lat = 50}}, {{lon = 190, lat = 60}}]
[[layer]]
bathymetry = "{data.parent}/wave/bathymetry/etopo5_global_20min.nc"
extent = [170, 230, 45, 75]
[[source.fault]]
lon = 208
lat = 56.5
depth_km = 25
length_km = 500
width_km = 150
strike = 230
dip = 15
rake = 90
slip_m = 15
""")
    report = lamina.report("wave", "run", "alaska.toml", "--out", "out", "--place", "cpu", "--replay-frames", 0)
    assert report["layers"][0]["max_height_m"] < 20
    levels = np.abs(np.loadtxt("out/gauges.csv", delimiter=",", skiprows=1)[:, 1:])
    assert levels[-len(levels) // 6 :].max() < 0.05 * levels.max()


@pytest.mark.parametrize("faults", ["ucsb_subfaults.txt", "yamazaki2018_subfaults.csv"])
def test_every_cell_with_a_wave_has_an_arrival(lamina, data, faults):
    Path("japan.toml").write_text(f"""
duration_s = 7200
snapshot_interval_s = 0
[[layer]]
bathymetry = "{data.parent}/wave/bathymetry/etopo1_japan_1min.tt3"
[source]
faults = "{data.parent}/wave/tohoku2011/{faults}"
""")
    lamina.report("wave", "run", "japan.toml", "--out", "out", "--place", "cpu", "--replay-frames", 0)
    height, arrival = (gdal_array.LoadFile(f"out/ocean/{name}.tif") for name in ("max_height", "arrival_s"))
    assert np.count_nonzero(height > 0.2) > height.size / 2
    assert np.isfinite(arrival[height > 0.2]).all()
