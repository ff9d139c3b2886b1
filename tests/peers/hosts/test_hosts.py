"""Reaching a host through a real sshd: logins, who may be reached, and what is said when that fails."""

import json
import os
import pty
import select
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from ssh_hosts import free_port, until

FASHION = Path(__file__).resolve().parents[3] / "resources/samples/fashion"
RUN = ("net", "run", FASHION / "lenet.onnx", FASHION / "images")
PATIENCE = 15


def write_plan(rule):
    Path("plan.toml").write_text(f'model = "{FASHION}/lenet.onnx"\nplace = [{json.dumps(rule)}]\n')


def ending(process):
    """The errors of a command that must fail by itself, and soon."""
    errors = process.communicate(timeout=PATIENCE)[1]
    assert process.returncode == 1, errors
    return errors


def test_an_added_host_lends_its_devices_until_it_is_removed(lamina, hosts):
    box = hosts.add("Box")
    added = lamina.report("host", "add", "Box")
    assert added["up_mbit_s"] > 0 and added["down_mbit_s"] > 0 and added["round_trip_ms"] > 0
    ids = [device["id"] for device in lamina.report("devices")]
    assert [f"{name}@Box" for name in ids if "@" not in name] == [name for name in ids if "@" in name]
    write_plan("CPU@Box")
    assert lamina.report("net", "run", "plan.toml", FASHION / "images")["results"]
    assert "Box has ref@Box, cpu@Box" in lamina.error(*RUN, "--place", "gpu@Box")
    lamina.report("host", "remove", "Box")
    assert "not one of your hosts" in lamina.error("net", "run", "plan.toml", FASHION / "images")
    until(lambda: not box.processes())


@pytest.mark.parametrize("command", ["net run", "net verify", "bench net", "net tune --devices cpu"])
def test_a_plan_alone_never_connects(lamina, hosts, command):
    hosts.add("box")
    write_plan("cpu@box")
    Path("plan.toml").write_text(Path("plan.toml").read_text() + 'pinned = "1"\n')
    assert "lamina-cli host add box" in lamina.error(*command.split(), "plan.toml", FASHION / "images")
    assert hosts.attempts() == []


def test_nor_does_a_plan_in_the_window_or_a_profile(lamina, hosts, monkeypatch):
    hosts.add("box")
    lamina.report("net", "profile", FASHION / "lenet.onnx", "--devices", "cpu:0,cpu:1@box", "--out", "profile.json")
    before = hosts.attempts()
    assert lamina.report("net", "tune", FASHION / "lenet.onnx", "--profile", "profile.json")["placement"]
    write_plan("cpu@box")
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    window = ["lamina", "plan.toml", FASHION / "images", "--run", "--screenshot", "window.png"]
    assert "not one of your hosts" in subprocess.run(window, capture_output=True, text=True, check=False).stderr
    assert hosts.attempts() == before


@pytest.mark.parametrize(
    "name", ["-oProxyCommand", "me@-x", "a;touch$IFS.spoilt", "$(id)", "`id`", "a%h", "a:22", "a'b"]
)
def test_a_name_is_never_an_option_or_a_command(lamina, hosts, name):
    assert "not a host's name" in lamina.error(*RUN, "--place", f"cpu@{name}")
    assert "not a host's name" in lamina.error("devices", f"--host={name}")
    assert "cannot be the program" in lamina.error("host", "add", "box", f"--program=/bin/{name} x")
    assert hosts.attempts() == []


def test_another_command_can_stand_in_for_ssh(lamina, hosts, monkeypatch):
    Path("between").write_text('#!/bin/sh\necho "Welcome to $2"\necho "$@" >asked\nshift 2\nexec "$@"\n')
    Path("between").chmod(0o755)
    monkeypatch.setenv("LAMINA_SSH", "./between '--two words'")
    assert lamina.report(*RUN, "--place", "cpu@node")["results"]
    assert Path("asked").read_text() == "--two words node lamina-cli serve\n"


def test_a_terminal_is_asked_for_a_new_key_and_a_passphrase(lamina, hosts):
    hosts.add("box", passphrase="open sesame", trusted=False)
    process, terminal = pty.fork()
    if process == 0:
        os.execvp("lamina-cli", ["lamina-cli", "host", "add", "box"])
    seen = ""

    def expect(text):
        nonlocal seen
        while text not in seen:
            assert select.select([terminal], [], [], 30)[0], seen
            seen += os.read(terminal, 4096).decode(errors="replace")

    expect("(yes/no")
    os.write(terminal, b"yes\n")
    expect("passphrase")
    os.write(terminal, b"open sesame\n")
    expect("cpu@box")
    assert os.waitpid(process, 0)[1] == 0
    assert "sesame" not in seen and hosts.known.read_text().startswith(("box ", "|1|"))


def test_with_nobody_to_ask_a_new_key_is_not_trusted(lamina, hosts):
    hosts.add("box", trusted=False)
    run = subprocess.run(
        ["setsid", "-w", "lamina-cli", "host", "add", "box"], capture_output=True, text=True, check=False
    )
    assert run.returncode == 1 and "Host key verification failed" in run.stderr
    assert hosts.known.read_text() == "" and lamina.report("host", "list") == []


def test_a_missing_program_is_named(lamina, hosts):
    hosts.add("box")
    assert "box cannot start /opt/lamina-cli. Install" in ending(
        lamina.start("host", "add", "box", "--program", "/opt/lamina-cli")
    )


def test_both_versions_are_named(lamina, faulty_link):
    own = subprocess.check_output(["lamina-cli", "--version"], text=True).split()[1]
    other = "9" + own[1:]
    faulty_link(f"{own}={other}")
    errors = ending(lamina.start(*RUN, "--place", "cpu@box"))
    assert f"box has Lamina {other}" in errors and f"this machine has {own}" in errors


def test_a_lamina_from_before_hosts_is_known_as_such(lamina, hosts):
    hosts.add("box")
    Path("old").write_text("""#!/bin/sh\necho 'Error: "serve" is not a command.' >&2\nexit 2\n""")
    Path("old").chmod(0o755)
    assert "from before hosts" in ending(lamina.start("host", "add", "box", "--program", Path("old").resolve()))


def test_a_host_that_refuses_or_is_silent(lamina, hosts):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ports = {"silent": silent.getsockname()[1], "closed": free_port()}
        hosts.config.write_text(
            "".join(f"Host {name}\nHostName 127.0.0.1\nPort {port}\n" for name, port in ports.items())
        )
        assert "Connection refused" in ending(lamina.start(*RUN, "--place", "cpu@closed"))
        assert "silent has not answered" in ending(lamina.start(*RUN, "--place", "cpu@silent"))
    assert subprocess.run(["pgrep", "-f", str(hosts.config)], check=False).returncode == 1


@pytest.mark.parametrize("fault", ["cut", "killed"])
def test_a_run_that_loses_its_host_ends_and_keeps_earlier_results(lamina, hosts, fault):
    box = hosts.add("box", delay_ms=20)
    lamina.report(*RUN, "--place", "cpu", "--out", "out")
    earlier = Path("out/results.csv").read_text()
    run = lamina.start(
        *RUN, *[FASHION / "images"] * 2000, "--place", "cpu=1-3", "--place", "cpu@box", "--out", "out", "--batch", 1
    )
    until(lambda: any((box.cache / "received").glob("[0-9a-f]*")))
    if fault == "cut":
        box.cut_file.touch()
    else:
        os.kill(next(iter(box.processes())), signal.SIGKILL)
    assert "The connection to box is lost" in ending(run)
    assert Path("out/results.csv").read_text() == earlier
    until(lambda: not box.processes(), PATIENCE)
    assert subprocess.run(["pgrep", "-f", str(hosts.config)], check=False).returncode == 1


def test_a_full_cache_there_is_named(lamina, hosts, namespaces):
    hosts.add("box", mounts=[(hosts.folder / "small", "64k")])
    (hosts.folder / "box/cache").symlink_to(hosts.folder / "small")
    errors = ending(lamina.start(*RUN, "--place", "cpu@box"))
    assert "On box: Cannot write" in errors and ("full" in errors or "No space" in errors)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("way", ["up", "down"])
def test_spoilt_messages_crash_nothing(lamina, faulty_link, way, seed):
    faulty_link(f"{way}:{seed}")
    run = lamina.start(*RUN, "--place", "cpu@box/link:int8=1-3", "--place", "cpu")
    errors = run.communicate(timeout=60)[1]
    assert run.returncode in (0, 1, 2) and "Segmentation" not in errors, errors
