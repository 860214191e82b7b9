"""Lets a server's threads import large libraries on first need, without getting half of one."""

import sys
import threading
from functools import cache
from typing import Any


@cache
def take_turns() -> None:
    """From now on, one thread at a time loads modules. Those that are loaded wait for nothing.

    Python has a lock for each module. When two threads come into a package by different ways, it
    ends their deadlock by handing one a half-made module. Libraries import lazily too, so locks
    around our own imports would not do.
    """
    machinery: Any = sys.modules["_frozen_importlib"]
    load, turn = machinery._find_and_load, threading.RLock()

    def load_in_turn(name: str, *more: object) -> Any:
        if name in sys.modules:
            return load(name, *more)
        with turn:
            return load(name, *more)

    machinery._find_and_load = load_in_turn
