#!/usr/bin/python3
"""Cuts the tsunami samples' relief from ETOPO5. Needs the packages in scripts/packages/samples."""

import subprocess
import tempfile
from pathlib import Path

ETOPO5 = Path("/usr/share/ferret-vis/data/etopo5.cdf")
OUTPUT = Path(__file__).resolve().parent.parent / "resources/samples/tsunami/pacific.tif"
WEST, EAST, SOUTH, NORTH = 115, 295, -60, 62
CELLS_PER_DEGREE = 12
# Whole metres would take 3 MB; ETOPO5's own errors are far larger than this rounding.
STEP_METRES = 5


def translate(*arguments: object) -> None:
    subprocess.run(["gdal_translate", "-q", *map(str, arguments)], check=True)


def main() -> None:
    columns = (EAST - WEST) * CELLS_PER_DEGREE + 1
    rows = (NORTH - SOUTH) * CELLS_PER_DEGREE + 1
    half = 0.5 / CELLS_PER_DEGREE
    with tempfile.TemporaryDirectory() as folder:
        window = Path(folder) / "window.tif"
        # The file's longitudes drift by rounding, so the window is cut by index and placed afresh.
        translate(
            *("-srcwin", WEST * CELLS_PER_DEGREE, (90 - NORTH) * CELLS_PER_DEGREE, columns, rows),
            *("-a_ullr", WEST - half, NORTH + half, EAST + half, SOUTH - half),
            *("-a_srs", "EPSG:4326", "-a_nodata", "none"),
            *("-ot", "Int16", "-scale", 0, STEP_METRES, 0, 1),
            f"NETCDF:{ETOPO5}:ROSE",
            window,
        )
        translate(
            *("-a_scale", STEP_METRES),
            *("-co", "COMPRESS=LZMA", "-co", "PREDICTOR=2", "-co", f"BLOCKYSIZE={rows // 4 + 1}"),
            window,
            OUTPUT,
        )


if __name__ == "__main__":
    main()
