"""Times models in Lamina, ONNX Runtime and OpenVINO, on the same processors in one run.

All get the same ONNX file, a thread for each logical processor that this script may use (choose them with taskset), and
an input that is already in memory. They compute in IEEE single precision, and their outputs are checked against the
nearer peer's, since either may approximate a function coarsely. They take turns, and each figure is the median of the
rounds' medians. The speed-up is over the faster peer. Models named by --int8 or --bf16 are also checked and timed in
that precision, against Lamina's own fp32.

A MODEL is an ONNX file with one input, a folder that has a model.onnx, or a torchvision model's name. MODEL@WxH gives
the size where the model leaves that open; the default is 224x224. lamina-cli must be on PATH.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

# Neither peer may report its use. OpenVINO does without its reporting package if that cannot be imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

MODELS = ["resnet50", "vgg16", "mobilenet_v2", "squeezenet1_1"]
PROCESSORS = sorted(os.sched_getaffinity(0))
WARM_UPS = 3
# A tie that rounds the other way in int8 moves a value by a whole step, and random weights amplify that: ONNX Runtime
# differs from itself by 3e-2 with its graph optimiser off.
TOLERANCES = {"fp32": 1e-4, "bf16": 6e-2, "int8": 6e-2}

Outputs = list[np.ndarray]
Runner = Callable[[], Outputs]


def lamina(*arguments: object) -> dict:
    return json.loads(subprocess.check_output(["lamina-cli", *map(str, arguments), "--place", "cpu", "--json"]))


def model_file(model: str, folder: Path) -> Path:
    """Imports PyTorch only when a model is missing, since that takes seconds."""
    for file in (Path(model), Path(model) / "model.onnx", folder / f"{model}.onnx"):
        if file.is_file():
            return file
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "peers"))
    import networks
    import torch

    network, shape = networks.build(model)
    torch.onnx.export(network, torch.zeros(1, *shape), str(file), input_names=["x"], opset_version=13)
    return file


def open_onnx_runtime(file: Path, size: str) -> tuple[Runner, np.ndarray]:
    """Also makes the input."""
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = 3
    settings.intra_op_num_threads = len(PROCESSORS)
    # Its threads would go on spinning in the others' turns.
    settings.add_session_config_entry("session.force_spinning_stop", "1")
    if len(PROCESSORS) > 1:  # The others pin their threads too. It counts processors from 1.
        others = ";".join(str(processor + 1) for processor in PROCESSORS[1:])
        settings.add_session_config_entry("session.intra_op_thread_affinities", others)
    session = onnxruntime.InferenceSession(file, settings, ["CPUExecutionProvider"])
    port = session.get_inputs()[0]
    usual = (1, 3, *map(int, reversed(size.split("x"))))
    shape = [extent if isinstance(extent, int) else usual[axis] for axis, extent in enumerate(port.shape)]
    image = np.random.default_rng(0).random(shape, np.float32)
    return lambda: session.run(None, {port.name: image}), image


def open_openvino(file: Path, image: np.ndarray) -> Runner:
    import openvino

    core = openvino.Core()
    model = core.read_model(file)
    model.reshape(list(image.shape))
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",  # Its default is bf16 where the processor has that.
        "INFERENCE_NUM_THREADS": len(PROCESSORS),
        "ENABLE_HYPER_THREADING": True,
        "ENABLE_CPU_PINNING": True,
    }
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda: list(request.infer([image], share_inputs=True, share_outputs=True).values())


def median_ms(run: Runner, runs: int, processors: list[int]) -> float:
    times = []
    os.sched_setaffinity(0, processors)
    for _ in range(WARM_UPS + runs):
        start = time.perf_counter()
        run()
        times.append((time.perf_counter() - start) * 1e3)
    os.sched_setaffinity(0, PROCESSORS)
    return statistics.median(times[WARM_UPS:])


def difference(actual: Outputs, expected: Outputs) -> float:
    """The largest relative L2 error of any output."""
    if [output.shape for output in actual] != [output.shape for output in expected]:
        return np.inf
    pairs = zip(actual, expected, strict=True)
    return float(np.max([np.linalg.norm(ours - theirs) / (np.linalg.norm(theirs) or 1) for ours, theirs in pairs]))


def check(command: list[object], peers: list[Outputs], precision: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        lamina("net", "run", *command, "--out", out)
        actual = [np.load(Path(out) / f"output_{k}.npy") for k in range(len(peers[0]))]
    error = min(difference(actual, expected) for expected in peers)
    if not error <= TOLERANCES[precision]:
        sys.exit(f"{command[0]}: the outputs in {precision} differ by {error:.1e} (relative L2).")
    return error


def compare(argument: str, folder: Path, options: argparse.Namespace) -> float:
    """Prints the model's rows of the table, and returns its speed-up in fp32."""
    model, _, size = argument.partition("@")
    name, file, images = Path(model).stem, model_file(model, folder), folder / "x.npy"
    onnx_runtime, image = open_onnx_runtime(file, size or "224x224")
    openvino = open_openvino(file, image)
    np.save(images, image)
    expected = [onnx_runtime(), [output.copy() for output in openvino()]]
    if not (error := difference(*expected)) <= TOLERANCES["fp32"]:
        print(f"{name}: OpenVINO differs from ONNX Runtime by {error:.1e}.", file=sys.stderr)

    commands: dict[str, list[object]] = {"fp32": [file, images]}
    errors = {"fp32": check(commands["fp32"], expected, "fp32")}
    if name in options.bf16:
        commands["bf16"] = [file, images, "--precision", "bf16"]
        errors["bf16"] = check(commands["bf16"], expected, "bf16")
    if name in options.int8:
        quantised = folder / f"{name}_int8.onnx"
        if not quantised.exists():
            subprocess.check_output(["lamina-cli", "net", "quantize", file, images, "--out", quantised])
        commands["int8"] = [quantised, images]
        errors["int8"] = check(commands["int8"], [open_onnx_runtime(quantised, size or "224x224")[0]()], "int8")

    runs = max(3, round(options.seconds * 1e3 / median_ms(onnx_runtime, 1, PROCESSORS[:1])))
    rounds = []
    for _ in range(options.rounds):
        turns = [lamina("bench", "net", *command, "--runs", runs)["median_ms"] for command in commands.values()]
        rounds.append([median_ms(onnx_runtime, runs, PROCESSORS[:1]), median_ms(openvino, runs, PROCESSORS), *turns])
    first, second, ours, *narrow = (statistics.median(times) for times in zip(*rounds, strict=True))
    gain = min(first, second) / ours
    print(f"| {name} | {ours:.2f} | {first:.2f} | {second:.2f} | {gain:.2f} | {errors['fp32']:.0e} |", flush=True)
    for precision, ms in zip(list(commands)[1:], narrow, strict=True):
        print(f"| {name}, {precision} | {ms:.2f} | | | {ours / ms:.2f} on our fp32 | {errors[precision]:.0e} |")
    return gain


def main(options: argparse.Namespace, folder: Path) -> None:
    import onnxruntime
    import openvino

    print(f"ONNX Runtime {onnxruntime.__version__}, OpenVINO {openvino.__version__}, {len(PROCESSORS)} threads\n")
    print("| ms at batch 1 | Lamina | ONNX Runtime | OpenVINO | Speed-up | Difference |\n|---|---|---|---|---|---|")
    ratios = [compare(model, folder, options) for model in options.models]
    print(f"\nIn fp32: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=MODELS, metavar="MODEL")
    parser.add_argument("--int8", nargs="*", default=["resnet50"], metavar="NAME")
    parser.add_argument("--bf16", nargs="*", default=[], metavar="NAME")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=1, help="about how long each side runs in a round")
    parser.add_argument("--folder", type=Path, help="keeps the exported models for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = arguments.folder or Path(scratch)
        kept.mkdir(parents=True, exist_ok=True)
        main(arguments, kept)
