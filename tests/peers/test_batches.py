"""The batch that a run chooses, and the throughput that `bench net` reports."""

import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from PIL import Image

node = helper.make_node
rng = np.random.default_rng(1)


def images(count):
    folder = Path(f"images{count}")
    folder.mkdir()
    for number in range(count):
        if number < 7:
            Image.fromarray(rng.integers(0, 256, (8, 8, 3), "u1")).save(folder / f"{number}.jpg")
        else:
            shutil.copy(folder / f"{number % 7}.jpg", folder / f"{number}.jpg")
    return folder


def save(nodes, shape=("n", 3, 8, 8), **constants):
    weights = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    ports = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, s) for name, s in (("x", shape), ("y", None))]
    graph = helper.make_graph(nodes, "test", ports[:1], ports[1:], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)]), "m.onnx")
    return "m.onnx"


NEGATE = [node("Neg", ["x"], ["y"])]


def batch_of(lamina, *arguments):
    return lamina.report("net", "run", *arguments)["batch"]


def test_it_grows_with_the_run_and_only_a_long_run_is_tuned(lamina, mock_gpus):
    model, many = save(NEGATE), images(1100)
    for inputs, batch, word in (
        ([many / "0.jpg"], 1, "untuned"),
        ([images(100)], 1, "untuned"),
        ([many], 128, "untuned"),
        ([many] * 31, 256, "tuned"),
        ([many, "--batch", 1], 1, "tuned"),
    ):
        assert batch_of(lamina, model, *inputs) == batch
        assert [entry for entry in mock_gpus() if entry.endswith("tuned")] == [word]


def test_it_suits_the_device_and_its_memory(lamina, mock_gpus, monkeypatch):
    folder = images(300)
    assert batch_of(lamina, save(NEGATE), folder, "--place", "ref") == 1
    nodes = [node("Tile", ["x", "times"], ["large"]), node("GlobalMaxPool", ["large"], ["y"])]
    model = save(nodes, times=[1, 1, 30, 20])
    assert batch_of(lamina, model, folder, "--place", "cpu") > 1
    monkeypatch.setenv("LAMINA_TEST_FREE_MIB", "300")
    assert batch_of(lamina, model, folder, "--place", "cuda:0") == 16  # Not the 32 that so many images allow.


def test_one_that_does_not_fit_after_all_is_made_smaller(lamina, mock_gpus, monkeypatch):
    model, folder = save(NEGATE), images(300)
    expected = lamina.output(model, folder, "--batch", 1)
    monkeypatch.setenv("LAMINA_TEST_MOST_BATCH", "5")
    assert batch_of(lamina, model, folder, "--place", "cuda:0", "--out", "out") == 2
    np.testing.assert_array_equal(np.load("out/output_0.npy"), expected)
    assert "out of memory" in lamina.error("net", "run", model, folder, "--place", "cuda:0", "--batch", 8, status=1)


@pytest.mark.parametrize(
    ("nodes", "shape"),
    [
        ([node("ReduceMean", ["x"], ["mean"]), node("Sub", ["x", "mean"], ["y"])], ("n", 3, 8, 8)),
        ([node("Softmax", ["x"], ["y"], axis=0)], ("n", 3, 8, 8)),
        ([node("Transpose", ["x"], ["y"], perm=[1, 0, 2, 3])], ("n", 3, 8, 8)),
        ([node("Concat", ["x", "x"], ["y"], axis=0)], (1, 3, 8, 8)),
        (NEGATE, ("n", 3, "h", "w")),
    ],
)
def test_it_stays_at_1_where_items_would_mix_or_differ_in_size(lamina, nodes, shape):
    assert batch_of(lamina, save(nodes, shape), images(130), "--place", "cpu") == 1


def test_a_plan_chooses_only_if_it_says_so(lamina):
    model, folder = save(NEGATE, (1, 3, 8, 8)), images(130)
    assert batch_of(lamina, model, folder, "--place", "cpu", "--save-plan", "plan.toml") == 16
    assert batch_of(lamina, "plan.toml", folder) == 16
    text = Path("plan.toml").read_text()
    for line, batch in (("", 1), ("batch = 1", 1), ("batch = 3", 3)):
        Path("plan.toml").write_text(text.replace('batch = "auto"', line))
        assert batch_of(lamina, "plan.toml", folder) == batch


def test_large_outputs_that_threads_share_keep_their_order(lamina):
    model, folder = save([node("Tile", ["x", "times"], ["y"])], times=[1, 1, 16, 16]), images(40)
    alone = lamina.report("net", "run", model, folder, "--task", "masks", "--batch", 1)["results"]
    assert lamina.report("net", "run", model, folder, "--task", "masks", "--batch", 16)["results"] == alone
    assert alone[0]["shares"] != alone[1]["shares"]


def test_bench_keeps_a_pipeline_full_to_find_its_throughput(lamina, mock_gpus):
    nodes = [node("Neg", ["x"], ["a"]), node("Conv", ["a", "w"], ["y"], pads=[3] * 4)]
    command = ["bench", "net", save(nodes, w=np.ones((64, 3, 7, 7), "f")), "--runs", 20, "--batch", 2]
    report = lamina.report(*command, "--place", "cuda:0=1", "--place", "cuda:1=2")
    assert report["items_per_s"] == pytest.approx(2e3 / report["period_ms"])
    assert report["period_ms"] != report["median_ms"]
    assert "cuda:0 cuda:0" in " ".join(mock_gpus())  # The quick stage has run ahead.
    report = lamina.report(*command, "--place", "cuda:0")
    assert report["period_ms"] == report["median_ms"]
