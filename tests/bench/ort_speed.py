"""Times torchvision models in Lamina and in ONNX Runtime, on the same processors in one run.

Both get the same ONNX file, a thread for each logical processor that this script may use (choose them with taskset),
and an input that is already in memory. They take turns, and each figure is the median of the rounds' medians. Models
named by --int8 are also quantised by Lamina, checked against the peer, and timed against Lamina's own fp32.
Usage: ort_speed.py [MODEL...] [--int8 resnet50]. lamina-cli must be on PATH.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnxruntime

MODELS = ["resnet50", "vgg16", "mobilenet_v2", "squeezenet1_1"]
PROCESSORS = sorted(os.sched_getaffinity(0))
WARM_UPS = 3


def lamina(*arguments: object) -> dict:
    return json.loads(subprocess.check_output(["lamina-cli", *map(str, arguments), "--json"]))


def export(name: str, file: Path) -> None:
    """Imports PyTorch only when a model is missing, since that takes seconds."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "peers"))
    import networks
    import torch

    network, shape = networks.build(name)
    torch.onnx.export(network, torch.zeros(1, *shape), str(file), input_names=["x"], opset_version=13)


def peer_median_ms(session: onnxruntime.InferenceSession, image: np.ndarray, runs: int) -> float:
    binding = session.io_binding()
    binding.bind_cpu_input("x", image)
    binding.bind_output(session.get_outputs()[0].name)
    times = []
    os.sched_setaffinity(0, PROCESSORS[:1])
    for _ in range(WARM_UPS + runs):
        start = time.perf_counter()
        session.run_with_iobinding(binding)
        times.append((time.perf_counter() - start) * 1e3)
    os.sched_setaffinity(0, PROCESSORS)
    return statistics.median(times[WARM_UPS:])


def open_peer(file: Path) -> onnxruntime.InferenceSession:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = len(PROCESSORS)
    if len(PROCESSORS) > 1:  # Lamina pins its threads too. The peer counts processors from 1.
        others = ";".join(str(processor + 1) for processor in PROCESSORS[1:])
        settings.add_session_config_entry("session.intra_op_thread_affinities", others)
    return onnxruntime.InferenceSession(file, settings, ["CPUExecutionProvider"])


def difference(file: Path, session: onnxruntime.InferenceSession, images: Path, tolerance: float) -> float:
    expected = session.run(None, {"x": np.load(images)})[0]
    with tempfile.TemporaryDirectory() as out:
        lamina("net", "run", file, images, "--place", "cpu", "--out", out)
        error = np.linalg.norm(np.load(Path(out) / "output_0.npy") - expected) / np.linalg.norm(expected)
    if not error <= tolerance:
        sys.exit(f"{file.stem}: the outputs differ by {error:.1e} (relative L2).")
    return float(error)


def compare(name: str, images: Path, options: argparse.Namespace) -> float:
    """Prints the model's rows of the table, and returns its speed-up in fp32."""
    file = images.with_name(f"{name}.onnx")
    if not file.exists():
        export(name, file)
    session = open_peer(file)
    errors = {file: difference(file, session, images, 1e-4)}
    if name in options.int8:
        quantised = images.with_name(f"{name}_int8.onnx")
        if not quantised.exists():
            lamina("net", "quantize", file, images, "--out", quantised)
        # A tie that rounds the other way moves a value by a whole step, and random weights amplify that: the peer
        # differs from itself by 3e-2 with its graph optimiser off.
        errors[quantised] = difference(quantised, open_peer(quantised), images, 6e-2)

    runs = max(5, round(options.seconds * 1e3 / peer_median_ms(session, np.load(images), 1)))
    rounds = []
    for _ in range(options.rounds):
        time.sleep(0.2)  # The peer's threads spin for a while after its last run.
        turns = [lamina("bench", "net", model, "--place", "cpu", "--runs", runs)["median_ms"] for model in errors]
        rounds.append([peer_median_ms(session, np.load(images), runs), *turns])
    theirs, ours, *in_bytes = (statistics.median(times) for times in zip(*rounds, strict=True))
    print(f"| {name} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.2f} | {errors[file]:.0e} |", flush=True)
    for ms in in_bytes:
        print(f"| {name}, int8 | {ms:.2f} | | {ours / ms:.2f} on our fp32 | {errors[quantised]:.0e} |", flush=True)
    return theirs / ours


def main(options: argparse.Namespace, folder: Path) -> None:
    images = folder / "x.npy"
    np.save(images, np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32))
    print(f"ONNX Runtime {onnxruntime.__version__}, {len(PROCESSORS)} threads, batch 1\n")
    print("| Model | Lamina, ms | ONNX Runtime, ms | Speed-up | Relative L2 difference |\n|---|---|---|---|---|")
    ratios = [compare(name, images, options) for name in options.models]
    print(f"\nIn fp32: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--int8", nargs="*", default=["resnet50"], metavar="MODEL")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1, help="about how long each side runs in a round")
    parser.add_argument("--folder", type=Path, help="keeps the exported models for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = arguments.folder or Path(scratch)
        kept.mkdir(parents=True, exist_ok=True)
        main(arguments, kept)
