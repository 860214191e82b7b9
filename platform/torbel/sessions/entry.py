"""Who has arrived: the same outside id is always the same participant."""

import threading
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from torbel.sessions.models import Browser, Identity, Participant, StartingVars, Takeover
from torbel.storage.database import in_turn, query
from torbel.storage.models import Intervention, Log, Session, session_id

_CLAIM = "claim-"
_OF_A_VISIT = ("id", "session_id", "log_id", "version", "treatment", "appointment")
_BY_TOKEN = (
    f"SELECT length, due, person.{', person.'.join(_OF_A_VISIT)} "
    "FROM participants_participant person JOIN live_log ON live_log.id = log_id WHERE token = %s"
)
_BY_ID = (
    "SELECT participant_id FROM participants_identity WHERE session_id = %s AND digest = %s "
    "UNION ALL "
    "SELECT participant_id FROM participants_identity WHERE session_id = %s AND external_id = %s"
)
_door = threading.Lock()


@contextmanager
def door() -> Iterator[None]:
    """A crowd goes in one by one, so that an answer in play waits for one of them at most."""
    with _door, in_turn():
        yield


def digest_of(session: Session, external_id: str) -> str:
    return salted_hmac(f"identity/{session.pk}", external_id, algorithm="sha256").hexdigest()


def caseless_digest(session: Session, external_id: str) -> str:
    """The same for ids that differ only in case or width, in every session of a study."""
    folded = unicodedata.normalize("NFKC", external_id).casefold()
    salt = f"caseless/{session.series or session.pk}"
    return salted_hmac(salt, folded, algorithm="sha256").hexdigest()


def find_participant(session: Session, external_id: str) -> Participant | None:
    # The id itself still finds them if the server's key was lost, and with it the digests.
    found = query(_BY_ID, session.pk, digest_of(session, external_id), session.pk, external_id)
    return Participant.objects.get(pk=found[0][0]) if found and external_id else None


def erasures(session: str) -> QuerySet[Intervention]:
    return Intervention.objects.filter(session=session, action=Intervention.Action.ERASE)


def is_erased(participant: Participant) -> bool:
    return erasures(participant.session_id).filter(participant=participant.pk).exists()


def with_id(external_id: str, sessions: QuerySet[Session]) -> list[Participant]:
    """Whoever came with this id, in any of these sessions, and has not been erased."""
    found = (find_participant(session, external_id) for session in sessions.defer("design"))
    return [person for person in found if person and not is_erased(person)]


def by_token(token: str) -> Participant | None:
    """With their log, and only the columns that a visit needs."""
    for length, due, *values in query(_BY_TOKEN, token):
        person = Participant(token=token, **dict(zip(_OF_A_VISIT, values, strict=True)))
        person.log = Log(id=person.log_id, length=length, due=due)
        return person
    return None


def participants_by_id(session: Session, external_ids: Iterable[str]) -> dict[str, int]:
    """As `find_participant`, for many at once."""
    rows = list(session.identity_set.values_list("digest", "external_id", "participant_id"))
    by_digest = {digest: pk for digest, _, pk in rows}
    by_id = {id: pk for _, id, pk in rows if id}
    found = {id: by_digest.get(digest_of(session, id)) or by_id.get(id) for id in external_ids}
    return {id: pk for id, pk in found.items() if pk}


def new_claim_code() -> str:
    """The id of someone who came with none. Their last page shows it, so that they can be paid."""
    return f"{_CLAIM}{session_id()}"


def claim_code(participant: int) -> str:
    codes = Identity.objects.filter(participant_id=participant, external_id__startswith=_CLAIM)
    return codes.values_list("external_id", flat=True).first() or ""


def admit(session: Session, external_id: str, **columns: object) -> Participant:
    """A new participant, unless this id has just arrived by another request."""
    try:
        return _register(session, external_id, columns)
    except IntegrityError:
        known = find_participant(session, external_id)
        assert known, "Only an id that is taken can be refused."
        return known


def forget(participant_id: int) -> None:
    """Blank their id, and drop their browsers and data. Keyed hashes stay, to know the id again."""
    named = Identity.objects.filter(participant_id=participant_id).exclude(external_id="")
    for identity in named.select_related("session").defer("session__design"):
        caseless = caseless_digest(identity.session, identity.external_id)
        named.update(external_id="", caseless=caseless)
        StartingVars.objects.filter(session=identity.session, digest=identity.digest).delete()
    Browser.objects.filter(participant_id=participant_id).delete()
    Takeover.objects.filter(participant_id=participant_id).delete()


def _register(session: Session, external_id: str, columns: dict[str, object]) -> Participant:
    with transaction.atomic():
        log = Log.objects.create(session=session)
        [(version,)] = query("SELECT version FROM live_session WHERE id = %s", session.pk)
        participant = Participant.objects.create(
            session=session, log=log, version=version, **columns
        )
        Identity.objects.create(
            participant=participant,
            session=session,
            digest=digest_of(session, external_id),
            external_id=external_id,
        )
        return participant
