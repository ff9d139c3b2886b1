"""Walls that are narrower than the cells, against a weir's known discharge and against the fine grid."""

from pathlib import Path

import numpy as np
import pytest
from land_support import FLAT, MAKER, WALLS, check, layer, nest, read_map, run, value_at, write_grid, write_wave

SIZE = (600, 240)


def cells(metres, size=SIZE):
    return f"cell_m = {metres}\nextent = [{metres / 2}, {size[0] - metres / 2}, {metres / 2}, {size[1] - metres / 2}]\n"


def behind(x, y, degrees, at=307):
    """Metres from the middle of a wall that leans so far from north."""
    return (x - at) * np.cos(np.radians(degrees)) - (y - 120) * np.sin(np.radians(degrees))


def walled(distance, crest=3, land=-1.0, thickness=4):
    return np.where(abs(distance) <= thickness / 2, crest, np.where(distance < 0, -10, land))


def surge(metres, seconds, more=""):
    """The west side rises slowly, and is then held."""
    write_wave(*[(time, metres * np.sin(np.pi / 2 * min(time / 200, 1)) ** 2) for time in range(0, 2000, 10)])
    return f"{FLAT}duration_s = {seconds}\n{WALLS}{more}{MAKER}imposed = true\n"


def water_behind(distance, folder="out/ocean"):
    """The deepest."""
    x, y, depth = read_map("flow_depth", folder)
    return np.nan_to_num(depth[distance(x, y) > 30]).max()


@pytest.mark.parametrize("degrees", [0, 10, 30, 45, -60])
@pytest.mark.parametrize("cell", [20, 10, 7])
def test_a_wall_holds_at_any_angle(lamina, degrees, cell):
    # One sample thick, so that its own cells touch only at their corners.
    thickness = 2 * np.cos(np.radians(min(abs(degrees), 90 - abs(degrees)))) + 1e-6
    write_grid(
        "ground.tif", lambda x, y: walled(behind(x, y, degrees), thickness=thickness if cell != 10 else 6), SIZE, 2
    )
    run(lamina, surge(2.3, 300) + layer(more=f"cell_m = {cell}"))
    assert water_behind(lambda x, y: behind(x, y, degrees)) == 0


def test_a_ring_holds_but_not_without_crests(lamina):
    def inside(x, y):
        return 90 - np.hypot(x - 400, y - 120)

    write_grid("ground.tif", lambda x, y: walled(inside(x, y), crest=4.5, land=0.5), SIZE, 2)
    run(lamina, surge(2.6, 300) + layer(more=cells(20)))
    assert water_behind(inside) == 0
    for text in (
        surge(2.6, 300) + layer(more=cells(20) + "crests = false"),
        surge(2.6, 300, 'numerics = "comcot"\n') + layer(more=cells(20)),
    ):
        assert run(lamina, text)["layers"][0]["crest_faces"] == 0
        assert water_behind(inside) > 1


def overflow(lamina, more, distance):
    """m³/s into the ground behind a wall, and the mean level before it, once the sea is steady."""
    from osgeo import gdal

    run(lamina, surge(2, 600, "snapshot_interval_s = 20\n") + layer(more=more + "manning = 0"))
    x, y, _ = read_map("max_height")
    depth = gdal.Open('NETCDF:"out/ocean/fields.nc":depth').ReadAsArray()
    levels = gdal.Open('NETCDF:"out/ocean/fields.nc":surface').ReadAsArray()[15:]
    times = np.array(gdal.MultiDimInfo("out/ocean/fields.nc", detailed=True, array="time")["values"])[15:]
    held = [np.nansum((level + depth)[distance(x, y) > 30]) * (x[0, 1] - x[0, 0]) ** 2 for level in levels]
    before = levels[:, (distance(x, y) < -30) & (distance(x, y) > -70)].mean()
    return np.polyfit(times, held, 1)[0], before


@pytest.mark.parametrize("degrees", [0, 20, 45])
def test_a_wall_is_a_broad_crested_weir(lamina, degrees):
    size = (6000, 240)  # A long basin, which does not fill.
    write_grid("ground.tif", lambda x, y: walled(behind(x, y, degrees), crest=1, land=-4), size, 2)
    flow, level = overflow(lamina, cells(20, size), lambda x, y: behind(x, y, degrees))
    head = level - 1
    assert flow == pytest.approx(0.385 * head * np.sqrt(2 * 9.807 * head) * 240 / np.cos(np.radians(degrees)), rel=0.06)


def filled(lamina, cell, degrees, seconds=330):
    run(lamina, surge(2, seconds) + layer(more=cells(cell)))
    x, y, depth = read_map("flow_depth")
    return np.nan_to_num(depth[behind(x, y, degrees) > 100]).mean()


@pytest.mark.parametrize("degrees", [0, 30])
def test_overtopping_is_that_of_the_fine_grid(lamina, degrees):
    write_grid("ground.tif", lambda x, y: walled(behind(x, y, degrees), crest=1, thickness=8), SIZE, 2)
    fine = filled(lamina, 2, degrees)
    assert fine > 0.5
    assert filled(lamina, 20, degrees) == pytest.approx(fine, rel=0.12)


@pytest.mark.parametrize("degrees", [0, 30, 45])
def test_a_gap_passes_about_what_it_does_on_the_fine_grid(lamina, degrees):
    for middle in (111, 120, 127):

        def ground(x, y, middle=middle):
            wall = (abs(behind(x, y, degrees)) <= 2) & (abs(y - middle) > 4)
            return np.where(wall, 3, np.interp(behind(x, y, degrees), [-100, -30], [-10, 0.2]))

        write_grid("ground.tif", ground, SIZE, 2)
        if middle == 111:
            fine = filled(lamina, 2, degrees, 600)
        assert 0.55 < filled(lamina, 20, degrees, 600) / fine < 1.4, middle


@pytest.mark.parametrize("noise", [0, 0.05, 0.3])
def test_a_slope_gets_no_false_dams(lamina, noise):
    random = np.random.default_rng(1)
    slope = [0, 200, 600], [-10, 0, 4]
    write_grid("ground.tif", lambda x, y: np.interp(x + y / 5, *slope) + random.normal(0, noise, x.shape), SIZE, 2)
    areas = [run(lamina, surge(2, 200) + layer(more=cells(20) + more)) for more in ("", "crests = false")]
    assert areas[0]["flooded_area_m2"] == pytest.approx(areas[1]["flooded_area_m2"], rel=0.02)
    assert areas[0]["layers"][0]["crest_faces"] <= (0 if noise == 0 else 20)


def test_a_courtyard_does_not_close_its_cell(lamina):
    def ground(x, y):
        square = np.maximum(abs(x % 20 - 10), abs(y % 20 - 10))
        return np.where(x < 200, -10, np.where(square < 2, 0.1, np.where(square < 4, 3, 0.3)))

    write_grid("ground.tif", ground, SIZE, 2)
    run(lamina, surge(2, 400) + layer(more=cells(20)))
    assert value_at("flow_depth", 500, 120) > 0.5


@pytest.mark.parametrize("degrees", [0, 35])
@pytest.mark.parametrize("ratio", [2, 10])
def test_a_wall_holds_across_a_seam(lamina, degrees, ratio):
    write_grid("ground.tif", lambda x, y: walled(behind(x, y, degrees)), SIZE, 2)
    run(lamina, surge(2.6, 250) + layer(more=cells(20)) + nest([220, 400, 80, 160], ratio))
    for folder in ("out/ocean", "out/town"):
        assert water_behind(lambda x, y: behind(x, y, degrees), folder) == 0


@pytest.mark.parametrize("turned", [False, True])
def test_a_wall_holds_at_an_open_edge(lamina, turned):
    def distance(x, y):
        return behind(y, x, 10, at=110) if turned else behind(x, y, 10)

    write_grid("ground.tif", lambda x, y: walled(distance(x, y)), SIZE, 2)
    text = surge(1, 300).replace(WALLS, "").replace("imposed = true", "")
    text = text.replace("west", "south" if turned else "west")
    assert run(lamina, text + layer(more=cells(20)))["layers"][0]["max_height_m"] > 1
    assert water_behind(distance) == 0


def test_damping_moves_no_water_through_a_breakwater(lamina):
    size = (60_000, 24_000)
    write_grid("ground.tif", lambda x, y: walled(behind(x / 100, y / 100, 20), land=-10), size, 200)
    run(lamina, surge(1, 6000) + layer(more=cells(2000, size)))
    x, y, height = read_map("max_height")
    assert np.nanmax(height[behind(x / 100, y / 100, 20) > 30]) == 0 < np.nanmin(height[x < 20_000])


def test_a_gauge_reads_only_its_own_side_of_a_wall(lamina):
    write_grid("ground.tif", lambda x, y: walled(behind(x, y, 0), land=-10), SIZE, 2)
    gauges = "".join(f"[[gauge]]\nx = {x}\ny = 115\n" for x in (295, 325))
    before, beyond = run(lamina, surge(1, 250) + layer(more=cells(20)) + gauges)["gauges"]
    assert before["max_m"] == pytest.approx(value_at("max_height", 290, 110), abs=0.01)
    assert beyond["max_m"] == 0


def test_crests_sink_with_the_ground(lamina):
    write_grid("ground.tif", lambda x, y: walled(behind(x, y, 0)), SIZE, 2)
    write_grid("sink.tif", lambda x, y: -1, SIZE, 20)
    for source in ('[source]\nsurface = "sink.tif"\n', '[[source.uplift]]\nfile = "sink.tif"\nrise_time_s = 100\n'):
        run(lamina, surge(2.6, 300, source) + layer(more=cells(20)))
        assert water_behind(lambda x, y: behind(x, y, 0)) > 0.05


def test_a_reprojected_survey_of_depths_keeps_its_wall(lamina):
    write_grid("ground.tif", lambda x, y: walled(behind(x, y, 20)), SIZE, 2, (700_000, 4_000_000), 32654, scale=-1)
    layers = layer(more='cell_arcmin = 0.01\npositive = "down"')
    report = run(lamina, surge(2.6, 300).removeprefix(FLAT) + layers)
    assert report["layers"][0]["dry_lowland_m2"] > 50_000
    assert np.isnan(read_map("flow_depth")[2][:, -8:]).all()


def test_devices_and_strips_agree(lamina):
    write_grid("ground.tif", lambda x, y: walled(behind(x, y * 0.3, 35), crest=1), (600, 1200), 2)
    text = surge(2, 250, 'products = ["flow_depth", "speed"]\n') + layer(more=cells(20, (600, 1200)))
    text += nest([200, 400, 200, 900])
    results = []
    for places in (["ref"], ["cpu"], ["ref=1-", "cpu:0=1-"]):
        assert run(lamina, text, *places)["flooded_area_m2"] > 100_000
        results.append(
            [read_map(name, folder)[2] for name in ("flow_depth", "speed") for folder in Path("out").glob("*/")]
        )
    for other in results[1:]:
        assert all(np.array_equal(a, b, equal_nan=True) for a, b in zip(results[0], other, strict=True))
    assert check(lamina, text)["layers"][1]["crest_faces"] > 0
