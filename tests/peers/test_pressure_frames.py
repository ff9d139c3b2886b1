"""Air pressure from netCDF: against Proudman's forced wave, and as weather models write it."""

import subprocess
from pathlib import Path

import numpy as np
import pytest

DEPTH, SPEED, WIDTH, PASCALS = 4000, 100, 60e3, 300
WEIGHT = 1025 * 9.81
LONS, LATS, SECONDS = np.linspace(0, 24, 481), np.array([-0.5, 0, 0.5]), np.arange(0, 8401, 60)
METRES_IN_DEGREE = 111_195
RUN = ("wave", "run", "sea.toml", "--out", "out", "--place", "cpu", "--replay-frames", 0, "--overwrite")


def front(lon, seconds):
    """It grows for 10 minutes, and passes the gauges long after the free waves that this makes."""
    growth = np.sin(np.pi / 2 * np.clip(seconds / 600, 0, 1)) ** 2
    return PASCALS * growth * np.exp(-((((lon - 8) * METRES_IN_DEGREE - SPEED * seconds) / WIDTH) ** 2))


def weather():
    """By time, latitude and longitude, with a steady slope to which the sea has long since given way."""
    return np.repeat(101_325 + 40 * LONS + front(LONS, SECONDS[:, None, None]), len(LATS), axis=1)


def write_frames(values=None, axes="time, lat, lon", kind="float", attributes='msl:units = "Pa";', **others):
    time_units = others.pop("time_units", "seconds since 2022-01-15 04:00:00")
    data = {"time": SECONDS, "lat": LATS, "lon": LONS, "msl": weather() if values is None else values} | others
    sizes = " ".join(f"{axis} = {len(data[axis])};" for axis in ("time", "lat", "lon"))
    rows = "\n".join(f"{name} = {', '.join(map(str, np.ravel(each)))};" for name, each in data.items())
    text = f"""netcdf air {{ dimensions: {sizes} level = 1;
        variables: double time(time); time:units = "{time_units}";
        double lat(lat); lat:units = "degrees_north"; double lon(lon); lon:units = "degrees_east";
        {kind} msl({axes}); {attributes}
        data: {rows} }}"""
    subprocess.run(["ncgen", "-o", "air.nc"], input=text, text=True, check=True)


def write_sea(top="", source=""):
    Path("sea.asc").write_text("ncols 600\nnrows 5\nxllcorner 0\nyllcorner -0.1\ncellsize 0.04\n" + f"{-DEPTH} " * 3000)
    Path("sea.toml").write_text(f"""duration_s = 7500
{top}
boundary = {{ west = "open", east = "open", south = "wall", north = "wall" }}
gauge = [{{name = "top", lon = 13, lat = 0}}, {{name = "floor", lon = 13, lat = 0, bottom_pressure = true}}]
[[layer]]
bathymetry = "sea.asc"
[source]
pressure_frames = "air.nc"
{source}""")


def levels(lamina, **keys):
    write_sea(**keys)
    lamina.report(*RUN)
    return np.genfromtxt("out/gauges.csv", delimiter=",", names=True)


def assert_proudman(gauges):
    late = gauges[gauges["time_s"] > 4300]
    air = front(13, late["time_s"]) / WEIGHT
    exact = -air / (1 - SPEED**2 / (9.81 * DEPTH))
    assert np.linalg.norm(late["top"] - exact) < 0.03 * np.linalg.norm(exact)
    assert np.linalg.norm(late["floor"] - exact - air) < 0.03 * np.linalg.norm(exact + air)


def test_a_front_forces_proudmans_wave(lamina):
    write_frames()
    assert_proudman(levels(lamina))


@pytest.mark.parametrize(
    "layout",
    [
        {"values": weather() / 100, "attributes": 'msl:units = "hPa";'},
        {"lon": LONS[::-1], "lat": LATS[::-1], "values": weather()[:, ::-1, ::-1]},
        {"axes": "lon, lat, time", "values": weather().T},
        {"axes": "time, level, lat, lon"},
        {"time": SECONDS / 3600 + 1_069_780, "time_units": "hours since 1900-01-01 00:00:00.0"},
        {"time": SECONDS / 60, "time_units": "minutes"},
        {
            "kind": "short",
            "values": np.round((weather() - 102_000) / 0.05).astype(int),
            "attributes": 'msl:units = "Pa"; msl:scale_factor = 0.05; msl:add_offset = 102000.;',
        },
        {"attributes": 'msl:units = "Pa"; float sp(time, lat, lon); sp:units = "Pa";', "sp": 0 * weather()},
    ],
    ids=["hPa", "descending", "time last", "one level", "hours", "undated", "packed", "two pressures"],
)
def test_layouts_give_the_same_wave(lamina, layout):
    write_frames(**layout)
    assert_proudman(levels(lamina, top="origin_time = 2022-01-15T04:00:00Z"))


def test_origin_time_chooses_the_frames(lamina):
    earlier = weather()[[60, 30, 90]]
    write_frames(np.concatenate([earlier, weather()]), time=np.concatenate([[-900, -600, -300], SECONDS]))
    assert_proudman(levels(lamina, top="origin_time = 2022-01-15T13:00:00+09:00"))


def test_a_variable_can_be_named(lamina):
    write_frames(0 * weather(), attributes='msl:units = "Pa"; float sp(time, lat, lon); sp:units = "Pa";', sp=weather())
    assert_proudman(levels(lamina, source='pressure_variable = "SP"'))


def test_the_checksum_follows_the_values(lamina):
    write_sea()
    sums = set()
    for values in (weather(), weather(), weather()[::-1]):
        write_frames(values)
        sums |= {each["crc32"] for each in lamina.report(*RUN)["inputs"] if each["role"] == "pressure"}
    assert len(sums) == 2


@pytest.mark.parametrize("every", [1, 20])
def test_sparse_frames_get_a_warning(lamina, every):
    write_frames(weather()[::every], time=SECONDS[::every])
    write_sea()
    assert ("too far apart" in str(lamina.report(*RUN)["warnings"])) == (every > 1)


def holed(mark):
    values = weather()
    values[50, :, 200:220] = mark
    return values


@pytest.mark.parametrize(
    ("frames", "keys", "cause"),
    [
        ({"attributes": ""}, {}, "those of a pressure"),
        ({"time_units": "steps"}, {}, "no grid at several times"),
        ({"time": SECONDS[::-1]}, {}, "do not ascend"),
        ({"lon": LONS / 2}, {}, "must cover all the sea"),
        ({"values": holed(-1), "attributes": 'msl:units = "Pa"; msl:_FillValue = -1.f;'}, {}, "in frame 51"),
        ({"values": holed(-9999)}, {}, "as no weather does"),
        ({}, {"top": "origin_time = 2022-01-16T04:00:00Z"}, "but the run is from 2022-01-16"),
        (
            {"attributes": 'msl:units = "Pa"; time:calendar = "noleap";'},
            {"top": "origin_time = 2022-01-15T04:00:00Z"},
            "another calendar",
        ),
        ({}, {"source": 'pressure_variable = "wind"'}, 'has frames of "msl"'),
        ({}, {"source": "pressure = {lon = 1, lat = 0, pressure_pa = 9, speed_m_s = 9, width_m = 9e4}"}, "one of them"),
    ],
)
def test_bad_frames_are_refused(lamina, frames, keys, cause):
    write_frames(**frames)
    write_sea(**keys)
    assert cause in lamina.error(*RUN)
