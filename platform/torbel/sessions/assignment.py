"""Which society starts next. The sessions of one study keep one balance of treatments."""

from collections import Counter

from django.db.models import Q, QuerySet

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
    """The societies still to start: treatments that are behind first, then in the drawn order."""
    turns = counted_in(series_of(session))
    queue = []
    for society in session.societies.filter(seated__isnull=True):
        queue.append((turns[society.treatment], society.number, society))
        turns[society.treatment] += 1
    return [society for _, _, society in sorted(queue, key=lambda entry: entry[:2])]
