"""Runs clang-tidy on every C++ source of a built tree, skipping those whose content has passed before."""

import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TIDY = "clang-tidy-19"
ROOT = Path(__file__).resolve().parent.parent
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lamina" / "tidy"


@functools.cache
def digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes()).digest()


def inputs_by_object(build: Path) -> dict[str, list[Path]]:
    """Every file that the compiler read for each object, from Ninja's log."""
    log = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    blocks = [block.splitlines() for block in log.strip().split("\n\n")]
    return {lines[0].split(":")[0]: [build / line.strip() for line in lines[1:]] for lines in blocks}


def check(build: Path, entry: dict[str, str], inputs: dict[str, list[Path]], settings: bytes) -> bool:
    key = hashlib.sha256(settings + entry["command"].replace(str(ROOT), "").encode())
    for file in inputs[entry["command"].split(" -o ")[1].split()[0]]:
        key.update(digest(file))
    stamp = PASSED / key.hexdigest()
    if stamp.exists():
        return True
    command = [TIDY, "--quiet", "-p", str(build), "--extra-arg=-Wno-error", entry["file"]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    entries = json.loads((build / "compile_commands.json").read_text())
    entries = [e for e in entries if e["file"].endswith(".cpp") and not Path(e["file"]).is_relative_to(build)]
    settings = subprocess.check_output([TIDY, "--version"]).splitlines()[0] + digest(ROOT / ".clang-tidy")
    inputs = inputs_by_object(build)
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda entry: check(build, entry, inputs, settings), entries))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
