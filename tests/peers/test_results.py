"""What `net run` makes of a model's outputs. check_results.py holds the same decoders to their makers' own code."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from onnx import helper, numpy_helper
from PIL import Image
from replayed import grey, pixels_of, replay, rows_of
from torchvision.ops import batched_nms, box_convert

CELLS = 84  # Of a YOLO, for 64 × 64 pixels.
# An image of 128 × 64 is halved, and padded with 16 rows above.
PADDED = ["--fit", "pad"]


@pytest.fixture
def run(lamina):
    def report(model, *flags, image=None):
        return lamina.report("net", "run", model, image or grey(128, 64), "--place", "ref", *flags)

    return report


def random(*shape):
    return np.random.default_rng(shape).random(shape, "f")


def crowd(count, values):
    """Rows of overlapping boxes, as centres and sizes, and then numbers from 0 to 1."""
    return np.hstack([20 + 24 * random(count, 2), 20 + 8 * random(count, 3)[:, 1:], random(count, values)])


def suppressed(table, scores, least, overlap):
    """The rows that torchvision keeps, and their boxes in the image."""
    corners = box_convert(torch.tensor(table[:, :4]), "cxcywh", "xyxy")
    best, classes = torch.tensor(scores).max(1)
    kept = batched_nms(corners, best, classes, overlap)
    kept = kept[best[kept] > least]
    assert 3 < len(kept) < (best > least).sum()
    in_image = np.clip((corners[kept].numpy() - [0, 16, 0, 16]) * 2, 0, [128, 64, 128, 64])
    return kept.numpy(), np.column_stack([in_image, best[kept], classes[kept]])


def assert_boxes(report, expected, task="boxes"):
    assert report["task"] == task
    assert report["results"][0]["top"] == []
    np.testing.assert_allclose(rows_of(report["results"][0]["boxes"]), expected, atol=1e-4)


def test_yolo_v8_is_suppressed_within_each_class(run):
    table = crowd(CELLS, 3)
    model = replay({"y": table.T[None]}, names={0: "cat", 1: "dog", 2: "eel"})
    report = run(model, *PADDED)
    assert_boxes(report, suppressed(table, table[:, 4:], 0.25, 0.7)[1])
    assert (report["min_score"], report["max_overlap"]) == (0.25, 0.7)
    assert all(box["label"] == ["cat", "dog", "eel"][box["class"]] for box in report["results"][0]["boxes"])

    limits = ["--min-score", 0.6, "--max-overlap", 0.3, "--max-boxes", 4]
    expected = suppressed(table, table[:, 4:], 0.6, 0.3)[1][:4]
    assert_boxes(run(model, *PADDED, *limits, "--task", "boxes", "--save-plan", "plan.toml"), expected)
    assert '[results]\ntask = "boxes"\nmin_score = 0.6\n' in Path("plan.toml").read_text()
    assert_boxes(run("plan.toml"), expected)


@pytest.mark.parametrize("classes", [1, 3])
def test_yolo_v5_weighs_classes_by_objectness(run, classes):
    table = crowd(3 * CELLS, 1 + classes)
    expected = suppressed(table, table[:, 5:] * table[:, 4:5], 0.25, 0.45)[1]
    assert_boxes(run(replay({"y": table[None]}), *PADDED), expected)


@pytest.mark.parametrize("metadata", [{}, {"task": "detect"}])
def test_boxes_that_the_model_has_chosen_are_not_suppressed(lamina, run, metadata):
    table = np.zeros((1, 300, 6), "f")
    table[0, :3] = [[8, 20, 24, 30, 0.9, 2], [8, 20, 24, 31, 0.8, 2], [0, 0, 9, 9, 0.2, 1]]
    model = replay({"y": table}, **metadata)
    assert_boxes(run(model, *PADDED), [[16, 8, 48, 28, 0.9, 2], [16, 8, 48, 30, 0.8, 2]])
    assert "--max-overlap has no effect" in lamina.call("net", "run", model, "image.png", "--max-overlap", 0.5).stderr


@pytest.mark.parametrize("scores", [[0.9, 2], [0.1, 0.2, 0.9]], ids=["chosen", "per class"])
@pytest.mark.parametrize("metadata", [{}, {"task": "detect", "description": "Ultralytics rtdetr-l model"}])
def test_ultralytics_rt_detr_gives_fractions(run, scores, metadata):
    table = np.zeros((1, 300, 4 + len(scores)), "f")
    table[0, 5:7] = [0.5, 0.25, 0.25, 0.5, *scores]
    assert_boxes(run(replay({"output0": table}, **metadata), "--fit", "stretch"), 2 * [[48, 0, 80, 32, 0.9, 2]])


@pytest.mark.parametrize(
    ("model_type", "queries", "sigmoid"),
    [("detr", 300, False), ("rt_detr", 100, True), ("conditional_detr", 300, True), ("", 100, False), ("", 300, True)],
)
def test_detr_family(run, model_type, queries, sigmoid):
    logits, boxes = 10 * random(1, queries, 5) - 8, random(1, queries, 4)
    if model_type:
        Path("config.json").write_text(json.dumps({"model_type": model_type}))
    scores = (torch.tensor(logits[0]).sigmoid() if sigmoid else torch.tensor(logits[0]).softmax(1)[:, :-1]).numpy()
    rows, classes = np.nonzero(scores > 0.5)
    corners = box_convert(torch.tensor(boxes[0, rows]), "cxcywh", "xyxy").numpy() * [128, 64, 128, 64]
    expected = np.column_stack([corners, scores[rows, classes], classes])
    report = run(replay({"logits": logits, "pred_boxes": boxes}), "--fit", "stretch")
    assert_boxes(report, expected[np.argsort(-expected[:, 4])][: 100 if model_type == "conditional_detr" else queries])


def test_torchvision_lists_are_known_by_their_types(run):
    boxes = np.array([[8, 20, 24, 30], [0, 16, 64, 48], [1, 1, 2, 2]], "f")
    model = replay({"a": boxes, "b": np.array([4, 1, 2]), "c": np.array([0.9, 0.6, 0.4], "f")})
    assert_boxes(run(model, *PADDED), [[16, 8, 48, 28, 0.9, 4], [0, 0, 128, 64, 0.6, 1]])


@pytest.mark.parametrize("named", [True, False])
def test_tensorflow_lists_have_y_first_and_a_count(run, named):
    arrays = [[[0.9, 0.8]], [[[0.25, 0.5, 0.75, 1], [0, 0, 1, 1]]], [1], [[2, 1]]]
    names = ["detection_scores", "detection_boxes", "num_detections", "detection_classes"] if named else "abcd"
    model = replay({name: np.array(values, "f") for name, values in zip(names, arrays, strict=True)}, (1, 64, 64, 3))
    Path("map.pbtxt").write_text('item { id: 1 name: "cat" }\nitem { id: 2 name: "dog" }\n')
    report = run(model, "--fit", "stretch", "--labels", "map.pbtxt")
    assert_boxes(report, [[64, 16, 128, 48, 0.9, 2]])
    assert report["results"][0]["boxes"][0]["label"] == ("dog" if named else "")


@pytest.mark.parametrize(
    ("side", "expected"),
    [("orig_target_sizes", [32, 0, 64, 48]), ("scale_factor", [32, 16, 64, 40])],
)
def test_a_model_that_is_told_the_size_converts_its_boxes(run, side, expected):
    lists = {"labels": np.array([[2]]), "boxes": np.array([[[32, 16, 64, 40]]], "f"), "scores": np.ones((1, 1), "f")}
    model = onnx.load(replay(lists))
    model.graph.input.append(helper.make_tensor_value_info(side, 1, [1, 2]))
    onnx.save(model, "model.onnx")
    assert_boxes(run("model.onnx", *PADDED), [[*expected, 1, 2]])


def joined(table, extents):
    """Without metadata, and ending as Ultralytics's graphs do."""
    pieces = np.split(table.T[None], np.cumsum(extents)[:-1], 1)
    model = onnx.load(replay({f"piece{index}": piece for index, piece in enumerate(pieces)}))
    model.graph.node.append(helper.make_node("Concat", [port.name for port in model.graph.output], ["y"], axis=1))
    del model.graph.output[:]
    model.graph.output.append(helper.make_tensor_value_info("y", 1, None))
    onnx.save(model, "model.onnx")
    return "model.onnx"


@pytest.mark.parametrize("stated", [True, False])
def test_keypoints_are_not_taken_for_classes(run, stated):
    table = crowd(CELLS, 7)
    table[:, 5:] = table[:, 5:] * [64, 32, 1, 64, 32, 1] + [0, 16, 0, 0, 16, 0]
    model = replay({"y": table.T[None]}, task="pose", kpt_shape=[2, 3]) if stated else joined(table, [4, 1, 6])
    kept, expected = suppressed(table, table[:, 4:5], 0.25, 0.7)
    report = run(model, *PADDED)
    assert_boxes(report, expected)
    points = [[list(point.values()) for point in box["keypoints"]] for box in report["results"][0]["boxes"]]
    np.testing.assert_allclose(points, (table[kept, 5:].reshape(-1, 2, 3) - [0, 16, 0]) * [2, 2, 1], atol=1e-4)
    assert run(replay({"y": table.T[None]}))["task"] == "raw"


@pytest.mark.parametrize("stated", [True, False])
def test_oriented_boxes_overlap_as_they_are_turned(run, stated):
    table = np.zeros((CELLS, 6), "f")
    table[:3] = [[32, 32, 30, 4, 0.9, np.pi / 2], [32, 32, 30, 4, 0.8, 0], [32, 32, 30, 4, 0.7, 0.02]]
    report = run(replay({"y": table.T[None]}, task="obb") if stated else joined(table, [4, 1, 1]), *PADDED)
    assert_boxes(report, [[60, 2, 68, 62, 0.9, 0], [34, 28, 94, 36, 0.8, 0]])
    corners = [[corner["x"], corner["y"]] for corner in report["results"][0]["boxes"][0]["corners"]]
    np.testing.assert_allclose(corners, [[60, 62], [68, 62], [68, 2], [60, 2]], atol=1e-4)


def enlarged(planes, size):
    return torch.nn.functional.interpolate(torch.tensor(planes)[None], size, mode="bilinear")[0].numpy()


def test_prototypes_give_each_box_its_mask(run):
    table, prototypes = crowd(CELLS, 6), random(4, 16, 16) - 0.5
    model = replay({"output0": table.T[None], "output1": prototypes[None]})
    kept, expected = suppressed(table, table[:, 4:6], 0.25, 0.7)
    report = run(model, *PADDED, "--out", "out", "--save", "maps")
    assert_boxes(report, expected, "masks")
    masks = enlarged(np.tensordot(table[kept, 6:], prototypes, 1), (128, 128))[:, 32:96] > 0
    y, x = np.mgrid[:64, :128]
    for box, mask, (left, top, right, bottom, *_) in zip(report["results"][0]["boxes"], masks, expected, strict=True):
        mask &= (x >= left) & (x < right) & (y >= top) & (y < bottom)
        assert np.array_equal(pixels_of(box["mask"]), mask)
        assert box["mask"]["area"] == mask.sum()
    assert np.array_equal(Image.open("out/maps/image.png"), np.where(masks.any(0), masks.argmax(0) + 1, 0))
    assert "mask" not in run(model, "--task", "boxes")["results"][0]["boxes"][0]


@pytest.mark.parametrize("whole", [True, False], ids=["over the input", "within the box"])
def test_mask_rcnn(run, whole):
    mask = np.zeros((1, 1, 64, 64), "f")
    mask[..., 20:30, 8:16] = 1
    lists = {"boxes": np.array([[8, 20, 24, 30]], "f"), "labels": np.array([1]), "scores": np.array([0.9], "f")}
    report = run(replay(lists | {"masks": mask if whole else mask[..., 20:30, 8:24]}), image=grey(64, 64))
    assert report["task"] == "masks"
    # From pycocotools.mask.encode.
    assert report["results"][0]["boxes"][0]["mask"] == {
        "size": [64, 64],
        "counts": "d`0:f10000000000000\\o2",
        "area": 80,
    }


@pytest.mark.parametrize("channels_last", [False, True])
def test_scores_are_enlarged_before_the_best_is_chosen(run, channels_last):
    scores = random(5, 16, 16)
    model = replay({"y": np.moveaxis(scores, 0, 2 * channels_last)[None]})
    report = run(model, *PADDED, "--out", "out", "--save", "maps")
    expected = enlarged(scores, (128, 128)).argmax(0)[32:96]
    assert np.array_equal(Image.open("out/maps/image.png"), expected)
    shares = {share["class"]: share["fraction"] for share in report["results"][0]["shares"]}
    assert shares == dict(enumerate(np.bincount(scores.argmax(0)[4:12].ravel()) / 128))
    regions = json.loads(Path("out/coco_results.json").read_text())
    assert np.array_equal(
        sum(region["category_id"] * pixels_of(region["segmentation"]) for region in regions), expected
    )


@pytest.mark.parametrize(("highest", "unseen"), [(7, 255), (300, 65535)])
def test_class_indices_beyond_a_crop_are_unseen(run, highest, unseen):
    classes = np.zeros((1, 64, 64), int)
    classes[:, :16] = highest
    report = run(replay({"y": classes}), "--fit", "crop", "--out", "out", "--save", "maps")
    assert [list(share.values()) for share in report["results"][0]["shares"]] == [[0, "", 0.75], [highest, "", 0.25]]
    assert np.array_equal(
        Image.open("out/maps/image.png"), np.pad(classes[0], [(0, 0), (32, 32)], constant_values=unseen)
    )


def test_one_plane_is_held_to_the_least_score(run):
    model = replay({"y": np.broadcast_to(np.repeat([-2.0, 1, 1, 3], 16), (1, 1, 64, 64))}, last="Sigmoid")
    for flags, expected in [((), 0.75), (("--min-score", 0.9), 0.25)]:
        shares = run(model, "--fit", "stretch", *flags)["results"][0]["shares"]
        assert {share["label"]: share["fraction"] for share in shares}["foreground"] == expected


@pytest.mark.parametrize(
    ("config", "scale"),
    [
        ({}, [True, None, None]),
        ({"model_type": "depth_anything"}, [True, None, "nearer"]),
        ({"model_type": "depth_anything", "depth_estimation_type": "metric"}, [False, "m", "farther"]),
    ],
)
def test_depth_says_its_scale(run, config, scale):
    Path("config.json").write_text(json.dumps(config))
    depth = random(1, 64, 64)
    report = run(replay({"y": depth}), *PADDED, "--out", "out", "--save", "maps")
    assert report["task"] == "depth"
    assert list(report["results"][0]["depth"].values()) == [depth[0, 16:48].min(), depth[0, 16:48].max(), *scale]
    np.testing.assert_allclose(Image.open("out/maps/image.tif"), enlarged(depth, (128, 128))[0, 32:96], atol=1e-6)


@pytest.mark.parametrize(
    ("shapes", "pooled"),
    [
        ({"last_hidden_state": (1, 17, 8)}, lambda tokens: tokens[0, 0]),
        ({"last_hidden_state": (1, 21, 8)}, lambda tokens: tokens[0, 0]),
        ({"last_hidden_state": (1, 16, 8)}, lambda tokens: tokens[0].mean(0)),
        ({"last_hidden_state": (1, 8, 2, 2)}, lambda planes: planes[0].mean((1, 2))),
        ({"last_hidden_state": (1, 17, 8), "pooler_output": (1, 8)}, lambda _, vector: vector[0]),
    ],
)
def test_embeddings_are_pooled_as_transformers_does(run, shapes, pooled):
    outputs = {name: random(*shape) for name, shape in shapes.items()}
    report = run(replay(outputs))
    assert (report["task"], report["results"][0]["top"]) == ("embedding", [])
    np.testing.assert_allclose(report["results"][0]["embedding"], pooled(*outputs.values()), atol=1e-6)


def test_nearest_images_skip_those_that_failed(lamina):
    weights = numpy_helper.from_array(random(144, 3, 1, 1) - 0.5, "w")
    model = onnx.load(lamina.model([1, 3, 4, 4], "Conv", weights=[weights]))
    model.graph.node[0].output[0] = "features"
    model.graph.node.append(helper.make_node("GlobalAveragePool", ["features"], ["y"]))
    onnx.save(model, "model.onnx")
    Path("photos").mkdir()
    Path("photos/0.png").write_text("no")
    for index, colour in enumerate((255 * random(300, 3)).astype(int)):
        Image.new("RGB", (4, 4), tuple(colour)).save(f"photos/{index + 1}.png")
    results = lamina.report("net", "run", "model.onnx", "photos", "--place", "ref", "--out", "out")["results"][1:]
    vectors = np.load("out/output_embeddings.npy")
    assert np.array_equal(vectors, np.load("out/output_0.npy")[..., 0, 0])
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    for result, cosines in zip(results, units @ units.T - 2 * np.eye(300), strict=True):
        similarities = [other["similarity"] for other in result["nearest"]]
        np.testing.assert_allclose(similarities, np.sort(cosines)[:-6:-1], atol=1e-5)
        np.testing.assert_allclose(
            similarities, cosines[[other["index"] - 1 for other in result["nearest"]]], atol=1e-5
        )
    assert (
        Path("out/nearest.csv").read_text().splitlines()[1].startswith(f"1.png,1,{results[0]['nearest'][0]['input']},")
    )


@pytest.mark.parametrize(
    ("shape", "last"),
    [((25, 1, 37), None), ((1, 8, 97), "Softmax"), ((1, 3, 128, 128), None), ((1, 1, 64, 64), None), ((1, 1), None)],
    ids=["letters", "letters' probabilities", "colour image", "grey image", "number"],
)
def test_other_outputs_show_no_classes(run, shape, last):
    report = run(replay({"y": random(*shape)}, last=last))
    assert report["task"] == "raw"
    assert report["results"][0]["top"] == report["results"][0]["boxes"] == []


def test_the_task_is_set_or_refused(lamina, run):
    assert run(replay({"y": random(1, 3, 64, 64)}), "--task", "masks")["results"][0]["shares"]
    model = replay({"y": random(1, 10)})
    assert [run(model, *flags)["task"] for flags in [(), ("--task", "embedding"), ("--task", "raw")]] == [
        "classes",
        "embedding",
        "raw",
    ]
    for flags, words in [
        (["--task", "boxes"], "boxes does not fit the model's output y (1×10). The tasks that fit are: classes, embed"),
        (["--task", "cats"], 'no task "cats"'),
        (["--min-score", 50], "between 0 and 1"),
        (["--max-boxes", 0], "--max-boxes takes"),
        (["--save", "films"], "--save takes"),
    ]:
        assert words in lamina.error("net", "run", model, "image.png", "--out", "out", *flags)
    assert not Path("out").exists()


def test_classes_that_do_not_exclude_each_other(run):
    Path("config.json").write_text(json.dumps({"problem_type": "multi_label_classification"}))
    top = run(replay({"logits": np.array([[0.0, 3, 2]])}))["results"][0]["top"]
    np.testing.assert_allclose([entry["probability"] for entry in top], [0.952574, 0.880797, 0.5], atol=1e-6)
