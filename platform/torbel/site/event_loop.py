"""The server's event loop, which must watch thousands of sockets."""

import asyncio
import select
import selectors
import sys
from collections.abc import Sequence
from importlib import import_module
from selectors import EVENT_READ, EVENT_WRITE, SelectorKey

# On Windows, select() raises an error for more than 512, and that ends the loop.
_SOCKETS_A_CALL = 500
_POLL_SECONDS = 0.005

Ready = list[tuple[SelectorKey, int]]


def choose() -> None:
    """Call it before importing `daphne.server`, which makes its loop as it is imported."""
    if sys.platform == "win32":
        import_module("daphne")  # It sets a policy of its own, which ours must follow.
        asyncio.set_event_loop_policy(BatchedPolicy())
    else:
        import uvloop

        asyncio.set_event_loop_policy(uvloop.EventLoopPolicy())


class BatchedPolicy(asyncio.DefaultEventLoopPolicy):
    """Windows has no uvloop, and Twisted cannot use its proactor."""

    def new_event_loop(self) -> asyncio.AbstractEventLoop:
        return asyncio.SelectorEventLoop(_BatchedSelector())


class _BatchedSelector(selectors.SelectSelector):
    def select(self, timeout: float | None = None) -> Ready:
        if len(self.get_map()) <= _SOCKETS_A_CALL:
            return super().select(timeout)
        keys = list(self.get_map().values())
        batches = [keys[n : n + _SOCKETS_A_CALL] for n in range(0, len(keys), _SOCKETS_A_CALL)]
        ready = [found for batch in batches for found in _ready(batch, 0)]
        # Only one batch can be waited on, so the wait is short, and the loop then asks again.
        wait = _POLL_SECONDS if timeout is None else min(max(timeout, 0), _POLL_SECONDS)
        return ready or _ready(batches[0], wait)


def _ready(keys: Sequence[SelectorKey], seconds: float) -> Ready:
    readers = [key.fd for key in keys if key.events & EVENT_READ]
    writers = [key.fd for key in keys if key.events & EVENT_WRITE]
    # Windows reports a failed connection in the third list.
    readable, writable, failed = map(set, select.select(readers, writers, writers, seconds))
    writable |= failed
    found = (
        (key, EVENT_READ * (key.fd in readable) | EVENT_WRITE * (key.fd in writable))
        for key in keys
    )
    return [(key, events) for key, events in found if events]
