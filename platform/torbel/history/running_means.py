"""Running means of numeric answers. Each entry is read once, however often a page polls."""

import threading
from collections import Counter, defaultdict
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Q

from torbel.engine import Amount, Integer, events
from torbel.engine.events import Asked, Event
from torbel.engine.values import decode
from torbel.history.records import DecisionRecord, LogReader
from torbel.storage.models import Entry, Session

# The first look at a large session is spread over several polls, so that play never waits for it.
_ENTRIES_A_POLL = 10_000
_LOGS_A_POLL = 200


class Topic(NamedTuple):
    part: int
    ask: str
    by_people: bool


class Cell(NamedTuple):
    topic: Topic
    treatment: str
    round: int


class Means:
    def __init__(self) -> None:
        self.behind = False
        self._lock = threading.Lock()
        self._read: Counter[int] = Counter()
        self._readers: dict[int, LogReader] = defaultdict(LogReader)
        self._numeric: set[tuple[int, str]] = set()
        self._sums: dict[Cell, float] = defaultdict(float)
        self._counts: Counter[Cell] = Counter()

    def latest(self, session: Session) -> dict[Cell, float]:
        started = session.societies.filter(log__length__gt=0)
        logs = list(started.values_list("log", "log__length", "treatment"))
        treatments = {log: treatment for log, _, treatment in logs}
        with self._lock:
            # The furthest behind come first, so that busy societies starve no other.
            unread_of = Counter({log: length for log, length, _ in logs}) - self._read
            grown = [log for log, _ in unread_of.most_common(_LOGS_A_POLL)]
            tails = [Q(log_id=log, sequence__gt=self._read[log]) for log in grown]
            unread = Entry.objects.filter(reduce(or_, tails, Q(log_id__in=[])))
            rows = unread.order_by("log_id", "sequence").values_list("log_id", "sequence", "event")
            for log, sequence, event in rows[:_ENTRIES_A_POLL]:
                self._follow(log, treatments[log], events.load(event))
                self._read[log] = sequence
            self.behind = any(length > self._read[log] for log, length, _ in logs)
            return {cell: self._sums[cell] / count for cell, count in self._counts.items()}

    def _follow(self, log: int, treatment: str, event: Event) -> None:
        match self._readers[log].read(event):
            case Asked(field=Integer() | Amount(), aside=False) as ask if ask.place.round:
                self._numeric.add((log, ask.id))
            case DecisionRecord(id, name, place, answer=answer) if (log, id) in self._numeric:
                self._numeric.remove((log, id))
                if answer.chosen is None:  # A default, or a fork's change, is nobody's choice.
                    return
                cell = Cell(
                    Topic(place.part, name, answer.source == "human"), treatment, place.round
                )
                self._sums[cell] += float(decode(answer.chosen, {}))
                self._counts[cell] += 1
            case events.Withdrawn(ask=id):
                self._numeric.discard((log, id))
            case events.Ended() | events.Stopped():
                del self._readers[log]


@lru_cache(maxsize=32)
def means_of(session: str) -> Means:
    return Means()
