"""A worker in a process of its own. It calls models, plays runs, polls recruiters and pays."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from celery.worker import state
from django.db import Error, connection
from django.db.models import Q

from torbel.batch import worker
from torbel.infra import diagnostics
from torbel.infra.celery import start_worker
from torbel.play.due import sessions_with_jobs
from torbel.play.model_worker import caller
from torbel.recruiters import tasks as recruiting

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1
_QUEUE_SECONDS = 3
DRAIN_SECONDS = 25


def work(ready: Callable[[], None]) -> None:
    """Run until the process is told to stop. Calls in flight are paid for, and so waited for."""
    diagnostics.catch_strays()
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    queue = start_worker()
    _look_for_work()
    ready()
    while not stopping.wait(_LOOK_SECONDS):
        _look_for_work()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # A second Ctrl-C does not wait.
    give_up = time.monotonic() + DRAIN_SECONDS
    caller().stop_claiming()
    with suppress(Error):  # Its silence says the same, a little later.
        worker.sign_out()
    # As Celery's own handler does. Other workers get the messages from now on.
    state.should_stop = 0  # type: ignore[assignment]
    queue.join(_QUEUE_SECONDS)
    working = wind_down()
    while working() and time.monotonic() < give_up:
        time.sleep(0.05)
    leave(finished=not working())


def wind_down() -> Callable[[], bool]:
    """Take no more work. Returns a test of whether a model call or a payment is still under way."""
    caller().stop_claiming()
    paying = threading.Thread(target=recruiting.finish, daemon=True)
    paying.start()
    return lambda: caller().busy or paying.is_alive()


def leave(finished: bool) -> NoReturn:
    """An ordinary exit would wait for every thread, however long it takes."""
    if not finished:
        logger.warning("Stopping with work unfinished after %d s.", DRAIN_SECONDS)
    sys.stdout.flush()
    logging.shutdown()
    os._exit(0)


def _look_for_work() -> None:
    """What the queue would have brought, had it not been down."""
    try:
        for session in sessions_with_jobs(Q(batch=False)):
            caller().wake(session)
        recruiting.start_due()
        worker.sign_in()
    except Exception as error:
        logger.warning("Could not look for work (%s). Trying again.", error)
        connection.close()
