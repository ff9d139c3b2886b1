"""Holds each decoder to its makers' own code, on the same raw outputs.

It needs torch, torchvision, transformers, ultralytics and pycocotools, which the tests do without, and lamina-cli on
PATH. The networks have random weights.
"""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

os.environ.update(YOLO_OFFLINE="true", YOLO_VERBOSE="false")

import numpy as np
import torch
import torchvision
import transformers
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from replayed import grey, replay, rows_of
from ultralytics import YOLO
from ultralytics.models.rtdetr.predict import RTDETRPredictor
from ultralytics.utils import nms, ops

PHOTO = Path("image.png")
# Its padding is a whole number of a prototype's cells. Otherwise Ultralytics interpolates a mask twice.
WIDTH, HEIGHT = 600, 450
SIDE = 320
SQUARE = (1, 3, SIDE, SIDE)


def run(model, *flags):
    command = ["lamina-cli", "net", "run", model, PHOTO, "--place", "ref", "--json", *map(str, flags)]
    return json.loads(subprocess.check_output(command))["results"][0]


def compare(name, found, expected):
    ours, theirs = rows_of(found["boxes"]), np.asarray(expected)
    assert ours.shape == theirs.shape and len(ours), (name, ours.shape, theirs.shape)
    error = np.abs(ours[:, None] - theirs).max(2).min(0).max()
    print(f"{name}: {len(ours)} boxes, within {error:.1e}")
    assert error < 2e-3


def compare_pixels(name, ours, theirs):
    wrong = np.count_nonzero(ours != theirs) / np.count_nonzero(theirs)
    print(f"{name}: {wrong:.1e} of the pixels differ")
    assert wrong < 1e-4


def masks_of(found):
    return np.stack([coco_mask.decode(box["mask"]) for box in found["boxes"]])


def check_coco(kind):
    truth = COCO("out/coco.json")
    evaluation = COCOeval(truth, truth.loadRes("out/coco_results.json"), kind)
    evaluation.params.maxDets = [1000]
    evaluation.evaluate()
    evaluation.accumulate()
    recall = evaluation.eval["recall"]
    print(f"COCO's {kind}: recall {recall[0][recall[0] >= 0].mean():.3f} against itself")


def check_yolo(design, end2end=False):
    model = YOLO(f"{design}.yaml").model
    head = model.model[-1]
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    image = torch.rand(2, 3, SIDE, SIDE)
    model.train()(image)
    head.export, head.format = True, "onnx"
    if end2end:
        head.end2end = True
    raw = model.eval()(image[:1])
    table, *prototypes = raw if isinstance(raw, tuple) else (raw,)
    task = YOLO(f"{design}.yaml").task
    scores = table[0, :, 4] if end2end else table[0, 4 : 4 + head.nc].amax(0)
    least = float(scores.quantile(0.7))
    kept = nms.non_max_suppression(table.clone(), least, 0.7, nc=head.nc, rotated=task == "obb", end2end=end2end)[0]
    outputs = {f"output{index}": values.numpy() for index, values in enumerate([table, *prototypes])}
    notes = {"task": task} | ({"kpt_shape": list(head.kpt_shape)} if task == "pose" else {})
    found = run(replay(outputs, SQUARE, **notes), "--fit", "pad", "--min-score", least, "--out", "out")
    kept[:, :4] = ops.scale_boxes((SIDE, SIDE), kept[:, :4], (HEIGHT, WIDTH), xywh=task == "obb")
    if task == "obb":
        corners = ops.xywhr2xyxyxyxy(torch.cat([kept[:, :4], kept[:, -1:]], 1))
        ours = [[[corner["x"], corner["y"]] for corner in box["corners"]] for box in found["boxes"]]
        np.testing.assert_allclose(ours, corners, atol=2e-3)
        return print(f"{design}: {len(ours)} oriented boxes, within {np.abs(ours - corners.numpy()).max():.1e}")
    compare(design, found, kept[:, :6])
    if task == "pose":
        points = ops.scale_coords((SIDE, SIDE), kept[:, 6:].view(-1, 17, 3), (HEIGHT, WIDTH))
        ours = [[list(point.values()) for point in box["keypoints"]] for box in found["boxes"]]
        np.testing.assert_allclose(ours, points, atol=2e-3)
    if task == "segment":
        masks = ops.process_mask_native(prototypes[0][0], kept[:, 6:], kept[:, :4], (HEIGHT, WIDTH))
        # Theirs cuts off the padding first, and so has no neighbours for the outer half of the first and last cells.
        compare_pixels(design, masks_of(found)[:, 4:-4], masks.numpy()[:, 4:-4])
        check_coco("segm")
    return None


def check_detrs():
    for kind, queries, processor in [
        ("detr", 100, transformers.DetrImageProcessor),
        ("yolos", 100, transformers.YolosImageProcessor),
        ("rt_detr", 300, transformers.RTDetrImageProcessor),
        ("deformable_detr", 300, transformers.DeformableDetrImageProcessor),
        ("conditional_detr", 300, transformers.ConditionalDetrImageProcessor),
    ]:
        raw = SimpleNamespace(logits=4 * torch.randn(1, queries, 92) - 6, pred_boxes=torch.rand(1, queries, 4))
        theirs = processor().post_process_object_detection(raw, target_sizes=[(HEIGHT, WIDTH)])[0]
        Path("config.json").write_text(json.dumps({"model_type": kind}))
        model = replay({name: values.numpy() for name, values in vars(raw).items()}, SQUARE)
        expected = torch.column_stack([theirs["boxes"], theirs["scores"], theirs["labels"]])
        compare(kind, run(model, "--fit", "stretch", "--out", "out"), expected)
    Path("config.json").unlink()
    check_coco("bbox")

    table = torch.cat([torch.rand(1, 300, 5), torch.randint(80, (1, 300, 1))], 2)
    arguments = SimpleNamespace(conf=0.25, classes=None, max_det=300)
    predictor = SimpleNamespace(args=arguments, batch=[["photo"]], model=SimpleNamespace(names={}))
    theirs = RTDETRPredictor.postprocess(predictor, table.clone(), None, [np.zeros((HEIGHT, WIDTH, 3))])[0]
    model = replay({"output0": table.numpy()}, SQUARE, task="detect", head="RTDETRDecoder")
    compare("Ultralytics's RT-DETR", run(model, "--fit", "stretch"), theirs.boxes.data)


def check_mask_rcnn():
    model = torchvision.models.detection.maskrcnn_resnet50_fpn(
        weights_backbone=None, num_classes=3, min_size=200, box_detections_per_img=12, rpn_post_nms_top_n_test=50
    )
    raw = model.eval()([torch.rand(3, HEIGHT, WIDTH)])[0]
    found = run(replay({name: raw[name].numpy() for name in raw}, (1, 3, HEIGHT, WIDTH)), "--min-score", 0)
    compare("Mask R-CNN", found, torch.column_stack([raw["boxes"], raw["scores"], raw["labels"]]))
    compare_pixels("Mask R-CNN", masks_of(found), (raw["masks"][:, 0] > 0.5).numpy())


def check_maps():
    saving = ["--fit", "stretch", "--out", "out", "--save", "maps"]
    raw = SimpleNamespace(logits=torch.randn(1, 19, SIDE // 4, SIDE // 4))
    theirs = transformers.SegformerImageProcessor().post_process_semantic_segmentation(raw, [(HEIGHT, WIDTH)])[0]
    run(replay({"logits": raw.logits.numpy()}, SQUARE), *saving)
    compare_pixels("SegFormer", np.array(Image.open(f"out/maps/{PHOTO.stem}.png")), theirs.numpy())
    check_coco("segm")

    depth = torch.nn.functional.interpolate(torch.rand(1, 1, 12, 12), (SIDE, SIDE), mode="bicubic")[0]
    raw = SimpleNamespace(predicted_depth=depth)
    theirs = transformers.DPTImageProcessor().post_process_depth_estimation(raw, [(HEIGHT, WIDTH)])[0]
    run(replay({"predicted_depth": depth.numpy()}, SQUARE), *saving)
    error = np.abs(np.array(Image.open(f"out/maps/{PHOTO.stem}.tif")) - theirs["predicted_depth"].numpy()).max()
    print(f"DPT: within {error:.1e} of a range of 1")
    assert error < 0.01  # Theirs is bicubic.


with tempfile.TemporaryDirectory() as folder, torch.no_grad():
    os.chdir(folder)
    grey(WIDTH, HEIGHT)
    torch.manual_seed(0)
    for name in ["yolov8n", "yolo11n-seg", "yolo11n-pose", "yolo11n-obb"]:
        check_yolo(name)
    for name in ["yolov10n", "yolo26n-seg", "yolo26n-pose", "yolo26n-obb"]:
        check_yolo(name, end2end=True)
    check_detrs()
    check_mask_rcnn()
    check_maps()
