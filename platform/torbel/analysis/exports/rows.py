"""Every row of a session's tables, with its values as Python's own types."""

from collections.abc import Iterator, Sequence
from itertools import filterfalse
from typing import IO

import msgspec

from torbel.analysis.exports import people
from torbel.analysis.exports.cells import as_json
from torbel.engine.events import Answered, Recorded
from torbel.engine.findings import FRAMES
from torbel.engine.values import Texts, texts_by_ask
from torbel.history import stored
from torbel.history.society import Row, SocietyRows, decision_id
from torbel.history.stored import Copier, Page
from torbel.history.visits import visit_rows
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session, Society

_CALLS_AT_ONCE = 200


def session_rows(
    session: Session, copy: IO[bytes] | None = None, frames: bool = True
) -> Iterator[tuple[str, Row]]:
    """By table. The logs' entries go to `copy` as they are read."""
    disclosed: dict[int, str] = {}
    others = session.calls.exclude(served_by="").exclude(ask="").order_by("pk")
    served = others.values_list("log__society__number", "ask", "served_by")
    served_by = {decision_id(society, ask): model for society, ask, model in served}
    for society, rows in societies(session, copy, frames):
        where = people.placed(session.pk, society)
        disclosed |= rows.disclosed
        for table, row in rows.by_table():
            row.update(where)
            if table == "decisions":
                row["served_by"] = served_by.get(row["decision"])
            yield table, row
    for person in people.people(session):
        where = people.whose(person)
        log = stored.whole(person.log_id, copier(where, stored.texts(person.log_id), copy))
        for table, row in visit_rows(person, log, design_of(session.pk)):
            if table == "participants":
                row |= {"test": session.test, "disclosure": disclosed.get(person.pk)}
            yield table, where | row
    yield from (("interventions", row) for row in people.interventions(session))


def societies(
    session: Session, copy: IO[bytes] | None, frames: bool = True
) -> Iterator[tuple[Society, SocietyRows]]:
    for society in session.societies.all():
        language = design_of(session.pk).language_of(society.treatment)
        where, texts = people.placed(session.pk, society), stored.texts(society.log_id)
        log = stored.slim_events(society.log_id, copier(where, texts, copy))
        log = log if frames else filterfalse(_is_frame, log)
        yield society, SocietyRows(society.number, log, texts, language)


def call_rows(session: Session) -> Iterator[Row]:
    columns = ("log__society__treatment", "log__society__number", "ask", "agent", "at", "cost")
    calls = session.calls.order_by("pk").values_list("pk", *columns, "reused", "served_by", "call")
    after = 0
    while page := list(calls.filter(pk__gt=after)[:_CALLS_AT_ONCE]):
        after = page[-1][0]
        for _, treatment, society, ask, agent, at, cost, reused, served_by, call in page:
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
                "served_by": served_by or None,
            }


def _is_frame(event: object) -> bool:
    return isinstance(event, Recorded) and event.table.endswith(FRAMES)


def copier(where: Row, texts: Texts, file: IO[bytes] | None) -> Copier:
    """An answer brings its texts. The rest of a line is the stored JSON as it is."""
    start, by_ask = as_json(where).decode().removesuffix("}"), texts_by_ask(texts)

    def copy(page: Page, events: Sequence[object]) -> None:
        if not file:
            return
        times = {at: f"{at:.3f}" for at in {at for _, at, _, _ in page}}
        lines = [f'{start},"sequence":{n},"at":{times[at]},{e[1:]}\n' for n, at, _, e in page]
        for index, event in enumerate(events if by_ask else ()):
            if isinstance(event, Answered) and (own := by_ask.get(event.ask)):
                lines[index] = f'{lines[index][:-2]},"texts":{as_json(own).decode()}}}\n'
        file.write("".join(lines).encode())

    return copy
