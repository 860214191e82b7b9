"""Which browser has a participant's page: one at a time, since an id can be guessed.

A page makes up a key and keeps it. Programs send none, and so count as one browser with no name.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto

from django.db import transaction

from torbel.sessions.entry import door
from torbel.sessions.lifecycle import design_of, lock
from torbel.sessions.models import PRESENT_SECONDS, Browser, Identity, Participant, Takeover
from torbel.storage.database import query
from torbel.storage.models import Intervention, Session

_HOLDER = (
    "SELECT id, digest, since FROM participants_browser WHERE participant_id = %s "
    "ORDER BY id DESC LIMIT 1"
)
# A waiting page asks again every second. After this long, it has been closed.
_ASKING_SECONDS = 5
# Far longer than it takes every server to notice a change.
_RECENT_SECONDS = 60


class Barred(Enum):
    """Why a browser does not get the page."""

    # Another is connected, and is being asked.
    WAITING = auto()
    REFUSED = auto()
    # It had the page, and another has it now.
    REPLACED = auto()
    SECOND_SEAT = auto()


def one_seat_each(session: Session) -> bool:
    """A researcher tries a study in several tabs, and a lab can see who sits where."""
    return not session.test and design_of(session.pk).study.participants.recruiter != "lab"


def enter(person: Participant, key: str, *, connected: bool, again: bool) -> int | Barred:
    """The number of this browser's turn with the page. Each change of browser has a higher one.

    `connected` if this server has a page of theirs, and `again` if no person asked to connect.
    """
    digest = hashlib.sha256(f"{person.session_id}/{key}".encode()).hexdigest() if key else ""
    if (holder := _holder(person)).digest == digest:
        return holder.pk
    with _deciding(person):
        holder = _holder(person)
        if holder.digest == digest or _is_forgotten(person):
            return holder.pk
        if again and holder.pk:
            return Barred.REPLACED
        if _has_other_seat(person, digest):
            return Barred.SECOND_SEAT
        seen = max(person.seen, holder.since)
        if connected or time.time() - seen < PRESENT_SECONDS:
            return _ask(person, digest)
        return _hand_over(person, digest, "while the last was disconnected" if seen else "")


def answer(person: Participant, request: int, allow: bool) -> int | None:
    """For the browser that has the page. Returns the turn that begins, if one does."""
    with _deciding(person):
        asked = person.takeovers.filter(pk=request, refused=False).first()
        if asked and allow and not _has_other_seat(person, asked.digest):
            return _hand_over(person, asked.digest, "which the last allowed")
        person.takeovers.filter(pk=request).update(refused=True)
        return None


def news() -> tuple[dict[int, int], dict[int, int]]:
    """By participant: the turns that have just begun, and the oldest request that is waiting."""
    now = time.time()
    turns = Browser.objects.filter(since__gt=now - _RECENT_SECONDS)
    waiting = Takeover.objects.filter(asked__gt=now - _ASKING_SECONDS, refused=False)
    return (
        dict(sorted(turns.values_list("participant_id", "pk"))),
        dict(waiting.order_by("-pk").values_list("participant_id", "pk")),
    )


def used_by(people: Iterable[int]) -> dict[int, set[str]]:
    """Every browser that each of them has used."""
    used = defaultdict(set)
    rows = Browser.objects.filter(participant__in=people).exclude(digest="")
    for person, digest in rows.values_list("participant_id", "digest"):
        used[person].add(digest)
    return dict(used)


def repeats(people: Collection[int], used: dict[int, set[str]]) -> set[int]:
    """Those to leave out, so that the rest share no browser. The earlier of two stays."""
    taken: set[str] = set()
    left_out = set()
    for person in filter(used.__contains__, people):
        if used[person] & taken:
            left_out.add(person)
        else:
            taken |= used[person]
    return left_out


@contextmanager
def _deciding(person: Participant) -> Iterator[None]:
    """Under the lock that seating takes, so that neither overlooks the other."""
    with door(), transaction.atomic():
        lock(person.session_id)
        person.refresh_from_db(fields=["seen", "society", "outcome"])
        yield


def _holder(person: Participant) -> Browser:
    [(id, digest, since)] = query(_HOLDER, person.pk) or [(0, "", 0)]
    return Browser(id=id, digest=digest, since=since)


def _is_forgotten(person: Participant) -> bool:
    """Nothing more is stored about someone who declined."""
    return Identity.objects.filter(participant=person, external_id="").exists()


def _has_other_seat(person: Participant, digest: str) -> bool:
    if not digest or person.society_id is None or person.outcome:
        return False
    theirs = Browser.objects.filter(participant__society=person.society_id, digest=digest)
    session = Session.objects.only("test").get(pk=person.session_id)
    return one_seat_each(session) and theirs.exclude(participant=person).exists()


def _ask(person: Participant, digest: str) -> Barred:
    now = time.time()
    person.takeovers.filter(refused=False, asked__lt=now - _RECENT_SECONDS).delete()
    request, _ = person.takeovers.update_or_create(digest=digest, defaults={"asked": now})
    return Barred.REFUSED if request.refused else Barred.WAITING


def _hand_over(person: Participant, digest: str, how: str) -> int:
    """`how` is empty for their first browser, which is no change."""
    person.takeovers.all().delete()
    if how:
        # Not through `intervene`, whose move would void the link that this browser has opened.
        Intervention.objects.create(
            session_id=person.session_id,
            action=Intervention.Action.MOVE,
            participant=person.pk,
            text=f"Another browser, {how}",
            author="participant",
            done=True,
        )
    return person.browsers.create(digest=digest).pk
