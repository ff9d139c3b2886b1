"""What leaves the tool: stages for ONNX Runtime, traces, tables, profiles and plans."""

import csv
import json
import random
import tomllib
from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
import torchvision

LENET = Path(__file__).resolve().parents[2] / "resources/samples/fashion/lenet.onnx"


def run_in_onnx_runtime(file, tensors):
    session = onnxruntime.InferenceSession(str(file))
    outputs = session.run(None, {port.name: tensors[port.name] for port in session.get_inputs()})
    return {port.name: value for port, value in zip(session.get_outputs(), outputs, strict=True)}


def assert_stages_chain(lamina, model, shape, seed, dtype=np.float32, tolerance=1e-5):
    count = len(lamina.report("net", "info", model)["layers"])
    cuts = [0, *sorted(random.Random(seed).sample(range(1, count), 4)), count]
    rules = [f"--place=cpu:{index % 2}={first + 1}-{end}" for index, (first, end) in enumerate(pairwise(cuts))]
    lamina.report("net", "export", model, *rules, "--out", "stages")
    index = json.loads(Path("stages/stages.json").read_text())
    assert len(index["stages"]) > 2
    tensors = {index["inputs"][0]: np.random.default_rng(seed).random(shape).astype(dtype)}
    expected = run_in_onnx_runtime(model, tensors)
    for stage in index["stages"]:
        onnx.checker.check_model(f"stages/{stage['file']}")
        tensors |= run_in_onnx_runtime(f"stages/{stage['file']}", tensors)
    for name in index["outputs"]:
        assert np.linalg.norm(tensors[name] - expected[name]) <= tolerance * np.linalg.norm(expected[name])
    return index


@pytest.mark.parametrize("seed", range(3))
def test_squeezenet_stages_chain_in_onnx_runtime(lamina, data, seed):
    # Its fp16 tensors are rounded at a cut, where ONNX Runtime would otherwise keep them in fp32.
    assert_stages_chain(lamina, data / "squeezenet/model_fp16.onnx", (1, 3, 224, 224), seed, np.float16, 5e-3)


def test_stages_with_shape_arithmetic_keep_their_open_extents(lamina):
    axes = {"x": {0: "n", 2: "height", 3: "width"}}
    network = torchvision.models.shufflenet_v2_x0_5().eval()
    torch.onnx.export(network, torch.zeros(1, 3, 64, 64), "shuffle.onnx", input_names=["x"], dynamic_axes=axes)
    indices = [assert_stages_chain(lamina, "shuffle.onnx", (3, 3, 96, 64), seed) for seed in range(3)]
    assert any(len(stage["inputs"]) > 1 for index in indices for stage in index["stages"])


def test_a_trace_has_each_batch_on_tracks_that_do_not_overlap(lamina):
    places = ["--place", "cpu:0=1-3", "--place", "cpu:1"]
    report = lamina.report("net", "run", LENET, LENET.parent / "images", *places, "--trace", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    assert {event["args"]["name"] for event in events if event["name"] == "process_name"} == {"cpu:0", "cpu:1"}
    spans = sorted((event for event in events if event["ph"] == "X"), key=lambda event: (event["tid"], event["ts"]))
    assert sum(span["cat"] == "compute" for span in spans) == 2 * report["items"]
    assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-3 for a, b in pairwise(spans) if a["tid"] == b["tid"])


def test_a_tuned_plan_replays_and_keeps_its_constraints(lamina):
    request = ["--devices", "cpu:0, CPU:1", "--pin", "cpu:1=1-2", "--pin", "cpu:0=5", "--memory", "cpu:0=1.5G"]
    tuned = lamina.report("net", "tune", LENET, *request, "--objective", "throughput", "--out", "plan.toml")
    assert tuned["predicted_ms"] > 0 and tuned["measured_ms"] > 0
    plan = tomllib.loads(Path("plan.toml").read_text())
    assert (plan["pinned"], plan["memory"]) == ("1-2,5", ["cpu:0=1536 MiB"])
    replayed = lamina.report("net", "run", "plan.toml", LENET.parent / "images")
    assert replayed["placement"] == tuned["placement"] and len(tuned["placement"]) == 2
    assert lamina.report("net", "verify", "plan.toml", LENET.parent / "images")["passed"]


def test_a_saved_profile_tunes_for_a_machine_that_is_not_here(lamina):
    first = lamina.call("net", "profile", LENET, "--devices", "cpu", "--out", "here.json", "--csv", "layers.csv")
    profile = json.loads(first.stdout)
    assert profile == json.loads(Path("here.json").read_text())
    cached = lamina.report("net", "profile", LENET, "--devices", "cpu")
    # A profile that came with a warning is taken again if the machine has become quieter.
    kept = cached["devices"][0]["warm_up_ms"] == pytest.approx(profile["devices"][0]["warm_up_ms"])
    assert kept or "was busy" in first.stderr or "uneven" in first.stderr
    [cpu] = profile["devices"]
    with open("layers.csv") as table:
        times = [float(row["cpu/fp32 median_ms"]) for row in csv.DictReader(table)]
    assert times == pytest.approx([layer["median_ms"] for layer in cpu["layers"]], abs=1e-6)

    board = json.loads(json.dumps(cpu)) | {"id": "cuda:7", "kind": "cuda", "hardware": ["far away"]}
    for layer in cpu["layers"]:
        layer["median_ms"] = 1000
    board["layers"][3]["supported"] = False
    Path("there.json").write_text(json.dumps(profile | {"devices": [cpu, board]}))
    tuned = lamina.report("net", "tune", LENET, "--profile", "there.json")
    assert tuned["placement"] == [f"cuda:7=1-3,5-{len(times)}", "cpu=4"] and tuned["measured_ms"] is None

    assert "not among the devices" in lamina.error("net", "tune", LENET, "--profile=there.json", "--memory=cuda:1=1G")
    assert "another model" in lamina.error("net", "tune", lamina.model([1, 4], "Relu"), "--profile", "there.json")
    Path("null.json").write_text(json.dumps(profile | {"devices": [cpu | {"warm_up_ms": None}]}))
    assert '"warm_up_ms" cannot be null' in lamina.error("net", "tune", LENET, "--profile", "null.json")
    Path("cut.json").write_text(Path("there.json").read_text()[:500])
    assert "cut.json cannot be read as a profile" in lamina.error("net", "tune", LENET, "--profile", "cut.json")


def test_a_departure_fails_the_command_and_is_saved(lamina):
    run = lamina.call("net", "verify", LENET, "--place", "cpu", "--tolerance", "1e-12", "--out", "check")
    report = json.loads(run.stdout)
    first = next(layer for layer in report["layers"] if layer["departs"])
    assert (run.returncode, report["first_departure"]) == (1, first["index"])
    assert np.abs(np.load("check/difference.npy")).max() == pytest.approx(first["largest_error"])
