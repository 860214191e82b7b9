"""Dry runs of a large study, in a process of their own, so that nobody who plays waits for them."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import TypeVar, cast

import django

from torbel.engine import GameError
from torbel.infra.process import child_environment
from torbel.studies.design import Design
from torbel.studies.size import turns_of_a_society

T = TypeVar("T")

# Below both, the work takes less than starting a process does.
_TURNS_OF_ONE_EACH = 500
_TURNS_IN_ALL = 5000
_SECONDS = 90
# Each holds one of the threads that serve pages, so one more is turned away and does not queue.
_slots = threading.Semaphore(4)


def worked_out(work: Callable[[Design], T], design: Design) -> T:
    """`work` is a module's own function. Raises `GameError`, also if it takes too long."""
    if _is_small(design):
        return work(design)
    if not _slots.acquire(blocking=False):
        raise GameError("The server is busy with other large studies. Reload in a minute.")
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            env=child_environment(),
            input=pickle.dumps((work, design)),
            stdout=subprocess.PIPE,
            timeout=_SECONDS,
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise GameError("This study takes too long to work out while you edit.") from None
    finally:
        _slots.release()
    if isinstance(result := pickle.loads(done.stdout), GameError):
        raise result
    return cast(T, result)


def _is_small(design: Design) -> bool:
    study = design.study
    turns = sum(
        turns_of_a_society(design, each) * (1 + len(each.pool)) for each in study.treatments
    )
    # Where lengths are drawn, every society is played.
    return turns <= _TURNS_OF_ONE_EACH and turns * study.societies <= _TURNS_IN_ALL


def _answer() -> None:
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    django.setup()
    work, design = pickle.load(sys.stdin.buffer)
    try:
        pickle.dump(work(design), answers)
    except GameError as error:
        pickle.dump(error, answers)
    answers.flush()


if __name__ == "__main__":
    _answer()
