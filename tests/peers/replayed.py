"""Models that give the same outputs for any image, so that a test decides what a decoder gets."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image


def replay(outputs, shape=(1, 3, 64, 64), last=None, file="model.onnx", **metadata):
    """`outputs` are arrays by name. The operator `last` ends the first, and changes its values."""
    nodes = [
        helper.make_node("ReduceMax", ["x"], ["top"], keepdims=0),
        helper.make_node("Sub", ["top", "top"], ["zero"]),
    ]
    constants, ports = [], []
    for name, values in outputs.items():
        whole = values.dtype.kind == "i"
        constants.append(numpy_helper.from_array(values.astype("f"), f"{name}_values"))
        nodes.append(helper.make_node("Add", [f"{name}_values", "zero"], [f"{name}_sum"]))
        op, attributes = ("Cast", {"to": 7}) if whole else (last if last and not ports else "Identity", {})
        nodes.append(helper.make_node(op, [f"{name}_sum"], [name], **attributes))
        ports.append(helper.make_tensor_value_info(name, 7 if whole else 1, None))
    graph = helper.make_graph(nodes, "replay", [helper.make_tensor_value_info("x", 1, shape)], ports, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, file)
    return file


def grey(width, height, file="image.png"):
    Image.new("RGB", (width, height), (100, 100, 100)).save(file)
    return file


def rows_of(boxes):
    """Lamina's boxes as rows of left, top, right, bottom, score and class."""
    rows = [[b["x"], b["y"], b["x"] + b["width"], b["y"] + b["height"], b["score"], b["class"]] for b in boxes]
    return np.array(rows).reshape(-1, 6)


def pixels_of(mask):
    """From COCO's compressed run lengths."""
    counts, value, shift = [], 0, 0
    for letter in mask["counts"].encode():
        value |= (letter - 48 & 31) << shift
        shift += 5
        if not letter - 48 & 32:
            value -= (1 << shift) * bool(letter - 48 & 16)
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = shift = 0
    return np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(mask["size"][::-1]).T
