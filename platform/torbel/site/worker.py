"""A worker in a process of its own. It calls models, polls recruiters and pays."""

import logging
import signal
import threading
import time
from collections.abc import Callable

from django.db import connection
from django.db.models import Q

from torbel.live.caller import caller
from torbel.live.due import sessions_with_jobs
from torbel.recruiters import tasks as recruiting
from torbel.site.celery import start_worker

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 1
DRAIN_SECONDS = 25


def work(ready: Callable[[], None]) -> None:
    """Run until the process is told to stop. Calls in flight are paid for, and so waited for."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    start_worker()
    ready()
    while not stopping.wait(_LOOK_SECONDS):
        _look_for_work()
    caller().stop_claiming()
    give_up = time.monotonic() + DRAIN_SECONDS
    while caller().busy and time.monotonic() < give_up:
        time.sleep(0.05)


def _look_for_work() -> None:
    """What the queue would have brought, had it not been down."""
    try:
        for session in sessions_with_jobs(Q(batch=False)):
            caller().wake(session)
        recruiting.start_due()
    except Exception as error:
        logger.warning("Could not look for work (%s). Trying again.", error)
        connection.close()
