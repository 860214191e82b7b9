"""Who has arrived: the same outside id is always the same participant."""

import threading
from collections.abc import Iterable

from django.db import IntegrityError, transaction
from django.utils.crypto import salted_hmac

from torbel.live.models import Log, Session, session_id
from torbel.participants.models import Identity, Participant

_CLAIM = "claim-"
# SQLite makes waiting writers poll, so a crowd that arrives at once queues here instead.
door = threading.Lock()


def digest_of(session: Session, external_id: str) -> str:
    return salted_hmac(f"identity/{session.pk}", external_id, algorithm="sha256").hexdigest()


def find_participant(session: Session, external_id: str) -> Participant | None:
    people = session.participants
    # The id itself still finds them if the server's key was lost, and with it the digests.
    return (
        people.filter(identity__digest=digest_of(session, external_id)).first()
        or people.filter(identity__external_id=external_id).first()
    )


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


def admit(session: Session, external_id: str) -> Participant:
    """A new participant, unless this id has just arrived by another request."""
    try:
        return _register(session, external_id)
    except IntegrityError:
        known = find_participant(session, external_id)
        assert known, "Only an id that is taken can be refused."
        return known


def _register(session: Session, external_id: str) -> Participant:
    with transaction.atomic():
        log = Log.objects.create(session=session)
        participant = Participant.objects.create(session=session, log=log)
        Identity.objects.create(
            participant=participant,
            session=session,
            digest=digest_of(session, external_id),
            external_id=external_id,
        )
        return participant
