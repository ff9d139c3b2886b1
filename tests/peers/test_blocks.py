"""`net info --blocks` and blocks in `--place`. The names here are spelt as the exporters spell them."""

import numpy as np
import onnx
import pytest
from onnx import helper


class Net:
    """A chain of layers on a 1×2×4×4 tensor. A convolution has 64 MACs and 4 parameters."""

    def __init__(self):
        self.nodes, self.weights, self.last = [], [], "x"

    def add(self, op, name="", *others, output=None, namespace=None, **attributes):
        output = output or f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, [self.last, *others], [output], name, **attributes))
        if namespace:
            self.nodes[-1].metadata_props.add(key="namespace", value=namespace)
        self.last = output
        return output

    def conv(self, name="", weight=None, **more):
        weight = weight or f"onnx::Conv_{len(self.weights)}"
        self.weights.append(onnx.numpy_helper.from_array(np.full((2, 2, 1, 1), 0.25, np.float32), weight))
        return self.add("Conv", name, weight, **more)

    def save(self, lamina):
        x, y = (helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, [1, 2, 4, 4]) for n in ("x", self.last))
        graph = helper.make_graph(self.nodes, "g", [x], [y], self.weights)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), lamina.folder / "net.onnx")
        return "net.onnx"

    def blocks(self, lamina):
        listed = lamina.report("net", "info", self.save(lamina), "--blocks")["blocks"]
        return {block["name"]: block["layers"] for block in listed}


def residual(names, units=((0, 0), (0, 1), (1, 0), (1, 1))):
    """Units of Conv, Relu, Conv, Add, Relu. `names` gives each one's keywords, from its stage, unit, step and op."""
    net = Net()
    for stage, unit in units:
        skip = net.last
        for step, op in enumerate(["Conv", "Relu", "Conv", "Add", "Relu"]):
            given = names(stage, unit, step, op)
            name = given.pop("name", "")
            if op == "Conv":
                net.conv(name, **given)
            else:
                given.pop("weight", None)
                net.add(op, name, *([skip] if op == "Add" else []), **given)
    return net


def legacy(stage, unit, step, op):
    return {"name": f"/layer{stage}/layer{stage}.{unit}/step{step}/{op}"}


def dynamo(stage, unit, step, op):
    modules = f": nets.Net/layer{stage}: torch.nn.Sequential/layer{stage}.{unit}: nets.Unit"
    return {"name": f"node_{op}_{stage}{unit}{step}", "namespace": f"{modules}/op_{step}: aten.op.default"}


def optimised(stage, unit, step, op):
    return legacy(stage, unit, step, op) if op == "Conv" else {"name": f"Fused_token_{stage}{unit}{step}"}


def old_torch(stage, unit, step, op):
    return {"name": f"{op}_{stage}{unit}{step}", "weight": f"layer{stage}.{unit}.conv{step}.weight"}


def keras(stage, unit, step, op):
    return {"name": f"StatefulPartitionedCall/net/conv{stage}_block{unit}_step{step}_conv/{op}"}


def caffe(stage, unit, step, op):
    return {"name": f"{'res' if op == 'Conv' else 'bn'}{stage}_{unit}_branch{step}a"}


def caffe2(stage, unit, step, _):
    return {"weight": f"gpu_0/res{stage}_{unit}_branch{step}a_w_0"}


def paddle(stage, unit, step, op):
    number = 10 * stage + 5 * unit + step
    return {"name": f"p2o.{op}.{number}", "weight": f"conv2d_{number}.w_0", "output": f"conv2d_{number}.tmp_0"}


@pytest.mark.parametrize(
    ("names", "stage", "unit"),
    [
        (legacy, "layer1", "layer1.0"),
        (dynamo, "layer1", "layer1.0"),
        (optimised, "layer1", "layer1.0"),
        (old_torch, "layer1", "layer1.0"),
        (keras, "StatefulPartitionedCall.net.conv1", "StatefulPartitionedCall.net.conv1.block0"),
        (caffe, "res1", "res1.0"),
        (caffe2, "gpu_0.res1", "gpu_0.res1.0"),
    ],
)
def test_each_exporter_gives_the_same_blocks(lamina, names, stage, unit):
    blocks = residual(names).blocks(lamina)
    assert (blocks[stage], blocks[unit]) == ("11-20", "11-15")
    assert list(blocks.values()) == ["1-10", "1-5", "6-10", "11-20", "11-15", "16-20"]


def test_costs_are_sums(lamina):
    model = residual(legacy).save(lamina)
    block = lamina.report("net", "info", model, "--blocks")["blocks"][1]
    assert block == {"name": "layer0.0", "parent": "layer0", "layers": "1-5", "count": 5, "macs": 128, "parameters": 8}


@pytest.mark.parametrize("names", [paddle, lambda *_: {}])
def test_without_names_it_cuts_where_one_tensor_crosses(lamina, names):
    assert residual(names).blocks(lamina) == {}
    blocks = residual(names, [(stage, 0) for stage in range(20)]).blocks(lamina)
    assert blocks == {f"part{n + 1}": f"{5 * n + 1}-{5 * n + 5}" for n in range(20)}


def test_a_graph_with_no_narrow_place_is_still_divided(lamina):
    net = Net()
    skips = [net.conv() for _ in range(60)]
    for skip in reversed(skips):
        net.add("Add", "", skip)
    blocks = lamina.report("net", "info", net.save(lamina), "--blocks")["blocks"]
    top = [block["count"] for block in blocks if not block["parent"]]
    assert len(top) + 120 - sum(top) <= 32


def test_a_module_that_is_called_again_is_a_block_each_time(lamina):
    net = Net()
    for module in ["shared", "other", "shared"]:
        net.conv(f"/{module}/Conv")
        net.add("Relu", f"/{module}/Relu")
    assert net.blocks(lamina) == {"shared@1": "1-2", "other": "3-4", "shared@2": "5-6"}
    assert placed(lamina, "ref=shared") == "1-2,5-6"
    assert placed(lamina, "ref=shared@2") == "5-6"


def test_names_never_read_as_numbers_or_punctuation(lamina):
    net = Net()
    for module in ["4", "a-b c,d=e"]:
        net.conv(f"/{module}/Conv")
        net.add("Relu", f"/{module}/Relu")
    assert net.blocks(lamina) == {"block.4": "1-2", "a_b_c_d_e": "3-4"}
    assert placed(lamina, "ref=4") == "4"


def placed(lamina, rule):
    """The layers that the rule puts on `ref`, as a saved plan has them."""
    np.save(lamina.folder / "x.npy", np.ones((1, 2, 4, 4), np.float32))
    lamina.report("net", "run", "net.onnx", "x.npy", "--place", rule, "--place", "cpu", "--save-plan", "plan.toml")
    return (lamina.folder / "plan.toml").read_text().split("ref=")[1].replace("'", '"').split('"')[0]


def test_place_takes_a_name_or_an_end_that_no_other_has(lamina):
    residual(keras).save(lamina)
    assert placed(lamina, "REF=Conv1.block0,1-2") == "1-2,11-15"
    ambiguous = lamina.error("bench", "net", "net.onnx", "--place", "ref=block0")
    assert "conv0.block0 or " in ambiguous
    assert "--blocks" in lamina.error("bench", "net", "net.onnx", "--place", "ref=lock0")


def test_exported_stages_keep_their_modules(lamina):
    model = residual(dynamo).save(lamina)
    lamina.report("net", "export", model, "--place", "cpu=layer0", "--place", "ref", "--out", "stages")
    last = max((lamina.folder / "stages").glob("*.onnx"))
    blocks = lamina.report("net", "info", last, "--blocks")["blocks"]
    assert [block["name"] for block in blocks] == ["layer1.0", "layer1.1"]
