"""Times whole runs of an ImageNet model over folders of photos, which it makes from one.

Usage: job_speed.py MODEL PHOTO, with lamina-cli on PATH. Each case runs twice: first with kernels to time.
"""

import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image


def small(photo, number, stem):
    photo.rotate(number).resize((500, 375)).save(f"{stem}.jpg", quality=92)


def mixed(photo, number, stem):
    image = photo.rotate(number).resize((300 + number * 7 % 500, 250 + number * 13 % 400))
    if number % 20 == 0:
        image.save(f"{stem}.png")
    else:
        image.save(f"{stem}.jpg", quality=90, progressive=number % 20 == 1, subsampling=number % 3)


def large(photo, number, stem):
    noise = 5 * np.random.default_rng(number).standard_normal((3000, 4000, 1), dtype="f")
    pixels = np.asarray(photo.rotate(number).resize((4000, 3000))) + noise
    Image.fromarray(pixels.clip(0, 255).astype("u1")).save(f"{stem}.jpg", quality=92)


def fill(folder, photo, make, different, count):
    folder.mkdir()
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda number: make(photo, number, folder / str(number)), range(different)))
    files = sorted(folder.iterdir(), key=lambda file: int(file.stem))
    for number in range(different, count):
        file = files[number % different]
        (folder / f"{number}{file.suffix}").hardlink_to(file)


def run(*arguments):
    start = time.perf_counter()
    output = subprocess.run(["lamina-cli", *map(str, arguments), "--json"], capture_output=True, check=True).stdout
    seconds = time.perf_counter() - start
    report = json.loads(output)
    return f"{report['items_per_s']:.0f} a second at batch {report['batch']}, {seconds:.1f} s from launch to exit"


def main(model, photo_file):
    photo = Image.open(photo_file).convert("RGB")
    with tempfile.TemporaryDirectory() as scratch:
        for make, different, count in ((small, 100, 20000), (mixed, 400, 20000), (large, 4, 1000)):
            fill(Path(scratch, make.__name__), photo, make, different, count)
        for folder, flags in (
            ("small", "--precision fp16 --batch 32"),
            ("small", "--precision fp16"),
            ("mixed", "--precision fp16"),
            ("large", "--precision fp16 --batch 32"),
            ("small", ""),
        ):
            command = ["net", "run", model, Path(scratch, folder), "--preset", "imagenet", *flags.split()]
            print(f"{folder} {flags}: first {run(*command)}; then {run(*command)}", flush=True)
    for batch in (64, 128, 256):
        print("bench net:", run("bench", "net", model, "--batch", batch, "--runs", 20), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
