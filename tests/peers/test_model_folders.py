"""Models as they come: their folders, processors, open sizes and further inputs."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import timm
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

OPEN = ["n", 3, "h", "w"]
VIT = {"image_processor_type": "ViTImageProcessor", "size": {"height": 12, "width": 16}}
Node = helper.make_node


def save(nodes=None, inputs=None, constants=None, outputs="y", metadata=None, file="m/model.onnx", **settings):
    """By default, a model that gives what it gets. Each further argument is a JSON file beside it."""
    ports = [
        helper.make_tensor_value_info(name, *(port if isinstance(port, tuple) else (TensorProto.FLOAT, port)))
        for name, port in (inputs or {"x": OPEN}).items()
    ]
    results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
    weights = [numpy_helper.from_array(value, name) for name, value in (constants or {}).items()]
    graph = helper.make_graph(nodes or [Node("Identity", ["x"], ["y"])], "test", ports, results, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)])
    helper.set_model_props(model, metadata or {})
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    onnx.save(model, file)
    for name, content in settings.items():
        Path(f"m/{name}.json").write_text(json.dumps(content))


def photo(width=333, height=251, file="a.png"):
    image = Image.fromarray(np.random.RandomState(0).randint(0, 256, (height, width, 3), dtype="u1"))
    Path(file).parent.mkdir(exist_ok=True)
    image.save(file)
    return image


def probes(tensor):
    _, _, height, width = tensor.shape
    places = ((0, 0, 0), (1, 0.3, 0.6), (2, 0.6, 0.2), (0, 0.5, 0.9), (2, 0.99, 0.99))
    return [tensor[0, channel, int(height * y), int(width * x)] for channel, y, x in places]


def shape_for(lamina, width, height, *flags):
    photo(width, height)
    return lamina.report("net", "info", "m", "a.png", *flags)["input_shapes"][0][2:]


# The size and `probes` of what the classes of transformers 4.57.6 make of `photo()`, given a file with just these keys.
PROCESSORS = [
    ("ViTImageProcessor", {}, (224, 224), [0.21, -0.11, -0.04, -0.25, 0.29]),
    ("SiglipImageProcessor", {}, (224, 224), [0.2, -0.15, 0.03, -0.37, 0.35]),
    ("PvtImageProcessor", {}, (224, 224), [0.52, -0.06, 0.32, -0.49, 1.07]),
    ("SegformerImageProcessor", {}, (512, 512), [0.83, 0.28, 1.04, -0.66, 0.72]),
    ("BlipImageProcessor", {}, (384, 384), [0.75, 0.11, 1.12, -0.71, 0.92]),
    ("FlavaImageProcessor", {}, (224, 224), [0.44, -0.13, 0.38, -0.62, 0.97]),
    ("CLIPImageProcessor", {}, (224, 224), [-1.72, -0.4, 0.18, 0.05, -0.5]),
    ("BitImageProcessor", {}, (224, 224), [-1.72, -0.4, 0.18, 0.05, -0.5]),
    ("DeiTImageProcessor", {}, (224, 224), [-0.14, 0.37, -0.02, -0.17, 0.15]),
    ("BeitImageProcessor", {}, (224, 224), [-0.14, 0.37, -0.02, -0.17, 0.15]),
    ("MobileNetV1ImageProcessor", {}, (224, 224), [0.27, 0.46, -0.78, -0.0, -0.65]),
    ("MobileNetV2ImageProcessor", {}, (224, 224), [0.27, 0.46, -0.78, -0.0, -0.65]),
    ("MobileViTImageProcessor", {}, (256, 256), [0.0, 0.62, 0.42, 0.49, 0.0]),
    ("ConvNextImageProcessor", {}, (384, 384), [0.35, -0.07, 0.28, -0.29, 0.33]),
    ("TextNetImageProcessor", {}, (640, 864), [0.83, 0.01, 1.25, -0.41, 0.74]),
    ("PoolFormerImageProcessor", {}, (224, 224), [0.37, 1.17, -0.9, -0.13, 1.19]),
    ("LevitImageProcessor", {}, (224, 224), [0.95, 1.55, -1.51, 0.25, -1.26]),
    ("EfficientNetImageProcessor", {}, (346, 346), [0.7, -0.37, 1.07, -0.56, -0.15]),
    ("DPTImageProcessor", {}, (384, 384), [0.36, -0.03, 0.44, -0.42, 0.33]),
    ("GLPNImageProcessor", {}, (224, 320), [0.66, 0.51, 0.46, 0.43, 0.62]),
    ("DetrImageProcessor", {}, (800, 1061), [0.83, 0.03, 0.97, -0.51, 0.71]),
    ("YolosImageProcessor", {}, (800, 1056), [0.83, 0.03, 0.97, -0.25, 0.67]),
    ("RTDetrImageProcessor", {}, (640, 640), [0.67, 0.49, 0.56, 0.5, 0.53]),
    ("Mask2FormerImageProcessor", {}, (800, 1088), [0.83, -0.0, 1.19, -0.17, 0.84]),
    ("SamImageProcessor", {}, (1024, 1024), [0.83, -0.62, -0.97, -0.49, 0.0]),
    ("BeitImageProcessorFast", {}, (224, 224), [0.2, -0.15, 0.03, -0.37, 0.35]),
    ("ConvNextImageProcessorFast", {"size": 224}, (224, 224), [0.44, -0.12, -0.9, -0.28, -0.46]),
    (
        "ViTImageProcessor",
        {"size": 96, "do_center_crop": True, "crop_size": 32, "resample": 1},
        (96, 96),
        [0.2, 0.15, -0.03, 0.01, -0.07],
    ),
    ("ConvNextImageProcessor", {"size": 224}, (224, 224), [0.27, 0.46, -0.78, -0.0, -0.65]),
    (
        "DeiTImageProcessor",
        {"size": {"height": 101, "width": 118}, "crop_size": {"height": 90, "width": 107}},
        (90, 107),
        [0.18, 0.36, -0.01, -0.01, -0.03],
    ),
    (
        "CLIPImageProcessor",
        {"size": 111, "crop_size": {"height": 100, "width": 93}},
        (100, 93),
        [0.06, -0.24, -0.09, 0.47, 0.31],
    ),
    (
        "PoolFormerImageProcessor",
        {"size": {"height": 95, "width": 113}, "crop_size": {"height": 95, "width": 113}},
        (95, 113),
        [0.18, 0.89, 0.32, 0.06, 0.46],
    ),
    (
        "EfficientNetImageProcessor",
        {"rescale_offset": True, "image_std": [0.5, 0.4, 0.3], "do_center_crop": True},
        (289, 289),
        [-2.64, -3.35, -7.73, -5.8, -16.19],
    ),
    (
        "DPTImageProcessor",
        {"size": 126, "keep_aspect_ratio": True, "ensure_multiple_of": 14},
        (126, 168),
        [0.13, 0.29, -0.11, 0.09, 0.27],
    ),
    (
        "DPTImageProcessor",
        {"do_resize": False, "do_pad": True, "size_divisor": 32},
        (256, 352),
        [0.0, 0.9, 0.83, -0.37, 0.0],
    ),
    (
        "DetrImageProcessor",
        {"size": 120, "max_size": 133, "pad_size": {"height": 140, "width": 140}},
        (140, 140),
        [0.37, 0.82, 1.05, 0.91, 0.0],
    ),
    (
        "RTDetrImageProcessor",
        {"size": {"max_height": 96, "max_width": 128}, "do_pad": True, "pad_size": {"height": 96, "width": 128}},
        (96, 128),
        [0.56, 0.53, 0.44, 0.43, 0.48],
    ),
    ("DetrFeatureExtractor", {"size": 120, "max_size": 133}, (100, 133), [0.37, 0.08, -0.29, -0.01, 0.1]),
]


@pytest.mark.parametrize(("name", "settings", "size", "values"), PROCESSORS)
def test_processor_matches_transformers(lamina, name, settings, size, values):
    key = "feature_extractor_type" if "Feature" in name else "image_processor_type"
    save(preprocessor_config={key: name, **settings})
    photo()
    tensor = lamina.output("m", "a.png")
    assert tensor.shape == (1, 3, *size)
    assert_allclose(probes(tensor), values, atol=0.005 + np.ptp(tensor) / 150)


@pytest.mark.parametrize("mode", ["center", "squash"])
def test_timm_settings_match_timm(lamina, mode):
    settings = {"input_size": [3, 64, 64], "mean": [0.4] * 3, "std": [0.5] * 3, "crop_pct": 0.9, "crop_mode": mode}
    settings["interpolation"] = "bicubic"
    save(config={"architecture": "any", "pretrained_cfg": settings})
    expected = timm.data.create_transform(**settings)(photo())
    assert_allclose(lamina.output("m", "a.png")[0], expected, atol=0.02)


ULTRALYTICS = {"stride": "32", "imgsz": "[160, 192]", "names": "{0: 'cat', 1: 'dog'}", "task": "detect"}


@pytest.mark.parametrize(
    ("shape", "more", "size", "levels"),
    # From LetterBox of Ultralytics 8.4, on `photo(333, 151)`.
    [
        (OPEN, {}, (96, 192), [114, 188, 109, 99, 114]),
        ([1, 3, 160, 192], {}, (160, 192), [114, 152, 180, 99, 114]),
        (OPEN, {"head": "RTDETRDecoder"}, (160, 192), [160, 101, 135, 140, 206]),
    ],
)
def test_ultralytics_export(lamina, shape, more, size, levels):
    save(inputs={"x": shape}, metadata={**ULTRALYTICS, **more})
    photo(333, 151)
    tensor = lamina.output("m", "a.png")
    assert tensor.shape == (1, 3, *size)
    assert_allclose(np.array(probes(tensor)) * 255, levels, atol=1e-3)
    assert lamina.report("net", "info", "m")["labels"] == ["cat", "dog"]


def test_folder_with_its_model_below_has_names_for_a_segmenter(lamina):
    save(file="m/onnx/model.onnx", preprocessor_config=VIT, config={"id2label": {"2": "sky", "0": "road"}})
    save(file="m/onnx/model_fp16.onnx")
    info = lamina.report("net", "info", "m")
    assert (info["labels"], info["input_shapes"]) == (["road", "", "sky"], [[1, 3, 12, 16]])
    Path("m/onnx/model.onnx").rename("m/onnx/other.onnx")
    assert "several ONNX files" in lamina.error("net", "info", "m")
    assert "no ONNX file" in lamina.error("net", "info", ".")


def test_what_is_not_known_is_said(lamina):
    photo()
    convolution = ([Node("Conv", ["x", "w"], ["y"])], None, {"w": np.ones((1, 3, 1, 1), "f")})
    save(*convolution)
    assert "see --preset" in lamina.call("net", "run", "m", "a.png").stderr
    assert not lamina.call("net", "run", "m", "a.png", "--preset", "raw").stderr
    save(*convolution, preprocessor_config={"image_processor_type": "NovelImageProcessor", "size": 8})
    assert "NovelImageProcessor is unknown" in lamina.call("net", "run", "m", "a.png").stderr
    save(*convolution, preprocessor_config={"size": 8}, config={"model_type": "swin"})
    assert not lamina.call("net", "run", "m", "a.png").stderr
    for bad in ({**VIT, "size": {"height": -1, "width": "x"}}, {**VIT, "image_std": 0}, [1]):
        save(*convolution, preprocessor_config=bad)
        assert "preprocessor_config.json is not used" in lamina.call("net", "run", "m", "a.png").stderr


def test_size_from_flags_and_plans(lamina):
    save(preprocessor_config={"image_processor_type": "DetrImageProcessor", "size": 40, "max_size": 60})
    assert shape_for(lamina, 100, 80) == [40, 50]
    assert shape_for(lamina, 100, 80, "--size", "20x10") == [10, 20]
    assert shape_for(lamina, 100, 80, "--size", "?x8") == [8, 10]
    assert lamina.report("bench", "net", "m", "--size", "20x10", "--runs", 1)["input_shapes"] == [[1, 3, 10, 20]]
    for flags in ([], ["--size", "20x20", "--fit", "pad", "--pad-value", "mean"]):
        direct = lamina.output("m", "a.png", *flags, "--save-plan", "plan.toml")
        assert_array_equal(lamina.output("plan.toml", "a.png"), direct)
    assert not direct[0, :, :2].any() and direct[0, :, 2].all()
    for bad in ("0x5", "x", "5x5x5", "1e3", "99999999999"):
        assert "as size" in lamina.error("net", "info", "m", "--size", bad)
    save(inputs={"x": [1, 3, 8, 8]})
    assert "fixes its size at 8x8" in lamina.error("net", "run", "m", "a.png", "--size", "9x9")


def test_plan_from_before_sizes_keeps_its_meaning(lamina):
    save(preprocessor_config=VIT)
    image = photo(30, 20)
    Path("old.toml").write_text(
        'format = 1\nmodel = "m/model.onnx"\n[preprocessing]\nscale = 1\nmean = 0\nstd = 1\nbgr = false\nfit = "crop"\n'
        'crop_fraction = 1\ninterpolation = "bilinear"\nchannels = "detect"\n'
    )
    assert_array_equal(lamina.output("old.toml", "a.png")[0], np.array(image).transpose(2, 0, 1))


def save_u_net(stride):
    nodes = [
        Node("MaxPool", ["x"], ["small"], kernel_shape=[stride] * 2, strides=[stride] * 2),
        Node("Resize", ["small", "", "scales"], ["large"]),
        Node("Concat", ["x", "large"], ["y"], axis=1),
    ]
    save(nodes, constants={"scales": np.array([1, 1, stride, stride], "f")})


@pytest.mark.parametrize(
    ("stride", "image", "size"), [(32, (100, 60), [64, 96]), (32, (64, 96), [96, 64]), (14, (3, 50), [56, 14])]
)
def test_size_goes_to_the_nearest_multiple(lamina, stride, image, size):
    save_u_net(stride)
    assert shape_for(lamina, *image) == size
    assert list(lamina.output("m", "a.png").shape[2:]) == size


def test_size_that_the_weights_fix_is_found(lamina):
    save([Node("Add", ["x", "k"], ["y"])], constants={"k": np.ones((1, 3, 48, 1), "f")})
    assert shape_for(lamina, 200, 24) == [48, 400]
    np.save("x.npy", np.zeros((1, 3, 48, 320), "f"))
    assert lamina.report("net", "info", "m", "x.npy")["input_shapes"] == [[1, 3, 48, 320]]
    assert "it can take 100x48" in lamina.error("net", "run", "m", "a.png", "--size", "200x96")

    nodes = [Node("Flatten", ["x"], ["f"]), Node("MatMul", ["f", "w"], ["y"])]
    save(nodes, constants={"w": np.ones((3 * 28 * 28, 2), "f")})
    assert shape_for(lamina, 200, 24) == [28, 28]
    assert lamina.report("net", "info", "m")["macs"] == 3 * 28 * 28 * 2


def test_photos_of_many_sizes_keep_their_order_round_an_odd_one(lamina):
    # No size near the odd one's is allowed, since its result would be past the limit of elements.
    nodes = [
        Node("ReduceMax", ["x"], ["row"], axes=[1, 2]),
        Node("Transpose", ["row"], ["column"], perm=[0, 1, 3, 2]),
        Node("Add", ["row", "column"], ["square"]),
        Node("GlobalMaxPool", ["square"], ["y"]),
    ]
    save(nodes)
    sizes = [(60000, 1), (8, 6), (6, 8), (8, 6), (60000, 1), (6, 8), (5, 5), *[(8, 6)] * 40]
    Path("photos").mkdir()
    for index, size in enumerate(sizes):
        Image.new("RGB", size, (index, 0, 0)).save(f"photos/{index}.png")
    results = lamina.report("net", "run", "m", "photos", "--place", "cpu", "--out", "out")["results"]
    ran = [index for index, result in enumerate(results) if not result["error"]]
    assert ran == [1, 2, 3, *range(5, len(sizes))]
    assert_array_equal(np.load("out/output_0.npy").ravel(), 2 * np.array(ran))
    misplaced = lamina.error("net", "run", "m", "photos/1.png", "photos/2.png", "--place", "cpu:99")
    assert "cpu:99" in misplaced and "Skipped" not in misplaced


def test_image_with_other_inputs(lamina):
    inputs = {
        "scale_factor": ["n", 2],
        "x": OPEN,
        "pixel_mask": (TensorProto.INT64, ["n", "h", "w"]),
        "orig_target_sizes": (TensorProto.INT64, ["n", 2]),
        "gain": [1],
    }
    nodes = [Node("Mul", ["x", "gain"], ["y"]), Node("Identity", ["scale_factor"], ["s"])]
    nodes += [Node("Cast", [name], [out], to=1) for name, out in (("pixel_mask", "m"), ("orig_target_sizes", "o"))]
    save(nodes, inputs, outputs="ysmo")
    Image.new("RGB", (40, 20), "white").save("a.png")
    assert "--input gain=FILE.npy" in lamina.error("net", "run", "m", "a.png")
    np.save("gain.npy", np.array([2], "f"))
    flags = ["--size", "8x8", "--fit", "pad", "--input", "gain=gain.npy"]
    lamina.output("m", "a.png", *flags, "--save-plan", "plan.toml")
    mask = np.zeros((1, 8, 8))
    mask[:, 2:6] = 1
    assert_array_equal(lamina.output("plan.toml", "a.png")[:, 0], 510 * mask)
    assert_allclose(np.load("out/output_1.npy"), [[0.2, 0.2]])
    assert_array_equal(np.load("out/output_2.npy"), mask)
    assert_array_equal(np.load("out/output_3.npy"), [[40, 20]])

    assert 'no input "gian"' in lamina.error("net", "run", "m", "a.png", "--input", "gian=gain.npy")
    assert "gain.npy is 1" in lamina.error("net", "run", "plan.toml", "a.png", "--input", "scale_factor=gain.npy")
    assert "NAME=FILE" in lamina.error("net", "run", "m", "a.png", "--input", "gain.npy")


def test_named_input_goes_with_each_tensor(lamina):
    save([Node("Sub", ["a", "b"], ["y"])], {"a": [1, 2], "b": [1, 2]})
    for name, value in (("a", 10), ("1", 1), ("2", 2), ("3", 3)):
        np.save(f"{name}.npy", np.full((1, 2), value, "f"))
    assert_array_equal(lamina.output("m", "1.npy", "2.npy", "3.npy", "--input", "a=a.npy")[:, 0], [9, 8, 7])
