"""The queue only wakes workers. The database says what is due."""

import threading
from functools import cache

from celery import Celery

app = Celery(
    "torbel",
    broker="memory://localhost/",
    include=["torbel.live.tasks", "torbel.recruiters.tasks"],
    fixups=[],
)
app.conf.update(
    # Brief beside a model's call, and rare enough to leave an idle server idle.
    broker_transport_options={"polling_interval": 0.05},
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
)


@cache
def start_embedded_worker() -> None:
    worker = app.WorkController(
        pool_cls="solo",
        concurrency=1,
        without_heartbeat=True,
        without_mingle=True,
        without_gossip=True,
    )
    threading.Thread(target=worker.start, name="celery", daemon=True).start()
