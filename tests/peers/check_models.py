#!/usr/bin/env python3
"""Exports well-known networks with PyTorch, and compares `lamina-cli net run` with ONNX Runtime on each device.

Needs torch, torchvision, onnx and onnxruntime. Exits with 1 if any output differs by more than 1e-4 (relative L2).
"""

import argparse
import inspect
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import networks
import numpy as np
import onnxruntime
import torch

TOLERANCE = 1e-4
BATCHES = (1, 3)
QUICK = ["resnet18", "mobilenet_v3_large", "shufflenet_v2_x1_0", "unet", "detector"]


def relative_error(actual, expected):
    if actual.shape != expected.shape:
        return np.inf
    return float(np.linalg.norm(actual.astype(np.float64) - expected) / np.linalg.norm(expected))


def export(network, shape, file, arguments):
    options = {"opset_version": arguments.opset}
    if "dynamo" in inspect.signature(torch.onnx.export).parameters:
        options["dynamo"] = arguments.dynamo
    # Traced with two images, since the newer exporter takes a batch of one for a constant.
    example = (torch.zeros(2, *shape),)
    torch.onnx.export(
        network, example, str(file), input_names=["image"], dynamic_axes={"image": {0: "batch"}}, **options
    )


def prepare(name, folder, arguments):
    """Writes the model, and an input and ONNX Runtime's outputs for each batch size, unless they are there."""
    warnings.simplefilter("ignore")
    torch.set_num_threads(arguments.threads)
    if (folder / f"expected_{BATCHES[-1]}.npz").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    network, shape = networks.build(name)
    export(network, shape, folder / "model.onnx", arguments)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = arguments.threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
    for batch in BATCHES:
        images = np.random.default_rng(batch).standard_normal((batch, *shape), np.float32)
        outputs = session.run(None, {"image": images})
        if batch == 1:
            with torch.no_grad():
                own = network(torch.from_numpy(images))
            if not relative_error(outputs[0], (own[0] if isinstance(own, tuple) else own).numpy()) <= TOLERANCE:
                raise RuntimeError("the export is wrong: ONNX Runtime differs from PyTorch")
        elif not all(relative_error(output[0], output[1]) > 30 * TOLERANCE for output in outputs):
            raise RuntimeError(f"{name} hardly depends on its input, so it would prove nothing")
        np.save(folder / f"input_{batch}.npy", images)
        np.savez(folder / f"expected_{batch}.npz", *outputs)


def compare(cli, folder, device, batch):
    """Returns whether Lamina agrees, and the largest error or its message."""
    with tempfile.TemporaryDirectory() as out:
        command = [
            cli,
            "net",
            "run",
            folder / "model.onnx",
            folder / f"input_{batch}.npy",
            "--place",
            device,
            "--out",
            out,
        ]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != 0:
            return False, f"status {run.returncode}: {run.stderr.strip()}"
        expected = np.load(folder / f"expected_{batch}.npz").values()
        error = np.max([relative_error(np.load(f"{out}/output_{i}.npy"), array) for i, array in enumerate(expected)])
    return error <= TOLERANCE, f"{error:.1e}"


def check(name, prepared, folder, arguments):
    if error := prepared.exception():
        print(f"FAIL  {name:<20}could not be prepared: {error}", flush=True)
        return False
    passed = True
    for device in arguments.devices:
        outcomes = [compare(arguments.cli, folder, device, batch) for batch in BATCHES]
        agrees = all(ok for ok, _ in outcomes)
        errors = "  ".join(f"batch {batch}: {text}" for batch, (_, text) in zip(BATCHES, outcomes, strict=True))
        print(f"{'ok' if agrees else 'FAIL':<6}{name:<20}{device:<10}{errors}\n", end="", flush=True)
        passed &= agrees
    return passed


def usable_devices(cli):
    """Each device but the slow reference and the processor's halves."""
    chosen = []
    for device in json.loads(subprocess.check_output([cli, "devices", "--json"])):
        if not device["usable"]:
            print(f"SKIP : check_models({device['id']}) device not present")
        elif device["id"] != "ref" and not device["id"].startswith(("cpu:", "fpga:")):
            chosen.append(device["id"])
    return chosen


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=f"default: {', '.join(networks.NAMES)}")
    parser.add_argument("--quick", action="store_true", help=f"only {', '.join(QUICK)}")
    parser.add_argument("--devices", type=lambda text: text.split(","), help="as cpu,cuda:0; default: those usable")
    parser.add_argument("--cli", default="lamina-cli")
    parser.add_argument("--opset", type=int, help="default: PyTorch's")
    parser.add_argument("--dynamo", action="store_true", help="use PyTorch's newer exporter, which needs onnxscript")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the exports, and to find them next time")
    parser.add_argument("--jobs", type=int, default=max(len(os.sched_getaffinity(0)) // 2, 1), help="models at a time")
    arguments = parser.parse_args()
    if unknown := set(arguments.models) - set(networks.NAMES):
        parser.error(f"unknown models: {', '.join(unknown)}")
    arguments.models = arguments.models or (QUICK if arguments.quick else networks.NAMES)
    arguments.devices = arguments.devices or usable_devices(arguments.cli)
    arguments.threads = max(len(os.sched_getaffinity(0)) // arguments.jobs, 1)
    return arguments


def main():
    arguments = parse_arguments()
    print(f"PyTorch {torch.__version__}, ONNX Runtime {onnxruntime.__version__}", flush=True)
    # Forking would copy the libraries' thread pools.
    exporters = ProcessPoolExecutor(arguments.jobs, multiprocessing.get_context("spawn"))
    with tempfile.TemporaryDirectory() as scratch, exporters, ThreadPoolExecutor(arguments.jobs) as runners:
        checks = []
        for name in arguments.models:
            folder = (arguments.keep or Path(scratch)) / name
            checks.append(
                runners.submit(check, name, exporters.submit(prepare, name, folder, arguments), folder, arguments)
            )
        failures = sum(not outcome.result() for outcome in checks)
    print(f"{len(checks) - failures} of {len(checks)} models agree to {TOLERANCE:g} on {', '.join(arguments.devices)}.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
