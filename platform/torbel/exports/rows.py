"""Every row of a session's tables, with its values as Python's own types."""

from collections import defaultdict
from collections.abc import Iterator
from typing import IO

import msgspec

from torbel.engine import events
from torbel.exports import people
from torbel.exports.society import Row, SocietyRows, decision_id
from torbel.exports.tables import as_json
from torbel.live import store
from torbel.live.models import Session, Society
from torbel.live.sessions import design_of

_CALLS_AT_ONCE = 200


def session_rows(session: Session, copy: IO[bytes] | None = None) -> Iterator[tuple[str, Row]]:
    """By table. The logs' entries go to `copy` as they are read."""
    disclosed: dict[int, str] = {}
    for society, rows in societies(session, copy):
        where = _placed(society)
        disclosed |= rows.disclosed
        yield from (("decisions", where | row) for row in rows.decisions())
        yield from (("scores", where | row) for row in rows.scores())
        yield from ((table, where | row) for table, row in rows.records())
    for person in people.people(session):
        where = people.placed(person)
        log = _entries(person.log_id, store.texts(person.log_id), where, copy)
        for table, row in people.visit_rows(person, log, design_of(session.pk)):
            if table == "participants":
                row |= {"test": session.test, "disclosure": disclosed.get(person.pk)}
            yield table, where | row
    yield from (("interventions", row) for row in people.interventions(session))


def societies(session: Session, copy: IO[bytes] | None) -> Iterator[tuple[Society, SocietyRows]]:
    language = design_of(session.pk).language
    for society in session.societies.all():
        texts = store.texts(society.log_id)
        log = _entries(society.log_id, texts, _placed(society), copy)
        yield society, SocietyRows(society.number, log, texts, language)


def call_rows(session: Session) -> Iterator[Row]:
    columns = ("log__society__treatment", "log__society__number", "ask", "agent", "at", "cost")
    calls = session.calls.order_by("pk").values_list("pk", *columns, "call")
    after = 0
    while page := list(calls.filter(pk__gt=after)[:_CALLS_AT_ONCE]):
        after = page[-1][0]
        for _, treatment, society, ask, agent, at, cost, call in page:
            yield {
                "session": session.pk,
                "treatment": treatment,
                "society": society,
                "decision": decision_id(society, ask) if ask else None,
                "agent": agent,
                "at": at,
                **msgspec.json.decode(call),
                "cost": cost,
            }


def _placed(society: Society) -> Row:
    return {
        "session": society.session_id,
        "treatment": society.treatment,
        "society": society.number,
    }


def _entries(
    log: int, texts: dict[str, str], where: Row, copy: IO[bytes] | None
) -> Iterator[store.Stored]:
    """In the copy, an answer brings its texts. The rest of a line is the stored JSON as it is."""
    by_ask: dict[str, dict[str, str]] = defaultdict(dict)
    for key, text in sorted(texts.items()):
        by_ask[key.rpartition("#")[0]][key] = text
    start = as_json(where).decode().removesuffix("}")
    for page in store.pages(log):
        lines = []
        for sequence, at, clock, stored in page:
            event = events.load(stored)
            if by_ask and isinstance(event, events.Answered) and event.ask in by_ask:
                stored = f'{stored[:-1]},"texts":{as_json(by_ask[event.ask]).decode()}}}'
            lines.append(f'{start},"sequence":{sequence},"at":{at:.3f},{stored[1:]}\n')
            yield store.Stored(sequence, at, clock, event)
        if copy:
            copy.write("".join(lines).encode())
