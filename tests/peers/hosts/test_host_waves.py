"""Tsunamis and ensembles on other machines give the files that this machine gives."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
import test_pressure_frames as air
from land_support import FLAT, layer, nest, write_grid
from ssh_hosts import until

PATIENCE = 15
FAULT = "x = 3000\ny = 3000\ndepth_km = 2\nlength_km = 3\nwidth_km = 2\nstrike = 0\ndip = 20\nrake = 90\nslip_m = 9\n"


def write_coast(top="duration_s = 400\n", source=""):
    """A nest that floods, over relief that is finer than its cells."""
    write_grid(
        "ground.tif", lambda x, y: (x - 9000) / 60 + 4 * (abs(x - 9100) < 13) + np.sin(y / 300), (10_000, 6000), 12.5
    )
    write_grid("rough.tif", lambda x, y: 0.02 + y / 4e5, (10_000, 6000), 100)
    write_grid("lift.tif", lambda x, y: np.exp(-(((x - 5000) / 900) ** 2)), (10_000, 6000), 100)
    Path("seen.txt").write_text("0 0\n100 0.5\n200 0\n")
    Path("s.toml").write_text(
        FLAT
        + top
        + layer(equations="linear", more="cell_m = 100")
        + nest([7500, 9700, 1000, 5000])
        + 'manning = "rough.tif"\n'
        + '[[gauge]]\nx = 8000\ny = 3000\nobserved = "seen.txt"\n'
        + f"[source]\n{source}\n[[source.fault]]\n{FAULT}"
    )


def command(folder, device, *more, scenario="s.toml"):
    return ("wave", "run", scenario, "--out", folder, "--place", device, *more)


def files(folder):
    """Its report names the devices and times, and its list has a checksum of that."""
    found = {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("[!.]*") if file.is_file()}
    report = json.loads(found.pop(Path("run.json")))
    return found | {key: report[key] for key in ("status", "inputs", "settings", "gauges", "volume")}


def runs(lamina, host="box"):
    return lamina.report("host", "list", host)[0]["runs"]


def start_long_run(lamina, box, device="cpu@box"):
    """Returns once that has a checkpoint, with most of its work to do."""
    write_coast("duration_s = 25000\ncheckpoint_interval_s = 300\n")
    run = lamina.start(*command("there", device))
    until(lambda: any(file.stat().st_size > 10_000 for file in box.runs.glob("*/results/checkpoint.bin")), 60)
    return run


def assert_as_here(lamina, box):
    lamina.report(*command("here", "cpu"))
    assert files("there") == files("here")
    assert not list(box.runs.iterdir())
    until(lambda: not box.processes())


@pytest.mark.parametrize("more", [(), ("--comcot-output", "--replay-frames", 0)])
def test_a_host_without_the_files_gives_the_local_results(lamina, hosts, namespaces, more):
    box = hosts.add("box", mounts=[(lamina.folder / "private", "4k")])
    os.chdir("private")
    write_coast(source='surface = "lift.tif"')
    os.chdir("..")
    report = lamina.report(*command("there", "cpu@box", *more, scenario="private/s.toml"))
    lamina.report(*command("here", "cpu", *more, scenario="private/s.toml"))
    assert files("there") == files("here") and "cpu@box" in json.dumps(report["layers"])
    sent = sum(file.stat().st_size for file in (box.cache / "received").iterdir())
    assert sent < Path("private/ground.tif").stat().st_size / 4


def test_frames_of_air_pressure_travel_too(lamina, hosts):
    hosts.add("box")
    air.write_frames()
    air.write_sea()
    for folder, device in (("here", "cpu"), ("there", "cpu@box")):
        lamina.report(*command(folder, device, scenario="sea.toml"))
    assert files("there") == files("here")


def test_a_check_predicts_the_time_on_a_host(lamina, hosts):
    hosts.add("box")
    write_coast()
    estimate = lamina.report("wave", "check", "s.toml", "--place", "cpu@box=1")["estimate"]
    assert estimate["devices"] == ["cpu@box"] and estimate["compute_s"] > 0


def test_a_run_stays_on_one_machine(lamina, hosts):
    write_coast()
    assert "goes whole to one machine" in lamina.error(*command("out", "cpu@box=1", "--place", "cpu=2"))
    assert hosts.attempts() == []


@pytest.mark.parametrize("fault", ["client killed", "link cut", "server killed", "run killed"])
def test_the_same_command_picks_a_run_up(lamina, hosts, fault):
    box = hosts.add("box", delay_ms=5)
    run = start_long_run(lamina, box)
    own, server = sorted(box.processes(), key=lambda process: "--run" not in box.processes()[process])
    os.kill(own, signal.SIGSTOP)  # So that it cannot end first.
    if fault == "link cut":
        box.cut_file.touch()
    else:
        os.kill({"client killed": run.pid, "server killed": server, "run killed": own}[fault], signal.SIGKILL)
    if fault != "run killed":
        os.kill(own, signal.SIGCONT)
    errors = run.communicate(timeout=PATIENCE)[1]
    assert {"client killed": "", "run killed": "ended unasked"}.get(fault, "The run goes on there") in errors
    box.cut_file.unlink(missing_ok=True)
    again = lamina.call(*command("there", "cpu@box"))
    assert again.returncode == 0, again.stderr
    assert (
        "had this run already" in again.stderr
        if fault != "run killed"
        else json.loads(again.stdout)["resumed_at_step"] > 0
    )
    assert_as_here(lamina, box)


@pytest.mark.parametrize("device", ["cpu", "cpu:0@box"])
def test_a_stopped_run_comes_back_and_goes_on_anywhere(lamina, hosts, device):
    box = hosts.add("box")
    run = start_long_run(lamina, box)
    run.send_signal(signal.SIGINT)
    assert "Interrupted" in run.communicate(timeout=60)[1]
    assert files("there")["status"] == "stopped"
    assert "Resuming at" in lamina.call(*command("there", device)).stderr
    lamina.report(*command("here", "cpu"))
    there, here = files("there"), files("here")
    same = [name for name in here if str(name).endswith((".tif", ".csv"))]
    assert len(same) > 5 and all(there[name] == here[name] for name in same)


def test_a_detached_run_is_listed_fetched_or_discarded(lamina, hosts):
    box = hosts.add("box")
    write_coast()
    lamina.report(*command("never", "cpu@box", "--detach"))
    [run] = until(lambda: [run for run in runs(lamina) if run["state"] == "finished"], 60)
    until(lambda: not box.processes())
    lamina.report("host", "fetch", "box", run["run"][:8], "--out", "there")
    assert_as_here(lamina, box)

    write_coast("duration_s = 900000\n")
    lamina.report(*command("never", "cpu@box", "--detach"))
    [run] = runs(lamina)
    assert "has not ended" in lamina.error("host", "fetch", "box", run["run"], "--out", "early")
    lamina.report("host", "discard", "box", run["run"])
    assert runs(lamina) == []
    until(lambda: not box.processes())


def test_a_full_disk_there_is_named_and_earlier_results_stay(lamina, hosts, namespaces):
    box = hosts.add("box", mounts=[(hosts.folder / "small", "128k")])
    (box.folder / "state").symlink_to(hosts.folder / "small")
    write_coast()
    lamina.report(*command("out", "cpu"))
    earlier = files("out")
    errors = lamina.start(*command("out", "cpu@box")).communicate(timeout=PATIENCE)[1]
    assert "On box: " in errors and ("full" in errors or "No space" in errors)
    assert files("out") == earlier
    until(lambda: not box.processes(), PATIENCE)


@pytest.mark.parametrize("name", ["../ges.csv", "/proc/a.cs", ".bashrc.sh", "stranger.x", "ocean/../a"])
def test_a_server_cannot_name_a_file_of_its_own(lamina, faulty_link, name):
    write_coast("duration_s = 20\n")
    faulty_link(f"gauges.csv={name}")
    assert "a file's name that cannot be right" in lamina.error(*command("deep/out", "cpu@box"), status=1)
    [run] = runs(lamina)
    assert "cannot be right" in lamina.error("host", "fetch", "box", run["run"], "--out", "deep/out", status=1)
    assert not [file for file in Path("deep").rglob("*") if file.is_file()]


def test_an_ensemble_is_dealt_to_several_hosts(lamina, hosts, namespaces):
    for name in ("one", "two"):
        hosts.add(name, mounts=[(lamina.folder / "private", "4k")])
    os.chdir("private")
    write_coast()
    Path("many.toml").write_text(
        'scenario = "s.toml"\n[[source]]\nname = "slips"\nslip_m = [2, 3, 4, 5, 6, 7, 8, 9, 10, 11]\n'
        '[[source]]\nname = "grid"\nsurface = "lift.tif"\n[[source]]\nname = "lost"\nsurface = "lost.tif"\n'
    )
    Path("lost.tif").write_text("no grid")
    os.chdir("..")
    ensemble = ("wave", "ensemble", "private/many.toml", "--out")
    here = json.loads(lamina.call(*ensemble, "here", "--place", "cpu").stdout)
    there = json.loads(lamina.call(*ensemble, "there", "--place", "cpu:0@one", "--place", "cpu:1@two").stdout)
    assert {worker["device"] for worker in there["workers"]} == {"cpu:0@one", "cpu:1@two"}
    assert there["failures"] == here["failures"] and len(here["failures"]) == 1
    maps = [file.relative_to("here") for file in Path("here").rglob("*.tif")] + [Path("gauge_statistics.csv")]
    assert len(maps) > 5 and all(("there" / name).read_bytes() == ("here" / name).read_bytes() for name in maps)
