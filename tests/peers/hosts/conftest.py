"""Machines and links for the tests of hosts."""

import os
import sys
from pathlib import Path

import pytest
import ssh_hosts


@pytest.fixture
def hosts(lamina, monkeypatch):
    """Starts ssh servers. The program knows no hosts but those that the test adds."""
    if not ssh_hosts.SSHD:
        assert not os.environ.get("CI"), "CI needs sshd"
        pytest.skip("no sshd")
    for kind in ("config", "state"):
        monkeypatch.setenv(f"XDG_{kind.upper()}_HOME", str(lamina.folder / kind))
    monkeypatch.delenv("LAMINA_SSH", raising=False)
    with ssh_hosts.Hosts(lamina.folder / "hosts") as started:
        monkeypatch.setenv("PATH", f"{started.folder}/bin:{os.environ['PATH']}")
        yield started


@pytest.fixture
def namespaces():
    if not ssh_hosts.has_namespaces():
        pytest.skip("no right to make namespaces")


@pytest.fixture
def faulty_link(hosts, monkeypatch):
    """Returns a function that makes every host this machine, behind a link with a fault of faulty_link.py."""
    script = Path(__file__).with_name("faulty_link.py")
    return lambda fault: monkeypatch.setenv("LAMINA_SSH", f"{sys.executable} {script} {fault}")
