"""The long FPGA check: AlexNet and VGG-16 in PipeCNN's files, bit for bit, and the cycle model against PipeCNN's
published times. It takes some minutes and 4 GB of memory."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pipecnn_files

# PipeCNN's own designs, which have no Winograd path. For the Arria 10 only the DSPs that it used are published.
DE1 = "de1-soc,vec=8,lanes=8,winograd=off"
DE5 = "de5-net,vec=16,lanes=28,winograd=off"
ARRIA = "arria10,dsps=683,winograd=off"
PUBLISHED_MS = {"alexnet": {DE1: 140, DE5: 15, ARRIA: 5}, "vgg16": {DE1: 1928, DE5: 254, ARRIA: 110}}


def lamina(cli, folder, *arguments):
    boards = {"LAMINA_FPGA": "emulator,link;emulator;opencl:0"}
    command = [cli, "net", *map(str, arguments), "--json"]
    return json.loads(subprocess.check_output(command, cwd=folder, env=os.environ | boards))


def check(cli, name, folder):
    exact = True
    for flags in ([], ["--wrap-bias"]):
        expected = pipecnn_files.write(getattr(pipecnn_files, name)(), folder, wrap=bool(flags))
        files = ["layer_config.h", "weights.dat", "--image", "image.dat"]
        lamina(cli, folder, "import-pipecnn", *files, *flags, "--out", "model.onnx")
        layers = lamina(cli, folder, "info", "model.onnx")["layers"]
        cut = [layer["index"] for layer in layers if layer["op"] == "MaxPool"][1]
        placements = {"one board": ["fpga:0"], "two boards": [f"fpga:0=1-{cut}", "fpga:1"], "buffers": ["fpga:2"]}
        for title, rules in list(placements.items())[: 1 if flags else 3]:
            start = time.monotonic()
            places = [word for rule in rules for word in ("--place", rule)]
            lamina(cli, folder, "run", "model.onnx", "model_image.npy", *places, "--out", "out")
            wrong = np.count_nonzero(np.load(folder / "out/output_0.npy").ravel() != expected)
            exact = exact and wrong == 0
            print(f"{name} {title} {flags}: {wrong} of {expected.size} differ, {time.monotonic() - start:.0f} s")
    compare_model(cli, name, folder)
    return exact


def compare_model(cli, name, folder):
    boards = [word for board in PUBLISHED_MS[name] for word in ("--board", board)]
    profile = lamina(cli, folder, "profile", "model.onnx", *boards, "--devices", "de1-soc")
    for device, published in zip(profile["devices"], PUBLISHED_MS[name].values(), strict=True):
        times = [layer["median_ms"] for layer in device["layers"] if layer["median_ms"] > 0]
        print(f"{name} on {device['name']}: modelled {sum(times):.1f} ms, published {published}", end="")
        print(f" ({sum(times) / published - 1:+.0%}); by pass", *(f"{each:.2f}" for each in times))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", default="build/bin/lamina-cli")
    parser.add_argument("--networks", default="alexnet,vgg16")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = [check(Path(options.cli).resolve(), name, Path(scratch)) for name in options.networks.split(",")]
    sys.exit(0 if all(results) else 1)
