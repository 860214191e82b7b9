"""From what happened in a rehearsal to figures for the whole study."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal
from statistics import median
from typing import Any

from torbel.rehearsal.protocol import Attendee, Result
from torbel.studies.design import Design
from torbel.studies.estimate import Totals, cells_of
from torbel.studies.fees import assumed_fee
from torbel.studies.schema import Study


def figures(design: Design, result: Result, fee: Decimal | None) -> dict[str, Any]:
    """`design` is the study's own, and not the copy that was rehearsed."""
    study, people = design.study, result.people
    stayed = [person for person in people if not (person.vanished or person.stranded)]
    finishers = [person for person in stayed if person.outcome == "completed"]
    others = [p for p in stayed if p.outcome != "completed" and not _turned_away(p)]
    seats = study.societies * design.seats
    seated = sum(person.treatment is not None for person in people)
    recruit = math.ceil(len(people) * seats / seated) if seated else None
    treatments: list[str | None] = [
        treatment.name for treatment in study.treatments if treatment.people
    ]
    worst = Totals.of(cells_of(design) if design.models else []).worst_model_cost
    return {
        "outcomes": _outcomes(person for person in people if not person.stranded),
        "stranded": sum(person.stranded for person in people),
        "arrived": len(people),
        "vanished": _outcomes(person for person in people if person.vanished),
        "refreshes": sum(person.refreshes for person in people),
        "missed_asks": sum(person.missed for person in people),
        "societies": result.societies,
        "waiting_seconds": {treatment: _waits(people, treatment) for treatment in treatments},
        "unseated_waiting_seconds": _waits(stayed, None),
        "minutes": _spread(person.seconds / 60 for person in finishers),
        "currency": study.payment.currency,
        "hourly_pay": _spread(_hourly(person) for person in finishers),
        "hourly_pay_of_others": _spread(_hourly(person) for person in others),
        "seats": seats,
        "recruit": recruit,
        "cost": {
            **_pay(study, people, recruit, fee),
            "models_at_most_usd": None if worst is None else round(worst, 2),
        },
        "model_spending_usd": result.model_spending,
        "model_reserved_usd": result.reserved,
        "stand_in_paid": result.stand_in_paid,
        "troubles": result.troubles,
    }


def _outcomes(people: Iterable[Attendee]) -> dict[str, int]:
    return dict(Counter(person.outcome for person in people).most_common())


def _waits(people: Sequence[Attendee], treatment: str | None) -> dict[str, float] | None:
    waits = (person.lobby_seconds for person in people if person.treatment == treatment)
    return _spread(wait for wait in waits if wait is not None)


def _turned_away(person: Attendee) -> bool:
    """On arrival, so that they gave no time. Whoever has consented by then is paid."""
    return person.outcome == "full" and not person.earned


def _hourly(person: Attendee) -> float:
    return float(person.earned) * 3600 / person.seconds


def _spread(values: Iterable[float]) -> dict[str, float] | None:
    if not (found := list(values)):
        return None
    three = {"least": min(found), "median": median(found), "most": max(found)}
    return {"people": len(found)} | {name: round(value, 2) for name, value in three.items()}


def _pay(
    study: Study, people: Sequence[Attendee], recruit: int | None, share: Decimal | None
) -> dict[str, Decimal | None]:
    if recruit is None:
        return dict.fromkeys(("pay", "fee", "total"))
    coin = study.payment.coin
    pay = sum((person.earned for person in people), Decimal(0)) * recruit / len(people)
    fee = assumed_fee(study, recruit, pay) if share is None else (pay * share).quantize(coin)
    pay = pay.quantize(coin)
    return {"pay": pay, "fee": fee, "total": pay + fee}
