"""Predictions against measurements over shaped links, with a real sshd. It needs root, for network namespaces.

hosts.py MODEL IMAGE [PLACEMENTS], with lamina-cli on the PATH. This machine is `cpu:0`, and the host `cpu:1`.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "peers/hosts"))
from ssh_hosts import Hosts

LINKS = [(10, 30), (100, 10), (1000, 0)]  # Mbit/s, and ms of round trip.
model, image, *count = sys.argv[1:]


def lamina(*arguments):
    return json.loads(
        subprocess.check_output(["lamina-cli", *map(str, arguments), "--json"], stderr=subprocess.DEVNULL)
    )


def random_pins(chance, layers, host):
    """One cut or two, either way round, in any format."""
    cuts = sorted(chance.sample(range(1, layers), chance.choice([1, 1, 2])))
    devices = ["cpu:0", f"cpu:1@{host}/link:{chance.choice(['exact', 'fp16', 'int8'])}"]
    first = chance.choice([0, 0, 1])
    stages = zip([0, *cuts], [*cuts, layers], strict=True)
    return [f"--pin={devices[(first + index) % 2]}={start + 1}-{end}" for index, (start, end) in enumerate(stages)]


def measure(host, mbit_s):
    layers = len(lamina("net", "info", model)["layers"])
    chance = random.Random(mbit_s)
    errors, fills = {"latency_ms": [], "period_ms": []}, []
    for _ in range(int(*count or [20])):
        report = lamina(
            "net", "tune", model, image, "--devices", f"cpu:0,cpu:1@{host}", *random_pins(chance, layers, host)
        )
        predicted, measured = report["predicted"], report["measured"]
        for key, found in errors.items():
            found.append(abs(predicted[key] / measured[key] - 1))
        if predicted["bottleneck"].startswith("the link"):
            busiest = max(predicted["links"], key=lambda link: link["bytes"])
            fills.append(8e-3 * busiest["bytes"] / measured["period_ms"] / mbit_s)
        figures = "  ".join(f"{predicted[key]:.1f}/{measured[key]:.1f}" for key in errors)
        print(" ".join(report["placement"]), figures, predicted["bottleneck"], file=sys.stderr)
    medians = ", ".join(
        f"{key} {statistics.median(found):.1%} (worst {max(found):.0%})" for key, found in errors.items()
    )
    filled = f"{statistics.median(fills):.0%} (least {min(fills):.0%})" if fills else "-"
    print(f"{mbit_s} Mbit/s: median error in {medians}; {len(fills)} bound by the link fill {filled}", flush=True)


with tempfile.TemporaryDirectory() as folder, Hosts(Path(folder) / "hosts") as hosts:
    os.environ |= {"PATH": f"{hosts.folder}/bin:{os.environ['PATH']}", "XDG_CACHE_HOME": folder}
    for mbit_s, delay_ms in LINKS:
        if str(mbit_s) in os.environ.get("RATES", str(mbit_s)).split():
            measure(hosts.add(f"host{mbit_s}", mbit_s=mbit_s, delay_ms=delay_ms or None).name, mbit_s)
