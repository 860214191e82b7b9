"""Every row of a session's tables, with its values as Python's own types."""

from collections import defaultdict
from collections.abc import Iterator
from typing import IO

import msgspec

from torbel.engine import events
from torbel.exports import people
from torbel.exports.skimming import is_frame, skim
from torbel.exports.society import Row, SocietyRows, decision_id
from torbel.exports.tables import as_json
from torbel.live import store
from torbel.live.models import Session, Society
from torbel.live.sessions import design_of

_CALLS_AT_ONCE = 200


def session_rows(
    session: Session, copy: IO[bytes] | None = None, frames: bool = True
) -> Iterator[tuple[str, Row]]:
    """By table. The logs' entries go to `copy` as they are read."""
    disclosed: dict[int, str] = {}
    for society, rows in societies(session, copy, frames):
        where = _placed(society)
        disclosed |= rows.disclosed
        yield from (("decisions", where | row) for row in rows.decisions())
        yield from (("scores", where | row) for row in rows.scores())
        yield from ((table, where | row) for table, row in rows.records())
    for person in people.people(session):
        where = people.placed(person)
        pages = _entries(person.log_id, store.texts(person.log_id), where, copy)
        log = (stored for page in pages for stored in store.loaded(page))
        for table, row in people.visit_rows(person, log, design_of(session.pk)):
            if table == "participants":
                row |= {"test": session.test, "disclosure": disclosed.get(person.pk)}
            yield table, where | row
    yield from (("interventions", row) for row in people.interventions(session))


def societies(
    session: Session, copy: IO[bytes] | None, frames: bool = True
) -> Iterator[tuple[Society, SocietyRows]]:
    for society in session.societies.all():
        language = design_of(session.pk).language_of(society.treatment)
        texts = store.texts(society.log_id)
        pages = _entries(society.log_id, texts, _placed(society), copy)
        log = (skim(e) for page in pages for _, _, _, e in page if frames or not is_frame(e))
        yield society, SocietyRows(society.number, log, texts, language)


def call_rows(session: Session) -> Iterator[Row]:
    columns = ("log__society__treatment", "log__society__number", "ask", "agent", "at", "cost")
    calls = session.calls.order_by("pk").values_list("pk", *columns, "reused", "call")
    after = 0
    while page := list(calls.filter(pk__gt=after)[:_CALLS_AT_ONCE]):
        after = page[-1][0]
        for _, treatment, society, ask, agent, at, cost, reused, call in page:
            yield {
                "session": session.pk,
                "treatment": treatment,
                "society": society,
                "decision": decision_id(society, ask) if ask else None,
                "agent": agent,
                "at": at,
                **msgspec.json.decode(call),
                "cost": cost,
                "reused": reused,
            }


def _placed(society: Society) -> Row:
    return {
        "session": society.session_id,
        "treatment": society.treatment,
        "society": society.number,
    }


def _entries(
    log: int, texts: dict[str, str], where: Row, copy: IO[bytes] | None
) -> Iterator[store.Page]:
    """In the copy, an answer brings its texts. The rest of a line is the stored JSON as it is."""
    by_ask: dict[str, dict[str, str]] = defaultdict(dict)
    for key, text in sorted(texts.items()):
        by_ask[key.rpartition("#")[0]][key] = text

    def with_texts(stored: str) -> str:
        if isinstance(event := skim(stored), events.Answered) and event.ask in by_ask:
            return f'{stored[1:-1]},"texts":{as_json(by_ask[event.ask]).decode()}}}'
        return stored[1:]

    start = as_json(where).decode().removesuffix("}")
    for page in store.pages(log):
        if copy:
            times = {at: f"{at:.3f}" for at in {at for _, at, _, _ in page}}
            lines = [
                f'{start},"sequence":{n},"at":{times[at]},{with_texts(e) if by_ask else e[1:]}\n'
                for n, at, _, e in page
            ]
            copy.write("".join(lines).encode())
        yield page
