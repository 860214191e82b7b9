"""What Torbel costs before it does anything: the disk that it takes, and a command's start."""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.studies import public_goods
from tests.support.server import Torbel

_CHECKOUT = Path(__file__).parents[1]
_LARGE_MB = 25
_STARTS = 9


async def install(bench: Bench) -> None:
    """With no extras, in a new virtualenv. It needs the package index."""
    with bench.folder() as folder:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        pip = [sys.executable, "-m", "pip", "--python", str(folder), "install", "--quiet"]
        pins = ["--constraint", str(_CHECKOUT / "requirements.txt")]
        subprocess.run([*pip, *pins, _CHECKOUT], check=True, stdout=sys.stderr)
        [packages] = folder.glob("lib/*/site-packages")
        bench.note("install", "MB of a plain install", _megabytes(packages), at_most=400)
        compiled = sum(map(_megabytes, packages.rglob("__pycache__")))
        bench.note("install", "Of which Python's compiled files", compiled)
        sizes: dict[str, float] = {}
        for each in packages.iterdir():
            name = each.name.partition(".")[0]  # With its shared libraries, as in numpy.libs.
            sizes[name] = sizes.get(name, 0) + _megabytes(each)
        for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
            if sizes[name] >= _LARGE_MB:
                bench.note("install", f"MB of {name}", sizes[name])


def _megabytes(path: Path) -> float:
    """The sum of the files' lengths, which does not depend on the file system."""
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file()) / 1e6


async def start(bench: Bench) -> None:
    """Whole commands that have next to nothing to do."""
    with bench.folder() as folder:
        torbel = Torbel(folder, **bench.database())
        study = torbel.study(public_goods(1, 1, bot=4))
        session = torbel.json("run", study, "--out", "out")["session"]
        for command in (
            ["games"],
            ["validate", str(study)],
            ["export", session, "--out", "out"],
            ["pay", session],
        ):
            seconds = statistics.median(_seconds(torbel, command) for _ in range(_STARTS))
            bench.note("start", f"Median seconds of torbel {command[0]}", seconds, at_most=0.5)


def _seconds(torbel: Torbel, command: list[str]) -> float:
    began = time.perf_counter()
    done = subprocess.run(
        [*torbel.program, *command], cwd=torbel.folder, env=torbel.environment, capture_output=True
    )
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - began
