"""Which ground starts wet, what counts as flooded, and what is said about floods and nests."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from land_support import (
    FLAT,
    MAKER,
    WALLS,
    check,
    layer,
    nest,
    problems,
    read_map,
    run,
    value_at,
    write_grid,
    write_wave,
)
from osgeo import gdal

SIZE = (3000, 500)
TOWN = (2000, 250)
GAUGE = f"[[gauge]]\nx = {TOWN[0]}\ny = {TOWN[1]}\n"


def diked(plain):
    return lambda x, y: np.interp(x, [0, 1000, 1100, 1200, 1250, 2500, 3000], [-30, 0, 3, 3, plain, plain, 20])


def wave(metres, more=""):
    write_wave((0, 0), (100, metres), (500, metres), (600, 0))
    return f"{FLAT}duration_s = 700\n{more}\n{MAKER}"


def polygon(starts, west, east):
    return f'[[polygon]]\nstarts = "{starts}"\npoints = [[{west}, -9], [{east}, -9], [{east}, 509], [{west}, 509]]\n'


def dry_area(lamina, text, index=0):
    return check(lamina, text)["layers"][index]["dry_lowland_m2"]


def test_a_higher_tide_deepens_the_flood_behind_a_dike(lamina):
    write_grid("ground.tif", diked(0.5), SIZE, 25)
    depths = []
    for tide in (0, 1, 2):
        settings = f'tide_m = {tide}\nproducts = ["flow_depth", "flood_duration", "drawdown", "inundation"]\n{WALLS}'
        report = run(lamina, wave(3, settings) + layer() + GAUGE)
        assert report["gauges"][0]["state"] == "ashore"
        assert report["flooded_area_m2"] > 1250 * 500
        assert any("starts dry" in note for note in report["notes"]) == (tide > 0)
        assert 100 < value_at("flood_duration_s", *TOWN) < 600
        assert np.isnan(value_at("drawdown", *TOWN))
        depths.append(value_at("flow_depth", *TOWN))
        # Run-up and ground are both above still water.
        rows = list(csv.DictReader(Path("out/ocean/runup.csv").read_text().splitlines()))
        assert rows
        for row in rows:
            water = value_at("flow_depth", float(row["x"]), float(row["y"]))
            assert float(row["runup_m"]) - float(row["ground_m"]) == pytest.approx(water, abs=1e-4)
            assert float(row["relief_m"]) - float(row["ground_m"]) == pytest.approx(tide, abs=1e-4)
    assert 0 < depths[0] < depths[1] < depths[2]
    lamina.report("wave", "report", "out")


@pytest.mark.parametrize("boundary", ['"open"', '"sponge"', '"wall"'])
def test_a_polder_stays_dry_while_its_dike_holds(lamina, boundary):
    write_grid("ground.tif", diked(-2), SIZE, 25)
    write_grid("sink.tif", lambda x, y: np.where(x > 1100, -0.5, 0), SIZE, 25)
    run(lamina, wave(0.5, f'boundary = {boundary}\nsponge_cells = 4\n[source]\nsurface = "sink.tif"') + layer())
    x, _, height = read_map("max_height")
    assert np.isnan(height[x > 1200]).all()


def test_no_sea_comes_in_through_a_polder_s_open_edge(lamina):
    write_grid("ground.tif", diked(-4), SIZE, 25)
    deepest = {}
    for edge in ("wall", "open", "sponge"):
        run(lamina, wave(2.6, f'boundary = {{ south = "wall", north = "{edge}" }}\nsponge_cells = 4') + layer())
        x, _, depth = read_map("flow_depth")
        deepest[edge] = np.nanmax(depth[x > 1400])
    assert 0 < deepest["sponge"] < 2  # The sea would stand 4 m deep.
    assert 0 < deepest["open"] < 1.02 * deepest["wall"] < 3


def test_comcot_s_numerics_fill_all_that_is_below_the_tide(lamina):
    write_grid("ground.tif", diked(-2), SIZE, 25)
    assert dry_area(lamina, wave(1) + layer()) > 1250 * 500
    assert dry_area(lamina, wave(1, 'numerics = "comcot"') + layer()) == 0


def test_lakes_and_inland_seas_start_wet(lamina):
    hump = f'{FLAT}duration_s = 60\n[source]\nsurface = "hump.tif"\n'
    write_grid("hump.tif", lambda x, y: 0.2 * np.exp(-(((x - 500) / 100) ** 2)), SIZE, 25)
    write_grid("ground.tif", diked(-40), SIZE, 25)
    assert dry_area(lamina, hump + layer()) == 0
    # A shallow lake, alone or with a deep pond beside it.
    write_grid("ground.tif", lambda x, y: np.where(np.hypot(x - 500, y - 250) < 200, -1, 2), SIZE, 25)
    assert dry_area(lamina, hump + layer()) == 0
    write_grid(
        "ground.tif", lambda x, y: np.where(x < 2000, -1, np.where(np.hypot(x - 2500, y - 250) < 30, -5, 2)), SIZE, 25
    )
    assert dry_area(lamina, hump + layer()) == 4 * 25**2
    # A lagoon starts wet if the source is in it.
    write_grid("ground.tif", diked(-2), SIZE, 25)
    assert dry_area(lamina, hump + layer()) > 0
    write_grid("hump.tif", lambda x, y: 0.2 * np.exp(-(((x - 2000) / 100) ** 2)), SIZE, 25)
    assert dry_area(lamina, hump + layer()) == 0


def test_the_sea_reaches_a_lagoon_through_a_channel_narrower_than_the_cells(lamina):
    for width, dry in ((0, True), (3, False)):

        def ground(x, y, width=width):
            return np.where(abs(y - 100 - x / 9) < width, np.minimum(diked(-2)(x, y), -1), diked(-2)(x, y))

        write_grid("ground.tif", ground, SIZE, 2.5)
        assert (dry_area(lamina, wave(1) + layer(more="cell_m = 50")) > 0) == dry


def test_the_sea_reaches_across_seams_and_periodic_edges(lamina):
    # The bay is in the nest, and its mouth in the parent.
    write_grid(
        "ground.tif", lambda x, y: np.where(x < 1000, -30, np.where((y < 50) | (abs(x - 2000) < 99), -2, 2)), SIZE, 25
    )
    report = check(lamina, wave(1) + layer() + nest([1500, 2500, 150, 400]))
    assert [each["dry_lowland_m2"] for each in report["layers"]] == [0, 0]
    write_grid("ground.tif", lambda x, y: np.where(x < 1000, -30, np.where(x > 2500, -2, 2)), SIZE, 25)
    assert dry_area(lamina, f"{FLAT}duration_s = 9\n" + layer()) == 500 * 500
    assert dry_area(lamina, f'{FLAT}duration_s = 9\nboundary = "periodic"\n' + layer()) == 0


def test_a_linear_parent_does_not_fill_a_polder(lamina):
    write_grid("ground.tif", diked(-2), SIZE, 25)
    run(lamina, wave(0.3) + layer(more="min_depth_m = 0", equations="linear") + nest([200, 2200, 100, 400]))
    x, _, height = read_map("max_height", "out/town")
    assert np.isnan(height[x > 1200]).all() and not np.isnan(height[x < 900]).any()


def test_polygons_force_either_state(lamina):
    write_grid("ground.tif", diked(-2), SIZE, 25)
    text = wave(1) + layer()
    polder = dry_area(lamina, text)
    assert problems(check(lamina, text), "dry_lowland")[0]["fixes"]
    assert dry_area(lamina, text + polygon("wet", 1900, 2100)) == 0
    assert dry_area(lamina, text + polygon("wet", 1900, 2100) + polygon("dry", 1150, 3000)) == polder
    assert problems(check(lamina, text + polygon("dry", 900, 3000)), "polygon_beside_water")
    assert problems(check(lamina, text + polygon("dry", 4000, 5000)), "polygon_unused")
    write_grid("ground.tif", diked(-20), SIZE, 25)
    assert dry_area(lamina, text + polygon("dry", 1150, 3000)) > polder
    assert not problems(check(lamina, text + polygon("dry", 1150, 3000)), "polygon_beside_water")

    before = check(lamina, text + polygon("dry", 1150, 3000))
    lamina.report("wave", "import", "s.toml", "--out", "saved.toml")
    assert check(lamina, Path("saved.toml").read_text())["polygons"] == before["polygons"]


@pytest.mark.parametrize("name", ["lake.geojson", "lake.gpkg", "lake.shp", "lake.kml", "lake.fgb", "lake.gml"])
def test_polygons_come_from_vector_files_in_any_projection(lamina, name):
    write_grid("ground.tif", diked(-20), SIZE, 25, (500_000, 4_000_000), 32654)
    rings = [
        [[500_000 + x, 4_000_000 + y] for x, y in [(w, s), (e, s), (e, n), (w, n), (w, s)]]
        for w, e, s, n in [(1500, 2000, 0, 500), (1600, 1700, 100, 200)]
    ]
    Path("metres.json").write_text(json.dumps({"type": "Polygon", "coordinates": rings}))
    gdal.VectorTranslate(name, "metres.json", srcSRS="EPSG:32654", dstSRS="EPSG:4326", reproject=True)
    files = set(Path().iterdir())
    for file in (name, "metres.json"):
        assert dry_area(lamina, wave(1) + layer() + f'[[polygon]]\nfile = "{file}"\nstarts = "dry"\n') == 240_000
    assert {file.name for file in set(Path().iterdir()) - files} <= {"s.toml", "wave.txt", "cache"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("", "needs either"),
        ("points = [[0, 0], [1, 1]]", "three or more"),
        ("points = [1, 2, 3]", "three or more"),
        ('file = "absent.shp"', "no such file"),
        ('file = "ground.tif"', "not a vector file"),
        ('file = "point.json"', "holds no polygon"),
    ],
)
def test_bad_polygons_are_refused(lamina, keys, message):
    write_grid("ground.tif", diked(-2), SIZE, 25)
    Path("point.json").write_text('{"type": "Point", "coordinates": [1, 2]}')
    Path("s.toml").write_text(wave(1) + layer() + f'[[polygon]]\nstarts = "wet"\n{keys}\n')
    assert message in lamina.error("wave", "run", "s.toml", "--out", "out")


def beach(x, y):
    return np.interp(x + 0.3 * y, [0, 1510, 1510.01, 3200], [-30, 0, 0.05, 10])


def test_each_place_is_counted_once(lamina):
    write_grid("ground.tif", beach, SIZE, 25)
    layers = layer() + nest([1000, 2800, 100, 400], 5)
    calm = run(lamina, wave(0.002, WALLS + "wet_depth_m = 0.01") + layers)
    assert calm["flooded_area_m2"] == 0 and "max_runup_m" not in calm
    assert np.isnan(read_map("flow_depth")[2]).all()

    whole = run(lamina, wave(2, WALLS) + layer())
    nested = run(lamina, wave(2, WALLS) + layers)
    assert nested["flooded_area_m2"] == sum(each["flooded_area_m2"] for each in nested["layers"])
    assert nested["flooded_area_m2"] == pytest.approx(whole["flooded_area_m2"], rel=0.06)
    assert nested["warnings"] == []
    points = [(row["x"], row["y"]) for row in csv.DictReader(Path("out/ocean/runup.csv").read_text().splitlines())]
    for line in json.loads(Path("out/ocean/inundation.geojson").read_text())["features"]:
        points += line["geometry"]["coordinates"]
    assert points and not any(100 < float(y) < 400 and 1000 < float(x) < 2800 for x, y in points)


def test_ensembles_count_the_same_land(lamina):
    write_grid("ground.tif", lambda x, y: diked(-2)(x + 0.1 * y, y), SIZE, 25)
    write_grid("low.tif", lambda x, y: np.where(x < 500, 0.002, 0), SIZE, 25)
    write_grid("high.tif", lambda x, y: np.where(x < 700, 6, 0), SIZE, 25)
    text = f'{FLAT}duration_s = 600\n{WALLS}[source]\nsurface = "high.tif"\n' + layer() + nest([800, 1500, 100, 400], 3)
    run(lamina, text)
    Path("e.toml").write_text(
        'scenario = "s.toml"\n[[source]]\nsurface = "low.tif"\n[[source]]\nsurface = "high.tif"\n'
    )
    lamina.report("wave", "ensemble", "e.toml", "--out", "hazard", "--place", "cpu:0")
    assert value_at("flood_probability", 1600, 250, "hazard/ocean") == 0.5
    assert np.nanmax(read_map("flood_probability", "hazard/ocean")[2]) == 0.5
    assert value_at("dry_lowland", *TOWN, "hazard/ocean") == 1
    assert np.array_equal(read_map("flow_depth", "hazard/ocean")[2], read_map("flow_depth")[2], equal_nan=True)


def test_a_flood_that_reaches_an_edge_is_named(lamina):
    write_grid("ground.tif", beach, SIZE, 25)

    def warnings(layers):
        return [text for text in run(lamina, wave(2, WALLS) + layers)["warnings"] if "flood reaches" in text]

    assert warnings(layer()) == warnings(layer(equations="linear") + nest([500, 2800, 100, 400])) == []
    (cut,) = warnings(layer(more="extent = [0, 1700, 0, 500]"))
    assert 'east edge of layer "ocean"' in cut
    (cut,) = warnings(layer() + nest([800, 1700, 100, 400]))
    assert 'east edge of layer "town"' in cut and "coarser cells" in cut
    (cut,) = warnings(layer(equations="linear") + nest([500, 1700, 100, 400]))
    assert "the east edge" in cut and 'make "ocean" nonlinear' in cut
    assert cut in lamina.call("wave", "run", "s.toml", "--out", "again").stderr


def test_a_linear_nest_over_land_is_named(lamina):
    def named(layers, scale=1):
        write_grid("ground.tif", lambda x, y: beach(x / scale, y / scale), (3000 * scale, 500 * scale), 25 * scale)
        return problems(check(lamina, wave(1) + layer(equations="linear") + layers), "linear_nest_on_land")

    coastal = nest([500, 2000, 100, 400], equations="linear")
    assert named(coastal)[0]["fixes"]
    assert not named(nest([500, 2000, 100, 400]))
    assert not named(nest([200, 900, 100, 400], equations="linear"))
    assert not named(coastal + nest([700, 1800, 150, 350]).replace("town", "inner").replace("ocean", "town"))
    assert not named(nest([50_000, 200_000, 10_000, 40_000], equations="linear"), scale=100)
