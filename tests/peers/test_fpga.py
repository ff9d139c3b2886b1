"""FPGA stages against ONNX Runtime and PipeCNN's arithmetic, and the commands for modelled boards."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pipecnn_files
import pytest
from PIL import Image

SAMPLE = Path(__file__).resolve().parents[2] / "resources/samples/fashion"
CHANNELS = ["fpga:0", "fpga:1"]
BUFFERS = ["fpga:2", "fpga:3"]


@pytest.fixture(autouse=True)
def boards(monkeypatch, tmp_path_factory, lamina):
    monkeypatch.setenv("LAMINA_FPGA", "emulator,link;emulator;opencl:0;opencl:0")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))  # To compile kernels once.


def require(lamina, device):
    if not any(found["id"] == device and found["usable"] for found in lamina.report("devices")):
        pytest.skip("device not present")


def run(lamina, model, inputs, *rules):
    places = [word for rule in rules for word in ("--place", rule)]
    report = lamina.report("net", "run", model, inputs, *places, "--out", "out")
    assert report["measured"]["basis"] == ("emulated" if any("fpga" in rule for rule in rules) else "")
    return np.load("out/output_0.npy")


def quantised_lenet(lamina):
    lamina.report("net", "quantize", SAMPLE / "lenet.onnx", SAMPLE / "images", "--fixed-point", "--out", "q.onnx")
    return len(lamina.report("net", "info", "q.onnx")["layers"])


def assert_exact(lamina, images, devices, last_op):
    """Up to the last layer of that kind, on one board and on two. ONNX Runtime's floats hold these sums exactly."""
    model = onnx.load("q.onnx")
    last = [node for node in model.graph.node if node.op_type == last_op][-1].output[0]
    onnx.utils.extract_model("q.onnx", "head.onnx", [model.graph.input[0].name], [last])
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession("head.onnx", options)
    expected = np.concatenate([session.run(None, {model.graph.input[0].name: image[None]})[0] for image in images])
    assert len(np.unique(expected)) > 50
    np.save("images.npy", images)
    layers = lamina.report("net", "info", "head.onnx")["layers"]
    cut = [layer["index"] for layer in layers if layer["op"] == "MaxPool"][1]
    assert np.array_equal(run(lamina, "head.onnx", "images.npy", devices[0]), expected)
    assert np.array_equal(run(lamina, "head.onnx", "images.npy", f"{devices[0]}=1-{cut}", devices[1]), expected)


@pytest.mark.parametrize("devices", [CHANNELS, BUFFERS], ids=["channels", "buffers"])
def test_lenet_is_exact(lamina, devices):
    require(lamina, devices[0])
    count = quantised_lenet(lamina)
    photos = sorted((SAMPLE / "images").iterdir())
    assert_exact(lamina, np.stack([np.asarray(Image.open(p), np.float32)[None] / 255 for p in photos]), devices, "Gemm")
    places = ["--place", f"{devices[0]}=1-9", "--place", devices[1], "--place", f"ref={count}"]
    lamina.report("net", "verify", "q.onnx", photos[0], *places, "--tolerance", "0")
    refusal = lamina.error("net", "run", "q.onnx", photos[0], "--place", devices[0])
    assert f"cannot run layer {count}" in refusal and "no softmax" in refusal


@pytest.mark.parametrize("devices", [CHANNELS, BUFFERS], ids=["channels", "buffers"])
def test_squeezenet_is_exact(lamina, data, devices):
    require(lamina, devices[0])
    photos = sorted((data / "squeezenet").glob("*_224.png"))
    model = data / "squeezenet/model_fp16.onnx"
    lamina.report("net", "quantize", model, *photos, "--bgr", "--fixed-point", "--out", "q.onnx")
    onnx.checker.check_model(onnx.load("q.onnx"), full_check=True)
    coffee = data / "squeezenet/coffee_224.png"
    pixels = np.asarray(Image.open(coffee).convert("RGB"), np.float32)[None, :, :, ::-1].transpose(0, 3, 1, 2)
    assert_exact(lamina, np.ascontiguousarray(pixels), devices, "Relu")
    count = lamina.report("net", "info", "q.onnx")["layers"]
    softmax = next(layer["index"] for layer in count if layer["op"] == "Softmax")
    scores = run(lamina, "q.onnx", coffee, devices[0], f"ref={softmax}-")
    assert np.array_equal(scores, run(lamina, "q.onnx", coffee, "ref"))
    assert scores.argmax() == 967  # Espresso.


def import_pipecnn(lamina, *flags, table="layer_config.h", fails=False):
    arguments = ["net", "import-pipecnn", table, "weights.dat", "--image", "image.dat", "--out", "p.onnx", *flags]
    return lamina.error(*arguments) if fails else lamina.report(*arguments)


@pytest.mark.parametrize("device", ["ref", "cpu", "cuda:0", "opencl:0", "fpga:0", "fpga:2"])
def test_pipecnn_files_give_pipecnns_integers(lamina, device):
    require(lamina, device)
    network = pipecnn_files.small()
    network[1][2].fractions = (3, -1, 0)  # Biases large enough to overflow.
    network[1][3].fractions = (3, 0, 1)
    results = []
    for flags in ([], ["--wrap-bias"]):
        expected = pipecnn_files.write(network, lamina.folder, wrap=bool(flags), spread=110)
        import_pipecnn(lamina, *flags)
        results.append(run(lamina, "p.onnx", "p_image.npy", device).ravel())
        assert np.array_equal(results[-1], expected)
    assert not np.array_equal(*results)


def test_tables_as_users_have_them(lamina):
    network = pipecnn_files.small()
    pipecnn_files.write(network, lamina.folder)
    import_pipecnn(lamina)
    clean = Path("p.onnx").read_bytes()
    rows, precisions = pipecnn_files.table_of(network), [layer.fractions for layer in network[1]]
    ours = pipecnn_files.source_of(rows, precisions)
    other = pipecnn_files.source_of(rows[:1], precisions[:1])
    batched = [list(row) for row in rows]
    for row in batched[2:]:  # Sixteen images side by side.
        row[1:3], row[10:12], row[13] = [4 * row[4]] * 2, [4, 4], row[4]
    sections = (
        f'#include "../device/hw_param.cl"\n/*\n{other}*/\n#ifdef VGG16\n{other}#endif\n#ifdef SMALL\n{ours}#endif\n'
    )
    sheet = "".join(f"conv{i};{';'.join(map(str, [*row, *precisions[i]]))}\r\n" for i, row in enumerate(rows))
    Path("precisions.txt").write_text(
        "frac_w frac_din frac_dout\n" + "\n".join(f"{w} {i} {o}" for w, i, o in precisions)
    )
    Path("shuffled.csv").write_text(
        "Frac_dout,note,frac_w,frac_din\n" + "".join(f"{o},ok,{w},{i}\n" for w, i, o in precisions)
    )
    for text, flags in [
        (pipecnn_files.source_of(rows, []), ["--precisions", "shuffled.csv"]),
        (sections.replace("\n", "\r\n"), ["--network", "small"]),
        ("#define SMALL\n" + sections, []),
        (f"#if 0\n{other}#else\n{ours}#endif", []),
        (pipecnn_files.source_of(batched, precisions), []),
        ("My network\r\n\r\n" + sheet, []),
        ("\n".join("\t".join(map(str, row)) for row in rows), ["--precisions", "precisions.txt"]),
    ]:
        Path("table.txt").write_bytes(text.encode())
        import_pipecnn(lamina, *flags, table="table.txt")
        assert Path("p.onnx").read_bytes() == clean
    Path("table.txt").write_text(sections)
    assert "VGG16, SMALL. Choose one with --network" in import_pipecnn(lamina, table="table.txt", fails=True)


def test_import_errors_name_the_layer(lamina):
    network = pipecnn_files.small()
    pipecnn_files.write(network, lamina.folder)
    precisions = [layer.fractions for layer in network[1]]
    for layer, column, value, message in [
        (1, 3, 16, "Layer 2: it takes 7×7×16 (data_w, data_h, data_n), but layer 1 gives 7×7×12"),
        (1, 6, 12, "Layer 2: weight_n is 12"),
        (0, 10, 17, "Layer 1: conv_x, conv_y and conv_z are 17×16×12"),
        (0, 18, 8, "Layer 1: pool_x"),
        (0, 13, 0, "Layer 1: its sizes and stride must be positive"),
        (2, 8, 41, "Layer 3: bias_size"),
        (2, 4, 2, "Layer 3: it is fully connected"),
        (1, 24, 5, "Layer 2: it uses the residual buffer"),
        (0, 3, "VEC_SIZE", 'layer 1 of layer_config has "VEC_SIZE"'),
        (3, 3, "40, 40", "layer 4 has 26 numbers"),
    ]:
        rows = pipecnn_files.table_of(network)
        rows[layer][column] = value
        Path("bad.h").write_text(pipecnn_files.source_of(rows, precisions))
        assert message in import_pipecnn(lamina, table="bad.h", fails=True)
    weights = Path("weights.dat").read_bytes()
    for content, message in [(weights[:2000], "within layer 2"), (weights + bytes(82), "layer 4 had 32 maps, not 30")]:
        Path("weights.dat").write_bytes(content)
        assert message in import_pipecnn(lamina, fails=True)
    Path("weights.dat").write_bytes(weights)
    Path("image.dat").write_bytes(bytes(100))
    assert "layer 1 takes 35×35×3" in import_pipecnn(lamina, fails=True)
    assert not Path("p.onnx").exists()


def test_the_tuner_designs_modelled_boards(lamina, data):
    photo = data / "squeezenet/coffee_224.png"
    lamina.report("net", "quantize", data / "squeezenet/model_fp16.onnx", photo, "--fixed-point", "--out", "q.onnx")
    graph = onnx.load("q.onnx").graph
    pooled = next(node.output[0] for node in graph.node if node.op_type == "GlobalAveragePool")
    onnx.utils.extract_model("q.onnx", "head.onnx", [graph.input[0].name], [pooled])

    def tuned(*arguments):
        return lamina.report("net", "tune", "head.onnx", "--objective", "throughput", *arguments)

    one = tuned("--devices", "de5-net:0")
    two = tuned("--devices", "de5-net:0,de5-net:1", "--out", "plan.toml")
    fixed = tuned("--devices", "de5-net:0", "--board", "de5-net:0,vec=8,lanes=8")
    assert two["predicted"]["basis"] == "modelled" and two["measured_ms"] is None
    assert 1.7 < one["predicted_ms"] / two["predicted_ms"] < 2.5
    assert fixed["predicted_ms"] > 4 * one["predicted_ms"] and fixed["boards"][0]["lane_num"] == 8
    assert all(200 < board["dsps"] <= 256 for board in two["boards"])
    assert f"VEC_SIZE {two['boards'][1]['vec_size']} and LANE_NUM {two['boards'][1]['lane_num']}" in two["verdict"]
    layers = lamina.report("net", "info", "head.onnx")["layers"]
    assert layers[two["predicted"]["stages"][0]["last_layer"] - 1]["op"] not in ("Conv", "Relu")  # int8 crosses.
    assert "de5-net:0,vec=" in Path("plan.toml").read_text()
    assert "is a modelled board" in lamina.error("net", "run", "plan.toml", photo)
    assert "no softmax" in lamina.error("net", "tune", "q.onnx", "--devices", "arria10")
    for board, message in [
        ("mine,dsps=500", "needs clock_mhz"),
        ("de1-soc,vec=16,lanes=16", "needs about 160 DSPs, and it has 87"),
        ("de1-soc,memory_gbs=3,2", "decimals with a point"),
        ("cpu,dsps=500", "names a device that runs"),
    ]:
        assert message in lamina.error("net", "tune", "head.onnx", "--board", board)


def test_an_emulated_board_is_profiled_on_what_it_runs(lamina):
    require(lamina, "fpga:0")
    quantised_lenet(lamina)
    profile = lamina.report("net", "profile", "q.onnx", "--devices", "fpga:0")["devices"][0]
    assert profile["basis"] == "emulated"
    assert [layer.get("objection") for layer in profile["layers"] if not layer["supported"]] == [
        "the pipeline has no softmax"
    ]
    assert sum(layer["median_ms"] > 0 for layer in profile["layers"]) == 4
