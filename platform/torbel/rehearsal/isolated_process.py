"""Runs a rehearsal in a process of its own, which knows of no real database or account."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from django.core.management.base import CommandError
from filelock import FileLock

from torbel.rehearsal.protocol import (
    BROKE_OFF,
    ORDER_FILE,
    PARENT_LOCK,
    PROGRESS_FILE,
    RESULT_FILE,
    Order,
    Result,
)

_PREFIXES = ("TORBEL_", "PROLIFIC_", "AWS_", "OTREE_", "CELERY_", "DATABASE_URL", "REDIS_URL")
_MODEL_KEYS = ("_API_KEY", "_AUTH_TOKEN")
# For starting, paying and ending, beside the time allowed for play.
_SPARE_SECONDS = 300
_LOOK_SECONDS = 0.1


def environment(given: Mapping[str, str], home: Path, models: bool) -> dict[str, str]:
    kept = {
        name: value
        for name, value in given.items()
        if not name.startswith(_PREFIXES) and (models or not name.endswith(_MODEL_KEYS))
    }
    direct = ",".join(filter(None, [kept.get("no_proxy") or kept.get("NO_PROXY"), "127.0.0.1"]))
    return kept | {
        "DJANGO_SETTINGS_MODULE": "torbel.site.settings",
        "TORBEL_HOME": str(home),
        "NO_PROXY": direct,
        "no_proxy": direct,
    }


def rehearse(order: Order, models: bool, watch: Callable[[float], None]) -> Result:
    """`watch` is told the share of play that is over. `KeyboardInterrupt` from it stops play."""
    stops = (signal.SIGINT, signal.SIGTERM)
    before = {number: signal.signal(number, signal.default_int_handler) for number in stops}
    try:
        with (
            tempfile.TemporaryDirectory(prefix="torbel-rehearsal-") as folder,
            FileLock(Path(folder, PARENT_LOCK)),
        ):
            return _rehearse_in(Path(folder), order, models, watch)
    except KeyboardInterrupt:
        raise CommandError("The rehearsal was stopped. Nothing is left of it.") from None
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _rehearse_in(
    folder: Path, order: Order, models: bool, watch: Callable[[float], None]
) -> Result:
    (folder / ORDER_FILE).write_bytes(msgspec.json.encode(order))
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "torbel.rehearsal", str(folder)],
        env=environment(os.environ, folder / "home", models),
        stdin=subprocess.DEVNULL,
        stdout=2,
        start_new_session=True,
    ) as child:
        give_up, done = time.monotonic() + order.most_seconds + _SPARE_SECONDS, 0.0
        try:
            while child.poll() is None:
                if time.monotonic() > give_up:
                    raise CommandError("The rehearsal's server hung, and was stopped.")
                with suppress(OSError, ValueError):  # Not written yet, or being written.
                    done = float((folder / PROGRESS_FILE).read_text())
                watch(done)
                time.sleep(_LOOK_SECONDS)
        finally:
            child.kill()
            child.wait()
    if not (folder / RESULT_FILE).exists():
        raise CommandError(f"{BROKE_OFF} The lines above say why.")
    result: Result | str = msgspec.json.decode(
        (folder / RESULT_FILE).read_bytes(), type=Result | str
    )
    if isinstance(result, str):
        raise CommandError(result)
    return result
