"""These tests drive lamina-cli, which must be on PATH, and take their truth from other libraries."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest


@pytest.fixture
def data():
    folder = Path(os.environ.get("LAMINA_TEST_DATA", Path(__file__).resolve().parents[3] / "shared/data"))
    if not folder.exists():
        assert not os.environ.get("CI"), "CI needs the test data: set LAMINA_TEST_DATA"
        pytest.skip("no test data: set LAMINA_TEST_DATA")
    return folder / "net"


class Lamina:
    """The command line, working in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder

    def call(self, *arguments):
        command = ["lamina-cli", *map(str, arguments), "--json"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def start(self, *arguments):
        command = ["lamina-cli", *map(str, arguments), "--json"]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def report(self, *arguments):
        run = self.call(*arguments)
        assert run.returncode == 0, run.stderr
        return json.loads(run.stdout)

    def error(self, *arguments, status=2):
        run = self.call(*arguments)
        assert run.returncode == status, run.stderr
        return run.stderr

    def output(self, *arguments):
        """The first output of `net run`."""
        self.report("net", "run", *arguments, "--place", "cpu", "--out", "out")
        return np.load(self.folder / "out/output_0.npy")

    def frames(self, *inputs):
        """By the name of each input: its pixels as rows, columns and colours, or its error. Nothing else is printed."""
        run = self.call("net", "run", self.model(["n", "h", "w", 3]), *inputs, "--place", "ref", "--out", "out")
        assert run.returncode == 0, run.stderr
        results = json.loads(run.stdout)["results"]
        assert run.stderr.splitlines() == [f"Skipped: {result['error']}" for result in results if result["error"]]
        rows = iter(np.load(self.folder / "out/output_0.npy"))
        return {result["input"]: result["error"] or next(rows) for result in results}

    def model(self, shape, op="Identity", inputs=("x",), weights=(), **attributes):
        """Saves a model of one node. Identity shows what the network is given."""
        ports = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name in inputs]
        result = onnx.helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
        node = onnx.helper.make_node(op, [*inputs, *(weight.name for weight in weights)], ["y"], **attributes)
        graph = onnx.helper.make_graph([node], "test", ports, [result], weights)
        file = self.folder / "model.onnx"
        file.write_bytes(
            onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)]).SerializeToString()
        )
        return file


@pytest.fixture
def lamina(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    return Lamina(tmp_path)


@pytest.fixture
def mock_gpus(lamina, monkeypatch):
    """Gives the program two GPUs of tests/modules/crowded_gpus.cpp. Returns a function that empties their log."""
    program = Path(shutil.which("lamina-cli"))
    Path("bin").mkdir()
    shutil.copy(program, "bin")
    shutil.copy(program.parent / "crowded_gpus.so", "bin/lamina-cuda.so")
    monkeypatch.setenv("PATH", f"{Path('bin').resolve()}:{os.environ['PATH']}")
    monkeypatch.setenv("LAMINA_TEST_FREE_MIB", "8000 8000")
    monkeypatch.setenv("LAMINA_TEST_LOG", str(log := Path("gpu.log").resolve()))

    def take_log():
        words = log.read_text().split()
        log.unlink()
        return words

    return take_log


def pytest_terminal_summary(terminalreporter):
    """In Qt Test's words, which scripts/test counts."""
    for report in terminalreporter.stats.get("skipped", []):
        terminalreporter.write_line(f"SKIP : {report.nodeid}() {report.longrepr[2]}")
