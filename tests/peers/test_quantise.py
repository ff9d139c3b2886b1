"""int8, against the labels of 5,000 digits and against ONNX Runtime, in both directions."""

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime import quantization
from PIL import Image

DEVICES = ["ref", "cpu", "cuda:0"]


@pytest.fixture
def digits(data):
    sheet = np.asarray(Image.open(data / "digits/digits.png").convert("L"), np.float32) / 255
    cells = sheet.reshape(50, 20, 100, 20).transpose(0, 2, 1, 3).reshape(5000, 1, 20, 20)
    return np.pad(cells, ((0, 0), (0, 0), (4, 4), (4, 4))), np.arange(5000) // 500


def run_lamina(lamina, model, images, device):
    if not any(found["id"] == device and found["usable"] for found in lamina.report("devices")):
        pytest.skip("device not present")
    np.save("images.npy", images)
    lamina.report("net", "run", model, "images.npy", "--place", device, "--out", "out")
    return np.load("out/output_0.npy")


def run_peer(model, images):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_session_config_entry("session.x64quantprecision", "1")  # No saturation on processors without VNNI.
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return np.concatenate([session.run(None, {session.get_inputs()[0].name: image[None]})[0] for image in images])


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


@pytest.mark.parametrize("flags", [[], ["--fixed-point"]])
@pytest.mark.parametrize("device", DEVICES)
def test_digits_lose_under_half_a_point(lamina, data, digits, device, flags):
    images, labels = digits
    np.save("calibration.npy", images[::25])
    report = lamina.report("net", "quantize", data / "mnist/model.onnx", "calibration.npy", "--out", "q.onnx", *flags)
    assert report["quantized_layers"] == 3
    onnx.checker.check_model(onnx.load("q.onnx"), full_check=True)
    scores = run_lamina(lamina, "q.onnx", images, device)
    right = np.sum(scores.argmax(1) == labels)
    error = relative_error(scores, run_peer("q.onnx", images))
    print(f"{device} {flags}: {right} right; relative L2 against ONNX Runtime {error:.1e}")
    assert right > 4803 - 25  # In fp32, ONNX Runtime gets 4,803 right.
    assert error < 1e-3


def test_an_old_half_precision_model_is_upgraded(lamina, data):
    photos = sorted((data / "squeezenet").glob("*_224.png"))
    lamina.report("net", "quantize", data / "squeezenet/model_fp16.onnx", *photos, "--bgr", "--out", "q.onnx")
    onnx.checker.check_model(onnx.load("q.onnx"), full_check=True)
    kitten = data / "squeezenet/kitten_224.png"
    pixels = np.asarray(Image.open(kitten).convert("RGB"), np.float32)[None, :, :, ::-1].transpose(0, 3, 1, 2)
    assert lamina.output("q.onnx", kitten).argmax() == run_peer("q.onnx", pixels).argmax() == 281
    assert "quantised already" in lamina.error("net", "quantize", "q.onnx", kitten, "--out", "twice.onnx")
    assert "replace the original" in lamina.error("net", "quantize", "q.onnx", kitten, "--out", "q.onnx")


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, images):
        self.feeds = ({"modelInput": image[None]} for image in images)

    def get_next(self):
        return next(self.feeds, None)


@pytest.mark.parametrize("form", ["QDQ", "QOperator"])
@pytest.mark.parametrize("device", DEVICES)
def test_models_that_onnx_runtime_quantised_load(lamina, data, device, form):
    images = np.random.default_rng(0).uniform(-1, 1, (8, 3, 32, 32)).astype(np.float32)
    onnx.save(onnx.version_converter.convert_version(onnx.load(data / "cifar10/model.onnx"), 13), "float.onnx")
    activations = quantization.QuantType.QInt8 if form == "QDQ" else quantization.QuantType.QUInt8
    form = quantization.QuantFormat[form]
    quantization.quantize_static(
        "float.onnx", "q.onnx", Calibration(images), form, per_channel=True, activation_type=activations
    )
    expected = run_peer("q.onnx", images)
    # The scores are themselves 8-bit, so a tie that rounds the other way moves one by a whole step.
    step = np.ptp(run_peer("float.onnx", images)) / 255
    assert np.abs(run_lamina(lamina, "q.onnx", images, device) - expected).max() < 1.5 * step
