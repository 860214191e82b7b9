"""Interrupts an author's code that runs for too long without handing back control.

All societies share one thread, so a step that loops or sleeps would stop them all. A step is timed
in ticks. A process that is frozen gets none, so a freeze is never blamed on the game.
"""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, ParamSpec, TypeVar
from weakref import WeakSet

from torbel.engine.errors import GameError, Line, authors_line

P = ParamSpec("P")
T = TypeVar("T")

VARIABLE = "TORBEL_STEP_SECONDS"
WITH_PEOPLE = 2
# Also for imports, since a large library takes seconds to load.
WITHOUT_PEOPLE = 20
_TICK_SECONDS = 0.1
_DEBUGGERS = ("bdb", "pydevd")


class _Overrun(BaseException):
    """Raised inside the step. It is no `Exception`, so that an author's handlers let it pass."""

    def __del__(self) -> None:
        # Dropped while the step still runs, it was swallowed by a bare `except:`. It is raised
        # again at the next line, which is outside that handler.
        if _local.watch.running and _local.watch.error:
            for frame in _step_frames(sys._getframe().f_back):
                frame.f_trace = _raise_again
            sys.settrace(lambda *_: None)


def _raise_again(*_: object) -> Any:
    raise _Overrun


class _Watch:
    """One thread's step, if it is in one."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.people_wait = False
        self.by_signal = False
        self.running = False
        self.ticks = self.import_ticks = 0
        self.error: GameError | None = None
        self.lock = threading.Lock()

    def start(self) -> None:
        self.ticks, self.import_ticks, self.error, self.running = 0, 0, None, True
        if self.by_signal:
            signal.setitimer(signal.ITIMER_REAL, _TICK_SECONDS, _TICK_SECONDS)
        elif self not in _watched:
            _watch_from_thread(self)

    def stop(self) -> None:
        with self.lock:
            self.running = False
        if self.by_signal:
            signal.setitimer(signal.ITIMER_REAL, 0)

    def tick(self, top: FrameType | None) -> bool:
        """Returns whether the step must be interrupted."""
        frames = list(_step_frames(top)) if self.running else []
        modules = {frame.f_globals.get("__name__") for frame in frames}
        if not frames or not modules.isdisjoint(_DEBUGGERS):
            return False
        self.ticks += 1
        self.import_ticks += any(frame.f_code.co_name == "<module>" for frame in frames)
        for ticks, limit in (
            (self.ticks - self.import_ticks, _limit(self.people_wait)),
            (self.ticks, _limit(people_wait=False)),
        ):
            if ticks * _TICK_SECONDS >= limit and not self.error:
                self.error = GameError(
                    f"This code was stopped after running for {limit:g} s without a break. Does it "
                    f"loop for ever, or sleep? If it only needs longer, raise {VARIABLE}.",
                    _line(frames),
                )
        return bool(self.error)


class _Local(threading.local):
    def __init__(self) -> None:
        self.watch = _Watch()


_local = _Local()
_watched: WeakSet[_Watch] = WeakSet()
_registering = threading.Lock()
_watchdog: threading.Thread | None = None


def limited(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call an author's code. Past the limit, raises a `GameError` with the line that it was on."""
    watch = _local.watch
    if watch.running:
        return work(*args, **kwargs)
    tracing = sys.gettrace()
    try:
        try:
            watch.start()
            result = work(*args, **kwargs)
        finally:
            watch.stop()
    except BaseException:
        watch.stop()  # The interruption may have landed in the first call.
        if not watch.error:
            raise
    if watch.error:
        sys.settrace(tracing)
        raise watch.error
    return result


@contextmanager
def people_waiting(waiting: bool = True) -> Iterator[None]:
    """Gives this thread's steps the shorter limit."""
    watch = _local.watch
    before, watch.people_wait = watch.people_wait, waiting
    try:
        yield
    finally:
        watch.people_wait = before


def use_signals() -> None:
    """For the main thread of a process that is ours. Unlike the watchdog thread, a signal also
    breaks into a sleep, a blocked socket and a regular expression. Windows has no such signal."""

    def on_tick(_: int, frame: FrameType | None) -> None:
        if _local.watch.tick(frame):
            raise _Overrun

    if sys.platform != "win32":
        signal.signal(signal.SIGALRM, on_tick)
        _local.watch.by_signal = True


def _watch_from_thread(watch: _Watch) -> None:
    global _watchdog
    with _registering:
        _watched.add(watch)
        if _watchdog is None or not _watchdog.is_alive():
            _watchdog = threading.Thread(target=_keep_watch, name="time limit", daemon=True)
            _watchdog.start()


def _keep_watch() -> None:
    while True:
        time.sleep(_TICK_SECONDS)
        with _registering:
            busy = [watch for watch in _watched if watch.running]
        for watch in busy:
            with watch.lock:
                if watch.tick(sys._current_frames().get(watch.thread)):
                    thread, error = ctypes.c_ulong(watch.thread), ctypes.py_object(_Overrun)
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, error)


def _limit(people_wait: bool) -> float:
    seconds = float(os.environ.get(VARIABLE, "").strip() or WITH_PEOPLE)
    return seconds if people_wait else max(seconds, WITHOUT_PEOPLE)


def _step_frames(frame: FrameType | None) -> Iterator[FrameType]:
    """From this frame out to the call of `limited`."""
    while frame and frame.f_code is not limited.__code__:
        if frame.f_globals is not globals():
            yield frame
        frame = frame.f_back


def _line(frames: list[FrameType]) -> Line | None:
    """The author's own line, rather than one in a library that it called."""
    lines = [(frame, frame.f_lineno) for frame in frames]
    own = [line for line in lines if "site-packages" not in line[0].f_code.co_filename]
    return authors_line(own) or authors_line(reversed(lines))
