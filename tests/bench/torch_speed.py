"""Times a torchvision model in Lamina and under frozen torch.compile with a CUDA graph, on one GPU in one run.

Both get the same weights and fp16, have their input on the device, and are timed by the host's clock from launch
to completion. Usage: torch_speed.py resnet50 [--batches 1 64]. lamina-cli must be on PATH.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
import torch._inductor.config
import torchvision


def lamina(*arguments):
    command = ["lamina-cli", *map(str, arguments), "--place", "cuda:0", "--precision", "fp16", "--json"]
    return json.loads(subprocess.check_output(command))


def torch_median_ms(model, x):
    with torch._inductor.config.patch(freezing=True):
        compiled = torch.compile(model, dynamic=False)
        for _ in range(3):
            compiled(x)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            compiled(x)
    times = []
    for _ in range(205):
        start = time.perf_counter()
        graph.replay()
        torch.cuda.synchronize()
        times.append((time.perf_counter() - start) * 1e3)
    return statistics.median(times[5:])


def compare(name, batches, folder):
    torch.manual_seed(0)
    model = getattr(torchvision.models, name)()
    images = torch.randn(8, 3, 224, 224)
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0  # One pass then gives statistics that keep activations in range.
    model(images)
    file = folder / f"{name}.onnx"
    torch.onnx.export(model.eval(), images, file, input_names=["x"], dynamic_axes={"x": {0: "n"}}, dynamo=False)
    np.save(folder / "x.npy", images.numpy())
    lamina("net", "run", file, folder / "x.npy", "--out", folder / name)
    expected = model(images).numpy()
    error = np.linalg.norm(np.load(folder / name / "output_0.npy") - expected) / np.linalg.norm(expected)

    model = model.cuda().half().to(memory_format=torch.channels_last)
    half = model(images.cuda().half()).float().cpu().numpy()
    peer_error = np.linalg.norm(half - expected) / np.linalg.norm(expected)
    print(f"{name}: relative L2 error against fp32: Lamina {error:.1e}, PyTorch {peer_error:.1e}", flush=True)
    for batch in batches:
        ours = lamina("bench", "net", file, "--batch", batch)["median_ms"]
        x = torch.randn(batch, 3, 224, 224, device="cuda").half().to(memory_format=torch.channels_last)
        theirs = torch_median_ms(model, x)
        print(f"  batch {batch}: Lamina {ours:.3f} ms, PyTorch {theirs:.3f} ms, {theirs / ours:.2f}x", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--batches", nargs="+", type=int, default=[1, 64])
    options = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad():
        for model_name in options.models:
            compare(model_name, options.batches, Path(scratch))
