"""The files that `net run` writes of boxes and masks, and its runs on a camera."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from replayed import grey, replay

BOX = [16, 24, 48, 56]


def detector(label="cat", index=0):
    table = np.zeros((1, 10, 6), "f")
    table[0, 0] = [*BOX, 0.9, index]
    names = dict(enumerate(["person", *map(str, range(10)), label, *map(str, range(67)), "toothbrush"]))
    return replay({"output0": table}, task="detect", names=names)


def run_on(*inputs):
    return ["net", "run", "model.onnx", *inputs, "--place", "ref", "--fit", "stretch", "--out", "out"]


def written():
    return {str(file.relative_to("out")) for file in Path("out").rglob("[!.]*")}


def probe(file, entries):
    command = ["ffprobe", "-v", "error", "-show_entries", entries, "-of", "json", file]
    return json.loads(subprocess.check_output(command))


def test_boxes_are_drawn_on_the_original_only_if_asked(lamina):
    detector()
    lamina.report(*run_on(grey(640, 320)))
    assert written() == {"results.csv", "output_0.npy", "coco.json", "coco_results.json"}
    lamina.report(*run_on("image.png"), "--save", "annotated")
    assert written() == {"results.csv", "coco.json", "coco_results.json", "annotated", "annotated/image.jpg"}
    changed = np.abs(np.array(Image.open("out/annotated/image.jpg"), int) - 100).max(2) > 40
    assert changed.shape == (320, 640)
    assert changed[122:278, [159, 479]].all() and changed[[119, 279], 162:478].all()
    assert not changed[130:270, 170:470].any() and not changed[:90].any()
    lamina.report("net", "run", "model.onnx", "image.png", "--fit", "crop", "--out", "out", "--save", "annotated")
    assert [round(level / 50) for level in np.array(Image.open("out/annotated/image.jpg"))[20, [80, 320, 560], 0]] == [
        1,
        2,
        1,
    ]
    lamina.report(*run_on("image.png"))
    assert "annotated" not in written()


def test_labels_are_set_in_their_own_letters(lamina):
    tags = []
    for label in ["кот", "ток"]:
        detector(label, 11)
        lamina.report(*run_on(grey(640, 320)), "--save", "annotated")
        tags.append(Path("out/annotated/image.jpg").read_bytes())
    assert tags[0] != tags[1]


def test_coco_keeps_its_own_numbers(lamina):
    detector("stop sign", 11)
    lamina.report(*run_on(grey(128, 64, "000000397133.png"), grey(64, 64, "000000000139.png")))
    data = json.loads(Path("out/coco.json").read_text())
    assert data["images"][0] == {"id": 397133, "file_name": "000000397133.png", "width": 128, "height": 64}
    assert data["annotations"] == json.loads(Path("out/coco_results.json").read_text())
    assert [[one[key] for key in ["image_id", "category_id", "bbox", "score"]] for one in data["annotations"]] == [
        [397133, 13, [32, 24, 64, 32], 0.9],
        [139, 13, [16, 24, 32, 32], 0.9],
    ]
    categories = {category["id"]: category["name"] for category in data["categories"]}
    assert [categories[number] for number in (1, 13, 90)] == ["person", "stop sign", "toothbrush"]


def test_pictures_neither_clash_nor_become_inputs(lamina):
    detector()
    Path("out/deep").mkdir(parents=True)
    for name in ["a.png", "a.jpg", "deep/a.png", "line\nbreak.png", "x" * 250 + ".png"]:
        grey(32, 32, f"out/{name}")
    for _ in range(2):
        assert lamina.report(*run_on("out"), "--save", "annotated")["items"] == 5
        assert {name[:12] for name in os.listdir("out/annotated")} == {
            "a.jpg",
            "a-2.jpg",
            "deep_a.jpg",
            "line_break.j",
            "_xxxxxxxxxxx",
        }


@pytest.mark.parametrize("name", ["annotated/image.jpg", "coco.json"])
def test_a_users_file_is_not_replaced(lamina, name):
    detector()
    Path("out/annotated").mkdir(parents=True)
    Path("out", name).write_text("mine")
    command = [*run_on(grey(32, 32, "first.png"), grey(32, 32)), "--save", "all"]
    assert "which Lamina did not write" in lamina.error(*command)
    assert written() <= {"annotated", name}
    Path("out", name).unlink()
    lamina.report(*command)
    Path("out", name).write_bytes(Path("out", name).read_bytes() + b" ")
    assert "has been changed" in lamina.error(*command)


def test_a_video_keeps_its_rate(lamina):
    replay({"depth": np.ones((1, 64, 64), "f")})
    source = ["-f", "lavfi", "-i", "testsrc=size=65x49:rate=12.5:duration=0.8", "-c:v", "ffv1", "clip.mkv"]
    subprocess.run(["ffmpeg", "-v", "error", *source], check=True)
    lamina.report(*run_on("clip.mkv", "clip.mkv"), "--save", "annotated,maps", "--frames", 8)
    assert written() >= {"annotated/clip.mp4", "annotated/clip-2.mp4", "maps/clip.000007.tif"}
    stream = probe("out/annotated/clip.mp4", "stream=width,height,nb_frames,r_frame_rate")["streams"][0]
    assert stream == {"width": 66, "height": 50, "r_frame_rate": "25/2", "nb_frames": "8"}


@pytest.fixture
def camera(lamina, monkeypatch):
    Path("video0").touch()
    monkeypatch.setenv("LD_PRELOAD", str(Path(shutil.which("lamina-cli")).with_name("mock_camera.so")))
    monkeypatch.setenv("LAMINA_MOCK_CAMERA", str(lamina.folder / "video0"))
    monkeypatch.setenv("ASAN_OPTIONS", os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0")
    return "video0"


def test_a_cameras_frames_keep_their_numbers(lamina, camera):
    frames = lamina.frames(camera, "--frames", 5)
    assert len(frames) == 5
    numbers = np.array([int(name.removeprefix("video0 [")[:-1]) for name in frames])
    greys = np.array([pixels.mean() * 219 / 255 for pixels in frames.values()])
    np.testing.assert_allclose((greys - greys[0] - numbers + 100) % 200, 100, atol=1.5)
    assert "only input" in lamina.error(*run_on(camera, grey(8, 8)))


@pytest.mark.parametrize("unplugged", [False, True], ids=["Ctrl-C", "unplugged"])
def test_a_cameras_results_are_kept(camera, unplugged):
    detector()
    command = ["lamina-cli", *run_on(camera), "--save", "annotated", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while not list(Path("out").glob("annotated/*.partial")):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        Path(camera).unlink() if unplugged else process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    assert ("has stopped" in errors) == unplugged
    items = json.loads(output)["items"]
    assert len(json.loads(Path("out/coco_results.json").read_text())) == items > 0
    assert probe("out/annotated/video0.mp4", "stream=nb_frames")["streams"][0]["nb_frames"] == str(items)
