"""Real ssh servers for tests and benchmarks, each with a cache and a state of its own.

Run alone, it serves one until its input ends. FOLDER/bin then has the `ssh` that knows the host.
"""

import argparse
import contextlib
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

SSHD = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def has_namespaces():
    return subprocess.run(["unshare", "-nm", "true"], capture_output=True, check=False).returncode == 0


def make_key(file, passphrase=""):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", passphrase, "-f", file], check=True)
    return Path(f"{file}.pub").read_text()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Host:
    def __init__(self, folder, name):
        self.name = name
        self.folder = folder / name
        self.cache = self.folder / "cache/lamina"
        self.runs = self.folder / "state/lamina/hosted"
        self.cut_file = self.folder / "cut"
        self.sides = []
        self.folder.mkdir()

    def processes(self):
        """By their numbers, the arguments of Lamina's processes there."""
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                arguments = (process / "cmdline").read_text().split("\0")
                if "serve" in arguments and f"XDG_STATE_HOME={self.folder}/" in (process / "environ").read_text():
                    found[int(process.name)] = arguments
        return found

    def shape(self, mbit_s):
        for side, device in zip(self.sides, ("near", "far"), strict=True):
            burst = max(3200, int(mbit_s * 125))  # A millisecond's worth.
            rule = f"tc qdisc replace dev {device} root tbf rate {mbit_s}mbit burst {burst} latency 100ms"
            subprocess.run([*side, *rule.split()], check=True, env={"PATH": SYSTEM_PATH})


class Hosts(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = Path(folder).resolve()
        self.config = self.folder / "ssh_config"
        self.known = self.folder / "known_hosts"
        (self.folder / "bin").mkdir(parents=True)
        self.config.touch()
        self.known.touch()
        ssh = self.folder / "bin/ssh"
        # ssh takes no other home than the account's. The log shows whether anything has tried to connect.
        ssh.write_text(f"""#!/bin/sh
echo "$@" >>{self.folder}/log
for word; do [ "$before" = -- ] && near=$(cat {self.folder}/near_$word 2>/dev/null); before=$word; done
exec $near {shutil.which("ssh")} -F {self.config} "$@"
""")
        ssh.chmod(0o755)

    def attempts(self):
        log = self.folder / "log"
        return log.read_text().splitlines() if log.exists() else []

    def start(self, command):
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)
        self.callback(process.wait)
        self.callback(os.killpg, process.pid, signal.SIGKILL)
        return process

    def namespace(self):
        """The start of a command that runs in a new one."""
        holder = self.start(["unshare", "-n", "sleep", "infinity"])
        until(lambda: os.readlink(f"/proc/{holder.pid}/ns/net") != os.readlink("/proc/self/ns/net"))
        return ["nsenter", "-n", "-t", str(holder.pid)]

    def lay_link(self, host, mbit_s):
        near, far = host.sides = [self.namespace(), self.namespace()]
        for side, command in (
            (near, f"ip link add near type veth peer name far netns {far[-1]}"),
            (near, "ip address add 192.0.2.1/24 dev near"),
            (far, "ip address add 192.0.2.2/24 dev far"),
            (near, "ip link set near up"),
            (far, "ip link set far up"),
        ):
            subprocess.run([*side, *command.split()], check=True, env={"PATH": SYSTEM_PATH})
        host.shape(mbit_s)

    def add(self, name, *, mbit_s=None, delay_ms=None, passphrase="", trusted=True, mounts=()):
        """`mounts` are folders and sizes of empty disks that only the host sees. They and a rate need namespaces."""
        host = Host(self.folder, name)
        self.callback(lambda: [os.kill(process, signal.SIGKILL) for process in host.processes()])
        address, port = ("192.0.2.2", 22) if mbit_s else ("127.0.0.1", free_port())
        if mbit_s:
            self.lay_link(host, mbit_s)
        near, far = host.sides or ([], [])
        key = make_key(host.folder / "host_key")
        (host.folder / "authorized").write_text(make_key(host.folder / "key", passphrase))
        variables = {name: value for name, value in os.environ.items() if name.startswith(("OMP_", "ASAN_", "OCL_"))}
        variables["PATH"] = f"{Path(shutil.which('lamina-cli')).parent}:{SYSTEM_PATH}"
        variables |= {f"XDG_{kind.upper()}_HOME": host.folder / kind for kind in ("cache", "state", "config")}
        settings = " ".join(f"{key}={value}" for key, value in variables.items())
        (host.folder / "sshd_config").write_text(
            f"ListenAddress {address}:{port}\nHostKey {host.folder}/host_key\nPidFile {host.folder}/pid\n"
            f"AuthorizedKeysFile {host.folder}/authorized\nStrictModes no\nPasswordAuthentication no\n"
            f"KbdInteractiveAuthentication no\nSetEnv {settings}\n"
        )
        if os.geteuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        command = [*far, SSHD, "-D", "-f", host.folder / "sshd_config", "-E", host.folder / "sshd_log"]
        for folder, size in mounts:
            Path(folder).mkdir(parents=True, exist_ok=True)
            mount = f'mount -t tmpfs -o size={size} none {folder} && exec "$@"'
            command = ["unshare", "-m", "sh", "-c", mount, "sh", *command]
        self.start(command)
        until((host.folder / "pid").exists)

        lines = [f"Host {name}", f"HostName {address}", f"Port {port}", f"IdentityFile {host.folder}/key"]
        lines += [
            "IdentitiesOnly yes",
            "IdentityAgent none",
            f"UserKnownHostsFile {self.known}",
            f"HostKeyAlias {name}",
        ]
        if delay_ms is not None:
            proxy = [sys.executable, Path(__file__).with_name("delay_proxy.py"), address, port, delay_ms, host.cut_file]
            lines.append(f"ProxyCommand {shlex.join(map(str, proxy))}")
        if near:
            (self.folder / f"near_{name}").write_text(" ".join(near))
        self.config.write_text(self.config.read_text() + "\n".join(lines) + "\n")
        if trusted:
            self.known.write_text(f"{self.known.read_text()}{name} {key}")
        return host


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("name")
    parser.add_argument("--mbit-s", type=float)
    parser.add_argument("--delay-ms", type=float)
    parser.add_argument("--passphrase", default="")
    parser.add_argument("--untrusted", dest="trusted", action="store_false")
    options = vars(parser.parse_args())
    with Hosts(options.pop("folder")) as hosts:
        hosts.add(**options)
        print("ready", flush=True)
        sys.stdin.read()
