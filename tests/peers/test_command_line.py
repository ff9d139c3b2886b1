"""Every command's help, and the JSON keys that the manual promises."""

import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pipecnn_files
import pytest

ROOT = Path(__file__).resolve().parents[2]
LENET = ROOT / "resources/samples/fashion/lenet.onnx"
MANUAL = (ROOT / "docs/command-line.md").read_text()
PROMISES = dict(re.findall(r"^\| `([^`]+)` \| `([\[{][^`]*)`", MANUAL, re.MULTILINE))

ARGUMENTS = {
    "devices": "",
    "host add": "box",
    "host list": "box",
    "host remove": "box",
    "host stop": "box RUN",
    "host fetch": "box RUN --out fetched",
    "host discard": "box RUN",
    "net info": "model.onnx",
    "net operators": "",
    "net run": "lenet.onnx bag.png --place cpu",
    "net fetch --list": "",
    "net quantize": "lenet.onnx bag.png --out int8.onnx",
    "net import-pipecnn": "layer_config.h weights.dat --out imported.onnx",
    "net profile": "model.onnx --devices cpu",
    "net tune": "model.onnx --profile profile.json",
    "net verify": "model.onnx --place cpu",
    "net export": "plan.toml --out stages",
    "wave info GRID": "relief.asc",
    "wave info FAULTS": "faults.csv",
    "wave import": "relief.asc --out imported.toml",
    "wave check": "scenario.toml --place cpu",
    "wave run": "scenario.toml --out new --place cpu",
    "wave report": "run",
    "wave ensemble": "broken.toml --out new --place cpu",
    "wave validate": "seam --place cpu",
    "bench net": "lenet.onnx bag.png --runs 1 --place cpu",
    "bench wave": "--size 32x32 --seconds 0.01 --place cpu",
    "bench kernels": "--dense 1,8,8 --devices ref --no-ceilings",
}


def call(*words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(words, capture_output=True, text=True, check=False)


def helps(*command: str) -> dict[str, str]:
    """Of a command and all that lie under it."""
    run = call(*command, "--help")
    assert run.returncode == 0, run.stderr
    found = {" ".join(command): run.stdout}
    listed = run.stdout.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listed, re.MULTILINE):
        found |= helps(*command, name)
    return found


def test_every_help_has_an_example_and_every_command_its_promise() -> None:
    found = helps("lamina-cli") | helps("lamina")
    for command, text in found.items():
        _, examples = re.split(r"\nExamples?:\n", text)
        lines = examples.partition("\n\n")[0].splitlines()
        assert lines and all(line.startswith(f"  {command} ") for line in lines), command
        for line in lines:
            named = max((other for other in found if line.startswith(f"  {other} ")), key=len)
            known = re.findall(r"^  (?:-\w, ?)?(--[\w-]+)", found[named], re.MULTILINE)
            assert set(re.findall(r" (--[\w-]+)", line)) <= set(known), line
    leaves = {name for name, text in found.items() if name != "lamina" and "Subcommands:" not in text}
    leaves.remove("lamina-cli serve")  # It speaks to another Lamina, and not in JSON.
    assert leaves == {"lamina-cli " + re.sub(r" (--|[A-Z]).*", "", name) for name in PROMISES}


@pytest.mark.parametrize(
    ("words", "messages"),
    [
        ("", ["Name a command", "devices"]),
        ("wave rnu", ['"rnu" is not a command', "ensemble"]),
        ("wave run", ["SCENARIO", "lamina-cli wave run --help"]),
        ("devices --all", ["--all", "lamina-cli devices --help"]),
    ],
)
def test_bad_usage_says_what_to_do(words: str, messages: list[str]) -> None:
    run = call("lamina-cli", *words.split())
    assert (run.returncode, run.stdout) == (2, "") and run.stderr.startswith("Error: ")
    assert all(message in run.stderr for message in messages), run.stderr


def check_keys(value: object, promise: object) -> None:
    if isinstance(promise, dict):
        assert isinstance(value, dict) and set(promise) <= set(value)
        for key in promise:
            check_keys(value[key], promise[key])
    elif isinstance(promise, list):
        assert isinstance(value, list) and value
        for inner in promise:
            check_keys(value[0], inner)


def finished_run_on_box(monkeypatch: pytest.MonkeyPatch) -> str:
    """Adds this machine as the host `box`, and leaves a run there."""
    monkeypatch.setenv("LAMINA_SSH", 'here() { shift; exec "$@"; }; here')
    for kind in ("config", "state"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(Path(kind).resolve()))
    for words in ("host add box", "wave run scenario.toml --out new --place cpu@box --detach"):
        started = call("lamina-cli", *words.split())
        assert started.returncode == 0, started.stderr
    deadline = time.monotonic() + 60
    while (run := json.loads(call("lamina-cli", "host", "list", "--json").stdout)[0]["runs"][0])["state"] != "finished":
        assert time.monotonic() < deadline, run
    return run["run"]


@pytest.mark.parametrize("command", PROMISES)
def test_json_has_the_promised_keys(command: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(ROOT / "tests/format_1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    os.symlink(LENET, "lenet.onnx")
    os.symlink(LENET.parent / "images/18-bag.png", "bag.png")
    Path("faults.csv").write_text("lon,lat,depth,length,width,strike,dip,rake,slip\n143,38,20,160,70,195,14,85,6\n")
    Path("broken.toml").write_text(Path("ensemble.toml").read_text().replace("trough.asc", "absent.asc"))
    if command == "net import-pipecnn":
        pipecnn_files.write(pipecnn_files.small(), tmp_path)
    arguments = ARGUMENTS[command]
    if command.startswith("host "):
        arguments = arguments.replace("RUN", finished_run_on_box(monkeypatch))
    run = call("lamina-cli", *re.sub(" [A-Z]+", "", command).split(), *arguments.split(), "--json")
    assert run.returncode == (1 if command == "wave ensemble" else 0), run.stderr
    as_json = re.sub(r"(\w+)(:?)", lambda key: f'"{key[1]}":' + ("" if key[2] else "null"), PROMISES[command])
    check_keys(json.loads(run.stdout), json.loads(as_json))
