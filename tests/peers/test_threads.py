"""--threads and OMP_NUM_THREADS, and bf16 where the processor has it."""

import os
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from onnx import numpy_helper

PROCESSORS = len(os.sched_getaffinity(0))
needs_two = pytest.mark.skipif(PROCESSORS < 2, reason="there is only one processor")


@pytest.fixture
def product(lamina):
    rng = np.random.default_rng(0)
    np.save("x.npy", rng.normal(size=(256, 512)).astype("f"))
    weights = numpy_helper.from_array(rng.normal(size=(512, 512)).astype("f"), "w")
    return lamina.model([256, 512], "MatMul", weights=[weights])


def most_threads(model, device, *flags, **environment):
    """Of the whole process, while it runs the model again and again."""
    command = ["lamina-cli", "bench", "net", model, "--place", device, "--runs", "200", *flags]
    usual = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    most = 0
    with subprocess.Popen(command, env=usual | environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            most = max(most, len(os.listdir(f"/proc/{process.pid}/task")))
            time.sleep(0.005)
    assert process.returncode == 0
    return most


@needs_two
@pytest.mark.parametrize("device", ["cpu", "ort"])
def test_a_limit_starts_fewer_threads(lamina, product, device):
    if lamina.call("net", "run", product, "x.npy", "--place", device).returncode != 0:
        assert device == "ort" and not os.environ.get("CI")
        pytest.skip("device not present")
    # The variable also reaches libraries that run no network, so it is the same on both sides.
    overridden = most_threads(product, device, "--threads", str(PROCESSORS), OMP_NUM_THREADS="1")
    assert most_threads(product, device, OMP_NUM_THREADS="1") < overridden
    assert most_threads(product, device, "--threads", "1") < most_threads(product, device)


@needs_two
def test_a_profile_is_kept_for_each_number_of_threads(lamina, product, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").resolve()))
    for threads in (1, PROCESSORS):
        lamina.report("net", "profile", product, "--devices", "cpu", "--threads", threads)
    assert len(list(Path("cache/lamina/profiles").iterdir())) == 2


@pytest.mark.parametrize("count", ["0", "-2", "many"])
def test_a_bad_count_is_refused(lamina, product, count):
    assert "--threads" in lamina.error("net", "run", product, "x.npy", "--threads", count)


def test_bf16_runs_where_the_processor_has_it(lamina, product):
    flags = ["--place", "cpu", "--precision", "bf16"]
    if "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
        assert "cpu does not compute in bf16" in lamina.error("net", "run", product, "x.npy", *flags)
        return
    single = lamina.output(product, "x.npy")
    rounded = lamina.output(product, "x.npy", "--precision", "bf16", "--kernel", "direct: bf16=1")
    assert 1e-4 < np.linalg.norm(rounded - single) / np.linalg.norm(single) < 1e-2
    lamina.report("net", "verify", product, "x.npy", *flags)
