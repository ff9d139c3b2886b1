"""Small coasts in metres, for the tests of what starts wet and of crests."""

import json
from pathlib import Path

import numpy as np
from osgeo import gdal, osr

gdal.UseExceptions()

FLAT = 'coordinates = "cartesian"\n'
WALLS = 'boundary = "wall"\n'
MAKER = '[source.wave_maker]\nside = "west"\nseries = "wave.txt"\n'


def write_grid(name, height, size, cell, corner=(0, 0), epsg=None, scale=1):
    """`height` is a function of x and y, from the grid's south-west corner."""
    x, y = np.meshgrid(*[(np.arange(round(length / cell)) + 0.5) * cell for length in size])
    file = gdal.GetDriverByName("GTiff").Create(name, x.shape[1], x.shape[0], 1, gdal.GDT_Float32)
    file.SetGeoTransform([corner[0], cell, 0, corner[1] + size[1], 0, -cell])
    if epsg:
        system = osr.SpatialReference()
        system.ImportFromEPSG(epsg)
        file.SetSpatialRef(system)
    file.WriteArray(scale * (height(x, y) + 0 * x)[::-1])


def write_wave(*points):
    Path("wave.txt").write_text("".join(f"{time} {level}\n" for time, level in points))


def layer(file="ground.tif", more="", equations="nonlinear"):
    return f'[[layer]]\nbathymetry = "{file}"\nequations = "{equations}"\n{more}\n'


def nest(extent, ratio=2, equations="nonlinear"):
    return (
        f'[[layer]]\nname = "town"\nparent = "ocean"\nratio = {ratio}\nextent = {extent}\nequations = "{equations}"\n'
    )


def run(lamina, text, *places):
    Path("s.toml").write_text(text)
    rules = [word for place in places or ["cpu:0"] for word in ("--place", place)]
    return lamina.report("wave", "run", "s.toml", "--out", "out", "--overwrite", *rules)


def check(lamina, text):
    Path("s.toml").write_text(text)
    return json.loads(lamina.call("wave", "check", "s.toml").stdout)


def problems(report, code):
    return [problem for problem in report["problems"] if problem["code"] == code]


def read_map(name, folder="out/ocean"):
    """x, y and the values."""
    file = gdal.Open(f"{folder}/{name}.tif")
    west, width, _, north, _, height = file.GetGeoTransform()
    columns, rows = np.meshgrid(np.arange(file.RasterXSize) + 0.5, np.arange(file.RasterYSize) + 0.5)
    return west + width * columns, north + height * rows, file.ReadAsArray()


def value_at(name, x, y, folder="out/ocean"):
    xs, ys, values = read_map(name, folder)
    return values.flat[np.argmin(np.hypot(xs - x, ys - y))]
