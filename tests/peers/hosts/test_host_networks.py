"""Networks with stages on other machines give what this machine gives."""

import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

FASHION = Path(__file__).resolve().parents[3] / "resources/samples/fashion"
LENET = FASHION / "lenet.onnx"


def places(*rules):
    return [word for rule in rules for word in ("--place", rule)]


def outputs(lamina, model, inputs, *rules, more=()):
    report = lamina.report("net", "run", model, inputs, *places(*rules), "--out", "out", *more)
    return np.load("out/output_0.npy"), [result["error"] for result in report["results"]]


def pieces(host):
    return {file.name: file.stat().st_ino for file in (host.cache / "received").iterdir()}


@pytest.fixture
def photos(data):
    """Files that travel as they are, and files that are resized first."""
    Path("photos").mkdir()
    for file in (data / "images").iterdir():
        shutil.copy(file, "photos")
    cat = Image.open(data / "images/chelsea.png")
    turned = Image.Exif()
    turned[0x0112] = 6
    cat.save("photos/turned.jpg", exif=turned)
    cat.save("photos/progressive.jpg", progressive=True)
    cat.convert("L").save("photos/grey.jpg")
    cat.resize((2400, 1600)).save("photos/large.jpg", quality=98)
    cat.resize((60, 40)).save("photos/small.png")
    cat.resize((224, 224)).save("photos/fitting.png")
    Image.fromarray(np.asarray(cat.convert("L")).astype(np.uint16) * 257).save("photos/deep.png")
    whole = Path("photos/grey.jpg").read_bytes()
    Path("photos/torn.jpg").write_bytes(whole[:3000] + whole[9000:])
    return "photos"


def test_a_network_cut_across_two_hosts_gives_the_local_result(lamina, hosts, data, photos):
    hosts.add("one")
    hosts.add("two", delay_ms=10)
    model = data / "squeezenet/model_fp16.onnx"
    more = ("--preset", "imagenet", "--batch", 3)
    here = outputs(lamina, model, photos, "cpu:0=1-20", "cpu:1=21-44", "cpu:0=45-", more=more)
    there = outputs(lamina, model, photos, "cpu:0@one=1-20", "cpu:1@two=21-44", "cpu:0=45-", more=more)
    np.testing.assert_allclose(there[0], here[0], rtol=1e-3, atol=1e-6)
    assert there[1] == here[1] and sum(map(bool, here[1])) == 1


@pytest.mark.parametrize(
    "flags", ["--preset imagenet", "--preset letterbox --bgr", "--fit stretch --interpolation opencv"]
)
@pytest.mark.parametrize("shape", [["n", 3, 224, 224], ["n", 96, 128, 1]])
def test_a_host_makes_the_same_input_of_an_image(lamina, hosts, photos, flags, shape):
    hosts.add("box")
    model = lamina.model(shape, "Neg")
    here, there = (outputs(lamina, model, photos, device, more=flags.split()) for device in ("ref", "ref@box"))
    assert np.array_equal(there[0], here[0]) and there[1] == here[1]


def test_a_gpu_there_prepares_the_images(lamina, hosts, photos, mock_gpus, monkeypatch):
    monkeypatch.setenv("LAMINA_SSH", """sh -c 'shift; exec "$@"' sh""")
    model = lamina.model(["n", 3, 224, 224], "Neg")
    here, there = (outputs(lamina, model, photos, device, more=("--batch", 4)) for device in ("ref", "cuda:0@box"))
    assert np.array_equal(there[0], here[0]) and there[1] == here[1]


def test_weights_travel_once_and_a_damaged_piece_again(lamina, hosts, data):
    box = hosts.add("box")
    model, image = data / "squeezenet/model_fp16.onnx", data / "images/rocket.jpg"
    first = outputs(lamina, model, image, "cpu@box")[0]
    kept = pieces(box)
    shutil.copy(model, "renamed.onnx")
    outputs(lamina, "renamed.onnx", image, "cpu=1-30", "cpu@box")
    assert pieces(box) == kept
    largest = max((box.cache / "received").iterdir(), key=lambda file: file.stat().st_size)
    largest.write_bytes(bytes(largest.stat().st_size))
    np.testing.assert_allclose(outputs(lamina, model, image, "cpu@box")[0], first, rtol=1e-3, atol=1e-6)
    assert [name for name, inode in pieces(box).items() if inode != kept[name]] == [largest.name]


def two_negations(lamina):
    port = [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 4, 300]) for name in "xy"]
    nodes = [onnx.helper.make_node("Neg", ["x"], ["cut"]), onnx.helper.make_node("Neg", ["cut"], ["y"])]
    graph = onnx.helper.make_graph(nodes, "test", port[:1], port[1:])
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 13)]), "two.onnx")
    values = np.random.default_rng(1).normal(size=(1, 4, 300)).astype(np.float32)

    def cross(form, values=values):
        np.save("x.npy", values)
        return outputs(lamina, "two.onnx", "x.npy", "ref=1", f"ref@box/link:{form}=2")[0]

    return values, cross


def test_a_cut_sends_fewer_bits_only_when_told_and_when_they_hold_its_numbers(lamina, hosts):
    hosts.add("box")
    values, cross = two_negations(lamina)
    assert np.array_equal(cross("exact"), values)
    assert np.array_equal(cross("fp16"), values.astype(np.float16))
    assert 0 < np.abs(cross("int8") - values).max() <= np.ptp(values) / 510
    values[0, 0, :2] = 1e6, -np.inf
    assert np.array_equal(cross("fp16", values), values) and np.array_equal(cross("int8", values), values)


def test_replicas_other_back_ends_and_verify(lamina, hosts):
    hosts.add("box")
    here = outputs(lamina, LENET, FASHION / "images", "ref")[0]
    for rules in (["cpu:0", "cpu:1@box"], ["cpu=1-2", "ort@box=3-8", "ref@box=9-"]):
        np.testing.assert_allclose(outputs(lamina, LENET, FASHION / "images", *rules)[0], here, rtol=1e-3, atol=1e-4)
    verify = ("net", "verify", LENET, FASHION / "images", "--place", "cpu=1-3", "--place")
    assert lamina.call(*verify, "cpu@box").returncode == 0
    assert lamina.call(*verify, "cpu@box/link:int8").returncode == 0
    strict = json.loads(lamina.call(*verify, "cpu@box/link:int8", "--tolerance", 1e-4).stdout)
    logits = strict["layers"][-2]  # A sure softmax hides the loss.
    assert strict["first_departure"] == 4 and logits["relative_error"] > 1e-5


def test_the_lab_runs_a_hosts_kernels(lamina, hosts):
    hosts.add("box")
    report = json.dumps(
        lamina.report("bench", "kernels", "--dense", "4,64,64", "--no-ceilings", "--devices", "cpu@box")
    )
    assert '"cpu@box"' in report and '"cpu"' not in report


def test_the_link_is_measured_and_another_can_be_planned_for(lamina, hosts, namespaces, data):
    hosts.add("box", mbit_s=40, delay_ms=20)
    model = (data / "squeezenet/model_fp16.onnx", data / "images/rocket.jpg")
    profile = lamina.report("net", "profile", *model, "--devices", "ref,cpu:1@box", "--out", "profile.json")
    # Limits that the shaping sets, however busy this machine is.
    link = profile["devices"][1]["link"]
    assert link["round_trip_ms"] >= 20 and 4 < link["up_mbit_s"] < 60 and 4 < link["down_mbit_s"] < 60
    assert 0 < profile["image_bytes"] - model[1].stat().st_size < 300

    whole = lamina.report("net", "tune", *model, "--devices", "cpu:1@box")
    assert [link["bytes"] for link in whole["measured"]["links"]] == [
        profile["image_bytes"],
        pytest.approx(4000, abs=9),
    ]

    def tuned(link):
        return lamina.report("net", "tune", model[0], "--profile", "profile.json", "--link", link, "--out", "plan.toml")

    assert tuned("box=1 kbit/s, 30 ms")["placement"] == ["ref"]
    fast, far = tuned("1 Gbit/s, 1 ms"), tuned("1000 Mbps 11ms")
    assert fast["placement"] == ["cpu:1@box"] and far["predicted_ms"] - fast["predicted_ms"] == pytest.approx(10)
    assert tomllib.loads(Path("plan.toml").read_text())["links"] == ["1000 Mbit/s, 11 ms"]
    assert "none of the devices is on other" in lamina.error(
        "net", "tune", model[0], "--profile", "profile.json", "--link", "other=1 Gbit/s, 1 ms"
    )
