"""Checks that includes follow the order of the folders, which docs/architecture.md explains."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_FILES = 40

# A folder includes only itself and those before it. One that is not listed ranks with its parent.
ORDER = [
    f"{parent}/{folder}".removesuffix("/.")
    for parent, folders in (
        ("kernels", "api host common/net common/wave_scheme common/wave_stage ."),
        ("core", "run cluster plan remote device"),
        ("core/net", "model lowering passes runtime export measure lab"),
        ("core/wave", "geo scenario source setup analysis solver ensemble"),
        ("core/io", "file text table image net grid faults records gauges scenario comcot results"),
        ("core", "map vision"),
        ("core/session", ". net net_tools scenario wave ensemble validation server"),
        ("core", "api"),
        ("ui", "widgets workspace hosts placement net wave ensemble shell"),
        ("app", "."),
    )
    for folder in folders.split()
]

# Patterns of the file and of what it includes, and why it may not.
FORBIDDEN = [
    (r"core/wave/", r"core/net/", "the engines do not know each other"),
    (r"(?!kernels/|core/device/)", r"kernels/(?!api/|host/|reference/net/evaluate\.h)", "back ends are behind Device"),
    (r"kernels/(?!fpga/)", r"kernels/(?!api/|host/|common/|{own}/)", "back ends do not know each other"),
    (r"kernels/fpga/", r"kernels/(cpu|cuda|reference)/", "the FPGA builds on OpenCL alone"),
    (r"app/cli/", r"ui/", "the command line has no window"),
    (r"kernels/|core/|app/cli/", r"Q[A-Zt]", "only the window uses Qt"),
    (r"(?!core/io/)", r"gdal|ogr_|cpl_|netcdf|hdf5|opencv2/|libav|curl/|onnx/", "only core/io uses formats' libraries"),
]

# Outside these, code asks a device's Capabilities. A profile stores the back end's name, and the theme colours it.
KNOW_BACK_ENDS = r"kernels/|core/device/|core/io/net/profile_file\.cpp|ui/widgets/theme\.cpp"
DEVICE_NAME = r'"(ref|cpu|cuda|opencl|fpga|ort)(:\d*)?"'
KIND_TEST = rf"([=!]= *|starts_?[wW]ith\(){DEVICE_NAME}|{DEVICE_NAME} *[=!]=|\.backEnd\b|capabilitiesOf\("


def rank(path: str) -> int:
    folders = [folder for folder in ORDER if path.startswith(folder + "/")]
    if not folders:
        sys.exit(f"{path}: its folder is not in the order of scripts/layers.py")
    return ORDER.index(max(folders, key=len))


def problems_of(file: str) -> Iterator[str]:
    text = (ROOT / file).read_text()
    if not re.match(KNOW_BACK_ENDS, file) and (test := re.search(KIND_TEST, text)):
        yield f"{file}: has {test[0]}, but should ask the device's capabilities"
    for included in re.findall(r'^#include ["<](.+)[">]', text, re.MULTILINE):
        if (ROOT / included).is_file() and rank(included) > rank(file):
            yield f"{file}: includes {included}, whose folder comes later"
        for includer, pattern, reason in FORBIDDEN:
            if re.match(includer, file) and re.match(pattern.format(own=file.split("/")[1]), included):
                yield f"{file}: includes {included}, but {reason}"


def main() -> int:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "app", "core", "kernels", "ui", "tests"]
    listed = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    files = [file for file in listed if re.search(r"\.(cpp|h|cu|cuh|cl|inc|py)$", file)]
    problems = [problem for file in files if not file.startswith("tests/") for problem in problems_of(file)]
    sizes = Counter(Path(file).parent for file in files)
    problems += [f"{folder}: has {size} files; split it" for folder, size in sizes.items() if size > MOST_FILES]
    print("\n".join(problems) or f"layers: {len(files)} files are in order")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
