#!/usr/bin/python3
"""Trains the sample network on Fashion-MNIST and writes resources/samples/fashion.

Needs the packages of `scripts/install samples`. One thread and a fixed seed make a rerun repeat the result.
"""

import gzip
import io
from pathlib import Path

import numpy as np
import onnx
import torch
from PIL import Image
from torch import nn

DATASET = Path("/usr/share/datasets/fashion-mnist")
SAMPLE = Path(__file__).resolve().parent.parent / "resources/samples/fashion"
CLASSES = ["T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"]
MEAN, STD = 0.286, 0.353  # Of the training pixels, in 0..1.
EPOCHS = 5
BATCH = 100
IMAGES_PER_CLASS = 2


def read_split(name: str) -> tuple[np.ndarray, np.ndarray]:
    def payload(kind: str, header_bytes: int) -> np.ndarray:
        content = gzip.decompress((DATASET / f"{name}-{kind}-ubyte.gz").read_bytes())
        return np.frombuffer(content, np.uint8, offset=header_bytes)

    return payload("images-idx3", 16).reshape(-1, 28, 28), payload("labels-idx1", 8).astype(np.int64)


def normalise(images: np.ndarray) -> torch.Tensor:
    return torch.from_numpy((images[:, None].astype(np.float32) / 255 - MEAN) / STD)


def train(images: torch.Tensor, labels: torch.Tensor) -> nn.Sequential:
    # The export folds each batch norm into its convolution.
    network = nn.Sequential(
        nn.ZeroPad2d(2),
        *(nn.Conv2d(1, 16, 5), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 5), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(800, 84), nn.ReLU(), nn.Linear(84, len(CLASSES))),
    )
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=EPOCHS * len(images) // BATCH)
    for epoch in range(EPOCHS):
        for chosen in torch.randperm(len(images)).split(BATCH):
            loss = nn.functional.cross_entropy(network(images[chosen]), labels[chosen])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        print(f"Epoch {epoch + 1} of {EPOCHS}", flush=True)
    return network.eval()


def export(network: nn.Sequential) -> onnx.ModelProto:
    """Opset 10 keeps Pad's sizes in the node, so the graph is just the layers, which get a textbook's names."""
    stream = io.BytesIO()
    torch.onnx.export(
        nn.Sequential(*network, nn.Softmax(1)).eval(),
        torch.zeros(1, 1, 28, 28),
        stream,
        opset_version=10,
        input_names=["image"],
        output_names=["probabilities"],
        dynamic_axes={"image": {0: "batch"}, "probabilities": {0: "batch"}},
    )
    model = onnx.load_from_string(stream.getvalue())
    names = ["pad", "conv1", "relu1", "pool1", "conv2", "relu2", "pool2", "flatten", "fc1", "relu3", "fc2", "softmax"]
    for node, name in zip(model.graph.node, names, strict=True):
        node.name = name
    metadata = {"scale": "1/255", "mean": str(MEAN), "std": str(STD), "labels": "\n".join(CLASSES)}
    onnx.helper.set_model_props(model, {f"lamina.{key}": value for key, value in metadata.items()})
    onnx.checker.check_model(model)
    return model


def save_images(images: np.ndarray, labels: np.ndarray) -> None:
    """The first of each class, whether or not the network gets them right, named by test index and true class."""
    (SAMPLE / "images").mkdir(parents=True, exist_ok=True)
    for label, name in enumerate(CLASSES):
        for index in np.flatnonzero(labels == label)[:IMAGES_PER_CLASS]:
            Image.fromarray(images[index]).save(SAMPLE / f"images/{index:02}-{name.lower().replace(' ', '-')}.png")


def main() -> None:
    torch.manual_seed(1)
    torch.set_num_threads(1)
    images, labels = read_split("train")
    network = train(normalise(images), torch.from_numpy(labels))
    images, labels = read_split("t10k")
    with torch.no_grad():
        guesses = torch.cat([network(part).argmax(1) for part in normalise(images).split(BATCH)]).numpy()
    print(f"Test accuracy: {(guesses == labels).sum()} of {len(labels)}")
    save_images(images, labels)
    onnx.save(export(network), str(SAMPLE / "lenet.onnx"))


if __name__ == "__main__":
    main()
