"""How each participant left, in a researcher's words. A stored outcome covers several ways."""

from typing import Any

from django.db.models import Case, Exists, F, OuterRef, Q, QuerySet, Value, When

from torbel.history.wording import plain
from torbel.sessions.models import Participant
from torbel.storage.models import Intervention

_NAMES = {
    "cut_short": "Ended early",
    "no_show": "No-show",
    "unused": "Never consented",
    "full": "Not seated",
    "unmatched": "Not seated in time",
    "dropped": "Dropped out",
}
CUT_SHORT = Q(outcome="completed", log__summary__cut_short=True)


def with_ending(people: QuerySet[Participant]) -> QuerySet[Any]:
    """Adds `ending`, which is empty until they have an outcome."""
    orders = Intervention.objects.filter(session=OuterRef("session"), participant=OuterRef("pk"))
    return people.annotate(
        ending=Case(
            When(outcome__in=["", "declined"], then=F("outcome")),
            When(Exists(orders.filter(action="no_show")), then=Value("no_show")),
            When(log__summary__consented=True, then=_after_consent(orders)),
            default=Value("unused"),
        )
    )


def _after_consent(orders: QuerySet[Intervention]) -> Case:
    return Case(
        When(Exists(orders.filter(action="remove")), outcome="dropped", then=Value("removed")),
        When(CUT_SHORT, then=Value("cut_short")),
        default=F("outcome"),
    )


def ending_name(ending: str) -> str:
    return _NAMES.get(ending, plain(ending))
