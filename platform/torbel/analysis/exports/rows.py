"""Every row of a session's tables, with its values as Python's own types."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import filterfalse
from typing import IO, Any

import msgspec
from django.db.models import F
from django.db.models.functions import Coalesce

from torbel.analysis.exports import people
from torbel.analysis.exports.cells import as_json
from torbel.analysis.exports.decision_items import item_rows
from torbel.analysis.exports.waves import wave_rows
from torbel.engine.events import Answered, Recorded
from torbel.engine.findings import FRAMES
from torbel.engine.language import Language
from torbel.engine.values import Texts, texts_by_ask
from torbel.history import stored
from torbel.history.society import Row, SocietyRows, decision_id
from torbel.history.stored import Copier, Page
from torbel.history.visits import visit_rows
from torbel.history.wording import timestamp
from torbel.play.chains import ABANDONED
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Solo
from torbel.storage.models import Session, Society, Text

_CALLS_AT_ONCE = 200


@dataclass
class Source:
    """All that a society's rows are made from, besides the first `length` entries of its log."""

    log: int
    length: int
    where: Row
    ties: Row
    language: Language
    texts: Texts
    # By decision, where that is another model than was asked for.
    served_by: dict[str, str]

    def read(self, copy: IO[bytes] | None, frames: bool = True) -> SocietyRows:
        log = stored.slim_events(self.log, copier(self.where, self.texts, copy), self.length)
        log = log if frames else filterfalse(_is_frame, log)
        return SocietyRows(self.where["society"], log, self.texts, self.language)

    def rows(
        self,
        disclosed: dict[int, str],
        copy: IO[bytes] | None,
        frames: bool = True,
        items: bool = False,
    ) -> Iterator[tuple[str, Row]]:
        """By table. What its people were told about who is playing is added to `disclosed`."""
        where, ties, rows = self.where, self.ties, self.read(copy, frames)
        disclosed |= rows.disclosed
        for table, row in rows.by_table():
            row.update(ties | row | where if ties else where)
            if table == "decisions":
                row["served_by"] = self.served_by.get(row["decision"])
                if items and type(row["applied"]) in (dict, list):
                    yield from item_rows(row)
            yield table, row


def sources(session: Session) -> Iterator[tuple[Society, Source]]:
    played = list(session.societies.annotate(length=F("log__length")))
    served_by: dict[int, dict[str, str]] = defaultdict(dict)
    others = session.calls.exclude(served_by="").exclude(ask="").order_by("pk")
    for number, ask, model in others.values_list("log__society__number", "ask", "served_by"):
        served_by[number][decision_id(number, ask)] = model
    texts = Text.objects.filter(log__session=session)
    with_texts = set(texts.values_list("log_id", flat=True).distinct())
    for society in played:
        source = Source(
            society.log_id,
            society.length,
            people.placed(session.pk, society),
            ties_of(session, society),
            design_of(session.pk, society.version).language_of(society.treatment),
            stored.texts(society.log_id) if society.log_id in with_texts else {},
            served_by.get(society.number, {}),
        )
        yield society, source


def session_rows(
    session: Session, copy: IO[bytes] | None = None, frames: bool = True, items: bool = False
) -> Iterator[tuple[str, Row]]:
    """By table. The logs' entries go to `copy` as they are read. With `items`, an answer
    that has parts also gives a row for each."""
    disclosed: dict[int, str] = {}
    for _, source in sources(session):
        yield from source.rows(disclosed, copy, frames, items)
    yield from rows_after_societies(session, disclosed, copy)


def rows_after_societies(
    session: Session, disclosed: dict[int, str], copy: IO[bytes] | None
) -> Iterator[tuple[str, Row]]:
    for person in people.people(session):
        where = people.whose(person)
        texts = stored.texts(person.log_id)
        log = stored.whole(person.log_id, copier(where, texts, copy))
        for table, row in visit_rows(person, log, design_of(session.pk, person.version), texts):
            if table == "participants":
                row |= {"test": session.test, "disclosure": disclosed.get(person.pk)}
                row |= {"version": person.version} if session.version > 1 else {}
                if booked := person.appointment:
                    row["appointment"] = timestamp(datetime.fromtimestamp(booked, UTC))
            yield table, where | row
    yield from (("interventions", row) for row in people.interventions(session))
    yield from wave_rows(session, design_of(session.pk))
    if copy and design_of(session.pk).afterwards:
        _copy_solos(session, copy)


def ties_of(session: Session, society: Society) -> Row:
    """The columns that only some designs have."""
    ties: Row = {"version": society.version} if session.version > 1 else {}
    if society.chain:
        ties |= {"chain": society.chain, "abandoned": ABANDONED in society.log.summary}
    elif society.follows:
        ties["continues"] = society.follows.number
    return ties


def _copy_solos(session: Session, copy: IO[bytes]) -> None:
    """What each player was shown and answered alone, whether or not they were then matched."""
    for solo in Solo.objects.filter(society__session=session).select_related("society"):
        where = people.placed(session.pk, solo.society)
        where |= {"participant": solo.participant_id, "solo": solo.seat}
        for _ in stored.slim_events(solo.log_id, copier(where, stored.texts(solo.log_id), copy)):
            pass


def societies(
    session: Session, copy: IO[bytes] | None, frames: bool = True
) -> Iterator[tuple[Society, SocietyRows]]:
    return ((society, source.read(copy, frames)) for society, source in sources(session))


def call_rows(session: Session) -> Iterator[Row]:
    # A call is its solo's until the group is matched.
    where = [
        Coalesce(f"log__society__{c}", f"log__solo__society__{c}") for c in ("treatment", "number")
    ]
    columns: tuple[Any, ...] = (*where, "ask", "agent", "at", "cost")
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
