"""`net fetch` against timm with the real hub, and against a local stand-in for everything that can go wrong."""

import json
import os
import shutil
import signal
import ssl
import subprocess
import sys
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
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
def hub(monkeypatch, request, tmp_path):
    """Serves the repository a/b. A file is its bytes, or a function that answers for it. It may be asked for https."""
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
        scheme = getattr(request, "param", "http")
        if scheme == "https":
            key, certificate = tmp_path / "key.pem", tmp_path / "authority.pem"
            command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=hub -addext subjectAltName=IP:127.0.0.1"
            subprocess.run([*command.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate, key)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        monkeypatch.setenv("HF_ENDPOINT", f"{scheme}://127.0.0.1:{server.server_port}/")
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


def with_external_weights(lamina, location):
    model = onnx.load(lamina.model([1, 3], "Add", weights=[onnx.numpy_helper.from_array(np.arange(3, dtype="f"), "w")]))
    weights = model.graph.initializer[0]
    data = weights.raw_data
    onnx.external_data_helper.set_external_data(weights, location)
    weights.ClearField("raw_data")
    return model.SerializeToString(), data


def test_external_weights_come_with_a_model_of_any_name(lamina, hub):
    hub["/api/models/a/b"] = json.dumps({"siblings": [{"rfilename": "x/net.onnx"}, {"rfilename": "a.py"}]}).encode()
    hub["x/net.onnx"], data = with_external_weights(lamina, "my data/w.bin")
    assert "w.bin is missing" in lamina.error("net", "fetch", "a/b") and not cached_files()
    hub["x/my%20data/w.bin"] = data
    np.save("x.npy", np.ones((1, 3), "f"))
    Path("copies").mkdir()
    for flags in ([], ["--out", "copies"]):
        assert lamina.output(lamina.report("net", "fetch", "a/b", *flags)["file"], "x.npy").tolist() == [[1, 2, 3]]
    Path("copies/my data/w.bin").write_text("another model's")
    assert "w.bin" in lamina.error("net", "fetch", "a/b", "--out", "copies/again.onnx")

    Path(lamina.report("net", "fetch", "a/b")["file"]).unlink()
    hub["x/net.onnx"], _ = with_external_weights(lamina, "../w.bin")
    assert "outside its folder" in lamina.error("net", "fetch", "a/b")
    hub["x/net.onnx"] = lamina.model([1, 3]).read_bytes()
    assert lamina.output(lamina.report("net", "fetch", "a/b")["file"], "x.npy").tolist() == [[1, 1, 1]]


@pytest.mark.parametrize("hub", ["https"], indirect=True)
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_private_certificate_authority(lamina, hub, monkeypatch, variable):
    hub["model.onnx"] = lamina.model([1, 3]).read_bytes()
    assert "SSL_CERT_FILE" in lamina.error("net", "fetch", "a/b", status=1)
    monkeypatch.setenv(variable, "authority.pem")
    assert Path(lamina.report("net", "fetch", "a/b")["file"]).exists()


# Takes the place of python3, and of the environment's, since the real exporter is gigabytes to install.
STAND_IN = f"""#!{sys.executable}
import json, os, pathlib, shutil, sys, time
step = sys.argv[3] if sys.argv[2] == "-m" else "export" if len(sys.argv) == 6 else "check"
with open("steps", "a") as steps:
    print(step, file=steps)
print("Talk that must not reach Lamina's output")
if os.environ.get("FAIL") == step:
    sys.exit("the last words")
if os.environ.get("STALL") == step:
    pathlib.Path("stalled").write_text(str(os.getpid()))
    time.sleep(120)
if step == "venv":
    os.makedirs(sys.argv[4] + "/bin")
    shutil.copy(sys.argv[0], sys.argv[4] + "/bin/python")
if step == "export":
    assert os.environ["HF_HUB_OFFLINE"] == "1" and sorted(os.listdir(sys.argv[4])) == ["config.json", "model.safetensors"]
    shutil.copy("model.onnx", sys.argv[5])
"""


@pytest.fixture
def unconverted(lamina, hub, monkeypatch):
    hub.update({"config.json": b'{"id2label": {"0": "a", "1": "b"}}', "model.safetensors": b"w", "model.py": b"code"})
    lamina.model([1, 2])
    Path("bin").mkdir()
    Path("bin/lamina-cli").symlink_to(shutil.which("lamina-cli"))
    Path("bin/python3").write_text(STAND_IN)
    Path("bin/python3").chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()))


def test_converting_installs_once_and_prints_only_the_path(lamina, unconverted):
    assert "--convert" in lamina.error("net", "fetch", "a/b") and not Path("steps").exists()
    for _ in range(2):
        printed = subprocess.check_output(["lamina-cli", "net", "fetch", "a/b", "--convert"], text=True)
        assert lamina.report("net", "info", printed.removesuffix("\n"))["labels"] == ["a", "b"]
        Path(printed.strip()).unlink()
    assert Path("steps").read_text().split() == ["venv", "pip", "export", "check", "export"]


@pytest.mark.parametrize(
    ("step", "status", "message"), [("venv", 1, "python3-venv"), ("pip", 1, "package index"), ("export", 2, "exporter")]
)
def test_failed_conversion_says_why(lamina, unconverted, monkeypatch, step, status, message):
    monkeypatch.setenv("FAIL", step)
    error = lamina.error("net", "fetch", "a/b", "--convert", status=status)
    assert message in error and "the last words" in error
    assert not [file for file in cached_files() if step != "export" or "models" in file.parts]


def test_converting_without_python(lamina, unconverted):
    Path("bin/python3").unlink()
    assert "needs Python" in lamina.error("net", "fetch", "a/b", "--convert", status=1)


def test_interrupting_a_conversion_ends_it(unconverted, monkeypatch):
    monkeypatch.setenv("STALL", "pip")
    with subprocess.Popen(["lamina-cli", "net", "fetch", "a/b", "--convert"], stderr=subprocess.PIPE) as process:
        while process.poll() is None and not (Path("stalled").exists() and Path("stalled").read_text()):
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert b"Interrupted" in process.communicate(timeout=60)[1]
    assert not Path("/proc", Path("stalled").read_text()).exists() and not cached_files()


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
