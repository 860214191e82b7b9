"""Which society starts next. The sessions of one study keep one balance of treatments."""

from collections import Counter

from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Coalesce

from torbel.sessions.models import Solo
from torbel.storage.models import Session, Society


def series_of(session: Session) -> QuerySet[Session]:
    """The study's sessions that count toward its balance. A test session stands alone."""
    first = session.series or session.pk
    return Session.objects.filter(Q(pk=first) | Q(series=first))


def counted_in(sessions: QuerySet[Session]) -> Counter[str]:
    """By treatment, the societies that were played in full, or are being played."""
    societies = Society.objects.filter(
        session__in=sessions, seated__isnull=False, log__outcome__in=["", "completed"]
    )
    return Counter(societies.values_list("treatment", flat=True))


def upcoming(session: Session) -> list[Society]:
    """The societies that can start: treatments that are behind first, then in the drawn order."""
    turns = counted_in(series_of(session))
    queue = []
    # Chains are finished one after another, as far as the order of arrivals allows.
    for society in _ready(session).order_by(Coalesce("chain", "number")):
        queue.append((turns[society.treatment], society.chain or society.number, society))
        turns[society.treatment] += 1
    return [society for _, _, society in sorted(queue, key=lambda entry: entry[:2])]


def open_seats(session: Session) -> int:
    """For how many more people there is a seat, without waiting for a generation to end."""
    empty = _ready(session).filter(log__outcome="")
    alone = Solo.objects.filter(society__in=empty).exclude(participant=None)
    taken = alone.exclude(state=Solo.State.LEFT).count()
    return int(empty.aggregate(seats=Sum("people", default=0))["seats"]) - taken


def _ready(session: Session) -> QuerySet[Society]:
    waiting = session.societies.filter(seated__isnull=True)
    return waiting.filter(Q(generation=1) | Q(follows__isnull=False))
