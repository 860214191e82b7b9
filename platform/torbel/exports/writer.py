"""Writes a session's tables into a folder."""

import logging
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import IO

import msgspec

from torbel.exports import people
from torbel.exports.society import DECISION_COLUMNS, SCORE_COLUMNS, Row, SocietyRows, decision_id
from torbel.exports.tables import Sheet, as_json
from torbel.live import store
from torbel.live.models import Session
from torbel.site.snapshot import snapshot
from torbel.studies.design import Design

logger = logging.getLogger(__name__)

_CALLS_AT_ONCE = 500


def export(session: Session, out: Path, identified: bool = False) -> list[str]:
    """Returns the files' names. They appear only once all are complete."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".export-", dir=out) as draft:
        with snapshot():
            _write(session, Path(draft), identified)
        names = sorted(file.replace(out / file.name).name for file in list(Path(draft).iterdir()))
    if others := sorted(file.name for file in out.glob("*.csv") if file.name not in names):
        logger.warning("These files in %s are not of this export: %s", out, ", ".join(others))
    return names


def _write(session: Session, folder: Path, identified: bool) -> None:
    sheets: dict[str, Sheet] = defaultdict(
        Sheet,
        decisions=Sheet(DECISION_COLUMNS),
        scores=Sheet(SCORE_COLUMNS),
        participants=Sheet(people.PARTICIPANT_COLUMNS),
        interventions=Sheet(people.INTERVENTION_COLUMNS),
    )
    if identified:
        sheets["payments"] = Sheet(people.PAYMENT_COLUMNS)
        sheets["payment_ledger"] = Sheet(people.LEDGER_COLUMNS)
        sheets["payment_transfers"] = Sheet(people.TRANSFER_COLUMNS)
    with (folder / "events.jsonl").open("wb") as events:
        for table, row in _rows(session, events, identified):
            sheets[table].add({"session": session.pk, **row})
    for table, sheet in sheets.items():
        sheet.write(folder / f"{table}.csv")
    with (folder / "model_calls.jsonl").open("wb") as calls:
        calls.writelines(as_json(call) + b"\n" for call in _calls(session))


def _rows(session: Session, events: IO[bytes], identified: bool) -> Iterator[tuple[str, Row]]:
    design = Design.model_validate_json(session.design)
    study = design.study
    disclosed: dict[int, str] = {}
    for society in session.societies.all():
        where = {"treatment": society.treatment, "society": society.number}
        texts = store.texts(society.log_id)
        log = _copied(society.log_id, texts, {"session": session.pk, **where}, events)
        rows = SocietyRows(society.number, log, texts, design.language)
        disclosed |= rows.disclosed
        yield from (("decisions", where | row) for row in rows.decisions())
        yield from (("scores", where | row) for row in rows.scores())
        yield from ((table, where | row) for table, row in rows.records())
    for person in people.people(session):
        where = {"session": session.pk, **people.placed(person)}
        log = _copied(person.log_id, store.texts(person.log_id), where, events)
        for table, row in people.visit_rows(person, log, design):
            if table == "participants":
                row |= {"test": session.test, "disclosure": disclosed.get(person.pk)}
            yield table, where | row
    yield from (("interventions", row) for row in people.interventions(session))
    if identified:
        yield from (("payments", row) for row in people.payments(session, study.payment))
        yield from people.money_rows(session, study.payment)


def _copied(log: int, texts: dict[str, str], where: Row, file: IO[bytes]) -> Iterator[store.Stored]:
    """The log's entries, each written to the file as it passes. An answer brings its texts."""
    by_ask: dict[str, dict[str, str]] = defaultdict(dict)
    for key, text in sorted(texts.items()):
        by_ask[key.rpartition("#")[0]][key] = text
    for stored in store.entries(log):
        event = msgspec.to_builtins(stored.event)
        line = {**where, "sequence": stored.sequence, "at": round(stored.at, 3), **event}
        if event["event"] == "answered" and event["ask"] in by_ask:
            line["texts"] = by_ask[event["ask"]]
        file.write(as_json(line) + b"\n")
        yield stored


def _calls(session: Session) -> Iterator[Row]:
    columns = (
        "log__society__treatment",
        "log__society__number",
        "ask",
        "agent",
        "at",
        "cost",
        "call",
    )
    ids = list(session.calls.order_by("pk").values_list("pk", flat=True))
    pages = (ids[start : start + _CALLS_AT_ONCE] for start in range(0, len(ids), _CALLS_AT_ONCE))
    found = (session.calls.filter(pk__in=page).order_by("pk") for page in pages)
    calls = chain.from_iterable(page.values_list(*columns) for page in found)
    for treatment, society, ask, agent, at, cost, call in calls:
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
