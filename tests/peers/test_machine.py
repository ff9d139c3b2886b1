"""A machine that is shared: busy cores, crowded GPUs, drivers that are not wanted, and a cap on memory."""

import json
import os
import re
import resource
import shutil
import subprocess
import time
from pathlib import Path

import pytest

SAMPLES = Path(__file__).resolve().parents[2] / "resources/samples"
LENET, IMAGES = SAMPLES / "fashion/lenet.onnx", SAMPLES / "fashion/images"
SCENARIO = f"""duration_s = 60
[[layer]]
bathymetry = '{SAMPLES / "tsunami/synthetic_coast.tif"}'
cell_arcmin = 0.5
[[source.fault]]
lon = -26
lat = -10
depth_km = 15
length_km = 100
width_km = 50
strike = 0
dip = 15
rake = 90
slip_m = 4
"""
COMMANDS = {
    "net run": ["net", "run", LENET, IMAGES],
    "net verify": ["net", "verify", LENET],
    "bench net": ["bench", "net", LENET],
    "wave check": ["wave", "check", "sea.toml"],
    "wave run": ["wave", "run", "sea.toml", "--out", "out", "--overwrite"],
    "wave ensemble": ["wave", "ensemble", "many.toml", "--out", "members", "--overwrite"],
}


@pytest.fixture(autouse=True)
def inputs(lamina):
    Path("sea.toml").write_text(SCENARIO)
    Path("many.toml").write_text("scenario = 'sea.toml'\npercentiles = []\n[[source]]\nslip_m = [1, 2]\n")


def libraries_of(lamina, monkeypatch, *arguments):
    monkeypatch.setenv("LD_DEBUG", "files")
    return set(re.findall(r"lamina-cuda|libcuda|libpocl|libnvidia-opencl|intelocl", lamina.call(*arguments).stderr))


@pytest.mark.parametrize(
    "command",
    [
        *([*command, "--place", "cpu"] for command in COMMANDS.values()),
        ["net", "tune", LENET, "--devices", "cpu"],
        ["net", "export", LENET, "--place", "cpu", "--out", "stages"],
        ["bench", "wave", "--size", "64x64", "--place", "cpu"],
        ["bench", "kernels", LENET, "--layer", "2", "--devices", "cpu"],
    ],
    ids=lambda command: " ".join(command[:2]),
)
def test_the_processor_starts_no_driver(lamina, monkeypatch, command):
    lamina.report(*command)
    assert libraries_of(lamina, monkeypatch, *command) == set()


@pytest.mark.parametrize("name", ["net run", "wave run"])
def test_each_back_end_starts_only_its_own(lamina, monkeypatch, name):
    cuda = {"lamina-cuda", "libcuda"}
    for place in ["auto", "cuda:0"]:
        assert libraries_of(lamina, monkeypatch, *COMMANDS[name], "--place", place) <= cuda
    opencl = libraries_of(lamina, monkeypatch, *COMMANDS[name], "--place", "opencl:0")
    assert "lamina-cuda" not in opencl and (opencl or not os.environ.get("CI"))


def write_speeds(file, seconds, load, age=0):
    """Every kind of step takes so long, whatever its size."""
    speeds = "0 0 0" + f" 2 1 {seconds} 1e12 {seconds}" * 7
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"speeds\t{speeds}\t{load}\t{int(time.time()) - age}\t0\n")


def test_speeds_from_a_busy_machine_are_timed_again(lamina):
    def estimate():
        return lamina.report(*COMMANDS["wave check"], "--place", "cpu")["estimate"]["compute_s"]

    estimate()
    [file] = Path("cache/lamina/timings").glob("wave-speeds-*")
    write_speeds(file, 1e6, load=0, age=10**7)
    assert estimate() > 1e6
    write_speeds(file, 1e6, load=1e9)
    assert estimate() < 1e6


def test_a_profile_from_a_busy_machine_or_the_first_release_is_made_again(lamina):
    def warm_up():
        return lamina.report("net", "profile", LENET, "--devices", "cpu")["devices"][0]["warm_up_ms"]

    def set_load(load):
        fields = index.read_text().splitlines()[-1].split("\t")
        index.write_text("\t".join([*fields[:2], str(load), fields[3], "0"]) + "\n")

    first = warm_up()
    [index] = Path("cache/lamina/timings").glob("profiles-*")
    set_load(0)
    assert warm_up() == pytest.approx(first, rel=1e-9)
    set_load(1e9)
    second = warm_up()
    assert second != pytest.approx(first, rel=1e-9)
    index.unlink()
    assert warm_up() != pytest.approx(second, rel=1e-9)


@pytest.fixture
def gpus(mock_gpus, monkeypatch):
    """Gives the program GPUs with so many MiB free, on which waves are far faster than on the processor."""

    def give(*free):
        monkeypatch.setenv("LAMINA_TEST_FREE_MIB", " ".join(map(str, free)))
        for number in range(len(free)):
            write_speeds(Path(f"cache/lamina/timings/wave-speeds-5-cuda-{number}-Crowded.tsv"), 1e-9 * (number + 1), 0)

    return give


def devices_of(lamina, name):
    run = lamina.call(*COMMANDS[name])
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    if name == "wave ensemble":
        return sorted({worker["device"] for worker in report["workers"]}), run.stderr
    return report.get("estimate", report).get("devices", report.get("placement")), run.stderr


@pytest.mark.parametrize("name", ["net run", "bench net", "wave check", "wave run", "wave ensemble"])
@pytest.mark.parametrize(
    ("free", "chosen"), [([4000], "cuda:0"), ([0], "cpu"), ([129], "cpu"), ([129, 4000], "cuda:1")]
)
def test_auto_avoids_a_gpu_without_room(lamina, gpus, name, free, chosen):
    gpus(*free)
    devices, warnings = devices_of(lamina, name)
    assert devices == [chosen]
    assert name == "bench net" or ("cuda:0 has too little memory free" in warnings) == (chosen != "cuda:0")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_full_gpu_need_not_have_been_timed_and_is_binding_when_named(lamina, gpus, name):
    gpus(0)
    shutil.rmtree("cache")
    lamina.report(*COMMANDS[name])
    assert "cuda:0 is out of memory" in lamina.error(*COMMANDS[name], "--place", "cuda:0", status=1)


def test_a_module_of_another_version_says_so(lamina, gpus):
    gpus(4000)
    module = Path("bin/lamina-cuda.so")
    other, entries = re.subn(rb"(?<=laminaDiscoverDevices_)[0-9a-f]{32}", b"0" * 32, module.read_bytes())
    assert entries > 0
    module.write_bytes(other)
    gpu = next(device for device in lamina.report("devices") if device["id"] == "cuda:0")
    assert not gpu["usable"] and "another version of Lamina" in gpu["reason"]


@pytest.mark.parametrize(
    ("machine", "cores"), [("core:1 pu:1024", 1), ("core:1024 pu:1", len(os.sched_getaffinity(0)))]
)
def test_hyper_threads_count_as_one_core(lamina, monkeypatch, machine, cores):
    monkeypatch.setenv("HWLOC_SYNTHETIC", machine)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(Path("none").resolve()))
    cpu = next(device for device in lamina.report("devices") if device["id"] == "cpu")
    assert re.search(rf", {cores} cores?$", cpu["name"])


def under_cap(megabytes, *arguments):
    def confine():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = ["lamina-cli", *map(str, arguments)]
    return subprocess.run(command, preexec_fn=confine, capture_output=True, text=True, check=False, timeout=120)


@pytest.mark.parametrize(
    ("name", "places"),
    [("net run", ["cpu"]), ("wave run", ["cpu"]), ("wave run", ["cpu:0", "cpu:1"]), ("wave ensemble", ["cpu"])],
)
def test_a_cap_on_memory_ends_in_a_message(name, places):
    """From a cap under which the system cannot load the program, up to one under which it works."""
    if "Sanitizer" in under_cap(3000, "--version").stderr:
        pytest.skip("sanitizers do not start under ulimit -v")
    cannot_load = 127
    cap = next(cap for cap in range(100, 3000, 10) if under_cap(cap, "--version").returncode != cannot_load) - 10
    step = 1
    while (run := under_cap(cap, *COMMANDS[name], *(f"--place={place}" for place in places))).returncode != 0:
        assert run.returncode in (1, 2, cannot_load) and run.stderr.strip(), f"{cap} MiB: {run.stderr}"
        assert cap < 20_000, run.stderr
        cap, step = cap + int(step), step * 1.05
