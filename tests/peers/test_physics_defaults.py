"""Which physics a scenario gets by default: against Airy's theory, and against runs with each term and without."""

from pathlib import Path

import numpy as np
import pytest

DEPTH = 4000
RUN = ("wave", "run", "sea.toml", "--out", "out", "--place", "cpu", "--replay-frames", 0, "--overwrite")
CHECK = ("wave", "check", "sea.toml", "--place", "cpu")


def j0(x):
    """Bessel's integral."""
    return np.cos(x[:, None] * np.sin((np.arange(400) + 0.5) * np.pi / 400)).mean(axis=1)


def write_grid(name, values, cell, south=0):
    header = f"ncols {values.shape[1]}\nnrows {values.shape[0]}\nxllcorner 0\nyllcorner {south}\ncellsize {cell}"
    np.savetxt(name, values[::-1], "%.6g", header=header, comments="")


def write_hump(radius, cell, top="", layer="", side=240e3):
    """A quarter of the sea, with walls for mirrors."""
    x = (np.arange(round(side / cell)) + 0.5) * cell
    write_grid("sea.asc", np.full((len(x), len(x)), -DEPTH), cell)
    write_grid("hump.asc", np.exp(-(x**2 + x[:, None] ** 2) / radius**2), cell)
    Path("sea.toml").write_text(f"""coordinates = "cartesian"
duration_s = {1.2 * side / 198}
snapshot_interval_s = 0
boundary = {{ west = "wall", east = "open", south = "wall", north = "open" }}
gauge = [{{name = "far", x = {0.8 * side}, y = {0.6 * side * 0.5}}}]
{top}
[[layer]]
bathymetry = "sea.asc"
{layer}
[source]
surface = "hump.asc"
""")
    return np.hypot(0.8, 0.3) * side


def crest(lamina):
    report = lamina.report(*RUN)
    gauges = np.genfromtxt("out/gauges.csv", delimiter=",", names=True)
    return gauges["far"].max(), gauges["time_s"][gauges["far"].argmax()], terms(report)


def terms(report):
    return {choice["term"]: choice for choice in report["physics"]}


def test_a_short_wave_disperses_as_airy_says(lamina):
    radius = 9e3
    distance = write_hump(radius, 1000)
    k = (np.arange(2000) + 0.5) * 8 / radius / 2000
    shares = radius**2 / 2 * np.exp(-((k * radius) ** 2) / 4) * j0(k * distance) * k * (k[1] - k[0])
    exact = (np.cos(np.arange(900, 1300)[:, None] * np.sqrt(9.807 * k * np.tanh(k * DEPTH))) @ shares).max()
    height, _, chosen = crest(lamina)
    assert height == pytest.approx(exact, rel=0.1)
    assert chosen["dispersion"]["on"] and chosen["dispersion"]["auto"] and chosen["dispersion"]["time_factor"] > 1
    assert not chosen["compressibility"]["on"]

    write_hump(radius, 1000, 'physics = "long-wave"')
    height, _, chosen = crest(lamina)
    assert height > 1.5 * exact
    assert not any(choice["on"] for choice in chosen.values())


@pytest.mark.parametrize(("radius", "cell"), [(15e3, 2000), (25e3, 2500), (90e3, 4000), (40e3, 12_000)])
def test_dispersion_is_on_only_where_it_changes_the_crest(lamina, radius, cell):
    heights = []
    for asked in ("true", "false"):
        write_hump(radius, cell, layer=f"dispersion = {asked}", side=480e3)
        heights.append(crest(lamina)[0])
    change = abs(heights[0] / heights[1] - 1)
    assert not 0.02 < change < 0.045, "This case is too near the limit to tell anything."
    write_hump(radius, cell, layer='dispersion = "auto"', side=480e3)
    assert terms(lamina.report(*CHECK))["dispersion"]["on"] == (change > 0.03)


def write_ocean(hours, top="", source=""):
    write_grid("sea.asc", np.full((160, 360), -DEPTH), 1 / 3, south=-80 / 3)
    Path("sea.toml").write_text(f"""duration_s = {3600 * hours}
snapshot_interval_s = 0
gauge = [{{name = "far", lon = {10 + 5.5 * hours}, lat = 0}}]
{top}
[[layer]]
bathymetry = "sea.asc"
[source]
{source}
fault = [{{lon=10, lat=0, depth_km=45, length_km=600, width_km=250, strike=0, dip=12, rake=90, slip_m=9}}]
""")


def test_loading_is_on_across_an_ocean_but_not_near_the_source(lamina):
    write_ocean(16)
    _, late, chosen = crest(lamina)
    assert {term for term, choice in chosen.items() if choice["on"]} == {"kajiura", "compressibility", "loading"}
    write_ocean(16, "loading = false")
    assert late > crest(lamina)[1] + 60
    write_ocean(0.5)
    assert not terms(lamina.report(*CHECK))["loading"]["on"]


def test_a_key_that_is_set_counts_whatever_the_physics(lamina):
    write_ocean(16, 'physics = "long-wave"', "kajiura = true")
    report = lamina.report(*CHECK)
    assert [choice["term"] for choice in report["physics"] if choice["on"]] == ["kajiura"]
    assert report["source"]["kajiura"] and not report["settings"]["loading"]
    write_ocean(16, 'numerics = "comcot"')
    assert lamina.report(*CHECK)["settings"]["physics"] == "long-wave"


def test_check_tells_what_was_chosen_why_and_at_what_cost(lamina):
    write_hump(9e3, 1000)
    estimate = lamina.report(*CHECK)["estimate"]
    assert 0 < estimate["long_wave_compute_s"] != estimate["compute_s"]
    told = terms(lamina.report(*CHECK))["dispersion"]["text"]
    assert told.startswith('Dispersion in "ocean" is on: it changes the highest crest by about')
    assert told.endswith("times as long.")


def test_a_step_that_was_stable_for_long_waves_still_runs_and_warns(lamina):
    write_hump(9e3, 1000, "time_step_s = 3.2")
    report = lamina.report(*RUN)
    assert not terms(report)["dispersion"]["on"]
    assert any("needs a time_step_s of at most 2.5" in warning for warning in report["warnings"])
    write_hump(9e3, 1000, "time_step_s = 2.5")
    assert terms(lamina.report(*RUN))["dispersion"]["on"]


@pytest.mark.parametrize(("height", "seconds", "steepens"), [(3, 240, True), (0.05, 1800, False)])
def test_a_wave_that_steepens_on_a_shelf_gets_non_hydrostatic_flow(lamina, height, seconds, steepens):
    write_grid("sea.asc", np.full((4, 1000), -20), 10)
    times = np.linspace(0, seconds, 100)
    np.savetxt("wave.txt", np.column_stack([times, height * np.sin(np.pi * times / seconds) ** 2]))
    Path("sea.toml").write_text("""coordinates = "cartesian"
duration_s = 3000
source.wave_maker = {side = "west", series = "wave.txt"}
[[layer]]
bathymetry = "sea.asc"
equations = "nonlinear"
""")
    layer = lamina.report(*CHECK)["layers"][0]
    assert layer["dispersion"] == layer.get("second_order", False) == steepens
