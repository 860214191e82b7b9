"""The rows about participants, from their own logs and the ledger."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from decimal import Decimal

from django.db.models import QuerySet

from torbel.engine import events
from torbel.engine.messages import as_text
from torbel.engine.state import Ask, State
from torbel.engine.values import decode
from torbel.engine.view import ask_view
from torbel.exports.society import Row, decision_id
from torbel.live.models import Session
from torbel.live.store import Stored
from torbel.participants.models import Participant
from torbel.payments.models import LedgerEntry
from torbel.studies.design import Design
from torbel.studies.schema import Payment, Study

PARTICIPANT_COLUMNS = (
    "participant", "test", "arrived", "outcome", "consented", "consent_at", "consent_version",
    "consent_sha256", "quiz_passed", "lobby_seconds", "disclosure",
)  # fmt: skip
PAYMENT_COLUMNS = (
    "participant", "external_id", "outcome", "currency", "base", "bonus", "total", "state",
)  # fmt: skip
INTERVENTION_COLUMNS = ("participant", "at", "action", "amount", "text", "author", "done")


def people(session: Session) -> QuerySet[Participant]:
    return session.participants.select_related("society", "identity").order_by("pk")


def placed(participant: Participant) -> Row:
    society = participant.society
    return {
        "treatment": society.treatment if society else None,
        "society": society.number if society else None,
        "participant": participant.pk,
    }


def visit_rows(
    person: Participant, log: Iterable[Stored], design: Design
) -> Iterator[tuple[str, Row]]:
    """Their quiz attempts and flags, and last their row of `participants`."""
    state = State(design.language)
    row: Row = {"arrived": _iso(person.arrived), "outcome": person.outcome}
    last_tries: dict[tuple[int, int], bool] = {}
    for stored in log:
        match event := stored.event:
            case events.Answered():
                row |= _step(state.open[event.ask], event, stored.at, design.study)
                source = event.source
            case events.Recorded():
                tried = {**decode(event.row, {}), "seat": None, "source": source}
                last_tries[event.place.part, tried["question"]] = tried.get("correct", False)
                yield event.table, {"part": event.place.part, **tried}
            case events.Flagged() if person.society:
                decision = decision_id(person.society.number, event.ask)
                yield "flags", {"decision": decision, "signal": event.signal}
        state.apply(event, stored.clock)
    reached_lobby = any(
        ask.event.name == "lobby" for seat in state.seats.values() for ask in seat.asks
    )
    finished = last_tries and (reached_lobby or person.outcome == "failed_quiz")
    yield "participants", {**row, "quiz_passed": all(last_tries.values()) if finished else None}


def _step(ask: Ask, answer: events.Answered, at: float, study: Study) -> Row:
    if ask.event.name == "lobby":
        return {"lobby_seconds": answer.seconds}
    if ask.event.name != "consent":
        return {}
    shown = "\n\n".join(map(as_text, ask_view(ask).show))
    return {
        "consented": answer.applied,
        "consent_at": _iso(datetime.fromtimestamp(at, UTC)),
        "consent_version": study.participants.consent_version,
        "consent_sha256": hashlib.sha256(shown.encode()).hexdigest(),
    }


def payments(session: Session, payment: Payment) -> Iterator[Row]:
    for person in people(session).prefetch_related("ledger"):
        owed = dict.fromkeys(LedgerEntry.Kind.values, Decimal(0))
        for entry in person.ledger.all():
            owed[entry.kind] += entry.amount
        owed["total"] = sum(owed.values(), Decimal(0))
        yield {
            **placed(person),
            "external_id": person.identity.external_id if hasattr(person, "identity") else None,
            "outcome": person.outcome,
            "currency": payment.currency,
            **{kind: amount.quantize(payment.coin) for kind, amount in owed.items()},
            "state": "owed"
            if owed["total"]
            else "nothing_owed"
            if person.outcome
            else "in_progress",
        }


def interventions(session: Session) -> Iterator[Row]:
    societies = {person.pk: person.society for person in people(session)}
    for order in session.interventions.select_related("society"):
        society = order.society or societies.get(order.participant or 0)
        yield {
            "treatment": society.treatment if society else None,
            "society": society.number if society else None,
            "participant": order.participant,
            "at": _iso(order.at),
            "action": order.action,
            "amount": None if order.amount is None else order.amount.normalize(),
            "text": order.text,
            "author": order.author,
            "done": order.done,
        }


def _iso(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
