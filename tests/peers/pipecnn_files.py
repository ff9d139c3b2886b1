"""Networks in PipeCNN's files, with random weights, and their results by PipeCNN's integer arithmetic."""

from dataclasses import dataclass

import numpy as np
import torch


@dataclass
class Layer:
    maps: int
    size: int  # Of the filters; 0 for a fully connected layer.
    fractions: tuple
    stride: int = 1
    padding: int = 0
    split: int = 0
    relu: int = 1
    pool: tuple = (0, 0)
    lrn: int = 0


def alexnet():
    return (227, 3), [
        Layer(96, 11, (8, 0, -4), stride=4, pool=(3, 2), lrn=1),
        Layer(256, 5, (8, 0, -2), padding=2, split=1, pool=(3, 2), lrn=1),
        Layer(384, 3, (8, 0, -1), padding=1),
        Layer(384, 3, (8, -1, -1), padding=1, split=1),
        Layer(256, 3, (8, -1, -1), padding=1, split=1, pool=(3, 2)),
        Layer(4096, 0, (11, -1, 0)),
        Layer(4096, 0, (10, 0, 2)),
        Layer(1024, 0, (10, 2, 2), relu=0),
    ]


def vgg16():
    maps = [64, 64, 128, 128, 256, 256, 256, 512, 512, 512, 512, 512, 512, 4096, 4096, 1024]
    weights = [7, 8, 8, 8, 7, 8, 8, 8, 8, 8, 9, 9, 8, 8, 7, 7]
    values = [0, -2, -5, -5, -6, -7, -7, -7, -6, -5, -5, -4, -3, -2, 0, 2, 2]
    layers = [Layer(maps[i], 3 * (i < 13), (weights[i], *values[i : i + 2]), padding=int(i < 13)) for i in range(16)]
    for index in (1, 3, 6, 9, 12):
        layers[index].pool = (2, 2)
    layers[-1].relu = 0
    return (224, 3), layers


def small():
    """AlexNet's features in little."""
    return (35, 3), [
        Layer(12, 5, (8, 0, -2), stride=2, pool=(3, 2), lrn=1),
        Layer(20, 3, (6, 0, -1), padding=1, split=1, pool=(2, 2)),
        Layer(40, 0, (7, -1, 0)),
        Layer(30, 0, (6, 0, 1), relu=0),
    ]


def table_of(network):
    (side, channels), layers = network
    rows = []
    for index, layer in enumerate(layers):
        size = layer.size or side
        convolved = (side + 2 * layer.padding - size) // layer.stride + 1
        window, step = layer.pool
        pooled = (convolved - window) // step + 1 if window else convolved
        rows.append(
            [int(layer.size == 0), side, side, channels, size, size, channels >> layer.split, layer.maps, layer.maps]
            + [index % 2, convolved, convolved, layer.maps, layer.stride, layer.padding, layer.split, layer.relu]
            + [int(window > 0), pooled, pooled, layer.maps, window, step, layer.lrn, 1 - index % 2]
        )
        side, channels = pooled, layer.maps
    return rows


def source_of(rows, precisions):
    def array(items):
        lines = (f"\t{{{', '.join(map(str, item))}}},//Layer-{number + 1}\n" for number, item in enumerate(items))
        return "{\n" + "".join(lines) + "};\n"

    return f"unsigned layer_config[][NUM_CONFIG_ITEM] = {array(rows)}char precision_config[][3] ={array(precisions)}"


def shifted(values, bits):
    return (values + (1 << bits - 1)) >> bits


def through(layer, x, weights, bias, wrap):
    """Doubles hold these sums exactly."""
    as_doubles = (torch.from_numpy(array.astype(np.float64)) for array in (x[None], weights))
    sums = torch.conv2d(*as_doubles, stride=layer.stride, padding=layer.padding, groups=layer.split + 1)[0]
    frac_w, frac_in, frac_out = layer.fractions
    rounded = shifted(sums.numpy().astype(np.int64), frac_w + frac_in - frac_out)
    biased = rounded + shifted(bias.astype(np.int64), frac_w - frac_out)[:, None, None]
    if wrap:
        biased = np.where((rounded < -128) | (rounded > 127), rounded, biased.astype(np.int8))
    y = np.clip(biased, 0 if layer.relu else -128, 127)
    if layer.pool[0]:
        y = torch.max_pool2d(torch.from_numpy(y.astype(np.float64)), *layer.pool).numpy()
    if layer.lrn:
        real = np.ldexp(y.astype(np.float64), -frac_out)
        padded = np.pad(real**2, ((2, 2), (0, 0), (0, 0)))
        squares = sum(padded[offset : offset + len(real)] for offset in range(5))
        scaled = real / (1 + float(np.float32(1e-4)) * squares / 5) ** 0.75
        y = np.clip(np.rint(scaled.astype(np.float32)), -128, 127)
    return y.astype(np.int8)


def write(network, folder, wrap=False, spread=40):
    """Writes layer_config.h, weights.dat and image.dat, and returns the last layer's result as real numbers."""
    (side, channels), layers = network
    random = np.random.default_rng(1)
    rows = table_of(network)
    (folder / "layer_config.h").write_text(source_of(rows, [layer.fractions for layer in layers]))
    x = random.integers(-128, 128, (channels, side, side), np.int8)
    x.tofile(folder / "image.dat")
    with open(folder / "weights.dat", "wb") as file:
        for layer, row in zip(layers, rows, strict=True):
            shape = (layer.maps, row[6], row[5], row[4])
            frac_w, frac_in, frac_out = layer.fractions
            # So that the results have about this spread: neither all zero nor all saturated.
            size = spread * 2.0 ** (frac_w + frac_in - frac_out) / np.sqrt(np.prod(shape[1:]) * np.mean(x**2.0))
            weights = np.clip(np.rint(random.standard_normal(shape, np.float32) * size), -128, 127).astype(np.int8)
            bias = random.integers(-128, 128, layer.maps, np.int8)
            weights.tofile(file)
            bias.tofile(file)
            x = through(layer, x, weights, bias, wrap)
    assert len(np.unique(x)) > 15
    return np.ldexp(x.astype(np.float32), -layers[-1].fractions[2]).ravel()
