"""The device ort: models that need it, against ONNX Runtime's own Python package."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

node = helper.make_node
rng = np.random.default_rng(1)


@pytest.fixture(autouse=True)
def needs_the_device(lamina):
    if lamina.call("net", "run", lamina.model([1, 2]), save_input([1, 2]), "--place", "ort").returncode != 0:
        assert not os.environ.get("CI"), "CI needs ONNX Runtime: run scripts/install-onnxruntime"
        pytest.skip("device not present")


def port(name, shape=None, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def save(nodes, shape, outputs=(), opset=17, functions=(), **constants):
    weights = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "test", [port("x", shape)], outputs or [port("y")], weights)
    opsets = [helper.make_opsetid("", opset), *(helper.make_opsetid(function.domain, 1) for function in functions)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9, functions=functions), "m.onnx")
    return "m.onnx"


def save_input(shape, name="x.npy", shift=0):
    np.save(name, (rng.normal(size=shape) + shift).astype("f"))
    return name


def normal(*shape):
    return rng.normal(size=shape).astype("f")


def run_and_compare(lamina, model, *flags, given="x.npy"):
    """Returns the placement."""
    report = lamina.report("net", "run", model, given, *flags, "--out", "out")
    for index, expected in enumerate(onnxruntime.InferenceSession(model).run(None, {"x": np.load(given)})):
        actual = np.load(f"out/output_{index}.npy")
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)
    return report["placement"]


def recurrent():
    """Layer 2 needs ONNX Runtime, and two of its outputs are read."""
    nodes = [
        node("Relu", ["x"], ["a"]),
        node("LSTM", ["a", "w", "r"], ["all", "", "cell"], hidden_size=4, activations=["Sigmoid", "Tanh", "Tanh"]),
        node("Add", ["all", "cell"], ["b"]),
        node("MatMul", ["b", "m"], ["y"]),
    ]
    save_input([5, 1, 3])
    return save(nodes, [5, 1, 3], w=normal(1, 16, 3), r=normal(1, 16, 4), m=normal(4, 2))


def selecting():
    """Layers 3, 4 and 6 vary in shape, and layer 5, between them, does not."""
    nodes = [
        node("Flatten", ["x"], ["row"], axis=0),
        node("Greater", ["row", "two"], ["high"]),
        node("NonZero", ["high"], ["places"]),
        node("Transpose", ["places"], ["pairs"]),
        node("Sigmoid", ["row"], ["scores"]),
        node("GatherND", ["scores", "pairs"], ["y"]),
    ]
    outputs = [port("y", ["n"]), port("pairs", ["n", 2], TensorProto.INT64), port("scores")]
    return save(nodes, [1, 200], outputs, two=np.float32(2))


def layers_on_ort(placement):
    return [rule for rule in placement if rule.startswith("ort")]


def test_auto_gives_it_only_what_no_other_device_runs(lamina):
    assert layers_on_ort(run_and_compare(lamina, recurrent())) == ["ort=2"]


def test_a_named_device_is_an_error_that_gives_the_rule(lamina):
    message = lamina.error("net", "run", recurrent(), "x.npy", "--place", "cpu")
    assert "cpu cannot run layer 2" in message and "--place ort=2" in message
    run_and_compare(lamina, "m.onnx", "--place", "cpu", "--place", "ort=2")


@pytest.mark.parametrize("rules", ["ort", "ort=1-2", "ort=2,4", "ort=3-4 cpu=3-4"])
def test_it_takes_any_layer(lamina, rules):
    run_and_compare(lamina, recurrent(), *(f"--place={rule}" for rule in rules.split()))


@pytest.mark.parametrize("shift", [0, -100])
def test_a_shape_may_depend_on_the_data_and_be_empty(lamina, shift):
    save_input([1, 200], shift=shift)
    assert layers_on_ort(run_and_compare(lamina, selecting())) == ["ort=3-4,6"]
    assert (len(np.load("out/output_0.npy")) == 0) == (shift < 0)


def test_results_that_vary_are_never_shared_out_in_a_batch(lamina):
    files = [save_input([1, 200], f"{index}.npy") for index in range(3)]
    assert lamina.report("net", "run", selecting(), *files, "--batch", 2, "--out", "out")["items"] == 3
    assert len(np.load("out/output_0.npy")) == sum((np.load(file) > 2).sum() for file in files)


def branch(op, *weights):
    inputs = ["a", *(weight.name for weight in weights)]
    return helper.make_graph([node(op, inputs, [op])], op, [], [port(op)], weights)


def test_control_flow_sees_the_tensors_round_it(lamina):
    nodes = [
        node("Tanh", ["x"], ["a"]),
        node("ReduceSum", ["x"], ["sum"], keepdims=0),
        node("Greater", ["sum", "zero"], ["positive"]),
        node("If", ["positive"], ["y"], then_branch=branch("Exp"), else_branch=branch("Neg")),
    ]
    for shift in (3, -3):
        save_input([1, 4], shift=shift)
        assert layers_on_ort(run_and_compare(lamina, save(nodes, [1, 4], zero=np.float32(0)))) == ["ort=4"]


def test_a_choice_that_shapes_settle_and_constants_need_no_layer_there(lamina):
    nodes = [
        node("Tanh", ["x"], ["a"]),
        node("Size", ["x"], ["count"]),
        node("Greater", ["count", "one"], ["many"]),
        node("If", ["many"], ["b"], then_branch=branch("Exp"), else_branch=branch("Neg")),
        node("NonZero", ["wanted"], ["columns"]),
        node("Gather", ["b", "columns"], ["y"], axis=1),
    ]
    save_input([1, 4])
    run_and_compare(lamina, save(nodes, [1, 4], one=np.int64(1), wanted=[True, False, True, True]), "--place", "cpu")


def test_a_models_own_functions_run(lamina):
    body = [node("Sin", ["p"], ["s"]), node("Add", ["s", "p"], ["q"])]
    function = helper.make_function("mine", "Wiggle", ["p"], ["q"], body, [helper.make_opsetid("", 17)])
    nodes = [node("Wiggle", ["x"], ["a"], domain="mine"), node("Relu", ["a"], ["y"])]
    save_input([1, 4])
    assert layers_on_ort(run_and_compare(lamina, save(nodes, [1, 4], functions=[function]))) == ["ort=1"]


def test_weights_in_a_branch_come_only_from_the_models_folder(lamina, tmp_path):
    def model_with(location):
        weight = numpy_helper.from_array(np.arange(4, dtype="f"), "w")
        (tmp_path / "w.bin").write_bytes(weight.raw_data)
        onnx.external_data_helper.set_external_data(weight, location)
        weight.ClearField("raw_data")
        nodes = [
            node("Identity", ["x"], ["a"]),
            node("ReduceMax", ["x"], ["most"], keepdims=0),
            node("Equal", ["most", "most"], ["same"]),
            node("If", ["same"], ["y"], then_branch=branch("Add", weight), else_branch=branch("Neg")),
        ]
        return save(nodes, [1, 4])

    save_input([1, 4])
    lamina.report("net", "run", model_with("w.bin"), "x.npy", "--out", "out")
    np.testing.assert_allclose(np.load("out/output_0.npy"), np.load("x.npy") + np.arange(4), rtol=1e-6)
    (tmp_path / "inner").mkdir()
    os.rename(model_with("../w.bin"), "inner/m.onnx")
    assert "outside the model's folder" in lamina.error("net", "run", "inner/m.onnx", "x.npy")


@pytest.mark.parametrize(
    ("layer", "opset", "cause"),
    [
        (node("Relu", ["x"], ["y"], slope=2.0), 17, "Relu with the attribute slope"),
        (node("Gelu", ["x"], ["y"], approximate="sigmoid"), 99, "Gelu of opset 99"),
        (node("DepthToSpace", ["x"], ["y"], blocksize=2, mode="RCD"), 17, "DepthToSpace with mode set to RCD"),
    ],
)
def test_what_lamina_does_not_know_is_never_dropped(lamina, layer, opset, cause):
    model = save([layer], [1, 4, 2, 2], opset=opset)
    assert cause in lamina.error("net", "run", model, save_input([1, 4, 2, 2]))


def test_without_the_library_the_message_says_what_to_install(lamina, monkeypatch):
    monkeypatch.setenv("LAMINA_ONNXRUNTIME", "/nowhere/libonnxruntime.so")
    message = lamina.error("net", "run", recurrent(), "x.npy")
    assert "LSTM" in message and "lamina-onnxruntime" in message
    assert len(lamina.report("net", "info", "m.onnx")["layers"]) == 4


def test_its_telemetry_never_starts(lamina, tmp_path, monkeypatch):
    """It would first store an identifier for this machine."""
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    (tmp_path / "home").mkdir()
    lamina.report("net", "run", recurrent(), "x.npy")
    assert not list(tmp_path.rglob("Microsoft"))


def test_a_model_for_one_image_takes_a_batch_there_too(lamina):
    model = save([node("Reshape", ["x", "flat"], ["a"]), node("Softmax", ["a"], ["y"])], [1, 2, 3], flat=[1, 6])
    files = [save_input([1, 2, 3], f"{index}.npy") for index in range(4)]
    lamina.report("net", "run", model, *files, "--batch", 4, "--place", "ort", "--out", "out")
    powers = np.exp(np.concatenate([np.load(file) for file in files]).reshape(4, 6))
    np.testing.assert_allclose(np.load("out/output_0.npy"), powers / powers.sum(1, keepdims=True), rtol=1e-5)


def test_verify_can_take_it_as_the_reference(lamina):
    plain = lamina.model([1, 50], "Softmax")
    assert lamina.report("net", "verify", plain)["against"] == "ref"
    for model, flags, layers in ((plain, ["--against", "ort"], 1), (recurrent(), [], 4)):
        report = lamina.report("net", "verify", model, *flags)
        assert (report["against"], report["passed"], len(report["layers"])) == ("ort", True, layers)
    assert lamina.report("net", "verify", selecting(), save_input([1, 200]))["passed"]


def test_it_is_profiled_and_tuned_with_the_rest(lamina):
    devices = lamina.report("net", "profile", recurrent(), "--devices", "cpu")["devices"]
    assert [[layer["supported"] for layer in device["layers"]] for device in devices] == [
        [True, False, True, True],
        [True] * 4,
    ]
    assert devices[1]["layers"][1]["median_ms"] > 0
    lamina.report("net", "tune", "m.onnx", "--devices", "cpu", "--out", "plan.toml")
    assert layers_on_ort(lamina.report("net", "run", "plan.toml", "x.npy")["placement"]) == ["ort=2"]


def test_exported_stages_give_the_same_results(lamina, tmp_path):
    lamina.report("net", "export", selecting(), "--out", "stages")
    tensors = {"x": np.load(save_input([1, 200]))}
    for file in sorted((tmp_path / "stages").glob("*.onnx")):
        session = onnxruntime.InferenceSession(file)
        outputs = session.run(None, {given.name: tensors[given.name] for given in session.get_inputs()})
        tensors.update(zip((made.name for made in session.get_outputs()), outputs, strict=True))
    np.testing.assert_array_equal(
        tensors["y"], onnxruntime.InferenceSession("m.onnx").run(["y"], {"x": tensors["x"]})[0]
    )


def test_ctrl_c_ends_a_loop_that_has_no_end(lamina):
    ports = [port("turn", [], TensorProto.INT64), port("going", [], TensorProto.BOOL), port("a", [1, 2])]
    steps = [node("Identity", ["going"], ["still"]), node("Neg", ["a"], ["b"])]
    body = helper.make_graph(steps, "body", ports, [port("still", [], TensorProto.BOOL), port("b", [1, 2])])
    model = save([node("Loop", ["", "yes", "x"], ["y"], body=body)], [1, 2], yes=True)
    command = ["lamina-cli", "net", "run", model, *[save_input([1, 2])] * 3]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            # Until it has computed for longer than it takes to start.
            while int(Path(f"/proc/{process.pid}/stat").read_text().split()[13]) < os.sysconf("SC_CLK_TCK"):
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=120)[1] == "Error: Interrupted.\n"
        finally:
            process.kill()
