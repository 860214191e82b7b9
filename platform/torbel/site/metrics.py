"""Figures for Prometheus. None has a label that could name a person or a study."""

import asyncio
import time
from collections.abc import Iterator

from django.db import Error as DatabaseError
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from torbel.payments.models import Transfer
from torbel.play.hub import Hub
from torbel.site.traffic import Traffic
from torbel.storage.database import in_database
from torbel.storage.models import Job, Log, ModelCall, Session

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_TICK_SECONDS = 0.25
_LAG_BUCKETS = (0.005, 0.025, 0.1, 0.25, 1, 5)
_PATIENCE_SECONDS = 3
_RECENT_CALLS = 200
_WRITER = {
    "commits": "Transactions that appended to logs",
    "entries": "Entries appended to logs",
    "seconds": "Time spent appending to logs",
}


class Metrics(Collector):
    def __init__(self, hub: Hub, traffic: Traffic) -> None:
        self._hub = hub
        self._traffic = traffic
        self._stored: list[Metric] = []
        self._registry = CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self._lag = Histogram(
            "torbel_event_loop_lag_seconds",
            "How late a timer fires",
            buckets=_LAG_BUCKETS,
            registry=self._registry,
        )

    async def watch_lag(self) -> None:
        while True:
            due = time.monotonic() + _TICK_SECONDS
            await asyncio.sleep(_TICK_SECONDS)
            self._lag.observe(max(time.monotonic() - due, 0))

    async def text(self) -> bytes:
        """Without the database, its figures are left out, and not shown as zero."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                self._stored = await in_database(_from_database)
        except (DatabaseError, TimeoutError):
            self._stored = []
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        yield _gauge("sockets", "Open sockets", len(self._traffic.sockets))
        yield _gauge("requests", "Requests being answered", self._traffic.requests)
        yield _gauge("logs_in_memory", "Societies' and participants' logs", len(self._hub.logs))
        for name, meaning in _WRITER.items():
            value = getattr(self._hub.writer, name)
            yield CounterMetricFamily(f"torbel_writer_{name}", meaning, value)
        yield _gauge("database_up", "Whether the database answered", bool(self._stored))
        yield from self._stored


def _from_database() -> list[Metric]:
    live = Session.objects.filter(state__in=[Session.State.OPEN, Session.State.PAUSED])
    states = list(live.values_list("state", flat=True))
    started = Log.objects.filter(session__in=live, society__isnull=False, outcome="")
    recent = ModelCall.objects.order_by("-pk").values_list("failure", flat=True)[:_RECENT_CALLS]
    failures = list(recent)
    playing = started.filter(fault="", length__gt=0)
    doubtful = Transfer.objects.filter(state=Transfer.State.IN_DOUBT)
    return [
        _gauge("sessions_open", "Open sessions", states.count(Session.State.OPEN)),
        _gauge("sessions_paused", "Paused sessions", states.count(Session.State.PAUSED)),
        _gauge("societies_in_play", "Societies that have started and not ended", playing.count()),
        _gauge(
            "societies_faulted", "Societies paused by a fault", started.exclude(fault="").count()
        ),
        _gauge(
            "model_jobs_waiting", "Asks that await a model", Job.objects.filter(reply="").count()
        ),
        _gauge(
            "model_failure_ratio",
            f"The share of the latest {_RECENT_CALLS} model calls that failed",
            sum(map(bool, failures)) / max(len(failures), 1),
        ),
        _gauge("payments_in_doubt", "Transfers that may or may not be paid", doubtful.count()),
    ]


def _gauge(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"torbel_{name}", meaning, value)
