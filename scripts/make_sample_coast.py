#!/usr/bin/python3
"""Draws the relief of the synthetic coast among the tsunami samples. Needs GDAL's programs."""

import math
import subprocess
import tempfile
from pathlib import Path

OUTPUT = Path(__file__).resolve().parent.parent / "resources/samples/tsunami"
# The mouth of the bay. It lies in the open Atlantic, so that nobody takes it for a place.
LON, LAT = -25, -10
KM_PER_DEGREE = 111.2


def bell(distance: float, width: float) -> float:
    return math.exp(-((distance / width) ** 2))


def ramp(share: float) -> float:
    share = min(max(share, 0), 1)
    return share * share * (3 - 2 * share)


def ridges(x: float, y: float, length: float) -> float:
    """Between -1 and 1, with no plain pattern."""
    u, v = x / length, y / length
    return (math.sin(u + 1.7 * math.sin(0.6 * v)) + math.sin(1.3 * v + 1.9 * math.sin(0.8 * u + 1))) / 2


def height(lon: float, lat: float) -> float:
    """A trench, a shelf, and a funnel of a bay with a low valley at its head, in metres."""
    x = (lon - LON) * KM_PER_DEGREE * math.cos(math.radians(LAT))
    y = (lat - LAT) * KM_PER_DEGREE
    axis = y - 0.9 * math.sin(x / 2.6) * ramp(x / 6)
    inland = x - 9 * math.sin(y / 41) - 2.2 * math.sin(y / 7.3) ** 3 - 6.5 * bell(axis, 3.4)
    if inland > 0:
        valley = bell(axis, 5.5) * (1 - ramp((inland - 5) / 14))
        hills = 900 * ramp(inland / 60) * (1 + 0.45 * ridges(x, y, 6))
        rough = 1 + 0.5 * ridges(x, y, 1.1) * bell(math.hypot(x, y), 25)
        return (1 - valley) ** 2 * (hills + 60 * (1 - math.exp(-inland / 2)) * rough) + 2.2 * inland * rough
    offshore = -x + 12 * math.sin(y / 70)
    shelf = 130 * (1 - math.exp(inland / 16))
    slope = 4000 * ramp((offshore - 25) / 75) * (1 + 0.05 * ridges(x, y, 11))
    island = 62 * bell(math.hypot(x + 3.5, (y - 4.5) / 1.6), 1.3)
    return island - shelf - slope - 2300 * bell(offshore - 115, 20)


def write(name: str, west: float, south: float, columns: int, rows: int, cell: float, step_metres: float) -> None:
    lines = [f"ncols {columns}\nnrows {rows}\nxllcorner {west}\nyllcorner {south}\ncellsize {cell}"]
    for j in reversed(range(rows)):
        metres = (height(west + (i + 0.5) * cell, south + (j + 0.5) * cell) for i in range(columns))
        lines.append(" ".join(str(round(value / step_metres)) for value in metres))
    with tempfile.TemporaryDirectory() as folder:
        text = Path(folder) / "relief.asc"
        text.write_text("\n".join(lines) + "\n")
        options = ["-ot", "Int16", "-a_srs", "EPSG:4326", "-a_scale", str(step_metres)]
        packing = ["-co", "COMPRESS=LZMA", "-co", "PREDICTOR=2", "-co", f"BLOCKYSIZE={rows}"]
        subprocess.run(["gdal_translate", "-q", *options, *packing, str(text), str(OUTPUT / name)], check=True)


def main() -> None:
    write("synthetic_coast.tif", LON - 2.5, LAT - 1.25, 198, 150, 1 / 60, 5)
    write("synthetic_bay.tif", LON - 0.09, LAT - 0.09, 360, 270, 1 / 1500, 0.5)


if __name__ == "__main__":
    main()
