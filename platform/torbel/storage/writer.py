"""One thread commits the appends of all logs together."""

import asyncio
import logging
import queue
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from django.db import connection, transaction

from torbel.engine import events
from torbel.infra.diagnostics import OUT_OF_REACH, outage
from torbel.storage.database import in_turn, query, report
from torbel.storage.logs import Append, Conflict
from torbel.storage.models import Text

logger = logging.getLogger(__name__)

# A batch is two statements, each with its rows in one JSON value. With a statement for each row,
# this thread would wait for the interpreter's lock once for each.
_MOVE_HEADS = {
    "sqlite": """
        UPDATE live_log SET
            length = json_extract(value, '$[2]'), due = json_extract(value, '$[3]'),
            outcome = json_extract(value, '$[4]'), summary = json_extract(value, '$[5]')
        FROM json_each(%s)
        WHERE live_log.id = json_extract(value, '$[0]') AND +length = json_extract(value, '$[1]')
        RETURNING live_log.id""",
    # Rows are locked in order, so that two servers cannot each wait for the other.
    "postgresql": """
        WITH locked AS MATERIALIZED (
            SELECT log.id, head FROM jsonb_array_elements(%s::jsonb) head, LATERAL (
                SELECT id FROM live_log
                WHERE id = (head->>0)::bigint AND length = (head->>1)::int FOR NO KEY UPDATE
            ) log)
        UPDATE live_log SET
            length = (head->>2)::int, due = (head->>3)::float, outcome = head->>4, summary = head->5
        FROM locked
        WHERE live_log.id = ANY(ARRAY(SELECT id FROM locked)) AND live_log.id = locked.id
        RETURNING live_log.id""",
}
_ADD_ENTRIES = {
    "sqlite": """
        INSERT INTO live_entry (at, log_id, sequence, clock, event)
        SELECT %s, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
            json_extract(value, '$[2]'), json_extract(value, '$[3]')
        FROM json_each(%s)""",
    "postgresql": """
        INSERT INTO live_entry (at, log_id, sequence, clock, event)
        SELECT %s, (line->>0)::bigint, (line->>1)::int, (line->>2)::float, line->>3
        FROM jsonb_array_elements(%s::jsonb) line""",
}
# With more waiting, the database had better start while the loop goes on.
_HANDFUL = 32
_RETRY_SECONDS = 0.25
_LOOK_SECONDS = 0.02


@dataclass
class _Request:
    appends: Sequence[Append]
    done: "asyncio.Future[None]"
    error: Exception | None = None


class _Behind(Exception):
    def __init__(self, logs: set[int]) -> None:
        self.logs = logs


class Writer:
    def __init__(self) -> None:
        self.commits = 0
        self.entries = 0
        self.seconds = 0.0
        self._under_way: object = None
        self._gathering: list[_Request] = []
        self._requests: queue.SimpleQueue[list[_Request]] = queue.SimpleQueue()
        threading.Thread(target=self._run, name="writer", daemon=True).start()

    async def write(self, *appends: Append) -> None:
        """All or none. Returns once they are on disk."""
        loop = asyncio.get_running_loop()
        if not self._gathering:
            # What this turn of the loop brings goes together.
            loop.call_soon(self._hand_over)
        self._gathering.append(request := _Request(appends, loop.create_future()))
        if len(self._gathering) >= _HANDFUL:
            self._hand_over()
        await request.done

    async def moves(self) -> None:
        """Returns once the commit that is under way has ended, if there is one."""
        batch = self._under_way
        while batch and batch is self._under_way:
            await asyncio.sleep(_LOOK_SECONDS)

    def close(self) -> None:
        """Ends the thread and its connection, once what it was handed is committed."""
        self._requests.put([])

    def _hand_over(self) -> None:
        if self._gathering:
            self._requests.put(self._gathering)
            self._gathering = []

    def _run(self) -> None:
        while batch := self._requests.get():
            while not self._requests.empty():
                if not (more := self._requests.get()):
                    self.close()
                    break
                batch += more
            started = time.monotonic()
            self._under_way = batch
            _commit(batch)
            self._under_way = None
            self.commits += 1
            self.entries += sum(len(a.events) for r in batch if not r.error for a in r.appends)
            self.seconds += time.monotonic() - started
            loop = batch[0].done.get_loop()
            if not loop.is_closed():
                loop.call_soon_threadsafe(_acknowledge, batch)
        connection.close()


def _commit(batch: list[_Request]) -> None:
    """One request's failure is its own, unless it is the database that has failed."""
    while batch:
        try:
            with in_turn(), transaction.atomic():
                return insert([append for request in batch for append in request.appends])
        except _Behind as behind:
            for request in batch:
                if any(append.log in behind.logs for append in request.appends):
                    request.error = Conflict()
        except Exception as error:
            if outage(error) not in ("", OUT_OF_REACH):
                # Heartbeats may still fit on a full disk. By waiting here, we hold them up too.
                report(logger, "Could not store", error)
                connection.close()
                time.sleep(_RETRY_SECONDS)
                continue
            if len(batch) > 1 and connection.connection and connection.is_usable():
                _commit(batch[: len(batch) // 2])
                return _commit(batch[len(batch) // 2 :])
            if not isinstance(error, Conflict):
                connection.close()
            for request in batch:
                request.error = error
        batch = [request for request in batch if not request.error]
    return None


def insert(appends: list[Append]) -> None:
    """Inside a transaction."""
    heads = [
        (a.log, a.after, a.after + len(a.events), a.due, a.outcome, a.summary)
        for a in sorted(appends, key=lambda append: append.log)
    ]
    moved = {log for (log,) in query(_MOVE_HEADS[connection.vendor], _json(heads))}
    if len(moved) < len(heads):
        raise _Behind({append.log for append in appends} - moved or moved)
    rows = [
        (append.log, sequence, append.clock, events.dump(event))
        for append in appends
        for sequence, event in enumerate(append.events, append.after + 1)
    ]
    with connection.cursor() as cursor:
        cursor.execute(_ADD_ENTRIES[connection.vendor], [time.time(), _json(rows)])
    texts = [
        Text(log_id=append.log, key=key, sequence=append.after + 1, body=body)
        for append in appends
        for key, body in append.texts.items()
    ]
    if texts:
        Text.objects.bulk_create(texts)
    for append in appends:
        for effect in append.effects:
            effect()


def _json(rows: object) -> str:
    return msgspec.json.encode(rows).decode()


def _acknowledge(batch: list[_Request]) -> None:
    for request in batch:
        if request.done.cancelled():
            continue
        if request.error:
            request.done.set_exception(request.error)
        else:
            request.done.set_result(None)
