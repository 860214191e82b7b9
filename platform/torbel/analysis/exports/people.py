"""The rows about participants, from their own logs and the ledger."""

import hashlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from django.db.models import QuerySet

from torbel.engine import events
from torbel.engine.messages import as_text
from torbel.engine.state import Ask, State
from torbel.engine.values import Words, decode
from torbel.engine.view import ask_view
from torbel.history.society import Row, decision_id
from torbel.payments.accounts import Account, accounts, total
from torbel.payments.models import LedgerEntry, Transfer
from torbel.sessions.models import Participant
from torbel.storage.models import Session, Society
from torbel.storage.store import Stored
from torbel.studies.design import Design
from torbel.studies.payment import Payment
from torbel.studies.schema import Study

MONEY_TABLES = ("payments", "payment_ledger", "payment_transfers")
_OF_ENTRIES = ("kind", "currency", "reason", "author")
_OF_TRANSFERS = ("kind", "currency", "state", "reference", "note", "author", "settled_by")


def people(session: Session) -> QuerySet[Participant]:
    return session.participants.select_related("society", "identity").order_by("pk")


def placed(session: str, society: Society | None) -> Row:
    """The columns that every row has."""
    return {
        "session": session,
        "treatment": society.treatment if society else None,
        "society": society.number if society else None,
    }


def whose(person: Participant) -> Row:
    return placed(person.session_id, person.society) | {"participant": person.pk}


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


def money_rows(session: Session, payment: Payment) -> Iterator[tuple[str, Row]]:
    """Each account, and its entries and transfers line by line."""
    for account in accounts(session.participants.all()):
        where = whose(account.participant)
        yield "payments", where | _balance(account, payment)
        lines: list[LedgerEntry | Transfer] = [*account.entries, *account.transfers]
        for line in lines:
            earned = isinstance(line, LedgerEntry)
            row = {c: getattr(line, c) for c in (_OF_ENTRIES if earned else _OF_TRANSFERS)}
            row |= {"created": _iso(line.created), "amount": line.amount.quantize(payment.coin)}
            yield "payment_ledger" if earned else "payment_transfers", where | row


def _balance(account: Account, payment: Payment) -> Row:
    amounts = {
        kind: total(entry for entry in account.entries if entry.kind == kind)
        for kind in LedgerEntry.Kind.values
    }
    amounts |= {"total": account.earned, "paid": account.paid}
    return {
        # As typed text, so that a spreadsheet keeps an id such as 00123 whole.
        "external_id": Words(account.external_id, ""),
        "outcome": account.participant.outcome,
        "currency": payment.currency,
        **{name: amount.quantize(payment.coin) for name, amount in amounts.items()},
        "state": account.state,
    }


def interventions(session: Session) -> Iterator[Row]:
    societies = {person.pk: person.society for person in people(session)}
    for order in session.interventions.select_related("society"):
        society = order.society or societies.get(order.participant or 0)
        yield {
            **placed(session.pk, society),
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
