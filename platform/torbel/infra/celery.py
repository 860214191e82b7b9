"""The queue only wakes workers. The database says what is due, so a lost message costs a delay."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from celery import Celery
from django.conf import settings

logger = logging.getLogger(__name__)

_STALE_SECONDS = 10


def _configuration() -> dict[str, object]:
    return {
        "broker_url": settings.REDIS_URL or "memory://localhost/",
        "broker_transport_options": (
            {"socket_connect_timeout": 2, "socket_timeout": 10, "max_retries": 0}
            if settings.REDIS_URL
            # Brief beside a model's call, and rare enough to leave an idle server idle.
            else {"polling_interval": 0.05}
        ),
        "broker_connection_max_retries": None,
        "task_default_queue": "torbel",
        "task_ignore_result": True,
        "task_publish_retry": False,
        "worker_cancel_long_running_tasks_on_connection_loss": False,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
    }


app = Celery("torbel", include=settings.TASK_MODULES, fixups=[])
app.add_defaults(_configuration)

_sender = ThreadPoolExecutor(1, thread_name_prefix="queue")
_unsent: set[tuple[str, str]] = set()


def wake(task: str, id: str) -> None:
    """Returns at once, even while the broker is down."""
    if (task, id) not in _unsent:
        _unsent.add((task, id))
        _sender.submit(_send, task, id)


def _send(task: str, id: str) -> None:
    _unsent.discard((task, id))
    try:
        if not settings.REDIS_URL:
            start_worker()
        app.send_task(task, [id], expires=_STALE_SECONDS)
    except Exception as error:
        logger.warning("Could not wake a worker (%s). It will find the work itself.", error)


@cache
def start_worker() -> threading.Thread:
    """Tasks hand their work to other threads, so one is enough to take them."""
    worker = app.WorkController(
        pool_cls="solo",
        concurrency=1,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    thread = threading.Thread(target=worker.start, name="celery", daemon=True)
    thread.start()
    return thread
