"""A GPU decodes, resizes and normalises images to the same bits as the processor, and gives the same errors.

Each test runs on a real GPU if there is one, and on a mock that runs the same kernels on the host.
"""

import io
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

PHOTO = Path(__file__).resolve().parents[2] / "docs/images/boxes.jpg"
rng = np.random.default_rng(1)


@pytest.fixture(params=["mock", "real"])
def log(request, lamina):
    """A function that counts the words in the mock's log, or None for a real GPU."""
    if request.param == "mock":
        take = request.getfixturevalue("mock_gpus")
        return lambda: Counter(take())
    np.save("x.npy", np.ones((1, 2), "f"))
    if lamina.call("net", "run", lamina.model([1, 2], "Neg"), "x.npy", "--place", "cuda:0").returncode != 0:
        pytest.skip("device not present")
    return None


def photo(width=211, height=157):
    """With noise in every colour, so that each rounding counts."""
    pixels = np.asarray(Image.open(PHOTO).convert("RGB").resize((width, height))) + rng.normal(0, 9, (height, width, 3))
    return Image.fromarray(pixels.clip(0, 255).astype("u1"))


def jpeg(image, **options):
    stream = io.BytesIO()
    image.save(stream, "JPEG", **options)
    return stream.getvalue()


def turned(image, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return jpeg(image, exif=exif.tobytes())


def patched(content, mark, offset, value):
    at = content.index(mark) + offset
    return content[:at] + value + content[at + len(value) :]


def with_restarts(image, count):
    """Strips of one row of coded units, each coded alone, are the segments of a taller image."""
    width = image.width
    strips = [jpeg(image.crop((0, top, width, top + 16))) for top in range(0, 16 * count, 16)]
    start = strips[0].index(b"\xff\xda")
    head = patched(strips[0][:start], b"\xff\xc0", 5, (16 * count).to_bytes(2, "big"))
    interval = b"\xff\xdd\x00\x04" + (-(-width // 16)).to_bytes(2, "big")
    segments = b"".join(strip[start + 14 : -2] + bytes([255, 0xD0 + n % 8]) for n, strip in enumerate(strips))
    return head + interval + strips[0][start : start + 14] + segments[:-2] + b"\xff\xd9"


def usual_jpegs():
    files = [jpeg(photo(*size), subsampling=n) for n in range(3) for size in ((211, 157), (64, 48), (5, 1), (17, 33))]
    files += [turned(photo(), orientation) for orientation in range(2, 10)]
    files += [jpeg(photo(), quality=quality, optimize=True) for quality in (1, 50, 100)]
    files += [
        jpeg(photo().convert("L")),
        jpeg(Image.new("RGB", (900, 700), "teal")),
        jpeg(photo(1300, 900), quality=98),
    ]
    files.append(patched(jpeg(photo(160, 160), subsampling=1), b"\xff\xc0", 11, b"\x12"))  # 4:2:2 read as 4:4:0.
    files += [with_restarts(photo(700, 160), 10), with_restarts(photo(15, 320), 20)]
    files.append(jpeg(photo())[:-2] + bytes(range(200)) * 3 + b"\xff\xd9 and a trailer")
    return files


def write(files):
    """After a few that are read before the run knows its device."""
    Path("in").mkdir()
    for number, content in enumerate([jpeg(photo(8, 8), progressive=True)] * 4 + files):
        Path(f"in/{number}.jpg").write_bytes(content)


def compare(lamina, model, *flags):
    """Returns the errors."""
    reports = [
        lamina.report("net", "run", model, "in", *flags, "--place", device, "--out", device[:3])
        for device in ("cpu", "cuda:0")
    ]
    assert reports[0]["results"] == reports[1]["results"]
    for file in Path("cpu").glob("*.npy"):
        np.testing.assert_array_equal(np.load(Path("cud") / file.name), np.load(file))
    return [result["error"] for result in reports[0]["results"] if result["error"]]


def test_usual_jpegs_are_decoded_on_the_device(lamina, log):
    write(files := usual_jpegs())
    assert not compare(lamina, lamina.model([1, 3, "h", "w"], "Neg"))
    if log:
        words = log()
        assert (words["jpeg"], words["doubt"]) == (len(files), 0)


@pytest.mark.parametrize(
    ("shape", "flags"),
    [
        ([3, 56, 56], "--preset imagenet"),
        ([3, 56, 40], "--preset caffe --interpolation opencv"),
        ([3, 90, 120], "--preset letterbox --pad-value 114 --interpolation bicubic"),
        ([30, 250, 3], "--preset symmetric --fit stretch --interpolation lanczos"),
        ([1, 64, 64], "--preset unit --fit pad --pad-value mean --interpolation nearest"),
        ([1, 300, 20], "--preset raw --fit stretch --interpolation opencv"),
    ],
)
def test_every_way_of_resizing_and_every_kind_of_file(lamina, log, shape, flags):
    odd = [jpeg(photo(), progressive=True), jpeg(photo().convert("CMYK")), jpeg(photo(3, 9))]
    write([*usual_jpegs(), *odd])
    photo().save("in/10 a.png")
    photo(1100, 900).save("in/11 large.ppm")
    photo().convert("L").save("in/12 grey.png")
    Image.fromarray(rng.integers(0, 65536, (40, 50), "u2")).save("in/13 deep.png")
    assert not compare(lamina, lamina.model(["n", *shape], "Neg"), "--batch", 7, *flags.split())
    assert not log or log()["bytes"] >= len(odd) + 3


def test_an_input_of_bytes_is_rounded_alike(lamina, log):
    write(usual_jpegs()[:6])
    model = onnx.load(lamina.model(["n", 3, 20, 20], "Cast", to=onnx.TensorProto.FLOAT))
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    onnx.save(model, "bytes.onnx")
    assert not compare(lamina, "bytes.onnx", "--batch", 5, "--scale", 0.7, "--fit", "pad", "--pad-value", 99)
    assert not log or log()["jpeg"] == 6


def test_damaged_jpegs_give_the_same_errors_or_pixels(lamina, log):
    files = []
    for sound in (jpeg(photo()), jpeg(photo(), optimize=True, subsampling=0), with_restarts(photo(100, 160), 10)):
        half = len(sound) // 2
        files += [sound[:half], sound[:half] + b"\xff\xd9", sound[:-2], sound[:-3] + b"\xff\xd9"]
        for number in range(120):
            at = rng.integers(3, 700 if number % 3 == 0 else len(sound))
            files.append(sound[:at] + rng.bytes(1 + number % 4) + sound[at + 1 + number % 5 :])
            files.append(sound[:at] + bytes([sound[at] ^ 1 << number % 8]) + sound[at + 1 :])
    write(files)
    errors = compare(lamina, lamina.model(["n", 3, 48, 48], "Neg"), "--batch", 16, "--interpolation", "nearest")
    assert 50 < len(errors) < len(files) - 50
    assert not log or min((words := log())["doubt"], words["jpeg"]) > 20


def test_the_host_takes_over_where_it_needs_the_values(lamina, log):
    write([*usual_jpegs()[:3], jpeg(photo())[:2000] + b"\xff\xd9"])
    photo().save("in/5 a.png")
    model = onnx.load(lamina.model(["n", 3, 20, 20], "Neg"))
    model.graph.output.append(model.graph.input[0])
    onnx.save(model, "both.onnx")
    assert len(compare(lamina, "both.onnx", "--batch", 16)) == 1
    assert not log or log()["jpeg"] == 0


def test_the_window_runs_and_shows_them_with_a_batch_of_its_choice(lamina, mock_gpus):
    write([jpeg(photo(30, 20))] * 140 + [jpeg(photo())[:2000] + b"\xff\xd9"])
    shutil.copy(shutil.which("lamina"), "bin")
    command = ["bin/lamina", lamina.model(["n", 3, 20, 20], "Neg"), "in", "--run", "--screenshot", "window.png"]
    own = {"QT_QPA_PLATFORM": "offscreen", "XDG_CONFIG_HOME": str(lamina.folder), "XDG_DATA_HOME": str(lamina.folder)}
    subprocess.run(command, env=os.environ | own, check=True)
    words = Counter(mock_gpus())
    assert words["jpeg"] >= 140 and words["doubt"] > 0 and words["cuda:0"] < 70
