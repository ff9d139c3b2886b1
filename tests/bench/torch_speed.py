"""Times Lamina against PyTorch and NVIDIA's libraries, on one GPU in one run.

Networks: models of timm or torchvision in fp16, against frozen torch.compile with channels last and a CUDA graph.
Both get the same weights, have their input on the device, and are timed by the host's clock from launch to completion.
Layers: our kernels against the best of cuDNN and cuBLASLt, as Lamina calls them and as PyTorch does in either layout,
timed by events round twenty launches in a graph. Outputs are compared throughout, and a wrong one ends the run.
Usage: torch_speed.py [MODEL...] [--batches 1 32] [--parts PART...]. lamina-cli must be on PATH.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
import torch._inductor.config
import torchvision
from torch._inductor.compile_fx import compile_fx

MODELS = [
    "resnet50",
    "vgg16",
    "alexnet",
    "mobilenet_v2",
    "vit_base_patch16_224",
    "swin_tiny_patch4_window7_224",
    "convnext_tiny",
    "densenet121",
    "efficientnet_b0",
    "regnety_016",
    "deeplabv3_resnet50",
    "resnext50_32x4d",
    "inception_v3",
    "poolformer_s12",
    "pvt_v2_b1",
    "mixer_b16_224",
]
SIDES = {"deeplabv3_resnet50": 512, "inception_v3": 299}
PARTS = ["networks", "int8", "opencl", "start", "layers"]
RUNS = 200
LAUNCHES = 20
# As `bench kernels` takes each layer, then PyTorch's module and input.
LAYERS = {
    "3×3 stride 2": (
        "--conv 128,3,64,112,112,3,3 --stride 2",
        lambda: torch.nn.Conv2d(3, 64, 3, 2, bias=False),
        (128, 3, 112, 112),
    ),
    "1×1": ("--conv 128,832,128,7,7,1,1", lambda: torch.nn.Conv2d(832, 128, 1, bias=False), (128, 832, 7, 7)),
    "25088 → 4096": ("--dense 1,25088,4096", lambda: torch.nn.Linear(25088, 4096), (1, 25088)),
}


def lamina(*arguments: object) -> Any:
    return json.loads(subprocess.check_output(["lamina-cli", *map(str, arguments), "--json"]))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def relative_error(actual: np.ndarray, expected: np.ndarray) -> float:
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))


def images(name: str, batch: int) -> torch.Tensor:
    side = SIDES.get(name, 224)
    return torch.randn(batch, 3, side, side, generator=torch.Generator().manual_seed(batch))


class Segmenter(torch.nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.net = torchvision.models.get_model(name, weights_backbone=None)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.net(x)["out"]


def build(name: str) -> torch.nn.Module:
    torch.manual_seed(0)
    if name in torchvision.models.list_models(torchvision.models.segmentation):
        model = Segmenter(name)
    else:
        model = torchvision.models.get_model(name) if name in MODELS[:4] else timm.create_model(name)
    for key, parameter in model.named_parameters():
        if key.endswith((".gamma", ".scale")):  # A layer's scale starts so small that no check would see the layer.
            parameter.fill_(0.3)
        elif parameter.dim() == 2 and not parameter.any():  # Nor would one see anything through a head of zeros.
            parameter.normal_(std=0.02)
    for key, module in model.named_modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0  # One pass then gives statistics that keep activations in range.
            # As after training, residual branches are weak and few units are off. Otherwise rounding errors double
            # every few layers, and no comparison of outputs could tell a wrong kernel from a right one.
            ends_branch = key.endswith(("bn3", "conv3.bn"))
            module.weight.fill_(0.2 if ends_branch else 1.0)
            module.bias.fill_(0.0 if ends_branch else 1.0)
    model.cuda()(images(name, 8).cuda())
    return model.cpu().eval()


def export(model: torch.nn.Module, file: Path) -> None:
    torch.onnx.export(
        model,
        images(file.stem, 1),
        file,
        input_names=["x"],
        dynamic_axes={"x": {0: "n"}},
        opset_version=17,
        dynamo=False,
    )


def graph_of(work: Callable[[], object]) -> tuple[torch.cuda.CUDAGraph, Any]:
    for _ in range(3):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = work()
    return graph, result


@torch.no_grad()
def time_peer(
    name: str, batch: int, folder: Path, exports: bool, await_turn: Callable[[], None]
) -> tuple[float, float]:
    """Gives milliseconds and the error against fp32."""
    torch.set_num_threads(2)
    torch.backends.cudnn.allow_tf32 = False
    model = build(name)
    if exports:
        export(model, folder / f"{name}.onnx")
    x = images(name, batch).cuda()
    expected = model.cuda()(x[[0, -1]]).cpu().numpy()
    np.save(folder / f"{name}_{batch}.npy", expected)
    model = model.half().to(memory_format=torch.channels_last)
    x = x.half().to(memory_format=torch.channels_last)

    def compile_and_wait(module: Any, inputs: Any) -> Any:
        result = compile_fx(module, inputs)
        await_turn()
        torch.backends.cudnn.benchmark = True
        return result

    with torch._inductor.config.patch(freezing=True, compile_threads=1):
        network = torch.compile(model, dynamic=False, fullgraph=True, backend=compile_and_wait)
        graph, output = graph_of(lambda: network(x))
    times = []
    for _ in range(5 + RUNS):
        start = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times[5:]), relative_error(output[[0, -1]].float().cpu().numpy(), expected)


def run_peer(name: str, batch: int, folder: Path, exports: bool, compiled: Any, turn: Any) -> tuple[float, float]:
    """The peers compile side by side, and then take turns on the GPU."""
    with contextlib.ExitStack() as held:

        def await_turn() -> None:
            compiled.wait()
            held.enter_context(turn)

        try:
            return time_peer(name, batch, folder, exports, await_turn)
        except Exception:
            traceback.print_exc()
            compiled.abort()  # Or the others would wait for this one for ever.
            raise


def run_lamina(file: Path, batch: int, device: str, precision: str) -> tuple[float, np.ndarray, float]:
    """Gives milliseconds, the outputs of the first and last image, and the benchmark's seconds less its timed runs."""
    folder = file.parent
    np.save(folder / "x.npy", images(file.stem, batch).numpy())
    how = ("--place", device, "--precision", precision, "--batch", batch)
    start = time.perf_counter()
    milliseconds = lamina("bench", "net", file, *how, "--runs", RUNS)["median_ms"]
    seconds = time.perf_counter() - start - RUNS * milliseconds / 1e3
    with tempfile.TemporaryDirectory() as out:
        lamina("net", "run", file, folder / "x.npy", *how, "--out", out)
        return milliseconds, np.load(Path(out) / "output_0.npy", mmap_mode="r")[[0, -1]], seconds


def checked(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> str:
    error = relative_error(actual, expected)
    if not error <= tolerance:
        sys.exit(f"The outputs differ by {error:.1e} (relative L2), and {tolerance:.1e} is allowed.")
    return f"{error:.1e}"


def compare_networks(models: list[str], batches: list[int], folder: Path) -> None:
    cases = [(name, batch) for name in models for batch in batches]
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(len(cases), context) as pool:
        compiled, turn = manager.Barrier(len(cases)), manager.Lock()
        jobs = [
            pool.submit(run_peer, name, batch, folder, batch == batches[0], compiled, turn) for name, batch in cases
        ]
        peers = [job.result() for job in jobs]
    row(
        "Model",
        "Batch",
        "Lamina, ms",
        "PyTorch, ms",
        "Speed-up",
        "Lamina's error",
        "PyTorch's error",
        "First launch, s",
    )
    gains: dict[int, list[float]] = {batch: [] for batch in batches}
    for (name, batch), (theirs, their_error) in zip(cases, peers, strict=True):
        os.environ["XDG_CACHE_HOME"] = str(folder / f"cache_{name}_{batch}")
        ours, output, seconds = run_lamina(folder / f"{name}.onnx", batch, "cuda:0", "fp16")
        error = checked(output, np.load(folder / f"{name}_{batch}.npy"), max(2 * their_error, 2e-3))
        gains[batch].append(theirs / ours)
        row(
            name,
            batch,
            f"{ours:.3f}",
            f"{theirs:.3f}",
            f"{theirs / ours:.2f}",
            error,
            f"{their_error:.1e}",
            f"{seconds:.1f}",
        )
    for batch, ratios in gains.items():
        print(f"Batch {batch}: geometric mean {statistics.geometric_mean(ratios):.2f}, least {min(ratios):.2f}")


def compare_int8(file: Path) -> None:
    np.save(file.parent / "calibration.npy", images(file.stem, 8).numpy())
    quantised = file.with_name("int8.onnx")
    lamina("net", "quantize", file, file.parent / "calibration.npy", "--out", quantised)
    half, expected, _ = run_lamina(file, 64, "cuda:0", "fp16")
    whole, output, _ = run_lamina(quantised, 64, "cuda:0", "int8")
    # The difference is that of quantising, and not of the kernels.
    print(f"Batch 64: int8 {whole:.3f} ms, fp16 {half:.3f} ms, {half / whole:.2f} times")
    print("  difference", checked(output, expected, 0.1))


def compare_opencl(file: Path) -> None:
    cuda, expected, _ = run_lamina(file, 16, "cuda:0", "fp32")
    opencl, output, _ = run_lamina(file, 16, "opencl:0", "fp32")
    print(f"Batch 16, fp32: OpenCL {opencl:.2f} ms, CUDA {cuda:.2f} ms, {cuda / opencl:.2f} of its speed")
    print("  difference", checked(output, expected, 1e-4))


def time_start(file: Path) -> None:
    np.save(file.parent / "x.npy", images(file.stem, 1).numpy())
    seconds = []
    for _ in range(4):
        start = time.perf_counter()
        lamina("net", "run", file, file.parent / "x.npy", "--place", "cuda:0", "--precision", "fp16")
        seconds.append(time.perf_counter() - start)
    print(f"From launch to exit with one result and a warm cache: {statistics.median(seconds[1:]):.2f} s")


def peer_layer_microseconds(module: torch.nn.Module, shape: tuple[int, ...], dtype: torch.dtype) -> float:
    best = []
    for layout in [torch.contiguous_format, torch.channels_last][: len(shape) // 2]:
        layer = module.to("cuda", dtype, memory_format=layout)
        x = torch.randn(shape).to("cuda", dtype, memory_format=layout)

        def launches(layer: torch.nn.Module = layer, x: torch.Tensor = x) -> None:
            for _ in range(LAUNCHES):
                layer(x)

        graph, _ = graph_of(launches)
        times = []
        for _ in range(15):
            start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
            graph.replay()  # Keeps the GPU busy while the timed one is queued.
            start.record()
            graph.replay()
            end.record()
            end.synchronize()
            times.append(start.elapsed_time(end) * 1e3 / LAUNCHES)
        best.append(statistics.median(times))
    return min(best)


def compare_layers() -> None:
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    row("Layer", "Precision", "Our kernel", "Ours, µs", "Library, µs", "In PyTorch, µs", "Speed-up", "Plain, µs")
    for name, (flags, module, shape) in LAYERS.items():
        for precision, dtype in {"fp32": torch.float32, "fp16": torch.float16}.items():
            # This fails if any kernel disagrees with the reference.
            report = lamina(
                "bench", "kernels", *flags.split(), "--precision", precision, "--devices", "cuda:0", "--no-ceilings"
            )
            times = {kernel["kernel"]: 1e3 * kernel["median_ms"] for kernel in report["kernels"] if kernel["passed"]}
            library = min(times.pop(kernel, float("inf")) for kernel in ("cudnn", "cublas"))
            ours = min(times, key=times.__getitem__)
            peer = peer_layer_microseconds(module(), shape, dtype)
            figures = (f"{figure:.1f}" for figure in (times[ours], library, peer))
            row(name, precision, ours, *figures, f"{min(library, peer) / times[ours]:.2f}", f"{times['plain']:.0f}")


@torch.no_grad()
def main(options: argparse.Namespace, folder: Path) -> None:
    if "networks" in options.parts:
        compare_networks(options.models, options.batches, folder)
    first = folder / f"{options.models[0]}.onnx"
    for part, measure in {"int8": compare_int8, "opencl": compare_opencl, "start": time_start}.items():
        if part in options.parts:
            if not first.exists():
                export(build(options.models[0]), first)
            measure(first)
    if "layers" in options.parts:
        compare_layers()
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="int8, opencl and start take the first")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 32])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--folder", type=Path, help="keeps the exported models")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        kept = arguments.folder or Path(scratch)
        kept.mkdir(parents=True, exist_ok=True)
        main(arguments, kept)
