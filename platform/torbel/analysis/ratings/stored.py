"""The contests of a stored session."""

from collections.abc import Iterator
from functools import lru_cache

from torbel.analysis.ratings.contests import Contest, contests_in
from torbel.history.slim_events import skim
from torbel.history.society import SocietyRows
from torbel.storage import store
from torbel.storage.models import Session


def contests_of(session: Session) -> Iterator[Contest]:
    begun = session.societies.filter(log__length__gt=0).order_by("number")
    for number, log, length in list(begun.values_list("number", "log", "log__length")):
        yield from _stored(session.pk, number, log, length)


@lru_cache(maxsize=5000)
def _stored(session: str, number: int, log: int, length: int) -> list[Contest]:
    """A log only grows, so the console reads it again only when its length has changed."""
    events = (event for page in store.pages(log) for event in skim(page))
    return list(contests_in(SocietyRows(number, events, {})))
