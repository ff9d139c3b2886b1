"""Files that the first release wrote must open for ever. If a test here fails, mend Lamina, not tests/format_1.

run/ was interrupted part-way. hazard/ was made while trough.asc was missing, so it has one member of two and a
checkpoint. Both lack the files that only other programs read: maps.nc and QGIS's styles.

tests/format_1_sources has that release's checkpoints of a source that depends on the Earth's radius in every way that
one can. Its run was killed, and its ensemble was made while late.flt was missing.
"""

import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest
from conftest import Lamina
from PIL import Image


@pytest.fixture(autouse=True)
def stored(lamina: Lamina, monkeypatch: pytest.MonkeyPatch) -> None:
    shutil.copytree(Path(__file__).resolve().parents[1] / "format_1", lamina.folder, dirs_exist_ok=True)
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(lamina.folder / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(lamina.folder / "data"))


def window(file: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["lamina", file, "--screenshot", "window.png"], capture_output=True, text=True, check=False)


def contents(folder: str) -> dict[Path, bytes]:
    return {file.relative_to(folder): file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def assert_same_maps(folder: str, other: str, least: int) -> None:
    maps = [file.relative_to(other) for file in Path(other).glob("*/*.tif")]
    assert len(maps) >= least
    for name in maps:
        assert Path(folder, name).read_bytes() == Path(other, name).read_bytes(), name


def ask_for_comcots_numerics() -> None:
    """Those of the first release, with which its runs go on."""
    Path("scenario.toml").write_text('numerics = "comcot"\n' + Path("scenario.toml").read_text())


def test_the_plan_runs(lamina: Lamina) -> None:
    Image.new("RGB", (4, 4), (255, 51, 0)).save("orange.png")
    report = lamina.report("net", "run", "plan.toml", "orange.png", "--out", "out")
    assert report["placement"] == ["ref=1", "cpu=2-4"]
    assert report["results"][0]["top"][0]["label"] == "warm"
    # The model doubles each channel and drops what is negative. The plan gives it (pixel / 255 - 0.1) / 0.5, as BGR.
    np.testing.assert_allclose(np.load("out/output_0.npy"), [[0, 0.4, 3.6]], atol=1e-6)


def test_the_profile_tunes(lamina: Lamina) -> None:
    report = lamina.report("net", "tune", "model.onnx", "--profile", "profile.json", "--pin", "cpu=1-4")
    assert report["predicted_ms"] == pytest.approx(0.065, rel=0.2)


def test_the_run_reports(lamina: Lamina) -> None:
    for file in ("relief.asc", "hump.asc", "scenario.toml"):
        Path(file).unlink()
    page = Path(lamina.report("wave", "report", "run")["file"]).read_text()
    assert all(text in page for text in ("Small beach", "Pier", "0.556 m"))


def test_the_run_resumes(lamina: Lamina) -> None:
    resumed = lamina.report("wave", "run", "scenario.toml", "--out", "run", "--resume", "--place", "cpu")
    assert (resumed["status"], resumed["resumed_at_step"], resumed["warnings"]) == ("finished", 25, [])
    assert resumed["layers"][1]["max_height_m"] == pytest.approx(1.25, abs=0.005)  # Reached after the checkpoint.
    ask_for_comcots_numerics()
    lamina.report("wave", "run", "scenario.toml", "--out", "unbroken", "--place", "cpu")
    assert Path("run/gauges.csv").read_text() == Path("unbroken/gauges.csv").read_text()
    assert_same_maps("run", "unbroken", 5)
    lamina.report("wave", "report", "run")


def test_the_ensemble_resumes(lamina: Lamina) -> None:
    resumed = lamina.report("wave", "ensemble", "ensemble.toml", "--out", "hazard", "--place", "cpu")
    assert (resumed["status"], resumed["finished"], resumed["skipped"]) == ("finished", 2, 1)
    assert lamina.report("wave", "ensemble", "ensemble.toml", "--out", "hazard", "--resume") == resumed
    ask_for_comcots_numerics()
    unbroken = lamina.report("wave", "ensemble", "ensemble.toml", "--out", "unbroken", "--place", "cpu")
    assert resumed["gauges"] == unbroken["gauges"]
    assert_same_maps("hazard", "unbroken", 14)
    assert "1,Hump,finished" in Path("hazard/members.csv").read_text()


def test_an_ensemble_that_is_interrupted_again_keeps_its_numerics(lamina: Lamina) -> None:
    command = ("wave", "ensemble", "ensemble.toml", "--place", "cpu", "--out")
    Path("trough.asc").rename("away.asc")
    assert lamina.call(*command, "hazard").returncode == 1
    Path("away.asc").rename("trough.asc")
    assert lamina.report(*command, "hazard")["skipped"] == 1
    ask_for_comcots_numerics()
    lamina.report(*command, "unbroken")
    assert_same_maps("hazard", "unbroken", 14)


@pytest.fixture
def sources(stored: None) -> None:
    for folder in ("run", "hazard"):
        shutil.rmtree(folder)
    shutil.copytree(Path(__file__).resolve().parents[1] / "format_1_sources", ".", dirs_exist_ok=True)


def change(file: str, old: str, new: str) -> None:
    assert old in Path(file).read_text()
    Path(file).write_text(Path(file).read_text().replace(old, new))


@pytest.mark.usefixtures("sources")
def test_a_run_goes_on_with_the_source_that_it_began_with(lamina: Lamina) -> None:
    command = ("wave", "run", "scenario.toml", "--place", "cpu", "--resume", "--out")
    resumed = lamina.report(*command, "run")
    assert (resumed["status"], resumed["resumed_at_step"]) == ("finished", 200)
    assert zlib.crc32(Path("run/gauges.csv").read_bytes()) == 0x37493A81  # Of the first release's unbroken run.
    assert lamina.report(*command, "run") == resumed
    ask_for_comcots_numerics()
    fresh = lamina.report(*command, "fresh")
    assert (resumed["settings"]["crc32_version"], fresh["settings"]["crc32_version"]) == (1, 2)
    assert 0 < abs(fresh["gauges"][0]["max_m"] / resumed["gauges"][0]["max_m"] - 1) < 0.01


@pytest.mark.usefixtures("sources")
def test_an_ensemble_of_such_sources_resumes(lamina: Lamina) -> None:
    shutil.copy("corner.flt", "late.flt")
    resumed = lamina.report("wave", "ensemble", "ensemble.toml", "--out", "hazard", "--place", "cpu")
    assert (resumed["status"], resumed["finished"], resumed["skipped"]) == ("finished", 3, 2)
    assert "2,Varied,finished" in Path("hazard/members.csv").read_text()


@pytest.mark.usefixtures("sources")
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("corner.flt", "-slip 6", "-slip 6.001"),
        ("scenario.toml", "kajiura = true", ""),
        ("scenario.toml", "thickness_m = 10", "thickness_m = 10.01"),
        ("scenario.toml", "lat = 38.15", "lat = 38.151"),
    ],
)
def test_the_checkpoints_of_another_scenario_are_refused(lamina: Lamina, file: str, old: str, new: str) -> None:
    change(file, old, new)
    assert "has changed since" in lamina.error("wave", "run", "scenario.toml", "--out", "run", "--resume")
    assert "--overwrite" in lamina.error("wave", "ensemble", "ensemble.toml", "--out", "hazard")


def test_the_second_version_of_the_checksums_stays_as_it_is(lamina: Lamina) -> None:
    """Checkpoints hold these. If they must change, add a version."""
    assert lamina.report("wave", "run", "scenario.toml", "--out", "a")["settings"]["crc32"] == "b6a94df1"
    assert lamina.report("wave", "ensemble", "ensemble.toml", "--out", "b")["settings"]["crc32"] == "d8ee8218"


@pytest.mark.parametrize("file", ["plan.toml", "run", "hazard"])
def test_the_window_opens(file: str) -> None:
    run = window(file)
    assert run.returncode == 0 and "Error" not in run.stderr, run.stderr


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("plan.toml", "net info plan.toml"),
        ("profile.json", "net tune model.onnx --profile profile.json"),
        ("scenario.toml", "wave check scenario.toml"),
        ("ensemble.toml", "wave ensemble ensemble.toml --out hazard"),
        ("run/run.json", "wave report run"),
        ("run/replay.bin", "wave report run"),
        ("run/run.json", "wave run scenario.toml --out run"),
        ("run/run.json", "wave run scenario.toml --out run --resume"),
        ("run/checkpoint.bin", "wave run scenario.toml --out run --resume"),
        ("hazard/ensemble.json", "wave ensemble ensemble.toml --out hazard"),
        ("hazard/statistics.checkpoint", "wave ensemble ensemble.toml --out hazard"),
        ("hazard/ensemble.json", ""),
    ],
)
def test_a_later_format_is_refused_and_left_alone(lamina: Lamina, file: str, command: str) -> None:
    # In each of these files, the first 1 is the format.
    Path(file).write_bytes(Path(file).read_bytes().replace(b"1", b"2", 1))
    before = contents("run"), contents("hazard")
    run = lamina.call(*command.split()) if command else window("hazard")
    assert run.returncode == 2 and "version of Lamina" in run.stderr, run.stderr
    assert (contents("run"), contents("hazard")) == before
