"""`net fetch` against timm with the real hub, and against a local stand-in for everything that can go wrong."""

import json
import os
import signal
import subprocess
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import onnx
import onnxruntime
import pytest
import safetensors.torch
import timm
import torch
from numpy.testing import assert_allclose
from PIL import Image

TIMM_CONFIG = {
    "architecture": "resnet18",
    "pretrained_cfg": {"input_size": [3, 32, 32], "mean": [0.5] * 3, "std": [0.5] * 3},
}


def hub_file(repository, name):
    url = f"{os.environ.get('HF_ENDPOINT', 'https://huggingface.co')}/{repository}/resolve/main/{name}"
    try:
        with urllib.request.urlopen(url, timeout=300) as answer:
            return answer.read()
    except OSError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"the hub cannot be reached: {error}")


@pytest.mark.parametrize("name", ["resnet18.a1_in1k", "resnet50.a1_in1k"])
def test_resnet_names_photographs_as_timm_does(lamina, data, name):
    network = timm.create_model(name).eval()
    network.load_state_dict(safetensors.torch.load(hub_file(f"timm/{name}", "model.safetensors")))
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    images = torch.stack([prepare(Image.open(file).convert("RGB")) for file in sorted((data / "images").iterdir())])
    with torch.no_grad():
        expected = network(images)

    model = lamina.report("net", "fetch", f"timm/{name}")["file"]
    results = lamina.report("net", "run", model, data / "images", "--batch", 4)["results"]
    names = timm.data.ImageNetInfo()
    for result, probabilities in zip(results, expected.softmax(1), strict=True):
        best = probabilities.topk(3)
        assert [entry["class"] for entry in result["top"][:3]] == best.indices.tolist()
        assert result["top"][0]["label"] == names.index_to_description(int(best.indices[0]))
        # A few pixels are rounded the other way in resizing.
        assert_allclose([entry["probability"] for entry in result["top"][:3]], best.values, atol=2e-3)

    onnx.checker.check_model(model)
    (logits,) = onnxruntime.InferenceSession(model).run(None, {"image": images.numpy()})
    assert_allclose(logits, expected, atol=1e-4 * float(expected.abs().max()))


@pytest.fixture
def hub(monkeypatch):
    """Serves the repository a/b. A file is its bytes, or a function that answers for it."""
    files = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = files.get(self.path.removeprefix("/a/b/resolve/main/"))
            if content is None:
                self.send_error(404)
            elif callable(content):
                content(self)
            else:
                self.begin(200, {"Content-Length": len(content)})
                self.wfile.write(content)

        def begin(self, status, headers):
            self.send_response(status)
            for key, value in headers.items():
                self.send_header(key, value)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("HF_TOKEN", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield files
        server.shutdown()


def cached_files():
    return [file for file in Path("cache").rglob("*") if file.is_file()]


def test_onnx_repository_brings_its_preprocessing_and_is_cached(lamina, hub):
    hub["blob"] = lamina.model(["n", "c", "h", "w"], "GlobalAveragePool").read_bytes()
    hub["onnx/model.onnx"] = lambda request: request.begin(302, {"Location": "/a/b/resolve/main/blob"})
    hub["config.json"] = json.dumps({"id2label": {"0": "red", "1": "green", "2": "blue"}}).encode()
    settings = {"size": {"shortest_edge": 16}, "do_center_crop": True, "crop_size": {"height": 8, "width": 8}}
    hub["preprocessor_config.json"] = json.dumps(
        {**settings, "image_mean": [0.5] * 3, "image_std": [0.25] * 3, "crop_pct": None}
    ).encode()
    image = Image.new("RGB", (16, 16), "red")
    image.paste((0, 255, 0), (4, 4, 12, 12))
    image.save("a.png")

    model = lamina.report("net", "fetch", "a/b")["file"]
    assert_allclose(lamina.output(model, "a.png").ravel(), [-2, 2, -2], atol=1e-5)
    assert lamina.report("net", "run", model, "a.png")["results"][0]["top"][0]["label"] == "green"
    hub.clear()
    lamina.report("net", "fetch", "https://huggingface.co/a/b", "--out", "copy.onnx")
    assert Path("copy.onnx").read_bytes() == Path(model).read_bytes()


def cut_short(request):
    request.begin(200, {"Content-Length": 1000})
    request.wfile.write(bytes(10))


STRAY_WEIGHTS = safetensors.torch.save({"other": torch.zeros(100)})


@pytest.mark.parametrize(
    ("files", "status", "message"),
    [
        ({}, 2, "no such model"),
        ({"config.json": b"{}"}, 2, "no ONNX file"),
        ({"config.json": b"<html>"}, 2, "configuration cannot be read"),
        ({"model.onnx": b"<html>"}, 2, "not an ONNX model"),
        ({"model.onnx": cut_short}, 1, "Cannot download"),
        ({"model.onnx": lambda request: request.send_error(503)}, 1, "503"),
        ({"config.json": json.dumps(TIMM_CONFIG).encode(), "model.safetensors": STRAY_WEIGHTS}, 2, "conv1.weight"),
        ({"config.json": json.dumps(TIMM_CONFIG).encode(), "model.safetensors": STRAY_WEIGHTS[:-9]}, 2, "cut short"),
    ],
)
def test_failure_is_explained_and_not_cached(lamina, hub, files, status, message):
    hub.update(files)
    assert message in lamina.error("net", "fetch", "a/b", status=status)
    assert not cached_files()


@pytest.mark.parametrize("name", ["../b", "a/..", "a/b/c", "b", "a/b?c"])
def test_bad_name(lamina, hub, name):
    assert "owner/model" in lamina.error("net", "fetch", name)


def test_interrupting_a_stalled_download(lamina, hub):
    started, released = threading.Event(), threading.Event()

    def stall(request):
        cut_short(request)
        started.set()
        released.wait(120)

    hub["model.onnx"] = stall
    with subprocess.Popen(["lamina-cli", "net", "fetch", "a/b"], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert started.wait(60)
            process.send_signal(signal.SIGINT)
            assert "Interrupted" in process.communicate(timeout=60)[1]
        finally:
            released.set()
    assert process.returncode == 1 and not cached_files()
