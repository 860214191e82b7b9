"""Other platforms' servers, and what a process costs: its CPU time, memory and profile."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.server import eventually

PY_SPY = Path(sys.executable).with_name("py-spy")


@contextmanager
def peer(
    command: Sequence[object], folder: Path, project: dict[str, str], env: dict[str, str], port: int
) -> Iterator[int]:
    """Writes the project's files, and gives the server's process id once it listens."""
    words, log = list(map(str, command)), folder / "log"
    for name, text in project.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    with log.open("w") as output:
        server = subprocess.Popen(
            words,
            cwd=folder,
            env={"PATH": f"{Path(words[0]).parent}:{os.defpath}", **env},
            stdout=output,
            stderr=output,
            process_group=0,  # oTree starts a second process, for timeouts.
        )

    def is_listening() -> bool:
        assert server.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        eventually(is_listening, 120)
        yield server.pid
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def cpu_seconds(pid: int) -> float:
    """Of all its threads. A database server's time is not in it."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def machine_cpu_seconds() -> float:
    user, nice, system, _, _, hard, soft = map(int, Path("/proc/stat").read_text().split()[1:8])
    return (user + nice + system + hard + soft) / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int, peak: bool = False) -> float:
    """Resident memory, now or at its highest."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:" if peak else "VmRSS:")[2].split()[0]) * 1024 / 1e6


@contextmanager
def profiled(pid: int, file: Path | None, span: str) -> Iterator[None]:
    """Add py-spy's raw stacks to `file`, each under a root frame that names the span."""
    if file is None:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        stacks = Path(folder, "stacks")
        options = ["--format", "raw", "--nonblocking", "--output", str(stacks), "--pid", str(pid)]
        spy = subprocess.Popen(
            [PY_SPY, "record", *options], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        assert spy.stdout
        greeting = spy.stdout.readline()
        try:
            yield
        finally:
            spy.send_signal(signal.SIGINT)
            said = greeting + spy.communicate()[0]
        if not stacks.exists():
            raise RuntimeError(f"py-spy wrote no profile: {said.decode()}")
        with file.open("a") as output:
            output.writelines(f"{span};{line}\n" for line in stacks.read_text().splitlines())
