"""Balance and attrition by treatment. A person has a treatment only once they are seated."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q

from torbel.sessions.assignment import counted_in, series_of
from torbel.storage.models import Session
from torbel.studies.design import Design


@dataclass
class Balance:
    treatment: str
    planned: int
    started: int
    completed: int
    # Started in the study's other sessions, which this one's assignment makes up for.
    earlier: int
    seated: int
    playing: int
    away: int
    finished: int
    left: int
    # The share of those seated who dropped out, withdrew or were removed.
    attrition: float | None


def balances(session: Session, design: Design) -> list[Balance]:
    societies = session.societies.values("treatment").order_by()
    counted = societies.annotate(
        planned=Count("pk"),
        started=Count("pk", filter=Q(seated__isnull=False, log__length__gt=0)),
        completed=Count("pk", filter=Q(log__outcome="completed")),
    )
    by_name = {row["treatment"]: row for row in counted}
    outcomes: dict[str, Counter[str]] = {name: Counter() for name in by_name}
    playing, away = set(), Counter[str]()
    seated = session.participants.exclude(society=None)
    for id, name, outcome in seated.values_list("pk", "society__treatment", "outcome"):
        outcomes[name][outcome] += 1
        if not outcome:
            playing.add(id)
    in_play = session.societies.filter(people__gt=0, log__outcome="", log__length__gt=0)
    for name, summary in in_play.values_list("treatment", "log__summary"):
        people = summary.get("people", {})
        away[name] += sum(people.get(str(seat)) in playing for seat in summary.get("away", ()))
    elsewhere = counted_in(series_of(session).exclude(pk=session.pk))
    return [
        Balance(
            **by_name[name],
            earlier=elsewhere[name],
            seated=(people := outcomes[name]).total(),
            playing=people[""],
            away=away[name],
            finished=people["completed"],
            left=(left := people.total() - people[""] - people["completed"]),
            attrition=left / people.total() if people else None,
        )
        for name in (treatment.name for treatment in design.study.treatments)
        if name in by_name  # A fork or a reproduction may lack some.
    ]
