"""Processes that take work off this one, so that a large job uses every core.

A helper is a fresh interpreter on every system. Unlike `multiprocessing`, it does not run the
caller's script again, and it ends when its pipe closes, however this process ends.
"""

import asyncio
import gc
import inspect
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import IO, Any

import django
from django.conf import settings

from torbel.infra.process import tune_process

logger = logging.getLogger(__name__)

# Each has connections of its own, and SQLite takes one writer at a time.
_MOST = 8
# Of work, to repay a helper's start.
_SECONDS_EACH = 2


class Lost(Exception):
    """The helper has ended, perhaps with part of the work done. Its caller does the rest."""


def worth_starting(seconds: float) -> int:
    """How many helpers to start for work that would take this process that long. Never one."""
    wanted: int = settings.PROCESSES or min(_cores(), _MOST, int(seconds / _SECONDS_EACH))
    return wanted if wanted > 1 else 0


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Helper:
    def __init__(self) -> None:
        self._numbers = count()
        self._calls: dict[int, Future[Any]] = {}
        self._lock = threading.Lock()
        self._lost = self._closed = False
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"DJANGO_SETTINGS_MODULE": "torbel.site.settings"}
            | dict(os.environ, PYTHONPATH=os.pathsep.join(map(os.path.abspath, sys.path))),
            # Ctrl-C is for this process to act on.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        threading.Thread(target=self._listen, name="helper", daemon=True).start()
        self._send(settings.DATABASES["default"])

    @property
    def load(self) -> float:
        """The calls that it has not answered."""
        return float("inf") if self._lost else len(self._calls)

    def call(self, work: Callable[..., Any], *arguments: object) -> Future[Any]:
        """`work` is a module's function. Those that are `async` run side by side."""
        number, result = next(self._numbers), Future[Any]()
        result.set_running_or_notify_cancel()
        with self._lock:
            if self._lost:
                result.set_exception(Lost())
                return result
            self._calls[number] = result
        self._send((number, work, arguments))
        return result

    def close(self) -> None:
        assert self._process.stdin
        self._closed = True
        self._process.kill()
        self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()

    def _send(self, message: object) -> None:
        assert self._process.stdin
        with suppress(OSError):  # It has ended, as `_listen` finds too.
            _write(self._process.stdin, message)

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as replies, suppress(Exception):
            while True:
                number, result = pickle.load(replies)
                self._calls.pop(number).set_result(result)
        self._process.kill()
        if not self._closed:
            logger.warning("A helper process has ended. The work goes on without it.")
        with self._lock:
            self._lost = True
        for call in self._calls.values():
            call.set_exception(Lost())


def start(number: int) -> list[Helper]:
    """Fewer, if the system will not start so many."""
    helpers = []
    with suppress(OSError):
        for _ in range(number):
            helpers.append(Helper())
    return helpers


def _write(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _serve() -> None:
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A game's print() or input() must not reach the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    tune_process()
    settings.DATABASES["default"] = pickle.load(calls)
    django.setup()
    gc.freeze()
    loop = asyncio.new_event_loop()
    # Queries are refused on a thread that runs a loop, so plain functions get their own.
    plain = ThreadPoolExecutor(1)

    async def answer(number: int, work: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        try:
            if inspect.iscoroutinefunction(work):
                result = await work(*arguments)
            else:
                result = await loop.run_in_executor(plain, work, *arguments)
            _write(replies, (number, result))
        except BaseException:
            os._exit(1)  # If the fault is in the work, the caller meets it too, and reports it.

    def listen() -> None:
        try:
            while True:
                asyncio.run_coroutine_threadsafe(answer(*pickle.load(calls)), loop)
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    loop.run_forever()


if __name__ == "__main__":
    with suppress(EOFError):
        _serve()
