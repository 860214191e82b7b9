"""Participants who may be one person, for the researcher to judge before paying them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from torbel.sessions.assignment import series_of
from torbel.sessions.browsers import one_seat_each
from torbel.sessions.entry import caseless_digest
from torbel.sessions.models import Browser, Identity
from torbel.storage.models import Session

_MOST_NAMED = 5


def flags(session: Session) -> dict[int, str]:
    """A sentence for each such participant. It names the others by number only."""
    found: dict[int, list[str]] = defaultdict(list)
    for person, others in _same_browser(session).items() if one_seat_each(session) else ():
        found[person].append(f"Used the same browser as {_named(others)}.")
    for person, alike in _same_but_for_case(session):
        found[person].append(f"Their id differs only in case from that of {_named(alike)}.")
    return {person: " ".join(sentences) for person, sentences in found.items()}


def _same_browser(session: Session) -> dict[int, set[int]]:
    users = defaultdict(set)
    rows = Browser.objects.filter(participant__session=session).exclude(digest="")
    for digest, person in rows.values_list("digest", "participant_id"):
        users[digest].add(person)
    others: dict[int, set[int]] = defaultdict(set)
    for people in users.values():
        for person in people if len(people) > 1 else ():
            others[person] |= people - {person}
    return others


def _same_but_for_case(session: Session) -> Iterator[tuple[int, list[int]]]:
    """In the study's other sessions too, where another case would get past `exclude_earlier`."""
    alike = defaultdict(list)
    for row in Identity.objects.filter(session__in=series_of(session)):
        if key := caseless_digest(session, row.external_id) if row.external_id else row.caseless:
            alike[key].append(row)
    for group in alike.values():
        for row in (row for row in group if row.session_id == session.pk):
            if others := [other.participant_id for other in group if _differ(row, other)]:
                yield row.participant_id, others


def _differ(one: Identity, other: Identity) -> bool:
    if one.session_id == other.session_id:
        return one != other
    return bool(one.external_id and other.external_id and one.external_id != other.external_id)


def _named(people: Iterable[int]) -> str:
    names = [str(person) for person in sorted(people)]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} others"]
    *first, last = names
    return f"participants {', '.join(first)} and {last}" if first else f"participant {last}"
